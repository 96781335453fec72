//! Wiring the parts together, and stopping in the right order.

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use tokio::{runtime::Runtime, task::JoinSet};
use tracing::info;

use super::{
    alerts::Alerter,
    applier::Applier,
    blocking::Blocking,
    catalogue::Catalogue,
    chores::Chores,
    dispatcher::Dispatcher,
    error::StartError,
    heartbeat::Heartbeat,
    history::HistoryCache,
    http::{self, GatewayContext, WebhookContext},
    journal_writer::JournalWriter,
    live_status::{ListenAddresses, LiveStatus},
    maintenance::{self, Maintenance, recovery::Recovery},
    outbound::{self, OutboundContext},
    owed_pauses::OwedPauses,
    preflight::PreflightJudge,
    reload::{ConfigSource, Reloader},
    requests::{Plans, RequestContext},
    settings::{CurrentSettings, Settings},
    shutdown::Shutdown,
    socket::Socket,
    socket_file,
    startup::{self, OpenedData},
    state_access::StateReader,
    views::status::StatusReporter,
    wakeup::Wakeup,
};
use crate::{config::Config, store::folder::Folder};

/// A stop waits this long for the state to catch up, and as long again for it to be saved.
const APPLIED_WITHIN: Duration = Duration::from_secs(3);

/// A service that has started.
pub struct Running {
    addresses: ListenAddresses,
    folder: Arc<Folder>,
    journal: Blocking<JournalWriter>,
    state: Blocking<StateReader>,
    settings: CurrentSettings,
    reloader: Reloader,
    shutdown: Shutdown,
    runtime: Runtime,
    tasks: JoinSet<()>,
    socket: Socket,
    applier: JoinHandle<()>,
    dispatcher: JoinHandle<()>,
    dispatcher_wakeup: Wakeup,
}

/// Returns once webhooks are being taken. The state may still be catching up.
pub fn start(config: Config, source: Option<Box<dyn ConfigSource>>) -> Result<Running, StartError> {
    let folder = Arc::new(Folder::lock(&config.data_dir).map_err(StartError::DataFolder)?);
    let webhook = config.webhook.as_ref().map(|webhook| http::bind("webhook", webhook.listen)).transpose()?;
    let gateway = config.gateway.as_ref().map(|gateway| http::bind("gateway", gateway.listen)).transpose()?;
    let monitor = config.monitor.map(|address| http::bind("monitor", address)).transpose()?;
    let addresses =
        ListenAddresses { webhook: address_of(webhook.as_ref()), gateway: address_of(gateway.as_ref()) };
    let socket_listener = socket_file::bind(&config)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_name("io")
        .build()
        .map_err(StartError::Threads)?;
    let io = runtime.handle();

    // The handles.
    let settings = CurrentSettings::new(Settings::new(config).map_err(StartError::Settings)?);
    let OpenedData { journal, state, publisher } = startup::open(&folder, &settings, io)?;
    let shutdown = Shutdown::default();
    let clock = journal.clock().clone();
    let live = LiveStatus::new(addresses);
    let history = HistoryCache::new(journal.dir());
    let dispatcher_wakeup = Wakeup::default();
    let catalogue =
        Catalogue::new(journal.as_async().clone(), state.as_async().clone(), settings.clone(), live.clone());
    let owed_pauses = OwedPauses::load(folder.clone());
    let reloader = Reloader {
        source: Arc::new(source.into()),
        journal: journal.clone(),
        settings: settings.clone(),
        catalogue: catalogue.clone(),
        live: live.clone(),
    };
    let preflight =
        PreflightJudge { journal: journal.clone(), state: state.clone(), settings: settings.clone() };
    let status = StatusReporter {
        folder: folder.clone(),
        journal: journal.as_async().clone(),
        state: state.clone(),
        settings: settings.clone(),
        clock: clock.clone(),
        live: live.clone(),
        owed_pauses: owed_pauses.clone(),
    };
    let maintenance = Maintenance {
        folder: folder.clone(),
        journal: journal.clone(),
        state: state.clone(),
        settings: settings.clone(),
        clock: clock.clone(),
        history: history.clone(),
        shutdown: Blocking::new(shutdown.clone(), io),
    };

    // The two workers that have threads of their own.
    let applier = Applier {
        recovery: Recovery { folder: folder.clone(), journal: journal.clone(), settings: settings.clone() },
        journal: journal.as_async().clone(),
        publisher,
        catalogue: catalogue.clone(),
        live: live.clone(),
        dispatcher: dispatcher_wakeup.clone(),
    };
    let applier = spawn_thread("applier", move || applier.run())?;
    let dispatcher = Dispatcher {
        journal: journal.clone(),
        state: state.clone(),
        settings: settings.clone(),
        catalogue: catalogue.clone(),
        clock: clock.clone(),
        live: live.clone(),
        shutdown: shutdown.clone(),
        owed_pauses: owed_pauses.clone(),
        wakeup: dispatcher_wakeup.clone(),
        runtime: io.clone(),
    };
    let dispatcher = spawn_thread("dispatcher", move || dispatcher.run())?;

    // The tasks. Forwarding starts before any webhook is taken, so that a new target misses none.
    let inside_runtime = runtime.enter();
    let mut tasks = JoinSet::new();
    let outbound = OutboundContext {
        folder: folder.clone(),
        journal: journal.as_async().clone(),
        state: state.as_async().clone(),
        settings: settings.clone(),
        live: live.clone(),
        shutdown: shutdown.clone(),
    };
    outbound::start(&outbound, &mut tasks)?;
    if let Some(listener) = webhook {
        let context = WebhookContext::new(journal.as_async().clone(), settings.clone(), live.clone());
        tasks.spawn(http::serve_webhooks(context, listener, shutdown.clone()));
    }
    if let Some(listener) = gateway {
        let context = GatewayContext {
            journal: journal.as_async().clone(),
            state: state.as_async().clone(),
            settings: settings.clone(),
            catalogue: catalogue.clone(),
            live: live.clone(),
            preflight: preflight.clone(),
        };
        tasks.spawn(http::serve_gateway(context, status.clone(), listener, shutdown.clone()));
    }
    if let Some(listener) = monitor {
        tasks.spawn(http::serve_monitoring(status.clone(), listener, shutdown.clone()));
    }
    tasks.spawn(catalogue.clone().keep_in_step(shutdown.clone()));
    let chores = Chores {
        owed_pauses,
        state: state.as_async().clone(),
        folder: folder.clone(),
        settings: settings.clone(),
        journal: journal.as_async().clone(),
        shutdown: shutdown.clone(),
    };
    tasks.spawn(chores.run());
    let alerter = Alerter {
        folder: folder.clone(),
        state: state.as_async().clone(),
        inherited: journal.inherited(),
        settings: settings.clone(),
        status: status.clone(),
        live: live.clone(),
        shutdown: shutdown.clone(),
    };
    alerter.start(&mut tasks);
    let scheduled = maintenance.clone();
    let job_status = live.clone();
    tasks.spawn_blocking(move || maintenance::run(&scheduled, &job_status));
    let requests = RequestContext {
        journal: journal.clone(),
        state: state.clone(),
        settings: settings.clone(),
        catalogue: Blocking::new(catalogue, io),
        outbound: Blocking::new(outbound, io),
        reloader: reloader.clone(),
        clock,
        live,
        history,
        status,
        preflight,
        maintenance,
        plans: Plans::default(),
        shutdown: shutdown.clone(),
        campaign_changes: Default::default(),
    };
    let socket = Socket::serve(requests, socket_listener, &mut tasks);
    drop(inside_runtime);

    info!(webhook = describe(addresses.webhook), gateway = describe(addresses.gateway), "listening");
    Ok(Running {
        addresses,
        folder,
        journal,
        state,
        settings,
        reloader,
        shutdown,
        runtime,
        tasks,
        socket,
        applier,
        dispatcher,
        dispatcher_wakeup,
    })
}

