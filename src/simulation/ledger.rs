//! The simulation's own record of what the service acknowledged and what Meta took. It shares no
//! code with the rules, so that it can judge them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::domain::{
    records::Approved,
    types::{BatchId, Key, Time},
};

/// What an acknowledged input said.
#[derive(Clone, Debug)]
pub enum Said {
    Nothing,
    /// The business's request for a message.
    Request(Value),
    Failed {
        code: u32,
        at: Time,
    },
    Delivered {
        at: Time,
    },
    Wrote {
        at: Time,
    },
    TypedStop {
        at: Time,
    },
    Preference {
        stop: bool,
        at: Time,
    },
    /// The person left these addresses.
    Left(Vec<String>),
    Suppressed(bool),
    Paused(bool),
    TemplateChanged(&'static str),
    /// Whether a listing showed the utility template as utility.
    Listed {
        utility: bool,
        at: Time,
    },
    UtilityRestricted {
        on: bool,
        at: Time,
    },
    /// With the rows that the service said it took.
    Approved(Box<Approved>),
    /// With the capped messages whose holds the service said it closed or cancelled.
    Withdrew(Vec<Key>),
}

#[derive(Clone, Debug)]
pub struct Acknowledged {
    pub record: u64,
    /// Names of one person that this input links: addresses, and message ids.
    pub names: Vec<String>,
    pub message: Option<Sent>,
    pub said: Said,
}

/// A message, the business's or ours.
#[derive(Clone, Debug)]
pub struct Sent {
    pub id: String,
    pub campaign: &'static str,
    pub at: Time,
    pub ours: bool,
}

/// A call of ours that Meta took, or answered with the cap.
#[derive(Clone, Debug)]
pub struct Taken {
    /// The record of its intent.
    pub record: u64,
    pub batch: BatchId,
    pub message: Sent,
    pub resend: bool,
    pub body: Value,
}

impl Taken {
    pub fn to(&self) -> &str {
        self.body["to"].as_str().or(self.body["recipient"].as_str()).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Ledger {
    pub acknowledged: Vec<Acknowledged>,
    pub taken: Vec<Taken>,
}

/// One spelling for Brazil's numbers, the only ones here that have two.
pub fn spelling(name: &str) -> String {
    name.replace("+554198", "+55418")
}

impl Ledger {
    pub fn before(&self, record: u64) -> impl DoubleEndedIterator<Item = &Acknowledged> + Clone {
        self.acknowledged.iter().filter(move |input| input.record < record)
    }

    /// Every name that the inputs before `record` link to this one.
    pub fn names(&self, name: &str, record: u64) -> BTreeSet<String> {
        let mut names = BTreeSet::from([spelling(name)]);
        loop {
            let known = names.len();
            for input in self.before(record) {
                if input.names.iter().any(|name| names.contains(name)) {
                    names.extend(input.names.iter().cloned());
                }
            }
            if names.len() == known {
                return names;
            }
        }
    }

    /// What was acknowledged about this person before `record`.
    pub fn about(&self, name: &str, record: u64) -> Vec<&Acknowledged> {
        let names = self.names(name, record);
        self.before(record).filter(|input| input.names.iter().any(|name| names.contains(name))).collect()
    }
}
