//! The gate on a utility re-send.

use serde_json::{Value, json};

use crate::rig::{
    CommandOutput, NUMBER, Rig,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, account_event, failure, hours_ago, reply, request, send},
};

const SHIPPED: &str = "Hello {{1}}, your order {{2}} has shipped today.";

fn resend(rig: &Rig, template: &str, more: &[&str]) -> CommandOutput {
    CommandOutput::of(
        rig.command(&["resend", "--template", template, "--language", "en", "--yes"]).args(more),
    )
}

fn with_data(id: &str, phone: &str, data: Value) -> Value {
    send(id, phone).with(json!({"data": data}))
}

#[test]
fn an_order_update_goes_at_once_by_the_cloud_route_and_only_once() {
    let rig = Rig::start();
    rig.cap_send(send("A", ASHA).with(json!({"endpoint": "marketing_messages"})), 1.0);
    rig.resend(&["A"], "order_shipped").ok();
    let sent = rig.meta.await_sends(1).remove(0);
    assert_eq!(sent.path, format!("/v25.0/{NUMBER}/messages"));
    assert_eq!(sent.body["template"]["name"], "order_shipped");
    assert_eq!(sent.values(), ["Meera", "HT-00001"]);
    rig.approve(&["A"]).exits(1);

    rig.conclude(&sent, "read");
    rig.expect("A", "recovered");
    rig.resend(&["A"], "order_shipped").exits(1);
    let report = rig.report("diwali");
    assert_eq!([&report["resent"], &report["reached"]], [1, 0]);
}

#[test]
fn a_failed_resend_is_spent_and_leaves_the_retry() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.resend(&["A"], "order_shipped").ok();
    rig.fail(&rig.meta.await_sends(1)[0], 131053);
    rig.expect("A", "held");
    rig.resend(&["A"], "order_shipped").exits(1);
    rig.approve(&["A"]).ok();
    assert_eq!(rig.meta.await_sends(2)[1].body["template"]["name"], "diwali_offer");
}

#[test]
fn it_is_open_to_the_twice_capped_and_to_us_numbers_but_not_to_the_opted_out() {
    let rig = Rig::start();
    rig.meta.script(json!({"answer": "fail", "code": CAPPED}));
    rig.cap("twice", ASHA);
    rig.approve(&["twice"]).ok();
    rig.expect("twice", "capped_again");
    rig.cap("us", "12025550123");
    rig.cap("stopped", RAVI);
    rig.post(&reply(RAVI, "STOP"));
    assert_eq!(rig.resend(&["twice", "us", "stopped"], "order_shipped").ok().summary()["approved"], 2);
    assert_eq!(rig.settled_recipients(), ["12025550123", ASHA, ASHA]);
}

#[test]
fn metas_live_record_must_be_approved_utility_with_no_change_pending() {
    let mut rig = Rig::stopped();
    let changes = [
        ("moved", json!({"category": "MARKETING"}), "marketing"),
        ("moving", json!({"correct_category": "MARKETING"}), "marketing"),
        ("stopped", json!({"status": "PAUSED"}), "paused"),
        (
            "edited",
            json!({"body": "Hello {{1}}, order {{2}} has shipped. Get 20% off your next one!"}),
            "20% off",
        ),
    ];
    for (name, ..) in &changes {
        rig.meta.template(json!({"name": name, "body": SHIPPED}));
    }
    rig.meta.template(json!({"name": "hindi_only", "language": "hi", "body": SHIPPED}));
    rig.serve();
    rig.cap("A", ASHA);
    rig.run(&["templates"]).ok().says("moving");

    // No webhook tells of these, so only asking Meta afresh can find them.
    for (name, change, why) in changes {
        rig.meta.template(change.with(json!({"name": name})));
        rig.resend(&["A"], name).exits(1).says(why);
    }
    rig.resend(&["A"], "hindi_only").exits(1);
    rig.resend(&["A"], "no_such").exits(1).says("no_such");
    assert_eq!(rig.settled_sends(), []);
}

#[test]
fn a_failed_page_means_could_not_check() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.meta.template(json!({"name": "order_shipped_offer_short", "body": SHIPPED}));
    rig.meta.template(json!({"name": "shipped", "body": SHIPPED}));
    rig.meta.set(json!({"page_size": 1, "fail_from_page": 2}));
    rig.resend(&["A"], "shipped").exits(1).says("could not check");
    rig.meta.set(json!({"fail_from_page": null}));
    rig.resend(&["A"], "shipped").ok();
    assert_eq!(rig.meta.await_sends(1)[0].body["template"]["name"], "shipped");
}

