//! Sending stops by itself when it should, says why, stays stopped, and carries on when told to.

use serde_json::{Value, json};

use crate::rig::{
    ACCESS_TOKEN, OTHER_NUMBER, Rig, SENDER_TOKEN, Signal,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, account_event, hours_ago, send},
    until, until_eq,
};

fn waiting_for(rig: &Rig, reason: &str) -> usize {
    rig.rows(&["held", "--state", "approved"]).iter().filter(|row| row["reason"] == reason).count()
}

fn await_reason(rig: &Rig, id: &str, reason: &str) {
    until_eq(id, reason, || rig.hold(id)["reason"].take());
}

/// Returns the problem in `status` that has these words.
fn problem(rig: &Rig, words: &str) -> Value {
    let status = rig.status();
    let found =
        status["problems"].as_array().unwrap().iter().find(|problem| problem.to_string().contains(words));
    found.unwrap_or_else(|| panic!("no problem with {words:?} in {status}")).clone()
}

#[test]
fn a_large_batch_stops_after_a_first_slice_that_is_not_delivered() {
    let mut rig = Rig::with("policy.first_slice_wait_seconds = 600");
    let phones = rig.cap_crowd(300);
    rig.approve(&["--all"]).ok();
    let slice = rig.meta.await_sends(50);
    until_eq("the rest to wait", 250, || waiting_for(&rig, "first_slice"));
    for retry in &slice {
        rig.fail(retry, CAPPED);
    }
    until_eq("the brake", 250, || waiting_for(&rig, "braked"));

    rig.kill_and_restart();
    assert_eq!(rig.settled_sends().len(), 50);
    problem(&rig, "holdover resume");
    rig.meta.post_statuses();
    rig.run(&["resume"]).ok();
    rig.meta.await_sends(300);
    assert_eq!(rig.settled_recipients(), phones);
}

#[test]
fn a_batch_stops_when_errors_repeat() {
    let rig = Rig::with("policy = { brake_errors = 5, send_rate = 20 }");
    rig.meta.script(json!({"answer": "bare", "status": 500, "times": 1000}));
    rig.cap_crowd(100);
    rig.approve(&["--all"]).ok();
    until("the brake", || waiting_for(&rig, "braked") > 0);
    assert!((5..100).contains(&rig.meta.taken()));
}

#[test]
fn a_rejected_token_halts_everything_until_it_is_replaced_and_sending_resumed() {
    let mut rig = Rig::start();
    rig.cap("A", ASHA);
    rig.meta.script(json!({"answer": "refuse", "code": 190}));
    rig.approve(&["A"]).ok();
    await_reason(&rig, "A", "halted");

    rig.kill_and_restart();
    assert_eq!(rig.hold("A")["reason"], "halted");
    assert_eq!(rig.status()["sending"], "halted");
    assert!(problem(&rig, "190")["cure"].as_str().unwrap().contains("access_token"));
    assert_eq!(rig.meta.taken(), 0);

    rig.configure(&format!("meta.access_token = '{SENDER_TOKEN}'"));
    rig.signal(Signal::SIGHUP);
    until("the reload", || rig.log().contains("reloaded"));
    rig.run(&["resume"]).ok();
    assert_ne!(rig.meta.await_sends(1)[0].token, ACCESS_TOKEN);
}

#[test]
fn a_quality_limit_halts_only_its_own_number() {
    let rig = Rig::start();
    rig.meta.script(json!({"answer": "refuse", "code": 131048}));
    rig.cap_send(send("A", ASHA).with(json!({"phone_number_id": OTHER_NUMBER})), DUE);
    rig.approve(&["A"]).ok();
    await_reason(&rig, "A", "halted");
    assert_eq!(rig.settled_sends(), []);
    rig.run(&["resume"]).ok();
    assert_eq!(rig.meta.await_sends(1)[0].to(), ASHA);
}

#[test]
fn a_billing_failure_by_webhook_halts_the_account() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.cap("B", RAVI);
    rig.approve(&["A"]).ok();
    rig.fail(&rig.meta.await_sends(1)[0], 131042);
    rig.approve(&["B"]).ok();
    await_reason(&rig, "B", "halted");
    problem(&rig, "payment");
    assert_eq!(rig.meta.taken(), 1);
}

#[test]
fn a_restricted_account_sends_nothing() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.run(&["pause"]).ok();
    rig.approve(&["A"]).ok();
    let restriction =
        json!({"restriction_type": "RESTRICTED_BIZ_INITIATED_MESSAGING", "expiration": hours_ago(-5.0)});
    rig.post(&account_event(
        "account_update",
        json!({"event": "ACCOUNT_RESTRICTION", "restriction_info": [restriction]}),
    ));
    rig.run(&["resume"]);
    await_reason(&rig, "A", "account_restricted");
    assert_eq!(rig.meta.taken(), 0);
}

#[test]
fn a_paused_template_keeps_its_retries_until_it_is_reinstated() {
    let rig = Rig::start();
    let flash = json!({"request": crate::rig::bodies::request(ASHA, "flash_sale", &["Asha"])});
    rig.cap_send(send("A", ASHA).with(flash), DUE);
    rig.run(&["pause"]).ok();
    rig.approve(&["A"]).ok();
    rig.meta.announce_template(json!({"name": "flash_sale", "status": "PAUSED"}));
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_sends(), []);
    assert_eq!(rig.hold("A")["reason"], "template_unavailable");

    // Within one second, the word that allows less would win.
    rig.meta.set(json!({"clock_shift_seconds": 2}));
    rig.meta.announce_template(json!({"name": "flash_sale", "status": "APPROVED"}));
    assert_eq!(rig.meta.await_sends(1)[0].to(), ASHA);
}

#[test]
fn a_clock_ahead_of_metas_releases_nothing_early() {
    let mut rig = Rig::stopped();
    rig.meta.set(json!({"clock_shift_seconds": -5 * 3600}));
    rig.serve();
    // By Meta's clock this cap is 21 hours old.
    rig.cap("A", ASHA);
    rig.approve(&["A"]).ok();
    await_reason(&rig, "A", "clock");
    problem(&rig, "clock");
    assert_eq!(rig.meta.taken(), 0);
}

#[test]
fn the_daily_limits_reserve_stays_free() {
    let mut rig = Rig::stopped();
    rig.meta.set(json!({"messaging_limit": "TIER_50", "statuses": true}));
    rig.serve();
    rig.cap_crowd(60);
    until("the limit to be known", || {
        rig.run(&["approve", "--all", "--dry-run"]).stdout.contains("about 45")
    });
    rig.approve(&["--all"]).ok();
    until_eq("the limit to hold rows back", 15, || waiting_for(&rig, "daily_limit"));
    assert_eq!(rig.meta.await_sends(45).len(), 45);
}

#[test]
fn a_renamed_campaigns_pause_is_lifted_whole_by_its_old_name() {
    let rig = Rig::start();
    rig.cap_crowd(2);
    rig.run(&["pause", "--campaign", "diwali"]).ok();
    rig.run(&["campaign", "rename", "diwali", "deepavali"]).ok();
    let resumed = rig.run(&["resume", "--campaign", "diwali", "--json"]).ok().summary();
    assert_eq!(resumed["waits_for"], serde_json::json!([]));
}
