//! Webhook signatures, always over the bytes as they arrived.

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, Mac};
use sha1::Sha1;
use sha2::Sha256;
use subtle::ConstantTimeEq;

pub const META_HEADER: &str = "x-hub-signature-256";
pub const TWILIO_HEADER: &str = "x-twilio-signature";

/// Returns the value of Meta's signature header for `body`, which is an HMAC-SHA256.
pub fn sign(secret: &str, body: &[u8]) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    mac.update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

/// Returns whether `header` is Meta's signature of `body`.
pub fn verify(secret: &str, body: &[u8], header: &str) -> bool {
    same_secret(&sign(secret, body), &header.trim().to_ascii_lowercase())
}

/// Twilio signs the public URL followed by each form field's name and value, sorted by name.
pub fn sign_twilio(auth_token: &str, url: &str, form: &[u8]) -> String {
    let mut fields: Vec<_> = form_urlencoded::parse(form).collect();
    fields.sort();
    let mut mac =
        Hmac::<Sha1>::new_from_slice(auth_token.as_bytes()).expect("HMAC takes a key of any length");
    mac.update(url.as_bytes());
    for (name, value) in fields {
        mac.update(name.as_bytes());
        mac.update(value.as_bytes());
    }
    STANDARD.encode(mac.finalize().into_bytes())
}

/// Compares in constant time.
pub fn same_secret(ours: &str, theirs: &str) -> bool {
    ours.as_bytes().ct_eq(theirs.as_bytes()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_covers_the_wire_form() {
        let body = include_bytes!("../../tests/data/webhooks/16_inbound_text_wire_form.json");
        let header = "sha256=e4da82db7405bbb048ddb0fc60e562375f000d737bff941d5a78f52ff14c602f";
        assert!(verify("example-app-secret", body, header));
        let again = serde_json::to_vec(&serde_json::from_slice::<serde_json::Value>(body).unwrap()).unwrap();
        assert!(!verify("example-app-secret", &again, header));
        assert!(!verify("another-secret", body, header));
    }

    #[test]
    fn twilio_fields_are_signed_in_name_order() {
        let form = b"MessageStatus=undelivered&ErrorCode=63049&MessageSid=SM1";
        let signature = sign_twilio("example-token", "https://example.com/twilio/status", form);
        assert_eq!(signature, "/DqcuUcDXWgN5JuuAflbVIHZoeU=");
    }
}
