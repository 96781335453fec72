//! Sorting a person's messages: which are ours, and which caps share a hold.

use crate::domain::{
    attempt::Progress,
    book::Book,
    campaign::{self, Campaign},
    ids::Name,
    message::Message,
    person::Person,
    time::{DAY, Time},
};

/// The caps of one offer.
pub struct Group<'a> {
    /// By the time of their caps.
    pub members: Vec<&'a Message>,
    pub campaign: Name,
    pub settings: Campaign,
    pub ends_at: Time,
    pub ends_by_default: bool,
}

/// Puts the messages in order, each under its campaign or under the attempt of ours that it is.
pub fn attribute(person: &mut Person, book: &Book) {
    person.messages.sort_by_key(|message| (message.at(), message.key));
    for message in &mut person.messages {
        let label = message.label.map_or_else(campaign::unregistered, |(_, label)| label);
        message.campaign = Campaign::resolve(book, label, message.at());
        message.attempt = message.tag;
    }
    for attempt in &person.attempts {
        let Some(campaign) =
            attempt.covers.iter().find_map(|key| person.message(*key)).map(|covered| covered.campaign)
        else {
            continue;
        };
        // A provider sends a retry file without our tag. The next marketing message is taken for
        // that retry, so that its cap opens no new hold.
        if let Progress::Exported { upload_by } = attempt.progress
            && !person.messages.iter().any(|message| message.tag == Some(attempt.id))
            && let Some(next) = person.messages.iter_mut().find(|message| {
                message.attempt.is_none()
                    && !attempt.covers.contains(&message.key)
                    && (attempt.at..upload_by + DAY).contains(&message.at())
                    && message.may_be_marketing()
                    && (message.label.is_none() || message.campaign == campaign)
            })
        {
            next.attempt = Some(attempt.id);
        }
        for own in person.messages.iter_mut().filter(|message| message.attempt == Some(attempt.id)) {
            own.campaign = campaign;
        }
    }
}

/// The same groups whatever order the caps arrived in. A cap of our own attempt joins none.
pub fn groups<'a>(person: &'a Person, book: &Book) -> Vec<Group<'a>> {
    let theirs = person.messages.iter().filter(|message| message.attempt.is_none());
    let mut caps: Vec<(Time, &Message)> =
        theirs.filter_map(|message| Some((message.capped_at()?, message))).collect();
    caps.sort_by_key(|(at, message)| (*at, message.key));
    let mut groups: Vec<Group<'a>> = Vec::new();
    for (capped_at, message) in caps {
        if let Some(group) =
            groups.iter_mut().find(|group| capped_at < group.ends_at && group.is_same_offer(message))
        {
            group.members.push(message);
            group.end_by(message.ends_at);
        } else {
            let settings = Campaign::get(book, message.campaign);
            let ends_at = capped_at + book.policy().default_offer();
            let mut group = Group {
                members: vec![message],
                campaign: message.campaign,
                settings,
                ends_at,
                ends_by_default: true,
            };
            group.end_by(group.settings.ends_at);
            group.end_by(message.ends_at);
            groups.push(group);
        }
    }
    groups
}

impl<'a> Group<'a> {
    /// Any stated end replaces the default, and the earliest stated end holds.
    fn end_by(&mut self, stated: Option<Time>) {
        if let Some(stated) = stated {
            self.ends_at = if self.ends_by_default { stated } else { self.ends_at.min(stated) };
            self.ends_by_default = false;
        }
    }

    /// The same campaign, and the same template and values where both are known.
    fn is_same_offer(&self, other: &Message) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        let name = |message: &Message| message.template.map(|template| template.name);
        other.campaign == self.campaign
            && self
                .members
                .iter()
                .all(|member| agree(name(member), name(other)) && agree(member.values, other.values))
    }

    /// The business's own later sends of this offer, capped or not.
    pub fn second_tries(&self, person: &'a Person) -> impl Iterator<Item = &'a Message> {
        let first = self.members[0];
        person.messages.iter().filter(move |other| {
            let is_member = self.members.iter().any(|member| member.key == other.key);
            // With nothing known of either, a delivered message could be anything, even a passcode.
            let identified = other.campaign != campaign::unregistered()
                && (other.template.is_some() || other.may_be_marketing());
            other.key != first.key
                && other.attempt.is_none()
                && other.last_event_at() >= first.at()
                && other.at() < self.ends_at
                && (is_member || (identified && self.is_same_offer(other)))
        })
    }

    pub fn was_just_delivered(&self, person: &Person) -> bool {
        let first = self.members[0].at();
        let just_before =
            |other: &&Message| other.delivered_at.is_some_and(|at| (first - DAY..first).contains(&at));
        person
            .messages
            .iter()
            .filter(just_before)
            .any(|other| other.values.is_some() && self.is_same_offer(other))
    }

    pub fn source(&self) -> &'a Message {
        let best = self.members.iter().find(|member| member.has_content);
        best.or(self.members.iter().find(|member| member.number.is_some())).unwrap_or(&self.members[0])
    }
}
