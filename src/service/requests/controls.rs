//! Pausing, resuming and reloading.

use super::{import_rows::known_batch, intake::campaign_name, session::ClientSession};
use crate::{
    domain::{
        db::tables::Names,
        records::{AuditAction, Fact, PauseTarget},
        types::NameHash,
    },
    protocol::{
        Fault,
        decide::{Resume, ResumeOnly},
        problem::{Problem, ProblemSeverity},
    },
    service::error::ReloadError,
};

impl ClientSession {
    pub(super) fn pause(&self) -> Result<(), Fault> {
        self.record_pause(Fact::Paused { by: self.actor.clone() })
    }

    pub(super) fn pause_only(&self, target: PauseTarget) -> Result<(), Fault> {
        let target = self.known_target(target)?;
        self.record_pause(Fact::PausedOnly { by: self.actor.clone(), target })?;
        self.context.state.await_sweep()
    }

    /// A pause that the journal cannot take is owed to it, and holds all the same.
    fn record_pause(&self, pause: Fact) -> Result<(), Fault> {
        match self.record(pause.clone()) {
            Err(Fault::Refused(_)) if !self.context.shutdown.has_begun() => {
                self.context.status.owed_pauses.add(pause);
                Ok(())
            }
            recorded => recorded.map(drop),
        }
    }

    /// A misspelt name must not look like a pause that has worked.
    fn known_target(&self, target: PauseTarget) -> Result<PauseTarget, Fault> {
        self.context.state.read_current(|db| match target {
            PauseTarget::Batch(id) => known_batch(db, id).map(|_| target),
            PauseTarget::Campaign(name) => {
                let name = campaign_name(&name)?;
                if db.get::<Names>(&NameHash::of(&name)).is_none() {
                    return Err(Fault::Refused(format!(
                        "no campaign is called {name}; `holdover report` lists them"
                    )));
                }
                Ok(PauseTarget::Campaign(name))
            }
        })?
    }

    /// Ends the pause of all sending, halts and brakes. Returns what still holds sending back.
    pub(super) fn resume(&self, &Resume { skip_wait, utility }: &Resume) -> Result<Vec<String>, Fault> {
        self.context.clock.take_operators_word();
        self.record_resume(Fact::Resumed { by: self.actor.clone(), skip_wait, utility })
    }

    pub(super) fn resume_only(
        &self,
        ResumeOnly { target, keeps_brakes, account }: ResumeOnly,
    ) -> Result<Vec<String>, Fault> {
        if let Some(account) = self.known_account(account)? {
            return self.record_resume(Fact::AccountResumed { by: self.actor.clone(), account });
        }
        let target = target.map(|target| self.known_target(target)).transpose()?;
        self.record_resume(Fact::ResumedOnly { by: self.actor.clone(), target, keeps_brakes })
    }

    fn record_resume(&self, resume: Fact) -> Result<Vec<String>, Fault> {
        let context = &*self.context;
        // An owed pause was asked for first, so it must not land after this.
        context.journal.wait(async |journal| context.status.owed_pauses.record(journal).await);
        self.record(resume)?;
        context.state.await_sweep().map_err(|_| Fault::pending())?;
        let mut problems = context.status.now().problems;
        problems
            .retain(|problem| problem.kind.holds_sending_back() && problem.severity != ProblemSeverity::Note);
        Ok(problems.iter().map(Problem::with_cure).collect())
    }

    pub(super) fn reload(&self) -> Result<(), Fault> {
        self.context.reloader.reload().map_err(|error| match error {
            ReloadError::Settings(_) | ReloadError::NeedsRestart { .. } => Fault::Invalid(error.to_string()),
            ReloadError::NoFile | ReloadError::RecordPolicy(_) | ReloadError::Socket(_) => {
                Fault::Refused(error.to_string())
            }
        })?;
        self.audit(AuditAction::Reload, "reloaded the config".into());
        Ok(())
    }
}
