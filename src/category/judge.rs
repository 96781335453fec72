//! Turns a reading into a verdict and its reasons.

use std::cmp::Reverse;
use std::ops::Range;

use super::evidence::{self, ENOUGH, Evidence, SOLID};
use super::reading::{self, Sentence};
use super::sign::{Force, Sign};
use super::tokens::Kind;
use super::{Judgement, Message, Part, Reason, Verdict, language};

const PASSCODE: &str = "A passcode belongs only in an authentication template.";
const LINK: &str = "A link to an offer or an app store makes the message marketing.";
const UNREADABLE: &str =
    "These words are in a language that the check cannot read, and could be promotional.";
const STRAY: &str = "This is not plainly about the transaction, and Meta treats mixed content as marketing.";
const NO_EVIDENCE: &str = "Nothing shows that this is about the person's own order, account or booking, or is an \
                           essential notice. Meta treats unclear content as marketing.";

/// A sentence with this many ordinary words says something, and so has to be accounted for.
const SUBSTANTIAL: usize = 4;
/// Without evidence, this many hints are marketing. A doubt counts as two.
const PLAINLY_MARKETING: usize = 3;
/// More than one sentence of evidence can pay for: only a detailed record carries a stray remark.
const STRAY_COST: usize = 4;

pub fn judge(message: &Message) -> Judgement {
    let sentences = reading::read(message);
    let found: Vec<_> = sentences.iter().map(evidence::in_sentence).collect();
    let weight = evidence::total(&sentences, &found);
    let mut case = Objections::default();
    for (sentence, evidence) in sentences.iter().zip(&found) {
        case.add_sentence(sentence, evidence.as_ref());
    }
    for (at, link) in message.links.iter().enumerate() {
        case.add_link(Part::Link(at), link, 0..link.len());
    }

    let verdict = case.verdict(weight);
    let mut reasons = case.into_reasons(verdict);
    if weight >= ENOUGH {
        reasons.extend(support(&sentences, &found));
    } else if verdict == Verdict::Unclear {
        reasons.push(reason(Verdict::Unclear, Part::Body, "", 0..0, NO_EVIDENCE));
    }
    Judgement { verdict, reasons }
}

/// Everything that stands between a message and a pass.
#[derive(Default)]
struct Objections {
    passcodes: Vec<Reason>,
    firm: Vec<Reason>,
    unreadable: Vec<Reason>,
    doubts: Vec<Reason>,
    /// Sentences beside the point that have the sound of a pitch.
    strays: Vec<Reason>,
    hints: Vec<Reason>,
    /// Sentences beside the point that have not.
    caveats: Vec<Reason>,
    /// The evidence that the hints and caveats use up.
    cost: usize,
}

impl Objections {
    fn add_sentence(&mut self, sentence: &Sentence, evidence: Option<&Evidence>) {
        let about = |points_to, words: &Range<usize>, rule| {
            reason(points_to, sentence.part, sentence.text, sentence.span(words), rule)
        };
        let role = Role::of(sentence, evidence);
        for hit in persuasion(sentence) {
            let Sign::Persuades(aim, force) = hit.sign else { continue };
            let is_emoji = sentence.words[hit.words.start].token.kind == Kind::Emoji;
            let reason = about(Verdict::Marketing, &hit.words, aim.rule());
            match (force, role) {
                (Force::Firm, _) => self.firm.push(reason),
                (Force::Doubt, _) => self.doubts.push(reason),
                (Force::Aside, Role::Stray) => {
                    self.strays.push(about(Verdict::Unclear, &sentence.all(), STRAY))
                }
                (Force::Aside, _) => {}
                (Force::Hint, Role::Stray) if !is_emoji => self.doubts.push(reason),
                (Force::Hint, _) => {
                    self.cost += if role == Role::Related && !is_emoji { 2 } else { 1 };
                    self.hints.push(reason);
                }
            }
        }
        self.strays.dedup_by(|a, b| (a.part, &a.span) == (b.part, &b.span));
        if let Some(words) = sentence.signs(Sign::Passcode).next() {
            self.passcodes.push(about(Verdict::Authentication, words, PASSCODE));
        }
        if let Some(words) = language::unreadable(sentence) {
            self.unreadable.push(about(Verdict::Unclear, &words, UNREADABLE));
        } else if role == Role::Stray && !sentence.hits.iter().any(|hit| is_businesslike(hit.sign)) {
            self.cost += 1;
            self.caveats.push(about(Verdict::Unclear, &sentence.all(), STRAY));
        }
        for link in sentence.words.iter().filter(|word| word.token.kind == Kind::Link) {
            self.add_link(sentence.part, sentence.text, link.token.span.clone());
        }
    }

