//! The STOP rule: which replies opt a person out, and what consent then rules out.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::domain::records::{Block, Consent, Inbound, InboundKind, Policy};

/// No stop word is longer than this many bytes.
const LONGEST: usize = 200;

/// What a reply asks of us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyMeaning {
    Stop,
    /// It undoes a typed stop.
    Resume,
    Ordinary,
}

/// A stop word or a resume word counts only when it is the whole message.
pub fn read(reply: &Inbound, policy: &Policy) -> ReplyMeaning {
    if reply.kind != InboundKind::Words {
        return ReplyMeaning::Ordinary;
    }
    let payload_says_stop =
        reply.payload.as_ref().is_some_and(|payload| is_one_of(payload, &policy.stop_words));
    if payload_says_stop || is_one_of(&reply.text, &policy.stop_words) {
        ReplyMeaning::Stop
    } else if is_one_of(&reply.text, &policy.resume_words) {
        ReplyMeaning::Resume
    } else {
        ReplyMeaning::Ordinary
    }
}

/// Returns what rules out any message from us to a person with this consent.
pub fn block(consent: &Consent) -> Option<Block> {
    if consent.opted_out() {
        Some(Block::OptedOut)
    } else if consent.suppressed.is_some() {
        Some(Block::Suppressed)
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

/// Keeps only the letters and digits, in lower case and without accents.
fn bare_chars(text: &str) -> impl Iterator<Item = char> {
    // Indic vowel signs are combining marks too, but they are letters of the word.
    let is_accent = |c: char| is_combining_mark(c) && c < '\u{900}';
    text.nfkd().filter(move |&c| c.is_alphanumeric() && !is_accent(c)).flat_map(char::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(text: &str) -> ReplyMeaning {
        let reply = Inbound { kind: InboundKind::Words, text: text.into(), payload: None, answers: None };
        read(&reply, &Policy::default())
    }

    #[test]
    fn a_stop_word_counts_only_as_the_whole_message() {
        for text in [
            " stop ",
            "STOP!!",
            "*Stop* 🙏",
            "ＳＴＯＰ",
            "Stop promotions",
            "opt-out",
            "बंद करो।",
            "ARRET",
            "ايقاف",
            "Sair.",
        ] {
            assert_eq!(meaning(text), ReplyMeaning::Stop, "{text}");
        }
        for text in ["is the shop near the bus stop?", "don't stop", "", "👍", "cancel", "no"] {
            assert_eq!(meaning(text), ReplyMeaning::Ordinary, "{text}");
        }
        assert_eq!(meaning("Start"), ReplyMeaning::Resume);
    }
}
