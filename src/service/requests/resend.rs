//! The gate on a utility re-send: Meta's live record, the account's standing, and each filled-in message.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    category_gate::{self, AcceptedDoubts},
    exclusions::ExclusionCause,
    holds,
    row_content::RowContent,
    session::RequestContext,
};
use crate::{
    category::{self, Verdict},
    domain::{
        db::{Db, tables::Messages},
        records::{
            ApprovalKind, AttemptKind, Content, Hold, Person, Refusal, Template, TemplateRef, Wait,
            normalise_language,
        },
        rules::{
            copies::{self, ResendText},
            eligibility::{self, Verb},
            personal_values::PersonalValues,
            send_checks,
            still_true::{self, RowAgreement},
            template_fill::{FillError, ValueSources, Variables},
        },
        types::{Address, Key, NumberId, TemplateId, Time},
    },
    protocol::{Fault, decide::Resend, problem::Problem, templates::checkable},
    service::views::accounts,
    text::{clip, counted},
    whatsapp::{message_request, signed_link, visible_text},
    wording::Explained,
};

/// The template as one sending number's account has it.
struct UsableTemplate {
    revision: u32,
    content: Content,
    variables: Variables,
    accepted: AcceptedDoubts,
}

/// For each sending number, the template, or why its account cannot send it.
type TemplateByNumber = FxHashMap<Option<NumberId>, Result<UsableTemplate, Fault>>;

/// What a capped message was sent with, from which a re-send's variables are filled.
#[derive(Default)]
pub struct OriginalValues {
    /// The sender's own data about the message.
    pub data: BTreeMap<String, String>,
    /// The values of its template's variables.
    pub variables: BTreeMap<String, String>,
}

impl OriginalValues {
    pub fn of(db: &Db, hold: &Hold) -> Self {
        let Some(message) = db.get::<Messages>(&hold.source) else { return Self::default() };
        let variables = message.request.as_deref().map(message_request::values).unwrap_or_default();
        Self { data: message.data, variables }
    }
}

/// Fills in one utility template for each hold, and checks that every result still reads as utility.
pub struct Resender {
    template: String,
    language: String,
    accept_unclear: Option<String>,
    values: FxHashMap<Address, BTreeMap<String, String>>,
    by_number: TemplateByNumber,
    own: PersonalValues,
    /// What each person in the batch would read. A person is known by their first hold.
    texts: FxHashSet<(Key, Key)>,
    accepted_any: bool,
    cautions: Cautions,
}

/// How many rows there are of each kind that the operator should look at.
#[derive(Default)]
struct Cautions {
    with_media: u64,
    old: u64,
    other_order: u64,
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
        let language = normalise_language(&resend.language);
        let by_number = check_with_meta(context, &resend, &language, holds)?;
        if by_number.values().all(Result::is_err)
            && let Some(Err(fault)) = by_number.values().next()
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
            texts: FxHashSet::default(),
            accepted_any: false,
            cautions: Cautions::default(),
        })
    }

    /// Returns the message for one person, or why they are left out.
    pub fn fill(
        &mut self,
        db: &Db,
        person: &Person,
        hold: &Hold,
        now: Time,
    ) -> Result<RowContent, ExclusionCause> {
        let UsableTemplate { revision, content, variables, accepted } = match self.by_number.get(&hold.number)
        {
            Some(Ok(template)) => template,
            Some(Err(fault)) => {
                return Err(ExclusionCause::new(Wait::TemplateUnavailable.into(), fault.to_string()));
            }
            None => return Err(Refusal::Changed.into()),
        };
        let original = OriginalValues::of(db, hold);
        let row = person.aliases.iter().find_map(|alias| self.values.get(&alias.canonical()));
        let sources = ValueSources { row, data: &original.data, original: &original.variables };
        let filled = variables.fill(sources).map_err(|error| match error {
            FillError::Missing(why) => ExclusionCause::new(Refusal::MissingValue, why),
            FillError::Invalid(why) => ExclusionCause::new(Refusal::InvalidValue, why),
        })?;
        let checked =
            category_gate::check(&filled.shown, accepted, "If you are sure, accept it with a reason.");
        match checked.and_then(|()| category_gate::check_media(&filled.shown, &original.variables)) {
            Err(cause) if cause.reason == Refusal::Unclear && self.accept_unclear.is_some() => {
                self.accepted_any = true;
            }
            checked => checked?,
        }
        let components = filled.components.to_string();
        let agreement = still_true::agreement(&sources, variables.fields(&sources).map(|(field, _)| field));
        check_still_true(db, person, hold, &components, &agreement)?;
        let shown = visible_text::key_under(content, filled.components.as_array().map_or(&[], Vec::as_slice));
        copies::check_resend(db, person, hold, ResendText::new(TemplateId::of(&self.template), shown))?;
        if !self.texts.insert((person.holds[0].key, shown)) {
            return Err(Refusal::AlreadyHasIt.into());
        }
        self.own.add(person.holds[0].key, variables.fields(&sources));
        self.cautions.with_media += u64::from(filled.shown.media.is_some());
        self.cautions.old += u64::from(now - hold.capped_at > still_true::OLD);
        self.cautions.other_order += u64::from(agreement == RowAgreement::OtherOrder);
        Ok(RowContent {
            revision: *revision,
            link_expires_at: signed_link::first_expiry(&components),
            judged_utility: false,
            components: Some(components),
            shown: Some(shown),
            message: Some(filled.shown),
        })
    }

    /// Returns what the operator should look at before approving.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let Cautions { with_media, old, other_order } = self.cautions;
        let each = [
            (
                with_media,
                "with a picture, a video or a document. Those are not read: check that they promote nothing.",
            ),
            (old, "first sent over two days ago. Check that what is said is still true."),
            (other_order, "for which the values file names another order than the capped message did."),
        ];
        let some = each.into_iter().filter(|(rows, _)| *rows > 0);
        some.map(|(rows, what)| format!("{} {what}", counted(rows, "message", "messages")))
    }

    /// Refuses a batch whose messages would not be personal enough to count as utility.
    pub fn check_batch(&self) -> Result<(), Fault> {
        let why = "these people would all get the same details. A re-send to several people needs a value that is each \
                   one's own, such as an order number, and a name is not enough. Use {field} from the sends' data, or a values file.";
        if self.own.suffice() { Ok(()) } else { Err(Fault::Refused(why.into())) }
    }

    pub fn into_approval_kind(self) -> ApprovalKind {
        let accepted_unclear = self.accept_unclear.filter(|_| self.accepted_any);
        ApprovalKind::Resend { template: self.template, language: self.language, accepted_unclear }
    }
}

