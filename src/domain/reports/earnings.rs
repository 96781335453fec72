//! What a campaign's retries cost and earned, and what its holdout and its comparison of waits showed.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::{CostEstimate, counters};
use crate::domain::{
    db::Db,
    records::{Arm, BatchStage, Figure, FigureSection},
    types::{CampaignId, Money, Rate, Rates, Z_90, z_beyond},
};

/// With fewer orders than this on both sides together, a holdout says nothing.
const FEWEST_ORDERS: u64 = 10;
/// Where there is no real effect, one is claimed at most this often, in either direction.
const FALSE_CLAIMS: f64 = 0.04;
/// A comparison of waits is sized to find at least this gap.
const SMALLEST_GAP: f64 = 0.05;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Earnings {
    /// How many retries left, and how many of them were delivered.
    pub retries: Rate,
    /// How many of those have no outcome yet.
    pub awaited: u64,
    pub retry_cost: Decimal,
    pub sales: Sales,
    /// The part of `sales` that followed a delivered retry.
    pub retry_sales: Sales,
    /// The people and the orders of each side of the holdout.
    pub arms: BTreeMap<Arm, (u64, Sales)>,
    /// The retries that have an outcome, by the wait that they were drawn for.
    pub waits: BTreeMap<u16, Rate>,
}

/// Some orders. Only those in the account's own currency are added up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sales {
    pub orders: u64,
    pub revenue: Decimal,
    /// How many have no amount, or one in another currency.
    pub uncounted: u64,
    sum_of_squares: f64,
}

impl Sales {
    fn add(&mut self, total: Option<Money>, orders: u64, currency: &str) {
        self.orders += orders;
        let Some(amount) = total.and_then(|total| total.amount_in(currency)) else {
            self.uncounted += orders;
            return;
        };
        self.revenue = self.revenue.saturating_add(amount.saturating_mul(orders.into()));
        self.sum_of_squares += float(amount).powi(2) * orders as f64;
    }
}

fn float(amount: Decimal) -> f64 {
    amount.to_f64().unwrap_or_default()
}

/// An estimate with its 90% interval.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Estimate {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// What the retried side bought beyond what it would have without the retry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lift {
    pub orders: Estimate,
    pub revenue: Estimate,
    /// Chance is unlikely to explain the difference in orders.
    pub is_clear: bool,
}

/// What a comparison of two waits showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitVerdict {
    Better(u16),
    /// It would take about this many more people.
    TooFew(u64),
    NoDifference,
}

impl Earnings {
    /// `summary` is the campaign's section of that name.
    pub fn read(db: &Db, rates: &Rates, campaign: CampaignId, summary: &[(Figure, u64)]) -> Self {
        let has_sales =
            summary.iter().any(|(figure, _)| matches!(figure, Figure::Orders | Figure::Assigned(_)));
        let sales = if has_sales { counters::read(db, campaign, FigureSection::Sales) } else { Vec::new() };
        Self::of(summary.iter().copied().chain(sales), rates)
    }

    pub fn of(figures: impl Iterator<Item = (Figure, u64)>, rates: &Rates) -> Self {
        let mut earnings = Self::default();
        let mut charges = Vec::new();
        for (figure, count) in figures {
            match figure {
                Figure::Retried { wait_hours, stage } => {
                    let is_delivered = stage == BatchStage::Delivered;
                    earnings.retries.add(is_delivered, count);
                    earnings.awaited += if stage == BatchStage::InFlight { count } else { 0 };
                    if let Some(hours) = wait_hours.filter(|_| stage != BatchStage::InFlight) {
                        earnings.waits.entry(hours).or_default().add(is_delivered, count);
                    }
                }
                Figure::RetryCharged(charge) => charges.push((charge, count)),
                Figure::Sale { total, after_retry } => {
                    earnings.sales.add(total, count, rates.currency());
                    if after_retry {
                        earnings.retry_sales.add(total, count, rates.currency());
                    }
                }
                Figure::Assigned(arm) => earnings.arms.entry(arm).or_default().0 += count,
                Figure::ArmSale(arm, total) => {
                    earnings.arms.entry(arm).or_default().1.add(total, count, rates.currency());
                }
                _ => {}
            }
        }
        Self { retry_cost: CostEstimate::of(&charges, rates).total, ..earnings }
    }

    /// Compares the sides of the holdout, unless there are too few orders. Orders are taken to come independently.
    pub fn lift(&self) -> Option<Lift> {
        let &(retried_people, retried) = self.arms.get(&Arm::Retried)?;
        let &(held_people, held) = self.arms.get(&Arm::HeldOut)?;
        if retried.orders + held.orders < FEWEST_ORDERS || held_people == 0 {
            return None;
        }
        let scale = retried_people as f64 / held_people as f64;
        // A small side may have had no order by luck, so the noise is judged from both sides together.
        let with_noise = |of_retried: f64, of_held: f64, squares: f64| {
            (of_retried - scale * of_held, (scale * squares).sqrt())
        };
        let (orders, noise) =
            with_noise(retried.orders as f64, held.orders as f64, (retried.orders + held.orders) as f64);
        let revenue = with_noise(
            float(retried.revenue),
            float(held.revenue),
            retried.sum_of_squares + held.sum_of_squares,
        );
        let interval = |(estimate, noise): (f64, f64)| Estimate {
            estimate,
            low: estimate - Z_90 * noise,
            high: estimate + Z_90 * noise,
        };
        Some(Lift {
            orders: interval((orders, noise)),
            revenue: interval(revenue),
            is_clear: orders.abs() > z_beyond(FALSE_CLAIMS / 2.0) * noise,
        })
    }

    /// Compares the shortest wait with the longest.
    pub fn wait_verdict(&self) -> Option<WaitVerdict> {
        let ((&short, &first), (&long, &second)) =
            (self.waits.first_key_value()?, self.waits.last_key_value()?);
        if short == long {
            return None;
        }
        let both = Rate { successes: first.successes + second.successes, tries: first.tries + second.tries };
        let needed = 2 * both.tries_to_find((first.share() - second.share()).abs().max(SMALLEST_GAP));
        Some(if first.beats(second, FALSE_CLAIMS / 2.0) {
            WaitVerdict::Better(short)
        } else if second.beats(first, FALSE_CLAIMS / 2.0) {
            WaitVerdict::Better(long)
        } else if needed > both.tries {
            WaitVerdict::TooFew(needed - both.tries)
        } else {
            WaitVerdict::NoDifference
        })
    }
}
