//! Whom an alert goes to.

use secrecy::SecretString;

use crate::config::Alerts;

#[derive(Clone, Copy)]
pub enum Channel {
    OnCall,
    Managers,
}

impl Channel {
    pub const ALL: [Self; 2] = [Self::OnCall, Self::Managers];

    pub fn name(self) -> &'static str {
        match self {
            Self::OnCall => "on_call",
            Self::Managers => "managers",
        }
    }

    pub fn url(self, alerts: &Alerts) -> Option<&SecretString> {
        match self {
            Self::OnCall => alerts.on_call_url.as_ref(),
            Self::Managers => alerts.managers_url.as_ref(),
        }
    }
}