/// Leaves out a message that may no longer be true.
fn check_still_true(
    db: &Db,
    person: &Person,
    hold: &Hold,
    components: &str,
    agreement: &RowAgreement,
) -> Result<(), ExclusionCause> {
    let why = if let Some(later) = still_true::later_message(person, hold, components) {
        let name = later.template.map_or("a message".into(), |template| db.text(template.name));
        format!("{name} went to them later, about the same order")
    } else if let RowAgreement::Disagrees(field) = agreement {
        format!("the values file and the send's own data disagree on {field}, or on whose order it is")
    } else {
        return Ok(());
    };
    Err(ExclusionCause::new(Refusal::Outdated, format!("it may no longer be true: {why}")))
}

/// Lists the template afresh in each account that these holds would be sent from.
fn check_with_meta(
    context: &RequestContext,
    resend: &Resend,
    language: &str,
    keys: &[Key],
) -> Result<TemplateByNumber, Fault> {
    let name = &resend.template;
    let accounts_by_number: BTreeMap<Option<NumberId>, Vec<String>> = context.state.read_stale(|db| {
        let holds = keys.iter().filter_map(|key| holds::listed(db, *key)).map(|(_, hold)| hold);
        let allowed = holds.filter(|hold| eligibility::allows(hold, Verb::Resend).is_ok());
        let numbers: BTreeSet<_> = allowed.map(|hold| hold.number).collect();
        numbers.into_iter().map(|number| (number, context.catalogue.accounts_of(db, number))).collect()
    })?;
    let wabas: BTreeSet<&String> = accounts_by_number.values().flatten().collect();
    let mut listings = BTreeMap::new();
    for waba in wabas {
        let mut listed = context.catalogue.refresh(waba, Some(name)).map_err(|error| {
            Fault::Refused(format!("could not check {name} with Meta, so nothing is sent: {error}"))
        })?;
        listed.retain(|template| template.name == *name);
        listings.insert(waba, listed);
    }
    context.state.read_current(|db| {
        let mut by_number = TemplateByNumber::default();
        for (number, wabas) in &accounts_by_number {
            let listed: Vec<&Template> = wabas.iter().flat_map(|waba| &listings[waba]).collect();
            by_number.insert(*number, check_template(db, resend, language, *number, &listed, context.now()));
        }
        by_number
    })
}

/// Checks that this number may send the template as utility. `listed` is what Meta has just said
/// of the template's name in this number's account.
fn check_template(
    db: &Db,
    resend: &Resend,
    language: &str,
    number: Option<NumberId>,
    listed: &[&Template],
    now: Time,
) -> Result<UsableTemplate, Fault> {
    let name = &resend.template;
    if send_checks::restriction(db, number, AttemptKind::Resend, now).is_some() {
        let problems = accounts::problems_behind(db, number, now);
        return Err(Fault::Refused(problems.first().map(Problem::with_cure).unwrap_or_default()));
    }
    let live: Vec<&Template> =
        listed.iter().copied().filter(|template| template.language == language).collect();
    if live.is_empty() {
        return Err(no_such_template(name, language, listed));
    }
    let entry = db
        .catalogue_entry(TemplateRef::of(name, language), number)
        .ok_or_else(|| no_such_template(name, language, listed))?;
    // A webhook may know of a change that the listing does not show yet.
    let template = entry.current(name, language);
    if let Some(why) = live.into_iter().chain([&template]).find_map(send_checks::utility_refusal) {
        return Err(Fault::Refused(why));
    }
    let judgement = category::judge(&checkable(&template.content));
    if matches!(judgement.verdict, Verdict::Marketing | Verdict::Authentication) {
        let verdict = judgement.verdict.name();
        let why = judgement.summary();
        return Err(Fault::Refused(format!(
            "{name} reads as {verdict}, whatever Meta calls it today. {why} Pick or write another template."
        )));
    }
    let variables = Variables::bind(&template.content, &resend.vars)
        .map_err(|why| Fault::Refused(format!("{name}: {}", why.meaning())))?;
    let accepted = AcceptedDoubts::of(&entry, judgement);
    Ok(UsableTemplate { revision: entry.revision, content: template.content, variables, accepted })
}

fn no_such_template(name: &str, language: &str, listed: &[&Template]) -> Fault {
    let others: Vec<&str> = listed.iter().map(|template| template.language.as_str()).collect();
    let cure = if others.is_empty() {
        "`holdover templates` lists them".into()
    } else {
        format!("it exists in {}", others.join(", "))
    };
    Fault::Refused(format!("Meta has no template {name} in {language} for this account; {cure}"))
}
