//! Sends approved rows when they are due. The intent is on disk, and checked, before any call.

use std::{
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use tracing::{info, warn};

use super::{
    catalogue,
    core::{Core, now},
};
use crate::domain::{
    clock::Reference,
    codes,
    dispatch::{self, Checked, Planner},
    fact::{Answer, Fact, Intent},
    fold::{Outgoing, Receipt},
    hold::Lane,
    ids::AttemptId,
    state::Reason,
};

/// The shortest time between plans, which makes each round's two syncs serve many rows.
const ROUND: Duration = Duration::from_millis(20);
const IDLE: Duration = Duration::from_millis(500);
/// A check that took longer than this to come back says too little about now.
const STALE_CHECK: Duration = Duration::from_secs(5);

enum TaskResult {
    Answered(AttemptId, Answer),
    Checked(Lane, Checked),
}

struct Dispatcher {
    core: Arc<Core>,
    planner: Planner,
    news: (mpsc::Sender<TaskResult>, mpsc::Receiver<TaskResult>),
    in_flight: usize,
    /// Not yet in the journal. Nothing more is sent until they are.
    answers: Vec<(AttemptId, Answer)>,
}

pub fn run(core: Arc<Core>) {
    let planner = Planner::new(now(), core.ticks());
    let mut dispatcher =
        Dispatcher { core, planner, news: mpsc::channel(), in_flight: 0, answers: Vec::new() };
    loop {
        let began = Instant::now();
        let recorded = dispatcher.record_answers();
        let stopping = dispatcher.core.is_stopping();
        if stopping && dispatcher.in_flight == 0 {
            return;
        }
        let busy = recorded && !stopping && dispatcher.round();
        if !busy {
            dispatcher.core.dispatcher_wakeup.wait(IDLE);
        }
        std::thread::sleep(ROUND.saturating_sub(began.elapsed()));
    }
}

impl Dispatcher {
    /// Says whether the journal has them all.
    fn record_answers(&mut self) -> bool {
        for news in self.news.1.try_iter() {
            match news {
                TaskResult::Checked(lane, result) => self.planner.checked(lane, result, self.core.ticks()),
                TaskResult::Answered(attempt, answer) => {
                    self.in_flight -= 1;
                    self.answers.push((attempt, answer));
                }
            }
        }
        if !self.answers.is_empty()
            && self.core.runtime.block_on(self.core.append(&Fact::Answers(self.answers.clone()))).is_ok()
        {
            self.answers.clear();
        }
        self.answers.is_empty()
    }

    /// Says whether rows are waiting only for the rate.
    fn round(&mut self) -> bool {
        let core = self.core.clone();
        let settings = core.settings();
        self.watch_clock(settings.graph.has_credential());
        if core.journal.failure().is_some()
            || core.read_stale(|book| dispatch::is_idle(book, now())).unwrap_or(true)
            || !self.catch_up()
        {
            core.live.waits.lock().clear();
            return false;
        }
        // About a second's worth: if Meta stops answering, each of these ends as unknown.
        let most = (settings.config.policy.send_rate as usize).clamp(8, 2000);
        let room = if settings.graph.has_credential() { most.saturating_sub(self.in_flight) } else { 0 };
        let Ok(plan) = core.read_stale(|book| self.planner.plan(book, now(), core.ticks(), room, new_id))
        else {
            return false;
        };

        *core.live.waits.lock() = plan.waits;
        for fact in &plan.facts {
            if let Fact::Braked { batch, why } = fact {
                warn!(%batch, "a batch stopped itself: {why}");
            }
            _ = core.runtime.block_on(core.append(fact));
        }
        for lane in plan.checks {
            self.spawn(
                move |core| async move { TaskResult::Checked(lane, catalogue::check(&core, lane).await) },
            );
        }
        if !plan.intents.is_empty() {
            self.send(plan.intents);
        }
        plan.busy
    }

    fn catch_up(&self) -> bool {
        self.core.runtime.block_on(async {
            tokio::select! {
                caught_up = self.core.catch_up() => caught_up.is_ok(),
                () = self.core.stopped() => false,
            }
        })
    }

    fn watch_clock(&mut self, can_ask_meta: bool) {
        let (core, now) = (&self.core, now());
        let metas_time = core.live.metas_time.lock().take();
        if let Some(reference) =
            if can_ask_meta { metas_time } else { Some(Reference::new(now, core.ticks())) }
        {
            self.planner.hear_metas_time(reference);
        }
        let skew = self.planner.skew(now, core.ticks());
        *core.live.skew.lock() = skew;
        if skew.is_some() {
            core.catalogue.mark_stale();
        }
    }

    fn send(&mut self, intents: Vec<Intent>) {
        let (core, began) = (self.core.clone(), Instant::now());
        let Ok(receipt) = core.runtime.block_on(core.append_with_receipt(&Fact::Intents(intents.clone())))
        else {
            return;
        };
        let checked = match core.runtime.block_on(async {
            tokio::time::timeout(STALE_CHECK.saturating_sub(began.elapsed()), receipt).await
        }) {
            Ok(Ok(Receipt::Checked(checked))) if began.elapsed() <= STALE_CHECK => checked,
            _ => intents.iter().map(|intent| (intent.attempt, Err(Reason::Queued))).collect(),
        };
        for (attempt, result) in checked {
            match result {
                Ok(outgoing) => {
                    self.in_flight += 1;
                    self.spawn(move |core| async move {
                        TaskResult::Answered(attempt, call(&core, &outgoing).await)
                    });
                }
                Err(_) => self.answers.push((attempt, Answer::Withdrawn)),
            }
        }
    }

    fn spawn<F: Future<Output = TaskResult> + Send + 'static>(&self, work: impl FnOnce(Arc<Core>) -> F) {
        let (core, news, work) = (self.core.clone(), self.news.0.clone(), work(self.core.clone()));
        self.core.runtime.spawn(async move {
            _ = news.send(work.await);
            core.dispatcher_wakeup.notify();
        });
    }
}

async fn call(core: &Core, outgoing: &Outgoing) -> Answer {
    let answer = core.settings().graph.send(outgoing).await;
    let (attempt, to) = (outgoing.attempt, outgoing.to.masked());
    match &answer {
        Answer::Refused { code } => info!(%attempt, to, "Meta refused a send: {}", codes::describe(*code)),
        Answer::Lost { why } => warn!(%attempt, to, "a send may or may not have left: {why}"),
        Answer::Unreachable => warn!(%attempt, "cannot connect to Meta; nothing left"),
        Answer::Accepted { .. } | Answer::Withdrawn => {}
    }
    answer
}

fn new_id() -> AttemptId {
    AttemptId(getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)).to_be_bytes())
}
