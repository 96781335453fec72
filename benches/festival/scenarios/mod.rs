//! Each scenario starts a service of its own, and adds its rows to the table.

mod category;
mod console;
mod intake;
mod month;
mod sending;
mod shapes;
mod size;

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crate::{
    Options, Result,
    load::{self, LoadResult},
    service::Service,
    table::ResultsTable,
    traffic::Festival,
};

type Scenario = fn(&Options, &mut ResultsTable) -> Result;

pub const SCENARIOS: [(&str, Scenario); 13] = [
    ("throughput", intake::throughput),
    ("steady", intake::steady),
    ("approval", sending::approval),
    ("dispatch", sending::dispatch),
    ("gateway", sending::gateway),
    ("million", size::million),
    ("rebuild", size::rebuild),
    ("tenfold", size::tenfold),
    ("month", month::run),
    ("shapes", shapes::run),
    ("gaps", shapes::gaps),
    ("console", console::run),
    ("category", category::run),
];

/// Webhooks a second from a number at Meta's top rate.
const PEAK: u64 = 3300;
const USUAL_SEND_RATE: u64 = 100;

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let began = Instant::now();
    Ok((work()?, began.elapsed()))
}

/// Does the work while another campaign's webhooks arrive at the peak rate, with its registrations.
fn at_peak<T>(service: &Service, work: impl FnOnce() -> Result<T>) -> Result<(T, LoadResult)> {
    let done = AtomicBool::new(false);
    let festival = Festival::new(service.listeners, "live", 100_000_000..101_000_000);
    thread::scope(|scope| {
        let arriving = scope.spawn(|| load::pace(festival.take_while(|_| !done.load(Relaxed)), PEAK, 256));
        thread::sleep(Duration::from_secs(1));
        let result = work();
        done.store(true, Relaxed);
        let outcome = arriving.join().map_err(|_| "the load generator crashed")?;
        Ok((result?, outcome?))
    })
}

fn latency(outcome: &mut LoadResult) -> String {
    format!("{}; {} refused", outcome.latencies.summary(), outcome.refused)
}
