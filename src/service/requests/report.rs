//! Campaigns' reports.

use crate::{
    category::{self, Verdict},
    domain::{
        report::{self, Overview, Report},
        template::Content,
    },
    protocol::{Fault, templates::checkable},
    service::core::{Core, now},
};

pub fn list(core: &Core) -> Result<Overview, Fault> {
    core.read_current(|book| Overview::read(book, &core.settings().rates))
}

pub fn one(core: &Core, campaign: &str) -> Result<Report, Fault> {
    let is_transactional =
        |content: &Content| category::judge(&checkable(content)).verdict == Verdict::Utility;
    core.read_current(|book| {
        let name = report::find(book, campaign).map_err(Fault::Refused)?;
        Ok(Report::read(book, &core.settings().rates, name, now(), &is_transactional))
    })?
}
