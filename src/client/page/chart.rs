//! The web page's pictures, drawn in HTML and CSS alone.

use jiff::tz::TimeZone;
use maud::{Markup, html};

use super::html::masked;
use crate::{
    domain::types::Time,
    text::{count, percent},
    wording::reports::ChartSeries,
};

const MOST_COLUMNS: usize = 60;
/// A shorter series is padded to this many columns, so that its columns keep their width.
const FEWEST_COLUMNS: usize = 12;
/// How many times are written under a chart.
const TICKS: usize = 3;

/// One labelled bar of a horizontal bar chart.
pub struct ChartBar<'a> {
    pub label: &'a str,
    /// The CSS class that colours it.
    pub class: &'a str,
    /// How much of the track it fills, from 0 to 1.
    pub length: f64,
    pub people: Option<u64>,
    pub share: Option<f64>,
}

/// Draws a horizontal bar chart.
pub fn bars<'a>(bars: impl IntoIterator<Item = ChartBar<'a>>) -> Markup {
    html! {
        div.bars {
            @for bar in bars {
                p {
                    span { (masked(bar.label)) }
                    b { @if let Some(people) = bar.people { (count(people)) } }
                    em { @if bar.share.is_some() { (percent(bar.share)) } }
                    span.track {
                        @if bar.length > 0.0 {
                            i class=(bar.class) style=(format!("width:{:.1}%", bar.length * 100.0)) {}
                        }
                    }
                }
            }
        }
    }
}

/// Draws two counts over time as stacked columns. An empty series draws nothing.
pub fn columns(series: &ChartSeries, unit: &str, from: Option<Time>, zone: &TimeZone) -> Markup {
    let mut series = series.fitted(MOST_COLUMNS, from, zone);
    let Some(&(mut last, _)) = series.points.last() else { return Markup::default() };
    while series.points.len() < FEWEST_COLUMNS {
        last = last + series.step_seconds;
        series.points.push((last, [0; 2]));
    }
    let [lower_name, upper_name] = &series.names;
    let [lower_total, upper_total] = series.totals().map(count);
    let peak = series.peak();
    let height = |number: u64| format!("height:{:.1}%", number as f64 * 100.0 / peak as f64);
    let description = format!("{lower_total} {lower_name} and {upper_total} {upper_name}, over time");
    html! {
        p.legend {
            span { i.reached {} (lower_total) " " (lower_name) }
            span { i.open {} (upper_total) " " (upper_name) }
            span.aside { (unit) " per " (series.step_name()) }
        }
        div.plot {
            span.scale { span { (count(peak)) } span { "0" } }
            div {
                div.columns role="img" aria-label=(description) {
                    @for &(at, [lower, upper]) in &series.points {
                        @let time = series.label(at, zone);
                        span title=(format!("{time}: {} {lower_name}, {} {upper_name}", count(lower), count(upper))) {
                            @if lower > 0 { i.reached style=(height(lower)) {} }
                            @if upper > 0 { i.open style=(height(upper)) {} }
                        }
                    }
                }
                (time_axis(&series, zone))
            }
        }
    }
}

fn time_axis(series: &ChartSeries, zone: &TimeZone) -> Markup {
    let columns = series.points.len();
    html! {
        div.axis {
            @for tick in 0..TICKS {
                @let column = columns * tick / TICKS;
                span style=(format!("left:{:.1}%", column as f64 * 100.0 / columns as f64)) {
                    (series.label(series.points[column].0, zone))
                }
            }
        }
    }
}
