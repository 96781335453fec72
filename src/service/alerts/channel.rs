//! Whom an alert goes to.

use secrecy::SecretString;

use crate::config::Alerts;

/// Each channel has its own URL in the `[alerts]` section.
#[derive(Clone, Copy, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    OnCall,
    Managers,
}

impl Channel {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn url(self, alerts: &Alerts) -> Option<&SecretString> {
        match self {
            Self::OnCall => alerts.on_call_url.as_ref(),
            Self::Managers => alerts.managers_url.as_ref(),
        }
    }
}
