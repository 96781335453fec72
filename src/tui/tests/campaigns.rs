//! The Campaigns screen, on reports that the rules themselves worked out.

use std::sync::LazyLock;

use super::{Console, fixtures, service::Scripted, text_of};
use crate::{
    domain::{
        records::{DeliveryStep, Fact, Policy},
        testing::TestWorld,
        types::{
            DAY, HOUR, MINUTE,
            error_codes::{CAPPED, UNDELIVERABLE},
        },
    },
    protocol::{Request, intake::MoveCampaign},
    wording::reports::Report,
};

pub static REPORTS: LazyLock<Vec<Report>> = LazyLock::new(|| {
    let mut world = TestWorld::at("2026-10-20T05:30:00Z");
    let policy = Policy { timezone: "Asia/Kolkata".parse().unwrap(), ..Policy::default() };
    world.record(Fact::Policy(Box::new(policy)));
    let step = |n: u64, capped| match n * 37 % 120 {
        place if place < capped => DeliveryStep::Failed(CAPPED),
        place if place < capped + 7 => DeliveryStep::Failed(UNDELIVERABLE),
        _ if n % 11 < 7 => DeliveryStep::Read,
        _ => DeliveryStep::Delivered,
    };
    for n in 0..120 {
        world.send("navratri", 500 + n, step(n, 6));
    }
    world.wait(19 * DAY - HOUR);
    let mut capped = Vec::new();
    for n in 0..240 {
        let id = world.send("diwali", n, step(n, 14));
        if step(n, 14) == DeliveryStep::Failed(CAPPED) {
            capped.push((id, n));
        }
        world.wait(n as i64 / 2);
    }
    for n in (0..240).step_by(22) {
        world.reply(n, "Do you deliver to Nagpur?", None);
    }
    world.wait(fixtures::noon() - world.now - 10 * MINUTE);
    for (index, (id, n)) in capped.iter().take(14).enumerate() {
        let retry = world.send_again(id, *n, false);
        world.status(&retry, *n, if index < 9 { DeliveryStep::Read } else { DeliveryStep::Failed(CAPPED) });
    }
    world.wait(10 * MINUTE);
    for n in 0..12 {
        world.send("winter", 900 + n, step(n, 14));
    }
    ["winter", "diwali", "navratri"].map(|campaign| world.report(campaign)).into()
});

fn after(keys: &str) -> Console {
    let mut console = Console::new(Scripted::full());
    console.press(keys);
    console
}

#[test]
fn pages_of_a_report() {
    let mut console = after("3j<Enter>");
    let mut frames = Vec::new();
    for _ in 0..5 {
        console.press("<Right>");
        frames.extend([text_of(&console.frame(140, 30)), text_of(&console.frame(80, 24))]);
        for (width, height) in [(40, 12), (41, 60), (300, 13)] {
            assert!(text_of(&console.frame(width, height)).contains("diwali"));
        }
    }
    insta::assert_snapshot!(frames.join("\n"));
}

#[test]
fn the_reach_is_one_key_from_the_held_screen_and_in_the_list() {
    after("r").shows("Reached 207 of 240 people (86.3%)").press("<Esc>").shows("› diwali");
    after("3").shows("207  86.3%");
}

#[test]
fn a_new_campaign_does_not_move_the_cursor_off_its_own() {
    let mut console = after("3j");
    let mut newer = REPORTS[0].clone();
    newer.summary.campaign = "advent".into();
    console.service.reports.push(newer);
    console.later(5).shows("advent").shows("› diwali");
}

#[test]
fn only_the_marked_campaigns_are_compared() {
    let text = after("3jj gc").text();
    let heading = text.lines().find(|line| line.contains("│ Campaign ")).unwrap();
    assert_eq!(heading.split_whitespace().collect::<Vec<_>>(), ["│", "Campaign", "winter", "navratri", "│"]);
}

#[test]
fn a_cohort_is_exported_as_it_is_shown() {
    after("3w<Right>").shows("[unreached]").press("X").shows("Export from winter").shows("got nothing");
}

#[test]
fn a_slip_neither_merges_nor_renames() {
    let moves = |console: &Console| -> Vec<MoveCampaign> {
        let requests = console.service.requests.iter();
        requests
            .filter_map(|it| if let Request::MoveCampaign(call) = it { Some(*call.clone()) } else { None })
            .collect()
    };
    assert_eq!(moves(after("3Rdiwali<Enter>").shows("named diwali already")), []);
    assert_eq!(moves(after("3Mdiwal<Enter>").shows("no other campaign named diwal")), []);
    let merged = MoveCampaign { from: "winter".into(), to: "diwali".into(), since: None };
    assert_eq!(moves(after("3Mdiwali<Enter>").shows("Reached 207")), [merged]);
    let split = moves(&after("3S2026-11-09 11:30<Tab>late<Enter>"));
    assert_eq!(split[0].since, Some(fixtures::noon() - 30 * MINUTE));
}
