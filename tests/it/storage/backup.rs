//! `backup` and `restore`.

use std::{fs, os::unix::fs::PermissionsExt, thread};

use super::{busy_service, fill_a_segment};
use crate::rig::{
    Rig,
    bodies::{self, CAPPED, DUE},
    data, until,
};

#[test]
fn a_restore_allows_nothing_that_may_have_been_sent_since() {
    let mut rig = busy_service(2);
    rig.run(&["pause"]).ok();
    rig.approve(&["wamid.0"]).ok();
    rig.run(&["backup", "copy"]).ok();
    assert_eq!(fs::metadata(rig.dir().join("copy")).unwrap().permissions().mode() & 0o777, 0o600);
    rig.run(&["backup", "copy"]).exits(2).says("already exists");
    rig.run(&["resume"]).ok();
    rig.approve(&["wamid.1"]).ok();
    rig.meta.await_sends(3);

    rig.run(&["restore", "copy", "--replace"]).exits(1).says("stop it first");
    rig.terminate();
    rig.run(&["restore", "copy"]).exits(1).says("--replace");
    let journal = fs::read(&rig.segments()[0]).unwrap();
    let kept =
        rig.run(&["restore", "copy", "--replace", "--json"]).ok().says("opt-outs").summary()["kept_in"]
            .take();
    let kept = data::files_in(&rig.data("").join(kept.as_str().unwrap()).join("journal"));
    assert_eq!(fs::read(&kept[0]).unwrap(), journal);
    rig.verify();

    rig.serve();
    rig.run(&["resume"]).ok();
    let states = ["wamid.0", "wamid.1", "wamid.ASHA", "wamid.RAVI"].map(|id| rig.hold(id)["state"].take());
    assert_eq!(states, ["unknown", "unknown", "sent", "unknown"]);
    rig.approve(&["--all"]).exits(1);
    rig.run(&["audit"]).ok().says("restored from a backup");

    // A cap from the lost stretch may have had its retry there.
    rig.cap("wamid.LATE", &bodies::phone(7));
    rig.expect("wamid.LATE", "unknown");
    rig.run(&["status"]).says("no retry leaves before");
    assert_eq!(rig.meta.sends().len(), 3);
    rig.verify();
}

#[test]
fn a_backup_under_load_holds_all_that_was_acknowledged_before_it() {
    let rig = busy_service(0);
    rig.run(&["forget", "--yes", "+919811111111"]).ok();
    let cap =
        |n: usize| rig.statuses(&[bodies::failure(&format!("wamid.{n}"), &bodies::phone(n), CAPPED, DUE)]);
    for n in 0..20 {
        cap(n);
    }
    fill_a_segment(&rig);
    thread::scope(|scope| {
        let backup = scope.spawn(|| rig.run(&["backup", "copy"]).ok());
        for n in (20..).take_while(|_| !backup.is_finished()) {
            cap(n);
        }
    });

    let mut elsewhere = Rig::stopped();
    elsewhere.run(&["restore", rig.dir().join("copy").to_str().unwrap()]).ok();
    elsewhere.serve();
    let holds = elsewhere.holds();
    assert!((0..20).all(|n| holds.contains_key(&format!("wamid.{n}"))));
    assert_eq!(elsewhere.answers()["suppressed"], rig.answers()["suppressed"]);
    assert_eq!(elsewhere.problems("halted"), [""; 0]);
    elsewhere.verify();
}

#[test]
fn a_bad_backup_changes_nothing() {
    let mut rig = busy_service(1);
    let before = rig.answers();
    rig.terminate();
    rig.run(&["backup", "copy"]).ok();
    data::spoil(&rig.dir().join("copy"), "STOP");
    rig.run(&["restore", "copy", "--replace"]).exits(2).says("is damaged");
    rig.run(&["restore", "config.toml", "--replace"])
        .exits(2)
        .says("not a file that `holdover backup` wrote");
    rig.run(&["restore", "absent", "--replace"]).exits(2).says("cannot read absent");
    rig.serve();
    assert_eq!(rig.answers(), before);
}

#[test]
fn the_service_does_not_start_on_half_a_restore() {
    let mut rig = busy_service(1);
    rig.terminate();
    rig.run(&["backup", "copy"]).ok();
    fs::write(rig.data("restoring"), "").unwrap();
    fs::remove_dir_all(rig.data("journal")).unwrap();
    rig.run(&["serve"]).exits(1).says("was interrupted");
    rig.run(&["restore", "copy", "--replace"]).ok();
    rig.serve();
    assert_eq!(rig.holds().len(), 3);
}

#[test]
fn what_a_stopped_restore_had_unpacked_goes_at_the_next_start() {
    let mut rig = busy_service(1);
    rig.terminate();
    fs::create_dir(rig.data("unpacking")).unwrap();
    fs::write(rig.data("unpacking/snapshot"), "people").unwrap();
    rig.serve();
    assert!(!rig.data("unpacking").exists());
}

#[test]
fn a_forward_target_that_was_behind_gets_what_it_is_owed_after_a_restore() {
    let mut rig = Rig::stopped();
    rig.configure(&format!("webhook.forward_to = [{:?}]", rig.meta.sink_url("copy")));
    rig.meta.set_sink_down("copy", true);
    rig.serve();
    rig.post(&bodies::reply(bodies::RAVI, "STOP"));
    rig.run(&["backup", "copy"]).ok();
    rig.terminate();
    rig.run(&["restore", "copy", "--replace"]).ok();
    rig.meta.set_sink_down("copy", false);
    rig.serve();
    until("the STOP to be forwarded", || rig.meta.sink("copy").len() == 1);
}

#[test]
fn a_damaged_snapshot_is_not_backed_up_as_if_it_were_sound() {
    let mut rig = busy_service(1);
    rig.run(&["forget", "--yes", "+919811111111"]).ok();
    rig.terminate();
    data::edit(&rig.data("snapshot"), |bytes| bytes.truncate(bytes.len() - 9));
    rig.run(&["backup", "copy"]).exits(1).says("no backup was made");
    assert!(!rig.dir().join("copy").exists());
}
