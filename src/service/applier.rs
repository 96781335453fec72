//! The one writer of the state. It follows the journal, and rebuilds the state when that is unusable.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::{error, info};

use super::{
    catalogue::Catalogue,
    clock::now,
    decode,
    hold_index::HoldIndex,
    journal_writer::JournalWriter,
    lane_index::LaneIndex,
    live_status::LiveStatus,
    maintenance::{
        recovery::{OpenMode, Recovery},
        replay::describe_gap,
    },
    state_access::StatePublisher,
    traffic::ErrorSource,
    wakeup::Wakeup,
};
use crate::{
    domain::{
        apply::{self, Receipt, RecordInput},
        db::Db,
        records::{BusinessSend, CallResult, DeliveryStep, EventBody, Fact, Notification, StatusUpdate},
        types::Time,
    },
    domain::{
        db::tables::Messages,
        types::{HOUR, Key},
    },
    store::{
        journal::{Found, JournalReader},
        lsm::{StateError, StateStore},
        snapshot_io::LoadedState,
        version::NewerData,
    },
};

/// Changes wait this long for a commit, so that a message's several events share one write.
const COMMIT_EVERY: Duration = Duration::from_millis(100);
const COMMIT_CHANGES: usize = 10_000;
/// A single record that changes more than this is committed in parts.
const SPILL_CHANGES: usize = 20_000;
const RETRY_AFTER: Duration = Duration::from_secs(2);
const IDLE: Duration = Duration::from_secs(60);

/// The worker that applies each journal record to the state, in order.
pub struct Applier {
    pub recovery: Recovery,
    pub journal: JournalWriter,
    pub publisher: StatePublisher,
    pub catalogue: Catalogue,
    pub live: LiveStatus,
    /// It is notified of each commit, which may have made something due.
    pub dispatcher: Wakeup,
}

impl Applier {
    /// Opens the state and follows the journal, and starts again whenever the state fails.
    pub fn run(self) {
        let mut mode = OpenMode::Existing;
        let mut concluded = self.journal.inherited();
        while !self.publisher.is_finished() {
            let follow = || Follower::open(&self, &mode, &mut concluded)?.follow();
            let crashed = |_| Err(StateError::Damaged("reading it crashed".into()));
            let Err(failure) = catch_unwind(AssertUnwindSafe(follow)).unwrap_or_else(crashed) else { break };
            if self.publisher.is_finished() {
                break;
            }
            self.publisher.set_committed(0);
            let (next_mode, at_once) = match &failure {
                StateError::Renewing => (OpenMode::Renew, true),
                // A new state that is damaged too would otherwise be rebuilt in a tight loop.
                StateError::Damaged(why) => (OpenMode::Rebuild(why.clone()), mode == OpenMode::Existing),
                StateError::Io(_) | StateError::OtherBuild { .. } => (OpenMode::Existing, false),
                StateError::NeedsOperator(_) => return self.give_up(&failure),
            };
            mode = next_mode;
            if at_once {
                self.publisher.set_opening();
            } else {
                self.pause_after(&failure);
            }
        }
        self.publisher.set_failed("the service is stopping".into());
    }

    /// Webhooks are still stored, but nothing is applied or sent until the service is started again.
    fn give_up(&self, failure: &StateError) {
        error!("nothing is sent: {failure}");
        self.publisher.set_failed(failure.to_string());
    }

    fn pause_after(&self, failure: &StateError) {
        error!("the state is unusable, and will be tried again: {failure}");
        self.publisher.set_failed(failure.to_string());
        let until = Instant::now() + RETRY_AFTER;
        while Instant::now() < until && !self.publisher.is_finished() {
            self.publisher.wait_for_work(RETRY_AFTER);
        }
    }

    /// Tells the rest of the service what it should know of a record.
    fn observe(&self, db: &Db, input: &RecordInput, number: u64, at: Time) {
        match input {
            RecordInput::Events { events, import, .. } => {
                let is_new = number > self.journal.inherited();
                for event in events.iter().filter(|_| is_new && import.is_none()) {
                    if let EventBody::Status(StatusUpdate { step: DeliveryStep::Failed(code), .. }) =
                        event.body
                    {
                        self.live.traffic.count_error(code, ErrorSource::Webhook);
                    }
                }
                if is_new && events.iter().any(|event| is_about_templates(&event.body)) {
                    self.catalogue.mark_stale();
                }
            }
            RecordInput::Fact(fact) if tells_of_a_send(fact) => {
                self.live.note_send(silent_since(db, fact, at));
            }
            RecordInput::Fact(_) => {}
        }
    }

    /// Writes the buffered changes. `applied` is `None` for part of a record's changes.
    fn write(&self, state: &StateStore, db: &mut Db, applied: Option<u64>) -> Result<(), StateError> {
        let changes = db.take_changes();
        state.commit(&changes, applied)?;
        self.publisher.update_indexes(db, &changes);
        Ok(())
    }
}

fn is_about_templates(what: &EventBody) -> bool {
    matches!(what, EventBody::Notification(_, Notification::Template { .. } | Notification::Account(_)))
}

/// Returns whether a message has just left, so that webhooks about it should follow.
fn tells_of_a_send(fact: &Fact) -> bool {
    match fact {
        Fact::Sends { sends, file: None } => sends.iter().any(|send| send.refused.is_none()),
        Fact::Answers(answers) => {
            answers.iter().any(|answer| matches!(answer.result, CallResult::Accepted { .. }))
        }
        _ => false,
    }
}

