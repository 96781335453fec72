//! Webhooks about an account's restrictions and limits.

use super::lenient_json::Object;
use crate::domain::records::{AccountNotice, Restriction};

pub(super) fn read(field: &str, value: &Object<'_>) -> Option<AccountNotice> {
    match field {
        "account_update" => update(value),
        "account_alerts" => {
            let alert = value.object("alert_info");
            let what = alert.text("alert_description").or(alert.text("alert_type"))?;
            let severity = alert.text("alert_severity").unwrap_or("NOTICE".into());
            Some(AccountNotice::Alert(format!("{severity}: {what}")))
        }
        "business_capability_update" | "phone_number_quality_update" => {
            if value.text("event").is_some_and(|event| event == "FLAGGED") {
                let number = value.text("display_phone_number").unwrap_or_default();
                return Some(AccountNotice::Alert(format!("number {number} is flagged for low quality")));
            }
            let names =
                ["max_daily_conversations_per_business", "max_daily_conversation_per_phone", "current_limit"];
            names.iter().find_map(|name| limit(&value.text(name)?)).map(AccountNotice::Limit)
        }
        _ => None,
    }
}

/// Reads a limit of people a day from a number or a tier's name. `u64::MAX` is unlimited.
pub(super) fn limit(text: &str) -> Option<u64> {
    match text.trim_start_matches("TIER_") {
        "UNLIMITED" | "-1" => Some(u64::MAX),
        tier => match tier.strip_suffix('K') {
            Some(thousands) => thousands.parse::<u64>().ok()?.checked_mul(1000),
            None => tier.parse().ok(),
        },
    }
}

fn update(value: &Object<'_>) -> Option<AccountNotice> {
    let event = value.text("event")?;
    let violation = value.object("violation_info").text("violation_type").unwrap_or_default();
    let ban = value.object("ban_info");
    let ban_state = ban.list("waba_ban_state").concat().replace('"', "");
    let only = |restriction| AccountNotice::Restricted(vec![(restriction, None)]);
    Some(match (&*event, &*ban_state) {
        ("ACCOUNT_RESTRICTION", _) => restriction(value, &violation),
        ("ACCOUNT_VIOLATION", _) => AccountNotice::Alert(format!("policy violation: {violation}")),
        ("DISABLED_UPDATE", "DISABLE") => only(Restriction::Disabled),
        ("DISABLED_UPDATE", "REINSTATE") => AccountNotice::Lifted(Restriction::Disabled),
        ("DISABLED_UPDATE", _) => AccountNotice::Alert(format!(
            "to be disabled on {}",
            ban.text("waba_ban_date").unwrap_or("an unstated date".into())
        )),
        ("ACCOUNT_DELETED" | "ACCOUNT_OFFBOARDED", _) => only(Restriction::Offboarded),
        ("ACCOUNT_RECONNECTED", _) => AccountNotice::Lifted(Restriction::Offboarded),
        ("PARTNER_REMOVED" | "PARTNER_APP_UNINSTALLED", _) => {
            AccountNotice::Alert(format!("{event}: this may end Holdover's access"))
        }
        _ => return None,
    })
}

/// A warning, a restriction and its lifting all come under one event name.
fn restriction(value: &Object<'_>, violation: &str) -> AccountNotice {
    let listed: Vec<_> = value.list("restriction_info").into_iter().map(Object::of).collect();
    let kinds =
        || listed.iter().filter_map(|item| Some((item.text("restriction_type")?, item.time("expiration"))));
    let binding: Vec<_> = kinds()
        .filter_map(|(kind, until)| match &*kind {
            "RATE_LIMITED_UTILITY_TEMPLATE_MESSAGING" => Some((Restriction::UtilityRateLimit, until)),
            "RESTRICTED_UTILITY_TEMPLATES" => Some((Restriction::UtilitySuspension, until)),
            "RESTRICTED_BIZ_INITIATED_MESSAGING" => Some((Restriction::Messaging, until)),
            _ => None,
        })
        .collect();
    match violation {
        "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT_RECOVERY" => AccountNotice::Lifted(Restriction::UtilityRateLimit),
        "UTILITY_TEMPLATE_ABUSE_UNBAN" => AccountNotice::Lifted(Restriction::UtilitySuspension),
        _ if !binding.is_empty() => AccountNotice::Restricted(binding),
        "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT" => {
            AccountNotice::Restricted(vec![(Restriction::UtilityRateLimit, None)])
        }
        "UTILITY_TEMPLATE_ABUSE" => AccountNotice::UtilityWarning,
        _ => AccountNotice::Alert(format!(
            "restricted: {}",
            kinds().map(|(kind, _)| kind).collect::<Vec<_>>().join(", ")
        )),
    }
}
