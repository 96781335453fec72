//! Checks every checksum, replays the snapshot and the journal into a scratch state, and compares
//! that with the state in use, table by table.

use std::{
    collections::BTreeMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

use super::{context::Maintenance, file_names::VERIFYING, recovery};
use crate::{
    domain::{
        apply::{self, RecordInput},
        db::{Db, tables::TABLE_NAMES},
        records::Fact,
    },
    protocol::{Fault, storage::Verified},
    service::{decode, heartbeat::Heartbeat},
    store::{
        digest::Digest,
        disk::Dir,
        folder::{Folder, JOURNAL, Turn, remove_tree},
        journal::{
            Record,
            segment::{self, Contents},
        },
        snapshot::Snapshot,
        state::{LoadError, State, StateError},
    },
    text::count,
};

const CACHE_MB: u64 = 32;
const COMMIT_CHANGES: usize = 10_000;

/// A state's tables, by tag, as of one record.
struct StateDigest {
    record: u64,
    tables: BTreeMap<u8, Digest>,
}

impl StateDigest {
    fn of(state: &State) -> Result<Self, StateError> {
        let mut tables = BTreeMap::<u8, Digest>::new();
        let record = state.each_row(|key, value| tables.entry(key[0]).or_default().add(key, value))?;
        Ok(Self { record, tables })
    }

    fn differences(&self, replayed: &Self) -> Vec<String> {
        let mut differences = Vec::new();
        for (tag, name) in (0..).zip(TABLE_NAMES) {
            let ours = self.tables.get(&tag).copied().unwrap_or_default();
            let theirs = replayed.tables.get(&tag).copied().unwrap_or_default();
            if ours != theirs {
                let rows = format!("{} rows against {}", count(ours.rows), count(theirs.rows));
                differences.push(format!("the state differs from a replay in its {name} table ({rows})"));
            }
        }
        differences
    }
}

fn failed(error: io::Error) -> String {
    format!("cannot verify: {error}. It needs room on the disk for a second copy of the state.")
}

/// Verifies the data of the running service.
pub fn running(context: &Maintenance) -> Result<Verified, Fault> {
    let _turn = Turn::wait(context.folder.path()).map_err(|error| Fault::Refused(failed(error)))?;
    let known = context.journal.acknowledged();
    let live = context.caught_up_store().map_err(|fault| fault.to_string());
    let live = live.and_then(|state| StateDigest::of(&state).map_err(|error| error.to_string()));
    context.state.wake_applier();
    check(context.folder.dir(), live, known).map_err(|error| Fault::Refused(failed(error)))
}

/// Verifies a folder directly. Returns `None` when a service is running on the folder.
pub fn stopped(data_dir: &Path) -> Result<Option<Verified>, String> {
    if !data_dir.join(JOURNAL).is_dir() {
        return Err(format!("there is no journal in {} that this user can read.", data_dir.display()));
    }
    let Some(folder) = Folder::lock_if_free(data_dir)? else { return Ok(None) };
    recovery::inspect(&folder)?;
    let read = || State::open(&folder.state(), CACHE_MB).and_then(|(state, _)| StateDigest::of(&state));
    let live =
        catch_unwind(AssertUnwindSafe(read)).unwrap_or(Err(StateError::Damaged("reading it crashed".into())));
    let live = live.map_err(|why| format!("{why}; the service rebuilds it when it starts"));
    check(folder.dir(), live, Heartbeat::load(&folder).known_record(&folder)).map(Some).map_err(failed)
}

/// `known` is a record that the journal must reach.
fn check(dir: &Dir, live: Result<StateDigest, String>, known: u64) -> io::Result<Verified> {
    let mut verified = Verified::default();
    let reached = live.as_ref().map_or(0, |live| live.record);
    match Snapshot::check(dir) {
        Ok(record) => verified.snapshot = Some(record).filter(|record| *record > 0),
        Err(damage) => verified.problems.push(damage.to_string()),
    }
    let can_replay = verified.problems.is_empty();
    check_journal(&dir.inner(JOURNAL), known.max(reached), &mut verified)?;
    match live {
        Err(why) => verified.problems.push(format!("the state is unusable: {}", why.trim_end_matches('.'))),
        Ok(live) if can_replay => {
            let scratch = dir.path().join(VERIFYING);
            let replayed = replay(dir, &scratch, live.record).and_then(|state| Ok(StateDigest::of(&state)?));
            remove_tree(&scratch)?;
            verified.problems.extend(live.differences(&replayed.map_err(io::Error::other)?));
            verified.compared_at = Some(live.record);
            verified.rows = live.tables.values().map(|table| table.rows).sum();
        }
        Ok(_) => {}
    }
    Ok(verified)
}

fn check_journal(journal: &Dir, known: u64, verified: &mut Verified) -> io::Result<()> {
    let spans = segment::spans(journal, known)?;
    let covered = verified.snapshot.unwrap_or(0);
    let first = spans.first().map_or(known + 1, |span| span.start);
    let mut missing = Vec::new();
    if first > covered + 1 {
        missing.push(covered + 1..first);
    }
    for mut span in spans {
        let contents = Contents::of(journal, span.start)?;
        span.end = contents.records.last().map_or(0, |last| last.number).max(span.end);
        missing.extend(contents.missing(&span));
        verified.segments += 1;
        verified.records += contents.records.len() as u64;
    }
    verified.problems.extend(missing.iter().map(recovery::describe_gap));
    Ok(())
}

/// Makes a new state at `path`, from the folder's snapshot and its journal up to the record `until`.
pub(super) fn replay(dir: &Dir, path: &Path, until: u64) -> Result<Arc<State>, LoadError> {
    let (state, mut applied) = State::from_snapshot(dir, path, CACHE_MB, |_| {})?;
    let state = Arc::new(state);
    let journal = dir.inner(JOURNAL);
    let unreadable = |error: io::Error| StateError::Io(format!("cannot read the journal: {error}"));
    let mut db = Db::new(state.clone());
    // A commit that fails is remembered, and fails the last one too.
    let mut spill = |db: &mut Db| {
        if db.pending() > COMMIT_CHANGES {
            _ = state.commit(&db.take_changes(), None);
        }
    };
    for span in segment::spans(&journal, until).map_err(unreadable)? {
        if span.end <= applied + 1 || span.start > until {
            continue;
        }
        for record in Contents::of(&journal, span.start).map_err(unreadable)?.records {
            let Record { number, ref entry } = record;
            if number <= applied || number > until {
                continue;
            }
            if number > applied + 1 {
                let lost = Fact::Damaged { what: recovery::describe_gap(&(applied + 1..number)), lost: true };
                apply::apply(&mut db, number - 1, entry.at, RecordInput::Fact(lost), &mut spill);
            }
            apply::apply(&mut db, number, entry.at, decode::input(&record), &mut spill);
            spill(&mut db);
            applied = number;
        }
    }
    state.commit(&db.take_changes(), Some(applied))?;
    Ok(state)
}
