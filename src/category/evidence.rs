//! Weighs what shows that a message is about the person's own transaction, or is an essential notice.

use std::ops::Range;

use super::sentences::Sentence;
use super::signal::{Notice, Signal};
use super::tokens::{Gap, LetterCase, TokenKind};

/// The least weight that can pass, and then only when the message reads as service beyond doubt.
pub const SLIGHT: usize = 2;
/// The weight at which a message is plainly about a transaction.
pub const ENOUGH: usize = 3;
/// The weight of a sentence that is on topic beyond doubt. None reaches it without a state or a notice.
pub const SOLID: usize = 4;
/// More evidence than this proves no more.
const MOST: usize = 8;

/// The best evidence in one sentence.
pub struct Evidence {
    pub weight: usize,
    pub notice: Notice,
    pub words: Range<usize>,
    /// The words say which transaction or notice this is.
    is_named: bool,
}

/// Returns the weight of all the sentences together, given what [`in_sentence`] found in each.
pub fn total(sentences: &[Sentence], found: &[Option<Evidence>]) -> usize {
    let weights = found.iter().flatten().map(|evidence| evidence.weight);
    let best = weights.clone().max().unwrap_or(0);
    let anywhere = |signal| anywhere(sentences, signal);
    let fields: usize = sentences.iter().map(fields).sum();
    let names_a_matter = anywhere(Signal::Subject) || anywhere(Signal::State);
    let is_particular = || sentences.iter().map(values).sum::<usize>() >= ENOUGH;
    let from_other_sentences = weights.filter(|&weight| weight > 1).count().saturating_sub(1).min(2);
    let from_fields = if names_a_matter { fields.min(2) } else { fields.min(4) / 2 };
    let is_spread_out =
        best < ENOUGH && anywhere(Signal::Subject) && (anywhere(Signal::State) || is_particular());
    (best + from_other_sentences + from_fields + usize::from(is_spread_out)).min(MOST)
}

/// Returns the sentence's best evidence, if it has any.
pub fn in_sentence(sentence: &Sentence) -> Option<Evidence> {
    if !sentence.is_prose() {
        return None;
    }
    let values = values(sentence);
    let notices = sentence.hits.iter().filter_map(|hit| match hit.signal {
        Signal::Topic(notice) => {
            Some(Evidence { weight: SLIGHT, notice, words: hit.words.clone(), is_named: true })
        }
        Signal::Notice(notice) => {
            Some(Evidence { weight: SOLID + 1, notice, words: hit.words.clone(), is_named: true })
        }
        _ => None,
    });
    // "Here's your receipt" has the shape of an imperative, so a noun for a transaction always counts.
    let is_imperative = is_bare_imperative(sentence);
    let counts = |signal| signal == Signal::Subject || signal == Signal::Thing && !is_imperative;
    let nouns = sentence.hits.iter().filter(|hit| counts(hit.signal));
    let about_nouns = nouns.take(MOST * 2).map(|hit| about(sentence, &hit.words, hit.signal, values));
    let all = without_noun(sentence, values).into_iter().chain(about_nouns).chain(notices);
    let rank = |evidence: &Evidence| {
        (evidence.is_named, evidence.weight, evidence.notice != Notice::Transaction, evidence.words.len())
    };
    all.filter(|evidence| evidence.weight > 0).max_by_key(rank)
}

/// Returns whether the message says which transaction it is about. Placeholders, dates and a greeting add
/// weight to a transaction, but "Reminder: {{1}} on {{2}}" could be about anything.
pub fn names_a_transaction(sentences: &[Sentence], found: &[Option<Evidence>]) -> bool {
    let is_reported = anywhere(sentences, Signal::State) || sentences.iter().map(fields).sum::<usize>() > 1;
    let has_a_noun =
        anywhere(sentences, Signal::Subject) || is_reported && anywhere(sentences, Signal::Thing);
    found.iter().flatten().any(|evidence| evidence.is_named || has_a_noun)
}

/// Returns whether the message has a noun for a transaction, or a notice that needs none.
pub fn has_a_subject(sentences: &[Sentence]) -> bool {
    let mut hits = sentences.iter().flat_map(|sentence| &sentence.hits);
    hits.any(|hit| matches!(hit.signal, Signal::Subject | Signal::Notice(_)))
}

fn anywhere(sentences: &[Sentence], signal: Signal) -> bool {
    sentences.iter().any(|sentence| sentence.is_prose() && sentence.has(signal))
}

/// Returns whether the sentence only tells the person what to do, as "Start your course" does.
fn is_bare_imperative(sentence: &Sentence) -> bool {
    // An article, as in "il tuo ordine", is shorter than any verb.
    const SHORTEST_VERB: usize = 3;
    let [verb, next, ..] = sentence.words.as_slice() else { return false };
    let could_be_a_verb = verb.letters >= SHORTEST_VERB && !verb.is_value && next.token.gap == Gap::Space;
    could_be_a_verb
        && sentence.signals(Signal::Own).next().is_some_and(|own| own.start == 1)
        && !sentence.has(Signal::State)
        && values(sentence) == 0
}

