//! A large state: its memory and disk, starting on it, and asking it questions.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    ops::Range,
    time::{Duration, Instant},
};

use serde_json::Value;

use super::{USUAL_SEND_RATE, timed};
use crate::{
    Options, Result, load,
    process::{Process, until},
    service::Service,
    table::{ResultsTable, Timings, each, megabytes, per_second},
    traffic::{self, Festival},
};

pub fn million(options: &Options, table: &mut ResultsTable) -> Result {
    let messages = options.scaled(1_000_000);
    let mut service = Service::start(options, USUAL_SEND_RATE)?;
    let (events, took) = timed(|| service.fill(Festival::new(service.listeners, "festival", 0..messages)))?;
    let loaded = format!("{took:.0?}, {:.0} statuses/s", per_second(events, took));
    table.row(format!("Registering {messages} messages, and {events} statuses in batches"), loaded, "");
    table.row("Peak memory", megabytes(service.usage().peak_memory()), "under 300 MB");
    restart(&mut service, events, table)?;
    disk(&service, "under 2.5 GB", table)?;
    for rows in [messages / 10, messages] {
        preflight(&service, rows, table)?;
    }
    report(&service, messages, table)
}

/// An upgrade does the same work as a start with the state deleted.
pub fn rebuild(options: &Options, table: &mut ResultsTable) -> Result {
    let messages = options.scaled(1_000_000);
    let mut service = Service::start(options, USUAL_SEND_RATE)?;
    let events = service.fill(Festival::new(service.listeners, "festival", 0..messages))?;
    let took = start_without_state(&mut service, events)?;
    table.row(
        format!("Rebuilding the state of {messages} messages from the journal"),
        format!("{took:.0?}"),
        "",
    );

    let mut forget = service.command(&["forget", "--yes", &format!("+{}", traffic::phone(0))]);
    let (output, took) = timed(|| Ok(forget.output()?))?;
    if !output.status.success() {
        return Err(format!("forget failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let peak = megabytes(service.usage().peak_memory());
    table.row(
        "`holdover forget`, which checks a new snapshot by a replay",
        format!("{took:.0?}; {peak}"),
        "",
    );

    let took = start_without_state(&mut service, events)?;
    table.row("Rebuilding it from that snapshot", format!("{took:.0?}"), "");
    Ok(())
}

fn start_without_state(service: &mut Service, events: u64) -> Result<Duration> {
    service.kill()?;
    fs::remove_dir_all(service.dir.path().join("data/state"))?;
    let began = Instant::now();
    service.start_again()?;
    until("the service to answer", Duration::from_secs(600), || Ok(service.events().ok()))?;
    service.expect_events(events)?;
    Ok(began.elapsed())
}

fn restart(service: &mut Service, events: u64, table: &mut ResultsTable) -> Result {
    let post = Festival::new(service.listeners, "late", 200_000_000..200_000_001).find(|post| post.timed);
    service.kill()?;
    let began = Instant::now();
    service.start_again()?;
    until(
        "a webhook to be taken",
        Duration::from_secs(60),
        || Ok(load::flood(post.iter().cloned(), 1).ok()),
    )?;
    let taking = began.elapsed();
    service.expect_events(events + 1)?;
    let result = format!("first 200 at {taking:.0?}; state caught up at {:.1?}", began.elapsed());
    table.row("A start after `kill -9`", result, "webhooks within 1 s; commands within 1.5 s");
    Ok(())
}

fn disk(service: &Service, target: &str, table: &mut ResultsTable) -> Result {
    // Closed segments are compressed in the background.
    let mut last_size = 0;
    let mut changed_at = Instant::now();
    until("the journal to be compressed", Duration::from_secs(600), || {
        let size = service.disk("journal");
        if size != last_size {
            last_size = size;
            changed_at = Instant::now();
        }
        Ok((changed_at.elapsed() > Duration::from_secs(2)).then_some(()))
    })?;
    let [all, journal, state] = ["", "journal", "state"].map(|folder| megabytes(service.disk(folder)));
    table.row("Disk", format!("{all}: journal {journal}, state {state}"), target);
    Ok(())
}

fn report(service: &Service, messages: u64, table: &mut ResultsTable) -> Result {
    let mut timings = Timings::default();
    for _ in 0..5 {
        let mut command = service.command(&["report", "--campaign", "festival", "--json"]);
        let (output, took) = timed(|| Ok(command.stdout(std::process::Stdio::piped()).output()?))?;
        let report: Value = serde_json::from_slice(&output.stdout)?;
        if report["sent"] != messages {
            return Err(format!("the report counts {} of {messages} messages", report["sent"]).into());
        }
        timings.push(took);
    }
    table.row("`holdover report`, worst of 5", format!("{:.0?}", timings.percentile(100)), "under 200 ms");
    Ok(())
}

/// Every row is someone whom the service knows, so each costs a read.
fn preflight(service: &Service, rows: u64, table: &mut ResultsTable) -> Result {
    let [audience, verdicts] = ["audience.csv", "verdicts.csv"].map(|name| service.dir.path().join(name));
    let mut file = BufWriter::new(File::create(&audience)?);
    writeln!(file, "phone,name,city")?;
    for person in 0..rows {
        writeln!(file, "+{},Customer {person},Pune", traffic::phone(person))?;
    }
    file.flush()?;
    let mut command = service.command(&["preflight"]);
    command.arg(audience).stdout(File::create(&verdicts)?).stderr(std::process::Stdio::null());
    let ((code, memory), took) = timed(|| Process::spawn(&mut command)?.finish())?;
    let judged = fs::read_to_string(verdicts)?.lines().skip(1).count() as u64;
    if judged != rows {
        return Err(format!("preflight judged {judged} of {rows} rows, and exited with {code:?}").into());
    }
    let result = format!("{took:.1?}; the command's peak memory {}", megabytes(memory));
    table.row(format!("`holdover preflight` of {rows} rows"), result, "under 30 s, in flat memory");
    Ok(())
}

/// One service grows to ten times the size. Its first tenth is compared with its last.
pub fn tenfold(options: &Options, table: &mut ResultsTable) -> Result {
    let tenth = options.scaled(500_000);
    let service = Service::start(options, USUAL_SEND_RATE)?;
    let mut grow = |people: Range<u64>| -> Result<_> {
        let cpu = service.usage().cpu();
        let label = format!("Messages {} to {}", people.start, people.end);
        let (events, took) = timed(|| service.fill(Festival::new(service.listeners, "festival", people)))?;
        let time = each(took, events);
        let cpu = each(service.usage().cpu() - cpu, events);
        let memory = service.usage().peak_memory();
        table.row(
            label,
            format!("{time:.1?} a status, {cpu:.1?} of CPU; peak memory {}", megabytes(memory)),
            "",
        );
        Ok([time.as_secs_f64(), cpu.as_secs_f64(), memory as f64])
    };
    let first = grow(0..tenth)?;
    let mut last = first;
    for part in 1..10 {
        last = grow(part * tenth..(part + 1) * tenth)?;
    }
    let [time, cpu, memory] = [0, 1, 2].map(|measure| last[measure] / first[measure]);
    let result = format!("time {time:.2}×, CPU {cpu:.2}×, memory {memory:.2}×");
    table.row("The last tenth against the first", result, "time within 1.5×; memory within 1.2×");
    disk(&service, "", table)
}
