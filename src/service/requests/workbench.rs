//! Everything that the console needs to take one capped message to a utility template.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{holds, resend::OriginalValues, session::ClientSession, templates};
use crate::{
    category::{self, Verdict},
    domain::{
        db::tables::Drafts,
        records::{Button, Content, Fact, Slot, TemplateRef, placeholders},
        rules::{eligibility::Verb, send_checks},
        types::{Category, OperatorId},
    },
    protocol::{
        Fault,
        templates::{SaveDraft, Suggestion, TemplateRow, Workbench, checkable},
    },
    service::views::accounts,
};

const LONGEST_DRAFT: usize = 32 << 10;
/// A variable after one of these is the person's name.
const GREETINGS: [&str; 12] =
    ["hi", "hello", "dear", "hey", "namaste", "olá", "oi", "hola", "halo", "bonjour", "ciao", "hallo"];

impl ClientSession {
    pub(super) fn open_workbench(&self, id: &str) -> Result<Workbench, Fault> {
        let context = &*self.context;
        context.state.read_current(|db| {
            let (person, hold) = holds::by_id(db, id).ok_or_else(|| holds::no_such_hold(id))?;
            let presenter = context.presenter(db);
            let waba = hold.number.and_then(|number| db.waba_of(number));
            let values = OriginalValues::of(db, &hold);
            let rows = templates::rows(db, |owner| waba.is_none_or(|waba| waba == owner));
            let is_original = |row: &&TemplateRow| {
                hold.template == Some(TemplateRef::of(&row.template.name, &row.template.language))
            };
            let original = rows.iter().find(is_original).cloned();
            let suggestions = suggest(rows, original.as_ref(), &values);
            let rates = &context.settings.get().rates;
            let cost = |category| {
                rates.price(person.country(), category, presenter.now).map(|price| rates.format(price))
            };
            Ok(Workbench {
                recipient: hold.recipient.clone(),
                campaign: db.text(hold.campaign),
                waba_id: context.catalogue.accounts_of(db, hold.number).into_iter().next(),
                utility_version: original
                    .as_ref()
                    .map(|row| category::utility_version(&checkable(&row.template.content))),
                draft: db.get::<Drafts>(&(OperatorId::of(&self.actor.to_string()), hold.campaign)),
                standing: accounts::problems_behind(db, hold.number, presenter.now),
                cannot_resend: presenter.cannot(&hold, Verb::Resend),
                cannot_retry: presenter.cannot(&hold, Verb::Retry),
                resend_cost: cost(Category::Utility),
                retry_cost: cost(Category::Marketing),
                original,
                data: values.data,
                original_values: values.variables,
                suggestions,
            })
        })?
    }

    pub(super) fn save_draft(&self, call: SaveDraft) -> Result<(), Fault> {
        if serde_json::to_vec(&call).is_ok_and(|json| json.len() > LONGEST_DRAFT) {
            return Err(Fault::Invalid("the draft is far longer than Meta allows; shorten it".into()));
        }
        self.record(Fact::DraftSaved {
            by: self.actor.clone(),
            campaign: call.campaign,
            draft: call.draft.map(Box::new),
        })?;
        Ok(())
    }
}

/// Returns the usable utility templates, with those closest to the original first.
fn suggest(
    mut rows: Vec<TemplateRow>,
    original: Option<&TemplateRow>,
    values: &OriginalValues,
) -> Vec<Suggestion> {
    rows.retain(|row| {
        send_checks::utility_refusal(&row.template).is_none()
            && matches!(row.check.verdict, Verdict::Utility | Verdict::Unclear)
    });
    let capped = original.map(|row| row.template.content.clone()).unwrap_or_default();
    let wording = words(&capped.body);
    let language = original.map_or("", |row| row.template.language.as_str());
    rows.sort_by_cached_key(|row| {
        let shared = words(&row.template.content.body).intersection(&wording).count();
        (
            row.template.language != language,
            row.check.verdict != Verdict::Utility,
            Reverse(shared),
            row.template.name.clone(),
        )
    });
    rows.into_iter()
        .map(|row| Suggestion { vars: guess_patterns(&row.template.content, &capped, values), template: row })
        .collect()
}

/// Returns the words of more than three letters, in lower case.
fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| word.chars().count() > 3)
        .map(str::to_lowercase)
        .collect()
}

/// Returns each variable's key with a pattern, which is empty where nothing points to one field.
fn guess_patterns(content: &Content, capped: &Content, values: &OriginalValues) -> Vec<(String, String)> {
    let mut patterns = Vec::new();
    for slot in content.slots() {
        let field = match &slot {
            Slot::Body(name) => {
                guess_field(name, &content.body, values).or_else(|| same_place(name, content, capped))
            }
            Slot::Header(name) => guess_field(name, &content.header, values),
            Slot::Media(_) => {
                values.variables.contains_key(&slot.key()).then(|| format!("original.{}", slot.key()))
            }
            Slot::Link(index) => same_link(&content.buttons[*index], capped),
            Slot::Coupon(_) => None,
        };
        patterns.push((slot.key(), field.map(|field| format!("{{{field}}}")).unwrap_or_default()));
    }
    patterns
}

/// Guesses a variable's field from its name, or from the word before it in `text`.
fn guess_field(name: &str, text: &str, values: &OriginalValues) -> Option<String> {
    if values.data.contains_key(name) {
        return Some(name.to_owned());
    }
    let word = word_before(name, text);
    let hint = if GREETINGS.contains(&word.as_str()) { "name" } else { &word };
    let fits = |field: &&String| {
        field.eq_ignore_ascii_case(name) || (hint.len() > 2 && field.to_lowercase().starts_with(hint))
    };
    if let Some(field) = values.data.keys().find(fits) {
        return Some(field.clone());
    }
    // A numbered variable means something else in each template.
    let is_named = name.parse::<u32>().is_err();
    (is_named && values.variables.contains_key(name)).then(|| format!("original.{name}"))
}

/// Finds the capped message's variable that follows the same word, as `order {{3}}` is for `order {{1}}`.
fn same_place(name: &str, content: &Content, capped: &Content) -> Option<String> {
    let word = word_before(name, &content.body);
    let is_greeting = |word: &str| GREETINGS.contains(&word);
    let (_, found) = placeholders(&capped.body).find(|(_, other)| {
        let before = word_before(other, &capped.body);
        (before == word && word.chars().count() > 3) || (is_greeting(&before) && is_greeting(&word))
    })?;
    Some(format!("original.{found}"))
}

/// Finds the capped message's button to the same address. The end of any other link would be broken here.
fn same_link(button: &Button, capped: &Content) -> Option<String> {
    let start = |button: &Button| Some(button.url.as_ref()?.split_once("{{")?.0.to_owned());
    let index = capped.buttons.iter().position(|other| start(other) == start(button))?;
    Some(format!("original.{}", Slot::Link(index).key()))
}

fn word_before(name: &str, text: &str) -> String {
    let before =
        placeholders(text).find(|(_, found)| *found == name).map_or("", |(span, _)| &text[..span.start]);
    let mut words = before.split(|c: char| !c.is_alphabetic());
    words.rfind(|word| !word.is_empty()).unwrap_or_default().to_lowercase()
}
