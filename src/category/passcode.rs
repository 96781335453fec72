//! Finds a passcode, even one that is not called by that name.

use super::sentences::Sentence;
use super::signal::Signal;
use super::{Verdict, VerdictReason, evidence};

const PASSCODE: &str = "A passcode belongs only in an authentication template.";
const MAY_BE_A_PASSCODE: &str = "This may be a passcode, which belongs only in an authentication template. If it \
                                 is a reference, say what it refers to.";

/// Among this many `label: value` lines, a code is one more field of the record.
const FIELDS_OF_A_RECORD: usize = 3;

/// Returns the words that give a passcode. They point to `Unclear` when the code could be a mere reference.
pub fn find(sentences: &[Sentence]) -> Vec<VerdictReason> {
    let reasons = |signal, points_to, rule| {
        let first_in = |sentence: &Sentence| {
            let words = sentence.signals(signal).next()?;
            Some(sentence.reason(points_to, words, rule))
        };
        sentences.iter().filter_map(first_in).collect::<Vec<_>>()
    };
    let named = reasons(Signal::Passcode, Verdict::Authentication, PASSCODE);
    if !named.is_empty() {
        return named;
    }
    if sentences.iter().any(|sentence| sentence.has(Signal::Secrecy)) {
        return reasons(Signal::Code, Verdict::Authentication, PASSCODE);
    }
    if sentences.iter().map(evidence::fields).sum::<usize>() >= FIELDS_OF_A_RECORD {
        return Vec::new();
    }
    reasons(Signal::Code, Verdict::Unclear, MAY_BE_A_PASSCODE)
}
