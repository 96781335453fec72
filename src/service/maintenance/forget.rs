//! Erasing a person from every file: the state, the snapshot, the journal, and sled's old pages.
//!
//! A file says whom to erase until the last step is done. Every step can be repeated, so after a
//! crash the service starts again from the first.

use std::{collections::BTreeMap, io, slice};

use serde::{Deserialize, Serialize};
use tracing::info;

use super::{
    context::{Maintenance, MaintenanceError},
    file_names::{FORGETTING, REPLACED},
    redact::Redactor,
};
use crate::{
    domain::{
        db::Db,
        records::{Actor, CallProgress, Fact, Person},
        rules::identity,
        types::{Address, Key, PersonKey},
    },
    protocol::{
        Fault,
        storage::{Forget, Forgotten},
    },
    store::{
        folder::MaintenanceLock,
        journal::segment::{self, Contents},
    },
};

#[derive(Serialize, Deserialize)]
struct PendingErasure {
    by: Actor,
    who: Address,
    #[serde(default)]
    others: Vec<Address>,
    /// These are as the state had them before it forgot.
    aliases: Vec<Address>,
    messages: Vec<Key>,
    /// The record in which the state forgot them, once there is one.
    #[serde(default)]
    recorded: Option<u64>,
}

/// Erases people, and returns once no file has them.
pub fn run(context: &Maintenance, by: &Actor, Forget { who, others }: Forget) -> Result<Forgotten, Fault> {
    let unfinished = |why: MaintenanceError| {
        Fault::Refused(format!(
            "the erasure is not complete: {why}. Run it again once `holdover status` is clear."
        ))
    };
    let _lock = MaintenanceLock::wait(context.folder.path()).map_err(|error| unfinished(error.into()))?;
    finish_pending(context).map_err(unfinished)?;
    let people = [slice::from_ref(&who), &others].concat();
    // With no approval left, no call to them can begin after the check below.
    let approved = context.state.read_current(|db| all_known_of(db, &people))?.approvals;
    if !approved.is_empty() {
        let holds = approved.iter().map(|approval| approval.message).collect();
        context.journal.append_and_apply(&Fact::Cancelled { by: by.clone(), holds, standing: Vec::new() })?;
    }
    let Person { aliases, messages, attempts, .. } =
        context.state.read_current(|db| all_known_of(db, &people))?;
    let known = !aliases.is_empty();
    let unknown = people.into_iter().filter(|who| !aliases.iter().any(|alias| alias.same_as(who))).collect();
    if attempts.iter().any(|attempt| attempt.progress == CallProgress::Calling) {
        // Meta's answer would put their number back.
        return Err(Fault::Refused("a message to this person is leaving now. Try again in a moment.".into()));
    }
    let pending = PendingErasure {
        by: by.clone(),
        who,
        others,
        aliases,
        messages: messages.iter().map(|sent| sent.key).collect(),
        recorded: None,
    };
    context.folder.save(FORGETTING, &pending).map_err(|error| unfinished(error.into()))?;
    let records = erase(context, pending).map_err(unfinished)?;
    let mut untouched = context.folder.dir().list().unwrap_or_default();
    untouched.retain(|name| name.starts_with(REPLACED));
    Ok(Forgotten { known, unknown, messages: messages.len() as u64, records, untouched })
}

/// Returns, as one record, everything that erasing these addresses will erase.
fn all_known_of(db: &Db, people: &[Address]) -> Person {
    let found: BTreeMap<PersonKey, Person> =
        people.iter().flat_map(|who| identity::sharing_numbers_with(db, who)).collect();
    let mut all = Person::default();
    for person in found.into_values() {
        all.absorb(person);
    }
    all
}

/// Finishes an erasure that was cut short. The caller holds the folder's [`MaintenanceLock`].
pub(super) fn finish_pending(context: &Maintenance) -> Result<(), MaintenanceError> {
    if let Some(pending) = context.folder.load(FORGETTING) {
        erase(context, pending)?;
    }
    Ok(())
}

/// Returns the number of journal records that it changed.
fn erase(context: &Maintenance, mut pending: PendingErasure) -> Result<u64, MaintenanceError> {
    context.check_room_for_a_snapshot()?;
    let last = match pending.recorded {
        Some(record) => record,
        None => record_erasure(context, &mut pending)?,
    };
    let PendingErasure { who, others, mut aliases, messages, .. } = pending;
    aliases.push(who);
    aliases.extend(others);
    // Only a closed segment can be rewritten.
    while context.journal.tip().segment <= last {
        context.journal.rotate();
        context.journal.append(&Fact::Erased)?;
    }
    // From here on, no rebuild reads the records that are about to change.
    context.take_snapshot()?;
    let records = redact_journal(context, &Redactor::new(&aliases, messages, context.settings.get()), last)?;
    context.history.clear();
    context.renew_state()?;
    context.folder.dir().remove(FORGETTING)?;
    info!(records, "erased a person");
    Ok(records)
}

fn record_erasure(context: &Maintenance, pending: &mut PendingErasure) -> Result<u64, MaintenanceError> {
    let mut salt = Key([0; 12]);
    getrandom::fill(&mut salt.0).map_err(|error| io::Error::other(error.to_string()))?;
    let (by, who, others) = (pending.by.clone(), Some(pending.who.clone()), pending.others.clone());
    let record = context.journal.append(&Fact::Forgot { by, who, others, salt })?;
    pending.recorded = Some(record);
    context.folder.save(FORGETTING, pending)?;
    Ok(record)
}

fn redact_journal(context: &Maintenance, redactor: &Redactor, last: u64) -> Result<u64, MaintenanceError> {
    let dir = context.journal.dir();
    let mut total = 0;
    segment::tidy(dir)?;
    for first in segment::list(dir)?.into_iter().filter(|first| *first <= last) {
        if context.shutdown.has_begun() {
            return Err(
                Fault::Refused("the service is stopping, and finishes it at its next start".into()).into()
            );
        }
        let Contents { mut records, is_clean } = Contents::of(dir, first)?;
        let mut changed = 0;
        for record in &mut records {
            if record.number <= last && redactor.redact(&mut record.entry) {
                changed += 1;
            }
        }
        // Bytes that cannot be read may be theirs too.
        if changed > 0 || !is_clean {
            segment::rewrite(dir, first, &records)?;
        }
        total += changed;
    }
    Ok(total)
}
