//! One person's part in each campaign, worked out in a single pass over their messages.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::domain::{
    records::{
        AttemptKind, ContinuedCampaign, Engagement, FirstMessage, Message, Outcome, Participation, Past,
        Person, PersonResponse, PersonResult, Purchase, Tally, Traits,
    },
    types::{CampaignId, DAY, Key, Time},
};

/// A reply or an opt-out that names no message is credited to one that came at most this long before.
const RESPONSE_WINDOW: i64 = 3 * DAY;
/// An order that names nothing is credited to a message that came at most this long before.
pub const ORDER_WINDOW: i64 = 7 * DAY;
/// This many deliveries in a row with no read or reply make someone a non-reader.
pub const UNREAD_RUN: u32 = 3;
/// This many sends of one campaign to one phone within a day look like testing.
pub const TEST_BURST: u32 = 5;

impl Past {
    /// Sums up what was known of someone at this time.
    pub fn of(history: &Engagement, at: Time) -> Self {
        Self {
            delivered_before: history.deliveries > 0,
            non_reader: history.deliveries_since_response >= UNREAD_RUN,
            marketed_this_week: history.last_marketed.is_some_and(|last| (0..7 * DAY).contains(&(at - last))),
        }
    }
}

/// Returns a person's part in each campaign that has a message outside their archive.
pub fn of(person: &Person) -> Vec<Participation> {
    let (mut parts, _) = tally(person);
    for part in parts.values_mut() {
        part.conclude();
    }
    credit_responses(person, &mut parts);
    parts.into_values().collect()
}

/// The campaigns come in the order in which they began for the person.
pub type Participations = IndexMap<CampaignId, Participation, FxBuildHasher>;

/// Passes over a person's messages and holds, from where their archive ends. Later ones can still be added.
pub fn tally(person: &Person) -> (Participations, Tally) {
    let from_the_start =
        || Tally { history: person.past.as_deref().cloned().unwrap_or_default(), ..Tally::default() };
    let mut tally = person.archived().map_or_else(from_the_start, |archived| archived.tally.clone());
    let so_far = continued(person).filter_map(|continued| continued.so_far.clone());
    let mut parts: Participations = so_far.map(|part| (part.campaign, part)).collect();
    let counted_until = tally.until;
    let mut replies = person.replies.iter().filter(|reply| reply.at >= counted_until).peekable();
    let marketed = campaigns_with_marketing(person);
    let us = person.country().is_us();
    for message in &person.messages {
        tally.until = message.at();
        while let Some(reply) = replies.next_if(|reply| reply.at < tally.until) {
            tally.history.add_reply(reply);
        }
        if is_part_of_campaign(message, &marketed) {
            let traits = || Traits { past: Past::of(&tally.history, message.at()), us, ..Traits::default() };
            let part = parts.entry(message.campaign).or_insert_with(|| Participation::new(message, traits()));
            part.add(message, kind_of(message, person), tally.last_cap);
            tally.last_cap = tally.last_cap.max(message.capped_by_meta_at());
        }
        tally.history.add_message(message);
    }
    add_holds(person, &mut parts);
    (parts, tally)
}

fn continued(person: &Person) -> impl Iterator<Item = &ContinuedCampaign> {
    person.archived().into_iter().flat_map(|archived| &archived.continued)
}

fn add_holds(person: &Person, parts: &mut Participations) {
    for hold in &person.holds {
        let outcome = Outcome::of_hold(hold, person);
        // A split can leave one hold with caps in two campaigns.
        let later_caps = hold.members[1..].iter().filter_map(|key| person.message(*key));
        for campaign in later_caps.map(|capped| capped.campaign).chain([hold.campaign]) {
            if let Some(part) = parts.get_mut(&campaign) {
                part.of_holds = Some(part.of_holds.map_or(outcome, |best| best.min(outcome)));
            }
        }
    }
}

/// Returns the campaigns in which the person was sent marketing.
pub fn campaigns_with_marketing(person: &Person) -> FxHashSet<CampaignId> {
    let marketing = person.messages.iter().filter(|message| message.may_be_marketing());
    let earlier =
        continued(person).filter(|continued| continued.has_marketing).map(|continued| continued.campaign);
    marketing.map(|message| message.campaign).chain(earlier).collect()
}

/// Returns whether a message counts towards its campaign's reach. A sender may put the campaign's name on
/// all its calls, but a chat reply is never the offer, and an order update is not where there is an offer.
pub fn is_part_of_campaign(message: &Message, marketed: &FxHashSet<CampaignId>) -> bool {
    let is_beside_the_offer = message.is_free_form() || marketed.contains(&message.campaign);
    message.attempt.is_some()
        || message.may_be_marketing()
        || !is_beside_the_offer
        || (message.label.is_none() && !marketed.contains(&message.campaign))
}

