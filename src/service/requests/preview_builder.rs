//! Sorting holds into those that an action takes and those that it leaves out.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use rustc_hash::FxHashSet;

use super::{
    exclusions::{ExclusionCause, Exclusions},
    plans::FrozenPlan,
    resend::Resender,
    retry_choice::{Lot, RetryChoice},
    row_content::RowContent,
};
use crate::{
    domain::{
        apply::APPROVAL_PART,
        records::{
            Actor, ApprovalKind, Approved, ApprovedRow, Arm, Content, Fact, Hold, Person, Refusal, Wait,
        },
        rules::{
            daily_limit,
            eligibility::{self, Verb},
            planner, sending_hours, wait_24h,
        },
        types::{BatchId, CampaignId, Category, Country, Key, Micros, NumberId, Rates, Time},
    },
    protocol::{
        Fault,
        decide::{CountryDeparture, PlanFacts, Preview, Sample, StandingFacts},
    },
    service::{
        requests::preview_builder::daily_limit::DailyRoom,
        views::{hold::HoldPresenter, warnings::Warnings},
    },
    text::counted,
};

const SAMPLES: usize = 3;

/// What is asked for.
#[derive(Clone, Copy)]
pub struct PreviewTerms {
    pub verb: Verb,
    pub not_before: Option<Time>,
    pub limit: Option<u64>,
    /// A dismissal takes in the holds whose messages have no outcome yet.
    pub gives_up: bool,
}

/// A hold that the action takes.
struct EligibleRow {
    leaves_at: Time,
    content: RowContent,
    lot: Lot,
    /// The most that it can cost as marketing.
    price: Option<Micros>,
}

/// A preview in the making, with the fact that its commit would record.
pub struct PreviewBuilder<'a> {
    presenter: HoldPresenter<'a>,
    rates: &'a Rates,
    terms: PreviewTerms,
    /// This is present only for a re-send.
    resender: Option<Resender>,
    /// This is present only for a retry or a retry file.
    choice: Option<RetryChoice>,
    /// The standing approvals that a cancellation ends.
    pub ends_standing: Vec<BatchId>,
    daily_room: DailyRoom,
    eligible: u64,
    excluded: Exclusions,
    samples: Vec<Sample>,
    campaigns: BTreeSet<CampaignId>,
    /// The rows of an approval.
    to_send: Vec<ApprovedRow>,
    /// The holds of a cancellation or a dismissal.
    to_stop: Vec<Key>,
    /// How many of those were sent, and have no outcome.
    given_up: u64,
    /// When each row would leave, by sending number.
    departures: Vec<(Option<NumberId>, Time)>,
    countries: BTreeMap<Country, CountryDeparture>,
    /// These leave out the rows that have no price.
    utility_cost: Decimal,
    marketing_cost: Decimal,
    unpriced: u64,
    /// The people with several holds who are in the batch, each by their first hold.
    people: FxHashSet<Key>,
    warnings: Warnings,
}

impl<'a> PreviewBuilder<'a> {
    pub fn new(
        presenter: HoldPresenter<'a>,
        rates: &'a Rates,
        terms: PreviewTerms,
        excluded: Exclusions,
    ) -> Self {
        Self {
            daily_room: DailyRoom::at(presenter.now),
            presenter,
            rates,
            terms,
            resender: None,
            choice: None,
            ends_standing: Vec::new(),
            excluded,
            eligible: 0,
            samples: Vec::new(),
            campaigns: BTreeSet::new(),
            to_send: Vec::new(),
            to_stop: Vec::new(),
            given_up: 0,
            departures: Vec::new(),
            countries: BTreeMap::new(),
            utility_cost: Decimal::ZERO,
            marketing_cost: Decimal::ZERO,
            unpriced: 0,
            people: FxHashSet::default(),
            warnings: Warnings::default(),
        }
    }

    pub fn resending(self, resender: Resender) -> Self {
        Self { resender: Some(resender), ..self }
    }

    pub fn choosing(self, choice: RetryChoice) -> Self {
        Self { choice: Some(choice), ..self }
    }

    pub fn into_rows(self) -> Vec<ApprovedRow> {
        self.to_send
    }

    /// Takes the hold in, or lists it as left out.
    pub fn consider(&mut self, person: &Person, hold: &Hold) {
        match self.judge(person, hold) {
            Ok(row) => self.include(person, hold, row),
            Err(cause) => self.exclude(person, hold, cause),
        }
    }

