//! The one writer of the state. It follows the journal, and rebuilds the state when that is unusable.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use tracing::{error, info};

use super::{
    core::{Core, StoreStatus, now},
    decode,
    hold_index::HoldIndex,
    maintenance::recovery,
};
use crate::{
    domain::{
        book::Book,
        event::{News, What},
        fact::{Answer, Fact},
        fold::{self, Input, Receipt},
        time::Time,
    },
    store::{
        journal::{Found, Reader},
        state::{State, StateError},
    },
};

/// Changes wait this long for a commit, so that a message's several events share one write.
const COMMIT_EVERY: Duration = Duration::from_millis(100);
const COMMIT_CHANGES: usize = 10_000;
/// A single record that changes more than this is committed in parts.
const SPILL_CHANGES: usize = 20_000;
const RETRY_AFTER: Duration = Duration::from_secs(2);

pub fn run(core: Arc<Core>) {
    let (mut damage, mut concluded) = (None, core.inherited);
    while !core.finished() {
        let rebuild_for = damage.take();
        let was_rebuild = rebuild_for.is_some();
        let followed =
            catch_unwind(AssertUnwindSafe(|| Applier::open(&core, rebuild_for, &mut concluded)?.follow()));
        let Err(failure) = followed.unwrap_or_else(|_| Err(StateError::Damaged("reading it crashed".into())))
        else {
            break;
        };
        core.committed.send_replace(0);
        if let StateError::Damaged(why) = &failure {
            damage = Some(why.clone());
        }
        if damage.as_deref().is_some_and(|why| !was_rebuild || why == recovery::RENEWING) {
            *core.state.write() = StoreStatus::Opening;
        } else {
            error!("the state is unusable, and will be tried again: {failure}");
            *core.state.write() = StoreStatus::Failed(failure.to_string());
            let until = Instant::now() + RETRY_AFTER;
            while Instant::now() < until && !core.finished() {
                core.applier_wakeup.wait(RETRY_AFTER);
            }
        }
    }
    *core.state.write() = StoreStatus::Failed("the service is stopping".into());
}

struct Applier<'a> {
    core: &'a Core,
    state: Arc<State>,
    book: Book,
    applied: u64,
    committed: u64,
    committed_at: Instant,
    /// Conclusions are recorded once, not again when a rebuild passes the same records.
    concluded: &'a mut u64,
}

impl<'a> Applier<'a> {
    fn open(core: &'a Core, rebuild_for: Option<String>, concluded: &'a mut u64) -> Result<Self, StateError> {
        let (state, applied) = recovery::open_state(core, rebuild_for, *concluded)?;
        let state = Arc::new(state);
        let book = Book::new(state.clone());
        let holds = HoldIndex::load(&book);
        state.check()?;
        core.hold_index.write().replace(holds);
        *core.state.write() = StoreStatus::Open(state.clone());
        core.committed.send_replace(applied);
        Ok(Self { core, state, book, applied, committed: applied, committed_at: Instant::now(), concluded })
    }

    fn follow(mut self) -> Result<(), StateError> {
        let core = self.core;
        let mut reader = Reader::after(core.journal.dir(), self.applied);
        while !core.finished() {
            self.state.check()?;
            let found = reader
                .read(core.journal.tip())
                .map_err(|error| StateError::Io(format!("cannot read the journal: {error}")))?;
            if found.is_empty() {
                self.commit_if_due()?;
                let uncommitted = self.applied > self.committed;
                core.applier_wakeup.wait(if uncommitted {
                    COMMIT_EVERY.saturating_sub(self.committed_at.elapsed())
                } else {
                    Duration::from_secs(60)
                });
            }
            let mut found = found.into_iter().peekable();
            while let Some(next) = found.next() {
                match next {
                    Found::Record(record) => {
                        self.apply(record.number, record.entry.at, decode::input(&record))?
                    }
                    Found::Gap(missing) => {
                        let what = recovery::describe_gap(&missing);
                        error!("{what}");
                        let at =
                            if let Some(Found::Record(next)) = found.peek() { next.entry.at } else { now() };
                        self.apply(missing.end - 1, at, Input::Fact(Fact::Damaged { what, lost: true }))?;
                    }
                }
                self.commit_if_due()?;
            }
        }
        self.commit()?;
        self.state.flush()
    }

    fn apply(&mut self, number: u64, at: Time, input: Input) -> Result<(), StateError> {
        let (core, state) = (self.core, &self.state);
        let happened_at = self.observe(&input, number, at);
        let mut spilled = Ok(false);
        let applied = fold::apply(&mut self.book, number, at, input, &mut |book| {
            if book.pending() > SPILL_CHANGES {
                spilled = commit(core, state, book, None).map(|()| true);
            }
        });
        state.check()?;
        self.applied = number;
        if spilled? {
            self.commit()?;
        }
        if let Receipt::Events { new } = applied.receipt {
            core.live.feed.lock().note_events(at, happened_at, new);
        } else if let Some(waiter) = core.waiters.lock().remove(&number) {
            _ = waiter.send(applied.receipt);
        }
        if number > *self.concluded {
            *self.concluded = number;
            applied.conclusions.iter().for_each(|fact| core.append_no_wait(fact));
        }
        Ok(())
    }

    /// Notes what the rest of the service should know of a record, and gives its events' latest time.
    fn observe(&self, input: &Input, number: u64, at: Time) -> Option<Time> {
        let sent = match input {
            Input::Events { events, .. } => {
                let about_templates =
                    |what: &What| matches!(what, What::News(_, News::Template { .. } | News::Account(_)));
                if number > self.core.inherited && events.iter().any(|event| about_templates(&event.what)) {
                    self.core.catalogue.mark_stale();
                }
                return events.iter().filter_map(|event| event.at).max();
            }
            Input::Fact(Fact::Sends { sends, file: None }) => sends.iter().any(|send| send.refused.is_none()),
            Input::Fact(Fact::Answers(answers)) => {
                answers.iter().any(|(_, answer)| matches!(answer, Answer::Accepted { .. }))
            }
            Input::Fact(_) => false,
        };
        if sent {
            self.core.live.feed.lock().unanswered_since.get_or_insert(at);
        }
        None
    }

    fn commit_if_due(&mut self) -> Result<(), StateError> {
        let wanted = (self.committed + 1..=self.applied).contains(&self.core.wanted.load(Ordering::Acquire));
        let due =
            wanted || self.book.pending() > COMMIT_CHANGES || self.committed_at.elapsed() >= COMMIT_EVERY;
        if due && self.applied > self.committed { self.commit() } else { Ok(()) }
    }

    fn commit(&mut self) -> Result<(), StateError> {
        commit(self.core, &self.state, &mut self.book, Some(self.applied))?;
        (self.committed, self.committed_at) = (self.applied, Instant::now());
        if self.core.live.rebuilding.lock().take_if(|(_, end)| self.committed >= *end).is_some() {
            info!("the state is rebuilt");
        }
        self.core.committed.send_replace(self.committed);
        self.core.dispatcher_wakeup.notify();
        Ok(())
    }
}

fn commit(core: &Core, state: &State, book: &mut Book, applied: Option<u64>) -> Result<(), StateError> {
    let changes = book.take_changes();
    state.commit(&changes, applied)?;
    if HoldIndex::is_touched_by(&changes) {
        core.hold_index.write().update(book, &changes);
    }
    Ok(())
}
