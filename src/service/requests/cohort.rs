//! A cohort's people, a page at a time.

use crate::{
    domain::report,
    protocol::{
        Fault,
        audience::{CohortPage, ReadCohort},
    },
    service::core::{Core, now},
};

pub fn page(core: &Core, call: &ReadCohort) -> Result<CohortPage, Fault> {
    core.read_current(|book| {
        let campaign = report::find(book, &call.campaign).map_err(Fault::Refused)?;
        call.cohort.page(book, campaign, call.after.as_deref(), now()).map_err(Fault::Invalid)
    })?
}
