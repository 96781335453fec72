//! The service: listeners that write to the journal, and the workers that follow it.

mod access;
pub mod alerts;
mod applier;
mod catalogue;
mod core;
mod decode;
mod dispatcher;
#[cfg(test)]
mod fuzz;
mod hold_index;
mod http;
mod live_status;
pub mod maintenance;
mod metrics;
mod outbound;
mod requests;
mod settings;
mod socket;
mod startup;
mod views;

use std::{
    net::SocketAddr,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use tokio::{runtime::Runtime, task::JoinSet};
use tracing::info;

pub use self::settings::Settings;
use self::{core::Core, socket::Socket};
use crate::{config::Config, domain::fact::Fact, store::folder::Folder};

/// Names the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartError(String);

pub struct Running {
    core: Arc<Core>,
    runtime: Runtime,
    tasks: JoinSet<()>,
    socket: Socket,
    applier: JoinHandle<()>,
    dispatcher: JoinHandle<()>,
}

/// Returns once webhooks are being taken. The state may still be catching up.
pub fn start(config: Config) -> Result<Running, StartError> {
    launch(config).map_err(StartError)
}

fn launch(config: Config) -> Result<Running, String> {
    let folder = Folder::lock(&config.data_dir)?;
    let webhook = config.webhook.as_ref().map(|webhook| http::bind("webhook", webhook.listen)).transpose()?;
    let gateway = config.gateway.as_ref().map(|gateway| http::bind("gateway", gateway.listen)).transpose()?;
    let listener = socket::bind(&config)?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("io").build();
    let runtime = runtime.map_err(|error| format!("cannot start threads: {error}"))?;
    let addresses = [&webhook, &gateway]
        .map(|listener| listener.as_ref().and_then(|listener| listener.local_addr().ok()));
    let core = startup::open(folder, Settings::new(config)?, runtime.handle().clone(), addresses)?;

    let spawn = |name: &str, work: fn(Arc<Core>)| {
        let core = core.clone();
        thread::Builder::new()
            .name(name.into())
            .spawn(move || work(core))
            .map_err(|error| format!("cannot start threads: {error}"))
    };
    let (applier, dispatcher) = (spawn("applier", applier::run)?, spawn("dispatcher", dispatcher::run)?);
    let mut tasks = JoinSet::new();
    let socket = {
        let _inside = runtime.enter();
        // Before any webhook is taken, so that a new target misses none.
        outbound::start(&core, &mut tasks)?;
        if let Some(listener) = webhook {
            tasks.spawn(http::serve_webhooks(core.clone(), listener));
        }
        if let Some(listener) = gateway {
            tasks.spawn(http::serve_gateway(core.clone(), listener));
        }
        tasks.spawn(catalogue::keep_in_step(core.clone()));
        tasks.spawn(startup::run(core.clone()));
        alerts::start(&core, &mut tasks);
        let keeper = core.clone();
        tasks.spawn_blocking(move || maintenance::run(&keeper));
        Socket::serve(core.clone(), listener, &mut tasks)
    };
    let shown = addresses.map(|address| address.map_or("off".to_owned(), |address| address.to_string()));
    info!(webhook = shown[0], gateway = shown[1], "listening");
    Ok(Running { core, runtime, tasks, socket, applier, dispatcher })
}

impl Running {
    pub fn webhook_addr(&self) -> Option<SocketAddr> {
        self.core.webhook_addr
    }

    pub fn gateway_addr(&self) -> Option<SocketAddr> {
        self.core.gateway_addr
    }

    /// Takes new secrets, policy, prices and roles. On an error nothing has changed.
    pub fn reload(&mut self, config: Config) -> Result<(), String> {
        let old = self.core.settings();
        if let Some(key) = settings::needs_restart(&old.config, &config) {
            return Err(format!("{key} changed, which takes a restart"));
        }
        let new = Settings::new(config)?;
        if new.config.policy != old.config.policy {
            self.runtime.block_on(self.core.append(&Fact::Policy(Box::new(new.config.policy.clone()))))?;
        }
        socket::set_mode(&new.config)?;
        self.core.replace_settings(new);
        self.core.catalogue.mark_stale();
        Ok(())
    }

    /// Finishes the requests and the sends that are in flight, and records their answers.
    pub fn stop(self) {
        let Self { core, runtime, mut tasks, socket, applier, dispatcher } = self;
        core.begin_stopping();
        _ = dispatcher.join();
        let grace = Duration::from_secs(core.settings().config.meta.timeout_seconds + 5);
        runtime.block_on(async {
            _ = tokio::time::timeout(grace, async { while tasks.join_next().await.is_some() {} }).await
        });
        core.journal.close();
        startup::beat(&core);
        core.finish();
        _ = applier.join();
        socket.close(grace);
        runtime.shutdown_timeout(Duration::from_secs(5));
    }
}
