//! A message or a sentence as the models see it: pieces of its words, and what the vocabulary found.

use std::ops::Range;

use crate::category::{
    evidence::{self, ENOUGH, Evidence},
    sentences::{Hit, Sentence, Word},
    signal::{Signal, Strength},
    tokens::{Gap, LetterCase, TokenKind},
};

/// A passage with fewer words than this is not scored.
const FEWEST_WORDS: usize = 3;
/// The most words in a name, counting the "Hi" or the emoji before it.
const LONGEST_NAME: usize = 5;
const STEM_LETTERS: usize = 5;
const ENDING_LETTERS: usize = 3;
/// What a finding of the vocabulary counts for. The vocabulary was written to fit the examples, so with a
/// larger share the models would trust it more than new text deserves.
const MESSAGE_TRAIT: f32 = 0.06;
const SENTENCE_TRAIT: f32 = 0.08;
/// The value of the feature that every text has.
const BIAS: f32 = 0.3;

/// A piece of a word, or the name of a trait, as up to 16 bytes of UTF-8 padded with zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FeatureKey(pub u128);

impl FeatureKey {
    pub fn of(text: &str) -> Self {
        let mut bytes = [0; 16];
        let fits = (0..=bytes.len()).rev().find_map(|end| text.get(..end)).unwrap_or_default();
        bytes[..fits.len()].copy_from_slice(fits.as_bytes());
        Self(u128::from_le_bytes(bytes))
    }
}

/// One key, or two.
pub type Feature = (FeatureKey, FeatureKey);
/// A sparse feature vector.
pub type Features = Vec<(Feature, f32)>;

/// The pieces of a word. The stem carries its meaning, and the ending its tense or mood.
#[derive(Debug)]
pub struct WordForms {
    whole: FeatureKey,
    stem: FeatureKey,
    ending: FeatureKey,
}

impl WordForms {
    pub fn of(word: &str) -> Self {
        let stem = word.char_indices().nth(STEM_LETTERS).map_or(word.len(), |(end, _)| end);
        let ending = word.char_indices().nth_back(ENDING_LETTERS - 1).map_or(0, |(start, _)| start);
        Self {
            whole: FeatureKey::of(word),
            stem: FeatureKey::of(&word[..stem]),
            ending: FeatureKey::of(&word[ending..]),
        }
    }
}

/// Returns the features of a whole message, whose evidence has this `weight`.
pub fn of_message(sentences: &[Sentence], weight: usize) -> Features {
    let mut pieces = Vec::new();
    let mut traits = Vec::new();
    for sentence in sentences {
        add_pieces(sentence, sentence.all(), &mut pieces);
        add_traits(sentence, &sentence.all(), &mut traits);
    }
    traits.extend(count("[evidence]", weight));
    traits.extend(count("[fields]", sentences.iter().map(evidence::fields).sum::<usize>().min(3)));
    traits.extend(count("[values]", sentences.iter().map(evidence::values).sum::<usize>().min(4)));
    weigh(pieces, traits, MESSAGE_TRAIT)
}

/// Some words of a sentence that are scored together.
pub struct Passage {
    pub words: Range<usize>,
    pub features: Features,
}

/// Returns the sentence as a passage. A long clause after its evidence is a second passage, since a pitch
/// could otherwise hide there.
pub fn passages(sentence: &Sentence, evidence: Option<&Evidence>) -> impl Iterator<Item = Passage> {
    let end = sentence.words.len();
    let whole = passage(sentence, 0..end, evidence.map_or(0, |evidence| evidence.weight));
    let mut tail = None;
    if let Some(evidence) = evidence
        && evidence.weight >= ENOUGH
    {
        let mut starts = evidence.words.end..end.saturating_sub(FEWEST_WORDS + 1);
        let start = starts.find(|&at| sentence.words[at].token.gap == Gap::Comma);
        tail = start.and_then(|start| passage(sentence, start..end, 0));
    }
    [whole, tail].into_iter().flatten()
}

fn passage(sentence: &Sentence, words: Range<usize>, weight: usize) -> Option<Passage> {
    let spelt = words
        .clone()
        .filter(|&at| sentence.words[at].token.kind == TokenKind::Word && !is_filled_in(sentence, at))
        .count();
    if spelt + usize::from(sentence.is_question()) < FEWEST_WORDS || !sentence.is_prose() {
        return None;
    }
    let mut pieces = Vec::new();
    let mut traits = Vec::new();
    add_pieces(sentence, words.clone(), &mut pieces);
    add_traits(sentence, &words, &mut traits);
    traits.extend(count("[evidence]", weight));
    traits.extend(count("[fields]", evidence::fields(sentence).min(1)));
    Some(Passage { words, features: weigh(pieces, traits, SENTENCE_TRAIT) })
}

