//! Keeping one-time passcodes out of storage.

use super::send;
use crate::domain::{fact::Send, template::Category};

const HINTS: [&str; 8] = ["otp", "auth", "verif", "passcode", "password", "login", "2fa", "pin"];

/// Drops a send's content, and the hashes that could be reversed to it, if it may hold a passcode.
/// `category` is the template's, where the catalogue has it.
pub fn scrub(send: &mut Send, category: Option<Category>) {
    if send.request.is_none() || may_hold_one(send, category) {
        (send.request, send.values, send.fingerprint) = (None, None, None);
        send.data.clear();
    }
}

fn may_hold_one(send: &Send, category: Option<Category>) -> bool {
    let name = send.template.as_ref().map_or("", |(name, _)| name);
    let named_so = name
        .split('_')
        .any(|word| HINTS.iter().any(|hint| word.starts_with(hint) && (hint.len() > 3 || word == *hint)));
    let values = send::values(send.request.as_deref().unwrap_or_default());
    let is_code =
        |value: &String| (4..=10).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_digit());
    // An authentication template repeats its one value in its button.
    let echoed = values.len() == 2 && values.get("1") == values.get("button.0");
    match category {
        Some(Category::Authentication) => true,
        Some(Category::Marketing) => false,
        Some(Category::Utility) => named_so,
        Some(Category::Other) | None => named_so || echoed || values.values().any(is_code),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kept(name: &str, value: &str, category: Option<Category>) -> bool {
        let mut request = send::template_request(
            name,
            "en",
            json!([{ "type": "body", "parameters": [{ "type": "text", "text": value }] }]),
        );
        request["to"] = "+919800000001".into();
        let mut send = send::read_request(&request).unwrap();
        scrub(&mut send, category);
        serde_json::to_string(&send).unwrap().contains(value)
    }

    #[test]
    fn a_passcode_is_dropped_whether_or_not_its_template_is_known() {
        assert!(!kept("welcome", "482913", Some(Category::Authentication)));
        assert!(!kept("welcome", "482913", None));
        assert!(!kept("login_code", "K7Q2ZP", None));
        assert!(kept("diwali_offer", "482913", Some(Category::Marketing)));
        assert!(kept("pineapple_offer", "Meera", None));
    }
}
