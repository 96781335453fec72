//! The words in which files record consent, in their headers and in their cells.

use super::{
    cell::key,
    fields::{ColumnField, has_any},
};

const REFUSING: &str = "optout optedout unsub nomarketing nopromo donotdisturb donotmessage donotcontact donotsend blacklist blocklist \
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
        (contains_any(&name, AGREEING) || allows_whatsapp || name == "opted").then_some(ColumnField::Consent)
    }
}

/// Returns whether a header could be about consent, for any channel.
pub(super) fn looks_like_consent(words: &[String]) -> bool {
    let name = words.concat();
    contains_any(&name, REFUSING)
        || contains_any(&name, AGREEING)
        || has_any(words, "accepts allow permission gdpr lgpd dnd")
}

/// Returns whether a column of yes and no under this header answers "may we write to you?".
pub(super) fn asks_permission(words: &[String]) -> bool {
    let is_about_writing = has_any(words, "marketing promotions promotional offers")
        || (has_any(words, "whatsapp wa")
            && has_any(words, "contact updates notifications message messages receive agree ok"));
    let is_a_record =
        has_any(words, "no not sent delivered read opened clicked failed replied used redeemed");
    is_about_writing && !is_a_record && !is_of_another_channel(words)
}

/// Returns whether a word such as `stopped` under this header is about something other than the person.
pub(super) fn is_of_another_thing(words: &[String]) -> bool {
    is_of_another_channel(words) || has_any(words, "campaign broadcast automation payment address")
}

/// Returns whether a column holds what staff noted of a person.
pub(super) fn holds_remarks(words: &[String]) -> bool {
    has_any(words, "note notes remark remarks comment comments")
}

/// Reads a word that says yes or no whatever its column is called.
pub(super) fn agrees(cell: &str) -> Option<bool> {
    match key(cell).as_str() {
        "optedin" | "optin" | "subscribed" | "allowed" | "granted" | "active" => Some(true),
        "notsubscribed" | "notoptedin" | "denied" | "revoked" | "pending" | "inactive" => Some(false),
        _ => is_plain_refusal(cell).then_some(false),
    }
}

/// Returns whether a cell, or one of its tags, can mean nothing but a refusal.
pub(super) fn is_plain_refusal(cell: &str) -> bool {
    const REFUSALS: &str = "optedout optout unsub unsubscribe unsubscribed blocked blacklisted dnd dnc stop stopped \
                            donotcontact donotmessage donotsend donotdisturb nowhatsapp nomarketing";
    let may_be_one = |tag: &&str| {
        tag.len() < 20 && tag.trim_start().starts_with(|c: char| "oubdsn".contains(c.to_ascii_lowercase()))
    };
    let is_one = |tag: String| REFUSALS.split_whitespace().any(|refusal| refusal == tag);
    cell.split([',', ';', '|']).filter(may_be_one).map(key).any(is_one)
}