#[test]
fn each_filled_in_message_is_judged_and_nothing_overrides_marketing() {
    let rig = Rig::start();
    rig.cap("honest", ASHA);
    let smuggled = json!({"name": "Ravi", "order_id": "HT-7. Use code FESTIVE15 for 15% off"});
    rig.cap_send(with_data("smuggled", RAVI, smuggled), DUE);
    let summary = rig.resend(&["--all", "--accept-unclear", "it is urgent"], "order_shipped").ok().summary();
    assert_eq!([&summary["approved"], &summary["skipped"]], [1, 1]);
    assert_eq!(rig.settled_recipients(), [ASHA]);
}

#[test]
fn unclear_text_needs_a_typed_reason_which_is_audited() {
    let rig = Rig::start();
    rig.meta.template(json!({"name": "vague", "body": "Hello {{1}}, about {{2}}: as discussed."}));
    rig.cap_send(with_data("A", ASHA, json!({"name": "Asha", "order_id": "the matter"})), DUE);
    rig.resend(&["A"], "vague").exits(1).says("unclear");
    rig.resend(&["A", "--accept-unclear", "she asked by phone"], "vague").ok();
    rig.meta.await_sends(1);
    rig.run(&["audit"]).ok().says("she asked by phone");
}

#[test]
fn a_batch_needs_a_value_that_is_each_persons_own() {
    let rig = Rig::start();
    rig.cap_send(with_data("A", ASHA, json!({"name": "friend", "order_id": "HT-1000"})), DUE);
    rig.cap_send(with_data("B", RAVI, json!({"name": "friend", "order_id": "HT-1000"})), DUE);
    resend(&rig, "order_shipped", &["--all", "--var", "1=friend", "--var", "2=HT-1000"]).exits(1);
    rig.resend(&["--all"], "order_shipped").exits(1);
    assert_eq!(rig.settled_sends(), []);
}

#[test]
fn named_and_header_values_carry_their_names_and_a_blank_one_keeps_its_retry() {
    let rig = Rig::start();
    rig.meta.template(json!({"name": "pickup", "parameter_format": "NAMED", "components": [
        {"type": "HEADER", "format": "TEXT", "text": "Your order at {{store}}"},
        {"type": "BODY", "text": "Hi {{name}}, your order {{order}} is ready for pickup."},
    ]}));
    rig.cap("A", ASHA);
    rig.cap_send(with_data("blank", RAVI, json!({"name": " ", "order_id": "HT-2"})), DUE);
    let values = ["--all", "--var", "store=Pune", "--var", "name={name}", "--var", "order={order_id}"];
    resend(&rig, "pickup", &values).ok().says("no value");

    let [sent] = &rig.settled_sends()[..] else { panic!("one message was due") };
    let header = json!([{"type": "text", "parameter_name": "store", "text": "Pune"}]);
    assert_eq!((sent.to(), &sent.body["template"]["components"][0]["parameters"]), (ASHA, &header));
    rig.approve(&["blank"]).ok();
}

#[test]
fn a_change_of_category_or_text_stops_approved_rows_and_is_audited() {
    let rig = Rig::start();
    let changes = [
        json!({"category": "MARKETING"}),
        json!({"correct_category": "MARKETING"}),
        json!({"body": "Hello {{1}}, your order {{2}} has been delayed."}),
    ];
    rig.cap_crowd(changes.len());
    rig.run(&["pause"]).ok();
    for (n, change) in changes.into_iter().enumerate() {
        let id = format!("wamid.{n}");
        let name = format!("shipped_{n}");
        rig.meta.template(json!({"name": name, "body": SHIPPED}));
        rig.resend(&[&id], &name).ok();
        rig.meta.announce_template(change.with(json!({"name": name})));
    }
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_sends(), []);
    for id in ["wamid.0", "wamid.1", "wamid.2"] {
        assert_eq!(rig.hold(id)["state"], "held");
    }
    let voids = rig.rows(&["audit"]).into_iter().filter(|entry| entry["action"] == "void");
    let told = voids.filter(|entry| entry["detail"].as_str().unwrap().contains("template"));
    assert_eq!(told.map(|entry| entry["count"].as_u64().unwrap()).sum::<u64>(), 3);
}

