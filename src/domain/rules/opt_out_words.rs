//! Finding the business's own opt-out word and button in a template.

use super::{stop_replies::is_one_of, stop_wording::ReplyWording};
use crate::domain::{
    db::{Db, tables::OptOutWords},
    records::{Button, Content, Template},
    types::Category,
};

const QUOTES: [char; 7] = ['"', '\'', '“', '”', '«', '»', '*'];

/// "Or", in English, Spanish and Italian, Portuguese and French, Indonesian, German, Hindi and Arabic.
const OR: [&str; 7] = ["or", "o", "ou", "atau", "oder", "या", "أو"];
/// Words that nothing sets off are taken for a keyword only if they are this few.
const MOST_WORDS: usize = 3;

/// Stores the opt-out words that a template offers, and returns those that were not stop words before.
pub fn learn(db: &mut Db, template: &Template) -> Vec<String> {
    let mut offered = offered_by(&template.content, template.category);
    if offered.is_empty() {
        return offered;
    }
    let policy = db.policy();
    let mut known = db.get::<OptOutWords>(&()).unwrap_or_default();
    offered.retain(|word| !is_one_of(word, known.iter().chain(&policy.resume_words)));
    known.extend(offered.clone());
    db.put::<OptOutWords>(&(), &known);
    offered.retain(|word| !is_one_of(word, policy.all_stop_words()));
    offered
}

/// Returns what a person would send or tap to take up this template's offer of an opt-out.
fn offered_by(content: &Content, category: Category) -> Vec<String> {
    // Under an appointment or an order, "to cancel" is about that.
    let is_offer = |text: &str| {
        let wording = ReplyWording::of(text);
        wording.may_be_stop() || (category == Category::Marketing && wording.offers_to_leave())
    };
    let sentences = content.footer.split(['.', ';', '|', '\n', '।']);
    let offers: Vec<&str> = sentences.filter(|sentence| is_offer(sentence)).collect();
    let keywords = offers.iter().flat_map(|offer| keywords(offer, &is_offer));
    let mut offered = opt_out_buttons(content, &offers);
    offered.extend(keywords);
    offered.dedup();
    offered
}

/// Returns the labels of the quick replies that opt out. `offers` are the footer's sentences about opting out.
fn opt_out_buttons(content: &Content, offers: &[&str]) -> Vec<String> {
    let quick_replies: Vec<&Button> = content.buttons.iter().filter(|it| it.kind == "QUICK_REPLY").collect();
    let points_at_a_button = offers.iter().any(|offer| ReplyWording::of(offer).points_at_a_button());
    let is_opt_out = |label: &String| {
        let wording = ReplyWording::of(label);
        wording.refuses_messages()
            || offers.iter().any(|offer| follows_asking(offer, label))
            || (points_at_a_button && (quick_replies.len() == 1 || wording.is_negative()))
    };
    quick_replies.iter().map(|button| button.label.clone()).filter(is_opt_out).collect()
}

/// Returns whether the sentence asks for these very words, as "Tap Leave list" does.
fn follows_asking(sentence: &str, words: &str) -> bool {
    sentence.split_once(words).is_some_and(|(before, _)| ReplyWording::of(before).ends_in_asking())
}

/// Returns the words that a sentence asks for, such as STOP and LEAVE in "Reply STOP or LEAVE to unsubscribe".
fn keywords(sentence: &str, is_offer: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut clause = sentence;
    if set_off_runs(sentence).len() > 1 {
        // In "Reply YES for more, LEAVE to opt out", only one clause is the offer.
        let clauses = sentence.split([',', ':']).flat_map(split_between_offers);
        let mut offers = clauses.filter(|clause| is_offer(clause) && !set_off_runs(clause).is_empty());
        clause = offers.next().unwrap_or(sentence);
    }
    let runs = set_off_runs(clause);
    let asked_for = runs.iter().find(|run| follows_asking(sentence, &run.join(" "))).cloned();
    let run = asked_for.or_else(|| plain_run(clause)).or(runs.into_iter().next()).unwrap_or_default();
    let alternatives = run.split(|word| is_or(word)).map(|words| words.join(" "));
    let bare =
        |text: &str| text.trim_matches(|c: char| c.is_ascii_punctuation() || QUOTES.contains(&c)).to_owned();
    let alternatives = alternatives.flat_map(|text| text.split('/').map(bare).collect::<Vec<_>>());
    alternatives.filter(|word| !word.is_empty()).collect()
}

/// Splits "YES for more or LEAVE to opt out", but not "STOP or LEAVE to opt out".
fn split_between_offers(text: &str) -> Vec<&str> {
    match text.split_once(" or ") {
        Some((first, second)) if !first.ends_with(char::is_uppercase) => vec![first, second],
        _ => vec![text],
    }
}

fn words_of(text: &str) -> Vec<&str> {
    text.split_inclusive([' ', ',', ':', '?']).map(str::trim).filter(|word| !word.is_empty()).collect()
}

fn is_or(word: &str) -> bool {
    word == "/" || OR.contains(&word.to_lowercase().as_str())
}

