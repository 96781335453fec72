//! What a campaign manager asks: the reach, its causes, the people, and whom to leave out next.

mod diagnoses;
mod figures;
mod preflight;

use serde_json::{Value, json};

use crate::rig::{
    Rig,
    bodies::{self, ASHA, CAPPED, RAVI, With, ZOYA},
    http::{self, CLIENT, HttpAnswer},
};

/// Registers a send of this age, and gives it a status or, for a number, that failure.
fn sent(rig: &Rig, campaign: &str, phone: &str, ending: &str, age_in_hours: f64) -> String {
    let id = format!("wamid.{campaign}.{phone}.{age_in_hours}");
    let sent_at = bodies::rfc3339(bodies::hours_ago(age_in_hours));
    rig.register(&[bodies::send(&id, phone).with(json!({"campaign": campaign, "sent_at": sent_at}))]);
    rig.statuses(&[match ending.parse() {
        Ok(code) => bodies::failure(&id, phone, code, age_in_hours),
        Err(_) => bodies::status(&id, phone, ending, age_in_hours),
    }]);
    id
}

fn gateway(rig: &Rig, route: &str, body: &Value) -> HttpAnswer {
    http::call(CLIENT.post(rig.gateway.url(route)).bearer_auth(crate::rig::GATEWAY_TOKEN).json(body))
}

/// Asserts that `object` has each of `wanted`'s fields.
#[track_caller]
fn assert_has(object: &Value, wanted: Value) {
    let found = wanted.as_object().unwrap().keys().map(|key| (key.clone(), object[key].clone()));
    assert_eq!(Value::Object(found.collect()), wanted);
}

fn column(csv: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let index = reader.headers().unwrap().iter().position(|header| header == name).expect(name);
    reader.records().map(|row| row.unwrap()[index].to_owned()).collect()
}
