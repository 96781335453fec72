//! Stopping and resuming sends: pauses, halts, brakes and back-offs.

use super::transaction::Transaction;
use crate::domain::{
    db::tables::{Accounts, Batches, Controls},
    records::{
        Actor, AuditAction, AuditEntry, Batch, BrakeCounts, Halt, PauseRecord, PauseTarget, Probe, Scope,
    },
    rules::halts,
    types::{BatchId, BrandId, CampaignId, Time},
};

impl Transaction<'_> {
    pub(super) fn pause(&mut self, by: Actor, detail: &str) {
        let pause = self.pause_record(&by, detail);
        self.db.update::<Controls, _>(&(), |controls| controls.paused = Some(pause));
        self.audit(by, AuditAction::Pause, detail.into());
    }

    fn pause_record(&self, by: &Actor, detail: &str) -> PauseRecord {
        let why = if *by == Actor::service() { detail.to_owned() } else { format!("by {by}") };
        PauseRecord { why, since: self.now }
    }

    pub(super) fn pause_only(&mut self, by: Actor, target: &PauseTarget) {
        let detail = format!("paused {target}");
        self.set_pause(target, Some(self.pause_record(&by, &detail)));
        self.audit_control(by, AuditAction::Pause, detail, target);
    }

    /// Lifts one pause, and unless `keeps_brakes` the brakes of the batches that lie wholly within the target.
    pub(super) fn resume_only(&mut self, by: Actor, target: Option<&PauseTarget>, keeps_brakes: bool) {
        let Some(target) = target else {
            self.db.update::<Controls, _>(&(), |controls| controls.paused = None);
            return self.audit(by, AuditAction::Resume, "lifted the pause, and no halt or brake".into());
        };
        self.set_pause(target, None);
        let is_within = |id: BatchId, batch: &Batch| match target {
            PauseTarget::Batch(wanted) => id == *wanted,
            PauseTarget::Campaign(name) => {
                let reported = |campaign| self.db.part_named(campaign).reported_as;
                self.db
                    .campaigns_of(id, batch)
                    .into_iter()
                    .all(|it| reported(it) == reported(CampaignId::of(name)))
            }
        };
        let mut braked = self.db.all::<Batches>(&());
        braked.retain(|(id, batch)| !keeps_brakes && batch.braked.is_some() && is_within(*id, batch));
        for (id, _) in braked {
            self.release_brake(id);
        }
        self.audit_control(by, AuditAction::Resume, format!("resumed {target}"), target);
    }

    /// Lifts the halts of one account, and leaves every other's.
    pub(super) fn resume_account(&mut self, by: Actor, account: &str) {
        let mut kept = self.db.controls().halts;
        kept.retain(|halt| halts::brand_of(self.db, halt.scope) != Some(BrandId::of(account)));
        self.db.update::<Controls, _>(&(), |controls| controls.halts = kept);
        self.audit(by, AuditAction::Resume, format!("lifted the halts of account {account}"));
    }

    fn set_pause(&mut self, target: &PauseTarget, pause: Option<PauseRecord>) {
        match target {
            PauseTarget::Batch(id) => self.change_batch(*id, |batch| batch.paused = pause),
            PauseTarget::Campaign(name) => {
                self.finish_sweep();
                let name = self.db.intern(name);
                // A name that was renamed or merged away stands for the campaign that `status` now shows.
                let shown_as = self.db.part_named(name).reported_as;
                let changed = self.change_parts(shown_as, |parts| {
                    for part in
                        parts.iter_mut().filter(|part| part.has_borne(name) || part.reported_as == shown_as)
                    {
                        part.paused.clone_from(&pause);
                    }
                });
                self.begin_sweep(changed, None);
            }
        }
    }

    fn audit_control(&mut self, by: Actor, action: AuditAction, detail: String, target: &PauseTarget) {
        let batch = if let PauseTarget::Batch(id) = target { Some(*id) } else { None };
        let entry = self.audit_entry(by, action, detail);
        self.audit_for(AuditEntry { batch, ..entry }, Vec::new());
    }

    /// Lifts the pause of all sending, every halt and every brake, and the restrictions that have no known end.
    pub(super) fn resume(&mut self, by: Actor, skip_wait: bool, utility: bool) {
        let now = self.now;
        self.db.update::<Controls, _>(&(), |controls| {
            controls.paused = None;
            controls.halts.clear();
            controls.resumed_at = now;
            if skip_wait {
                controls.feed_down_since = None;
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
            batch.probe = Some(Probe::ToSend);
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