/// Credits each reply and opt-out to the campaign that it followed.
fn credit_responses(person: &Person, parts: &mut Participations) {
    let mut credit = |at: Time, answers: Option<Key>, is_stop: bool| {
        let Some(message) = credited_message(person, answers, at, RESPONSE_WINDOW) else { return };
        let Some(part) = parts.get_mut(&message.campaign) else { return };
        if is_stop {
            part.response.opted_out = true;
        } else {
            part.response.replied = true;
        }
    };
    for reply in &person.replies {
        credit(reply.at, reply.answers, reply.stop);
    }
    if let Some(at) = person.consent.chose_to_stop_at {
        credit(at, None, true);
    }
}

/// Returns which of our attempts a message is, or `None` for the business's own.
pub fn kind_of(message: &Message, person: &Person) -> Option<AttemptKind> {
    let id = message.attempt?;
    let attempt = person.attempts.iter().find(|attempt| attempt.id == id);
    Some(attempt.map_or(AttemptKind::Retry, |attempt| attempt.kind))
}

/// Returns the message that is named, or else the latest that can have arrived within `window` before `at`.
fn credited_message(person: &Person, named: Option<Key>, at: Time, window: i64) -> Option<&Message> {
    if let Some(message) = named.and_then(|key| person.message(key)) {
        return Some(message);
    }
    let latest = person.messages.iter().rfind(|sent| sent.at() <= at && sent.failure().is_none());
    latest.filter(|message| at - message.delivered_at.unwrap_or(message.at()) <= window)
}

/// Returns the campaign that an order is credited to. The order's own word comes first: its message,
/// then its campaign.
pub fn campaign_of(order: &Purchase, person: &Person) -> Option<CampaignId> {
    match (order.message.and_then(|key| person.message(key)), order.label) {
        (Some(message), _) => Some(message.campaign),
        (None, Some(label)) => {
            // A split leaves the backend using the name that the message was sent under.
            let sent_as = |sent: &&Message| {
                sent.at() <= order.at && sent.label.is_some_and(|sent_as| sent_as.campaign == label)
            };
            Some(person.messages.iter().rfind(sent_as).map_or(label, |message| message.campaign))
        }
        (None, None) => {
            credited_message(person, None, order.at, ORDER_WINDOW).map(|message| message.campaign)
        }
    }
}

impl Participation {
    fn new(first: &Message, traits: Traits) -> Self {
        let result = PersonResult { outcome: Outcome::of_undelivered(first), capped: false, read: false };
        Self {
            campaign: first.campaign,
            first: FirstMessage { template: first.template, number: first.number, route: first.endpoint },
            began_at: first.at(),
            of_holds: None,
            result,
            response: PersonResponse::default(),
            traits,
            burst_began_at: first.at(),
            burst_sends: 0,
        }
    }

    fn add(&mut self, message: &Message, kind: Option<AttemptKind>, last_cap: Option<Time>) {
        let result = &mut self.result;
        if message.delivered_at.is_some() {
            result.outcome = result.outcome.min(match kind {
                None => Outcome::Delivered,
                Some(AttemptKind::Retry) => Outcome::Recovered,
                Some(AttemptKind::Resend) => Outcome::ReachedByUtility,
            });
            self.response.resent |= kind == Some(AttemptKind::Resend);
        } else if kind.is_none() {
            result.outcome = result.outcome.min(Outcome::of_undelivered(message));
        }
        result.read |= message.read_at.is_some() && kind != Some(AttemptKind::Resend);
        result.capped |= message.capped_at().is_some();
        self.traits.billed_lite |= message.billing.is_some_and(|billing| billing.lite);

        let is_marketing =
            message.capped_at().is_some() || (message.template.is_some() && message.may_be_marketing());
        if kind.is_none() && is_marketing && !message.withheld {
            let at = message.at();
            self.traits.retried_early |= last_cap.is_some_and(|cap| (1..DAY).contains(&(at - cap)));
            if at - self.burst_began_at >= DAY {
                self.burst_began_at = at;
                self.burst_sends = 0;
            }
            self.burst_sends += 1;
            self.traits.tested |= self.burst_sends >= TEST_BURST;
        }
    }

    /// Settles the outcome once every message is in. A capped person's holds say more than their messages.
    fn conclude(&mut self) {
        let result = &mut self.result;
        result.capped &= result.outcome != Outcome::Delivered;
        if result.capped && result.outcome > Outcome::ReachedByUtility {
            result.outcome = self.of_holds.unwrap_or(result.outcome);
        }
    }
}
