//! The keys of format 1's totals. Variants and fields are in format 1's order, under format 2's names.

use serde::{Deserialize, Serialize};

use super::{
    people::Endpoint,
    tables::{Category, TemplateRef},
};
use crate::domain::types::{BatchId, Country, NameHash, Time};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counter {
    Campaign(NameHash, Section, Figure),
    Events,
    Duplicates,
    Unreadable,
    Batch(BatchId, Stage),
    Reached(Time),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Waiting,
    InFlight,
    Delivered,
    Capped,
    Failed,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Summary,
    Traits,
    Detail,
    Day(Time),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    People(PersonResult, Response),
    BeganOn(Time),
    BeganIn(Time, PersonResult),
    FirstMessage(FirstMessage, PersonResult),
    Country(Country, PersonResult),
    Traits(Traits, PersonResult),
    Charged(Charge),
    OnDay(Time, MessageResult),
    InSlot(Time, MessageResult),
    Due { at: Time, approved: bool },
    Orders,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PersonResult {
    pub outcome: Outcome,
    pub capped: bool,
    pub read: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Delivered,
    Recovered,
    ReachedByUtility,
    Held,
    CappedAgain,
    Closed,
    Undeliverable,
    OptedOut,
    Us,
    Failed(u32),
    Paced,
    NoStatus,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Response {
    pub replied: bool,
    pub opted_out: bool,
    pub resent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FirstMessage {
    pub template: Option<TemplateRef>,
    pub number: Option<NameHash>,
    pub route: Option<Endpoint>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Traits {
    pub past: Past,
    pub us: bool,
    pub retried_early: bool,
    pub tested: bool,
    pub billed_lite: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Past {
    pub delivered_before: bool,
    pub non_reader: bool,
    pub marketed_this_week: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Charge {
    pub month: Time,
    pub country: Country,
    pub category: Category,
    pub basis: Basis,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Charged,
    Free,
    Unstated,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageResult {
    Delivered,
    Capped,
}
