//! About daily: drops old detail from the state, syncs a snapshot, and only then drops old segments.

use std::io;

use tracing::{info, warn};

use super::{MaintenanceError, take_snapshot};
use crate::{
    domain::{
        clock::{Reference, Ticks},
        fact::Fact,
        time::{DAY, HOUR, Time},
    },
    service::{
        core::{Core, now},
        outbound,
    },
    store::{
        disk::Dir,
        journal::segment::{self, Contents},
    },
};

/// When it last ran.
const FILE: &str = "retention.json";
/// How much longer than the rest a webhook is kept for a forward target that has not taken it.
const OWED_GRACE: i64 = 7 * DAY;
/// With no word from Meta, the clock is believed once it has run this long without a jump.
const STEADY_FOR: Ticks = 1000 * HOUR as Ticks;

pub struct Retention {
    last_run: Option<Time>,
    /// Our own clock, and since when it has kept step.
    steady: (Reference, Ticks),
}

impl Retention {
    pub fn new(core: &Core) -> Self {
        Self { last_run: core.folder.load(FILE), steady: (Reference::new(now(), core.ticks()), core.ticks()) }
    }

    pub(super) fn run_if_due(&mut self, core: &Core) -> Result<(), MaintenanceError> {
        let (now, metas_time) = (now(), *core.live.metas_last_time.lock());
        let is_due = self.last_run.is_none_or(|last| (now - last).abs() >= DAY);
        if self.believes(now, core.ticks(), metas_time) && is_due {
            retire(core, now)?;
            self.last_run = Some(now);
        }
        Ok(())
    }

    /// A clock that is wrongly ahead would make everything look old.
    fn believes(&mut self, now: Time, ticks: Ticks, metas_time: Option<Reference>) -> bool {
        if self.steady.0.skew(now, ticks).is_some() {
            self.steady = (Reference::new(now, ticks), ticks);
        }
        metas_time.map_or(ticks - self.steady.1 >= STEADY_FOR, |metas| metas.skew(now, ticks).is_none())
    }
}

fn retire(core: &Core, now: Time) -> Result<(), MaintenanceError> {
    let before = now - i64::from(core.settings().config.storage.retention_days) * DAY;
    let dir = core.journal.dir();
    let mut first_record = first_since(dir, before)?;
    if first_record <= 1 {
        // Nothing is old enough yet, and nothing ever was.
        return Ok(());
    }
    if let Some(owed) = outbound::first_owed(core).filter(|owed| *owed < first_record) {
        let owed_segment = segment::list(dir)?.into_iter().rfind(|first| *first <= owed).unwrap_or(0);
        first_record = owed_segment.max(first_since(dir, before - OWED_GRACE)?);
        if first_record > owed {
            warn!("dropping webhooks that a forward target never took: they are 7 days past retention");
        }
    }
    core.runtime.block_on(core.append_and_apply(&Fact::Retired { before, first_record }))?;
    take_snapshot(core)?;
    segment::drop_before(dir, first_record)?;
    core.folder.save(FILE, &now)?;
    info!(%before, first_record, "retention dropped what had ended before this time");
    Ok(())
}

/// The first segment with anything written at or after `time`, or else the one being written.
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
        let mut retention = Retention { last_run: None, steady: (Reference::new(start, 0), 0) };
        assert!(retention.believes(start, 0, Some(Reference::new(start + 5, 0))));
        assert!(!retention.believes(start, 0, None));
        assert!(retention.believes(start + HOUR, STEADY_FOR, None));
        assert!(!retention.believes(start + HOUR, STEADY_FOR, Some(Reference::new(start - 90 * DAY, 0))));

        let jumped = start + 90 * DAY;
        assert!(!retention.believes(jumped, STEADY_FOR, None));
        assert!(retention.believes(jumped + HOUR, 2 * STEADY_FOR, None));
    }
}
