//! Which function answers each request.

use super::{audit, batches, cohort, feed, holds, intake, report, session::ClientSession, templates};
use crate::{
    protocol::{Fault, Reply, Request, Role},
    service::{clock::now, maintenance, views::accounts},
};

impl ClientSession {
    /// Carries out a request that `role` is allowed to make.
    pub fn answer(&mut self, request: Request, role: Role) -> Result<Reply, Fault> {
        let context = &*self.context;
        Ok(match request {
            Request::GetStatus(_) => Reply::GetStatus(context.status.soon().into()),
            Request::Watch(call) => {
                Reply::Watch(context.status.on_change(call.revision, &context.shutdown).into())
            }
            Request::GetAccounts(_) => Reply::GetAccounts(
                context
                    .state
                    .read_current(|db| accounts::list(db, context.catalogue.accounts(db), now()))?
                    .into(),
            ),
            Request::ReadFeed(call) => Reply::ReadFeed(feed::read(context, &call)?.into()),
            Request::GetRawEvent(call) => Reply::GetRawEvent(feed::raw(context, call.position)?.into()),
            Request::ReadAudit(call) => {
                Reply::ReadAudit(context.state.read_current(|db| audit::read(db, &call))?.into())
            }
            Request::ListHolds(call) => Reply::ListHolds(holds::list(context, &call)?.into()),
            Request::ListHeldCampaigns(_) => Reply::ListHeldCampaigns(holds::campaigns(context)?.into()),
            Request::GetHold(call) => Reply::GetHold(holds::detail(context, &call.id)?.into()),
            Request::GetPerson(call) => Reply::GetPerson(holds::person(context, &call.who)?.into()),
            Request::ListBatches(call) => Reply::ListBatches(
                context.state.read_current(|db| batches::list(&context.presenter(db), call.limit))?.into(),
            ),
            Request::GetRetryFile(call) => {
                Reply::GetRetryFile(context.state.read_current(|db| batches::file(db, call.batch))??.into())
            }
            Request::GetPreview(call) => Reply::GetPreview(self.preview(*call)?.into()),
            Request::Commit(call) => Reply::Commit(self.commit(call.plan)?.into()),
            Request::Pause(_) => Reply::Pause(self.pause()?.into()),
            Request::Resume(call) => Reply::Resume(self.resume(&call)?.into()),
            Request::ListTemplates(call) => {
                Reply::ListTemplates(templates::list(context, call.refresh)?.into())
            }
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
                Reply::ListSuppressed(context.state.read_current(|db| intake::suppressed(db, &call))?.into())
            }
            Request::ListCampaigns(_) => Reply::ListCampaigns(report::list(context)?.into()),
            Request::GetReport(call) => Reply::GetReport(report::one(context, &call.campaign)?.into()),
            Request::ReadCohort(call) => Reply::ReadCohort(cohort::page(&context.state, &call)?.into()),
            Request::Preflight(call) => Reply::Preflight(
                context.preflight.judge(&mut self.preflight, &call, role == Role::Operator)?.into(),
            ),
            Request::Verify(_) => Reply::Verify(maintenance::verify::running(&context.maintenance)?.into()),
            Request::Forget(call) => {
                Reply::Forget(maintenance::forget::run(&context.maintenance, &self.actor, call.who)?.into())
            }
        })
    }
}
