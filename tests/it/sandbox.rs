//! The stand-in on its own, since every other test leans on it.

use serde_json::{Value, json};

use crate::rig::{
    ACCESS_TOKEN, APP_SECRET, NUMBER, Rig, WABA,
    bodies::{ASHA, With, offer, request},
    http::{self, CLIENT, HttpAnswer},
    until, until_eq,
};

/// Starts a sandbox whose webhooks go to its own sink `hooks`.
fn alone() -> Rig {
    let rig = Rig::stopped();
    rig.meta.set(json!({"webhook_url": rig.meta.sink_url("hooks"), "statuses": true}));
    rig
}

fn graph_post(rig: &Rig, path: &str, body: &Value) -> reqwest::blocking::RequestBuilder {
    CLIENT.post(format!("{}/v25.0/{path}", rig.meta.url)).bearer_auth(ACCESS_TOKEN).json(body)
}

fn send(rig: &Rig, body: &Value) -> HttpAnswer {
    http::call(graph_post(rig, &format!("{NUMBER}/messages"), body))
}

fn graph_get(url: &str) -> HttpAnswer {
    http::call(CLIENT.get(url).bearer_auth(ACCESS_TOKEN))
}

/// Returns the `value` of each webhook so far, having checked its signature.
fn told(rig: &Rig) -> Vec<Value> {
    rig.meta.await_webhooks();
    let values = rig.meta.sink("hooks").into_iter().map(|post| {
        assert_eq!(post.headers["x-hub-signature-256"], http::sign(APP_SECRET, post.body.as_bytes()));
        serde_json::from_str::<Value>(&post.body).unwrap()["entry"][0]["changes"][0]["value"].take()
    });
    values.collect()
}

#[test]
fn statuses_are_signed_echo_the_tag_and_outlast_an_outage() {
    let rig = alone();
    rig.meta.set_sink_down("hooks", true);
    let receipt = send(&rig, &offer(ASHA).with(json!({"biz_opaque_callback_data": "row=7"}))).ok().json();
    until("a redelivery", || rig.meta.get("sinks/hooks")["refused"].as_u64() >= Some(4));
    rig.meta.set_sink_down("hooks", false);

    let mut statuses: Vec<_> =
        told(&rig).iter().flat_map(|value| value["statuses"].as_array().unwrap().clone()).collect();
    statuses.sort_by_key(|status| status["status"].to_string());
    assert_eq!(
        statuses.iter().map(|status| &status["status"]).collect::<Vec<_>>(),
        ["delivered", "read", "sent"]
    );
    assert_eq!(statuses[0]["id"], receipt["messages"][0]["id"]);
    assert_eq!(statuses[0]["biz_opaque_callback_data"], "row=7");
    assert_eq!(statuses[0]["pricing"]["category"], "marketing");
}

#[test]
fn bad_sends_are_refused_in_graphs_shape() {
    let rig = alone();
    let refusal = |answer: HttpAnswer| (answer.status, answer.json()["error"]["code"].as_u64().unwrap());
    let no_token = CLIENT.post(format!("{}/v25.0/{NUMBER}/messages", rig.meta.url)).json(&offer(ASHA));
    assert_eq!(refusal(http::call(no_token)), (401, 190));
    assert_eq!(refusal(send(&rig, &request(ASHA, "no_such", &[]))), (404, 132001));
    assert_eq!(refusal(send(&rig, &request(ASHA, "order_shipped", &["Asha"]))), (400, 132000));
    assert_eq!(refusal(send(&rig, &json!([1]))), (400, 100));
    let utility = request(ASHA, "order_shipped", &["Asha", "HT-1"]);
    assert_eq!(
        refusal(http::call(graph_post(&rig, &format!("{NUMBER}/marketing_messages"), &utility))),
        (400, 134100)
    );
    rig.meta.template(json!({"name": "order_shipped", "status": "PAUSED"}));
    assert_eq!(refusal(send(&rig, &utility)), (400, 132015));
    assert_eq!(rig.meta.taken(), 0);
}

