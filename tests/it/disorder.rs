//! Webhooks as they really come: late, repeated, out of order, in batches, and naming people in several ways.

use serde_json::{Value, json};

use crate::rig::{
    APP_SECRET, Rig, VERIFY_TOKEN,
    bodies::{
        ASHA, CAPPED, DUE, RAVI, With, ZOYA, failure, hours_ago, offer, phone, reply, rfc3339, send, status,
        statuses,
    },
    http::{self, CLIENT},
    until, until_eq,
};

#[test]
fn a_late_sent_undoes_neither_a_delivery_nor_a_cap() {
    let rig = Rig::start();
    rig.register(&[send("A", ASHA)]);
    rig.statuses(&[status("A", ASHA, "delivered", DUE)]);
    rig.cap("B", RAVI);
    let before = rig.holds();
    rig.statuses(&[status("A", ASHA, "sent", 0.0), status("B", RAVI, "sent", 0.0)]);
    assert_eq!(rig.holds(), before);
    assert_eq!(rig.report("diwali")["delivered"], 1);
}

#[test]
fn read_counts_once_as_reached_in_any_order() {
    let rig = Rig::start();
    let mut orders = vec![vec!["read"]];
    for sent_at in 0..4 {
        for read_at in (0..4).filter(|&at| at != sent_at) {
            let mut order = vec!["delivered"; 4];
            order[sent_at] = "sent";
            order[read_at] = "read";
            orders.push(order);
        }
    }
    for (n, order) in orders.iter().enumerate() {
        let id = format!("wamid.{n}");
        rig.register(&[send(&id, &phone(n))]);
        for step in order {
            rig.statuses(&[status(&id, &phone(n), step, 1.0)]);
        }
    }
    let report = rig.report("diwali");
    assert_eq!(["sent", "delivered", "read", "reached"].map(|key| report[key].clone()), [13; 4]);
    assert_eq!(report["cost"], 11.2203);
}

#[test]
fn a_delivery_beats_the_cap_even_after_approval() {
    let rig = Rig::start();
    rig.statuses(&[status("A", ASHA, "delivered", DUE)]);
    for (id, phone) in [("A", ASHA), ("B", RAVI), ("C", ZOYA)] {
        rig.cap(id, phone);
    }
    rig.run(&["pause"]).ok();
    rig.approve(&["C"]).ok();
    rig.statuses(&[status("B", RAVI, "delivered", DUE), status("C", ZOYA, "delivered", DUE)]);
    rig.run(&["resume"]).ok();

    assert_eq!(rig.settled_sends(), []);
    assert!(rig.holds().values().all(|row| row["state"] == "delivered"));
    assert_eq!(rig.report("diwali")["delivered"], 3);
    let history: Vec<_> = rig.feed().into_iter().filter(|event| event["message_id"] == "C").collect();
    assert_eq!(history.iter().map(|event| &event["kind"]).collect::<Vec<_>>(), ["capped", "delivered"]);
}

#[test]
fn every_item_of_a_batch_is_stored_up_to_three_megabytes() {
    let rig = Rig::start();
    let item = |n: usize| match n {
        11 => failure("last", ASHA, CAPPED, 1.0),
        n => status(&format!("wamid.{n}"), &phone(n), "delivered", 1.0),
    };
    let change = |n| statuses(&[item(n), item(n + 1), item(n + 2)])["entry"][0]["changes"][0].take();
    let entry = |n| json!({"id": crate::rig::WABA, "changes": [change(n), change(n + 3)]});
    rig.post(&json!({"object": "whatsapp_business_account", "entry": [entry(0), entry(6)]}));
    assert_eq!(rig.holds().into_keys().collect::<Vec<_>>(), ["last"]);
    assert_eq!(rig.status()["events"], 12);

    let padded: Vec<_> = (100..1100).map(|n| item(n).with(json!({"padding": "x".repeat(2900)}))).collect();
    let large = statuses(&padded).to_string();
    assert!(large.len() > 3_000_000);
    rig.post_bytes(large).ok();
    until_eq("the events", 1012, || rig.status()["events"].take());
}

#[test]
fn an_unknown_id_or_a_malformed_item_does_not_sink_its_batch() {
    let rig = Rig::start();
    rig.register(&[send("B", RAVI)]);
    rig.statuses(&[failure("A", ASHA, CAPPED, DUE), json!({"id": []}), failure("B", RAVI, CAPPED, DUE)]);
    assert_eq!([&rig.hold("A")["state"], &rig.hold("A")["reason"]], ["blocked", "no_content"]);
    assert_eq!(rig.hold("B")["state"], "held");
    assert_eq!(rig.status()["unreadable"], 1);
    rig.approve(&["A"]).exits(1);
}

#[test]
fn a_status_may_beat_the_record_of_its_send() {
    let rig = Rig::start();
    let cap = failure("A", ASHA, CAPPED, DUE);
    rig.statuses(std::slice::from_ref(&cap));
    rig.register(&[send("A", ASHA)]);
    rig.register(&[send("B", RAVI)]);
    rig.statuses(&[cap.with(json!({"id": "B", "recipient_id": RAVI}))]);
    let anonymous = |id| rig.hold(id).with(json!({"id": null, "recipient": null}));
    assert_eq!(anonymous("A"), anonymous("B"));

    rig.meta.post_statuses();
    rig.meta.script(json!({"answer": "delay", "ms": 600_000}));
    rig.approve(&["A"]).ok();
    rig.expect("A", "recovered");
    let report = rig.report("diwali");
    assert_eq!([&report["sent"], &report["recovered"]], [2, 1]);
}

