//! Preflight, by file and through the gateway.

use super::*;

#[test]
fn a_file_comes_back_with_a_verdict_for_each_row_and_its_consent_is_kept() {
    let rig = Rig::start();
    let [refuses, stranger] = [1, 2].map(bodies::phone);
    sent(&rig, "sale", ASHA, "131049", 1.0);
    sent(&rig, "sale", RAVI, "131050", 1.0);
    sent(&rig, "sale", ZOYA, "read", 72.0);
    let rows = format!(
        "+{ASHA},yes\n+{RAVI},yes\n+{ZOYA},\n+{refuses},no\n+{stranger},\n+{stranger},\n+12025550123,\n12,\n"
    );
    let file = rig.file("audience.csv", format!("phone,Opted In\n{rows}"));

    let run = rig.run(&["preflight", &file]).ok().says("known for 37% of the rows and consent for 37%");
    let wanted = [
        "capped_recently",
        "opted_out",
        "marketed_recently",
        "no_consent",
        "",
        "duplicate",
        "us_number",
        "invalid",
    ];
    assert_eq!(column(&run.stdout, "reason"), wanted);
    assert_eq!(column(&run.says("at most ₹0.86").stdout, "score")[2], "80");

    let plain = rig.file("plain.csv", format!("phone\n+{ZOYA}\n+{refuses}\n+{stranger}\n"));
    let upload = rig.run(&["preflight", &plain, "--only", "send", "--marketed-within-days", "2"]).ok();
    assert_eq!(column(&upload.stdout, "phone"), [format!("+{ZOYA}"), format!("+{stranger}")]);
}

#[test]
fn a_long_file_is_one_run_and_its_forecast_is_the_accounts_own() {
    let rig = Rig::start();
    rig.meta.play("stale_list");
    let phones: String = (0..5000).chain([0]).map(|n| format!("+{}\n", bodies::phone(n))).collect();
    let summary = rig.rows(&["preflight", &rig.file("long.csv", format!("phone\n{phones}"))]).pop().unwrap();
    let wanted = json!({"send": 5000, "skipped": {"duplicate": 1}, "expected_reach": 3500, "expected_cost": "₹3,020.85"});
    assert_has(&summary, wanted);
}

#[test]
fn the_gateway_answers_the_same_question() {
    let rig = Rig::start();
    sent(&rig, "sale", ASHA, "131049", 1.0);
    let ask = |body: Value| gateway(&rig, "/preflight", &body);
    let reasons = |body| {
        let answer = ask(body).ok().json();
        Value::from_iter(answer["results"].as_array().unwrap().iter().map(|it| it["reason"].clone()))
    };
    let recipients = json!([ASHA, {"phone": RAVI, "consent": false}, format!("+{ZOYA}"), "nobody"]);
    assert_eq!(
        reasons(json!({"recipients": recipients})),
        json!(["capped_recently", "no_consent", null, "invalid"])
    );
    let lenient = json!({"recipients": [ASHA, RAVI], "rules": {"off": ["capped_recently"]}});
    assert_eq!(reasons(lenient), json!([null, "no_consent"]));

    for (body, why) in [
        (json!([ASHA]), "recipients"),
        (json!({"recipients": [{"phone": ASHA, "consnet": false}]}), "recipient 1"),
        (json!({"recipients": [ASHA, {"phone": ASHA, "consent": "no"}]}), "true or false"),
        (json!({"recipients": [], "rules": {"days": 3}}), "days"),
    ] {
        let answer = ask(body);
        assert!(answer.status == 400 && answer.text.contains(why), "{answer:?}");
    }
    assert_eq!(http::call(CLIENT.post(rig.gateway.url("/preflight")).body("{}")).status, 401);
}
