//! Turns the signals in a message's sentences into a verdict and its reasons.

use std::cmp::Reverse;
use std::ops::Range;

use super::evidence::{self, ENOUGH, Evidence, SLIGHT};
use super::model::{Models, Prediction};
use super::sentences::{self, Sentence};
use super::signal::{Signal, Strength};
use super::tokens::TokenKind;
use super::{Judgement, MessagePart, MessageText, Verdict, VerdictReason, language};

const PASSCODE: &str = "A passcode belongs only in an authentication template.";
const LINK: &str = "A link to an offer or an app store makes the message marketing.";
const UNREADABLE: &str =
    "These words are in a language that the check cannot read, and could be promotional.";
const PITCH: &str = "This reads like a pitch, and Meta treats mixed content as marketing.";
const UNLIKE_SERVICE: &str = "Taken whole, this does not read like a plain update. Say what happened to which \
                              order, account or booking. Meta treats unclear content as marketing.";
const NO_EVIDENCE: &str = "Nothing shows that this is about the person's own order, account or booking, or is an \
                           essential notice. Meta treats unclear content as marketing.";

/// Without evidence, this many hints are marketing. A doubt counts as two.
const PLAINLY_MARKETING: usize = 3;

/// Judges which category a message reads as.
pub fn judge(message: &MessageText) -> Judgement {
    let sentences = sentences::read(message);
    let found: Vec<_> = sentences.iter().map(evidence::in_sentence).collect();
    let weight = evidence::total(&sentences, &found);
    let prediction = Models::built_in().predict(&sentences, &found, weight);
    // The models may find slight evidence enough, but only in text that they can read, with words to point at.
    let has_evidence = found.iter().any(Option::is_some)
        && (weight >= ENOUGH || weight >= SLIGHT && language::is_well_read(&sentences));
    let is_on_topic = has_evidence && prediction.is_service();

    let mut objections = Objections::default();
    for (at, sentence) in sentences.iter().enumerate() {
        objections.add_sentence(sentence, prediction.pitch_in(at));
    }
    for (at, link) in message.links.iter().enumerate() {
        objections.add_link(MessagePart::Link(at), link, 0..link.len());
    }

    let verdict = objections.verdict(weight, is_on_topic, &prediction);
    let mut reasons = objections.into_reasons(verdict);
    if verdict == Verdict::Unclear && !is_on_topic && (weight < ENOUGH || reasons.is_empty()) {
        let rule = if weight < ENOUGH { NO_EVIDENCE } else { UNLIKE_SERVICE };
        reasons.push(reason(Verdict::Unclear, MessagePart::Body, "", 0..0, rule));
    }
    if is_on_topic || weight >= ENOUGH {
        reasons.extend(support(&sentences, &found));
    }
    Judgement { verdict, reasons }
}

/// Everything that stands between a message and a pass.
#[derive(Default)]
struct Objections {
    passcodes: Vec<VerdictReason>,
    firm: Vec<VerdictReason>,
    unreadable: Vec<VerdictReason>,
    doubts: Vec<VerdictReason>,
    pitches: Vec<VerdictReason>,
    hints: Vec<VerdictReason>,
}

impl Objections {
    fn add_sentence(&mut self, sentence: &Sentence, pitch: Option<&Range<usize>>) {
        let about = |points_to, words: &Range<usize>, rule| {
            reason(points_to, sentence.part, sentence.text, sentence.span(words), rule)
        };
        for hit in persuasion(sentence) {
            let Signal::Persuades(aim, strength) = hit.signal else { continue };
            let list = match strength {
                Strength::Firm => &mut self.firm,
                Strength::Doubt => &mut self.doubts,
                Strength::Hint => &mut self.hints,
                Strength::Aside => continue,
            };
            list.push(about(Verdict::Marketing, &hit.words, aim.rule()));
        }
        if let Some(words) = sentence.signals(Signal::Passcode).next() {
            self.passcodes.push(about(Verdict::Authentication, words, PASSCODE));
        }
        if let Some(words) = language::unreadable(sentence) {
            self.unreadable.push(about(Verdict::Unclear, &words, UNREADABLE));
        } else if sentence.hits.iter().all(|hit| hit.signal.strength() < Some(Strength::Doubt))
            && let Some(words) = pitch
        {
            self.pitches.push(about(Verdict::Unclear, words, PITCH));
        }
        for link in sentence.words.iter().filter(|word| word.token.kind == TokenKind::Link) {
            self.add_link(sentence.part, sentence.text, link.token.span.clone());
        }
    }

