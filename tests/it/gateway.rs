//! The business's own sender, pointed at the gateway.

use serde_json::{Value, json};

use crate::rig::{
    NUMBER, Rig, SENDER_TOKEN, WABA,
    bodies::{ASHA, CAPPED, RAVI, With, ZOYA, offer, preference, reply, request, send},
    http::{self, CLIENT, HttpAnswer},
};

pub fn through(rig: &Rig, body: &Value) -> HttpAnswer {
    http::call(
        to_gateway(rig, "messages", body).bearer_auth(SENDER_TOKEN).header("x-holdover-campaign", "diwali"),
    )
}

fn to_gateway(rig: &Rig, route: &str, body: &Value) -> reqwest::blocking::RequestBuilder {
    CLIENT.post(rig.gateway.url(&format!("/v25.0/{NUMBER}/{route}"))).json(body)
}

/// Returns once the service knows each template's category.
fn await_catalogue(rig: &Rig) {
    crate::rig::until("the templates", || rig.run(&["templates"]).stdout.contains("order_shipped"));
}

#[test]
fn a_send_through_the_gateway_is_capped_held_approved_and_recovered() {
    let rig = Rig::start();
    rig.meta.post_statuses();
    let body = offer("919800000025").with(json!({"biz_opaque_callback_data": "campaign=holi;row=4"}));
    let receipt =
        http::call(to_gateway(&rig, "marketing_messages", &body).bearer_auth(SENDER_TOKEN)).ok().json();
    let original = rig.meta.sends().remove(0);
    assert_eq!(receipt["messages"][0]["id"], original.id);
    assert_eq!((original.token.as_str(), &original.body), (SENDER_TOKEN, &body));

    assert_eq!(rig.expect(&original.id, "held")["campaign"], "holi");
    rig.approve(&["--campaign", "holi"]).ok();
    rig.expect(&original.id, "recovered");
    assert_eq!(rig.meta.sends()[1].path, original.path);
}

#[test]
fn metas_refusals_come_back_unchanged_and_are_recorded() {
    let rig = Rig::start();
    let unknown = request(ASHA, "no_such", &[]);
    let direct = CLIENT.post(format!("{}/v25.0/{NUMBER}/messages", rig.meta.url)).bearer_auth(SENDER_TOKEN);
    assert_eq!(through(&rig, &unknown), http::call(direct.json(&unknown)));

    rig.meta.script(json!({"answer": "refuse", "code": CAPPED}));
    assert_eq!(through(&rig, &offer(RAVI)).json()["error"]["code"], CAPPED);
    let held = rig.rows(&["held"]);
    assert_eq!(
        held.iter().map(|row| [&row["recipient"], &row["state"]]).collect::<Vec<_>>(),
        [["+919800000002", "held"]]
    );
}

#[test]
fn it_never_adds_our_token_nor_halts_for_a_callers() {
    let rig = Rig::start();
    assert_eq!(http::call(to_gateway(&rig, "messages", &offer(ASHA))).status, 401);
    assert_eq!(rig.meta.get("refused")[0]["token"], Value::Null);
    assert_eq!(rig.settled_sends(), []);
}

#[test]
fn it_never_retries_or_follows_a_redirect() {
    let rig = Rig::start();
    rig.meta.script(json!({"answer": "hang_up"}));
    rig.meta.script(json!({"answer": "bare", "status": 503}));
    rig.meta.script(json!({"answer": "redirect"}));
    assert_eq!([ASHA, RAVI, ZOYA].map(|phone| through(&rig, &offer(phone)).status), [502, 503, 307]);
    assert_eq!(rig.settled_recipients(), [ASHA, RAVI]);
    assert!(rig.meta.sink("redirected").is_empty());
}

#[test]
fn other_graph_calls_pass_through() {
    let rig = Rig::start();
    let path = format!("/v25.0/{WABA}/message_templates?name=diwali");
    let [ours, metas] = [rig.gateway.url(&path), format!("{}{path}", rig.meta.url)]
        .map(|url| http::call(CLIENT.get(url).bearer_auth(SENDER_TOKEN)).ok());
    assert_eq!(ours, metas);
}

#[test]
fn it_stores_neither_a_callers_token_nor_a_passcode() {
    let mut rig = Rig::stopped();
    let passcode = |name| json!({"name": name, "category": "AUTHENTICATION", "body": "{{1}} is your code."});
    rig.meta.template(passcode("known"));
    rig.serve();
    await_catalogue(&rig);
    rig.meta.template(passcode("brand_new"));
    through(&rig, &request(ASHA, "known", &["73914628"])).ok();
    let mut with_button = request(RAVI, "brand_new", &["50827391"]);
    let button = json!({"type": "button", "sub_type": "url", "index": "0", "parameters": [{"type": "text", "text": "50827391"}]});
    with_button["template"]["components"].as_array_mut().unwrap().push(button);
    through(&rig, &with_button).ok();
    through(&rig, &request(ZOYA, "diwali_offer", &["Zoya Khanna"])).ok();
    rig.terminate();

    assert!(rig.has_written("Zoya Khanna"), "the search cannot read the data");
    for secret in [SENDER_TOKEN, "73914628", "50827391"] {
        assert!(!rig.has_written(secret), "{secret}");
    }
}

