//! How format 1 counted one person's part in each campaign. `totals` says why this is kept.

use super::{
    counters::{Outcome, Past, PersonResult, Response, Traits},
    people::{CAPPED, Engagement, Hold, Message, NumberChange, Person},
    reasons::{HoldState, Reason},
    tables::{AttemptKind, Switch},
};
use crate::domain::types::{Address, Country, DAY, Key, Time};

pub struct Participation<'a> {
    pub first: &'a Message,
    pub result: PersonResult,
    pub response: Response,
    pub traits: Traits,
    burst_began: Time,
    burst_length: u32,
}

pub fn of(person: &Person, country: Country) -> Vec<Participation<'_>> {
    let mut parts: Vec<Participation> = Vec::new();
    let mut history = person.past.clone().unwrap_or_default();
    let mut replies = person.replies.iter().peekable();
    let mut last_cap = None;
    for message in &person.messages {
        while let Some(reply) = replies.next_if(|reply| reply.at < message.at()) {
            if !reply.stop {
                note_response(&mut history, reply.at);
            }
        }
        let index =
            parts.iter().position(|part| part.first.campaign == message.campaign).unwrap_or_else(|| {
                parts.push(Participation::begin(message, &history, country));
                parts.len() - 1
            });
        parts[index].add(message, kind_of(message, person), last_cap);
        note_message(&mut history, message);
        last_cap = last_cap.max(message.capped_at());
    }
    for part in &mut parts {
        part.conclude(person);
    }
    let replies = person.replies.iter().map(|reply| (reply.at, reply.answers, reply.stop));
    let stop_at_meta = person.consent.chose_to_stop_at.map(|at| (at, None, true));
    for (at, answers, is_stop) in replies.chain(stop_at_meta) {
        let Some(message) = credited(person, answers, at, 3 * DAY) else { continue };
        for part in parts.iter_mut().filter(|part| part.first.campaign == message.campaign) {
            part.response.opted_out |= is_stop;
            part.response.replied |= !is_stop;
        }
    }
    parts
}

impl<'a> Participation<'a> {
    fn begin(first: &'a Message, history: &Engagement, country: Country) -> Self {
        let past = Past {
            delivered_before: history.deliveries > 0,
            non_reader: history.deliveries_since_response >= 3,
            marketed_this_week: history
                .last_marketed
                .is_some_and(|at| (0..7 * DAY).contains(&(first.at() - at))),
        };
        Self {
            first,
            result: PersonResult { outcome: undelivered_outcome(first), capped: false, read: false },
            response: Response::default(),
            traits: Traits { past, us: is_us(country), ..Traits::default() },
            burst_began: first.at(),
            burst_length: 0,
        }
    }

    fn add(&mut self, message: &Message, kind: Option<AttemptKind>, last_cap: Option<Time>) {
        let is_resend = kind == Some(AttemptKind::Resend);
        let is_delivered = message.delivered_at.is_some();
        let outcome = match kind {
            None if is_delivered => Outcome::Delivered,
            None => undelivered_outcome(message),
            Some(AttemptKind::Retry) if is_delivered => Outcome::Recovered,
            Some(AttemptKind::Resend) if is_delivered => Outcome::ReachedByUtility,
            Some(_) => self.result.outcome,
        };
        self.result.outcome = self.result.outcome.min(outcome);
        self.result.read |= message.read_at.is_some() && !is_resend;
        self.result.capped |= message.capped_at().is_some();
        self.response.resent |= is_delivered && is_resend;
        self.traits.billed_lite |= message.billing.is_some_and(|billing| billing.lite);

        let is_marketing =
            message.capped_at().is_some() || (message.template.is_some() && message.may_be_marketing());
        if kind.is_none() && is_marketing {
            let at = message.at();
            self.traits.retried_early |= last_cap.is_some_and(|cap| (1..DAY).contains(&(at - cap)));
            if at - self.burst_began >= DAY {
                self.burst_began = at;
                self.burst_length = 0;
            }
            self.burst_length += 1;
            self.traits.tested |= self.burst_length >= 5;
        }
    }

    fn conclude(&mut self, person: &Person) {
        let result = &mut self.result;
        result.capped &= result.outcome != Outcome::Delivered;
        if result.capped && result.outcome > Outcome::ReachedByUtility {
            let holds = person.holds.iter().filter(|hold| hold.campaign == self.first.campaign);
            result.outcome = holds.map(|hold| hold_outcome(hold, person)).min().unwrap_or(result.outcome);
        }
    }
}

fn note_response(history: &mut Engagement, at: Time) {
    history.last_response = history.last_response.max(Some(at));
    history.deliveries_since_response = 0;
}

fn note_message(history: &mut Engagement, message: &Message) {
    let Some(delivered_at) = message.delivered_at.filter(|at| *at < Time::MAX) else { return };
    history.deliveries += 1;
    if message.may_be_marketing() {
        history.last_marketed = history.last_marketed.max(Some(delivered_at));
    }
    match message.read_at.filter(|at| *at < Time::MAX) {
        Some(read_at) => note_response(history, read_at),
        None if history.last_response < Some(delivered_at) => history.deliveries_since_response += 1,
        None => {}
    }
}

