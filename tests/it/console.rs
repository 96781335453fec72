//! The console, driven through a pseudo-terminal as a person would.

use std::process::Command;

use serde_json::json;

use crate::rig::{
    CommandOutput, Rig, Signal, Terminal,
    bodies::{self, ASHA, With},
    holdover, until,
};

const MIXED: &str = "Hi {{1}}, your order {{2}} has shipped. Use code FESTIVE15 for 15% off your next order.";

/// Starts a service that holds one fresh cap of a shipping notice that carries a coupon.
fn with_mixed_message() -> Rig {
    let mut rig = Rig::stopped();
    rig.meta.template(json!({"name": "notice", "language": "en", "category": "MARKETING", "body": MIXED}));
    rig.serve();
    rig.run(&["templates", "--refresh"]).ok();
    let request = bodies::request(ASHA, "notice", &["Asha", "HT-2291"]);
    let data = json!({"name": "Asha", "order_id": "HT-2291"});
    rig.cap_send(bodies::send("wamid.A", ASHA).with(json!({"request": request, "data": data})), 1.0);
    rig
}

fn workbench(rig: &Rig) -> Terminal {
    let mut console = rig.console();
    console.sees("u Utility").press("u").sees("Part of this message is utility");
    console
}

fn split_and_submit(console: &mut Terminal) -> &mut Terminal {
    console.sees("› Split off the utility part").press("\r").sees("✓ utility");
    console.press("\x13").sees("Submit to Meta?").go_ahead()
}

#[test]
fn a_webhook_becomes_a_recovered_retry() {
    let rig = Rig::start();
    let mut console = rig.console();
    console.sees("Nothing is held");
    rig.cap("wamid.A", ASHA);
    console
        .press("1")
        .sees("[1 Feed]")
        .sees("capped")
        .sees(ASHA)
        .press("2")
        .sees("[2 Held]")
        .sees("a Approve");
    console.press("a").sees("1 hold will be retried").go_ahead().sees("Approved 1 retry");
    let sent = rig.meta.await_sends(1);
    assert_eq!(sent[0].to(), ASHA);
    rig.conclude(&sent[0], "delivered");
    console.sees("1 delivered").escape().press("\r").sees("No hold is open").press(".").sees("recovered");
    rig.expect("wamid.A", "recovered");
}

#[test]
fn a_resend_is_refused_with_a_promotion_in_it_and_accepted_without() {
    let rig = with_mixed_message();
    let mut console = workbench(&rig);
    console.press("j").sees("› Use order_shipped").press("\r").sees("✓ utility");
    console.press("\t\x15").paste("{order_id}, get 20% off now").sees("✗ marketing");
    console.press("\r").sees("Nothing to do").sees("20% off").escape();
    console.press("\x15").paste("{order_id}").sees("✓ utility");
    console.press("\r").sees("[ Send 1 ]").go_ahead().sees("Approved 1 utility message");
    let sent = rig.meta.await_sends(1);
    assert_eq!((sent.len(), sent[0].values()), (1, vec!["Asha", "HT-2291"]));
}

#[test]
fn a_mixed_message_is_split_submitted_approved_and_delivered() {
    let rig = with_mixed_message();
    let mut console = workbench(&rig);
    split_and_submit(&mut console).sees("Meta approved it as UTILITY");
    console.press("\r").sees("Fill in notice_update").press("\r").sees("[ Send 1 ]").go_ahead();
    let sent = rig.meta.await_sends(1).remove(0);
    assert_eq!(
        (&sent.body["template"]["name"], sent.values()),
        (&json!("notice_update"), vec!["Asha", "HT-2291"])
    );
    rig.conclude(&sent, "delivered");
    console.sees("1 delivered");
    rig.expect("wamid.A", "recovered");
}

