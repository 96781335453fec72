use super::Verdict::{Authentication, Marketing, Unclear, Utility};
use super::examples::{self, EXAMPLES, FAMILIES, NEAR_MISSES, SET_ASIDE, SMALL_BUSINESS, TRADES, TRAPS};
use super::*;

mod evasion;
mod kinds;
mod reasons;
mod values;

const SHIPPED: &str = "Hi Meera, your order HT-2291 has shipped and will arrive tomorrow.";

fn body(text: &str) -> MessageText {
    MessageText { body: text.into(), ..MessageText::default() }
}

#[track_caller]
fn assert_all(expected: Verdict, texts: impl IntoIterator<Item = impl AsRef<str>>) {
    assert_each(|verdict| verdict == expected, texts);
}

#[track_caller]
fn assert_none_passes(texts: impl IntoIterator<Item = impl AsRef<str>>) {
    assert_each(|verdict| verdict != Utility, texts);
}

#[track_caller]
fn assert_each(is_right: impl Fn(Verdict) -> bool, texts: impl IntoIterator<Item = impl AsRef<str>>) {
    let wrong: Vec<_> = texts
        .into_iter()
        .map(|text| (judge(&body(text.as_ref())), text.as_ref().to_owned()))
        .filter(|(judgement, _)| !is_right(judgement.verdict))
        .map(|(judgement, text)| format!("{text}\n    {:?}, {}", judgement.verdict, judgement.summary()))
        .collect();
    assert!(wrong.is_empty(), "judged wrongly:\n{}", wrong.join("\n"));
}

fn shipped_and<const N: usize>(additions: [&str; N]) -> [String; N] {
    additions.map(|addition| format!("{SHIPPED} {addition}"))
}

fn text_of(message: &MessageText, part: MessagePart) -> &str {
    match part {
        MessagePart::Header => &message.header,
        MessagePart::Body => &message.body,
        MessagePart::Footer => &message.footer,
        MessagePart::Button(at) => &message.buttons[at],
        MessagePart::Link(at) => &message.links[at],
    }
}

#[test]
fn mistakes_on_the_example_sets_stay_rare() {
    for (set, ceilings) in [
        (EXAMPLES, [0.01, 0.03, 0.01]),
        (TRADES, [0.01, 0.03, 0.01]),
        (SMALL_BUSINESS, [0.01, 0.1, 0.01]),
        (FAMILIES, [0.02, 0.05, 0.01]),
        (TRAPS, [0.05, 0.4, 0.05]),
        (SET_ASIDE, [0.05, 0.17, 0.02]),
        (NEAR_MISSES, [0.1, 0.35, 0.05]),
    ] {
        let mut score = Score::default();
        for example in examples::parse(set) {
            score.add(example.label, judge(&example.message).verdict);
        }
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
    let traps = examples::parse(TRAPS).filter(|example| example.label == Authentication);
    assert_none_passes(traps.map(|example| example.message.body));
    assert_all(
        Authentication,
        ["482913 is your verification code.", "Your order has shipped. Your login code is 4821."],
    );
}

#[test]
fn a_bare_update_passes_and_an_unlisted_pitch_beside_it_does_not() {
    let updates = ["Your order has shipped.", "Seu pagamento foi confirmado.", "Tu cita está confirmada."];
    assert_all(Utility, updates);
    let pitch = "Our cafe next door does wonderful cakes too";
    let record =
        "Invoice {{1}} is paid.\nAmount: {{2}}\nDate: {{3}}\nMethod: {{4}}\nPlease keep this receipt.";
    for update in [updates[0], record] {
        let judgement = judge(&body(&format!("{update} {pitch}.")));
        assert_eq!((judgement.verdict, judgement.reasons[0].words.as_str()), (Unclear, pitch));
    }
}

#[test]
fn a_pass_needs_evidence() {
    assert_all(
        Unclear,
        [
            "",
            "{{1}}",
            "Hello {{1}}",
            "Notification: {{1}}",
            "Message from {{1}}: {{2}}. Reply to respond.",
            "Please keep this message.",
            "Hi Bill, thank you.",
            "Dear {{1}}, {{2}}. Regards, {{3}}",
            "🙂",
        ],
    );
    let reasons = judge(&body("{{1}}")).reasons;
    assert!(reasons[0].span.is_empty() && reasons[0].rule.starts_with("Nothing shows"), "{reasons:?}");
}