#[test]
fn scripted_answers_take_the_message_or_not_as_documented() {
    let rig = alone();
    rig.meta.script(json!({"answer": "refuse", "code": 130429, "status": 429}));
    rig.meta.script(json!({"answer": "redirect"}));
    assert_eq!([(); 2].map(|()| send(&rig, &offer(ASHA)).status), [429, 307]);
    assert_eq!(rig.meta.taken(), 0);

    rig.meta.script(json!({"answer": "hang_up"}));
    rig.meta.script(json!({"answer": "bare", "status": 502}));
    assert!(graph_post(&rig, &format!("{NUMBER}/messages"), &offer(ASHA)).send().is_err());
    assert_eq!([(); 2].map(|()| send(&rig, &offer(ASHA)).status), [502, 200]);
    assert_eq!(rig.meta.taken(), 3);
}

#[test]
fn templates_come_in_pages_which_can_fail() {
    let rig = alone();
    let first_page = format!("{}/v25.0/{WABA}/message_templates?name=order_shipped&limit=1", rig.meta.url);
    let first = graph_get(&first_page).ok().json();
    let next = first["paging"]["next"].as_str().unwrap();
    let second = graph_get(next).ok().json();
    assert_eq!(
        [&first["data"][0]["name"], &second["data"][0]["name"]],
        ["order_shipped", "order_shipped_offer"]
    );
    assert_eq!(second["paging"].get("next"), None);

    rig.meta.set(json!({"fail_from_page": 2}));
    assert_eq!([graph_get(&first_page).status, graph_get(next).status], [200, 500]);
}

#[test]
fn a_review_calls_a_promotion_marketing_unless_steered() {
    let rig = alone();
    let reviewed_as = |name: &str, text: &str| {
        let components = json!([{"type": "body", "text": text}]);
        let draft = json!({"name": name, "language": "en", "category": "UTILITY", "components": components});
        let receipt = http::call(graph_post(&rig, &format!("{WABA}/message_templates"), &draft)).ok().json();
        assert_eq!(receipt["status"], "PENDING");
        let news = || {
            told(&rig).into_iter().find(|it| it["message_template_name"] == name && it["event"].is_string())
        };
        until_eq("the review", "APPROVED", || news().unwrap_or_default()["event"].take());
        let by_id = format!("{}/v25.0/{}", rig.meta.url, receipt["id"].as_str().unwrap());
        graph_get(&by_id).ok().json()["category"].take()
    };
    assert_eq!(reviewed_as("mixed", "Your order has shipped. Use code TEA for 10% off."), "MARKETING");
    rig.meta.set(json!({"next_review": "MARKETING"}));
    assert_eq!(reviewed_as("steered", "Your order has shipped."), "MARKETING");
    assert_eq!(reviewed_as("plain", "Your order has been packed."), "UTILITY");
}

#[test]
fn its_date_header_follows_its_own_clock() {
    let rig = alone();
    rig.meta.set(json!({"clock_shift_seconds": -86_400}));
    let response = graph_post(&rig, &format!("{NUMBER}/messages"), &offer(ASHA)).send().unwrap();
    let date = response.headers()["date"].to_str().unwrap();
    let stamped = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).unwrap();
    let behind = jiff::Timestamp::now().as_second() - stamped.as_second();
    assert!((86_400..86_500).contains(&behind), "{date}");
}

#[test]
fn it_keeps_to_loopback() {
    let rig = Rig::stopped();
    rig.run(&["sandbox", "--listen", "0.0.0.0:0"]).exits(2).says("loopback");
    rig.run(&["sandbox", "--listen", "127.0.0.1:0", "--webhook", "http://example.invalid/"])
        .exits(2)
        .says("loopback");
    rig.run(&["sandbox", "--listen", rig.meta.url.trim_start_matches("http://")])
        .exits(1)
        .says("another port");
}
