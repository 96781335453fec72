//! Working out what an action would do, and freezing those rows for a commit.

use std::{collections::BTreeSet, time::Duration};

use rust_decimal::Decimal;
use rustc_hash::FxHashSet;

use super::{
    exclusions::Exclusions,
    holds,
    plans::Plan,
    resend::{Resender, RowContent},
    session::{RequestContext, Session},
};
use crate::{
    domain::{
        db::Db,
        records::{ApprovalKind, Approved, ApprovedRow, Fact, Hold, HoldState, Person, Refusal, Wait},
        rules::{
            daily_limit,
            eligibility::{self, Verb},
            planner,
        },
        types::{BatchId, CampaignId, Category, Key, NumberId, Time},
    },
    protocol::{
        Fault,
        decide::{Action, GetPreview, Preview, Sample, Selection},
    },
    service::{
        catalogue::Age,
        clock::now,
        hold_index::HoldQuery,
        views::{hold::HoldPresenter, warnings::Warnings},
    },
    wording::Explained,
};

const SAMPLES: usize = 3;
const IN_DUE_ORDER: usize = 20;
const MOST_ROWS: usize = 1_000_000;
/// A retry's preview is better for a fresh look at its templates, but need not wait long for one.
const REFRESH_WITHIN: Duration = Duration::from_secs(3);
const NAMES_REFRESHED: usize = 4;

/// The rows that a selection names.
pub(super) struct Candidates {
    pub keys: Vec<Key>,
    templates: Vec<String>,
    excluded: Exclusions,
}

impl Session {
    pub(super) fn preview(&self, call: GetPreview) -> Result<Preview, Fault> {
        let (context, GetPreview { selection, action }) = (&*self.context, call);
        let (verb, not_before) = match &action {
            Action::Retry { not_before } => (Verb::Retry, *not_before),
            Action::RetryByFile => (Verb::RetryByFile, None),
            Action::Resend(resend) => (Verb::Resend, resend.not_before),
            Action::Cancel => (Verb::Cancel, None),
            Action::Dismiss => (Verb::Dismiss, None),
        };
        if verb == Verb::RetryByFile && context.clock.skew().is_some() {
            return Err(Fault::Refused(format!("{}; see `holdover status`", Wait::Clock.meaning())));
        }
        let candidates = context.state.read_current(|db| candidates(context, db, &selection, verb))??;
        if verb == Verb::Retry {
            refresh_templates(context, &candidates.templates);
        }
        let mut resender = match action {
            Action::Resend(resend) => Some(Resender::prepare(context, resend, &candidates.keys)?),
            _ => None,
        };
        let mut work = context.state.read_current(|db| {
            let mut work = Work::new(candidates.excluded, verb, not_before, selection.limit);
            let presenter = context.presenter(db);
            // A limit takes the soonest due, and so do the samples.
            let in_order = if selection.limit.is_some() { usize::MAX } else { IN_DUE_ORDER };
            let (first, rest) = candidates.keys.split_at(in_order.min(candidates.keys.len()));
            let first = first.iter().filter_map(|key| holds::listed(db, *key));
            for (person, hold) in first.chain(holds::listed_in_any_order(db, rest)) {
                work.consider(context, &presenter, &person, &hold, resender.as_mut());
            }
            work.finish(context, &presenter);
            work
        })?;
        resender.as_ref().map(Resender::check_batch).transpose()?;

        let (by, batch, rows) = (self.actor.clone(), work.preview.plan, std::mem::take(&mut work.rows));
        let approve = |what| Fact::Approved(Approved { by: by.clone(), batch, what, not_before, rows });
        let fact = match (verb, resender) {
            (Verb::Cancel, _) => Fact::Cancelled { by, holds: work.holds },
            (Verb::Dismiss, _) => Fact::Dismissed { by, holds: work.holds },
            (Verb::RetryByFile, _) => approve(ApprovalKind::File),
            (_, Some(resender)) => approve(resender.into_sending()),
            (_, None) => approve(ApprovalKind::Retry),
        };
        context
            .plans
            .keep(batch, Plan::new(self.actor.user.clone(), fact, work.preview.eligible, work.excluded));
        Ok(work.preview)
    }
}

