//! A row is one message, found by person and time.

use super::*;
use crate::rig::bodies::{ASHA, CAPPED, DUE};

#[test]
fn each_weeks_report_under_one_name_is_its_own() {
    let rig = Rig::start();
    let last_week = ago(26.0 + 168.0);
    import(
        &rig,
        &[HEADER, &row(1, "131049", &last_week), &row(2, "delivered", &last_week)].concat(),
        &["--campaign", "weekly"],
    );
    import(
        &rig,
        &[HEADER, &row(1, "131049", &ago(26.0)), &row(2, "131049", &ago(26.0))].concat(),
        &["--campaign", "weekly"],
    );
    assert_eq!(holds(&rig), ["weekly blocked", "weekly blocked", "weekly expired"]);
}

#[test]
fn webhooks_and_a_report_make_one_message_in_either_order() {
    for report_is_first in [true, false] {
        let rig = Rig::start();
        let report = [HEADER, &row(7, "delivered", &ago(5.0)), &row(8, "131049", &ago(DUE))].concat();
        if report_is_first {
            import(&rig, &report, &["--campaign", "diwali"]);
        }
        rig.register(&[bodies::send("wamid.7", &bodies::phone(7))]);
        rig.statuses(&[bodies::status("wamid.7", &bodies::phone(7), "delivered", 5.0)]);
        rig.cap("wamid.8", &bodies::phone(8));
        if !report_is_first {
            import(&rig, &report, &["--campaign", "diwali"]);
        }
        assert_eq!(rig.report("diwali")["cost_lines"][0]["messages"], 1, "{report_is_first}");
        assert_eq!(rig.holds().into_keys().collect::<Vec<_>>(), ["wamid.8"]);
        rig.verify();
    }
}

#[test]
fn a_retry_by_file_stays_spent_when_the_webhooks_of_its_cap_come_late() {
    let rig = Rig::start();
    import(&rig, &[HEADER, &row(8, "131049", &ago(DUE))].concat(), &["--campaign", "diwali"]);
    let (batch, file) = retry_file(&rig, &["--all"]);
    rig.cap("wamid.8", &bodies::phone(8));
    assert_eq!(holds(&rig), ["diwali sent"]);
    assert_eq!(rig.run(&["export", "--batch", &batch]).ok().stdout.lines().count(), file.lines().count());
}

#[test]
fn a_report_gives_the_outcome_of_a_send_that_was_only_registered() {
    let rig = Rig::start();
    let mut send = bodies::send("wamid.A", ASHA);
    send["sent_at"] = ago(DUE).into();
    rig.register(&[send]);
    import(&rig, &format!("{HEADER}+{ASHA},failed,{CAPPED},{}\n", ago(DUE)), &["--campaign", "diwali"]);
    rig.approve(&[&rig.holds().into_keys().next().unwrap()]).ok();
    assert_eq!(rig.settled_recipients(), [ASHA]);
}

#[test]
fn a_failure_with_only_its_sending_time_is_due_the_next_morning() {
    let rig = Rig::start();
    let file = rig.file("report.csv", format!("Phone,Sent At,Error Code\n+{ASHA},{},131049\n", ago(27.0)));
    rig.run(&["import", &file, "--campaign", "diwali"]).ok().says("assumed an hour after");
    assert_eq!(rig.rows(&["held", "--state", "due"]).len(), 1);
    let path = rig.dir().join("retry.csv");
    rig.run(&["approve", "--all", "--dry-run", "--to-file", path.to_str().unwrap()])
        .ok()
        .says("only the sending time");
}

#[test]
fn a_fresher_export_with_no_times_does_not_start_the_wait_again() {
    let rig = Rig::start();
    import(
        &rig,
        &format!("Phone,Error Code\n+{ASHA},131049\n"),
        &["--campaign", "diwali", "--finished-at", &ago(DUE)],
    );
    import(
        &rig,
        &format!("Phone,Error Code\n+{ASHA},131049\n+919800000009,131026\n"),
        &["--campaign", "diwali"],
    );
    assert_eq!((holds(&rig).len(), &rig.status()["due"]), (1, &1.into()));
}

