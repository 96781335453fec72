//! Campaigns' reports.

use super::session::RequestContext;
use crate::{
    category::{self, Verdict},
    domain::{
        report::{self, Overview, Report},
        template::Content,
    },
    protocol::{Fault, templates::checkable},
    service::clock::now,
};

pub fn list(context: &RequestContext) -> Result<Overview, Fault> {
    context.state.read_current(|book| Overview::read(book, &context.settings.get().rates))
}

pub fn one(context: &RequestContext, campaign: &str) -> Result<Report, Fault> {
    let is_transactional =
        |content: &Content| category::judge(&checkable(content)).verdict == Verdict::Utility;
    context.state.read_current(|book| {
        let name = report::find(book, campaign).map_err(Fault::Refused)?;
        Ok(Report::read(book, &context.settings.get().rates, name, now(), &is_transactional))
    })?
}
