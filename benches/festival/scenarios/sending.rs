//! Approving, dispatching, and passing the business's own sends through.

use std::{thread, time::Duration};

use serde_json::Value;

use super::{USUAL_SEND_RATE, at_peak, latency, timed};
use crate::{
    Options, Result,
    load::{self, Post},
    process::until,
    service::Service,
    table::{ResultsTable, megabytes, per_second},
    traffic::{self, Festival, NUMBER},
};

const MINUTE: Duration = Duration::from_secs(60);

pub fn approval(options: &Options, table: &mut ResultsTable) -> Result {
    let holds = options.scaled(100_000);
    let service = Service::start(options, USUAL_SEND_RATE)?;
    service.fill(Festival::new(service.listeners, "quiet", 0..holds).capped_yesterday())?;
    service.fill(Festival::new(service.listeners, "busy", holds..2 * holds).capped_yesterday())?;
    let mut client = service.connect()?;
    client.call("Pause", Value::Null)?;

    let (plan, previewed) = timed(|| client.preview("quiet", holds))?;
    service.settle()?;
    // With nothing else arriving, a backlog can only be the approval, on disk and not yet applied.
    let (recorded, applied) = thread::scope(|scope| -> Result<_> {
        let commit = scope.spawn(|| timed(|| client.commit(plan, holds)));
        let is_recorded = || Ok((service.backlog()? > 0 || commit.is_finished()).then_some(()));
        let ((), recorded) = timed(|| until("the approval", MINUTE, is_recorded))?;
        Ok((previewed + recorded, previewed + commit.join().map_err(|_| "the commit crashed")??.1))
    })?;
    table.row(
        format!("Preview and approval of {holds} holds"),
        format!("previewed at {previewed:.2?}, recorded at {recorded:.2?}, applied at {applied:.2?}"),
        "recorded in 2 s, applied in 10 s",
    );

    let (((), applied), mut outcome) = at_peak(&service, || timed(|| client.approve("busy", holds)))?;
    let result = format!("applied at {applied:.2?}; webhooks: {}", latency(&mut outcome));
    table.row("The same at 3,300 webhooks/s", result, "webhooks do not stall");
    table.row("Peak memory", megabytes(service.usage().peak_memory()), "");
    Ok(())
}

pub fn dispatch(options: &Options, table: &mut ResultsTable) -> Result {
    for (rate, seconds) in [(20, 10), (1000, 30)] {
        let watched = Duration::from_secs(options.scaled(seconds).max(3));
        let holds = rate * (watched.as_secs() + 8) + 100;
        let service = Service::start(options, rate)?;
        service.fill(Festival::new(service.listeners, "yesterday", 0..holds).capped_yesterday())?;
        let ((sent, took), mut outcome) = at_peak(&service, || {
            service.connect()?.approve("yesterday", holds)?;
            until("the first slice to pass", MINUTE, || Ok((service.meta.sends() > 60).then_some(())))?;
            thread::sleep(Duration::from_secs(1));
            timed(|| {
                let before = service.meta.sends();
                thread::sleep(watched);
                Ok(service.meta.sends() - before)
            })
        })?;
        table.row(
            format!("Dispatch set to {rate}/s, Meta answering in 200 ms, at 3,300 webhooks/s"),
            format!("{:.1} sends/s; webhooks: {}", per_second(sent, took), latency(&mut outcome)),
            "holds the rate",
        );
    }
    Ok(())
}

pub fn gateway(options: &Options, table: &mut ResultsTable) -> Result {
    let service = Service::start(options, USUAL_SEND_RATE)?;
    let sends = options.scaled(20_000);
    let path = format!("/v25.0/{NUMBER}/messages");
    let send_to = |to, people: std::ops::Range<u64>| {
        let header = "Authorization: Bearer example-sender\r\nX-Holdover-Campaign: festival";
        let posts = people.map(|person| Post::new(to, &path, header, &traffic::request(person, 0), true));
        load::pace(posts, 1000, 400)?.none_refused()
    };
    let mut direct = send_to(service.meta.address, 0..sends)?.latencies;
    let mut through = send_to(service.listeners.gateway, 0..sends)?.latencies;
    let unrecorded = service.connect()?.call("GetStatus", Value::Null)?["unrecorded"].take();
    let [median, p99] = [50, 99].map(|rank| through.percentile(rank).saturating_sub(direct.percentile(rank)));
    table.row("1,000 sends/s straight to the stand-in", direct.summary(), "");
    table.row(
        "What the gateway adds",
        format!("median {median:.1?}, p99 {p99:.1?}; {unrecorded} unrecorded"),
        "under 5 ms at p99",
    );
    Ok(())
}
