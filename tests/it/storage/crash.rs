//! `kill -9` under load, and picking up after an outage.

use std::{collections::BTreeSet, fs, thread, time::Duration};

use serde_json::json;

use super::busy_service;
use crate::rig::{
    APP_SECRET, GATEWAY_TOKEN, Rig, Signal,
    bodies::{self, ASHA, CAPPED, DUE},
    data,
    http::{CLIENT, sign},
    until_eq,
};

const POSTERS: usize = 3;

/// Registers and caps people until the service dies, and gives the caps that it acknowledged.
fn post_until_refused(webhook: &str, sends: &str, people: impl Iterator<Item = usize>) -> Vec<String> {
    let acknowledged = |request: reqwest::blocking::RequestBuilder| {
        request.send().ok().map(|answer| assert_eq!(answer.status(), 200))
    };
    let cap = |n: usize| {
        let id = format!("wamid.{n}");
        let phone = bodies::phone(n);
        acknowledged(CLIENT.post(sends).bearer_auth(GATEWAY_TOKEN).json(&bodies::send(&id, &phone)))?;
        let body = bodies::statuses(&[bodies::failure(&id, &phone, CAPPED, DUE)]).to_string();
        acknowledged(
            CLIENT.post(webhook).header("x-hub-signature-256", sign(APP_SECRET, body.as_bytes())).body(body),
        )?;
        Some(id)
    };
    people.map_while(cap).collect()
}

/// `HOLDOVER_KILLS=200 cargo test kill_9` is the long run.
#[test]
fn kill_9_under_load_loses_nothing_acknowledged_and_sends_nothing_twice() {
    let rounds: usize = std::env::var("HOLDOVER_KILLS").map_or(4, |count| count.parse().expect("a number"));
    let mut rig = Rig::with("policy.send_rate = 50\npolicy.brake_errors = 1000");
    let webhook = rig.webhook.url("/webhook");
    let sends = rig.gateway.url("/sends");
    let mut random = fastrand::Rng::with_seed(131_049);
    let mut acknowledged = Vec::<String>::new();
    for round in 0..rounds {
        let recent: Vec<&str> = acknowledged.iter().rev().take(10).map(String::as_str).collect();
        let newly: Vec<String> = thread::scope(|scope| {
            let people = |poster: usize| (round * 30_000 + poster..).step_by(POSTERS);
            let webhook = &webhook;
            let sends = &sends;
            let posters: Vec<_> = (0..POSTERS)
                .map(|poster| scope.spawn(move || post_until_refused(webhook, sends, people(poster))))
                .collect();
            if !recent.is_empty() {
                rig.approve(&recent);
            }
            thread::sleep(Duration::from_millis(random.u64(20..250)));
            rig.signal(Signal::SIGKILL);
            posters.into_iter().flat_map(|poster| poster.join().unwrap()).collect()
        });
        acknowledged.extend(newly);
        rig.kill_and_restart();
    }
    let holds = rig.holds();
    let lost: Vec<_> = acknowledged.iter().filter(|id| !holds.contains_key(*id)).collect();
    assert!(lost.is_empty() && !acknowledged.is_empty(), "lost {lost:?} of {}", acknowledged.len());
    assert_eq!(rig.problems("halted"), [""; 0]);
    rig.run(&["resume"]).ok();
    let sent = rig.settled_recipients();
    assert_eq!(sent.len(), sent.iter().collect::<BTreeSet<_>>().len(), "someone got two");
    rig.verify();
    let rebuilds = rig.log().matches("rebuilding the state from").count();
    println!(
        "{rounds} kills, {} caps acknowledged, {} sent, {rebuilds} rebuilds",
        acknowledged.len(),
        sent.len()
    );
}

#[test]
fn a_torn_tail_is_cut_off_without_alarm() {
    let mut rig = busy_service(3);
    let before = rig.answers();
    rig.kill();
    data::edit(rig.segments().last().unwrap(), |bytes| bytes.extend(bytes[12..60].to_vec()));
    rig.serve();
    assert_eq!(rig.answers(), before);
    assert_eq!(rig.status()["sending"], "running");
    rig.verify();
}

#[test]
fn after_an_outage_sending_waits_for_redelivered_opt_outs() {
    let mut rig = Rig::start();
    let phones = rig.cap_crowd(2);
    rig.terminate();
    rig.backdate_journal(3600);
    fs::write(
        rig.data("heartbeat.json"),
        json!({"at": bodies::rfc3339(bodies::hours_ago(1.0)), "record": [0, 0]}).to_string(),
    )
    .unwrap();
    rig.serve();
    rig.approve(&["--all"]).ok();
    until_eq("the wait", "redeliveries", || rig.hold("wamid.0")["reason"].take());
    rig.post(&bodies::preference(&phones[0], "stop", 0.5));

    rig.kill_and_restart();
    rig.run(&["resume"]).ok().says("still holding it back");
    assert_eq!(rig.meta.sends(), []);
    rig.run(&["resume", "--skip-wait"]).ok();
    assert_eq!(rig.settled_recipients(), phones[1..]);
}

#[test]
fn a_quick_restart_is_no_outage() {
    let mut rig = busy_service(0);
    rig.kill_and_restart();
    assert_eq!(rig.problems("redeliveries"), [""; 0]);
    assert_eq!(rig.settled_recipients(), [ASHA]);
}
