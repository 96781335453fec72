//! A small learned model of whether a sentence sounds like a pitch.
//!
//! It catches what no vocabulary lists, such as "Our cafe next door is worth a look" after an update. It can only
//! withhold a pass. It never grants one, and never calls a message marketing.

#[cfg(test)]
mod train;

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Part;
use super::evidence::{self, ENOUGH, Evidence, SOLID};
use super::reading::Sentence;
use super::sign::{Force, Sign};
use super::tokens::{Gap, Kind};

/// Fewer words than this have no tone.
const FEWEST_WORDS: usize = 3;
const STEM_LETTERS: usize = 5;
/// About what one word of a short sentence counts for.
const TRAIT_VALUE: f32 = 0.3;

/// The opening letters of a word, or the name of a trait, as UTF-8 padded with zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stem(u128);

impl Stem {
    pub fn of(word: &str) -> Self {
        Self::whole(word.char_indices().nth(STEM_LETTERS).map_or(word, |(end, _)| &word[..end]))
    }

    fn whole(text: &str) -> Self {
        let mut bytes = [0; 16];
        let fits = (0..=bytes.len()).rev().find_map(|end| text.get(..end)).unwrap_or_default();
        bytes[..fits.len()].copy_from_slice(fits.as_bytes());
        Self(u128::from_le_bytes(bytes))
    }
}

/// One stem, or two in a row.
type Feature = (Stem, Stem);

/// A sentence or a clause, as the model sees it.
struct Passage {
    words: Range<usize>,
    features: Vec<(Feature, f32)>,
}

/// Logistic regression: a passage's score is the log-odds that it is a pitch.
#[derive(Default)]
struct Model {
    weights: FxHashMap<Feature, f32>,
}

impl Model {
    /// Reads lines of a weight in hundredths and one or two stems.
    fn parse(text: &str) -> Self {
        let line = |line: &str| {
            let mut fields = line.split(' ');
            let hundredths: i16 = fields.next()?.parse().ok()?;
            let feature = (Stem::whole(fields.next()?), Stem::whole(fields.next().unwrap_or_default()));
            Some((feature, f32::from(hundredths) / 100.0))
        };
        Self { weights: text.lines().filter_map(line).collect() }
    }

    fn score(&self, passage: &Passage) -> f32 {
        passage.features.iter().filter_map(|(feature, value)| Some(self.weights.get(feature)? * value)).sum()
    }
}

/// The words of the sentence that sound most like a pitch, and their score.
pub fn loudest(sentence: &Sentence, evidence: Option<&Evidence>) -> Option<(Range<usize>, f32)> {
    static MODEL: LazyLock<Model> = LazyLock::new(|| Model::parse(include_str!("weights.txt")));
    let scored = passages(sentence, evidence).map(|passage| (passage.words.clone(), MODEL.score(&passage)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The sentence, and apart from it any long clause after its evidence, which would otherwise shelter there.
fn passages(sentence: &Sentence, evidence: Option<&Evidence>) -> impl Iterator<Item = Passage> {
    let end = sentence.words.len();
    let tail = evidence.filter(|evidence| evidence.weight >= ENOUGH).and_then(|evidence| {
        let starts = evidence.words.end..end.saturating_sub(FEWEST_WORDS + 1);
        starts.into_iter().find(|&at| sentence.words[at].token.gap == Gap::Comma)
    });
    let whole = passage(sentence, 0..end, evidence.map_or(0, |evidence| evidence.weight));
    whole.into_iter().chain(tail.and_then(|start| passage(sentence, start..end, 0)))
}

fn passage(sentence: &Sentence, words: Range<usize>, weight: usize) -> Option<Passage> {
    let all = &sentence.words[words.clone()];
    let spelt = all.iter().filter(|word| word.token.kind == Kind::Word && !word.is_value).count();
    if spelt + usize::from(sentence.is_question()) < FEWEST_WORDS || matches!(sentence.part, Part::Button(_))
    {
        return None;
    }
    let (value, none) = (Stem::whole("#"), Stem::default());
    let mut features = Vec::with_capacity(all.len() * 2 + 12);
    let mut previous = Stem::whole("^");
    for word in all.iter().filter(|word| word.token.kind != Kind::Emoji) {
        let stem = if word.is_value || word.token.kind == Kind::Link { value } else { word.stem };
        // A name of three words reads as the one placeholder that it filled.
        if stem != previous {
            features.extend([((stem, none), 0.0), ((previous, stem), 0.0)]);
        }
        previous = stem;
    }
    let share = (features.len() as f32).sqrt().recip();
    features.iter_mut().for_each(|(_, value)| *value = share);
    features.extend(traits(sentence, &words, weight).map(|name| ((Stem::whole(name), none), TRAIT_VALUE)));
    Some(Passage { words, features })
}

/// What the vocabulary found, which carries what is learned in one language over to the others.
fn traits(sentence: &Sentence, words: &Range<usize>, weight: usize) -> impl Iterator<Item = &'static str> {
    let signs = || sentence.hits.iter().filter(|hit| words.contains(&hit.words.start)).map(|hit| hit.sign);
    let has = |wanted| signs().any(|sign| sign == wanted);
    let count = |force| signs().filter(|sign| sign.force() == Some(force)).count();
    let asides = count(Force::Aside);
    [
        ("[any]", true),
        ("[aside]", asides > 0),
        ("[asides]", asides > 1),
        ("[hint]", count(Force::Hint) > 0),
        ("[routine]", has(Sign::Routine)),
        ("[subject]", has(Sign::Subject)),
        ("[state]", has(Sign::State)),
        ("[change]", has(Sign::Change)),
        ("[detail]", has(Sign::Detail)),
        ("[harmless]", has(Sign::Harmless)),
        ("[field]", evidence::fields(sentence) > 0),
        ("[enough]", weight >= ENOUGH),
        ("[impersonal]", weight > 1 && !has(Sign::Own) && !sentence.words.iter().any(|word| word.is_value)),
        ("[solid]", weight >= SOLID),
    ]
    .into_iter()
    .filter_map(|(name, holds)| holds.then_some(name))
}
