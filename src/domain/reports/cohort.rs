//! Who is in each cohort of a campaign.

use std::borrow::Cow;

use super::{
    audience::{Cohort, CohortPage, CohortRow},
    participation::{self, UNREAD_RUN},
};
use crate::domain::{
    db::{Db, tables::People},
    records::{Arm, Message, Outcome, Participation, Person, PersonRow},
    rules::identity,
    types::{CampaignId, PersonKey, Time},
};

/// A page ends once it has this many rows. People are also read this many at a time.
const PAGE_ROWS: usize = 1000;
/// A page also ends after looking at this many people, so that no request takes long.
const MOST_LOOKED_AT: usize = 20_000;

/// The text that asked for a page was not an earlier page's `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidCursor;

impl Cohort {
    /// Returns one page of the cohort. `after` is an earlier page's `next`.
    pub fn page(
        self,
        db: &Db,
        campaign: CampaignId,
        after: Option<&str>,
        now: Time,
    ) -> Result<CohortPage, InvalidCursor> {
        let mut after = after.map(read_cursor).transpose()?;
        let mut rows = Vec::new();
        for _ in 0..MOST_LOOKED_AT / PAGE_ROWS {
            let people = db.scan::<People>(&(), after.as_ref(), PAGE_ROWS);
            for (key, stored) in &people {
                if let PersonRow::Person(person) = stored
                    && let Some(row) = self.row(&with_all_of(db, campaign, key, person), campaign, now)
                {
                    rows.push(row);
                }
            }
            if people.len() < PAGE_ROWS {
                return Ok(CohortPage { rows, next: None });
            }
            after = people.last().map(|(key, _)| key.clone());
            if rows.len() >= PAGE_ROWS {
                break;
            }
        }
        Ok(CohortPage { rows, next: after.as_ref().map(write_cursor) })
    }

    fn row(self, person: &Person, campaign: CampaignId, now: Time) -> Option<CohortRow> {
        let messages = || person.messages.iter().filter(|message| message.campaign == campaign);
        let last_event_at = messages().map(Message::last_event_at).max()?;
        let part = participation::of(person).into_iter().find(|part| part.campaign == campaign)?;
        if !self.includes(person, &part, now) {
            return None;
        }
        let outcome = part.result.outcome;
        Some(CohortRow {
            recipient: person.address()?.clone(),
            name: person.name.as_deref().map(str::to_owned),
            outcome: outcome.name().into(),
            code: if outcome == Outcome::Delivered {
                None
            } else {
                messages().rev().find_map(Message::failure)
            },
            last_event_at,
        })
    }

    fn includes(self, person: &Person, part: &Participation, now: Time) -> bool {
        let result = part.result;
        let replied = part.response.replied;
        let consent = &person.consent;
        match self {
            Self::Capped => result.capped,
            Self::CappedAgain => result.outcome == Outcome::CappedAgain,
            // Reaching a holdout by another channel would spoil the comparison.
            Self::Unreached if is_held_out(person, part.campaign, now) => false,
            Self::Unreached => result.outcome > Outcome::ReachedByUtility && !consent.may_object(),
            Self::Recovered => result.outcome == Outcome::Recovered,
            Self::Undeliverable => result.outcome == Outcome::Undeliverable,
            Self::OptedOut => consent.opted_out() || consent.suppressed.is_some(),
            // These are lists to write to.
            Self::Engaged | Self::ReadNoReply | Self::Replied | Self::WindowOpen if consent.may_object() => {
                false
            }
            Self::Engaged => result.read || replied,
            Self::ReadNoReply => result.read && !replied,
            Self::Replied => replied,
            Self::WindowOpen => person.open_window(part.first.number, now).is_some(),
            Self::NeverReads => {
                let history = person.engagement();
                history.deliveries >= UNREAD_RUN && history.last_response.is_none()
            }
        }
    }
}

fn is_held_out(person: &Person, campaign: CampaignId, now: Time) -> bool {
    let mut running = person.assignments.iter().filter(|it| it.arm == Arm::HeldOut && now < it.until);
    running.any(|it| person.message(it.message).is_some_and(|message| message.campaign == campaign))
}

/// Returns a person with their archive, if that has any message of this campaign.
fn with_all_of<'a>(db: &Db, campaign: CampaignId, key: &PersonKey, person: &'a Person) -> Cow<'a, Person> {
    if person.archived().is_some_and(|archived| archived.campaigns.contains(&campaign)) {
        return Cow::Owned(identity::whole(db, (key.clone(), person.clone())));
    }
    Cow::Borrowed(person)
}

fn write_cursor(last: &PersonKey) -> String {
    hex::encode(postcard::to_stdvec(last).expect("keys are plain data"))
}

fn read_cursor(text: &str) -> Result<PersonKey, InvalidCursor> {
    let bytes = hex::decode(text).map_err(|_| InvalidCursor)?;
    postcard::from_bytes(&bytes).map_err(|_| InvalidCursor)
}
