//! Getting a state that can be trusted: the one on disk, or a new one from the snapshot.

use std::{ops::Range, sync::Arc};

use tracing::{error, warn};

use super::backup::UNPACKING;
use crate::{
    domain::{book::Shelf, fact::Fact},
    protocol::Fault,
    service::core::{Core, StoreStatus},
    store::{
        folder::{Folder, remove_tree},
        journal::segment,
        snapshot::{Snapshot, SnapshotError},
        state::{LoadError, State, StateError},
        swap::SWAPPING,
    },
};

/// While this file exists the state is sound, but is to be replaced so that its old pages go.
const RENEW: &str = "renew.json";
/// What makes the applier let go of a state that is to be replaced.
pub const RENEWING: &str = "it is being renewed";

/// Refuses a folder that this release must not start on. Gives the record that its snapshot reaches.
pub fn inspect(folder: &Folder) -> Result<u64, String> {
    if folder.path().join(SWAPPING).exists() {
        let path = folder.path().display();
        return Err(format!(
            "a restore into {path} was interrupted. Run `holdover restore --replace` again."
        ));
    }
    // What a restore had unpacked when it was stopped would escape retention and `forget`.
    let unpacked = folder.path().join(UNPACKING);
    remove_tree(&unpacked).map_err(|error| format!("cannot remove {}: {error}", unpacked.display()))?;
    let journal = folder.journal();
    let last =
        segment::list(&journal).ok().and_then(|mut firsts| segment::read(&journal, firsts.pop()?).ok());
    segment::refuse_newer(&last.unwrap_or_default())
        .map_err(|newer| format!("cannot open the journal in {}: {newer}", journal.path().display()))?;
    match Snapshot::open(folder.dir()) {
        Ok(snapshot) => Ok(snapshot.map_or(0, |snapshot| snapshot.record)),
        // It is reported, and stops sending, once there is a journal to record that in.
        Err(SnapshotError::Damaged(_)) => Ok(0),
        Err(other) => Err(format!("{}: {other}", folder.path().display())),
    }
}

/// With the last record that it has applied. `reached` is the last that this process has applied.
pub fn open_state(
    core: &Core,
    rebuild_for: Option<String>,
    reached: u64,
) -> Result<(State, u64), StateError> {
    if core.folder.path().join(RENEW).exists() {
        let renewed = load(core)?;
        core.folder.dir().remove(RENEW).map_err(|error| StateError::Io(error.to_string()))?;
        return Ok(renewed);
    }
    if let Some(why) = rebuild_for {
        warn!(
            "rebuilding the state from the journal, since {why}; sending will stay paused until `holdover resume`"
        );
        // On disk first, so that a crash during the rebuild cannot lose the pause.
        let end = store(core, &Fact::Rebuilt)?;
        *core.live.rebuilding.lock() = Some((why, end));
        return load(core);
    }
    let (state, applied) = State::open(&core.folder.state(), core.settings().config.storage.cache_mb)?;
    if applied > core.inherited.max(reached) {
        // What looked like a torn tail had been acknowledged, and may have said "already sent".
        report_loss(core, describe_gap(&(core.inherited + 1..applied + 1)))?;
        return Err(StateError::Damaged("the state is ahead of the journal".into()));
    }
    if Snapshot::open(core.folder.dir()).ok().flatten().is_some_and(|snapshot| applied < snapshot.record) {
        return Err(StateError::Damaged("the state is older than the snapshot".into()));
    }
    Ok((state, applied))
}

fn load(core: &Core) -> Result<(State, u64), StateError> {
    let (path, cache_mb) = (core.folder.state(), core.settings().config.storage.cache_mb);
    let progress = |reached| _ = core.committed.send_replace(reached);
    match State::from_snapshot(core.folder.dir(), &path, cache_mb, progress) {
        Ok(loaded) => Ok(loaded),
        Err(LoadError::State(error)) => Err(error),
        Err(LoadError::Snapshot(SnapshotError::Io(error))) => Err(StateError::Io(error.to_string())),
        Err(LoadError::Snapshot(damage)) => {
            // If the journal lacks what the snapshot stood in for, the replay says so too.
            error!("{damage}; sending is halted");
            store(core, &Fact::Damaged { what: damage.to_string(), lost: false })?;
            Ok((State::create(&path, cache_mb)?, 0))
        }
    }
}

fn report_loss(core: &Core, what: String) -> Result<u64, StateError> {
    error!("{what}; sending is halted");
    store(core, &Fact::Damaged { what, lost: true })
}

fn store(core: &Core, fact: &Fact) -> Result<u64, StateError> {
    core.runtime.block_on(core.append(fact)).map_err(StateError::Io)
}

pub fn describe_gap(missing: &Range<u64>) -> String {
    format!("the journal is damaged: records {} to {} are unreadable", missing.start, missing.end - 1)
}

/// The state, once it holds everything acknowledged so far.
pub(super) fn caught_up_state(core: &Core) -> Result<Arc<State>, Fault> {
    core.read_current(|_| ())?;
    match &*core.state.read() {
        StoreStatus::Open(state) => Ok(state.clone()),
        _ => Err(Fault::Refused("the state is being rebuilt; try again when that is done".into())),
    }
}

/// Has the applier start a new state from the snapshot, and waits for it. Nothing is paused.
pub(super) fn renew_state(core: &Core) -> Result<(), super::MaintenanceError> {
    let state = caught_up_state(core)?;
    core.folder.save(RENEW, &())?;
    // Readers wait for the new state, rather than being told that this one is damaged.
    core.committed.send_replace(0);
    state.report_damage(RENEWING);
    drop(state);
    core.applier_wakeup.notify();
    while core.folder.path().join(RENEW).exists() || caught_up_state(core).is_err() {
        if let StoreStatus::Failed(why) = &*core.state.read() {
            return Err(Fault::Refused(format!("cannot renew the state: {why}")).into());
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Ok(())
}
