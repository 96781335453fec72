//! A disk with no room: a small tmpfs where we may mount one, and else a limit on file size.

use std::{fs, io::Write, path::PathBuf, process::Command};

use crate::rig::{
    CommandOutput, Rig,
    bodies::{self, ASHA, CAPPED, DUE},
    holdover, http, until, until_eq,
};

struct SmallDisk {
    mounted: Option<PathBuf>,
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

impl SmallDisk {
    fn under(rig: &Rig) -> Self {
        let path = rig.data("");
        fs::create_dir(&path).unwrap();
        let mounted =
            succeeds(Command::new("mount").args(["-t", "tmpfs", "-o", "size=16m", "tmpfs"]).arg(&path));
        Self { mounted: mounted.then_some(path) }
    }

    fn set_full(&self, rig: &Rig, full: bool) {
        match &self.mounted {
            Some(path) if full => {
                let mut ballast =
                    fs::File::options().create(true).append(true).open(path.join("ballast")).unwrap();
                while ballast.write_all(&[1; 4096]).is_ok() {}
            }
            Some(path) => fs::remove_file(path.join("ballast")).unwrap(),
            None => {
                let limit = if full { "--fsize=1:" } else { "--fsize=unlimited:" };
                assert!(rig.pid().is_none_or(|pid| succeeds(Command::new("prlimit").args([
                    limit,
                    "--pid",
                    &pid.to_string()
                ]))));
            }
        }
    }

    /// `serve`, to its end, on the full disk.
    fn serve(&self, rig: &Rig) -> CommandOutput {
        let mut command = holdover(rig.dir());
        if self.mounted.is_none() {
            command = Command::new("prlimit");
            command.args(["--fsize=1:", env!("CARGO_BIN_EXE_holdover")]);
        }
        CommandOutput::of(command.arg("serve").arg("--config").arg(rig.config_path()))
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        if let Some(path) = &self.mounted {
            _ = succeeds(Command::new("umount").arg("--lazy").arg(path));
        }
    }
}

/// Posts caps until one is refused, and gives how many were taken, with the refused body.
fn cap_until_refused(rig: &Rig) -> (usize, String) {
    let body = |n: usize| {
        bodies::statuses(&[bodies::failure(&format!("wamid.F{n}"), &bodies::phone(100 + n), CAPPED, DUE)])
    };
    let mut bodies = (0..1000).map(|n| (n, body(n).to_string()));
    let refused = bodies.find(|(_, body)| rig.post_bytes(body.clone()).status != 200).expect("a refusal");
    assert_eq!(rig.post_bytes(refused.1.clone()).status, 503);
    refused
}

#[test]
fn a_full_disk_gets_503_stops_sending_and_recovers_with_nothing_lost() {
    let mut rig = Rig::stopped();
    let disk = SmallDisk::under(&rig);
    rig.serve();
    rig.cap("wamid.ASHA", ASHA);
    rig.run(&["pause"]).ok();
    rig.approve(&["wamid.ASHA"]).ok();

    disk.set_full(&rig, true);
    let (taken, refused) = cap_until_refused(&rig);
    let large = bodies::send("wamid.NEW", &bodies::phone(1)).to_string() + "\n";
    assert_eq!(rig.post_sends(large.repeat(20)).status, 503);
    until_eq("the health check", 503, || {
        rig.post_bytes(refused.clone());
        http::get(&rig.gateway.url("/healthz")).status
    });
    until("the status to say why", || {
        rig.post_bytes(refused.clone());
        !rig.problems("storage_failing").is_empty()
    });
    assert_eq!(rig.meta.sends(), []);

    disk.set_full(&rig, false);
    rig.post_bytes(refused).ok();
    until("recovery", || rig.run(&["held"]).code == 0 && rig.problems("storage_failing").is_empty());
    assert_eq!(rig.holds().len(), 1 + taken + 1);
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_recipients(), [ASHA]);
    rig.verify();
}

