//! Appending, by group commit. One thread writes whatever has queued up as one frame, and syncs once for it all.

use std::{
    io,
    path::PathBuf,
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
    format::{self, HEADER_LENGTH, JournalEntry},
    segment,
};
use crate::{
    domain::types::{DAY, Time},
    store::{
        disk::{Access, Dir, Handle},
        version::{FORMAT, NewerData},
    },
};

/// A segment is small enough that a start reads the last segment, and the feed an older one, in milliseconds.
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

/// This is told the record's number once it is on disk, or why it is not.
type Done = Box<dyn FnOnce(Result<u64, Arc<str>>) + Send>;

enum Job {
    Append(JournalEntry, Done),
    Stop,
}

struct Shared {
    acknowledged: AtomicU64,
    /// A segment that is to take no more records.
    closes: AtomicU64,
    /// This moves on only after each record's `Done` has run.
    tip: watch::Sender<Tip>,
    failure: Mutex<Option<Arc<str>>>,
    on_tip: Box<dyn Fn() + Send + Sync>,
}

/// A write-ahead log.
pub struct Journal {
    dir: Dir,
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot open the journal in {}: {cause}", folder.display())]
pub struct OpenError {
    pub folder: PathBuf,
    pub cause: io::Error,
}

/// An open journal, and what was found on opening it.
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
    pub fn open(
        dir: &Dir,
        known: u64,
        on_tip: impl Fn() + Send + Sync + 'static,
    ) -> Result<Opened, OpenError> {
        Self::open_in(dir, known, on_tip).map_err(|cause| OpenError { folder: dir.path().to_owned(), cause })
    }

