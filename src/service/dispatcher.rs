//! Sends approved rows when they are due. The intent is on disk, and checked, before any call.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use tokio::runtime::Handle;
use tracing::{info, warn};

use super::{
    blocking::Blocking, catalogue::Catalogue, clock::ClockCheck, journal_writer::JournalWriter,
    live_status::LiveStatus, owed_pauses::OwedPauses, settings::CurrentSettings, shutdown::Shutdown,
    state_access::StateReader, traffic::ErrorSource, wakeup::Wakeup,
};
use crate::text::safe;
use crate::{
    domain::{
        apply::{Outgoing, Receipt},
        records::{CallAnswer, CallResult, Fact, Intent, Lane},
        rules::planner::{self, Checked, Planner},
        types::{AttemptId, error_codes},
    },
    providers,
};

/// The shortest time between plans, which makes each round's two syncs serve many rows.
const ROUND: Duration = Duration::from_millis(20);
const IDLE: Duration = Duration::from_millis(500);
/// A check that took longer than this to come back says too little about now.
const STALE_CHECK: Duration = Duration::from_secs(5);

/// What a call to Meta came to.
enum TaskResult {
    Answered(CallAnswer),
    Checked(Vec<(Lane, Checked)>),
}

/// The worker that sends to Meta. It plans a round, records each intent, and only then calls.
pub struct Dispatcher {
    pub journal: Blocking<JournalWriter>,
    pub state: Blocking<StateReader>,
    pub settings: CurrentSettings,
    pub catalogue: Catalogue,
    pub clock: ClockCheck,
    pub live: LiveStatus,
    pub owed_pauses: OwedPauses,
    pub shutdown: Shutdown,
    pub wakeup: Wakeup,
    /// The calls to Meta run here.
    pub runtime: Handle,
}

impl Dispatcher {
    /// Blocks until the service stops and every call to Meta has ended.
    pub fn run(self) {
        let (results_sender, results) = mpsc::channel();
        let planner = Planner::default();
        let mut rounds =
            Rounds { handles: &self, planner, results_sender, results, in_flight: 0, answers: Vec::new() };
        loop {
            let began = Instant::now();
            let all_recorded = rounds.record_answers();
            let stopping = self.shutdown.has_begun();
            if stopping && rounds.in_flight == 0 {
                return;
            }
            let busy = all_recorded && !stopping && rounds.round();
            if !busy {
                self.wakeup.wait(IDLE);
            }
            std::thread::sleep(ROUND.saturating_sub(began.elapsed()));
        }
    }

    /// Returns whether something may be due, and the state is current enough to plan from.
    fn is_worth_planning(&self) -> bool {
        if self.journal.failure().is_some() || self.owed_pauses.any() {
            return false;
        }
        if self
            .state
            .read_stale(|db| planner::is_idle(db, &self.state.lanes(), self.clock.read().now))
            .unwrap_or(true)
        {
            return false;
        }
        let caught_up = self.state.wait(async |state| self.shutdown.run_until(state.catch_up()).await);
        caught_up == Some(Ok(()))
    }
}

/// What the dispatcher carries from one round to the next.
struct Rounds<'a> {
    handles: &'a Dispatcher,
    planner: Planner,
    results_sender: mpsc::Sender<TaskResult>,
    results: mpsc::Receiver<TaskResult>,
    in_flight: usize,
    /// These are not in the journal yet. Nothing more is sent until they are.
    answers: Vec<CallAnswer>,
}

