//! Spans and splits.

use super::*;

#[test]
fn every_part_is_read_and_reasons_point_into_it() {
    let offer = || "¡Olé! 20% off".to_owned();
    let shipped = || body(SHIPPED);
    for (message, part, words) in [
        (MessageText { header: offer(), ..shipped() }, MessagePart::Header, "20% off"),
        (MessageText { footer: offer(), ..shipped() }, MessagePart::Footer, "20% off"),
        (
            MessageText { buttons: vec!["Track".into(), offer()], ..shipped() },
            MessagePart::Button(1),
            "20% off",
        ),
        (
            MessageText { links: vec!["https://example.com/summer-sale".into()], ..shipped() },
            MessagePart::Link(0),
            "sale",
        ),
        (
            MessageText { links: vec!["https://play.google.com/store".into()], ..shipped() },
            MessagePart::Link(0),
            "play.google.com",
        ),
        (body(&format!("{SHIPPED} example.com/offers")), MessagePart::Body, "offers"),
        (body(&format!("{SHIPPED} Big 𝐬 𝐚 𝐥 𝐞")), MessagePart::Body, "𝐬 𝐚 𝐥 𝐞"),
    ] {
        let judgement = judge(&message);
        let reason = &judgement.reasons[0];
        assert_eq!((judgement.verdict, reason.part, reason.words.as_str()), (Marketing, part, words));
        assert_eq!(&text_of(&message, part)[reason.span.clone()], words);
    }
    let tracked = MessageText { links: vec!["https://deals.example.com/track/{{1}}".into()], ..shipped() };
    assert_eq!(
        judge(&tracked).summary(),
        "\"your order HT-2291 has shipped\": An update on the person's own order, account or booking is utility."
    );
}

#[test]
fn a_mixed_message_splits_in_two() {
    let split = |utility: &str, marketing: &str| UtilityVersion::Split {
        utility: utility.into(),
        marketing: marketing.into(),
    };
    for (text, version) in [
        (SHIPPED, UtilityVersion::Whole),
        ("Take 20% off your next order!", UtilityVersion::None),
        ("Happy Diwali from all of us!", UtilityVersion::None),
        ("{{1}} is your verification code.", UtilityVersion::None),
        (
            "Your order has shipped. Use code FESTIVE15",
            split("Your order has shipped.", "Use code FESTIVE15"),
        ),
        (
            "Your order {{1}} has shipped, and here is 10% off.",
            split("Your order {{1}} has shipped.", "and here is 10% off."),
        ),
        (
            "Hi {{1}}! *Big sale today.* Invoice no. {{2}} is paid.\nThank you.",
            split("Hi {{1}}! Invoice no. {{2}} is paid.\nThank you.", "*Big sale today.*"),
        ),
        (
            "Tu pedido {{1}} fue enviado. ¡Usa el cupón {{2}}!",
            split("Tu pedido {{1}} fue enviado.", "¡Usa el cupón {{2}}!"),
        ),
    ] {
        assert_eq!(utility_version(&body(text)), version, "{text}");
    }
    let with_button = MessageText { buttons: vec!["Track".into(), "Shop now".into()], ..body(SHIPPED) };
    assert_eq!(utility_version(&with_button), split(SHIPPED, "Shop now"));
}

#[test]
fn no_text_panics_and_every_span_and_split_is_sound() {
    let texts: Vec<_> = examples::parse(EXAMPLES).map(|example| example.message.body).collect();
    let awkward = [
        "{{",
        "}}",
        "{{1}}",
        "://",
        "www.",
        "a.co/",
        "$",
        "@",
        "!",
        "?",
        ":",
        ".",
        ",",
        "\n",
        " ",
        "'",
        "-",
        "*",
        "\u{200B}",
        "\u{301}",
        "ﷺ",
        "½",
        "…",
        "⁇",
        "ß",
        "İ",
        "ﬃ",
        "㍿",
        "🇮🇳",
        "🔥",
        "\0",
        "s a l e",
        "क्ष",
        "折",
        "1",
        SHIPPED,
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = |most: usize| {
        let mut text = String::new();
        for _ in 0..random.usize(..most) {
            match random.u8(..4) {
                0 => text.push(random.char(..='\u{1FFFF}')),
                1 => text.extend(
                    texts[random.usize(..texts.len())]
                        .chars()
                        .skip(random.usize(..40))
                        .take(random.usize(..80)),
                ),
                _ => text.push_str(awkward[random.usize(..awkward.len())]),
            }
        }
        text
    };
    for _ in 0..1500 {
        let message = MessageText {
            header: text(3),
            body: text(12),
            footer: text(3),
            buttons: vec![text(3)],
            links: vec![text(4)],
        };
        let judgement = judge(&message);
        assert!(!judgement.reasons.is_empty(), "{message:?}");
        for reason in judgement.reasons {
            assert_eq!(
                text_of(&message, reason.part).get(reason.span),
                Some(reason.words.as_str()),
                "{message:?}"
            );
        }
        if let UtilityVersion::Split { utility, .. } = utility_version(&message) {
            assert_eq!(judge(&body(&utility)).verdict, Utility, "{message:?}");
        }
    }
}
