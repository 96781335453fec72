//! One campaign for each thing that a report can diagnose, and one with nothing wrong.

use serde_json::json;

use super::builder::{MessageOutcome, ScenarioBuilder, Wave, phone};
use crate::{
    domain::types::{DAY, HOUR, MINUTE},
    sandbox::{catalogue::TemplateEdit, events},
};

const AUDIENCE: u64 = 400;

fn todays(scenario: &ScenarioBuilder) -> Wave {
    scenario.wave("winter_tea_sale", 5 * HOUR)
}

fn send_all(scenario: &mut ScenarioBuilder, wave: &Wave, outcome: impl Fn(u64) -> MessageOutcome) {
    for n in 0..AUDIENCE {
        scenario.send(wave, n, outcome(n));
    }
}

fn send_today(scenario: &mut ScenarioBuilder, outcome: impl Fn(u64) -> MessageOutcome) {
    send_all(scenario, &todays(scenario), outcome);
}

fn usual(n: u64) -> MessageOutcome {
    MessageOutcome::mixed(n, 4, 1)
}

fn fails_from_halfway(code: u32) -> impl Fn(u64) -> MessageOutcome {
    move |n| if n < AUDIENCE / 2 { usual(n) } else { MessageOutcome::Failed(code) }
}

/// Returns whether a person is in the third of the audience that a scenario singles out.
fn singled_out(n: u64) -> bool {
    n.is_multiple_of(3)
}

fn caps_among_those_singled_out(n: u64) -> MessageOutcome {
    MessageOutcome::mixed(n, if singled_out(n) { 45 } else { 2 }, 0)
}

pub fn healthy(scenario: &mut ScenarioBuilder) {
    send_today(scenario, usual);
}

pub fn stale_list(scenario: &mut ScenarioBuilder) {
    send_today(scenario, |n| MessageOutcome::mixed(n, 28, 2));
}

pub fn non_readers(scenario: &mut ScenarioBuilder) {
    for days_ago in [24, 19, 14, 9] {
        send_all(scenario, &scenario.earlier_wave(days_ago), |n| {
            if singled_out(n) { MessageOutcome::Unread } else { MessageOutcome::Read }
        });
    }
    send_today(scenario, caps_among_those_singled_out);
}

pub fn over_marketed(scenario: &mut ScenarioBuilder) {
    for days_ago in [5, 3, 2] {
        let wave = scenario.earlier_wave(days_ago);
        for n in (0..AUDIENCE).filter(|&n| singled_out(n)) {
            scenario.send(&wave, n, MessageOutcome::Read);
        }
    }
    send_today(scenario, caps_among_those_singled_out);
}

pub fn us_numbers(scenario: &mut ScenarioBuilder) {
    let wave = todays(scenario);
    for n in 0..AUDIENCE - 80 {
        scenario.send(&wave, n, usual(n));
    }
    // 555-0100 to 555-0199 are reserved for fiction.
    for n in 0..80 {
        scenario.send_to(&wave, n, phone(12_025_550_100 + n), MessageOutcome::CAPPED);
    }
}

pub fn blind_retries(scenario: &mut ScenarioBuilder) {
    let first_try = |n| MessageOutcome::mixed(n, 15, 1);
    send_today(scenario, first_try);
    for hours_ago in [4, 3, 2] {
        let wave = scenario.wave("winter_tea_sale", hours_ago * HOUR);
        for n in (0..AUDIENCE).filter(|&n| first_try(n) == MessageOutcome::CAPPED) {
            scenario.send(&wave, n, MessageOutcome::CAPPED);
        }
    }
}

pub fn dead_numbers(scenario: &mut ScenarioBuilder) {
    send_today(scenario, |n| MessageOutcome::mixed(n, 3, 25));
}

pub fn paused_template(scenario: &mut ScenarioBuilder) {
    send_all(scenario, &scenario.wave("flash_sale", 2 * HOUR), fails_from_halfway(132015));
    scenario.edits.push(TemplateEdit {
        name: "flash_sale".into(),
        status: Some("PAUSED".into()),
        ..TemplateEdit::default()
    });
}

pub fn pacing(scenario: &mut ScenarioBuilder) {
    send_today(scenario, |n| match n {
        0..160 => usual(n),
        160..280 => MessageOutcome::Failed(135000),
        _ => MessageOutcome::NoStatus,
    });
}

pub fn quality_limit(scenario: &mut ScenarioBuilder) {
    send_today(scenario, fails_from_halfway(131048));
}

pub fn account_restriction(scenario: &mut ScenarioBuilder) {
    let wave = todays(scenario);
    send_all(scenario, &wave, fails_from_halfway(131031));
    let restriction = json!({
        "event": "ACCOUNT_RESTRICTION",
        "restriction_info": [
            {"restriction_type": "RESTRICTED_BIZ_INITIATED_MESSAGING", "expiration": (scenario.now + DAY).seconds()},
        ],
    });
    scenario.webhooks.push(events::about_account("account_update", restriction, wave.start + 40));
}

pub fn transactional_text(scenario: &mut ScenarioBuilder) {
    send_all(scenario, &scenario.wave("delivery_notice", 5 * HOUR), |n| MessageOutcome::mixed(n, 8, 1));
}

pub fn test_sends(scenario: &mut ScenarioBuilder) {
    for attempt in 0..12 {
        let wave = scenario.wave("winter_tea_sale", 7 * HOUR - attempt * 5 * MINUTE);
        scenario.send(
            &wave,
            AUDIENCE,
            if attempt < 4 { MessageOutcome::Read } else { MessageOutcome::CAPPED },
        );
    }
    send_today(scenario, usual);
}

pub fn both_routes(scenario: &mut ScenarioBuilder) {
    for (people, by_marketing_api, capped) in
        [(0..AUDIENCE / 2, false, 18), (AUDIENCE / 2..AUDIENCE, true, 6)]
    {
        let wave = Wave { by_marketing_api, ..todays(scenario) };
        for n in people {
            scenario.send(&wave, n, MessageOutcome::mixed(n, capped, 1));
        }
    }
}

pub fn tiny_sample(scenario: &mut ScenarioBuilder) {
    let wave = todays(scenario);
    for n in 0..8 {
        scenario.send(&wave, n, if singled_out(n) { MessageOutcome::CAPPED } else { MessageOutcome::Read });
    }
}