    fn add_link(&mut self, part: Part, text: &str, link: Range<usize>) {
        if let Some(span) = reading::persuasion_in_link(&text[link.clone()]) {
            let span = link.start + span.start..link.start + span.end;
            self.firm.push(reason(Verdict::Marketing, part, text, span, LINK));
        }
    }

    fn verdict(&self, evidence: usize) -> Verdict {
        let soft_signs = self.doubts.len() * 2 + self.hints.len();
        if !self.firm.is_empty() {
            Verdict::Marketing
        } else if !self.passcodes.is_empty() {
            Verdict::Authentication
        } else if !self.unreadable.is_empty() {
            Verdict::Unclear
        } else if evidence < ENOUGH && soft_signs >= PLAINLY_MARKETING {
            Verdict::Marketing
        } else if self.doubts.is_empty() && evidence >= ENOUGH + self.cost + self.strays.len() * STRAY_COST {
            Verdict::Utility
        } else {
            Verdict::Unclear
        }
    }

    fn into_reasons(self, verdict: Verdict) -> Vec<Reason> {
        let Self { firm, passcodes, unreadable, doubts, strays, hints, caveats, .. } = self;
        let lists = match verdict {
            Verdict::Utility => return Vec::new(),
            Verdict::Authentication => return passcodes,
            Verdict::Marketing => vec![firm, doubts, hints, passcodes, unreadable, strays],
            Verdict::Unclear => vec![unreadable, doubts, strays, hints, caveats],
        };
        lists.into_iter().flatten().collect()
    }
}

/// What a sentence is doing in the message, which sets how much a hint in it matters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// A plain update, a field, a courtesy or an exclamation.
    Expected,
    /// It touches on a transaction, as an advertisement might too.
    Related,
    Stray,
}

impl Role {
    fn of(sentence: &Sentence, evidence: Option<&Evidence>) -> Self {
        let weight = evidence.map_or(0, |evidence| evidence.weight);
        let words =
            sentence.words.iter().filter(|word| word.token.kind == Kind::Word && !word.is_value).count();
        let asks = sentence.is_question() && words > 1;
        let is_label = matches!(sentence.part, Part::Header | Part::Footer | Part::Button(_));
        if weight >= SOLID {
            Self::Expected
        } else if weight >= ENOUGH || asks && sentence.has(Sign::Subject) {
            Self::Related
        } else if is_label
            || sentence.has(Sign::Routine)
            || evidence::fields(sentence) > 0
            || words < SUBSTANTIAL && !asks
        {
            Self::Expected
        } else {
            Self::Stray
        }
    }
}

fn is_businesslike(sign: Sign) -> bool {
    matches!(sign, Sign::Subject | Sign::Thing | Sign::State | Sign::Detail | Sign::Harmless)
}

/// The sentence's persuading matches in order. Of those that overlap, the strongest and longest stands.
fn persuasion<'a>(sentence: &'a Sentence) -> Vec<&'a reading::Hit> {
    let mut hits: Vec<_> = sentence.hits.iter().filter(|hit| hit.sign.force().is_some()).collect();
    hits.sort_by_key(|hit| (hit.words.start, Reverse(hit.sign.force()), Reverse(hit.words.end)));
    hits.dedup_by(|later, kept| {
        let overlaps = later.words.start < kept.words.end;
        if overlaps && later.sign.force() > kept.sign.force() {
            *kept = *later;
        }
        overlaps
    });
    hits
}

/// The evidence for utility, strongest first.
fn support(sentences: &[Sentence], found: &[Option<Evidence>]) -> Vec<Reason> {
    let mut all: Vec<_> =
        sentences.iter().zip(found).filter_map(|(at, found)| Some((at, found.as_ref()?))).collect();
    all.sort_by_key(|(_, evidence)| Reverse(evidence.weight));
    let telling =
        all.iter().enumerate().take_while(|(rank, (_, evidence))| *rank == 0 || evidence.weight >= ENOUGH);
    telling
        .map(|(_, (sentence, evidence))| {
            let span = sentence.span(&evidence.words);
            reason(Verdict::Utility, sentence.part, sentence.text, span, evidence.notice.rule())
        })
        .collect()
}

fn reason(points_to: Verdict, part: Part, text: &str, span: Range<usize>, rule: &str) -> Reason {
    Reason { points_to, part, words: text[span.clone()].to_owned(), span, rule: rule.to_owned() }
}
