//! The STOP rule: which replies opt a person out, or may do so.

use std::sync::LazyLock;

use super::stop_wording::{ReplyWording, bare_chars};
use crate::domain::{
    db::{Db, tables::OptOutWords},
    records::{Inbound, InboundKind, Policy, Wish},
};

/// No stop word is longer than this many bytes.
const LONGEST: usize = 200;
/// A template's opt-out word of up to this many letters, such as "NO" or "1", also answers other questions.
const AMBIGUOUS_LETTERS: usize = 2;

/// These stay possible stops when the configuration replaces them.
static BUILT_IN_STOP_WORDS: LazyLock<Vec<String>> = LazyLock::new(|| Policy::default().stop_words);

/// Reads a reply with the words that are in force. An ordinary reply states no wish.
pub fn wish_in(db: &Db, reply: &Inbound) -> Option<Wish> {
    read(reply, &db.policy(), &db.get::<OptOutWords>(&()).unwrap_or_default())
}

/// Returns whether a text that is not a reply, such as a note about a person, may be a request to stop.
pub fn may_ask_to_stop(text: &str) -> bool {
    ReplyWording::of(text).may_be_stop()
}

/// Only a stop word, alone or in a plain request, opts a person out. Anything else that could be such a
/// request is a possible stop. `own_words` are those that the business's templates offer.
fn read(reply: &Inbound, policy: &Policy, own_words: &[String]) -> Option<Wish> {
    let words = reply.words();
    let wording = ReplyWording::of(words);
    let is_menu = reply.kind == InboundKind::Menu;
    if is_menu && wording.only_leaves_a_menu() {
        return None;
    }
    // A template's payload is its own word for the button. A bot's hidden id only names a step of its flow.
    let payload = reply.payload.as_deref().filter(|_| !is_menu).unwrap_or_default();
    let is_clear = |word: &&String| bare_chars(word).count() > AMBIGUOUS_LETTERS;
    let stop_words = policy.all_stop_words().chain(own_words.iter().filter(is_clear));
    if is_one_of(words, stop_words.clone()) || is_one_of(payload, stop_words.clone()) {
        return Some(Wish::Stop);
    }
    if is_resume(reply, policy) {
        return Some(Wish::Resume);
    }
    if wording.is_plain_stop(stop_words) {
        return Some(Wish::Stop);
    }
    let weaker_words = BUILT_IN_STOP_WORDS.iter().chain(own_words);
    let may_be_stop = wording.may_be_stop()
        || is_one_of(words, weaker_words.clone())
        || is_one_of(payload, weaker_words)
        || reply.payload.as_deref().is_some_and(|id| ReplyWording::of(id).is_plea());
    may_be_stop.then_some(Wish::PossibleStop)
}

/// A "Start" button begins some flow of its own, and is no consent, on a bot's message or a template.
fn is_resume(reply: &Inbound, policy: &Policy) -> bool {
    let is_resume_word = |text: &str| is_one_of(text, &policy.resume_words);
    let is_tapped = reply.kind == InboundKind::Menu || reply.payload.is_some();
    let names_a_step = is_tapped && ReplyWording::of(&reply.text).is_one_word();
    is_resume_word(&reply.text) && reply.payload.as_deref().is_none_or(is_resume_word) && !names_a_step
}

/// Returns whether the text is one of these words, whatever its case, accents and punctuation.
pub fn is_one_of<'a>(text: &str, words: impl IntoIterator<Item = &'a String>) -> bool {
    let said: String = bare_chars(text).take(LONGEST + 1).collect();
    !said.is_empty()
        && said.len() <= LONGEST
        && words.into_iter().any(|word| bare_chars(word).eq(said.chars()))
}

#[cfg(test)]
mod tests;
