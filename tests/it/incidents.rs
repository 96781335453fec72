//! A night on call: what the status says, the narrow controls, and the evidence.

use serde_json::{Value, json};

use crate::rig::{
    Port, Rig,
    bodies::{self, ASHA, DUE, RAVI},
    http::get,
    until, until_eq,
};

/// Plays an incident, and checks that the console's top lines have all of its cause and its cure.
fn rehearse(rig: &Rig, incident: &str, kind: &str, approves: bool) -> Value {
    rig.meta.post(&format!("incidents/{incident}"), json!({}));
    if approves {
        rig.approve(&["--campaign", incident]).ok();
    }
    until(kind, || !rig.problems(kind).is_empty());
    let mut console = rig.console();
    console.resize(80, 24);
    let mut worst = Value::Null;
    until("the whole problem in the top lines", || {
        worst = rig.status()["problems"][0].clone();
        let top =
            console.text().lines().take(6).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        worst["kind"] == kind
            && top.contains(worst["what"].as_str().unwrap())
            && between_commands(worst["cure"].as_str().unwrap()).all(|words| top.contains(words))
            && !top.contains("`holdover resume")
    });
    worst
}

fn batch(rig: &Rig, id: &str) -> Value {
    rig.rows(&["batches", id]).remove(0)
}

fn approved(rig: &Rig, selection: &[&str]) -> String {
    rig.approve(selection).ok().summary()["batch"].as_str().unwrap().into()
}

fn cap_in(rig: &Rig, id: &str, phone: &str, campaign: &str) {
    let mut send = bodies::send(id, phone);
    send["campaign"] = campaign.into();
    rig.cap_send(send, DUE);
}

#[test]
fn an_expired_token_halts_everything_and_leaves_metas_answer_on_the_hold() {
    let rig = Rig::start();
    let problem = rehearse(&rig, "expired_token", "halted", true);
    assert!(problem["cure"].as_str().unwrap().contains("holdover reload"));
    assert_eq!(rig.status()["sending"], "halted");
    let calls = |id: &String| rig.rows(&["held", id]).remove(0)["failed_calls"][0].clone();
    let call = rig.holds().keys().map(calls).find(|call| !call.is_null()).unwrap();
    assert_eq!((&call["http_status"], &call["code"]), (&json!(401), &json!(190)));
    assert!(call["fbtrace_id"].is_string());
    until("an error in the log", || {
        rig.log().lines().any(|line| line.contains("ERROR") && line.contains("halted all"))
    });
}

#[test]
fn a_storm_of_500s_stops_one_batch_and_resuming_it_risks_one_row() {
    let rig = Rig::with("[policy]\nsend_rate = 10");
    let problem = rehearse(&rig, "500_storm", "braked", true);
    assert!(problem["what"].as_str().unwrap().contains("HTTP 500"), "{problem}");
    let id = rig.rows(&["batches"])[0]["batch"].as_str().unwrap().to_owned();
    let row = batch(&rig, &id);
    assert_eq!(
        (&row["state"], &row["finishes_at"], &rig.status()["sending"]),
        (&json!("stopped"), &Value::Null, &json!("running"))
    );

    rig.run(&["pause"]).ok();
    rig.run(&["resume", "--pause-only"]).ok().says("stopped itself");
    let unknown = || rig.status()["holds"]["unknown"].as_u64().unwrap();
    until("every answer", || unknown() == batch(&rig, &id)["in_flight"].as_u64().unwrap());
    let before = unknown();
    rig.run(&["resume", "--batch", &id]).ok();
    until("the brake again", || unknown() > before && !rig.problems("braked").is_empty());
    assert_eq!(batch(&rig, &id)["in_flight"], before + 1);
}

#[test]
fn a_dead_feed_is_a_danger_and_is_not_called_live() {
    let rig = Rig::start();
    assert_eq!(rehearse(&rig, "dead_feed", "feed_silent", false)["severity"], "danger");
    rig.console().sees("feed DOWN");
}

