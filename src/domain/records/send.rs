//! What the business tells us of a message that it sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Endpoint, TemplateName},
    types::{Address, Key, Time},
};

/// A message that the business sent: registered with us, seen by the gateway, or read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BusinessSend {
    pub message_id: String,
    pub number: String,
    /// The campaign that the sender named.
    pub campaign: Option<String>,
    /// The campaign that the callback data names.
    pub callback_campaign: Option<String>,
    pub endpoint: Endpoint,
    pub sent_at: Option<Time>,
    pub expires_at: Option<Time>,
    /// The address used, then any other that the request or Meta's answer gives for the person.
    pub who: Vec<Address>,
    /// The number had no `+`, so Meta may have put a country code in front.
    pub bare: bool,
    pub template: Option<TemplateName>,
    /// A hash of all the template's values, links included.
    pub values: Option<Key>,
    /// A hash of the values that the person reads.
    pub shown: Option<Key>,
    /// A hash of each order number, or the like, among those values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Key>,
    /// A hash of the whole request.
    pub fingerprint: Option<Key>,
    /// The request as JSON. It is `None` where it must not or need not be kept.
    pub request: Option<String>,
    pub data: BTreeMap<String, String>,
    /// Meta, or the gateway's guard, refused it with this code.
    pub refused: Option<u32>,
    /// It was the guard that refused it, so Meta never saw it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    /// The gateway saw it go, so it is a new message even if a relay gave it an id that another has.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub through_gateway: bool,
    /// Meta never answered, so it may have been sent. Its id is made up.
    pub unanswered: bool,
    /// Meta holds it to assess the template's quality.
    pub paced: bool,
}
