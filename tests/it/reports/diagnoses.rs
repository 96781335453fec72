//! Each diagnosis has a scenario that triggers it, and nothing that is said is folklore.

use super::*;
use crate::rig::{CommandOutput, holdover, until};

/// This lists each scenario, with its findings apart from those that any campaign may have.
const SCENARIOS: [(&str, &str); 15] = [
    ("healthy", "cap_normal"),
    ("stale_list", "stale_list"),
    ("non_readers", "cap_raised non_readers"),
    ("over_marketed", "cap_raised over_marketed"),
    ("us_numbers", "cap_normal us_numbers"),
    ("blind_retries", "blind_retries cap_raised"),
    ("dead_numbers", "cap_normal dead_numbers"),
    ("pacing", "cap_normal pacing"),
    ("quality_limit", "cap_normal quality_limit"),
    ("paused_template", "cap_normal paused_template"),
    ("transactional_text", "cap_normal transactional_text"),
    ("test_sends", "cap_normal test_sends"),
    ("both_routes", "both_routes cap_raised"),
    ("tiny_sample", "small_sample"),
    // Last, since it concerns every campaign of the account.
    ("account_restriction", "account_restriction cap_normal"),
];

/// Claims in circulation that Meta's documentation contradicts or does not make.
const FOLKLORE: [&str; 16] = [
    "free inside",
    "utility is free",
    "slows the whole account",
    "slow down your account",
    "rejected at send time",
    "resets",
    "reachable again",
    "in every market",
    "renewal",
    "blocked you",
    "left whatsapp",
    "9% more",
    "best time",
    "delivery moment",
    "a week is safe",
    "per day",
];

#[track_caller]
fn assert_no_folklore(text: &str) {
    let text = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(FOLKLORE.into_iter().find(|claim| text.contains(claim)), None, "{text}");
    assert!(!text.contains("under 10%") || text.contains("rule of thumb (meta publishes none)"), "{text}");
}

#[test]
fn each_scenario_gets_its_own_diagnosis_and_no_other() {
    let rig = Rig::start();
    until("the templates to be listed", || !rig.rows(&["templates"]).is_empty());
    for (scenario, wanted) in SCENARIOS {
        rig.meta.play(scenario);
        let report = rig.report(scenario);
        let kinds = report["diagnosis"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap());
        let mut kinds: Vec<_> =
            kinds.filter(|kind| !["retries_waiting", "one_route"].contains(kind)).collect();
        kinds.sort();
        assert_eq!(kinds.join(" "), wanted, "{scenario}: {:#}", report["diagnosis"]);
        assert_no_folklore(&rig.run(&["report", "--campaign", scenario]).ok().stdout);
    }
    rig.run(&["report", "--campaign", "both_routes"]).says("The Marketing Messages API met fewer caps");
}

#[test]
fn explain_needs_no_service_and_reads_pasted_text() {
    let home = tempfile::tempdir().unwrap();
    let explain = |args: &[&str]| CommandOutput::of(holdover(home.path()).arg("explain").args(args));
    let pasted = "This message was not delivered to maintain healthy ecosystem engagement.";
    let cap = explain(&[pasted]).ok().says("131049").says("one error").says("not banned");
    let cap = cap.says("nothing was charged").says("better-aimed").says("invite a reply");
    assert_eq!(cap.stdout, explain(&["63049"]).stdout);
    assert_has(&explain(&["(#131026) Message undeliverable", "--json"]).summary(), json!({"code": 131026}));
    explain(&["131999"]).exits(1).says("does not know");
    explain(&["it", "broke"]).exits(1).says("no WhatsApp error");
    for code in ["131049", "131026", "131050", "131048", "131047", "130472", "131064", "131063"] {
        assert_no_folklore(&explain(&[code]).ok().stdout);
    }
}

#[test]
fn the_guides_repeat_no_folklore() {
    assert_no_folklore(include_str!("../../../docs/festival.md"));
    assert_no_folklore(include_str!("../../../docs/reports.md"));
    assert_no_folklore(include_str!("../../../docs/preflight.md"));
}
