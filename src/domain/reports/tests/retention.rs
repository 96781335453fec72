//! Totals outlast the messages that they came from.

use super::*;
use crate::domain::{
    records::HoldState,
    rules::identity,
    types::{DAY, HOUR},
};

fn totals(world: &TestWorld, campaign: &str) -> CampaignSummary {
    CampaignSummary { began_at: None, ..world.report(campaign).summary }
}

fn past_sale() -> TestWorld {
    let mut world = TestWorld::new();
    world.send("sale", 1, DeliveryStep::Read);
    let capped = [2, 3].map(|n| world.send("sale", n, CAP));
    world.wait(25 * HOUR);
    let retry = world.send_again(&capped[0], 2, false);
    world.status(&retry, 2, DeliveryStep::Delivered);
    world.reply(1, "Yes please", None);
    order(&mut world, "a", 1, None, None);
    world.wait(100 * DAY);
    world
}

#[test]
fn a_report_is_the_same_after_retention_whenever_that_cuts() {
    let mut world = past_sale();
    let before = totals(&world, "sale");
    let start = world.now - 101 * DAY - HOUR;
    assert_eq!((before.counts.reached, before.replied, before.orders), (2, 1, 1));
    for hours in [1, 26, 80, 500, 501] {
        world.retire(start + hours * HOUR);
        assert_eq!(totals(&world, "sale"), before, "cut after {hours} h");
    }
    assert_eq!(crate::domain::rules::identity::person_at(&world.db, &phone(2)).unwrap().messages, []);
}

#[test]
fn someone_who_comes_back_to_a_campaign_is_not_counted_again_even_under_its_new_name() {
    let mut world = past_sale();
    world.retire(world.now - DAY);
    let before = totals(&world, "sale").counts;
    world.send("sale", 1, DeliveryStep::Read);
    world.move_campaign("sale", "autumn", None);
    world.send("sale", 2, CAP);
    let after = totals(&world, "autumn");
    assert_eq!((after.counts, after.cost.cost, after.orders), (before, 2.5893, 1));
    assert_eq!(Overview::from(CampaignTotals::read_all(&world.db, &world.rates)).campaigns.len(), 1);
    assert!(find(&world.db, "sale").unwrap_err().meaning().contains("merged into \"autumn\""));
}

#[test]
fn a_test_phone_stays_one_reached_person_with_every_delivery_paid_for() {
    let mut world = TestWorld::new();
    for n in 0..320 {
        world.send("trial", 1, if n < 10 { DeliveryStep::Read } else { DeliveryStep::Failed(131056) });
        world.wait(1);
    }
    let summary = totals(&world, "trial");
    assert_eq!((summary.counts.sent, summary.counts.reached, summary.cost.cost), (1, 1, 8.631));
}

#[test]
fn a_renamed_campaign_keeps_its_people_when_its_old_name_is_used_again() {
    let mut world = TestWorld::new();
    world.send("sale", 1, DeliveryStep::Read);
    world.send("sale", 2, DeliveryStep::Read);
    world.move_campaign("sale", "last year", None);
    world.send("draft", 2, DeliveryStep::Read);
    world.move_campaign("draft", "sale", None);
    assert_eq!(["last year", "sale"].map(|name| world.report(name).summary.counts.sent), [2, 1]);
    assert_eq!(world.check_snapshot_round_trip(), Ok(()));
}

#[test]
fn a_move_of_format_1_is_replayed_as_it_happened_so_a_later_offer_end_reaches_the_same_holds() {
    let mut world = TestWorld::new();
    world.send("sale", 1, CAP);
    world.send("draft", 2, CAP);
    world.move_campaign_as_format_1("sale", "last year", None);
    world.move_campaign_as_format_1("draft", "sale", None);
    let change = CampaignChange { expires_at: Some(world.now + HOUR), ..CampaignChange::default() };
    world.record(Fact::CampaignSet { by: Actor::service(), campaign: "sale".into(), change });
    world.wait(2 * HOUR);

    let state_of = |n| identity::person_at(&world.db, &phone(n)).unwrap().holds[0].state;
    assert_eq!([1, 2].map(state_of), [HoldState::Expired; 2]);
    assert_eq!(world.check_snapshot_round_trip(), Ok(()));
}
