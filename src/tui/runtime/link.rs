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

use super::events::Event;
use crate::{
    protocol::{
        Fault, Reply, Request,
        client::Client,
        status::{GetStatus, Status, Watch},
    },
    tui::{
        Options,
        app::Message,
        context::{Job, Ticket},
    },
};

/// `Watch` answers within 2 s, so this much silence is a dead link and not a quiet feed.
const HEARTBEAT: Duration = Duration::from_secs(6);
const BETWEEN_WATCHES: Duration = Duration::from_millis(200);
const JOB_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_WORKERS: usize = 8;

pub fn open(options: &Options) -> Result<(Client, Status), Fault> {
    let mut client = Client::connect(&options.socket, options.name.as_deref())?;
    client.set_timeout(Some(HEARTBEAT))?;
    let status = client.call(GetStatus)?;
    Ok((client, status))
}

struct Shared {
    options: Options,
    events: SyncSender<Event>,
    jobs: Mutex<Receiver<(Ticket, Job)>>,
    unfinished: AtomicUsize,
    /// Counts lost links. A connection from before the latest one is not worth trying.
    outages: AtomicU64,
}

/// Grows when every worker is busy, so that a slow job holds up no other.
pub struct Workers {
    shared: Arc<Shared>,
    jobs: Sender<(Ticket, Job)>,
    threads: usize,
}

pub fn start(options: &Options, client: Client, events: SyncSender<Event>) -> Workers {
    let (jobs, queue) = channel();
    let (options, unfinished, outages) = (options.clone(), 0.into(), 0.into());
    let shared = Arc::new(Shared { options, events, jobs: Mutex::new(queue), unfinished, outages });
    let watcher = shared.clone();
    thread::spawn(move || watcher.watch(client));
    Workers { shared, jobs, threads: 0 }
}

impl Workers {
    pub fn submit(&mut self, ticket: Ticket, job: Job) {
        if self.shared.unfinished.fetch_add(1, SeqCst) >= self.threads && self.threads < MAX_WORKERS {
            let worker = self.shared.clone();
            thread::spawn(move || worker.work());
            self.threads += 1;
        }
        _ = self.jobs.send((ticket, job));
    }
}

impl Shared {
    /// Returns whether the console is still there.
    fn tell(&self, message: Message) -> bool {
        self.events.send(Event::App(message)).is_ok()
    }

    fn watch(&self, client: Client) {
        let (mut link, mut revision, mut failures) = (Some(client), 0, 0);
        loop {
            let heard = match link.take() {
                Some(mut client) => client.call(Watch { revision }).map(|status| (client, status)),
                None => open(&self.options),
            };
            let (message, rest) = match heard {
                Ok((client, status)) => {
                    (revision, failures) = (status.revision, 0);
                    (Message::Heard(Box::new((link.insert(client).welcome.clone(), status))), BETWEEN_WATCHES)
                }
                Err(fault) => {
                    self.outages.fetch_add(1, SeqCst);
                    failures += 1;
                    let retry_in = 1000 * failures.min(3);
                    (Message::Lost { why: fault.to_string(), retry_in }, Duration::from_millis(retry_in))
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
            self.tell(Message::Answer(ticket, answer));
        }
    }

    fn request(&self, link: &mut Option<(Client, u64)>, request: &Request) -> Result<Reply, Fault> {
        let outages = self.outages.load(SeqCst);
        let mut client = match link.take() {
            Some((client, opened)) if opened == outages => client,
            _ => Client::connect(&self.options.socket, self.options.name.as_deref())?,
        };
        client.set_timeout(Some(JOB_TIMEOUT))?;
        let reply = client.request(request);
        if !matches!(reply, Err(Fault::Unreachable(_))) {
            *link = Some((client, outages));
        }
        reply
    }
}
