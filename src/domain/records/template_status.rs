//! Meta's words for a template's status and for quality. A word that we do not know is kept as it came.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(from = "String", into = "String")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum TemplateStatus {
    Approved,
    Reinstated,
    Flagged,
    Locked,
    Pending,
    InAppeal,
    Rejected,
    Paused,
    Disabled,
    Archived,
    PendingDeletion,
    Deleted,
    #[strum(default)]
    Other(String),
}

impl TemplateStatus {
    /// Returns whether Meta takes sends of a template with this status.
    pub fn is_sendable(&self) -> bool {
        matches!(self, Self::Approved | Self::Reinstated | Self::Flagged | Self::Locked)
    }

    /// Returns whether the template will never be sendable again.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Disabled | Self::PendingDeletion | Self::Deleted)
    }
}

impl From<String> for TemplateStatus {
    fn from(word: String) -> Self {
        word.as_str().into()
    }
}

impl From<TemplateStatus> for String {
    fn from(status: TemplateStatus) -> Self {
        status.to_string()
    }
}

/// Meta's rating of a template or of a sending number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(from = "String", into = "String")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Quality {
    Green,
    Yellow,
    Red,
    #[strum(default)]
    Other(String),
}

impl From<String> for Quality {
    fn from(word: String) -> Self {
        word.as_str().into()
    }
}

impl From<Quality> for String {
    fn from(quality: Quality) -> Self {
        quality.to_string()
    }
}
