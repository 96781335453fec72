//! Accounts as they really are: a test phone, and thousands of campaigns, templates and batches.

use std::{
    ops::Range,
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{USUAL_SEND_RATE, timed};
use crate::{
    Options, Result, load,
    meta::OTHER_TEMPLATES,
    process::until,
    service::Service,
    table::ResultsTable,
    traffic::{self, Festival, TEMPLATE},
};

const PATIENCE: Duration = Duration::from_secs(600);

pub fn run(options: &Options, table: &mut ResultsTable) -> Result {
    test_phone(options, table)?;
    many_templates(options, table)?;
    many_campaigns(options, table)?;
    many_batches(options, table)
}

/// Caps one message for each of these numbers. `send` gives its person, its campaign and its template.
fn cap(service: &Service, numbers: Range<u64>, send: impl Fn(u64) -> (u64, String, String)) -> Result {
    load::flood(traffic::caps(service.listeners, &numbers.map(send).collect::<Vec<_>>()).into_iter(), 1)?;
    service.settle()
}

fn await_sends(service: &Service, count: u64) -> Result {
    until("the sends", PATIENCE, || Ok((service.meta.sends() >= count).then_some(())))
}

fn ratio(dear: Duration, cheap: Duration) -> String {
    format!("{dear:.2?} against {cheap:.2?}: {:.1}×", dear.div_duration_f64(cheap))
}

fn test_phone(options: &Options, table: &mut ResultsTable) -> Result {
    let service = Service::start(options, USUAL_SEND_RATE)?;
    // Twenty phones, one after another, take long enough to be measured.
    let cost = |first: u64, caps: u64| {
        service.cost(|| {
            cap(&service, 0..20 * caps, |n| {
                (first + n / caps, format!("order-{}", n % caps), TEMPLATE.into())
            })
        })
    };
    table.row("CPU for phones capped 1,000 times against 250", ratio(cost(0, 1000)?, cost(100, 250)?), "4×");
    Ok(())
}

fn many_templates(options: &Options, table: &mut ResultsTable) -> Result {
    let (holds, resends) = (options.scaled(20_000), options.scaled(1000));
    let service = Service::start(options, 1000)?;
    cap(&service, 0..holds, |n| (n, "festival".into(), format!("offer_{:03}", n % OTHER_TEMPLATES)))?;
    let before = service.meta.listings();
    let ((), took) =
        timed(|| service.connect()?.approve("festival", holds).and_then(|()| await_sends(&service, holds)))?;
    let listings = service.meta.listings() - before;
    table.row(
        format!("{holds} holds over {OTHER_TEMPLATES} templates"),
        format!("all sent in {took:.0?}; {listings} listings"),
        "sending goes on",
    );

    cap(&service, holds..holds + resends, |n| (n, "single".into(), TEMPLATE.into()))?;
    for n in holds..holds + resends {
        service.run(&[
            "resend",
            &format!("wamid.{n}.single"),
            "--template",
            "shipped",
            "--language",
            "en",
            "--var",
            &format!("1=HT-{n}"),
            "--yes",
        ])?;
    }
    await_sends(&service, holds + resends)?;
    let listings = service.meta.listings() - before - listings;
    table.row(
        format!("{resends} single `resend`s"),
        format!("all sent; {listings} listings"),
        "sending goes on",
    );
    Ok(())
}

fn many_campaigns(options: &Options, table: &mut ResultsTable) -> Result {
    let holds = options.scaled(5000);
    let cost = |campaigns: u64| {
        let service = Service::start(options, 500)?;
        cap(&service, 0..holds, |n| (n, format!("order-{}", n % campaigns), TEMPLATE.into()))?;
        service
            .cost(|| service.run(&["approve", "--all", "--yes"]).and_then(|()| await_sends(&service, holds)))
    };
    table.row(
        format!("CPU to send a batch over {holds} campaigns against 5"),
        ratio(cost(holds)?, cost(5)?),
        "2×",
    );
    Ok(())
}

fn many_batches(options: &Options, table: &mut ResultsTable) -> Result {
    let batches = options.scaled(1000);
    let service = Service::start(options, USUAL_SEND_RATE)?;
    let webhooks = |first: u64| {
        let festival = Festival::new(service.listeners, "live", first..first + 500);
        service.cost(|| load::pace(festival, 300, 16).map(drop))
    };
    let alone = webhooks(1_000_000)?;
    let later = (jiff::Timestamp::now() + Duration::from_secs(5 * 3600)).to_string();
    cap(&service, 0..20 * batches, |n| (n, format!("order-{}", n % batches), TEMPLATE.into()))?;
    for batch in 0..batches {
        service.run(&[
            "approve",
            "--campaign",
            &format!("order-{batch}"),
            "--not-before",
            &later,
            "--yes",
        ])?;
    }
    table.row(
        format!("CPU for webhooks, with {batches} batches waiting against none"),
        ratio(webhooks(2_000_000)?, alone),
        "2×",
    );

    let moved = |n| json!({"message_template_name": format!("offer_{n:03}"), "message_template_language": "en", "new_category": "UTILITY"});
    let news = (0..40).map(|n| traffic::change(service.listeners, "template_category_update", &moved(n)));
    let cpu = service.cost(|| load::flood(news, 1).map(drop))?;
    table.row(
        "CPU for 40 webhooks about templates that no hold uses",
        format!("{cpu:.0?}"),
        "as any webhook",
    );
    Ok(())
}

/// Measures how long each heavy command keeps a running batch from sending.
pub fn gaps(options: &Options, table: &mut ResultsTable) -> Result {
    let (messages, holds) = (options.scaled(220_000), options.scaled(50_000));
    let service = Service::start(options, USUAL_SEND_RATE)?;
    service.fill(Festival::new(service.listeners, "festival", 0..messages))?;
    service
        .fill(Festival::new(service.listeners, "waiting", messages..messages + holds).capped_yesterday())?;
    service.fill(
        Festival::new(service.listeners, "leaving", messages + holds..messages + 2 * holds)
            .capped_yesterday(),
    )?;
    let cpu = service.cost(|| service.run(&["tail", "--no-follow", "--filter", "nothing-at-all"]))?;
    table.row(
        format!("CPU for `tail` with a filter that matches none of {} messages", messages + 2 * holds),
        format!("{cpu:.1?}"),
        "10 s",
    );

    service.connect()?.approve("leaving", holds)?;
    await_sends(&service, 100)?;
    let time =
        |from_now: i64| (jiff::Timestamp::now() + jiff::SignedDuration::from_secs(from_now)).to_string();
    let commands: [&[&str]; 5] = [
        &["campaign", "rename", "festival", "diwali"],
        &["campaign", "split", "diwali", "later", "--since", &time(-200)],
        &["campaign", "set", "diwali", "--expires-at", &time(86_400)],
        &["approve", "--campaign", "waiting", "--not-before", &time(5 * 3600), "--yes"],
        &["forget", "--yes", &format!("+{}", traffic::phone(0))],
    ];
    for command in commands {
        let began = Instant::now();
        let ((), took) = timed(|| service.run(command))?;
        thread::sleep(Duration::from_secs(1));
        let result = format!("{:.2?}; it took {took:.1?}", service.meta.longest_gap(began));
        let name = if command[0] == "campaign" { command[..2].join(" ") } else { command[0].into() };
        table.row(format!("Longest gap in sending during `{name}`"), result, "1 s");
    }
    Ok(())
}
