//! Files that are deleted or damaged.

use std::{fs, os::unix::fs::PermissionsExt};

use super::{busy_service, fill_a_segment, forget_a_stranger};
use crate::rig::{
    Rig,
    bodies::{self, ASHA, RAVI},
    data::{self, SNAPSHOT_HEADER},
    until,
};

#[test]
fn a_deleted_state_is_rebuilt_to_the_same_answers_and_nothing_is_sent_again() {
    let mut rig = busy_service(50);
    let before = rig.answers();
    rig.kill();
    rig.delete_state();
    rig.run(&["verify"]).exits(1).says("the state folder is missing");
    rig.serve();
    assert_eq!(rig.answers(), before);
    assert_eq!(rig.status()["sending"], "paused");
    assert!(rig.log().contains("rebuilding the state"));
    rig.verify();
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_recipients(), [ASHA]);
}

#[test]
fn a_rebuild_shows_its_progress_and_takes_webhooks_meanwhile() {
    let mut rig = busy_service(6000);
    rig.kill();
    rig.delete_state();
    rig.serve();
    rig.post(&bodies::reply(&bodies::phone(0), "STOP"));
    until("the status to show progress", || rig.problems("rebuilding").concat().contains("%)"));
    rig.expect("wamid.0", "blocked");
}

#[test]
fn however_sleds_files_are_damaged_the_answers_stay_the_same() {
    let rounds: u32 = std::env::var("HOLDOVER_DAMAGES").map_or(6, |count| count.parse().expect("a number"));
    let mut rig = busy_service(600);
    let before = rig.answers();
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..rounds {
        rig.terminate();
        let files =
            if round % 6 == 5 { data::files_in(&rig.data("state")) } else { vec![rig.data("state/db")] };
        for file in files {
            data::edit(&file, |bytes| {
                let used = bytes.iter().rposition(|byte| *byte != 0).unwrap_or(0) + 1;
                let at = random.usize(..used);
                match round % 6 {
                    0 => bytes.truncate(at),
                    1 => bytes[at] ^= 0x40,
                    2 => {
                        for _ in 0..50 {
                            bytes[random.usize(..used)] ^= 0xff;
                        }
                    }
                    3 => bytes[at..used.min(at + 4096)].fill(0),
                    4 => bytes.clear(),
                    _ => random.fill(bytes),
                }
            });
        }
        rig.serve();
        assert_eq!(rig.answers(), before, "round {round}");
    }
    rig.verify();
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_recipients(), [ASHA]);
}

#[test]
fn a_block_that_sled_lost_without_a_word_is_noticed() {
    let mut rig = busy_service(3);
    let before = rig.answers();
    rig.terminate();
    let db = sled::open(rig.data("state")).unwrap();
    db.pop_max().unwrap().unwrap();
    db.flush().unwrap();
    drop(db);
    rig.run(&["verify"]).exits(1).says("fail their checksum");
    rig.serve();
    assert_eq!(rig.answers(), before);
}

#[test]
fn verify_finds_a_state_that_disagrees_with_the_journal() {
    let mut rig = busy_service(3);
    rig.terminate();
    rig.verify();
    let segment = &rig.segments()[0];
    let mut records = data::read_segment(segment);
    let stop = records.iter_mut().find(|record| record.body.starts_with(b"{\"suppressed")).unwrap();
    stop.body = b"\"tick\"".into();
    data::write_segment(segment, &records);
    rig.run(&["verify"]).exits(1).says("in its suppressed table (1 rows against 0)");
    rig.serve();
    assert_eq!(rig.run(&["verify", "--json"]).exits(1).summary()["ok"], false);
}

#[test]
fn damage_in_the_middle_of_the_journal_halts_sending_and_webhooks_are_still_taken() {
    let mut rig = busy_service(1);
    rig.terminate();
    data::spoil(&rig.segments()[0], "STOP");
    rig.serve();
    rig.expect_halt("damaged");
    rig.run(&["verify"]).exits(1).says("are unreadable");
    rig.approve(&["wamid.0"]).ok();
    rig.cap("wamid.LATER", &bodies::phone(9));
    assert_eq!(rig.hold("wamid.0")["reason"], "halted");
    assert_eq!(rig.meta.sends().len(), 1);
}

#[test]
fn records_that_a_rebuild_cannot_read_make_every_open_hold_unknown() {
    let mut rig = busy_service(1);
    rig.terminate();
    data::spoil(&rig.segments()[0], "{\"intents");
    rig.delete_state();
    rig.serve();
    rig.expect_halt("are unreadable");
    assert_eq!(rig.hold("wamid.ASHA")["state"], "unknown");
    rig.run(&["resume"]).ok();
    rig.approve(&["wamid.ASHA"]).exits(1);
    assert_eq!(rig.meta.sends().len(), 1);
}

