//! A campaign's headline figures: enough to list it, and to compare it with others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{OutcomeClass, cost::Cost};
use crate::domain::{
    db::Db,
    records::{Figure, FigureSection, Outcome, PersonResult, UNREGISTERED},
    reports::counters,
    types::{CampaignId, Rates, Time, Zone},
};

/// People, by what became of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub sent: u64,
    /// By the business's own message.
    pub delivered: u64,
    pub read: u64,
    /// It stays the same when a retry recovers some of them.
    pub capped: u64,
    pub undeliverable: u64,
    pub recovered: u64,
    pub reached: u64,
    pub held: u64,
    /// With no outcome yet.
    pub awaited: u64,
}

impl Counts {
    pub(super) fn add(&mut self, result: PersonResult, people: u64) {
        let when = |applies: bool| if applies { people } else { 0 };
        self.sent += people;
        self.delivered += when(result.outcome == Outcome::Delivered);
        self.read += when(result.read);
        self.capped += when(result.capped);
        self.undeliverable += when(result.outcome == Outcome::Undeliverable);
        self.recovered += when(result.outcome == Outcome::Recovered);
        self.reached += when(result.outcome.is_reach());
        self.held += when(result.outcome == Outcome::Held);
        self.awaited += when(result.outcome.is_awaited());
    }

    /// People whose first try failed, for any reason.
    pub fn failed(&self) -> u64 {
        self.sent - self.delivered - self.awaited
    }
}

/// Percentages, each absent where the figures cannot give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    pub reached_of_sent: Option<f64>,
    pub delivered_of_sent: Option<f64>,
    pub capped_of_sent: Option<f64>,
    pub capped_of_failures: Option<f64>,
    pub recovered_of_capped: Option<f64>,
    pub read_of_reached: Option<f64>,
}

/// A percentage, to one decimal. Only none is 0, and only all is 100.
pub fn share(part: u64, whole: u64) -> Option<f64> {
    let tenths = (part * 1000 + whole / 2).checked_div(whole)?;
    Some(if part == 0 || part >= whole { tenths } else { tenths.clamp(1, 999) } as f64 / 10.0)
}

/// Writes a share as `90%`, `11.7%`, or a dash.
pub fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "-".into(), |share| format!("{share}%"))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub group: String,
    pub label: String,
    pub code: Option<u32>,
    pub standing: OutcomeClass,
    pub people: u64,
    /// Of the audience.
    pub percent: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CampaignSummary {
    pub campaign: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub resent: u64,
    pub replied: u64,
    pub opted_out_after: u64,
    pub orders: u64,
    #[serde(flatten)]
    pub cost: Cost,
    /// What the groups add up to: `sent`, or the stated audience size where that is larger.
    pub audience: u64,
    pub groups: Vec<Group>,
    pub percent: Shares,
    /// Only its failures were imported, so its deliveries are unknown.
    pub failures_only: bool,
    /// To the quarter of an hour; to the day once retention has dropped its messages.
    pub began_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub timezone: Option<Zone>,
    pub note: String,
    pub audience_size: Option<u64>,
}

impl CampaignSummary {
    pub fn read(db: &Db, rates: &Rates, name: CampaignId) -> Self {
        let settings = db.campaign(name);
        let mut summary = Self {
            campaign: db.text(name),
            ends_at: settings.ends_at,
            timezone: settings.zone,
            note: settings.note,
            audience_size: settings.audience_size,
            ..Self::default()
        };
        let (mut outcomes, mut charges, mut days) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (figure, count) in counters::read(db, name, FigureSection::Summary) {
            match figure {
                Figure::People(result, response) => {
                    summary.counts.add(result, count);
                    summary.resent += u64::from(response.resent) * count;
                    summary.replied += u64::from(response.replied) * count;
                    summary.opted_out_after += u64::from(response.opted_out) * count;
                    *outcomes.entry(result.outcome).or_default() += count;
                }
                Figure::BeganOn(day) => days.push(day),
                Figure::Charged(charge) => charges.push((charge, count)),
                Figure::Orders => summary.orders += count,
                _ => {}
            }
        }
        let counts = summary.counts;
        summary.cost = Cost::of(&charges, rates);
        summary.began_at = days.into_iter().min().map(|day| first_send_on(db, name, day));
        summary.audience = counts.sent.max(settings.audience_size.unwrap_or(0));
        // A list of failures may also be imported into a campaign that webhooks told of in full.
        summary.failures_only = settings.failures_only == Some(true) && counts.failed() * 2 > counts.sent;
        summary.percent = summary.shares();
        summary.groups = summary.grouped(outcomes);
        summary
    }

    /// How many were sent to, where that is known.
    pub fn base(&self) -> Option<u64> {
        if self.failures_only { self.audience_size.map(|_| self.audience) } else { Some(self.counts.sent) }
    }

    pub fn is_unregistered(&self) -> bool {
        self.campaign == UNREGISTERED
    }

    /// How many are in the group of this failure.
    pub fn failed_with(&self, code: u32) -> u64 {
        self.groups.iter().filter(|group| group.code == Some(code)).map(|group| group.people).sum()
    }

    pub fn people_in(&self, outcome: Outcome) -> u64 {
        self.groups.iter().filter(|group| group.group == outcome.name()).map(|group| group.people).sum()
    }

    fn shares(&self) -> Shares {
        let (Some(base), counts) = (self.base(), self.counts) else { return Shares::default() };
        let of_deliveries = |part, whole| share(part, whole).filter(|_| !self.failures_only);
        Shares {
            reached_of_sent: of_deliveries(counts.reached, base),
            delivered_of_sent: of_deliveries(counts.delivered, base),
            capped_of_sent: share(counts.capped, base),
            capped_of_failures: share(counts.capped, counts.failed()),
            recovered_of_capped: share(counts.recovered.min(counts.capped), counts.capped),
            read_of_reached: of_deliveries(counts.read, counts.reached),
        }
    }

    fn grouped(&self, outcomes: BTreeMap<Outcome, u64>) -> Vec<Group> {
        let group = |name: &str, label: &str, standing, people| Group {
            group: name.into(),
            label: label.into(),
            code: None,
            standing,
            people,
            percent: self.base().and_then(|_| share(people, self.audience)),
        };
        let known = outcomes.into_iter().map(|(outcome, people)| Group {
            code: if let Outcome::Failed(code) = outcome { Some(code) } else { None },
            ..group(outcome.name(), &outcome.label(), outcome.standing(), people)
        });
        let label = if self.failures_only { "Not in the list of failures" } else { "No send seen" };
        let unseen = group("not_seen", label, OutcomeClass::Other, self.audience - self.counts.sent);
        known.chain((unseen.people > 0).then_some(unseen)).collect()
    }
}

fn first_send_on(db: &Db, name: CampaignId, day: Time) -> Time {
    let began = |(figure, _)| if let Figure::BeganIn(at, _) = figure { Some(at) } else { None };
    counters::read(db, name, FigureSection::Day(day)).into_iter().filter_map(began).min().unwrap_or(day)
}
