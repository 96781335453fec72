//! Running commands as a script would.

use std::{
    collections::BTreeMap,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;

use super::{Rig, until_eq};

/// Prepares the binary, with `home` as its home, working and temporary folder, and an empty environment.
pub fn holdover(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_holdover"));
    command.env_clear().env("HOME", home).env("TMPDIR", home).current_dir(home).stdin(Stdio::null());
    command
}

/// What a command printed, and its exit code.
#[derive(Debug)]
pub struct CommandOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Runs the command to its end. A panic or a signal fails the test.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the binary starts");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Self { code: output.status.code().expect("an exit code"), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream has these words, in any letter case.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.to_lowercase().contains(&words.to_lowercase()), "no {words:?} in: {all}");
        self
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        self.stdout.lines().map(parse).collect()
    }

    /// Returns the last line of JSON.
    #[track_caller]
    pub fn summary(&self) -> Value {
        self.rows().pop().unwrap_or_else(|| panic!("nothing was printed: {self:?}"))
    }
}

impl Rig {
    /// Prepares the binary with these arguments and the rig's config.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = holdover(self.dir());
        command.args(args).arg("--config").arg(self.config_path());
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> CommandOutput {
        CommandOutput::of(&mut self.command(args))
    }

    /// Runs a command with `--json`. It must succeed.
    #[track_caller]
    pub fn rows(&self, args: &[&str]) -> Vec<Value> {
        CommandOutput::of(self.command(args).arg("--json")).ok().rows()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.rows(&["status"]).remove(0)
    }

    #[track_caller]
    pub fn report(&self, campaign: &str) -> Value {
        self.rows(&["report", "--campaign", campaign]).remove(0)
    }

    /// Returns the latest events, oldest first.
    #[track_caller]
    pub fn feed(&self) -> Vec<Value> {
        self.rows(&["tail", "--no-follow", "--lines", "1000"])
    }

    /// Runs `approve SELECTION --yes --json`.
    #[track_caller]
    pub fn approve(&self, selection: &[&str]) -> CommandOutput {
        CommandOutput::of(self.command(&["approve", "--yes", "--json"]).args(selection))
    }

    /// Re-sends as a two-variable template, filled with each send's `name` and `order_id`.
    #[track_caller]
    pub fn resend(&self, selection: &[&str], template: &str) -> CommandOutput {
        let mut command =
            self.command(&["resend", "--template", template, "--language", "en", "--yes", "--json"]);
        CommandOutput::of(command.args(selection).args(["--var", "1={name}", "--var", "2={order_id}"]))
    }

    /// Returns open and closed holds, by id.
    #[track_caller]
    pub fn holds(&self) -> BTreeMap<String, Value> {
        let rows =
            self.rows(&["held", "--state", "any"]).into_iter().filter(|row| row["campaign"] != "sentinel");
        rows.map(|row| (row["id"].as_str().unwrap().to_owned(), row)).collect()
    }

    #[track_caller]
    pub fn hold(&self, id: &str) -> Value {
        let mut holds = self.holds();
        holds.remove(id).unwrap_or_else(|| panic!("no hold {id} among {:?}", holds.keys()))
    }

    /// Waits for a hold to reach a state, and returns its row.
    #[track_caller]
    pub fn expect(&self, id: &str, state: &str) -> Value {
        let mut row = Value::Null;
        until_eq(id, state, || {
            row = self.holds().remove(id).unwrap_or_default();
            row["state"].clone()
        });
        row
    }
}