#[test]
fn a_late_cap_is_timed_from_its_own_stamp_and_survives_a_kill() {
    let mut rig = Rig::start();
    let stamp = hours_ago(5.0);
    let cap = failure("A", ASHA, CAPPED, 0.0).with(json!({"timestamp": stamp.to_string()}));
    rig.statuses(std::slice::from_ref(&cap));
    rig.kill_and_restart();
    rig.statuses(&[cap]);
    assert_eq!(
        rig.holds().values().map(|row| &row["capped_at"]).collect::<Vec<_>>(),
        [&json!(rfc3339(stamp))]
    );
    let status = rig.status();
    assert_eq!([&status["events"], &status["duplicates"]], [1, 1]);
    assert!(status["lag_seconds"].as_i64() >= Some(5 * 3600), "{status}");
}

#[test]
fn the_signature_covers_the_bytes_as_sent_and_they_are_forwarded_untouched() {
    let mut rig = Rig::stopped();
    rig.configure(&format!("webhook.forward_to = ['{}']", rig.meta.sink_url("copy")));
    rig.serve();
    let body =
        reply(ASHA, "TEXT").to_string().replace("TEXT", r"a\u0040b\/c \u0928\u092e\u0938\u094d\u0924\u0947");
    let signature = http::sign(APP_SECRET, body.as_bytes());
    let altered = CLIENT.post(rig.webhook.url("/webhook")).body(body.replace(r"\u0040", r"\u0041"));
    assert_eq!(http::call(altered.header("x-hub-signature-256", &signature)).status, 401);
    rig.post_bytes(body.clone()).ok();

    until("the copy", || !rig.meta.sink("copy").is_empty());
    let copy = rig.meta.sink("copy").remove(0);
    assert_eq!((&copy.body, &copy.headers["x-hub-signature-256"]), (&body, &signature));
    assert_eq!(rig.status()["bad_signatures"], 1);
    assert!(rig.feed()[0]["text"].as_str().unwrap().contains("a@b/c नमस्ते"));
}

#[test]
fn the_handshake_needs_the_verify_token_and_no_signature() {
    let rig = Rig::start();
    let handshake = |token| {
        http::get(
            &rig.webhook
                .url(&format!("/webhook?hub.mode=subscribe&hub.challenge=0123&hub.verify_token={token}")),
        )
    };
    assert_eq!(handshake(VERIFY_TOKEN).ok().text, "0123");
    assert_eq!([handshake("wrong").status, handshake("").status], [403, 403]);
}

#[test]
fn a_brazilian_number_without_its_ninth_digit_is_the_same_person() {
    let rig = Rig::start();
    rig.register(&[send("stops", "5541987650001"), send("stays", "5541987650002")]);
    rig.statuses(&[
        failure("stops", "554187650001", CAPPED, DUE),
        failure("stays", "554187650002", CAPPED, DUE),
    ]);
    rig.post(&reply("554187650001", "STOP"));
    assert_eq!(rig.hold("stops")["reason"], "opted_out");
    rig.approve(&["--all"]).ok();
    assert_eq!(rig.settled_recipients(), ["5541987650002"]);
}

fn to_bsuid(id: &str, bsuid: &str) -> Value {
    let mut request = offer(ASHA).with(json!({"recipient": bsuid}));
    request.as_object_mut().unwrap().remove("to");
    send(id, ASHA).with(json!({"request": request}))
}

#[test]
fn a_bsuid_and_a_phone_merge_into_one_timer_and_one_retry() {
    let rig = Rig::start();
    rig.register(&[to_bsuid("A", "IN.123")]);
    rig.statuses(&[failure("A", "IN.123", CAPPED, 30.0)]);
    assert_eq!(rig.hold("A")["recipient"], "IN.123");
    rig.cap("B", ASHA);
    let later = rig.hold("B")["retry_at"].take();

    rig.statuses(&[status("other", ASHA, "sent", 1.0).with(json!({"recipient_user_id": "IN.123"}))]);
    let open = rig.rows(&["held"]);
    assert!(
        open.iter().all(|row| row["retry_at"] == later && row["recipient"] == "+919800000001"),
        "{open:?}"
    );
    rig.approve(&["--all"]).ok();
    assert_eq!(rig.settled_sends().len(), 1);
}

#[test]
fn a_person_known_only_by_bsuid_is_retried_by_recipient() {
    let rig = Rig::start();
    rig.register(&[to_bsuid("A", "IN.123")]);
    rig.statuses(&[failure("A", "IN.123", CAPPED, DUE)]);
    rig.approve(&["A"]).ok();
    let retry = rig.meta.await_sends(1).remove(0);
    assert_eq!((retry.body.get("to"), &retry.body["recipient"]), (None, &json!("IN.123")));
}
