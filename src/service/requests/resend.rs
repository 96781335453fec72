//! The gate on a utility re-send: Meta's live record, the account's standing, and each filled-in message.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::session::RequestContext;
use crate::{
    category::{self, Verdict},
    domain::{
        address::Address,
        attempt::Kind,
        book::Book,
        catalogue::{Entry, TemplateRef},
        fact::Sending,
        gate,
        hold::{Hold, Verb},
        ids::{Key, Name},
        person::Person,
        state::Reason,
        tables::Messages,
        template::{Content, FillError, OwnValues, Sources, Template, Variables, fold_language},
        text::clip,
    },
    protocol::{Fault, decide::Resend, templates::checkable},
    service::{catalogue::Age, clock::now, views::problems},
    whatsapp::send,
};

/// What an eligible row would send.
pub(super) struct RowContent {
    pub revision: u32,
    pub components: Option<String>,
    pub shown: Option<Content>,
}

pub struct Resender {
    template: String,
    language: String,
    accept_unclear: Option<String>,
    values: FxHashMap<Address, BTreeMap<String, String>>,
    /// For each sending number: the template's revision and variables, or why its account cannot send it.
    by_number: FxHashMap<Option<Name>, Result<(u32, Variables), Fault>>,
    own: OwnValues,
    accepted_any: bool,
}

impl Resender {
    /// Asks Meta, and refuses outright when no row could go.
    pub fn prepare(context: &RequestContext, resend: Resend, holds: &[Key]) -> Result<Self, Fault> {
        let accept_unclear = resend.accept_unclear.as_deref().map(|why| clip(why.trim(), 500).to_owned());
        if accept_unclear.as_ref().is_some_and(String::is_empty) {
            return Err(Fault::Invalid(
                "accepting an unclear verdict needs a reason, which is audited".into(),
            ));
        }
        let numbers: BTreeMap<Option<Name>, Vec<String>> = context.state.read_stale(|book| {
            let holds = holds
                .iter()
                .filter_map(|key| super::holds::listed(book, *key))
                .filter(|(_, hold)| hold.allows(Verb::Resend).is_ok());
            let numbers: BTreeSet<_> = holds.map(|(_, hold)| hold.number).collect();
            numbers.into_iter().map(|number| (number, context.catalogue.accounts_of(book, number))).collect()
        })?;
        let language = fold_language(&resend.language);
        let mut live: BTreeMap<&str, Vec<Template>> = BTreeMap::new();
        for waba in numbers.values().flatten().collect::<BTreeSet<_>>() {
            let listed = context.catalogue.refresh(waba, Some(&resend.template), Age::Fresh);
            let listed = listed.map_err(|error| {
                Fault::Refused(format!(
                    "could not check {} with Meta, so nothing is sent: {error}",
                    resend.template
                ))
            })?;
            live.insert(
                waba,
                listed.into_iter().filter(|template| template.name == resend.template).collect(),
            );
        }
        let by_number: FxHashMap<_, _> = context.state.read_current(|book| {
            let check = |number, accounts: &[String]| {
                let listed: Vec<&Template> = accounts.iter().flat_map(|waba| &live[waba.as_str()]).collect();
                check_template(book, &resend, &language, number, &listed)
            };
            numbers.iter().map(|(number, accounts)| (*number, check(*number, accounts))).collect()
        })?;
        if let Some(Err(fault)) = by_number.values().next().filter(|_| by_number.values().all(Result::is_err))
        {
            return Err(fault.clone());
        }
        let values = resend.values.into_iter().map(|(who, row)| (who.canonical(), row)).collect();
        Ok(Self {
            template: resend.template,
            language,
            accept_unclear,
            values,
            by_number,
            own: OwnValues::default(),
            accepted_any: false,
        })
    }

