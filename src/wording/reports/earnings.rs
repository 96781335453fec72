//! What a campaign's retries cost and earned, as figures for scripts and as sentences.

use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        records::Arm,
        reports::earnings::{Earnings, Estimate, Lift, WaitVerdict},
        types::rates::money,
    },
    text::{count, counted},
    wording::recovery::whole_percent,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EarningsSummary {
    pub retried: u64,
    pub retry_cost: f64,
    pub revenue: f64,
    pub retry_orders: u64,
    pub retry_revenue: f64,
    /// Orders with no amount, or with one in another currency. No revenue includes them.
    pub orders_not_in_revenue: u64,
    pub holdout: Option<HoldoutSummary>,
    /// The retries of a comparison of waits that have an outcome.
    pub waits: Vec<WaitSummary>,
    /// The first sums the retries up, and the others say what can be concluded.
    pub retry_lines: Vec<String>,
}

/// The people who were kept back, what they bought, and what the retry added among the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldoutSummary {
    pub people: u64,
    pub orders: u64,
    pub revenue: f64,
    pub extra_orders: Option<Estimate>,
    pub extra_revenue: Option<Estimate>,
    /// Chance is unlikely to explain the difference.
    pub is_clear: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitSummary {
    pub hours: u16,
    pub retried: u64,
    pub recovered: u64,
}

fn number(amount: Decimal) -> f64 {
    amount.to_f64().unwrap_or_default()
}

impl EarningsSummary {
    pub fn of(earnings: &Earnings, currency: &str) -> Self {
        let lift = earnings.lift();
        let holdout = earnings.arms.get(&Arm::HeldOut).map(|(people, sales)| HoldoutSummary {
            people: *people,
            orders: sales.orders,
            revenue: number(sales.revenue),
            extra_orders: lift.map(|lift| lift.orders),
            extra_revenue: lift.map(|lift| lift.revenue),
            is_clear: lift.is_some_and(|lift| lift.is_clear),
        });
        let lines = [
            lead(earnings, currency),
            holdout.as_ref().map(|it| of_holdout(it.people, lift, currency)),
            of_waits(earnings),
        ];
        let waits = earnings.waits.iter().map(|(&hours, rate)| WaitSummary {
            hours,
            retried: rate.tries,
            recovered: rate.successes,
        });
        Self {
            retried: earnings.retries.tries,
            retry_cost: number(earnings.retry_cost),
            revenue: number(earnings.sales.revenue),
            retry_orders: earnings.retry_sales.orders,
            retry_revenue: number(earnings.retry_sales.revenue),
            orders_not_in_revenue: earnings.sales.uncounted,
            waits: waits.collect(),
            retry_lines: lines.into_iter().flatten().collect(),
            holdout,
        }
    }
}

fn lead(
    Earnings { retries, awaited, retry_cost, retry_sales, sales, .. }: &Earnings,
    currency: &str,
) -> Option<String> {
    let rate = match awaited {
        0 => whole_percent(retries.share()),
        _ => format!("{} with no outcome yet", count(*awaited)),
    };
    let mut line = format!(
        "Retried {}, delivered {} ({rate}), cost {}",
        count(retries.tries),
        count(retries.successes),
        money(currency, *retry_cost)
    );
    if sales.orders > 0 {
        line += &format!(", then {}", counted(retry_sales.orders, "order", "orders"));
    }
    if retry_sales.orders > retry_sales.uncounted {
        line += &format!(" worth {}", money(currency, retry_sales.revenue));
    }
    if (1..retry_sales.orders).contains(&retry_sales.uncounted) {
        line += &format!(", not counting {} with no amount in {currency}", count(retry_sales.uncounted));
    }
    (retries.tries > 0).then(|| line + ".")
}

fn of_holdout(people: u64, lift: Option<Lift>, currency: &str) -> String {
    let kept_back = format!("{} kept back at random", counted(people, "person was", "people were"));
    let Some(Lift { orders, revenue, is_clear }) = lift else {
        return format!("{kept_back}. There are too few orders so far to tell whether the retry added any.");
    };
    let amount = |amount: f64| money(currency, Decimal::from_f64_retain(amount.round()).unwrap_or_default());
    let figures = format!(
        "{:+.0} orders (likely {:+.0} to {:+.0}) and {} of revenue (likely {} to {})",
        orders.estimate,
        orders.low,
        orders.high,
        amount(revenue.estimate),
        amount(revenue.low),
        amount(revenue.high)
    );
    if is_clear {
        format!("{kept_back}. Compared with them, the retry made a difference of {figures}.")
    } else {
        format!(
            "{kept_back}. It cannot be told whether the retry added orders: the difference of {figures} could be chance."
        )
    }
}

fn of_waits(earnings: &Earnings) -> Option<String> {
    let verdict = match earnings.wait_verdict()? {
        WaitVerdict::Better(hours) => format!("{hours} h did better, by more than chance explains"),
        WaitVerdict::TooFew(more) => {
            format!("That could be chance; it would take about {} more people to tell", count(more))
        }
        WaitVerdict::NoDifference => "Neither wait did clearly better".into(),
    };
    let each = earnings.waits.iter().map(|(hours, rate)| {
        format!("{} of {} after {hours} h", whole_percent(rate.share()), count(rate.tries))
    });
    Some(format!(
        "In the random comparison of waits, the retry delivered {}. {verdict}.",
        each.collect::<Vec<_>>().join(" and ")
    ))
}
