//! Getting from anything to anything else, and back.

use super::{Console, fixtures, screens::after, service::Scripted};
use crate::protocol::{
    Request,
    feed::{EventKind, FeedEvent},
};

fn console(keys: &str) -> Console {
    after(Scripted::full(), keys)
}

#[test]
fn each_link_comes_back_to_the_very_screen_that_it_left() {
    let starts = ["0", "1kk", "jj<Enter>j ", "<Enter><Enter>", "6j", "6<Enter>", "p9000000101<Enter>"];
    for start in starts {
        for link in ["w", "r", "b"] {
            let mut console = console(start);
            let before = console.text();
            let is_offered =
                before.lines().last().is_some_and(|footer| footer.contains(&format!(" {link} ")));
            if is_offered {
                assert_ne!(console.press(link).text(), before, "{start} {link}");
                assert_eq!(console.press("<Esc>").text(), before, "{start} {link}");
            }
        }
    }
}

#[test]
fn an_audit_entry_leads_to_its_batch_its_people_and_one_of_them() {
    let mut console = console("6b");
    console.shows("Batches").shows(&fixtures::BATCH.to_string());
    console.press("<Enter>w").shows("may be messaged");
    console.press("<Esc><Esc><Esc>").shows("Audit trail");
}

#[test]
fn a_person_with_no_hold_can_be_suppressed_from_the_feed() {
    let mut console = console("1Basked by phone<Enter>");
    let person = console.service.events.pop().unwrap().recipient.unwrap();
    let suppresses =
        |request: &Request| matches!(request, Request::Suppress(call) if call.people == [person.clone()]);
    assert!(console.service.requests.iter().any(suppresses));
}

#[test]
fn at_speed_a_reply_stays_on_home_under_a_flood_of_caps() {
    let mut console = console("0");
    console.service.events.extend([fixtures::event(35)]);
    console.later(1).later(1);
    let flood = (36..300).map(|index| FeedEvent {
        kind: EventKind::Capped,
        text: "capped".into(),
        ..fixtures::event(index)
    });
    console.service.events.extend(flood);
    console.later(1).later(1).shows("Is it open on Sunday?").shows("capped");
}

#[test]
fn home_is_always_home() {
    console("0<Enter>r10").shows("Falls due").shows("Live");
}

#[test]
fn the_palette_runs_another_screens_command_or_says_where_to() {
    console("4:undo").shows("Take the import back");
    console("4:import report<Enter>").shows("Import a file");
    let mut console = console("1:rename<Enter>");
    console.shows("[3 Campaigns]").shows("Rename the campaign: pick a row here, then press R.");
}

#[test]
fn a_filter_completes_its_field_and_then_its_value() {
    console("1/k<Tab>").shows("/ kind:").shows("capped").press("cap<Tab>").shows("/ kind:capped");
    console("/!st<Tab>held,rec<Tab> cam<Tab>nav<Tab>").shows("/ !state:held,recovered campaign:navratri");
}

#[test]
fn help_opens_over_every_dialog_that_takes_no_text() {
    for keys in ["a", "P", "1<Enter>", "L", "ju", "a399<Enter>"] {
        let mut console = console(keys);
        let before = console.text();
        console.press("?").shows("╭ Help");
        assert_eq!(console.press("?").text(), before, "{keys}");
    }
}

#[test]
fn masking_hides_names_too() {
    for keys in ["1", "<Enter>d"] {
        let mut console = console(keys);
        console.frame(140, 30);
        console.shows("Kabir").press("m").lacks("Kabir");
    }
}
