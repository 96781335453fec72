//! Appending. One thread writes whatever has queued up as one frame, and syncs once for it all.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
};

use parking_lot::Mutex;
use tokio::sync::watch;

use super::{
    format::{self, Entry, HEADER_LENGTH},
    segment,
};
use crate::{
    domain::types::{DAY, Time},
    store::disk::{Access, Dir, Handle},
};

/// Small enough that a start reads the last segment, and the feed an older one, in milliseconds.
const SEGMENT_BYTES: u64 = 4 << 20;
const FRAME_BYTES: usize = 2 << 20;

/// How far the journal is synced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tip {
    /// The last record's number.
    pub record: u64,
    pub segment: u64,
    pub length: u64,
}

/// Told the record's number once it is on disk, or why it is not.
type Done = Box<dyn FnOnce(Result<u64, Arc<str>>) + Send>;

enum Job {
    Append(Entry, Done),
    Stop,
}

struct Shared {
    acknowledged: AtomicU64,
    /// A segment that is to take no more records.
    closes: AtomicU64,
    /// Moves on only after each record's `Done` has run.
    tip: watch::Sender<Tip>,
    failure: Mutex<Option<Arc<str>>>,
    on_tip: Box<dyn Fn() + Send + Sync>,
}

pub struct Journal {
    dir: Dir,
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

pub struct Opened {
    pub journal: Journal,
    /// When the last record was written.
    pub last_written: Option<Time>,
    pub damage: Option<String>,
    /// Acknowledged records are missing from the end, so nobody knows how many more followed them.
    pub lost_its_end: bool,
}

impl Journal {
    /// Cuts off a torn tail. `known` is a record that is known to have been synced: a journal that
    /// ends before it is damaged, not torn. `on_tip` is called whenever there is more to read.
    pub fn open(dir: &Dir, known: u64, on_tip: impl Fn() + Send + Sync + 'static) -> Result<Opened, String> {
        let failed =
            |error: io::Error| format!("cannot open the journal in {}: {error}", dir.path().display());
        dir.make().map_err(failed)?;
        let last = segment::list(dir).map_err(failed)?.pop();
        let bytes =
            last.map(|first| segment::read(dir, first)).transpose().map_err(failed)?.unwrap_or_default();
        let version = format::version(&bytes);
        segment::refuse_newer(&bytes).map_err(failed)?;
        let scan = format::scan(&bytes, HEADER_LENGTH);
        let first = last.unwrap_or(1).max(1);
        let end = match scan.records.last() {
            Some(record) => record.number,
            // A start that found the end lost may have died before it could record that.
            None => segment::last_record_before(dir, first).map_err(failed)?,
        };
        let known = known.max(first - 1);
        let file = dir.path().join(segment::plain(first));
        let damage = match scan.damaged.first() {
            Some(bytes) => Some(format!("{} is damaged at byte {}", file.display(), bytes.start)),
            None => (end < known)
                .then(|| format!("the journal is damaged: it ends at record {end}, but had reached {known}")),
        };

        let mut active = Active {
            dir: dir.clone(),
            file: None,
            first,
            length: 0,
            began: None,
            next: end.max(known) + 1,
            buffer: Vec::new(),
        };
        if damage.is_none()
            && version.is_some()
            && dir.find(&segment::plain(first)).map_err(failed)?.is_some()
        {
            active.file = Some(dir.open(&segment::plain(first), Access::Write).map_err(failed)?.file);
            (active.length, active.began) =
                (scan.sound_until as u64, scan.records.first().map(|record| record.entry.at));
            // What a killed process wrote may not be synced yet, and is about to be acted on.
            active.cut_back().and_then(|()| dir.sync()).map_err(failed)?;
        } else {
            // A damaged segment stays as it is, for whoever investigates.
            active.start_segment().map_err(failed)?;
        }

        let shared = Arc::new(Shared {
            acknowledged: AtomicU64::new(active.next - 1),
            closes: AtomicU64::new(0),
            tip: watch::Sender::new(active.tip()),
            failure: Mutex::new(None),
            on_tip: Box::new(on_tip),
        });
        let (jobs, queue) = mpsc::channel();
        let writer = shared.clone();
        let thread = thread::Builder::new()
            .name("journal".into())
            .spawn(move || active.run(&queue, &writer))
            .map_err(failed)?;
        let journal = Self { dir: dir.clone(), jobs, shared, thread: Mutex::new(Some(thread)) };
        let last_written = scan.records.last().map(|record| record.entry.at);
        Ok(Opened { journal, last_written, damage, lost_its_end: end < known })
    }

