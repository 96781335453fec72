//! A cohort's people, a page at a time.

use crate::{
    domain::report,
    protocol::{
        Fault,
        audience::{CohortPage, ReadCohort},
    },
    service::{blocking::Blocking, clock::now, state_access::StateReader},
};

pub fn page(state: &Blocking<StateReader>, call: &ReadCohort) -> Result<CohortPage, Fault> {
    state.read_current(|book| {
        let campaign = report::find(book, &call.campaign).map_err(Fault::Refused)?;
        call.cohort.page(book, campaign, call.after.as_deref(), now()).map_err(Fault::Invalid)
    })?
}
