mod properties;
mod retention;

use super::*;
use crate::domain::{
    codes::{CAPPED, OPTED_OUT, UNDELIVERABLE},
    event::{News, Step},
    fact::{Actor, CampaignChange, Fact, Order},
    message::Billing,
    pricing::RateRow,
    shop::{Shop, phone},
    template::Category,
    time::{DAY, HOUR},
};

const CAP: Step = Step::Failed(CAPPED);

fn groups(report: &Report) -> Vec<(&str, u64)> {
    report.summary.groups.iter().map(|group| (&*group.group, group.people)).collect()
}

fn order(shop: &mut Shop, id: &str, n: u64, message_id: Option<&str>, campaign: Option<&str>) {
    let (message_id, campaign) = (message_id.map(String::from), campaign.map(String::from));
    shop.record(Fact::Ordered(vec![Order {
        id: id.into(),
        who: Some(phone(n)),
        message_id,
        campaign,
        at: None,
    }]));
}

#[test]
fn each_ending_has_its_group_and_a_re_send_is_not_the_offers_reach() {
    let mut shop = Shop::new();
    let capped = [1, 2, 3, 4, 5, 6].map(|n| shop.send("sale", n, CAP));
    let others =
        [Step::Read, Step::Sent, Step::Failed(UNDELIVERABLE), Step::Failed(OPTED_OUT), Step::Failed(130472)];
    (7..).zip(others).for_each(|(n, step)| _ = shop.send("sale", n, step));
    shop.send("sale", 12_025_550_123, CAP);
    shop.wait(25 * HOUR);
    for (n, resend, step) in [(1, false, Step::Read), (2, true, Step::Read), (3, false, CAP)] {
        let ours = shop.send_again(&capped[n as usize - 1], n, resend);
        shop.status(&ours, n, step);
    }
    shop.record(Fact::Dismissed {
        by: Actor::service(),
        holds: vec![crate::domain::ids::Key::of(&capped[3])],
    });
    shop.status(&capped[4], 5, Step::Delivered);

    let report = shop.report("sale");
    let single = "recovered reached_by_utility held capped_again expired_or_dismissed undeliverable opted_out \
                  us_number failed no_status";
    let wanted: Vec<_> =
        [("delivered", 2)].into_iter().chain(single.split(' ').map(|name| (name, 1))).collect();
    assert_eq!(groups(&report), wanted);
    let Summary { counts, resent, cost, .. } = &report.summary;
    assert_eq!((counts.sent, counts.capped, counts.reached, counts.read, *resent), (12, 6, 3, 2, 1));
    assert_eq!((cost.cost, &*cost.cost_text), (2.7043, "₹2.70"));
    assert_eq!(report.retries_due.points, [(shop.now, [0, 1])]);
}

#[test]
fn a_response_goes_to_the_message_it_names_else_to_the_latest_that_arrived_in_time() {
    let mut shop = Shop::new();
    let first = [1, 2, 3, 4, 5].map(|n| shop.send("first", n, Step::Delivered));
    shop.wait(DAY);
    for (n, step) in [(1, Step::Read), (2, Step::Read), (3, CAP), (4, Step::Read)] {
        shop.send("second", n, step);
    }
    shop.wait(HOUR);
    shop.reply(1, "How much?", Some(&first[0]));
    shop.reply(2, "How much?", None);
    shop.reply(2, "STOP", None);
    shop.reply(3, "How much?", None);
    shop.news(4, News::Preference { stop: true });
    shop.wait(3 * DAY);
    shop.reply(5, "Hello again", None);
    shop.send("third", 4, Step::Failed(OPTED_OUT));
    order(&mut shop, "a", 1, None, None);
    order(&mut shop, "a", 1, None, None);
    order(&mut shop, "b", 2, Some(&first[1]), None);
    order(&mut shop, "c", 9, None, Some("first"));
    shop.wait(7 * DAY);
    order(&mut shop, "d", 1, None, None);

    let responses = |name| {
        let summary = shop.report(name).summary;
        [summary.replied, summary.opted_out_after, summary.orders]
    };
    assert_eq!(["first", "second", "third"].map(responses), [[2, 0, 2], [1, 2, 1], [0, 0, 0]]);
}

