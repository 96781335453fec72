//! The STOP rule: which replies opt a person out or may do so, and what consent then rules out.

use std::sync::LazyLock;

use super::stop_wording::{ReplyWording, bare_chars};
use crate::domain::records::{Block, Consent, Inbound, InboundKind, Policy};

/// No stop word is longer than this many bytes.
const LONGEST: usize = 200;

/// These stay possible stops when the configuration replaces them.
static BUILT_IN_STOP_WORDS: LazyLock<Vec<String>> = LazyLock::new(|| Policy::default().stop_words);

/// What a reply asks of us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyMeaning {
    Stop,
    /// It may ask for a stop, so an operator must read it.
    PossibleStop,
    /// It undoes a typed stop, or a possible one.
    Resume,
    Ordinary,
}

/// Reads a reply. Only a stop word, alone or in a plain request, opts a person out. Anything else that
/// could be such a request is a possible stop.
pub fn read(reply: &Inbound, policy: &Policy) -> ReplyMeaning {
    if reply.kind != InboundKind::Words {
        return ReplyMeaning::Ordinary;
    }
    let says_one_of = |words: &[String]| {
        is_one_of(&reply.text, words)
            || reply.payload.as_ref().is_some_and(|payload| is_one_of(payload, words))
    };
    if says_one_of(&policy.stop_words) || says_one_of(&policy.extra_stop_words) {
        return ReplyMeaning::Stop;
    }
    if is_resume(reply, policy) {
        return ReplyMeaning::Resume;
    }
    let wording = ReplyWording::of(&reply.text);
    if wording.is_plain_stop(policy.stop_words.iter().chain(&policy.extra_stop_words)) {
        ReplyMeaning::Stop
    } else if wording.may_be_stop() || says_one_of(&BUILT_IN_STOP_WORDS) {
        ReplyMeaning::PossibleStop
    } else {
        ReplyMeaning::Ordinary
    }
}

/// A bot's "Start" button begins some flow of its own, and is no consent. Its hidden id gives it away.
fn is_resume(reply: &Inbound, policy: &Policy) -> bool {
    let is_resume_word = |text: &str| is_one_of(text, &policy.resume_words);
    is_resume_word(&reply.text) && reply.payload.as_deref().is_none_or(is_resume_word)
}

/// Returns what rules out any message from us to a person with this consent.
pub fn block(consent: &Consent) -> Option<Block> {
    if consent.opted_out() {
        Some(Block::OptedOut)
    } else if consent.suppressed.is_some() {
        Some(Block::Suppressed)
    } else if consent.is_listed_as_no() {
        Some(Block::NoConsent)
    } else if consent.possible_stop.is_on() {
        Some(Block::PossibleStop)
    } else if consent.undeliverable.is_on() {
        Some(Block::Undeliverable)
    } else {
        None
    }
}

fn is_one_of(text: &str, words: &[String]) -> bool {
    let said: String = bare_chars(text).collect();
    !said.is_empty() && said.len() <= LONGEST && words.iter().any(|word| bare_chars(word).eq(said.chars()))
}

#[cfg(test)]
mod tests;
