//! Why a command failed, and the exit code that says so.

use std::process::ExitCode;

use super::output;
use crate::{config, protocol::Fault};

pub const EXIT_CODES: &str = "Exit codes: 0 done; 1 refused, failed or nothing eligible; \
    2 bad usage, config or input file; 3 service unreachable.";

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a command failed. Each message names the cause and the cure.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// It was refused, it failed, or nothing was eligible.
    Failed(String),
    /// It failed, and the output has already said why.
    Reported,
    /// The usage, the config or an input file is wrong.
    Usage(String),
    /// The service cannot be reached.
    Unreachable(String),
    /// Whoever read our output has gone, as `head` does.
    ClosedPipe,
}

impl Error {
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    /// Returns the message, which is empty when there is nothing to say.
    pub fn message(&self) -> &str {
        match self {
            Self::Failed(message) | Self::Usage(message) | Self::Unreachable(message) => message,
            Self::Reported | Self::ClosedPipe => "",
        }
    }

    /// Prints the message, and returns the exit code.
    pub fn report(self) -> ExitCode {
        if !self.message().is_empty() {
            output::remark(format_args!("holdover: {}", self.message()));
        }
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Failed(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
            Self::Unreachable(_) => 3,
        })
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(message) | Fault::Unsure(message) => Self::Failed(message),
            Fault::Invalid(message) => Self::Usage(message),
            Fault::Unreachable(message) => Self::Unreachable(message),
        }
    }
}

impl From<config::ConfigError> for Error {
    fn from(error: config::ConfigError) -> Self {
        Self::usage(error)
    }
}
