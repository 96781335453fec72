//! The dispatcher's steps, one at a time, so that anything can happen between two of them.

use std::{rc::Rc, slice::from_ref};

use serde_json::Value;

use super::{
    cast::SENDERS,
    ledger::{Input, InputMeaning, LedgerMessage, Route, TakenCall},
    oracle::{self, OracleVerdict},
    world::World,
};
use crate::{
    domain::{
        apply::{Outgoing, Receipt},
        records::{CallAnswer, CallResult, Fact, Intent, Lane},
        rules::{
            identity,
            planner::{self, Checked, Planner},
            routes::Routes,
        },
        types::{AttemptId, Key},
    },
    whatsapp::message_request,
};

/// Some relays answer every call with this one id.
const RELAYS_FIXED_ID: &str = "queued";

/// What the dispatcher has in hand between two steps. All of it is lost in a crash.
pub struct SteppedDispatcher {
    planner: Planner,
    checks: Vec<Lane>,
    planned: Vec<Intent>,
    cleared: Vec<ClearedCall>,
    answers: Vec<UnrecordedAnswer>,
}

/// A call that has passed its last check, and has not been made yet.
struct ClearedCall {
    /// The record of its intent.
    record: u64,
    intent: Intent,
    /// The capped message that its approval names.
    approved_message: Key,
    outgoing: Outgoing,
}

/// The result of a call, on its way to the journal.
struct UnrecordedAnswer {
    answer: CallAnswer,
    /// A call that was withdrawn has none.
    message: Option<Rc<LedgerMessage>>,
}

impl SteppedDispatcher {
    pub fn new() -> Self {
        Self {
            planner: Planner::default(),
            checks: Vec::new(),
            planned: Vec::new(),
            cleared: Vec::new(),
            answers: Vec::new(),
        }
    }

    /// Returns whether any call is between its plan and its recorded answer.
    pub fn is_calling(&self) -> bool {
        !(self.planned.is_empty() && self.cleared.is_empty() && self.answers.is_empty())
    }
}

impl World {
    /// Takes one of the dispatcher's steps, which lasts a second.
    pub fn dispatch(&mut self) -> OracleVerdict {
        self.now = self.now + 1;
        self.read_clock();
        if !self.dispatcher.planned.is_empty() {
            self.record_intents();
        } else if !self.dispatcher.cleared.is_empty() && self.chance(70) {
            let call = self.dispatcher.cleared.remove(0);
            return self.call(call);
        } else if !self.dispatcher.answers.is_empty() && self.chance(70) {
            self.record_answer();
        } else if !self.dispatcher.checks.is_empty() {
            self.check_with_meta();
        } else {
            return self.plan();
        }
        Ok(())
    }

    fn plan(&mut self) -> OracleVerdict {
        let ticks = self.ticks();
        let time = self.read_clock();
        let new_id = || AttemptId(self.random.u64(..).to_be_bytes());
        let lanes = planner::lanes(&self.machine.db);
        self.dispatcher.planner.routes = Routes::for_all(&self.machine.db);
        let plan = self.dispatcher.planner.plan(&self.machine.db, &lanes, time, ticks, 4, new_id);
        let verdict = oracle::check_status(&self.machine.db, &lanes, time, &plan);
        for fact in plan.facts {
            self.machine.fact(fact);
        }
        self.dispatcher.checks = plan.checks;
        self.dispatcher.planned = plan.intents;
        verdict
    }

    fn check_with_meta(&mut self) {
        let result = *self
            .random
            .choice(&[Checked::Listed, Checked::Listed, Checked::Listed, Checked::Answered, Checked::Silent])
            .unwrap();
        let ticks = self.ticks();
        if result == Checked::Listed {
            for sender in SENDERS {
                self.list_templates(sender);
            }
        }
        if result != Checked::Silent {
            self.hear_metas_time();
        }
        for lane in std::mem::take(&mut self.dispatcher.checks) {
            self.dispatcher.planner.checked(lane, result, ticks);
        }
    }