pub fn kind_of(message: &Message, person: &Person) -> Option<AttemptKind> {
    let id = message.attempt?;
    let attempt = person.attempts.iter().find(|attempt| attempt.id == id);
    Some(attempt.map_or(AttemptKind::Retry, |attempt| attempt.kind))
}

/// Returns the message that a reply or an order is credited to.
pub fn credited(person: &Person, named: Option<Key>, at: Time, window: i64) -> Option<&Message> {
    if let Some(message) = person.messages.iter().find(|message| Some(message.key) == named) {
        return Some(message);
    }
    let latest = person.messages.iter().rfind(|sent| sent.at() <= at && sent.failure().is_none());
    latest.filter(|message| at - message.delivered_at.unwrap_or(message.at()) <= window)
}

fn failure_outcome(code: u32) -> Outcome {
    match code {
        CAPPED => Outcome::CappedAgain,
        131026 => Outcome::Undeliverable,
        131050 => Outcome::OptedOut,
        code => Outcome::Failed(code),
    }
}

fn undelivered_outcome(message: &Message) -> Outcome {
    match message.failure() {
        Some(code) => failure_outcome(code),
        None if message.paced && !message.reported_sent => Outcome::Paced,
        None => Outcome::NoStatus,
    }
}

fn hold_outcome(hold: &Hold, person: &Person) -> Outcome {
    let is_open = hold.state <= HoldState::Unknown;
    let in_time = |at: Time| is_open || at < hold.ends_at;
    let on_in_time = |switch: Switch| switch.on >= switch.off && switch.on.is_some_and(in_time);
    let consent = &person.consent;
    let had_stopped = on_in_time(consent.stopped_at_meta)
        || on_in_time(consent.said_stop)
        || consent.suppressed.as_ref().is_some_and(|suppression| in_time(suppression.at));
    match (hold.state, hold.reason) {
        (HoldState::Approved | HoldState::Sent | HoldState::Unknown, _) => Outcome::Held,
        (HoldState::CappedAgain, _) => Outcome::CappedAgain,
        (HoldState::Failed, Some(Reason::Code(code))) => failure_outcome(code),
        _ if hold.recipient.as_ref().is_some_and(|to| is_us(to.country())) => Outcome::Us,
        _ if had_stopped => Outcome::OptedOut,
        _ if on_in_time(consent.undeliverable) => Outcome::Undeliverable,
        _ if is_open => Outcome::Held,
        _ => Outcome::Closed,
    }
}

fn is_us(country: Country) -> bool {
    matches!(country.code(), "US" | "PR" | "VI" | "GU" | "AS" | "MP")
}

/// Returns the country of the address that format 1 showed for the person.
pub fn country(person: &Person) -> Country {
    let current = current_addresses(&person.number_changes);
    let fallback = match &current {
        Some(current) => current.first().copied(),
        None => person.aliases.first(),
    };
    let is_current = |own: &&Address| current.as_ref().is_none_or(|all| all.iter().any(|it| it.same_as(own)));
    let mut newest_first = person.messages.iter().rev();
    let latest = newest_first.find_map(|message| own_address(message).filter(is_current).or(fallback));
    let shown = latest.filter(|address| address.phone().is_some()).or(fallback);
    shown.map_or(Country::UNKNOWN, Address::country)
}

fn own_address(message: &Message) -> Option<&Address> {
    match (&message.to, &message.reported_to) {
        (Some(to), Some(reported)) if to.lacked_plus && !to.address.same_as(reported) => Some(reported),
        (Some(to), _) => Some(&to.address),
        (None, reported) => reported.as_ref(),
    }
}

/// Returns the addresses that the person had after their changes of number, or `None` if they made none.
fn current_addresses(changes: &[NumberChange]) -> Option<Vec<&Address>> {
    let last_at = changes.last()?.at;
    let latest = || changes.iter().filter(|change| change.at == last_at);
    let shares_a_bsuid = |to: &Address| to.phone().is_none() && latest().any(|change| has(&change.to, to));
    let counted =
        changes.iter().filter(|change| change.at == last_at || change.to.iter().any(shares_a_bsuid));
    let mut current: Vec<_> =
        counted.flat_map(|change| &change.to).filter(|to| !has_left(changes, to)).collect();
    current.sort();
    Some(current)
}

fn has_left(changes: &[NumberChange], address: &Address) -> bool {
    let left = changes.iter().rfind(|change| has(&change.from, address) && !has(&change.to, address));
    let returns = |change: &NumberChange| {
        has(&change.to, address)
            && change.from.iter().any(|from| from.phone().is_some() && !has(&change.to, from))
    };
    left.is_some_and(|left| !changes.iter().any(|change| change.at > left.at && returns(change)))
}

fn has(addresses: &[Address], address: &Address) -> bool {
    addresses.iter().any(|known| known.same_as(address))
}
