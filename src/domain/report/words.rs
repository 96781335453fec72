//! A report's figures as people read them, the same in the console, the command and the page.

use jiff::tz::TimeZone;

use super::{CostLine, Slice, Summary, cost::Cost, share};
use crate::domain::text::{count, counted};

/// `90%`, `11.7%`, or a dash.
pub fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "-".into(), |share| format!("{share}%"))
}

/// A step of the funnel.
pub struct Stage {
    pub label: &'static str,
    pub people: u64,
    /// Of the people sent to.
    pub percent: Option<f64>,
}

impl Summary {
    pub fn headline(&self) -> String {
        let counts = self.counts;
        let people = counted(counts.sent, "person", "people");
        if counts.sent == 0 {
            "Nothing sent yet".into()
        } else if self.failures_only {
            format!("{people} in the list of failures; {} recovered", count(counts.recovered))
        } else {
            format!(
                "Reached {} of {people} ({})",
                count(counts.reached),
                percent(self.percent.reached_of_sent)
            )
        }
    }

    pub fn dates(&self, zone: &TimeZone) -> Option<String> {
        let began = self.began_at.map(|at| format!("Began about {}.", at.local(zone)));
        let ends = self.ends_at.map(|at| format!("Offer's end: {}.", at.local(zone)));
        began.into_iter().chain(ends).reduce(|began, ends| format!("{began} {ends}"))
    }

    /// What to know before trusting the figures.
    pub fn caveat(&self) -> Option<&'static str> {
        match self.base() {
            _ if self.is_unregistered() => Some(
                "These are statuses with no registered send, of any campaign. \
                 Post your sends to the gateway's /sends to sort them and to retry them.",
            ),
            None => Some(
                "Only failures were imported, so there are no percentages. \
                 Give the number sent to with `holdover campaign set NAME --audience-size N`.",
            ),
            Some(_) if self.failures_only => {
                Some("Only failures were imported, so deliveries and reads are unknown.")
            }
            Some(_) => None,
        }
    }

    pub fn funnel(&self) -> Vec<Stage> {
        let counts = self.counts;
        let stages = if self.failures_only {
            vec![("Failed", counts.failed()), ("Capped", counts.capped), ("Recovered", counts.recovered)]
        } else {
            let (sent, delivered) = (("Sent", counts.sent), ("First try", counts.delivered));
            vec![
                sent,
                delivered,
                ("Reached", counts.reached),
                ("Read", counts.read),
                ("Replied", self.replied),
            ]
        };
        let stage =
            |(label, people)| Stage { label, people, percent: share(people, self.base().unwrap_or(0)) };
        stages.into_iter().map(stage).collect()
    }

    /// Each figure's label, its value, and what share that is of what.
    pub fn figures(&self) -> Vec<[String; 3]> {
        let (counts, shares) = (self.counts, self.percent);
        let row = |label: &str, number: u64, shares: &[(Option<f64>, &str)]| {
            let known = shares.iter().filter(|(share, _)| share.is_some());
            let shares: Vec<_> = known.map(|(share, of)| format!("{} of {of}", percent(*share))).collect();
            [label.into(), count(number), shares.join(", ")]
        };
        let mut rows = vec![
            row(if self.failures_only { "Listed" } else { "Sent" }, counts.sent, &[]),
            row("Delivered", counts.delivered, &[(shares.delivered_of_sent, "sent")]),
            row(
                "Capped",
                counts.capped,
                &[(shares.capped_of_sent, "sent"), (shares.capped_of_failures, "failures")],
            ),
            row("Recovered", counts.recovered, &[(shares.recovered_of_capped, "capped")]),
            row("Reached", counts.reached, &[(shares.reached_of_sent, "sent")]),
            row("Read", counts.read, &[(shares.read_of_reached, "reached")]),
            row("Replied", self.replied, &[]),
            row("Opted out after", self.opted_out_after, &[]),
        ];
        rows.extend((self.resent > 0).then(|| row("Utility re-sends", self.resent, &[])));
        rows.extend((self.orders > 0).then(|| row("Orders", self.orders, &[])));
        rows.push(["Cost".into(), self.cost.cost_text.clone(), "estimate".into()]);
        rows
    }

    pub const COLUMNS: [&str; 10] = [
        "Campaign",
        "Sent",
        "Reached",
        "Reach",
        "Capped",
        "Cap rate",
        "Recovered",
        "Held",
        "Read rate",
        "Cost",
    ];

    pub fn cells(&self) -> [String; 10] {
        let (counts, shares) = (self.counts, self.percent);
        [
            self.campaign.clone(),
            self.base().map_or_else(|| "-".into(), count),
            count(counts.reached),
            percent(shares.reached_of_sent),
            count(counts.capped),
            percent(shares.capped_of_sent),
            count(counts.recovered),
            count(counts.held),
            percent(shares.read_of_reached),
            self.cost.cost_text.clone(),
        ]
    }
}

impl Slice {
    pub fn columns(title: &str) -> [String; 7] {
        [title, "Sent", "Reached", "Reach", "Capped", "Cap rate", "Read"].map(String::from)
    }

    pub fn cells(&self) -> [String; 7] {
        let counts = self.counts;
        [
            self.name.clone(),
            count(counts.sent),
            count(counts.reached),
            percent(self.reached_percent),
            count(counts.capped),
            percent(self.capped_percent),
            count(counts.read),
        ]
    }
}

impl CostLine {
    pub const COLUMNS: [&str; 4] = ["Market", "Messages", "Rate", "Amount"];

    fn cells(&self) -> [String; 4] {
        let market = format!("{}, {}", self.market, self.category);
        [market, count(self.messages), self.rate.clone(), self.amount.clone()]
    }
}

impl Cost {
    /// The largest lines, and one row for the rest: a campaign can have hundreds.
    pub fn rows(&self) -> impl Iterator<Item = [String; 4]> {
        const SHOWN: usize = 12;
        let (largest, rest) = self.cost_lines.split_at(self.cost_lines.len().min(SHOWN));
        let messages: u64 = rest.iter().map(|line| line.messages).sum();
        let rest = [format!("{} more, in --json", rest.len()), count(messages), String::new(), String::new()];
        largest.iter().map(CostLine::cells).chain((messages > 0).then_some(rest))
    }
}