    /// `done` runs on the journal's thread, before any reader can see the record.
    pub fn append(&self, entry: Entry, done: impl FnOnce(Result<u64, Arc<str>>) + Send + 'static) {
        if let Err(mpsc::SendError(Job::Append(_, done))) = self.jobs.send(Job::Append(entry, Box::new(done)))
        {
            done(Err("the service is stopping".into()));
        }
    }

    /// Puts the next record, or one queued before it, at the start of a new segment.
    pub fn rotate(&self) {
        self.shared.closes.store(self.tip().segment, Ordering::Release);
    }

    pub fn dir(&self) -> &Dir {
        &self.dir
    }

    /// The last record that anyone may have been told is stored.
    pub fn acknowledged(&self) -> u64 {
        self.shared.acknowledged.load(Ordering::Acquire)
    }

    pub fn tip(&self) -> Tip {
        *self.shared.tip.borrow()
    }

    pub fn watch(&self) -> watch::Receiver<Tip> {
        self.shared.tip.subscribe()
    }

    /// Why the latest write failed.
    pub fn failure(&self) -> Option<Arc<str>> {
        self.shared.failure.lock().clone()
    }

    /// Writes what is queued, and takes no more.
    pub fn close(&self) {
        _ = self.jobs.send(Job::Stop);
        _ = self.thread.lock().take().map(JoinHandle::join);
    }
}

/// The segment being written.
struct Active {
    dir: Dir,
    file: Option<Box<dyn Handle>>,
    first: u64,
    /// Synced bytes.
    length: u64,
    began: Option<Time>,
    next: u64,
    buffer: Vec<u8>,
}

impl Active {
    fn tip(&self) -> Tip {
        Tip { record: self.next - 1, segment: self.first, length: self.length }
    }

    fn run(mut self, queue: &mpsc::Receiver<Job>, shared: &Shared) {
        let (mut entries, mut waiting) = (Vec::new(), Vec::new());
        let (mut stopping, mut failed) = (false, false);
        while !stopping {
            let (mut job, mut bytes) = (Some(queue.recv().unwrap_or(Job::Stop)), 0);
            while let Some(taken) = job {
                let Job::Append(entry, done) = taken else {
                    stopping = true;
                    break;
                };
                bytes += entry.body.len();
                entries.push(entry);
                waiting.push(done);
                job = if bytes < FRAME_BYTES { queue.try_recv().ok() } else { None };
            }
            if entries.is_empty() {
                continue;
            }
            let first = self.next;
            let rotate = shared.closes.load(Ordering::Acquire) == self.first;
            let written =
                if failed { self.cut_back() } else { Ok(()) }.and_then(|()| self.write(&entries, rotate));
            failed = written.is_err();
            if failed {
                // Refused records must not come back to life at the next start.
                _ = self.cut_back();
            }
            let written =
                written.map_err(|error| Arc::<str>::from(format!("cannot write the journal: {error}")));
            *shared.failure.lock() = written.clone().err();
            shared.acknowledged.store(self.next - 1, Ordering::Release);
            (first..)
                .zip(waiting.drain(..))
                .for_each(|(number, done)| done(written.clone().map(|()| number)));
            entries.clear();
            shared.tip.send_replace(self.tip());
            (shared.on_tip)();
        }
    }

    fn write(&mut self, entries: &[Entry], rotate: bool) -> io::Result<()> {
        let now = entries[0].at;
        if rotate
            || self.file.is_none()
            || self.length >= SEGMENT_BYTES
            || self.began.is_some_and(|began| now - began >= DAY)
        {
            self.start_segment()?;
        }
        self.buffer.clear();
        self.buffer.shrink_to(2 * FRAME_BYTES);
        format::write_frame(&mut self.buffer, self.next, entries);
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        file.write_at(&self.buffer, self.length)?;
        file.sync()?;
        self.length += self.buffer.len() as u64;
        self.next += entries.len() as u64;
        self.began.get_or_insert(now);
        Ok(())
    }

    /// Drops whatever follows the synced bytes. After a failed sync, its fate is unknown.
    fn cut_back(&mut self) -> io::Result<()> {
        self.file.as_ref().map_or(Ok(()), |file| file.set_length(self.length).and_then(|()| file.sync()))
    }

    fn start_segment(&mut self) -> io::Result<()> {
        // Once a later file may exist, nothing more may go into this one.
        self.file = None;
        let file = self.dir.open(&segment::plain(self.next), Access::Create)?.file;
        file.write_at(&format::header(), 0)?;
        file.sync()?;
        self.dir.sync()?;
        (self.file, self.first, self.length, self.began) =
            (Some(file), self.next, HEADER_LENGTH as u64, None);
        Ok(())
    }
}