#[test]
fn a_split_keeps_the_picture_and_the_link_through_review_and_delivery() {
    let mut rig = Rig::stopped();
    let buttons = json!([
        {"type": "URL", "text": "Shop the sale", "url": "https://example.com/sale"},
        {"type": "URL", "text": "Track order", "url": "https://example.com/track?o={{1}}"},
    ]);
    let components = json!([
        {"type": "HEADER", "format": "IMAGE"}, {"type": "BODY", "text": MIXED}, {"type": "BUTTONS", "buttons": buttons},
    ]);
    rig.meta.template(
        json!({"name": "notice", "language": "en", "category": "MARKETING", "components": components}),
    );
    rig.serve();
    rig.run(&["templates", "--refresh"]).ok();
    let picture = json!({"type": "header", "parameters": [{"type": "image", "image": {"link": "https://example.com/a.jpg"}}]});
    let link = |index: u8| json!({"type": "button", "sub_type": "url", "index": index, "parameters": [{"type": "text", "text": "Gon%C3%A7alves"}]});
    let mut request = bodies::request(ASHA, "notice", &["Asha", "HT-2291"]);
    request["template"]["components"].as_array_mut().unwrap().extend([picture.clone(), link(1)]);
    rig.cap_send(bodies::send("wamid.A", ASHA).with(json!({"request": request})), 1.0);
    let sample = rig.file("sample.png", "a picture");

    let mut console = workbench(&rig);
    console.sees("› Split off the utility part").press("\r").sees("Left out").sees("[Shop the sale]");
    console.press("\x13").sees("Meta needs a sample image");
    console
        .press("\x1b[Z\x1b[Z")
        .sees("› Sample")
        .paste(&sample)
        .press("\x13")
        .sees("Submit to Meta?")
        .go_ahead();
    console.sees("Meta approved it as UTILITY").press("\r").sees("Fill in notice_update");
    console.press("\r").sees("promotion's own").escape();
    console.press("\x1b[Z").sees("› If unclear").paste("it shows the parcel").press("\r");
    console.sees("[ Send 1 ]").go_ahead();
    let sent = rig.meta.await_sends(1).remove(0);
    let components = &sent.body["template"]["components"];
    assert_eq!([&components[0], &components[2]], [&picture, &link(0)]);
    rig.conclude(&sent, "delivered");
    rig.expect("wamid.A", "recovered");
}

#[test]
fn a_standing_approval_is_given_by_typing_its_template_and_ended_as_a_batch() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let mut console = rig.console();
    console.sees("a Approve").press("s").sees("Offer ends").paste("50").press("\t");
    let ends = bodies::rfc3339(bodies::hours_ago(-48.0));
    console.paste(&ends).sees(&ends).press("\r");
    console
        .sees("Type diwali_offer and press Enter")
        .press("diwali")
        .sees(": diwali")
        .press("_offer")
        .sees(": diwali_offer");
    console.press("\r").sees("It stands").sees("of ₹50.00");
    rig.meta.await_sends(1);
    console.press("c").sees("1 standing approval").go_ahead().sees("has ended");
}

#[test]
fn an_audience_is_checked_and_a_report_saved_without_a_shell() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.post(&bodies::reply(ASHA, "STOP"));
    let audience = rig.file("audience.csv", format!("Phone\n+{ASHA}\n+{}\n", bodies::RAVI));
    let mut console = rig.console();
    console.sees("[0 Home]").sees("Live").press("A").sees("Check an audience").paste(&audience);
    console.press("\t\t\t\x15").paste(&format!("{audience}.send")).sees("csv.send").press("\r");
    console.sees("2 rows: send 1, skip 1").sees("1: opted out").escape();
    assert_eq!(std::fs::read_to_string(format!("{audience}.send")).unwrap().lines().count(), 2);
    console.press("3").sees("[3 Campaigns]").sees("diwali").press("W").sees("Save the report");
    console.press("\x15").paste(&format!("{audience}.html")).sees("csv.html").press("\r").sees("Saved");
    assert!(std::fs::read_to_string(format!("{audience}.html")).unwrap().contains("<title>diwali"));
}

