//! Listing the catalogue with each template's risk, and submitting a draft for review.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::session::{ClientSession, RequestContext};
use crate::{
    category::{self, Judgement, Verdict},
    domain::{
        db::{
            Db,
            tables::{Accounts, Templates},
        },
        records::{Account, CatalogueEntry, Fact, Restriction, Slot, Template, TemplateRef, TemplateStatus},
        rules::draft_review,
        types::{Category, DAY, Time, WabaId},
    },
    protocol::{
        Fault,
        templates::{Risk, RiskLevel, SubmitTemplate, TemplateList, TemplateRow, checkable},
    },
    service::{
        catalogue::{Catalogue, FullListing},
        clock::now,
    },
    whatsapp::templates::submission,
};

/// Meta reviews a change of category on request for this long.
const REVIEW_WITHIN: i64 = 60 * DAY;

pub fn list(context: &RequestContext, refresh: bool) -> Result<TemplateList, Fault> {
    let has_token = context.settings.get().connections.has_credential();
    let never_listed = context.catalogue.full_listing().succeeded_at.is_none();
    if has_token && (refresh || never_listed) {
        _ = context.catalogue.wait(Catalogue::refresh_all);
    }
    let mut templates = context.state.read_current(|db| rows(db, |_| true))?;
    templates.sort_by_cached_key(|row| {
        (
            row.risk.is_none(),
            row.risk.as_ref().map(|risk| risk.level),
            row.template.name.clone(),
            row.template.language.clone(),
        )
    });
    let FullListing { succeeded_at: listed_at, mut failure } = context.catalogue.full_listing();
    if failure.is_none() && !has_token {
        failure = Some("no meta.access_token is set".into());
    }
    Ok(TemplateList { templates, listed_at, could_not_check: failure })
}

/// Returns the templates of the accounts that `wanted` picks, apart from deleted ones.
pub fn rows(db: &Db, wanted: impl Fn(WabaId) -> bool) -> Vec<TemplateRow> {
    let entries = db.all::<Templates>(&()).into_iter().filter(|((_, waba), _)| wanted(*waba));
    entries
        .map(|((template, waba), entry)| row(db, template, waba, &entry))
        .filter(|row| row.template.status != TemplateStatus::Deleted)
        .collect()
}

pub fn row(db: &Db, key: TemplateRef, waba: WabaId, entry: &CatalogueEntry) -> TemplateRow {
    let template = entry.current(&db.text(key.name), &db.text(key.language));
    let check = category::judge(&checkable(&template.content));
    TemplateRow {
        waba_id: db.text(waba),
        risk: risk(db, &template, entry.left_utility_at, &check),
        template,
        check,
    }
}

/// Returns why a template endangers the account, if it does.
fn risk(db: &Db, template: &Template, left_utility_at: Option<Time>, check: &Judgement) -> Option<Risk> {
    let risk = |level, why: String, remedy: &str| Some(Risk { level, why, remedy: remedy.to_owned() });
    let is_mixed = || {
        matches!(
            category::utility_version(&checkable(&template.content)),
            category::UtilityVersion::Split { .. }
        )
    };
    if template.category != Category::Utility {
        let review_by = left_utility_at
            .map(|at| at + REVIEW_WITHIN)
            .filter(|by| now() < *by)?
            .local(&db.policy().timezone.0);
        let remedy = format!(
            "Its sends are now capped and billed as such. If that is wrong, request a review in WhatsApp Manager by {review_by}."
        );
        return risk(
            RiskLevel::Recategorised,
            format!("Meta moved it from UTILITY to {}.", template.category),
            &remedy,
        );
    }
    if let Some(pending) = template.pending_category {
        let remedy = "Stop its sends. Split out what promotes, or request a review in WhatsApp Manager within 60 days.";
        return risk(RiskLevel::Pending, format!("Meta is about to move it to {pending}."), remedy);
    }
    let why = check.summary();
    match check.verdict {
        // One that cannot be sent endangers nothing.
        _ if matches!(
            template.status,
            TemplateStatus::Rejected
                | TemplateStatus::Disabled
                | TemplateStatus::Archived
                | TemplateStatus::PendingDeletion
        ) =>
        {
            None
        }
        Verdict::Utility => None,
        Verdict::Marketing if is_mixed() => risk(
            RiskLevel::Promotional,
            why,
            "Stop its sends, and split it into a utility template and a marketing one.",
        ),
        Verdict::Marketing => {
            risk(RiskLevel::Promotional, why, "Stop its sends as utility, and submit it again as marketing.")
        }
        Verdict::Authentication => {
            risk(RiskLevel::Promotional, why, "Stop its sends, and use an authentication template.")
        }
        Verdict::Unclear => risk(
            RiskLevel::Unclear,
            why,
            "Make it name the person's own order, account or booking: Meta counts unclear content as marketing.",
        ),
    }
}

