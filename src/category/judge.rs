//! Turns the signals in a message's sentences into a verdict and its reasons.

use std::cmp::Reverse;
use std::ops::Range;

use super::evidence::{self, ENOUGH, Evidence, SLIGHT};
use super::model::{Models, Prediction};
use super::sentences::{self, Sentence};
use super::signal::{Aim, Signal, Strength};
use super::tokens::TokenKind;
use super::{Judgement, MessagePart, MessageText, Verdict, VerdictReason, language, mentions, passcode};

const LINK: &str = "A link to an offer or an app store makes the message marketing.";
const UNREADABLE: &str =
    "These words are in a language that the check cannot read, and could be promotional.";
const PITCH: &str = "This reads like a pitch, and Meta treats mixed content as marketing.";
const UNLIKE_SERVICE: &str = "Taken whole, this does not read like a plain update. Say what happened to which \
                              order, account or booking. Meta treats unclear content as marketing.";
const NO_EVIDENCE: &str = "Nothing shows that this is about the person's own order, account or booking, or is an \
                           essential notice. Meta treats unclear content as marketing.";

/// Judges which category a message reads as.
pub fn judge(message: &MessageText) -> Judgement {
    let sentences = sentences::read(message);
    let found: Vec<_> = sentences.iter().map(evidence::in_sentence).collect();
    let weight = evidence::total(&sentences, &found);
    let prediction = Models::built_in().predict(&sentences, &found, weight);
    let is_named = evidence::names_a_transaction(&sentences, &found);
    let is_a_record = is_named && weight >= ENOUGH;
    // The models may find slight evidence enough, but only in text that they can read.
    let has_evidence = is_a_record || is_named && weight >= SLIGHT && language::is_well_read(&sentences);
    let is_on_topic = has_evidence && prediction.is_service();

    // A message about nothing but its offer, as in "Your coupon is active", is no record that mentions one.
    let is_about_more = has_evidence && evidence::has_a_subject(&sentences) && !prediction.is_advertisement();

    let mut objections = Objections { passcodes: passcode::find(&sentences), ..Objections::default() };
    for (at, sentence) in sentences.iter().enumerate() {
        let may_only_mention = is_about_more && prediction.is_no_clear_pitch(at);
        objections.add_persuasion(sentence, may_only_mention);
        objections.add_sentence(sentence, prediction.pitch_in(at));
    }
    for (at, link) in message.links.iter().enumerate() {
        objections.add_link(MessagePart::Link(at), link, 0..link.len());
    }

    let verdict = objections.verdict(is_a_record, is_on_topic, &prediction);
    let mut missing = Vec::new();
    if !is_a_record && !is_on_topic {
        missing.push(about_the_whole(NO_EVIDENCE));
    } else if !is_on_topic && !objections.withhold_a_pass() {
        missing.push(about_the_whole(UNLIKE_SERVICE));
    }
    let mut reasons = objections.into_reasons(verdict, missing);
    if is_on_topic || is_a_record {
        reasons.extend(support(&sentences, &found));
    }
    Judgement { verdict, reasons }
}

fn about_the_whole(rule: &str) -> VerdictReason {
    VerdictReason::new(Verdict::Unclear, MessagePart::Body, "", 0..0, rule)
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
    /// The doubts that an advertisement would raise. Meta takes some quotes, welcomes and surveys as utility.
    selling_doubts: usize,
}

impl Objections {
    /// Where the sentence `may_only_mention` promotional words, they raise a doubt and no more.
    fn add_persuasion(&mut self, sentence: &Sentence, may_only_mention: bool) {
        for hit in persuasion(sentence) {
            let Signal::Persuades(aim, strength) = hit.signal else { continue };
            let list = match strength {
                Strength::Firm if may_only_mention && mentions::could_be_one(sentence, aim, &hit.words) => {
                    &mut self.doubts
                }
                Strength::Firm => &mut self.firm,
                Strength::Doubt => &mut self.doubts,
                Strength::Hint => &mut self.hints,
                Strength::Aside => continue,
            };
            list.push(sentence.reason(Verdict::Marketing, &hit.words, aim.rule()));
            if strength >= Strength::Doubt && !matches!(aim, Aim::Proposal | Aim::Welcome | Aim::Survey) {
                self.selling_doubts += 1;
            }
        }
    }

    fn add_sentence(&mut self, sentence: &Sentence, pitch: Option<&Range<usize>>) {
        if let Some(words) = language::unreadable(sentence) {
            self.unreadable.push(sentence.reason(Verdict::Unclear, &words, UNREADABLE));
        } else if sentence.hits.iter().all(|hit| hit.signal.strength() < Some(Strength::Doubt))
            && let Some(words) = pitch
        {
            self.pitches.push(sentence.reason(Verdict::Unclear, words, PITCH));
        }
        for link in sentence.words.iter().filter(|word| word.token.kind == TokenKind::Link) {
            self.add_link(sentence.part, sentence.text, link.token.span.clone());
        }
    }

    fn add_link(&mut self, part: MessagePart, text: &str, link: Range<usize>) {
        if let Some(span) = sentences::persuasion_in_link(&text[link.clone()]) {
            let span = link.start + span.start..link.start + span.end;
            self.firm.push(VerdictReason::new(Verdict::Marketing, part, text, span, LINK));
        }
    }

    fn withhold_a_pass(&self) -> bool {
        [&self.unreadable, &self.passcodes, &self.doubts, &self.pitches].iter().any(|list| !list.is_empty())
    }

    fn verdict(&self, is_a_record: bool, is_on_topic: bool, prediction: &Prediction) -> Verdict {
        if !self.firm.is_empty() {
            Verdict::Marketing
        } else if self.passcodes.iter().any(|reason| reason.points_to == Verdict::Authentication) {
            Verdict::Authentication
        } else if !self.unreadable.is_empty() {
            Verdict::Unclear
        } else if !is_a_record && !is_on_topic && self.add_up_to_marketing(prediction) {
            Verdict::Marketing
        } else if is_on_topic && !self.withhold_a_pass() {
            Verdict::Utility
        } else {
            Verdict::Unclear
        }
    }

    /// Returns whether words that only raise doubts are, taken together, clear persuasion.
    fn add_up_to_marketing(&self, prediction: &Prediction) -> bool {
        let sounds_promotional = self.selling_doubts > 0 || self.hints.len() > 1 && !self.pitches.is_empty();
        sounds_promotional && prediction.is_advertisement()
            || self.selling_doubts > 1 && !prediction.is_service()
    }

    /// Returns the reasons in the order of their weight. `missing` says what an unclear message lacks.
    fn into_reasons(self, verdict: Verdict, missing: Vec<VerdictReason>) -> Vec<VerdictReason> {
        let Self { firm, mut passcodes, unreadable, doubts, pitches, hints, .. } = self;
        let lists = match verdict {
            Verdict::Utility => return Vec::new(),
            Verdict::Authentication => return passcodes,
            Verdict::Marketing => {
                // Beside an offer, a code that may be a passcode is most likely its coupon.
                passcodes.retain(|reason| reason.points_to == Verdict::Authentication);
                vec![firm, doubts, hints, passcodes, unreadable, pitches]
            }
            Verdict::Unclear => vec![unreadable, passcodes, doubts, missing, pitches, hints],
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
        reasons.push(sentence.reason(Verdict::Utility, &evidence.words, evidence.notice.rule()));
    }
    reasons
}
