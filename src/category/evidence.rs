//! Weighs what shows that a message is about the person's own transaction, or is an essential notice.

use std::ops::Range;

use super::Part;
use super::reading::Sentence;
use super::sign::{Notice, Sign};
use super::tokens::Kind;

/// The weight at which a message with nothing against it is utility.
pub const ENOUGH: usize = 3;
/// More evidence than this excuses no more persuasion.
const MOST: usize = 6;

/// The best evidence in one sentence.
pub struct Evidence {
    pub weight: usize,
    pub notice: Notice,
    pub words: Range<usize>,
}

/// The weight of all the sentences together, given what `in_sentence` found in each.
pub fn total(sentences: &[Sentence], found: &[Option<Evidence>]) -> usize {
    let weights = found.iter().flatten().map(|evidence| evidence.weight);
    let best = weights.clone().max().unwrap_or(0);
    let anywhere = |sign| sentences.iter().any(|sentence| is_prose(sentence) && sentence.has(sign));
    let fields: usize = sentences.iter().map(fields).sum();
    let names_a_matter = anywhere(Sign::Subject) || anywhere(Sign::State);
    let support = weights.count().saturating_sub(1).min(2)
        + if names_a_matter { fields.min(2) } else { fields.min(4) / 2 }
        + usize::from(best < ENOUGH && anywhere(Sign::Subject) && anywhere(Sign::State));
    (best + support).min(MOST)
}

pub fn in_sentence(sentence: &Sentence) -> Option<Evidence> {
    if !is_prose(sentence) {
        return None;
    }
    let notice = sentence.hits.iter().find_map(|hit| match hit.sign {
        Sign::Notice(notice) => Some(Evidence { weight: ENOUGH + 1, notice, words: hit.words.clone() }),
        _ => None,
    });
    let nouns = sentence.hits.iter().filter(|hit| matches!(hit.sign, Sign::Subject | Sign::Thing));
    let about_nouns = nouns.take(MOST * 2).map(|hit| about(sentence, &hit.words, hit.sign == Sign::Subject));
    let all = about_nouns.chain(without_noun(sentence)).chain(notice);
    all.filter(|evidence| evidence.weight > 0).max_by_key(|evidence| evidence.weight)
}

/// A button's label says what can be done, not what has happened.
fn is_prose(sentence: &Sentence) -> bool {
    !matches!(sentence.part, Part::Button(_))
}

/// A noun counts for more when it is the person's, has a reference, and something has happened to it.
fn about(sentence: &Sentence, noun: &Range<usize>, is_subject: bool) -> Evidence {
    let elsewhere =
        |sign| sentence.signs(sign).find(|words| words.start >= noun.end || words.end <= noun.start);
    let own = sentence.signs(Sign::Own).find(|own| own.start <= noun.end && noun.start < own.end + 4);
    let reference = reference(sentence, noun.end);
    let (state, change) = (elsewhere(Sign::State), elsewhere(Sign::Change));
    let is_particular = own.is_some() || reference.is_some();
    let weight = usize::from(is_subject)
        + usize::from(own.is_some())
        + usize::from(reference.is_some())
        + if state.is_some() { 2 } else { usize::from(change.is_some()) }
        + usize::from(
            is_subject && state.is_none() && has_value(sentence) && (is_particular || change.is_some()),
        );
    let parts = [Some(noun), own, reference.as_ref(), state.or(change)];
    Evidence { weight, notice: Notice::Transaction, words: spanning(parts.into_iter().flatten()) }
}

/// "Your spectacles were dispatched": no list has every noun.
fn without_noun(sentence: &Sentence) -> Option<Evidence> {
    let state = sentence.signs(Sign::State).next()?;
    let own = sentence.signs(Sign::Own).next();
    let weight = 1 + usize::from(own.is_some()) + usize::from(has_value(sentence));
    Some(Evidence { weight, notice: Notice::Transaction, words: spanning(own.into_iter().chain([state])) })
}

fn has_value(sentence: &Sentence) -> bool {
    // A name after the opening word is a value too, but says nothing of a transaction.
    sentence.words.iter().skip(3).any(|word| word.token.kind == Kind::Value)
}

/// The value in "order {{1}}" or "order no.: HT-2291", given where the noun ends.
fn reference(sentence: &Sentence, after: usize) -> Option<Range<usize>> {
    let leads_on =
        |at| sentence.is_mark(at, &[":"]) || sentence.signs(Sign::Marker).any(|marker| marker.contains(&at));
    let at = (after..after + 4).find(|&at| !leads_on(at))?;
    (sentence.words.get(at)?.token.kind == Kind::Value).then_some(at..at + 1)
}

/// The number of `label: value` pairs whose label belongs in a record.
fn fields(sentence: &Sentence) -> usize {
    let is_label =
        |sign| matches!(sign, Sign::Detail | Sign::Subject | Sign::Thing | Sign::Marker | Sign::State);
    let colons = (1..sentence.words.len() - 1).filter(|&at| sentence.is_mark(at, &[":"]));
    let labelled = |&colon: &usize| {
        sentence
            .hits
            .iter()
            .any(|hit| is_label(hit.sign) && hit.words.end <= colon && colon <= hit.words.end + 2)
    };
    colons.take(MOST).filter(labelled).count()
}

fn spanning<'a>(parts: impl Iterator<Item = &'a Range<usize>>) -> Range<usize> {
    parts.cloned().reduce(|all, part| all.start.min(part.start)..all.end.max(part.end)).unwrap_or(0..1)
}
