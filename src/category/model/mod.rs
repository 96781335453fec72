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

use super::evidence::{ENOUGH, Evidence};
use super::sentences::Sentence;
pub use features::WordForms;
use features::{Feature, FeatureKey, Features};

// Scores are log-odds of marketing. A wrong pass costs more than a wrong refusal, so these lean to refusing.

/// A message with plain evidence must score below this.
const SERVICE: f32 = -0.3;
/// One with slight evidence must score below this.
const SURELY_SERVICE: f32 = -1.1;
/// Above this, a message without evidence is marketing rather than unclear.
const ADVERTISEMENT: f32 = 2.5;
/// A sentence withholds a pass when its score and the message's add up to more than this.
const TOGETHER: f32 = -1.4;
/// Whatever the message scores, a sentence below this is no pitch.
const NEVER_A_PITCH: f32 = -0.4;
/// Whatever the message scores, a sentence above this is a pitch.
const ALWAYS_A_PITCH: f32 = 0.8;

/// The message model and the sentence model.
pub struct Models {
    message: LinearModel,
    sentence: LinearModel,
}

/// What the models made of one message.
pub struct Prediction {
    score: f32,
    has_plain_evidence: bool,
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
            has_plain_evidence: weight >= ENOUGH,
            worst_passages: worst_passages.collect(),
        }
    }
}

impl Prediction {
    pub fn is_service(&self) -> bool {
        self.score < if self.has_plain_evidence { SERVICE } else { SURELY_SERVICE }
    }

    pub fn is_advertisement(&self) -> bool {
        self.score > ADVERTISEMENT
    }

    /// Returns the words that withhold a pass, in the sentence with this index.
    pub fn pitch_in(&self, sentence: usize) -> Option<&Range<usize>> {
        let worst = self.worst_passages[sentence].as_ref()?;
        let threshold = (TOGETHER - self.score).clamp(NEVER_A_PITCH, ALWAYS_A_PITCH);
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