#[test]
fn the_gateway_keeps_passing_sends_on_a_full_disk_and_counts_them() {
    let mut rig = Rig::stopped();
    let disk = SmallDisk::under(&rig);
    rig.serve();
    disk.set_full(&rig, true);
    cap_until_refused(&rig);
    // A small record may still fit where a larger one did not.
    let mut passed = 0;
    until("a send to go unrecorded", || {
        passed += 1;
        assert_eq!(crate::gateway::through(&rig, &bodies::offer(&bodies::phone(passed))).status, 200);
        rig.status()["unrecorded"].as_u64() > Some(0)
    });
    assert_eq!(rig.meta.sends().len(), passed);
    disk.set_full(&rig, false);
}

#[test]
fn a_due_retry_does_not_leave_while_its_intent_cannot_be_stored() {
    let mut rig = Rig::stopped();
    let disk = SmallDisk::under(&rig);
    rig.configure("policy.send_rate = 1");
    rig.serve();
    let phones = rig.cap_crowd(60);
    rig.approve(&["--all"]).ok();
    rig.meta.await_sends(1);
    disk.set_full(&rig, true);
    cap_until_refused(&rig);
    rig.kill();

    disk.set_full(&rig, false);
    rig.configure("policy.send_rate = 1000");
    rig.serve();
    rig.holds();
    rig.run(&["resume"]).ok();
    let mut sent = rig.settled_recipients();
    let count = sent.len();
    sent.dedup();
    assert_eq!(sent.len(), count, "someone got two");
    assert!(sent.iter().all(|phone| phones.contains(phone)));
    rig.verify();
}

#[test]
fn a_batch_stands_still_on_a_full_disk_and_goes_on_by_itself_once_there_is_room() {
    let mut rig = Rig::stopped();
    let disk = SmallDisk::under(&rig);
    rig.configure("policy.send_rate = 2");
    rig.serve();
    rig.cap_crowd(45);
    rig.approve(&["--all"]).ok();
    rig.meta.await_sends(1);
    disk.set_full(&rig, true);
    // Smaller than an intent, so that none fits in what is left of the last block.
    until("the smallest post to be refused", || rig.post_bytes("{}".to_owned()).status == 503);
    let sends_after_seconds = |seconds| {
        for _ in 0..seconds {
            let before = rig.status()["now"].take();
            until("the service's clock to move", || rig.status()["now"] != before);
        }
        rig.meta.sends().len()
    };
    let stopped_at = sends_after_seconds(2);
    assert_eq!(sends_after_seconds(3), stopped_at);

    disk.set_full(&rig, false);
    // Had the state been saving just then, it would be rebuilt, and that waits for `resume`.
    until("sending to go on", || rig.meta.sends().len() > stopped_at || rig.log().contains("rebuilding"));
}

#[test]
fn starting_on_a_full_disk_says_so_and_harms_nothing() {
    let mut rig = Rig::stopped();
    let disk = SmallDisk::under(&rig);
    rig.serve();
    rig.cap("wamid.ASHA", ASHA);
    disk.set_full(&rig, true);
    let (taken, _) = cap_until_refused(&rig);
    rig.kill();
    disk.set_full(&rig, true);
    disk.serve(&rig).exits(1).says("make room on the disk");

    disk.set_full(&rig, false);
    rig.serve();
    assert_eq!(rig.holds().len(), 1 + taken);
    rig.verify();
}

#[test]
fn forget_does_not_begin_without_room_for_its_replay_and_says_so() {
    let mut rig = Rig::stopped();
    let disk = SmallDisk::under(&rig);
    let Some(folder) = &disk.mounted else { return };
    rig.serve();
    rig.cap_crowd(2000);
    rig.terminate();
    rig.serve();
    rig.hold("wamid.0");
    disk.set_full(&rig, true);
    let ballast = fs::File::options().write(true).open(folder.join("ballast")).unwrap();
    ballast.set_len(ballast.metadata().unwrap().len() - (128 << 10)).unwrap();

    rig.run(&["forget", "--yes", &format!("+{}", bodies::phone(0))]).exits(1).says("MB is free");
    until("the problem", || !rig.problems("maintenance_failing").is_empty());
    rig.post(&bodies::reply(ASHA, "still taken"));
}
