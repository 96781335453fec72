//! A report's figures as people read them, the same in the console, the command and the web page.

use jiff::tz::TimeZone;
use rust_decimal::Decimal;

use crate::{
    domain::{records::Outcome, reports::share, types::rates::money},
    protocol::report::DistinctPeople,
    text::{count, counted, percent},
    wording::reports::price_in_words,
    wording::reports::{BreakdownRow, CampaignSummary},
};

/// The headings of [`summary_cells`].
pub const SUMMARY_COLUMNS: [&str; 10] =
    ["Campaign", "Sent", "Reached", "Reach", "Capped", "Cap rate", "Recovered", "Held", "Read rate", "Cost"];

/// The headings of [`cost_rows`].
pub const COST_COLUMNS: [&str; 4] = ["Market", "Messages", "Rate", "Amount"];

/// A campaign can have hundreds of cost lines, so only this many are listed.
const COST_LINES_SHOWN: usize = 12;

/// One stage of the funnel from sending to replying.
pub struct FunnelStage {
    pub label: &'static str,
    pub people: u64,
    /// The share of the people who were sent to.
    pub percent: Option<f64>,
}

/// One of a report's main figures.
pub struct KeyFigure {
    pub label: &'static str,
    pub value: String,
    /// Puts the value in proportion, as in `11.7% of sent`. It may be empty.
    pub remark: String,
}

impl KeyFigure {
    fn count(label: &'static str, number: u64) -> Self {
        Self { label, value: count(number), remark: String::new() }
    }

    fn if_known(label: &'static str, number: u64, is_known: bool) -> Self {
        if is_known {
            Self::count(label, number)
        } else {
            Self { label, value: "-".into(), remark: "not in this file".into() }
        }
    }

    /// Adds the figure's share of `whole` to the remark, if the share is known.
    fn with_share(mut self, share: Option<f64>, whole: &str) -> Self {
        if share.is_some() {
            if !self.remark.is_empty() {
                self.remark += ", ";
            }
            self.remark += &format!("{} of {whole}", percent(share));
        }
        self
    }
}

/// Sums a campaign up in one line.
pub fn headline(summary: &CampaignSummary) -> String {
    let counts = summary.counts;
    let people = counted(counts.sent, "person", "people");
    if counts.sent == 0 {
        "Nothing sent yet".into()
    } else if summary.failures_only {
        format!("{people} in the list of failures; {} recovered", count(counts.recovered))
    } else {
        let reach = percent(summary.percent.reached_of_sent);
        match (counts.reached, summary.people_with(Outcome::ReachedByUtility)) {
            (reached, 0) => format!("Reached {} of {people} ({reach})", count(reached)),
            (0, by_utility) => {
                format!("Reached {} of {people}, all with a utility message instead", count(by_utility))
            }
            (reached, by_utility) => {
                format!(
                    "Reached {} of {people} ({reach}), and {} more with a utility message",
                    count(reached),
                    count(by_utility)
                )
            }
        }
    }
}

/// Says when the campaign began and when its offer ends, as far as they are known.
pub fn dates(summary: &CampaignSummary, zone: &TimeZone) -> Option<String> {
    let mut sentences = Vec::new();
    if let Some(began_at) = summary.began_at {
        sentences.push(format!("Began about {}.", began_at.local(zone)));
    }
    if let Some(ends_at) = summary.ends_at {
        sentences.push(format!("Offer's end: {}.", ends_at.local(zone)));
    }
    if sentences.is_empty() { None } else { Some(sentences.join(" ")) }
}

/// Returns what a reader must know before trusting the figures.
pub fn caveat(summary: &CampaignSummary) -> Option<&'static str> {
    if summary.is_unregistered() {
        Some(
            "These are statuses with no registered send, of any campaign. \
             Post your sends to the gateway's /sends to sort them and to retry them.",
        )
    } else if summary.sent_to().is_none() {
        Some(
            "Only failures were imported, so there are no percentages. \
             Give the number sent to with `holdover campaign set NAME --audience-size N`.",
        )
    } else if summary.failures_only {
        Some("Only failures were imported, so deliveries and reads are unknown.")
    } else {
        None
    }
}

/// Returns the paragraphs that go under the headline: what the retries came to, the dates, the campaign's note and the caveat.
pub fn introduction(summary: &CampaignSummary, zone: &TimeZone) -> Vec<String> {
    let mut paragraphs = summary.earnings.retry_lines.clone();
    let capped_again = summary.people_with(Outcome::CappedAgain);
    if capped_again > 0 {
        paragraphs.push(format!(
            "{} capped twice. Rest them from marketing for a week, or reach them another way. \
             List them with `holdover export --cohort capped_again`.",
            counted(capped_again, "person was", "people were")
        ));
    }
    if let Some(dates) = dates(summary, zone) {
        paragraphs.push(dates);
    }
    if !summary.note.is_empty() {
        paragraphs.push(summary.note.clone());
    }
    if let Some(caveat) = caveat(summary) {
        paragraphs.push(caveat.to_owned());
    }
    paragraphs
}