    fn add_link(&mut self, part: MessagePart, text: &str, link: Range<usize>) {
        if let Some(span) = sentences::persuasion_in_link(&text[link.clone()]) {
            let span = link.start + span.start..link.start + span.end;
            self.firm.push(reason(Verdict::Marketing, part, text, span, LINK));
        }
    }

    fn verdict(&self, evidence: usize, is_on_topic: bool, prediction: &Prediction) -> Verdict {
        let is_objected_to = !self.doubts.is_empty() || !self.pitches.is_empty();
        let is_advertisement = self.doubts.len() * 2 + self.hints.len() >= PLAINLY_MARKETING
            || is_objected_to && prediction.is_advertisement();
        if !self.firm.is_empty() {
            Verdict::Marketing
        } else if !self.passcodes.is_empty() {
            Verdict::Authentication
        } else if !self.unreadable.is_empty() {
            Verdict::Unclear
        } else if evidence < ENOUGH && !is_on_topic && is_advertisement {
            Verdict::Marketing
        } else if is_on_topic && !is_objected_to {
            Verdict::Utility
        } else {
            Verdict::Unclear
        }
    }

    fn into_reasons(self, verdict: Verdict) -> Vec<VerdictReason> {
        let Self { firm, passcodes, unreadable, doubts, pitches, hints, .. } = self;
        let lists = match verdict {
            Verdict::Utility => return Vec::new(),
            Verdict::Authentication => return passcodes,
            Verdict::Marketing => vec![firm, doubts, hints, passcodes, unreadable, pitches],
            Verdict::Unclear => vec![unreadable, doubts, pitches, hints],
        };
        lists.into_iter().flatten().collect()
    }
}

/// Returns the sentence's persuading matches in order. Of those that overlap, the strongest and longest
/// stays.
fn persuasion<'a>(sentence: &'a Sentence) -> Vec<&'a sentences::Hit> {
    let mut hits: Vec<_> = sentence.hits.iter().filter(|hit| hit.signal.strength().is_some()).collect();
    hits.sort_by_key(|hit| (hit.words.start, Reverse(hit.signal.strength()), Reverse(hit.words.end)));
    hits.dedup_by(|later, kept| {
        let overlaps = later.words.start < kept.words.end;
        if overlaps && later.signal.strength() > kept.signal.strength() {
            *kept = *later;
        }
        overlaps
    });
    hits
}

/// Returns the evidence for utility, strongest first.
fn support(sentences: &[Sentence], found: &[Option<Evidence>]) -> Vec<VerdictReason> {
    let mut all: Vec<_> = sentences
        .iter()
        .zip(found)
        .filter_map(|(sentence, found)| Some((sentence, found.as_ref()?)))
        .collect();
    all.sort_by_key(|(_, evidence)| Reverse(evidence.weight));
    let mut reasons = Vec::new();
    for (sentence, evidence) in all {
        // The strongest is given even if it is slight.
        if evidence.weight < ENOUGH && !reasons.is_empty() {
            break;
        }
        let span = sentence.span(&evidence.words);
        reasons.push(reason(Verdict::Utility, sentence.part, sentence.text, span, evidence.notice.rule()));
    }
    reasons
}

fn reason(
    points_to: Verdict,
    part: MessagePart,
    text: &str,
    span: Range<usize>,
    rule: &str,
) -> VerdictReason {
    VerdictReason { points_to, part, words: text[span.clone()].to_owned(), span, rule: rule.to_owned() }
}
