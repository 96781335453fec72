//! Everything that the console needs to take one capped message to a utility template.

use std::collections::{BTreeMap, BTreeSet};

use super::{holds, session::Session, templates};
use crate::{
    category::{self, Verdict},
    domain::{
        db::tables::{Drafts, Messages},
        records::{Content, Fact, Slot, placeholders},
        rules::{eligibility::Verb, send_checks},
        types::{Category, OperatorId},
    },
    protocol::{
        Fault,
        templates::{SaveDraft, Suggestion, Workbench, checkable},
    },
    service::views::problems,
    whatsapp::send,
};

const LONGEST_DRAFT: usize = 32 << 10;

impl Session {
    pub(super) fn open_workbench(&self, id: &str) -> Result<Workbench, Fault> {
        let context = &*self.context;
        context.state.read_current(|db| {
            let (person, hold) = holds::by_id(db, id).ok_or_else(|| holds::no_such_hold(id))?;
            let presenter = context.presenter(db);
            let waba = hold.number.and_then(|number| db.waba_of(number));
            let registered = db.get::<Messages>(&hold.source);
            let original_values = registered
                .as_ref()
                .and_then(|known| known.request.as_deref())
                .map(send::values)
                .unwrap_or_default();
            let data = registered.map(|known| known.data).unwrap_or_default();

            let rows = templates::rows(db, |owner| waba.is_none_or(|waba| waba == owner));
            let is_original = |name: &str, language: &str| {
                hold.template == Some(crate::domain::records::TemplateRef::of(name, language))
            };
            let original =
                rows.iter().find(|row| is_original(&row.template.name, &row.template.language)).cloned();
            let usable = rows.into_iter().filter(|row| {
                send_checks::utility_refusal(&row.template).is_none()
                    && matches!(row.check.verdict, Verdict::Utility | Verdict::Unclear)
            });
            let mut suggestions: Vec<_> = usable
                .map(|row| Suggestion {
                    vars: guess(&row.template.content, &data, &original_values),
                    template: row,
                })
                .collect();
            let (wording, language) = original
                .as_ref()
                .map(|row| (words(&row.template.content.body), row.template.language.as_str()))
                .unwrap_or_default();
            suggestions.sort_by_cached_key(|Suggestion { template: row, .. }| {
                let shared = words(&row.template.content.body).intersection(&wording).count();
                (
                    row.template.language != language,
                    row.check.verdict != Verdict::Utility,
                    std::cmp::Reverse(shared),
                    row.template.name.clone(),
                )
            });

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
                standing: problems::standing_behind(db, hold.number, presenter.now),
                cannot_resend: presenter.cannot(&hold, Verb::Resend),
                cannot_retry: presenter.cannot(&hold, Verb::Retry),
                resend_cost: cost(Category::Utility),
                retry_cost: cost(Category::Marketing),
                original,
                data,
                original_values,
                suggestions,
            })
        })?
    }

    pub(super) fn save_draft(&self, call: SaveDraft) -> Result<(), Fault> {
        if serde_json::to_vec(&call).is_ok_and(|json| json.len() > LONGEST_DRAFT) {
            return Err(Fault::Invalid("the draft is far longer than Meta allows; shorten it".into()));
        }
        self.record(Fact::DraftSaved { by: self.actor.clone(), campaign: call.campaign, draft: call.draft })
            .map(drop)
    }
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| word.chars().count() > 3)
        .map(str::to_lowercase)
        .collect()
}

/// A pattern for each variable, where its name or the word before it points to one field.
fn guess(
    content: &Content,
    data: &BTreeMap<String, String>,
    original: &BTreeMap<String, String>,
) -> Vec<(String, String)> {
    let field_for = |name: &str, text: &str| {
        let before =
            placeholders(text).find(|(_, found)| *found == name).map_or("", |(span, _)| &text[..span.start]);
        let word = before
            .split(|c: char| !c.is_alphabetic())
            .rfind(|word| !word.is_empty())
            .unwrap_or_default()
            .to_lowercase();
        let greets = [
            "hi", "hello", "dear", "hey", "namaste", "olá", "oi", "hola", "halo", "bonjour", "ciao", "hallo",
        ]
        .contains(&word.as_str());
        let hint = if greets { "name" } else { &word };
        let named = || {
            data.keys().find(|field| {
                field.eq_ignore_ascii_case(name) || (hint.len() > 2 && field.to_lowercase().starts_with(hint))
            })
        };
        let as_before = || {
            (name.parse::<u32>().is_err() && original.contains_key(name)).then(|| format!("original.{name}"))
        };
        data.get_key_value(name).map(|(field, _)| field).or_else(named).cloned().or_else(as_before)
    };
    let pattern = |slot: &Slot| match slot {
        Slot::Body(name) => field_for(name, &content.body),
        Slot::Header(name) => field_for(name, &content.header),
        _ => None,
    };
    content
        .slots()
        .iter()
        .map(|slot| (slot.key(), pattern(slot).map(|field| format!("{{{field}}}")).unwrap_or_default()))
        .collect()
}
