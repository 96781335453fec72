//! What holds up many sends at once. This is asked when planning, and again when each intent is recorded.

use super::{daily_limit, halts, sending_hours::SendingHours};
use crate::domain::{
    db::{Db, tables::Batches},
    records::{AttemptKind, Lane, Locality, SendControls, Template, TemplateRef, Wait},
    types::{Category, NumberId, Time},
};

/// Returns why Meta does not allow this kind of message from this number.
pub fn restriction(db: &Db, number: Option<NumberId>, kind: AttemptKind, now: Time) -> Option<Wait> {
    let mut found = None;
    for (_, account) in db.accounts_behind(number) {
        for (restriction, _) in account.restrictions(now) {
            if restriction.stops_everything() {
                return Some(Wait::AccountRestricted);
            }
            if kind == AttemptKind::Resend {
                found = Some(Wait::UtilityRestricted);
            }
        }
    }
    found
}

/// Returns whether this is a utility template that a restriction stops. That binds a retry as it does a re-send.
pub fn is_restricted_utility(
    db: &Db,
    template: Option<TemplateRef>,
    number: Option<NumberId>,
    now: Time,
) -> bool {
    restriction(db, number, AttemptKind::Resend, now) == Some(Wait::UtilityRestricted)
        && db.template_category(template, number) == Some(Category::Utility)
}

/// Returns what stops this kind of message from this number until someone acts, or an outage ends.
pub fn halt_in(
    db: &Db,
    controls: &SendControls,
    number: Option<NumberId>,
    kind: AttemptKind,
    now: Time,
) -> Option<Wait> {
    if controls.halts.iter().any(|halt| halts::covers(db, halt.scope, number, kind)) {
        Some(Wait::Halted)
    } else if let Some(wait) = restriction(db, number, kind, now) {
        Some(wait)
    } else if controls.clock_doubt.is_some() {
        Some(Wait::Clock)
    } else if controls.feed_down_since.is_some() {
        Some(Wait::FeedDown)
    } else {
        None
    }
}

/// Returns when the waits after an outage or a restore end for this kind of message.
pub fn not_before(controls: &SendControls, kind: AttemptKind) -> Time {
    match kind {
        AttemptKind::Retry => controls.redeliveries_until.max(controls.no_retry_before),
        AttemptKind::Resend => controls.redeliveries_until,
    }
}

/// Returns why nothing of this kind may be sent now, by any route.
pub fn any_route(
    db: &Db,
    number: Option<NumberId>,
    kind: AttemptKind,
    locality: Locality,
    now: Time,
) -> Option<Wait> {
    let controls = db.controls();
    if controls.paused.is_some() {
        Some(Wait::Paused)
    } else if let Some(wait) = halt_in(db, &controls, number, kind, now) {
        Some(wait)
    } else if now < controls.redeliveries_until {
        Some(Wait::Redeliveries)
    } else if kind == AttemptKind::Retry && now < controls.no_retry_before {
        Some(Wait::Restored)
    } else if SendingHours::of(db, locality, now).is_quiet(now) {
        Some(Wait::QuietHours)
    } else {
        None
    }
}

/// Returns why none of this lane's holds may be sent now. What needs a person comes before what ends by itself.
pub fn lane(db: &Db, lane: Lane, now: Time) -> Option<Wait> {
    let of_route = any_route(db, Some(lane.number), lane.kind, lane.locality, now);
    let batch = db.get::<Batches>(&lane.batch);
    if of_route.is_some_and(|wait| !wait.ends_by_itself()) {
        of_route
    } else if lane.is_paused || batch.as_ref().is_some_and(|batch| batch.paused.is_some()) {
        Some(Wait::Paused)
    } else if is_restricted_utility(db, Some(lane.template), Some(lane.number), now) {
        Some(Wait::UtilityRestricted)
    } else if batch.is_some_and(|batch| batch.braked.is_some()) {
        Some(Wait::Braked)
    } else if !template_allows(db, lane) {
        Some(Wait::TemplateUnavailable)
    } else if of_route.is_some() {
        of_route
    } else if daily_limit::room(db, Some(lane.number), now) == Some(0) {
        Some(Wait::DailyLimit)
    } else if halts::backs_off_until(db, lane).is_some_and(|until| now < until) {
        Some(Wait::Throttled)
    } else {
        None
    }
}

/// A retry may use a template that the catalogue lacks. A re-send may not, since its category is the point.
fn template_allows(db: &Db, lane: Lane) -> bool {
    let template = db.template(lane.template, Some(lane.number));
    match lane.kind {
        AttemptKind::Retry => template.is_none_or(|template| template.status.is_sendable()),
        AttemptKind::Resend => template.is_some_and(|template| utility_refusal(&template).is_none()),
    }
}

/// Returns why Meta's record of a template rules out a utility re-send, if it does.
pub fn utility_refusal(template: &Template) -> Option<String> {
    let Template { name, language, status, category, .. } = template;
    if !status.is_sendable() {
        Some(format!("{name} ({language}) is {status} at Meta, not APPROVED. Pick an approved template."))
    } else if *category != Category::Utility {
        Some(format!(
            "Meta has {name} ({language}) as {category}, not UTILITY. Pick a utility template, or retry instead."
        ))
    } else if let Some(pending) = template.pending_category {
        Some(format!("Meta is about to move {name} ({language}) to {pending}. Pick another template."))
    } else if !template.content.extras.is_empty() {
        Some(format!(
            "{name} ({language}) has a part that cannot be checked, such as a carousel or a timed offer. Pick another template."
        ))
    } else {
        None
    }
}
