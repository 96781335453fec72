//! Data that another release wrote: an older one, or a newer one.

use std::{fs, path::Path};

use serde_json::json;

use super::{busy_service, fill_a_segment, forget_a_stranger};
use crate::rig::{
    Rig,
    bodies::{self, ASHA, RAVI},
    data::{self, Record},
    until,
};

const FACT: u8 = 16;

/// Adds a record to the end of one of the stopped service's segments.
fn append(segment: &Path, kind: u8, body: &str) {
    let mut records = data::read_segment(segment);
    let last = records.last().unwrap();
    records.push(Record { number: last.number + 1, kind, at: last.at, note: Vec::new(), body: body.into() });
    data::write_segment(segment, &records);
}

#[test]
fn an_upgrade_keeps_every_answer_needs_no_resume_and_sends_only_what_was_still_approved() {
    let mut rig = busy_service(3);
    forget_a_stranger(&rig);
    rig.run(&["pause"]).ok();
    rig.approve(&["wamid.0", "wamid.1", "wamid.2"]).ok();
    rig.run(&["cancel", "wamid.1"]).ok();
    rig.post(&bodies::reply(&bodies::phone(2), "STOP"));
    rig.post(&bodies::reply(&bodies::phone(2), "START"));
    let before = rig.answers();
    rig.terminate();

    rig.disown_state();
    rig.run(&["verify"]).ok();
    rig.serve();
    assert_eq!(rig.answers(), before);
    assert_eq!(rig.status()["sending"], "paused", "a person's pause outlasts the upgrade");
    rig.run(&["resume"]).ok();
    rig.expect("wamid.0", "sent");
    rig.terminate();

    rig.disown_state();
    rig.serve();
    assert_eq!(rig.settled_recipients(), [bodies::phone(0).as_str(), ASHA]);
    assert_eq!(rig.status()["sending"], "running");
    assert!(rig.log().contains("another release wrote the state"));
    rig.verify();
}

#[test]
fn an_upgrade_takes_webhooks_meanwhile_and_survives_a_kill_at_each_step() {
    let mut rig = busy_service(3000);
    forget_a_stranger(&rig);
    rig.terminate();
    let steps: [fn(&Rig) -> bool; 3] =
        [|_| true, |rig| rig.data("renew.json").exists(), |rig| !rig.data("renew.json").exists()];
    rig.disown_state();
    for (step, is_reached) in steps.into_iter().enumerate() {
        rig.serve();
        rig.post(&bodies::reply(&bodies::phone(step), "STOP"));
        // A quick machine may finish the upgrade before the step is seen.
        until("the step", || is_reached(&rig) || rig.log().contains("the state is rebuilt"));
        rig.kill();
    }
    rig.serve();
    for step in 0..steps.len() {
        rig.expect(&format!("wamid.{step}"), "blocked");
    }
    assert_eq!(rig.status()["sending"], "running");
    assert_eq!(rig.settled_recipients(), [ASHA]);
    rig.verify();
}

#[test]
fn an_upgrade_never_deletes_the_only_copy_of_an_opt_out() {
    let mut rig = busy_service(1);
    fill_a_segment(&rig);
    rig.terminate();
    let first = &rig.segments()[0];
    let mut records = data::read_segment(first);
    records.retain(|record| {
        !String::from_utf8_lossy(&record.body).contains("STOP") && !record.body.starts_with(b"{\"stop_read")
    });
    data::write_segment(first, &records);
    rig.disown_state();

    rig.serve();
    until("the refusal", || rig.problems("storage_failing").concat().contains("Run that release"));
    rig.post(&bodies::reply(RAVI, "hello"));
    rig.terminate();
    let manifest = sled::open(rig.data("state")).unwrap().get([0]).unwrap().unwrap();
    assert!(String::from_utf8_lossy(&manifest).contains("another"));
}

