//! The settings that the rules depend on. The journal records them, so a replay decides as the first run did.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Brand, FIRST_BRAND},
    types::{BrandId, HOUR, QuietHours, WabaId, Zone},
};

/// The `[policy]` section of the configuration.
///
/// A key that this release does not know is ignored. Every start records the policy afresh, so
/// going back to an older release must not stumble on a newer one's keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    /// The zone of quiet hours and of times shown to people.
    pub timezone: Zone,
    pub quiet_hours: QuietHours,
    /// Messages a second, for each sending number.
    pub send_rate: u32,
    /// This is added to Meta's 24 h.
    pub margin_minutes: u32,
    /// How long an offer lasts after a hold's first cap, when nobody set its end.
    pub offer_hours: u32,
    /// A reply that is one of these, alone or in a plain request, is an opt-out.
    pub stop_words: Vec<String>,
    /// These are added to `stop_words`.
    pub extra_stop_words: Vec<String>,
    /// A reply that is one of these undoes a typed opt-out.
    pub resume_words: Vec<String>,
    /// A batch of more rows than this starts with a first slice.
    pub large_batch: u32,
    /// How many rows the first slice has.
    pub first_slice: u32,
    /// The longest wait for the first slice's outcomes.
    pub first_slice_wait_seconds: u32,
    /// A batch stops when fewer than this share are delivered, once `brake_sample` outcomes are in.
    pub brake_delivered_percent: u32,
    pub brake_sample: u32,
    /// The brake judges a batch against the account's usual rate, and not against that share.
    pub brake_by_usual_rate: bool,
    /// A batch stops after this many refusals or lost answers in a row.
    pub brake_errors: u32,
    /// The share of the daily messaging limit kept for the business's other sends.
    pub limit_reserve_percent: u32,
    /// How long sending waits for Meta's redeliveries after an outage.
    pub redelivery_wait_minutes: u32,
    /// The brands beside the first. They come from `[[accounts]]`, not from `[policy]`.
    pub brands: Vec<Brand>,
}

impl Default for Policy {
    fn default() -> Self {
        let words = |list: &str| {
            list.lines()
                .filter(|line| !line.starts_with('#'))
                .flat_map(|line| line.split(", "))
                .map(str::to_owned)
                .collect()
        };
        Self {
            timezone: Zone(TimeZone::UTC),
            quiet_hours: QuietHours::NIGHT,
            send_rate: 20,
            margin_minutes: 15,
            offer_hours: 72,
            stop_words: words(include_str!("stop_words.txt")),
            extra_stop_words: Vec::new(),
            resume_words: words("start, unstop, resume promotions"),
            large_batch: 200,
            first_slice: 50,
            first_slice_wait_seconds: 15,
            brake_delivered_percent: 15,
            brake_sample: 50,
            brake_by_usual_rate: false,
            brake_errors: 10,
            limit_reserve_percent: 10,
            redelivery_wait_minutes: 30,
            brands: Vec::new(),
        }
    }
}

impl Policy {
    /// Returns the name of every brand, the first one first.
    pub fn brand_names(&self) -> impl Iterator<Item = &str> {
        [FIRST_BRAND].into_iter().chain(self.brands.iter().map(|brand| brand.name.as_str()))
    }

    pub fn all_stop_words(&self) -> impl Iterator<Item = &String> + Clone {
        self.stop_words.iter().chain(&self.extra_stop_words)
    }

    pub fn brand_of(&self, waba: WabaId) -> BrandId {
        let found = self.brands.iter().find(|brand| brand.waba_ids.iter().any(|id| WabaId::of(id) == waba));
        BrandId::of(found.map_or(FIRST_BRAND, |brand| &brand.name))
    }

    /// Returns the name of a brand. One that has left the config counts as the first.
    pub fn brand_name(&self, brand: BrandId) -> &str {
        self.brand_named(brand).map_or(FIRST_BRAND, |brand| &brand.name)
    }

    /// Returns a brand's entry. The first brand has none.
    pub fn brand_named(&self, id: BrandId) -> Option<&Brand> {
        self.brands.iter().find(|brand| BrandId::of(&brand.name) == id)
    }

    /// Returns the id of the number that a provider knows by this name, and the WABA that it is filed under.
    pub fn provider_number(&self, alias: &str) -> Option<(&str, &str)> {
        self.brands.iter().find_map(|brand| {
            let number =
                brand.numbers.iter().find(|number| number.aliases.iter().any(|known| known == alias))?;
            Some((number.id.as_str(), brand.waba_ids.first()?.as_str()))
        })
    }

    /// Returns how many seconds an offer lasts when nobody set its end.
    pub fn default_offer(&self) -> i64 {
        i64::from(self.offer_hours) * HOUR
    }
}