fn address_of(listener: Option<&TcpListener>) -> Option<SocketAddr> {
    listener?.local_addr().ok()
}

fn describe(address: Option<SocketAddr>) -> String {
    address.map_or("off".to_owned(), |address| address.to_string())
}

fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, StartError> {
    thread::Builder::new().name(name.into()).spawn(work).map_err(StartError::Threads)
}

impl Running {
    pub fn webhook_addr(&self) -> Option<SocketAddr> {
        self.addresses.webhook
    }

    pub fn gateway_addr(&self) -> Option<SocketAddr> {
        self.addresses.gateway
    }

    /// Reads the config again. The log and the status say how that went.
    pub fn reload(&self) {
        _ = self.reloader.reload();
    }

    /// Finishes the requests and the sends that are in flight, and records their answers.
    pub fn stop(mut self) {
        self.shutdown.begin();
        self.dispatcher_wakeup.notify();
        if self.state.wait_at_most(APPLIED_WITHIN, StateReader::catch_up).is_none() {
            // Whoever waits for the state is told so at once. The next start applies what is left.
            self.state.stop_applier();
        }
        _ = self.dispatcher.join();
        let grace = Duration::from_secs(self.settings.get().config.meta.timeout_seconds + 5);
        self.runtime.block_on(async {
            let all_ended = async { while self.tasks.join_next().await.is_some() {} };
            _ = tokio::time::timeout(grace, all_ended).await;
        });
        self.journal.close();
        Heartbeat::save(&self.folder, &self.journal);
        self.state.stop_applier();
        let asked = Instant::now();
        while !self.applier.is_finished() && asked.elapsed() < APPLIED_WITHIN {
            thread::sleep(Duration::from_millis(5));
        }
        self.socket.close(grace);
        self.runtime.shutdown_timeout(Duration::from_secs(5));
    }
}
