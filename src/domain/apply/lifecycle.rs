//! The service's own events: starts, outages, new settings, the passing of time, and lost data.

use super::transaction::Transaction;
use crate::{
    domain::{
        db::{
            Pages,
            tables::{Attempts, Calls, Controls, Deadlines, Policies},
        },
        records::{
            Actor, Attempt, AttemptKind, AuditAction, CallProgress, Halt, HaltCause, Hold, HoldReason,
            HoldState, Person, Policy, Scope, StandingEnd, VoidReason,
        },
        rules::{eligibility, wait_24h},
        types::{AttemptId, BatchId, BrandId, MINUTE, Time},
    },
    text::span,
};

/// The batch of an attempt that may have been made while records were missing.
const NO_BATCH: BatchId = BatchId([0; 4]);

impl Transaction<'_> {
    /// No call from before a start will get its answer.
    pub(super) fn started(&mut self) {
        self.resume_sweep();
        self.finish_approvals();
        self.finish_undoing();
        for (id, ()) in self.db.all::<Calls>(&()) {
            let Some(owner) = self.db.get::<Attempts>(&id) else { continue };
            self.edit(owner, |_, person| {
                for attempt in person.attempts.iter_mut().filter(|attempt| attempt.id == id) {
                    attempt.progress = CallProgress::Lost;
                }
            });
        }
    }

    /// Halts each brand whose provider will not send again what we missed. Only a person can look for it.
    pub(super) fn missed_webhooks(&mut self, since: Time) {
        let at = self.now.max(self.db.controls().resumed_at);
        for brand in self.db.policy().brands.iter().filter(|brand| brand.loses_webhooks) {
            let cause = HaltCause::MissedWebhooks(since);
            let why = cause.to_string();
            self.halt(Halt { scope: Scope::Brand(BrandId::of(&brand.name)), cause, at }, &why);
        }
    }

    pub(super) fn outage(&mut self, since: Time) {
        self.missed_webhooks(since);
        self.wait_for_redeliveries();
        let detail = if self.db.controls().clock_doubt.is_some() {
            format!("took no webhooks since {since}; sending waits for redeliveries once the time is known")
        } else {
            let length = span(self.now - since);
            format!(
                "took no webhooks for {length}; sending waits for redeliveries until {}",
                self.end_of_redeliveries()
            )
        };
        self.audit(Actor::service(), AuditAction::Outage, detail);
    }

    pub(super) fn feed_down(&mut self, since: Time) {
        if self.db.controls().feed_down_since.is_none() {
            self.db.update::<Controls, _>(&(), |controls| controls.feed_down_since = Some(since));
            let detail =
                format!("every webhook since {since} was refused; nothing is sent until one is taken");
            self.audit(Actor::service(), AuditAction::Outage, detail);
        }
    }

    /// A webhook was taken, so the wait for those that were refused can begin.
    pub(super) fn feed_is_up(&mut self) {
        if let Some(since) = self.db.controls().feed_down_since {
            self.db.update::<Controls, _>(&(), |controls| controls.feed_down_since = None);
            self.outage(since);
        }
    }

    pub(super) fn end_of_redeliveries(&self) -> Time {
        self.now + i64::from(self.db.policy().redelivery_wait_minutes) * MINUTE
    }

    pub(super) fn wait_for_redeliveries(&mut self) {
        let until = self.end_of_redeliveries();
        self.db.update::<Controls, _>(&(), |controls| {
            controls.redeliveries_until = until;
            if let Some(doubt) = &mut controls.clock_doubt {
                doubt.had_outage = true;
            }
        });
    }

    pub(super) fn set_policy(&mut self, policy: &Policy) {
        let old = self.db.policy();
        let moves_timers = policy.timezone != old.timezone
            || policy.quiet_hours != old.quiet_hours
            || policy.margin_minutes != old.margin_minutes
            || policy.offer_hours != old.offer_hours;
        let moves_brands = policy.brands != old.brands;
        self.db.put::<Policies>(&(), policy);
        for brand in &policy.brands {
            self.list_provider_numbers(brand);
        }
        if moves_timers || moves_brands {
            // Closed holds show timers too, and must be the same as when they are derived from a snapshot.
            self.refresh_holds(|_| true);
        }
    }

    /// Expires the holds whose offers have ended.
    pub(super) fn tick(&mut self) {
        self.resume_sweep();
        let mut pages = Pages::<Deadlines>::new();
        while let Some(page) = pages.next(self.db) {
            for (deadline, owner) in page {
                if deadline.0.time() > self.now {
                    return;
                }
                // A person's other ended offers go with their first.
                if self.db.get::<Deadlines>(&deadline).is_some() {
                    self.refresh_unsent(owner);
                }
            }
        }
    }

    pub(super) fn restored(&mut self, by: Actor) {
        self.assume_sent();
        let detail = "restored from a backup: approvals are void, holds that could have been sent since are unknown, and later opt-outs are lost";
        self.audit(by, AuditAction::Restore, detail.into());
    }

    pub(super) fn damaged(&mut self, what: &str, lost: bool) {
        if lost {
            self.assume_sent();
        }
        let at = self.now.max(self.db.controls().resumed_at);
        self.halt(Halt { scope: Scope::Everything, cause: HaltCause::Damage(what.into()), at }, what);
    }

    /// Records are missing, so any hold may have been sent, and anyone capped again, without our knowing.
    pub(super) fn assume_sent(&mut self) {
        self.end_standings(&Actor::service(), StandingEnd::Restored, |_, _| true);
        let until = self.end_of_wait_for_lost_caps();
        self.db.update::<Controls, _>(&(), |controls| {
            controls.no_retry_before = until;
            if let Some(doubt) = &mut controls.clock_doubt {
                doubt.lost_records = true;
            }
        });
        self.refresh_holds(|listing| could_be_sent(listing.state, listing.reason));
    }

    pub(super) fn end_of_wait_for_lost_caps(&self) -> Time {
        self.now + wait_24h::length(&self.db.policy())
    }

    /// Spends each hold that was capped before the missing records end, whenever it comes to light:
    /// by a redelivery, by an import, or by a block that lifts. Returns whether there was one.
    pub(super) fn spend_holds_from_missing_time(&mut self, person: &mut Person) -> bool {
        if !person.holds.iter().any(|hold| could_be_sent(hold.state, hold.reason)) {
            return false;
        }
        let missing_until = self.db.controls().no_retry_before - wait_24h::length(&self.db.policy());
        if missing_until == Time::EPOCH {
            return false;
        }
        let is_doubtful = |hold: &&Hold| {
            let id = AttemptId::derived(NO_BATCH, hold.key);
            could_be_sent(hold.state, hold.reason)
                && !(hold.retry_spent && hold.resend_spent)
                && person.first_cap_of(hold).is_some_and(|at| at <= missing_until)
                && !person.attempts.iter().any(|attempt| attempt.id == id)
        };
        let doubtful: Vec<Hold> = person.holds.iter().filter(is_doubtful).cloned().collect();
        for hold in &doubtful {
            self.void_approvals(person, &hold.members, VoidReason::Restored);
            let id = AttemptId::derived(NO_BATCH, hold.key);
            let kind = if hold.retry_spent { AttemptKind::Resend } else { AttemptKind::Retry };
            // If it was sent, that was no later than the end of the missing time.
            let attempt =
                Attempt::new(id, NO_BATCH, kind, hold.members.clone(), missing_until, CallProgress::Lost);
            person.attempts.push(Attempt { number: hold.number, template: hold.template, ..attempt });
        }
        !doubtful.is_empty()
    }
}

/// A hold whose retry is spent may still have a re-send.
fn could_be_sent(state: HoldState, reason: Option<HoldReason>) -> bool {
    state.is_unsent() || eligibility::retry_left_resend_open(state, reason)
}
