//! What a person wrote to the business, as it is kept.

use serde::{Deserialize, Serialize};

use crate::domain::types::{ImportId, Key, NumberId, Time};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reply {
    pub at: Time,
    /// The business's number that they wrote to.
    pub number: Option<NumberId>,
    /// It opens the 24 h window for free-form messages.
    pub opens_window: bool,
    /// It was a stop word.
    pub stop: bool,
    /// They chose it from a bot's menu.
    #[serde(default)]
    pub from_menu: bool,
    /// The message that it answers.
    pub answers: Option<Key>,
    /// Only the latest few replies keep their text.
    pub text: Box<str>,
    /// The imports that told of it. It is empty for a reply that came live.
    #[serde(default)]
    pub imports: Vec<ImportId>,
}
