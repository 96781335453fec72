use super::*;
use crate::domain::{
    codes::{CAPPED, UNDELIVERABLE},
    event::Step,
    fact::Fact,
    shop::{Shop, phone},
    time::{DAY, HOUR},
};

const CAP: Step = Step::Failed(CAPPED);

fn row(n: u64, consent: Option<bool>) -> AudienceRow {
    AudienceRow { recipient: Some(phone(n)), consent, last_purchase: None }
}

fn judge(shop: &Shop, rules: &PreflightRules, rows: &[AudienceRow]) -> (Judged, PreflightSummary) {
    let mut run = Run::new(&shop.book, &shop.rates);
    (run.judge(&shop.book, rules, rows, shop.now), run.summary(&shop.rates, shop.now))
}

fn reasons(shop: &Shop, rules: &PreflightRules, rows: &[AudienceRow]) -> String {
    let advice = judge(shop, rules, rows).0.advice;
    advice.iter().map(|advice| advice.skip.map_or("send", Skip::name)).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_rule_skips_its_people_and_can_be_set_or_switched_off() {
    let mut shop = Shop::new();
    for month in ["june", "july", "august"] {
        for (n, step) in [(1, CAP), (2, Step::Delivered), (3, Step::Read)] {
            shop.send(month, n, step);
        }
        shop.wait(30 * DAY);
    }
    shop.send("sale", 4, Step::Read);
    shop.send("sale", 5, Step::Failed(UNDELIVERABLE));
    shop.reply(6, "stop", None);
    shop.wait(2 * DAY);
    shop.send("sale", 7, CAP);
    shop.wait(23 * HOUR);
    let rows = [1, 2, 3, 4, 5, 6, 7, 8, 8, 12_025_550_123].map(|n| row(n, None));

    let usual = "capped_repeatedly inactive send marketed_recently undeliverable opted_out capped_recently \
                 send duplicate us_number";
    assert_eq!(reasons(&shop, &PreflightRules::default(), &rows), usual);
    let lenient = PreflightRules {
        off: vec![Skip::Undeliverable, Skip::Duplicate, Skip::UsNumber],
        capped_within_hours: 23,
        capped_times: 4,
        marketed_within_days: 2,
        inactive_deliveries: 4,
        ..PreflightRules::default()
    };
    assert_eq!(reasons(&shop, &lenient, &rows), "send send send send send opted_out send send send send");
    let scores: Vec<_> = judge(&shop, &lenient, &rows[..4]).0.advice.iter().map(|it| it.score).collect();
    assert_eq!(scores, [None, Some(0), Some(70), Some(80)]);
}

#[test]
fn two_spellings_are_one_person_and_only_recent_buyers_are_buyers() {
    let shop = Shop::new();
    let bought = |n, days_ago| AudienceRow { last_purchase: Some(shop.now - days_ago * DAY), ..row(n, None) };
    let nobody = AudienceRow { recipient: None, ..row(1, None) };
    let rows =
        [bought(5_511_987_654_321, 5), bought(551_187_654_321, 5), bought(2, 31), row(3, None), nobody];
    let rules = PreflightRules { bought_within_days: Some(30), ..PreflightRules::default() };
    assert_eq!(reasons(&shop, &rules, &rows), "send duplicate not_a_buyer not_a_buyer invalid");
}

#[test]
fn consent_is_stored_only_where_it_changed_and_a_no_wins_within_a_file() {
    let (mut shop, rules) = (Shop::new(), PreflightRules::default());
    shop.record(Fact::Consent { people: vec![(phone(1), true), (phone(2), false), (phone(3), false)] });
    let rows = [(1, true), (2, true), (4, false), (4, true), (5, true), (5, false)]
        .map(|(n, yes)| row(n, Some(yes)));
    assert_eq!(
        judge(&shop, &rules, &rows).0.consent,
        [(phone(2), true), (phone(4), false), (phone(5), false)]
    );
    assert_eq!(
        reasons(&shop, &rules, &[row(1, None), row(2, Some(true)), row(3, None)]),
        "send send no_consent"
    );
}

#[test]
fn the_forecast_comes_from_people_with_the_same_past() {
    let (mut shop, rules) = (Shop::new(), PreflightRules::default());
    let strangers: Vec<_> = (1000..1100).map(|n| row(n, None)).collect();
    let forecast = |shop: &Shop, rows: &[AudienceRow]| {
        let summary = judge(shop, &rules, rows).1;
        (summary.expected_reach, summary.expected_cost.unwrap())
    };
    assert_eq!(forecast(&shop, &strangers), (None, "at most ₹86.31".into()));

    (0..200).for_each(|n| _ = shop.send("first", n, if n < 100 { Step::Read } else { CAP }));
    shop.wait(10 * DAY);
    (0..100).for_each(|n| _ = shop.send("second", n, if n < 90 { Step::Read } else { CAP }));
    shop.wait(10 * DAY);
    assert_eq!(forecast(&shop, &strangers), (Some(50), "₹43.16".into()));
    let readers: Vec<_> = (0..10).chain([4_915_112_345_678]).map(|n| row(n, None)).collect();
    assert_eq!(
        forecast(&shop, &readers),
        (Some(10), "₹7.77, and unpriced for 1 person with no rate in INR".into())
    );
}
