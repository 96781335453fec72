//! The service's settings. `.config.example.toml` explains each key.

mod accounts;
mod locate;
mod read;
mod section;
#[cfg(test)]
mod tests;
mod urls;

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

use secrecy::SecretString;
use section::{ConfigText, SecretPlace};
use url::Url;

use crate::{
    domain::records::Policy,
    providers::{AccountAccess, Provider, WebhookSecret},
};

pub use accounts::MetaConfig;
pub use locate::{DEFAULT_SOCKET, SYSTEM_FILE, find, user_file};

/// These variables stand for options of the commands.
const COMMANDS_OWN: [&str; 3] = ["HOLDOVER_CONFIG", "HOLDOVER_NAME", "HOLDOVER_THEME"];

/// A config file that has been read and checked, with its secrets resolved.
#[derive(Clone, Debug)]
pub struct Config {
    pub data_dir: PathBuf,
    pub socket: PathBuf,
    /// Names the environment in the console's header and in alerts.
    pub label: String,
    pub webhook: Option<Webhook>,
    pub gateway: Option<Gateway>,
    /// Where to serve health and metrics alone.
    pub monitor: Option<SocketAddr>,
    /// The secret of each provider that is configured. Posts from any other are refused.
    pub providers: Vec<(Provider, WebhookSecret)>,
    pub meta: MetaConfig,
    /// The account of `[meta]` comes first.
    pub accounts: Vec<AccountAccess>,
    pub policy: Policy,
    pub pricing: Pricing,
    pub access: AccessLists,
    pub callback: Option<Callback>,
    pub alerts: Alerts,
    pub storage: Storage,
    pub log: LogConfig,
    /// The `HOLDOVER_` variables that set nothing, and so are probably misspelt.
    pub unknown_variables: Vec<String>,
}

/// The `[webhook]` section: the public listener for Meta and the providers.
#[derive(Clone, Debug)]
pub struct Webhook {
    pub listen: SocketAddr,
    /// This is empty only when a provider's route is configured.
    pub app_secrets: Vec<SecretString>,
    pub verify_token: Option<SecretString>,
    pub forward_to: Vec<Url>,
}

/// The `[gateway]` section: the private listener for the business's own sender.
#[derive(Clone, Debug)]
pub struct Gateway {
    pub listen: SocketAddr,
    pub token: SecretString,
    pub guard: bool,
    /// The guard also refuses marketing to people on the suppression list.
    pub guard_suppressed: bool,
}

/// The `[pricing]` section.
#[derive(Clone, Debug)]
pub struct Pricing {
    pub currency: String,
    pub rates_file: Option<PathBuf>,
}

/// The `[access]` section, whose entries are user names or `@group`. With both lists empty, whoever can open
/// the socket is an operator.
#[derive(Clone, Debug, Default)]
pub struct AccessLists {
    pub operators: Vec<String>,
    pub viewers: Vec<String>,
}

/// The `[callback]` section: where to report how each hold ended.
#[derive(Clone, Debug)]
pub struct Callback {
    pub url: Url,
    pub secret: SecretString,
    /// It also hears of holds that end with their outcome unknown.
    pub unknown: bool,
}

/// The `[alerts]` section. Its URLs are secrets, since whoever has one can post to the channel.
#[derive(Clone, Debug, Default)]
pub struct Alerts {
    pub on_call_url: Option<SecretString>,
    pub managers_url: Option<SecretString>,
}

/// The `[storage]` section.
#[derive(Clone, Debug)]
pub struct Storage {
    pub retention_days: u32,
    pub cache_mb: u64,
}

/// The `[log]` section.
#[derive(Clone, Debug)]
pub struct LogConfig {
    pub json: bool,
    pub level: tracing::Level,
}

/// A message that names the file, the line and the cure. It never holds a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl Config {
    /// Returns the WABAs of every account.
    pub fn waba_ids(&self) -> Vec<String> {
        self.accounts.iter().flat_map(|account| account.waba_ids.clone()).collect()
    }

    /// Reads a file, with settings from `HOLDOVER_*` variables where they are set.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        with_file(path, |source| {
            let config = read::config(source)?;
            let known = source.known_variables.take();
            let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            let is_unknown = |name: &String| {
                name.starts_with(section::VARIABLE_PREFIX)
                    && !known.contains(name)
                    && !COMMANDS_OWN.contains(&&**name)
            };
            Ok(Self { unknown_variables: names.filter(is_unknown).collect(), ..config })
        })
    }

    /// Reads text alone, and no variable, so that a demo or a test can never pick up a real token.
    /// Relative paths start from `base_dir`.
    pub fn parse(text: &str, base_dir: &Path) -> Result<Self, ConfigError> {
        read::config(&ConfigText::new("config", text, base_dir, &|_| None))
    }
}

/// Returns the socket that a file names. No secret is resolved, since operators need none.
pub fn socket_in(path: &Path) -> Result<PathBuf, ConfigError> {
    with_file(path, read::socket)
}

/// Returns the data folder that a file names. No secret is resolved.
pub fn data_dir_in(path: &Path) -> Result<PathBuf, ConfigError> {
    with_file(path, |source| read::data_dir(&section::ConfigSection::root(source)?))
}

/// Returns the files that a config's secrets are in, itself included if it has any.
pub fn secret_files(path: &Path) -> Result<Vec<PathBuf>, ConfigError> {
    with_file(path, |source| {
        read::config(source)?;
        let file_of = |place| match place {
            SecretPlace::Inline => path.to_owned(),
            SecretPlace::File(file) => file,
        };
        Ok(source.secret_places.take().into_iter().map(file_of).collect())
    })
}

fn with_file<T>(
    path: &Path,
    read: impl FnOnce(&ConfigText) -> Result<T, ConfigError>,
) -> Result<T, ConfigError> {
    let name = path.display().to_string();
    let text = std::fs::read_to_string(path).map_err(|error| {
        let cure = match error.kind() {
            std::io::ErrorKind::NotFound => "Check the path, or write one with `holdover init`.",
            std::io::ErrorKind::PermissionDenied => {
                "`serve` and `doctor` must run as its owner; other commands need only --socket."
            }
            _ => "It must be a TOML file in UTF-8.",
        };
        ConfigError(format!("cannot read the config {name}: {error}. {cure}"))
    })?;
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let base_dir = whole.parent().unwrap_or(Path::new("/"));
    read(&ConfigText::new(&name, &text, base_dir, &|name| std::env::var(name).ok()))
}
