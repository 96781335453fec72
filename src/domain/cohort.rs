//! Who is in each cohort of a campaign.

use super::{
    audience::{Cohort, CohortPage, CohortRow},
    book::Book,
    engagement::Engagement,
    ids::Name,
    message::Message,
    person::{Filed, Person, PersonKey},
    report::{
        Outcome,
        part::{self, Part, UNREAD_RUN},
    },
    tables::People,
    time::Time,
};

/// A page ends at this many rows, or after looking at this many people.
const ROWS: usize = 1000;
const LOOKED_AT: usize = 20_000;

impl Cohort {
    fn has(self, person: &Person, part: &Part, now: Time) -> bool {
        let (fate, replied, consent) = (part.fate, part.response.replied, &person.consent);
        let opted_out = consent.opted_out() || consent.suppressed.is_some();
        match self {
            Self::Capped => fate.capped,
            Self::Unreached => {
                let refused = opted_out || consent.listed.is_some_and(|(_, consents)| !consents);
                fate.outcome > Outcome::ReachedByUtility && !refused
            }
            Self::Recovered => fate.outcome == Outcome::Recovered,
            Self::Undeliverable => fate.outcome == Outcome::Undeliverable,
            Self::OptedOut => opted_out,
            // These are lists to write to.
            Self::Engaged | Self::ReadNoReply | Self::Replied | Self::WindowOpen if opted_out => false,
            Self::Engaged => fate.read || replied,
            Self::ReadNoReply => fate.read && !replied,
            Self::Replied => replied,
            Self::WindowOpen => person.open_window(part.first.number, now).is_some(),
            Self::NeverReads => {
                let history = Engagement::of(person, Time::MAX);
                history.deliveries >= UNREAD_RUN && history.last_response.is_none()
            }
        }
    }

    fn row(self, person: &Person, campaign: Name, now: Time) -> Option<CohortRow> {
        let own = || person.messages.iter().filter(|message| message.campaign == campaign);
        let last_event_at = own().map(Message::last_event_at).max()?;
        let part = part::parts(person).into_iter().find(|part| part.campaign == campaign)?;
        self.has(person, &part, now).then_some(())?;
        Some(CohortRow {
            recipient: person.address()?.clone(),
            name: person.name.as_deref().map(str::to_owned),
            outcome: part.fate.outcome.name().into(),
            code: own().rev().find_map(Message::failure).filter(|_| part.fate.outcome != Outcome::Delivered),
            last_event_at,
        })
    }

    /// `after` is an earlier page's `next`.
    pub fn page(
        self,
        book: &Book,
        campaign: Name,
        after: Option<&str>,
        now: Time,
    ) -> Result<CohortPage, String> {
        let read = |text| postcard::from_bytes::<PersonKey>(&hex::decode(text).ok()?).ok();
        let unreadable = "that is not a page of a cohort; start again from the first.";
        let mut after = after.map(|text| read(text).ok_or(unreadable)).transpose()?;
        let mut rows = Vec::new();
        for _ in 0..LOOKED_AT / ROWS {
            let people = book.scan::<People>(&(), after.as_ref(), ROWS);
            after = people.last().filter(|_| people.len() == ROWS).map(|(key, _)| key.clone());
            rows.extend(people.iter().filter_map(|(_, filed)| match filed {
                Filed::Here(person) => self.row(person, campaign, now),
                Filed::Under(_) => None,
            }));
            if after.is_none() || rows.len() >= ROWS {
                break;
            }
        }
        let next = after.map(|key| hex::encode(postcard::to_stdvec(&key).expect("keys are plain data")));
        Ok(CohortPage { rows, next })
    }
}