    /// The message for one person, or why they are left out.
    pub fn fill(
        &mut self,
        book: &Book,
        person: &Person,
        hold: &Hold,
    ) -> Result<RowContent, (Reason, String)> {
        let checked = self
            .by_number
            .get(&hold.number)
            .ok_or((Reason::Changed, Reason::Changed.meaning().into_owned()))?;
        let (revision, variables) =
            checked.as_ref().map_err(|fault| (Reason::TemplateUnavailable, fault.to_string()))?;
        let registered = book.get::<Messages>(&hold.source);
        let original = registered
            .as_ref()
            .and_then(|known| known.request.as_deref())
            .map(send::values)
            .unwrap_or_default();
        let data = registered.map(|known| known.data).unwrap_or_default();
        let row = person.aliases.iter().find_map(|alias| self.values.get(&alias.canonical()));
        let sources = Sources { row, data: &data, original: &original };
        let filled = variables.fill(sources).map_err(|error| match error {
            FillError::Missing(why) => (Reason::MissingValue, why),
            FillError::Invalid(why) => (Reason::InvalidValue, why),
        })?;
        let judgement = category::judge(&checkable(&filled.shown));
        match judgement.verdict {
            Verdict::Utility => {}
            Verdict::Unclear if self.accept_unclear.is_some() => self.accepted_any = true,
            Verdict::Unclear => {
                let why = format!(
                    "unclear whether this is utility. {} If you are sure, accept it with a reason.",
                    judgement.summary()
                );
                return Err((Reason::Unclear, why));
            }
            verdict => {
                return Err((
                    Reason::NotUtility,
                    format!("filled in, it reads as {}. {}", verdict.name(), judgement.summary()),
                ));
            }
        }
        self.own.add(person.holds[0].key, variables.fields(&sources));
        Ok(RowContent {
            revision: *revision,
            components: Some(filled.components.to_string()),
            shown: Some(filled.shown),
        })
    }

    pub fn check_batch(&self) -> Result<(), Fault> {
        let why = "these people would all get the same details. A re-send to several people needs a value that is each \
                   one's own, such as an order number, and a name is not enough. Use {field} from the sends' data, or a values file.";
        if self.own.suffice() { Ok(()) } else { Err(Fault::Refused(why.into())) }
    }

    pub fn into_sending(self) -> Sending {
        let accepted_unclear = self.accept_unclear.filter(|_| self.accepted_any);
        Sending::Resend { template: self.template, language: self.language, accepted_unclear }
    }
}

/// `listed` is what Meta has just said of the template's name in this number's account.
fn check_template(
    book: &Book,
    resend: &Resend,
    language: &str,
    number: Option<Name>,
    listed: &[&Template],
) -> Result<(u32, Variables), Fault> {
    let name = &resend.template;
    if gate::restriction(book, number, Kind::Resend, now()).is_some() {
        let worst = problems::standing_behind(book, number, now()).into_iter().next();
        return Err(Fault::Refused(
            worst.map(|problem| format!("{} {}", problem.what, problem.cure)).unwrap_or_default(),
        ));
    }
    let live = listed.iter().filter(|template| template.language == language);
    let (Some(_), Some(entry)) =
        (live.clone().next(), Entry::find(book, TemplateRef::of(name, language), number))
    else {
        let others: Vec<&str> = listed.iter().map(|template| template.language.as_str()).collect();
        let cure = if others.is_empty() {
            "`holdover templates` lists them".into()
        } else {
            format!("it exists in {}", others.join(", "))
        };
        return Err(Fault::Refused(format!(
            "Meta has no template {name} in {language} for this account; {cure}"
        )));
    };
    // A webhook may know of a change that the listing does not show yet.
    let template = entry.current(name, language);
    if let Some(why) = live.copied().chain([&template]).find_map(Template::utility_refusal) {
        return Err(Fault::Refused(why));
    }
    let judgement = category::judge(&checkable(&template.content));
    if matches!(judgement.verdict, Verdict::Marketing | Verdict::Authentication) {
        let (verdict, why) = (judgement.verdict.name(), judgement.summary());
        return Err(Fault::Refused(format!(
            "{name} reads as {verdict}, whatever Meta calls it today. {why} Pick or write another template."
        )));
    }
    Ok((
        entry.revision,
        Variables::bind(&template.content, &resend.vars)
            .map_err(|why| Fault::Refused(format!("{name}: {why}")))?,
    ))
}
