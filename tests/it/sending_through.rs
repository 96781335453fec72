//! Retries and re-sends through each provider, against the sandbox's stand-ins.

use serde_json::{Value, json};

use crate::rig::{
    ACCESS_TOKEN, APP_SECRET, Rig,
    bodies::{hours_ago, rfc3339},
    http::{self, CLIENT},
    until,
};

/// The sandbox caps the first marketing message to these, and dates the cap yesterday where the provider can.
const CAPPED: [&str; 3] = ["919800001025", "919800002025", "919800003025"];

#[derive(Clone, Copy, PartialEq)]
enum Provider {
    Twilio,
    Gupshup,
    Interakt,
}
use Provider::{Gupshup, Interakt, Twilio};

impl Provider {
    fn name(self) -> &'static str {
        match self {
            Twilio => "twilio",
            Gupshup => "gupshup",
            Interakt => "interakt",
        }
    }

    /// Starts a service whose only credentials are this provider's.
    fn rig(self) -> Rig {
        let mut rig = Rig::stopped();
        rig.unset("meta", "access_token");
        let keys = match self {
            Twilio => format!(
                "account_sid = 'AC1'\nauth_token = '{ACCESS_TOKEN}'\nnumbers = ['+919000000001']\npublic_url = '{}#rc=2'",
                rig.webhook.url("/webhook/twilio")
            ),
            Gupshup => format!(
                "api_key = '{ACCESS_TOKEN}'\nnumber = '+919000000001'\napp_name = 'SandboxApp'\napp_id = 'a1'"
            ),
            Interakt => format!(
                "api_key = '{ACCESS_TOKEN}'\nnumber = '+919000000001'\nwebhook_secret = '{APP_SECRET}'"
            ),
        };
        let (name, url) = (self.name(), rig.meta.url.clone());
        rig.configure(&format!(
            "providers.gupshup_token = '{APP_SECRET}'\ngateway.guard = true\n\
             [[accounts]]\nname = 'shop'\nprovider = '{name}'\nbase_url = '{url}'\n{keys}"
        ));
        rig.serve();
        rig
    }

    /// Returns the fields of the business's own send of its offer.
    fn form(self, rig: &Rig, phone: &str) -> Value {
        let id =
            rig.rows(&["templates"]).into_iter().find(|row| row["name"] == "diwali_offer").unwrap()["id"]
                .take();
        match self {
            Twilio => {
                json!({"To": format!("whatsapp:+{phone}"), "From": "whatsapp:+919000000001", "ContentSid": id,
                "ContentVariables": r#"{"1":"Meera"}"#})
            }
            Gupshup => json!({"source": "919000000001", "destination": phone,
                "template": json!({"id": id, "params": ["Meera"]}).to_string()}),
            Interakt => json!({"fullPhoneNumber": phone, "type": "Template",
                "template": {"name": "diwali_offer", "languageCode": "en", "bodyValues": ["Meera"]}}),
        }
    }

    /// Sends the offer as the business does: through the gateway, or for Interakt straight to it.
    fn send(self, rig: &Rig, phone: &str) -> http::HttpAnswer {
        let fields = self.form(rig, phone);
        http::call(match self {
            Twilio => CLIENT
                .post(rig.gateway.url("/2010-04-01/Accounts/AC1/Messages.json"))
                .basic_auth("AC1", Some(ACCESS_TOKEN))
                .form(&fields),
            Gupshup => CLIENT
                .post(rig.gateway.url("/wa/api/v1/template/msg"))
                .header("apikey", ACCESS_TOKEN)
                .form(&fields),
            Interakt => CLIENT
                .post(format!("{}/v1/public/message/", rig.meta.url))
                .header("authorization", format!("Basic {ACCESS_TOKEN}"))
                .json(&fields),
        })
    }

    /// Makes a hold that is due, and returns its id.
    fn cap(self, rig: &Rig, phone: &str) -> String {
        // Twilio's callbacks have no time, so yesterday's cap comes from its log.
        rig.meta.set(json!({"statuses": self != Twilio}));
        assert!(self.send(rig, phone).status < 300);
        let id = rig.meta.sends().pop().unwrap().id;
        if self == Twilio {
            let at = rfc3339(hours_ago(26.0));
            let log = format!(
                "Sid,To,Status,ErrorCode,DateUpdated\n{id},whatsapp:+{phone},undelivered,63049,{at}\n"
            );
            rig.run(&[
                "import",
                &rig.file("log.csv", log),
                "--campaign",
                "diwali_offer",
                "--finished-at",
                &at,
                "--yes",
            ])
            .ok();
            rig.meta.set(json!({"statuses": true}));
        }
        rig.expect(&id, "held");
        id
    }
}

fn from_cap_to_recovery(provider: Provider) {
    let rig = provider.rig();
    let [recovers, loses_answer, stops] = CAPPED.map(|phone| provider.cap(&rig, phone));
    assert_eq!([&rig.hold(&recovers)["account"], &rig.hold(&recovers)["number"]], ["shop", "919000000001"]);
    for phone in CAPPED {
        rig.meta.post("people", json!({"to": phone, "fate": "reads"}));
    }

    rig.meta.post("reply", json!({"from": CAPPED[2], "text": "STOP", "provider": provider.name()}));
    assert_eq!(rig.expect(&stops, "blocked")["reason"], "opted_out");

    rig.approve(&[&recovers]).ok();
    rig.expect(&recovers, "recovered");
    let retry = rig.meta.sends().pop().unwrap();
    assert_eq!((retry.to(), retry.values()), (CAPPED[0], vec!["Meera"]));

    rig.meta.script(json!({"answer": "hang_up"}));
    rig.approve(&[&loses_answer]).ok();
    rig.meta.await_sends(5);
    rig.meta.await_webhooks();
    // Only our tag can tie a status to a call whose answer never came.
    rig.expect(&loses_answer, if provider == Gupshup { "unknown" } else { "recovered" });
    rig.approve(&["--all"]).exits(1);
    assert_eq!(rig.meta.sends().len(), 5);
}

#[test]
fn twilio_takes_a_cap_to_recovery_and_through_a_lost_answer_and_a_stop() {
    from_cap_to_recovery(Twilio);
}

#[test]
fn gupshup_takes_a_cap_to_recovery_and_through_a_lost_answer_and_a_stop() {
    from_cap_to_recovery(Gupshup);
}

#[test]
fn interakt_takes_a_cap_to_recovery_and_through_a_lost_answer_and_a_stop() {
    from_cap_to_recovery(Interakt);
}

#[test]
fn a_cap_in_each_providers_webhook_can_be_answered_with_a_utility_message() {
    for provider in [Twilio, Gupshup, Interakt] {
        let rig = provider.rig();
        rig.meta.post_statuses();
        provider.send(&rig, CAPPED[0]);
        let id = rig.meta.sends().remove(0).id;
        rig.expect(&id, "held");
        let values = ["--var", "1={original.1}", "--var", "2=HT-2291"];
        rig.run(
            &[&["resend", &id, "--template", "order_shipped", "--language", "en", "--yes"][..], &values]
                .concat(),
        )
        .ok();
        rig.expect(&id, "recovered");
        let resend = rig.meta.sends().remove(1);
        assert_eq!(resend.values(), ["Meera", "HT-2291"]);
        if provider == Twilio {
            let form = &resend.body["as_sent"];
            assert!(form["StatusCallback"].as_str().unwrap().contains("/webhook/twilio?holdover="));
            assert_eq!(form["ValidityPeriod"], "36000");
        }
    }
}

#[test]
fn a_refusal_in_a_200_keeps_the_retry_and_an_empty_wallet_halts_the_account() {
    let rig = Gupshup.rig();
    let id = Gupshup.cap(&rig, CAPPED[0]);
    rig.meta.script(json!({"answer": "refuse", "code": 100}));
    rig.approve(&[&id]).ok();
    until("the refusal", || rig.meta.get("status")["refused"] == 1);
    assert_eq!(rig.expect(&id, "held")["retry_spent"], false);

    let rig = Interakt.rig();
    let id = Interakt.cap(&rig, CAPPED[0]);
    rig.meta.script(json!({"answer": "refuse", "code": 131042}));
    assert!(rig.approve(&[&id]).ok().stdout.contains("typed STOP may go unheard"));
    until("the halt", || rig.hold(&id)["reason"] == "halted");
}

#[test]
fn a_twilio_send_that_lacks_a_variable_is_never_retried_with_the_sample() {
    let rig = Twilio.rig();
    let mut form = Twilio.form(&rig, CAPPED[0]);
    let item = |id, form: &Value| json!({"provider": "twilio", "message_id": id, "request": form});
    rig.register(&[item("SM1", &form)]);
    form["To"] = format!("whatsapp:+{}", CAPPED[1]).into();
    form["ContentVariables"] = "{}".into();
    rig.register(&[item("SM2", &form)]);
    let failed = |id, phone| crate::rig::bodies::failure(id, phone, 131049, 26.0);
    rig.statuses(&[failed("SM1", CAPPED[0]), failed("SM2", CAPPED[1])]);
    assert_eq!([&rig.hold("SM1")["state"], &rig.hold("SM2")["reason"]], ["held", "no_content"]);

    form["From"] = "whatsapp:+919000000002".into();
    let refused = rig.post_sends(item("SM3", &form).to_string());
    assert!(refused.status == 400 && refused.text.contains("[[accounts]]"), "{refused:?}");
}

#[test]
fn the_guard_answers_in_twilios_words_and_no_providers_call_is_passed_to_meta() {
    let rig = Twilio.rig();
    rig.meta.post_statuses();
    Twilio.send(&rig, CAPPED[0]);
    rig.expect(&rig.meta.sends()[0].id, "held");
    let again = Twilio.send(&rig, CAPPED[0]);
    assert_eq!((again.status, &again.json()["code"]), (400, &json!(63049)));
    assert_eq!(Gupshup.send(&rig, CAPPED[1]).status, 404);
    assert_eq!(rig.meta.sends().len(), 1);
}