fn candidates(
    context: &RequestContext,
    db: &Db,
    selection: &Selection,
    verb: Verb,
) -> Result<Candidates, Fault> {
    let mut query =
        HoldQuery::new(selection.campaign.as_deref(), &selection.filter, now()).map_err(Fault::Invalid)?;
    query.by_default = match verb {
        // A hold that was asked for by id is answered for, whatever its state.
        _ if !selection.ids.is_empty() => |_| true,
        Verb::Resend => |state| state.is_open() || state == HoldState::CappedAgain,
        _ => HoldState::is_open,
    };
    let mut excluded = Exclusions::default();
    let (keys, templates) = if selection.ids.is_empty() {
        context.state.holds().select(&query)
    } else {
        let (mut found, mut templates) = (BTreeSet::new(), BTreeSet::new());
        for id in &selection.ids {
            match holds::by_id(db, id) {
                Some((_, hold)) => {
                    found.insert((hold.retry_at, hold.key));
                    templates.extend(hold.template.map(|template| db.text(template.name)));
                }
                None => excluded.add(Refusal::NotFound, &Refusal::NotFound.meaning(), id.clone(), None),
            }
        }
        let keys: Vec<Key> = found.into_iter().map(|(_, key)| key).collect();
        let standing = context.state.holds().match_each(&query, &keys);
        (
            keys.into_iter().zip(standing).filter_map(|(key, (matches, _))| matches.then_some(key)).collect(),
            templates.into_iter().collect(),
        )
    };
    if keys.len() > MOST_ROWS {
        return Err(Fault::Refused(
            "that is over 1,000,000 holds; take a campaign or a filter at a time".into(),
        ));
    }
    Ok(Candidates { keys, templates, excluded })
}

/// So that what is shown, and pinned, is the template as it is now.
fn refresh_templates(context: &RequestContext, names: &[String]) {
    if names.is_empty() || !context.settings.get().graph.has_credential() {
        return;
    }
    let accounts = context.state.read_stale(|db| context.catalogue.accounts(db)).unwrap_or_default();
    let names: Vec<_> = if names.len() > NAMES_REFRESHED {
        vec![None]
    } else {
        names.iter().map(|name| Some(name.as_str())).collect()
    };
    context.catalogue.wait_at_most(REFRESH_WITHIN, async |catalogue| {
        for waba in &accounts {
            for name in &names {
                _ = catalogue.refresh(waba, *name, Age::Recent).await;
            }
        }
    });
}

/// A preview in the making.
struct Work {
    verb: Verb,
    not_before: Option<Time>,
    limit: u64,
    preview: Preview,
    excluded: Exclusions,
    rows: Vec<ApprovedRow>,
    holds: Vec<Key>,
    campaigns: BTreeSet<CampaignId>,
    /// When each row would leave, by sending number.
    departures: Vec<(Option<NumberId>, Time)>,
    /// As utility and as marketing; `None` once a row has no price.
    costs: [Option<Decimal>; 2],
    people: FxHashSet<Key>,
    warnings: Warnings,
}

impl Work {
    fn new(excluded: Exclusions, verb: Verb, not_before: Option<Time>, limit: Option<u64>) -> Self {
        Self {
            verb,
            not_before,
            limit: limit.unwrap_or(u64::MAX),
            preview: Preview {
                plan: BatchId(fastrand::u32(..).to_be_bytes()),
                eligible: 0,
                campaigns: Vec::new(),
                excluded: Vec::new(),
                samples: Vec::new(),
                max_cost: None,
                retry_cost: None,
                first_leaves_at: None,
                last_leaves_at: None,
                limit_room: None,
                warnings: Vec::new(),
            },
            excluded,
            rows: Vec::new(),
            holds: Vec::new(),
            campaigns: BTreeSet::new(),
            departures: Vec::new(),
            costs: [Some(Decimal::ZERO); 2],
            people: FxHashSet::default(),
            warnings: Warnings::default(),
        }
    }

