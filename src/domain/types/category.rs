//! The categories by which Meta prices and limits messages.

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
/// A template's category, or the category that a message was billed under.
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Category {
    Utility,
    Authentication,
    Marketing,
    Other,
}

impl Category {
    /// Reads Meta's word for it, in either case.
    pub fn parse(text: &str) -> Self {
        match text.to_ascii_lowercase().as_str() {
            "utility" => Self::Utility,
            "marketing" | "marketing_lite" => Self::Marketing,
            other if other.starts_with("authentication") => Self::Authentication,
            _ => Self::Other,
        }
    }
}
