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
    hits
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