    fn judge(&mut self, person: &Person, hold: &Hold) -> Result<EligibleRow, ExclusionCause> {
        let presenter = &self.presenter;
        if self.terms.gives_up && eligibility::can_be_given_up(hold) {
            self.given_up += 1;
            return Ok(EligibleRow {
                leaves_at: presenter.now,
                content: RowContent::default(),
                lot: Lot::default(),
                price: None,
            });
        }
        let explained = |reason| ExclusionCause::new(reason, presenter.explain(hold, reason));
        let leaves_at =
            presenter.would_leave(hold, self.terms.verb, self.terms.not_before).map_err(explained)?;
        if let Some(choice) = &self.choice {
            choice.check(presenter.db, person, hold, self.terms.verb)?;
        }
        if self.terms.limit.is_some_and(|limit| self.eligible >= limit) {
            return Err(explained(Refusal::OverLimit));
        }
        let verb = self.terms.verb;
        // The rows of a file cannot wait for room, as other approved rows do.
        if verb == Verb::RetryByFile && self.daily_room.left(presenter.db, hold.number) == Some(0) {
            return Err(explained(Wait::DailyLimit.into()));
        }
        let content = match &mut self.resender {
            Some(resender) => resender.fill(presenter.db, person, hold, presenter.now)?,
            None if verb.sends() => RowContent::of_retry(presenter.db, hold, verb)?,
            None => RowContent::default(),
        };
        eligibility::link_lasts(content.link_expires_at, leaves_at)?;
        let list_price = self.rates.price(person.country(), Category::Marketing, leaves_at);
        let Some(choice) = &mut self.choice else {
            return Ok(EligibleRow {
                leaves_at,
                content,
                lot: Lot::default(),
                price: list_price.and_then(Micros::of),
            });
        };
        let price = choice.price(list_price);
        let lot = choice.take(person, hold, price, leaves_at)?;
        let leaves_at = lot.wait_hours.map_or(leaves_at, |hours| {
            sending_hours::next_allowed(
                presenter.db,
                hold.locality,
                leaves_at.max(wait_24h::after_hours(person, hours)),
            )
        });
        Ok(EligibleRow { leaves_at, content, lot, price })
    }

    fn exclude(&mut self, person: &Person, hold: &Hold, cause: ExclusionCause) {
        // A call that is under way cannot be stopped, so the hold is shown as left out. It is still
        // recorded with the others, so that it does not go again should Meta refuse that call.
        if cause.reason == Refusal::Sending && !self.terms.verb.sends() {
            self.to_stop.push(hold.key);
        }
        self.excluded.add(cause, person.hold_id(hold), hold.recipient.clone());
    }

    fn include(
        &mut self,
        person: &Person,
        hold: &Hold,
        EligibleRow { leaves_at, content, lot, price }: EligibleRow,
    ) {
        if !self.terms.verb.sends() {
            self.to_stop.push(hold.key);
            return self.show(person, hold, None, leaves_at);
        }
        let Some(to) = eligibility::address_for(hold, self.terms.verb) else { return };
        let row = ApprovedRow {
            message: hold.source,
            to: to.clone(),
            revision: content.revision,
            components: content.components,
            shown: content.shown,
            link_expires_at: content.link_expires_at,
            judged_utility: content.judged_utility,
            price: None,
            arm: None,
            wait_hours: None,
        };
        self.to_send.push(match &self.choice {
            Some(choice) => choice.mark(row, lot, price),
            None => row,
        });
        if lot.arm != Some(Arm::HeldOut) {
            self.show(person, hold, content.message, leaves_at);
            self.add_departure(person, hold, leaves_at, price);
        }
    }

    /// Counts an eligible hold, and takes it as a sample if it is among the first.
    fn show(&mut self, person: &Person, hold: &Hold, message: Option<Content>, leaves_at: Time) {
        self.eligible += 1;
        self.campaigns.insert(hold.campaign);
        if self.samples.len() < SAMPLES {
            self.samples.push(Sample {
                id: person.hold_id(hold),
                recipient: hold.recipient.clone(),
                message: message.or_else(|| self.presenter.message(hold)),
                why: self.choice.as_ref().and_then(|choice| choice.why(person, hold, leaves_at)),
            });
        }
    }

