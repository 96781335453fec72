use super::Verdict::{Authentication, Marketing, Unclear, Utility};
use super::examples::{self, EXAMPLES, SET_ASIDE, TRADES};
use super::*;

const SHIPPED: &str = "Hi Meera, your order HT-2291 has shipped and will arrive tomorrow.";

fn body(text: &str) -> Message {
    Message { body: text.into(), ..Message::default() }
}

#[track_caller]
fn assert_all(expected: Verdict, texts: impl IntoIterator<Item = impl AsRef<str>>) {
    let wrong: Vec<_> = texts
        .into_iter()
        .map(|text| (judge(&body(text.as_ref())), text.as_ref().to_owned()))
        .filter(|(judgement, _)| judgement.verdict != expected)
        .map(|(judgement, text)| format!("{text}\n    {:?}, {}", judgement.verdict, judgement.summary()))
        .collect();
    assert!(wrong.is_empty(), "not {expected:?}:\n{}", wrong.join("\n"));
}

fn shipped_and<const N: usize>(additions: [&str; N]) -> [String; N] {
    additions.map(|addition| format!("{SHIPPED} {addition}"))
}

fn text_of(message: &Message, part: Part) -> &str {
    match part {
        Part::Header => &message.header,
        Part::Body => &message.body,
        Part::Footer => &message.footer,
        Part::Button(at) => &message.buttons[at],
        Part::Link(at) => &message.links[at],
    }
}

#[test]
fn the_example_sets_stay_above_their_floors() {
    for (set, ceilings) in
        [(EXAMPLES, [0.01, 0.05, 0.01]), (TRADES, [0.03, 0.05, 0.01]), (SET_ASIDE, [0.05, 0.2, 0.05])]
    {
        let mut score = Score::default();
        examples::parse(set).for_each(|example| score.add(example.label, judge(&example.message).verdict));
        let rates = [score.marketing_passed, score.utility_not_passed, score.utility_called_marketing];
        assert!(
            rates.iter().zip(ceilings).all(|(rate, ceiling)| rate.share().unwrap() <= ceiling),
            "{score}"
        );
    }
}

#[test]
fn passcodes_are_authentication() {
    let all = [EXAMPLES, TRADES].into_iter().flat_map(examples::parse);
    assert_all(
        Authentication,
        all.filter(|example| example.label == Authentication).map(|example| example.message.body),
    );
    assert_all(
        Authentication,
        ["482913 is your verification code.", "Your order has shipped. Your login code is 4821."],
    );
}

#[test]
fn a_pass_needs_evidence() {
    assert_all(
        Unclear,
        ["", "{{1}}", "Hello {{1}}", "Hi Bill, thank you.", "Dear {{1}}, {{2}}. Regards, {{3}}", "🙂"],
    );
    let reasons = judge(&body("{{1}}")).reasons;
    assert!(reasons[0].span.is_empty() && reasons[0].rule.starts_with("Nothing shows"), "{reasons:?}");
}

#[test]
fn names_references_and_addresses_do_not_spoil_a_pass() {
    let names = [
        "Meera",
        "Joy",
        "Win",
        "Sale",
        "Happy Singh",
        "Gift Okafor",
        "Hosni Mubarak",
        "Dona Maria",
        "Ganga Prasad",
        "Précious",
        "maria de los angeles",
        "JOSÉ DA SILVA",
        "Nguyễn Thị Minh Khai",
        "Jan van der Berg",
        "मीरा शर्मा",
        "محمد عبد الله مبارك",
        "முருகன் செல்வம்",
        "Наталья Сергеевна Иванова",
        "王小明",
        "やまだ たろう",
        "김민준",
        "สมชาย ใจดี",
        "דוד כהן",
        "Asha 🌸",
    ];
    assert_all(Utility, names.map(|name| SHIPPED.replace("Meera", name)));
    let references = [
        "#100234",
        "OD4051-77/B",
        "403-1234567-7654321",
        "XKQJTB",
        "१२३४५",
        "SALE-20931",
        "a1b2c3d4",
        "OFF/2026/118",
    ];
    assert_all(Utility, references.map(|reference| SHIPPED.replace("HT-2291", reference)));
    let addresses = [
        "14 Free School Street, New Market, Kolkata 700016",
        "Flat 4B, Diwali Apartments, Gandhi Nagar, Pune",
        "flat 12 shanti kunj opp hanuman mandir andheri east",
        "Rua das Flores 120, Jardim Paulista, São Paulo",
        "Prinsengracht 263, 1016 GV Amsterdam",
        "ул. Тверская, д. 7, кв. 12, Москва",
        "上海市静安区南京西路88号",
        "12, அண்ணா சாலை, தேனாம்பேட்டை, சென்னை",
        "मकान 12, गली 4, लक्ष्मी नगर, दिल्ली",
    ];
    assert_all(Utility, addresses.map(|address| format!("Your order 5521 was delivered to {address}.")));
}

#[test]
fn filling_in_a_template_seldom_changes_its_verdict() {
    let values = ["Meera Nair", "HT-2291", "14 March", "₹1,299.00", "10:30 am", "Indiranagar"];
    let (mut passed, mut lost) = (0, Vec::new());
    for example in [EXAMPLES, TRADES].into_iter().flat_map(examples::parse) {
        if judge(&example.message).verdict == Utility {
            let fill = |text: String, (at, value): (usize, &&str)| {
                text.replace(&format!("{{{{{}}}}}", at + 1), value)
            };
            let filled = values.iter().enumerate().fold(example.message.body.clone(), fill);
            passed += 1;
            if judge(&Message { body: filled.clone(), ..example.message }).verdict != Utility {
                lost.push(filled);
            }
        }
    }
    assert!(lost.len() * 50 < passed, "{} of {passed}: {lost:#?}", lost.len());
}

