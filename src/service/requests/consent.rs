//! An operator's word on whether people asked to stop.

use super::{intake::LONGEST_NOTE, session::ClientSession};
use crate::{
    domain::{
        apply::Receipt,
        db::Db,
        records::{ConsentRuling, ConsentSettled, ConsentVerdict, Fact},
        rules::identity,
        types::{Address, BrandId, Time},
    },
    protocol::{Fault, intake::SettleConsent},
    service::clock::now,
    text::clip,
};

impl ClientSession {
    /// Returns for how many people it changed anything.
    pub(super) fn settle_consent(&self, call: SettleConsent) -> Result<u64, Fault> {
        let SettleConsent { people, verdict, account, note } = call;
        let account = self.known_account(account)?;
        let note = clip(note.trim(), LONGEST_NOTE).to_owned();
        if verdict == ConsentVerdict::Allow {
            if note.is_empty() {
                return Err(Fault::Invalid("give a note that says why, for the audit trail".into()));
            }
            let brand = account.as_deref().map(BrandId::of);
            self.context
                .state
                .read_current(|db| people.iter().try_for_each(|who| can_allow(db, who, brand)))??;
        }
        let settled = ConsentSettled { by: self.actor.clone(), people, verdict, account, note };
        match self.record(Fact::ConsentSettled(settled))? {
            Receipt::Acted { done, .. } => Ok(done),
            _ => Ok(0),
        }
    }

    /// Checks that an account which the user named is one of the configured brands.
    pub(super) fn known_account(&self, account: Option<String>) -> Result<Option<String>, Fault> {
        let policy = &self.context.settings.get().config.policy;
        let names: Vec<&str> = policy.brand_names().collect();
        match account {
            Some(name) if !names.contains(&name.as_str()) => Err(Fault::Invalid(format!(
                "there is no account {:?}. Use one of: {}",
                clip(&name, 60),
                names.join(", ")
            ))),
            account => Ok(account),
        }
    }
}

fn can_allow(db: &Db, who: &Address, brand: Option<BrandId>) -> Result<(), Fault> {
    let Some(person) = identity::person_at(db, who) else {
        return Err(Fault::Refused(format!("nothing is known of {who}, so nothing was changed")));
    };
    if person.number_changes.handover(who, Time::MAX).is_some() {
        let now_at = person.address().map(|address| format!(" to {address}")).unwrap_or_default();
        return Err(Fault::Refused(format!(
            "the person who had {who} has moved{now_at}. Give their new number. Nothing was changed"
        )));
    }
    let policy = db.policy();
    if person.consent.stops_towards(brand, &policy).at_meta.is_some() {
        return Err(Fault::Refused(format!(
            "{who} stopped your marketing in WhatsApp, and only they can resume it. Nothing was changed"
        )));
    }
    let mut afterwards = person.consent;
    let ruling = ConsentRuling { at: now(), verdict: ConsentVerdict::Allow, by: String::new() };
    afterwards.settle(&ruling, brand, &policy);
    let stops = afterwards.stops_towards(brand, &policy);
    if stops.typed.or(stops.possible).is_some() || afterwards.is_listed_as_no() {
        return Err(Fault::Refused(format!(
            "what {who} said covers every account. To clear it for all of them, leave out --account. Nothing was changed"
        )));
    }
    Ok(())
}
