//! One campaign for each thing that a report can diagnose, and one with nothing wrong.

use serde_json::json;

use super::story::{Ending, Story, Wave, phone};
use crate::{
    domain::time::{DAY, HOUR, MINUTE},
    sandbox::{catalogue::Edit, events},
};

const AUDIENCE: u64 = 400;

fn todays(story: &Story) -> Wave {
    story.wave("winter_tea_sale", 5 * HOUR)
}

fn send_all(story: &mut Story, wave: &Wave, ending: impl Fn(u64) -> Ending) {
    (0..AUDIENCE).for_each(|n| story.send(wave, n, ending(n)));
}

fn send_today(story: &mut Story, ending: impl Fn(u64) -> Ending) {
    send_all(story, &todays(story), ending);
}

fn usual(n: u64) -> Ending {
    Ending::mixed(n, 4, 1)
}

fn fails_from_halfway(code: u32) -> impl Fn(u64) -> Ending {
    move |n| if n < AUDIENCE / 2 { usual(n) } else { Ending::Failed(code) }
}

/// The third of the audience that a story singles out.
fn singled_out(n: u64) -> bool {
    n.is_multiple_of(3)
}

fn caps_among_those_singled_out(n: u64) -> Ending {
    Ending::mixed(n, if singled_out(n) { 45 } else { 2 }, 0)
}

pub fn healthy(story: &mut Story) {
    send_today(story, usual);
}

pub fn stale_list(story: &mut Story) {
    send_today(story, |n| Ending::mixed(n, 28, 2));
}

pub fn non_readers(story: &mut Story) {
    for days_ago in [24, 19, 14, 9] {
        send_all(story, &story.earlier_wave(days_ago), |n| {
            if singled_out(n) { Ending::Unread } else { Ending::Read }
        });
    }
    send_today(story, caps_among_those_singled_out);
}

pub fn over_marketed(story: &mut Story) {
    for days_ago in [5, 3, 2] {
        let wave = story.earlier_wave(days_ago);
        (0..AUDIENCE).filter(|&n| singled_out(n)).for_each(|n| story.send(&wave, n, Ending::Read));
    }
    send_today(story, caps_among_those_singled_out);
}

pub fn us_numbers(story: &mut Story) {
    let wave = todays(story);
    (0..AUDIENCE - 80).for_each(|n| story.send(&wave, n, usual(n)));
    // 555-0100 to 555-0199 are reserved for fiction.
    (0..80).for_each(|n| story.send_to(&wave, n, phone(12_025_550_100 + n), Ending::CAPPED));
}

pub fn blind_retries(story: &mut Story) {
    let first_try = |n| Ending::mixed(n, 15, 1);
    send_today(story, first_try);
    for hours_ago in [4, 3, 2] {
        let wave = story.wave("winter_tea_sale", hours_ago * HOUR);
        (0..AUDIENCE)
            .filter(|&n| first_try(n) == Ending::CAPPED)
            .for_each(|n| story.send(&wave, n, Ending::CAPPED));
    }
}

pub fn dead_numbers(story: &mut Story) {
    send_today(story, |n| Ending::mixed(n, 3, 25));
}

pub fn paused_template(story: &mut Story) {
    send_all(story, &story.wave("flash_sale", 2 * HOUR), fails_from_halfway(132015));
    story.edits.push(Edit { name: "flash_sale".into(), status: Some("PAUSED".into()), ..Edit::default() });
}

pub fn pacing(story: &mut Story) {
    send_today(story, |n| match n {
        0..160 => usual(n),
        160..280 => Ending::Failed(135000),
        _ => Ending::NoStatus,
    });
}

pub fn quality_limit(story: &mut Story) {
    send_today(story, fails_from_halfway(131048));
}

pub fn account_restriction(story: &mut Story) {
    let wave = todays(story);
    send_all(story, &wave, fails_from_halfway(131031));
    let restriction = json!({
        "event": "ACCOUNT_RESTRICTION",
        "restriction_info": [
            {"restriction_type": "RESTRICTED_BIZ_INITIATED_MESSAGING", "expiration": (story.now + DAY).seconds()},
        ],
    });
    story.webhooks.push(events::about_account("account_update", restriction, wave.start + 40));
}

pub fn transactional_text(story: &mut Story) {
    send_all(story, &story.wave("delivery_notice", 5 * HOUR), |n| Ending::mixed(n, 8, 1));
}

pub fn test_sends(story: &mut Story) {
    for attempt in 0..12 {
        let wave = story.wave("winter_tea_sale", 7 * HOUR - attempt * 5 * MINUTE);
        story.send(&wave, AUDIENCE, if attempt < 4 { Ending::Read } else { Ending::CAPPED });
    }
    send_today(story, usual);
}

pub fn both_routes(story: &mut Story) {
    for (people, by_marketing_api, capped) in
        [(0..AUDIENCE / 2, false, 18), (AUDIENCE / 2..AUDIENCE, true, 6)]
    {
        let wave = Wave { by_marketing_api, ..todays(story) };
        people.for_each(|n| story.send(&wave, n, Ending::mixed(n, capped, 1)));
    }
}

pub fn tiny_sample(story: &mut Story) {
    let wave = todays(story);
    (0..8).for_each(|n| story.send(&wave, n, if singled_out(n) { Ending::CAPPED } else { Ending::Read }));
}