/// Returns since when a webhook has been expected. A sender may register its messages some minutes late.
fn silent_since(db: &Db, fact: &Fact, recorded_at: Time) -> Time {
    let Fact::Sends { sends, .. } = fact else { return recorded_at };
    let is_unheard_of = |send: &&BusinessSend| db.get::<Messages>(&Key::of(&send.message_id)).is_none();
    let sent_at = sends.first().filter(is_unheard_of).and_then(|send| send.sent_at);
    sent_at.filter(|at| (recorded_at - HOUR..recorded_at).contains(at)).unwrap_or(recorded_at)
}

fn latest_event_time(input: &RecordInput) -> Option<Time> {
    match input {
        RecordInput::Events { events, .. } => events.iter().filter_map(|event| event.at).max(),
        RecordInput::Fact(_) => None,
    }
}

/// Applies the journal to one open state, until that state fails or the service stops.
struct Follower<'a> {
    applier: &'a Applier,
    state: Arc<StateStore>,
    db: Db,
    applied: u64,
    committed: u64,
    committed_at: Instant,
    /// The last record whose conclusions are recorded. A rebuild must not record them again.
    concluded: &'a mut u64,
}

impl<'a> Follower<'a> {
    fn open(applier: &'a Applier, mode: &OpenMode, concluded: &'a mut u64) -> Result<Self, StateError> {
        let LoadedState { store: state, applied } =
            applier.recovery.open_state(&applier.publisher, mode, *concluded)?;
        let db = Db::new(state.clone());
        let holds = HoldIndex::load(&db);
        let lanes = LaneIndex::load(&db);
        state.check()?;
        applier.publisher.set_open(state.clone(), holds, lanes);
        applier.publisher.set_committed(applied);
        Ok(Self { applier, state, db, applied, committed: applied, committed_at: Instant::now(), concluded })
    }

    fn follow(mut self) -> Result<(), StateError> {
        let Applier { journal, publisher, .. } = self.applier;
        let mut reader = JournalReader::after(journal.dir(), self.applied);
        while !publisher.is_finished() {
            self.state.check()?;
            let found = reader.read(journal.tip()).map_err(|error| match NewerData::within(&error) {
                Some(newer) => newer.clone().into(),
                None => StateError::Io(format!("cannot read the journal: {error}")),
            })?;
            if found.is_empty() {
                self.commit_if_due()?;
                publisher.wait_for_work(self.time_to_next_commit());
            }
            self.apply_all(found)?;
        }
        self.commit()?;
        self.state.flush()
    }

    fn time_to_next_commit(&self) -> Duration {
        if self.applied > self.committed {
            COMMIT_EVERY.saturating_sub(self.committed_at.elapsed())
        } else {
            IDLE
        }
    }

    fn apply_all(&mut self, found: Vec<Found>) -> Result<(), StateError> {
        let mut found = found.into_iter().peekable();
        while let Some(next) = found.next_if(|_| !self.applier.publisher.is_finished()) {
            match next {
                Found::Record(record) => {
                    self.apply(record.number, record.entry.at, decode::input(&record)?)?;
                }
                Found::Gap(missing) => {
                    let what = describe_gap(&missing);
                    error!("{what}");
                    let at = if let Some(Found::Record(next)) = found.peek() { next.entry.at } else { now() };
                    self.apply(missing.end - 1, at, RecordInput::Fact(Fact::Damaged { what, lost: true }))?;
                }
            }
            self.commit_if_due()?;
        }
        Ok(())
    }

    fn apply(&mut self, number: u64, at: Time, input: RecordInput) -> Result<(), StateError> {
        let applier = self.applier;
        applier.observe(&self.db, &input, number, at);
        let happened_at = latest_event_time(&input);
        let mut last_spill = None;
        let applied = apply::apply(&mut self.db, number, at, input, &mut |db| {
            if db.pending() > SPILL_CHANGES {
                last_spill = Some(applier.write(&self.state, db, None));
            }
        });
        self.state.check()?;
        self.applied = number;
        if let Some(written) = last_spill {
            written?;
            self.commit()?;
        }
        match applied.receipt {
            Receipt::Events { new } => applier.live.note_events(at, happened_at, new),
            receipt => applier.journal.deliver_receipt(number, receipt),
        }
        if number > *self.concluded {
            *self.concluded = number;
            for fact in &applied.conclusions {
                applier.journal.append_no_wait(fact);
            }
        }
        Ok(())
    }

    fn commit_if_due(&mut self) -> Result<(), StateError> {
        let is_wanted = (self.committed + 1..=self.applied).contains(&self.applier.publisher.wanted());
        let is_due =
            is_wanted || self.db.pending() > COMMIT_CHANGES || self.committed_at.elapsed() >= COMMIT_EVERY;
        if is_due && self.applied > self.committed {
            self.commit()?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<(), StateError> {
        let Applier { publisher, dispatcher, .. } = self.applier;
        self.applier.write(&self.state, &mut self.db, Some(self.applied))?;
        self.committed = self.applied;
        self.committed_at = Instant::now();
        if publisher.end_rebuild_at(self.committed) {
            info!("the state is rebuilt");
        }
        publisher.set_committed(self.committed);
        dispatcher.notify();
        Ok(())
    }
}
