//! A wait that began while the time was in doubt begins again once the time is known.

use crate::{
    domain::{
        records::{ApprovalKind, BusinessSend, Fact, Wait},
        types::{DAY, MINUTE, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, who},
        wire,
    },
    whatsapp::message_request,
};

/// Ends the doubt, with the news that it is this much later than the records have said.
fn confirm(harness: &mut Harness, later_by: i64) {
    harness.machine.now = harness.machine.now + later_by;
    harness.machine.fact(Fact::ClockConfirmed { went_back: false });
}

#[test]
fn a_cap_with_no_time_of_its_own_is_not_backdated() {
    let mut harness = Harness::new();
    harness.machine.fact(Fact::ClockDoubted);
    let send = message_request::read_registration(&wire::registration("A", &who(ASHA)[0], "diwali")).unwrap();
    let send = BusinessSend { refused: Some(error_codes::CAPPED), ..send };
    harness.machine.fact(Fact::Sends { sends: vec![send], file: None });
    confirm(&mut harness, 2 * DAY);
    assert_eq!(harness.hold("A").retry_at, harness.machine.now + DAY + 15 * MINUTE);
}

#[test]
fn the_wait_for_redeliveries_runs_from_when_the_time_is_known() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.machine.fact(Fact::ClockDoubted);
    harness.machine.fact(Fact::Outage { since: harness.machine.now });
    assert_eq!(harness.waits_for(), Some(Wait::Clock));
    confirm(&mut harness, DAY);
    assert_eq!(harness.waits_for(), Some(Wait::Redeliveries));
    harness.wait(31 * MINUTE);
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn a_cap_with_its_own_time_keeps_it() {
    let mut harness = Harness::new();
    let capped_at = harness.machine.now;
    harness.machine.fact(Fact::ClockDoubted);
    harness.cap("A", ASHA, "diwali");
    confirm(&mut harness, 2 * DAY);
    assert_eq!(harness.hold("A").capped_at, capped_at);
}
