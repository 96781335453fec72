//! Counts of the calls that pass through the service, for the metrics. They start afresh with the process.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::domain::{records::CallResult, types::error_codes};

type LabelledCounter = Family<Vec<(&'static str, String)>, Counter>;

/// Where one of Meta's errors was seen.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorSource {
    /// The answer to one of Holdover's own sends.
    Send,
    Gateway,
    Webhook,
}

/// Clones share their counts.
#[derive(Clone)]
pub struct Traffic {
    gateway_requests: LabelledCounter,
    gateway_seconds: Histogram,
    meta_errors: LabelledCounter,
    sends: LabelledCounter,
    reloads: LabelledCounter,
}

impl Default for Traffic {
    fn default() -> Self {
        // A series that starts at zero lets an alert see its first increase.
        let from_zero = |series: &[&[(&'static str, &str)]]| {
            let family = LabelledCounter::default();
            for labels in series {
                let labels = labels.iter().map(|&(name, value)| (name, value.to_owned())).collect();
                drop(family.get_or_create(&labels));
            }
            family
        };
        Self {
            gateway_requests: from_zero(&[&[("status", "200")]]),
            gateway_seconds: Histogram::new(exponential_buckets(0.01, 2.0, 12)),
            meta_errors: from_zero(&[&[("code", "131049"), ("source", "webhook")]]),
            sends: from_zero(&[&[("result", "accepted")], &[("result", "refused")], &[("result", "lost")]]),
            reloads: from_zero(&[&[("result", "ok")], &[("result", "failed")]]),
        }
    }
}

impl Traffic {
    pub fn count_gateway_request(&self, status: u16, took: Duration) {
        self.gateway_requests.get_or_create(&vec![("status", status.to_string())]).inc();
        self.gateway_seconds.observe(took.as_secs_f64());
    }

    /// Codes that Meta does not document share a label, so that the series stay few.
    pub fn count_error(&self, code: u32, source: ErrorSource) {
        let code = error_codes::known(code).map_or_else(|| "other".to_owned(), |_| code.to_string());
        self.meta_errors
            .get_or_create(&vec![("code", code), ("source", <&str>::from(source).to_owned())])
            .inc();
    }

    pub fn count_send(&self, result: &CallResult) {
        let result = match result {
            CallResult::Accepted { .. } => "accepted",
            CallResult::Refused { .. } => "refused",
            CallResult::Lost { .. } => "lost",
            CallResult::Unreachable => "unreachable",
            CallResult::Withdrawn => return,
        };
        self.sends.get_or_create(&vec![("result", result.to_owned())]).inc();
    }

    pub fn count_reload(&self, has_worked: bool) {
        self.reloads
            .get_or_create(&vec![("result", if has_worked { "ok" } else { "failed" }.to_owned())])
            .inc();
    }

    pub fn register(&self, registry: &mut Registry) {
        let Self { gateway_requests, gateway_seconds, meta_errors, sends, reloads } = self.clone();
        registry.register(
            "gateway_requests",
            "Calls that the gateway answered, by HTTP status",
            gateway_requests,
        );
        registry.register("gateway_request_seconds", "How long those calls took", gateway_seconds);
        registry.register("meta_errors", "Meta's errors, by code and by where they were seen", meta_errors);
        registry.register("sends", "Holdover's own calls to send a message, by result", sends);
        registry.register("reloads", "Reloads of the config, by result", reloads);
    }
}
