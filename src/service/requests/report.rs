//! Campaigns' reports.

use super::session::RequestContext;
use crate::{
    category::{self, Verdict},
    domain::{
        records::Content,
        reports::{self, CampaignAnalysis, CampaignTotals},
        types::CampaignId,
    },
    protocol::{
        Fault,
        report::{DistinctPeople, Recovery},
        templates::checkable,
    },
    service::requests::report::reports::recovery::{RecoveryBy, RetryHistory},
    wording::{
        Explained,
        reports::{Overview, Report},
    },
};

pub fn list(context: &RequestContext) -> Result<Overview, Fault> {
    context
        .state
        .read_current(|db| Overview::from(CampaignTotals::read_all(db, &context.settings.get().rates)))
}

pub fn one(context: &RequestContext, campaign: &str) -> Result<Report, Fault> {
    let is_transactional =
        |content: &Content| category::judge(&checkable(content)).verdict == Verdict::Utility;
    context.state.read_current(|db| {
        let name = reports::find(db, campaign).map_err(|why| Fault::Refused(why.meaning().into()))?;
        Ok(Report::from(CampaignAnalysis::read(
            db,
            &context.settings.get().rates,
            name,
            context.now(),
            &is_transactional,
        )))
    })?
}

pub fn people(context: &RequestContext, campaigns: &[String]) -> Result<DistinctPeople, Fault> {
    let campaigns: Vec<CampaignId> = campaigns.iter().map(|name| CampaignId::of(name.trim())).collect();
    context.state.read_current(|db| DistinctPeople::read(db, &campaigns))
}

pub fn recovery(context: &RequestContext, by: &[RecoveryBy]) -> Result<Recovery, Fault> {
    context.state.read_current(|db| Recovery::of(&RetryHistory::read(db), by))
}
