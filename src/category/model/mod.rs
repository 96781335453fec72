//! Two small learned models: whether a message sounds like marketing, and whether a sentence is a pitch.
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
/// A sentence withholds a pass when its score and the message's add up to more than this,
const TOGETHER: f32 = -1.4;
/// but never below the first of these, and always above the second.
const PITCH: (f32, f32) = (-0.4, 0.8);

pub struct Models {
    message: LinearModel,
    sentence: LinearModel,
}

/// What the models made of one message.
pub struct Prediction {
    score: f32,
    has_plain_evidence: bool,
    /// For each sentence, the words that sound most like a pitch, and their score.
    worst_passages: Vec<Option<(Range<usize>, f32)>>,
}

impl Models {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Models> = LazyLock::new(|| Models {
            message: LinearModel::parse(include_str!("message.txt")),
            sentence: LinearModel::parse(include_str!("sentence.txt")),
        });
        &BUILT_IN
    }

    /// `found` is the evidence in each sentence, and `weight` its total.
    pub fn predict(&self, sentences: &[Sentence], found: &[Option<Evidence>], weight: usize) -> Prediction {
        let worst_passages = sentences.iter().zip(found).map(|(sentence, evidence)| {
            features::of_passages(sentence, evidence.as_ref())
                .map(|(words, features)| (words, self.sentence.score(&features)))
                .max_by(|a, b| a.1.total_cmp(&b.1))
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

    /// The words of the sentence at this place that withhold a pass.
    pub fn pitch_in(&self, sentence: usize) -> Option<&Range<usize>> {
        let (words, score) = self.worst_passages[sentence].as_ref()?;
        (*score > (TOGETHER - self.score).clamp(PITCH.0, PITCH.1)).then_some(words)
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
