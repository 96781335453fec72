//! Reading every closed segment and the snapshot after each start and then daily, so that damage is
//! found while the state can still make up for it.

use std::{
    io::{self, ErrorKind},
    ops::Range,
    time::{Duration, Instant},
};

use tracing::error;

use super::{
    context::{Maintenance, MaintenanceError},
    replay::describe_gap,
};
use crate::{
    domain::records::Fact,
    service::journal_writer::JournalWriter,
    store::{
        folder::Folder,
        journal::segment::{self, Contents},
        snapshot::{Snapshot, SnapshotError},
        version::NewerData,
    },
};

/// The missing records that have halted sending once already.
const REPORTED: &str = "damage.json";
const EVERY: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct Scrub {
    began: Option<Instant>,
    /// What this pass has yet to read.
    left: Vec<Range<u64>>,
}

impl Scrub {
    pub(super) fn step(&mut self, context: &Maintenance) -> Result<(), MaintenanceError> {
        if let Some(span) = self.left.last() {
            check_segment(context, span)?;
            self.left.pop();
        } else if self.began.is_none_or(|began| began.elapsed() >= EVERY) {
            check_snapshot(context)?;
            self.left = closed_spans(&context.journal)?;
            self.began = Some(Instant::now());
        }
        Ok(())
    }
}

fn closed_spans(journal: &JournalWriter) -> io::Result<Vec<Range<u64>>> {
    let tip = journal.tip();
    let mut spans = segment::spans(journal.dir(), tip.record)?;
    spans.retain(|span| span.start < tip.segment);
    Ok(spans)
}

/// The snapshot must be sound, and must reach the journal's first record.
fn check_snapshot(context: &Maintenance) -> Result<(), MaintenanceError> {
    let first = segment::list(context.journal.dir())?.first().copied().unwrap_or(1);
    let what = match Snapshot::check(context.folder.dir()) {
        Ok(record) if record + 1 >= first => return Ok(()),
        Ok(record) => format!("{}, and no snapshot stands in for them", describe_gap(&(record + 1..first))),
        Err(SnapshotError::Io(error)) => return Err(error.into()),
        Err(SnapshotError::Newer(newer)) => return Err(io::Error::from(newer).into()),
        Err(damage @ SnapshotError::Damaged(_)) => damage.to_string(),
    };
    halt(context, what)?;
    context.take_snapshot()?;
    Ok(())
}

fn check_segment(context: &Maintenance, span: &Range<u64>) -> Result<(), MaintenanceError> {
    let missing = match Contents::of(context.journal.dir(), span.start) {
        Ok(contents) => contents.missing(span),
        // Retention took it since the pass began.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) if NewerData::within(&error).is_some() => return Err(error.into()),
        Err(_) => vec![span.clone()],
    };
    let mut reported = reported(&context.folder);
    let Some(last) = missing.last() else { return Ok(()) };
    if let Some(new) = missing.iter().find(|gap| !reported.contains(gap)) {
        halt(context, describe_gap(new))?;
    }
    // A rebuild then has no need of the damaged records, whoever found the damage first.
    if !Snapshot::check(context.folder.dir()).is_ok_and(|record| record + 1 >= last.end) {
        context.take_snapshot()?;
    }
    reported.retain(|gap| !missing.contains(gap));
    reported.extend(missing);
    Ok(context.folder.save(REPORTED, &reported)?)
}

fn reported(folder: &Folder) -> Vec<Range<u64>> {
    folder.load(REPORTED).unwrap_or_default()
}

fn halt(context: &Maintenance, what: String) -> Result<(), MaintenanceError> {
    error!("{what}; sending is halted");
    context.journal.append(&Fact::Damaged { what, lost: false })?;
    Ok(())
}

/// Notes that the start has already reported the damage in the segment that it has just closed.
pub fn note_reported(folder: &Folder, journal: &JournalWriter) {
    let Some(span) = closed_spans(journal).unwrap_or_default().pop() else { return };
    let Ok(contents) = Contents::of(journal.dir(), span.start) else { return };
    let mut gaps = reported(folder);
    gaps.extend(contents.missing(&span));
    _ = folder.save(REPORTED, &gaps);
}
