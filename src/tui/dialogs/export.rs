//! Exporting a group of a campaign's people.

use std::io::Write;

use strum::VariantArray;

use super::{
    Form, FormProgress, Pager,
    file_fields::{OutputChoice, OutputFields, cannot_write, create, full_path},
    parse_path,
};
use crate::{
    client::page::{ReportSet, page},
    domain::reports::audience::Cohort,
    files::{Style, write_cohort},
    protocol::{audience::ReadCohort, report::GetReport},
    text::counted,
    tui::ui::{Choice, Fields, ok, words::fact},
    wording::Explained,
};

/// Asks which cohort to write, and where. `first` is the cohort that the form starts on.
pub fn export(campaign: String, first: Option<Cohort>) -> Form {
    let choice = |&cohort: &Cohort| Choice::new(cohort, cohort.name(), format!("{}.", cohort.meaning()));
    let mut cohorts: Vec<_> = Cohort::VARIANTS.iter().map(choice).collect();
    cohorts.rotate_left(first.map_or(0, |cohort| cohort as usize));
    let file_name = campaign.replace(|c: char| !c.is_alphanumeric(), "-") + ".csv";

    let mut fields = Fields::default();
    let who = fields.add_choice("Who", cohorts);
    let output = OutputFields::add(&mut fields, &file_name, Style::Spreadsheet);
    Form::new(format!("Export from {campaign}"), "Write the file", move |fields, cx| {
        let cohort = fields.picked(&who);
        let OutputChoice { path, style } = output.read(fields)?;
        let campaign = campaign.clone();
        let zone = cx.session.zone().clone();
        let written = cx.work(move |service| {
            let file = create(&path)?;
            let fetch = |after| {
                service.call(ReadCohort { campaign: campaign.clone(), cohort, after, is_export: true })
            };
            let people = write_cohort(file.writer(), style, &zone, fetch)?
                .map_err(|error| cannot_write(&path, &error))?;
            file.keep();
            Ok(vec![
                ok(format!("Wrote {}.", counted(people, "person", "people"))),
                fact("File", full_path(&path)),
            ])
        });
        Ok(FormProgress::after(written, |lines, cx| {
            cx.close();
            cx.open(Pager::new("Exported", lines));
        }))
    })
    .with_fields(fields)
}

/// Asks where to save a campaign's report as a web page.
pub fn save_page(campaign: String) -> Form {
    let file_name = campaign.replace(|c: char| !c.is_alphanumeric(), "-") + ".html";
    let mut fields = Fields::default();
    let path = fields.add_output_path(
        "File",
        &file_name,
        "A new file. It has no phone numbers, so it can be passed on.",
    );
    Form::new(format!("Save the report of {campaign}"), "Save", move |fields, cx| {
        let path = parse_path(&fields.text(path))?;
        let call = GetReport { campaign: campaign.clone() };
        let (zone, now) = (cx.session.zone().clone(), cx.session.now());
        let saved = cx.work(move |service| {
            let page = page(&ReportSet::One(Box::new(service.call(call)?)), &zone, now);
            let file = create(&path)?;
            file.writer().write_all(page.as_bytes()).map_err(|error| cannot_write(&path, &error))?;
            file.keep();
            Ok(full_path(&path))
        });
        Ok(FormProgress::closing(saved, |path| format!("Saved {path}.")))
    })
    .with_fields(fields)
}
