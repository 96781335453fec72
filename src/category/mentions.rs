//! Tells promotional words that a record only mentions from words that persuade.
//!
//! Nobody can override a `marketing` verdict, so a mention must never cause one.

use std::ops::Range;

use super::evidence;
use super::sentences::Sentence;
use super::signal::{Aim, Signal, Strength};
use super::tokens::{Gap, LetterCase, TokenKind};

/// A sentence with more matches than this is no plain record, and comparing them all would be slow.
const MOST_HITS: usize = 80;
/// The most words in the name of an offer, such as "gift voucher" or "no cost EMI".
const LONGEST_NAME: usize = 3;

/// Weakens each persuading match that the sentence only mentions.
pub fn soften(sentence: &mut Sentence) {
    if sentence.hits.len() > MOST_HITS {
        return;
    }
    for at in 0..sentence.hits.len() {
        let hit = &sentence.hits[at];
        let Signal::Persuades(aim, strength @ (Strength::Doubt | Strength::Firm)) = hit.signal else {
            continue;
        };
        let is_everyday = strength == Strength::Doubt && is_everyday_word(sentence, aim, &hit.words);
        if is_everyday || is_settled(sentence, aim, &hit.words) {
            sentence.hits[at].signal = Signal::Persuades(aim, Strength::Hint);
        } else if is_accident(sentence, &hit.words) || is_in_a_record(sentence, &hit.words) {
            sentence.hits[at].signal = Signal::Persuades(aim, Strength::Doubt);
        }
    }
}

/// Returns whether the words could be a mention, as far as their place in the sentence shows. A slogan of its
/// own, as in "Hi, big sale today, ...", and a call that opens a clause, as in "but shop now", could not.
pub fn could_be_one(sentence: &Sentence, aim: Aim, words: &Range<usize>) -> bool {
    const LONGEST_SLOGAN: usize = 3;
    let nearby = words.start.saturating_sub(LONGEST_SLOGAN)..=words.start;
    let start = nearby.rev().find(|&at| at == 0 || opens_a_clause(sentence, at));
    let Some(start) = start else { return is_a_name(sentence, words) };
    let mut next = start + 1..=start + LONGEST_SLOGAN;
    let is_a_slogan = next.any(|at| at >= sentence.words.len() || opens_a_clause(sentence, at));
    let is_a_call = matches!(aim, Aim::Selling | Aim::App | Aim::Renewal) && words.start <= start + 1;
    is_a_name(sentence, words) && !is_a_slogan && !is_a_call
}

/// Returns whether the words could be the name of something. "20% off" and a coupon code could not.
fn is_a_name(sentence: &Sentence, words: &Range<usize>) -> bool {
    let own = &sentence.words[words.clone()];
    let is_capitalised = own.iter().all(|word| word.token.case == LetterCase::Title);
    own.iter().all(|word| word.token.kind == TokenKind::Word) && (own.len() <= LONGEST_NAME || is_capitalised)
}

/// Returns whether nothing is left on offer, so that the models may decide: "the coupon was applied to order
/// 5521", "your Black Friday order has shipped".
fn is_settled(sentence: &Sentence, aim: Aim, words: &Range<usize>) -> bool {
    let is_spent = || {
        in_clause(sentence, words, |signal| signal == Signal::Spent)
            && in_clause(sentence, words, |signal| signal == Signal::Subject)
    };
    let is_settled = match aim {
        Aim::Offer => is_spent() || describes_a_subject(sentence, words),
        Aim::Greeting | Aim::Invitation | Aim::Selling | Aim::News => describes_a_subject(sentence, words),
        _ => false,
    };
    is_settled && is_a_name(sentence, words)
}

/// Returns whether a word such as "free" or "latest" is only part of an update: "your free eye test is booked".
fn is_everyday_word(sentence: &Sentence, aim: Aim, words: &Range<usize>) -> bool {
    matches!(aim, Aim::Offer | Aim::Selling | Aim::News | Aim::Invitation)
        && words.len() == 1
        && sentence.words[words.start].token.case != LetterCase::Upper
        && reports_on_a_subject(sentence, words)
}

/// Returns whether the words' clause says what happened to a transaction.
fn reports_on_a_subject(sentence: &Sentence, words: &Range<usize>) -> bool {
    let has = |wanted| in_clause(sentence, words, |signal| signal == wanted);
    has(Signal::Subject) && has(Signal::State)
}

/// Returns whether the words stand between "your" and a transaction that something has happened to.
fn describes_a_subject(sentence: &Sentence, words: &Range<usize>) -> bool {
    let follows_own = |own: &Range<usize>| {
        let skips_a_name =
            own.end + 1 == words.start && sentence.words[own.end].token.case == LetterCase::Title;
        own.end == words.start || skips_a_name
    };
    sentence.signals(Signal::Own).any(follows_own)
        && sentence.signals(Signal::Subject).any(|noun| (words.end..words.end + 2).contains(&noun.start))
        && sentence.signals(Signal::State).any(|state| state.start > words.end)
}

/// Returns whether two neighbours may have met by chance, as in "your order, now packed" or "Sal e Pimenta".
fn is_accident(sentence: &Sentence, words: &Range<usize>) -> bool {
    match &sentence.words[words.clone()] {
        [word] => {
            // Single letters, as in "s a l e", are spaced out on purpose.
            let written = &sentence.text[word.token.span.clone()];
            written.contains(' ') && written.split_whitespace().any(|piece| piece.chars().count() > 1)
        }
        [_, second] => second.token.gap == Gap::Comma,
        _ => false,
    }
}

/// Returns whether the words are in a clause that reports on a transaction, or label a line of a bill.
fn is_in_a_record(sentence: &Sentence, words: &Range<usize>) -> bool {
    let has = |wanted| in_clause(sentence, words, |signal| signal == wanted);
    if !is_a_name(sentence, words) {
        return has(Signal::Spent) && !has(Signal::Neutral);
    }
    let is_a_label = evidence::fields(sentence) > 0
        && (words.end..words.end + LONGEST_NAME + 1).any(|at| sentence.is_colon(at))
        && has(Signal::Detail);
    let is_in_a_notice = in_clause(sentence, words, |signal| matches!(signal, Signal::Notice(_)));
    is_a_label || is_in_a_notice || has(Signal::Spent) || reports_on_a_subject(sentence, words)
}

/// Returns whether a wanted match reaches beyond the words, with no comma or emoji between them and it.
fn in_clause(sentence: &Sentence, words: &Range<usize>, is_wanted: impl Fn(Signal) -> bool) -> bool {
    sentence.hits.iter().filter(|hit| is_wanted(hit.signal)).any(|hit| {
        let is_inside = words.start <= hit.words.start && hit.words.end <= words.end;
        let mut between = words.start.min(hit.words.start) + 1..=words.start.max(hit.words.start);
        !is_inside && !between.any(|at| opens_a_clause(sentence, at))
    })
}

fn opens_a_clause(sentence: &Sentence, at: usize) -> bool {
    let token = &sentence.words[at].token;
    token.gap == Gap::Comma || token.kind == TokenKind::Emoji
}
