//! Everything that the journal records besides webhooks. Stored as JSON: a field may be added with
//! a default, and none may be renamed or change its meaning.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::{
    address::Address,
    ids::{AttemptId, BatchId, Key},
    import::ReportRow,
    message::Endpoint,
    policy::{Policy, Zone},
    state::Reason,
    template::{Draft, Template},
    time::Time,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The service started, so no earlier call will get its answer.
    Started,
    /// Webhooks were not taken for a while, and opt-outs may still be queued at Meta.
    Outage {
        since: Time,
    },
    Policy(Box<Policy>),
    /// Time passed an offer's end.
    Tick,
    /// The business's own sends. All or nothing, unless they come from a file.
    Sends {
        sends: Vec<Send>,
        file: Option<Source>,
    },
    Report(Report),
    /// Captured webhooks follow.
    Captured {
        file: Source,
        count: u64,
    },
    Ordered(Vec<Order>),
    Consent {
        people: Vec<(Address, bool)>,
    },

    Approved(Approved),
    Cancelled {
        by: Actor,
        holds: Vec<Key>,
    },
    Dismissed {
        by: Actor,
        holds: Vec<Key>,
    },
    Paused {
        by: Actor,
    },
    Resumed {
        by: Actor,
        skip_wait: bool,
        utility: bool,
    },
    Suppressed {
        by: Actor,
        people: Vec<Address>,
        remove: bool,
        note: String,
    },
    CampaignSet {
        by: Actor,
        campaign: String,
        change: CampaignChange,
    },
    CampaignMoved {
        by: Actor,
        from: String,
        to: String,
        since: Option<Time>,
    },
    DraftSaved {
        by: Actor,
        campaign: String,
        draft: Option<Draft>,
    },
    Submitted {
        by: Actor,
        waba: String,
        template: Box<Template>,
        detail: String,
    },

    /// About to be sent. Each counts as spent from here on, unless an answer says that it never left.
    Intents(Vec<Intent>),
    Answers(Vec<(AttemptId, Answer)>),
    Braked {
        batch: BatchId,
        why: String,
    },

    /// What a listing showed that the catalogue did not. `gone` is by name and language.
    Listed {
        waba: String,
        templates: Vec<Template>,
        gone: Vec<(String, String)>,
    },
    Numbers {
        waba: String,
        numbers: Vec<ListedNumber>,
    },

    /// Conclusions that the rules drew, recorded so that newer rules cannot undo them in a replay.
    Voided(Vec<Voided>),
    StopRead {
        who: Address,
        at: Time,
    },

    /// The state was rebuilt from the journal.
    Rebuilt,
    /// The data comes from a backup, so whatever happened since is unknown.
    Restored {
        by: Actor,
    },
    /// Part of the journal is unreadable. `lost` when the state never saw what it held.
    Damaged {
        what: String,
        lost: bool,
    },
    /// Drops the detail of what ended before this time. The journal will start at `first_record`.
    Retired {
        before: Time,
        first_record: u64,
    },
    /// Erases a person. `who` is then erased from here too, and only the snapshot knows what is kept of them.
    Forgot {
        by: Actor,
        who: Option<Address>,
        salt: Key,
    },
    /// Stands in the place of a record about a forgotten person.
    Erased,
}

/// Who decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    /// The Unix user, as the kernel reported it.
    pub user: String,
    /// The name they stated.
    pub name: Option<String>,
}

impl Actor {
    pub fn service() -> Self {
        Self { user: "holdover".into(), name: None }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{} ({name})", self.user),
            None => f.write_str(&self.user),
        }
    }
}

/// An imported file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub by: Actor,
    pub name: String,
}

/// A message that the business sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Send {
    pub message_id: String,
    pub number: String,
    /// As the sender named it.
    pub campaign: Option<String>,
    /// From the callback data.
    pub callback_campaign: Option<String>,
    pub endpoint: Endpoint,
    pub sent_at: Option<Time>,
    pub expires_at: Option<Time>,
    /// The address used, then any other name that the request or Meta's answer gives the person.
    pub who: Vec<Address>,
    /// The number had no `+`, so Meta may have put a country code in front.
    pub bare: bool,
    /// Its name and language.
    pub template: Option<(String, String)>,
    /// Stands for the template's values.
    pub values: Option<Key>,
    /// Stands for the whole request.
    pub fingerprint: Option<Key>,
    /// The request as JSON. `None` where it must not or need not be kept.
    pub request: Option<String>,
    pub data: BTreeMap<String, String>,
    /// Meta refused it with this code.
    pub refused: Option<u32>,
    /// Meta holds it to assess the template's quality.
    pub paced: bool,
}

/// Rows of a provider's report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub file: Source,
    pub campaign: String,
    /// Each with what was sent, where the user named the template.
    pub rows: Vec<(ReportRow, Option<Send>)>,
    pub finished_at: Option<Time>,
    pub failures_only: bool,
    pub retry_of: Option<BatchId>,
}

/// A purchase that the backend credits to a message or a campaign.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: String,
    pub who: Option<Address>,
    pub message_id: Option<String>,
    pub campaign: Option<String>,
    pub at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approved {
    pub by: Actor,
    pub batch: BatchId,
    pub what: Sending,
    pub not_before: Option<Time>,
    pub rows: Vec<ApprovedRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sending {
    Retry,
    File,
    Resend { template: String, language: String, accepted_unclear: Option<String> },
}

/// A hold as the preview showed it. It is approved only if it still looks the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovedRow {
    /// The capped message to send again, or to stand in for.
    pub message: Key,
    pub to: Address,
    /// The template's revision in the catalogue.
    pub revision: u32,
    /// A re-send's `template.components`, as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub components: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CampaignChange {
    pub expires_at: Option<Time>,
    pub clear_expiry: bool,
    pub timezone: Option<Zone>,
    pub note: Option<String>,
    pub audience_size: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub attempt: AttemptId,
    pub batch: BatchId,
    pub hold: Key,
    pub resend: bool,
    /// The time as the planner could vouch for it. The clock may jump before this is recorded.
    pub planned_at: Time,
}

/// How a call to Meta ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Accepted {
        message_id: String,
        paced: bool,
    },
    /// Meta clearly did not take it.
    Refused {
        code: u32,
    },
    /// It may have left.
    Lost {
        why: String,
    },
    /// No connection was made, so nothing left.
    Unreachable,
    /// The last check failed, and no call was made.
    Withdrawn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedNumber {
    pub id: String,
    pub display: Option<String>,
    pub quality: Option<String>,
    /// People a day. `u64::MAX` is unlimited.
    pub limit: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voided {
    pub message: Key,
    pub batch: BatchId,
    pub why: Reason,
}
