use super::*;
use crate::{
    domain::{
        records::{AudienceRow, DeliveryStep, Fact},
        reports::audience::{PreflightRules, SkipReason},
        testing::{TestWorld, phone},
        types::{
            DAY, HOUR,
            error_codes::{CAPPED, UNDELIVERABLE},
        },
    },
    wording::audience::PreflightSummary,
};

const CAP: DeliveryStep = DeliveryStep::Failed(CAPPED);

fn row(n: u64, consent: Option<bool>) -> AudienceRow {
    AudienceRow { recipient: Some(phone(n)), consent, last_purchase: None }
}

fn judge(world: &TestWorld, rules: &PreflightRules, rows: &[AudienceRow]) -> (JudgedRows, PreflightSummary) {
    let mut run = PreflightRun::new(&world.db, &world.rates);
    (run.judge(&world.db, rules, rows, world.now), run.totals(&world.rates, world.now).into())
}

fn reasons(world: &TestWorld, rules: &PreflightRules, rows: &[AudienceRow]) -> String {
    let advice = judge(world, rules, rows).0.advice;
    advice.iter().map(|advice| advice.skip.map_or("send", SkipReason::name)).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_rule_skips_its_people_and_can_be_set_or_switched_off() {
    let mut world = TestWorld::new();
    for month in ["june", "july", "august"] {
        for (n, step) in [(1, CAP), (2, DeliveryStep::Delivered), (3, DeliveryStep::Read)] {
            world.send(month, n, step);
        }
        world.wait(30 * DAY);
    }
    world.send("sale", 4, DeliveryStep::Read);
    world.send("sale", 5, DeliveryStep::Failed(UNDELIVERABLE));
    world.reply(6, "stop", None);
    world.wait(2 * DAY);
    world.send("sale", 7, CAP);
    world.wait(23 * HOUR);
    let rows = [1, 2, 3, 4, 5, 6, 7, 8, 8, 12_025_550_123].map(|n| row(n, None));

    let usual = "capped_repeatedly inactive send marketed_recently undeliverable opted_out capped_recently \
                 send duplicate us_number";
    assert_eq!(reasons(&world, &PreflightRules::default(), &rows), usual);
    let lenient = PreflightRules {
        off: vec![SkipReason::Undeliverable, SkipReason::Duplicate, SkipReason::UsNumber],
        capped_within_hours: 23,
        capped_times: 4,
        marketed_within_days: 2,
        inactive_deliveries: 4,
        ..PreflightRules::default()
    };
    assert_eq!(reasons(&world, &lenient, &rows), "send send send send send opted_out send send send send");
    let scores: Vec<_> = judge(&world, &lenient, &rows[..4]).0.advice.iter().map(|it| it.score).collect();
    assert_eq!(scores, [None, Some(0), Some(70), Some(80)]);
}

#[test]
fn two_spellings_are_one_person_and_only_recent_buyers_are_buyers() {
    let world = TestWorld::new();
    let bought =
        |n, days_ago| AudienceRow { last_purchase: Some(world.now - days_ago * DAY), ..row(n, None) };
    let nobody = AudienceRow { recipient: None, ..row(1, None) };
    let rows =
        [bought(5_511_987_654_321, 5), bought(551_187_654_321, 5), bought(2, 31), row(3, None), nobody];
    let rules = PreflightRules { bought_within_days: Some(30), ..PreflightRules::default() };
    assert_eq!(reasons(&world, &rules, &rows), "send duplicate not_a_buyer not_a_buyer invalid");
}

#[test]
fn consent_is_stored_only_where_it_changed_and_a_no_wins_within_a_file() {
    let mut world = TestWorld::new();
    let rules = PreflightRules::default();
    world.record(Fact::Consent {
        people: vec![
            StatedConsent { who: phone(1), consents: true },
            StatedConsent { who: phone(2), consents: false },
            StatedConsent { who: phone(3), consents: false },
        ],
    });
    let rows = [(1, true), (2, true), (4, false), (4, true), (5, true), (5, false)]
        .map(|(n, yes)| row(n, Some(yes)));
    assert_eq!(
        judge(&world, &rules, &rows).0.consent,
        [
            StatedConsent { who: phone(2), consents: true },
            StatedConsent { who: phone(4), consents: false },
            StatedConsent { who: phone(5), consents: false }
        ]
    );
    assert_eq!(
        reasons(&world, &rules, &[row(1, None), row(2, Some(true)), row(3, None)]),
        "send send no_consent"
    );
}

#[test]
fn the_forecast_comes_from_people_with_the_same_past() {
    let mut world = TestWorld::new();
    let rules = PreflightRules::default();
    let strangers: Vec<_> = (1000..1100).map(|n| row(n, None)).collect();
    let forecast = |world: &TestWorld, rows: &[AudienceRow]| {
        let summary = judge(world, &rules, rows).1;
        (summary.expected_reach, summary.expected_cost.unwrap())
    };
    assert_eq!(forecast(&world, &strangers), (None, "at most ₹86.31".into()));

    for n in 0..200 {
        world.send("first", n, if n < 100 { DeliveryStep::Read } else { CAP });
    }
    world.wait(10 * DAY);
    for n in 0..100 {
        world.send("second", n, if n < 90 { DeliveryStep::Read } else { CAP });
    }
    world.wait(10 * DAY);
    assert_eq!(forecast(&world, &strangers), (Some(50), "₹43.16".into()));
    let readers: Vec<_> = (0..10).chain([4_915_112_345_678]).map(|n| row(n, None)).collect();
    assert_eq!(forecast(&world, &readers), (Some(10), "₹12.77".into()));
}
