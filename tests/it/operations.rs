//! Setting up and running the service: init, doctor, signals, logs, alerts and metrics.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::rig::{
    ACCESS_TOKEN, APP_SECRET, CommandOutput, GATEWAY_TOKEN, Process, Rig, Signal,
    bodies::{self, ASHA, RAVI, With},
    holdover, http, until, until_eq,
};

#[test]
fn init_writes_a_private_config_once_and_names_what_is_left_to_fill_in() {
    let home = tempfile::tempdir().unwrap();
    let run =
        |args: &[&str]| CommandOutput::of(holdover(home.path()).args(args).args(["--config", "new/c.toml"]));
    run(&["init", "--currency", "rupees"]).exits(2).says("three-letter");
    run(&["init"]).ok().says("app_secret");
    let path = home.path().join("new/c.toml");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    let written = fs::read(&path).unwrap();
    run(&["init", "--files-only"]).exits(1).says("exists");
    assert_eq!(fs::read(&path).unwrap(), written);
    run(&["serve"]).exits(2).says("`webhook.app_secret` must be filled in");
}

#[test]
fn a_files_only_config_runs_as_init_wrote_it() {
    let home = tempfile::tempdir().unwrap();
    let command = |args: &[&str]| {
        let mut command = holdover(home.path());
        command.args(args).env("HOLDOVER_CONFIG", "c.toml");
        command
    };
    CommandOutput::of(&mut command(&["init", "--files-only", "--timezone", "Asia/Kolkata"])).ok();
    CommandOutput::of(&mut command(&["doctor"])).ok().says("files alone");
    let service = Process::spawn(command(&["serve"]).stderr(std::process::Stdio::null()));
    until("the service", || CommandOutput::of(&mut command(&["status"])).code == 0);
    CommandOutput::of(&mut command(&["status"])).says("by file only");
    service.signal(Signal::SIGTERM);
    assert_eq!(service.exit_code(), Some(0));
    assert!(!home.path().join("holdover.sock").exists());
}

/// Returns the checks with this result.
fn checks(doctor: &CommandOutput, result: &str) -> Vec<String> {
    let mut names = Vec::new();
    for row in doctor.rows() {
        if row["result"] == result && row["check"] != "disk" {
            assert!(row["cure"].is_string());
            names.push(row["check"].as_str().unwrap().into());
        }
    }
    names
}

#[test]
fn doctor_passes_a_sound_setup_and_names_each_fault() {
    let mut rig = Rig::stopped();
    let sound = rig.run(&["doctor", "--json"]).ok();
    assert!(checks(&sound, "warning").is_empty(), "{sound:?}");

    let _squatter = std::net::TcpListener::bind(rig.webhook.address()).unwrap();
    fs::set_permissions(rig.config_path(), fs::Permissions::from_mode(0o644)).unwrap();
    rig.meta.set(json!({
        "clock_shift_seconds": -600, "can_send_message": "BLOCKED", "override_callback_uri": "https://example.com/hook",
    }));
    let unsound = rig.run(&["doctor", "--json"]).exits(1).says("ahead of Meta's").says("opt-outs");
    assert_eq!(checks(&unsound, "failed"), ["ports", "clock", "health"]);
    assert_eq!(checks(&unsound, "warning"), ["config", "apps"]);

    rig.configure("meta.access_token = 'expired-token'");
    assert!(!rig.run(&["doctor"]).exits(1).says("system user").stdout.contains("expired-token"));
}

#[test]
fn a_hangup_takes_new_secrets_and_keeps_the_old_config_if_the_new_is_bad() {
    let mut rig = Rig::start();
    let event = bodies::reply(ASHA, "hello").to_string();
    rig.configure("policy.send_rate = 0\nwebhook.app_secret = 'rotated'");
    rig.signal(Signal::SIGHUP);
    until("the refusal", || rig.log().contains("kept the old config"));
    assert!(rig.log().contains("send_rate"));
    assert_eq!(rig.post_bytes(event.clone()).status, 200);

    rig.configure("policy.send_rate = 5");
    rig.signal(Signal::SIGHUP);
    until("the reload", || rig.log().contains("reloaded"));
    assert_eq!(rig.post_bytes(event).status, 401);
}

#[test]
fn a_stop_waits_for_the_send_in_flight_and_the_log_keeps_no_secret() {
    let mut rig = Rig::with("log = { json = true, level = 'debug' }");
    rig.meta.script(json!({"answer": "delay", "ms": 1500}));
    rig.cap("wamid.A", ASHA);
    rig.approve(&["wamid.A"]).ok();
    rig.meta.await_sends(1);
    assert_eq!(rig.terminate(), Some(0));
    rig.serve();
    assert_eq!(rig.hold("wamid.A")["state"], "sent");
    let log = rig.log();
    assert!(
        log.lines()
            .all(|line| serde_json::from_str::<Value>(line).is_ok_and(|line| line["message"].is_string()))
    );
    assert!(
        ![APP_SECRET, ACCESS_TOKEN, GATEWAY_TOKEN, ASHA].iter().any(|secret| log.contains(secret)),
        "{log}"
    );
}

