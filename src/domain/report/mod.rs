//! What a campaign came to, counted in people: its reach, its cost, and what its failures point to.

mod breakdown;
mod cost;
mod diagnosis;
pub mod figure;
mod outcome;
pub mod part;
mod series;
mod summary;
#[cfg(test)]
mod tests;
mod trend;

pub use breakdown::{Breakdowns, Slice};
#[cfg(test)]
pub use cost::CostLine;
pub use diagnosis::{ENOUGH, Finding, Tone};
pub use outcome::{Outcome, Standing};
pub use series::Series;
pub use summary::{Counts, Summary, percent, share};
pub use trend::Overview;

use serde::{Deserialize, Serialize};

use super::{
    book::Book, campaign::Campaign, ids::Name, pricing::Rates, tables::Campaigns, template::Content,
    time::Time,
};
use figure::{Figure, Section};

/// Hours and slots are read for this many of a campaign's latest active days.
const DAYS_IN_DETAIL: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    /// Worst first.
    pub diagnosis: Vec<Finding>,
    pub by: Breakdowns,
    pub over_time: Series,
    pub retries_due: Series,
    pub as_of: Time,
}

impl Report {
    /// `is_transactional` says whether a template's text reads as utility.
    pub fn read(
        book: &Book,
        rates: &Rates,
        name: Name,
        now: Time,
        is_transactional: &dyn Fn(&Content) -> bool,
    ) -> Self {
        let summary = Summary::read(book, rates, name);
        let mut figures = [Section::Detail, Section::Traits].map(|it| figure::read(book, name, it)).concat();
        let began = figure::read(book, name, Section::Summary);
        let days = figures.iter().chain(&began).filter_map(|(figure, _)| match figure {
            Figure::OnDay(day, _) | Figure::BeganOn(day) => Some(*day),
            _ => None,
        });
        let days: std::collections::BTreeSet<Time> = days.collect();
        for day in days.iter().rev().take(DAYS_IN_DETAIL) {
            figures.extend(figure::read(book, name, Section::Day(*day)));
        }
        let retries_due = Series::due(&figures, now);
        let case = diagnosis::Case {
            book,
            summary: &summary,
            figures: &figures,
            retries_due: &retries_due,
            last_active: days.last().copied().unwrap_or_default(),
            now,
            is_transactional,
        };
        Self {
            diagnosis: case.findings(),
            by: Breakdowns::of(book, &summary, &figures, &book.policy().timezone.0),
            over_time: Series::deliveries(&figures),
            retries_due,
            summary,
            as_of: now,
        }
    }
}

/// The campaign of this name, or what to ask for instead.
pub fn find(book: &Book, text: &str) -> Result<Name, String> {
    let name = Name::of(text.trim());
    let now_called = Campaign::resolve(book, name, Time::EPOCH);
    if now_called != name {
        let other = book.text(now_called);
        Err(format!("{text:?} was renamed or merged into {other:?}; ask for that."))
    } else if book.get::<Campaigns>(&name).is_some() || !figure::read(book, name, Section::Summary).is_empty()
    {
        Ok(name)
    } else {
        Err(format!("there is no campaign named {text:?}; `holdover campaign list` shows them all."))
    }
}
