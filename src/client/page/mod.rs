//! The reports that someone asked for, and the web page that shows them.

mod chart;
mod html;

pub use html::page;

use crate::{
    protocol::{
        Fault,
        client::Client,
        report::{CountPeople, GetReport, ListCampaigns},
    },
    wording::reports::{Overview, Report},
};

/// The reports that were asked for.
pub enum ReportSet {
    AllCampaigns(Overview),
    One(Box<Report>),
    /// The overview compares the reports.
    Several(Overview, Vec<Report>),
}

impl ReportSet {
    pub fn fetch(client: &mut Client, campaigns: &[String]) -> Result<Self, Fault> {
        let mut reports: Vec<Report> = Vec::new();
        for campaign in campaigns {
            let report = client.call(GetReport { campaign: campaign.clone() })?;
            if reports.iter().all(|known| known.summary.campaign != report.summary.campaign) {
                reports.push(report);
            }
        }
        Ok(match reports.len() {
            0 => Self::AllCampaigns(client.call(ListCampaigns)?),
            1 => Self::One(Box::new(reports.remove(0))),
            _ => {
                let mut overview =
                    Overview::of(reports.iter().map(|report| report.summary.clone()).collect());
                let people = client.call(CountPeople { campaigns: campaigns.to_vec() })?;
                overview.trend = format!("{} {}", super::report::together(people), overview.trend);
                Self::Several(overview, reports)
            }
        })
    }

    pub fn reports(&self) -> &[Report] {
        match self {
            Self::AllCampaigns(_) => &[],
            Self::One(report) => std::slice::from_ref(report),
            Self::Several(_, reports) => reports,
        }
    }
}
