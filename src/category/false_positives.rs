//! Drops the matches that do not mean what they say: "toll free", "Dear Joy", a warning about fake prizes.

use std::ops::Range;

use super::sentences::{Hit, Word};
use super::signal::{Aim, Notice, Signal, Strength};
use super::tokens::{Gap, LetterCase, TokenKind};

/// Returns the hits that are left, with offers that only belong to a record weakened to hints.
pub fn apply(words: &[Word], mut hits: Vec<Hit>) -> Vec<Hit> {
    let harmless = Coverage::of(Signal::Harmless, &hits);
    let neutral = Coverage::of(Signal::Neutral, &hits);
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
        let is_false_positive = match hit.signal {
            Signal::Routine | Signal::Neutral | Signal::Harmless => false,
            // One word may be a name. A phrase or a coupon code may not, wherever it stands.
            Signal::Persuades(..) if is_one_word && neutral.covers(&hit.words) => true,
            Signal::Persuades(..) | Signal::Passcode if harmless.covers(&hit.words) => true,
            Signal::Persuades(_, Strength::Aside | Strength::Hint) => is_capitalised || is_mention,
            Signal::Persuades(Aim::Offer, _) | Signal::Passcode => is_mention,
            Signal::Persuades(aim, _) => {
                aim == Aim::News && is_mention
                    || is_capitalised && is_one_word && adjoins_a_name(words, hit.words.start)
            }
            Signal::Foreign => is_capitalised,
            _ => neutral.covers(&hit.words),
        };
        !is_false_positive
    });
    soften_records(words, &mut hits);
    hits
}

/// An offer that is only part of a transaction's record becomes a hint, which leaves it to the models:
/// "the coupon was applied to order 5521", "your Black Friday order has shipped".
fn soften_records(words: &[Word], hits: &mut [Hit]) {
    // A sentence with more matches than this is no plain record, and comparing them all would be slow.
    const MOST_HITS: usize = 80;
    if hits.len() > MOST_HITS {
        return;
    }
    for at in 0..hits.len() {
        let Hit { signal: Signal::Persuades(aim, Strength::Doubt | Strength::Firm), words: ref offer } =
            hits[at]
        else {
            continue;
        };
        let is_named =
            offer.len() <= 2 && words[offer.clone()].iter().all(|word| word.token.kind == TokenKind::Word);
        let is_record = match aim {
            Aim::Offer => is_spent(words, hits, offer) || describes_a_subject(hits, offer),
            Aim::Greeting | Aim::Invitation => describes_a_subject(hits, offer),
            _ => false,
        };
        if is_named && is_record {
            hits[at].signal = Signal::Persuades(aim, Strength::Hint);
        }
    }
}

fn any(hits: &[Hit], signal: Signal, holds: impl Fn(&Range<usize>) -> bool) -> bool {
    hits.iter().any(|hit| hit.signal == signal && holds(&hit.words))
}

/// Returns whether the offer's clause names a transaction and says that the offer was used.
fn is_spent(words: &[Word], hits: &[Hit], offer: &Range<usize>) -> bool {
    let in_clause = |other: &Range<usize>| {
        let between = offer.start.min(other.start) + 1..=offer.start.max(other.start);
        !between.into_iter().any(|at| words[at].token.gap == Gap::Comma)
    };
    any(hits, Signal::Spent, in_clause) && any(hits, Signal::Subject, in_clause)
}

/// Returns whether the words stand between "your" and a transaction that something has happened to.
fn describes_a_subject(hits: &[Hit], offer: &Range<usize>) -> bool {
    any(hits, Signal::Own, |own| own.end == offer.start)
        && any(hits, Signal::Subject, |noun| (offer.end..offer.end + 2).contains(&noun.start))
        && any(hits, Signal::State, |state| state.start > offer.end)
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
