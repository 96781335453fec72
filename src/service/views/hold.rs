//! A hold as people see it: its row, its message, and why it can or cannot go.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{
    domain::{
        db::{
            Db,
            tables::{Batches, Messages},
        },
        records::{
            AttemptKind, Block, Content, FIRST_BRAND, Hold, HoldReason, HoldState, Lane, Person, Refusal,
            VoidReason, Wait,
        },
        rules::{
            eligibility::{self, Verb},
            outlook::ServiceConditions,
            send_checks, sending_hours,
        },
        types::Time,
    },
    protocol::holds::HoldRow,
    whatsapp::message_request,
    wording::Explained,
};

/// Puts holds into words, as of one moment.
pub struct HoldPresenter<'a> {
    pub db: &'a Db,
    pub now: Time,
    pub conditions: ServiceConditions,
    /// A cache of what holds each lane up.
    checked: RefCell<FxHashMap<Lane, Option<Wait>>>,
}

impl<'a> HoldPresenter<'a> {
    pub fn new(db: &'a Db, conditions: ServiceConditions) -> Self {
        Self { db, now: conditions.now, conditions, checked: RefCell::default() }
    }

    /// Formats a time in the configured zone.
    pub fn local(&self, at: Time) -> String {
        at.local(&self.db.policy().timezone.0)
    }

    /// Returns what a lane's row waits for. The row is due at `due`, and `own` is why that is not sooner.
    fn lane_waits_for(&self, lane: Lane, due: Time, own: Wait) -> Wait {
        let stopped_by =
            *self.checked.borrow_mut().entry(lane).or_insert_with(|| self.conditions.obstacle(self.db, lane));
        if self.conditions.stopped_by == Some(Wait::Clock) {
            return Wait::Clock;
        }
        if stopped_by == Some(Wait::QuietHours)
            && due == sending_hours::next_allowed(self.db, lane.locality, self.now)
        {
            return Wait::QuietHours;
        }
        if due > self.now { own } else { stopped_by.unwrap_or(Wait::Queued) }
    }

    /// Puts a hold's state and reason into one phrase.
    fn explanation(&self, person: &Person, hold: &Hold, reason: Option<HoldReason>) -> String {
        if hold.state == HoldState::Held {
            if hold.retry_at >= hold.ends_at {
                return "the offer ends before a retry could go".into();
            }
            if let Some(why) = person.approval_ended(hold)
                && why != VoidReason::Cancelled
            {
                return format!("its approval ended: {}", why.meaning());
            }
            if hold.has_ordered {
                return Refusal::Ordered.meaning().into();
            }
            if hold.awaits_copy {
                return Wait::SameInFlight.meaning().into();
            }
            if hold.retry_at <= self.now {
                return "due, and waits for a decision".into();
            }
        }
        if reason == Some(HoldReason::BY_FILE) && eligibility::allows(hold, Verb::RetryByFile).is_ok() {
            return match hold.retry_at {
                at if at >= hold.ends_at => "the offer ends before a retry could go".into(),
                at if at <= self.now => "ready for a retry file".into(),
                at => format!("can go in a retry file from {}", self.local(at)),
            };
        }
        if hold.state == HoldState::Recovered {
            return match hold.recovered_by {
                Some(AttemptKind::Resend) => "the utility message was delivered".into(),
                Some(AttemptKind::Retry) | None => "the retry was delivered".into(),
            };
        }
        if reason == Some(HoldReason::Blocked(Block::PossibleStop))
            && let Some(words) = person.possible_stop_words()
        {
            return format!("they may be asking to stop: \"{words}\"");
        }
        match reason {
            Some(reason) => reason.meaning().into_owned(),
            None => hold.state.meaning().into(),
        }
    }

    pub fn row(&self, person: &Person, hold: &Hold) -> HoldRow {
        let reason = match hold.queued {
            Some(queued) => {
                Some(HoldReason::Waiting(self.lane_waits_for(queued.lane, queued.due, queued.waits_for)))
            }
            None => hold.reason,
        };
        let timed = hold.queued.filter(|queued| queued.waits_for != Wait::SameInFlight);
        let window = person.open_window(hold.number, self.now);
        HoldRow {
            id: person.hold_id(hold),
            recipient: hold.recipient.clone(),
            name: person.name.as_deref().map(String::from),
            campaign: self.db.text(hold.campaign),
            template: hold.template.map(|template| self.db.text(template.name)),
            account: hold.brand.map_or(FIRST_BRAND.into(), |brand| self.db.policy().brand_name(brand).into()),
            number: hold.number.map(|number| self.db.text(number)),
            state: hold.state,
            reason,
            explanation: self.explanation(person, hold, reason),
            capped_at: hold.capped_at,
            retry_at: hold.retry_at,
            leaves_at: timed.map(|queued| queued.due.max(hold.capped_at)),
            expires_at: hold.ends_at,
            retry_spent: hold.retry_spent,
            resend_spent: hold.resend_spent,
            batch: hold.batch,
            approved_by: self.approver(hold),
            unexpected: eligibility::is_unexpected_cap(self.db, hold),
            retried_elsewhere: hold.retried_elsewhere,
            window_until: window.map(|(until, _)| until),
            possible_stop_words: person.possible_stop_words().map(String::from),
            reply: window.map(|(_, reply)| reply.text.to_string()),
        }
    }

