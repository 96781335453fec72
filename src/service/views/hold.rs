//! A hold as people see it: its row, its message, and why it can or cannot go.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{
    domain::{
        book::Book,
        campaign::Campaign,
        catalogue, gate,
        hold::{Hold, Lane, Verb},
        person::Person,
        state::{Reason, State},
        tables::{Batches, Messages},
        template::Content,
        time::Time,
    },
    protocol::holds::HoldRow,
    service::{clock::now, live_status::LiveStatus, settings::Settings},
    whatsapp::send,
};

pub struct HoldPresenter<'a> {
    pub book: &'a Book,
    pub now: Time,
    has_token: bool,
    /// What the dispatcher says that lanes wait for.
    planned: Vec<(Lane, Reason)>,
    gates: RefCell<FxHashMap<Lane, Option<Reason>>>,
}

impl<'a> HoldPresenter<'a> {
    pub fn new(book: &'a Book, settings: &Settings, live: &LiveStatus) -> Self {
        let has_token = settings.graph.has_credential();
        let planned = live.waits();
        Self { book, now: now(), has_token, planned, gates: RefCell::default() }
    }

    pub fn local(&self, at: Time) -> String {
        at.local(&self.book.policy().timezone.0)
    }

    /// What a lane's row that is due at `due` waits for. `own` is why that is not yet.
    pub fn lane_waits_for(&self, lane: Lane, due: Time, own: Reason) -> Reason {
        let gate =
            *self.gates.borrow_mut().entry(lane).or_insert_with(|| gate::wait(self.book, lane, self.now));
        let only_quiet = || {
            due == self
                .book
                .policy()
                .quiet_hours
                .next_allowed(self.now, &Campaign::get(self.book, lane.campaign).zone(self.book))
        };
        match gate {
            Some(Reason::QuietHours) if only_quiet() => Reason::QuietHours,
            _ if due > self.now => own,
            Some(reason) => reason,
            None if !self.has_token => Reason::NoToken,
            None => self
                .planned
                .iter()
                .find(|(planned, _)| *planned == lane)
                .map_or(Reason::Queued, |(_, reason)| *reason),
        }
    }

    pub fn row(&self, person: &Person, hold: &Hold) -> HoldRow {
        let waits_for = |queued: crate::domain::hold::Queued| {
            self.lane_waits_for(queued.lane, queued.due, hold.reason.unwrap_or(Reason::NotDue))
        };
        let reason = hold.queued.map(waits_for).or(hold.reason);
        let window = person.open_window(hold.number, self.now);
        let ended = person.approval_ended(hold).filter(|why| *why != Reason::Cancelled).map(Reason::meaning);
        let explanation = match (hold.state, reason) {
            (State::Held, _) if hold.retry_at >= hold.ends_at => {
                "the offer ends before a retry could go".into()
            }
            (State::Held, _) if ended.is_some() => {
                format!("its approval ended: {}", ended.unwrap_or_default())
            }
            (State::Held, _) if hold.retry_at <= self.now => "due, and waits for a decision".into(),
            (State::Recovered, _) if hold.recovered_by == Some(crate::domain::attempt::Kind::Resend) => {
                "the utility re-send was delivered".into()
            }
            (State::Recovered, _) => "the retry was delivered".into(),
            (_, Some(reason)) => reason.meaning().into_owned(),
            (state, None) => state.meaning().into(),
        };
        HoldRow {
            id: hold.id(person),
            recipient: hold.recipient.clone(),
            campaign: self.book.text(hold.campaign),
            template: hold.template.map(|template| self.book.text(template.name)),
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
            unexpected: hold.is_unexpected(self.book),
            retried_elsewhere: hold.retried_elsewhere,
            window_until: window.map(|(until, _)| until),
            reply: window.map(|(_, reply)| reply.text.to_string()),
        }
    }

    fn approver(&self, hold: &Hold) -> Option<String> {
        self.book.get::<Batches>(&hold.batch?).map(|batch| batch.by.to_string())
    }

    /// When the hold would leave. Without a token, only a file can.
    pub fn would_leave(&self, hold: &Hold, verb: Verb, not_before: Option<Time>) -> Result<Time, Reason> {
        let leaves = hold.would_leave(self.book, verb, not_before, self.now)?;
        if self.has_token || !matches!(verb, Verb::Retry | Verb::Resend) {
            Ok(leaves)
        } else {
            Err(Reason::NoToken)
        }
    }

    pub fn cannot(&self, hold: &Hold, verb: Verb) -> Option<String> {
        self.would_leave(hold, verb, None).err().map(|reason| self.explain(hold, reason))
    }

    /// Names whoever got there first.
    pub fn explain(&self, hold: &Hold, reason: Reason) -> String {
        match (reason, self.approver(hold)) {
            (Reason::Is(State::Approved), Some(by)) => format!("already approved by {by}"),
            (
                Reason::Is(
                    State::Sent | State::Unknown | State::Recovered | State::CappedAgain | State::Failed,
                )
                | Reason::Sending,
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
            .book
            .get::<Messages>(&hold.source)
            .and_then(|known| known.request)
            .map(|request| send::values(&request));
        let template =
            hold.template.and_then(|template| catalogue::current(self.book, template, hold.number));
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
        let ended =
            person.approval_ended(hold).filter(|_| matches!(hold.state, State::Held | State::Blocked));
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
                hold.is_unexpected(self.book),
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
            (person.moves.last_at().is_some(), "They changed number; anything sent goes to the new one."),
            (
                hold.resend_spent
                    && hold.state != State::Recovered
                    && !matches!(hold.state, State::Sent | State::Unknown),
                "Its utility re-send is spent.",
            ),
        ];
        let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned());
        voided.into_iter().chain(window).chain(notes).collect()
    }
}
