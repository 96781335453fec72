//! Checking an audience before a send, and saving the people to send to.

use std::path::Path;

use super::{
    CountryField, FIELD_NAMES, Form, FormProgress, Pager,
    file_fields::{cannot_write, create, full_path, open_input, parse_path},
};
use crate::{
    client::audience::{self, AudienceWriter},
    domain::reports::audience::{PreflightRules, SkipReason},
    files::{Audience, ReadOptions, Rejected, Style},
    protocol::{Fault, audience::PreflightSummary},
    text::count,
    tui::{
        session::ConsoleSession,
        ui::{Choice, Fields, Text, ok, words::fact},
    },
};

pub fn check_audience(session: &ConsoleSession) -> Form {
    let recent = [
        Choice::new(
            false,
            "keep them",
            "In a festival week, nearly everyone has had an offer in the last 7 days.",
        ),
        Choice::new(
            true,
            "leave them out",
            "People who had your marketing in the last 7 days are likelier to be capped.",
        ),
    ];
    let mut fields = Fields::default();
    let source = fields.add_input_path("File", "", "The list that you mean to send to, as CSV or xlsx.");
    let country = CountryField::add(&mut fields, session);
    let rests_recent = fields.add_choice("Had an offer lately", recent);
    let target = fields.add_output_path(
        "Save as",
        "send.csv",
        "A new file with the people to send to, ready to upload.",
    );
    Form::new("Check an audience", "Check it", move |fields, cx| {
        let source = fields.text(source);
        let target = parse_path(&fields.text(target))?;
        let zone = cx.session.zone().clone();
        let reading = ReadOptions { country: country.read(fields, cx)?, zone, ..ReadOptions::default() };
        let off = if fields.picked(&rests_recent) { Vec::new() } else { vec![SkipReason::MarketedRecently] };
        let rules = PreflightRules { off, ..PreflightRules::default() };
        let checked = cx.work(move |service| {
            let mut audience = Audience::open(open_input(&source)?, &reading, false)?;
            audience.read_ahead(open_input(&source)?)?;
            let file = create(&target)?;
            let failed = |error| cannot_write(&target, &error);
            let mut writer =
                AudienceWriter::new(file.writer(), &audience, Style::Plain, false).map_err(failed)?;
            let mut first_fault = None;
            let summary = audience::check(&mut audience, &rules, service, |entries, advice| {
                let mut faults = entries.iter().filter_map(|entry| {
                    Some(Rejected { line: entry.cells.line, cause: entry.problem.clone()? })
                });
                first_fault = first_fault.take().or_else(|| Some(faults.next()?.worded(FIELD_NAMES)));
                for (entry, advice) in entries.iter().zip(advice).filter(|(_, advice)| advice.skip.is_none())
                {
                    writer.row(entry, advice).map_err(failed)?;
                }
                Ok::<_, Fault>(())
            })?;
            if summary.rows == 0 {
                return Err(Fault::Invalid("the file has no rows".into()));
            }
            if let Some(fault) = first_fault.as_ref().filter(|_| summary.send == 0) {
                return Err(Fault::Invalid(format!(
                    "nobody could be sent to, so no file was written: {fault}"
                )));
            }
            writer.finish().map_err(failed)?;
            file.keep();
            let mut lines = describe(&summary, &target);
            lines.extend(first_fault.map(|fault| fact("Invalid", format!("such as {fault}"))));
            Ok(lines)
        });
        Ok(FormProgress::after(checked, |lines, cx| {
            cx.close();
            cx.open(Pager::new("The audience", lines));
        }))
    })
    .saying("This leaves out people who opted out, cannot be reached, were just capped, or never read.")
    .with_fields(fields)
}

fn describe(summary: &PreflightSummary, saved_as: &Path) -> Vec<Text> {
    let mut conclusions = audience::conclusions(summary);
    let mut lines = Vec::from_iter(conclusions.pop().map(ok));
    for (reason, rows) in &summary.skipped {
        lines.push(fact("Left out", format!("{}: {}", count(*rows), reason.replace('_', " "))));
    }
    lines.extend(conclusions.into_iter().map(Text::from));
    lines.push(fact("File", full_path(saved_as)));
    lines
}
