//! What happened: Meta's events, and people's decisions.

use serde::{Deserialize, Serialize};

use crate::domain::types::{Address, BatchId, Position, Time};

/// Asks for a page of events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadFeed {
    pub from: FeedFrom,
    /// In the language of [`super::filter`], with its feed fields.
    pub filter: String,
    pub limit: usize,
}

/// Where a page of events begins, and which way it runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FeedFrom {
    /// The newest events, going back no further than just past `after`. For following: a slow
    /// viewer skips ahead, and [`FeedPage::more`] says that it did.
    Newest { after: Option<Position> },
    /// The events just before this one, for scrolling back.
    Before(Position),
    /// The events just after this one, with none skipped.
    After(Position),
    /// The first events that were received from this time on.
    Since(Time),
}

/// The events that a search found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FeedPage {
    /// Oldest first.
    pub events: Vec<FeedEvent>,
    /// The stretch that was searched. Continue with `Before(first)`, or after `last`.
    pub first: Position,
    pub last: Position,
    /// The search stopped at its limit of rows or of work, with more left in its direction.
    pub more: bool,
}

/// An event's kind, as the feed shows it and `kind:` filters it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    Sent,
    Delivered,
    Read,
    Capped,
    Failed,
    Reply,
    OptOut,
    OptIn,
    Template,
    Account,
    Other,
    Unreadable,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// One item of a webhook, in plain words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeedEvent {
    pub position: Position,
    /// When it happened, by its own timestamp.
    pub at: Time,
    pub received_at: Time,
    pub kind: EventKind,
    pub recipient: Option<Address>,
    /// What a send's data calls them. Not safe to print as it is.
    #[serde(default)]
    pub name: Option<String>,
    pub message_id: Option<String>,
    pub campaign: Option<String>,
    pub code: Option<u32>,
    /// In plain words. It may quote a customer, so it is not safe to print as it is.
    pub text: String,
}

/// Asks for the webhook that carried an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetRawEvent {
    pub position: Position,
    /// The whole post, just as it came.
    #[serde(default)]
    pub is_verbatim: bool,
}

/// A webhook's body, for showing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RawEvent {
    /// The post that carried the event, indented if it is JSON. For a large batch, only this item.
    pub body: String,
    /// The size of the whole post.
    pub bytes: usize,
}

/// Asks for a page of the audit trail, newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadAudit {
    pub before: Option<Position>,
    pub limit: usize,
    /// Only entries that touched this person.
    pub person: Option<Address>,
    /// Only what this Unix user, or someone who gave this name, did.
    #[serde(default)]
    pub operator: Option<String>,
    #[serde(default)]
    pub action: Option<String>,
    #[serde(default)]
    pub campaign: Option<String>,
    /// How many of each entry's recipients to list.
    pub recipients: usize,
}

/// One entry of the audit trail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditRow {
    pub position: Position,
    pub at: Time,
    /// The Unix user at the socket's other end, or `holdover` for the service's own acts.
    pub user: String,
    /// The name they stated.
    pub name: Option<String>,
    /// One word: `approve`, `resend`, `cancel`, `void`, `halt` and so on.
    pub action: String,
    pub detail: String,
    pub batch: Option<BatchId>,
    /// The campaigns that it is known to be about.
    #[serde(default)]
    pub campaigns: Vec<String>,
    pub count: u64,
    pub recipients: Vec<Address>,
}

/// Posts stored webhooks again, oldest first, a part at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayWebhooks {
    pub since: Time,
    pub until: Time,
    /// One of `webhook.forward_to`, or its host and port. With none, they all get the webhooks.
    pub to: Option<String>,
    /// The webhooks are only counted.
    pub is_dry_run: bool,
    /// From [`ReplayedWebhooks::next`].
    pub after: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayedWebhooks {
    pub webhooks: u64,
    /// Each target's host and port.
    pub targets: Vec<String>,
    /// Why it stopped early, with the time of the webhook that was not taken.
    pub failure: Option<(Time, String)>,
    pub next: Option<u64>,
}
