//! The service under measurement, on a data folder that goes when it does.

use std::{
    fs,
    io::{Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        net::UnixStream,
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Options, Result, load,
    meta::Meta,
    process::{Process, Usage, until},
    traffic::{APP_SECRET, Festival, GATEWAY_TOKEN, WABA},
};

const PATIENCE: Duration = Duration::from_secs(600);

/// A running `holdover serve`, with its own stand-in for Meta.
pub struct Service {
    process: Process,
    pub meta: Meta,
    pub listeners: Listeners,
    pub binary: PathBuf,
    /// This is beside the build, since the system's temporary folder may be in memory, where a sync is free.
    pub dir: TempDir,
    /// A socket's path must be short.
    socket_dir: TempDir,
}

/// The addresses that a service listens on.
#[derive(Clone, Copy)]
pub struct Listeners {
    pub webhook: SocketAddr,
    pub gateway: SocketAddr,
}

impl Service {
    pub fn start(options: &Options, send_rate: u64) -> Result<Self> {
        Self::start_in_the_past(options, send_rate, 0)
    }

    /// Starts with the service's clock and the stand-in's set back. That needs Debian's `faketime`.
    pub fn start_in_the_past(options: &Options, send_rate: u64, seconds_ago: u64) -> Result<Self> {
        let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let socket_dir = tempfile::tempdir()?;
        let meta = Meta::start()?;
        let free = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let webhook = free[0].local_addr()?;
        let gateway = free[1].local_addr()?;
        drop(free);
        let socket = socket_dir.path().join("socket");
        let base = meta.address;
        // The stand-in posts no statuses, so a batch must not wait for those of its first slice.
        let config = format!(
            r#"
            data_dir = "data"
            socket = {socket:?}
            webhook = {{ listen = "{webhook}", app_secret = "{APP_SECRET}", verify_token = "example-verify" }}
            gateway = {{ listen = "{gateway}", token = "{GATEWAY_TOKEN}" }}
            meta = {{ base_url = "http://{base}", access_token = "example-access", waba_ids = ["{WABA}"] }}
            policy = {{ quiet_hours = "", send_rate = {send_rate}, first_slice_wait_seconds = 1 }}
            pricing.currency = "INR"
            log.level = "warn"
            "#
        );
        let path = dir.path().join("config.toml");
        fs::write(&path, config)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        let binary = options.binary.canonicalize()?;
        let mut serve = command(&binary, dir.path(), &["serve"]);
        if seconds_ago > 0 {
            let library =
                format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
            fs::metadata(&library).map_err(|_| "this scenario needs the package faketime")?;
            set_clock_back(dir.path(), &meta, seconds_ago)?;
            serve.env("LD_PRELOAD", library).env("FAKETIME_TIMESTAMP_FILE", dir.path().join("clock"));
            serve.env("FAKETIME_CACHE_DURATION", "1").env("DONT_FAKE_MONOTONIC", "1");
        }
        let process = Process::spawn(&mut serve)?;
        let service =
            Self { process, meta, listeners: Listeners { webhook, gateway }, binary, dir, socket_dir };
        until("the service to start", Duration::from_secs(20), || Ok(service.connect().ok()))?;
        service.settle()?;
        Ok(service)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        command(&self.binary, self.dir.path(), args)
    }

    /// Runs a command, and fails unless it succeeds.
    pub fn run(&self, args: &[&str]) -> Result {
        let output = self.command(args).stderr(Stdio::piped()).output()?;
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }

    /// Moves the clocks of a service that was started in the past, and waits until it has Meta's word for the time.
    pub fn move_clock(&self, seconds_ago: u64) -> Result {
        set_clock_back(self.dir.path(), &self.meta, seconds_ago)?;
        let wanted = Timestamp::now() - Duration::from_secs(seconds_ago + 60);
        until("the new time", PATIENCE, || {
            let status = self.connect()?.call("GetStatus", Value::Null)?;
            let now: Timestamp = status["now"].as_str().unwrap_or_default().parse()?;
            Ok((now > wanted && status["sending"] == "running").then_some(()))
        })
    }

    /// Returns the processor time that the service takes over some work, until that is applied.
    pub fn cost(&self, work: impl FnOnce() -> Result) -> Result<Duration> {
        self.settle()?;
        let before = self.usage().cpu();
        work()?;
        self.settle()?;
        Ok(self.usage().cpu() - before)
    }

    /// Kills the service with SIGKILL.
    pub fn kill(&mut self) -> Result {
        self.process.0.kill()?;
        Ok(self.process.0.wait().map(drop)?)
    }

    /// Returns before the new process is listening.
    pub fn start_again(&mut self) -> Result {
        self.process = Process::spawn(&mut self.command(&["serve"]))?;
        Ok(())
    }

    pub fn usage(&self) -> Usage {
        self.process.usage()
    }

    pub fn socket(&self) -> PathBuf {
        self.socket_dir.path().join("socket")
    }

    pub fn connect(&self) -> Result<Client> {
        let mut client = Client(UnixStream::connect(self.socket())?);
        client.0.set_read_timeout(Some(PATIENCE))?;
        client.exchange(&json!({"protocol": 1, "release": env!("CARGO_PKG_VERSION")}))?;
        Ok(client)
    }

    /// Counts the records that are acknowledged and not yet applied.
    pub fn backlog(&self) -> Result<u64> {
        let mut stream = TcpStream::connect(self.listeners.gateway)?;
        let mut answer = String::new();
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut answer)?;
        let body: Value = serde_json::from_str(answer.rsplit("\r\n\r\n").next().unwrap_or_default())?;
        body["backlog"].as_u64().ok_or_else(|| format!("/healthz answered {answer}").into())
    }

    /// Waits for a backlog of zero.
    pub fn settle(&self) -> Result {
        until("the backlog to clear", PATIENCE, || Ok((self.backlog()? == 0).then_some(())))
    }

    pub fn events(&self) -> Result<u64> {
        let status = self.connect()?.call("GetStatus", Value::Null)?;
        status["events"].as_u64().ok_or_else(|| format!("the status is {status}").into())
    }

    /// Fails unless the service counts exactly this many distinct events.
    pub fn expect_events(&self, expected: u64) -> Result {
        self.settle()?;
        let events = self.events()?;
        if events == expected { Ok(()) } else { Err(format!("{events} events, not {expected}").into()) }
    }

    /// Posts it all in batches, waits until it is applied, and gives the number of distinct statuses.
    pub fn fill(&self, festival: Festival) -> Result<u64> {
        let before = self.events()?;
        let mut festival = festival.in_batches();
        load::flood(&mut festival, 8)?;
        self.expect_events(before + festival.distinct)?;
        Ok(festival.distinct)
    }

    /// Returns the bytes of disk taken by a folder of the data directory.
    pub fn disk(&self, folder: &str) -> u64 {
        disk(&self.dir.path().join("data").join(folder))
    }
}

