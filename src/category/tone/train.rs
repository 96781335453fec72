//! Trains the model on the project's examples. `HOLDOVER_RETRAIN=1 cargo test --lib category::tone` saves it.

use std::collections::BTreeMap;

use super::{Model, Passage, Stem, passages};
use crate::category::examples::{self, TRAINING};
use crate::category::sign::Force;
use crate::category::{Part, Verdict, evidence, reading};

const ROUNDS: usize = 20;
const STEP: f32 = 0.6;
/// Pulls each weight towards zero whenever it is used, so that no common word or trait decides alone.
const SHRINK: f32 = 0.005;
/// Smaller weights, in hundredths, hardly move a score and would swell the file.
const SMALLEST_KEPT: f32 = 12.0;

/// Passages of which at least one is a pitch, or one passage that is not.
struct Lesson {
    passages: Vec<Passage>,
    has_pitch: bool,
}

fn lessons() -> Vec<Lesson> {
    let mut lessons = Vec::new();
    for example in TRAINING.into_iter().flat_map(examples::parse) {
        let sentences = reading::read(&example.message);
        let all = sentences
            .iter()
            .flat_map(|at| passages(at, evidence::in_sentence(at).as_ref()).collect::<Vec<_>>());
        match example.label {
            Verdict::Utility => {
                lessons.extend(all.map(|one| Lesson { passages: vec![one], has_pitch: false }))
            }
            // When only a button persuades, the body has nothing to teach.
            Verdict::Marketing if !only_a_button_persuades(&sentences) => {
                lessons.push(Lesson { passages: all.collect(), has_pitch: true });
            }
            _ => {}
        }
    }
    lessons.retain(|lesson| !lesson.passages.is_empty());
    lessons
}

fn only_a_button_persuades(sentences: &[reading::Sentence]) -> bool {
    let mut persuading =
        sentences.iter().filter(|at| at.hits.iter().any(|hit| hit.sign.force() > Some(Force::Hint)));
    persuading.next().is_some_and(|first| matches!(first.part, Part::Button(_)))
}

impl Lesson {
    fn loudest(&self, model: &Model) -> (&Passage, f32) {
        self.passages
            .iter()
            .map(|passage| (passage, model.score(passage)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap()
    }
}

fn train(lessons: &mut [Lesson]) -> Model {
    let (mut model, mut random) = (Model::default(), fastrand::Rng::with_seed(131_049));
    for round in 0..ROUNDS {
        random.shuffle(lessons);
        let step = STEP * (1.0 - round as f32 / ROUNDS as f32);
        for lesson in &*lessons {
            // A mixed message does not say which sentence is the pitch, so the likeliest takes the blame.
            let (passage, score) = lesson.loudest(&model);
            let error = f32::from(lesson.has_pitch) - (1.0 + (-score).exp()).recip();
            for (feature, value) in &passage.features {
                let weight = model.weights.entry(*feature).or_default();
                *weight += step * (error * value - SHRINK * *weight);
            }
        }
    }
    model
}

fn to_text(model: &Model) -> String {
    let spell = |stem: Stem| String::from_utf8_lossy(&stem.0.to_le_bytes()).replace('\0', "");
    let named: BTreeMap<_, _> = model
        .weights
        .iter()
        .map(|(&(first, second), weight)| {
            (format!("{} {}", spell(first), spell(second)), (weight * 100.0).round())
        })
        .filter(|(_, hundredths)| hundredths.abs() >= SMALLEST_KEPT)
        .collect();
    named.iter().map(|(name, hundredths)| format!("{hundredths} {}\n", name.trim_end())).collect()
}

#[test]
fn the_shipped_weights_are_what_the_examples_teach() {
    let mut lessons = lessons();
    let text = to_text(&train(&mut lessons));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/category/tone/weights.txt");
    if std::env::var_os("HOLDOVER_RETRAIN").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    let (fresh, shipped) = (Model::parse(&text), Model::parse(&std::fs::read_to_string(path).unwrap()));
    // Near enough, not equal: a few new words in the vocabulary should not force a retraining.
    let drift: f32 =
        lessons.iter().map(|lesson| (lesson.loudest(&fresh).1 - lesson.loudest(&shipped).1).abs()).sum();
    let drift = drift / lessons.len() as f32;
    assert!(drift < 0.4, "scores drifted by {drift}: run this test with HOLDOVER_RETRAIN=1");
}
