use std::collections::BTreeSet;

use super::Provider;
use crate::{
    domain::records::{DeliveryStep, EventBody, Notification},
    whatsapp::webhook::Item,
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
