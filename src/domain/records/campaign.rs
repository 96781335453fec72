//! A campaign's settings, and where the messages sent under its name are reported.
//!
//! A rename, merge or split changes only where messages are reported. Each message keeps the offer's
//! end and the zone of the name that it was sent under.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::PauseRecord,
    types::{CampaignId, Time, Zone, ZoneId},
};

/// The campaign of statuses whose send was never registered.
pub const UNREGISTERED: &str = "(unregistered)";

const LONGEST_NAME: usize = 200;

pub fn unregistered_campaign() -> CampaignId {
    static ID: LazyLock<CampaignId> = LazyLock::new(|| CampaignId::of(UNREGISTERED));
    *ID
}

/// Returns the name as it will be stored, or why it cannot be.
pub fn check_campaign_name(name: &str) -> Result<&str, String> {
    let name = name.trim();
    if name.is_empty() {
        return Err("a campaign's name cannot be empty".into());
    }
    if name.chars().count() > LONGEST_NAME {
        return Err(format!("a campaign's name takes {LONGEST_NAME} characters at most"));
    }
    Ok(name)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Campaign {
    /// The end that reports show. The rules go by each of the `parts`.
    pub ends_at: Option<Time>,
    /// The zone that reports show.
    pub zone: Option<Zone>,
    pub note: String,
    pub audience_size: Option<u64>,
    /// All that was imported for it is a list of failures, so its own counts give no shares.
    pub failures_only: Option<bool>,
    /// Something that was imported for it can tell who replied.
    pub imports_have_replies: bool,
    /// The messages sent under this name, earliest first. It is empty until something is set or moved.
    pub parts: Vec<CampaignPart>,
    /// A snapshot of format 1 has these in place of parts. Loading it turns them into parts.
    pub moves: Vec<CampaignMove>,
}

/// The messages sent under one name from `since` until the next part begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CampaignPart {
    pub since: Time,
    /// The campaign that lists and reports show them under.
    pub reported_as: CampaignId,
    /// The campaign that the rules know them by. No move changes it.
    pub known_as: CampaignId,
    /// The campaigns that they were reported as before. Scripts may go on using those names.
    pub former_names: Vec<CampaignId>,
    pub ends_at: Option<Time>,
    /// The zone of their quiet hours, where that is not the policy's.
    pub zone: Option<ZoneId>,
    /// Nothing is sent for them while this is set.
    #[serde(default)]
    pub paused: Option<PauseRecord>,
}

/// In format 1, a link in a chain of moves: messages sent from `since` on belong to the other campaign.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CampaignMove {
    pub since: Time,
    pub to: CampaignId,
}

/// What a rename, merge or split changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveScope {
    /// The rules too go by the new campaign, and a name that is used again takes its messages back.
    /// Format 1 recorded only such moves, and the decisions that follow them in a journal were made for
    /// the holds that resulted.
    #[default]
    ReportsAndRules,
    Reports,
}

impl Campaign {
    /// Returns its parts. A name that nothing was done to has one.
    pub fn into_parts(self, name: CampaignId) -> Vec<CampaignPart> {
        if self.parts.is_empty() { vec![CampaignPart::whole(name)] } else { self.parts }
    }

    /// Returns whether it was renamed, or merged into another.
    pub fn is_moved_away(&self, name: CampaignId) -> bool {
        !self.parts.is_empty() && self.parts.iter().all(|part| part.reported_as != name)
    }
}

impl CampaignPart {
    pub fn whole(name: CampaignId) -> Self {
        Self {
            since: Time::EPOCH,
            reported_as: name,
            known_as: name,
            former_names: Vec::new(),
            ends_at: None,
            zone: None,
            paused: None,
        }
    }

    /// Returns whether these messages are reported under this name, or once were.
    pub fn has_borne(&self, name: CampaignId) -> bool {
        self.reported_as == name || self.former_names.contains(&name)
    }

    pub fn report_as(&mut self, name: CampaignId) {
        self.former_names.push(self.reported_as);
        self.former_names.retain(|former| *former != name);
        self.reported_as = name;
    }
}
