//! Our own sends: the approval that allows one, and the attempt that spends it.

use serde::{Deserialize, Serialize};

use super::{
    address::Address,
    catalogue::TemplateRef,
    codes,
    ids::{AttemptId, BatchId, Key, Name},
    message::Message,
    time::Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Retry,
    Resend,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub batch: BatchId,
    pub kind: Kind,
    /// The capped message that was shown.
    pub message: Key,
    pub to: Address,
    pub number: Name,
    pub template: TemplateRef,
    pub revision: u32,
    pub not_before: Time,
    /// A stop from this time on voids it, even if the resume that follows arrives first.
    pub void_if_stopped_from: Time,
    /// How often Meta has said that this one person is getting too many.
    pub delays: u8,
    /// A re-send's `template.components`, as JSON.
    pub components: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub id: AttemptId,
    pub batch: BatchId,
    pub kind: Kind,
    /// The hold's messages at the time. However they are regrouped later, this is spent on them all.
    pub covers: Vec<Key>,
    pub at: Time,
    pub number: Option<Name>,
    pub template: Option<TemplateRef>,
    pub progress: Progress,
}

/// What is known of an attempt apart from statuses.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    Calling,
    Accepted,
    Lost,
    Refused(u32),
    Exported { upload_by: Time },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Meta's answer is awaited.
    Calling,
    Sent {
        paced: bool,
    },
    Exported,
    Unknown,
    Delivered,
    Failed(u32),
    /// It reached nobody, and spends nothing.
    Refused(u32),
}

impl Fate {
    pub fn in_flight(self) -> bool {
        matches!(self, Self::Calling | Self::Sent { .. } | Self::Exported | Self::Unknown)
    }

    pub fn spends(self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}

impl Attempt {
    /// Statuses outrank Meta's HTTP answer: they can come first, and they settle a lost one.
    pub fn fate(&self, messages: &[Message]) -> Fate {
        let own = || messages.iter().filter(|message| message.attempt == Some(self.id));
        if own().any(|message| message.delivered_at.is_some()) {
            return Fate::Delivered;
        }
        let failure = own().filter_map(Message::failure).min_by_key(|&code| (code != codes::CAPPED, code));
        match (failure, self.progress) {
            (Some(codes::CAPPED), _) => Fate::Failed(codes::CAPPED),
            // Meta may report one refusal on both routes.
            (Some(_), Progress::Refused(code)) => Fate::Refused(code),
            (_, Progress::Calling) => Fate::Calling,
            (Some(code), _) => Fate::Failed(code),
            _ if own().next().is_some() => {
                Fate::Sent { paced: own().all(|message| message.paced && !message.left) }
            }
            (None, Progress::Accepted) => Fate::Sent { paced: false },
            (None, Progress::Lost) => Fate::Unknown,
            (None, Progress::Refused(code)) => Fate::Refused(code),
            (None, Progress::Exported { .. }) => Fate::Exported,
        }
    }
}
