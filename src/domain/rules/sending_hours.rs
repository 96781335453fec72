//! The hours in which a person may be written to: it must be day both for the business and where they live.

use jiff::tz::TimeZone;

use crate::domain::{
    db::Db,
    records::Locality,
    types::{DAY, HOUR, MINUTE, QuietHours, Time},
};

/// With less daytime than this in common, the business's zone gives way to the recipient's.
const LEAST_SHARED: i64 = 3 * HOUR;
/// Zones differ by whole quarters of an hour.
const STEP: i64 = 15 * MINUTE;

/// The quiet hours, and every zone in which they are kept.
pub struct SendingHours {
    quiet: QuietHours,
    zones: Vec<TimeZone>,
}

impl SendingHours {
    /// Returns the hours as they are around this time. Summer time can change which zones count.
    pub fn of(db: &Db, locality: Locality, around: Time) -> Self {
        Self::new(db.policy().quiet_hours, db.zone(locality.zone), locality.country.zones(), around)
    }

    fn new(quiet: QuietHours, configured: TimeZone, theirs: &[TimeZone], around: Time) -> Self {
        let mut hours = Self { quiet, zones: theirs.to_vec() };
        if theirs != [configured.clone()] {
            hours.zones.push(configured);
        }
        // The last zone matters least: first the business's, then the country's less populous ones.
        while hours.zones.len() > 1 && !hours.shares_enough(around) {
            hours.zones.pop();
        }
        hours
    }

    fn shares_enough(&self, from: Time) -> bool {
        let steps = (0..DAY / STEP).map(|step| from.floor(STEP) + step * STEP);
        steps.filter(|at| !self.is_quiet(*at)).nth((LEAST_SHARED / STEP - 1) as usize).is_some()
    }

    pub fn is_quiet(&self, at: Time) -> bool {
        self.zones.iter().any(|zone| self.quiet.contains(at, zone))
    }

    /// Returns `at`, or the first time after it that is quiet in none of the zones.
    pub fn next_allowed(&self, mut at: Time) -> Time {
        // Waiting for one zone's morning can run into another's night. The zones share some hours of
        // each day, so a second round gets there.
        for zone in self.zones.iter().cycle().take(2 * self.zones.len()) {
            at = self.quiet.next_allowed(at, zone);
        }
        at
    }

    /// Returns when quiet hours next begin, if there are any.
    pub fn next_quiet(&self, after: Time) -> Option<Time> {
        self.zones.iter().filter_map(|zone| self.quiet.next_start(after, zone)).min()
    }
}

/// Returns `at`, or the end of the quiet hours that it falls in.
pub fn next_allowed(db: &Db, locality: Locality, at: Time) -> Time {
    SendingHours::of(db, locality, at).next_allowed(at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::Country;

    fn allowed(configured: &str, country: &str, at: &str) -> String {
        let at = at.parse().unwrap();
        let theirs = Country::parse(country).unwrap().zones();
        let hours = SendingHours::new(QuietHours::NIGHT, TimeZone::get(configured).unwrap(), theirs, at);
        let next = hours.next_allowed(at);
        assert!(!hours.is_quiet(next));
        next.to_string()
    }

    #[test]
    fn both_the_business_and_the_recipient_must_be_awake() {
        // India's day is 03:30 to 15:30 UTC, and Nigeria's is 08:00 to 20:00.
        assert_eq!(allowed("Asia/Kolkata", "NG", "2026-11-08T04:00:00Z"), "2026-11-08T08:00:00Z");
        assert_eq!(allowed("Asia/Kolkata", "NG", "2026-11-08T16:00:00Z"), "2026-11-09T08:00:00Z");
    }

    #[test]
    fn with_under_three_hours_in_common_the_recipients_day_decides() {
        // Colombia's day begins at 14:00 UTC, an hour and a half before India's ends.
        assert_eq!(allowed("Asia/Kolkata", "CO", "2026-11-08T04:00:00Z"), "2026-11-08T14:00:00Z");
        assert_eq!(allowed("Asia/Kolkata", "CO", "2026-11-08T20:00:00Z"), "2026-11-08T20:00:00Z");
    }

    #[test]
    fn a_wide_country_takes_the_hours_that_suit_its_populous_zones() {
        assert_eq!(allowed("America/Toronto", "CA", "2026-11-08T14:00:00Z"), "2026-11-08T17:00:00Z");
        assert_eq!(allowed("America/Toronto", "CA", "2026-11-09T02:30:00Z"), "2026-11-09T17:00:00Z");
    }

    #[test]
    fn an_unknown_country_follows_the_configured_zone() {
        assert_eq!(allowed("Asia/Kolkata", "ZZ", "2026-11-08T16:00:00Z"), "2026-11-09T03:30:00Z");
    }
}