    fn record_intents(&mut self) {
        let record = self.machine.next_record();
        let intents = std::mem::take(&mut self.dispatcher.planned);
        let Receipt::Checked(checked) = self.machine.fact(Fact::Intents(intents.clone())) else {
            unreachable!("intents are always checked")
        };
        for (intent, (attempt, result)) in intents.into_iter().zip(checked) {
            match result {
                Ok(outgoing) => {
                    let person = identity::recipient_of(&self.machine.db, intent.hold).unwrap();
                    let approved_message =
                        person.approval_of(person.hold(intent.hold).unwrap()).unwrap().message;
                    self.dispatcher.cleared.push(ClearedCall { record, intent, approved_message, outgoing });
                }
                Err(_) => {
                    let answer = CallAnswer { evidence: None, attempt, result: CallResult::Withdrawn };
                    self.dispatcher.answers.push(UnrecordedAnswer { answer, message: None });
                }
            }
        }
    }

    /// Makes one call, has the oracle judge it, and picks what Meta does with it.
    fn call(&mut self, call: ClearedCall) -> OracleVerdict {
        let body = message_request::body(&call.outgoing);
        let callback = body["biz_opaque_callback_data"].as_str().unwrap().to_owned();
        let taken = self.describe_call(&call, &body["template"])?;
        oracle::check_send(self, &taken)?;
        let message = taken.message.clone();

        let accepted = |id: &str| CallResult::Accepted { message_id: id.into(), paced: false };
        let lost = || CallResult::Lost { why: "timed out".into() };
        let (answer, is_taken) = match self.random.u8(..100) {
            0..48 => (accepted(&message.id), true),
            48..55 => (accepted(RELAYS_FIXED_ID), true),
            55..70 => (lost(), true),
            70..74 => (lost(), false),
            74..78 => (CallResult::Unreachable, false),
            78..84 => (CallResult::Refused { code: 131049 }, false),
            _ => (
                CallResult::Refused {
                    code: *self.random.choice(&[130429, 131056, 190, 100, 131050, 131026]).unwrap(),
                },
                false,
            ),
        };
        if is_taken || answer == (CallResult::Refused { code: 131049 }) {
            self.ledger.taken.push(taken);
        }
        if is_taken {
            let outcome = *self
                .random
                .choice(&[Ok("delivered"), Ok("sent"), Err(131049), Err(131049), Err(131053), Err(131042)])
                .unwrap();
            self.report(&message, outcome, &callback);
        }
        self.dispatcher.answers.push(UnrecordedAnswer {
            answer: CallAnswer { evidence: None, attempt: call.intent.attempt, result: answer },
            message: Some(message),
        });
        Ok(())
    }

    /// Works out whose message a call carries. A retry is known by its link, which no other message has.
    fn describe_call(&self, call: &ClearedCall, template: &Value) -> Result<TakenCall, String> {
        let ClearedCall { record, intent, ref outgoing, .. } = *call;
        let original = if intent.resend {
            self.ledger.filed_under(call.approved_message)
        } else {
            self.ledger.business_sent.iter().find(|sent| sent.template == *template)
        };
        let original = original.ok_or("promise 2: the call repeats no message of the business's")?.clone();
        let message = Rc::new(LedgerMessage {
            id: format!("wamid.ours.{}", intent.attempt),
            to: outgoing.to.clone(),
            sender: SENDERS.into_iter().find(|sender| sender.number == outgoing.number).unwrap(),
            at: self.now,
            route: if intent.resend { Route::Resend } else { Route::Retry },
            template: template.clone(),
            went_astray: !self.customers[original.customer].has(&outgoing.to),
            ..(*original).clone()
        });
        Ok(TakenCall { record, batch: intent.batch, message, original })
    }

    fn record_answer(&mut self) {
        let UnrecordedAnswer { answer, message } = self.dispatcher.answers.remove(0);
        if let (CallResult::Refused { code }, Some(message)) = (&answer.result, message)
            // The refusal of whoever has an old number is not the customer's own.
&& !(message.went_astray && *code == 131050)
        {
            let meaning = InputMeaning::Failed { code: *code, at: message.at };
            self.acknowledge(Input::about_message(&message, from_ref(&message.to), meaning));
        }
        self.machine.fact(Fact::Answers(vec![answer]));
    }
}