#[test]
fn the_template_is_checked_again_when_the_batch_leaves() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.run(&["pause"]).ok();
    rig.resend(&["A"], "order_shipped").ok();
    rig.meta.template(json!({"name": "order_shipped", "category": "MARKETING"}));
    rig.run(&["resume"]).ok();
    rig.expect("A", "held");
    rig.run(&["held", "A"]).ok().says("category or status changed");
    assert_eq!(rig.settled_sends(), []);
}

#[test]
fn a_utility_restriction_stops_resends_and_not_retries() {
    let limit = json!({
        "event": "ACCOUNT_RESTRICTION",
        "violation_info": {"violation_type": "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT"},
        "restriction_info": [{"restriction_type": "RATE_LIMITED_UTILITY_TEMPLATE_MESSAGING", "expiration": hours_ago(-168.0)}],
    });
    let by_code_alone = crate::rig::bodies::statuses(&[failure("other", RAVI, 131064, 0.0)]);
    for news in [account_event("account_update", limit), by_code_alone] {
        let rig = Rig::start();
        rig.cap("A", ASHA);
        rig.post(&news);
        rig.resend(&["A"], "order_shipped").exits(1).says("utility");
        rig.approve(&["A"]).ok();
        assert_eq!(rig.meta.await_sends(1)[0].body["template"]["name"], "diwali_offer");
    }
}

const VALUES: [&str; 4] = ["--var", "1={name}", "--var", "2={order_id}"];

#[test]
fn an_unclear_template_is_accepted_once_for_each_revision_and_its_values_are_still_judged() {
    let rig = Rig::start();
    let vague = |body: &str| json!({"name": "vague", "language": "en", "category": "UTILITY", "body": body});
    rig.meta.template(vague("Hello {{1}}, about {{2}}, we will be in touch."));
    for (id, phone) in [("A", ASHA), ("B", RAVI), ("C", "919000000777")] {
        rig.cap(id, phone);
    }
    let try_for = |id: &str, more: &[&str]| resend(&rig, "vague", &[&[id], &VALUES[..], more].concat());
    try_for("A", &[]).exits(1).says("unclear");
    try_for("A", &["--accept-unclear", "it follows up a ticket"]).ok();
    try_for("B", &["--var", "2={order_id}, and 20% off today"]).exits(1);
    try_for("B", &[]).ok();
    rig.meta.template(vague("Hello {{1}}, about {{2}}, we will be in touch soon."));
    try_for("C", &[]).exits(1).says("unclear");
}

#[test]
fn a_later_message_about_the_order_leaves_a_resend_out_or_takes_it_back() {
    let rig = Rig::start();
    let about = |id: &str, phone: &str| with_data(id, phone, json!({"name": "Meera", "order_id": "HT-2291"}));
    let cancel = |id: &str, phone: &str| {
        let request = request(phone, "order_cancelled", &["Meera", "HT-2291"]);
        rig.register(&[send(id, phone).with(json!({"request": request, "campaign": "updates"}))]);
    };
    rig.cap_send(about("A", ASHA), DUE);
    rig.cap_send(about("B", RAVI), DUE);
    cancel("A2", ASHA);
    rig.resend(&["A"], "order_shipped").exits(1).says("outdated");
    rig.run(&["pause"]).ok();
    rig.resend(&["B"], "order_shipped").ok();
    cancel("B2", RAVI);
    rig.expect("B", "held");
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_sends().len(), 0);
}

#[test]
fn the_promotions_own_picture_is_unclear_and_another_is_shown_by_its_link() {
    let rig = Rig::start();
    let components = json!([{"type": "HEADER", "format": "IMAGE"}, {"type": "BODY", "text": SHIPPED}]);
    rig.meta.template(
        json!({"name": "photo", "language": "en", "category": "UTILITY", "components": components}),
    );
    let mut capped = send("A", ASHA);
    let banner = json!({"type": "header", "parameters": [{"type": "image", "image": {"link": "https://example.com/a.jpg"}}]});
    capped["request"]["template"]["components"].as_array_mut().unwrap().push(banner);
    rig.cap_send(capped, DUE);
    let with = |picture: &str| resend(&rig, "photo", &[&["A", "--var", picture], &VALUES[..]].concat());
    with("header={original.header.image}").exits(1).says("promotion's own");
    with("header=https://example.com/parcel.jpg")
        .ok()
        .says("(image) https://example.com/parcel.jpg")
        .says("not read");
}
