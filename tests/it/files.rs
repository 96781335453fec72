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

/// Each hold as `recipient state`, in order.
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
