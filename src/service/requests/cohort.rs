//! A cohort's people, a page at a time.

use super::session::RequestContext;
use crate::{
    domain::reports,
    protocol::{
        Fault,
        audience::{CohortPage, ReadCohort},
    },
    wording::Explained,
};

pub fn page(context: &RequestContext, call: &ReadCohort) -> Result<CohortPage, Fault> {
    context.state.read_current(|db| {
        let campaign =
            reports::find(db, &call.campaign).map_err(|why| Fault::Refused(why.meaning().into()))?;
        call.cohort
            .page(db, campaign, call.after.as_deref(), context.now())
            .map_err(|why| Fault::Invalid(why.meaning().into()))
    })?
}
