//! Faults, and the data over time.

mod backup;
mod clients;
mod crash;
mod damage;
mod forget;
mod full_disk;
mod retention;
mod upgrade;

use serde_json::json;

use crate::rig::{
    Rig,
    bodies::{self, ASHA, RAVI, ZOYA},
};

/// Asha's retry has left, Ravi is capped and opted out, Zoya is suppressed, and a crowd is held.
fn busy_service(crowd: usize) -> Rig {
    let rig = Rig::start();
    rig.cap_crowd(crowd);
    rig.cap("wamid.ASHA", ASHA);
    rig.cap("wamid.RAVI", RAVI);
    rig.post(&bodies::reply(RAVI, "STOP"));
    rig.run(&["suppress", "add", &format!("+{ZOYA}")]).ok();
    rig.approve(&["wamid.ASHA"]).ok();
    rig.expect("wamid.ASHA", "sent");
    rig
}

/// Enough webhooks that change nothing to close a segment.
fn fill_a_segment(rig: &Rig) {
    for _ in 0..2 {
        rig.post(&bodies::account_event("padding", json!({"text": "x".repeat(2_200_000)})));
    }
    rig.post(&bodies::account_event("padding", json!({})));
}

/// Makes the service take a snapshot.
fn forget_a_stranger(rig: &Rig) {
    rig.run(&["forget", "--yes", "+919811111111"]).ok();
}
