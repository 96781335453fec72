//! One item of a webhook, whichever provider it came through.

use crate::domain::{
    records::{AccountNotice, Billing, BusinessSend, DeliveryStep, TemplateNotice},
    types::{Address, AttemptId, Key, Time},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub waba: Option<String>,
    /// The id of the business's number.
    pub number: Option<String>,
    /// A provider's own name for that number. It counts only if the config knows it.
    pub alias: Option<String>,
    /// The item's own timestamp.
    pub at: Option<Time>,
    /// Every address that it gives for the person, the phone first.
    pub who: Vec<Address>,
    pub body: EventBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventBody {
    Status(StatusUpdate),
    /// The key is the same in every repeat of the item.
    Notification(Key, Notification),
}

/// What a webhook says has become of one message.
#[derive(Clone, Debug, PartialEq)]
pub struct StatusUpdate {
    pub message_id: String,
    pub step: DeliveryStep,
    /// The attempt of ours that the callback data names.
    pub tag: Option<AttemptId>,
    /// The campaign that the callback data names.
    pub campaign: Option<String>,
    pub billing: Option<Billing>,
    /// What was sent, where the provider's status says so.
    pub send: Option<Box<BusinessSend>>,
}

impl StatusUpdate {
    /// Makes a status that says nothing but how far the message has got.
    pub fn bare(message_id: String, step: DeliveryStep) -> Self {
        Self { message_id, step, tag: None, campaign: None, billing: None, send: None }
    }
}

/// Anything that a webhook says, other than a message's status.
#[derive(Clone, Debug, PartialEq)]
pub enum Notification {
    Reply(Inbound),
    /// The person used Meta's own switch for this business's marketing.
    Preference {
        stop: bool,
    },
    /// The provider has opted them out, on words or a record that we may not have seen.
    OptOutAtProvider,
    /// The person has these addresses from now on.
    Moved {
        to: Vec<Address>,
    },
    Account(AccountNotice),
    Template {
        name: String,
        language: String,
        notice: TemplateNotice,
    },
    /// An error that belongs to no message.
    Error(u32),
    /// Understood or not, it changes nothing. The text describes it in plain words.
    Other(String),
    /// The text says why it could not be read.
    Unreadable(String),
}

/// A message from a person to the business.
#[derive(Clone, Debug, PartialEq)]
pub struct Inbound {
    pub kind: InboundKind,
    /// The text, the button's label, or a description such as `(image)` followed by any caption.
    pub text: String,
    /// A button's payload.
    pub payload: Option<String>,
    /// The id of the message that it answers.
    pub answers: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InboundKind {
    /// They typed it, or tapped it on a template's button.
    Words,
    /// They chose it from the buttons or the list of a bot's own message.
    Menu,
    Media,
    /// A reaction, an edit, or something unsupported. None is known to open the 24 h window.
    Gesture,
}

impl Inbound {
    /// Returns what the person wrote or tapped, without the description that precedes a caption or an edit.
    pub fn words(&self) -> &str {
        match self.kind {
            InboundKind::Words | InboundKind::Menu => &self.text,
            InboundKind::Media | InboundKind::Gesture => {
                self.text.split_once(") ").map_or("", |(_, words)| words)
            }
        }
    }
}
