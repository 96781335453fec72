//! Asking the gateway's guard about a send, without keeping the business's sender waiting.

use std::time::Duration;

use tokio::time::timeout;

use super::context::GatewayContext;
use crate::domain::{
    records::BusinessSend,
    rules::gateway_guard::{self, GuardRefusal},
    types::Category,
};

/// The most that a marketing send waits for the state to catch up.
const USUAL_WAIT: Duration = Duration::from_millis(500);
/// For this long after a start, a send waits for the state to open.
const WAIT_AT_START: Duration = Duration::from_secs(10);

/// Returns the guard's refusal of a send. When the state cannot say in time, the send goes, and is counted.
pub async fn refusal(context: &GatewayContext, send: &BusinessSend) -> Option<GuardRefusal> {
    let GatewayContext { journal, state, live, .. } = context;
    let settings = context.settings.get();
    let config = settings.config.gateway.as_ref().filter(|gateway| gateway.guard)?;
    send.template.as_ref()?;
    let category = || state.read_stale(|db| gateway_guard::category(db, send)).ok().flatten();
    let left_of_start = WAIT_AT_START.saturating_sub(Duration::from_millis(journal.clock().ticks()));
    let wait = match category() {
        Some(Category::Marketing) => left_of_start.max(USUAL_WAIT),
        // It may be a passcode, which must not be held up once the start is over.
        None => left_of_start,
        Some(_) => return None,
    };
    let is_current = matches!(timeout(wait, state.catch_up()).await, Ok(Ok(())));
    let now = journal.clock().read().now;
    let refusal = state.read_stale(|db| gateway_guard::refusal(db, send, config.guard_suppressed, now));
    let refusal = refusal.ok().flatten();
    if refusal.is_some() {
        live.count_guarded();
        if let Some(who) = send.who.first() {
            live.sender(|sender| sender.note_refusal(who, now));
        }
    } else if !is_current || category().is_none() {
        live.count_unchecked();
    }
    refusal
}
