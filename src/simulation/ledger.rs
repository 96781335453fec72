//! The simulation's own record of what was sent, and of what the service acknowledged. It shares no
//! code with the rules, so that it can judge them.

use std::{collections::BTreeSet, fmt, rc::Rc};

use serde_json::Value;

use super::cast::{CustomerId, Offer, Sender};
use crate::domain::{
    records::Approved,
    types::{Address, BatchId, Key, Time},
};

/// What an input said.
#[derive(Clone, Debug, Default)]
pub enum InputMeaning {
    #[default]
    Nothing,
    /// The business told us what a message said.
    Request,
    Failed {
        code: u32,
        at: Time,
    },
    Delivered {
        at: Time,
    },
    Wrote {
        words: Words,
        at: Time,
    },
    Preference {
        stop: bool,
        at: Time,
    },
    /// The person left these addresses.
    Left(Vec<String>),
    Suppressed,
    /// An operator took a number off the suppression list, and the service could take it for these customers'.
    Unsuppressed(Vec<CustomerId>),
    /// An operator allowed a number, and the service could take it for these customers'.
    Allowed {
        customers: Vec<CustomerId>,
        at: Time,
    },
    Paused(bool),
    CampaignEnds {
        campaign: &'static str,
        at: Time,
    },
    CampaignMoved {
        from: &'static str,
        to: &'static str,
        at: Time,
    },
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

/// What a customer meant by a reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Words {
    Stop,
    Resume,
    Ordinary,
}

/// Something that the service is told, with the truth about whom it concerns.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The journal's record of it, once it is acknowledged.
    pub record: u64,
    pub customer: Option<CustomerId>,
    /// The names of that customer that it links: addresses, and message ids.
    pub names: Vec<String>,
    pub sender: Option<&'static Sender>,
    pub message: Option<Rc<LedgerMessage>>,
    pub meaning: InputMeaning,
}

impl Input {
    /// Returns an input that is about no customer.
    pub fn new(meaning: InputMeaning) -> Self {
        Self { meaning, ..Self::default() }
    }

    pub fn about_customer(customer: CustomerId, who: &[Address], meaning: InputMeaning) -> Self {
        let names = who.iter().map(|address| spelling(&address.to_string())).collect();
        Self { customer: Some(customer), names, ..Self::new(meaning) }
    }

    pub fn about_message(message: &Rc<LedgerMessage>, who: &[Address], meaning: InputMeaning) -> Self {
        let mut input = Self::about_customer(message.customer, who, meaning).of_sender(message.sender);
        input.names.push(message.name_in_ledger());
        input.message = Some(message.clone());
        input
    }

    pub fn of_sender(self, sender: &'static Sender) -> Self {
        Self { sender: Some(sender), ..self }
    }

    pub fn is_about(&self, message: &LedgerMessage) -> bool {
        self.message.as_ref().is_some_and(|own| own.id == message.id && own.customer == message.customer)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.record, self.meaning)?;
        if let Some(sender) = self.sender {
            write!(f, ", account {}", sender.waba)?;
        }
        if let Some(customer) = self.customer {
            write!(f, ", customer {customer} as {}", self.names.join(" "))?;
        }
        if let Some(message) = &self.message {
            write!(f, ", {:?} in {} at {}", message.route, message.campaign, message.at)?;
        }
        Ok(())
    }
}

/// How a message came to be sent, and how the service hears of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// The business sent it, and registers it afterwards.
    Registered,
    /// The same, under an id that other customers' messages have too.
    SharedId,
    /// It went through the gateway, and Meta's answer never came.
    Unanswered,
    /// It went through the gateway, and Meta's answer was the cap. Only our clock dates that.
    RefusedAtOnce,
    Retry,
    Resend,
}

/// A message, the business's or ours.
#[derive(Clone, Debug)]
pub struct LedgerMessage {
    pub id: String,
    /// Whom it is meant for.
    pub customer: CustomerId,
    pub to: Address,
    pub sender: &'static Sender,
    pub offer: &'static Offer,
    pub campaign: &'static str,
    pub at: Time,
    pub route: Route,
    /// The `template` object of its request.
    pub template: Value,
    pub link_expires_at: Option<Time>,
    /// It is ours, and went to an address that the customer had left without our knowing.
    pub went_astray: bool,
}

impl LedgerMessage {
    /// The statuses of an unanswered send have an id that nothing links to its request.
    fn name_in_ledger(&self) -> String {
        if self.route == Route::Unanswered { spelling(&self.to.to_string()) } else { self.id.clone() }
    }

    /// Returns whether a customer would take the two for one message. Links are not part of that.
    pub fn reads_like(&self, other: &Self) -> bool {
        let reading =
            |it: &Self| (it.sender.brand, it.template["name"].clone(), it.template["components"][0].clone());
        reading(self) == reading(other)
    }
}

/// A call of ours that Meta took, or answered with the cap.
#[derive(Clone, Debug)]
pub struct TakenCall {
    /// The record of its intent.
    pub record: u64,
    pub batch: BatchId,
    pub message: Rc<LedgerMessage>,
    /// The business's message that it repeats or stands in for.
    pub original: Rc<LedgerMessage>,
}

/// Everything that went into the service, and every message that was sent.
#[derive(Default)]
pub struct Ledger {
    pub acknowledged: Vec<Input>,
    pub business_sent: Vec<Rc<LedgerMessage>>,
    pub taken: Vec<TakenCall>,
}

/// Returns one spelling for Brazil's numbers, the only ones here that have two.
pub fn spelling(name: &str) -> String {
    name.replace("+554198", "+55418")
}

impl Ledger {
    /// Returns the inputs that came before a record.
    pub fn before(&self, record: u64) -> impl DoubleEndedIterator<Item = &Input> + Clone {
        self.acknowledged.iter().filter(move |input| input.record < record)
    }

    /// Returns the names that the inputs before `record` link to a message's recipient. The service
    /// cannot know that any other name is theirs.
    pub fn names(&self, message: &LedgerMessage, record: u64) -> BTreeSet<String> {
        let mut names = BTreeSet::from([spelling(&message.to.to_string())]);
        loop {
            let known = names.len();
            for input in self.before(record).filter(|input| input.customer == Some(message.customer)) {
                if input.names.iter().any(|name| names.contains(name)) {
                    names.extend(input.names.iter().cloned());
                }
            }
            if names.len() == known {
                return names;
            }
        }
    }

    /// Returns what was acknowledged about a message's recipient before `record`.
    pub fn about(&self, message: &LedgerMessage, record: u64) -> Vec<&Input> {
        let names = self.names(message, record);
        let theirs = self.before(record).filter(|input| input.customer == Some(message.customer));
        theirs.filter(|input| input.names.iter().any(|name| names.contains(name))).collect()
    }

    /// Returns whether the service has been told that this customer changed their number.
    pub fn knows_of_move(&self, customer: CustomerId) -> bool {
        let mut theirs = self.acknowledged.iter().filter(|input| input.customer == Some(customer));
        theirs.any(|input| matches!(input.meaning, InputMeaning::Left(_)))
    }

    /// Returns the business's message that is filed under this key, where its id is its own.
    pub fn filed_under(&self, key: Key) -> Option<&Rc<LedgerMessage>> {
        self.business_sent.iter().find(|sent| sent.route != Route::SharedId && Key::of(&sent.id) == key)
    }
}
