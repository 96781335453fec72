use std::{collections::BTreeSet, time::Duration};

use reqwest::StatusCode;
use serde_json::json;

use super::{Api, Provider, TwilioSigning, dialog360::Dialog360};
use crate::{
    domain::records::{CallResult, DeliveryStep, EventBody, Notification},
    whatsapp::{signature, webhook::Item},
};

fn read(provider: Provider, body: &str) -> Vec<Item<'_>> {
    (provider.webhook().read)(body)
}

fn gist(items: Vec<Item<'_>>) -> (String, DeliveryStep, String, Option<i64>) {
    let event = &items[0].event;
    let EventBody::Status(status) = &event.body else { panic!("{event:?}") };
    (status.message_id.clone(), status.step, event.who[0].to_string(), event.at.map(|at| at.seconds()))
}

#[test]
fn each_relays_cap_is_metas_cap() {
    let capped = |id: &str, at| (id.to_owned(), DeliveryStep::Failed(131049), "+919800000001".to_owned(), at);
    let form = "ErrorCode=63049&MessageSid=SM1&MessageStatus=undelivered&To=whatsapp%3A%2B919800000001";
    assert_eq!(gist(read(Provider::Twilio, form)), capped("SM1", None));
    let v2 = r#"{"timestamp":1797757200123,"version":2,"type":"message-event",
            "payload":{"id":"x","gsId":"gs-1","type":"failed","destination":"919800000001","payload":{"code":131049}}}"#;
    assert_eq!(gist(read(Provider::Gupshup, v2)), capped("gs-1", Some(1_797_757_200)));
    let v3 = r#"{"gs_app_id":"a","entry":[{"changes":[{"field":"messages","value":{"statuses":[{"id":"x","gs_id":"gs-1",
            "status":"failed","timestamp":1797757200123,"recipient_id":"919800000001","errors":[{"code":131049}]}]}}]}]}"#;
    assert_eq!(gist(read(Provider::Gupshup, v3)), capped("gs-1", Some(1_797_757_200)));
}

#[test]
fn a_delivered_sms_is_not_a_delivered_message() {
    let items = read(Provider::Twilio, "MessageSid=SM2&MessageStatus=delivered&To=%2B919800000001");
    assert!(matches!(items[0].event.body, EventBody::Notification(_, Notification::Other(_))));
}

#[test]
fn no_two_providers_share_a_route_or_a_kind_of_record() {
    let paths: BTreeSet<_> = Provider::all().map(|provider| provider.webhook().path).collect();
    assert_eq!(paths.len(), Provider::all().count());
    for provider in Provider::all() {
        assert_eq!(Provider::of_record(provider.journal_kind()), Some(provider));
    }
}

fn notifications(provider: Provider, body: &str) -> Vec<Notification> {
    let news = |item: Item<'_>| match item.event.body {
        EventBody::Notification(_, news) => Some(news),
        EventBody::Status(_) => None,
    };
    read(provider, body).into_iter().filter_map(news).collect()
}

#[test]
fn each_providers_own_opt_out_is_heard() {
    let form = "MessageSid=SM1&SmsStatus=received&From=whatsapp%3A%2B919800000001&Body=Basta&OptOutType=STOP&ExternalUserId=IN.77";
    assert!(notifications(Provider::Twilio, form).contains(&Notification::OptOutAtProvider));
    assert_eq!(read(Provider::Twilio, form)[0].event.who.len(), 2);
    let preference = r#"{"type":"preference-event","payload":{"payload":{"user_preferences":[{"wa_id":"919800000001","value":"stop"}]}}}"#;
    assert_eq!(notifications(Provider::Gupshup, preference), [Notification::Preference { stop: true }]);
    let failed = r#"{"type":"message-event","payload":{"id":"g","type":"failed","destination":"919800000001","payload":{"code":"1012"}}}"#;
    assert_eq!(gist(read(Provider::Gupshup, failed)).1, DeliveryStep::Failed(131050));
}

#[test]
fn a_stop_on_standby_is_a_reply_and_a_calls_status_is_no_message() {
    let change = |field, value| {
        format!(r#"{{"entry":[{{"id":"1","changes":[{{"field":"{field}","value":{value}}}]}}]}}"#)
    };
    let stop =
        r#"{"standby":{"messages":[{"from":"919800000001","id":"i","type":"text","text":{"body":"STOP"}}]}}"#;
    assert!(matches!(notifications(Provider::Meta, &change("standby", stop))[..], [Notification::Reply(_)]));
    let payment =
        r#"{"statuses":[{"id":"m","type":"payment","status":"failed","recipient_id":"919800000001"}]}"#;
    assert!(matches!(
        notifications(Provider::Meta, &change("messages", payment))[..],
        [Notification::Other(_)]
    ));
}

#[test]
fn twilios_two_schemes_each_need_their_own_key() {
    let signing = TwilioSigning {
        auth_token: "example-token".into(),
        signing_secret: Some("second".into()),
        public_url: "https://example.com/twilio/status#rc=3".parse().unwrap(),
    };
    let form = b"ErrorCode=63049&MessageSid=SM1&MessageStatus=undelivered";
    let verifies = |settings: Option<&str>, claimed: &str| {
        let mut request = axum::http::Request::post("/webhook/twilio");
        if let Some(settings) = settings {
            request = request.header("x-twilio-webhooks-signature-settings", settings);
        }
        signing.verifies(&request.body(()).unwrap().into_parts().0, form, claimed)
    };
    let second = signature::sign_twilio_sha256("second", "https://example.com/twilio/status", form);
    assert!(verifies(None, "/DqcuUcDXWgN5JuuAflbVIHZoeU="));
    assert!(verifies(Some("key=k1,algorithm=HMAC_SHA256"), &second));
    assert!(!verifies(None, &second));
}

#[test]
fn the_rate_limit_and_an_unpaid_invoice_of_360dialog_are_not_the_messages_fault() {
    let api = Dialog360::new(&"http://127.0.0.1:1".parse().unwrap(), &"key".into(), Duration::from_secs(1))
        .unwrap();
    let code = |words: &str| {
        api.read_answer(StatusCode::BAD_REQUEST, &json!({"meta": {"developer_message": words}}).to_string())
    };
    assert_eq!(code("Too many requests for one number"), CallResult::Refused { code: 130429 });
    assert_eq!(code("This number is blocked due to lack of payment"), CallResult::Refused { code: 131042 });
}
