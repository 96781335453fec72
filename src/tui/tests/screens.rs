//! Every screen as a picture in text, and every screen and dialog at every size.

use ratatui::style::Modifier;

use super::{
    Console,
    dialogs::DIALOGS,
    fixtures::{self, HOSTILE},
    service::Scripted,
    text_of,
};
use crate::text::is_unsafe;

pub const REFUSAL: &str = "the state is being rebuilt; try again in a minute";

/// Each screen's name, and the keys that lead to it.
const SCREENS: [(&str, &str); 11] = [
    ("home", "0"),
    ("feed", "1"),
    ("held", ""),
    ("people", "jj<Enter>"),
    ("batches", "b"),
    ("campaigns", "3j"),
    ("report", "3j<Enter>"),
    ("cohorts", "3jw"),
    ("templates", "4"),
    ("account", "5"),
    ("audit", "6"),
];

/// Each screen and dialog by name, with the keys that lead to it.
fn everything() -> impl Iterator<Item = (&'static str, String)> {
    let screens = SCREENS.into_iter().map(|(name, keys)| (name, keys.to_owned()));
    screens.chain(DIALOGS.iter().map(|dialog| (dialog.name, dialog.keys())))
}

pub fn after(service: Scripted, keys: &str) -> Console {
    let mut console = Console::new(service);
    console.press(keys);
    console
}

pub fn narrow_and_wide(console: &mut Console) -> String {
    text_of(&console.frame(80, 24)) + "\n" + &text_of(&console.frame(140, 26))
}

#[test]
fn screens_full_empty_stale_and_failed() {
    for (name, keys) in SCREENS {
        let mut failed =
            after(Scripted { problems: vec![fixtures::restriction()], ..Scripted::full() }, keys);
        failed.service.refusal = Some(REFUSAL);
        failed.later(20).press(if name == "cohorts" { "R" } else { "" });
        let mut empty = match name {
            "people" => after(Scripted::full(), "<Enter>/0999<Enter>"),
            "cohorts" => after(Scripted::full(), "3jw<Right>"),
            _ => after(Scripted::empty(), keys),
        };
        let states = [
            ("full", narrow_and_wide(&mut after(Scripted::full(), keys))),
            ("empty", narrow_and_wide(&mut empty)),
            ("stale", narrow_and_wide(after(Scripted::full(), keys).lose_link())),
            ("failed", narrow_and_wide(&mut failed)),
        ];
        insta::assert_snapshot!(
            name,
            states.map(|(state, frames)| format!("## {state}\n{frames}")).join("\n")
        );
    }
}

#[test]
fn before_the_first_answer() {
    insta::assert_snapshot!(narrow_and_wide(&mut Console::new(Scripted {
        is_slow: true,
        ..Scripted::full()
    })));
}

#[test]
fn no_size_panics_and_a_usable_one_keeps_the_way_to_confirm() {
    let small = (0..=3)
        .chain([39, 40, 41, 60])
        .flat_map(|width| [0, 1, 2, 11, 12, 13, 17].map(|height| (width, height)));
    let sizes: Vec<_> = small.chain([(40, 60), (124, 12), (130, 12), (300, 14)]).collect();
    for (name, keys) in everything() {
        let mut console = after(Scripted::full(), &keys);
        for &(width, height) in &sizes {
            let text = text_of(&console.frame(width, height));
            if width >= 40 && height >= 12 {
                assert!(name != "approve_many" || text.contains("Type 399"), "{text}");
                assert!(name != "approve_one" || text.contains("[ Approve 1 ]"), "{text}");
            }
        }
    }
}

#[test]
fn every_size_up_to_the_usual_one_draws() {
    let mut console = after(Scripted::full(), "ju<Enter><Ctrl-s>");
    for (width, height) in (0..=80).flat_map(|width| (0..=24).map(move |height| (width, height))) {
        assert_eq!(console.frame(width, height).content.len(), usize::from(width * height));
    }
}

#[test]
fn strangers_text_neither_escapes_nor_bends_a_frame() {
    for (name, keys) in everything() {
        let mut service = Scripted::full();
        for hold in &mut service.holds {
            hold.campaign += HOSTILE;
            hold.reply = Some(HOSTILE.repeat(9));
        }
        for event in &mut service.events {
            event.text = HOSTILE.repeat(9);
        }
        for row in &mut service.templates {
            row.template.content.footer = HOSTILE.into();
        }
        for report in &mut service.reports {
            report.summary.campaign += HOSTILE;
            report.summary.note = HOSTILE.repeat(9);
        }
        service.audit[0].name = Some(HOSTILE.into());
        let frame = after(service, &keys).frame(80, 24);
        assert!(frame.content.iter().all(|cell| !cell.symbol().contains(is_unsafe)), "{name}");
        if SCREENS.iter().any(|screen| screen.0 == name) {
            assert!((3..23).all(|y| "│╮╯".contains(frame[(79, y)].symbol())), "{}", text_of(&frame));
        }
    }
}

#[test]
fn ascii_mode_leaves_no_symbol_of_our_own() {
    for (name, keys) in everything() {
        let text = Console::styled(Scripted::full(), "monochrome", true).press(&keys).text();
        assert!(text.replace('₹', "").is_ascii(), "{name}:\n{text}");
    }
}

#[test]
fn the_cursor_row_and_a_promotions_words_stand_out() {
    let styled = |keys, modifier| {
        let frame = after(Scripted::full(), keys).frame(80, 24);
        let cells = frame.content.iter().filter(|cell| cell.modifier.contains(modifier));
        cells.map(|cell| cell.symbol()).collect::<String>()
    };
    assert!(styled("j", Modifier::REVERSED).contains("› orders"));
    let flagged = styled("ju", Modifier::UNDERLINED);
    assert!(flagged.contains("15% off") && !flagged.contains("shipped"), "{flagged}");
    assert!(styled("ju<Enter> Get 10% off!", Modifier::UNDERLINED).matches("10%").count() == 2);
}
