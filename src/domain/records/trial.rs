//! What was known of a retry when it left. Its outcome is counted under this, so that later retries can
//! learn from it.

use serde::{Deserialize, Serialize};

use crate::domain::types::Country;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Trial {
    pub profile: Profile,
    /// The hours since the person's latest cap, rounded down to one of [`Self::WAITS`].
    pub wait_hours: u16,
    /// The hour of the day where they live.
    pub hour: u8,
    pub route: RetryRoute,
}

impl Trial {
    pub const WAITS: [u16; 5] = [24, 30, 36, 48, 72];
}

/// What may bear on whether a person's retry is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Profile {
    pub reader: Reader,
    /// Their caps before this one, counted up to [`Self::MOST_CAPS`].
    pub earlier_caps: u8,
    /// They wrote in the last 24 h. Meta's cap does not apply then.
    pub window_open: bool,
    pub country: Country,
}

impl Profile {
    pub const MOST_CAPS: u8 = 2;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    /// They read or answered at least half of what was delivered to them.
    Reads,
    /// Nothing has been delivered to them.
    Unknown,
    SeldomReads,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RetryRoute {
    Messages,
    MarketingMessages,
    File,
}
