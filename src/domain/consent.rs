//! Whether a person may be messaged at all.

use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{
    event::{Inbound, InboundKind},
    policy::Policy,
    state::Reason,
    time::{Time, keep_latest},
};

/// Something that is turned on and off by events that may come in any order. On equal times, on wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    on: Option<Time>,
    off: Option<Time>,
}

impl Switch {
    pub fn set(&mut self, on: bool, at: Time) {
        keep_latest(if on { &mut self.on } else { &mut self.off }, at);
    }

    pub fn on_since(self) -> Option<Time> {
        self.on.filter(|_| self.on >= self.off)
    }

    pub fn is_on(self) -> bool {
        self.on_since().is_some()
    }

    pub fn last_on(self) -> Option<Time> {
        self.on
    }

    /// When it was last turned off, having been on.
    pub fn lifted_at(self) -> Option<Time> {
        self.off.filter(|_| self.on.is_some() && !self.is_on())
    }

    fn merge(&mut self, other: Self) {
        *self = Self { on: self.on.max(other.on), off: self.off.max(other.off) };
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suppression {
    pub at: Time,
    pub by: String,
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Consent {
    /// By `user_preferences` or 131050. Meta's `resume` lifts only this.
    pub stopped_at_meta: Switch,
    /// Their latest stop by `user_preferences`. A 131050 only repeats an earlier choice.
    pub chose_to_stop_at: Option<Time>,
    /// By a stop word or button.
    pub said_stop: Switch,
    /// By 131026, until a later delivery or reply proves otherwise.
    pub undeliverable: Switch,
    pub suppressed: Option<Box<Suppression>>,
    /// What an audience file last said, and when.
    pub listed: Option<(Time, bool)>,
}

impl Consent {
    pub fn opted_out(&self) -> bool {
        self.stopped_at_meta.is_on() || self.said_stop.is_on()
    }

    pub fn last_stop(&self) -> Option<Time> {
        self.stopped_at_meta.on.max(self.said_stop.on)
    }

    /// What rules out any message from us.
    pub fn bar(&self) -> Option<Reason> {
        let bars = [
            (self.opted_out(), Reason::OptedOut),
            (self.suppressed.is_some(), Reason::Suppressed),
            (self.undeliverable.is_on(), Reason::Undeliverable),
        ];
        bars.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
    }

    pub fn merge(&mut self, other: Self) {
        self.stopped_at_meta.merge(other.stopped_at_meta);
        self.chose_to_stop_at = self.chose_to_stop_at.max(other.chose_to_stop_at);
        self.said_stop.merge(other.said_stop);
        self.undeliverable.merge(other.undeliverable);
        self.suppressed = self.suppressed.take().or(other.suppressed);
        self.listed = self.listed.max(other.listed);
    }
}

/// `Some(true)` for a reply that is a stop word and nothing else, `Some(false)` for a resume word.
pub fn says_stop(reply: &Inbound, policy: &Policy) -> Option<bool> {
    const LONGEST: usize = 200;
    if reply.kind != InboundKind::Words {
        return None;
    }
    let is_one_of = |text: &str, words: &[String]| {
        let said = bare(text);
        !said.is_empty() && said.len() <= LONGEST && words.iter().any(|word| same_bare(word, &said))
    };
    if [Some(&reply.text), reply.payload.as_ref()]
        .into_iter()
        .flatten()
        .any(|text| is_one_of(text, &policy.stop_words))
    {
        Some(true)
    } else {
        is_one_of(&reply.text, &policy.resume_words).then_some(false)
    }
}

/// Only the letters and digits, in lower case and without accents.
fn bare_chars(text: &str) -> impl Iterator<Item = char> {
    // Indic vowel signs are combining marks too, but they are letters of the word.
    let is_accent = |c: char| is_combining_mark(c) && c < '\u{900}';
    text.nfkd().filter(move |&c| c.is_alphanumeric() && !is_accent(c)).flat_map(char::to_lowercase)
}

fn bare(text: &str) -> String {
    bare_chars(text).collect()
}

fn same_bare(word: &str, said: &str) -> bool {
    bare_chars(word).eq(said.chars())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<bool> {
        says_stop(
            &Inbound { kind: InboundKind::Words, text: text.into(), payload: None, answers: None },
            &Policy::default(),
        )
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
            assert_eq!(read(text), Some(true), "{text}");
        }
        for text in ["is the shop near the bus stop?", "don't stop", "", "👍", "cancel", "no"] {
            assert_eq!(read(text), None, "{text}");
        }
        assert_eq!(read("Start"), Some(false));
    }

    #[test]
    fn on_equal_times_stop_wins_in_either_order() {
        for order in [[true, false], [false, true]] {
            let mut switch = Switch::default();
            order.into_iter().for_each(|on| switch.set(on, Time::from_seconds(5)));
            assert!(switch.is_on());
            switch.set(false, Time::from_seconds(6));
            assert!(!switch.is_on());
        }
    }
}
