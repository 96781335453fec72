//! The states of a hold.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// Lists sort holds in the order of these variants.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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

impl HoldState {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Returns its word in JSON and in filters.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns whether the hold still awaits a decision or an outcome.
    pub fn is_open(self) -> bool {
        match self {
            Self::Held | Self::Blocked | Self::Approved | Self::Sent | Self::Unknown => true,
            Self::Recovered
            | Self::CappedAgain
            | Self::Failed
            | Self::Delivered
            | Self::Dismissed
            | Self::Expired => false,
        }
    }

    /// Returns whether the hold is open and nothing has been sent for it yet.
    pub fn is_unsent(self) -> bool {
        matches!(self, Self::Held | Self::Blocked | Self::Approved)
    }
}

impl FromStr for HoldState {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let typed = text.replace('-', "_");
        let found = Self::ALL.iter().find(|state| state.name().eq_ignore_ascii_case(&typed));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|state| state.name()).collect();
            format!("{text:?} is not a state; use one of {}", names.join(", "))
        })
    }
}
