//! Mistakes get the contract's exit code or HTTP status, and a message that names the cause.

use std::net::TcpListener;

use serde_json::json;

use crate::rig::{
    Port, Rig,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, failure, offer, send, statuses},
    http::{self, CLIENT},
};

#[test]
fn commands_exit_3_with_no_service() {
    let rig = Rig::stopped();
    for args in [&["status"][..], &["held"], &["pause"], &["approve", "--all", "--yes"]] {
        rig.run(args).exits(3).says("holdover.sock");
    }
}

#[test]
fn bad_usage_exits_2() {
    let rig = Rig::start();
    rig.run(&["aprove"]).exits(2).says("approve");
    rig.run(&["approve", "--yes"]).exits(2).says("--all");
    rig.run(&["held", "--state", "sleepy"]).exits(2).says("capped_again");
    rig.run(&[]).exits(2).says("terminal");
    rig.run(&["demo"]).exits(2).says("terminal");
}

#[test]
fn acting_on_nothing_exits_1() {
    let rig = Rig::start();
    rig.approve(&["--all"]).exits(1);
    rig.approve(&["wamid.NONE"]).exits(1).says("wamid.NONE");
    rig.run(&["report", "--campaign", "holi"]).exits(1).says("holi");
}

#[test]
fn a_bad_config_exits_2_and_names_the_key() {
    for (mistake, named) in [
        ("policy.send_rat = 5", "send_rat"),
        ("policy.send_rate = 0", "send_rate"),
        ("policy.timezone = 'India'", "Asia/Kolkata"),
        ("policy.quiet_hours = 'night'", "21:00-09:00"),
        ("webhook.app_secret = ''", "app_secret"),
    ] {
        let mut rig = Rig::stopped();
        rig.configure(mistake);
        rig.run(&["serve"]).exits(2).says(named);
    }
}

#[test]
fn an_unknown_key_is_reported_with_its_line() {
    let rig = Rig::stopped();
    rig.file("config.toml", "data_dir = 'data'\n[policy]\nsend_rat = 5\n");
    rig.run(&["serve"]).exits(2).says("line 3");
}

#[test]
fn a_port_in_use_is_named() {
    let rig = Rig::stopped();
    let _squatter = TcpListener::bind(rig.gateway.address()).unwrap();
    rig.run(&["serve"]).exits(1).says(&rig.gateway.to_string()).says("in use");
}

#[test]
fn a_second_service_on_the_same_data_is_refused_and_harms_nothing() {
    let mut rig = Rig::start();
    rig.cap("A", ASHA);
    let webhook = Port::reserve();
    let gateway = Port::reserve();
    rig.configure(&format!("webhook.listen = '{webhook}'\ngateway.listen = '{gateway}'"));
    rig.run(&["serve"]).exits(1).says("another");
    assert_eq!(rig.hold("A")["state"], "held");
}

#[test]
fn the_webhook_refuses_the_unsigned_and_the_huge_but_keeps_signed_nonsense() {
    let rig = Rig::start();
    let body = statuses(&[failure("A", ASHA, CAPPED, DUE)]).to_string();
    let unsigned = || CLIENT.post(rig.webhook.url("/webhook")).body(body.clone());
    assert_eq!(http::call(unsigned()).status, 401);
    for signature in [http::sign("another-secret", body.as_bytes()), "sha256=zz".into(), String::new()] {
        assert_eq!(http::call(unsigned().header("x-hub-signature-256", signature)).status, 401);
    }
    assert_eq!(rig.post_bytes(vec![b' '; 8 << 20]).status, 413);

    for nonsense in [&b"not json"[..], b"\xff\xfe", b"[]", br#"{"entry": 7}"#] {
        rig.post_bytes(nonsense).ok();
    }
    assert!(rig.holds().is_empty());
    assert_eq!(rig.status()["unreadable"], 4);
}

#[test]
fn sends_are_taken_whole_or_not_at_all() {
    let rig = Rig::start();
    rig.statuses(&[failure("A", ASHA, CAPPED, DUE), failure("B", RAVI, CAPPED, DUE)]);
    let a = send("A", ASHA);
    let b = send("B", RAVI);
    for token in ["wrong", ""] {
        let request = CLIENT.post(rig.gateway.url("/sends")).bearer_auth(token).json(&a);
        assert_eq!(http::call(request).status, 401);
    }
    assert_eq!(rig.post_sends("{").status, 400);
    assert_eq!(rig.post_sends(" ".repeat(40 << 20)).status, 413);
    let refusal = rig.post_sends(json!([a, {"message_id": "B", "request": offer(RAVI)}]).to_string());
    assert_eq!(refusal.status, 400);
    assert!(refusal.text.contains("phone_number_id") && refusal.text.contains('2'), "{refusal:?}");
    assert_eq!(rig.hold("A")["reason"], "no_content");

    rig.post_sends(a.to_string()).ok();
    let altered = a.clone().with(json!({"request": offer(RAVI)}));
    assert_eq!(rig.post_sends(json!([b, altered]).to_string()).status, 409);
    assert_eq!(rig.hold("B")["reason"], "no_content");

    rig.post_sends(format!("{a}\n{b}\n")).ok();
    assert!(rig.holds().values().all(|row| row["state"] == "held"));
}
