//! Finding the business's own opt-out word and button in a template.

use super::{stop_replies::is_one_of, stop_wording::ReplyWording};
use crate::domain::{
    db::{Db, tables::OptOutWords},
    records::{Button, Content},
};

const QUOTES: [char; 7] = ['"', '\'', '“', '”', '«', '»', '*'];

/// Stores the opt-out words that a template offers, and returns those that were not stop words before.
pub fn learn(db: &mut Db, content: &Content) -> Vec<String> {
    let mut offered = offered_by(content);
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
fn offered_by(content: &Content) -> Vec<String> {
    let sentences = content.footer.split(['.', ';', '|', '\n', '।']);
    let offers: Vec<&str> = sentences.filter(|sentence| offers_opt_out(sentence)).collect();
    let is_opt_out = |button: &&Button| {
        let is_named = offers.iter().any(|offer| follows_asking(offer, &button.label));
        button.kind == "QUICK_REPLY" && (is_named || ReplyWording::of(&button.label).refuses_messages())
    };
    let labels = content.buttons.iter().filter(is_opt_out).map(|button| button.label.clone());
    labels.chain(offers.iter().filter_map(|offer| keyword(offer))).collect()
}

fn offers_opt_out(text: &str) -> bool {
    ReplyWording::of(text).may_be_stop()
}

/// Returns whether the sentence asks for these very words, as "Tap Leave list" does.
fn follows_asking(sentence: &str, words: &str) -> bool {
    sentence.split_once(words).is_some_and(|(before, _)| ReplyWording::of(before).ends_in_asking())
}

/// Returns the word that a sentence asks for, such as LEAVE in "Reply LEAVE to unsubscribe".
fn keyword(sentence: &str) -> Option<String> {
    let mut candidates = keywords(sentence);
    if candidates.len() > 1 {
        // In "Reply YES for more, LEAVE to opt out", only one clause is the offer.
        let mut clauses = sentence.split([',', ':']).flat_map(|part| part.split(" or "));
        let offer = clauses.find(|clause| offers_opt_out(clause) && !keywords(clause).is_empty());
        candidates = keywords(offer.unwrap_or(sentence));
    }
    let asked_for = candidates.iter().find(|word| follows_asking(sentence, word));
    asked_for.or(candidates.first()).cloned()
}

/// Returns each run of words that is set off from the rest, by capitals or by quotes.
fn keywords(text: &str) -> Vec<String> {
    let has_small_letters = text.contains(char::is_lowercase);
    let is_set_off = |word: &&str| {
        let is_quoted = word.starts_with(QUOTES) || word.ends_with(QUOTES);
        let is_capitals = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
        let is_digit = word.len() == 1 && word.contains(|c: char| c.is_ascii_digit());
        // Capitals set a word off only among small letters, or in a script that has neither.
        is_quoted || is_digit || (is_capitals && (has_small_letters || !text.is_ascii()))
    };
    let words: Vec<&str> = text.split_inclusive([' ', ',', ':', '?']).map(str::trim).collect();
    let runs = words.chunk_by(|a, b| is_set_off(a) && is_set_off(b) && !a.ends_with([',', ':']));
    let bare = |run: &[&str]| {
        run.join(" ").trim_matches(|c: char| c.is_ascii_punctuation() || QUOTES.contains(&c)).to_owned()
    };
    runs.filter(|run| is_set_off(&run[0])).map(bare).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(footer: &str, labels: &[&str]) -> Vec<String> {
        let button = |label: &&str| Button { kind: "QUICK_REPLY".into(), label: (*label).into(), url: None };
        offered_by(&Content {
            footer: footer.into(),
            buttons: labels.iter().map(button).collect(),
            ..Content::default()
        })
    }

    #[test]
    fn a_footer_names_its_word() {
        for (footer, word) in [
            ("Reply LEAVE to unsubscribe", "LEAVE"),
            ("HILLTOP TEA. To opt out, text \"goodbye\".", "goodbye"),
            ("To stop messages from ACME reply with NO MORE", "NO MORE"),
            ("Reply YES for more, LEAVE to opt out", "LEAVE"),
            ("Responda CHEGA para não receber mais mensagens", "CHEGA"),
            ("Balas 0 untuk berhenti menerima pesan", "0"),
            ("मैसेज बंद करने के लिए HATAO भेजें", "HATAO"),
        ] {
            assert_eq!(offered(footer, &[]), [word], "{footer}");
        }
    }

    #[test]
    fn other_footers_name_none() {
        for footer in
            ["Reply YES to confirm", "T&C apply. HILLTOP TEA", "Reply CANCEL to cancel your order", ""]
        {
            assert_eq!(offered(footer, &[]), [""; 0], "{footer}");
        }
    }

    #[test]
    fn a_button_counts_if_it_says_so_or_the_footer_does() {
        assert_eq!(offered("", &["Ver ofertas", "Parar de receber", "Cancel order"]), ["Parar de receber"]);
        assert_eq!(offered("Not interested? Tap Goodbye", &["Shop now", "Goodbye"]), ["Goodbye"]);
    }
}
