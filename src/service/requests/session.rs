//! One client's connection, and the handles that its requests are answered with.

use std::sync::Arc;

use parking_lot::{RwLock, RwLockReadGuard};

use super::plans::Plans;
use crate::{
    domain::{
        apply::Receipt,
        db::Db,
        records::{Actor, AuditAction, Fact},
        reports::preflight::PreflightRun,
        types::Time,
    },
    protocol::Fault,
    service::{
        blocking::Blocking,
        catalogue::Catalogue,
        clock::ClockCheck,
        history::HistoryCache,
        journal_writer::JournalWriter,
        live_status::LiveStatus,
        maintenance::Maintenance,
        outbound::OutboundContext,
        preflight::PreflightJudge,
        reload::Reloader,
        settings::CurrentSettings,
        shutdown::Shutdown,
        state_access::StateReader,
        views::{hold::HoldPresenter, status::StatusReporter},
    },
};

/// What all sessions share. Each session has a thread of its own, so the handles block.
pub struct RequestContext {
    pub journal: Blocking<JournalWriter>,
    pub state: Blocking<StateReader>,
    pub settings: CurrentSettings,
    pub catalogue: Blocking<Catalogue>,
    pub clock: ClockCheck,
    pub live: LiveStatus,
    pub history: HistoryCache,
    pub status: StatusReporter,
    pub preflight: PreflightJudge,
    pub maintenance: Maintenance,
    pub outbound: Blocking<OutboundContext>,
    pub reloader: Reloader,
    pub plans: Plans,
    pub shutdown: Shutdown,
    /// Whoever begins a change of a campaign writes to this, and whoever selects by campaign reads it.
    pub campaign_changes: RwLock<()>,
}

impl RequestContext {
    pub(super) fn presenter<'a>(&self, db: &'a Db) -> HoldPresenter<'a> {
        HoldPresenter::new(db, self.status.conditions())
    }

    /// Waits until no campaign is half renamed, and keeps it so. A selection would miss the other half.
    pub(super) fn settled_campaigns(&self) -> Result<RwLockReadGuard<'_, ()>, Fault> {
        let guard = self.campaign_changes.read();
        self.state.await_sweep()?;
        Ok(guard)
    }

    /// Returns the time that the records and the dispatcher go by, which a wrong clock does not move.
    pub(super) fn now(&self) -> Time {
        self.clock.read().now
    }
}

/// One connection.
pub struct ClientSession {
    pub(super) context: Arc<RequestContext>,
    pub(super) actor: Actor,
    /// The preflight that is under way. Its parts all come over one connection.
    pub(super) preflight: Option<PreflightRun>,
}

impl ClientSession {
    pub fn new(context: Arc<RequestContext>, actor: Actor) -> Self {
        Self { context, actor, preflight: None }
    }

    /// Adds something that changes no state to the audit trail. A full disk does not stand in its way.
    pub(super) fn audit(&self, action: AuditAction, detail: String) {
        _ = self.context.journal.append(&Fact::Noted { by: self.actor.clone(), action, detail });
    }

    /// Records a fact, and waits for what came of it.
    pub(super) fn record(&self, fact: Fact) -> Result<Receipt, Fault> {
        self.context.journal.append_and_apply(&fact)
    }
}
