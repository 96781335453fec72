//! The config, with what is built from it. A reload replaces it whole.

use std::time::Duration;

use crate::{
    config::Config,
    domain::pricing::Rates,
    files::{InputFile, OptionWording, read_rates},
    whatsapp::graph::{Credential, Graph},
};

pub struct Settings {
    pub config: Config,
    pub graph: Graph,
    pub rates: Rates,
}

impl Settings {
    pub fn new(config: Config) -> Result<Self, String> {
        let meta = &config.meta;
        let credential = meta
            .d360_api_key
            .clone()
            .map(Credential::Dialog360)
            .or(meta.access_token.clone().map(Credential::Bearer));
        let graph = Graph::new(
            &meta.base_url,
            &meta.api_version,
            credential,
            Duration::from_secs(meta.timeout_seconds),
        )?;
        let own_rates =
            config.pricing.rates_file.as_ref().map(|path| InputFile::open(path).and_then(read_rates));
        let rates = own_rates
            .transpose()
            .map_err(|error| error.worded(OptionWording::PLAIN))
            .and_then(|rows| Rates::new(&config.pricing.currency, rows.as_deref()))
            .map_err(|why| format!("cannot use pricing.rates_file: {why}"))?;
        Ok(Self { config, graph, rates })
    }
}

/// A key that differs, and that a running service cannot take up.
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
        (
            "callback.url",
            differs(old, new, |config| config.callback.as_ref().map(|callback| callback.url.clone())),
        ),
    ];
    keys.into_iter().find_map(|(key, differs)| differs.then_some(key))
}