#[test]
fn a_stop_or_a_refusal_in_a_report_keeps_its_person_out_even_after_an_undo() {
    let rig = Rig::start();
    let at = ago(DUE);
    let capped: String = (1..=4).map(|n| row(n, "131049", &at)).collect();
    import(&rig, &format!("{HEADER}{capped}"), &["--campaign", "diwali"]);
    let log = format!(
        "From,To,Body,Direction,Status,Unsubscribed At\n+{},+919000000111,please stop,inbound,received,\n\
         +919000000111,+{},Sale,outbound,read,2026-01-05\n+919000000111,+{},Sale,outbound,puzzling,2026-01-05\n",
        bodies::phone(1),
        bodies::phone(2),
        bodies::phone(3)
    );
    let summary = import(&rig, &log, &["--campaign", "holi"]);
    assert_eq!([&summary["imported"], &summary["replies"], &summary["no_consent"]], [1, 1, 2]);
    undo(&rig, &summary);
    assert_eq!(retry_file(&rig, &["--all"]).1, format!("phone\n+{}\n", bodies::phone(4)));
}

#[test]
fn two_retry_files_uploaded_as_one_send_with_a_test_phone_earn_no_second_retry() {
    let rig = Rig::start();
    for people in [[1, 2], [3, 4]] {
        let rows = people.map(|person| row(person, "131049", &ago(30.0))).concat();
        import(&rig, &format!("{HEADER}{rows}"), &["--campaign", "tea"]);
        retry_file(&rig, &["--campaign", "tea"]);
    }
    let outcomes = [(1, "131049"), (2, "delivered"), (3, "131049"), (4, "delivered"), (9, "delivered")];
    let rows = outcomes.map(|(person, outcome)| row(person, outcome, &ago(0.0))).concat();
    let summary = import(&rig, &format!("{HEADER}{rows}"), &["--campaign", "tea_retry"]);
    assert_eq!(summary["recovered"], 2);
    assert_eq!(holds(&rig), ["tea capped_again", "tea capped_again", "tea recovered", "tea recovered"]);
}

#[test]
fn a_report_with_no_times_moves_to_its_new_name_when_the_send_ended_at_the_same_time() {
    let rig = Rig::start();
    let ended = ago(30.0);
    for (campaign, status) in [("diwali", "delivered"), ("Diwali", "read")] {
        let rows = [HEADER, &row(1, "131049", ""), &row(2, status, "")].concat();
        import(&rig, &rows, &["--campaign", campaign, "--finished-at", &ended]);
    }
    assert_eq!(holds(&rig), ["Diwali blocked"]);
}

#[test]
fn a_row_with_only_its_sending_time_is_the_message_of_a_lone_failure_webhook() {
    let rig = Rig::start();
    rig.statuses(&[bodies::failure("wamid.A", &bodies::phone(1), 131_049, 29.5)]);
    let report = format!("Phone,Status,Error Code,Sent At\n{}", row(1, "131049", &ago(30.0)));
    import(&rig, &report, &["--campaign", "tea"]);
    assert_eq!(rig.holds().len(), 1);
    assert_eq!(figures(&rig, "tea", ["sent", "capped"]), [1, 1]);
}

#[test]
fn a_log_of_several_campaigns_is_imported_one_campaign_at_a_time() {
    let rig = Rig::start();
    let log = format!(
        "Campaign Name,{HEADER}diwali,{}welcome,{}",
        row(1, "131049", &ago(30.0)),
        row(1, "delivered", &ago(5.0))
    );
    for campaign in ["diwali", "welcome"] {
        assert_eq!(import(&rig, &log, &["--campaign", campaign])["imported"], 1);
    }
    assert_eq!(figures(&rig, "diwali", ["delivered", "capped"]), [0, 1]);
    assert_eq!(figures(&rig, "welcome", ["delivered", "capped"]), [1, 0]);
}

#[test]
fn a_file_that_contradicts_or_repeats_an_import_is_offered_the_right_flag() {
    let rig = Rig::start();
    let at = ago(30.0);
    let run = |rows: &str, campaign| {
        rig.run(&["import", &rig.file("r.csv", [HEADER, rows].concat()), "--campaign", campaign]).ok()
    };
    run(&row(1, "delivered", &at), "tea");
    run(&row(1, "131049", &at), "tea").says("--replaces");

    let undated = row(3, "131049", "");
    import(&rig, &[HEADER, &undated].concat(), &["--campaign", "chai", "--finished-at", &at]);
    let (batch, _) = retry_file(&rig, &["--campaign", "chai"]);
    run(&undated, "chai_retry").says(&format!("--retry-of {batch}"));
}