    fn add_departure(&mut self, person: &Person, hold: &Hold, leaves_at: Time, price: Option<Micros>) {
        self.daily_room.take_one(self.presenter.db, hold.number);
        self.departures.push((hold.number, leaves_at));
        let country = hold.locality.country;
        let first = CountryDeparture { country, rows: 0, first_leaves_at: leaves_at };
        let by_country = self.countries.entry(country).or_insert(first);
        by_country.rows += 1;
        by_country.first_leaves_at = by_country.first_leaves_at.min(leaves_at);
        let as_utility = self.rates.price(person.country(), Category::Utility, leaves_at);
        self.utility_cost += as_utility.unwrap_or_default();
        self.marketing_cost += price.unwrap_or_default().amount();
        self.unpriced +=
            u64::from(if self.terms.verb == Verb::Resend { as_utility.is_none() } else { price.is_none() });
        let again = person.holds.len() > 1 && !self.people.insert(person.holds[0].key);
        self.warnings.add(self.presenter.db, person, hold, again);
    }

    /// Returns what to show, and the plan to keep for the commit.
    pub fn finish(
        mut self,
        actor: &Actor,
        standing: Option<StandingFacts>,
    ) -> Result<(Preview, FrozenPlan), Fault> {
        if let Some(resender) = &self.resender {
            resender.check_batch()?;
        }
        let mut preview = self.preview();
        if standing.is_some() {
            // Its rows are approved as they fall due, and those shown are only the ones that there are so far.
            self.to_send.clear();
        }
        preview.plan_facts.standing = standing;
        let by = actor.clone();
        let approval = |what| {
            let rows = self.to_send;
            let approved = Approved {
                by: actor.clone(),
                batch: preview.plan,
                what,
                not_before: self.terms.not_before,
                terms: Box::new(self.choice.map(|choice| choice.terms).unwrap_or_default()),
                rows,
            };
            if approved.rows.len() > APPROVAL_PART {
                Fact::ApprovedInSteps(approved)
            } else {
                Fact::Approved(approved)
            }
        };
        let fact = match (self.terms.verb, self.resender) {
            (Verb::Cancel, _) => Fact::Cancelled { by, holds: self.to_stop, standing: self.ends_standing },
            (Verb::Dismiss, _) if self.given_up > 0 => Fact::GivenUp { by, holds: self.to_stop },
            (Verb::Dismiss, _) => Fact::Dismissed { by, holds: self.to_stop },
            (Verb::RetryByFile, _) => approval(ApprovalKind::File),
            (Verb::Retry | Verb::Resend, Some(resender)) => approval(resender.into_approval_kind()),
            (Verb::Retry | Verb::Resend, None) => approval(ApprovalKind::Retry),
        };
        let plan = FrozenPlan::new(actor.user.clone(), fact, self.eligible, self.excluded);
        Ok((preview, plan))
    }

    fn preview(&mut self) -> Preview {
        let db = self.presenter.db;
        let mut campaigns: Vec<String> = self.campaigns.iter().map(|campaign| db.text(*campaign)).collect();
        campaigns.sort();
        let mut preview = Preview {
            plan: BatchId(fastrand::u32(..).to_be_bytes()),
            eligible: self.eligible,
            campaigns,
            excluded: self.excluded.groups(),
            samples: std::mem::take(&mut self.samples),
            max_cost: None,
            retry_cost: None,
            first_leaves_at: None,
            last_leaves_at: None,
            countries: Vec::new(),
            limit_room: None,
            warnings: Vec::new(),
            plan_facts: PlanFacts {
                unpriced: self.unpriced,
                ends_standing: self.ends_standing.len() as u64,
                ..self.choice.as_ref().map(|choice| choice.facts(self.rates)).unwrap_or_default()
            },
        };
        if self.given_up > 0 {
            let holds = counted(self.given_up, "hold was", "holds were");
            preview.warnings.push(format!("{holds} sent, with no outcome yet. Those attempts stay spent, and a late delivery still counts."));
        }
        if !self.terms.verb.sends() || self.eligible == 0 {
            return preview;
        }
        let format = |cost: Decimal| Some(self.rates.format(cost));
        if self.terms.verb == Verb::Resend {
            preview.max_cost = format(self.utility_cost);
            preview.retry_cost = format(self.marketing_cost);
        } else {
            preview.max_cost = format(self.marketing_cost);
        }
        preview.limit_room = self.daily_room.least_at_first();
        if self.terms.verb != Verb::RetryByFile {
            preview.first_leaves_at = self.departures.iter().map(|(_, at)| *at).min();
            preview.last_leaves_at = planner::last_send_at(&mut self.departures, db.policy().send_rate);
            preview.countries = self.countries.values().cloned().collect();
            preview.countries.sort_by_key(|it| it.first_leaves_at);
        }
        preview.warnings = self.warnings.lines(&self.presenter, self.terms.verb, &preview);
        preview.warnings.extend(self.resender.iter().flat_map(Resender::warnings));
        preview
    }
}
