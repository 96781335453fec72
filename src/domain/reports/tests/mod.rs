mod properties;
mod retention;

use super::*;
use crate::{
    domain::{
        records::{Actor, Billing, CampaignChange, DeliveryStep, Fact, Notification, Order, Policy},
        testing::{TestWorld, phone},
        types::{
            Category, DAY, HOUR, Key, Rates,
            error_codes::{CAPPED, OPTED_OUT, UNDELIVERABLE},
            rates::RateRow,
        },
    },
    text::percent,
    wording::{
        Explained,
        reports::{CampaignSummary, Overview, Report},
    },
};

const CAP: DeliveryStep = DeliveryStep::Failed(CAPPED);

fn groups(report: &Report) -> Vec<(&str, u64)> {
    report.summary.groups.iter().map(|group| (&*group.group, group.people)).collect()
}

fn order(world: &mut TestWorld, id: &str, n: u64, message_id: Option<&str>, campaign: Option<&str>) {
    world.record(Fact::Ordered(vec![Order {
        total: None,
        cancelled: false,
        id: id.into(),
        who: Some(phone(n)),
        message_id: message_id.map(String::from),
        campaign: campaign.map(String::from),
        at: None,
    }]));
}

#[test]
fn each_ending_has_its_group_and_a_re_send_is_not_the_offers_reach() {
    let mut world = TestWorld::new();
    let capped = [1, 2, 3, 4, 5, 6].map(|n| world.send("sale", n, CAP));
    let others = [
        DeliveryStep::Read,
        DeliveryStep::Sent,
        DeliveryStep::Failed(UNDELIVERABLE),
        DeliveryStep::Failed(OPTED_OUT),
        DeliveryStep::Failed(130472),
    ];
    for (n, step) in (7..).zip(others) {
        world.send("sale", n, step);
    }
    world.send("sale", 12_025_550_123, CAP);
    world.wait(25 * HOUR);
    for (n, resend, step) in [(1, false, DeliveryStep::Read), (2, true, DeliveryStep::Read), (3, false, CAP)]
    {
        let ours = world.send_again(&capped[n as usize - 1], n, resend);
        world.status(&ours, n, step);
    }
    world.record(Fact::Dismissed { by: Actor::service(), holds: vec![Key::of(&capped[3])] });
    world.status(&capped[4], 5, DeliveryStep::Delivered);

    let report = world.report("sale");
    let single = "recovered reached_by_utility held capped_again expired_or_dismissed undeliverable opted_out \
                  us_number failed no_status";
    let wanted: Vec<_> =
        [("delivered", 2)].into_iter().chain(single.split(' ').map(|name| (name, 1))).collect();
    assert_eq!(groups(&report), wanted);
    let CampaignSummary { counts, resent, cost, .. } = &report.summary;
    assert_eq!((counts.sent, counts.capped, counts.reached, counts.read, *resent), (12, 6, 3, 2, 1));
    assert_eq!((cost.cost, &*cost.cost_text), (2.7043, "₹2.70"));
    assert_eq!(report.retries_due.points, [(world.now, [0, 1])]);
}

#[test]
fn a_response_goes_to_the_message_it_names_else_to_the_latest_that_arrived_in_time() {
    let mut world = TestWorld::new();
    let first = [1, 2, 3, 4, 5].map(|n| world.send("first", n, DeliveryStep::Delivered));
    world.wait(DAY);
    for (n, step) in [(1, DeliveryStep::Read), (2, DeliveryStep::Read), (3, CAP), (4, DeliveryStep::Read)] {
        world.send("second", n, step);
    }
    world.wait(HOUR);
    world.reply(1, "How much?", Some(&first[0]));
    world.reply(2, "How much?", None);
    world.reply(2, "STOP", None);
    world.reply(3, "How much?", None);
    world.notify(4, Notification::Preference { stop: true });
    world.wait(3 * DAY);
    world.reply(5, "Hello again", None);
    world.send("third", 4, DeliveryStep::Failed(OPTED_OUT));
    order(&mut world, "a", 1, None, None);
    order(&mut world, "a", 1, None, None);
    order(&mut world, "b", 2, Some(&first[1]), None);
    order(&mut world, "c", 9, None, Some("first"));
    world.wait(7 * DAY);
    order(&mut world, "d", 1, None, None);

    let responses = |name| {
        let summary = world.report(name).summary;
        [summary.replied, summary.opted_out_after, summary.orders]
    };
    assert_eq!(["first", "second", "third"].map(responses), [[2, 0, 2], [1, 2, 1], [0, 0, 0]]);
}

