//! `GET /metrics`. It takes no token, so nothing here names a person or a campaign.

use axum::{
    extract,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::ConstCounter,
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};
use strum::VariantArray;
use tokio::task::block_in_place;

use super::{live_status::LiveCounts, views::status::StatusReporter};
use crate::protocol::{
    RELEASE,
    holds::BatchState,
    status::{SendingStatus, Status},
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type LabelledGauge = Family<Vec<(&'static str, String)>, Gauge>;

/// Answers in the OpenMetrics text format.
pub async fn scrape(extract::State(reporter): extract::State<StatusReporter>) -> Response {
    let mut registry = Registry::with_prefix("holdover");
    block_in_place(|| {
        let status = reporter.soon();
        counters(&mut registry, &status, reporter.live.counts());
        gauges(&mut registry, &status, reporter.folder.free_bytes());
        labelled(&mut registry, &status);
        reporter.live.traffic.register(&mut registry);
    });
    let mut text = String::new();
    encode(&mut text, &registry).expect("writing to a string");
    ([(CONTENT_TYPE, OPEN_METRICS)], text).into_response()
}

fn counters(registry: &mut Registry, status: &Status, counts: LiveCounts) {
    for (name, help, value) in [
        ("events", "Distinct webhook items stored", status.events),
        ("duplicate_events", "Webhook items that were repeats", status.duplicates),
        ("unreadable_events", "Signed items that could not be understood", status.unreadable),
        ("bad_signatures", "Webhooks refused for their signature or token", status.bad_signatures),
        ("gateway_unrecorded", "Sends that passed the gateway and could not be recorded", status.unrecorded),
        ("gateway_guarded", "Sends that the guard refused", counts.guarded),
        (
            "gateway_unchecked",
            "Sends that the guard passed without being able to check them",
            status.unchecked,
        ),
        ("alert_failures", "Alerts that could not be posted", counts.alert_failures),
    ] {
        registry.register(name, help, ConstCounter::new(value));
    }
}

fn gauges(registry: &mut Registry, status: &Status, free_bytes: Option<u64>) {
    for (name, help, value) in [
        ("backlog_records", "Records acknowledged and not yet applied", Some(status.backlog as i64)),
        ("holds_due", "Undecided holds whose retry could leave now", Some(status.due as i64)),
        ("event_lag_seconds", "How late the latest event arrived", Some(status.lag_seconds)),
        (
            "last_event_timestamp_seconds",
            "When the latest event arrived",
            status.last_event_at.map(|at| at.seconds()),
        ),
        (
            "oldest_stalled_batch_seconds",
            "For how long a stalled batch has sent nothing",
            Some(status.stalled_since.map_or(0, |since| status.now - since)),
        ),
        ("start_timestamp_seconds", "When the service started", Some(status.started_at.seconds())),
        ("disk_free_bytes", "Room left on the disk of data_dir", free_bytes.map(|free| free as i64)),
    ] {
        if let Some(value) = value {
            registry.register(name, help, ConstGauge::new(value));
        }
    }
}

fn labelled(registry: &mut Registry, status: &Status) {
    let mut family = |name, help| {
        let family = LabelledGauge::default();
        registry.register(name, help, family.clone());
        family
    };
    let label = |name, value: &str| vec![(name, value.to_owned())];
    family("build_info", "Always 1").get_or_create(&label("release", RELEASE)).set(1);

    let sending = family("sending", "1 for the state that sending is in");
    for state in SendingStatus::VARIANTS {
        sending.get_or_create(&label("state", state.into())).set((status.sending == *state).into());
    }
    let batches = family("batches", "Batches with rows still to leave, in each state");
    for state in BatchState::VARIANTS.iter().filter(|state| **state != BatchState::Done) {
        batches
            .get_or_create(&label("state", state.into()))
            .set(status.batches.get(state).map_or(0, |it| *it as i64));
    }
    let holds = family("holds", "Holds in each state");
    for (state, count) in &status.holds {
        holds.get_or_create(&label("state", state.name())).set(*count as i64);
    }
    let problems = family("problems", "The problems that `holdover status` lists");
    for problem in &status.problems {
        let labels = [label("kind", &problem.kind.to_string()), label("severity", problem.severity.into())];
        problems.get_or_create(&labels.concat()).inc();
    }
    let behind = family("forwarding_behind_records", "Records not yet passed on to a target");
    let lag = family("forwarding_lag_seconds", "The age of the oldest of them");
    for target in &status.forwarding {
        behind.get_or_create(&label("target", &target.target)).set(target.behind as i64);
        lag.get_or_create(&label("target", &target.target)).set(target.lag_seconds);
    }
}
