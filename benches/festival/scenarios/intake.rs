//! Taking webhooks: as fast as they can come, and steadily at the peak rate.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{PEAK, USUAL_SEND_RATE, at_peak, latency, timed};
use crate::{
    Options, Result, ceiling,
    load::{self, Post},
    service::Service,
    table::{ResultsTable, each, megabytes, per_second},
    terminal::Console,
    traffic::Festival,
};

const CONNECTIONS: usize = 64;

/// The sends are registered and the posts signed beforehand, so that only statuses are timed.
pub fn throughput(options: &Options, table: &mut ResultsTable) -> Result {
    let people = 0..options.scaled(100_000);
    let service = Service::start(options, USUAL_SEND_RATE)?;
    let mut festival = Festival::new(service.listeners, "festival", people.clone());
    let (statuses, sends): (Vec<_>, Vec<_>) = festival.by_ref().partition(|post| post.timed);
    let posts = statuses.len() as u64;

    let (ceiling, to) = ceiling::start()?;
    let (_, took) =
        timed(|| load::flood(statuses.iter().map(|post| Post { to, ..post.clone() }), CONNECTIONS))?;
    let most = per_second(posts, took);
    let cpu = each(ceiling.usage().cpu(), posts);
    table.row("Ceiling", format!("{most:.0} posts/s; {cpu:.1?} of CPU each"), "");
    drop(ceiling);

    let (took, cpu) = replay(&service, sends, statuses, festival.distinct)?;
    let rate = per_second(posts, took);
    let cpu = each(cpu, posts);
    let result =
        format!("{rate:.0} posts/s, {:.0}% of the ceiling; {cpu:.1?} of CPU each", 100.0 * rate / most);
    table.row(format!("{posts} single-status posts, durable and applied"), result, "45% of the ceiling");
    drop(service);

    let service = Service::start(options, USUAL_SEND_RATE)?;
    let (statuses, sends) =
        Festival::new(service.listeners, "festival", people).in_batches().partition(|post| post.timed);
    let (took, cpu) = replay(&service, sends, statuses, festival.distinct)?;
    let result = format!("{:.0} statuses/s; {:.1?} of CPU each", per_second(posts, took), each(cpu, posts));
    table.row("The same, 100 a post", result, "");
    Ok(())
}

/// Gives the time and the CPU that the statuses took, up to a backlog of zero.
fn replay(
    service: &Service,
    sends: Vec<Post>,
    statuses: Vec<Post>,
    distinct: u64,
) -> Result<(Duration, Duration)> {
    load::flood(sends.into_iter(), 4)?;
    service.settle()?;
    let before = service.usage().cpu();
    let ((), took) =
        timed(|| load::flood(statuses.iter().cloned(), CONNECTIONS).and_then(|_| service.settle()))?;
    let cpu = service.usage().cpu() - before;
    service.expect_events(distinct)?;
    Ok((took, cpu))
}

pub fn steady(options: &Options, table: &mut ResultsTable) -> Result {
    let seconds = options.scaled(300);
    let holds = USUAL_SEND_RATE * (seconds + 10);
    let service = Service::start(options, USUAL_SEND_RATE)?;
    service.fill(Festival::new(service.listeners, "yesterday", 0..holds).capped_yesterday())?;
    service.connect()?.approve("yesterday", holds)?;
    let mut console = Console::open(&service)?;
    console.press("", |screen| screen.contains("yesterday"))?;
    console.press("1", |screen| screen.contains("[1 Feed]"))?;

    let began = Instant::now();
    let cpu = service.usage().cpu();
    let sent = service.meta.sends();
    let (backlog, mut outcome) = at_peak(&service, || {
        let mut worst = 0;
        while began.elapsed() < Duration::from_secs(seconds) {
            worst = worst.max(service.backlog()?);
            thread::sleep(Duration::from_millis(50));
        }
        Ok(worst)
    })?;
    let took = began.elapsed();
    let posts = outcome.latencies.count();
    let measure = format!(
        "{:.0} webhooks/s for {took:.0?}, a console attached, {} retries leaving",
        per_second(posts, took),
        service.meta.sends() - sent
    );
    table.row(measure, latency(&mut outcome), "p99 under 25 ms; none refused");
    table.row(
        "Worst backlog",
        format!("{backlog} records, {:.2} s", backlog as f64 / PEAK as f64),
        "under 1 s",
    );
    let share = 100.0 * (service.usage().cpu() - cpu).div_duration_f64(took);
    table.row(
        "The service's use",
        format!("{share:.0}% of a core; {}", megabytes(service.usage().peak_memory())),
        "",
    );
    Ok(())
}
