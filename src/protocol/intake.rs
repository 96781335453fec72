//! Telling the service things: files' rows, campaigns' settings, and the suppression list.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::{
    records::{ConsentVerdict, Order, ReportRow, ReportedWord},
    types::{Address, BatchId, ImportId, Time, Zone},
};

pub use crate::domain::records::{IMPORT_CHUNK_ROWS as CHUNK, Imported};

/// Imports one chunk of a provider's delivery report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportReport {
    /// The file's name, for the audit trail.
    pub source: String,
    #[serde(default)]
    pub import: Option<ImportId>,
    pub campaign: String,
    pub rows: Vec<ReportRow>,
    #[serde(default)]
    pub words: Vec<ReportedWord>,
    /// The file can tell who replied.
    #[serde(default)]
    pub has_replies: bool,
    /// How long the send may have gone on after the one sending time that all its rows have.
    #[serde(default)]
    pub send_seconds: u32,
    /// The time of outcomes that have none of their own.
    pub finished_at: Option<Time>,
    /// The file lists only failures, so shares need the campaign's audience size.
    pub failures_only: bool,
    /// The retry file that this report answers.
    pub retry_of: Option<BatchId>,
    pub sendable: Option<Sendable>,
    /// The brand that sent these.
    #[serde(default)]
    pub account: Option<String>,
}

/// Makes a report's rows sendable through Meta, by naming what was sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sendable {
    pub template: String,
    pub language: String,
    /// May be left out when the service knows of one number.
    pub phone_number_id: Option<String>,
    /// A pattern for each variable's key. `{column}` reads the row.
    pub vars: Vec<(String, String)>,
}

/// Lines of a send log, in the form that `POST /sends` takes. A bad line does not stop the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportSends {
    pub source: String,
    #[serde(default)]
    pub import: Option<ImportId>,
    /// For sends that name no campaign.
    pub campaign: Option<String>,
    pub sends: Vec<Value>,
}

/// Captured webhook bodies. They are applied, and not forwarded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportWebhooks {
    pub source: String,
    #[serde(default)]
    pub import: Option<ImportId>,
    /// For messages that belong to no campaign.
    pub campaign: Option<String>,
    pub bodies: Vec<Value>,
}

/// A shop's orders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportOrders {
    pub source: String,
    pub orders: Vec<Order>,
}

/// Changes the settings given. The campaign need not have started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetCampaign {
    pub campaign: String,
    pub expires_at: Option<Time>,
    /// Goes back to the default offer length.
    pub clear_expiry: bool,
    pub timezone: Option<Zone>,
    pub note: Option<String>,
    pub audience_size: Option<u64>,
}

/// Moves a campaign's messages, past and future, under another name: a rename when `to` is new,
/// a merge when it exists, and a split when `since` is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveCampaign {
    pub from: String,
    pub to: String,
    pub since: Option<Time>,
}

/// Adds people to the suppression list, or removes them. The reply counts those who changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suppress {
    pub people: Vec<Address>,
    pub remove: bool,
    pub note: String,
}

/// Gives an operator's word on whether people asked to stop. The reply counts those who changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettleConsent {
    pub people: Vec<Address>,
    pub verdict: ConsentVerdict,
    /// The one brand that it is about. With none, it is about them all.
    #[serde(default)]
    pub account: Option<String>,
    pub note: String,
}

/// Asks for a page of the suppression list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListSuppressed {
    /// From [`SuppressedPage::next`].
    pub after: Option<String>,
}

/// A page of the suppression list. `next` is `None` on the last one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SuppressedPage {
    pub rows: Vec<SuppressedRow>,
    pub next: Option<String>,
}

/// One person on the suppression list, and who put them there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuppressedRow {
    pub recipient: Address,
    pub at: Time,
    pub by: String,
    pub note: String,
}
