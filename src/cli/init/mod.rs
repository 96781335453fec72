//! `holdover init`

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, fchown},
    path::{Path, PathBuf},
};

use jiff::tz::TimeZone;
use nix::unistd::{Uid, User};
use serde_json::json;

use super::{Context, Error, Result, output};
use crate::{
    config::{self, Config},
    domain::types::{Zone, rates},
};

/// The user that the packaged service runs as.
const SERVICE_USER: &str = "holdover";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// No listeners and no secrets: work from providers' reports and retry files
    #[arg(long, conflicts_with = "sandbox")]
    files_only: bool,
    /// Point at `holdover sandbox` and use its secrets, for a rehearsal
    #[arg(long)]
    sandbox: bool,
    /// Where the data goes [default: /var/lib/holdover for the system's config, else beside the config]
    #[arg(long, value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    /// The zone of quiet hours [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<Zone>,
    /// The currency that Meta bills you in [default: the time zone's, if Meta's prices in it are known, else USD]
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let usual =
        if Uid::effective().is_root() { Some(config::SYSTEM_FILE.into()) } else { config::user_file() };
    let path = context
        .config
        .clone()
        .or(usual)
        .ok_or_else(|| Error::usage("there is no home folder. Pass --config."))?;
    let path = absolute(&path)?;
    let is_system = path == Path::new(config::SYSTEM_FILE);
    let place = |given: &Option<PathBuf>, system: &str, beside: &str| match given {
        Some(given) => absolute(given),
        None => Ok(if is_system { system.into() } else { path.with_file_name(beside) }),
    };
    let data_dir = place(&args.data_dir, "/var/lib/holdover", "data")?;
    let socket = place(&context.socket, config::DEFAULT_SOCKET, "holdover.sock")?;
    let machine = TimeZone::system().iana_name().and_then(|name| name.parse::<Zone>().ok());
    let zone = args.timezone.clone().or(machine).unwrap_or(Zone(TimeZone::UTC));
    let currency = args.currency.as_deref().unwrap_or_else(|| rates::usual_currency(&zone));
    let text = compose(args, &data_dir, &socket, &zone, currency)?;
    // The secret is left for the user to fill in, so a stand-in lets the rest be checked.
    Config::parse(&text.replace("app_secret = \"\"", "app_secret = \"to come\""), &data_dir)
        .map_err(|error| Error::usage(format!("these options make no usable {error}")))?;
    create(&path, &text, is_system).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::failed(format!(
            "{} exists, and was left alone. Edit it, or pass another --config.",
            path.display()
        )),
        _ => Error::failed(format!("cannot write {}: {error}. Pass another --config.", path.display())),
    })?;
    if context.json {
        return output::json(
            &json!({ "config": path, "data_dir": data_dir, "socket": socket, "timezone": zone, "currency": currency }),
        );
    }
    let flag = if config::find().as_ref() == Some(&path) {
        String::new()
    } else {
        format!(" --config {}", path.display())
    };
    let first = if args.files_only {
        "Check its time zone and currency."
    } else if args.sandbox {
        "Run: holdover sandbox --webhook http://127.0.0.1:8080/webhook --gateway http://127.0.0.1:8081"
    } else {
        "Fill in app_secret, access_token and waba_ids; check the time zone and currency."
    };
    // Run by root, the service would leave files that its own user cannot open.
    let is_packaged = is_system && matches!(User::from_name(SERVICE_USER), Ok(Some(_)));
    let start =
        if is_packaged { "systemctl enable --now holdover".into() } else { format!("holdover serve{flag}") };
    let chosen = if args.currency.is_none() { ", picked from that zone" } else { "" };
    output::lines([
        format!("Wrote {}.", path.display()),
        format!("Its time zone is {zone}, and its currency is {currency}{chosen}. Next:"),
        format!("  1. {first}"),
        format!("  2. Check it: holdover doctor{flag}"),
        format!("  3. Start it: {start}"),
    ])
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::usage(format!("cannot use the path {path:?}: {error}")))
}

/// Returns the config's text.
fn compose(args: &Args, data_dir: &Path, socket: &Path, zone: &Zone, currency: &str) -> Result<String> {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let quiet_hours = if args.sandbox { "" } else { "21:00-09:00" };
    let links = if args.files_only {
        String::new()
    } else if args.sandbox {
        include_str!("sandbox.toml").to_owned()
    } else {
        include_str!("live.toml")
            .replace("VERIFY_TOKEN", &random_token()?)
            .replace("GATEWAY_TOKEN", &random_token()?)
    };
    Ok(format!(
        "# Holdover's settings. .config.example.toml, which comes with it, explains every key.\n\
         data_dir = {}\nsocket = {}\n{links}\n\
         [policy]\ntimezone = \"{zone}\"\nquiet_hours = \"{quiet_hours}\"\nbrake_by_usual_rate = true\n\n\
         [pricing]\ncurrency = {}\n",
        quoted(&data_dir.to_string_lossy()),
        quoted(&socket.to_string_lossy()),
        quoted(currency),
    ))
}

fn random_token() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| Error::failed(format!("cannot make a token: {error}")))?;
    Ok(hex::encode(bytes))
}

/// Writes the config. Operators share the service's group, so the file goes to the service's user and
/// is closed to that group.
fn create(path: &Path, text: &str, is_system: bool) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
    if is_system && let Some(user) = User::from_name(SERVICE_USER)? {
        fchown(&file, Some(user.uid.as_raw()), None)?;
    }
    file.write_all(text.as_bytes())
}
