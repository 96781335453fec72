//! Judging an audience, for the command and for the gateway alike.

use super::{
    blocking::Blocking, journal_writer::JournalWriter, settings::CurrentSettings, state_access::StateReader,
};
use crate::{
    domain::{records::Fact, reports::preflight::PreflightRun},
    protocol::{
        Fault,
        audience::{Preflight, PreflightPage},
    },
};

/// Advises whom to leave out of a send, and stores the consent that an audience states. It blocks.
#[derive(Clone)]
pub struct PreflightJudge {
    pub journal: Blocking<JournalWriter>,
    pub state: Blocking<StateReader>,
    pub settings: CurrentSettings,
}

impl PreflightJudge {
    /// Judges the next part of `run`, or begins a new run if the call is a first part.
    pub fn judge(
        &self,
        run: &mut Option<PreflightRun>,
        call: &Preflight,
        stores_consent: bool,
    ) -> Result<PreflightPage, Fault> {
        let rates = &self.settings.get().rates;
        let now = self.journal.clock().read().now;
        if call.first {
            *run = Some(self.state.read_current(|db| PreflightRun::new(db, rates))?);
        }
        let Some(run) = run else {
            return Err(Fault::Invalid("this preflight's first part never came; run it again".into()));
        };
        let judged = self.state.read_current(|db| run.judge(db, &call.rules, &call.rows, now))?;
        if stores_consent && !judged.consent.is_empty() {
            self.journal.append(&Fact::Consent { people: judged.consent }).map_err(|why| {
                Fault::Refused(format!("cannot store the rows' consent: {why}; see `holdover status`"))
            })?;
        }
        Ok(PreflightPage { advice: judged.advice, summary: run.totals(rates, now).into() })
    }
}
