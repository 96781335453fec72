//! Campaigns' reports.

use super::session::RequestContext;
use crate::{
    category::{self, Verdict},
    domain::{
        records::Content,
        reports::{self, Overview, Report},
    },
    protocol::{Fault, templates::checkable},
    service::clock::now,
};

pub fn list(context: &RequestContext) -> Result<Overview, Fault> {
    context.state.read_current(|db| Overview::read(db, &context.settings.get().rates))
}

pub fn one(context: &RequestContext, campaign: &str) -> Result<Report, Fault> {
    let is_transactional =
        |content: &Content| category::judge(&checkable(content)).verdict == Verdict::Utility;
    context.state.read_current(|db| {
        let name = reports::find(db, campaign).map_err(Fault::Refused)?;
        Ok(Report::read(db, &context.settings.get().rates, name, now(), &is_transactional))
    })?
}