/// Returns how often a sink has been told these words.
fn told(rig: &Rig, sink: &str, words: &str) -> usize {
    let text = |body: &str| serde_json::from_str::<Value>(body).unwrap()["text"].as_str().unwrap().to_owned();
    rig.meta.sink(sink).iter().map(|post| text(&post.body).matches(words).count()).sum()
}

#[test]
fn each_channel_hears_its_own_conditions_once_even_across_a_restart() {
    let mut rig = Rig::stopped();
    let on_call = rig.meta.sink_url("on-call");
    let managers = rig.meta.sink_url("managers");
    rig.configure(&format!("alerts = {{ on_call_url = '{on_call}', managers_url = '{managers}' }}"));
    rig.serve();
    rig.meta.script(json!({"answer": "refuse", "code": 190}));
    rig.cap("wamid.A", ASHA);
    rig.cap("wamid.B", RAVI);
    rig.approve(&["wamid.A"]).ok();
    until_eq("the page", 1, || told(&rig, "on-call", "DANGER (halted)"));
    until_eq("the reminder", 1, || told(&rig, "managers", "Retries are due in diwali"));

    assert_eq!(rig.terminate(), Some(0));
    rig.serve();
    rig.run(&["pause"]).ok();
    rig.run(&["campaign", "set", "diwali", "--expires-at", &bodies::rfc3339(bodies::hours_ago(-2.0))]).ok();
    until("later news", || {
        told(&rig, "on-call", "paused") > 0 && told(&rig, "managers", "about to expire") > 0
    });
    assert_eq!([told(&rig, "on-call", "(halted)"), told(&rig, "managers", "Retries are due")], [1, 1]);
    assert_eq!([told(&rig, "on-call", "diwali"), told(&rig, "managers", "halted")], [0, 0]);
    rig.run(&["doctor", "--test-alerts"]).says("alerts.managers_url took a test message");
}

#[test]
fn managers_hear_of_a_rising_cap_rate_and_nobody_of_ordinary_caps() {
    let mut rig = Rig::stopped();
    let url = rig.meta.sink_url("both");
    rig.configure(&format!("alerts = {{ on_call_url = '{url}', managers_url = '{url}' }}"));
    rig.serve();
    for (campaign, people, capped, age) in [("earlier", 0..200, 10, 5.0), ("latest", 200..400, 260, 1.0)] {
        let people: Vec<_> = people.map(|n| (n < capped, format!("wamid.{n}"), bodies::phone(n))).collect();
        let named = json!({"campaign": campaign});
        rig.register(
            &people
                .iter()
                .map(|(_, id, phone)| bodies::send(id, phone).with(named.clone()))
                .collect::<Vec<_>>(),
        );
        let outcome = |(capped, id, phone): &(bool, String, String)| match capped {
            true => bodies::failure(id, phone, bodies::CAPPED, age),
            false => bodies::status(id, phone, "delivered", age),
        };
        rig.statuses(&people.iter().map(outcome).collect::<Vec<_>>());
    }
    until_eq("the trend", 1, || told(&rig, "both", "Caps are rising: 30% in latest, against 5% in earlier"));
    assert_eq!(told(&rig, "both", "hold "), 0);
}

#[test]
fn metrics_have_what_the_example_rules_read_and_name_nobody() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.run(&["pause"]).ok();
    rig.expect("wamid.A", "held");
    let metrics = http::get(&rig.gateway.url("/metrics")).ok().text;
    for line in [
        "holdover_events_total 1",
        "holdover_holds{state=\"held\"} 1",
        "holdover_holds_due 1",
        "holdover_sending{state=\"paused\"} 1",
        "holdover_problems{kind=\"paused\",severity=\"warning\"} 1",
    ] {
        assert!(metrics.lines().any(|found| found == line), "no {line} in {metrics}");
    }
    assert!(!metrics.contains(ASHA) && !metrics.contains("diwali"));
    for text in
        [include_str!("../../packaging/prometheus-rules.yml"), include_str!("../../docs/operations.md")]
    {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        for name in words.filter(|word| word.starts_with("holdover_") && word.len() > 9) {
            assert!(
                metrics.contains(name) || name.starts_with("holdover_forwarding"),
                "{name} is not exported"
            );
        }
    }
    assert_eq!(http::get(&rig.webhook.url("/metrics")).status, 404);
}
