//! Drops the matches that do not mean what they say: "toll free", "Dear Joy", a warning about fake prizes.

use std::ops::Range;

use super::sentences::{Hit, Word};
use super::signal::{Aim, Notice, Signal, Strength};
use super::tokens::{Gap, LetterCase, TokenKind};

/// Returns the hits that are left.
pub fn apply(words: &[Word], mut hits: Vec<Hit>) -> Vec<Hit> {
    let harmless = Coverage::of(Signal::Harmless, &hits);
    let neutral = Coverage::of(Signal::Neutral, &hits);
    let other_codes = Coverage::of(Signal::OtherCode, &hits);
    // A fraud warning or an opt-out names prizes and offers without making one.
    let only_mentions =
        hits.iter().any(|hit| matches!(hit.signal, Signal::Notice(Notice::Fraud | Notice::Consent)));
    // In a sentence of nothing but capitalised words, a capital marks no name.
    let capitals_tell =
        words.iter().any(|word| word.token.kind == TokenKind::Word && word.token.case == LetterCase::Lower);

    hits.retain(|hit| {
        let own = &words[hit.words.clone()];
        let is_spelt = own.iter().all(|word| word.token.kind == TokenKind::Word);
        let is_one_word = is_spelt && own.len() == 1;
        let is_mention = only_mentions && is_spelt && own.len() <= 2;
        let is_capitalised = capitals_tell
            && hit.words.start > 0
            && own.iter().all(|word| word.token.case == LetterCase::Title);
        let is_followed_by_a_value =
            words[hit.words.end..].iter().take(3).any(|word| word.token.kind == TokenKind::Value);
        let ends_in_a_name =
            own.last().is_some_and(|word| word.is_value && word.token.case == LetterCase::Title);
        // In "tracking code: 5521", the match begins with the words that say what kind of code it is.
        let is_another_code = other_codes.covers(&(hit.words.start..hit.words.start + 1));
        let is_false_positive = match hit.signal {
            Signal::Routine | Signal::Neutral | Signal::Harmless => false,
            // One word may be a name. A phrase or a coupon code may not, wherever it stands.
            Signal::Persuades(..) if is_one_word && neutral.covers(&hit.words) => true,
            Signal::Passcode | Signal::Code if is_another_code || ends_in_a_name => true,
            Signal::Persuades(..) | Signal::Passcode if harmless.covers(&hit.words) => true,
            Signal::Persuades(_, Strength::Aside | Strength::Hint) => is_capitalised || is_mention,
            Signal::Persuades(Aim::Offer, _) => is_mention,
            Signal::Passcode => is_mention && !is_followed_by_a_value,
            Signal::Code | Signal::Secrecy => false,
            Signal::Persuades(aim, _) => {
                aim == Aim::News && is_mention
                    || is_capitalised && is_one_word && adjoins_a_name(words, hit.words.start)
            }
            Signal::Foreign => is_capitalised,
            _ => neutral.covers(&hit.words),
        };
        !is_false_positive
    });
    hits
}

/// For each word, the furthest end of a match of one sign that includes it.
struct Coverage(Vec<usize>);

impl Coverage {
    fn of(signal: Signal, hits: &[Hit]) -> Self {
        let mut ends = Vec::new();
        for Hit { words, .. } in hits.iter().filter(|hit| hit.signal == signal) {
            ends.resize(ends.len().max(words.end), 0);
            for end in &mut ends[words.clone()] {
                *end = words.end.max(*end);
            }
        }
        Self(ends)
    }

    fn covers(&self, words: &Range<usize>) -> bool {
        self.0.get(words.start).is_some_and(|&end| words.end <= end)
    }
}

/// "Discover Dental" and "Hosni Mubarak" persuade nobody. `at` is never the first word.
fn adjoins_a_name(words: &[Word], at: usize) -> bool {
    let is_name =
        |at: usize| words.get(at).is_some_and(|word| word.is_value && word.token.case == LetterCase::Title);
    let is_joined = |at: usize| words[at].token.gap == Gap::Space;
    is_name(at - 1) && is_joined(at) || is_name(at + 1) && is_joined(at + 1)
}