impl Rounds<'_> {
    /// Returns whether every answer so far is in the journal.
    fn record_answers(&mut self) -> bool {
        let Dispatcher { journal, clock, live, .. } = self.handles;
        for result in self.results.try_iter() {
            match result {
                TaskResult::Checked(lanes) => {
                    for (lane, checked) in lanes {
                        self.planner.checked(lane, checked, clock.ticks());
                    }
                }
                TaskResult::Answered(answer) => {
                    self.in_flight -= 1;
                    live.traffic.count_send(&answer.result);
                    if let Some(code) = answer.evidence.as_ref().and_then(|evidence| evidence.code) {
                        live.traffic.count_error(code, ErrorSource::Send);
                    }
                    self.answers.push(answer);
                }
            }
        }
        if !self.answers.is_empty() && journal.append(&Fact::Answers(self.answers.clone())).is_ok() {
            self.answers.clear();
        }
        self.answers.is_empty()
    }

    /// Plans once, and starts what the plan says. Returns whether rows wait only for the rate.
    fn round(&mut self) -> bool {
        let Dispatcher { journal, state, catalogue, clock, live, .. } = self.handles;
        let settings = self.handles.settings.get();
        if !self.handles.is_worth_planning() {
            live.set_waits(Vec::new());
            return false;
        }
        // This is about a second's worth, because each ends as unknown if Meta stops answering.
        let most = (settings.config.policy.send_rate as usize).clamp(8, 2000);
        let room = most.saturating_sub(self.in_flight);
        self.planner.routes = settings.connections.routes();
        let Ok(plan) = state.read_stale(|db| {
            self.planner.plan(db, &state.lanes(), clock.read(), clock.ticks(), room, new_id)
        }) else {
            return false;
        };

        live.set_waits(plan.waits);
        for fact in &plan.facts {
            if let Fact::Braked { batch, why } = fact {
                warn!(%batch, "a batch stopped itself: {why}");
            }
            _ = journal.append(fact);
        }
        if !plan.checks.is_empty() {
            let catalogue = catalogue.clone();
            self.spawn(async move { TaskResult::Checked(catalogue.check(plan.checks).await) });
        }
        if !plan.intents.is_empty() {
            self.send(&plan.intents);
        }
        plan.busy
    }

    /// Records the intents, and calls Meta for each one that passes the applier's last check.
    fn send(&mut self, intents: &[Intent]) {
        let journal = &self.handles.journal;
        let began = Instant::now();
        let fact = Fact::Intents(intents.to_vec());
        let Ok(receipt) = journal.wait(async |journal| journal.append_with_receipt(&fact).await) else {
            return;
        };
        let receipt =
            journal.wait_at_most(STALE_CHECK.saturating_sub(began.elapsed()), async |_| receipt.await);
        let checked = match receipt {
            Some(Ok(Receipt::Checked(checked))) if began.elapsed() <= STALE_CHECK => checked,
            _ => {
                self.answers.extend(
                    intents.iter().map(|intent| CallAnswer::new(intent.attempt, CallResult::Withdrawn)),
                );
                return;
            }
        };
        for (attempt, result) in checked {
            match result {
                Ok(outgoing) => {
                    self.in_flight += 1;
                    let settings = self.handles.settings.clone();
                    self.spawn(
                        async move { TaskResult::Answered(call_provider(&settings, &outgoing).await) },
                    );
                }
                Err(_) => self.answers.push(CallAnswer::new(attempt, CallResult::Withdrawn)),
            }
        }
    }

    fn spawn(&self, task: impl Future<Output = TaskResult> + Send + 'static) {
        let results = self.results_sender.clone();
        let wakeup = self.handles.wakeup.clone();
        self.handles.runtime.spawn(async move {
            _ = results.send(task.await);
            wakeup.notify();
        });
    }
}

async fn call_provider(settings: &CurrentSettings, outgoing: &Outgoing) -> CallAnswer {
    let attempt = outgoing.attempt;
    let settings = settings.get();
    // A reload may have taken the account's credentials away since the plan was made.
    let Some(api) = settings.connections.for_send(outgoing) else {
        return CallAnswer::new(attempt, CallResult::Withdrawn);
    };
    let answer = providers::send(api, outgoing).await;
    let to = outgoing.to.masked();
    let fbtrace_id =
        answer.evidence.as_ref().and_then(|it| it.fbtrace_id.as_deref()).map(|id| safe(id).into_owned());
    match &answer.result {
        CallResult::Refused { code } => {
            info!(%attempt, to, fbtrace_id, "Meta refused a send: {}", error_codes::describe(*code));
        }
        CallResult::Lost { why } => warn!(%attempt, to, fbtrace_id, "a send may or may not have left: {why}"),
        CallResult::Unreachable => warn!(%attempt, "cannot connect to Meta; nothing left"),
        CallResult::Accepted { .. } | CallResult::Withdrawn => {}
    }
    answer
}

fn new_id() -> AttemptId {
    AttemptId(getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)).to_be_bytes())
}
