//! Keeps one of the service's answers fresh for as long as a view shows it.

use super::{
    context::{Cx, Pending, arrived},
    session::Millis,
    ui::{Text, danger, muted, words::sentence},
};
use crate::protocol::{Call, Fault};

const FASTEST: Millis = 400;
/// Answers also age with the clock alone, as when a hold falls due.
const OLDEST: Millis = 15_000;
const AFTER_FAILURE: Millis = 3000;

/// A stale-while-revalidate cache of one call's answer. At most one request is in flight, and an answer to a
/// question that has since changed is discarded.
pub struct Query<C: Call> {
    /// The latest answer. It stays while the next one loads, and while the link is down.
    pub value: Option<C::Reply>,
    pub fault: Option<Fault>,
    asked: Option<C>,
    pending: Option<Pending<C::Reply>>,
    /// The question has changed since it was last asked.
    outdated: bool,
    hurried: bool,
    current: bool,
    asked_on_connection: u64,
    asked_at_revision: u64,
    asked_at: Millis,
    rest_until: Millis,
}

impl<C: Call> Default for Query<C> {
    fn default() -> Self {
        Self {
            value: None,
            fault: None,
            asked: None,
            pending: None,
            outdated: true,
            hurried: false,
            current: false,
            asked_on_connection: 0,
            asked_at_revision: 0,
            asked_at: 0,
            rest_until: 0,
        }
    }
}

impl<C: Call + Clone + PartialEq> Query<C> {
    /// Asks when `call` changes, and again, at a capped rate, when `revision` does.
    /// Returns whether a new answer has come.
    pub fn sync(&mut self, cx: &mut Cx, revision: u64, call: C) -> bool {
        if self.asked.as_ref() != Some(&call) {
            self.invalidate();
        }
        let received = self.receive(cx);
        self.ask_if_due(cx, revision, call);
        received
    }

    /// Notes that the question has changed.
    pub fn invalidate(&mut self) {
        self.outdated = true;
        self.current = false;
    }

    /// Asks again without resting, and keeps any answer that is on its way.
    pub fn hurry(&mut self) {
        self.hurried = true;
    }

    /// Returns whether `value` answers the latest question.
    pub fn is_current(&self) -> bool {
        self.current
    }

    /// Takes in an answer if one has come, and returns whether there is a new value.
    pub fn receive(&mut self, cx: &Cx) -> bool {
        // That is long ago if the view was out of sight meanwhile.
        let at = self.pending.as_ref().and_then(Pending::arrived_at).unwrap_or(cx.session.clock);
        let Some(answer) = arrived(&mut self.pending) else { return false };
        if self.outdated {
            return false;
        }
        // A slow answer earns a longer rest, so that watching never takes much of the service.
        let took = at - self.asked_at;
        let rest = if answer.is_ok() { (took * 3).clamp(FASTEST, AFTER_FAILURE) } else { AFTER_FAILURE };
        self.rest_until = at + rest;
        match answer {
            Ok(value) => {
                self.value = Some(value);
                self.fault = None;
                self.current = true;
            }
            Err(fault) => self.fault = Some(fault),
        }
        self.fault.is_none()
    }

    /// Asks again if the answer may have changed. Use it for a `call` that varies without being a new
    /// question, such as a window that follows the cursor.
    pub fn ask_if_due(&mut self, cx: &mut Cx, revision: u64, call: C) {
        let clock = cx.session.clock;
        let has_reconnected = self.asked_on_connection != cx.session.connection;
        let aged =
            self.asked_at_revision != revision || self.fault.is_some() || clock >= self.asked_at + OLDEST;
        let urgent = self.outdated || self.hurried || has_reconnected;
        if self.pending.is_some() || cx.is_mid_input || cx.session.outage.is_some() || !(urgent || aged) {
            return;
        }
        if !urgent && clock < self.rest_until {
            return cx.wake(self.rest_until);
        }
        self.pending = Some(cx.call(call.clone()));
        self.asked = Some(call);
        self.asked_on_connection = cx.session.connection;
        self.asked_at_revision = revision;
        self.asked_at = clock;
        self.outdated = false;
        self.hurried = false;
    }

    /// Returns the answer, or what to show in its place: the service's refusal, or that it is loading.
    pub fn shown(&self) -> Result<&C::Reply, Text> {
        match (&self.fault, &self.value) {
            (None | Some(Fault::Unreachable(_)), Some(value)) => Ok(value),
            (Some(fault), _) => Err(danger(sentence(&fault.to_string()))),
            (None, None) => Err(muted("Loading…")),
        }
    }
}
