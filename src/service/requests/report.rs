//! Campaigns' reports.

use super::Answer;
use crate::{
    category::{self, Verdict},
    domain::{
        report::{self, Overview, Report},
        template::Content,
    },
    protocol::{Fault, templates::checkable},
    service::core::{Core, now},
};

pub fn list(core: &Core) -> Answer<Overview> {
    core.read(|book| Overview::read(book, &core.settings().rates))
}

pub fn one(core: &Core, campaign: &str) -> Answer<Report> {
    let is_transactional =
        |content: &Content| category::judge(&checkable(content)).verdict == Verdict::Utility;
    core.read(|book| {
        let name = report::find(book, campaign).map_err(Fault::Refused)?;
        Ok(Report::read(book, &core.settings().rates, name, now(), &is_transactional))
    })?
}
