//! Checks that people's stop requests can reach Holdover.

use super::result::{CheckResult, DoctorCheck};
use crate::{
    config::Config,
    protocol::status::Status,
    providers::{Access, Provider},
    text::count,
    wording,
};

/// Of this many people who read a message, some have always written back.
const READS_WITHOUT_A_REPLY: u64 = 500;

pub fn checks(config: &Config, status: Option<&Status>) -> Vec<CheckResult> {
    let check = DoctorCheck("replies");
    let mut results = Vec::new();
    if let Some(status) = status.filter(|it| it.replies_heard == 0 && it.reads_heard >= READS_WITHOUT_A_REPLY)
    {
        results.push(check.warning(
            format!("{} messages were read, and not one reply has come, so a typed STOP would go unheard.", count(status.reads_heard)),
            "If an agent or a second app answers your chats, give this app standby access and subscribe it to \
             `standby`. Otherwise have your provider or mirror pass on incoming messages.",
        ));
    }
    for brand in &config.policy.brands {
        let cure = if brand.misses_replies {
            "Move to a plan that passes on incoming messages, then set passes_replies = true."
        } else {
            "Keep the service up. After downtime it halts this account until you have looked for stops."
        };
        results.extend(wording::unheard_stops(brand).map(|what| check.warning(what, cure)));
    }
    for account in &config.accounts {
        let (provider, key) = match account.access {
            Access::Gupshup(_) => (Provider::Gupshup, "gupshup_token"),
            Access::Dialog360(_) => (Provider::Dialog360, "dialog360_token"),
            Access::Meta(_) | Access::Twilio(_) | Access::Interakt(_) => continue,
        };
        if !config.providers.iter().any(|(known, _)| *known == provider) {
            let what =
                format!("No webhook from {provider} is taken, so account {} hears no stop.", account.name);
            results.push(
                check.warning(what, format!("Set providers.{key}, and give {provider} the URL with it.")),
            );
        }
    }
    results
}
