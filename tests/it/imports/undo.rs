//! Correcting an import, and taking one back.

use super::*;
use crate::rig::{
    NUMBER,
    bodies::{ASHA, CAPPED, DUE, RAVI},
};

const SENDABLE: [&str; 10] = [
    "--campaign",
    "diwali",
    "--template",
    "diwali_offer",
    "--language",
    "en",
    "--phone-number-id",
    NUMBER,
    "--var",
    "1={name}",
];

/// Returns every hold and every campaign's figures.
fn seen(rig: &Rig) -> (Vec<Value>, Vec<Value>) {
    (rig.holds().into_values().collect(), rig.rows(&["campaign", "list"]))
}

#[test]
fn an_undo_leaves_everything_as_it_was() {
    let rig = Rig::start();
    rig.cap("wamid.A", &bodies::phone(3));
    let at = ago(DUE);
    import(
        &rig,
        &[HEADER, &row(1, "131049", &at), &row(2, "131049", &at)].concat(),
        &["--campaign", "diwali"],
    );
    let before = seen(&rig);
    let rows = [
        HEADER,
        &row(1, "delivered", &at),
        &row(2, "131049", &ago(1.0)),
        &row(3, "131026", &ago(2.0)),
        &row(4, "read", &at),
    ];
    for campaign in ["diwali", "holi"] {
        let slip = import(&rig, &rows.concat(), &["--campaign", campaign, "--audience-size", "900"]);
        assert_ne!(seen(&rig), before);
        let id = slip["import"].as_str().unwrap();
        rig.run(&["imports", "undo", id]).exits(1).says("Messages removed").says("Pass --yes");
        undo(&rig, &slip);
        assert_eq!(seen(&rig), before, "{campaign}");
        rig.run(&["imports", "undo", id, "--yes"]).exits(1).says("undone already");
    }
    rig.run(&["person", &bodies::phone(4)]).exits(1);
    rig.verify();
}

#[test]
fn a_send_log_and_captured_webhooks_can_be_undone_and_imported_again() {
    let rig = Rig::start();
    let log = rig.file("sends.jsonl", bodies::send("wamid.A", ASHA).to_string());
    let hooks =
        [bodies::statuses(&[bodies::failure("wamid.A", ASHA, CAPPED, DUE)]), bodies::reply(RAVI, "Hello")];
    let hooks = rig.file("hooks.json", serde_json::to_string(&hooks).unwrap());
    for _ in 0..2 {
        let summary = rig.rows(&["import", &log, &hooks]).pop().unwrap();
        assert_eq!((holds(&rig), &summary["already_known"]), (vec!["diwali held".into()], &0.into()));
        undo(&rig, &summary);
        assert_eq!(seen(&rig), (vec![], vec![]));
    }
    rig.verify();
}

#[test]
fn a_corrected_file_voids_the_approval_and_is_what_is_sent() {
    let rig = Rig::start();
    rig.run(&["pause"]).ok();
    let at = ago(DUE);
    let named = |name| format!("Name,{HEADER}{name},{}", row(1, "131049", &at));
    import(&rig, &named("Ravi"), &SENDABLE);
    rig.approve(&["--all"]).ok();
    assert_eq!(import(&rig, &named("Asha"), &SENDABLE)["already_known"], 0);
    rig.run(&["resume"]).ok();
    assert_eq!(holds(&rig), ["diwali held"]);
    rig.approve(&["--all"]).ok();
    assert_eq!(rig.settled_sends()[0].values(), ["Asha"]);
}

#[test]
fn the_same_file_under_another_name_replaces_its_import_and_an_undo_brings_that_back() {
    let rig = Rig::start();
    let report = format!("Phone,Error Code\n+{ASHA},131049\n");
    let right = import(&rig, &report, &["--campaign", "diwali"]);
    let before = seen(&rig);
    let wrong = import(&rig, &report, &["--campaign", "holi"]);
    assert_eq!((holds(&rig), &wrong["replaced"]), (vec!["holi blocked".into()], &right["import"]));
    undo(&rig, &wrong);
    assert_eq!(seen(&rig), before);
    import(&rig, &report, &["--campaign", "holi", "--separate"]);
    assert_eq!(holds(&rig), ["diwali blocked", "holi blocked"]);
    rig.verify();
}

#[test]
fn a_retry_stays_spent_through_an_undo_and_a_new_import_in_another_zone() {
    let rig = Rig::start();
    let report = [HEADER, &row(1, "131049", &ago(DUE).replace('Z', ""))].concat();
    let wrong = import(&rig, &report, &["--campaign", "holi", "--timezone", "UTC"]);
    retry_file(&rig, &["--all"]);
    undo(&rig, &wrong);
    assert_eq!(holds(&rig), ["holi sent"]);
    import(&rig, &report, &["--campaign", "diwali", "--timezone", "Asia/Kolkata"]);
    assert_eq!(holds(&rig), ["diwali sent"]);
}

#[test]
fn a_large_import_is_one_audit_entry_and_is_undone_in_steps() {
    let mut rig = Rig::start();
    let at = ago(DUE);
    let rows: String = (0..2100).map(|n| row(n, "delivered", &at)).collect();
    let summary = import(&rig, &format!("{HEADER}{rows}"), &["--campaign", "diwali"]);
    let entries = rig.rows(&["audit"]);
    assert!(
        matches!(&entries[..], [only] if only["detail"].as_str().unwrap().starts_with("2,100 rows")),
        "{entries:?}"
    );
    undo(&rig, &summary);
    rig.kill_and_restart();
    assert_eq!((seen(&rig), &rig.rows(&["imports"])[0]["state"]), ((vec![], vec![]), &"undone".into()));
}
