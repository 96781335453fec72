//! Keeping one-time passcodes out of storage.

use std::collections::BTreeMap;

use super::message_request;
use crate::domain::{records::BusinessSend, types::Category};

const HINTS: [&str; 10] = [
    "otp",
    "auth",
    "authentication",
    "verify",
    "verification",
    "passcode",
    "password",
    "login",
    "2fa",
    "pin",
];

/// Drops a send's content on any sign of a passcode. This is for a send that passed through the gateway,
/// whose sender never chose to give it to us. `category` is the template's, where the catalogue has it.
pub fn scrub(send: &mut BusinessSend, category: Option<Category>) {
    // A price ends in 00 or 99 far more often than a code does.
    let is_code = |value: &String| {
        let is_price = value.len() < 6 && (value.ends_with("00") || value.ends_with("99"));
        (4..=10).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_digit()) && !is_price
    };
    if send.request.is_none()
        || has_passcode(send, category)
        || (category.is_none() && values(send).values().any(is_code))
    {
        drop_content(send);
    }
}

/// Drops the content of a send that its sender registered, but only on a clear sign of a passcode.
pub fn scrub_registered(send: &mut BusinessSend, category: Option<Category>) {
    if send.request.is_none() {
        send.data.clear();
    } else if has_passcode(send, category) {
        drop_content(send);
    }
}

/// The hashes go too, since a short code can be found from its hash.
fn drop_content(send: &mut BusinessSend) {
    send.request = None;
    send.values = None;
    send.shown = None;
    send.references.clear();
    send.fingerprint = None;
    send.data.clear();
}

fn values(send: &BusinessSend) -> BTreeMap<String, String> {
    message_request::values(send.request.as_deref().unwrap_or_default())
}

fn has_passcode(send: &BusinessSend, category: Option<Category>) -> bool {
    let named_so = send
        .template
        .as_ref()
        .is_some_and(|template| template.name.split('_').any(|word| HINTS.contains(&word)));
    // An authentication template repeats its one value in its button.
    let echoed = || {
        let values = values(send);
        values.len() == 2
            && values.get("1").is_some_and(|code| {
                Some(code) == values.get("button.0") && code.bytes().all(|b| b.is_ascii_digit())
            })
    };
    match category {
        Some(Category::Authentication) => true,
        Some(Category::Marketing) => false,
        Some(Category::Utility) => named_so,
        Some(Category::Other) | None => named_so || echoed(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kept(name: &str, value: &str, category: Option<Category>) -> bool {
        let mut request = message_request::template_request(
            name,
            "en",
            json!([{ "type": "body", "parameters": [{ "type": "text", "text": value }] }]),
        );
        request["to"] = "+919800000001".into();
        let mut send = message_request::read_request(&request).unwrap();
        scrub(&mut send, category);
        serde_json::to_string(&send).unwrap().contains(value)
    }

    #[test]
    fn a_passcode_is_dropped_whether_or_not_its_template_is_known() {
        assert!(!kept("welcome", "482913", Some(Category::Authentication)));
        assert!(!kept("welcome", "482913", None));
        assert!(!kept("login_code", "K7Q2ZP", None));
        assert!(kept("diwali_offer", "482913", Some(Category::Marketing)));
        assert!(kept("authentic_pineapple", "1000", None));
    }
}
