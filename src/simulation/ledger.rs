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
pub enum InputMeaning {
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
    /// It has only the rows that the service said it took.
    Approved(Box<Approved>),
    /// The service said it closed or cancelled the holds of these capped messages.
    Withdrew(Vec<Key>),
}

/// One input that the service acknowledged, and so must honour.
#[derive(Clone, Debug)]
pub struct AcknowledgedInput {
    pub record: u64,
    /// Names of one person that this input links: addresses, and message ids.
    pub names: Vec<String>,
    pub message: Option<LedgerMessage>,
    pub meaning: InputMeaning,
}

/// A message, the business's or ours.
#[derive(Clone, Debug)]
pub struct LedgerMessage {
    pub id: String,
    pub campaign: &'static str,
    pub at: Time,
    pub ours: bool,
}

/// A call of ours that Meta took, or answered with the cap.
#[derive(Clone, Debug)]
pub struct TakenCall {
    /// The record of its intent.
    pub record: u64,
    pub batch: BatchId,
    pub message: LedgerMessage,
    pub resend: bool,
    pub body: Value,
}

impl TakenCall {
    pub fn to(&self) -> &str {
        self.body["to"].as_str().or(self.body["recipient"].as_str()).unwrap_or_default()
    }
}

/// Everything that went into the service, and every call that came out.
#[derive(Default)]
pub struct Ledger {
    pub acknowledged: Vec<AcknowledgedInput>,
    pub taken: Vec<TakenCall>,
}

/// Returns one spelling for Brazil's numbers, the only ones here that have two.
pub fn spelling(name: &str) -> String {
    name.replace("+554198", "+55418")
}

impl Ledger {
    /// Returns the inputs that came before a record.
    pub fn before(&self, record: u64) -> impl DoubleEndedIterator<Item = &AcknowledgedInput> + Clone {
        self.acknowledged.iter().filter(move |input| input.record < record)
    }

    /// Returns every name that the inputs before `record` link to this one.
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

    /// Returns what was acknowledged about this person before `record`.
    pub fn about(&self, name: &str, record: u64) -> Vec<&AcknowledgedInput> {
        let names = self.names(name, record);
        self.before(record).filter(|input| input.names.iter().any(|name| names.contains(name))).collect()
    }
}
