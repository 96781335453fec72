//! How a person has responded over time. This summary outlasts the messages that it came from.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Message, Reply},
    types::{DAY, Time, error_codes, keep_earliest, keep_latest},
};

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
    /// Add replies first, then messages from the oldest on.
    pub fn add_reply(&mut self, reply: &Reply) {
        if !reply.stop {
            self.replies += 1;
            self.respond(reply.at);
        }
    }

    pub fn add_message(&mut self, message: &Message, until: Time) {
        if message.failure() == Some(error_codes::CAPPED) {
            self.caps += 1;
            self.caps_since_delivery += 1;
        }
        let Some(delivered) = message.delivered_at.filter(|&at| at < until) else { return };
        self.deliveries += 1;
        keep_earliest(&mut self.first_delivery, delivered);
        if message.may_be_marketing() {
            keep_latest(&mut self.last_marketed, delivered);
            self.caps_since_delivery = 0;
        }
        if let Some(read) = message.read_at.filter(|&at| at < until) {
            self.reads += 1;
            self.respond(read);
        } else if self.last_response < Some(delivered) {
            self.deliveries_since_response += 1;
        }
    }

    /// Returns a score from 0 to 100: up to 60 for the share of deliveries that were read or answered, 20 for ever replying, and
    /// 20 for a read or reply in the last 30 days (10 in the last 90). `None` with nothing to go on.
    pub fn score(&self, now: Time) -> Option<u8> {
        let chances = self.deliveries.max(self.replies.min(1));
        let attention =
            (60 * u64::from((self.reads + self.replies).min(chances))).checked_div(chances.into())?;
        let recency = match self.last_response.map(|at| (now - at) / DAY) {
            Some(..30) => 20,
            Some(30..90) => 10,
            _ => 0,
        };
        Some(attention as u8 + 20 * u8::from(self.replies > 0) + recency)
    }

    fn respond(&mut self, at: Time) {
        keep_latest(&mut self.last_response, at);
        self.deliveries_since_response = 0;
    }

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
