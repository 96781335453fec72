//! A month of daily campaigns to the same people. A tenth are capped each day, and retried on the next.

use std::{ops::Range, time::Duration};

use serde_json::json;

use super::timed;
use crate::{
    Options, Result, load, meta,
    process::until,
    service::Service,
    table::{ResultsTable, each, megabytes, per_second},
    traffic::{self, Festival},
};

const DAYS: u64 = 30;
/// A day here is long enough for yesterday's retries to be due.
const DAY: u64 = 25 * 3600;

pub fn run(options: &Options, table: &mut ResultsTable) -> Result {
    let people = options.scaled(20_000) * 10;
    let service = Service::start_in_the_past(options, 1000, DAYS * DAY)?;
    let mut rates = Vec::new();
    for day in 1..=DAYS {
        let ago = (DAYS - day) * DAY;
        service.move_clock(ago)?;
        if day > 1 {
            retry(&service, day - 1, people / 10, ago)?;
        }
        let (events, took) = timed(|| service.fill(campaign(&service, day, 0..people, ago)))?;
        rates.push(per_second(events, took));
        if day == 1 || day % 10 == 0 {
            let memory = megabytes(service.usage().peak_memory());
            table.row(
                format!("Day {day}"),
                format!("{:.0} statuses/s; peak memory {memory}", per_second(events, took)),
                "",
            );
        }
    }
    let share = 100.0 * rates[rates.len() - 1] / rates[0];
    let result = format!("{share:.0}%, in {}", megabytes(service.usage().peak_memory()));
    table.row(format!("Day 30's rate against day 1's, for {people} people"), result, "70%, in 300 MB");
    let [written, state] = [service.usage().written(), service.disk("state")].map(megabytes);
    table.row("Bytes written", format!("{written}, for a state of {state}"), "3,100 MB at 20,000 people");
    compare_with_newcomers(&service, people, table)
}

fn campaign(service: &Service, day: u64, people: Range<u64>, ago: u64) -> Festival {
    Festival::new(service.listeners, &format!("day{day}"), people).on_day(day, ago)
}

/// Approves one day's holds, waits until they have left, and reports them delivered.
fn retry(service: &Service, day: u64, holds: u64, ago: u64) -> Result {
    let first = service.meta.sends();
    service.connect()?.approve(&format!("day{day}"), holds)?;
    let is_recorded = || -> Result<bool> {
        Ok(service.connect()?.call("GetStatus", serde_json::Value::Null)?["holds"]["approved"] == 0)
    };
    until("the retries", Duration::from_secs(600), || Ok(is_recorded()?.then_some(())))?;
    let at = jiff::Timestamp::now().as_second() - ago as i64;
    let delivered = |send| json!({"id": meta::message_id(send), "status": "delivered", "timestamp": at});
    let statuses: Vec<_> = (first..first + holds).map(delivered).collect();
    load::flood(statuses.chunks(100).map(|items| traffic::statuses(service.listeners, items)), 4)?;
    service.settle()
}

/// Sends one more campaign to people who have had 30, and to as many who have had 2.
fn compare_with_newcomers(service: &Service, people: u64, table: &mut ResultsTable) -> Result {
    let sample = people.min(20_000);
    let newcomers = people..people + sample;
    for day in [DAYS - 1, DAYS] {
        service.fill(campaign(service, day, newcomers.clone(), (DAYS - day) * DAY))?;
    }
    let cost = |people| service.cost(|| service.fill(campaign(service, DAYS + 1, people, 0)).map(drop));
    let [new, old] = [cost(newcomers)?, cost(0..sample)?].map(|cpu| each(cpu, sample));
    let result = format!("{old:.0?} against {new:.0?}: {:.2}×", old.div_duration_f64(new));
    table.row("CPU for a message, people with 30 campaigns against 2", result, "1.3×");
    Ok(())
}
