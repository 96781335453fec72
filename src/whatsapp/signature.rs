//! Webhook signatures, always over the bytes as they arrived.

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, Mac, digest::KeyInit};
use sha1::Sha1;
use sha2::Sha256;
use subtle::ConstantTimeEq;

pub const META_HEADER: &str = "x-hub-signature-256";
pub const INTERAKT_HEADER: &str = "interakt-signature";
pub const TWILIO_HEADER: &str = "x-twilio-signature";

/// Returns the value of Meta's signature header for `body`, which is an HMAC-SHA256.
pub fn sign(secret: &str, body: &[u8]) -> String {
    format!("sha256={}", hex_hmac(secret, body))
}

/// Returns an HMAC-SHA256 in hexadecimal.
pub fn hex_hmac(secret: &str, text: &[u8]) -> String {
    hex::encode(mac::<Hmac<Sha256>>(secret, text))
}

fn mac<M: Mac + KeyInit>(secret: &str, text: &[u8]) -> Vec<u8> {
    let mac = <M as KeyInit>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().to_vec()
}

/// Returns whether `header` is Meta's signature of `body`.
pub fn verify(secret: &str, body: &[u8], header: &str) -> bool {
    same_secret(&sign(secret, body), &header.trim().to_ascii_lowercase())
}

/// Signs as Twilio does by default, with SHA-1.
pub fn sign_twilio(auth_token: &str, url: &str, form: &[u8]) -> String {
    STANDARD.encode(mac::<Hmac<Sha1>>(auth_token, twilio_text(url, form).as_bytes()))
}

pub fn sign_twilio_sha256(secret: &str, url: &str, form: &[u8]) -> String {
    STANDARD.encode(mac::<Hmac<Sha256>>(secret, twilio_text(url, form).as_bytes()))
}

/// Twilio signs the public URL followed by each form field's name and value, sorted by name.
fn twilio_text(url: &str, form: &[u8]) -> String {
    let mut fields: Vec<_> = form_urlencoded::parse(form).collect();
    fields.sort();
    fields.dedup();
    fields.iter().fold(url.to_owned(), |text, (name, value)| text + name + value)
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
