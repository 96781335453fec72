//! Which function answers each request.

use super::{audit, batches, feed, holds, imports, intake, report, session::ClientSession, templates};
use crate::{
    protocol::{Fault, Request, Role, ServiceReply},
    service::{maintenance, views::accounts},
};

impl ClientSession {
    /// Carries out a request that `role` is allowed to make.
    pub fn answer(&mut self, request: Request, role: Role) -> Result<ServiceReply, Fault> {
        let context = &*self.context.clone();
        let reads_many_people = matches!(
            request,
            Request::ListHolds(_) | Request::GetPreview(_) | Request::ReadCohort(_) | Request::GetReport(_)
        );
        let _settled = reads_many_people.then(|| context.settled_campaigns()).transpose()?;
        Ok(match request {
            Request::GetStatus(_) => ServiceReply::GetStatus(context.status.soon().into()),
            Request::Watch(call) => {
                ServiceReply::Watch(context.status.on_change(call.revision, &context.shutdown).into())
            }
            Request::GetAccounts(_) => ServiceReply::GetAccounts(
                context
                    .state
                    .read_current(|db| {
                        accounts::list(db, context.catalogue.accounts(db), &context.live, context.now())
                    })?
                    .into(),
            ),
            Request::ReadFeed(call) => ServiceReply::ReadFeed(feed::read(context, &call)?.into()),
            Request::GetRawEvent(call) => ServiceReply::GetRawEvent(feed::raw(context, &call)?.into()),
            Request::ReadAudit(call) => {
                ServiceReply::ReadAudit(context.state.read_current(|db| audit::read(db, &call))?.into())
            }
            Request::ListHolds(call) => ServiceReply::ListHolds(holds::list(context, &call)?.into()),
            Request::ListHeldCampaigns(_) => {
                ServiceReply::ListHeldCampaigns(holds::campaigns(context)?.into())
            }
            Request::ListDueHours(_) => ServiceReply::ListDueHours(holds::due_hours(context)?.into()),
            Request::GetHold(call) => ServiceReply::GetHold(holds::detail(context, &call.id)?.into()),
            Request::GetPerson(call) => ServiceReply::GetPerson(holds::person(context, &call.who)?.into()),
            Request::ListBatches(call) => ServiceReply::ListBatches(
                context
                    .state
                    .read_current(|db| {
                        batches::list(&context.presenter(db), &context.settings.get().rates, call.limit)
                    })?
                    .into(),
            ),
            Request::GetRetryFile(call) => ServiceReply::GetRetryFile(self.retry_file(&call)?.into()),
            Request::GetPreview(call) => ServiceReply::GetPreview(self.preview(*call)?.into()),
            Request::Commit(call) => ServiceReply::Commit(self.commit(call.plan)?.into()),
            Request::Pause(_) => ServiceReply::Pause(self.pause()?.into()),
            Request::PauseOnly(call) => ServiceReply::PauseOnly(self.pause_only(call.target)?.into()),
            Request::ResumeOnly(call) => ServiceReply::ResumeOnly(self.resume_only(*call)?.into()),
            Request::Reload(_) => ServiceReply::Reload(self.reload()?.into()),
            Request::ReplayWebhooks(call) => {
                ServiceReply::ReplayWebhooks(self.replay_webhooks(&call)?.into())
            }
            Request::Resume(call) => ServiceReply::Resume(self.resume(&call)?.into()),
            Request::ListTemplates(call) => {
                ServiceReply::ListTemplates(templates::list(context, call.refresh)?.into())
            }
            Request::SubmitTemplate(call) => {
                ServiceReply::SubmitTemplate(self.submit_template(*call)?.into())
            }
            Request::OpenWorkbench(call) => {
                ServiceReply::OpenWorkbench(self.open_workbench(&call.hold)?.into())
            }
            Request::SaveDraft(call) => ServiceReply::SaveDraft(self.save_draft(*call)?.into()),
            Request::InspectImport(call) => {
                ServiceReply::InspectImport(imports::inspect(context, &call)?.into())
            }
            Request::BeginImport(call) => ServiceReply::BeginImport(self.begin_import(*call)?.into()),
            Request::FinishImport(call) => {
                ServiceReply::FinishImport(self.finish_import(call.import)?.into())
            }
            Request::ListImports(_) => {
                ServiceReply::ListImports(context.state.read_current(imports::list)?.into())
            }
            Request::PreviewUndo(call) => {
                ServiceReply::PreviewUndo(imports::preview_undo(context, call.import)?.into())
            }
            Request::UndoImport(call) => ServiceReply::UndoImport(self.undo_import(call.import)?.into()),
            Request::ImportReport(call) => ServiceReply::ImportReport(self.import_report(*call)?.into()),
            Request::ImportSends(call) => ServiceReply::ImportSends(self.import_sends(*call)?.into()),
            Request::ImportWebhooks(call) => {
                ServiceReply::ImportWebhooks(self.import_webhooks(*call)?.into())
            }
            Request::SetCampaign(call) => ServiceReply::SetCampaign(self.set_campaign(*call)?.into()),
            Request::MoveCampaign(call) => ServiceReply::MoveCampaign(self.move_campaign(*call)?.into()),
            Request::Suppress(call) => ServiceReply::Suppress(self.suppress(*call)?.into()),
            Request::SettleConsent(call) => ServiceReply::SettleConsent(self.settle_consent(*call)?.into()),
            Request::ListSuppressed(call) => ServiceReply::ListSuppressed(
                context.state.read_current(|db| intake::suppressed(db, &call))?.into(),
            ),
            Request::ListCampaigns(_) => ServiceReply::ListCampaigns(report::list(context)?.into()),
            Request::GetReport(call) => ServiceReply::GetReport(report::one(context, &call.campaign)?.into()),
            Request::CountPeople(call) => {
                ServiceReply::CountPeople(report::people(context, &call.campaigns)?.into())
            }
            Request::GetRecovery(call) => {
                ServiceReply::GetRecovery(report::recovery(context, &call.by)?.into())
            }
            Request::ImportOrders(call) => ServiceReply::ImportOrders(self.import_orders(*call)?.into()),
            Request::ReadCohort(call) => ServiceReply::ReadCohort(self.cohort_page(&call)?.into()),
            Request::Preflight(call) => ServiceReply::Preflight(
                context.preflight.judge(&mut self.preflight, &call, role == Role::Operator)?.into(),
            ),
            Request::Verify(_) => {
                ServiceReply::Verify(maintenance::verify::running(&context.maintenance)?.into())
            }
            Request::Forget(call) => ServiceReply::Forget(
                maintenance::forget::run(&context.maintenance, &self.actor, *call)?.into(),
            ),
        })
    }
}
