//! Working out what an action would do, and freezing those rows for a commit.

use std::time::Duration;

use super::{
    candidates::{self, Candidates},
    holds,
    preview_builder::{PreviewBuilder, PreviewTerms},
    resend::Resender,
    session::{ClientSession, RequestContext},
};
use crate::{
    domain::{records::Wait, rules::eligibility::Verb},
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
        let GetPreview { selection, action } = call;
        let (verb, not_before) = (action.verb(), action.not_before());
        if verb == Verb::RetryByFile && !context.clock.read().is_right() {
            return Err(Fault::Refused(format!("{}; see `holdover status`", Wait::Clock.meaning())));
        }
        drop(context.plans.in_steps.lock());
        let Candidates { holds: selected, not_found } =
            context.state.read_current(|db| candidates::find(context, db, &selection, verb))??;
        if matches!(verb, Verb::Retry | Verb::RetryByFile) {
            refresh_templates(context, &selected.templates);
        }
        let resender = match action {
            HoldAction::Resend(resend) => Some(Resender::prepare(context, resend, &selected.keys)?),
            HoldAction::Retry { .. } | HoldAction::RetryByFile | HoldAction::Cancel | HoldAction::Dismiss => {
                None
            }
        };
        let settings = context.settings.get();
        let (mut preview, plan) = context.state.read_current(|db| {
            let gives_up = verb == Verb::Dismiss && candidates::names_sent_holds(db, &selection);
            let terms = PreviewTerms { verb, not_before, limit: selection.limit, gives_up };
            let mut builder =
                PreviewBuilder::new(context.presenter(db), &settings.rates, terms, resender, not_found);
            // A limit takes the soonest due, and so do the samples.
            let in_order = if selection.limit.is_some() { usize::MAX } else { IN_DUE_ORDER };
            let (first, rest) = selected.keys.split_at(in_order.min(selected.keys.len()));
            let first = first.iter().filter_map(|key| holds::listed(db, *key));
            for (person, hold) in first.chain(holds::listed_in_any_order(db, rest)) {
                builder.consider(&person, &hold);
            }
            builder.finish(&self.actor)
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
