//! Finding the part of format 1's totals that no person's record explains.
//!
//! Format 1 stored only grand totals. What retention and `forget` left behind is each total less what
//! the remaining people counted for. That must be worked out as format 1 counted, however reports
//! count today, so its way of counting is kept here and in `participation`.

use std::collections::BTreeMap;

use super::{
    counters::{Basis, Charge, Counter, Figure, FirstMessage, MessageResult, Section, Stage},
    participation::{self, Participation},
    people::{Attempt, CAPPED, Message, Person, Progress, Purchase},
    tables::{AttemptKind, Category},
};
use crate::domain::types::{Country, DAY, NameHash};

#[derive(Default)]
pub struct KeptTotals(BTreeMap<Counter, i64>);

impl KeptTotals {
    pub fn add(&mut self, counter: Counter, amount: i64) {
        // These always came from the remaining people alone.
        let was_never_kept = matches!(
            counter,
            Counter::Reached(_)
                | Counter::Batch(_, Stage::Waiting)
                | Counter::Campaign(_, _, Figure::BeganIn(..) | Figure::InSlot(..) | Figure::Due { .. })
        );
        if !was_never_kept {
            *self.0.entry(counter).or_default() += amount;
        }
    }

    /// Takes away what this person counted for.
    pub fn take_away(&mut self, person: &Person) {
        let country = participation::country(person);
        for part in participation::of(person, country) {
            if !person.counted_in.contains(&part.first.campaign) {
                self.take_away_participation(&part, country);
            }
        }
        for message in &person.messages {
            self.take_away_message(message, person, country);
        }
        for campaign in person.orders.iter().filter_map(|order| campaign_of(order, person)) {
            self.add(Counter::Campaign(campaign, Section::Summary, Figure::Orders), -1);
        }
        for attempt in &person.attempts {
            if let Some(stage) = stage_of(attempt, person) {
                self.add(Counter::Batch(attempt.batch, stage), -1);
            }
        }
    }

    fn take_away_participation(&mut self, part: &Participation, country: Country) {
        let Participation { first, result, .. } = *part;
        let sent_as = FirstMessage { template: first.template, number: first.number, route: first.endpoint };
        for (section, figure) in [
            (Section::Summary, Figure::BeganOn(first.at().floor(DAY))),
            (Section::Summary, Figure::People(result, part.response)),
            (Section::Detail, Figure::FirstMessage(sent_as, result)),
            (Section::Detail, Figure::Country(country, result)),
            (Section::Traits, Figure::Traits(part.traits, result)),
        ] {
            self.add(Counter::Campaign(first.campaign, section, figure), -1);
        }
    }

    fn take_away_message(&mut self, message: &Message, person: &Person, country: Country) {
        let mut take = |section, figure| self.add(Counter::Campaign(message.campaign, section, figure), -1);
        if let Some(at) = message.delivered_at {
            let is_resend = participation::kind_of(message, person) == Some(AttemptKind::Resend);
            let (category, basis) = match message.billing {
                Some(billing) if billing.free => (billing.category, Basis::Free),
                Some(billing) => (billing.category, Basis::Charged),
                None if is_resend => (Category::Utility, Basis::Unstated),
                None => (Category::Marketing, Basis::Unstated),
            };
            take(Section::Summary, Figure::Charged(Charge { month: at.month(), country, category, basis }));
            take(Section::Detail, Figure::OnDay(at.floor(DAY), MessageResult::Delivered));
        } else if let Some(at) = message.capped_at() {
            take(Section::Detail, Figure::OnDay(at.floor(DAY), MessageResult::Capped));
        }
    }

    pub fn into_rows(self) -> impl Iterator<Item = (Counter, i64)> {
        self.0.into_iter().filter(|(_, amount)| *amount != 0)
    }
}

fn campaign_of(order: &Purchase, person: &Person) -> Option<NameHash> {
    if let Some(message) = person.messages.iter().find(|message| Some(message.key) == order.message) {
        return Some(message.campaign);
    }
    let Some(label) = order.label else {
        return participation::credited(person, None, order.at, 7 * DAY).map(|message| message.campaign);
    };
    let was_sent_as =
        |sent: &&Message| sent.at() <= order.at && sent.label.is_some_and(|it| it.campaign == label);
    Some(person.messages.iter().rfind(was_sent_as).map_or(label, |message| message.campaign))
}

fn stage_of(attempt: &Attempt, person: &Person) -> Option<Stage> {
    let own = || person.messages.iter().filter(|message| message.attempt == Some(attempt.id));
    if own().any(|message| message.delivered_at.is_some()) {
        return Some(Stage::Delivered);
    }
    let failure = own().filter_map(Message::failure).min_by_key(|&code| (code != CAPPED, code));
    match (failure, attempt.progress) {
        (Some(CAPPED), _) => Some(Stage::Capped),
        (Some(_), Progress::Refused(_)) => None,
        (_, Progress::Calling) => Some(Stage::InFlight),
        (Some(_), _) => Some(Stage::Failed),
        (None, Progress::Refused(_)) if own().next().is_none() => None,
        (None, _) => Some(Stage::InFlight),
    }
}
