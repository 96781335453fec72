//! Reads a message as one of Meta's utility families, which takes more than one sentence at a time.
//!
//! "How can I help?" opens a sales chat, unless the person asked for support. "Tell us what you think" is a
//! general survey, unless another sentence names the visit.

use super::evidence;
use super::sentences::{Hit, Sentence};
use super::signal::{Aim, Notice, Signal, Strength};

/// Adds the notices that span sentences, and drops the doubts that the message's family explains.
pub fn apply(sentences: &mut [Sentence]) {
    tie_survey(sentences);
    let explained = explained_aims(sentences);
    for hit in sentences.iter_mut().flat_map(|sentence| &mut sentence.hits) {
        if let Signal::Persuades(aim, Strength::Hint | Strength::Doubt) = hit.signal
            && explained.contains(&aim)
        {
            hit.signal = Signal::Routine;
        }
    }
}

/// A request for an opinion is a feedback notice when the message says which order or visit it is about.
fn tie_survey(sentences: &mut [Sentence]) {
    let asks = sentences.iter().any(|sentence| sentence.has(Signal::Opinion));
    if !asks || !sentences.iter().any(names_an_occasion) {
        return;
    }
    for Hit { signal, .. } in sentences.iter_mut().flat_map(|sentence| &mut sentence.hits) {
        if *signal == Signal::Opinion {
            *signal = Signal::Notice(Notice::Feedback);
        }
    }
}

fn names_an_occasion(sentence: &Sentence) -> bool {
    // Looking for a reference after every noun of an endless sentence would be slow.
    const MOST_NOUNS: usize = 8;
    let mut subjects = sentence.signals(Signal::Subject).take(MOST_NOUNS);
    let has_a_reference = subjects.any(|noun| evidence::reference(sentence, noun.end).is_some());
    let is_an_update = sentence.has(Signal::Subject) && sentence.has(Signal::State);
    sentence.is_prose() && (sentence.has(Signal::Occasion) || has_a_reference || is_an_update)
}

/// Returns the aims whose doubtful words are ordinary in this message.
fn explained_aims(sentences: &[Sentence]) -> Vec<Aim> {
    let mut aims = Vec::new();
    for sentence in sentences.iter().filter(|sentence| sentence.is_prose()) {
        for hit in &sentence.hits {
            if let Signal::Notice(notice) = hit.signal {
                aims.extend(notice.explains());
            }
        }
    }
    aims.sort_unstable();
    aims.dedup();
    aims
}