fn set_clock_back(dir: &Path, meta: &Meta, seconds: u64) -> Result {
    meta.set_clock_back(seconds);
    fs::write(dir.join("clock.new"), format!("-{seconds}\n"))?;
    Ok(fs::rename(dir.join("clock.new"), dir.join("clock"))?)
}

fn command(binary: &Path, dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(binary);
    command.args(args).env_clear().env("HOLDOVER_CONFIG", dir.join("config.toml"));
    command.stdin(Stdio::null()).stdout(Stdio::null());
    command
}

fn disk(path: &Path) -> u64 {
    let own = path.metadata().map_or(0, |file| file.blocks() * 512);
    let Ok(entries) = fs::read_dir(path) else { return own };
    own + entries.flatten().map(|entry| disk(&entry.path())).sum::<u64>()
}

/// Speaks the socket's protocol, for timing a request apart from a command's start.
pub struct Client(UnixStream);

impl Client {
    pub fn call(&mut self, name: &str, request: Value) -> Result<Value> {
        Ok(self.exchange(&json!({name: request}))?[name].take())
    }

    /// Returns the plan that would approve all `holds` of this campaign.
    pub fn preview(&mut self, campaign: &str, holds: u64) -> Result<Value> {
        let selection = json!({"ids": [], "campaign": campaign, "filter": ""});
        let preview = self.call("GetPreview", json!({"selection": selection, "action": {"Retry": {}}}))?;
        if preview["eligible"] != holds {
            return Err(format!("{} of {holds} holds are eligible", preview["eligible"]).into());
        }
        Ok(json!({"plan": preview["plan"]}))
    }

    pub fn approve(&mut self, campaign: &str, holds: u64) -> Result {
        let plan = self.preview(campaign, holds)?;
        self.commit(plan, holds)
    }

    pub fn commit(&mut self, plan: Value, holds: u64) -> Result {
        let done = self.call("Commit", plan)?["done"].take();
        if done == holds { Ok(()) } else { Err(format!("{done} of {holds} holds were approved").into()) }
    }

    fn exchange(&mut self, message: &Value) -> Result<Value> {
        let message = message.to_string();
        let mut length = [0; 4];
        self.0.write_all(&[&(message.len() as u32).to_be_bytes(), message.as_bytes()].concat())?;
        self.0.read_exact(&mut length)?;
        let mut reply = vec![0; u32::from_be_bytes(length) as usize];
        self.0.read_exact(&mut reply)?;
        let reply: std::result::Result<Value, Value> = serde_json::from_slice(&reply)?;
        Ok(reply.map_err(|fault| fault.to_string())?)
    }
}
