//! A report as one web page: no scripts, nothing fetched, and no phone numbers.

use jiff::tz::TimeZone;

use super::Answer;
use crate::{
    client::report as wording,
    domain::{
        report::{Finding, Overview, Report, Series, Summary, percent},
        text::{count, safe},
        time::Time,
    },
};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const COLUMNS: usize = 60;
/// A chart's bars keep their width until there are more than this.
const FEWEST_COLUMNS: usize = 12;
const SHORTEST_PHONE: usize = 10;

pub(super) fn page(answer: &Answer, zone: &TimeZone, now: Time) -> String {
    let title = match &answer.reports[..] {
        [only] => text(&only.summary.campaign),
        _ => "Campaigns".into(),
    };
    let comparison = answer.comparison.iter().map(comparison);
    let body: String = comparison.chain(answer.reports.iter().map(|it| report(it, zone))).collect();
    format!(
        "<!doctype html>\n<html lang=en><head><meta charset=utf-8>\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\
         <title>{title} · WhatsApp campaign report</title><style>\n{STYLE}</style></head>\n<body><main>{body}</main>\
         <footer>Made by Holdover on {}. Figures count people, not attempts. People can switch read receipts \
         off, so reads are a floor.</footer></body></html>\n",
        text(&now.in_zone(zone).strftime("%-d %b %Y, %H:%M %Z").to_string()),
    )
}

fn comparison(all: &Overview) -> String {
    let bars = |share: fn(&Summary) -> Option<f64>, class: &str| {
        let known: Vec<_> = all.campaigns.iter().rev().filter_map(|it| Some((it, share(it)?))).collect();
        let longest =
            if class == "reached" { 100.0 } else { known.iter().map(|it| it.1).fold(25.0, f64::max) };
        let each =
            known.iter().map(|(it, share)| bar(&it.campaign, class, share / longest, "", Some(*share)));
        format!("<div class=bars>{}</div>", each.collect::<String>())
    };
    format!(
        "<article><header><p class=kind>WhatsApp campaign report</p><h1>Campaigns</h1><p class=lead>{}</p></header>\
         {}<div class=pair>{}{}</div></article>\n",
        text(&all.trend),
        card(
            "Side by side",
            &table(wording::SUMMARY_COLUMNS, all.campaigns.iter().map(wording::summary_cells))
        ),
        card("Reach, oldest first", &bars(|it| it.percent.reached_of_sent, "reached")),
        card("Cap rate, oldest first", &bars(|it| it.percent.capped_of_sent, "open")),
    )
}

fn report(report: &Report, zone: &TimeZone) -> String {
    let summary = &report.summary;
    let about = [
        wording::dates(summary, zone),
        Some(summary.note.clone()),
        wording::caveat(summary).map(String::from),
    ];
    let about = about
        .iter()
        .flatten()
        .filter(|it| !it.is_empty())
        .map(|it| format!("<p class=aside>{}</p>", text(it)));
    let header = format!(
        "<header><p class=kind>WhatsApp campaign report</p><h1>{}</h1><p class=lead>{}</p>{}</header>",
        text(&summary.campaign),
        text(&wording::headline(summary)),
        about.collect::<String>(),
    );
    if summary.counts.sent == 0 {
        return format!("<article>{header}</article>\n");
    }
    let tile = |wording::KeyFigure { label, value, remark: share }| {
        format!("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>", text(label), text(&value), text(&share))
    };
    let tiles: String = wording::key_figures(summary).into_iter().map(tile).collect();
    let findings: String = report.diagnosis.iter().map(finding).collect();
    let slices = report
        .by
        .all()
        .map(|(title, slices)| table(wording::slice_columns(title), slices.iter().map(wording::slice_cells)));
    let parts = [
        format!("{header}<dl class=tiles>{tiles}</dl>"),
        format!(
            "<div class=pair>{}{}</div>",
            card("Funnel", &funnel(summary)),
            card("Where everyone is", &groups(summary))
        ),
        card("What it points to", &findings),
        card("Deliveries and caps", &chart(&report.over_time, "messages, retries included,", None, zone)),
        card("When retries fall due", &chart(&report.retries_due, "retries", Some(report.as_of), zone)),
        card("Breakdown", &slices.concat()),
        card("Cost", &cost(summary)),
    ];
    format!("<article>{}</article>\n", parts.join("\n"))
}

fn card(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("<section><h2>{title}</h2>{body}</section>") }
}

fn bar(label: &str, class: &str, length: f64, value: &str, share: Option<f64>) -> String {
    let share = share.map(|share| percent(Some(share))).unwrap_or_default();
    let fill = if length > 0.0 {
        format!("<i class={class} style=\"width:{:.1}%\"></i>", length * 100.0)
    } else {
        String::new()
    };
    format!(
        "<p><span>{}</span><b>{value}</b><em>{share}</em><span class=track>{fill}</span></p>",
        text(label)
    )
}

fn funnel(summary: &Summary) -> String {
    let stages = wording::funnel(summary);
    let longest = stages.iter().map(|stage| stage.people).fold(1, u64::max) as f64;
    let each = stages
        .iter()
        .map(|it| bar(it.label, "step", it.people as f64 / longest, &count(it.people), it.percent));
    format!("<div class=bars>{}</div>", each.collect::<String>())
}

