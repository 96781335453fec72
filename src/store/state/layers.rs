//! What readers see: the latest changes, over those on their way to sled, over the runs.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::Mutex;
use sled::IVec;

use super::{
    Db,
    bloom::{Bloom, Probe},
    merge::{Row, merge},
    run::Run,
};
use crate::domain::db::{Changes, Visit};

/// What a row in memory takes beside its key and its value.
const ROW_OVERHEAD: usize = 96;
/// A scan that passes this many removals before its first row notes the gap.
const WIDE_GAP: usize = 32;
const MOST_GAPS: usize = 64;
/// More than the default cache holds. Beyond it, reads only get a little slower.
const USUAL_ROWS: u64 = 150_000;

/// Changes that are only in memory.
pub struct Recent {
    pub rows: BTreeMap<IVec, Option<Box<[u8]>>>,
    keys: Bloom,
    bytes: usize,
    /// The record that they reach, or `None` while only part of one is in.
    pub applied: Option<u64>,
}

impl Recent {
    fn after(applied: Option<u64>) -> Self {
        Self { rows: BTreeMap::new(), keys: Bloom::for_keys(USUAL_ROWS), bytes: 0, applied }
    }
}

/// Runs, oldest first.
#[derive(Clone)]
pub struct Stack {
    pub runs: Vec<Arc<Run>>,
    /// How many of them end with a whole record, and which. Only those are in the manifest.
    pub whole: usize,
    pub applied: u64,
}

pub struct Layers {
    fresh: Recent,
    frozen: Option<Arc<Recent>>,
    pub stack: Stack,
    /// Stretches of keys with nothing but removals. Queues are read from the front again and
    /// again, and would otherwise pass everything that has left them each time.
    gaps: Mutex<Vec<Range<Vec<u8>>>>,
}

impl Layers {
    pub fn new(runs: Vec<Arc<Run>>, applied: u64) -> Self {
        Self {
            fresh: Recent::after(Some(applied)),
            frozen: None,
            stack: Stack { whole: runs.len(), runs, applied },
            gaps: Mutex::default(),
        }
    }

    /// The runs that a restart would find, and the record that they reach.
    pub fn saved(&self) -> (Vec<Arc<Run>>, u64) {
        (self.stack.runs[..self.stack.whole].to_vec(), self.stack.applied)
    }

    /// Gives the bytes that now await a run.
    pub fn commit(&mut self, changes: &Changes, applied: Option<u64>) -> usize {
        for gap in self.gaps.get_mut() {
            if let Some((key, _)) =
                changes.range::<Vec<u8>, _>(&gap.start..&gap.end).find(|row| row.1.is_some())
            {
                gap.end = key.clone();
            }
        }
        let fresh = &mut self.fresh;
        for (key, value) in changes {
            fresh.keys.add(Probe::of(key));
            fresh.bytes += value.as_ref().map_or(0, Vec::len);
            match fresh.rows.insert(key[..].into(), value.as_deref().map(Box::from)) {
                Some(old) => fresh.bytes -= old.map_or(0, |old| old.len()),
                None => fresh.bytes += key.len() + ROW_OVERHEAD,
            }
        }
        fresh.applied = applied;
        fresh.bytes
    }

    /// Sets the latest changes aside for the saver, unless it still has the ones before.
    pub fn freeze(&mut self) -> bool {
        if self.frozen.is_some() {
            return false;
        }
        let Stack { runs, whole, applied } = &self.stack;
        if !self.fresh.rows.is_empty() || *whole < runs.len() || self.fresh.applied != Some(*applied) {
            let next = Recent::after(self.fresh.applied);
            self.frozen = Some(Arc::new(std::mem::replace(&mut self.fresh, next)));
        }
        true
    }

    pub fn freeze_whole(&mut self) -> bool {
        self.fresh.applied.is_some() && self.freeze()
    }

    pub fn frozen(&self) -> Option<Arc<Recent>> {
        self.frozen.clone()
    }

    pub fn is_frozen(&self, these: &Arc<Recent>) -> bool {
        self.frozen.as_ref().is_some_and(|frozen| Arc::ptr_eq(frozen, these))
    }

    /// Takes a stack that includes the frozen changes.
    pub fn thaw(&mut self, stack: Stack) {
        (self.stack, self.frozen) = (stack, None);
    }

    fn in_memory(&self) -> impl Iterator<Item = &Recent> {
        std::iter::once(&self.fresh).chain(self.frozen.as_deref())
    }

    pub fn get(&self, db: &Db, key: &[u8]) -> Option<Vec<u8>> {
        let probe = Probe::of(key);
        let mut likely = self.in_memory().filter(|recent| recent.keys.may_have(probe));
        if let Some(value) = likely.find_map(|recent| recent.rows.get(key)) {
            return value.as_deref().map(<[u8]>::to_vec);
        }
        self.stack.runs.iter().rev().find_map(|run| run.get(db, key, probe))?
    }

    pub fn scan(&self, db: &Db, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        let start = if backwards { from.to_vec() } else { self.past_gaps(from) };
        let mut rows = self.rows(db, &start, to, backwards).peekable();
        let removals = std::iter::from_fn(|| rows.next_if(|row| row.1.is_none())).count();
        if removals >= WIDE_GAP && !backwards {
            self.note_gap(from.to_vec()..rows.peek().map_or(to, |row| &row.0).to_vec());
        }
        rows.all(|(key, value)| value.is_none_or(|value| visit(&key, &value)));
    }

    fn past_gaps(&self, from: &[u8]) -> Vec<u8> {
        let gaps = self.gaps.lock();
        let ends = gaps.iter().filter(|gap| &gap.start[..] <= from).map(|gap| &gap.end[..]);
        ends.fold(from, Ord::max).to_vec()
    }

    fn note_gap(&self, gap: Range<Vec<u8>>) {
        let mut gaps = self.gaps.lock();
        gaps.retain(|known| known.start != gap.start);
        gaps.insert(0, gap);
        gaps.truncate(MOST_GAPS);
    }

    fn rows<'a>(
        &'a self,
        db: &'a Db,
        from: &'a [u8],
        to: &'a [u8],
        backwards: bool,
    ) -> impl Iterator<Item = Row> {
        type Rows<'a> = Box<dyn Iterator<Item = Row> + 'a>;
        let to = to.max(from);
        let in_memory = self.in_memory().map(move |recent| -> Rows<'a> {
            let rows = recent.rows.range::<[u8], _>((Bound::Included(from), Bound::Excluded(to)));
            let copy = Bytes::copy_from_slice;
            let rows = rows.map(move |(key, value)| (copy(key), value.as_deref().map(copy)));
            if backwards { Box::new(rows.rev()) } else { Box::new(rows) }
        });
        let runs = self.stack.runs.iter().rev().filter(move |run| from < to && run.may_reach(from, to));
        let runs = runs.map(move |run| -> Rows<'a> {
            if backwards {
                Box::new(run.backwards(db, from, to))
            } else {
                Box::new(run.forwards(db, from, to))
            }
        });
        merge(in_memory.chain(runs), backwards)
    }
}
