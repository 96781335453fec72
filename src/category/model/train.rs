//! Trains the models on the project's examples. `HOLDOVER_RETRAIN=1 cargo test --lib category::model` saves them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::LinearModel;
use super::features::{self, Feature, FeatureKey, Features};
use crate::category::{
    MessagePart, Verdict,
    evidence::{self, ENOUGH, Evidence, SOLID},
    examples::{self, Example, SENTENCES, TEMPLATES},
    sentences,
    signal::{Signal, Strength},
};

const ROUNDS: usize = 20;
const STEP: f32 = 1.5;
/// The L2 penalty, which keeps any one rare word from deciding.
const SHRINK: f32 = 0.05;
/// Smaller weights, in hundredths, hardly move a score and would swell the files.
const SMALLEST_KEPT: f32 = 25.0;
/// A lone sentence says less about whole messages than a template does.
const LONE_SENTENCE: f32 = 0.3;
const BARE_UPDATE: f32 = 0.5;

/// Texts of which at least one is marketing, or one text that is not.
struct TrainingSample {
    /// Each text is a list of places in [`TrainingSet::features`], with their values.
    texts: Vec<Vec<(usize, f32)>>,
    is_marketing: bool,
    importance: f32,
}

/// All that one model learns from.
#[derive(Default)]
struct TrainingSet {
    features: FxHashMap<Feature, usize>,
    samples: Vec<TrainingSample>,
}

/// Builds the training sets of the message model and the sentence model.
fn training_sets(templates: impl Iterator<Item = Example>) -> [TrainingSet; 2] {
    let mut messages = TrainingSet::default();
    let mut pitches = TrainingSet::default();
    let lone = examples::parse(SENTENCES).map(|example| (example, LONE_SENTENCE));
    for (example, importance) in templates.map(|example| (example, 1.0)).chain(lone) {
        let sentences = sentences::read(&example.message);
        let found: Vec<_> = sentences.iter().map(evidence::in_sentence).collect();
        let whole = features::of_message(&sentences, evidence::total(&sentences, &found));
        let passages = sentences
            .iter()
            .zip(&found)
            .flat_map(|(sentence, evidence)| features::passages(sentence, evidence.as_ref()))
            .map(|passage| passage.features);
        if example.label != Verdict::Authentication {
            messages.add(bare_update(&sentences, &found), false, BARE_UPDATE);
        }
        match example.label {
            Verdict::Utility => {
                messages.add([whole], false, importance);
                for passage in passages {
                    pitches.add([passage], false, 1.0);
                }
            }
            // When only a button persuades, the body has nothing to teach.
            Verdict::Marketing if !only_a_button_persuades(&sentences) => {
                messages.add([whole], true, importance);
                pitches.add(passages, true, 1.0);
            }
            _ => {}
        }
    }
    [messages, pitches]
}

/// Returns the first plain update among several sentences, as a message of its own. Without these, the model
/// would blame "Your order has shipped" for the pitches that follow it in mixed examples.
fn bare_update(sentences: &[sentences::Sentence], found: &[Option<Evidence>]) -> Option<Features> {
    let is_update = |at: &usize| {
        let least = if *at == 0 { ENOUGH } else { SOLID };
        let sentence = &sentences[*at];
        sentences.len() > 1
            && found[*at].as_ref().is_some_and(|evidence| evidence.weight >= least)
            && sentence.has(Signal::State)
            && sentence.hits.iter().all(|hit| hit.signal.strength() < Some(Strength::Hint))
    };
    let alone = |at| {
        let sentence = &sentences[at..=at];
        features::of_message(sentence, evidence::total(sentence, &found[at..=at]))
    };
    (0..sentences.len()).find(is_update).map(alone)
}

fn only_a_button_persuades(sentences: &[sentences::Sentence]) -> bool {
    let mut persuading =
        sentences.iter().filter(|at| at.hits.iter().any(|hit| hit.signal.strength() > Some(Strength::Hint)));
    persuading.next().is_some_and(|first| matches!(first.part, MessagePart::Button(_)))
}

