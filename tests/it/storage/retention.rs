//! What retention drops, and what outlasts it.

use std::fs;

use serde_json::{Value, json};

use crate::rig::{
    Rig,
    bodies::{self, ASHA, CAPPED, RAVI, With, ZOYA},
    data, until,
};

const DAY: i64 = 86_400;
const READER: &str = "919800000004";
const LAPSED: &str = "919800000005";

/// A campaign that ran this many days ago, with the service stopped since.
fn long_ago(days: i64, overrides: impl FnOnce(&Rig) -> String) -> Rig {
    let mut rig = Rig::stopped();
    rig.configure(&overrides(&rig));
    rig.configure("storage.retention_days = 3650");
    rig.meta.set_sink_down("copy", true);
    rig.serve();
    let age = (days * 24 + 1) as f64;
    let open_ended = json!({"expires_at": bodies::rfc3339(bodies::hours_ago(-1000.0))});
    rig.cap_send(bodies::send("wamid.OPEN", ASHA).with(open_ended), age);
    rig.cap_send(bodies::send("wamid.LAPSED", LAPSED), age);
    rig.register(&[bodies::send("wamid.READ", READER)]);
    rig.statuses(&[
        bodies::status("wamid.READ", READER, "read", age).with(json!({"recipient_user_id": "IN.7004"}))
    ]);
    rig.post(&bodies::preference(RAVI, "stop", age));
    rig.run(&["suppress", "add", &format!("+{ZOYA}")]).ok();
    let restriction =
        json!({"restriction_type": "RESTRICTED_UTILITY_TEMPLATES", "expiration": bodies::hours_ago(-1000.0)});
    let mut event = bodies::account_event(
        "account_update",
        json!({"event": "ACCOUNT_RESTRICTION", "restriction_info": [restriction]}),
    );
    event["entry"][0]["time"] = bodies::hours_ago(age).into();
    rig.post(&event);
    rig.terminate();
    rig.backdate_journal(days * DAY);
    rig.delete_state();
    rig.serve();
    rig.expect("wamid.LAPSED", "expired");
    rig.terminate();
    rig.configure("storage.retention_days = 35");
    rig
}

fn retire(rig: &mut Rig) {
    rig.serve();
    until("retention to run", || rig.data("retention.json").exists());
}

fn lasting(rig: &Rig) -> Value {
    let person = |who: &str| {
        let person = rig.rows(&["person", who]).remove(0);
        json!([person["aliases"], person["opted_out"], person["suppressed"]])
    };
    let audience = rig.file("audience.csv", format!("phone\n+{RAVI}\n+{READER}\n+{ZOYA}\n"));
    let decisions = rig.rows(&["audit"]).into_iter().filter(|entry| entry["user"] != "holdover");
    json!({
        "people": [person(RAVI), person(ZOYA), person("IN.7004")],
        "open": rig.hold("wamid.OPEN")["state"],
        "totals": rig.answers()["totals"],
        "suppressed": rig.answers()["suppressed"],
        "restricted": rig.problems("utility_restricted"),
        "decisions": decisions.collect::<Vec<_>>(),
        "preflight": rig.run(&["preflight", &audience]).ok().stdout,
    })
}

#[test]
fn what_protects_people_and_the_totals_outlast_retention_and_a_rebuild() {
    let mut rig = long_ago(40, |_| String::new());
    rig.configure("storage.retention_days = 3650");
    rig.serve();
    let before = lasting(&rig);
    assert_eq!(before["people"][0][1], true);
    assert_eq!(before["people"][2][0], json!([format!("+{READER}"), "IN.7004"]));
    assert_eq!((&before["open"], &before["totals"][0]), (&json!("held"), &json!(3)));
    assert_ne!(before["restricted"], json!([]));
    rig.terminate();

    rig.configure("storage.retention_days = 35");
    retire(&mut rig);
    assert_eq!(rig.holds().into_keys().collect::<Vec<_>>(), ["wamid.OPEN"]);
    assert!(rig.feed().is_empty());
    assert!(!rig.segments()[0].to_str().unwrap().contains("00000000000000000001."));
    assert_eq!(lasting(&rig), before);
    rig.verify();

    rig.kill();
    rig.delete_state();
    rig.serve();
    assert_eq!(lasting(&rig), before);
    rig.run(&["resume", "--skip-wait"]).ok();
    rig.approve(&["wamid.OPEN"]).ok();
    assert_eq!(rig.meta.await_sends(1)[0].values(), ["Meera"]);
    rig.statuses(&[bodies::failure("wamid.NEW", RAVI, CAPPED, 1.0)]);
    assert_eq!(rig.hold("wamid.NEW")["reason"], "opted_out");
}

#[test]
fn a_state_from_before_the_snapshot_is_not_trusted() {
    let mut rig = long_ago(40, |_| String::new());
    let old: Vec<_> =
        data::files_in(&rig.data("state")).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
    retire(&mut rig);
    let before = rig.answers();
    rig.terminate();
    for file in &data::files_in(&rig.data("state")) {
        fs::remove_file(file).unwrap();
    }
    for (bytes, file) in &old {
        fs::write(file, bytes).unwrap();
    }
    rig.serve();
    assert_eq!(rig.answers(), before);
    assert!(rig.log().contains("older than the snapshot"));
}

#[test]
fn webhooks_that_a_forward_target_has_not_taken_get_seven_more_days() {
    for (days, is_kept) in [(40, true), (43, false)] {
        let mut rig = long_ago(days, |rig| format!("webhook.forward_to = [{:?}]", rig.meta.sink_url("copy")));
        retire(&mut rig);
        assert_eq!(rig.feed().is_empty(), !is_kept);
        assert_eq!(rig.log().contains("never took"), !is_kept);
        if is_kept {
            rig.meta.set_sink_down("copy", false);
            until("the old webhooks to be forwarded", || rig.meta.sink("copy").len() >= 5);
        }
    }
}

#[test]
fn no_segment_is_dropped_on_the_word_of_a_state_that_the_journal_contradicts() {
    let mut rig = long_ago(40, |_| String::new());
    // The journal now says that Asha was suppressed too, as if a fault had lost that from the state.
    let first = &rig.segments()[0];
    let mut records = data::read_segment(first);
    let suppression = records.iter_mut().find(|record| record.body.starts_with(b"{\"suppressed")).unwrap();
    let body = String::from_utf8_lossy(&suppression.body).replace(ZOYA, &format!("{ZOYA}\",\"+{ASHA}"));
    suppression.body = body.into();
    data::write_segment(first, &records);

    rig.serve();
    until("the difference to be found", || rig.log().contains("since the state differs from a replay"));
    rig.expect("wamid.OPEN", "blocked");
    assert!(!rig.data("snapshot").exists());
    assert_eq!(rig.status()["sending"], "paused");
    rig.terminate();

    retire(&mut rig);
    rig.kill();
    rig.delete_state();
    rig.serve();
    assert_eq!(rig.hold("wamid.OPEN")["reason"], "suppressed");
}
