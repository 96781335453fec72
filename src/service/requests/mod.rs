//! Answering the socket's requests. Roles are checked before a request gets here.

mod audit;
mod batches;
mod cohort;
mod commit;
mod exclusions;
mod feed;
mod holds;
mod import;
mod intake;
pub mod preflight;
mod preview;
mod report;
mod resend;
mod templates;
mod workbench;

pub use batches::FILE_WARNINGS;
pub use commit::Plans;

use std::sync::Arc;

use super::{core::Core, maintenance, views::status};
use crate::{
    domain::{
        fact::{Actor, Fact},
        fold::Receipt,
        preflight::Run,
    },
    protocol::{Fault, Reply, Request, Role},
};

/// One connection.
pub struct Session {
    core: Arc<Core>,
    actor: Actor,
    preflight: Option<Run>,
}

impl Session {
    pub fn new(core: Arc<Core>, actor: Actor) -> Self {
        Self { core, actor, preflight: None }
    }

    pub fn answer(&mut self, request: Request, role: Role) -> Result<Reply, Fault> {
        let core = &*self.core;
        Ok(match request {
            Request::GetStatus(_) => Reply::GetStatus(status::soon(core).into()),
            Request::Watch(call) => Reply::Watch(status::on_change(core, call.revision).into()),
            Request::GetAccounts(_) => {
                Reply::GetAccounts(core.read_current(|book| status::accounts(core, book))?.into())
            }
            Request::ReadFeed(call) => Reply::ReadFeed(feed::read(core, &call)?.into()),
            Request::GetRawEvent(call) => Reply::GetRawEvent(feed::raw(core, call.position)?.into()),
            Request::ReadAudit(call) => {
                Reply::ReadAudit(core.read_current(|book| audit::read(book, &call))?.into())
            }
            Request::ListHolds(call) => Reply::ListHolds(holds::list(core, &call)?.into()),
            Request::ListHeldCampaigns(_) => Reply::ListHeldCampaigns(holds::campaigns(core)?.into()),
            Request::GetHold(call) => Reply::GetHold(holds::detail(core, &call.id)?.into()),
            Request::GetPerson(call) => Reply::GetPerson(holds::person(core, &call.who)?.into()),
            Request::ListBatches(call) => {
                Reply::ListBatches(core.read_current(|book| batches::list(core, book, call.limit))?.into())
            }
            Request::GetRetryFile(call) => {
                Reply::GetRetryFile(core.read_current(|book| batches::file(book, call.batch))??.into())
            }
            Request::GetPreview(call) => Reply::GetPreview(self.preview(*call)?.into()),
            Request::Commit(call) => Reply::Commit(self.commit(call.plan)?.into()),
            Request::Pause(_) => {
                Reply::Pause(self.record(Fact::Paused { by: self.actor.clone() }).map(drop)?.into())
            }
            Request::Resume(call) => Reply::Resume(self.resume(&call)?.into()),
            Request::ListTemplates(call) => Reply::ListTemplates(templates::list(core, call.refresh)?.into()),
            Request::SubmitTemplate(call) => Reply::SubmitTemplate(self.submit_template(*call)?.into()),
            Request::OpenWorkbench(call) => Reply::OpenWorkbench(self.open_workbench(&call.hold)?.into()),
            Request::SaveDraft(call) => Reply::SaveDraft(self.save_draft(*call)?.into()),
            Request::ImportReport(call) => Reply::ImportReport(self.import_report(*call)?.into()),
            Request::ImportSends(call) => Reply::ImportSends(self.import_sends(*call)?.into()),
            Request::ImportWebhooks(call) => Reply::ImportWebhooks(self.import_webhooks(*call)?.into()),
            Request::SetCampaign(call) => Reply::SetCampaign(self.set_campaign(*call)?.into()),
            Request::MoveCampaign(call) => Reply::MoveCampaign(self.move_campaign(*call)?.into()),
            Request::Suppress(call) => Reply::Suppress(self.suppress(*call)?.into()),
            Request::ListSuppressed(call) => {
                Reply::ListSuppressed(core.read_current(|book| intake::suppressed(book, &call))?.into())
            }
            Request::ListCampaigns(_) => Reply::ListCampaigns(report::list(core)?.into()),
            Request::GetReport(call) => Reply::GetReport(report::one(core, &call.campaign)?.into()),
            Request::ReadCohort(call) => Reply::ReadCohort(cohort::page(core, &call)?.into()),
            Request::Preflight(call) => Reply::Preflight(
                preflight::judge(core, &mut self.preflight, &call, role == Role::Operator)?.into(),
            ),
            Request::Verify(_) => Reply::Verify(maintenance::verify::running(core)?.into()),
            Request::Forget(call) => {
                Reply::Forget(maintenance::forget::run(core, &self.actor, call.who)?.into())
            }
        })
    }

    /// Records a fact, and waits for what came of it.
    fn record(&self, fact: Fact) -> Result<Receipt, Fault> {
        self.core.runtime.block_on(self.core.append_and_apply(&fact))
    }
}