    fn open_in(dir: &Dir, known: u64, on_tip: impl Fn() + Send + Sync + 'static) -> io::Result<Opened> {
        dir.make()?;
        let last = segment::list(dir)?.pop();
        let bytes = last.map(|first| segment::read(dir, first)).transpose()?.unwrap_or_default();
        let version = format::version(&bytes);
        NewerData::check_format(version.unwrap_or_default())?;
        let scan = format::scan(&bytes, HEADER_LENGTH)?;
        let first = last.unwrap_or(1).max(1);
        let end = match scan.records.last() {
            Some(record) => record.number,
            // A start that found the end lost may have died before it could record that.
            None => segment::last_record_before(dir, first)?,
        };
        let known = known.max(first - 1);
        let damage = if let Some(bytes) = scan.damaged.first() {
            let file = dir.path().join(segment::plain(first));
            Some(format!("{} is damaged at byte {}", file.display(), bytes.start))
        } else if end < known {
            Some(format!("the journal is damaged: it ends at record {end}, but had reached {known}"))
        } else {
            None
        };

        let mut active = ActiveSegment {
            dir: dir.clone(),
            file: None,
            first,
            length: 0,
            began: None,
            next: end.max(known) + 1,
            buffer: Vec::new(),
        };
        // A damaged segment stays as it is, for whoever investigates.
        let is_sound = damage.is_none() && version.is_some() && dir.find(&segment::plain(first))?.is_some();
        if is_sound {
            active.file = Some(dir.open(&segment::plain(first), Access::Write)?.file);
            active.length = scan.sound_until as u64;
            active.began = scan.records.first().map(|record| record.entry.at);
            // What a killed process wrote may not be synced yet, and is about to be acted on.
            active.cut_back()?;
            dir.sync()?;
        }
        // An older format's segment takes no more records, so that the older release refuses the new ones.
        if !is_sound || version != Some(FORMAT) {
            active.start_segment()?;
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
        let thread =
            thread::Builder::new().name("journal".into()).spawn(move || active.run(&queue, &writer))?;
        let journal = Self { dir: dir.clone(), jobs, shared, thread: Mutex::new(Some(thread)) };
        let last_written = scan.records.last().map(|record| record.entry.at);
        Ok(Opened { journal, last_written, damage, lost_its_end: end < known })
    }

    /// `done` runs on the journal's thread, before any reader can see the record.
    pub fn append(&self, entry: JournalEntry, done: impl FnOnce(Result<u64, Arc<str>>) + Send + 'static) {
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

    /// Returns the last record that anyone may have been told is stored.
    pub fn acknowledged(&self) -> u64 {
        self.shared.acknowledged.load(Ordering::Acquire)
    }

    pub fn tip(&self) -> Tip {
        *self.shared.tip.borrow()
    }

    pub fn watch(&self) -> watch::Receiver<Tip> {
        self.shared.tip.subscribe()
    }

    /// Returns why the latest write failed.
    pub fn failure(&self) -> Option<Arc<str>> {
        self.shared.failure.lock().clone()
    }

    /// Writes what is queued, and takes no more.
    pub fn close(&self) {
        _ = self.jobs.send(Job::Stop);
        if let Some(thread) = self.thread.lock().take() {
            _ = thread.join();
        }
    }
}

/// The entries that share one write and one sync.
#[derive(Default)]
struct CommitGroup {
    entries: Vec<JournalEntry>,
    waiting: Vec<Done>,
    /// The journal is closing, so no group follows this one.
    is_last: bool,
}

impl CommitGroup {
    /// Waits for one job, and then takes whatever else has queued, up to a frame's worth.
    fn fill_from(&mut self, queue: &mpsc::Receiver<Job>) {
        let mut job = queue.recv().unwrap_or(Job::Stop);
        let mut bytes = 0;
        while let Job::Append(entry, done) = job {
            bytes += entry.body.len();
            self.entries.push(entry);
            self.waiting.push(done);
            if bytes >= FRAME_BYTES {
                return;
            }
            let Ok(next) = queue.try_recv() else { return };
            job = next;
        }
        self.is_last = true;
    }
}

/// The segment being written.
struct ActiveSegment {
    dir: Dir,
    file: Option<Box<dyn Handle>>,
    first: u64,
    /// How many of its bytes are synced.
    length: u64,
    began: Option<Time>,
    next: u64,
    buffer: Vec<u8>,
}

impl ActiveSegment {
    fn tip(&self) -> Tip {
        Tip { record: self.next - 1, segment: self.first, length: self.length }
    }

    fn run(mut self, queue: &mpsc::Receiver<Job>, shared: &Shared) {
        let mut group = CommitGroup::default();
        let mut last_write_failed = false;
        while !group.is_last {
            group.fill_from(queue);
            if group.entries.is_empty() {
                continue;
            }
            let first = self.next;
            let rotate = shared.closes.load(Ordering::Acquire) == self.first;
            let written = self.write_or_undo(&group.entries, rotate, last_write_failed);
            let failure =
                written.err().map(|error| Arc::<str>::from(format!("cannot write the journal: {error}")));
            last_write_failed = failure.is_some();
            shared.failure.lock().clone_from(&failure);
            shared.acknowledged.store(self.next - 1, Ordering::Release);
            for (number, done) in (first..).zip(group.waiting.drain(..)) {
                done(failure.clone().map_or(Ok(number), Err));
            }
            group.entries.clear();
            shared.tip.send_replace(self.tip());
            (shared.on_tip)();
        }
    }

    fn write_or_undo(
        &mut self,
        entries: &[JournalEntry],
        rotate: bool,
        after_failure: bool,
    ) -> io::Result<()> {
        if after_failure {
            self.cut_back()?;
        }
        let written = self.write(entries, rotate);
        if written.is_err() {
            // Refused records must not come back to life at the next start.
            _ = self.cut_back();
        }
        written
    }

    fn write(&mut self, entries: &[JournalEntry], rotate: bool) -> io::Result<()> {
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
        let Some(file) = &self.file else { return Ok(()) };
        file.set_length(self.length)?;
        file.sync()
    }

    fn start_segment(&mut self) -> io::Result<()> {
        // Once a later file may exist, nothing more may go into this one.
        self.file = None;
        let file = self.dir.open(&segment::plain(self.next), Access::Create)?.file;
        file.write_at(&format::header(), 0)?;
        file.sync()?;
        self.dir.sync()?;
        self.file = Some(file);
        self.first = self.next;
        self.length = HEADER_LENGTH as u64;
        self.began = None;
        Ok(())
    }
}