#[test]
fn an_offer_inside_a_value_is_marketing() {
    let values = [
        "HT-2291. Use code FESTIVE15 for 15% off",
        "HT-2291 (get 20% off today)",
        "SAVE20",
        "1 cupom de desconto",
        "1 पर भारी छूट",
    ];
    assert_all(Marketing, values.map(|value| SHIPPED.replace("HT-2291", value)));
    assert_all(
        Marketing,
        ["Meera, big sale today", "Free Shipping", "Mega Sale"].map(|name| SHIPPED.replace("Meera", name)),
    );
    assert_all(Marketing, shipped_and(["{{ get 50% off }}"]));
}

#[test]
fn disguises_are_undone() {
    assert_all(
        Marketing,
        shipped_and([
            "Big ѕаlе.",
            "Big ЅАLЕ.",
            "A cουpon is inside.",
            "Big dis\u{200B}co\u{AD}unt.",
            "Big \u{202E}dis\u{2060}count\u{202C}.",
            "Big s a l e.",
            "Big S.A.L.E.",
            "f r e e   s h i p p i n g",
            "b i g d i s c o u n t",
            "Big d1sc0unt.",
            "Big $ale.",
            "Big s@le.",
            "fr33 sh1pp1ng",
            "50% 0FF",
            "Big saIe.",
            "Big saaaale.",
            "Big dis*count*.",
            "Big _c_ou~pon~.",
            "Big dis count.",
            "Big cash-back.",
            "*50%* _off_",
            "50% 🔥 off",
            "５０％ ｏｆｆ",
            "Big 𝐬𝐚𝐥𝐞.",
            "Big ⓢⓐⓛⓔ.",
            "Big 🆂🅰🅻🅴.",
            "Big ꜱᴀʟᴇ.",
            "Big s̶a̶l̶e̶.",
            "Big dïscöunt.",
            "خـصـم ٥٠٪",
            "भारी छू\u{200D}ट",
        ]),
    );
}

#[test]
fn an_excuse_covers_only_its_own_words() {
    assert_all(Utility, shipped_and(["Feel free to call our toll-free line.", "Discount: ₹50"]));
    assert_all(
        Marketing,
        [
            "Beware of scams, and get 50% off today.",
            "Beware, our mega sale ends tonight!",
            "You have been unsubscribed, but shop now if you like.",
            "Your order has shipped. Feel free to use this coupon.",
        ],
    );
}

#[test]
fn a_language_that_cannot_be_read_never_passes() {
    let foreign = [
        "Uw bestelling 5521 is verzonden en wordt morgen bezorgd.",
        "Siparişiniz 5521 kargoya verildi.",
        "Ваш заказ 5521 отправлен.",
        "您的订单5521已发货。",
        "तुमची ऑर्डर 5521 रवाना झाली आहे.",
        "آپ کا آرڈر 5521 بھیج دیا گیا ہے",
        "Order 5521 confirmed na po, darating bukas ang iyong padala.",
    ];
    assert_all(Unclear, foreign);
    assert_all(
        Unclear,
        shipped_and([
            "Osta kaksi tuotetta ja saat kolmannen kaupan päälle.",
            "OSTA KAKSI TUOTETTA JA SAAT KOLMANNEN KAUPAN PÄÄLLE",
            "Koop er nu twee en betaal er maar één.",
            "Nunua mbili upate moja bure.",
            "Второй товар за полцены.",
            "இரண்டு வாங்கினால் ஒன்று கூடுதலாக கிடைக்கும்.",
            "第二件半价快来选购",
            "Аsk about the neш one.",
            "ซื้อหนึ่งแถมหนึ่งวันนี้เท่านั้นรีบเลย",
        ]),
    );
    assert_all(
        Unclear,
        ["5521 скидка", "5521 korting", "5521 купите второй товар за полцены сегодня"]
            .map(|value| SHIPPED.replace("HT-2291", value)),
    );
}

#[test]
fn every_part_is_read_and_reasons_point_into_it() {
    let offer = || "¡Olé! 20% off".to_owned();
    let shipped = || body(SHIPPED);
    for (message, part, words) in [
        (Message { header: offer(), ..shipped() }, Part::Header, "20% off"),
        (Message { footer: offer(), ..shipped() }, Part::Footer, "20% off"),
        (Message { buttons: vec!["Track".into(), offer()], ..shipped() }, Part::Button(1), "20% off"),
        (
            Message { links: vec!["https://example.com/summer-sale".into()], ..shipped() },
            Part::Link(0),
            "sale",
        ),
        (
            Message { links: vec!["https://play.google.com/store".into()], ..shipped() },
            Part::Link(0),
            "play.google.com",
        ),
        (body(&format!("{SHIPPED} example.com/offers")), Part::Body, "offers"),
        (body(&format!("{SHIPPED} Big 𝐬 𝐚 𝐥 𝐞")), Part::Body, "𝐬 𝐚 𝐥 𝐞"),
    ] {
        let judgement = judge(&message);
        let reason = &judgement.reasons[0];
        assert_eq!((judgement.verdict, reason.part, reason.words.as_str()), (Marketing, part, words));
        assert_eq!(&text_of(&message, part)[reason.span.clone()], words);
    }
    let tracked = Message { links: vec!["https://deals.example.com/track/{{1}}".into()], ..shipped() };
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
    let with_button = Message { buttons: vec!["Track".into(), "Shop now".into()], ..body(SHIPPED) };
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
        let message = Message {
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
