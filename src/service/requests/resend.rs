//! The gate on a utility re-send: Meta's live record, the account's standing, and each filled-in message.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::session::RequestContext;
use crate::{
    category::{self, Verdict},
    domain::{
        db::{Db, tables::Messages},
        records::{
            ApprovalKind, AttemptKind, Content, Hold, Person, Refusal, Template, TemplateRef, Wait,
            fold_language,
        },
        rules::{
            eligibility::{self, Verb},
            personal_values::PersonalValues,
            send_checks,
            template_fill::{FillError, ValueSources, Variables},
        },
        types::{Address, Key, NumberId},
    },
    protocol::{Fault, decide::Resend, templates::checkable},
    service::{catalogue::Age, clock::now, views::problems},
    text::clip,
    whatsapp::send,
    wording::Explained,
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
    by_number: FxHashMap<Option<NumberId>, Result<(u32, Variables), Fault>>,
    own: PersonalValues,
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
        let numbers: BTreeMap<Option<NumberId>, Vec<String>> = context.state.read_stale(|db| {
            let holds = holds
                .iter()
                .filter_map(|key| super::holds::listed(db, *key))
                .filter(|(_, hold)| eligibility::allows(hold, Verb::Resend).is_ok());
            let numbers: BTreeSet<_> = holds.map(|(_, hold)| hold.number).collect();
            numbers.into_iter().map(|number| (number, context.catalogue.accounts_of(db, number))).collect()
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
        let by_number: FxHashMap<_, _> = context.state.read_current(|db| {
            let check = |number, accounts: &[String]| {
                let listed: Vec<&Template> = accounts.iter().flat_map(|waba| &live[waba.as_str()]).collect();
                check_template(db, &resend, &language, number, &listed)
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
            own: PersonalValues::default(),
            accepted_any: false,
        })
    }

    /// The message for one person, or why they are left out.
    pub fn fill(&mut self, db: &Db, person: &Person, hold: &Hold) -> Result<RowContent, (Refusal, String)> {
        let checked = self
            .by_number
            .get(&hold.number)
            .ok_or((Refusal::Changed, Refusal::Changed.meaning().into_owned()))?;
        let (revision, variables) =
            checked.as_ref().map_err(|fault| (Wait::TemplateUnavailable.into(), fault.to_string()))?;
        let registered = db.get::<Messages>(&hold.source);
        let original = registered
            .as_ref()
            .and_then(|known| known.request.as_deref())
            .map(send::values)
            .unwrap_or_default();
        let data = registered.map(|known| known.data).unwrap_or_default();
        let row = person.aliases.iter().find_map(|alias| self.values.get(&alias.canonical()));
        let sources = ValueSources { row, data: &data, original: &original };
        let filled = variables.fill(sources).map_err(|error| match error {
            FillError::Missing(why) => (Refusal::MissingValue, why),
            FillError::Invalid(why) => (Refusal::InvalidValue, why),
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
                return Err((Refusal::Unclear, why));
            }
            verdict => {
                return Err((
                    Refusal::NotUtility,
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

    pub fn into_sending(self) -> ApprovalKind {
        let accepted_unclear = self.accept_unclear.filter(|_| self.accepted_any);
        ApprovalKind::Resend { template: self.template, language: self.language, accepted_unclear }
    }
}

/// `listed` is what Meta has just said of the template's name in this number's account.
fn check_template(
    db: &Db,
    resend: &Resend,
    language: &str,
    number: Option<NumberId>,
    listed: &[&Template],
) -> Result<(u32, Variables), Fault> {
    let name = &resend.template;
    if send_checks::restriction(db, number, AttemptKind::Resend, now()).is_some() {
        let worst = problems::standing_behind(db, number, now()).into_iter().next();
        return Err(Fault::Refused(
            worst.map(|problem| format!("{} {}", problem.what, problem.cure)).unwrap_or_default(),
        ));
    }
    let live = listed.iter().filter(|template| template.language == language);
    let (Some(_), Some(entry)) =
        (live.clone().next(), db.catalogue_entry(TemplateRef::of(name, language), number))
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
    if let Some(why) = live.copied().chain([&template]).find_map(send_checks::utility_refusal) {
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