#[test]
fn cost_follows_the_month_the_market_and_what_meta_said_was_free() {
    let mut shop = Shop::at("2026-12-31T23:00:00Z");
    let table = "from,currency,market,marketing,utility,authentication\n2027-01-01,INR,IN,1,,";
    shop.rates = Rates::new("INR", Some(&RateRow::all_in(table))).unwrap();
    shop.billing = Some(Billing { free: false, category: Category::Marketing, lite: false });
    let id = shop.send("sale", 1, Step::Delivered);
    shop.send("sale", 2, Step::Sent);
    shop.send("sale", 5_511_987_654_321, Step::Delivered);
    shop.wait(2 * HOUR);
    shop.status(&id, 1, Step::Read);
    shop.send("sale", 3, Step::Read);
    shop.billing = Some(Billing { free: true, category: Category::Marketing, lite: false });
    shop.send("sale", 4, Step::Read);

    let cost = shop.report("sale").summary.cost;
    assert_eq!((cost.cost, &*cost.cost_text, cost.unpriced), (1.8631, "₹1.86+", 1));
    assert_eq!(
        cost.cost_lines.iter().map(|line| &line.rate).collect::<Vec<_>>(),
        ["unpriced", "0.8631", "1", "free"]
    );
}

#[test]
fn a_stated_audience_gains_a_group_for_those_never_seen() {
    let mut shop = Shop::new();
    shop.send("sale", 1, Step::Read);
    let change = CampaignChange { audience_size: Some(10), ..CampaignChange::default() };
    shop.record(Fact::CampaignSet { by: Actor::service(), campaign: "sale".into(), change });
    assert_eq!(groups(&shop.report("sale")), [("delivered", 1), ("not_seen", 9)]);
}

#[test]
fn hours_are_local_and_a_long_campaign_is_charted_by_day() {
    let mut shop = Shop::at("2026-11-08T05:20:00Z");
    let policy =
        crate::domain::policy::Policy { timezone: "Asia/Kolkata".parse().unwrap(), ..Default::default() };
    shop.record(Fact::Policy(Box::new(policy)));
    for n in 0..3 {
        shop.send("welcome", n, Step::Read);
        shop.wait(HOUR / 4);
    }
    let hours = |shop: &Shop| shop.report("welcome").by.hour.into_iter().map(|it| (it.name, it.counts.sent));
    assert_eq!(Vec::from_iter(hours(&shop)), [("8 Nov 10:00 IST".into(), 1), ("8 Nov 11:00 IST".into(), 2)]);
    assert_eq!(shop.report("welcome").over_time.step_seconds, figure::SLOT);
    for n in 3..33 {
        shop.wait(DAY);
        shop.send("welcome", n, Step::Read);
    }
    assert_eq!(hours(&shop).next(), Some(("(earlier)".into(), 23)));
    let over_time = shop.report("welcome").over_time;
    assert_eq!((over_time.step_seconds, over_time.totals()), (DAY, [33, 0]));
}

#[test]
fn the_trend_sets_the_latest_large_campaign_against_those_before() {
    let mut shop = Shop::new();
    for (campaign, people, capped) in
        [("june", 100, 4), ("july", 100, 6), ("august", 100, 19), ("trial", 5, 5)]
    {
        (0..people).for_each(|n| _ = shop.send(campaign, n, if n < capped { CAP } else { Step::Read }));
        shop.wait(30 * DAY);
    }
    let trend = Overview::read(&shop.book, &shop.rates).trend;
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
    let mut shop = Shop::new();
    for prefix in [20, 27, 30, 31, 32, 33, 34, 36, 39, 40, 41, 43, 44, 45, 46] {
        shop.send("sale", prefix * 1_000_000_000, Step::Read);
    }
    let lines = shop.report("sale").summary.cost.cost_lines;
    assert_eq!(lines.iter().map(|line| line.messages).collect::<Vec<_>>(), [1; 15]);
}
