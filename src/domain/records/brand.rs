//! A brand: one of the business's accounts, with its own consent, limits, templates and credentials.

use serde::{Deserialize, Serialize};

/// The name of the brand that `[meta]` describes. Every WABA that no other brand lists belongs to it.
pub const FIRST_BRAND: &str = "meta";

/// What the rules need to know of an entry of `[[accounts]]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brand {
    pub name: String,
    /// A provider that hides the WABA is given a stand-in, which comes first.
    pub waba_ids: Vec<String>,
    /// Its numbers at a provider that does not use Meta's ids.
    pub numbers: Vec<ProviderNumber>,
    /// Its provider gives up on a webhook that we did not take, so downtime can lose opt-outs for good.
    pub loses_webhooks: bool,
    /// Its provider does not pass on replies, so a typed STOP is never heard.
    pub misses_replies: bool,
}

/// A sending number at a provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderNumber {
    /// Its digits, which stand in for Meta's id.
    pub id: String,
    /// The names by which the provider's webhooks and calls know it, such as `gupshup:ShopApp`.
    pub aliases: Vec<String>,
}
