//! What keys do, and what they must never do.

use std::fs;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Console, fixtures, service::Scripted};
use crate::{
    domain::types::HOUR,
    protocol::{
        Request, Role,
        decide::{GetPreview, HoldAction},
    },
    tui::app::{AppMessage, Arrival},
};

fn console() -> Console {
    Console::new(Scripted::full())
}

fn previewed(console: &Console) -> &GetPreview {
    let mut previews = console.service.requests.iter().rev();
    previews
        .find_map(|request| if let Request::GetPreview(call) = request { Some(&**call) } else { None })
        .unwrap()
}

#[test]
fn a_stray_enter_a_wrong_count_or_a_paste_never_approves() {
    let mut console = console();
    console.press("a<Enter><Enter><Tab><Enter>y398<Enter>").paste("399\n").press("<Enter><Esc>");
    console.press("ja<Enter>").paste("a\t\n");
    console.press("a").receive("<Tab><Enter>", Arrival::WithOthers).shows("press Enter again");
    assert_eq!(console.commits(), 0);
    assert_eq!(console.press("<Enter>").shows("Approved 3 retries").commits(), 1);
}

#[test]
fn keys_typed_before_the_preview_shows_do_not_count() {
    let mut console = console();
    console.slow = true;
    console.press("a399<Tab><Enter>").answer().press("<Enter>").answer();
    assert_eq!(console.commits(), 0);
}

#[test]
fn nothing_is_confirmed_in_a_window_too_small_to_show_it() {
    let mut console = console();
    console.press("a399").frame(20, 5);
    assert_eq!(console.press("<Enter>").commits(), 0);
}

#[test]
fn approving_needs_an_operator_a_link_and_a_service_that_has_caught_up() {
    let mut viewer = Scripted::full();
    viewer.welcome.role = Role::Viewer;
    assert!(!Console::new(viewer).press("a").shows("This login is read-only").text().contains("a Approve"));
    Console::new(Scripted { backlog: 90_000, ..Scripted::full() }).press("a").shows("90,000 records behind");
    let mut console = console();
    assert_eq!(console.press("a399").lose_link().press("<Enter>").commits(), 0);
    assert_eq!(console.later(1).press("399<Enter>").commits(), 1);
}

#[test]
fn a_commit_cut_off_by_the_link_is_repeated_for_the_same_plan() {
    let mut console = console();
    console.press("a399").service.is_down = true;
    console.press("<Enter>").shows("The link dropped").lose_link().later(1).shows("Approved 399 retries");
    let previews =
        console.service.requests.iter().filter(|request| matches!(request, Request::GetPreview(_)));
    assert_eq!((previews.count(), console.commits()), (1, 2));
}

#[test]
fn escape_and_the_next_key_both_count_when_they_arrive_together() {
    let alt = |c| AppMessage::Key(KeyEvent::new(KeyCode::Char(c), KeyModifiers::ALT), Arrival::Alone);
    console().press("a").send(alt('j')).shows("› orders");
    console().press("ptwo words").send(alt('b')).press("more ").shows("two more words");
}

#[test]
fn a_screen_left_with_a_question_in_flight_is_fresh_on_return() {
    let mut console = console();
    console.slow = true;
    console.later(1).press("6").answer().slow = false;
    console.service.holds.truncate(7);
    console.later(10).press("2").shows("did not deliver 7 messages");
}

#[test]
fn a_limit_and_a_time_reach_the_preview() {
    let mut console = console();
    console.press("ao50<Tab>6pm<Enter>").shows("[ Approve 50 ]");
    assert_eq!(
        previewed(&console).action,
        HoldAction::Retry { not_before: Some(fixtures::noon() + 6 * HOUR) }
    );
}

#[test]
fn the_cursor_and_marks_follow_their_rows_as_others_stream_in() {
    let mut console = console();
    console.press("<Enter> jj");
    console.service.holds.splice(0..0, (1000..1300).map(|index| fixtures::hold("diwali", index, HOUR)));
    console.later(5).shows("› +919000000104").press(" a");
    assert_eq!(previewed(&console).selection.ids, ["wamid.diwali0", "wamid.diwali3"]);
}

#[test]
fn hidden_marks_are_counted_and_do_not_act_and_gone_ones_are_dropped() {
    let mut console = console();
    console.press("<Enter> jjv/0104<Enter>").shows("4 marked, 3 hidden").press("a").shows("[ Approve 1 ]");
    console.press("<Esc>").service.holds.remove(0);
    console.later(5).shows("3 marked, 2 hidden");
}

#[test]
fn all_matching_travels_as_the_filter_and_ends_when_that_changes() {
    let mut console = console();
    console.press("<Enter>/011<Enter>*a");
    let selection = &previewed(&console).selection;
    assert_eq!((selection.ids.len(), selection.filter.as_str()), (0, "011"));
    assert!(!console.press("<Esc>/<Backspace><Enter>").text().contains("all marked"));
}

#[test]
fn a_long_list_is_fetched_a_window_at_a_time() {
    let mut console = console();
    console.press("<Enter>G").shows("› +919000000500").press(&"<PgUp>".repeat(30)).shows("› +919000000260");
    assert!(
        console
            .service
            .requests
            .iter()
            .all(|call| !matches!(call, Request::ListHolds(call) if call.limit > 200))
    );
}