    fn approver(&self, hold: &Hold) -> Option<String> {
        self.db.get::<Batches>(&hold.batch?).map(|batch| batch.by.to_string())
    }

    /// Returns when the hold would leave. Without a token, only a file can.
    pub fn would_leave(&self, hold: &Hold, verb: Verb, not_before: Option<Time>) -> Result<Time, Refusal> {
        let leaves = eligibility::would_send_at(self.db, hold, verb, not_before, self.now)?;
        let kind = match verb {
            Verb::Retry => AttemptKind::Retry,
            Verb::Resend => AttemptKind::Resend,
            Verb::RetryByFile => {
                return self.conditions.stopped_by.map_or(Ok(leaves), |wait| Err(wait.into()));
            }
            Verb::Cancel | Verb::Dismiss => return Ok(leaves),
        };
        if let Some(wait) = self.conditions.routes.obstacle(self.db, hold.number) {
            return Err(wait.into());
        }
        let waits_until = send_checks::not_before(&self.db.controls(), kind);
        Ok(if waits_until > leaves {
            sending_hours::next_allowed(self.db, hold.locality, waits_until)
        } else {
            leaves
        })
    }

    /// Returns why the action is refused, or `None` if it is allowed.
    pub fn cannot(&self, hold: &Hold, verb: Verb) -> Option<String> {
        if verb == Verb::Dismiss && eligibility::can_be_given_up(hold) {
            return None;
        }
        self.would_leave(hold, verb, None).err().map(|reason| self.explain(hold, reason))
    }

    /// Puts a refusal into words, and names whoever approved the hold first.
    pub fn explain(&self, hold: &Hold, reason: Refusal) -> String {
        match (reason, self.approver(hold)) {
            (Refusal::InState(HoldState::Approved), Some(by)) => format!("already approved by {by}"),
            (
                Refusal::InState(
                    HoldState::Sent
                    | HoldState::Unknown
                    | HoldState::Recovered
                    | HoldState::CappedAgain
                    | HoldState::Failed,
                )
                | Refusal::Sending,
                Some(by),
            ) => {
                format!("{} (approved by {by})", reason.meaning())
            }
            (Refusal::Waiting(Wait::NotDue), _) => {
                "its time has not come: a retry waits for 24 h after the cap, and for the end of quiet hours"
                    .into()
            }
            _ => reason.meaning().into_owned(),
        }
    }

    /// Returns the capped message as the person would have seen it.
    pub fn message(&self, hold: &Hold) -> Option<Content> {
        let request = self.db.get::<Messages>(&hold.source).and_then(|known| known.request);
        let values = request.map(|request| message_request::values(&request));
        if let Some(template) = hold.template.and_then(|template| self.db.template(template, hold.number))
            && !template.content.body.is_empty()
        {
            return Some(template.content.with_values(&values.unwrap_or_default()));
        }
        let mut lines = vec!["(the template's text is not known)".to_owned()];
        lines.extend(values?.iter().map(|(key, value)| format!("{key}: {value}")));
        Some(Content { body: lines.join("\n"), ..Content::default() })
    }

    /// Returns anything else that someone deciding on this hold should know.
    pub fn notes(&self, person: &Person, hold: &Hold) -> Vec<String> {
        let mut notes = Vec::new();
        let mut note = |text: &str| notes.push(text.to_owned());
        if let Some(why) = person.approval_ended(hold)
            && matches!(hold.state, HoldState::Held | HoldState::Blocked)
        {
            note(&format!("Its approval ended: {}.", why.meaning()));
        }
        if let Some((until, reply)) = person.open_window(hold.number, self.now) {
            note(&format!(
                "They wrote \"{}\". A person can answer freely until {}; the wait stays as it is.",
                reply.text,
                self.local(until)
            ));
        }
        if eligibility::is_unexpected_cap(self.db, hold) {
            note("Unexpected: Meta says that the cap does not apply in this region.");
        }
        for evidence in person.failed_calls(hold) {
            note(&format!("A call for it failed: {evidence}."));
        }
        if hold.has_ordered && hold.state.is_unsent() {
            note(
                "They have ordered since the cap, so an approval leaves them out unless it includes buyers.",
            );
        }
        if hold.is_paused && hold.state.is_unsent() {
            note("Its campaign is paused.");
        }
        if hold.retried_elsewhere {
            note(
                "Another system sent this again within 24 h of a cap. Meta penalises that; turn its auto-retry off.",
            );
        }
        let has_others = person.holds.iter().any(|other| other.key != hold.key && other.state.is_open());
        if has_others && hold.state.is_open() {
            note("This person has other open holds. One goes at a time, and one retry a day.");
        }
        if hold.awaits_copy && hold.state.is_unsent() {
            note("The same message is on its way to them. Nothing leaves unless that one fails.");
        }
        if person.number_changes.last_at().is_some() {
            note("They changed number; anything sent goes to the new one.");
        }
        if hold.resend_spent
            && !matches!(hold.state, HoldState::Recovered | HoldState::Sent | HoldState::Unknown)
        {
            note("It has had its one utility message.");
        }
        notes
    }
}
