//! Noting what is known of a retry as it leaves.

use crate::domain::{
    db::Db,
    records::{Hold, Person, Profile, Reader, RetryRoute, Trial},
    types::{HOUR, Time},
};

pub fn profile(person: &Person, hold: &Hold, now: Time) -> Profile {
    let history = person.engagement();
    let reader = match (history.reads + history.replies, history.deliveries) {
        (0, 0) => Reader::Unknown,
        (responses, deliveries) if responses * 2 >= deliveries => Reader::Reads,
        _ => Reader::SeldomReads,
    };
    Profile {
        reader,
        earlier_caps: history.caps.saturating_sub(1).min(Profile::MOST_CAPS.into()) as u8,
        window_open: person.open_window(hold.number, now).is_some(),
        country: hold.locality.country,
    }
}

pub fn of(db: &Db, person: &Person, hold: &Hold, route: RetryRoute, now: Time) -> Trial {
    let waited = (now - person.last_cap.unwrap_or(hold.capped_at)) / HOUR;
    let wait_hours =
        Trial::WAITS.into_iter().rfind(|hours| i64::from(*hours) <= waited).unwrap_or(Trial::WAITS[0]);
    let zone = hold.locality.country.zones().first().cloned().unwrap_or_else(|| db.zone(hold.locality.zone));
    Trial { profile: profile(person, hold, now), wait_hours, hour: now.in_zone(&zone).hour() as u8, route }
}