#[test]
fn an_answer_to_an_older_filter_is_never_shown() {
    let mut console = console();
    console.press("<Enter>").slow = true;
    console.press("/020").answer().press("9").answer().shows("› +919000000101");
    console.answer().shows("/0209 1/400");
    let asked = console.service.requests.iter().filter(|request| matches!(request, Request::ListHolds(_)));
    assert_eq!(asked.count(), 4, "the first page, then 0, 020 and 0209");
}

#[test]
fn a_quiet_service_is_asked_nothing_and_the_frame_stays_still() {
    let mut console = console();
    let frame = console.press("<Enter>").text();
    let asked = console.service.requests.len();
    assert_eq!((console.send(AppMessage::Tick).text(), console.service.requests.len()), (frame, asked));
}

#[test]
fn a_frozen_feed_stays_put_and_history_has_no_gaps() {
    let mut console =
        Console::new(Scripted { events: (0..2600).map(fixtures::event).collect(), ..Scripted::full() });
    console.press("1f").service.events.extend((2600..2940).map(fixtures::event));
    console.later(12).shows("FROZEN 12s, 340 new").shows("+919000002700");
    console.press(&"<PgUp>".repeat(150)).press("y");
    assert!(console.copied.take().unwrap().contains(&fixtures::person(2599 - 150 * 17).to_string()));
    console.press(&"<PgDn>".repeat(160)).press("y");
    assert!(console.copied.take().unwrap().contains(&fixtures::person(2599 + 10 * 17).to_string()));
    console.press("G").shows("following").shows("+919000003040");
}

#[test]
fn the_audit_trail_pages_back_and_forth() {
    let mut console = Console::new(Scripted {
        audit: (1..=250).rev().map(fixtures::audit_entry).collect(),
        ..Scripted::full()
    });
    console
        .press("6Gj")
        .shows("page 2")
        .shows("approve · retry 50 in")
        .press("k")
        .shows("approve · retry 51 in");
}

#[test]
fn masking_hides_every_number_on_every_screen() {
    for keys in ["<Enter>", "<Enter><Enter>", "1", "1<Enter>", "a", "6", "juj<Enter>"] {
        let text = console().press("m").press(keys).text();
        assert!(!text.contains("9000000") && text.contains("****"), "{text}");
    }
}

#[test]
fn the_palette_runs_a_command_by_its_name() {
    console().press(":audit<Enter>").shows("Audit trail").press(":pause<Enter>").shows("Pause all sending?");
}

#[test]
fn a_draft_is_saved_as_it_is_typed_and_after_an_outage() {
    let mut console = console();
    console.press("ju<Enter>").paste(" It is\ndue today.").later(1);
    assert!(console.service.draft.as_ref().unwrap().body.ends_with("It is\ndue today."));
    console
        .lose_link()
        .press(" Bye")
        .shows("NOT SAVED")
        .press("<Ctrl-c>")
        .shows("not saved yet")
        .press("<Enter>");
    assert!(!console.later(1).has_quit && console.service.draft.as_ref().unwrap().body.ends_with("Bye"));
    console.press("<Esc>").shows("Continue your draft");
}

#[test]
fn the_verdict_follows_the_typing_and_a_promotion_is_not_submitted() {
    console().press("juj<Enter>").shows("✓ utility").press(", get 20% off").shows("✗ marketing");
    console().press("ju<Enter> Get 10% off!<Ctrl-s>").shows("Not submitted. It reads as marketing");
}

#[test]
fn a_file_is_checked_before_it_is_imported() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.csv");
    fs::write(&file, "Phone,Status,Error Code\n9000000101,failed,131049\n9000000102,delivered,\n").unwrap();
    let mut console = console();
    console.press("I").paste(file.to_str().unwrap()).press("<Enter>").shows("[Campaign]");
    console.press("sale<Enter>").shows("No row can be imported").shows("[Country]");
    console.press("IN<Enter>").shows("2 rows").shows("phone=Phone");
    assert!(console.service.requests.iter().all(|request| !matches!(request, Request::ImportReport(_))));
    console.press("<Tab><Enter>").shows("Imported 2 rows");
}

#[test]
fn files_are_written_new_and_never_over_another() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("people.csv");
    let write =
        |keys| console().press(keys).press("<Ctrl-u>").paste(file.to_str().unwrap()).press("<Enter>").text();
    assert!(write("F399<Enter>").contains("Upload by"));
    assert!(write("X<Tab>").contains("exists"));
    assert_eq!(
        fs::read_to_string(&file).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["phone", "+919000000101"]
    );
}

#[test]
fn file_access_can_be_switched_off() {
    for keys in ["I", "X", "F", ":import<Enter>", "juj<Enter><Ctrl-o>"] {
        Console::new(Scripted { no_files: true, ..Scripted::full() })
            .press(keys)
            .shows("File access is switched off");
    }
}

#[test]
fn people_who_were_left_out_by_a_list_stay_out_of_the_next_retry() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("vip.csv");
    fs::write(&file, "Phone\n+919000000101\n").unwrap();
    let mut console = console();
    console.press("ao").press(&"<Tab>".repeat(9)).paste(file.to_str().unwrap());
    console.press("<Enter>399<Enter><Esc>F").shows("lists of your last retry");
    assert_eq!(previewed(&console).options.except.len(), 1);
    console.press("<Esc>ja");
    assert!(previewed(&console).options.except.is_empty());
}
