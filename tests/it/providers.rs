//! Events that come by another way than one Meta app: a second app, Twilio, 360dialog or Gupshup.

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};

use crate::rig::{
    ACCESS_TOKEN, APP_SECRET, NUMBER, OTHER_NUMBER, Rig, SENDER_TOKEN,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, failure, hours_ago, number_event, send, statuses},
    http::{self, CLIENT},
    until,
};

const TWILIO_URL: &str = "https://hooks.example.com/webhook/twilio";

fn post(rig: &Rig, path: &str, body: &Value) -> u16 {
    http::call(CLIENT.post(rig.webhook.url(path)).json(body)).status
}

/// `fields` are in name order, as Twilio signs them.
fn post_as_twilio(rig: &Rig, auth_token: &str, fields: &[(&str, &str)]) -> u16 {
    let signed = fields.iter().fold(TWILIO_URL.to_owned(), |text, (name, value)| text + name + value);
    let mac = Hmac::<sha1::Sha1>::new_from_slice(auth_token.as_bytes()).unwrap().chain_update(signed);
    let request = CLIENT.post(rig.webhook.url("/webhook/twilio")).form(fields);
    http::call(request.header("x-twilio-signature", STANDARD.encode(mac.finalize().into_bytes()))).status
}

#[test]
fn any_of_several_app_secrets_may_sign() {
    let rig = Rig::with(&format!("webhook.app_secret = ['second-app', '{APP_SECRET}']"));
    let body = statuses(&[failure("A", ASHA, CAPPED, DUE)]).to_string();
    let signed_by = |secret| {
        let request = CLIENT.post(rig.webhook.url("/webhook")).body(body.clone());
        http::call(request.header("x-hub-signature-256", http::sign(secret, body.as_bytes()))).status
    };
    assert_eq!(["second-app", APP_SECRET, "third-app"].map(signed_by), [200, 200, 401]);
    assert_eq!(rig.holds().len(), 1);
}

#[test]
fn a_provider_that_is_not_configured_takes_nothing() {
    let rig = Rig::start();
    let body = statuses(&[failure("A", ASHA, CAPPED, DUE)]);
    for path in ["/webhook/360dialog", "/webhook/gupshup", "/webhook/gupshup/guess"] {
        assert_eq!(post(&rig, path, &body), 401, "{path}");
    }
    assert_eq!(post_as_twilio(&rig, "", &[("MessageSid", "SM1")]), 401);
    assert_eq!(rig.status()["events"], 0);
}

#[test]
fn twilios_signed_forms_open_a_hold_and_carry_a_stop() {
    let rig = Rig::with(&format!(
        "providers.twilio = {{ auth_token = 'twilio-token', public_url = '{TWILIO_URL}' }}"
    ));
    let asha = format!("whatsapp:+{ASHA}");
    let cap =
        [("ErrorCode", "63049"), ("MessageSid", "SM1"), ("MessageStatus", "undelivered"), ("To", &asha)];
    assert_eq!(
        ["wrong", "twilio-token", "twilio-token"].map(|token| post_as_twilio(&rig, token, &cap)),
        [401, 200, 200]
    );
    assert_eq!([&rig.hold("SM1")["recipient"], &rig.hold("SM1")["reason"]], ["+919800000001", "no_content"]);
    assert_eq!(rig.status()["events"], 1);

    let stop = [("Body", "STOP"), ("From", &asha), ("MessageSid", "SM2"), ("SmsStatus", "received")];
    assert_eq!(post_as_twilio(&rig, "twilio-token", &stop), 200);
    assert_eq!(rig.hold("SM1")["reason"], "opted_out");
}

