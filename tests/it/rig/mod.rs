//! A sandbox and a service of a test's own, on free ports and in a folder that goes when the rig does.
//!
//! The sandbox posts no statuses by itself here, so a test decides each outcome with [`Rig::conclude`],
//! or switches them on with [`Sandbox::post_statuses`].

pub mod bodies;
mod commands;
pub mod data;
mod feed;
pub mod http;
mod port;
mod process;
mod sandbox;
mod terminal;
mod wait;

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

pub use commands::{CommandOutput, holdover};
pub use nix::sys::signal::Signal;
pub use port::Port;
pub use process::Process;
pub use sandbox::{Sandbox, SentMessage};
use tempfile::TempDir;
pub use terminal::Terminal;
use toml::Table;
pub use wait::{until, until_eq};

pub const WABA: &str = "204810000000101";
pub const NUMBER: &str = "305920000000111";
pub const OTHER_NUMBER: &str = "305920000000222";
pub const APP_SECRET: &str = "example-app-secret";
pub const VERIFY_TOKEN: &str = "example-verify";
pub const GATEWAY_TOKEN: &str = "example-gateway";
pub const ACCESS_TOKEN: &str = "example-access";
/// The token of the business's own sender, which the sandbox also accepts.
pub const SENDER_TOKEN: &str = "example-sender";

/// A test harness: the real service in a temporary folder, with a sandbox as its Meta.
pub struct Rig {
    service: Option<Process>,
    pub meta: Sandbox,
    pub webhook: Port,
    pub gateway: Port,
    config: Table,
    dir: TempDir,
}

impl Rig {
    /// Starts the sandbox and the service.
    pub fn start() -> Self {
        Self::with("")
    }

    /// Starts the sandbox and the service, with these lines of TOML laid over the usual config.
    pub fn with(overrides: &str) -> Self {
        let mut rig = Self::stopped();
        rig.configure(overrides);
        rig.serve();
        rig
    }

    /// Starts the sandbox and writes the config, but starts no service yet.
    pub fn stopped() -> Self {
        let dir = tempfile::Builder::new().prefix("holdover-").tempdir().unwrap();
        let webhook = Port::reserve();
        let gateway = Port::reserve();
        let meta = Sandbox::start(dir.path(), &webhook.url("/webhook"), &gateway.url(""));
        let folder = dir.path().display();
        let base_url = &meta.url;
        let config = format!(
            r#"
            data_dir = "{folder}/data"
            socket = "{folder}/holdover.sock"
            [webhook]
            listen = "{webhook}"
            app_secret = "{APP_SECRET}"
            verify_token = "{VERIFY_TOKEN}"
            [gateway]
            listen = "{gateway}"
            token = "{GATEWAY_TOKEN}"
            [meta]
            base_url = "{base_url}"
            api_version = "v25.0"
            access_token = "{ACCESS_TOKEN}"
            waba_ids = ["{WABA}"]
            [policy]
            timezone = "Asia/Kolkata"
            quiet_hours = ""
            send_rate = 1000
            [pricing]
            currency = "INR"
            "#
        );
        let mut rig = Self { service: None, meta, webhook, gateway, config: Table::new(), dir };
        rig.configure(&config);
        rig
    }

    /// Lays these lines of TOML, such as `gateway.guard = true`, over the config file.
    pub fn configure(&mut self, overrides: &str) {
        overlay(&mut self.config, overrides.parse().expect("overrides are TOML"));
        let path = self.file("config.toml", self.config.to_string());
        fs::set_permissions(path, fs::Permissions::from_mode(0o600)).unwrap();
    }

    /// Takes a key out of the config file.
    pub fn unset(&mut self, section: &str, key: &str) {
        self.config[section].as_table_mut().unwrap().remove(key);
        self.configure("");
    }

    /// Takes the listeners and every secret out of the config file.
    pub fn keep_to_files(&mut self) {
        self.config.retain(|section, _| !["webhook", "gateway"].contains(&section));
        self.unset("meta", "access_token");
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn config_path(&self) -> PathBuf {
        self.dir().join("config.toml")
    }

    /// Writes a file in the rig's folder and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.dir().join(name);
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// Starts the service and waits until it answers.
    pub fn serve(&mut self) {
        assert!(self.service.is_none(), "the service is already running");
        let log = fs::File::options().create(true).append(true).open(self.dir().join("service.log")).unwrap();
        let mut service =
            Process::spawn(self.command(&["serve"]).stdout(log.try_clone().unwrap()).stderr(log));
        until("the service to start", || {
            assert!(service.is_running(), "the service exited");
            let listens = |section, port: &Port| !self.config.contains_key(section) || port.is_open();
            listens("webhook", &self.webhook)
                && listens("gateway", &self.gateway)
                && self.run(&["status"]).code != 3
        });
        self.service = Some(service);
    }

    /// Ends the service with SIGKILL.
    pub fn kill(&mut self) {
        self.service.take().expect("the service is running");
    }

    pub fn kill_and_restart(&mut self) {
        self.kill();
        self.serve();
    }

    /// Sends SIGTERM and returns the exit code.
    pub fn terminate(&mut self) -> Option<i32> {
        self.signal(Signal::SIGTERM);
        self.service.take().unwrap().exit_code()
    }

    pub fn signal(&self, signal: Signal) {
        self.service.as_ref().expect("the service is running").signal(signal);
    }

    pub fn pid(&self) -> Option<u32> {
        self.service.as_ref().map(Process::id)
    }

    /// Returns all that the service has printed, across restarts.
    pub fn log(&self) -> String {
        fs::read_to_string(self.dir().join("service.log")).unwrap_or_default()
    }

    /// Returns whether this text is in the service's log, or anywhere in its data.
    pub fn has_written(&self, text: &str) -> bool {
        self.log().contains(text) || holds_text(&self.dir().join("data"), text)
    }
}

fn holds_text(path: &Path, text: &str) -> bool {
    match path.read_dir() {
        Ok(entries) => entries.flatten().any(|entry| holds_text(&entry.path(), text)),
        Err(_) => fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some()),
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("The service's log ends:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}

fn overlay(table: &mut Table, overrides: Table) {
    for (key, value) in overrides {
        match (table.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(value)) => overlay(inner, value),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}
