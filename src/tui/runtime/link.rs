//! The connections to the service: one that watches its status, and a few that do jobs.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst},
        mpsc::{Receiver, Sender, SyncSender, channel},
    },
    thread,
    time::Duration,
};

use parking_lot::Mutex;

use super::events::RuntimeEvent;
use crate::{
    protocol::{
        Fault, Request, ServiceReply,
        client::Client,
        status::{GetStatus, Status, Watch},
    },
    tui::{
        ConsoleOptions,
        app::AppMessage,
        context::{BackgroundJob, Ticket},
    },
};

/// `Watch` answers within 2 s, so this much silence is a dead link and not a quiet feed.
const HEARTBEAT: Duration = Duration::from_secs(6);
const BETWEEN_WATCHES: Duration = Duration::from_millis(200);
const JOB_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_WORKERS: usize = 8;

/// Connects to the service, and asks for its status.
pub fn open(options: &ConsoleOptions) -> Result<(Client, Status), Fault> {
    let mut client = Client::connect(&options.socket, options.name.as_deref())?;
    client.set_timeout(Some(HEARTBEAT))?;
    let status = client.call(GetStatus)?;
    Ok((client, status))
}

struct LinkState {
    options: ConsoleOptions,
    events: SyncSender<RuntimeEvent>,
    jobs: Mutex<Receiver<(Ticket, BackgroundJob)>>,
    unfinished: AtomicUsize,
    /// Counts lost links. A connection from before the latest one is not worth trying.
    outages: AtomicU64,
}

/// A thread pool that grows when every worker is busy, so that a slow job holds up no other.
pub struct Workers {
    shared: Arc<LinkState>,
    jobs: Sender<(Ticket, BackgroundJob)>,
    threads: usize,
}

/// Starts watching the service's status over `client`, and returns the pool for jobs.
pub fn start(options: &ConsoleOptions, client: Client, events: SyncSender<RuntimeEvent>) -> Workers {
    let (jobs, queue) = channel();
    let shared = Arc::new(LinkState {
        options: options.clone(),
        events,
        jobs: Mutex::new(queue),
        unfinished: AtomicUsize::new(0),
        outages: AtomicU64::new(0),
    });
    let watcher = shared.clone();
    thread::spawn(move || watcher.watch(client));
    Workers { shared, jobs, threads: 0 }
}

impl Workers {
    pub fn submit(&mut self, ticket: Ticket, job: BackgroundJob) {
        if self.shared.unfinished.fetch_add(1, SeqCst) >= self.threads && self.threads < MAX_WORKERS {
            let worker = self.shared.clone();
            thread::spawn(move || worker.work());
            self.threads += 1;
        }
        _ = self.jobs.send((ticket, job));
    }
}

/// A worker's own connection.
struct WorkerLink {
    client: Client,
    /// How many outages there had been when it was opened.
    outages: u64,
}

impl LinkState {
    /// Returns whether the console is still there.
    fn tell(&self, message: AppMessage) -> bool {
        self.events.send(RuntimeEvent::App(message)).is_ok()
    }

    fn watch(&self, client: Client) {
        let mut link = Some(client);
        let mut revision = 0;
        let mut failures = 0;
        loop {
            let watched = match link.take() {
                Some(mut client) => client.call(Watch { revision }).map(|status| (client, status)),
                None => open(&self.options),
            };
            let (message, rest) = match watched {
                Ok((client, status)) => {
                    revision = status.revision;
                    failures = 0;
                    let welcome = Box::new(client.welcome.clone());
                    link = Some(client);
                    (AppMessage::Status { welcome, status: Box::new(status) }, BETWEEN_WATCHES)
                }
                Err(fault) => {
                    self.outages.fetch_add(1, SeqCst);
                    failures += 1;
                    let retry_in = 1000 * failures.min(3);
                    (AppMessage::Lost { why: fault.to_string(), retry_in }, Duration::from_millis(retry_in))
                }
            };
            if !self.tell(message) {
                return;
            }
            thread::sleep(rest);
        }
    }

    fn work(&self) {
        let mut link = None;
        loop {
            let Ok((ticket, job)) = self.jobs.lock().recv() else { return };
            let answer = job.run(&mut |request| self.request(&mut link, request));
            self.unfinished.fetch_sub(1, SeqCst);
            self.tell(AppMessage::JobDone(ticket, answer));
        }
    }

    fn request(&self, link: &mut Option<WorkerLink>, request: &Request) -> Result<ServiceReply, Fault> {
        let outages = self.outages.load(SeqCst);
        let mut client = match link.take() {
            Some(open) if open.outages == outages => open.client,
            _ => Client::connect(&self.options.socket, self.options.name.as_deref())?,
        };
        client.set_timeout(Some(JOB_TIMEOUT))?;
        let reply = client.request(request);
        if !matches!(reply, Err(Fault::Unreachable(_))) {
            *link = Some(WorkerLink { client, outages });
        }
        reply
    }
}
