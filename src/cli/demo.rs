//! `holdover demo`

use std::{
    fs,
    io::{self, IsTerminal},
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
};

use serde_json::json;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};

use super::{Context, Error, Result, console, output};
use crate::{
    config::Config,
    sandbox::{Sandbox, SandboxOptions, WABA},
    service,
    tui::Tour,
};

const ZONE: &str = "Asia/Kolkata";
/// The console opens at this hour, so that the demo can keep real quiet hours whenever it is run.
const OPENS_AT: i8 = 15;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Leave out the console and print the socket's path, for trying commands from another terminal
    #[arg(long)]
    headless: bool,
    #[command(flatten)]
    console: console::Args,
}

pub fn run(args: Args, context: &Context) -> Result {
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    if !args.headless && !has_terminal {
        return Err(Error::usage("the demo's console needs a terminal. Run it in one, or add --headless."));
    }
    // Signals are caught before the folder exists, so that none can leave it behind.
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM]).map_err(Error::failed)?;
    let folder = tempfile::Builder::new().prefix("holdover-demo-").tempdir().map_err(|why| {
        Error::failed(format!(
            "cannot make the demo's folder: {why}. Set TMPDIR to one that you can write to."
        ))
    })?;
    output::remark("Starting a stand-in Meta and playing yesterday's Diwali campaign…");

    // Other users of this machine can reach the ports, so the secret is not a fixed one.
    let secret = getrandom::u64().map(|bits| format!("{bits:016x}")).map_err(Error::failed)?;
    let sandbox = Sandbox::start(SandboxOptions {
        listen: (Ipv4Addr::LOCALHOST, 0).into(),
        app_secret: secret.clone(),
        access_tokens: vec![secret.clone()],
        gateway_token: secret.clone(),
    })?;
    let quiet_hours = if args.headless {
        // Commands and scripts go by the machine's clock, and must be able to send at any hour of it.
        "quiet_hours = \"\","
    } else {
        let shift = seconds_to_afternoon().map_err(Error::failed)?;
        service::shift_clock(shift);
        sandbox.shift_clock(shift);
        ""
    };
    sandbox.stock_demo();
    let config = config(folder.path(), sandbox.url(), &secret, quiet_hours)?;
    let socket = config.socket.clone();
    let service = service::start(config, None).map_err(Error::failed)?;
    let url =
        |address: Option<SocketAddr>, path| address.and_then(|it| format!("http://{it}{path}").parse().ok());
    sandbox.set_service_urls(url(service.webhook_addr(), "/webhook"), url(service.gateway_addr(), ""));

    let outcome = play(args, &sandbox, socket, &mut signals, context);
    service.stop();
    outcome
}

/// Returns how far the demo's clock is from the machine's.
fn seconds_to_afternoon() -> std::result::Result<i64, jiff::Error> {
    let now = jiff::Timestamp::now().in_tz(ZONE)?;
    let afternoon = now.with().time(jiff::civil::time(OPENS_AT, 0, 0, 0)).build()?;
    Ok(afternoon.duration_since(&now).as_secs())
}

/// Plays the campaign, and then stays until the console is closed or a signal comes.
fn play(args: Args, sandbox: &Sandbox, socket: PathBuf, signals: &mut Signals, context: &Context) -> Result {
    sandbox.play_demo().map_err(Error::failed)?;
    if signals.pending().next().is_some() {
        return Ok(());
    }
    if args.headless {
        announce(&socket, sandbox, context)?;
        signals.forever().next();
        return Ok(());
    }
    let report = socket.with_file_name("loyalty_club_report.csv");
    fs::write(&report, sandbox.demo_report()).map_err(Error::failed)?;
    let context = Context { config: None, socket: Some(socket), json: false, name: context.name.clone() };
    console::run(args.console, Some(Tour { report }), &context)
}

fn config(folder: &Path, base_url: &str, secret: &str, quiet_hours: &str) -> Result<Config> {
    let text = format!(
        r#"
        data_dir = "data"
        socket = "socket"
        label = "DEMO"
        webhook = {{ listen = "127.0.0.1:0", app_secret = "{secret}", verify_token = "{secret}" }}
        gateway = {{ listen = "127.0.0.1:0", token = "{secret}" }}
        meta = {{ base_url = "{base_url}", access_token = "{secret}", waba_ids = ["{WABA}"] }}
        policy = {{ timezone = "{ZONE}", {quiet_hours} send_rate = 100 }}
        pricing = {{ currency = "INR" }}
        "#
    );
    // The only part that can be wrong is the socket's path, by being too long.
    Config::parse(&text, folder).map_err(|why| {
        Error::failed(format!(
            "the demo cannot run in {}; set TMPDIR to a shorter path ({why})",
            folder.display()
        ))
    })
}

fn announce(socket: &Path, sandbox: &Sandbox, context: &Context) -> Result {
    let socket = socket.display().to_string();
    if context.json {
        return output::json(&json!({"socket": socket, "sandbox": sandbox.url()}));
    }
    output::line(&socket)?;
    output::remarks([
        "The demo is running; Ctrl-C ends it. In another terminal, try:",
        &format!("  export HOLDOVER_SOCKET={socket}"),
        "  holdover approve --campaign diwali",
        "  holdover report --campaign diwali",
    ]);
    Ok(())
}
