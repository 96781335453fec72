//! Who is in each cohort of a campaign.

use super::participation;
use crate::domain::{
    db::{Db, tables::People},
    records::{Message, Outcome, Person, PersonRow},
    reports::{
        audience::{Cohort, CohortPage, CohortRow},
        participation::{Participation, UNREAD_RUN},
    },
    types::{CampaignId, PersonKey, Time},
};

/// A page ends at this many rows, or after looking at this many people.
const ROWS: usize = 1000;
const LOOKED_AT: usize = 20_000;

impl Cohort {
    fn has(self, person: &Person, part: &Participation, now: Time) -> bool {
        let (result, replied, consent) = (part.result, part.response.replied, &person.consent);
        let opted_out = consent.opted_out() || consent.suppressed.is_some();
        match self {
            Self::Capped => result.capped,
            Self::Unreached => {
                let refused = opted_out || consent.listed.is_some_and(|listed| !listed.consents);
                result.outcome > Outcome::ReachedByUtility && !refused
            }
            Self::Recovered => result.outcome == Outcome::Recovered,
            Self::Undeliverable => result.outcome == Outcome::Undeliverable,
            Self::OptedOut => opted_out,
            // These are lists to write to.
            Self::Engaged | Self::ReadNoReply | Self::Replied | Self::WindowOpen if opted_out => false,
            Self::Engaged => result.read || replied,
            Self::ReadNoReply => result.read && !replied,
            Self::Replied => replied,
            Self::WindowOpen => person.open_window(part.first.number, now).is_some(),
            Self::NeverReads => {
                let history = person.engagement(Time::MAX);
                history.deliveries >= UNREAD_RUN && history.last_response.is_none()
            }
        }
    }

    fn row(self, person: &Person, campaign: CampaignId, now: Time) -> Option<CohortRow> {
        let own = || person.messages.iter().filter(|message| message.campaign == campaign);
        let last_event_at = own().map(Message::last_event_at).max()?;
        let part = participation::of(person).into_iter().find(|part| part.campaign == campaign)?;
        self.has(person, &part, now).then_some(())?;
        Some(CohortRow {
            recipient: person.address()?.clone(),
            name: person.name.as_deref().map(str::to_owned),
            outcome: part.result.outcome.name().into(),
            code: own()
                .rev()
                .find_map(Message::failure)
                .filter(|_| part.result.outcome != Outcome::Delivered),
            last_event_at,
        })
    }

    /// `after` is an earlier page's `next`.
    pub fn page(
        self,
        db: &Db,
        campaign: CampaignId,
        after: Option<&str>,
        now: Time,
    ) -> Result<CohortPage, String> {
        let read = |text| postcard::from_bytes::<PersonKey>(&hex::decode(text).ok()?).ok();
        let unreadable = "that is not a page of a cohort; start again from the first.";
        let mut after = after.map(|text| read(text).ok_or(unreadable)).transpose()?;
        let mut rows = Vec::new();
        for _ in 0..LOOKED_AT / ROWS {
            let people = db.scan::<People>(&(), after.as_ref(), ROWS);
            after = people.last().filter(|_| people.len() == ROWS).map(|(key, _)| key.clone());
            rows.extend(people.iter().filter_map(|(_, filed)| match filed {
                PersonRow::Person(person) => self.row(person, campaign, now),
                PersonRow::AliasOf(_) => None,
            }));
            if after.is_none() || rows.len() >= ROWS {
                break;
            }
        }
        let next = after.map(|key| hex::encode(postcard::to_stdvec(&key).expect("keys are plain data")));
        Ok(CohortPage { rows, next })
    }
}
