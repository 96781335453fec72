//! How times, people, tables and problems read in the commands' text output.

use std::io::{self, IsTerminal};

use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthStr;

use crate::{
    client::{self, columns::Aligner},
    domain::{
        records::Content,
        types::{Address, Time},
    },
    protocol::{
        client::Client,
        holds::Moment,
        problem::{Problem, ProblemSeverity},
    },
    text::{safe, span},
};

/// The present, in the service's zone.
pub struct LocalClock {
    pub now: Time,
    pub zone: TimeZone,
}

impl LocalClock {
    pub fn of(client: &Client) -> Self {
        Self { now: client::now(), zone: client.welcome.timezone.0.clone() }
    }

    /// Writes a time as `9 Nov 09:00 IST`.
    pub fn local(&self, at: Time) -> String {
        at.local(&self.zone)
    }

    /// Writes a time as `in 3h 05m`, `now` or `12s ago`.
    pub fn distance(&self, at: Time) -> String {
        match at - self.now {
            ahead @ 2.. => format!("in {}", span(ahead)),
            -1..=1 => "now".into(),
            behind => format!("{} ago", span(-behind)),
        }
    }

    /// Writes a time as `9 Nov 09:00 IST (in 3h 05m)`.
    pub fn time_and_distance(&self, at: Time) -> String {
        format!("{} ({})", self.local(at), self.distance(at))
    }

    pub fn timeline(&self, moments: &[Moment]) -> Vec<String> {
        let row =
            |moment: &Moment| [self.local(moment.at), or_dash(moment.campaign.as_ref()), moment.text.clone()];
        titled("Timeline", table(moments.iter().map(row)))
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

pub fn person(address: Option<&Address>) -> String {
    address.map_or_else(|| "unknown person".into(), Address::to_string)
}

/// Lines rows up in columns that are all set to the left. A heading is just the first row.
pub fn table(rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> Vec<String> {
    aligned(&mut Aligner::default(), rows)
}

/// Lines rows up with this aligner. Each cell is made safe first, since that can change its width.
pub fn aligned(aligner: &mut Aligner, rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> Vec<String> {
    let safe_cells = |row: &[String]| row.iter().map(|cell| safe(cell).into_owned()).collect();
    aligner.align(rows.into_iter().map(|row| safe_cells(row.as_ref())).collect())
}

/// A long table that comes a page at a time.
pub struct PagedTable<const N: usize> {
    /// This is taken by the first page that has rows.
    heading: Option<[String; N]>,
    aligner: Aligner,
}

impl<const N: usize> PagedTable<N> {
    pub fn new(heading: [&str; N]) -> Self {
        Self { heading: Some(heading.map(String::from)), aligner: Aligner::default() }
    }

    /// Returns the lines of the next page.
    pub fn page(&mut self, rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
        let mut rows: Vec<_> = rows.into_iter().collect();
        if !rows.is_empty()
            && let Some(heading) = self.heading.take()
        {
            rows.insert(0, heading);
        }
        aligned(&mut self.aligner, rows)
    }
}

/// Labelled values, to be shown in two columns.
#[derive(Default)]
pub struct FactList(Vec<[String; 2]>);

impl FactList {
    pub fn add(&mut self, label: &str, value: impl ToString) {
        self.0.push([label.to_owned(), value.to_string()]);
    }

    /// Adds a value, or nothing if it is absent.
    pub fn add_optional(&mut self, label: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(label, value);
        }
    }

    /// Adds the items with commas between them, or nothing if there are none.
    pub fn add_list(&mut self, label: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        if !items.is_empty() {
            self.add(label, items.join(", "));
        }
    }

    pub fn lines(&self) -> Vec<String> {
        table(&self.0)
    }
}

/// Returns a blank line, a title and the lines indented. With no lines, it returns nothing.
pub fn titled(title: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let body: Vec<_> = lines.into_iter().map(|line| format!("  {line}")).collect();
    if body.is_empty() {
        return body;
    }
    let mut section = vec![String::new(), title.to_owned()];
    section.extend(body);
    section
}

/// Returns where sentences wrap. They wrap only on a terminal, so that a script can search for a phrase.
pub fn width() -> usize {
    if io::stdout().is_terminal()
        && let Ok((columns, _rows)) = crossterm::terminal::size()
    {
        return usize::from(columns).clamp(40, 100);
    }
    usize::MAX
}

/// Breaks a sentence between words.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Sets a message off with a bar, so that it cannot pass for our own words.
pub fn message(content: &Content) -> Vec<String> {
    content.lines().into_iter().map(|line| format!("| {line}")).collect()
}

/// Returns a line for each problem, and below it a line for its cure.
pub fn problems(problems: &[Problem]) -> Vec<String> {
    let mut lines = Vec::new();
    for problem in problems {
        let mark = match problem.severity {
            ProblemSeverity::Danger => "DANGER",
            ProblemSeverity::Warning => "warning",
            ProblemSeverity::Note => "note",
        };
        lines.push(format!("{mark:9}{}", problem.what));
        if !problem.cure.is_empty() {
            lines.push(format!("{:9}{}", "", problem.cure));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_cells_on_screen() {
        let rows = [["你好", "a"], ["x", "\x1b"]].map(|row| row.map(String::from));
        assert_eq!(table(rows), ["你好  a", "x     \\u001b"]);
    }
}
