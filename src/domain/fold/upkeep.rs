//! The service's own events: starts, outages, new settings, the passing of time, and lost data.

use super::{Fold, people::PAGE};
use crate::domain::{
    attempt::{Attempt, Kind, Progress},
    control::{Cause, Control, Halt, Scope},
    fact::Actor,
    hold::Hold,
    ids::{AttemptId, BatchId},
    message::Message,
    person::Person,
    policy::Policy,
    state::{Reason, State},
    tables::{Attempts, Calls, Controls, Deadlines, Settings},
    time::{MINUTE, Time, span},
};

impl Fold<'_> {
    pub(super) fn started(&mut self) {
        for (id, ()) in self.book.all::<Calls>(&()) {
            self.book.remove::<Calls>(&id);
            self.edit(self.book.get::<Attempts>(&id), &[], |_, person| {
                person
                    .attempts
                    .iter_mut()
                    .filter(|attempt| attempt.id == id)
                    .for_each(|attempt| attempt.progress = Progress::Lost);
            });
        }
    }

    pub(super) fn outage(&mut self, since: Time) {
        let until = self.now + i64::from(self.book.policy().redelivery_wait_minutes) * MINUTE;
        self.book.update::<Controls, _>(&(), |control| control.redeliveries_until = until);
        let detail = format!(
            "took no webhooks for {}; sending waits for redeliveries until {until}",
            span(self.now - since)
        );
        self.audit(Actor::service(), "outage", detail, None, Vec::new());
    }

    pub(super) fn set_policy(&mut self, policy: &Policy) {
        let timers = |policy: &Policy| {
            (policy.timezone.clone(), policy.quiet_hours, policy.margin_minutes, policy.offer_hours)
        };
        let moves_timers = timers(policy) != timers(&self.book.policy());
        self.book.put::<Settings>(&(), &serde_json::to_string(policy).unwrap_or_default());
        if moves_timers {
            self.each_hold(|listing| listing.state.is_open(), |_, _, _| {});
        }
    }

    pub(super) fn tick(&mut self) {
        let mut after = None;
        loop {
            let mut page = self.book.scan::<Deadlines>(&(), after.as_ref(), PAGE);
            page.retain(|((ends_at, _), _)| ends_at.time() <= self.now);
            let Some((last, _)) = page.last() else { return };
            after = Some(*last);
            page.into_iter().for_each(|(_, owner)| self.edit(Some(owner), &[], |_, _| {}));
        }
    }

    pub(super) fn restored(&mut self, by: Actor) {
        self.assume_sent();
        let detail = "restored from a backup: approvals are void, holds that could have been sent since are unknown, and later opt-outs are lost";
        self.audit(by, "restore", detail.into(), None, Vec::new());
    }

    pub(super) fn damaged(&mut self, what: String, lost: bool) {
        if lost {
            self.assume_sent();
        }
        let at = self.now.max(Control::get(self.book).resumed_at);
        self.halt(Halt { scope: Scope::Everything, cause: Cause::Damage(what.clone()), at }, &what);
    }

    /// Records are missing, so any hold may have been sent, and anyone capped again, without our knowing.
    fn assume_sent(&mut self) {
        let until = self.now + self.book.policy().wait();
        self.book.update::<Controls, _>(&(), |control| control.no_retry_before = until);
        self.each_hold(|listing| could_be_sent(listing.state), |_, _, _| {});
    }

    /// Spends each hold that was capped before the missing records end, whenever it comes to light:
    /// by a redelivery, by an import, or by a block that lifts. Says whether there was one.
    pub(super) fn spend_holds_from_missing_time(&mut self, person: &mut Person) -> bool {
        const NO_BATCH: BatchId = BatchId([0; 4]);
        if !person.holds.iter().any(|hold| could_be_sent(hold.state)) {
            return false;
        }
        let missing_until = Control::get(self.book).no_retry_before - self.book.policy().wait();
        let doubtful = |hold: &&Hold| {
            let first_cap = person.message(hold.members[0]).and_then(Message::capped_at);
            let id = AttemptId::derived(NO_BATCH, hold.key);
            could_be_sent(hold.state)
                && !(hold.retry_spent && hold.resend_spent)
                && first_cap.is_some_and(|at| at <= missing_until && missing_until > Time::EPOCH)
                && !person.attempts.iter().any(|attempt| attempt.id == id)
        };
        let holds: Vec<Hold> = person.holds.iter().filter(doubtful).cloned().collect();
        for hold in &holds {
            self.void_approvals(person, &hold.members, Reason::Restored);
            person.attempts.push(Attempt {
                id: AttemptId::derived(NO_BATCH, hold.key),
                batch: NO_BATCH,
                kind: if hold.retry_spent { Kind::Resend } else { Kind::Retry },
                covers: hold.members.clone(),
                // It left, if it did, no later than this.
                at: missing_until,
                number: hold.number,
                template: hold.template,
                progress: Progress::Lost,
            });
        }
        !holds.is_empty()
    }
}

fn could_be_sent(state: State) -> bool {
    matches!(state, State::Held | State::Blocked | State::Approved | State::CappedAgain)
}
