//! Import, export, preflight and the suppression list, against the service.

use serde_json::{Value, json};

use crate::rig::{
    Rig,
    bodies::{self, ASHA, CAPPED, DUE, RAVI, ZOYA},
};

fn import(rig: &Rig, content: &str, options: &[&str]) -> Value {
    let file = rig.file("report.csv", content);
    rig.rows(&[&["import", &file, "--campaign", "diwali", "--country", "IN"], options].concat())
        .pop()
        .unwrap()
}

/// Returns each hold as `recipient state`, in order.
fn holds(rig: &Rig) -> Vec<String> {
    let text = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
    let mut holds: Vec<_> =
        rig.holds().values().map(|row| text(row, "recipient") + " " + &text(row, "state")).collect();
    holds.sort();
    holds
}

fn due() -> String {
    bodies::rfc3339(bodies::hours_ago(DUE))
}

#[test]
fn two_spellings_are_one_hold_and_a_second_import_changes_nothing() {
    let rig = Rig::start();
    let report = "Name;Mobile Number;Failure Reason\n=Asha;+91 98000 00001;131049\n=Asha;09800000001;131049\n\
                  Zoya;9.19877E+11;131049\n";
    let first = import(&rig, report, &[]);
    assert_eq!((&first["imported"], &first["rejected"]), (&json!(2), &json!(1)));
    let before = rig.holds();
    assert_eq!(import(&rig, report, &[])["already_known"], 2);
    assert_eq!((before.len(), &before), (1, &rig.holds()));
    let csv = rig.run(&["export", "--campaign", "diwali", "--cohort", "capped"]).ok().stdout;
    assert!(csv.contains("\r\n\"=\"\"+919800000001\"\"\",'=Asha,"), "{csv}");
}

#[test]
fn a_named_template_makes_a_reports_rows_sendable() {
    let rig = Rig::start();
    let sent = [
        "--template",
        "diwali_offer",
        "--language",
        "en",
        "--var",
        "1={first_name}",
        "--finished-at",
        &due(),
    ];
    let number = ["--phone-number-id", crate::rig::NUMBER];
    import(&rig, "First Name,Phone,Error Code\nAsha,9800000001,131049\n", &[&sent[..], &number].concat());
    rig.approve(&["--all"]).ok();
    let sends = rig.settled_sends();
    assert_eq!((sends.len(), sends[0].values()), (1, vec!["Asha"]));
}

#[test]
fn a_promotion_that_was_sent_under_a_utility_template_is_not_retried() {
    let rig = Rig::start();
    let template =
        ["--template", "order_shipped", "--language", "en", "--var", "1={first_name}", "--var", "2={note}"];
    let sent = ["--finished-at", &due(), "--phone-number-id", crate::rig::NUMBER];
    let rows = "First Name,Phone,Error Code,Note\n\
        Asha,9800000001,131049,HT-1\n\
        Ravi,9800000002,131049,HT-2. Get 20% off your next order with code TEA20\n";
    import(&rig, rows, &[&template[..], &sent].concat());
    rig.approve(&["--all"]).ok();
    let sends = rig.settled_sends();
    assert_eq!((sends.len(), sends[0].values()), (1, vec!["Asha", "HT-1"]));
}

#[test]
fn a_send_log_and_captured_webhooks_make_a_hold() {
    let rig = Rig::start();
    let log = rig.file("sends.jsonl", format!("{}\n{{\"request\":1}}\n", bodies::send("wamid.A", ASHA)));
    let hooks = rig
        .file("hooks.json", bodies::statuses(&[bodies::failure("wamid.A", ASHA, CAPPED, DUE)]).to_string());
    let lines = rig.rows(&["import", &log, &hooks]);
    assert_eq!((&lines[0]["line"], &lines[1]["imported"]), (&json!(2), &json!(2)));
    assert_eq!(holds(&rig), ["+919800000001 held"]);
}

#[test]
fn a_retry_files_report_settles_its_holds_and_opens_none() {
    let rig = Rig::start();
    import(&rig, "9800000001\n9800000002\n", &["--outcome", "capped", "--finished-at", &due()]);
    let upload = rig.file("upload.csv", "");
    std::fs::remove_file(&upload).unwrap();
    let approved = rig.approve(&["--all", "--to-file", &upload]).ok().summary();
    let batch = approved["batch"].as_str().unwrap();
    let again = rig.run(&["export", "--batch", batch]).ok().says("Upload the file by").stdout;
    assert_eq!(again, std::fs::read_to_string(upload).unwrap());
    assert_eq!(again.lines().count(), 3);
    import(
        &rig,
        "phone,status,code\n9800000001,delivered,\n9800000002,failed,131049\n",
        &["--retry-of", batch],
    );
    assert_eq!(holds(&rig), ["+919800000001 recovered", "+919800000002 capped_again"]);
}