/// A noun counts for more when it is the person's, has a reference, and something has happened to it.
fn about(sentence: &Sentence, noun: &Range<usize>, signal: Signal, values: usize) -> Evidence {
    let elsewhere =
        |signal| sentence.signals(signal).find(|words| words.start >= noun.end || words.end <= noun.start);
    let own = sentence.signals(Signal::Own).find(|own| own.start <= noun.end && noun.start < own.end + 4);
    let reference = reference(sentence, noun.end);
    let state = elsewhere(Signal::State);
    let change = elsewhere(Signal::Change);
    let is_subject = signal == Signal::Subject;
    let identity = usize::from(is_subject) + usize::from(own.is_some()) + usize::from(reference.is_some());
    let other_values = values.saturating_sub(usize::from(reference.is_some()));
    let weight = match (state, change) {
        (Some(_), _) => (identity + 2 + other_values.min(1)).min(SOLID + 1),
        (None, Some(_)) => (identity + 1 + other_values.min(2).max(usize::from(own.is_some()))).min(ENOUGH),
        (None, None) if identity > 0 => (identity + other_values.min(1)).min(ENOUGH),
        (None, None) => other_values.min(1),
    };
    let is_named = weight >= SLIGHT;
    let parts = [Some(noun), own, reference.as_ref(), state.or(change)];
    Evidence { weight, notice: Notice::Transaction, words: spanning(parts.into_iter().flatten()), is_named }
}

/// Weighs a sentence such as "Your spectacles were dispatched", since no list has every noun.
fn without_noun(sentence: &Sentence, values: usize) -> Option<Evidence> {
    let own = sentence.signals(Signal::Own).next();
    let (weight, verb, is_named) = match sentence.signals(Signal::State).next() {
        Some(state) => {
            let is_owned = own.is_some_and(|own| own.start < state.start);
            ((1 + 2 * usize::from(is_owned) + values.min(2)).min(SOLID), state, is_owned)
        }
        None => {
            let owned = own?.end..own?.end + 5;
            (
                1 + values.min(2),
                sentence.signals(Signal::Change).find(|change| owned.contains(&change.start))?,
                false,
            )
        }
    };
    Some(Evidence {
        weight,
        notice: Notice::Transaction,
        words: spanning(own.into_iter().chain([verb])),
        is_named,
    })
}

/// Counts the particulars in the sentence, such as dates and amounts. A greeted name is not one.
pub fn values(sentence: &Sentence) -> usize {
    let is_value = |at: usize| at > 0 && sentence.words[at].is_value;
    let goes_on = |at: usize| is_value(at - 1) && sentence.words[at].token.kind == TokenKind::Word;
    let is_greeted = |at| sentence.signals(Signal::Neutral).any(|words| words.contains(&at));
    sentence.all().filter(|&at| is_value(at) && !goes_on(at)).take(MOST).filter(|&at| !is_greeted(at)).count()
}

/// Finds the value in "order {{1}}" or "order no.: HT-2291", given where the noun ends.
pub fn reference(sentence: &Sentence, after: usize) -> Option<Range<usize>> {
    let leads_on =
        |at| sentence.is_colon(at) || sentence.signals(Signal::Marker).any(|marker| marker.contains(&at));
    let at = (after..after + 4).find(|&at| !leads_on(at))?;
    let word = sentence.words.get(at)?;
    (word.is_value && (word.token.case != LetterCase::Title || at > after)).then_some(at..at + 1)
}

/// Counts the `label: value` pairs that belong in a record.
pub fn fields(sentence: &Sentence) -> usize {
    const LONGEST_LINE: usize = 5;
    let is_label = |signal| {
        matches!(signal, Signal::Detail | Signal::Subject | Signal::Thing | Signal::Marker | Signal::State)
    };
    let labelled = |&value: &usize| {
        sentence
            .hits
            .iter()
            .any(|hit| is_label(hit.signal) && hit.words.end <= value && value <= hit.words.end + 2)
    };
    let last = sentence.words.len() - 1;
    let pairs = (1..last).filter(|&at| sentence.is_colon(at)).take(MOST).filter(labelled).count();
    // A short line that ends in a figure needs only one of the two, a colon or a known label.
    let is_line = (1..LONGEST_LINE).contains(&last)
        && sentence.words[last].token.kind == TokenKind::Value
        && (labelled(&last) || (1..last).any(|at| sentence.is_colon(at)));
    pairs.max(usize::from(is_line))
}

fn spanning<'a>(parts: impl Iterator<Item = &'a Range<usize>>) -> Range<usize> {
    parts.cloned().reduce(|all, part| all.start.min(part.start)..all.end.max(part.end)).unwrap_or(0..1)
}
