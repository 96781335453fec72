//! An operator's word on whether people asked to stop.

use super::{intake::LONGEST_NOTE, session::ClientSession};
use crate::{
    domain::{
        apply::Receipt,
        db::Db,
        records::{ConsentSettled, ConsentVerdict, Fact},
        rules::identity,
        types::Address,
    },
    protocol::{Fault, intake::SettleConsent},
    text::clip,
};

impl ClientSession {
    /// Returns for how many people it changed anything.
    pub(super) fn settle_consent(&self, call: SettleConsent) -> Result<u64, Fault> {
        let SettleConsent { people, verdict, note } = call;
        let note = clip(note.trim(), LONGEST_NOTE).to_owned();
        if verdict == ConsentVerdict::Allow {
            if note.is_empty() {
                return Err(Fault::Invalid("give a note that says why, for the audit trail".into()));
            }
            self.context.state.read_current(|db| people.iter().try_for_each(|who| can_allow(db, who)))??;
        }
        let settled = ConsentSettled { by: self.actor.clone(), people, verdict, note };
        match self.record(Fact::ConsentSettled(settled))? {
            Receipt::Acted { done, .. } => Ok(done),
            _ => Ok(0),
        }
    }
}

fn can_allow(db: &Db, who: &Address) -> Result<(), Fault> {
    let Some(person) = identity::person_at(db, who) else {
        return Err(Fault::Refused(format!("nothing is known of {who}, so nothing was changed")));
    };
    if person.consent.stopped_at_meta.is_on() {
        return Err(Fault::Refused(format!(
            "{who} stopped your marketing in WhatsApp, and only they can resume it. Nothing was changed"
        )));
    }
    Ok(())
}
