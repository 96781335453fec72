//! Taking up a changed config while running.

use std::sync::Arc;

use parking_lot::Mutex;
use tracing::{error, info};

use super::{
    blocking::Blocking,
    catalogue::Catalogue,
    error::ReloadError,
    journal_writer::JournalWriter,
    live_status::LiveStatus,
    settings::{self, CurrentSettings, Settings},
    socket_file,
};
use crate::{config::Config, domain::records::Fact, text::safe};

/// What only the program that started the service can do in a reload.
pub trait ConfigSource: Send {
    fn load(&self) -> Result<Config, String>;

    /// Takes up the parts of a new config that are not the service's, such as the log's level.
    fn adopt(&self, config: &Config);
}

#[derive(Clone)]
pub struct Reloader {
    /// It is locked for the whole of a reload. The demo has none.
    pub source: Arc<Mutex<Option<Box<dyn ConfigSource>>>>,
    pub journal: Blocking<JournalWriter>,
    pub settings: CurrentSettings,
    pub catalogue: Catalogue,
    pub live: LiveStatus,
}

impl Reloader {
    /// Takes new secrets, policy, prices and roles. On an error nothing has changed.
    pub fn reload(&self) -> Result<(), ReloadError> {
        let source = self.source.lock();
        let source = source.as_deref().ok_or(ReloadError::NoFile)?;
        let reloaded = self.take_from(source);
        match &reloaded {
            Ok(()) => info!("reloaded the config"),
            Err(why) => error!("kept the old config: {}", safe(&why.to_string())),
        }
        self.live.note_reload(reloaded.as_ref().err().map(ToString::to_string));
        reloaded
    }

    fn take_from(&self, source: &dyn ConfigSource) -> Result<(), ReloadError> {
        let config = source.load().map_err(ReloadError::Settings)?;
        let old = self.settings.get();
        if let Some(key) = settings::needs_restart(&old.config, &config) {
            return Err(ReloadError::NeedsRestart { key });
        }
        let new = Settings::new(config).map_err(ReloadError::Settings)?;
        if new.config.policy != old.config.policy {
            self.journal.append(&Fact::Policy(Box::new(new.config.policy.clone())))?;
        }
        socket_file::set_mode(&new.config)?;
        source.adopt(&new.config);
        self.settings.replace(new);
        self.catalogue.note_reload();
        Ok(())
    }
}
