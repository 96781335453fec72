//! Sorting a person's messages: which are our own attempts, and which caps are for the same offer.

use crate::domain::{
    db::Db,
    records::{Attempt, CallProgress, Campaign, Message, Person, unregistered_campaign},
    types::{CampaignId, DAY, Time},
};

/// One person's capped messages for one offer. Each of these becomes a hold.
pub struct CappedOffer<'a> {
    /// They are sorted by the time of their caps, and there is at least one.
    pub members: Vec<&'a Message>,
    pub campaign: CampaignId,
    pub settings: Campaign,
    pub ends_at: Time,
    pub ends_by_default: bool,
}

/// Puts the messages in order, each under its campaign or under the attempt of ours that it is.
pub fn attribute(person: &mut Person, db: &Db) {
    person.messages.sort_by_key(|message| (message.at(), message.key));
    for message in &mut person.messages {
        let label = message.label.map_or_else(unregistered_campaign, |label| label.campaign);
        message.campaign = db.resolve_campaign(label, message.at());
        message.attempt = message.tag;
    }
    for attempt in &person.attempts {
        let Some(covered) = attempt.covers.iter().find_map(|key| person.message(*key)) else { continue };
        let campaign = covered.campaign;
        claim_retry_from_file(&mut person.messages, attempt, campaign);
        for message in &mut person.messages {
            if message.attempt == Some(attempt.id) {
                message.campaign = campaign;
            }
        }
    }
}

/// A provider sends a retry file without our tag. The next marketing message is taken for that
/// retry, so that its cap opens no new hold.
fn claim_retry_from_file(messages: &mut [Message], attempt: &Attempt, campaign: CampaignId) {
    let CallProgress::Exported { upload_by } = attempt.progress else { return };
    if messages.iter().any(|message| message.tag == Some(attempt.id)) {
        return;
    }
    let next = messages.iter_mut().find(|message| {
        message.attempt.is_none()
            && !attempt.covers.contains(&message.key)
            && (attempt.at..upload_by + DAY).contains(&message.at())
            && message.may_be_marketing()
            && (message.label.is_none() || message.campaign == campaign)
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
    for (capped_at, message) in caps {
        match offers.iter_mut().find(|offer| capped_at < offer.ends_at && offer.is_same_offer(message)) {
            Some(offer) => {
                offer.members.push(message);
                offer.end_by(message.ends_at);
            }
            None => offers.push(CappedOffer::begin(message, capped_at, db)),
        }
    }
    offers
}

impl<'a> CappedOffer<'a> {
    fn begin(first: &'a Message, capped_at: Time, db: &Db) -> Self {
        let default_length = first.expired_after.unwrap_or_else(|| db.policy().default_offer());
        let mut offer = Self {
            members: vec![first],
            campaign: first.campaign,
            settings: db.campaign(first.campaign),
            ends_at: capped_at + default_length,
            ends_by_default: true,
        };
        offer.end_by(offer.settings.ends_at);
        offer.end_by(first.ends_at);
        offer
    }

    /// Any stated end replaces the default, and the earliest stated end holds.
    fn end_by(&mut self, stated: Option<Time>) {
        let Some(stated) = stated else { return };
        self.ends_at = if self.ends_by_default { stated } else { self.ends_at.min(stated) };
        self.ends_by_default = false;
    }

    /// The same offer has the same campaign, and the same template and values where both are known.
    fn is_same_offer(&self, other: &Message) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        let template = |message: &Message| message.template.map(|template| template.name);
        let matches = |member: &&Message| {
            agree(template(member), template(other)) && agree(member.values, other.values)
        };
        other.campaign == self.campaign && self.members.iter().all(matches)
    }

    /// Returns the business's own later sends of this offer, capped or not.
    pub fn second_tries(&self, person: &'a Person) -> impl Iterator<Item = &'a Message> {
        let first = self.members[0];
        person.messages.iter().filter(move |other| {
            let is_member = self.members.iter().any(|member| member.key == other.key);
            // With nothing known of either, a delivered message could be anything, even a passcode.
            let is_identified = other.campaign != unregistered_campaign()
                && (other.template.is_some() || other.may_be_marketing());
            other.key != first.key
                && other.attempt.is_none()
                && other.last_event_at() >= first.at()
                && other.at() < self.ends_at
                && (is_member || (is_identified && self.is_same_offer(other)))
        })
    }

    /// Returns whether one of the business's own messages for this offer reached the person.
    pub fn was_delivered(&self, person: &'a Person) -> bool {
        let mut own = self.members.iter().copied().chain(self.second_tries(person));
        own.any(|message| message.delivered_at.is_some())
    }

    /// Returns whether the very same message reached the person in the day before this one was sent.
    pub fn was_delivered_just_before(&self, person: &Person) -> bool {
        let first = self.members[0].at();
        person.messages.iter().any(|other| {
            other.delivered_at.is_some_and(|at| (first - DAY..first).contains(&at))
                && other.values.is_some()
                && self.is_same_offer(other)
        })
    }

    /// Returns the member to send again: one whose content is known, or else one whose sender is.
    pub fn source(&self) -> &'a Message {
        let with_content = self.members.iter().find(|member| member.has_content);
        let with_sender = self.members.iter().find(|member| member.number.is_some());
        with_content.or(with_sender).unwrap_or(&self.members[0])
    }
}
