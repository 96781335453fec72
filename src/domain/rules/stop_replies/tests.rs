//! How replies are read, case by case and over two model-labelled sets.

use super::*;

fn meaning_under(text: &str, policy: &Policy) -> Option<Wish> {
    let reply = Inbound { kind: InboundKind::Words, text: text.into(), payload: None, answers: None };
    read(&reply, policy, &[])
}

#[track_caller]
fn assert_all(texts: &[&str], wanted: Option<Wish>) {
    let policy = Policy::default();
    let wrong: Vec<_> = texts.iter().filter(|text| meaning_under(text, &policy) != wanted).collect();
    assert!(wrong.is_empty(), "not read as {wanted:?}: {wrong:?}");
}

#[test]
fn a_stop_word_opts_out_alone_or_in_a_plain_request() {
    let alone = [
        " stop ",
        "STOP!!",
        "*Stop* 🙏",
        "ＳＴＯＰ",
        "Stop promotions",
        "opt-out",
        "बंद करो।",
        "ARRET",
        "ايقاف",
        "Sair.",
    ];
    assert_all(&alone, Some(Wish::Stop));
    let in_a_request = ["Please stop sending these", "STOP, thanks", "message mat bhejo", "stop stop STOOOP"];
    assert_all(&in_a_request, Some(Wish::Stop));
}

#[test]
fn a_complaint_or_a_request_in_other_words_is_a_possible_stop() {
    let texts = [
        "This is spam. I will report you",
        "wrong number",
        "don't text me again",
        "no quiero más publicidad",
        "sotp",
        "END",
        "Remove, please",
        "🛑",
    ];
    assert_all(&texts, Some(Wish::PossibleStop));
}

#[test]
fn a_stop_that_is_about_something_else_is_ordinary() {
    let lookalikes =
        ["is the shop near the bus stop?", "does the van stop in Pune?", "Cancel my order", "don't stop"];
    assert_all(&lookalikes, None);
    assert_all(&["", "👍", "cancel", "no"], None);
    assert_all(&["Start"], Some(Wish::Resume));
}

#[test]
fn a_button_resumes_only_when_it_and_its_hidden_id_say_what_of() {
    let tap = |label: &str, id: &str| {
        let reply =
            Inbound { kind: InboundKind::Words, text: label.into(), payload: Some(id.into()), answers: None };
        read(&reply, &Policy::default(), &[])
    };
    assert_eq!(tap("Start", "returns_flow_begin"), None);
    assert_eq!(tap("Start", "Start"), None);
    assert_eq!(tap("Resume promotions", "resume_promotions"), Some(Wish::Resume));
}

#[test]
fn replacing_the_stop_words_leaves_the_built_in_ones_as_possible_stops() {
    let policy = Policy {
        stop_words: vec!["nahi chahiye".into()],
        extra_stop_words: vec!["leave".into()],
        ..Policy::default()
    };
    let meanings =
        ["Nahi chahiye", "LEAVE please", "STOP", "отписаться"].map(|text| meaning_under(text, &policy));
    assert_eq!(meanings[..2], [Some(Wish::Stop); 2]);
    assert_eq!(meanings[2..], [Some(Wish::PossibleStop); 2]);
}

#[test]
fn a_bots_menu_is_no_opt_out_and_no_consent() {
    let choose = |label: &str, id: &str| {
        let reply =
            Inbound { kind: InboundKind::Menu, text: label.into(), payload: Some(id.into()), answers: None };
        read(&reply, &Policy::default(), &[])
    };
    let ordinary =
        [choose("Sair", "exit"), choose("Baja", "3"), choose("Main menu", "stop"), choose("Start", "start")];
    assert_eq!(ordinary, [None; 4]);
    assert_eq!(choose("Unsubscribe", "7"), Some(Wish::Stop));
    assert_eq!(choose("Yes", "confirm_unsubscribe"), Some(Wish::PossibleStop));
}

#[test]
fn a_templates_own_word_is_a_stop_unless_it_could_answer_anything() {
    let own = ["LEAVE".to_owned(), "NO".to_owned()];
    let meanings = ["leave, thanks", "No", "leave it at the door"].map(|text| {
        let reply = Inbound { kind: InboundKind::Words, text: text.into(), payload: None, answers: None };
        read(&reply, &Policy::default(), &own)
    });
    assert_eq!(meanings, [Some(Wish::Stop), Some(Wish::PossibleStop), None]);
}

/// Returns the replies of a set that have this label.
fn labelled<'a>(set: &'a str, label: &str) -> Vec<&'a str> {
    set.lines().filter_map(|line| line.strip_prefix(label)?.rsplit('\t').next()).collect()
}

/// Checks the three kinds of mistake against their limits, in percent.
fn check_set(set: &str, [missed, opted_out, kept_back]: [usize; 3]) {
    let policy = Policy::default();
    for (what, label, meaning, most_percent) in [
        ("stops missed", "stop", None, missed),
        ("ordinary opted out", "ordinary", Some(Wish::Stop), opted_out),
        ("ordinary kept back", "ordinary", Some(Wish::PossibleStop), kept_back),
    ] {
        let mut texts = labelled(set, label);
        let all = texts.len();
        texts.retain(|text| meaning_under(text, &policy) == meaning);
        println!("{what}: {} of {all}", texts.len());
        assert!(texts.len() * 100 <= all * most_percent, "too many {what}: {texts:#?}");
    }
}

#[test]
fn the_development_set_is_read_within_its_limits() {
    check_set(include_str!("../../../../tests/data/replies-development.tsv"), [5, 1, 15]);
}

/// No wording may be taken from this set, or its figures would no longer be those of unseen replies.
#[test]
fn the_held_out_set_is_read_within_its_limits() {
    check_set(include_str!("../../../../tests/data/replies-held-out.tsv"), [5, 1, 15]);
}
