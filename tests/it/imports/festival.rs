//! A festival week from files alone.

use std::ops::Range;

use super::*;

/// Every fifth of these people is capped, and the others get the message.
fn first_report(people: Range<usize>, at: &str) -> String {
    let rows = people.map(|n| row(n, if n % 5 == 0 { "131049" } else { "delivered" }, at));
    HEADER.to_owned() + &rows.collect::<String>()
}

/// Every other row of a retry file is delivered, and the rest are capped again.
fn answer_to(retry_file: &str) -> String {
    let phones = retry_file.lines().skip(1).map(|line| line.split(',').next().unwrap());
    let rows =
        phones.enumerate().map(|(n, phone)| format!("{phone},{}\n", ["delivered,", "failed,131049"][n % 2]));
    "Phone,Status,Error Code\n".to_owned() + &rows.collect::<String>()
}

#[test]
fn three_overlapping_campaigns_end_on_the_true_figures() {
    let mut rig = Rig::stopped();
    rig.keep_to_files();
    rig.serve();
    import(&rig, &first_report(0..100, &ago(50.0)), &["--campaign", "dhanteras"]);
    // The next report goes under the wrong name, and is taken back.
    let diwali = first_report(50..200, &ago(40.0));
    undo(&rig, &import(&rig, &diwali, &["--campaign", "dhanteras"]));
    import(&rig, &diwali, &["--campaign", "diwali"]);
    // The third is read in the wrong zone, and is corrected.
    let bhai_dooj = first_report(150..260, &ago(24.5).replace('Z', ""));
    import(&rig, &bhai_dooj, &["--campaign", "bhai_dooj", "--timezone", "America/Bogota"]);
    import(&rig, &bhai_dooj, &["--campaign", "bhai_dooj", "--timezone", "UTC"]);
    assert_eq!(rig.status()["due"], 20 + 30 + 22);

    let (batch, first_file) = retry_file(&rig, &["--campaign", "dhanteras"]);
    let (_, second_file) = retry_file(&rig, &["--campaign", "bhai_dooj"]);
    let answered = import(&rig, &answer_to(&first_file), &["--retry-of", &batch]);
    assert_eq!(answered["recovered"], 10);
    let file = rig.file("bhai dooj again.csv", answer_to(&second_file));
    rig.run(&["import", &file, "--campaign", "bhai dooj again"]).ok().says("11 recovered, 11 capped again");

    let names = ["sent", "delivered", "capped", "recovered", "reached", "held"];
    assert_eq!(figures(&rig, "dhanteras", names), [100, 80, 20, 10, 90, 0]);
    assert_eq!(figures(&rig, "diwali", names), [150, 120, 30, 0, 120, 30]);
    assert_eq!(figures(&rig, "bhai_dooj", names), [110, 88, 22, 11, 99, 0]);
    assert_eq!(rig.rows(&["campaign", "list"]).len(), 3);
    rig.verify();
}

#[test]
fn a_retry_file_names_its_templates_where_it_mixes_them() {
    let rig = Rig::start();
    let line = |n, template| format!("{template},{}", row(n, "131049", &ago(26.0)));
    import(
        &rig,
        &format!("Template,{HEADER}{}{}", line(1, "gold"), line(2, "basic")),
        &["--campaign", "diwali"],
    );
    rig.run(&["held"]).ok().says("ready for a retry file");
    let (batch, file) = retry_file(&rig, &["--all"]);
    assert!(file.starts_with("phone,campaign,template\n") && file.contains("diwali,gold"), "{file}");
    rig.run(&["export", "--batch", &batch]).ok().says("mixes 2 templates");
}

#[test]
fn a_retry_file_keeps_the_daily_reserve_and_an_undated_report_uses_none_of_it() {
    let rig = Rig::start();
    rig.meta.set(serde_json::json!({ "messaging_limit": "TIER_50" }));
    rig.post(&bodies::account_event(
        "business_capability_update",
        serde_json::json!({ "max_daily_conversations_per_business": 50 }),
    ));
    let delivered: String = (100..140).map(|n| format!("+{}\n", bodies::phone(n))).collect();
    import(&rig, &delivered, &["--campaign", "navratri", "--outcome", "delivered"]);
    let capped: String = (0..60).map(|n| row(n, "131049", &ago(26.0))).collect();
    import(&rig, &format!("{HEADER}{capped}"), &["--campaign", "diwali"]);
    assert_eq!(retry_file(&rig, &["--all"]).1.lines().count(), 1 + 45);
}

#[test]
fn what_a_report_cannot_tell_is_not_shown_as_zero() {
    let rig = Rig::start();
    import(&rig, &first_report(0..5, &ago(5.0)), &["--campaign", "diwali"]);
    rig.run(&["report", "--campaign", "diwali"]).ok().says("not in this file");
    let with_replies =
        format!("Reply,{HEADER}Thanks!,{}STOP,{}", row(1, "read", &ago(4.0)), row(2, "read", &ago(4.0)));
    import(&rig, &with_replies, &["--campaign", "diwali"]);
    assert_eq!(figures(&rig, "diwali", ["sent", "replied", "opted_out_after"]), [5, 1, 1]);
    assert_eq!(rig.report("diwali")["replies_unknown"], false);
}
