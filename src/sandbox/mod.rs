//! A stand-in for Meta and the providers over real HTTP, for the demo, rehearsals and tests.
//!
//! It shares no wire types with the rest of the program, so a misreading of Meta's formats there
//! is not mirrored here. It listens on loopback and posts to loopback only.

mod account;
mod api_error;
mod call_log;
mod catalogue;
mod control;
mod events;
mod fake_meta;
mod messages;
mod outcomes;
pub mod populations;
mod providers;
mod scenario;
mod script;
mod server;
mod settings;
mod sink;
mod templates;
mod uploads;
mod validate;
mod webhook_sender;

use std::{io, net::SocketAddr, sync::Arc};

use tokio::{net::TcpListener, runtime::Runtime};

use fake_meta::FakeMeta;
pub use scenario::PlayError;
pub use settings::LocalUrl;

/// The one account that the sandbox holds.
pub const WABA: &str = "204810000000101";
/// The ids of that account's numbers. Scenarios send from the first.
pub const NUMBERS: [&str; 2] = ["305920000000111", "305920000000222"];

/// What a sandbox is started with.
pub struct SandboxOptions {
    pub listen: SocketAddr,
    /// Signs the webhooks.
    pub app_secret: String,
    /// The tokens that the Graph routes accept.
    pub access_tokens: Vec<String>,
    /// What scenarios present to the service's gateway.
    pub gateway_token: String,
}

/// Why a sandbox did not start.
#[derive(Debug, thiserror::Error)]
pub enum SandboxStartError {
    #[error("the sandbox listens on loopback only, and {0} is not; use an address such as 127.0.0.1:8090")]
    NotLoopback(SocketAddr),
    #[error("the sandbox cannot listen on {0}: {1}. Choose another port, or port 0 for any free one")]
    Listen(SocketAddr, io::Error),
    #[error("the sandbox cannot start its threads: {0}")]
    Runtime(io::Error),
    #[error("the sandbox cannot set up its HTTP client: {0}")]
    Client(#[from] reqwest::Error),
}

/// A running sandbox. Dropping it stops it.
pub struct Sandbox {
    meta: Arc<FakeMeta>,
    runtime: Runtime,
}

impl Sandbox {
    pub fn start(options: SandboxOptions) -> Result<Self, SandboxStartError> {
        let listen = options.listen;
        if !listen.ip().is_loopback() {
            return Err(SandboxStartError::NotLoopback(listen));
        }
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .thread_name("sandbox")
            .enable_all()
            .build()
            .map_err(SandboxStartError::Runtime)?;
        let cannot_listen = |cause| SandboxStartError::Listen(listen, cause);
        let listener = runtime.block_on(TcpListener::bind(listen)).map_err(cannot_listen)?;
        let meta = Arc::new(FakeMeta::new(listener.local_addr().map_err(cannot_listen)?, options)?);
        runtime.spawn(server::serve(listener, meta.clone()));
        for _ in 0..webhook_sender::WORKERS {
            runtime.spawn(webhook_sender::deliver(meta.clone()));
        }
        Ok(Self { meta, runtime })
    }

    /// Returns the value for `meta.base_url`.
    pub fn url(&self) -> &str {
        &self.meta.url
    }

    /// Sets where webhooks go, and where scenarios register their sends.
    pub fn set_service_urls(&self, webhook: Option<LocalUrl>, gateway: Option<LocalUrl>) {
        let mut settings = self.meta.settings.lock();
        settings.webhook_url = webhook;
        settings.gateway_url = gateway;
    }

    /// Sets Meta's clock apart from the machine's.
    pub fn shift_clock(&self, seconds: i64) {
        self.meta.settings.lock().clock_shift_seconds = seconds;
    }

    /// Returns a provider's report on a campaign that the demo's service has not heard of.
    pub fn demo_report(&self) -> String {
        scenario::demo::provider_report(self.meta.now())
    }

    /// Adds what the demo's account has beyond the usual templates. Call it before the service lists them.
    pub fn stock_demo(&self) {
        scenario::demo::stock(&self.meta);
    }

    /// Plays the demo's past into the service, then keeps its live campaign going in the background.
    pub fn play_demo(&self) -> Result<(), PlayError> {
        self.runtime.block_on(scenario::demo::play_past(&self.meta))?;
        self.runtime.spawn(scenario::demo::play_live(self.meta.clone()));
        Ok(())
    }
}
