//! Quiet hours are kept where the person lives, as well as in the configured zone.

use jiff::tz::TimeZone;

use crate::{
    domain::{
        records::{Fact, Policy},
        types::Zone,
    },
    simulation::harness::Harness,
};

/// Returns when a retry to this phone is first allowed, in UTC, if its 24 h end at 09:15 UTC.
fn retry_at(phone: &str) -> String {
    let mut harness = Harness::new();
    let policy = Policy { timezone: Zone(TimeZone::get("Asia/Kolkata").unwrap()), ..Policy::default() };
    harness.machine.fact(Fact::Policy(Box::new(policy)));
    harness.cap("A", phone, "diwali");
    harness.hold("A").retry_at.to_string()
}

#[test]
fn both_the_business_and_the_person_must_be_awake() {
    assert_eq!(retry_at("+919800000001"), "2026-12-21T09:15:00Z");
    // It is 09:00 in Nairobi from 06:00.
    assert_eq!(retry_at("+254712345678"), "2026-12-21T09:15:00Z");
    // It is 22:15 in Auckland, and India wakes at 03:30.
    assert_eq!(retry_at("+64211234567"), "2026-12-22T03:30:00Z");
}

#[test]
fn the_person_alone_decides_where_the_two_days_hardly_meet() {
    // Bogotá wakes at 14:00, only an hour and a half before India's night.
    assert_eq!(retry_at("+573001234567"), "2026-12-21T14:00:00Z");
    // Mexico wakes after India has gone to bed.
    assert!(retry_at("+525512345678").as_str() >= "2026-12-21T15:00:00Z");
}
