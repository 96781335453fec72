//! The options that every command takes, and the way from them to the config and the service.

use std::path::PathBuf;

use super::{Error, Result};
use crate::{
    config::{self, Config},
    protocol::client::Client,
};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// The config file [default: ~/.config/holdover/config.toml, else /etc/holdover/config.toml]
    #[arg(long, global = true, value_name = "FILE", env = "HOLDOVER_CONFIG", hide_env_values = true)]
    pub config: Option<PathBuf>,
    /// The service's socket [default: the config's, else /run/holdover/holdover.sock]
    #[arg(long, global = true, value_name = "PATH", env = "HOLDOVER_SOCKET", hide_env_values = true)]
    pub socket: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Your name, recorded beside the Unix user on a shared login
    #[arg(long, global = true, env = "HOLDOVER_NAME", hide_env_values = true)]
    pub name: Option<String>,
}

impl Context {
    pub fn config_path(&self) -> Result<PathBuf> {
        self.config.clone().or_else(config::find).ok_or_else(|| {
            Error::usage(format!(
                "no config in ~/.config/holdover or at {}. Write one with `holdover init`, pass --config, \
                 or try `holdover demo`.",
                config::SYSTEM_FILE
            ))
        })
    }

    /// Loads the whole config, secrets included. Only commands that act as the service need it.
    pub fn load_config(&self) -> Result<Config> {
        let mut config = Config::load(&self.config_path()?)?;
        if let Some(socket) = &self.socket {
            config.socket.clone_from(socket);
        }
        Ok(config)
    }

    pub fn data_dir(&self) -> Result<PathBuf> {
        Ok(config::data_dir_in(&self.config_path()?)?)
    }

    /// Finds the service's socket: from the flag, else from a readable config, else the default.
    pub fn socket(&self) -> Result<PathBuf> {
        if let Some(socket) = &self.socket {
            return Ok(socket.clone());
        }
        // Operators usually may not read the system's config, which holds the secrets.
        let readable = || config::find().filter(|path| std::fs::File::open(path).is_ok());
        match self.config.clone().or_else(readable) {
            Some(path) => Ok(config::socket_in(&path)?),
            None => Ok(config::DEFAULT_SOCKET.into()),
        }
    }

    pub fn connect(&self) -> Result<Client> {
        self.connect_noting(&NoteArg::default())
    }

    pub fn connect_noting(&self, NoteArg { note }: &NoteArg) -> Result<Client> {
        Ok(Client::connect_noting(&self.socket()?, self.name.as_deref(), note.as_deref())?)
    }
}

/// The option with which any decision can be explained.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct NoteArg {
    /// Why, for the audit trail
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}
