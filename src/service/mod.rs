//! The service: listeners that write to the journal, and the workers that follow it.
//!
//! A module may use only those in earlier lines, and those before it in its own line:
//!
//! 1. Plumbing: `blocking`, `wakeup`, `shutdown`, `settings`, `clock`, `access`, `decode`, `traffic`.
//! 2. Shared handles: `live_status`, `history`, `hold_index`, `lane_index`, `state_access`, `journal_writer`.
//! 3. Shared jobs: `error`, `socket_file`, `heartbeat`, `owed_pauses`, `catalogue`, `reload`.
//! 4. Reading the state: `business_sends`, `preflight`, `views`.
//! 5. Workers: `outbound`, `maintenance`, `applier`, `dispatcher`, `chores`, `alerts`.
//! 6. Listeners: `metrics`, `http`, `requests`, `socket`.
//! 7. Starting and stopping: `startup`, `running`.
//!
//! A handle is cheap to clone, and each part is given only the handles that it needs. A handle's
//! waiting methods are async; a plain thread holds it as `Blocking<Handle>` instead.

mod access;
pub mod alerts;
mod applier;
mod blocking;
mod business_sends;
mod catalogue;
mod chores;
mod clock;
mod decode;
mod dispatcher;
mod error;
#[cfg(test)]
mod fuzz;
mod heartbeat;
mod history;
mod hold_index;
mod http;
mod journal_writer;
mod lane_index;
mod live_status;
pub mod maintenance;
mod metrics;
mod outbound;
mod owed_pauses;
mod preflight;
mod reload;
mod requests;
mod running;
mod settings;
mod shutdown;
mod socket;
mod socket_file;
mod startup;
mod state_access;
mod traffic;
mod views;
mod wakeup;

pub use self::{reload::ConfigSource, running::start, settings::Settings};
pub use clock::shift_clock;