#[test]
fn the_guard_refuses_only_marketing_to_the_capped_and_the_opted_out() {
    let rig = Rig::with("gateway.guard = true");
    await_catalogue(&rig);
    rig.cap_send(send("A", ASHA), 1.0);
    rig.post(&preference(RAVI, "stop", 0.0));
    rig.cap("waited", ZOYA);
    for phone in [ASHA, RAVI] {
        let refusal = through(&rig, &offer(phone));
        assert!(refusal.status == 400 && refusal.json()["error"]["code"].is_u64(), "{refusal:?}");
    }
    assert_eq!(rig.meta.get("status")["refused"], 0);
    assert_eq!(rig.meta.taken(), 0);

    rig.meta.template(
        json!({"name": "unheard_of", "category": "MARKETING", "body": "Hi {{1}}, tea is on sale!"}),
    );
    through(&rig, &request(ASHA, "unheard_of", &["Asha"])).ok();
    through(&rig, &request(RAVI, "order_shipped", &["Ravi", "HT-1"])).ok();
    through(&rig, &offer(ZOYA)).ok();
}

#[test]
fn what_the_guard_refuses_becomes_a_hold_and_leaves_the_wait_as_it_was() {
    let rig = Rig::with("gateway.guard = true");
    await_catalogue(&rig);
    rig.cap_send(send("A", ASHA), 20.0);
    let due = rig.hold("A")["retry_at"].clone();
    assert_eq!(through(&rig, &request(ASHA, "diwali_offer", &["Asha"])).status, 400);
    let timers: Vec<Value> = rig.holds().into_values().map(|hold| hold["retry_at"].clone()).collect();
    assert_eq!(timers, [due.clone(), due]);
}

#[test]
fn an_open_window_lifts_the_guards_cap_but_not_the_suppression_list() {
    let rig = Rig::with("gateway.guard = true\ngateway.guard_suppressed = true");
    await_catalogue(&rig);
    rig.cap_send(send("A", ASHA), 1.0);
    rig.post(&reply(ASHA, "Is the shop open today?"));
    through(&rig, &offer(ASHA)).ok();
    rig.run(&["suppress", "add", ASHA]).ok();
    assert_eq!(through(&rig, &offer(ASHA)).json()["error"]["code"], 131050);
}

#[test]
fn the_guard_counts_a_send_that_it_could_not_check() {
    let rig = Rig::with("gateway.guard = true");
    await_catalogue(&rig);
    through(&rig, &offer(ASHA)).ok();
    through(&rig, &request(ASHA, "unheard_of", &["Asha"]));
    assert_eq!(rig.status()["unchecked"], 1);
}

#[test]
fn without_the_guard_a_blind_retry_passes_and_shares_the_hold() {
    let rig = Rig::start();
    await_catalogue(&rig);
    rig.cap_send(send("A", ASHA), 1.0);
    through(&rig, &offer(ASHA)).ok();
    rig.fail(&rig.meta.sends()[0], CAPPED);
    assert_eq!(rig.holds().into_keys().collect::<Vec<_>>(), ["A"]);
    assert_eq!(rig.hold("A")["retried_elsewhere"], true);
    through(&rig, &offer(ASHA)).ok();
    rig.conclude(&rig.meta.sends()[1], "delivered");
    rig.expect("A", "delivered");
}

#[test]
fn health_needs_no_token_and_the_private_routes_are_not_public() {
    let rig = Rig::start();
    assert_eq!(http::get(&rig.gateway.url("/healthz")).ok().json()["status"], "ok");
    for private in ["/healthz", "/metrics", "/sends", &format!("/v25.0/{WABA}")] {
        assert_eq!(http::get(&rig.webhook.url(private)).status, 404, "{private} on the public listener");
    }
}

#[test]
fn the_guard_knows_a_number_that_is_written_without_its_country_code() {
    let rig = Rig::with("gateway.guard = true");
    await_catalogue(&rig);
    rig.post(&reply(ASHA, "STOP"));
    let national = offer(ASHA).with(json!({"to": ASHA[2..]}));
    crate::rig::until_eq("the guard's refusal", 131050, || {
        through(&rig, &national).json()["error"]["code"].clone()
    });
}

#[test]
fn a_send_in_a_form_or_a_batch_is_guarded_like_any_other() {
    let rig = Rig::with("gateway.guard = true");
    await_catalogue(&rig);
    rig.post(&preference(ASHA, "stop", 1.0));
    let fields = [
        ("messaging_product", "whatsapp".into()),
        ("to", format!("+{ASHA}")),
        ("template", offer(ASHA)["template"].to_string()),
    ];
    let alone = http::call(CLIENT.post(rig.gateway.url(&format!("/v25.0/{NUMBER}/messages"))).form(&fields));
    assert_eq!(alone.json()["error"]["code"], 131050);

    let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(&fields).finish();
    let batch = json!([{"method": "POST", "relative_url": format!("{NUMBER}/messages"), "body": body}]);
    let answers =
        http::call(CLIENT.post(rig.gateway.url("/v25.0")).form(&[("batch", batch.to_string())])).ok().json();
    assert!(
        answers[0]["code"] == 400 && answers[0]["body"].as_str().unwrap().contains("131050"),
        "{answers}"
    );
    assert_eq!(rig.meta.taken(), 0);
}
