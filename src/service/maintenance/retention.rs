//! Retention runs about daily. It drops old detail from the state, syncs a snapshot that a replay has
//! confirmed, and only then drops old segments.

use std::io;

use tracing::{info, warn};

use super::context::{Maintenance, MaintenanceError, Witness};
use crate::{
    domain::{
        records::Fact,
        rules::clock_skew::{ClockReading, Ticks},
        types::{DAY, HOUR, Time},
    },
    service::{clock::now, outbound},
    store::{
        disk::Dir,
        journal::segment::{self, Contents},
    },
};

/// The file that says when retention last ran.
const FILE: &str = "retention.json";
/// How much longer than the rest a webhook is kept for a forward target that has not taken it.
const OWED_GRACE: i64 = 7 * DAY;
/// With no word from Meta, the clock is believed once it has run this long without a jump.
const STEADY_FOR: Ticks = 1000 * HOUR as Ticks;

pub struct Retention {
    last_run: Option<Time>,
    /// A reading of our own clock, which has not jumped since.
    steady: ClockReading,
    steady_since: Ticks,
}

impl Retention {
    pub fn new(context: &Maintenance) -> Self {
        let ticks = context.clock.ticks();
        Self {
            last_run: context.folder.load(FILE),
            steady: ClockReading::new(now(), ticks),
            steady_since: ticks,
        }
    }

    pub(super) fn run_if_due(&mut self, context: &Maintenance) -> Result<(), MaintenanceError> {
        let now = now();
        let is_due = self.last_run.is_none_or(|last| (now - last).abs() >= DAY);
        if self.believes(now, context.clock.ticks(), context.clock.metas_time()) && is_due {
            retire(context, now)?;
            self.last_run = Some(now);
        }
        Ok(())
    }

    /// Returns whether the clock can be trusted. One that is wrongly ahead would make everything look old.
    fn believes(&mut self, now: Time, ticks: Ticks, metas_time: Option<ClockReading>) -> bool {
        if self.steady.skew(now, ticks).is_some() {
            self.steady = ClockReading::new(now, ticks);
            self.steady_since = ticks;
        }
        match metas_time {
            Some(metas) => metas.skew(now, ticks).is_none(),
            None => ticks - self.steady_since >= STEADY_FOR,
        }
    }
}

fn retire(context: &Maintenance, now: Time) -> Result<(), MaintenanceError> {
    let before = now - i64::from(context.settings.get().config.storage.retention_days) * DAY;
    let dir = context.journal.dir();
    let mut first_record = first_since(dir, before)?;
    if first_record <= 1 {
        // Nothing is old enough yet, and nothing ever was.
        return Ok(());
    }
    if let Some(owed) = outbound::first_owed(&context.folder, &context.settings.get().config)
        .filter(|owed| *owed < first_record)
    {
        let owed_segment = segment::list(dir)?.into_iter().rfind(|first| *first <= owed).unwrap_or(0);
        first_record = owed_segment.max(first_since(dir, before - OWED_GRACE)?);
        if first_record > owed {
            warn!("dropping webhooks that a forward target never took: they are 7 days past retention");
        }
    }
    context.check_room_for_a_snapshot()?;
    context.journal.append_and_apply(&Fact::Retired { before, first_record })?;
    if context.take_snapshot()? == Witness::StateAlone {
        warn!("retention keeps the journal's old segments until its next run, since the data is damaged");
        return Ok(());
    }
    segment::drop_before(dir, first_record)?;
    context.folder.save(FILE, &now)?;
    info!(%before, first_record, "retention dropped what had ended before this time");
    Ok(())
}

/// Returns the first segment with anything written at or after `time`, or else the one being written.
fn first_since(dir: &Dir, time: Time) -> io::Result<u64> {
    let mut firsts = segment::list(dir)?;
    let active = firsts.pop().unwrap_or(1);
    for first in firsts {
        if Contents::of(dir, first)?.records.iter().any(|record| record.entry.at >= time) {
            return Ok(first);
        }
    }
    Ok(active)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_is_believed_on_metas_word_or_after_a_steady_hour() {
        let start = Time::from_seconds(1_800_000_000);
        let mut retention =
            Retention { last_run: None, steady: ClockReading::new(start, 0), steady_since: 0 };
        assert!(retention.believes(start, 0, Some(ClockReading::new(start + 5, 0))));
        assert!(!retention.believes(start, 0, None));
        assert!(retention.believes(start + HOUR, STEADY_FOR, None));
        assert!(!retention.believes(start + HOUR, STEADY_FOR, Some(ClockReading::new(start - 90 * DAY, 0))));

        let jumped = start + 90 * DAY;
        assert!(!retention.believes(jumped, STEADY_FOR, None));
        assert!(retention.believes(jumped + HOUR, 2 * STEADY_FOR, None));
    }
}
