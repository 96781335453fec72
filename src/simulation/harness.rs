//! A test harness for short, scripted cases of the rules and the planner.

use super::{
    machine::{Machine, START, operator},
    wire,
};
use crate::domain::{
    apply::{Outgoing, Receipt},
    records::{ApprovalKind, CallAnswer, CallResult, Fact, Hold, HoldReason, HoldState, Policy, Wait},
    rules::{
        clock_skew::{ClockTime, ClockTrust},
        identity,
        planner::{self, Checked, Planner},
        routes::Routes,
        send_checks,
    },
    types::{Address, AttemptId, BatchId, Category, DAY, HOUR, Key, Time, error_codes},
};

pub const ASHA: &str = "+919800000001";
pub const RAVI: &str = "+919800000002";

/// A machine with a planner, whose clock is right.
pub struct Harness {
    pub machine: Machine,
    planner: Planner,
    ticks: u64,
}

pub fn who(address: &str) -> [Address; 1] {
    [address.parse().unwrap()]
}

impl Harness {
    /// Starts at 2026-12-20 09:00 UTC, with no quiet hours.
    pub fn new() -> Self {
        let now = Time::from_seconds(START);
        let mut machine = Machine::new(
            now,
            Policy { quiet_hours: "".parse().unwrap(), send_rate: 100_000, ..Policy::default() },
        );
        let templates = vec![
            wire::template(wire::OFFER, Category::Marketing),
            wire::template(wire::UTILITY, Category::Utility),
        ];
        machine.now = now - 30 * DAY;
        machine.fact(Fact::Listed { waba: wire::WABA.into(), templates, gone: Vec::new() });
        machine.now = now;
        Self { machine, planner: Planner::default(), ticks: 0 }
    }

    pub fn wait(&mut self, seconds: i64) {
        self.machine.now = self.machine.now + seconds;
        self.ticks += seconds as u64 * 1000;
        self.machine.fact(Fact::Tick);
    }

    /// Posts a status. `outcome` is its name, or the code that it failed with.
    pub fn status(&mut self, id: &str, to: &str, outcome: Result<&str, u32>) {
        self.machine.webhook(&wire::status(id, &who(to), self.machine.now, outcome, ""));
    }

    pub fn reply(&mut self, from: &str, text: &str) {
        self.machine.webhook(&wire::reply(&who(from), self.machine.now, text));
    }

    /// Registers a send, and reports that it met the cap.
    pub fn cap(&mut self, id: &str, to: &str, campaign: &str) {
        self.machine.register(&wire::registration(id, &who(to)[0], campaign));
        self.status(id, to, Err(error_codes::CAPPED));
    }

    /// Starts with one hold, `A`, that is due.
    pub fn with_a_due_hold() -> Self {
        let mut harness = Self::new();
        harness.cap("A", ASHA, "diwali");
        harness.wait(DAY + HOUR);
        harness
    }

    pub fn hold(&self, id: &str) -> Hold {
        identity::recipient_of(&self.machine.db, Key::of(id)).unwrap().hold(Key::of(id)).unwrap().clone()
    }

    pub fn state(&self, id: &str) -> (HoldState, Option<HoldReason>) {
        (self.hold(id).state, self.hold(id).reason)
    }

    /// Approves every hold that can be.
    pub fn approve(&mut self, what: ApprovalKind) -> BatchId {
        let rows =
            self.machine.holds().iter().filter_map(|(_, hold)| self.machine.row(hold, &what).ok()).collect();
        let approved = self.machine.approval(what, rows);
        let batch = approved.batch;
        self.machine.fact(Fact::Approved(approved));
        batch
    }

    /// Lets the dispatcher run for a moment, with Meta giving `answer` to each call.
    pub fn dispatch(&mut self, answer: impl Fn(&Outgoing) -> CallResult) -> Vec<Outgoing> {
        let mut calls = Vec::new();
        for _ in 0..4 {
            self.ticks += 1;
            let mut attempt_id = self.machine.next_record() << 20;
            let now = self.machine.now;
            let time = ClockTime { now, surely: now, trust: ClockTrust::Right };
            let lanes = planner::lanes(&self.machine.db);
            self.planner.routes = Routes::for_all(&self.machine.db);
            let plan = self.planner.plan(&self.machine.db, &lanes, time, self.ticks, 1000, || {
                attempt_id += 1;
                AttemptId(attempt_id.to_be_bytes())
            });
            for fact in plan.facts {
                self.machine.fact(fact);
            }
            for lane in plan.checks {
                self.planner.checked(lane, Checked::Listed, self.ticks);
            }
            let Receipt::Checked(checked) = self.machine.fact(Fact::Intents(plan.intents)) else {
                unreachable!("intents are always checked")
            };
            for (attempt, outgoing) in checked {
                self.machine.fact(Fact::Answers(vec![CallAnswer {
                    evidence: None,
                    attempt,
                    result: outgoing.as_ref().map_or(CallResult::Withdrawn, &answer),
                }]));
                if let Ok(call) = outgoing {
                    calls.push(call);
                }
            }
        }
        calls
    }

    /// Dispatches, with Meta taking each call as the message `to-` and its address.
    pub fn send(&mut self) -> Vec<Outgoing> {
        self.dispatch(|call| CallResult::Accepted { message_id: format!("to-{}", call.to), paced: false })
    }

    /// Dispatches, with Meta taking a call as the message of this id.
    pub fn send_as(&mut self, id: &str) -> Vec<Outgoing> {
        self.dispatch(|_| CallResult::Accepted { message_id: id.into(), paced: false })
    }

    /// Returns what holds the approved rows up.
    pub fn waits_for(&self) -> Option<Wait> {
        send_checks::lane(&self.machine.db, planner::lanes(&self.machine.db)[0].0, self.machine.now)
    }

    pub fn resume(&mut self) {
        self.machine.fact(Fact::Resumed { by: operator(), skip_wait: false, utility: false });
    }

    /// Starts with this many due holds, approved as one batch.
    pub fn with_due_holds(count: u64) -> (Self, BatchId) {
        let mut harness = Self::new();
        for n in 0..count {
            harness.cap(&format!("m{n}"), &format!("+9198{n:08}"), "diwali");
        }
        harness.wait(DAY + HOUR);
        let batch = harness.approve(ApprovalKind::Retry);
        (harness, batch)
    }
}
