//! Sorting a person's messages: which are our own attempts, and which caps are for the same offer.

use rustc_hash::FxHashMap;

use super::copies;
use crate::domain::{
    db::Db,
    records::{Attempt, CallProgress, CampaignPart, Message, Person},
    types::{CampaignId, DAY, Time, ZoneId},
};

/// One person's capped messages for one offer. Each of these becomes a hold.
pub struct CappedOffer<'a> {
    /// They are sorted by the time of their caps, and there is at least one.
    pub members: Vec<&'a Message>,
    /// The campaign's own zone, where it has one.
    pub zone: Option<ZoneId>,
    pub ends_at: Time,
    pub ends_by_default: bool,
    pub is_paused: bool,
}

/// Puts the messages in order, each under its campaign or under the attempt of ours that it is.
pub fn attribute(person: &mut Person, db: &Db) {
    person.messages.sort_by_key(|message| (message.at(), message.key));
    for message in &mut person.messages {
        let part = db.campaign_part(message.sent_under(), message.at());
        message.campaign = part.reported_as;
        message.known_as = part.known_as;
        message.is_after_end = binding_end(&part, message).is_some_and(|end| end <= message.at());
        message.attempt = message.tag;
    }
    for attempt in &person.attempts {
        let Some(covered) = attempt.covers.iter().find_map(|key| person.message(*key)).cloned() else {
            continue;
        };
        claim_retry_from_file(&mut person.messages, attempt, &covered);
        for message in &mut person.messages {
            if message.attempt == Some(attempt.id) {
                message.campaign = covered.campaign;
                message.known_as = covered.known_as;
                message.is_after_end = false;
            }
        }
    }
}

/// Returns the campaign's end, unless the message was sent after that with a later end of its own. The
/// name is then in use for a new offer.
fn binding_end(part: &CampaignPart, message: &Message) -> Option<Time> {
    part.ends_at.filter(|end| message.at() <= *end || message.ends_at <= Some(*end))
}

/// A provider sends a retry file without our tag. The next marketing message is taken for that
/// retry, so that its cap opens no new hold.
fn claim_retry_from_file(messages: &mut [Message], attempt: &Attempt, covered: &Message) {
    let CallProgress::Exported { upload_by } = attempt.progress else { return };
    if messages.iter().any(|message| message.tag == Some(attempt.id)) {
        return;
    }
    let next = messages.iter_mut().find(|message| {
        message.attempt.is_none()
            && !attempt.covers.contains(&message.key)
            && (attempt.at..upload_by + DAY).contains(&message.at())
            && message.may_be_marketing()
            && (message.label.is_none()
                || message.known_as == covered.known_as
                || copies::read_alike(covered, message) == Some(true))
    });
    if let Some(next) = next {
        next.attempt = Some(attempt.id);
    }
}

/// Groups the person's caps by offer. The groups are the same whatever order the caps arrived in.
/// A cap of our own attempt joins none.
pub fn capped_offers<'a>(person: &'a Person, db: &Db) -> Vec<CappedOffer<'a>> {
    let theirs = person.messages.iter().filter(|message| message.attempt.is_none());
    let mut caps: Vec<(Time, &Message)> =
        theirs.filter_map(|message| Some((message.capped_at()?, message))).collect();
    caps.sort_by_key(|(at, message)| (*at, message.key));

    let mut offers: Vec<CappedOffer<'a>> = Vec::new();
    let mut places: FxHashMap<CampaignId, Vec<usize>> = FxHashMap::default();
    for (capped_at, message) in caps {
        let of_campaign = places.entry(message.known_as).or_default();
        let joins = |offer: &CappedOffer| capped_at < offer.ends_at && offer.is_same_offer(message, db);
        if let Some(&place) = of_campaign.iter().find(|place| joins(&offers[**place])) {
            offers[place].members.push(message);
            offers[place].end_by(message, &db.campaign_part(message.sent_under(), message.at()));
        } else {
            of_campaign.push(offers.len());
            offers.push(CappedOffer::begin(message, capped_at, db));
        }
    }
    offers
}

impl<'a> CappedOffer<'a> {
    fn begin(first: &'a Message, capped_at: Time, db: &Db) -> Self {
        let default_length = first.expired_after.unwrap_or_else(|| db.policy().default_offer());
        let part = db.campaign_part(first.sent_under(), first.at());
        let mut offer = Self {
            members: vec![first],
            zone: part.zone,
            ends_at: capped_at + default_length,
            ends_by_default: true,
            is_paused: false,
        };
        offer.end_by(first, &part);
        offer
    }

    /// Any end stated for a member replaces the default, and the earliest stated end holds.
    fn end_by(&mut self, member: &Message, part: &CampaignPart) {
        self.is_paused |= part.paused.is_some();
        for stated in [binding_end(part, member), member.ends_at].into_iter().flatten() {
            self.ends_at = if self.ends_by_default { stated } else { self.ends_at.min(stated) };
            self.ends_by_default = false;
        }
    }

    /// Within one campaign, the same offer is what reads the same as far as is known.
    fn is_same_offer(&self, other: &Message, db: &Db) -> bool {
        self.members.iter().all(|member| {
            copies::read_alike(member, other) != Some(false) && copies::is_one_brand(db, member, other)
        })
    }

    pub fn first_cap(&self) -> Time {
        self.members[0].capped_at().unwrap_or_default()
    }

    /// Returns whether a message is one of the business's own later sends of this offer, capped or not.
    fn is_second_try(&self, other: &Message, db: &Db) -> bool {
        let first = self.members[0];
        let is_member = || self.members.iter().any(|member| member.key == other.key);
        other.key != first.key
            && other.attempt.is_none()
            && other.last_event_at() >= first.at()
            && other.at() < self.ends_at
            && (copies::is_copy(db, self.source(), other) || is_member())
    }

    /// Returns whether the business sent it again within 24 h of its first cap.
    pub fn was_retried_early(&self, person: &Person, db: &Db) -> bool {
        let first_cap = self.first_cap();
        let later = &person.messages[person.messages.partition_point(|message| message.at() < first_cap)..];
        let mut that_day = later.iter().take_while(|message| message.at() < first_cap + DAY);
        that_day.any(|again| !again.withheld && self.is_second_try(again, db))
    }

    /// Returns whether a message that the business sent as this very offer is among these, and was delivered.
    pub fn was_delivered(&self, messages: &[&Message], db: &Db) -> bool {
        let has_arrived = |message: &Message| {
            message.known_as == self.members[0].known_as && message.delivered_at.is_some()
        };
        self.members.iter().any(|member| has_arrived(member))
            || messages.iter().any(|message| has_arrived(message) && self.is_second_try(message, db))
    }

    /// Returns the member to send again: one whose content is known, or else one whose sender is.
    pub fn source(&self) -> &'a Message {
        let with_content = self.members.iter().find(|member| member.has_content);
        let with_sender = self.members.iter().find(|member| member.number.is_some());
        with_content.or(with_sender).unwrap_or(&self.members[0])
    }
}
