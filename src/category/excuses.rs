//! Drops the matches that do not mean what they say: "toll free", "Dear Joy", a warning about fake prizes.

use std::ops::Range;

use super::reading::{Hit, Word};
use super::sign::{Aim, Force, Notice, Sign};
use super::tokens::{Case, Gap, Kind};

pub fn apply(words: &[Word], mut hits: Vec<Hit>) -> Vec<Hit> {
    let (harmless, neutral) = (Cover::of(Sign::Harmless, &hits), Cover::of(Sign::Neutral, &hits));
    // A fraud warning or an opt-out names prizes and offers without making one.
    let only_mentions =
        hits.iter().any(|hit| matches!(hit.sign, Sign::Notice(Notice::Fraud | Notice::Consent)));
    // In a sentence of nothing but capitalised words, a capital marks no name.
    let capitals_tell =
        words.iter().any(|word| word.token.kind == Kind::Word && word.token.case == Case::Lower);

    hits.retain(|hit| {
        let own = &words[hit.words.clone()];
        let is_spelt = own.iter().all(|word| word.token.kind == Kind::Word);
        let is_one_word = is_spelt && own.len() == 1;
        let is_mention = only_mentions && is_spelt && own.len() <= 2;
        let is_capitalised =
            capitals_tell && hit.words.start > 0 && own.iter().all(|word| word.token.case == Case::Title);
        let is_excused = match hit.sign {
            Sign::Routine | Sign::Neutral | Sign::Harmless => false,
            // One word may be a name. A phrase or a coupon code may not, wherever it stands.
            Sign::Persuades(..) if is_one_word && neutral.covers(&hit.words) => true,
            Sign::Persuades(..) | Sign::Passcode if harmless.covers(&hit.words) => true,
            Sign::Persuades(_, Force::Aside | Force::Hint) => is_capitalised || is_mention,
            Sign::Persuades(Aim::Offer, _) | Sign::Passcode => is_mention,
            Sign::Persuades(aim, _) => {
                aim == Aim::News && is_mention
                    || is_capitalised && is_one_word && adjoins_a_name(words, hit.words.start)
            }
            Sign::Foreign => is_capitalised,
            _ => neutral.covers(&hit.words),
        };
        !is_excused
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
        let Hit { sign: Sign::Persuades(aim, Force::Doubt | Force::Firm), words: ref offer } = hits[at]
        else {
            continue;
        };
        let is_named =
            offer.len() <= 2 && words[offer.clone()].iter().all(|word| word.token.kind == Kind::Word);
        let is_record = match aim {
            Aim::Offer => is_spent(words, hits, offer) || describes_a_subject(hits, offer),
            Aim::Greeting | Aim::Invitation => describes_a_subject(hits, offer),
            _ => false,
        };
        if is_named && is_record {
            hits[at].sign = Sign::Persuades(aim, Force::Hint);
        }
    }
}

fn any(hits: &[Hit], sign: Sign, holds: impl Fn(&Range<usize>) -> bool) -> bool {
    hits.iter().any(|hit| hit.sign == sign && holds(&hit.words))
}

/// The same clause names a transaction and says that the offer was used.
fn is_spent(words: &[Word], hits: &[Hit], offer: &Range<usize>) -> bool {
    let in_clause = |other: &Range<usize>| {
        let between = offer.start.min(other.start) + 1..=offer.start.max(other.start);
        !between.into_iter().any(|at| words[at].token.gap == Gap::Comma)
    };
    any(hits, Sign::Spent, in_clause) && any(hits, Sign::Subject, in_clause)
}

/// The words stand between "your" and a transaction that something has happened to.
fn describes_a_subject(hits: &[Hit], offer: &Range<usize>) -> bool {
    any(hits, Sign::Own, |own| own.end == offer.start)
        && any(hits, Sign::Subject, |noun| (offer.end..offer.end + 2).contains(&noun.start))
        && any(hits, Sign::State, |state| state.start > offer.end)
}

/// For each word, the furthest end of a match of one sign that includes it.
struct Cover(Vec<usize>);

impl Cover {
    fn of(sign: Sign, hits: &[Hit]) -> Self {
        let mut ends = Vec::new();
        for Hit { words, .. } in hits.iter().filter(|hit| hit.sign == sign) {
            ends.resize(ends.len().max(words.end), 0);
            ends[words.clone()].iter_mut().for_each(|end| *end = words.end.max(*end));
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
        |at: usize| words.get(at).is_some_and(|word| word.is_value && word.token.case == Case::Title);
    let is_joined = |at: usize| words[at].token.gap == Gap::Space;
    is_name(at - 1) && is_joined(at) || is_name(at + 1) && is_joined(at + 1)
}
