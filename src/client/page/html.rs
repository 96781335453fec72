//! A report as one web page: no scripts, nothing fetched, and no phone numbers.
//!
//! The templates escape every value. Text that a stranger may have written also goes through [`masked`].

use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    ReportSet,
    chart::{self, ChartBar},
};
use crate::{
    client::report as wording,
    domain::{
        reports::OutcomeClass,
        types::{Time, error_codes},
    },
    text::{count, safe},
    wording::reports::{CampaignSummary, Overview, Report, WordedFinding},
};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// A run of this many digits could be a phone number.
const SHORTEST_PHONE: usize = 10;
/// Cap rates are drawn on a scale of at least this many percent, so that a low one looks low.
const LEAST_CAP_SCALE: f64 = 25.0;

pub fn page(set: &ReportSet, zone: &TimeZone, now: Time) -> String {
    let title = match set {
        ReportSet::One(report) => masked(&report.summary.campaign),
        ReportSet::AllCampaigns(_) | ReportSet::Several(..) => "Campaigns".into(),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · WhatsApp campaign report" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    @if let ReportSet::AllCampaigns(overview) | ReportSet::Several(overview, _) = set {
                        (comparison(overview))
                    }
                    @for report in set.reports() { (campaign(report, zone)) }
                }
                footer {
                    "Made by Holdover on " (now.in_zone(zone).strftime("%-d %b %Y, %H:%M %Z")) ". "
                    "Figures count people, not attempts. "
                    "People can switch read receipts off, so reads are a floor."
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn comparison(overview: &Overview) -> Markup {
    let campaigns = &overview.campaigns;
    let cap_rates = campaigns.iter().filter_map(|summary| summary.percent.capped_of_sent);
    let cap_scale = cap_rates.fold(LEAST_CAP_SCALE, f64::max);
    let reach = share_bars(campaigns, |summary| summary.percent.reached_of_sent, 100.0, "reached");
    let cap_rate = share_bars(campaigns, |summary| summary.percent.capped_of_sent, cap_scale, "open");
    html! {
        article {
            (header("Campaigns", &overview.trend, &[]))
            (card("Side by side", table(wording::SUMMARY_COLUMNS, campaigns.iter().map(wording::summary_cells))))
            div.pair {
                (card("Reach, oldest first", reach))
                (card("Cap rate, oldest first", cap_rate))
            }
        }
    }
}

/// Draws one share of each campaign that has it. A share of `scale` percent fills the track.
fn share_bars(
    campaigns: &[CampaignSummary],
    share: fn(&CampaignSummary) -> Option<f64>,
    scale: f64,
    class: &str,
) -> Markup {
    if campaigns.iter().filter_map(share).count() < 2 {
        return html! {};
    }
    chart::bars(campaigns.iter().rev().filter_map(|summary| {
        let share = share(summary)?;
        Some(ChartBar {
            label: &summary.campaign,
            class,
            length: share / scale,
            people: None,
            share: Some(share),
        })
    }))
}

fn campaign(report: &Report, zone: &TimeZone) -> Markup {
    let summary = &report.summary;
    let header =
        header(&summary.campaign, &wording::headline(summary), &wording::introduction(summary, zone));
    if summary.counts.sent == 0 {
        return html! { article { (header) } };
    }
    let findings = html! { @for each in &report.diagnosis { (finding(each)) } };
    let deliveries = chart::columns(&report.over_time, "messages, retries included,", None, zone);
    let retries = chart::columns(&report.retries_due, "retries", Some(report.as_of), zone);
    let breakdowns = html! {
        // One row compares with nothing.
        @for (title, breakdown) in report.by.all().into_iter().filter(|(_, rows)| rows.len() > 1) {
            (table(wording::breakdown_columns(title), breakdown.iter().map(wording::breakdown_cells)))
        }
    };
    html! {
        article {
            (header)
            dl.tiles {
                @for figure in wording::key_figures(summary) {
                    div { dt { (figure.label) } dd { b { (figure.value) } (figure.remark) } }
                }
            }
            div.pair {
                (card("Funnel", funnel(summary)))
                (card("Where everyone is", groups(summary)))
            }
            (card("What it points to", findings))
            (card("Deliveries and caps", deliveries))
            (card("When retries fall due", retries))
            (card("Breakdown", breakdowns))
            (card("Cost", cost(summary)))
        }
    }
}

fn header(title: &str, lead: &str, asides: &[String]) -> Markup {
    html! {
        header {
            p.kind { "WhatsApp campaign report" }
            h1 { (masked(title)) }
            p.lead { (masked(lead)) }
            @for aside in asides { p.aside { (for_the_page(aside)) } }
        }
    }
}

/// Puts a title on a section, or leaves the section out if it is empty.
fn card(title: &str, body: Markup) -> Markup {
    html! {
        @if !body.0.is_empty() {
            section { h2 { (title) } (body) }
        }
    }
}

fn funnel(summary: &CampaignSummary) -> Markup {
    let stages = wording::funnel(summary);
    let widest = stages.iter().map(|stage| stage.people).fold(1, u64::max);
    chart::bars(stages.iter().map(|stage| ChartBar {
        label: stage.label,
        class: "step",
        length: stage.people as f64 / widest as f64,
        people: Some(stage.people),
        share: stage.percent,
    }))
}

fn groups(summary: &CampaignSummary) -> Markup {
    if summary.groups.len() < 2 {
        return html! {};
    }
    let labels: Vec<String> = summary.groups.iter().map(|group| for_the_page(&group.label)).collect();
    let bars = summary.groups.iter().zip(&labels).map(|(group, label)| ChartBar {
        label,
        class: match group.class {
            OutcomeClass::Reached => "reached",
            OutcomeClass::Open => "open",
            OutcomeClass::Lost => "lost",
            OutcomeClass::Other => "other",
        },
        length: group.people as f64 / summary.audience as f64,
        people: Some(group.people),
        share: group.percent,
    });
    html! {
        (chart::bars(bars))
        p.aside { "Each person is counted once: " (count(summary.audience)) " in all." }
    }
}

fn finding(finding: &WordedFinding) -> Markup {
    let grade = finding.severity_label();
    let next = for_the_page(&finding.next);
    html! {
        div.finding {
            span.grade.(grade.to_lowercase()) { (grade) }
            div {
                h3 { (for_the_page(&finding.title)) }
                p { (for_the_page(&finding.evidence)) }
                @if !next.is_empty() { p.aside { "Next: " (next) } }
            }
        }
    }
}

fn cost(summary: &CampaignSummary) -> Markup {
    html! {
        @if !summary.cost.cost_lines.is_empty() {
            (table(wording::COST_COLUMNS, wording::cost_rows(summary)))
            @for note in &summary.cost.cost_notes { p.aside { (for_the_page(note)) } }
        }
    }
}

fn table<const N: usize>(
    heading: [impl AsRef<str>; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Markup {
    let titles = heading.each_ref().map(AsRef::as_ref);
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for title in titles { th scope="col" { (title) } } } }
                tbody {
                    @for row in rows {
                        // A narrow screen has no room for the heading, so each cell carries its own title.
                        tr { @for (title, cell) in titles.iter().zip(&row) { td data-title=(title) { (masked(cell)) } } }
                    }
                }
            }
        }
    }
}

