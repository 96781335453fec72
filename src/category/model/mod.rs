//! Two logistic regressions: one tells whether a message reads as marketing, and one whether a sentence is a
//! pitch.
//!
//! The first knows a service message by more than the vocabulary lists. The second catches "Our cafe next door
//! is worth a look" after an update, which a long record would otherwise drown out.

mod features;
#[cfg(test)]
mod train;

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::evidence::{ENOUGH, Evidence, SOLID};
use super::sentences::Sentence;
pub use features::WordForms;
use features::{Feature, FeatureKey, Features};

// Scores are log-odds of marketing. A wrong pass costs more than a wrong refusal, so these lean to refusing.

/// Above this, a message that sounds promotional is marketing rather than unclear.
const ADVERTISEMENT: f32 = 2.0;
/// Above this, a sentence's promotional words are taken to mean what they say.
const CLEAR_PITCH: f32 = 1.0;

/// The scores that a message must stay under to pass.
struct Limits {
    message: f32,
    /// A sentence withholds a pass when its score and the message's add up to more than this.
    together: f32,
    /// Whatever the message scores, a sentence below this is no pitch.
    never_a_pitch: f32,
    /// Whatever the message scores, a sentence above this is a pitch.
    always_a_pitch: f32,
}

impl Limits {
    /// The weaker the evidence, the surer the models must be.
    fn for_evidence(weight: usize) -> Self {
        let plain = Self { message: 0.0, together: -1.4, never_a_pitch: -0.4, always_a_pitch: 0.8 };
        match weight {
            SOLID.. => Self { message: 0.4, together: -0.7, never_a_pitch: -0.1, always_a_pitch: 1.4 },
            ENOUGH => plain,
            _ => Self { message: -0.6, ..plain },
        }
    }
}

/// The message model and the sentence model.
pub struct Models {
    message: LinearModel,
    sentence: LinearModel,
}

/// What the models made of one message.
pub struct Prediction {
    score: f32,
    limits: Limits,
    /// For each sentence, this has the passage that reads most like a pitch.
    worst_passages: Vec<Option<ScoredPassage>>,
}

struct ScoredPassage {
    words: Range<usize>,
    score: f32,
}

impl Models {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Models> = LazyLock::new(|| Models {
            message: LinearModel::parse(include_str!("message.txt")),
            sentence: LinearModel::parse(include_str!("sentence.txt")),
        });
        &BUILT_IN
    }

    /// Scores a message and its sentences. `found` is the evidence in each sentence, and `weight` is its
    /// total.
    pub fn predict(&self, sentences: &[Sentence], found: &[Option<Evidence>], weight: usize) -> Prediction {
        let worst_passages = sentences.iter().zip(found).map(|(sentence, evidence)| {
            features::passages(sentence, evidence.as_ref())
                .map(|passage| ScoredPassage {
                    score: self.sentence.score(&passage.features),
                    words: passage.words,
                })
                .max_by(|a, b| a.score.total_cmp(&b.score))
        });
        Prediction {
            score: self.message.score(&features::of_message(sentences, weight)),
            limits: Limits::for_evidence(weight),
            worst_passages: worst_passages.collect(),
        }
    }
}

impl Prediction {
    pub fn is_service(&self) -> bool {
        self.score < self.limits.message
    }

    pub fn is_advertisement(&self) -> bool {
        self.score > ADVERTISEMENT
    }

    /// Returns whether the sentence with this index was scored, and could be something other than a pitch.
    pub fn is_no_clear_pitch(&self, sentence: usize) -> bool {
        self.worst_passages[sentence].as_ref().is_some_and(|worst| worst.score < CLEAR_PITCH)
    }

    /// Returns the words that withhold a pass, in the sentence with this index.
    pub fn pitch_in(&self, sentence: usize) -> Option<&Range<usize>> {
        let worst = self.worst_passages[sentence].as_ref()?;
        let Limits { together, never_a_pitch, always_a_pitch, .. } = self.limits;
        let threshold = (together - self.score).clamp(never_a_pitch, always_a_pitch);
        (worst.score > threshold).then_some(&worst.words)
    }
}

/// A logistic regression.
struct LinearModel {
    weights: FxHashMap<Feature, f32>,
}

impl LinearModel {
    /// Reads lines of a weight in hundredths and one or two keys.
    fn parse(text: &str) -> Self {
        let line = |line: &str| {
            let mut fields = line.split(' ');
            let hundredths: i16 = fields.next()?.parse().ok()?;
            let feature = (FeatureKey::of(fields.next()?), FeatureKey::of(fields.next().unwrap_or_default()));
            Some((feature, f32::from(hundredths) / 100.0))
        };
        Self { weights: text.lines().filter_map(line).collect() }
    }

    fn score(&self, features: &Features) -> f32 {
        features.iter().filter_map(|(feature, value)| Some(self.weights.get(feature)? * value)).sum()
    }
}