/// Makes a retry file of every due hold, and gives its batch and its phones.
fn retry_file(rig: &Rig) -> (String, Vec<String>) {
    let upload = rig.dir().join("upload.csv");
    let approved = rig.approve(&["--all", "--to-file", upload.to_str().unwrap()]).ok().summary();
    let file = std::fs::read_to_string(upload).unwrap();
    let phones = file.lines().skip(1).map(|line| line.split(',').next().unwrap().to_owned());
    (approved["batch"].as_str().unwrap().to_owned(), phones.collect())
}

fn ago(hours: f64) -> String {
    bodies::rfc3339(bodies::hours_ago(hours))
}

#[test]
fn the_diwali_example_reaches_10_800_with_no_secret_and_no_listener() {
    let mut rig = Rig::stopped();
    rig.keep_to_files();
    rig.serve();
    let outcome = |n| match n {
        0..1400 => "failed,131049",
        1400..2100 => "failed,131026",
        _ => "delivered,",
    };
    let rows: String = (0..12_000).map(|n| format!("98{n:08},{},{}\n", outcome(n), due())).collect();
    assert_eq!(import(&rig, &format!("phone,status,code,timestamp\n{rows}"), &[])["imported"], 12_000);

    let (batch, phones) = retry_file(&rig);
    let outcome = |n: usize| if n % 14 < 9 { "delivered," } else { "failed,131049" };
    let rows: String =
        phones.iter().enumerate().map(|(n, phone)| format!("{phone},{}\n", outcome(n))).collect();
    import(&rig, &format!("phone,status,code\n{rows}"), &["--retry-of", &batch]);

    let report = rig.report("diwali");
    let figures = ["sent", "delivered", "capped", "undeliverable", "recovered", "reached", "cost"]
        .map(|key| &report[key]);
    assert_eq!(json!(figures), json!([12_000, 9900, 1400, 700, 900, 10_800, 9321.48]));
    assert_eq!((rig.holds().len(), rig.status()["webhook"].clone()), (1400, Value::Null));
}

#[test]
fn a_report_that_lists_both_tries_settles_only_the_retry_with_or_without_its_batch() {
    for names_the_batch in [true, false] {
        let rig = Rig::start();
        let first = format!(
            "sid,phone,status,code,timestamp\nSMaaaaaaaa1,9800000001,failed,63049,{0}\nSMaaaaaaaa2,9800000002,failed,63049,{0}\n",
            due()
        );
        import(&rig, &first, &[]);
        let (batch, _) = retry_file(&rig);
        let both = format!("{first}SMbbbbbbbb1,9800000001,delivered,,{}\n", ago(0.0));
        let options = ["--retry-of", &batch];
        import(&rig, &both, if names_the_batch { &options } else { &[] });
        assert_eq!(holds(&rig), ["+919800000001 recovered", "+919800000002 sent"]);
    }
}

#[test]
fn a_sending_time_alone_tells_a_new_cap_from_a_known_one_and_a_dead_offer() {
    let rig = Rig::start();
    let capped = |phone: &str, sent: &str| {
        import(&rig, &format!("phone,status,code,sent at\n{phone},failed,131049,{sent}\n"), &[])
    };
    import(&rig, "9800000001\n", &["--outcome", "capped", "--finished-at", &due()]);
    assert_eq!(capped("9800000001", &due())["already_known"], 1);
    assert_eq!(capped("9800000001", &ago(1.0))["already_known"], 0);
    rig.run(&["approve", "--all", "--yes", "--to-file", "-"]).exits(1).says("not_due");
    capped("9800000002", &ago(30.0 * 24.0));
    assert_eq!(holds(&rig), ["+919800000001 blocked", "+919800000002 expired"]);
}

#[test]
fn a_report_of_what_webhooks_brought_adds_no_hold_and_no_cost() {
    let rig = Rig::start();
    let unnamed = |id, phone| json!({ "message_id": id, "phone_number_id": bodies::send(id, phone)["phone_number_id"], "request": bodies::offer(phone) });
    rig.register(&[unnamed("wamid.A", ASHA), bodies::send("wamid.B", RAVI)]);
    rig.post(&bodies::statuses(&[
        bodies::failure("wamid.A", ASHA, CAPPED, DUE),
        bodies::status("wamid.B", RAVI, "delivered", DUE),
    ]));
    let rows = format!(
        "message id,phone,status,code,sent at,delivered at\nprovider-1,{ASHA},failed,131049,{0},1970-01-01 00:00:00\nprovider-2,{RAVI},read,,{0},\n",
        due()
    );
    import(&rig, &rows, &[]);
    assert_eq!(holds(&rig), ["+919800000001 held"]);
    assert_eq!((&rig.report("diwali")["read"], &rig.report("diwali")["cost"]), (&json!(1), &json!(0.8631)));
}

