//! A hold as people see it: its row, its message, and why it can or cannot go.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{
    domain::{
        db::{
            Db,
            tables::{Batches, Messages},
        },
        records::{Content, Hold, HoldReason, HoldState, Lane, Person, Refusal, VoidReason, Wait},
        rules::{
            eligibility::{self, Verb},
            send_checks,
        },
        types::Time,
    },
    protocol::holds::HoldRow,
    service::{clock::now, live_status::LiveStatus, settings::Settings},
    whatsapp::send,
    wording::Explained,
};

pub struct HoldPresenter<'a> {
    pub db: &'a Db,
    pub now: Time,
    has_token: bool,
    /// What the dispatcher says that lanes wait for.
    planned: Vec<(Lane, Wait)>,
    gates: RefCell<FxHashMap<Lane, Option<Wait>>>,
}

impl<'a> HoldPresenter<'a> {
    pub fn new(db: &'a Db, settings: &Settings, live: &LiveStatus) -> Self {
        let has_token = settings.graph.has_credential();
        let planned = live.waits();
        Self { db, now: now(), has_token, planned, gates: RefCell::default() }
    }

    pub fn local(&self, at: Time) -> String {
        at.local(&self.db.policy().timezone.0)
    }

    /// What a lane's row that is due at `due` waits for. `own` is why that is not yet.
    pub fn lane_waits_for(&self, lane: Lane, due: Time, own: Wait) -> Wait {
        let gate = *self
            .gates
            .borrow_mut()
            .entry(lane)
            .or_insert_with(|| send_checks::lane(self.db, lane, self.now));
        let only_quiet = || {
            due == self
                .db
                .policy()
                .quiet_hours
                .next_allowed(self.now, &self.db.zone_of(&self.db.campaign(lane.campaign)))
        };
        match gate {
            Some(Wait::QuietHours) if only_quiet() => Wait::QuietHours,
            _ if due > self.now => own,
            Some(reason) => reason,
            None if !self.has_token => Wait::NoToken,
            None => self
                .planned
                .iter()
                .find(|(planned, _)| *planned == lane)
                .map_or(Wait::Queued, |(_, reason)| *reason),
        }
    }

    pub fn row(&self, person: &Person, hold: &Hold) -> HoldRow {
        let waits_for = |queued: crate::domain::records::Queued| {
            HoldReason::Waiting(self.lane_waits_for(queued.lane, queued.due, queued.waits_for))
        };
        let reason = hold.queued.map(waits_for).or(hold.reason);
        let window = person.open_window(hold.number, self.now);
        let ended =
            person.approval_ended(hold).filter(|why| *why != VoidReason::Cancelled).map(VoidReason::meaning);
        let explanation = match (hold.state, reason) {
            (HoldState::Held, _) if hold.retry_at >= hold.ends_at => {
                "the offer ends before a retry could go".into()
            }
            (HoldState::Held, _) if ended.is_some() => {
                format!("its approval ended: {}", ended.unwrap_or_default())
            }
            (HoldState::Held, _) if hold.retry_at <= self.now => "due, and waits for a decision".into(),
            (HoldState::Recovered, _)
                if hold.recovered_by == Some(crate::domain::records::AttemptKind::Resend) =>
            {
                "the utility re-send was delivered".into()
            }
            (HoldState::Recovered, _) => "the retry was delivered".into(),
            (_, Some(reason)) => reason.meaning().into_owned(),
            (state, None) => state.meaning().into(),
        };
        HoldRow {
            id: person.hold_id(hold),
            recipient: hold.recipient.clone(),
            campaign: self.db.text(hold.campaign),
            template: hold.template.map(|template| self.db.text(template.name)),
            state: hold.state,
            reason: reason.map(|reason| reason.name().into_owned()),
            explanation,
            capped_at: hold.capped_at,
            retry_at: hold.retry_at,
            leaves_at: hold.queued.map(|queued| queued.due.max(hold.capped_at)),
            expires_at: hold.ends_at,
            retry_spent: hold.retry_spent,
            resend_spent: hold.resend_spent,
            batch: hold.batch,
            approved_by: self.approver(hold),
            unexpected: eligibility::is_unexpected_cap(self.db, hold),
            retried_elsewhere: hold.retried_elsewhere,
            window_until: window.map(|(until, _)| until),
            reply: window.map(|(_, reply)| reply.text.to_string()),
        }
    }

    fn approver(&self, hold: &Hold) -> Option<String> {
        self.db.get::<Batches>(&hold.batch?).map(|batch| batch.by.to_string())
    }

    /// When the hold would leave. Without a token, only a file can.
    pub fn would_leave(&self, hold: &Hold, verb: Verb, not_before: Option<Time>) -> Result<Time, Refusal> {
        let leaves = eligibility::would_send_at(self.db, hold, verb, not_before, self.now)?;
        if self.has_token || !matches!(verb, Verb::Retry | Verb::Resend) {
            Ok(leaves)
        } else {
            Err(Wait::NoToken.into())
        }
    }

    pub fn cannot(&self, hold: &Hold, verb: Verb) -> Option<String> {
        self.would_leave(hold, verb, None).err().map(|reason| self.explain(hold, reason))
    }

    /// Names whoever got there first.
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
            _ => reason.meaning().into_owned(),
        }
    }

    /// The capped message as the person would have seen it.
    pub fn message(&self, hold: &Hold) -> Option<Content> {
        let values = self
            .db
            .get::<Messages>(&hold.source)
            .and_then(|known| known.request)
            .map(|request| send::values(&request));
        let template = hold.template.and_then(|template| self.db.template(template, hold.number));
        match (template.map(|template| template.content).filter(|content| !content.body.is_empty()), values) {
            (Some(content), values) => Some(content.with_values(&values.unwrap_or_default())),
            (None, Some(values)) => {
                let lines = values.iter().map(|(key, value)| format!("\n{key}: {value}"));
                Some(Content {
                    body: format!("(the template's text is not known){}", lines.collect::<String>()),
                    ..Content::default()
                })
            }
            (None, None) => None,
        }
    }

    pub fn notes(&self, person: &Person, hold: &Hold) -> Vec<String> {
        let ended = person
            .approval_ended(hold)
            .filter(|_| matches!(hold.state, HoldState::Held | HoldState::Blocked));
        let voided = ended.map(|why| format!("Its approval ended: {}.", why.meaning()));
        let window = person.open_window(hold.number, self.now).map(|(until, reply)| {
            format!(
                "They wrote \"{}\". A person can answer freely until {}; the wait stays as it is.",
                reply.text,
                self.local(until)
            )
        });
        let others =
            person.holds.iter().filter(|other| other.key != hold.key && other.state.is_open()).count();
        let notes = [
            (
                eligibility::is_unexpected_cap(self.db, hold),
                "Unexpected: Meta says that the cap does not apply in this region.",
            ),
            (
                hold.retried_elsewhere,
                "Another system sent this again within 24 h of a cap. Meta penalises that; turn its auto-retry off.",
            ),
            (
                others > 0 && hold.state.is_open(),
                "This person has other open holds. One goes at a time, and one retry a day.",
            ),
            (
                hold.had_it_already,
                "The same message was delivered to them shortly before this one was capped.",
            ),
            (
                person.number_changes.last_at().is_some(),
                "They changed number; anything sent goes to the new one.",
            ),
            (
                hold.resend_spent
                    && hold.state != HoldState::Recovered
                    && !matches!(hold.state, HoldState::Sent | HoldState::Unknown),
                "Its utility re-send is spent.",
            ),
        ];
        let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned());
        voided.into_iter().chain(window).chain(notes).collect()
    }
}
