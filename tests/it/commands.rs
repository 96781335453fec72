//! The operator's commands, as a script or a person meets them.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use crate::rig::{
    CommandOutput, Rig,
    bodies::{self, ASHA, RAVI, With, ZOYA},
    until,
};

#[test]
fn without_a_terminal_or_yes_nothing_is_approved() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.run(&["approve", "--all"]).exits(1).says("--yes").says("+919800000001");
    let refused = rig.run(&["approve", "--all", "--json"]).exits(1).summary();
    assert_eq!((&refused["approved"], refused["refused"].is_string()), (&json!(0), true));
    rig.run(&["approve", "--all", "--yes", "--dry-run"]).ok().says("1 hold would be approved");
    for blank in [["--where", " "], ["--campaign", ""]] {
        rig.approve(&blank).exits(2).says("blank");
    }
    assert_eq!(rig.hold("wamid.A")["state"], "held");
}

#[test]
fn the_summary_comes_last_and_counts_the_rest_by_reason() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.cap("wamid.B", RAVI);
    rig.post(&bodies::reply(RAVI, "STOP"));
    let lines = rig.approve(&["--campaign", "diwali"]).ok().rows();
    let [preview, excluded, summary] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!(preview["eligible"], 1);
    assert_eq!(excluded["rows"], json!([{"id": "wamid.B", "recipient": "+919800000002"}]));
    let wanted = json!({
        "line": "summary", "approved": 1, "skipped": 1, "reasons": {"opted_out": 1},
        "batch": preview["plan"], "dry_run": false,
    });
    assert_eq!(*summary, wanted);
    let again = rig.approve(&["--all"]).exits(1).summary();
    assert_eq!((&again["approved"], &again["skipped"]), (&json!(0), &json!(2)));
}

#[test]
fn a_batch_can_be_timed_followed_cancelled_and_audited() {
    let rig = Rig::start();
    let phones = rig.cap_crowd(5);
    let later = bodies::rfc3339(bodies::hours_ago(-2.0));
    let summary =
        rig.approve(&["--all", "--limit", "3", "--not-before", &later, "--name", "Asha"]).ok().summary();
    let batch = summary["batch"].as_str().unwrap();
    let approved = rig.rows(&["held", "--state", "approved"]);
    assert_eq!(approved.iter().filter(|row| row["leaves_at"] == later).count(), 3);
    rig.run(&["batches", batch]).ok().says("3 waiting");
    assert_eq!(rig.rows(&["cancel", "--batch", batch]).pop().unwrap()["cancelled"], 3);
    rig.run(&["dismiss", "wamid.4"]).ok().says("1 hold dismissed");

    let audit = rig.rows(&["audit"]);
    let approval = audit.iter().find(|entry| entry["action"] == "approve").unwrap();
    assert_eq!((&approval["name"], approval["recipients"].as_array().unwrap().len()), (&json!("Asha"), 3));
    assert_eq!(rig.rows(&["audit", "-n", "1", "--person", &phones[4]])[0]["action"], "dismiss");
    assert!(rig.settled_sends().is_empty());
}

#[test]
fn a_listing_longer_than_a_page_has_each_hold_once_and_ends_quietly_on_a_closed_pipe() {
    let rig = Rig::start();
    rig.cap_crowd(2100);
    assert_eq!((rig.rows(&["held"]).len(), rig.holds().len()), (2100, 2100));
    let mut held = rig.command(&["held"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(held.stdout.take());
    let ended = held.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]));
}

#[test]
fn a_retry_file_is_ready_before_the_retry_is_spent() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let earlier = rig.file("earlier.csv", "phone\n+919800000009\n");
    rig.approve(&["--all", "--to-file", &earlier]).exits(2).says("exists");
    rig.approve(&["--all", "--to-file", "absent/retry.csv"]).exits(2).says("cannot write");
    rig.approve(&["--all", "--to-file", "retry.csv", "--dry-run"]).ok();
    assert!(!rig.dir().join("retry.csv").exists());
    assert_eq!(rig.hold("wamid.A")["state"], "held");

    let done = rig.approve(&["--all", "--to-file", "retry.csv"]).ok().says("upload it by");
    assert!(done.summary()["upload_by"].is_string());
    assert!(fs::read_to_string(rig.dir().join("retry.csv")).unwrap().contains("\n+919800000001"));

    rig.cap("wamid.B", RAVI);
    let piped = rig.run(&["approve", "--all", "--to-file", "-", "--yes"]).ok().stdout;
    let phones: Vec<_> = piped.lines().filter_map(|line| line.split(',').next()).collect();
    assert_eq!(phones, ["phone", "+919800000002"]);
    assert!(rig.settled_sends().is_empty());
}

#[test]
fn a_resend_takes_each_persons_values_from_a_file() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.cap("wamid.B", RAVI);
    let values = rig.file("orders.csv", "Mobile;Parcel\n098000 00001;PX-7731\nnobody;PX-1\n");
    let mut resend =
        rig.command(&["resend", "--all", "--template", "order_shipped", "--language", "en", "--yes"]);
    resend.args(["--var", "1={name}", "--var", "2={parcel}", "--values", &values, "--country", "IN"]);
    CommandOutput::of(&mut resend).ok().says("line 3").says("1 missing_value");
    assert_eq!(rig.meta.await_sends(1)[0].values(), ["Meera", "PX-7731"]);
}

