//! A cohort's people, a page at a time.

use super::session::{ClientSession, RequestContext};
use crate::{
    domain::{records::AuditAction, reports},
    protocol::{
        Fault,
        audience::{CohortPage, ReadCohort},
    },
    wording::Explained,
};

impl ClientSession {
    pub(super) fn cohort_page(&self, call: &ReadCohort) -> Result<CohortPage, Fault> {
        let page = page(&self.context, call)?;
        if call.is_export && call.after.is_none() {
            self.audit(
                AuditAction::Export,
                format!("the cohort {} of {}", call.cohort, call.campaign.trim()),
            );
        }
        Ok(page)
    }
}

fn page(context: &RequestContext, call: &ReadCohort) -> Result<CohortPage, Fault> {
    context.state.read_current(|db| {
        let campaign =
            reports::find(db, &call.campaign).map_err(|why| Fault::Refused(why.meaning().into()))?;
        call.cohort
            .page(db, campaign, call.after.as_deref(), context.now())
            .map_err(|why| Fault::Invalid(why.meaning().into()))
    })?
}