#[test]
fn a_rotated_secret_is_a_problem_and_a_warning_in_the_preview() {
    let rig = Rig::start();
    rehearse(&rig, "rotated_secret", "bad_signatures", false);
    rig.run(&["approve", "--all", "--dry-run"]).ok().says("a STOP may have been missed");
}

#[test]
fn a_template_paused_in_mid_batch_stops_it_with_no_time_promised() {
    let rig = Rig::start();
    rehearse(&rig, "paused_template", "template_paused", true);
    let row = rig.rows(&["batches"]).remove(0);
    assert_eq!((&row["state"], &row["finishes_at"]), (&json!("stopped"), &Value::Null));
}

#[test]
fn a_wave_of_131064_is_named_by_its_number() {
    let problem = rehearse(&Rig::start(), "131064_wave", "utility_restricted", false);
    assert!(problem["what"].as_str().unwrap().contains("131064"));
}

#[test]
fn a_blind_retry_loop_is_a_problem_with_the_guard_and_without() {
    rehearse(&Rig::start(), "retry_loop", "retried_elsewhere", false);
    let guarded = Rig::with("[gateway]\nguard = true");
    guarded.run(&["templates", "--refresh"]).ok();
    rehearse(&guarded, "retry_loop", "retry_loop", false);
}

#[test]
fn a_paused_campaign_stays_paused_through_a_rename_a_restart_and_a_bare_resume() {
    let mut rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    cap_in(&rig, "wamid.B", RAVI, "cart");
    rig.run(&["pause", "--campaign", "kart"]).exits(1).says("no campaign is called");
    rig.run(&["pause", "--campaign", "cart", "--note", "wrong coupon"]).ok();
    let id = approved(&rig, &["--all"]);
    rig.meta.await_sends(1);
    rig.run(&["campaign", "rename", "cart", "basket"]).ok();
    rig.kill_and_restart();
    rig.run(&["resume"]).ok().says("paused for campaign basket");
    until_eq("the batch", "stopped", || batch(&rig, &id)["state"].clone());
    assert_eq!(rig.hold("wamid.B")["reason"], "paused");

    rig.run(&["resume", "--campaign", "basket"]).ok().says("Released");
    rig.meta.await_sends(2);
    let entries = rig.rows(&["audit", "--action", "pause", "--campaign", "cart"]);
    assert_eq!(
        entries.iter().map(|entry| &entry["detail"]).collect::<Vec<_>>(),
        ["paused campaign cart; note: wrong coupon"]
    );
    assert_eq!(rig.rows(&["audit", "--operator", "nobody-at-all"]), [] as [Value; 0]);
}

#[test]
fn a_sent_hold_is_closed_only_when_named_and_a_late_delivery_still_counts() {
    let mut rig = Rig::stopped();
    rig.configure(&format!(
        "[callback]\nurl = \"{}\"\nsecret = \"s\"\nunknown = true",
        rig.meta.sink_url("backend")
    ));
    rig.serve();
    rig.cap("wamid.A", ASHA);
    rig.approve(&["wamid.A"]).ok();
    let sent = rig.meta.await_sends(1).remove(0);
    rig.expect("wamid.A", "sent");
    rig.run(&["dismiss", "--all", "--yes"]).exits(1);
    rig.run(&["dismiss", "--where", "state:sent", "--yes"]).ok().says("stay spent");
    assert_eq!(rig.expect("wamid.A", "dismissed")["reason"], "outcome_unknown");

    rig.conclude(&sent, "delivered");
    rig.expect("wamid.A", "recovered");
    let reached = || {
        rig.meta
            .sink("backend")
            .iter()
            .map(|post| serde_json::from_str::<Value>(&post.body).unwrap()["reached"].clone())
            .collect::<Vec<_>>()
    };
    until_eq("the callbacks", vec![Value::Null, json!(true)], reached);
    assert_eq!(rig.rows(&["person", &sent.id])[0]["holds"][0]["id"], "wamid.A");
    rig.run(&["held", &sent.id]).ok().says("wamid.A");
    rig.verify();
}

