//! Exporting a group of a campaign's people.

use strum::VariantArray;

use super::{
    Form, FormProgress, Pager,
    file_fields::{OutputChoice, OutputFields, cannot_write, create, full_path},
};
use crate::{
    domain::reports::audience::Cohort,
    files::{Style, write_cohort},
    protocol::audience::ReadCohort,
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
