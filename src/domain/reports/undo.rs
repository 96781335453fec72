//! What undoing an import would change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::participation;
use crate::domain::{
    db::{Db, tables::ImportPeople},
    records::{Hold, HoldState, Person},
    rules::{
        derive_holds, identity,
        layers::{self, Restacked},
    },
    types::{CampaignId, ImportId, Time},
};

const PAGE: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UndoEffects {
    /// Messages that nothing else told of.
    pub messages_removed: u64,
    /// How many people each campaign loses or gains, by its name.
    pub people_by_campaign: BTreeMap<String, i64>,
    pub holds_removed: u64,
    /// Holds that the import had closed.
    pub holds_reopened: u64,
    /// Retries whose outcome only the import told of.
    pub retries_unanswered: u64,
    pub approvals_voided: u64,
    /// Caps that stay, because something was sent for them.
    pub kept_as_sent: u64,
    /// Its people who have asked to stop, or may have. That stays too.
    pub kept_opt_outs: u64,
}

impl UndoEffects {
    pub fn of(db: &Db, import: ImportId, now: Time) -> Self {
        let mut effects = Self::default();
        let mut people: BTreeMap<CampaignId, i64> = BTreeMap::new();
        let mut after = None;
        loop {
            let page = db.scan::<ImportPeople>(&import, after.as_ref(), PAGE);
            for found in page.iter().filter_map(|((_, key), ())| identity::find(db, key)) {
                let before = identity::whole(db, found);
                let undone = effects.add(db, &before, import, now);
                for (person, change) in [(&before, -1), (&undone, 1)] {
                    for part in &participation::of(person) {
                        *people.entry(part.campaign).or_default() += change;
                    }
                }
            }
            after = page.last().map(|(key, ())| key.clone());
            if after.is_none() {
                break;
            }
        }
        let changed = people.into_iter().filter(|(_, change)| *change != 0);
        effects.people_by_campaign = changed.map(|(campaign, change)| (db.text(campaign), change)).collect();
        effects
    }

    /// Counts one person's changes, and returns them as they would be.
    fn add(&mut self, db: &Db, before: &Person, import: ImportId, now: Time) -> Person {
        let mut after = before.clone();
        for taken in layers::take_back(db, &mut after, import) {
            self.messages_removed += u64::from(taken.content.is_none());
            self.kept_as_sent += u64::from(taken.was_sent_for);
            after
                .approvals
                .retain(|approval| approval.message != taken.key || taken.change != Restacked::Corrected);
        }
        derive_holds::update(&mut after, db, now);
        self.approvals_voided += (before.approvals.len() - after.approvals.len()) as u64;
        self.kept_opt_outs += u64::from(after.consent.may_object());
        for hold in &before.holds {
            let now: Option<&Hold> = hold.members.iter().find_map(|member| after.hold(*member));
            self.holds_removed += u64::from(now.is_none());
            match now.map(|now| now.state).filter(|state| state.is_open() && !hold.state.is_open()) {
                Some(HoldState::Sent | HoldState::Unknown) => self.retries_unanswered += 1,
                Some(_) => self.holds_reopened += 1,
                None => {}
            }
        }
        after
    }
}