fn add_pieces(sentence: &Sentence, words: Range<usize>, pieces: &mut Vec<Feature>) {
    let value = FeatureKey::of("#");
    let none = FeatureKey::default();
    let mut previous = FeatureKey::of("^");
    for at in words {
        let Word { token, forms, .. } = &sentence.words[at];
        if token.kind == TokenKind::Emoji {
            pieces.push((forms.whole, none));
            continue;
        }
        let stem = if is_filled_in(sentence, at) { value } else { forms.stem };
        // A name of three words reads as the one placeholder that it filled.
        if stem != value {
            pieces.extend([
                (stem, none),
                (FeatureKey::of("="), forms.whole),
                (FeatureKey::of("-"), forms.ending),
            ]);
        }
        if stem != previous {
            pieces.push((previous, stem));
        }
        previous = stem;
    }
}

/// Returns whether the word is a value, or is capitalised as "Summer Dress" would be in the place of one.
fn is_filled_in(sentence: &Sentence, at: usize) -> bool {
    let word = &sentence.words[at];
    let is_name = || {
        let before = at.saturating_sub(LONGEST_NAME);
        let after = (at + LONGEST_NAME).min(sentence.words.len());
        // Capitals on every word of a long sentence mark no names.
        let is_among_prose = sentence.words[before..after]
            .iter()
            .any(|word| word.token.case == LetterCase::Lower && word.token.kind != TokenKind::Emoji);
        // Hits are in the order of their first words.
        let place = |word| sentence.hits.partition_point(|hit| hit.words.start < word);
        let is_finding = sentence.hits[place(before)..place(at + 1)].iter().any(|hit| {
            matches!(hit.signal, Signal::Subject | Signal::State | Signal::Notice(_))
                && hit.words.contains(&at)
        });
        let opens = sentence.words[before..at].iter().all(|word| word.token.kind == TokenKind::Emoji);
        !opens && !is_finding && (is_among_prose || sentence.words.len() <= LONGEST_NAME)
    };
    word.is_value || word.token.kind == TokenKind::Link || word.token.case == LetterCase::Title && is_name()
}

/// Adds what the vocabulary found, which carries what is learned in one language over to the others.
fn add_traits(sentence: &Sentence, words: &Range<usize>, traits: &mut Vec<Feature>) {
    const COUNTED: [(&str, usize); 12] = [
        ("[aside]", 4),
        ("[hint]", 2),
        ("[routine]", 3),
        ("[notice]", 1),
        ("[topic]", 2),
        ("[subject]", 2),
        ("[thing]", 1),
        ("[state]", 2),
        ("[change]", 1),
        ("[own]", 1),
        ("[detail]", 2),
        ("[harmless]", 1),
    ];
    let is_in_a_name =
        |hit: &Hit| hit.signal.strength().is_some() && hit.words.clone().all(|at| is_filled_in(sentence, at));
    for (name, most) in COUNTED {
        let hits = sentence.hits.iter().filter(|hit| words.contains(&hit.words.start));
        let mut starts: Vec<_> = hits
            .filter(|hit| trait_of(hit.signal) == Some(name) && !is_in_a_name(hit))
            .map(|hit| hit.words.start)
            .collect();
        starts.dedup();
        traits.extend(count(name, starts.len().min(most)));
    }
}

/// Stronger persuasion decides without the models, which must learn to spot a pitch that has none.
fn trait_of(signal: Signal) -> Option<&'static str> {
    Some(match signal {
        Signal::Persuades(_, Strength::Aside) => "[aside]",
        Signal::Persuades(_, Strength::Hint) => "[hint]",
        Signal::Routine => "[routine]",
        Signal::Notice(_) => "[notice]",
        Signal::Topic(_) => "[topic]",
        Signal::Subject => "[subject]",
        Signal::Thing => "[thing]",
        Signal::State => "[state]",
        Signal::Change => "[change]",
        Signal::Own => "[own]",
        Signal::Detail => "[detail]",
        Signal::Harmless => "[harmless]",
        _ => return None,
    })
}

/// Encodes a number below ten as the features "at least one", "at least two" and so on.
fn count(name: &str, number: usize) -> impl Iterator<Item = Feature> + use<> {
    let name = FeatureKey::of(name);
    (b'1'..=b'9').take(number).map(move |digit| (name, FeatureKey(digit.into())))
}

/// Each feature counts once. The pieces share a fixed length, so that long and short texts score alike.
fn weigh(mut pieces: Vec<Feature>, mut traits: Vec<Feature>, trait_value: f32) -> Features {
    for list in [&mut pieces, &mut traits] {
        list.sort_unstable();
        list.dedup();
    }
    let share = (pieces.len() as f32).sqrt().recip();
    let pieces = pieces.into_iter().map(|piece| (piece, share));
    let traits = traits.into_iter().map(|found| (found, trait_value));
    pieces.chain(traits).chain([((FeatureKey::of("[any]"), FeatureKey::default()), BIAS)]).collect()
}