#[test]
fn both_of_gupshups_versions_join_on_its_own_id() {
    let rig = Rig::with("providers.gupshup_token = 'gupshup-token'");
    let v2 = |kind: &str, inner: Value| {
        let payload =
            json!({"id": "wamid.X", "gsId": "gs-1", "type": kind, "destination": ASHA, "payload": inner});
        json!({"app": "teas", "timestamp": hours_ago(DUE) * 1000, "version": 2, "type": "message-event", "payload": payload})
    };
    let cap = v2("failed", json!({"code": CAPPED}));
    let v3 = statuses(&[failure("wamid.Y", RAVI, CAPPED, DUE).with(json!({"gs_id": "gs-2"}))]);
    assert_eq!(post(&rig, "/webhook/gupshup/wrong", &cap), 401);
    for body in [cap, v3.with(json!({"gs_app_id": "a"})), v2("delivered", json!({}))] {
        assert_eq!(post(&rig, "/webhook/gupshup/gupshup-token", &body), 200);
    }
    assert_eq!([&rig.hold("gs-1")["state"], &rig.hold("gs-2")["state"]], ["delivered", "blocked"]);
    assert!(!rig.has_written("gupshup-token"));
}

#[test]
fn a_cap_relayed_by_360dialog_is_retried_through_it() {
    let mut rig = Rig::stopped();
    rig.unset("meta", "access_token");
    rig.configure(&format!(
        "meta.d360_api_key = '{SENDER_TOKEN}'\nproviders.dialog360_token = 'relay-token'"
    ));
    rig.serve();
    rig.register(&[send("A", ASHA)]);
    let cap = statuses(&[failure("A", ASHA, CAPPED, DUE)]);
    assert_eq!(post(&rig, "/webhook/360dialog", &cap), 401);
    http::call(
        CLIENT
            .post(rig.webhook.url("/webhook/360dialog"))
            .header("x-holdover-token", "relay-token")
            .json(&cap),
    )
    .ok();

    rig.approve(&["A"]).ok();
    let retry = rig.meta.await_sends(1).remove(0);
    assert_eq!([retry.path.as_str(), &retry.token, retry.to()], ["/messages", SENDER_TOKEN, ASHA]);
    rig.expect("A", "sent");
}

#[test]
fn with_360dialog_each_number_leaves_with_its_own_key_or_not_at_all() {
    let mut rig = Rig::stopped();
    rig.unset("meta", "access_token");
    rig.configure(&format!("meta.d360_api_key = '{SENDER_TOKEN}'"));
    rig.serve();
    rig.cap("A", ASHA);
    rig.register(&[send("B", RAVI).with(json!({"phone_number_id": OTHER_NUMBER}))]);
    rig.post(&number_event(OTHER_NUMBER, "messages", json!({"statuses": [failure("B", RAVI, CAPPED, DUE)]})));
    rig.approve(&["--all"]).exits(1).says("no key in the config is known to be this number's");

    rig.configure(&format!(
        "meta.d360_api_key = ['{SENDER_TOKEN}', '{ACCESS_TOKEN}']\nmeta.phone_number_ids = ['{NUMBER}', '{OTHER_NUMBER}']"
    ));
    rig.run(&["reload"]).ok();
    rig.approve(&["--where", &format!("number:{OTHER_NUMBER}")]).ok();
    let retry = rig.meta.await_sends(1).remove(0);
    assert_eq!([retry.to(), &retry.token], [RAVI, ACCESS_TOKEN]);
}

#[test]
fn a_brand_sends_with_its_own_token_and_is_halted_alone() {
    let rig = Rig::with("[[accounts]]\nname = 'shoes'\nwaba_ids = ['202']\naccess_token = 'revoked'");
    rig.cap("A", ASHA);
    rig.register(&[send("B", RAVI).with(json!({"phone_number_id": "999"}))]);
    let mut cap = number_event("999", "messages", json!({"statuses": [failure("B", RAVI, CAPPED, DUE)]}));
    cap["entry"][0]["id"] = "202".into();
    rig.post(&cap);
    rig.approve(&["--where", "account:shoes"]).ok();
    until("the halt", || rig.hold("B")["reason"] == "halted");
    assert_eq!(rig.meta.get("refused")[0]["token"], "revoked");
    rig.approve(&["--where", "account:meta"]).ok();
    assert_eq!(rig.meta.await_sends(1)[0].to(), ASHA);
    assert_eq!(rig.status()["sending"], "running");
}