#[test]
fn cost_follows_the_month_the_market_and_what_meta_said_was_free() {
    let mut world = TestWorld::at("2026-12-31T23:00:00Z");
    let table = "from,currency,market,marketing,utility,authentication\n2027-01-01,INR,IN,1,,";
    world.rates = Rates::new("INR", Some(&RateRow::all_in(table))).unwrap();
    world.billing = Some(Billing { free: false, category: Category::Marketing, lite: false, cost: None });
    let id = world.send("sale", 1, DeliveryStep::Delivered);
    world.send("sale", 2, DeliveryStep::Sent);
    world.send("sale", 5_511_987_654_321, DeliveryStep::Delivered);
    world.wait(2 * HOUR);
    world.status(&id, 1, DeliveryStep::Read);
    world.send("sale", 3, DeliveryStep::Read);
    world.billing = Some(Billing { free: true, category: Category::Marketing, lite: false, cost: None });
    world.send("sale", 4, DeliveryStep::Read);

    let cost = world.report("sale").summary.cost;
    assert_eq!((cost.cost, &*cost.cost_text, cost.unpriced), (6.4439, "₹6.44", 0));
    assert_eq!(
        cost.cost_lines.iter().map(|line| &line.rate).collect::<Vec<_>>(),
        ["4.5808", "0.8631", "1", "free"]
    );
}

#[test]
fn a_stated_audience_gains_a_group_for_those_never_seen() {
    let mut world = TestWorld::new();
    world.send("sale", 1, DeliveryStep::Read);
    let change = CampaignChange { audience_size: Some(10), ..CampaignChange::default() };
    world.record(Fact::CampaignSet { by: Actor::service(), campaign: "sale".into(), change });
    assert_eq!(groups(&world.report("sale")), [("delivered", 1), ("not_seen", 9)]);
}

#[test]
fn hours_are_local_and_a_long_campaign_is_charted_by_day() {
    let mut world = TestWorld::at("2026-11-08T05:20:00Z");
    let policy = Policy { timezone: "Asia/Kolkata".parse().unwrap(), ..Default::default() };
    world.record(Fact::Policy(Box::new(policy)));
    for n in 0..3 {
        world.send("welcome", n, DeliveryStep::Read);
        world.wait(HOUR / 4);
    }
    let hours =
        |world: &TestWorld| world.report("welcome").by.hour.into_iter().map(|it| (it.name, it.counts.sent));
    assert_eq!(Vec::from_iter(hours(&world)), [("8 Nov 10:00 IST".into(), 1), ("8 Nov 11:00 IST".into(), 2)]);
    assert_eq!(world.report("welcome").over_time.step_seconds, counters::SLOT);
    for n in 3..33 {
        world.wait(DAY);
        world.send("welcome", n, DeliveryStep::Read);
    }
    assert_eq!(hours(&world).next(), Some(("(earlier)".into(), 23)));
    let over_time = world.report("welcome").over_time;
    assert_eq!((over_time.step_seconds, over_time.totals()), (DAY, [33, 0]));
}

#[test]
fn the_trend_sets_the_latest_large_campaign_against_those_before() {
    let mut world = TestWorld::new();
    for (campaign, people, capped) in
        [("june", 100, 4), ("july", 100, 6), ("august", 100, 19), ("trial", 5, 5)]
    {
        for n in 0..people {
            world.send(campaign, n, if n < capped { CAP } else { DeliveryStep::Read });
        }
        world.wait(30 * DAY);
    }
    let trend = Overview::from(CampaignTotals::read_all(&world.db, &world.rates)).trend;
    assert_eq!(trend, "Caps are rising: 19% in august, against 5% in the 2 before it.");
}

#[test]
fn a_share_is_neither_nothing_nor_all_unless_it_is() {
    let shares = [(0, 9), (1, 99_999), (1400, 12_000), (99_998, 99_999), (9, 9), (1, 0)];
    let shares = shares.map(|(part, whole)| percent(share(part, whole)));
    assert_eq!(shares, ["0%", "0.1%", "11.7%", "99.9%", "100%", "-"]);
}

#[test]
fn each_market_has_a_cost_line_of_its_own() {
    let mut world = TestWorld::new();
    for prefix in [20, 27, 30, 31, 32, 33, 34, 36, 39, 40, 41, 43, 44, 45, 46] {
        world.send("sale", prefix * 1_000_000_000, DeliveryStep::Read);
    }
    let lines = world.report("sale").summary.cost.cost_lines;
    assert_eq!(lines.iter().map(|line| line.messages).collect::<Vec<_>>(), [1; 15]);
}