#[test]
fn tail_follows_what_matches_and_ends_when_its_reader_does() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.cap("wamid.B", RAVI);
    assert_eq!(rig.rows(&["tail", "--no-follow", "--filter", "kind:capped"]).len(), 2);
    let mut tail =
        rig.command(&["tail", "-n", "1", "--filter", "kind:capped"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(tail.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains(RAVI));
    rig.post(&bodies::reply(ASHA, "hello"));
    rig.cap("wamid.C", ZOYA);
    assert!(lines.next().unwrap().contains(ZOYA));
    drop(lines);
    until("tail to end", || tail.try_wait().unwrap().is_some());
    assert_eq!(tail.wait().unwrap().code(), Some(0));
}

#[test]
fn strangers_text_cannot_act_on_the_terminal() {
    let rig = Rig::start();
    let hostile = "hi\x1b]0;owned\x07\u{9b}2J\u{202e}";
    rig.cap_send(
        bodies::send("wamid.A", ASHA)
            .with(json!({"request": bodies::request(ASHA, "diwali_offer", &[hostile])})),
        26.0,
    );
    rig.post(&bodies::reply(ASHA, hostile));
    for command in [
        &["held", "wamid.A"][..],
        &["person", ASHA],
        &["tail", "--no-follow"],
        &["approve", "--all", "--dry-run"],
    ] {
        for json in [&[][..], &["--json"]] {
            let shown = CommandOutput::of(rig.command(command).args(json)).ok().says("owned").stdout;
            assert!(!shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{command:?}: {shown:?}");
        }
    }
}

#[test]
fn a_campaigns_end_and_name_can_be_changed() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let day = &bodies::rfc3339(bodies::hours_ago(-48.0))[..10];
    rig.run(&["campaign", "set", "diwali", "--expires-at", day]).ok().says("23:59 IST");
    assert_eq!(rig.hold("wamid.A")["expires_at"], format!("{day}T18:29:59Z"));
    rig.run(&["campaign", "set", "holi", "--note", "spring"]).ok();
    rig.run(&["campaign", "rename", "diwali", "holi"]).exits(1).says("merge");
    rig.run(&["campaign", "merge", "diwali", "hloi"]).exits(1).says("no campaign");
    rig.run(&["campaign", "rename", "diwali", "diwali_2026"]).ok();
    assert_eq!(rig.hold("wamid.A")["campaign"], "diwali_2026");
    rig.run(&["campaign", "set", "diwali_2026"]).exits(2);
}

#[test]
fn the_template_audit_fails_on_a_risk_and_when_it_cannot_check() {
    let rig = Rig::start();
    rig.run(&["templates", "audit"]).ok().says("0 at risk");
    rig.meta.set(json!({"fail_from_page": 1}));
    rig.run(&["templates", "audit"]).exits(1).says("could not check");
    rig.meta.set(json!({"fail_from_page": null}));
    let body = "Your plan renews soon. Upgrade today and get 20% off!";
    rig.meta.template(json!({"name": "renewal", "language": "en", "category": "UTILITY", "body": body}));
    assert_eq!(rig.run(&["templates", "audit", "--json"]).exits(1).summary()["name"], "renewal");
}

#[test]
fn a_template_is_submitted_only_if_it_reads_as_its_category() {
    let rig = Rig::start();
    let submit = |body| {
        rig.run(&[
            "templates",
            "submit",
            "refund_sent",
            "--language",
            "en",
            "--example",
            "1=HT-1",
            "--body",
            body,
        ])
    };
    submit("Your order {{1}} was refunded. Use code SORRY10 for 10% off!").exits(1);
    submit("Your refund for order {{1}} has been processed.").ok().says("PENDING");
    rig.run(&["templates", "--refresh"]).ok().says("refund_sent");
}

#[test]
fn check_reads_stdin_scores_labels_and_names_a_bad_line() {
    let rig = Rig::stopped();
    let shipped = r#"{"text": "Your order {{1}} has shipped.", "label": "utility"}"#;
    let sale = r#"{"text": "50% off everything!", "buttons": ["Shop now"], "label": "marketing"}"#;
    let file = rig.file("texts.jsonl", format!("{shipped}\n{sale}\n"));
    let piped = CommandOutput::of(
        rig.command(&["check", "--file", "-", "--json"]).stdin(fs::File::open(&file).unwrap()),
    );
    let verdicts: Vec<_> = piped.exits(1).rows().iter().map(|row| row["verdict"].clone()).collect();
    assert_eq!(verdicts, ["utility", "marketing"]);
    let score = rig.rows(&["check", "--file", &file, "--score"]).remove(0);
    assert_eq!(score["marketing_passed"], json!({"count": 0, "of": 1, "rate": 0.0}));
    let broken = rig.file("broken.jsonl", format!("{shipped}\n{{\"txt\": 1}}\n"));
    assert_eq!(rig.run(&["check", "--file", &broken]).exits(2).says("line 2").stdout, "");
}

#[test]
fn with_no_service_commands_exit_3_and_the_console_wants_a_terminal() {
    let rig = Rig::stopped();
    for command in
        [&["status"][..], &["held"], &["approve", "--all"], &["tail"], &["templates"], &["account"]]
    {
        rig.run(command).exits(3).says("holdover serve");
    }
    rig.run(&[]).exits(2).says("terminal");
    rig.run(&["man"]).ok().says(".TH holdover");
    rig.run(&["completions", "bash"]).ok().says("--not-before");
}
