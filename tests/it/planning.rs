//! Standing approvals, budgets, lists, holdouts and orders, and what the report makes of them.

use serde_json::{Value, json};

use crate::rig::{
    GATEWAY_TOKEN, Rig,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, failure, hours_ago, phone, request, rfc3339, send, status},
    http::{self, CLIENT},
    until, until_eq,
};

fn order(rig: &Rig, order: &Value) {
    http::call(CLIENT.post(rig.gateway.url("/orders")).bearer_auth(GATEWAY_TOKEN).json(order)).ok();
}

/// Gives a standing approval whose budget pays for two retries, and returns its batch.
fn stand(rig: &Rig) -> String {
    rig.run(&["campaign", "set", "diwali", "--expires-at", &rfc3339(hours_ago(-48.0))]).ok();
    let given =
        rig.approve(&["--campaign", "diwali", "--standing", "--template", "diwali_offer", "--budget", "2"]);
    given.ok().summary()["batch"].as_str().unwrap().to_owned()
}

#[test]
fn a_standing_approval_outlives_a_restart_and_spends_again_only_what_a_cap_frees() {
    let mut rig = Rig::stopped();
    rig.configure(&format!("alerts.managers_url = '{}'", rig.meta.sink_url("managers")));
    rig.serve();
    let batch = stand(&rig);
    rig.approve(&["--campaign", "diwali", "--standing", "--template", "diwali_offer", "--limit", "9"])
        .exits(1)
        .says("already stands");
    rig.kill_and_restart();
    rig.cap_send(send("other", ASHA).with(json!({"request": request(ASHA, "flash_sale", &["Meera"])})), DUE);
    rig.cap_crowd(5);
    let first = rig.meta.await_sends(2);
    until("the managers to hear that it ran out", || {
        rig.meta.sink("managers").iter().any(|post| post.body.contains("has run out"))
    });
    rig.conclude(&first[0], "delivered");
    rig.fail(&first[1], CAPPED);
    rig.meta.await_sends(3);
    let row = rig.rows(&["batches", &batch]).remove(0);
    assert_eq!([&row["spent"], &row["budget"], &row["rows"]], [&json!("₹1.73"), &json!("₹2.00"), &json!(3)]);
    assert_eq!(rig.hold("other")["state"], "held");

    rig.run(&["cancel", "--batch", &batch]).ok().says("has ended");
    rig.fail(&rig.meta.sends()[2], CAPPED);
    assert_eq!(rig.settled_sends().len(), 3);
}

#[test]
fn a_standing_approval_needs_an_end_and_ends_with_its_template() {
    let rig = Rig::start();
    rig.approve(&["--campaign", "diwali", "--standing", "--template", "diwali_offer", "--limit", "9"])
        .exits(1)
        .says("offer end");
    let batch = stand(&rig);
    rig.meta.announce_template(
        json!({"name": "diwali_offer", "body": "Hi {{1}}, everything is half price today!"}),
    );
    until_eq("its end", "template_changed", || {
        rig.rows(&["batches", &batch])[0]["standing"]["ended"].clone()
    });
}

#[test]
fn a_budget_takes_readers_first_and_a_list_outranks_that() {
    let rig = Rig::start();
    rig.statuses(&[status("earlier", &phone(2), "read", 200.0)]);
    let ids: Vec<String> = (0..4).map(|n| format!("m{n}")).collect();
    for (n, id) in ids.iter().enumerate() {
        rig.cap(id, &phone(n));
    }
    let preview =
        rig.run(&["approve", "--all", "--budget", "1", "--dry-run", "--json"]).ok().rows().remove(0);
    assert_eq!([&preview["eligible"], &preview["samples"][0]["id"]], [&json!(1), &json!("m2")]);
    assert!(preview["samples"][0]["why"].as_str().unwrap().contains("usually reads"));

    let spend = rig.file(
        "spend.csv",
        format!("Phone,Total Spent\n+{},\"₹1,200\"\n+{},900\n+{},5000\n", phone(0), phone(2), phone(3)),
    );
    let buyers = rig.file("buyers.csv", format!("+{}\n", phone(3)));
    rig.approve(&[
        "--all",
        "--only",
        &spend,
        "--rank-by",
        "total spent",
        "--except",
        &buyers,
        "--budget",
        "1",
    ])
    .ok();
    assert_eq!(rig.settled_recipients(), [phone(0)]);
}

#[test]
fn an_order_voids_the_retry_unless_buyers_are_included() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.run(&["pause"]).ok();
    rig.approve(&["A"]).ok();
    order(&rig, &json!({"order_id": "1", "phone": format!("+{ASHA}")}));
    assert!(rig.expect("A", "held")["explanation"].as_str().unwrap().contains("ordered"));
    assert_eq!(rig.approve(&["A"]).exits(1).summary()["reasons"], json!({"ordered": 1}));
    rig.run(&["resume"]).ok();
    rig.approve(&["A", "--include-buyers", "--route", "marketing_messages", "--bid-multiplier", "1.5"])
        .ok()
        .says("₹1.29");
    let retry = rig.meta.await_sends(1).remove(0);
    assert!(retry.path.ends_with("/marketing_messages"));
    assert_eq!(retry.body["bid_spec"]["per_message_bid_multiplier"], 1.5);
}

