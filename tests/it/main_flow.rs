//! From a cap to a settled retry.

use serde_json::{Value, json};

use crate::rig::{
    ACCESS_TOKEN, OTHER_NUMBER, Rig,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, ZOYA, failure, hours_ago, offer, rfc3339, send},
};

fn seconds(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second()
}

#[test]
fn an_approved_retry_repeats_the_original_and_recovers_it() {
    let rig = Rig::start();
    let request = offer(ASHA).with(json!({"biz_opaque_callback_data": "row=17"}));
    let route =
        json!({"phone_number_id": OTHER_NUMBER, "endpoint": "marketing_messages", "request": request});
    rig.cap_send(send("A", ASHA).with(route), DUE);
    assert_eq!(rig.approve(&["A"]).ok().summary()["approved"], 1);

    let retry = rig.meta.await_sends(1).remove(0);
    assert_eq!(retry.path, format!("/v25.0/{OTHER_NUMBER}/marketing_messages"));
    assert_eq!(retry.token, ACCESS_TOKEN);
    assert_eq!([&retry.body["to"], &retry.body["template"]], [&request["to"], &request["template"]]);
    let tag = retry.body["biz_opaque_callback_data"].as_str().unwrap();
    assert!(tag.contains("row=17") && tag != "row=17", "{tag}");

    rig.expect("A", "sent");
    rig.conclude(&retry, "delivered");
    assert_eq!(rig.hold("A")["state"], "recovered");
    rig.approve(&["A"]).exits(1);
    assert_eq!(rig.settled_recipients(), [ASHA]);
}

#[test]
fn nothing_leaves_early_unapproved_or_on_a_dry_run() {
    let rig = Rig::start();
    rig.cap_send(send("early", ASHA), 1.0);
    rig.cap("unapproved", RAVI);
    let row = rig.hold("early");
    assert_eq!(seconds(&row["retry_at"]) - seconds(&row["capped_at"]), 24 * 3600 + 15 * 60);
    assert_eq!(
        [&row["recipient"], &row["campaign"], &row["template"]],
        ["+919800000001", "diwali", "diwali_offer"]
    );

    rig.approve(&["early"]).ok();
    rig.run(&["approve", "unapproved", "--dry-run"]).ok();
    rig.run(&["approve", "unapproved"]).exits(1).says("--yes");
    assert_eq!(rig.settled_sends(), []);
    assert_eq!(rig.hold("early")["reason"], "not_due");
    assert_eq!(rig.hold("unapproved")["state"], "held");
}

#[test]
fn a_retry_that_fails_is_final() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.cap("B", RAVI);
    rig.approve(&["--all"]).ok();
    for retry in rig.meta.await_sends(2) {
        rig.fail(&retry, if retry.to() == ASHA { CAPPED } else { 131053 });
    }
    rig.expect("A", "capped_again");
    assert_eq!(rig.expect("B", "failed")["reason"], "131053");
    assert_eq!(rig.holds().len(), 2);
    rig.approve(&["A", "B"]).exits(1);
    assert_eq!(rig.settled_recipients(), [ASHA, RAVI]);
}

#[test]
fn only_the_cap_opens_a_hold() {
    let rig = Rig::start();
    rig.register(&[send("A", ASHA), send("B", RAVI), send("C", ZOYA)]);
    rig.statuses(&[
        failure("A", ASHA, CAPPED, DUE),
        failure("B", RAVI, 131050, DUE),
        failure("C", ZOYA, 131026, DUE),
    ]);
    assert_eq!(rig.holds().into_keys().collect::<Vec<_>>(), ["A"]);
}

#[test]
fn a_pause_survives_a_kill_and_lets_approvals_be_taken_back() {
    let mut rig = Rig::start();
    for (id, phone) in [("kept", ASHA), ("cancelled", RAVI), ("dismissed", ZOYA)] {
        rig.cap(id, phone);
    }
    rig.run(&["pause"]).ok();
    assert_eq!(rig.approve(&["--campaign", "diwali"]).ok().summary()["approved"], 3);
    rig.kill_and_restart();
    assert_eq!(rig.hold("kept")["reason"], "paused");
    assert_eq!(rig.status()["sending"], "paused");

    rig.run(&["cancel", "cancelled", "--yes"]).ok();
    rig.run(&["dismiss", "dismissed", "--yes"]).ok();
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_recipients(), [ASHA]);
    assert_eq!([&rig.hold("cancelled")["state"], &rig.hold("dismissed")["state"]], ["held", "dismissed"]);
}

#[test]
fn an_offer_that_has_ended_or_will_have_is_not_retried() {
    let rig = Rig::start();
    let ending =
        |id, phone, hours: f64| send(id, phone).with(json!({"expires_at": rfc3339(hours_ago(-hours))}));
    rig.cap_send(ending("ended", ASHA, -1.0), DUE);
    rig.cap_send(ending("ends_first", RAVI, 2.0), 1.0);
    rig.expect("ended", "expired");
    assert_eq!(rig.approve(&["ended", "ends_first"]).exits(1).summary()["skipped"], 2);
    assert_eq!(rig.settled_sends(), []);
}

#[test]
fn quiet_hours_keep_a_due_retry_back() {
    let clock = |hours: f64| rfc3339(hours_ago(-hours))[11..16].to_owned();
    let rig = Rig::with(&format!(
        "policy = {{ timezone = 'UTC', quiet_hours = '{}-{}' }}",
        clock(-3.0),
        clock(2.0)
    ));
    rig.cap("A", ASHA);
    rig.approve(&["A"]).ok();
    let row = rig.expect("A", "approved");
    assert_eq!(row["reason"], "quiet_hours");
    assert!(seconds(&row["leaves_at"]) > hours_ago(-1.9), "{row}");
    assert_eq!(rig.meta.taken(), 0);
}

#[test]
fn the_audit_trail_says_who_approved_what_for_whom() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.approve(&["A"]).ok();
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).unwrap().unwrap().name;
    let entry = rig.rows(&["audit"]).into_iter().find(|entry| entry["action"] == "approve").unwrap();
    assert_eq!([&entry["user"], &entry["recipients"]], [&json!(user), &json!(["+919800000001"])]);
}

#[test]
fn no_secret_reaches_the_log_or_the_data() {
    let mut rig = Rig::start();
    rig.meta.post_statuses();
    rig.cap("A", ASHA);
    rig.approve(&["A"]).ok();
    rig.expect("A", "recovered");
    assert_eq!(rig.terminate(), Some(0));
    assert!(!rig.log().contains(ASHA));
    assert!(rig.has_written("diwali_offer"), "the search cannot read the data");
    for secret in [ACCESS_TOKEN, crate::rig::APP_SECRET, crate::rig::GATEWAY_TOKEN, crate::rig::VERIFY_TOKEN]
    {
        assert!(!rig.has_written(secret), "{secret}");
    }
}
