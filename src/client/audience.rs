//! Checking an audience, writing it out, and saying what the check found.

use std::io::{self, Write};

use crate::{
    domain::reports::audience::{PreflightRules, RowAdvice, SkipReason},
    files::{Audience, AudienceEntry, Cell, CsvWriter, FileError, Style},
    protocol::{
        Fault,
        audience::{Preflight, PreflightSummary},
        client::Caller,
        intake::CHUNK,
    },
    text::{count, counted},
};

/// The columns that are added to each row.
const ADDED: [&str; 3] = ["verdict", "reason", "score"];

pub fn verdict(advice: &RowAdvice) -> &'static str {
    if advice.skip.is_some() { "skip" } else { "send" }
}

/// Has the service judge an audience, and hands `take` each part of it with the advice for its rows.
pub fn check<E: From<Fault> + From<FileError>>(
    audience: &mut Audience,
    rules: &PreflightRules,
    service: &mut impl Caller,
    mut take: impl FnMut(Vec<AudienceEntry>, &[RowAdvice]) -> Result<(), E>,
) -> Result<PreflightSummary, E> {
    let mut summary = PreflightSummary::default();
    loop {
        let entries = audience.by_ref().take(CHUNK).collect::<Result<Vec<_>, _>>()?;
        if entries.is_empty() {
            return Ok(summary);
        }
        let rows = entries.iter().map(|entry| entry.person.clone()).collect();
        let page = service.call(Preflight { first: summary.rows == 0, rules: rules.clone(), rows })?;
        take(entries, &page.advice)?;
        summary = page.summary;
    }
}

/// Writes the audience again as CSV, with or without the advice.
pub struct AudienceWriter<W: Write> {
    writer: CsvWriter<W>,
    /// How many of the file's own columns are written.
    kept: usize,
    phone_column: Option<usize>,
    has_advice: bool,
}

impl<W: Write> AudienceWriter<W> {
    pub fn new(out: W, audience: &Audience, style: Style, has_advice: bool) -> io::Result<Self> {
        let headers: Vec<&str> = audience.headers().iter().map(String::as_str).collect();
        // An earlier run's advice gives way to this one's.
        let kept = headers.strip_suffix(&ADDED).unwrap_or(&headers);
        let clashes =
            |header: &str| has_advice && ADDED.iter().any(|added| header.eq_ignore_ascii_case(added));
        let mut titles = Vec::new();
        for header in kept {
            titles.push(if clashes(header) { format!("original_{header}") } else { (*header).to_owned() });
        }
        if has_advice {
            titles.extend(ADDED.map(String::from));
        }
        let all = titles.iter().map(String::as_str);
        let writer = CsvWriter::new(out, style, all)?;
        Ok(Self { writer, kept: kept.len(), phone_column: audience.phone_column(), has_advice })
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finish()
    }

    pub fn row(&mut self, entry: &AudienceEntry, advice: &RowAdvice) -> io::Result<()> {
        let own = (0..self.kept).map(|column| match &entry.person.recipient {
            Some(recipient) if self.phone_column == Some(column) => Cell::Address(recipient),
            _ => Cell::Text(entry.cells.get(column)),
        });
        if !self.has_advice {
            return self.writer.row(own);
        }
        let score = advice.score.map(|score| score.to_string()).unwrap_or_default();
        let added = [verdict(advice), advice.skip.map_or("", SkipReason::name), &score];
        self.writer.row(own.chain(added.map(Cell::Text)))
    }
}

/// Says what to expect from an audience that has some rows, ending with the totals.
pub fn conclusions(summary: &PreflightSummary) -> Vec<String> {
    let share = |known: u64| known * 100 / summary.rows.max(1);
    let mut lines = vec![format!(
        "History is known for {}% of the rows and consent for {}%. Someone we know nothing of is sent to.",
        share(summary.history_known),
        share(summary.consent_known),
    )];
    lines.push(match summary.expected_reach {
        Some(reach) => format!("Expected reach, from this account's history: {}.", count(reach)),
        None => "This account has too little history to expect a reach.".into(),
    });
    lines.extend(summary.expected_cost.iter().map(|cost| format!("Estimated cost: {cost}.")));
    let skip = summary.rows.saturating_sub(summary.send);
    lines.push(format!(
        "{}: send {}, skip {}.",
        counted(summary.rows, "row", "rows"),
        count(summary.send),
        count(skip)
    ));
    lines
}
