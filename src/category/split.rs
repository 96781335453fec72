//! Divides a mixed message into the part that is utility and the part that is not.

use std::ops::Range;

use super::sentences::{self, Sentence};
use super::tokens::{Gap, TokenKind};
use super::{Judgement, MessagePart, MessageText, UtilityVersion, Verdict, judge};

/// Finds the part of a message that could be sent as utility. That half is judged alone, without the
/// original's header, footer or buttons. When only those persuade, the marketing half is their words.
pub fn utility_version(message: &MessageText) -> UtilityVersion {
    let judgement = judge(message);
    match judgement.verdict {
        Verdict::Utility => UtilityVersion::Whole,
        Verdict::Authentication => UtilityVersion::None,
        Verdict::Marketing | Verdict::Unclear => {
            // Whole sentences make better drafts; clauses are for "It has shipped, and here is 10% off".
            let sentences = sentences::read(message);
            let split_at = |gap| split(message, &judgement, &pieces(&message.body, &sentences, gap));
            split_at(Gap::Break).or_else(|| split_at(Gap::Comma)).unwrap_or(UtilityVersion::None)
        }
    }
}

/// Cuts the whole body at each sentence, and at each gap within one that is at least `weakest`.
fn pieces(body: &str, sentences: &[Sentence], weakest: Gap) -> Vec<Range<usize>> {
    let mut cuts = vec![0];
    let mut previous_end = None;
    for sentence in sentences.iter().filter(|sentence| sentence.part == MessagePart::Body) {
        for (at, word) in sentence.words.iter().enumerate() {
            let token = &word.token;
            let follows_emoji = at > 0 && sentence.words[at - 1].token.kind == TokenKind::Emoji;
            let begins = at == 0 || token.gap == weakest || follows_emoji && weakest == Gap::Comma;
            if begins
                && let Some(end) = previous_end
                && let Some(between) = body.get(end..token.span.start)
            {
                // Opening marks such as "*" and "¡" go with the words that they open.
                let opening =
                    between.rsplit(char::is_whitespace).next().filter(|last| last.len() < between.len());
                cuts.push(token.span.start - opening.map_or(0, str::len));
            }
            previous_end = Some(token.span.end);
        }
    }
    cuts.push(body.len());
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn split(message: &MessageText, judgement: &Judgement, pieces: &[Range<usize>]) -> Option<UtilityVersion> {
    let objections = || judgement.reasons.iter().filter(|reason| reason.points_to != Verdict::Utility);
    let mut utility = String::new();
    let mut marketing = String::new();
    for piece in pieces {
        let is_objected_to = objections().any(|reason| {
            reason.part == MessagePart::Body && reason.span.start < piece.end && piece.start < reason.span.end
        });
        let half = if is_objected_to { &mut marketing } else { &mut utility };
        half.push_str(&message.body[piece.clone()]);
    }
    if marketing.is_empty() {
        let mut parts: Vec<_> =
            objections().filter_map(|reason| outside_body(message, reason.part)).collect();
        parts.dedup();
        marketing = parts.join("\n");
    }
    let half = MessageText { body: tidy(&utility), ..MessageText::default() };
    if marketing.is_empty() || judge(&half).verdict != Verdict::Utility {
        return None;
    }
    Some(UtilityVersion::Split { utility: half.body, marketing: tidy(&marketing) })
}

fn outside_body(message: &MessageText, part: MessagePart) -> Option<&str> {
    match part {
        MessagePart::Header => Some(&message.header),
        MessagePart::Body => None,
        MessagePart::Footer => Some(&message.footer),
        MessagePart::Button(at) => message.buttons.get(at).map(String::as_str),
        MessagePart::Link(at) => message.links.get(at).map(String::as_str),
    }
}

/// Closes a half that was cut at a comma.
fn tidy(half: &str) -> String {
    let half = half.trim();
    half.strip_suffix([',', ';']).map_or_else(|| half.to_owned(), |clause| format!("{clause}."))
}