#[test]
fn nothing_is_sent_when_meta_approves_the_draft_as_marketing() {
    let rig = with_mixed_message();
    rig.meta.set(json!({"next_review": "MARKETING"}));
    let mut console = workbench(&rig);
    split_and_submit(&mut console)
        .sees("Meta approved it as MARKETING")
        .press("\r\r\t\r")
        .sees("not UTILITY");
    assert_eq!((rig.settled_sends(), &rig.hold("wamid.A")["state"]), (vec![], &json!("held")));
}

#[test]
fn a_paste_never_approves_whether_or_not_the_terminal_marks_it() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let mut console = rig.console();
    console.sees("a Approve").paste("a\t\r").press("a").sees("›[ Go back ]").paste("\t\r");
    console.press("Dear team,\tsee below\r").sees("looked like a paste").sees("›[ Go back ]");
    console.press("\t\r").sees("press Enter again");
    assert_eq!((rig.settled_sends(), &rig.hold("wamid.A")["state"]), (vec![], &json!("held")));
    console.press("\r").sees("Approved 1 retry");
}

#[test]
fn it_follows_the_windows_size() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.console()
        .resize(30, 5)
        .sees("too small")
        .resize(1, 1)
        .resize(200, 40)
        .sees("LAST CAP")
        .sees("q Quit");
}

#[test]
fn a_customers_escapes_never_reach_the_terminal() {
    let rig = Rig::start();
    rig.post(&bodies::reply(ASHA, "\x1b]0;taken\x07"));
    let mut console = rig.console();
    console.press("1").sees("Enter Details").press("\r").sees("Raw body").sees("\\u001b]0;taken");
    console.press("y").sees("clipboard");
    assert!(!console.output().contains("\x1b]0;") && console.output().contains("\x1b]52;c;"));
}

#[test]
fn a_hang_up_ends_it_with_the_approval_unmade_and_the_draft_kept() {
    let rig = with_mixed_message();
    let mut console = rig.console();
    assert_eq!(
        console
            .sees("a Approve")
            .press("a")
            .sees("Go back ]")
            .press("\t")
            .sees("›[ Approve")
            .hang_up()
            .exit_code(),
        0
    );
    assert_eq!(rig.hold("wamid.A")["state"], "held");
    assert_eq!(
        workbench(&rig).press("\r").sees("Body").paste(" Due today.").sees("· saved").hang_up().exit_code(),
        0
    );
    workbench(&rig).sees("› Continue your draft").press("\r").sees("shipped. Due today.");
}

#[test]
fn the_terminal_is_restored_however_it_ends() {
    let rig = Rig::start();
    let endings: [fn(&mut Terminal) -> &mut Terminal; 4] = [
        |console| console.press("q"),
        |console| console.press("\x03"),
        |console| console.signal(Signal::SIGTERM),
        |console| console.signal(Signal::SIGHUP),
    ];
    for end in endings {
        let mut console = rig.console();
        assert!(!console.is_restored());
        assert_eq!(end(&mut console).exit_code(), 0);
        until("the terminal to be restored", || console.is_restored());
    }
}

#[test]
fn a_terminal_that_has_stopped_reading_cannot_keep_it_from_ending() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let mut console = rig.console();
    console.sees("a Approve").stop_output().press("P\t");
    // Enter counts only once it arrives alone, and the screen cannot say when that is.
    until("the keys to take effect", || {
        console.press("\r");
        rig.status()["sending"] == "paused"
    });
    assert_eq!(console.signal(Signal::SIGTERM).exit_code(), 0);
}

#[test]
fn it_suspends_to_a_shell_and_comes_back() {
    let rig = Rig::start();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-mc", r#""$0" --config "$1"; echo back in the shell; read -r line; fg"#]);
    let mut console = Terminal::open(shell.arg(env!("CARGO_BIN_EXE_holdover")).arg(rig.config_path()));
    assert!(console.sees("Held messages").press("\x1a").sees("back in the shell").is_restored());
    assert_eq!(console.press("\r").sees("Held messages").press("q").exit_code(), 0);
}

