//! The console, on a million holds, while webhooks arrive at the peak rate and then when they stop.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use super::{USUAL_SEND_RATE, at_peak, latency, timed};
use crate::{
    Options, Result,
    service::Service,
    table::{ResultsTable, Timings, megabytes, per_second},
    terminal::Console,
    traffic::Festival,
};

/// A key that is held down repeats about this often.
const KEY_REPEAT: Duration = Duration::from_millis(33);
const FILTERS: [&str; 8] = ["9161", "9172", "9183", "9194", "9165", "9176", "9187", "9198"];

pub fn run(options: &Options, table: &mut ResultsTable) -> Result {
    let holds = options.scaled(1_000_000);
    let watch_for = Duration::from_secs(options.scaled(10).max(2));
    let service = Service::start(options, USUAL_SEND_RATE)?;
    service.fill(Festival::new(service.listeners, "yesterday", 0..holds).capped_yesterday())?;

    let (mut console, mut outcome) = at_peak(&service, || {
        let (mut console, took) = timed(|| {
            let mut console = Console::open(&service)?;
            console.press("", |screen| screen.contains("yesterday"))?;
            Ok(console)
        })?;
        table.row(format!("First frame with the campaigns, {holds} holds"), format!("{took:.0?}"), "200 ms");
        let home = output(&console, watch_for);
        table.row(
            "Key to frame, on Home",
            open_and_close_help(&mut console, options.scaled(100).max(20))?.summary(),
            "p99 16 ms",
        );
        console.press("\r", |screen| people(screen).count() > 0)?;
        table.row(
            "Key to frame, in the list of people",
            scroll(&mut console, options.scaled(500).max(50))?.summary(),
            "p99 16 ms",
        );
        table.row("A filter's first page", filter(&mut console)?.summary(), "100 ms");
        let held = output(&console, watch_for);
        console.press("1", |screen| screen.contains("[1 Feed]"))?;
        let result =
            format!("Home {home:.1} kB/s, Held {held:.1} kB/s, Feed {:.1} kB/s", output(&console, watch_for));
        table.row("Written to a 140×40 terminal", result, "under 20 kB/s");
        Ok(console)
    })?;
    table.row("The console's peak memory", megabytes(console.usage().peak_memory()), "under 30 MB");
    table.row("Webhooks meanwhile", latency(&mut outcome), "");
    table.row("The service's peak memory", megabytes(service.usage().peak_memory()), "");

    service.settle()?;
    console.press("0", |screen| screen.contains("Falls due"))?;
    // Home shows the rate of the last ten seconds.
    sleep(Duration::from_secs(12));
    let began = Instant::now();
    let cpu = console.usage().cpu();
    let before = console.seen();
    sleep(2 * watch_for);
    let share = 100.0 * (console.usage().cpu() - cpu).div_duration_f64(began.elapsed());
    let after = console.seen();
    let bytes = after.bytes - before.bytes;
    let needless = after.needless_bytes - before.needless_bytes;
    table.row(
        format!("Idle on Home for {:.0?}", began.elapsed()),
        format!("{share:.2}% of a core; {bytes} bytes, {needless} of them with no visible change"),
        "under 0.5%; none without a change",
    );
    Ok(())
}

/// Returns the rows of the list of holds.
fn people(screen: &str) -> impl Iterator<Item = &str> {
    screen.lines().filter(|line| line.starts_with("│  +91") || line.starts_with("│› +91"))
}

fn under_cursor(screen: &str) -> Option<&str> {
    people(screen).find_map(|row| row.strip_prefix("│› ")?.split(' ').next())
}

/// Holds the down key, timing each press until the cursor is on another person.
fn scroll(console: &mut Console, presses: u64) -> Result<Timings> {
    let mut timings = Timings::default();
    for _ in 0..presses {
        let before = console.seen().text;
        let moved = |screen: &str| under_cursor(screen).is_some_and(|now| Some(now) != under_cursor(&before));
        timings.push(console.press("j", moved)?);
        sleep(KEY_REPEAT);
    }
    Ok(timings)
}

/// Times a key that redraws all of Home, dimmed or not.
fn open_and_close_help(console: &mut Console, times: u64) -> Result<Timings> {
    let mut timings = Timings::default();
    for _ in 0..times {
        for is_open in [true, false] {
            timings.push(console.press("?", |screen| screen.contains("╭ Help") == is_open)?);
            sleep(KEY_REPEAT);
        }
    }
    Ok(timings)
}

/// Times parts of phone numbers, the slowest kind of filter, until every row shown has them.
fn filter(console: &mut Console) -> Result<Timings> {
    let mut timings = Timings::default();
    for digits in FILTERS {
        let all_match =
            |screen: &str| people(screen).count() > 0 && people(screen).all(|row| row.contains(digits));
        timings.push(console.press(&format!("/{digits}"), all_match)?);
        console.press("\x1b", |screen| people(screen).count() > 0 && !all_match(screen))?;
        sleep(Duration::from_millis(300));
    }
    Ok(timings)
}

/// Measures the kilobytes a second that the console writes, with no key pressed.
fn output(console: &Console, watch_for: Duration) -> f64 {
    sleep(Duration::from_millis(500));
    let began = Instant::now();
    let before = console.seen().bytes;
    sleep(watch_for);
    per_second(console.seen().bytes - before, began.elapsed()) / 1000.0
}
