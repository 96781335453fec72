//! One item of a webhook, whichever way it came.

use super::{
    account::AccountNews,
    address::Address,
    catalogue::TemplateNews,
    ids::{AttemptId, Key},
    message::Billing,
    time::Time,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub waba: Option<String>,
    /// The id of the business's number.
    pub number: Option<String>,
    /// Its own timestamp.
    pub at: Option<Time>,
    /// Every name that it gives the person, the phone first.
    pub who: Vec<Address>,
    pub what: What,
}

#[derive(Clone, Debug, PartialEq)]
pub enum What {
    Status(Status),
    /// The key is the same in every repeat of the item.
    News(Key, News),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub message_id: String,
    pub step: Step,
    /// Ours, from the callback data.
    pub tag: Option<AttemptId>,
    /// From the callback data.
    pub campaign: Option<String>,
    pub billing: Option<Billing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// A relay has it, and Meta may not yet.
    Queued,
    Sent,
    Delivered,
    Read,
    Played,
    Failed(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Reply(Inbound),
    /// Meta's own switch for this business's marketing.
    Preference {
        stop: bool,
    },
    /// The person has these addresses from now on.
    Moved {
        to: Vec<Address>,
    },
    Account(AccountNews),
    Template {
        name: String,
        language: String,
        news: TemplateNews,
    },
    /// An error that belongs to no message.
    Error(u32),
    /// Understood or not, it changes nothing. In plain words.
    Other(String),
    /// Why it could not be read.
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inbound {
    pub kind: InboundKind,
    /// The text, the button's label, or a description such as `(image)`.
    pub text: String,
    /// A button's payload.
    pub payload: Option<String>,
    /// The id of the message that it answers.
    pub answers: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InboundKind {
    /// Typed, or tapped on a button.
    Words,
    Media,
    /// A reaction, an edit, or something unsupported: none is known to open the 24 h window.
    Gesture,
}
