//! Checking an approval's options, and turning them into the terms that are recorded.

use crate::{
    domain::{
        db::{Db, tables::Templates},
        records::{Endpoint, RetryTerms, StandingApproval},
        rules::{eligibility::Verb, standing},
        types::{BatchId, CampaignId, Currency, Micros, Money, TemplateId, Time},
    },
    protocol::{
        Fault,
        decide::{RetryOptions, Selection, StandingFacts},
        filter::{Field, Filter, HOLD_FIELDS},
    },
};

const HIGHEST_BID: Micros = Micros(10_000_000);

/// What is asked for, beside the options.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub selection: &'a Selection,
    pub verb: Verb,
    pub not_before: Option<Time>,
    pub currency: &'a str,
    pub now: Time,
}

pub fn of(db: &Db, options: &RetryOptions, asked: Asked<'_>) -> Result<RetryTerms, Fault> {
    check(options, asked.verb).map_err(|why| Fault::Invalid(why.into()))?;
    let in_currency = |micros| Some(Money { currency: Currency::parse(asked.currency)?, micros });
    let standing = options.standing_template.as_ref().map(|template| standing(db, template, options, asked));
    Ok(RetryTerms {
        include_buyers: options.include_buyers,
        route: options.route,
        bid_multiplier: options.bid_multiplier,
        budget: options.budget.and_then(in_currency),
        holdout_percent: options.holdout_percent,
        compare_waits: options.compare_waits.map(|[a, b]| [a.min(b), a.max(b)]),
        standing: standing.transpose()?,
    })
}

fn check(options: &RetryOptions, verb: Verb) -> Result<(), &'static str> {
    let is_ours_to_send =
        options.route.is_some() || options.compare_waits.is_some() || options.standing_template.is_some();
    if verb == Verb::RetryByFile && is_ours_to_send {
        return Err("your provider sends a retry file, so it cannot stand, compare waits or choose a route");
    }
    if options.holdout_percent.is_some_and(|percent| !(1..=90).contains(&percent)) {
        return Err("a holdout is a share from 1 to 90 percent");
    }
    if options.compare_waits.is_some_and(|[a, b]| a == b || a.min(b) < 24) {
        return Err("give two different waits, each of 24 hours or more, such as 24,48");
    }
    match options.bid_multiplier {
        Some(_) if options.route != Some(Endpoint::MarketingMessages) => {
            Err("a bid needs the route marketing_messages")
        }
        Some(times) if times == Micros(0) || times > HIGHEST_BID => {
            Err("a bid multiplier is above 0, and 10 at most")
        }
        _ => Ok(()),
    }
}

fn standing(
    db: &Db,
    template: &str,
    options: &RetryOptions,
    asked: Asked<'_>,
) -> Result<StandingApproval, Fault> {
    let Asked { selection, now, .. } = asked;
    let is_narrowed = !selection.ids.is_empty()
        || !selection.filter.trim().is_empty()
        || options.only.is_some()
        || !options.except.is_empty();
    let Some(name) = selection.campaign.as_deref().map(str::trim).filter(|_| !is_narrowed) else {
        return Err(Fault::Invalid(
            "a standing approval covers one whole campaign, with no filter or list".into(),
        ));
    };
    if options.budget.is_none() && selection.limit.is_none() {
        return Err(Fault::Invalid("a standing approval needs a budget or a limit".into()));
    }
    let campaign = CampaignId::of(name);
    let Some(until) = db.campaign(campaign).ends_at.filter(|end| *end > now) else {
        return Err(Fault::Refused(format!(
            "a standing approval needs an offer end that is still to come. Set one: `holdover campaign set {name} --expires-at TIME`"
        )));
    };
    if db.all::<Templates>(&TemplateId::of(template)).is_empty() {
        return Err(Fault::Refused(format!(
            "no template is called {template}, so it cannot be shown. `holdover templates` lists them"
        )));
    }
    let approval = StandingApproval {
        sends: db.sends_of(campaign),
        template: template.into(),
        limit: selection.limit,
        not_before: asked.not_before,
        until,
        ended: None,
    };
    match standing::rival(db, &approval, now) {
        Some(batch) => Err(Fault::Refused(has_rival(batch))),
        None => Ok(approval),
    }
}

fn has_rival(batch: BatchId) -> String {
    format!(
        "batch {batch} already stands for these holds. To change its terms, end it first: `holdover cancel --batch {batch}`"
    )
}

pub fn standing_facts(db: &Db, terms: &RetryTerms, selection: &Selection) -> Option<StandingFacts> {
    let StandingApproval { template, limit, until, .. } = terms.standing.clone()?;
    let languages = db.all::<Templates>(&TemplateId::of(&template)).into_iter();
    Some(StandingFacts {
        campaign: selection.campaign.clone()?,
        messages: languages.map(|(_, entry)| entry.current("", "").content).collect(),
        holdout_percent: terms.holdout_percent,
        template,
        limit,
        until,
    })
}

/// Returns the standing approvals that a cancellation ends: one that it names, or all of a whole campaign's.
pub fn standing_ended_by(db: &Db, selection: &Selection, now: Time) -> Vec<BatchId> {
    let filter = Filter::parse(&selection.filter, HOLD_FIELDS).unwrap_or_default();
    if !selection.ids.is_empty() || filter.terms.iter().any(|term| term.field != Field::Batch) {
        return Vec::new();
    }
    let mut in_force = standing::in_force(db, now);
    in_force.retain(|(id, batch)| {
        let campaigns =
            batch.terms.standing.as_ref().map(|it| standing::campaigns(db, it)).unwrap_or_default();
        filter.matches(|_, value| value == id.to_string())
            && selection.campaign.as_ref().is_none_or(|name| campaigns.contains(&CampaignId::of(name.trim())))
    });
    in_force.into_iter().map(|(id, _)| id).collect()
}
