//! `holdover serve`

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    flag,
    iterator::Signals,
};
use tracing::{Level, info, warn};
use tracing_subscriber::{Layer, Registry, filter::Targets, fmt, layer::SubscriberExt, reload};

use super::{Context, Error, Result};
use crate::{
    config::{Config, LogConfig},
    service::{self, ConfigSource},
    text::safe,
};

/// Changes the log level of a running service.
type LogLevelHandle = reload::Handle<Targets, Registry>;

pub fn run(context: &Context) -> Result {
    let path = context.config_path()?;
    let config = context.load_config()?;
    let levels = start_logging(&config.log, context.json)?;
    // Signals are caught from here on, so that one during start-up waits its turn.
    let mut signals =
        catch_signals().map_err(|error| Error::failed(format!("cannot catch signals: {error}")))?;
    info!(config = %safe(&path.to_string_lossy()), "starting");
    warn_of_unknown_variables(&config);
    let source = ConfigFile { context: context.clone(), levels };
    let running = service::start(config, Some(Box::new(source))).map_err(Error::failed)?;
    for _ in signals.forever().take_while(|&signal| signal == SIGHUP) {
        running.reload();
    }
    info!("stopping once what is in flight has finished");
    running.stop();
    Ok(())
}

struct ConfigFile {
    context: Context,
    levels: LogLevelHandle,
}

impl ConfigSource for ConfigFile {
    fn load(&self) -> std::result::Result<Config, String> {
        self.context.load_config().map_err(|error| error.message().to_owned())
    }

    fn adopt(&self, config: &Config) {
        _ = self.levels.reload(targets(config.log.level));
    }
}

fn warn_of_unknown_variables(config: &Config) {
    for name in &config.unknown_variables {
        warn!("the variable {} sets nothing; check its spelling", safe(name));
    }
}

/// A second Ctrl-C ends the process at once, which loses nothing acknowledged.
fn catch_signals() -> io::Result<Signals> {
    let interrupted = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, interrupted.clone())?;
    flag::register(SIGINT, interrupted)?;
    // A limit on file size then fails the write, as a full disk does, and spares the process.
    flag::register(SIGXFSZ, Arc::default())?;
    Signals::new([SIGHUP, SIGINT, SIGTERM])
}

/// Libraries stay at warnings whatever the level, since their debug lines may carry URLs and tokens.
fn targets(level: Level) -> Targets {
    Targets::new().with_default(level.min(Level::WARN)).with_target(env!("CARGO_CRATE_NAME"), level)
}

fn start_logging(log: &LogConfig, json: bool) -> Result<LogLevelHandle> {
    let (filter, levels) = reload::Layer::new(targets(log.level));
    // Reporting a failed write to standard error would panic.
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    let lines = if log.json || json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    tracing::subscriber::set_global_default(Registry::default().with(filter).with(lines))
        .map_err(Error::failed)?;
    Ok(levels)
}