/// Cuts the journal before the first record with this text, and leaves only the state to know of it.
fn lose_the_tail_from(rig: &mut Rig, text: &str) {
    rig.terminate();
    let segment = &rig.segments()[0];
    let mut records = data::read_segment(segment);
    let first_lost = records.iter().position(|record| String::from_utf8_lossy(&record.body).contains(text));
    records.truncate(first_lost.unwrap());
    data::write_segment(segment, &records);
    fs::remove_file(rig.data("heartbeat.json")).unwrap();
}

#[test]
fn an_acknowledged_tail_that_is_lost_is_not_taken_for_a_torn_one() {
    let mut rig = busy_service(1);
    lose_the_tail_from(&mut rig, "{\"intents");
    fs::remove_file(rig.data("state/reached.json")).unwrap();
    rig.serve();
    rig.expect_halt("are unreadable");
    rig.expect("wamid.ASHA", "unknown");
    assert_eq!(rig.meta.sends().len(), 1);
}

#[test]
fn an_opt_out_in_a_lost_tail_lives_on_in_the_state_and_through_a_rebuild() {
    let mut rig = busy_service(1);
    lose_the_tail_from(&mut rig, "STOP");
    rig.serve();
    rig.expect_halt("but had reached");
    // More may have been lost than the state had seen.
    rig.expect("wamid.0", "unknown");
    until("the scrub's snapshot", || rig.data("snapshot").exists());
    rig.terminate();
    rig.delete_state();
    rig.serve();
    assert_eq!(rig.run(&["person", &format!("+{RAVI}"), "--json"]).ok().summary()["opted_out"], true);
    assert_eq!(rig.meta.sends().len(), 1);
}

#[test]
fn the_scrub_finds_damage_that_nothing_reads_and_halts_once_for_it() {
    let mut rig = busy_service(3);
    fill_a_segment(&rig);
    fill_a_segment(&rig);
    until("closed segments to be compressed", || rig.segments()[1].extension().unwrap() == "zst");
    let before = rig.answers();
    rig.terminate();
    let segments = rig.segments();
    let damage =
        |segment, text| data::spoil(&data::write_segment(segment, &data::read_segment(segment)), text);
    damage(&segments[1], "xxxx");
    rig.serve();
    rig.expect_halt("are unreadable");
    until("the damage to be noted", || rig.data("damage.json").exists());
    rig.run(&["resume"]).ok();
    rig.terminate();

    // The scrub reads newest first, so it has passed the known damage when it finds this.
    damage(&segments[0], "STOP");
    rig.serve();
    rig.expect_halt("are unreadable");
    until("both to be noted", || {
        fs::read_to_string(rig.data("damage.json")).unwrap().matches("start").count() == 2
    });
    assert_eq!(rig.log().matches("sending is halted").count(), 2);

    rig.kill();
    rig.delete_state();
    rig.serve();
    assert_eq!(rig.answers(), before, "the scrub's snapshot stands in for the damaged records");
}

#[test]
fn a_damaged_snapshot_halts_sending_and_is_replaced_from_a_sound_state() {
    let mut rig = busy_service(3);
    forget_a_stranger(&rig);
    let before = rig.answers();
    rig.terminate();
    data::edit(&rig.data("snapshot"), |bytes| bytes[SNAPSHOT_HEADER + 40] ^= 1);
    rig.run(&["verify"]).exits(1).says("the snapshot is damaged");
    rig.serve();
    rig.expect_halt("the snapshot is damaged");
    assert_eq!(rig.answers(), before);
    rig.verify();
}

#[test]
fn with_the_state_and_the_snapshot_both_lost_nothing_can_be_sent() {
    for delete in [true, false] {
        let mut rig = busy_service(1);
        forget_a_stranger(&rig);
        rig.terminate();
        rig.delete_state();
        data::edit(&rig.data("snapshot"), |bytes| bytes.truncate(bytes.len() / 2));
        if delete {
            fs::remove_file(rig.data("snapshot")).unwrap();
        }
        rig.serve();
        rig.expect_halt("snapshot");
        rig.expect("wamid.0", "unknown");
    }
}

#[test]
fn every_file_is_for_the_services_user_alone() {
    let mut rig = busy_service(3);
    let check = |rig: &Rig| {
        let files = data::files_in(&rig.data(""));
        assert!(files.contains(&rig.data("state/db")));
        for path in files.iter().flat_map(|file| [file.as_path(), file.parent().unwrap()]) {
            let mode = fs::metadata(path).map_or(0, |found| found.permissions().mode());
            assert_eq!(mode & 0o077, 0, "{path:?}");
        }
    };
    check(&rig);
    forget_a_stranger(&rig);
    rig.terminate();
    check(&rig);
}
