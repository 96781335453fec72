//! Format 1's one list of reasons, and how format 2 writes those that are stored.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldState {
    Held,
    Blocked,
    Approved,
    Sent,
    Unknown,
    Recovered,
    CappedAgain,
    Failed,
    Delivered,
    Dismissed,
    Expired,
}

/// The journal spelt these as they are here. The snapshot gave their positions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all(serialize = "snake_case"))]
pub enum Reason {
    OptedOut,
    Suppressed,
    Undeliverable,
    UsNumber,
    NoContent,
    NotDue,
    OneADay,
    OneAtATime,
    QuietHours,
    Paused,
    Halted,
    Braked,
    Redeliveries,
    Clock,
    DailyLimit,
    AccountRestricted,
    UtilityRestricted,
    TemplateUnavailable,
    CouldNotCheck,
    Throttled,
    FirstSlice,
    Queued,
    Sending,
    NoToken,
    Pacing,
    Exported,
    Code(u32),
    NumberChanged,
    TemplateChanged,
    Cancelled,
    Restored,
    Is(HoldState),
    RetrySpent,
    ResendSpent,
    OfferEnds,
    OverLimit,
    Changed,
    NoSender,
    NoPhone,
    MissingValue,
    InvalidValue,
    NotUtility,
    Unclear,
    NotFound,
}

/// Writes why an approval ended. None ever ended because of a wait.
pub fn as_void_reason<S: Serializer>(reason: &Reason, out: S) -> Result<S::Ok, S::Error> {
    let json = match reason {
        Reason::Code(_)
        | Reason::NumberChanged
        | Reason::TemplateChanged
        | Reason::Cancelled
        | Reason::Restored => json!(reason),
        Reason::Is(state) => json!({ "refused": { "in_state": state } }),
        block if *block <= Reason::NoContent => json!({ "refused": { "blocked": block } }),
        refusal => json!({ "refused": refusal }),
    };
    json.serialize(out)
}

/// Writes the reason of a closed hold. Only a failed one had any, and that was its error code.
pub fn as_ending_reason<S: Serializer>(reason: &Option<Reason>, out: S) -> Result<S::Ok, S::Error> {
    match reason {
        Some(Reason::Code(code)) => json!({ "failed": code }).serialize(out),
        _ => out.serialize_none(),
    }
}
