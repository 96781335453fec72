//! Recording what became of a send that the gateway saw.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::Value;
use tokio::time::timeout;

use super::passage::{Passage, WholeAnswer};
use crate::{
    domain::{
        records::{BusinessSend, CallResult, Fact},
        rules::{gateway_guard::GuardRefusal, sender_health::SendFailure},
        types::Address,
    },
    service::{business_sends, http::guard, traffic::ErrorSource},
    whatsapp::graph,
};

/// The most that a send waits on our storage after the call.
const STORE_WITHIN: Duration = Duration::from_millis(500);

/// What came back for one send.
pub enum Outcome {
    NeverLeft,
    Unanswered,
    Answered(StatusCode, String),
}

impl Outcome {
    /// `own_part` picks this send's answer out of the whole.
    pub(super) fn of(
        answer: &reqwest::Result<WholeAnswer>,
        own_part: impl FnOnce(&WholeAnswer) -> Option<(StatusCode, String)>,
    ) -> Self {
        match answer {
            Ok(whole) => {
                own_part(whole).map_or(Self::Unanswered, |(status, body)| Self::Answered(status, body))
            }
            Err(error) if graph::never_left(error) => Self::NeverLeft,
            Err(_) => Self::Unanswered,
        }
    }
}

impl Passage {
    /// Returns the guard's answer to a send that it refuses. The send is recorded, so that a refusal for the
    /// cap becomes a hold.
    pub(super) async fn withhold(&self, send: &BusinessSend) -> Option<Value> {
        let GuardRefusal { code, why } = guard::refusal(&self.context, send).await?;
        let message_id = made_up_id("withheld");
        self.record(BusinessSend { message_id, refused: Some(code), withheld: true, ..send.clone() }).await;
        Some(self.api.error_body(code, &format!("Holdover's guard did not send this: {why}")))
    }

    /// `send` is `None` where the call could not be read as one.
    pub(super) async fn record_outcome(&self, send: Option<BusinessSend>, outcome: Outcome) {
        let (result, body) = match outcome {
            Outcome::NeverLeft => (CallResult::Unreachable, String::new()),
            Outcome::Unanswered => (CallResult::Lost { why: String::new() }, String::new()),
            Outcome::Answered(status, body) => (self.api.read_answer(status, &body), body),
        };
        let Some(send) = send else {
            if matches!(result, CallResult::Accepted { .. }) && self.api.graph().is_some() {
                self.context.live.count_unrecorded();
            }
            return;
        };
        self.note_health(&result);
        let send = match result {
            CallResult::Accepted { message_id, paced } => {
                with_addresses(BusinessSend { message_id, paced, ..send }, &body)
            }
            CallResult::Refused { code } => {
                BusinessSend { message_id: made_up_id("refused"), refused: Some(code), ..send }
            }
            // It may have gone through, so no retry may bring the person the same message.
            CallResult::Lost { .. } => {
                BusinessSend { message_id: made_up_id("unanswered"), unanswered: true, ..send }
            }
            CallResult::Unreachable | CallResult::Withdrawn => return,
        };
        self.record(send).await;
    }

    fn note_health(&self, result: &CallResult) {
        let context = &self.context;
        let failure = match *result {
            CallResult::Accepted { .. } => None,
            CallResult::Refused { code } => {
                context.live.traffic.count_error(code, ErrorSource::Gateway);
                Some(SendFailure::Code(code))
            }
            CallResult::Lost { .. } | CallResult::Unreachable | CallResult::Withdrawn => {
                Some(SendFailure::NoAnswer)
            }
        };
        let now = context.journal.clock().read().now;
        context.live.sender(|sender| sender.note_send(failure, now));
    }

    async fn record(&self, mut send: BusinessSend) {
        let context = &self.context;
        if business_sends::prepare_passed(&context.state, &mut send) {
            context.catalogue.mark_stale();
        }
        let fact = Fact::Sends { sends: vec![send], file: None };
        if !matches!(timeout(STORE_WITHIN, context.journal.append(&fact)).await, Ok(Ok(_))) {
            context.live.count_unrecorded();
        }
    }
}

/// Adds the addresses by which Meta's answer knows the recipient.
fn with_addresses(mut send: BusinessSend, answer: &str) -> BusinessSend {
    let json: Value = serde_json::from_str(answer).unwrap_or_default();
    for name in ["wa_id", "user_id"] {
        let address = json["contacts"][0][name].as_str().and_then(Address::parse);
        if let Some(address) = address.filter(|address| !send.who.is_empty() && !send.who.contains(address)) {
            send.who.push(address);
        }
    }
    send
}

/// Returns an id for a send that was given none.
fn made_up_id(kind: &str) -> String {
    format!("{kind}.{:032x}", fastrand::u128(..))
}
