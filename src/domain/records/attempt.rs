//! Our own sends: the approval that allows one, and the attempt that spends it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Message, TemplateRef, Trial, weightiest_failure},
    types::{Address, AttemptId, BatchId, Key, Micros, NumberId, Time, error_codes},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptKind {
    /// The capped message, sent again as it was.
    Retry,
    /// A utility template, sent in its place.
    Resend,
}

/// A person's permission to make one attempt for one hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub batch: BatchId,
    pub kind: AttemptKind,
    /// The capped message that the preview showed.
    pub message: Key,
    pub to: Address,
    pub number: NumberId,
    pub template: TemplateRef,
    pub revision: u32,
    pub not_before: Time,
    /// A stop from this time on voids it, even if the resume that follows arrives first.
    pub void_if_stopped_from: Time,
    /// How often Meta has said that this one person is getting too many messages.
    pub delays: u8,
    /// A re-send's `template.components`, as JSON.
    pub components: Option<String>,
    /// A hash of the text that those components show.
    #[serde(default)]
    pub shown: Option<Key>,
    /// When the first of its signed media links runs out.
    #[serde(default)]
    pub link_expires_at: Option<Time>,
    /// It is a retry under a utility template, and it passed the category check.
    #[serde(default)]
    pub judged_utility: bool,
    #[serde(default)]
    pub include_buyers: bool,
    #[serde(default)]
    pub price: Option<Micros>,
    /// It waits this long after the person's latest cap, as one side of a comparison.
    #[serde(default)]
    pub wait_hours: Option<u16>,
}

/// One call to Meta, or one row of a retry file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub id: AttemptId,
    pub batch: BatchId,
    pub kind: AttemptKind,
    /// The hold's messages at the time. However they are regrouped later, this is spent on them all.
    pub covers: Vec<Key>,
    pub at: Time,
    pub number: Option<NumberId>,
    pub template: Option<TemplateRef>,
    /// A hash of the values that a re-send showed.
    #[serde(default)]
    pub shown: Option<Key>,
    pub progress: CallProgress,
    /// What Meta answered, if it refused the call or left it in doubt.
    #[serde(default)]
    pub evidence: Option<Box<CallEvidence>>,
    /// A person has stopped waiting for its outcome.
    #[serde(default)]
    pub is_given_up: bool,
    /// These two are its approval's.
    #[serde(default)]
    pub price: Option<Micros>,
    #[serde(default)]
    pub wait_hours: Option<u16>,
    #[serde(default)]
    pub trial: Option<Trial>,
}

/// What Meta's support asks for about a call that failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallEvidence {
    /// It is `None` where no answer came.
    pub http_status: Option<u16>,
    pub code: Option<u32>,
    /// Meta's own words, or why there was no answer.
    pub words: String,
    pub fbtrace_id: Option<String>,
}

impl CallEvidence {
    /// Leaves out Meta's own words, which may name a person and so must stay out of alerts.
    pub fn without_words(&self) -> String {
        if self.http_status.is_none() {
            return "no answer".into();
        }
        Self { words: String::new(), fbtrace_id: None, ..*self }.to_string()
    }
}

impl fmt::Display for CallEvidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.http_status.map(|status| format!("HTTP {status}")),
            self.code.map(|code| format!("code {code}")),
            (!self.words.is_empty()).then(|| format!("\"{}\"", self.words)),
            self.fbtrace_id.as_ref().map(|id| format!("fbtrace_id {id}")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// What is known of an attempt from the call itself, before any status arrives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallProgress {
    Calling,
    Accepted,
    /// No clear answer came, so the message may have been sent.
    Lost,
    Refused(u32),
    Exported {
        upload_by: Time,
    },
}

/// What became of an attempt, by its call and its statuses together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptStatus {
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

impl AttemptStatus {
    pub fn in_flight(self) -> bool {
        matches!(self, Self::Calling | Self::Sent { .. } | Self::Exported | Self::Unknown)
    }

    /// Returns whether it uses up the hold's one retry or one re-send.
    pub fn spends(self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}

impl Attempt {
    /// Makes an attempt for these capped messages, with nothing known of its sender or its template.
    pub fn new(
        id: AttemptId,
        batch: BatchId,
        kind: AttemptKind,
        covers: Vec<Key>,
        at: Time,
        progress: CallProgress,
    ) -> Self {
        Self {
            id,
            batch,
            kind,
            covers,
            at,
            number: None,
            template: None,
            shown: None,
            progress,
            evidence: None,
            is_given_up: false,
            price: None,
            wait_hours: None,
            trial: None,
        }
    }

    /// Picks out the messages that it became.
    pub fn messages<'a>(&self, among: &'a [Message]) -> impl Iterator<Item = &'a Message> + use<'a> {
        let id = Some(self.id);
        among.iter().filter(move |message| message.attempt == id)
    }

    /// Statuses outrank Meta's HTTP answer: they can come first, and they settle a lost one.
    pub fn status(&self, messages: &[Message]) -> AttemptStatus {
        let own = || self.messages(messages);
        if own().any(|message| message.delivered_at.is_some()) {
            return AttemptStatus::Delivered;
        }
        let failure = weightiest_failure(own().filter_map(Message::failure));
        match (failure, self.progress) {
            (Some(error_codes::CAPPED), _) => AttemptStatus::Failed(error_codes::CAPPED),
            // Meta may report one refusal both in its answer and by webhook.
            (Some(_), CallProgress::Refused(code)) => AttemptStatus::Refused(code),
            (_, CallProgress::Calling) => AttemptStatus::Calling,
            (Some(code), _) => AttemptStatus::Failed(code),
            _ if own().next().is_some() => AttemptStatus::Sent { paced: own().all(Message::awaits_pacing) },
            (None, CallProgress::Accepted) => AttemptStatus::Sent { paced: false },
            (None, CallProgress::Lost) => AttemptStatus::Unknown,
            (None, CallProgress::Refused(code)) => AttemptStatus::Refused(code),
            (None, CallProgress::Exported { .. }) => AttemptStatus::Exported,
        }
    }

    /// Returns whether it was spent on any of these messages.
    pub fn covers_any(&self, messages: &[Key]) -> bool {
        self.covers.iter().any(|key| messages.contains(key))
    }
}