#[test]
fn a_broken_config_fails_its_reload_and_does_not_stand_in_the_way_of_a_pause() {
    let rig = Rig::start();
    let sound = std::fs::read_to_string(rig.config_path()).unwrap();
    std::fs::write(rig.config_path(), format!("{sound}\noops = \n")).unwrap();
    rig.run(&["pause"]).ok();
    rig.run(&["reload"]).exits(2).says("line");
    assert_eq!(rig.problems("reload_failed").len(), 1);
    std::fs::write(rig.config_path(), sound).unwrap();
    rig.run(&["reload"]).ok();
    assert_eq!(rig.problems("reload_failed").len(), 0);
}

#[test]
fn stored_webhooks_are_replayed_byte_for_byte_and_only_to_configured_targets() {
    let mut rig = Rig::stopped();
    rig.configure(&format!("[webhook]\nforward_to = [\"{}\"]", rig.meta.sink_url("backend")));
    rig.serve();
    let body = bodies::reply(ASHA, "where is my parcel?");
    rig.post(&body);
    until_eq("the copy", 1, || rig.meta.sink("backend").len());
    let since = bodies::rfc3339(bodies::hours_ago(1.0));
    rig.run(&["forward", "replay", "--since", &since]).exits(1).says("1 webhook from");
    rig.run(&["forward", "replay", "--since", &since, "--to", &rig.meta.sink_url("other"), "--yes"]).exits(2);
    assert_eq!(rig.rows(&["forward", "replay", "--since", &since, "--yes"])[0]["replayed"], 1);
    let copies = rig.meta.sink("backend");
    assert_eq!((copies.len(), &copies[1].body), (2, &copies[0].body));
    assert_eq!(rig.rows(&["tail", "--since", &since, "--raw", "--no-follow"]), [body]);
    assert_eq!(
        rig.rows(&["tail", "--since", &bodies::rfc3339(bodies::hours_ago(-1.0)), "--no-follow"]).len(),
        0
    );
}

#[test]
fn the_monitoring_port_serves_health_and_metrics_and_nothing_else() {
    let port = Port::reserve();
    let rig = Rig::with(&format!("[monitor]\nlisten = \"{}\"", port.address()));
    rig.cap("wamid.A", ASHA);
    rig.approve(&["wamid.A"]).ok();
    rig.expect("wamid.A", "sent");
    get(&port.url("/readyz")).ok();
    assert_eq!(get(&port.url("/v25.0/me")).status, 404);
    let metrics = get(&port.url("/metrics")).ok().text;
    for series in [
        r#"holdover_sends_total{result="accepted"} 1"#,
        r#"holdover_meta_errors_total{code="131049",source="webhook"} 1"#,
    ] {
        assert!(metrics.contains(series), "{series} in {metrics}");
    }
}

#[test]
fn a_campaign_that_is_capped_heavily_as_it_goes_out_is_a_problem() {
    let rig = Rig::start();
    let ids: Vec<(String, String)> = (0..60).map(|n| (format!("wamid.N{n}"), bodies::phone(n))).collect();
    let send = |(id, phone): &(String, String)| {
        let mut send = bodies::send(id, phone);
        send["sent_at"] = bodies::rfc3339(bodies::hours_ago(0.0)).into();
        send
    };
    rig.register(&ids.iter().map(send).collect::<Vec<_>>());
    rig.statuses(&ids.iter().map(|(id, phone)| bodies::failure(id, phone, 131_049, 0.0)).collect::<Vec<_>>());
    until_eq("the problem", 1, || rig.problems("capped_heavily").len());
}

/// Returns the parts of a cure that the console shows unchanged. It names keys in place of commands.
fn between_commands(cure: &str) -> impl Iterator<Item = &str> {
    cure.split('`').step_by(2).map(|words| words.trim().trim_end_matches("run").trim_end_matches("Run"))
}
