//! How the things that several screens show are put into words.

use std::ops::Range;

use super::{Text, key_advice::with_keys, muted, strong, styled};
use crate::{
    category::{Judgement, MessagePart, Verdict},
    client::holds,
    domain::{
        records::{Content, HoldState},
        types::{Address, HOUR, MINUTE},
    },
    protocol::{
        holds::HoldRow,
        problem::{Problem, ProblemSeverity},
    },
    text::span,
    tui::theme::StyleRole,
};

pub fn person(recipient: Option<&Address>) -> String {
    recipient.map_or_else(|| "unknown".to_owned(), Address::to_string)
}

/// Returns a person's number, with their name if it is given.
pub fn named(recipient: Option<&Address>, name: &str) -> Text {
    let number = strong(person(recipient));
    if name.is_empty() { number } else { number + " " + Text::from(name).cut(30) }
}

/// Formats a time left, coarsely at a distance so that a screen of timers is mostly still: `23h 10m`, `42m`,
/// `4m 59s`.
pub fn countdown(seconds: i64) -> String {
    match seconds.max(0) {
        s if s >= HOUR => span(s),
        s if s >= 5 * MINUTE => format!("{}m", s / MINUTE),
        s if s >= MINUTE => format!("{}m {:02}s", s / MINUTE, s % MINUTE),
        s => format!("{s}s"),
    }
}

/// Returns a progress bar, which is full only when `done` has reached `whole`.
pub fn bar(done: u64, whole: u64, width: usize, role: StyleRole) -> Text {
    let filled = (done.min(whole) * width as u64).checked_div(whole).map_or(width, |filled| filled as usize);
    styled(role, "━".repeat(filled)) + muted("─".repeat(width - filled))
}

/// Returns one line of an upright bar, counted from the bottom. The bar of `peak` is `eighths` of a line tall.
pub fn bar_slice(value: u64, peak: u64, eighths: usize, level: usize) -> &'static str {
    const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
    let height = (value * eighths as u64).div_ceil(peak.max(1)) as usize;
    EIGHTHS[height.saturating_sub(8 * level).min(8)]
}

pub fn sparkline(values: &[u32]) -> String {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = u64::from(values.iter().copied().max().unwrap_or(0).max(1));
    values.iter().map(|&value| LEVELS[(u64::from(value) * 7).div_ceil(peak) as usize]).collect()
}

/// Returns a labelled line of a detail pane.
pub fn fact(label: &str, value: impl Into<Text>) -> Text {
    (muted(label).padded(9) + " ").then(value)
}

/// Sets a kind of thing apart from what is said about it.
pub fn labelled(kind: Text, text: &str) -> Text {
    if text.is_empty() { kind } else { kind + muted(" · ") + text }
}

pub fn state_of(hold: &HoldRow) -> Text {
    if holds::is_by_file(hold) { holds::BY_FILE.into() } else { state(hold.state) }
}

pub fn state(state: HoldState) -> Text {
    let role = match state {
        HoldState::Held => StyleRole::Text,
        HoldState::Approved | HoldState::Sent => StyleRole::Accent,
        HoldState::Recovered | HoldState::Delivered => StyleRole::Ok,
        HoldState::Blocked | HoldState::Unknown | HoldState::CappedAgain => StyleRole::Warn,
        HoldState::Failed => StyleRole::Danger,
        HoldState::Dismissed | HoldState::Expired => StyleRole::Muted,
    };
    // To a marketer, "blocked" would mean that the customer had blocked the business.
    let name = if state == HoldState::Blocked { "can't retry" } else { state.name() };
    styled(role, name.replace('_', " "))
}

pub fn severity(severity: ProblemSeverity) -> StyleRole {
    match severity {
        ProblemSeverity::Danger => StyleRole::Danger,
        ProblemSeverity::Warning => StyleRole::Warn,
        ProblemSeverity::Note => StyleRole::Text,
    }
}

