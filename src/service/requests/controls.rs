//! Pausing and resuming.

use super::session::ClientSession;
use crate::{
    domain::records::Fact,
    protocol::{
        Fault,
        decide::Resume,
        problem::{Problem, ProblemSeverity},
    },
};

impl ClientSession {
    pub(super) fn pause(&self) -> Result<(), Fault> {
        self.record(Fact::Paused { by: self.actor.clone() })?;
        Ok(())
    }

    /// Ends a pause, halts and brakes. Returns what still holds sending back.
    pub(super) fn resume(&self, call: &Resume) -> Result<Vec<String>, Fault> {
        self.context.clock.take_operators_word();
        self.record(Fact::Resumed {
            by: self.actor.clone(),
            skip_wait: call.skip_wait,
            utility: call.utility,
        })?;
        self.context.state.catch_up().map_err(|_| Fault::pending())?;
        let mut problems = self.context.status.now().problems;
        problems
            .retain(|problem| problem.kind.outlasts_resume() && problem.severity != ProblemSeverity::Note);
        Ok(problems.iter().map(Problem::with_cure).collect())
    }
}
