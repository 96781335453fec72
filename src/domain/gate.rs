//! What holds up many rows at once. Asked when planning, and again when each intent is recorded.

use super::{
    account::Account,
    attempt::Kind,
    book::Book,
    campaign::Campaign,
    catalogue,
    control::Control,
    hold::Lane,
    ids::Name,
    state::Reason,
    tables::{Accounts, Batches},
    tally::Counter,
    template::is_sendable,
    time::{HOUR, Time},
};

/// Why Meta does not allow this kind of message from this number.
pub fn restriction(book: &Book, number: Option<Name>, kind: Kind, now: Time) -> Option<Reason> {
    let accounts = Account::behind(book, number);
    let reasons =
        accounts.iter().flat_map(|(_, account)| account.restrictions(now)).filter_map(|(restriction, _)| {
            if restriction.stops_everything() {
                Some(Reason::AccountRestricted)
            } else {
                (kind == Kind::Resend).then_some(Reason::UtilityRestricted)
            }
        });
    reasons.min()
}

/// Why nothing of this kind may leave now for this campaign, by any route.
pub fn stop(book: &Book, number: Option<Name>, kind: Kind, campaign: Name, now: Time) -> Option<Reason> {
    let control = Control::get(book);
    let is_quiet = || book.policy().quiet_hours.contains(now, &Campaign::get(book, campaign).zone(book));
    if control.paused.is_some() {
        Some(Reason::Paused)
    } else if control.halts.iter().any(|halt| halt.scope.covers(book, number, kind)) {
        Some(Reason::Halted)
    } else if let Some(reason) = restriction(book, number, kind, now) {
        Some(reason)
    } else if now < control.redeliveries_until {
        Some(Reason::Redeliveries)
    } else if kind == Kind::Retry && now < control.no_retry_before {
        Some(Reason::Restored)
    } else {
        is_quiet().then_some(Reason::QuietHours)
    }
}

/// Why none of this lane's rows may leave now.
pub fn wait(book: &Book, lane: Lane, now: Time) -> Option<Reason> {
    let number = Some(lane.number);
    let template_allows = || match (lane.kind, catalogue::current(book, lane.template, number)) {
        (Kind::Retry, template) => template.is_none_or(|template| is_sendable(&template.status)),
        (Kind::Resend, template) => template.is_some_and(|template| template.utility_refusal().is_none()),
    };
    let backing_off = || {
        Control::get(book)
            .back_offs
            .iter()
            .any(|wait| now < wait.until && wait.scope.covers(book, number, lane.kind))
    };
    if let Some(reason) = stop(book, number, lane.kind, lane.campaign, now) {
        Some(reason)
    } else if book.get::<Batches>(&lane.batch).is_some_and(|batch| batch.braked.is_some()) {
        Some(Reason::Braked)
    } else if !template_allows() {
        Some(Reason::TemplateUnavailable)
    } else if daily_room(book, now) == Some(0) {
        Some(Reason::DailyLimit)
    } else {
        backing_off().then_some(Reason::Throttled)
    }
}

/// People a day. Meta sets it for the whole business, so the latest word from any account holds.
pub fn daily_limit(book: &Book) -> Option<u64> {
    let latest = book.all::<Accounts>(&()).into_iter().filter_map(|(_, account)| account.limit).max();
    latest.map(|(_, people)| people).filter(|&people| people != u64::MAX)
}

/// An estimate: only the sends that Holdover saw count, in whole hours.
pub fn reached_last_24h(book: &Book, now: Time) -> u64 {
    (0..=24).map(|hours| book.count(Counter::Reached((now - hours * HOUR).floor(HOUR)))).sum()
}

/// How many more people may be reached without touching the reserve.
pub fn daily_room(book: &Book, now: Time) -> Option<u64> {
    let limit = daily_limit(book)?;
    let reserve = limit.saturating_mul(book.policy().limit_reserve_percent.into()).div_ceil(100);
    Some(limit.saturating_sub(reserve).saturating_sub(reached_last_24h(book, now)))
}

/// When the last of these rows would leave, with each number sending `rate` a second.
pub fn last_departure(due: &mut [(Option<Name>, Time)], rate: u32) -> Option<Time> {
    due.sort_unstable();
    let ends = due.chunk_by(|a, b| a.0 == b.0).flat_map(|rows| {
        // Each row is followed by all that fall due after it.
        rows.iter().rev().zip(0u32..).map(|((_, due), after)| *due + i64::from(after / rate.max(1)))
    });
    ends.max()
}