pub fn problem(problem: &Problem) -> [Text; 2] {
    let role = severity(problem.severity);
    let sign = if problem.severity == ProblemSeverity::Note { "· " } else { "! " };
    [styled(role, sign).then(styled(role, &problem.what)), Text::from("  ").then(with_keys(&problem.cure))]
}

pub fn verdict(verdict: Verdict) -> Text {
    let (role, sign) = match verdict {
        Verdict::Utility => (StyleRole::Ok, '✓'),
        Verdict::Unclear => (StyleRole::Warn, '?'),
        Verdict::Marketing | Verdict::Authentication => (StyleRole::Danger, '✗'),
    };
    styled(role, format!("{sign} {}", verdict.name()))
}

/// Returns the verdict, and up to `reasons` of the reasons for it.
pub fn judgement(judgement: &Judgement, reasons: usize) -> Vec<Text> {
    let deciding = judgement.reasons.iter().filter(|reason| reason.points_to == judgement.verdict);
    let mut reasons = deciding.take(reasons).map(|reason| match reason.words.as_str() {
        "" => Text::from(&reason.rule),
        words => strong(format!("\"{words}\"")) + ": " + &reason.rule,
    });
    let first = verdict(judgement.verdict) + "  " + reasons.next().unwrap_or_default();
    [fact("Check", first)].into_iter().chain(reasons.map(|reason| fact("", reason))).collect()
}

/// Returns the bytes of one part that keep a message from being utility.
pub fn objections(judgement: &Judgement, part: MessagePart) -> Vec<Range<usize>> {
    if judgement.verdict == Verdict::Utility {
        return Vec::new();
    }
    let against =
        judgement.reasons.iter().filter(|reason| reason.part == part && reason.points_to != Verdict::Utility);
    against.map(|reason| reason.span.clone()).collect()
}

/// Flags parts of `line`, which starts at byte `start` of the text that `flagged` refers to.
pub fn flag(line: &str, start: usize, flagged: &[Range<usize>]) -> Text {
    let is_flagged = |index: usize| flagged.iter().any(|range| range.contains(&(start + index)));
    let chars: Vec<_> = line.char_indices().map(|(index, c)| (is_flagged(index), c)).collect();
    let runs = chars.chunk_by(|a, b| a.0 == b.0).map(|run| {
        styled(
            if run[0].0 { StyleRole::Flagged } else { StyleRole::Text },
            String::from_iter(run.iter().map(|c| c.1)),
        )
    });
    Text::join(runs, Text::default())
}

/// Returns a message as its recipient sees it, with the words that `judgement` objects to flagged.
pub fn message(content: &Content, judgement: Option<&Judgement>) -> Vec<Text> {
    let part = |text: &str, part: MessagePart| {
        let flagged = judgement.map(|judgement| objections(judgement, part)).unwrap_or_default();
        let mut start = 0;
        let mut lines = Vec::new();
        for line in text.split_inclusive('\n') {
            lines.push(flag(line.trim_end(), start, &flagged));
            start += line.len();
        }
        lines
    };
    let mut lines = Vec::from_iter(content.media_line().map(muted));
    lines.extend(part(&content.header, MessagePart::Header));
    lines.extend(part(&content.body, MessagePart::Body));
    lines.extend(content.extras.iter().flat_map(|extra| extra.lines()).map(Text::from));
    lines.extend(part(&content.footer, MessagePart::Footer));
    for (index, button) in content.buttons.iter().enumerate() {
        let label = Text::join(part(&button.label, MessagePart::Button(index)), " ");
        lines.push(muted("[") + label + muted("] ") + muted(button.target().unwrap_or_default()));
    }
    lines.into_iter().map(Text::quoted).collect()
}

/// Turns one of the service's phrases into a sentence, with keys in place of its commands.
pub fn sentence(phrase: &str) -> String {
    let phrase = with_keys(phrase);
    let mut chars = phrase.trim().chars();
    let first = chars.next().map(|first| first.to_uppercase().to_string()).unwrap_or_default();
    first + chars.as_str() + if phrase.trim().ends_with(['.', '?', '!']) { "" } else { "." }
}