/// Leaves out what means nothing to the page's reader: each sentence that has a command, and Meta's codes.
fn for_the_page(text: &str) -> String {
    let sentences: String = text.split_inclusive(". ").filter(|sentence| !sentence.contains('`')).collect();
    let mut text = sentences.trim_end().to_owned();
    let numbers: Vec<u32> = text
        .split(|c: char| !c.is_ascii_digit())
        .filter(|it| it.len() == 6)
        .filter_map(|it| it.parse().ok())
        .collect();
    for (code, meaning) in numbers.into_iter().filter_map(|code| Some((code, error_codes::known(code)?))) {
        text = text.replace(&format!(" ({code})"), "").replace(&format!("{code}: "), "");
        text =
            text.replace(&format!("error {code}"), meaning.title).replace(&code.to_string(), meaning.title);
    }
    masked(&text)
}

/// Makes control characters visible, and cuts whatever could be a phone number to its last four digits.
pub(super) fn masked(words: &str) -> String {
    let words = safe(words);
    let mut shown = String::new();
    let mut rest = &*words;
    while let Some(first) = rest.chars().next() {
        let number = leading_number(rest);
        let digits: String = number.chars().filter(char::is_ascii_digit).collect();
        if digits.len() >= SHORTEST_PHONE {
            shown.push('…');
            shown.push_str(&digits[digits.len() - 4..]);
            rest = &rest[number.len()..];
        } else {
            shown.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    shown
}

/// Returns the digits that `text` starts with. After a `+`, they may be grouped as a phone number's are.
fn leading_number(text: &str) -> &str {
    let is_international = text.starts_with('+');
    let belongs = |c: char| c.is_ascii_digit() || (is_international && "+ -()".contains(c));
    let end = text.find(|c| !belongs(c)).unwrap_or(text.len());
    text[..end].trim_end_matches([' ', '-', '(', ')'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_text_and_lose_their_phone_numbers() {
        let text = |words| html! { (masked(words)) }.into_string();
        assert_eq!(text("<b a=\"1\">&\u{202e}"), "&lt;b a=&quot;1&quot;&gt;&amp;\\u202e");
        assert_eq!(text("test to +91 98000-00101 or 919800000102"), "test to …0101 or …0102");
        assert_eq!(text("sale_20261108 + 131049, ₹1,200.50+"), "sale_20261108 + 131049, ₹1,200.50+");
    }
}
