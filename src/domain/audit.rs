//! The audit trail: who did what, when, and to how many.

use serde::{Deserialize, Serialize};

use super::{fact::Actor, ids::BatchId, time::Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Time,
    pub by: Actor,
    pub action: String,
    pub detail: String,
    pub batch: Option<BatchId>,
    pub count: u64,
}
