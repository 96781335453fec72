//! Erasing a person from every file: the state, the snapshot, the journal, and sled's old pages.
//!
//! A file says whom to erase until the last step is done. Every step can be repeated, so after a
//! crash the service starts again from the first.

use std::io;

use serde::{Deserialize, Serialize};
use tracing::info;

use super::{MaintenanceError, backup::REPLACED, recovery, redact::Redactor, take_snapshot, verify};
use crate::{
    domain::{
        address::Address,
        attempt::Progress,
        fact::{Actor, Fact},
        ids::Key,
        person::Person,
    },
    protocol::{Fault, storage::Forgotten},
    service::core::Core,
    store::{
        folder::{Turn, remove_tree},
        journal::{
            History,
            segment::{self, Contents},
        },
    },
};

pub const PENDING: &str = "forgetting.json";

#[derive(Serialize, Deserialize)]
struct Pending {
    by: Actor,
    who: Address,
    /// As the state had them before it forgot.
    aliases: Vec<Address>,
    messages: Vec<Key>,
}

pub fn run(core: &Core, by: &Actor, who: Address) -> Result<Forgotten, Fault> {
    let unfinished = |why: MaintenanceError| {
        Fault::Refused(format!(
            "the erasure is not complete: {why}. Run it again once `holdover status` is clear."
        ))
    };
    let _turn = Turn::wait(core.folder.path()).map_err(|error| unfinished(error.into()))?;
    finish_pending(core).map_err(unfinished)?;
    // With no approval left, no call to them can begin after the check below.
    let approved = core.read_current(|book| Person::at(book, &who))?.unwrap_or_default().approvals;
    if !approved.is_empty() {
        let holds = approved.iter().map(|approval| approval.message).collect();
        core.runtime.block_on(core.append_and_apply(&Fact::Cancelled { by: by.clone(), holds }))?;
    }
    let person = core.read_current(|book| Person::at(book, &who))?;
    let known = person.as_ref().is_some_and(|person| !person.aliases.is_empty());
    let Person { aliases, messages, attempts, .. } = person.unwrap_or_default();
    if attempts.iter().any(|attempt| attempt.progress == Progress::Calling) {
        // Meta's answer would put their number back.
        return Err(Fault::Refused("a message to this person is leaving now. Try again in a moment.".into()));
    }
    let pending =
        Pending { by: by.clone(), who, aliases, messages: messages.iter().map(|sent| sent.key).collect() };
    core.folder.save(PENDING, &pending).map_err(|error| unfinished(error.into()))?;
    let records = erase(core, pending).map_err(unfinished)?;
    let mut untouched = core.folder.dir().list().unwrap_or_default();
    untouched.retain(|name| name.starts_with(REPLACED));
    Ok(Forgotten { known, messages: messages.len() as u64, records, untouched })
}

/// The caller holds the folder's [`Turn`].
pub(super) fn finish_pending(core: &Core) -> Result<(), MaintenanceError> {
    core.folder.load(PENDING).map_or(Ok(()), |pending| erase(core, pending).map(drop))
}

/// Gives the number of journal records that it changed.
fn erase(core: &Core, pending: Pending) -> Result<u64, MaintenanceError> {
    let Pending { by, who, mut aliases, messages } = pending;
    aliases.push(who.clone());
    let mut salt = Key([0; 12]);
    getrandom::fill(&mut salt.0).map_err(|error| io::Error::other(error.to_string()))?;
    let store = |fact| core.runtime.block_on(core.append(&fact)).map_err(Fault::Refused);
    let last = store(Fact::Forgot { by, who: Some(who), salt })?;
    // Only a closed segment can be rewritten.
    while core.journal.tip().segment <= last {
        core.journal.rotate();
        store(Fact::Erased)?;
    }
    // From here on, no rebuild reads the records that are about to change.
    take_snapshot(core)?;
    let records = redact_journal(core, &Redactor::new(&aliases, messages, core.settings()), last)?;
    *core.history.lock() = History::new(core.journal.dir());
    remove_tree(&core.folder.path().join(verify::SCRATCH))?;
    recovery::renew_state(core)?;
    core.folder.dir().remove(PENDING)?;
    info!(records, "erased a person");
    Ok(records)
}

fn redact_journal(core: &Core, redactor: &Redactor, last: u64) -> Result<u64, MaintenanceError> {
    let (dir, mut total) = (core.journal.dir(), 0);
    segment::tidy(dir)?;
    for first in segment::list(dir)?.into_iter().filter(|first| *first <= last) {
        if core.is_stopping() {
            return Err(
                Fault::Refused("the service is stopping, and finishes it at its next start".into()).into()
            );
        }
        let Contents { mut records, is_clean } = Contents::of(dir, first)?;
        let earlier = records.iter_mut().filter(|record| record.number <= last);
        let changed = earlier.filter_map(|record| redactor.redact(&mut record.entry).then_some(())).count();
        // Bytes that cannot be read may be theirs too.
        if changed > 0 || !is_clean {
            segment::rewrite(dir, first, &records)?;
        }
        total += changed as u64;
    }
    Ok(total)
}
