//! How a person has responded over time. This summary outlasts the messages that it came from.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Message, Reply},
    types::{DAY, Time, error_codes, keep_earliest, keep_latest},
};

/// Running totals of one person's deliveries, reads and replies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Engagement {
    pub deliveries: u32,
    pub reads: u32,
    pub replies: u32,
    pub caps: u32,
    pub first_delivery: Option<Time>,
    /// The latest delivery of marketing.
    pub last_marketed: Option<Time>,
    /// The latest read or reply.
    pub last_response: Option<Time>,
    pub deliveries_since_response: u32,
    pub caps_since_delivery: u32,
}

impl Engagement {
    /// Adds a reply. Replies go in first, and then messages from the oldest on.
    pub fn add_reply(&mut self, reply: &Reply) {
        if !reply.stop {
            self.replies += 1;
            self.respond(reply.at);
        }
    }

    pub fn add_message(&mut self, message: &Message) {
        if message.failure() == Some(error_codes::CAPPED) && !message.withheld {
            self.caps += 1;
            self.caps_since_delivery += 1;
        }
        let Some(delivered) = message.delivered_at else { return };
        self.deliveries += 1;
        keep_earliest(&mut self.first_delivery, delivered);
        if message.may_be_marketing() {
            keep_latest(&mut self.last_marketed, delivered);
            self.caps_since_delivery = 0;
        }
        if let Some(read) = message.read_at {
            self.reads += 1;
            self.respond(read);
        } else if self.last_response < Some(delivered) {
            self.deliveries_since_response += 1;
        }
    }

    /// Returns a score from 0 to 100, or `None` with nothing to go on.
    ///
    /// The share of deliveries that were read or answered gives up to 60, and ever replying gives 20.
    /// A read or a reply in the last 30 days gives 20, and one in the last 90 gives 10.
    pub fn score(&self, now: Time) -> Option<u8> {
        let chances = self.deliveries.max(self.replies.min(1));
        if chances == 0 {
            return None;
        }
        let responses = (self.reads + self.replies).min(chances);
        let attention = 60 * u64::from(responses) / u64::from(chances);
        let has_replied = if self.replies > 0 { 20 } else { 0 };
        let recency = match self.last_response.map(|at| (now - at) / DAY) {
            Some(..30) => 20,
            Some(30..90) => 10,
            _ => 0,
        };
        Some(attention as u8 + has_replied + recency)
    }

    fn respond(&mut self, at: Time) {
        keep_latest(&mut self.last_response, at);
        self.deliveries_since_response = 0;
    }

    /// Adds the history of someone who turned out to be the same person.
    pub fn merge(&mut self, other: &Self) {
        self.deliveries += other.deliveries;
        self.reads += other.reads;
        self.replies += other.replies;
        self.caps += other.caps;
        if let Some(at) = other.first_delivery {
            keep_earliest(&mut self.first_delivery, at);
        }
        self.last_marketed = self.last_marketed.max(other.last_marketed);
        self.last_response = self.last_response.max(other.last_response);
        self.deliveries_since_response = self.deliveries_since_response.min(other.deliveries_since_response);
        self.caps_since_delivery = self.caps_since_delivery.max(other.caps_since_delivery);
    }
}
