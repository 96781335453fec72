//! A cohort's people, a page at a time.

use crate::{
    domain::reports,
    protocol::{
        Fault,
        audience::{CohortPage, ReadCohort},
    },
    service::{blocking::Blocking, clock::now, state_access::StateReader},
    wording::Explained,
};

pub fn page(state: &Blocking<StateReader>, call: &ReadCohort) -> Result<CohortPage, Fault> {
    state.read_current(|db| {
        let campaign =
            reports::find(db, &call.campaign).map_err(|why| Fault::Refused(why.meaning().into()))?;
        call.cohort
            .page(db, campaign, call.after.as_deref(), now())
            .map_err(|why| Fault::Invalid(why.meaning().into()))
    })?
}
