//! Everything that the journal records besides webhooks.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{
        Actor, Addressee, ApprovalKind, Arm, AuditAction, BusinessSend, CallEvidence, ConsentVerdict, Draft,
        ImportTerms, MoveScope, PauseTarget, Policy, Quality, ReportRow, ReportedWord, RetryTerms, Template,
        TemplateName, VoidReason,
    },
    types::{Address, AttemptId, BatchId, ImportId, Key, Micros, Money, Time, Zone},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(strum::VariantNames), strum(serialize_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The service started, so no earlier call will get its answer.
    Started,
    /// Webhooks were not taken for a while, and opt-outs may still be queued at Meta.
    Outage {
        since: Time,
    },
    /// Every webhook since this time has been refused for its signature. The next one that is taken ends that.
    FeedDown {
        since: Time,
    },
    /// The service was down, though too briefly for an outage. A provider that does not redeliver may have
    /// lost opt-outs in that time.
    MissedWebhooks {
        since: Time,
    },
    /// This machine's clock has jumped. The times of the records that follow may be too early.
    ClockDoubted,
    /// The time is known again. `went_back` means that earlier records bear times that have not come yet.
    ClockConfirmed {
        went_back: bool,
    },
    Policy(Box<Policy>),
    /// A change of a large campaign goes on to its next people.
    SweepStep,
    /// Time passed an offer's end.
    Tick,
    /// The business's own sends. They are taken all or not at all, unless they come from a file.
    Sends {
        sends: Vec<BusinessSend>,
        file: Option<ImportedFile>,
    },
    /// An import's rows follow. An import that is run again begins again under its own id.
    ImportBegun {
        by: Actor,
        import: ImportId,
        terms: Box<ImportTerms>,
    },
    ImportFinished(ImportId),
    /// An import no longer counts. Its people are visited in the steps that follow.
    ImportUndone {
        by: Actor,
        import: ImportId,
        replaced_by: Option<ImportId>,
    },
    UndoStep(ImportId),
    Report(ImportedReport),
    /// Captured webhooks follow.
    Captured {
        file: ImportedFile,
        count: u64,
    },
    Ordered(Vec<Order>),
    Consent {
        people: Vec<StatedConsent>,
    },

    Approved(Approved),
    /// An approval that is applied a part at a time, so that webhooks and sending carry on in between.
    ApprovedInSteps(Approved),
    /// The next part of that approval is applied.
    ApprovalStep(BatchId),
    /// Holds that fell due under a standing approval.
    StandingRows {
        batch: BatchId,
        rows: Vec<ApprovedRow>,
    },
    Cancelled {
        by: Actor,
        holds: Vec<Key>,
        /// These standing approvals end too.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        standing: Vec<BatchId>,
    },
    Dismissed {
        by: Actor,
        holds: Vec<Key>,
    },
    /// A dismissal that also closes the holds whose messages have no outcome yet.
    GivenUp {
        by: Actor,
        holds: Vec<Key>,
    },
    PausedOnly {
        by: Actor,
        target: PauseTarget,
    },
    /// With no target, this lifts the pause of all sending and nothing else.
    ResumedOnly {
        by: Actor,
        target: Option<PauseTarget>,
        keeps_brakes: bool,
    },
    /// This lifts the halts of one account.
    AccountResumed {
        by: Actor,
        account: String,
    },
    /// Something that changes no state, and belongs in the audit trail.
    Noted {
        by: Actor,
        action: AuditAction,
        detail: String,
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
    ConsentSettled(ConsentSettled),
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
        #[serde(default)]
        scope: MoveScope,
    },
    DraftSaved {
        by: Actor,
        campaign: String,
        draft: Option<Box<Draft>>,
    },
    Submitted {
        by: Actor,
        waba: String,
        template: Box<Template>,
        detail: String,
    },

    /// These are about to be sent. Each counts as spent from here on, unless an answer says that it never was.
    Intents(Vec<Intent>),
    Answers(Vec<CallAnswer>),
    Braked {
        batch: BatchId,
        why: String,
    },

    /// A listing showed these differences from the catalogue.
    Listed {
        waba: String,
        templates: Vec<Template>,
        gone: Vec<TemplateName>,
    },
    Numbers {
        waba: String,
        numbers: Vec<ListedNumber>,
    },

    /// The rules voided these approvals. That is recorded so that newer rules cannot undo it in a replay.
    ApprovalsVoided(Vec<Voided>),
    /// These holds went into a retry file. That is recorded for the same reason.
    HoldsExported(ExportedHolds),
    /// The holds of these capped messages were dismissed. That is recorded for the same reason.
    HoldsDismissed(Vec<Key>),
    /// The rules read a reply as a stop. That is recorded for the same reason.
    StopRead {
        who: Address,
        at: Time,
        #[serde(default)]
        said_to: Addressee,
    },

    /// The state was found unusable, and was rebuilt from the journal.
    Rebuilt,
    /// The data comes from a backup, so whatever happened since is unknown.
    Restored {
        by: Actor,
    },
    /// Part of the journal is unreadable. `lost` means that the state never saw what it held.
    Damaged {
        what: String,
        lost: bool,
    },
    /// Retention drops the detail of what ended before this time. The journal will start at `first_record`.
    Retired {
        before: Time,
        first_record: u64,
    },
    /// A person is erased. `who` is then erased from here too, and only the snapshot knows what is kept of them.
    Forgot {
        by: Actor,
        who: Option<Address>,
        /// Any others who are erased with them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        others: Vec<Address>,
        salt: Key,
    },
    /// This stands in the place of a record about a forgotten person.
    Erased,
}

