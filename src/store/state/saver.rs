//! The one thread that writes to sled: it saves changes as runs, merges runs, and removes old ones.
//!
//! A run counts once the manifest names it. sled recovers its writes in order, so blocks go in
//! before the manifest that names them, and come out after the one that no longer does.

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
use serde::{Deserialize, Serialize};

use super::{
    Db, StateError,
    layers::{Layers, Stack},
    merge::merge,
    run::{self, Label, Run},
};
use crate::domain::db::tables::STATE_VERSION;

const MANIFEST: &[u8] = &[0];
/// Bounds the replay after a crash when changes come slowly.
const SAVE_EVERY: Duration = Duration::from_secs(15);
const REMOVED_AT_A_TIME: usize = 64;
/// A run is merged with the newer ones once they are this many times its size. Less would mean
/// more rewriting, and more would mean more runs to ask.
const OUTGROWN: u64 = 4;
/// Only a merge that includes the oldest run frees the space of removed rows.
const OLDEST_OUTGROWN: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    applied: u64,
    runs: Vec<Label>,
}

impl Manifest {
    pub fn read(db: &Db) -> Result<Layers, StateError> {
        match db.sled.get(MANIFEST)?.and_then(|json| serde_json::from_slice::<Self>(&json).ok()) {
            Some(Self { version: STATE_VERSION, applied, runs }) => {
                let runs = runs.into_iter().map(|label| Run::load(db, label).map(Arc::new));
                Ok(Layers::new(runs.collect::<Result<_, _>>()?, applied))
            }
            Some(Self { version, .. }) => {
                Err(StateError::Damaged(format!("the state has version {version}, not {STATE_VERSION}")))
            }
            None => Err(StateError::Damaged("the state does not say how far it got".into())),
        }
    }

    pub fn write(db: &Db, runs: &[Arc<Run>], applied: u64) -> Result<(), StateError> {
        let manifest =
            Self { version: STATE_VERSION, applied, runs: runs.iter().map(|run| run.label).collect() };
        db.sled.insert(MANIFEST, serde_json::to_vec(&manifest).expect("a manifest is plain data"))?;
        Ok(())
    }
}

/// Stops when dropped, leaving any merge for the next start.
pub struct Saver {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Saver {
    pub fn start(db: Arc<Db>, layers: Arc<RwLock<Layers>>) -> Result<Self, StateError> {
        let named: Vec<u64> = layers.read().stack.runs.iter().map(|run| run.label.id).collect();
        let stored = run::stored_ids(&db);
        db.check()?;
        let stop = Arc::new(AtomicBool::new(false));
        let mut work = Work {
            last_id: stored.iter().chain(&named).copied().max().unwrap_or(0),
            retired: stored
                .into_iter()
                .filter(|id| !named.contains(id))
                .map(|id| (id, Weak::new()))
                .collect(),
            saved_at: Instant::now(),
            db: db.clone(),
            layers,
            stop: stop.clone(),
        };
        let thread = thread::Builder::new().name("saver".into()).spawn(move || {
            let crashed = |_| Err(StateError::Damaged("writing it crashed".into()));
            if let Err(failure) = catch_unwind(AssertUnwindSafe(|| work.run())).unwrap_or_else(crashed) {
                _ = db.failure.set(failure);
            }
        });
        Ok(Self { stop, thread: Some(thread.map_err(|error| StateError::Io(error.to_string()))?) })
    }

    pub fn wake(&self) {
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Release);
        self.wake();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Work {
    db: Arc<Db>,
    layers: Arc<RwLock<Layers>>,
    stop: Arc<AtomicBool>,
    last_id: u64,
    /// Runs to remove, each once nobody is reading it.
    retired: Vec<(u64, Weak<Run>)>,
    saved_at: Instant,
}

impl Work {
    fn run(&mut self) -> Result<(), StateError> {
        loop {
            self.save()?;
            if !self.remove_some()? && !self.merge()? {
                thread::park_timeout(SAVE_EVERY.saturating_sub(self.saved_at.elapsed()));
            }
        }
    }

    /// The applier may be waiting for this, so every longer job calls it between its steps.
    fn save(&mut self) -> Result<(), StateError> {
        self.db.check()?;
        if self.stop.load(Ordering::Acquire) {
            return Err(StateError::Io("the state is closed".into()));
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
            let run = Run::write(&self.db, self.last_id, frozen.rows.len() as u64, rows, || Ok(()))?;
            stack.runs.push(Arc::new(run));
        }
        if let Some(applied) = frozen.applied {
            (stack.whole, stack.applied) = (stack.runs.len(), applied);
            self.db.note_reached(applied);
            self.publish(&stack)?;
        }
        self.layers.write().thaw(stack);
        self.saved_at = Instant::now();
        Ok(())
    }

    fn publish(&self, stack: &Stack) -> Result<(), StateError> {
        Manifest::write(&self.db, &stack.runs[..stack.whole], stack.applied)
    }

    /// Says whether there was anything to do.
    fn remove_some(&mut self) -> Result<bool, StateError> {
        let Some(index) = self.retired.iter().position(|(_, run)| run.strong_count() == 0) else {
            return Ok(false);
        };
        if run::remove(&self.db, self.retired[index].0, REMOVED_AT_A_TIME)? {
            self.retired.remove(index);
        }
        Ok(true)
    }

    /// Says whether there was anything to do.
    fn merge(&mut self) -> Result<bool, StateError> {
        let (db, (runs, _)) = (self.db.clone(), self.layers.read().saved());
        let sizes: Vec<u64> = runs.iter().map(|run| run.label.blocks.rows).collect();
        let Some(first) = first_outgrown(&sizes) else { return Ok(false) };
        let inputs = &runs[first..];
        let rows = merge(inputs.iter().rev().map(|run| run.all(&db)), false);
        // Under the oldest run there is nothing for a removal to hide.
        let rows = rows.filter(|(_, value)| value.is_some() || first > 0);
        self.last_id += 1;
        let most_rows = inputs.iter().map(|run| run.label.rows).sum();
        let merged = Run::write(&db, self.last_id, most_rows, rows, || self.save())?;

        let mut stack = self.layers.read().stack.clone();
        stack.runs.splice(first..runs.len(), [Arc::new(merged)]);
        stack.whole -= inputs.len() - 1;
        self.publish(&stack)?;
        self.layers.write().stack = stack;
        self.retired.extend(inputs.iter().map(|run| (run.label.id, Arc::downgrade(run))));
        Ok(true)
    }
}

/// The oldest run that the newer ones have outgrown. Sizes come oldest first.
fn first_outgrown(sizes: &[u64]) -> Option<usize> {
    (0..sizes.len()).find(|&run| {
        let times = if run == 0 { OLDEST_OUTGROWN } else { OUTGROWN };
        sizes[run + 1..].iter().sum::<u64>() >= times * sizes[run].max(1)
    })
}
