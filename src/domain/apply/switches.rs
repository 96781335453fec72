//! Stopping and resuming sends: pauses, halts, brakes and back-offs.

use super::transaction::Transaction;
use crate::domain::{
    db::tables::{Accounts, Batches, Controls},
    records::{Actor, AuditAction, AuditEntry, Batch, BrakeCounts, Halt, PauseRecord, Scope},
    rules::halts,
    types::{BatchId, Time},
};

impl Transaction<'_> {
    pub(super) fn pause(&mut self, by: Actor, detail: &str) {
        let why = if by == Actor::service() { detail.to_owned() } else { format!("by {by}") };
        let pause = PauseRecord { why, since: self.now };
        self.db.update::<Controls, _>(&(), |controls| controls.paused = Some(pause));
        self.audit(by, AuditAction::Pause, detail.into());
    }

    /// Lifts the pause, every halt and every brake, and the restrictions that have no known end.
    pub(super) fn resume(&mut self, by: Actor, skip_wait: bool, utility: bool) {
        let now = self.now;
        self.db.update::<Controls, _>(&(), |controls| {
            controls.paused = None;
            controls.halts.clear();
            controls.resumed_at = now;
            if skip_wait {
                controls.redeliveries_until = controls.redeliveries_until.min(now);
                if let Some(doubt) = &mut controls.clock_doubt {
                    doubt.had_outage = false;
                }
            }
        });
        for (waba, mut account) in self.db.all::<Accounts>(&()) {
            account.declare_over(utility, now);
            self.db.put::<Accounts>(&waba, &account);
        }
        for (id, batch) in self.db.all::<Batches>(&()) {
            if batch.braked.is_some() {
                self.release_brake(id);
            }
        }
        let mut detail = String::from("resumed sending");
        if skip_wait {
            detail.push_str(", without waiting for redeliveries");
        }
        if utility {
            detail.push_str(", and declared utility restrictions over");
        }
        self.audit(by, AuditAction::Resume, detail);
    }

    pub(super) fn halt(&mut self, halt: Halt, why: &str) {
        let detail = format!("halted {}: {why}", halts::describe(self.db, halt.scope));
        let is_new = self.db.update::<Controls, _>(&(), |controls| controls.halt(halt));
        if is_new {
            self.audit(Actor::service(), AuditAction::Halt, detail);
        }
    }

    pub(super) fn back_off(&mut self, scope: Scope, seconds: i64, called_at: Time) {
        let now = self.now;
        self.db.update::<Controls, _>(&(), |controls| controls.back_off(scope, seconds, called_at, now));
    }

    pub(super) fn brake(&mut self, id: BatchId, why: String) {
        let is_running = self.db.get::<Batches>(&id).is_some_and(|batch| batch.braked.is_none());
        if !is_running {
            return;
        }
        let detail = format!("batch {id} stopped itself: {why}");
        let entry = self.audit_entry(Actor::service(), AuditAction::Brake, detail);
        self.audit_for(AuditEntry { batch: Some(id), ..entry }, Vec::new());
        self.change_batch(id, |batch| batch.braked = Some(why));
    }

    fn release_brake(&mut self, id: BatchId) {
        let progress = self.db.batch_progress(id);
        self.change_batch(id, |batch| {
            batch.braked = None;
            batch.errors = 0;
            batch.at_release = BrakeCounts { settled: progress.settled(), delivered: progress.delivered };
        });
    }

    pub(super) fn change_batch(&mut self, id: BatchId, change: impl FnOnce(&mut Batch)) {
        if let Some(mut batch) = self.db.get::<Batches>(&id) {
            change(&mut batch);
            self.db.put::<Batches>(&id, &batch);
        }
    }
}
