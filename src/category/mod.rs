//! Judges whether a message's text is utility, as Meta defines it.
//!
//! Each part of a message is cut into `tokens`, whose hidden words `deobfuscate` restores. The tokens are
//! grouped into `sentences` and matched against the `vocabulary`, and each match is a `signal`. Context
//! corrects the signals, in `false_positives`, `mentions` and `families`. `judge` then looks for a `passcode`,
//! weighs the `evidence` of a transaction against all that persuades, and asks a trained `model` about what
//! no vocabulary lists.

mod deobfuscate;
mod evidence;
#[cfg(test)]
mod examples;
mod false_positives;
mod families;
mod judge;
mod language;
mod letters;
mod mentions;
mod model;
mod passcode;
mod pattern;
mod score;
mod sentences;
mod signal;
mod split;
#[cfg(test)]
mod tests;
mod tokens;
mod vocabulary;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use judge::judge;
pub use score::Score;
pub use split::utility_version;

/// The category that a text reads as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Utility,
    Marketing,
    Authentication,
    Unclear,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Everything a recipient would read. Placeholders such as `{{1}}` may be left in or filled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MessageText {
    pub header: String,
    pub body: String,
    pub footer: String,
    pub buttons: Vec<String>,
    /// Where URL buttons lead.
    pub links: Vec<String>,
}

/// The part of a message that some words are in. Buttons and links are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessagePart {
    Header,
    Body,
    Footer,
    Button(usize),
    Link(usize),
}

/// Some words of the message, and the rule that they fall under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerdictReason {
    /// The verdict that these words point to.
    pub points_to: Verdict,
    pub part: MessagePart,
    /// These are bytes of that part as it was given. The span is empty when the reason is that something is
    /// missing.
    pub span: Range<usize>,
    pub words: String,
    /// Meta's rule, in plain language.
    pub rule: String,
}

impl VerdictReason {
    /// `text` is the whole part, and `span` counts from its start.
    fn new(points_to: Verdict, part: MessagePart, text: &str, span: Range<usize>, rule: &str) -> Self {
        Self { points_to, part, words: text[span.clone()].to_owned(), span, rule: rule.to_owned() }
    }
}

/// A verdict and its reasons.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The deciding reasons come first.
    pub reasons: Vec<VerdictReason>,
}

impl Judgement {
    /// Returns the deciding words and their rule, as one line.
    pub fn summary(&self) -> String {
        match self.reasons.first() {
            Some(reason) if !reason.words.is_empty() => format!("\"{}\": {}", reason.words, reason.rule),
            Some(reason) => reason.rule.clone(),
            None => String::new(),
        }
    }
}

/// Whether a capped message could be re-sent as utility at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UtilityVersion {
    /// Nothing in it is about the person's own transaction.
    None,
    /// It reads as utility as it stands.
    Whole,
    /// The content is mixed, so the body's sentences are divided between two templates.
    Split { utility: String, marketing: String },
}
