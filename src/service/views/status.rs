//! Health at a glance, and the accounts.

use std::{collections::BTreeSet, sync::atomic::Ordering, time::Duration};

use tokio::time::timeout;

use super::problems;
use crate::{
    domain::{
        account,
        book::Book,
        control::Control,
        gate,
        ids::Name,
        tables::{self, Numbers},
        tally::Counter,
    },
    protocol::status::{Account, Accounts, Number, SendingStatus, Status},
    service::{
        catalogue,
        core::{self, Core},
    },
};

const SETTLE_FOR: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(2);
/// The kinds of problem under which approved rows cannot leave until someone acts.
const HALTING: [&str; 5] = ["halted", "braked", "account_restricted", "storage_failing", "clock"];

/// Gives the state a moment to catch up, but never waits on a real backlog.
pub fn soon(core: &Core) -> Status {
    core.runtime.block_on(async { _ = timeout(SETTLE_FOR, core.catch_up()).await });
    now(core)
}

pub fn on_change(core: &Core, revision: u64) -> Status {
    let mut committed = core.committed.subscribe();
    core.runtime.block_on(core.until_stopped(async {
        _ = timeout(HEARTBEAT, committed.wait_for(|committed| *committed != revision)).await
    }));
    now(core)
}

pub fn now(core: &Core) -> Status {
    let (now, live) = (core::now(), &core.live);
    // The backlog comes first, so that zero means that everything below is up to date.
    let mut status = Status {
        backlog: core.backlog(),
        revision: *core.committed.borrow(),
        now,
        started_at: core.started_at,
        bad_signatures: live.bad_signatures.lock().0,
        unrecorded: live.unrecorded.load(Ordering::Relaxed),
        webhook: core.webhook_addr.map(|address| address.to_string()),
        gateway: core.gateway_addr.map(|address| address.to_string()),
        can_send: core.settings().graph.has_credential(),
        forwarding: live.forwarding.lock().values().cloned().collect(),
        ..Status::default()
    };
    status.problems = problems::of_service(core, now);
    {
        let (feed, holds) = (live.feed.lock(), core.hold_index.read());
        (status.last_event_at, status.lag_seconds, status.rate) =
            (feed.last_event_at, feed.lag_seconds, feed.rate(now));
        drop(feed);
        (status.holds, status.due, status.holds_revision) =
            (holds.by_state(), holds.due(now), holds.revision);
    }
    let paused = core.read_stale(|book| {
        [status.events, status.duplicates, status.unreadable] =
            [Counter::Events, Counter::Duplicates, Counter::Unreadable].map(|counter| book.count(counter));
        let owners = account::Number::owners(book);
        let ours: Vec<Name> =
            core.settings().config.meta.waba_ids.iter().map(|waba| Name::of(waba)).chain(owners).collect();
        status.problems.extend(problems::of_state(book, &ours, now));
        status.problems.extend(problems::of_templates(book, now));
        Control::get(book).paused.is_some()
    });
    status.problems.sort_by_key(|problem| problem.severity);
    let has = |kind: &str| status.problems.iter().find(|problem| problem.kind == kind);
    status.sending = if HALTING.iter().any(|kind| has(kind).is_some()) {
        SendingStatus::Halted
    } else if paused == Ok(true) || has("rebuilding").is_some() {
        SendingStatus::Paused
    } else {
        SendingStatus::Running
    };
    let worst = ["account_restricted", "utility_restricted", "utility_warning"].into_iter().find_map(has);
    status.standing = worst
        .and_then(|problem| problem.subject.split_once(' '))
        .map_or("good", |(_, words)| words)
        .to_owned();
    status
}

pub fn accounts(core: &Core, book: &Book) -> Accounts {
    let (now, numbers) = (core::now(), book.all::<Numbers>(&()));
    let heard_of = book
        .all::<tables::Accounts>(&())
        .into_iter()
        .map(|(waba, _)| waba)
        .chain(account::Number::owners(book));
    let ids: BTreeSet<String> =
        heard_of.map(|waba| book.text(waba)).chain(catalogue::accounts(core, book)).collect();
    let account = |waba_id: String| {
        let waba = Name::of(&waba_id);
        let account = book.get::<tables::Accounts>(&waba).unwrap_or_default();
        let own = numbers.iter().filter(|(_, number)| number.waba.is_some_and(|(_, owner)| owner == waba));
        Account {
            waba_id,
            standing: problems::standing(book, waba, &account, now),
            numbers: own
                .map(|(id, number)| Number {
                    id: book.text(*id),
                    display: number.display.clone(),
                    quality: number.quality.clone(),
                })
                .collect(),
            alerts: account.alerts.into_iter().rev().collect(),
        }
    };
    Accounts {
        accounts: ids.into_iter().map(account).collect(),
        daily_limit: gate::daily_limit(book),
        reached_last_24h: gate::reached_last_24h(book, now),
    }
}