/// A file that someone imported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedFile {
    pub by: Actor,
    pub name: String,
    /// Format 1 gave imports no ids, and those cannot be undone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<ImportId>,
}

/// Rows of a provider's report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedReport {
    pub file: ImportedFile,
    pub campaign: String,
    pub rows: Vec<ImportedRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<ReportedWord>,
    /// The file can tell who replied, whether or not anyone in these rows did.
    #[serde(default)]
    pub has_replies: bool,
    pub finished_at: Option<Time>,
    /// How long the send may have gone on after the one sending time that all its rows have.
    #[serde(default)]
    pub send_seconds: u32,
    pub failures_only: bool,
    pub retry_of: Option<BatchId>,
    /// The brand that sent these, where the user named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedRow {
    pub row: ReportRow,
    /// What was sent, where the user named the template.
    pub send: Option<BusinessSend>,
}

/// What an audience file says of one person's consent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatedConsent {
    pub who: Address,
    pub consents: bool,
}

/// A purchase that the backend credits to a message or a campaign.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: String,
    pub who: Option<Address>,
    pub message_id: Option<String>,
    pub campaign: Option<String>,
    pub at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<Money>,
    /// The shop has called it off, so it is taken out if it is known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cancelled: bool,
}

/// A person's approval of the holds that a preview showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approved {
    pub by: Actor,
    pub batch: BatchId,
    pub what: ApprovalKind,
    pub not_before: Option<Time>,
    #[serde(default)]
    pub terms: Box<RetryTerms>,
    pub rows: Vec<ApprovedRow>,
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
    /// A hash of the text that those components show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<Key>,
    /// What it counts for against a budget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Micros>,
    /// The side of a holdout that it was drawn for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arm: Option<Arm>,
    /// The wait that it was drawn for, in a comparison of two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_hours: Option<u16>,
    /// When the first of its signed media links runs out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link_expires_at: Option<Time>,
    /// It is a retry under a utility template, and it passed the category check.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub judged_utility: bool,
}

impl ApprovedRow {
    /// Returns the row of a plain retry.
    #[cfg(test)]
    pub fn new(message: Key, to: Address, revision: u32) -> Self {
        Self {
            message,
            to,
            revision,
            components: None,
            price: None,
            arm: None,
            wait_hours: None,
            shown: None,
            link_expires_at: None,
            judged_utility: false,
        }
    }
}

/// A change of a campaign's settings. What is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CampaignChange {
    pub expires_at: Option<Time>,
    pub clear_expiry: bool,
    pub timezone: Option<Zone>,
    pub note: Option<String>,
    pub audience_size: Option<u64>,
}

/// A write-ahead record of one call to Meta. It is on disk before the call is made.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub attempt: AttemptId,
    pub batch: BatchId,
    pub hold: Key,
    pub resend: bool,
    /// The time as the planner could vouch for it. The clock may jump before this is recorded.
    pub planned_at: Time,
}

/// The end of the call that an [`Intent`] announced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallAnswer {
    pub attempt: AttemptId,
    pub result: CallResult,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<CallEvidence>,
}

impl CallAnswer {
    pub fn new(attempt: AttemptId, result: CallResult) -> Self {
        Self { attempt, result, evidence: None }
    }
}

/// How a call to Meta ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallResult {
    Accepted {
        message_id: String,
        paced: bool,
    },
    /// Meta clearly did not take it.
    Refused {
        code: u32,
    },
    /// It may have been sent.
    Lost {
        why: String,
    },
    /// No connection was made, so nothing was sent.
    Unreachable,
    /// The last check failed, and no call was made.
    Withdrawn,
}

/// A sending number, as Meta's listing shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedNumber {
    pub id: String,
    pub display: Option<String>,
    pub quality: Option<Quality>,
    /// How many people may be reached in a day. `u64::MAX` is unlimited.
    pub limit: Option<u64>,
}

/// The holds in one retry file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportedHolds {
    pub batch: BatchId,
    pub at: Time,
    pub upload_by: Time,
    /// A capped message of each hold.
    pub messages: Vec<Key>,
}

/// An approval that has ended without being sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voided {
    pub message: Key,
    pub batch: BatchId,
    pub why: VoidReason,
}

/// An operator's word on whether these people asked to stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsentSettled {
    pub by: Actor,
    pub people: Vec<Address>,
    pub verdict: ConsentVerdict,
    /// The one brand that it is about. With none, it is about them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    pub note: String,
}
