//! Child processes that cannot outlive the tests.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;

use super::until;

/// A child process, which is killed when this is dropped.
pub struct Process {
    child: Child,
    /// Kills the child once its pipe from us closes, which covers our being killed with no drop.
    watchdog: Child,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.spawn().expect("the binary starts");
        let watchdog = Command::new("sh")
            .args(["-c", "read -r line; kill -9 $0", &child.id().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .expect("sh starts");
        Self { child, watchdog }
    }

    /// Starts a command that says where it is on its first line, as JSON.
    pub fn announced(command: &mut Command) -> (Self, Value) {
        let mut process = Self::spawn(command.arg("--json").stdout(Stdio::piped()));
        let mut line = String::new();
        BufReader::new(process.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let said = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{command:?} began with {line:?}"));
        (process, said)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }

    /// Waits for the process to end. There is no code if a signal ended it.
    pub fn exit_code(mut self) -> Option<i32> {
        until("the process to end", || !self.is_running());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        for process in [&mut self.watchdog, &mut self.child] {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