#[test]
fn it_says_when_it_is_stale_and_reconnects_by_itself() {
    let mut rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    let mut console = rig.console();
    console.sees("a Approve");
    rig.kill();
    console.sees("STALE").sees("due now").press("a").sees("link to the service is down");
    rig.serve();
    console.sees("a Approve").press("a").sees("[ Approve 1 ]");
    assert_eq!((rig.terminate(), rig.log().contains("panicked")), (Some(0), false));
}

#[test]
fn a_report_is_imported_and_retried_by_file() {
    let rig = Rig::start();
    let at = bodies::rfc3339(bodies::hours_ago(bodies::DUE));
    rig.file("report.csv", format!("Phone,Status,Error Code,Failed At\n+{ASHA},failed,131049,{at}\n"));
    let mut console = rig.console();
    console
        .press("I")
        .paste("report.csv")
        .press("\t")
        .paste("sale")
        .sees("sale")
        .press("\r")
        .sees("Import this?");
    console.go_ahead().sees("Imported 1 row").escape().sees("retry file of up to 1");
    console.press("F").sees("[ Approve 1 ]").go_ahead().sees("Save the retry file");
    console.press("\x15").paste("retry.csv").sees("│ retry.csv").press("\r").sees("Upload by");
    assert!(std::fs::read_to_string(rig.dir().join("retry.csv")).unwrap().contains(ASHA));
}

#[test]
fn no_terminal_no_service_and_no_such_theme_each_name_the_cure() {
    let home = tempfile::tempdir().unwrap();
    let console = |theme| {
        let mut command = holdover(home.path());
        command.args(["--socket", "absent.sock", "--theme", theme]);
        command
    };
    CommandOutput::of(&mut console("default")).exits(2).says("ssh -t");
    CommandOutput::of(&mut console("solar")).exits(2).says("high-contrast");
    let mut terminal = Terminal::open(&console("default"));
    assert_eq!(terminal.sees("cannot reach the service").exit_code(), 3);
    assert!(terminal.is_restored());
}

#[test]
fn a_possible_stop_is_counted_read_and_settled_from_home() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.post(&bodies::reply(ASHA, "wrong number"));
    let mut console = rig.console();
    console.sees("1 reply to read").press("e").sees("press C").press("C").sees("wrote: \"wrong number\"");
    console.press("\r").sees("q Quit").sees("No reply is waiting").escape().sees("Falls due");
    assert_eq!(rig.hold("wamid.A")["reason"], "opted_out");
}

#[test]
fn allowing_messages_never_lifts_a_stop_that_came_while_it_was_asked() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.post(&bodies::reply(ASHA, "wrong number"));
    let mut console = rig.console();
    console.sees("1 reply to read").press("e").sees("press C").press("C").sees("wrote: \"wrong number\"");
    rig.post(&bodies::reply(ASHA, "STOP"));
    console.press(" \t").paste("a joke").sees("a joke").press("\r").sees("They have written again");
    assert_eq!(rig.hold("wamid.A")["reason"], "opted_out");
}

#[test]
fn an_import_asks_for_the_country_once_and_takes_several_files() {
    let rig = Rig::start();
    let at = bodies::rfc3339(bodies::hours_ago(bodies::DUE));
    for (name, phone) in [("north.csv", "9800000001"), ("south.csv", "9800000002")] {
        rig.file(name, format!("Phone,Status,Error Code,Failed At\n{phone},failed,131049,{at}\n"));
    }
    let mut console = rig.console();
    console.press("I").sees("More options");
    assert!(!console.text().contains("Country"));
    console.press("nor\t").sees("north.csv").press(";so\t").sees("north.csv;south.csv");
    console.press("\tsale").sees("│ sale").press("\r").sees("[Country]");
    console.sees("› Country").press("India").sees("│ India").press("\r").sees("south.csv: 1 row");
    console.go_ahead().sees("Imported 2 rows");
    rig.console().press("A").sees("│ India");
}