#[test]
fn a_holdout_gets_nothing_and_both_sides_orders_are_counted_in_one_currency() {
    let mut rig = Rig::stopped();
    rig.configure(&format!("callback = {{ url = '{}', secret = 's' }}", rig.meta.sink_url("backend")));
    rig.serve();
    rig.cap_crowd(10);
    rig.approve(&["--all", "--holdout", "20"]).ok();
    let sent = rig.meta.await_sends(8);
    for retry in &sent {
        rig.conclude(retry, "delivered");
    }
    let held_out = rig.rows(&["held", "--where", "state:dismissed reason:holdout"]);
    assert_eq!(held_out.len(), 2);
    order(&rig, &json!({"order_id": "1", "phone": held_out[0]["recipient"], "amount": 100}));
    order(&rig, &json!({"order_id": "2", "phone": format!("+{}", sent[0].to()), "amount": "250.50"}));
    order(
        &rig,
        &json!({"order_id": "3", "phone": format!("+{}", sent[1].to()), "amount": 9, "currency": "USD"}),
    );
    let report = rig.report("diwali");
    assert_eq!(
        ["retried", "retry_orders", "retry_revenue"].map(|name| report[name].clone()),
        [json!(8), json!(2), json!(250.5)]
    );
    assert_eq!(
        ["people", "orders", "revenue"].map(|name| report["holdout"][name].clone()),
        [json!(2), json!(1), json!(100.0)]
    );
    rig.run(&["report", "--campaign", "diwali"]).ok().says("Retried 8, delivered 8").says("too few orders");
    until("the callbacks", || rig.meta.sink("backend").len() >= 8);
    assert!(rig.meta.sink("backend").iter().all(|post| post.body.contains("recovered")));
}

#[test]
fn half_of_a_comparison_waits_longer() {
    let rig = Rig::start();
    rig.cap_crowd(6);
    rig.approve(&["--all", "--compare-waits", "24,48"]).ok();
    assert_eq!(rig.settled_sends().len(), 3);
    assert_eq!(rig.rows(&["held", "--state", "approved"]).len(), 3);
}

#[test]
fn the_forecast_and_the_ranking_follow_what_the_retries_showed() {
    let rig = Rig::with("policy.brake_by_usual_rate = true");
    rig.meta.post_statuses();
    rig.meta.play("contrary");
    let preview = || {
        rig.run(&[
            "approve",
            "--campaign",
            "contrary",
            "--best-first",
            "--limit",
            "100",
            "--dry-run",
            "--json",
        ])
        .ok()
        .rows()
        .remove(0)
    };
    assert!(preview()["expected_recovered"].is_null());
    rig.approve(&["--campaign", "contrary", "--limit", "600"]).ok();
    until_eq("the outcomes", 600, || rig.rows(&["recovery"])[0]["retried"].clone());
    let informed = preview();
    assert!(informed["samples"][0]["why"].as_str().unwrap().contains("For: seldom reads"), "{informed}");
    assert!((15..40).contains(&informed["expected_recovered"]["people"].as_u64().unwrap()), "{informed}");
    assert_eq!(rig.rows(&["recovery", "--by", "reader"]).len(), 3);
}

#[test]
fn someone_capped_twice_is_a_cohort_and_preflight_rests_them() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.approve(&["A"]).ok();
    rig.fail(&rig.meta.await_sends(1)[0], CAPPED);
    rig.statuses(&[failure("B", RAVI, CAPPED, DUE)]);
    rig.expect("A", "capped_again");
    rig.run(&["export", "--campaign", "diwali", "--cohort", "capped_again"]).ok().says(ASHA);
    let audience = rig.file("audience.csv", format!("phone\n+{ASHA}\n+{RAVI}\n"));
    rig.run(&["preflight", &audience, "--capped-within-hours", "0", "--json"]).says("capped_again");
}

#[test]
fn a_buyers_national_number_is_refused_rather_than_filed_under_a_stranger() {
    let rig = Rig::start();
    let order = json!({"order_id": "B", "phone": "9876543001"});
    let answer = http::call(CLIENT.post(rig.gateway.url("/orders")).bearer_auth(GATEWAY_TOKEN).json(&order));
    assert_eq!(answer.status, 400);
}

#[test]
fn a_holdout_is_kept_out_of_the_list_to_reach_by_other_means() {
    let rig = Rig::start();
    rig.cap_crowd(40);
    rig.run(&["pause"]).ok();
    let held_out = rig.approve(&["--all", "--holdout", "50"]).ok().summary()["held_out"].as_u64().unwrap();
    let unreached = rig.rows(&["export", "--campaign", "diwali", "--cohort", "unreached"]).len() as u64;
    assert_eq!((held_out > 0, unreached), (true, 40 - held_out));
}
