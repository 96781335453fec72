//! `holdover demo`, without its console.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::{CommandOutput, Process, Signal, holdover, until, until_eq};

struct Demo {
    process: Process,
    socket: String,
    home: TempDir,
}

impl Demo {
    fn start() -> Self {
        let home = TempDir::new().unwrap();
        let (process, said) = Process::announced(holdover(home.path()).args(["demo", "--headless"]));
        Self { process, socket: said["socket"].as_str().unwrap().into(), home }
    }

    fn run(&self, command: &str) -> CommandOutput {
        CommandOutput::of(
            holdover(self.home.path()).args(command.split(' ')).args(["--socket", &self.socket]),
        )
    }

    fn report(&self, campaign: &str) -> Value {
        self.run(&format!("report --json --campaign {campaign}")).ok().summary()
    }
}

fn assert_leaves_nothing(process: Process, home: &TempDir, signal: Signal) {
    process.signal(signal);
    assert_eq!(process.exit_code(), Some(0));
    assert_eq!(home.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).next(), None);
}

#[test]
fn everything_that_the_demo_promises_happens() {
    let demo = Demo::start();
    let live_at_first = demo.report("winter_teas")["sent"].as_u64().unwrap();
    assert_eq!(demo.run("approve --campaign diwali --yes --json").ok().summary()["approved"], 1400);
    until("the retries to settle", || {
        let holds = demo.run("status --json").ok().summary()["holds"].take();
        holds["recovered"] == 900 && holds["capped_again"] == 500
    });
    let report = demo.report("diwali");
    let wanted = json!({
        "sent": 12_000, "delivered": 9_900, "capped": 1_400, "undeliverable": 700,
        "recovered": 900, "reached": 10_800, "cost": 9321.48, "currency": "INR",
    });
    for (key, value) in wanted.as_object().unwrap() {
        assert_eq!(&report[key], value, "{key}");
    }
    demo.run("report --campaign diwali").ok().says("10,800").says("₹9,321.48");

    demo.run("resend --campaign order_updates --template order_shipped --language en --var 1={name} --var 2={order_id} --yes").ok();
    until_eq("the order updates", 3, || demo.report("order_updates")["resent"].take());
    demo.run("templates audit").exits(1).says("plan_renewal");
    assert!(demo.report("winter_teas")["sent"].as_u64().unwrap() > live_at_first);
    assert_leaves_nothing(demo.process, &demo.home, Signal::SIGTERM);
}

#[test]
fn a_hang_up_while_it_starts_leaves_nothing_behind() {
    let home = TempDir::new().unwrap();
    let mut command = holdover(home.path());
    let quiet = std::process::Stdio::null;
    let process = Process::spawn(command.args(["demo", "--headless"]).stdout(quiet()).stderr(quiet()));
    until("its folder", || home.path().read_dir().unwrap().next().is_some());
    assert_leaves_nothing(process, &home, Signal::SIGHUP);
}
