//! What came of applying a record.

use crate::domain::{
    records::{Endpoint, Fact, Refusal, Template},
    types::{Address, AttemptId, BrandId, Key, Micros},
};

#[derive(Debug, Default)]
pub struct Applied {
    pub receipt: Receipt,
    /// These facts must be recorded, unless this is a replay.
    pub conclusions: Vec<Fact>,
}

/// The answer for whoever is waiting on a record.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Receipt {
    #[default]
    Done,
    Events {
        /// How many of a webhook's items were not repeats.
        new: u64,
    },
    Taken {
        already_known: u64,
        /// The indexes of the items that were refused, such as a send whose id is known with another request.
        conflicts: Vec<usize>,
    },
    Acted {
        done: u64,
        skipped: Vec<(Key, Refusal)>,
    },
    /// The last check of each intent, made on everything recorded before it.
    Checked(Vec<(AttemptId, Result<Outgoing, Refusal>)>),
}

/// A message that passed its last check, and must now be sent exactly once.
#[derive(Clone, Debug, PartialEq)]
pub struct Outgoing {
    pub attempt: AttemptId,
    pub brand: BrandId,
    pub number: String,
    pub endpoint: Endpoint,
    pub bid_multiplier: Option<Micros>,
    pub to: Address,
    pub payload: Payload,
    /// The template as the catalogue has it. A provider needs its own id for it, and its variables.
    pub template: Option<Box<Template>>,
    /// For how many seconds it may wait in a provider's queue, before quiet hours begin or the offer ends.
    pub may_wait: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Payload {
    /// A retry sends the original request, which is here as JSON.
    Again(String),
    Utility {
        template: String,
        language: String,
        components: String,
        original: Option<String>,
    },
}
