//! The words in which files record consent, in their headers and in their cells.

use super::{
    cell::key,
    fields::{ColumnField, has_any},
};

const REFUSING: &str = "optout optedout unsubscrib donotdisturb donotmessage donotcontact donotsend blacklist blocklist \
                        blocked suppress notoptedin noconsent withdraw revoked descadastr";
const AGREEING: &str =
    "optin optedin consent subscribed subscription acceptsmarketing allowmarketing marketingpermission";

fn contains_any(name: &str, parts: &str) -> bool {
    parts.split_whitespace().any(|part| name.contains(part))
}

pub(super) fn is_of_another_channel(words: &[String]) -> bool {
    !has_any(words, "whatsapp wa") && contains_any(&words.concat(), "sms mail call push cookie newsletter")
}

/// Returns the field of a header such as `Marketing Opt-Out` or `optout_time`.
pub(super) fn field_of(words: &[String]) -> Option<ColumnField> {
    let name = words.concat();
    let only_describes = has_any(
        words,
        "source method reason link url count id updated changed expiry expires level unblocked",
    );
    if is_of_another_channel(words) || only_describes {
        None
    } else if contains_any(&name, REFUSING) || has_any(words, "block dnd dnc stop stopped") {
        // `Not Blocked` would have to be read the other way round.
        (!has_any(words, "not") || contains_any(&name, "donot notoptedin")).then_some(ColumnField::OptedOut)
    } else {
        let allows_whatsapp =
            has_any(words, "whatsapp") && has_any(words, "accepts allow allowed permission");
        (contains_any(&name, AGREEING) || allows_whatsapp).then_some(ColumnField::Consent)
    }
}

/// Returns whether a header could be about consent, for any channel.
pub(super) fn looks_like_consent(words: &[String]) -> bool {
    let name = words.concat();
    contains_any(&name, REFUSING)
        || contains_any(&name, AGREEING)
        || has_any(words, "accepts allow permission gdpr lgpd dnd")
}

/// Reads a word that says yes or no whatever its column is called.
pub(super) fn agrees(cell: &str) -> Option<bool> {
    match key(cell).as_str() {
        "optedin" | "optin" | "subscribed" | "allowed" | "granted" | "active" => Some(true),
        "notsubscribed" | "notoptedin" | "denied" | "revoked" | "stop" | "pending" | "inactive" => {
            Some(false)
        }
        _ => is_plain_refusal(cell).then_some(false),
    }
}

/// Returns whether a cell, or one of its tags, can mean nothing but a refusal.
pub(super) fn is_plain_refusal(cell: &str) -> bool {
    const REFUSALS: [&str; 7] =
        ["optedout", "optout", "unsubscribed", "blocked", "blacklisted", "dnd", "donotcontact"];
    let may_be_one =
        |tag: &&str| tag.len() < 20 && tag.trim_start().starts_with(['o', 'O', 'u', 'U', 'b', 'B', 'd', 'D']);
    cell.split([',', ';', '|']).filter(may_be_one).any(|tag| REFUSALS.contains(&key(tag).as_str()))
}
