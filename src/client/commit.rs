//! Committing a preview, and telling "nothing was done" from "it may have been recorded".

use crate::{
    domain::types::BatchId,
    protocol::{
        Fault,
        decide::{Commit, CommitOutcome},
    },
};

/// A commit that has no clear answer yet. The request is idempotent, so it can be sent again.
#[derive(Clone, Copy, Debug)]
pub struct PendingCommit {
    plan: BatchId,
    may_be_recorded: bool,
}

/// What one reply to a commit means.
#[derive(Debug, PartialEq)]
pub enum CommitResult {
    Done(CommitOutcome),
    /// The link dropped, for this reason. Send the request again to learn what happened.
    LinkLost(String),
    /// The decision may have been recorded, and only the audit trail can tell.
    /// This carries the service's explanation, if it had one that can be trusted.
    Unsure(Option<String>),
    /// Nothing was recorded.
    NotDone(Fault),
}

impl PendingCommit {
    pub fn new(plan: BatchId) -> Self {
        Self { plan, may_be_recorded: false }
    }

    /// Returns the request to send, the first time and every time after.
    pub fn request(&self) -> Commit {
        Commit { plan: self.plan }
    }

    /// Reads a reply in the light of the replies before it.
    pub fn interpret(&mut self, reply: Result<CommitOutcome, Fault>) -> CommitResult {
        match reply {
            Ok(outcome) => CommitResult::Done(outcome),
            Err(Fault::Unreachable(why)) => {
                self.may_be_recorded = true;
                CommitResult::LinkLost(why)
            }
            Err(Fault::Unsure(why)) => {
                self.may_be_recorded = true;
                CommitResult::Unsure(Some(why))
            }
            // A restarted service does not know what the one before it did, so its refusal proves nothing.
            Err(_) if self.may_be_recorded => CommitResult::Unsure(None),
            Err(fault) => CommitResult::NotDone(fault),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_means_that_nothing_was_done_only_if_it_is_the_first_reply() {
        let refusal = || Fault::Refused("this preview has expired".into());
        let mut commit = PendingCommit::new(BatchId([1; 4]));
        assert_eq!(commit.interpret(Err(refusal())), CommitResult::NotDone(refusal()));
        assert_eq!(
            commit.interpret(Err(Fault::Unreachable("lost".into()))),
            CommitResult::LinkLost("lost".into())
        );
        assert_eq!(commit.interpret(Err(refusal())), CommitResult::Unsure(None));
    }
}
