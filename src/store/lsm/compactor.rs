//! The one thread that writes the state. It saves frozen memtables as runs, merges runs by size-tiered
//! compaction, and removes old ones.
//!
//! A run counts once the manifest names it. sled recovers its writes in order, so a run's index goes in
//! before the manifest that names it, and comes out after the one that no longer does.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::RwLock;

use super::{
    layers::{Layers, RunStack},
    manifest::Manifest,
    merge::merge,
    run::{self, Run},
    store::{BlockStore, StateError},
};

/// This bounds the replay after a crash when changes come slowly.
const SAVE_EVERY: Duration = Duration::from_secs(15);
const REMOVED_AT_A_TIME: usize = 64;
/// A run is merged with the newer ones once they are this many times its size. Less would mean
/// more rewriting, and more would mean more runs to ask.
const OUTGROWN: u64 = 4;
/// Only a merge that includes the oldest run frees the space of removed rows, so that comes sooner.
const OLDEST_OUTGROWN: u64 = 2;

/// A handle on the thread. Dropping it stops the thread, and leaves any merge for the next start.
pub struct Compactor {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Compactor {
    pub fn start(blocks: Arc<BlockStore>, layers: Arc<RwLock<Layers>>) -> Result<Self, StateError> {
        let named: Vec<u64> = layers.read().stack.runs.iter().map(|run| run.summary.id).collect();
        let stored = run::stored_ids(&blocks);
        blocks.check()?;
        let left_by_a_crash = stored.iter().filter(|id| !named.contains(id));
        let stop = Arc::new(AtomicBool::new(false));
        let mut worker = Worker {
            last_id: stored.iter().chain(&named).copied().max().unwrap_or(0),
            obsolete: left_by_a_crash.map(|id| ObsoleteRun { id: *id, readers: Weak::new() }).collect(),
            saved_at: Instant::now(),
            blocks: blocks.clone(),
            layers,
            stop: stop.clone(),
        };
        let thread = thread::Builder::new().name("compactor".into()).spawn(move || {
            match catch_unwind(AssertUnwindSafe(|| worker.run())) {
                Ok(Interrupted::Stopped) => {}
                Ok(Interrupted::Failed(failure)) => blocks.fail(failure),
                Err(_) => blocks.report_damage("writing it crashed"),
            }
        })?;
        Ok(Self { stop, thread: Some(thread) })
    }

    pub fn wake(&self) {
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl Drop for Compactor {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Release);
        self.wake();
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

/// Why the thread ends.
enum Interrupted {
    Stopped,
    Failed(StateError),
}

impl From<StateError> for Interrupted {
    fn from(failure: StateError) -> Self {
        Self::Failed(failure)
    }
}

/// A run that is to be removed, once nobody is reading it.
struct ObsoleteRun {
    id: u64,
    readers: Weak<Run>,
}

struct Worker {
    blocks: Arc<BlockStore>,
    layers: Arc<RwLock<Layers>>,
    stop: Arc<AtomicBool>,
    last_id: u64,
    obsolete: Vec<ObsoleteRun>,
    saved_at: Instant,
}

impl Worker {
    fn run(&mut self) -> Interrupted {
        loop {
            if let Err(interrupted) = self.step() {
                return interrupted;
            }
        }
    }

    fn step(&mut self) -> Result<(), Interrupted> {
        self.save()?;
        let was_busy = self.remove_some()? || self.merge()?;
        if !was_busy {
            thread::park_timeout(SAVE_EVERY.saturating_sub(self.saved_at.elapsed()));
        }
        Ok(())
    }

    /// Saves the frozen memtable. The applier may be waiting for this, so every longer job calls it
    /// between its steps.
    fn save(&mut self) -> Result<(), Interrupted> {
        self.blocks.check()?;
        if self.stop.load(Ordering::Acquire) {
            return Err(Interrupted::Stopped);
        }
        if self.saved_at.elapsed() >= SAVE_EVERY {
            self.layers.write().freeze_whole();
            self.saved_at = Instant::now();
        }
        let Some(frozen) = self.layers.read().frozen() else { return Ok(()) };
        let mut stack = self.layers.read().stack.clone();
        if !frozen.rows.is_empty() {
            self.last_id += 1;
            let rows = frozen.rows.iter().map(|(key, value)| (key, value.as_ref()));
            let count = frozen.rows.len() as u64;
            let run = Run::write(&self.blocks, self.last_id, count, rows, || Ok::<_, StateError>(()))?;
            stack.runs.push(Arc::new(run));
        }
        if let Some(applied) = frozen.applied {
            stack.whole = stack.runs.len();
            stack.applied = applied;
            self.blocks.note_reached(applied);
            self.publish(&stack)?;
        }
        self.layers.write().thaw(stack);
        self.saved_at = Instant::now();
        Ok(())
    }

    fn publish(&self, stack: &RunStack) -> Result<(), StateError> {
        let runs = stack.runs[..stack.whole].iter().map(|run| run.summary.clone()).collect();
        Manifest { applied: stack.applied, runs, ..Manifest::empty() }.write(&self.blocks)
    }

    /// Removes a part of an obsolete run. Returns whether there was anything to do.
    fn remove_some(&mut self) -> Result<bool, StateError> {
        let Some(index) = self.obsolete.iter().position(|run| run.readers.strong_count() == 0) else {
            return Ok(false);
        };
        let is_gone = run::remove(&self.blocks, self.obsolete[index].id, REMOVED_AT_A_TIME)?;
        if is_gone {
            self.obsolete.remove(index);
        }
        Ok(true)
    }

    /// Merges the runs that are due for it. Returns whether there was anything to do.
    fn merge(&mut self) -> Result<bool, Interrupted> {
        let blocks = self.blocks.clone();
        let (runs, _) = self.layers.read().saved();
        let sizes: Vec<u64> = runs.iter().map(|run| run.summary.filter.offset).collect();
        let Some(first) = first_outgrown(&sizes) else { return Ok(false) };
        let inputs = &runs[first..];
        let rows = merge(inputs.iter().rev().map(|run| run.all(&blocks)), false);
        // Under the oldest run there is nothing for a removal to hide.
        let rows = rows.filter(|(_, value)| value.is_some() || first > 0);
        self.last_id += 1;
        let most_rows = inputs.iter().map(|run| run.summary.rows).sum();
        let merged = Run::write(&blocks, self.last_id, most_rows, rows, || self.save())?;

        let mut stack = self.layers.read().stack.clone();
        stack.runs.splice(first..runs.len(), [Arc::new(merged)]);
        stack.whole -= inputs.len() - 1;
        self.publish(&stack)?;
        self.layers.write().stack = stack;
        for run in inputs {
            self.obsolete.push(ObsoleteRun { id: run.summary.id, readers: Arc::downgrade(run) });
        }
        Ok(true)
    }
}

/// Returns the oldest run that the newer ones have outgrown. `sizes` come oldest first.
fn first_outgrown(sizes: &[u64]) -> Option<usize> {
    (0..sizes.len()).find(|&run| {
        let times = if run == 0 { OLDEST_OUTGROWN } else { OUTGROWN };
        sizes[run + 1..].iter().sum::<u64>() >= times * sizes[run].max(1)
    })
}
