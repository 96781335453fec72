//! Working out what an action would do, and freezing those rows for a commit.

use std::time::Duration;

use super::{
    candidates::{self, Candidates},
    holds,
    preview_builder::{PreviewBuilder, PreviewTerms},
    resend::Resender,
    retry_choice::RetryChoice,
    retry_terms::{self, Asked},
    session::{ClientSession, RequestContext},
};
use crate::{
    domain::{
        records::Wait,
        rules::{eligibility::Verb, standing::Allowance},
    },
    protocol::{
        Fault,
        decide::{GetPreview, HoldAction, Preview},
    },
    service::views::service_problems,
    wording::Explained,
};

/// Without a limit, only this many holds are read in order, for the samples.
const IN_DUE_ORDER: usize = 20;

/// A retry's preview is better for a fresh look at its templates, but need not wait long for one.
const REFRESH_WITHIN: Duration = Duration::from_secs(3);

impl ClientSession {
    /// Changes nothing, and keeps the plan that a commit would record.
    pub(super) fn preview(&self, call: GetPreview) -> Result<Preview, Fault> {
        let context = &*self.context;
        let GetPreview { mut selection, action, options } = call;
        let (verb, not_before) = (action.verb(), action.not_before());
        if verb == Verb::RetryByFile && !context.clock.read().is_right() {
            return Err(Fault::Refused(format!("{}; see `holdover status`", Wait::Clock.meaning())));
        }
        drop(context.plans.in_steps.lock());
        let settings = context.settings.get();
        let is_retry = matches!(verb, Verb::Retry | Verb::RetryByFile);
        refresh_templates(context, options.standing_template.as_slice());
        let asked = Asked {
            selection: &selection,
            verb,
            not_before,
            currency: settings.rates.currency(),
            now: context.now(),
        };
        let retry_terms = context.state.read_current(|db| retry_terms::of(db, &options, asked))??;
        if let Some(template) = &options.standing_template {
            if !settings.connections.has_credential() {
                return Err(Fault::Refused(Wait::NoToken.meaning().into()));
            }
            selection.filter = format!("template:\"{template}\"");
        }
        let Candidates { holds: selected, not_found } =
            context.state.read_current(|db| candidates::find(context, db, &selection, verb))??;
        if is_retry {
            refresh_templates(context, &selected.templates);
        }
        let resender = match action {
            HoldAction::Resend(resend) => Some(Resender::prepare(context, resend, &selected.keys)?),
            HoldAction::Retry { .. } | HoldAction::RetryByFile | HoldAction::Cancel | HoldAction::Dismiss => {
                None
            }
        };
        let (mut preview, plan) = context.state.read_current(|db| {
            let gives_up = verb == Verb::Dismiss && candidates::names_sent_holds(db, &selection);
            let terms = PreviewTerms { verb, not_before, limit: selection.limit, gives_up };
            let mut builder = PreviewBuilder::new(context.presenter(db), &settings.rates, terms, not_found);
            let standing = retry_terms::standing_facts(db, &retry_terms, &selection);
            let mut ranked = None;
            if let Some(resender) = resender {
                builder = builder.resending(resender);
            } else if is_retry {
                let allowance = Allowance { rows: None, money: options.budget };
                let choice = RetryChoice::new(db, retry_terms, allowance, options);
                ranked = choice.rank(db, &selected.keys, context.now());
                builder = builder.choosing(choice);
            } else if verb == Verb::Cancel {
                builder.ends_standing = retry_terms::standing_ended_by(db, &selection, context.now());
            }
            // A limit and the samples take the first rows. The others are read in the order that is fastest.
            let in_order =
                if selection.limit.is_some() || ranked.is_some() { usize::MAX } else { IN_DUE_ORDER };
            let keys = ranked.unwrap_or(selected.keys);
            let (first, rest) = keys.split_at(in_order.min(keys.len()));
            let first = first.iter().filter_map(|key| holds::listed(db, *key));
            for (person, hold) in first.chain(holds::listed_in_any_order(db, rest)) {
                builder.consider(&person, &hold);
            }
            builder.finish(&self.actor, standing)
        })??;
        let refused = service_problems::of_wrong_signatures(&context.live, context.now());
        preview.warnings.extend(refused.filter(|_| verb.sends()).map(|problem| problem.with_cure()));
        context.plans.keep(preview.plan, plan);
        Ok(preview)
    }
}

/// Asks Meta about the templates, so that what is shown and pinned is each as it is now.
fn refresh_templates(context: &RequestContext, names: &[String]) {
    if names.is_empty() || !context.settings.get().connections.has_credential() {
        return;
    }
    let accounts = context.state.read_stale(|db| context.catalogue.accounts(db)).unwrap_or_default();
    context.catalogue.wait_at_most(REFRESH_WITHIN, async |catalogue| {
        for waba in &accounts {
            _ = catalogue.refresh_names(waba, names).await;
        }
    });
}