/// Returns the funnel's stages, widest first.
pub fn funnel(summary: &CampaignSummary) -> Vec<FunnelStage> {
    let counts = summary.counts;
    let sent_to = summary.sent_to().unwrap_or(0);
    let stage = |label, people| FunnelStage { label, people, percent: share(people, sent_to) };
    if summary.failures_only {
        return vec![
            stage("Failed", counts.failed()),
            stage("Capped", counts.capped),
            stage("Recovered", counts.recovered),
        ];
    }
    let mut stages = vec![
        stage("Sent", counts.sent),
        stage("First try", counts.delivered),
        stage("Reached", counts.reached),
        // The read rate is given once, among the figures, where its base is named.
        FunnelStage { label: "Read", people: counts.read, percent: None },
    ];
    stages.extend((!summary.replies_unknown).then(|| stage("Replied", summary.replied)));
    stages
}

/// Returns the main figures, in the order in which they are shown.
pub fn key_figures(summary: &CampaignSummary) -> Vec<KeyFigure> {
    let counts = summary.counts;
    let shares = summary.percent;
    let mut figures = vec![
        KeyFigure::count(if summary.failures_only { "Listed" } else { "Sent" }, counts.sent),
        KeyFigure::count("Delivered", counts.delivered).with_share(shares.delivered_of_sent, "sent"),
        KeyFigure::count("Capped", counts.capped)
            .with_share(shares.capped_of_sent, "sent")
            .with_share(shares.capped_of_failures, "failures"),
        KeyFigure::count("Recovered", counts.recovered).with_share(shares.recovered_of_retried, "retried"),
        KeyFigure::count("Reached", counts.reached).with_share(shares.reached_of_sent, "sent"),
        KeyFigure::count("Read", counts.read).with_share(shares.read_of_reached, "reached"),
        KeyFigure::if_known("Replied", summary.replied, !summary.replies_unknown),
        KeyFigure::if_known("Opted out after", summary.opted_out_after, !summary.replies_unknown),
    ];
    if summary.resent > 0 {
        figures.push(KeyFigure::count("Utility messages", summary.resent));
    }
    if summary.orders > 0 {
        figures.push(KeyFigure::count("Orders", summary.orders));
    }
    if summary.earnings.revenue > 0.0 {
        let revenue = Decimal::from_f64_retain(summary.earnings.revenue).unwrap_or_default();
        let remark = match summary.earnings.orders_not_in_revenue {
            0 => String::new(),
            orders => format!("without {} in no or another currency", counted(orders, "order", "orders")),
        };
        figures.push(KeyFigure { label: "Revenue", value: money(&summary.cost.currency, revenue), remark });
    }
    figures.push(KeyFigure {
        label: "Cost",
        value: price_in_words(&summary.cost.cost_text),
        remark: "estimate".into(),
    });
    figures
}

/// Sums several campaigns up, with each person counted once.
pub fn together(DistinctPeople { sent, reached, capped }: DistinctPeople) -> String {
    let people = counted(sent, "person", "different people");
    format!(
        "Together they went to {people}, and reached {}. {} met the cap in at least one.",
        count(reached),
        count(capped)
    )
}

/// Returns a campaign's row in a table of campaigns.
pub fn summary_cells(summary: &CampaignSummary) -> [String; 10] {
    let counts = summary.counts;
    let shares = summary.percent;
    [
        summary.campaign.clone(),
        summary.sent_to().map_or_else(|| "-".into(), count),
        count(counts.reached),
        percent(shares.reached_of_sent),
        count(counts.capped),
        percent(shares.capped_of_sent),
        count(counts.recovered),
        count(counts.held),
        percent(shares.read_of_reached),
        price_in_words(&summary.cost.cost_text),
    ]
}

/// Returns the headings of [`breakdown_cells`], for a breakdown by `title`.
pub fn breakdown_columns(title: &str) -> [String; 7] {
    [title, "Sent", "Reached", "Reach", "Capped", "Cap rate", "Read"].map(String::from)
}

/// Returns one row of a breakdown.
pub fn breakdown_cells(row: &BreakdownRow) -> [String; 7] {
    let counts = row.counts;
    [
        row.name.clone(),
        count(counts.sent),
        count(counts.reached),
        percent(row.reached_percent),
        count(counts.capped),
        percent(row.capped_percent),
        count(counts.read),
    ]
}

/// Returns a row for each of the largest cost lines, and one row for all the rest.
pub fn cost_rows(summary: &CampaignSummary) -> Vec<[String; 4]> {
    let lines = &summary.cost.cost_lines;
    let (largest, rest) = lines.split_at(lines.len().min(COST_LINES_SHOWN));
    let mut rows = Vec::new();
    for line in largest {
        let market = format!("{}, {}", line.market, line.category);
        rows.push([market, count(line.messages), price_in_words(&line.rate), line.amount.clone()]);
    }
    let other_messages: u64 = rest.iter().map(|line| line.messages).sum();
    if other_messages > 0 {
        let label = format!("{} more, in --json", rest.len());
        rows.push([label, count(other_messages), String::new(), String::new()]);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wording::reports::CostLine;

    #[test]
    fn the_cost_table_of_many_markets_stays_short_and_counts_every_message() {
        let line = |market: u32| CostLine {
            market: market.to_string(),
            category: "marketing".into(),
            messages: 1,
            rate: "1".into(),
            amount: "1".into(),
        };
        let mut summary = CampaignSummary::default();
        summary.cost.cost_lines = (0..15).map(line).collect();
        let rows = cost_rows(&summary);
        assert_eq!((rows.len(), &*rows[12][0], &*rows[12][1]), (13, "3 more, in --json", "3"));
    }
}
