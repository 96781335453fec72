//! The config, with what is built from it. A reload replaces it whole.

use std::{sync::Arc, time::Duration};

use parking_lot::RwLock;

use crate::{
    config::Config,
    domain::types::Rates,
    files::{InputFile, OptionWording, read_rates},
    providers::Connections,
};

/// The config, with the clients for its accounts and the prices that it describes.
pub struct Settings {
    pub config: Config,
    pub connections: Connections,
    pub rates: Rates,
}

impl Settings {
    pub fn new(config: Config) -> Result<Self, String> {
        let timeout = Duration::from_secs(config.meta.timeout_seconds);
        let connections = Connections::new(config.accounts.clone(), &config.meta.access, timeout)?;
        let own_rates =
            config.pricing.rates_file.as_ref().map(|path| InputFile::open(path).and_then(read_rates));
        let rates = own_rates
            .transpose()
            .map_err(|error| error.worded(OptionWording::PLAIN))
            .and_then(|rows| Rates::new(&config.pricing.currency, rows.as_deref()))
            .map_err(|why| format!("cannot use pricing.rates_file: {why}"))?;
        Ok(Self { config, connections, rates })
    }
}

/// The settings in force. A reload replaces them for every clone.
#[derive(Clone)]
pub struct CurrentSettings(Arc<RwLock<Arc<Settings>>>);

impl CurrentSettings {
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(RwLock::new(Arc::new(settings))))
    }

    pub fn get(&self) -> Arc<Settings> {
        self.0.read().clone()
    }

    pub fn replace(&self, settings: Settings) {
        *self.0.write() = Arc::new(settings);
    }
}

/// Returns a key that differs, and that a running service cannot take up.
pub fn needs_restart(old: &Config, new: &Config) -> Option<&'static str> {
    fn differs<T: PartialEq>(old: &Config, new: &Config, part: impl Fn(&Config) -> T) -> bool {
        part(old) != part(new)
    }
    let keys = [
        ("data_dir", old.data_dir != new.data_dir),
        ("socket", old.socket != new.socket),
        ("webhook.listen", differs(old, new, |config| config.webhook.as_ref().map(|webhook| webhook.listen))),
        (
            "webhook.forward_to",
            differs(old, new, |config| config.webhook.as_ref().map(|webhook| webhook.forward_to.clone())),
        ),
        ("gateway.listen", differs(old, new, |config| config.gateway.as_ref().map(|gateway| gateway.listen))),
        ("monitor.listen", old.monitor != new.monitor),
        (
            "callback.url",
            differs(old, new, |config| config.callback.as_ref().map(|callback| callback.url.clone())),
        ),
    ];
    keys.into_iter().find_map(|(key, differs)| differs.then_some(key))
}