    fn sends(&self) -> bool {
        !matches!(self.verb, Verb::Cancel | Verb::Dismiss)
    }

    fn consider(
        &mut self,
        context: &RequestContext,
        presenter: &HoldPresenter<'_>,
        person: &Person,
        hold: &Hold,
        resender: Option<&mut Resender>,
    ) {
        let wants_sample = self.preview.samples.len() < SAMPLES;
        let explained = |reason| (reason, presenter.explain(hold, reason));
        let judged =
            presenter.would_leave(hold, self.verb, self.not_before).map_err(explained).and_then(|leaves| {
                if self.preview.eligible >= self.limit {
                    return Err(explained(Refusal::OverLimit));
                }
                let content = match resender {
                    Some(resender) => resender.fill(presenter.db, person, hold)?,
                    None => RowContent {
                        revision: hold
                            .template
                            .map_or(0, |template| presenter.db.template_revision(template, hold.number)),
                        components: None,
                        shown: wants_sample.then(|| presenter.message(hold)).flatten(),
                    },
                };
                Ok((leaves, content))
            });
        let (leaves, content) = match judged {
            Ok(eligible) => eligible,
            Err((reason, explanation)) => {
                // Its call is under way, but it must not go again should Meta refuse that.
                self.holds.extend((reason == Refusal::Sending && !self.sends()).then_some(hold.key));
                return self.excluded.add(reason, &explanation, person.hold_id(hold), hold.recipient.clone());
            }
        };
        self.preview.eligible += 1;
        self.campaigns.insert(hold.campaign);
        if wants_sample {
            self.preview.samples.push(Sample {
                id: person.hold_id(hold),
                recipient: hold.recipient.clone(),
                message: content.shown,
            });
        }
        let Some(to) = eligibility::address_for(hold, self.verb).filter(|_| self.sends()) else {
            return self.holds.push(hold.key);
        };
        self.rows.push(ApprovedRow {
            message: hold.source,
            to: to.clone(),
            revision: content.revision,
            components: content.components,
        });
        self.departures.push((hold.number, leaves));
        let rates = &context.settings.get().rates;
        for (cost, category) in self.costs.iter_mut().zip([Category::Utility, Category::Marketing]) {
            *cost = cost.zip(rates.price(person.country(), category, leaves)).map(|(sum, price)| sum + price);
        }
        let again = person.holds.len() > 1 && !self.people.insert(person.holds[0].key);
        self.warnings.add(person, hold, again);
    }

    fn finish(&mut self, context: &RequestContext, presenter: &HoldPresenter<'_>) {
        let (db, sends) = (presenter.db, self.sends());
        let preview = &mut self.preview;
        preview.excluded = self.excluded.groups();
        preview.campaigns = self.campaigns.iter().map(|campaign| db.text(*campaign)).collect();
        preview.campaigns.sort();
        if !sends || preview.eligible == 0 {
            return;
        }
        let [utility, marketing] =
            self.costs.map(|cost| cost.map(|cost| context.settings.get().rates.format(cost)));
        (preview.max_cost, preview.retry_cost) =
            if self.verb == Verb::Resend { (utility, marketing) } else { (marketing, None) };
        preview.limit_room = daily_limit::room(db, presenter.now);
        if self.verb != Verb::RetryByFile {
            preview.first_leaves_at = self.departures.iter().map(|(_, at)| *at).min();
            preview.last_leaves_at = planner::last_send_at(&mut self.departures, db.policy().send_rate);
        }
        preview.warnings = self.warnings.lines(presenter, self.verb, preview);
    }
}
