//! The dispatcher's steps, one at a time, so that anything can happen between two of them.

use super::{
    ledger::{Said, Sent, Taken},
    oracle::{self, Kept},
    wire,
    world::{CAMPAIGNS, World},
};
use crate::{
    domain::{
        apply::{Outgoing, Receipt},
        records::{CallAnswer, CallResult, Fact, Intent, Lane},
        rules::{
            clock_skew::{ClockReading, Ticks},
            planner::{Checked, Planner},
        },
        types::{AttemptId, Time},
    },
    whatsapp::send,
};

/// All of it is lost in a crash.
pub struct Dispatcher {
    planner: Planner,
    checks: Vec<Lane>,
    planned: Vec<Intent>,
    /// With the record of each one's intent.
    cleared: Vec<(u64, Intent, Outgoing)>,
    /// With what each tells the service about the person.
    answers: Vec<(AttemptId, CallResult, String, Option<Sent>)>,
}

impl Dispatcher {
    pub fn new(now: Time, ticks: Ticks) -> Self {
        Self {
            planner: Planner::new(now, ticks),
            checks: Vec::new(),
            planned: Vec::new(),
            cleared: Vec::new(),
            answers: Vec::new(),
        }
    }

    pub fn is_calling(&self) -> bool {
        !(self.planned.is_empty() && self.cleared.is_empty() && self.answers.is_empty())
    }
}

impl World {
    pub fn dispatch(&mut self) -> Kept {
        (self.now, self.machine.now) = (self.now + 1, self.machine.now + 1);
        if !self.dispatcher.planned.is_empty() {
            self.record_intents();
        } else if !self.dispatcher.cleared.is_empty() && self.chance(70) {
            let (record, intent, outgoing) = self.dispatcher.cleared.remove(0);
            return self.call(record, intent, &outgoing);
        } else if !self.dispatcher.answers.is_empty() && self.chance(70) {
            self.record_answer();
        } else if !self.dispatcher.checks.is_empty() {
            self.check();
        } else {
            let (ticks, random) = (self.ticks(), &mut self.random);
            let plan = self.dispatcher.planner.plan(&self.machine.db, self.machine.now, ticks, 4, || {
                AttemptId(random.u64(..).to_be_bytes())
            });
            plan.facts.into_iter().for_each(|fact| _ = self.machine.fact(fact));
            (self.dispatcher.checks, self.dispatcher.planned) = (plan.checks, plan.intents);
        }
        Ok(())
    }

    fn check(&mut self) {
        let result = *self
            .random
            .choice(&[Checked::Listed, Checked::Listed, Checked::Listed, Checked::Answered, Checked::Silent])
            .unwrap();
        let ticks = self.ticks();
        if result == Checked::Listed {
            self.list_templates();
        }
        if result != Checked::Silent {
            self.dispatcher.planner.set_metas_time(ClockReading::new(self.now, ticks));
        }
        for lane in std::mem::take(&mut self.dispatcher.checks) {
            self.dispatcher.planner.checked(lane, result, ticks);
        }
    }

    fn record_intents(&mut self) {
        let (record, intents) = (self.machine.next_record(), std::mem::take(&mut self.dispatcher.planned));
        let Receipt::Checked(checked) = self.machine.fact(Fact::Intents(intents.clone())) else {
            unreachable!("intents are always checked")
        };
        for (intent, (attempt, result)) in intents.into_iter().zip(checked) {
            match result {
                Ok(outgoing) => self.dispatcher.cleared.push((record, intent, outgoing)),
                Err(_) => self.dispatcher.answers.push((attempt, CallResult::Withdrawn, String::new(), None)),
            }
        }
    }

    fn call(&mut self, record: u64, intent: Intent, outgoing: &Outgoing) -> Kept {
        let body = send::body(outgoing);
        let callback = body["biz_opaque_callback_data"].as_str().unwrap().to_owned();
        let capped = self
            .ledger
            .acknowledged
            .iter()
            .filter_map(|input| input.message.as_ref())
            .find(|message| crate::domain::types::Key::of(&message.id) == intent.hold);
        let campaign = capped.map_or(CAMPAIGNS[0], |message| message.campaign);
        let message =
            Sent { id: format!("wamid.ours.{}", intent.attempt), campaign, at: self.now, ours: true };
        let taken = Taken {
            record,
            batch: intent.batch,
            message: message.clone(),
            resend: body["template"]["name"] == wire::UTILITY,
            body,
        };
        oracle::check_send(self, &taken)?;

        let lost = || CallResult::Lost { why: "timed out".into() };
        let (answer, is_taken) = match self.random.u8(..100) {
            0..55 => (CallResult::Accepted { message_id: message.id.clone(), paced: false }, true),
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
                .choice(&[Ok("delivered"), Ok("sent"), Err(131049), Err(131049), Err(131053)])
                .unwrap();
            self.report(&message, &outgoing.to, outcome, &callback);
        }
        self.dispatcher.answers.push((intent.attempt, answer, outgoing.to.to_string(), Some(message)));
        Ok(())
    }

    fn record_answer(&mut self) {
        let (attempt, answer, to, message) = self.dispatcher.answers.remove(0);
        if let (CallResult::Refused { code }, Some(message)) = (&answer, message) {
            let said = Said::Failed { code: *code, at: message.at };
            self.acknowledge(vec![to], Some(message), said);
        }
        self.machine.fact(Fact::Answers(vec![CallAnswer { attempt, result: answer }]));
    }
}
