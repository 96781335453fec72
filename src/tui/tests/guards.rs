//! What keeps a slip of the hand, or a misreading, from sending something.

use super::{Console, fixtures, service::Scripted};
use crate::{
    protocol::problem::{Problem, ProblemKind},
    protocol::{
        Request,
        decide::HoldAction,
        holds::{BatchKind, BatchRow},
        status::{SendingStatus, Status},
    },
    tui::app::{AppMessage, Arrival},
};

fn console() -> Console {
    Console::new(Scripted::full())
}

#[test]
fn arrows_go_to_the_button_on_their_side() {
    for (arrows, commits) in
        [("<Left>", 0), ("<Right><Left><Left>", 0), ("<Right>", 1), ("<Right><Right>", 1)]
    {
        assert_eq!(console().press("ja").press(arrows).press("<Enter>").commits(), commits, "{arrows}");
    }
    let mut early = console();
    early.press("j").slow = true;
    early.press("a<Right>").answer().shows("›[ Go back ]");
}

#[test]
fn a_burst_is_dropped_outside_text_fields_unless_it_scrolls() {
    let burst = |before, keys| {
        let mut console = console();
        console.press(before).receive(keys, Arrival::InBurst);
        console
    };
    assert!(!burst("", "jaq").shows("› diwali").shows("looked like a paste").has_quit);
    burst("ja", "<Tab><Enter>").shows("›[ Go back ]");
    burst("P", "<Tab><Down><Enter>").shows("›[ Go back ]");
    burst("p", "a long name<Enter>").shows("a long name").shows("press Enter again");
    burst("", "<Down><Down>").shows("› winter");
}

#[test]
fn a_suggestion_is_never_passed_off_as_the_capped_message() {
    const DIFFERENT: &str = "This is a different message";
    let mut promotion = console();
    promotion.press("uj").shows("for real orders only").shows(DIFFERENT);
    promotion.press("<Enter><Enter>").shows("Type 399").shows(DIFFERENT);
    promotion.press("o5<Enter>").shows("[ Send 5 ]").shows(DIFFERENT);
    console()
        .press("juj")
        .shows("Check that it says the same thing")
        .press("<Enter><Enter>")
        .lacks(DIFFERENT);
}

#[test]
fn a_batch_can_be_stopped_or_paused_from_its_approval() {
    let mut console = console();
    console.press("a399<Enter>").shows("c Stop this batch").shows("P Pause all sending");
    console.press("P").shows("Pause all sending?").press("<Esc>c").shows("Cancel approvals");
    assert!(console.service.requests.iter().any(|request| matches!(request, Request::GetPreview(call)
        if call.action == HoldAction::Cancel && call.selection.filter == format!("batch:{}", fixtures::BATCH))));
}

#[test]
fn resuming_starts_on_go_back_even_when_it_has_choices() {
    let resumed = |keys| {
        let mut console =
            Console::new(Scripted { problems: vec![fixtures::restriction()], ..Scripted::full() });
        console.press("U").shows("Utility restriction").shows("›[ Go back ]").press(keys);
        console.service.requests.iter().find_map(|request| match request {
            Request::Resume(call) => Some(call.utility),
            _ => None,
        })
    };
    assert_eq!(resumed("<Enter>"), None);
    assert_eq!(resumed("<Up><Right><Enter><Enter>"), None);
    assert_eq!(resumed("<Tab><Enter>"), Some(false));
    assert_eq!(resumed("<Up><Right><Tab><Right><Enter>"), Some(true));
}

#[test]
fn fields_out_of_sight_are_counted() {
    let mut console = console();
    console.press("ju<Enter>").shows("more fields (Tab)").frame(140, 40);
    console.lacks("more field");
}

#[test]
fn a_reconnection_brings_a_fresh_preview_and_forgets_the_answer() {
    let mut typed = console();
    typed.press("a39").lose_link().service.holds.remove(0);
    typed.later(1).shows("Type 398").press("8<Enter>");
    assert_eq!(typed.commits(), 0);
    console().press("ja<Tab>").lose_link().later(1).shows("›[ Go back ]");
}

#[test]
fn marks_that_the_filter_hides_are_said_to_be_hidden() {
    console().press("<Enter>  /0109<Enter>a").shows("Every marked hold is hidden by the filter");
    console().press("<Enter>  /0101<Enter>a").shows("1 of 2 marked holds (1 hidden by the filter)");
}

#[test]
fn nothing_is_said_to_leave_now_while_sending_is_paused() {
    let mut console = console();
    let paused = Status { sending: SendingStatus::Paused, ..console.service.status() };
    let heard =
        AppMessage::Status { welcome: Box::new(console.service.welcome.clone()), status: Box::new(paused) };
    console.press("a").shows("Leaves    now").send(heard).shows("Leaves    once sending is resumed");
}

#[test]
fn a_stopped_batch_is_not_called_done() {
    let partly = BatchRow { waiting: 0, dropped: 150, ..fixtures::batch() };
    let wholly = BatchRow { dropped: 399, in_flight: 0, delivered: 0, capped: 0, ..partly.clone() };
    for (batch, words) in [(partly, "━ 150 not sent"), (wholly, "━ none sent")] {
        Console::new(Scripted { batches: vec![batch], ..Scripted::full() })
            .press("b")
            .shows(words)
            .lacks("done");
    }
}

#[test]
fn keys_that_come_together_ask_only_their_last_question() {
    let mut console = Console::new(Scripted::full());
    console.press("<Enter>").service.requests.clear();
    let keys =
        "/0101".chars().map(|typed| AppMessage::Key(super::key(&typed.to_string()), Arrival::WithOthers));
    console.send(AppMessage::Together(keys.collect()));
    let filters = console.service.requests.iter().filter_map(|request| match request {
        Request::ListHolds(call) => Some(call.filter.as_str()),
        _ => None,
    });
    assert_eq!(filters.collect::<Vec<_>>(), ["0101"]);
}

