//! Renaming, merging and splitting are for reports, and a campaign's end binds its sends.

use serde_json::json;

use crate::{
    domain::{
        records::{Counter, Hold, HoldState},
        types::{CampaignId, DAY, HOUR, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, RAVI, who},
        wire,
    },
};

#[test]
fn a_merge_changes_a_hold_only_in_its_campaign() {
    for (from, to) in [("navratri", "diwali"), ("diwali", "navratri")] {
        let mut harness = Harness::new();
        harness.cap("old", RAVI, "navratri");
        harness.machine.end_campaign("navratri", harness.machine.now + HOUR);
        harness.wait(2 * HOUR);
        harness.cap("A", ASHA, "diwali");
        let before = [harness.hold("old"), harness.hold("A")];
        assert_eq!([before[0].state, before[1].state], [HoldState::Expired, HoldState::Held]);

        harness.machine.move_campaign(from, to, None);
        let expected = before.map(|hold| Hold { campaign: CampaignId::of(to), ..hold });
        assert_eq!([harness.hold("old"), harness.hold("A")], expected);
    }
}

#[test]
fn a_split_does_not_reopen_a_delivered_hold() {
    let mut harness = Harness::new();
    harness.cap("A", ASHA, "diwali");
    harness.wait(2 * HOUR);
    harness.machine.register(&wire::registration("B", &who(ASHA)[0], "diwali"));
    harness.status("B", ASHA, Ok("delivered"));
    harness.machine.move_campaign("diwali", "diwali_2", Some(harness.machine.now - HOUR));
    assert_eq!(harness.state("A").0, HoldState::Delivered);
}

#[test]
fn an_end_set_under_the_first_of_twenty_names_binds_the_hold() {
    let mut harness = Harness::new();
    harness.cap("A", ASHA, "name 0");
    for n in 0..20 {
        harness.machine.move_campaign(&format!("name {n}"), &format!("name {}", n + 1), None);
    }
    let end = harness.machine.now + HOUR;
    harness.machine.end_campaign("name 0", end);
    assert_eq!((harness.hold("A").campaign, harness.hold("A").ends_at), (CampaignId::of("name 20"), end));
}

#[test]
fn a_send_after_the_end_is_counted_unless_it_brings_a_later_end() {
    let mut harness = Harness::new();
    harness.cap("old", RAVI, "diwali");
    harness.machine.end_campaign("diwali", harness.machine.now + HOUR);
    harness.wait(30 * DAY);
    let now = harness.machine.now;
    harness.cap("A", ASHA, "diwali");
    let mut with_own_end = wire::registration("B", &who(RAVI)[0], "diwali");
    with_own_end["expires_at"] = json!(now + 2 * DAY);
    harness.machine.register(&with_own_end);
    harness.status("B", RAVI, Err(error_codes::CAPPED));

    assert_eq!([harness.state("A").0, harness.state("B").0], [HoldState::Expired, HoldState::Held]);
    assert_eq!(harness.machine.db.count(Counter::SentAfterEnd(CampaignId::of("diwali"), now.floor(DAY))), 1);
}
