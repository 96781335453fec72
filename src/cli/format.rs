//! How times, people, messages and problems read in the commands' text output.

use std::io::{self, IsTerminal};

use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthStr;

use super::output::Columns;
use crate::{
    domain::{
        address::Address,
        template::Content,
        time::{Time, span},
    },
    protocol::{
        client::Client,
        holds::Moment,
        status::{Problem, Severity},
    },
};

/// The present, in the service's zone.
pub struct Clock {
    pub now: Time,
    pub zone: TimeZone,
}

impl Clock {
    pub fn of(client: &Client) -> Self {
        Self { now: crate::client::now(), zone: client.welcome.timezone.0.clone() }
    }

    pub fn local(&self, at: Time) -> String {
        at.local(&self.zone)
    }

    /// `in 3h 05m`, `now` or `12s ago`.
    pub fn distance(&self, at: Time) -> String {
        match at - self.now {
            ahead @ 2.. => format!("in {}", span(ahead)),
            -1..=1 => "now".into(),
            behind => format!("{} ago", span(-behind)),
        }
    }

    /// `9 Nov 09:00 IST (in 3h 05m)`.
    pub fn both(&self, at: Time) -> String {
        format!("{} ({})", self.local(at), self.distance(at))
    }

    pub fn timeline(&self, moments: &[Moment]) -> Vec<String> {
        let row =
            |moment: &Moment| [self.local(moment.at), or_dash(moment.campaign.as_ref()), moment.text.clone()];
        titled("Timeline", Columns::new().align(moments.iter().map(row)))
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

pub fn person(address: Option<&Address>) -> String {
    address.map_or_else(|| "unknown person".into(), Address::to_string)
}

/// Labelled values in two columns, without those that are absent.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<String> {
    Columns::new().align(facts.into_iter().filter_map(|(label, value)| Some([label.to_owned(), value?])))
}

/// A blank line, a title and indented lines; or nothing, when there are none.
pub fn titled(title: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let lines: Vec<_> = lines.into_iter().map(|line| format!("  {line}")).collect();
    if lines.is_empty() { lines } else { [vec![String::new(), title.to_owned()], lines].concat() }
}

/// Where sentences wrap: on a terminal only, so that a script can search for a phrase.
pub fn width() -> usize {
    let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    size.map_or(usize::MAX, |(columns, _)| usize::from(columns).clamp(40, 100))
}

/// Breaks a sentence between words.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Set off by a bar, so that a message cannot pass for our own words.
pub fn message(content: &Content) -> impl Iterator<Item = String> {
    content.lines().into_iter().map(|line| format!("| {line}"))
}

pub fn problems(problems: &[Problem]) -> impl Iterator<Item = String> {
    problems.iter().flat_map(|problem| {
        let mark = match problem.severity {
            Severity::Danger => "DANGER",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        let cure = (!problem.cure.is_empty()).then(|| format!("{:9}{}", "", problem.cure));
        [format!("{mark:9}{}", problem.what)].into_iter().chain(cure)
    })
}