impl ClientSession {
    pub(super) fn submit_template(&self, call: SubmitTemplate) -> Result<TemplateRow, Fault> {
        let context = &*self.context;
        let waba = context.state.read_current(|db| account_for(context, db, &call))??;
        let problems = draft_review::problems(&call.draft, &call.examples);
        if !problems.is_empty() {
            return Err(Fault::Invalid(format!("Meta would reject this draft. {}", problems.join(" "))));
        }
        let accepted = check_claim(&call)?;
        let mut examples = call.examples.clone();
        if let Some(kind) = &call.draft.media {
            examples.insert(Slot::Media(kind.clone()).key(), upload_sample(context, &waba, kind, &call)?);
        }
        let submitted = context.catalogue.submit(&waba, submission(&call.draft, call.category, &examples));
        let template =
            submitted.map_err(|error| Fault::Refused(format!("the draft was not taken: {error}")))?;
        let key = TemplateRef::of(&template.name, &template.language);
        let account = WabaId::of(&waba);
        let Template { name, language, status, category, .. } = &template;
        let detail = format!(
            "submitted {name} ({language}) as {}; Meta answered {status}, {category}{accepted}",
            call.category
        );
        let unsure =
            |why| Fault::Unsure(format!("Meta has the template, so do not submit it again. Here: {why}"));
        let fact = Fact::Submitted { by: self.actor.clone(), waba, template: Box::new(template), detail };
        self.record(fact).map_err(unsure)?;
        let stored =
            |db: &Db| row(db, key, account, &db.get::<Templates>(&(key, account)).unwrap_or_default());
        context.state.read_current(stored).map_err(unsure)
    }
}

/// Uploads the sample of a header of this kind, and returns its handle.
fn upload_sample(
    context: &RequestContext,
    waba: &str,
    kind: &str,
    call: &SubmitTemplate,
) -> Result<String, Fault> {
    let Some(sample) = call.sample.as_ref().filter(|sample| sample.kind == kind) else {
        return Err(Fault::Invalid(format!("Meta needs a sample {kind} for the header")));
    };
    let bytes = BASE64_STANDARD.decode(&sample.base64).map_err(|error| Fault::Invalid(error.to_string()))?;
    let uploaded = context.catalogue.upload(waba, &sample.media_type, bytes);
    uploaded.map_err(|error| Fault::Refused(format!("the header's sample was not taken: {error}")))
}

/// Returns the account to submit to, unless Meta would take no such template from it.
fn account_for(context: &RequestContext, db: &Db, call: &SubmitTemplate) -> Result<String, Fault> {
    let waba = match (&call.waba_id, &context.catalogue.accounts(db)[..]) {
        (Some(waba), _) | (None, [waba]) => waba.clone(),
        (None, known) => {
            return Err(Fault::Invalid(format!("say which account it is for (known: {})", known.join(", "))));
        }
    };
    let account: Account = db.get::<Accounts>(&WabaId::of(&waba)).unwrap_or_default();
    if call.category == Category::Utility
        && account.restrictions(now()).any(|(restriction, _)| restriction == Restriction::UtilitySuspension)
    {
        return Err(Fault::Refused("Meta has suspended this account's utility templates, and takes no new ones. See `holdover account`.".into()));
    }
    Ok(waba)
}

/// Refuses to call a promotion utility, and returns what the audit entry should add.
fn check_claim(call: &SubmitTemplate) -> Result<String, Fault> {
    let judgement = category::judge(&checkable(&call.draft.content().with_values(&call.examples)));
    let reason = call.accept_unclear.as_deref().map(str::trim).filter(|why| !why.is_empty());
    match (call.category, judgement.verdict, reason) {
        (Category::Marketing, ..) | (Category::Utility, Verdict::Utility, _) => Ok(String::new()),
        (Category::Utility, Verdict::Unclear, Some(why)) => {
            Ok(format!("; accepted an unclear verdict because: {why}"))
        }
        (Category::Utility, verdict, _) => Err(Fault::Refused(format!(
            "the draft reads as {}, so it is not submitted as utility. {}",
            verdict.name(),
            judgement.summary()
        ))),
        _ => Err(Fault::Invalid("a draft is submitted as utility or as marketing".into())),
    }
}
