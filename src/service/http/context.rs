//! The handles behind the gateway's routes.

use crate::service::{
    catalogue::Catalogue, journal_writer::JournalWriter, live_status::LiveStatus, preflight::PreflightJudge,
    settings::CurrentSettings, state_access::StateReader,
};

/// What the gateway's handlers need of the service.
pub struct GatewayContext {
    pub journal: JournalWriter,
    pub state: StateReader,
    pub settings: CurrentSettings,
    pub catalogue: Catalogue,
    pub live: LiveStatus,
    pub preflight: PreflightJudge,
}
