//! Reading every closed segment and the snapshot after each start and then daily, so that damage is
//! found while the state can still make up for it.

use std::{
    io::{self, ErrorKind},
    ops::Range,
    time::{Duration, Instant},
};

use tracing::error;

use super::{MaintenanceError, recovery::describe_gap, take_snapshot};
use crate::{
    domain::fact::Fact,
    protocol::Fault,
    service::core::Core,
    store::{
        journal::segment::{self, Contents},
        snapshot::{Snapshot, SnapshotError},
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
    pub(super) fn step(&mut self, core: &Core) -> Result<(), MaintenanceError> {
        if let Some(span) = self.left.last() {
            check_segment(core, span)?;
            self.left.pop();
        } else if self.began.is_none_or(|began| began.elapsed() >= EVERY) {
            check_snapshot(core)?;
            (self.began, self.left) = (Some(Instant::now()), closed_spans(core)?);
        }
        Ok(())
    }
}

fn closed_spans(core: &Core) -> io::Result<Vec<Range<u64>>> {
    let tip = core.journal.tip();
    let mut spans = segment::spans(core.journal.dir(), tip.record)?;
    spans.retain(|span| span.start < tip.segment);
    Ok(spans)
}

/// The snapshot must be sound, and must reach the journal's first record.
fn check_snapshot(core: &Core) -> Result<(), MaintenanceError> {
    let first = segment::list(core.journal.dir())?.first().copied().unwrap_or(1);
    let what = match Snapshot::check(core.folder.dir()) {
        Ok(record) if record + 1 >= first => return Ok(()),
        Ok(record) => format!("{}, and no snapshot stands in for them", describe_gap(&(record + 1..first))),
        Err(SnapshotError::Io(error)) => return Err(error.into()),
        Err(damage) => damage.to_string(),
    };
    halt(core, what)?;
    take_snapshot(core).map(drop)
}

fn check_segment(core: &Core, span: &Range<u64>) -> Result<(), MaintenanceError> {
    let missing = match Contents::of(core.journal.dir(), span.start) {
        Ok(contents) => contents.missing(span),
        // Retention took it since the pass began.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(_) => vec![span.clone()],
    };
    let mut reported = reported(core);
    let Some(last) = missing.last() else { return Ok(()) };
    if let Some(new) = missing.iter().find(|gap| !reported.contains(gap)) {
        halt(core, describe_gap(new))?;
    }
    // A rebuild then has no need of the damaged records, whoever found the damage first.
    if !Snapshot::check(core.folder.dir()).is_ok_and(|record| record + 1 >= last.end) {
        take_snapshot(core)?;
    }
    reported.retain(|gap| !missing.contains(gap));
    reported.extend(missing);
    Ok(core.folder.save(REPORTED, &reported)?)
}

fn reported(core: &Core) -> Vec<Range<u64>> {
    core.folder.load(REPORTED).unwrap_or_default()
}

fn halt(core: &Core, what: String) -> Result<(), Fault> {
    error!("{what}; sending is halted");
    core.runtime.block_on(core.append(&Fact::Damaged { what, lost: false })).map(drop).map_err(Fault::Refused)
}

/// The start found damage in the segment that it has just closed, and has reported it.
pub fn note_reported(core: &Core) {
    if let Some(span) = closed_spans(core).ok().and_then(|mut spans| spans.pop())
        && let Ok(contents) = Contents::of(core.journal.dir(), span.start)
    {
        _ = core.folder.save(REPORTED, &[reported(core), contents.missing(&span)].concat());
    }
}