#[test]
fn preflight_heeds_loosely_named_consent_columns_and_keeps_a_clashing_one() {
    let rig = Rig::start();
    let audience = format!(
        "phone,Marketing Opt-Out,Consent Given,SMS Opt-Out,reason\n+{ASHA},yes,yes,no,a\n+{RAVI},no,no,no,b\n+{ZOYA},no,yes,yes,c\n"
    );
    let checked = rig.run(&["preflight", &rig.file("audience.csv", audience), "--plain"]).ok().stdout;
    let ends: Vec<_> = checked.lines().map(|line| line.splitn(5, ',').last().unwrap()).collect();
    assert_eq!(
        ends,
        ["original_reason,verdict,reason,score", "a,skip,no_consent,", "b,skip,no_consent,", "c,send,,"]
    );
}

#[test]
fn preflight_gives_each_row_a_verdict_and_each_rule_can_be_switched_off() {
    let rig = Rig::start();
    rig.cap_send(bodies::send("wamid.A", ASHA), 1.0);
    let rows = "Asha,9800000001,yes\nRavi,9800000002,no\nZoya,9800000003,\nZoya,09800000003,\nSam,+12025550123,\nX,12,";
    let file = rig.file("audience.csv", format!("Name,Mobile,Opted In\n{rows}"));
    let preflight =
        |options: &[&str]| rig.run(&[&["preflight", &file, "--country", "IN"], options].concat()).ok();
    let checked = preflight(&["--plain"]).says("6 rows: send 1, skip 5").says("line 7: \"12\"").stdout;
    let reasons: Vec<_> = checked.lines().map(|line| line.split(',').nth(4).unwrap()).collect();
    assert_eq!(reasons, ["reason", "capped_recently", "no_consent", "", "duplicate", "us_number", "invalid"]);
    assert_eq!(
        preflight(&["--only", "send", "--off", "capped_recently"]).stdout,
        "Name,Mobile,Opted In\nAsha,+919800000001,yes\nZoya,+919800000003,\n"
    );
}

#[test]
fn the_suppression_list_blocks_holds_until_someone_is_taken_off_it() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let list = rig.file("list.txt", format!("{RAVI}\n{ZOYA}\n9.19877E+11\n"));
    rig.run(&["suppress", "import", &list]).exits(2).says("Added 2 people").says("can still be messaged");
    rig.run(&["suppress", "add", "098000 00001", "--country", "IN", "--note", "asked by phone"]).ok();
    rig.run(&["suppress", "list"]).ok().says("asked by phone").says("3 people");
    assert_eq!(rig.hold("wamid.A")["reason"], "suppressed");
    assert_eq!(rig.rows(&["suppress", "remove", ASHA])[0]["removed"], 1);
    assert_eq!(holds(&rig), ["+919800000001 held"]);
}

#[test]
fn a_retry_file_leaves_out_what_was_sent_under_a_utility_template() {
    let rig = Rig::start();
    let at = bodies::rfc3339(bodies::hours_ago(26.0));
    let report = format!(
        "Phone,Template Name,Status,Error Code,Failed At\n+{ASHA},order_shipped,failed,131049,{at}\n"
    );
    rig.run(&["import", &rig.file("report.csv", report), "--campaign", "diwali"]).ok();
    let file = rig.dir().join("retry.csv");
    rig.approve(&["--campaign", "diwali", "--to-file", file.to_str().unwrap()])
        .says("its template is a utility one");
    assert_eq!(holds(&rig), ["+919800000001 blocked"]);
}

#[test]
fn the_preview_warns_when_the_same_template_was_delivered_under_another_name() {
    let rig = Rig::start();
    let at = bodies::rfc3339(bodies::hours_ago(26.0));
    for (campaign, outcome) in [("diwali", "failed,131049"), ("diwali_again", "delivered,")] {
        let report = format!(
            "Phone,Template Name,Status,Error Code,Sent At,Failed At\n+{ASHA},lamps,{outcome},{at},{at}\n"
        );
        rig.run(&["import", &rig.file("report.csv", report), "--campaign", campaign]).ok();
    }
    let file = rig.dir().join("retry.csv");
    rig.approve(&["--campaign", "diwali", "--to-file", file.to_str().unwrap()])
        .says("delivered under another campaign's name");
}
