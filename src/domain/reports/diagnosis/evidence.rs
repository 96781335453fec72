//! The figures that a diagnosis works from, and the questions that several checks ask of them.

use crate::domain::{
    db::Db,
    records::{Content, Figure, Template, Traits},
    reports::{
        breakdown::by_first_message,
        series::TimeSeries,
        summary::{CampaignTotals, PeopleCounts},
    },
    types::Time,
};

/// With fewer outcomes than this, a share says little.
pub const ENOUGH_OUTCOMES: u64 = 100;
/// Each side of a comparison needs this many people.
pub const ENOUGH_TO_COMPARE: u64 = 30;

/// One campaign under diagnosis.
pub struct Diagnosis<'a> {
    pub db: &'a Db,
    pub totals: &'a CampaignTotals,
    pub figures: &'a [(Figure, u64)],
    pub retries_due: &'a TimeSeries,
    /// The last day on which anything was sent, delivered or capped.
    pub last_active: Time,
    pub now: Time,
    pub is_transactional: &'a dyn Fn(&Content) -> bool,
}

impl Diagnosis<'_> {
    /// Counts the people whose traits pass this test.
    pub fn people_with(&self, has: impl Fn(Traits) -> bool) -> PeopleCounts {
        let mut counts = PeopleCounts::default();
        for &(figure, people) in self.figures {
            if let Figure::Traits(traits, result) = figure
                && has(traits)
            {
                counts.add(result, people);
            }
        }
        counts
    }

    /// Returns the known templates of people's first messages.
    pub fn templates_used(&self) -> impl Iterator<Item = Template> {
        let used = by_first_message(self.figures, |first| (first.template, first.number));
        used.into_keys().filter_map(|(template, number)| self.db.template(template?, number))
    }
}

/// A two-proportion z-test. Returns whether `a` is capped more often than `b`, with a z above 2.
pub fn is_capped_more(a: PeopleCounts, b: PeopleCounts) -> bool {
    if a.sent.min(b.sent) < ENOUGH_TO_COMPARE {
        return false;
    }
    let rate = |capped: u64, sent: u64| capped as f64 / sent as f64;
    let pooled = rate(a.capped + b.capped, a.sent + b.sent);
    let standard_error = (pooled * (1.0 - pooled) * (rate(1, a.sent) + rate(1, b.sent))).sqrt();
    rate(a.capped, a.sent) - rate(b.capped, b.sent) > 2.0 * standard_error
}