#[test]
fn an_approval_that_is_recorded_but_not_yet_applied_is_not_said_to_have_failed() {
    let mut console = Console::new(Scripted { is_stuck: true, ..Scripted::full() });
    console.press("a399<Enter>").shows("It is recorded").lacks("Nothing was done");
    console.lose_link().later(1).shows("It is recorded").lacks("Nothing was done");
    console.press("o").shows("already confirmed");
}

#[test]
fn a_preview_that_was_never_drawn_cannot_be_approved() {
    for (open, answer) in [("ja", "<Tab><Enter>"), ("a", "399<Enter>")] {
        let mut console = console();
        console.stalled = true;
        assert_eq!(console.press(open).press(answer).commits(), 0);
        console.stalled = false;
        assert_eq!(console.wait(1).press(answer).commits(), 1);
    }
}

#[test]
fn no_key_acts_on_a_row_of_the_list_before() {
    let mut console = console();
    console.press("<Enter>").slow = true;
    console.press("/0109<Enter>");
    for key in ["B", "y", " ", "<Enter>"] {
        console.press(key).shows("still loading");
    }
    console.slow = false;
    assert_eq!(console.answer().press("y").copied.as_deref(), Some("+919000000109"));
}

#[test]
fn a_retry_file_is_not_called_sent() {
    let in_file = BatchRow { kind: BatchKind::File, waiting: 0, in_flight: 169, ..fixtures::batch() };
    let mut console = Console::new(Scripted { batches: vec![in_file], ..Scripted::full() });
    console.shows("399/399 in a file").lacks("sent").press("b").shows("upload the file").lacks("sent");
}

#[test]
fn a_preview_counts_holds_since_one_person_can_have_several() {
    let mut console = console();
    for hold in &mut console.service.holds {
        hold.recipient = Some(fixtures::person(0));
    }
    console.press("a").shows("399 holds will be retried").lacks("399 people");
}

#[test]
fn options_that_a_send_log_would_ignore_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("sends.jsonl");
    let send = r#"{"message_id": "wamid.1", "phone_number_id": "1", "payload": {"to": "919000000101"}}"#;
    std::fs::write(&log, send).unwrap();
    let batch = fixtures::BATCH.to_string();
    let cases = [
        ("Finished at", 3, "9am"),
        ("Outcome", 5, "capped"),
        ("Retry of", 10, batch.as_str()),
        ("Template", 14, "offer<Tab>en"),
    ];
    for (label, tabs, value) in cases {
        let mut console = console();
        console
            .press("I")
            .paste(log.to_str().unwrap())
            .press("<Ctrl-o>")
            .press(&"<Tab>".repeat(tabs))
            .press(value);
        console.press("<Enter>").lacks("Import this?");
        // The message starts with the file's path, so it can wrap anywhere.
        let words: String = console.text().chars().filter(char::is_ascii_graphic).collect();
        let wanted = format!("[{label}] is only for reports").replace(' ', "");
        assert!(words.contains(&wanted), "{}", console.text());
    }
}

#[test]
fn a_retry_is_spent_only_once_its_file_exists() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("retry.csv");
    let at_path = |path: &std::path::Path| {
        let mut console = console();
        console.press("F399<Enter><Ctrl-u>").paste(path.to_str().unwrap());
        console
    };
    assert_eq!(
        at_path(&folder.path().join("absent/retry.csv")).press("<Enter>").shows("Cannot write").commits(),
        0
    );
    assert_eq!(at_path(&path).press("<Esc>").commits(), 0);

    // A new connection voids the answer that was given before the path was asked for.
    assert_eq!(at_path(&path).lose_link().later(1).press("<Enter>").shows("Type 399").commits(), 0);
    assert!(!path.exists());

    let mut refused = at_path(&path);
    refused.service.refusal = Some("this preview has expired");
    refused.press("<Enter>").shows("Nothing was done");
    assert!(!path.exists());

    assert_eq!(at_path(&path).press("<Enter>").shows("Approved 399 retries").shows("Upload by").commits(), 1);
    assert!(std::fs::read_to_string(&path).unwrap().contains("+919000000101"));
}

#[test]
fn resuming_with_two_brands_halted_lifts_only_the_one_that_is_picked() {
    let halt = |name: &str| Problem {
        kind: ProblemKind::Halted,
        account: Some(name.into()),
        ..fixtures::restriction()
    };
    let mut console =
        Console::new(Scripted { problems: vec![halt("shoes"), halt("teas")], ..Scripted::full() });
    console.press("U<Up><Right>").shows("only the account teas").press("<Tab><Tab><Enter>");
    let resumed: Vec<_> = console
        .service
        .requests
        .iter()
        .filter_map(|request| match request {
            Request::ResumeOnly(call) => Some(call.account.as_deref()),
            Request::Resume(_) => Some(None),
            _ => None,
        })
        .collect();
    assert_eq!(resumed, [Some("teas")]);
}

#[test]
fn a_ranking_that_cannot_be_read_is_named_above_the_preview() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("best.csv");
    std::fs::write(&file, "Phone,Spent\n+919000000101,1200\n+919000000102,a lot\n").unwrap();
    let mut console = console();
    console.press("ao").press(&"<Tab>".repeat(7)).paste(file.to_str().unwrap());
    console.press("<Tab>Spent<Enter>").shows("1 row of the list").shows("a lot");
}