impl TrainingSet {
    fn add(&mut self, texts: impl IntoIterator<Item = Features>, is_marketing: bool, importance: f32) {
        let mut place = |(feature, value)| {
            let next = self.features.len();
            (*self.features.entry(feature).or_insert(next), value)
        };
        let texts: Vec<_> =
            texts.into_iter().map(|text| text.into_iter().map(&mut place).collect()).collect();
        if !texts.is_empty() {
            self.samples.push(TrainingSample { texts, is_marketing, importance });
        }
    }

    /// Runs stochastic gradient descent, and returns the text of a weights file.
    fn train(&mut self) -> String {
        let mut weights = vec![0.0; self.features.len()];
        let mut uses = vec![0.0; self.features.len()];
        for &(place, _) in self.samples.iter().flat_map(|sample| sample.texts.iter().flatten()) {
            uses[place] += 1.0;
        }
        let mut random = fastrand::Rng::with_seed(131_049);
        for round in 0..ROUNDS {
            random.shuffle(&mut self.samples);
            let step = STEP * (1.0 - round as f32 / ROUNDS as f32);
            for sample in &self.samples {
                let chances: Vec<_> = sample.texts.iter().map(|text| chance(&weights, text)).collect();
                let of_any = (1.0 - chances.iter().map(|chance| 1.0 - chance).product::<f32>()).max(1e-6);
                for (text, chance) in sample.texts.iter().zip(chances) {
                    // A mixed message does not say which sentence is the pitch, so each takes its share of blame.
                    let target = if sample.is_marketing { chance / of_any } else { 0.0 };
                    let error = (target - chance) * sample.importance;
                    for &(place, value) in text {
                        weights[place] += step * (error * value - SHRINK * weights[place] / uses[place]);
                    }
                }
            }
        }
        self.to_text(&weights)
    }

    fn to_text(&self, weights: &[f32]) -> String {
        let spell = |key: FeatureKey| String::from_utf8_lossy(&key.0.to_le_bytes()).replace('\0', "");
        let named: BTreeMap<_, _> = self
            .features
            .iter()
            .map(|(feature, &place)| (feature, (weights[place] * 100.0).round()))
            .filter(|(_, hundredths)| hundredths.abs() >= SMALLEST_KEPT)
            .map(|(&(first, second), hundredths)| (format!("{} {}", spell(first), spell(second)), hundredths))
            .collect();
        named.iter().map(|(name, hundredths)| format!("{hundredths} {}\n", name.trim_end())).collect()
    }

    /// Returns how far apart two weights files put the chance of marketing, on average.
    fn drift(&self, files: [&str; 2]) -> f32 {
        let [one, other] = files.map(|file| {
            let mut weights = vec![0.0; self.features.len()];
            for (feature, weight) in LinearModel::parse(file).weights {
                if let Some(&place) = self.features.get(&feature) {
                    weights[place] = weight;
                }
            }
            weights
        });
        let texts = self.samples.iter().flat_map(|sample| &sample.texts);
        let gaps = texts.clone().map(|text| (chance(&one, text) - chance(&other, text)).abs());
        gaps.sum::<f32>() / texts.count() as f32
    }
}

fn chance(weights: &[f32], text: &[(usize, f32)]) -> f32 {
    let score: f32 = text.iter().map(|&(place, value)| weights[place] * value).sum();
    (1.0 + (-score).exp()).recip()
}

#[test]
fn the_shipped_weights_are_what_the_examples_teach() {
    let training_sets = training_sets(TEMPLATES.into_iter().flat_map(examples::parse));
    for (mut set, name) in training_sets.into_iter().zip(["message.txt", "sentence.txt"]) {
        let path = format!("{}/src/category/model/{name}", env!("CARGO_MANIFEST_DIR"));
        let fresh = set.train();
        if std::env::var_os("HOLDOVER_RETRAIN").is_some() {
            std::fs::write(&path, &fresh).unwrap();
        }
        // Near enough, not equal: a few new words in the vocabulary should not force a retraining.
        let drift = set.drift([&fresh, &std::fs::read_to_string(&path).unwrap()]);
        assert!(drift < 0.04, "{name} has drifted by {drift}: run this test with HOLDOVER_RETRAIN=1");
    }
}