#[test]
fn a_folder_of_format_1_opens_and_its_old_segments_are_left_as_they_are() {
    let mut rig = Rig::stopped();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-1/data");
    fs::create_dir_all(rig.data("journal")).unwrap();
    for file in data::files_in(&fixture) {
        fs::write(rig.data("").join(file.strip_prefix(&fixture).unwrap()), fs::read(&file).unwrap()).unwrap();
    }
    rig.configure("storage.retention_days = 3650");
    rig.serve();
    assert_eq!(rig.rows(&["person", "+919000000108"])[0]["opted_out"], true);
    assert_eq!(rig.hold("wamid.2")["state"], "recovered");
    rig.verify();
    rig.terminate();
    let formats: Vec<u8> = rig.segments().iter().map(|segment| data::plain_bytes(segment)[11]).collect();
    assert_eq!(formats, [1, 1, 2], "the release of format 1 refuses a journal that ends in format 2");
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let mut rig = busy_service(1);
    forget_a_stranger(&rig);
    rig.terminate();
    for (file, version_end) in
        [(rig.data("snapshot"), 15), (rig.data("snapshot"), 11), (rig.segments().pop().unwrap(), 11)]
    {
        let original = fs::read(&file).unwrap();
        data::edit(&file, |bytes| {
            bytes[version_end] += 1;
            if bytes.starts_with(b"HOLDSNAP") {
                let crc = crc32fast::hash(&bytes[..24]);
                bytes[24..28].copy_from_slice(&crc.to_be_bytes());
            }
        });
        let newer = fs::read(&file).unwrap();
        rig.run(&["serve"]).exits(1).says("run the newer release");
        rig.run(&["verify"]).exits(1).says("run the newer release");
        assert_eq!(fs::read(&file).unwrap(), newer);
        fs::write(&file, original).unwrap();
    }
}

#[test]
fn a_newer_kind_of_record_or_fact_is_refused_as_newer_and_never_taken_for_damage() {
    let mut rig = busy_service(1);
    rig.terminate();
    let segment = rig.segments().pop().unwrap();
    let original = fs::read(&segment).unwrap();
    let newer_field = json!({"paused": {"by": {"user": "oncall", "name": null}, "campaign": "diwali"}});
    for (kind, body) in
        [(99, "{}".to_owned()), (FACT, json!({"rewound": {}}).to_string()), (FACT, newer_field.to_string())]
    {
        append(&segment, kind, &body);
        let newer = fs::read(&segment).unwrap();
        rig.run(&["serve"]).exits(1).says("run the newer release");
        assert_eq!(fs::read(&segment).unwrap(), newer);
        fs::write(&segment, &original).unwrap();
    }
}

#[test]
fn a_newer_fact_in_an_earlier_segment_stops_sending_and_marks_nothing_unknown() {
    let mut rig = busy_service(1);
    fill_a_segment(&rig);
    let before = rig.answers();
    rig.terminate();
    let first = rig.segments()[0].clone();
    let original = data::read_segment(&first);
    let mut records = data::read_segment(&first);
    records.iter_mut().find(|record| record.body == b"\"started\"").unwrap().body = b"\"rewound\"".into();
    data::write_segment(&first, &records);
    rig.disown_state();

    rig.serve();
    until("the refusal", || rig.problems("storage_failing").concat().contains("Run the newer release"));
    rig.terminate();
    data::write_segment(&rig.segments()[0], &original);
    rig.serve();
    assert_eq!(rig.answers(), before);
    assert_eq!(rig.status()["sending"], "running");
}

#[test]
fn going_back_after_a_newer_release_added_a_policy_key_loses_nothing() {
    let mut rig = busy_service(1);
    let before = rig.answers();
    rig.terminate();
    let policy = json!({"policy": {"quiet_hours": "", "a_key_from_the_future": 1}});
    append(&rig.segments().pop().unwrap(), FACT, &policy.to_string());
    rig.disown_state();
    rig.serve();
    assert_eq!(rig.answers(), before);
    assert_eq!(rig.status()["sending"], "running");
}