/// Returns each run of words that is set off from the rest, by capitals or by quotes.
fn set_off_runs(text: &str) -> Vec<Vec<&str>> {
    // Capitals set a word off only among small letters, or in a script that has neither.
    let capitals_stand_out = text.contains(|c: char| c.is_alphabetic() && !c.is_uppercase());
    let is_digit = |word: &str| word.len() == 1 && word.contains(|c: char| c.is_ascii_digit());
    let is_set_off = |word: &str| {
        let is_quoted = word.starts_with(QUOTES) || word.ends_with(QUOTES);
        let is_capitals = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
        is_quoted || is_digit(word) || (is_capitals && capitals_stand_out)
    };
    let is_in_run = |word: &str| is_set_off(word) || is_or(word);
    // In "Txt LEAVE 2 opt out", the digit is a word of its own.
    let are_joined = |a: &&str, b: &&str| {
        is_in_run(a) && is_in_run(b) && !a.ends_with([',', ':']) && (is_or(a) || !is_digit(b))
    };
    let words = words_of(text);
    let runs = words.chunk_by(are_joined).filter(|run| run.iter().any(|word| is_set_off(word)));
    runs.map(<[&str]>::to_vec).collect()
}

/// Returns the words between the asking and its purpose, such as "leave" in "Reply leave to opt out".
fn plain_run(text: &str) -> Option<Vec<&str>> {
    let words = words_of(text);
    let follows_asking = |count: usize| ReplyWording::of(&words[..count].join(" ")).ends_in_asking();
    let starts = (1..words.len()).filter(|&start| follows_asking(start) && !follows_asking(start + 1));
    let mut runs = starts.map(|start| {
        let rest = words[start..].iter().copied();
        rest.take_while(|word| !ReplyWording::of(word).begins_a_purpose()).collect::<Vec<_>>()
    });
    runs.find(|run| {
        (1..=MOST_WORDS).contains(&run.len()) && ReplyWording::of(&run.join(" ")).may_be_a_keyword()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(footer: &str, labels: &[&str]) -> Vec<String> {
        let button =
            |label: &&str| Button { kind: "QUICK_REPLY".into(), label: (*label).into(), ..Button::default() };
        offered_by(
            &Content {
                footer: footer.into(),
                buttons: labels.iter().map(button).collect(),
                ..Content::default()
            },
            Category::Marketing,
        )
    }

    #[test]
    fn a_footer_names_its_word() {
        for (footer, word) in [
            ("Reply LEAVE to unsubscribe", "LEAVE"),
            ("HILLTOP TEA. To opt out, text \"goodbye\".", "goodbye"),
            ("To stop messages from ACME reply with NO MORE", "NO MORE"),
            ("Reply YES for more, LEAVE to opt out", "LEAVE"),
            ("Responda CHEGA para não receber mais mensagens", "CHEGA"),
            ("REPLY LEAVE TO OPT OUT", "LEAVE"),
            ("ENVÍA ADIOS PARA DARTE DE BAJA", "ADIOS"),
            ("Reply leave to stop text messages from ACME", "leave"),
            ("Reply with Goodbye if you don't want these messages", "Goodbye"),
            ("Reply YES for more or LEAVE to opt out", "LEAVE"),
            ("Reply OFF to cancel", "OFF"),
            ("Text OUT to be removed", "OUT"),
            ("Reply BYE to leave this list", "BYE"),
            ("Envía FIN para salir", "FIN"),
            ("Txt BYE 2 opt-out", "BYE"),
            ("Balas 0 untuk berhenti menerima pesan", "0"),
            ("मैसेज बंद करने के लिए HATAO भेजें", "HATAO"),
        ] {
            assert_eq!(offered(footer, &[]), [word], "{footer}");
        }
    }

    #[test]
    fn other_footers_name_none() {
        for footer in [
            "Reply YES to confirm",
            "T&C apply. HILLTOP TEA",
            "Reply CANCEL to cancel your order",
            "Reply YES before the end of the day",
            "Reply 5 to leave a review",
            "Reply to this message to opt out",
            "Tap the link below to unsubscribe",
            "",
        ] {
            assert_eq!(offered(footer, &[]), [""; 0], "{footer}");
        }
    }

    #[test]
    fn a_button_counts_if_it_says_so_or_the_footer_does() {
        assert_eq!(offered("", &["Ver ofertas", "Parar de receber", "Cancel order"]), ["Parar de receber"]);
        assert_eq!(offered("Not interested? Tap Goodbye", &["Shop now", "Goodbye"]), ["Goodbye"]);
    }

    #[test]
    fn a_footer_may_name_two_words() {
        for footer in
            ["Reply STOP or BYE to opt out", "Reply STOP/BYE to opt out", "REPLY STOP OR BYE TO OPT OUT"]
        {
            assert_eq!(offered(footer, &[]), ["STOP", "BYE"], "{footer}");
        }
    }

    #[test]
    fn a_footer_may_only_point_at_its_button() {
        let footer = "Want to opt out? Tap the button below";
        assert_eq!(offered(footer, &["Shop now", "Not for me"]), ["Not for me"]);
        assert_eq!(offered(footer, &["Goodbye"]), ["Goodbye"]);
    }

    #[test]
    fn cancelling_an_appointment_is_no_opt_out() {
        let content = Content { footer: "Reply CANCEL to cancel".into(), ..Content::default() };
        assert_eq!(offered_by(&content, Category::Utility), [""; 0]);
    }
}