fn groups(summary: &Summary) -> String {
    let each = summary.groups.iter().map(|group| {
        let (class, length) =
            (format!("{:?}", group.standing), group.people as f64 / summary.audience as f64);
        bar(&group.label, &class.to_lowercase(), length, &count(group.people), group.percent)
    });
    let total =
        format!("<p class=aside>Each person is counted once: {} in all.</p>", count(summary.audience));
    format!("<div class=bars>{}</div>{total}", each.collect::<String>())
}

fn finding(finding: &Finding) -> String {
    let word = finding.tone.word();
    let next = text(&finding.next);
    let next = next
        .split('`')
        .enumerate()
        .map(|(n, part)| if n % 2 == 1 { format!("<code>{part}</code>") } else { part.into() });
    format!(
        "<div class=finding><span class=\"tone {}\">{word}</span><div><h3>{}</h3><p>{}</p><p class=aside>Next: {}</p></div></div>",
        word.to_lowercase(),
        text(&finding.title),
        text(&finding.evidence),
        next.collect::<String>(),
    )
}

fn chart(series: &Series, unit: &str, from: Option<Time>, zone: &TimeZone) -> String {
    let mut series = series.fitted(COLUMNS, from, zone);
    let Some(&(mut last, _)) = series.points.last() else { return String::new() };
    while series.points.len() < FEWEST_COLUMNS {
        last = last + series.step_seconds;
        series.points.push((last, [0; 2]));
    }
    let ([lower, upper], totals, peak) = (&series.names, series.totals(), series.peak());
    let columns = series.points.iter().map(|(at, counts)| {
        let part = |(class, count): (&str, u64)| {
            (count > 0).then(|| {
                format!("<i class={class} style=\"height:{:.1}%\"></i>", count as f64 * 100.0 / peak as f64)
            })
        };
        let parts: String =
            [("reached", counts[0]), ("open", counts[1])].into_iter().filter_map(part).collect();
        let (at, [a, b]) = (series.label(*at, zone), counts.map(count));
        format!("<span title=\"{at}: {a} {lower}, {b} {upper}\">{parts}</span>")
    });
    let ticks = (0..3).map(|third| series.points[series.points.len() * third / 3].0);
    let place = |third: usize| (series.points.len() * third / 3) as f64 * 100.0 / series.points.len() as f64;
    let ticks = ticks.enumerate().map(|(third, at)| {
        format!("<span style=\"left:{:.1}%\">{}</span>", place(third), series.label(at, zone))
    });
    let [a, b] = totals.map(count);
    format!(
        "<p class=legend><span><i class=reached></i>{a} {lower}</span><span><i class=open></i>{b} {upper}</span>\
         <span class=aside>{unit} per {}</span></p>\
         <div class=plot><span class=scale><span>{}</span><span>0</span></span><div>\
         <div class=columns role=img aria-label=\"{a} {lower} and {b} {upper}, over time\">{}</div>\
         <div class=axis>{}</div></div></div>",
        series.step_name(),
        count(peak),
        columns.collect::<String>(),
        ticks.collect::<String>(),
    )
}

fn cost(summary: &Summary) -> String {
    if summary.cost.cost_lines.is_empty() {
        return String::new();
    }
    let notes = summary.cost.cost_notes.iter().map(|note| format!("<p class=aside>{}</p>", text(note)));
    table(wording::COST_COLUMNS, wording::cost_rows(summary).into_iter()) + &notes.collect::<String>()
}

fn table<const N: usize>(heading: [impl AsRef<str>; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let titles = heading.map(|title| text(title.as_ref()));
    let heading: String = titles.iter().map(|title| format!("<th scope=col>{title}</th>")).collect();
    // A narrow screen has no room for the heading, so each cell carries its own title.
    let cell = |(title, cell): (&String, String)| format!("<td data-title=\"{title}\">{}</td>", text(&cell));
    let rows = rows.map(|row| format!("<tr>{}</tr>", titles.iter().zip(row).map(cell).collect::<String>()));
    format!(
        "<div class=scroll tabindex=0><table><thead><tr>{heading}</tr></thead><tbody>{}</tbody></table></div>",
        rows.collect::<String>()
    )
}

/// Anyone's words as inert text, with whatever could be a phone number cut to its last four digits.
fn text(words: &str) -> String {
    let (words, mut shown) = (safe(words), String::new());
    let mut rest = &*words;
    while let Some(c) = rest.chars().next() {
        let is_part = |next: char| next.is_ascii_digit() || (c == '+' && "+ -()".contains(next));
        let run = rest[..rest.find(|next| !is_part(next)).unwrap_or(rest.len())]
            .trim_end_matches([' ', '-', '(', ')']);
        let digits: String = run.chars().filter(char::is_ascii_digit).collect();
        if digits.len() >= SHORTEST_PHONE {
            shown.extend(["…", &digits[digits.len() - 4..]]);
            rest = &rest[run.len()..];
            continue;
        }
        match c {
            '&' => shown.push_str("&amp;"),
            '<' => shown.push_str("&lt;"),
            '>' => shown.push_str("&gt;"),
            '"' => shown.push_str("&quot;"),
            c => shown.push(c),
        }
        rest = &rest[c.len_utf8()..];
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_text_and_lose_their_phone_numbers() {
        assert_eq!(text("<b a=\"1\">&\u{202e}"), "&lt;b a=&quot;1&quot;&gt;&amp;\\u202e");
        assert_eq!(text("test to +91 98000-00101 or 919800000102"), "test to …0101 or …0102");
        assert_eq!(text("sale_20261108 + 131049, ₹1,200.50+"), "sale_20261108 + 131049, ₹1,200.50+");
    }
}
