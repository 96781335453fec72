//! The one call that sends a message to Meta, and what its answer means: taken, refused, or either.

use reqwest::{Method, StatusCode};

use super::{Graph, describe, read_body};
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallAnswer, CallEvidence, CallResult},
        types::error_codes::{self, Reaction},
    },
    text::clip,
    whatsapp::{lenient_json::Object, message_request},
};

/// Returns whether a call failed before any of it could reach Meta.
pub fn never_left(error: &reqwest::Error) -> bool {
    error.is_connect() || error.is_builder()
}

impl Graph {
    /// Sends one message, once. Every failure is an answer, since it says whether the attempt was spent.
    pub async fn send(&self, outgoing: &Outgoing) -> CallAnswer {
        let answer = |result, evidence| CallAnswer { attempt: outgoing.attempt, result, evidence };
        let Ok(request) = self.request(Method::POST, &outgoing.number, outgoing.endpoint.path()) else {
            return answer(CallResult::Refused { code: error_codes::UNSPECIFIED }, None);
        };
        let lost = |http_status, why: String| {
            let evidence = CallEvidence { http_status, words: why.clone(), ..CallEvidence::default() };
            answer(CallResult::Lost { why }, Some(evidence))
        };
        let response = match request.json(&message_request::body(outgoing)).send().await {
            Err(error) if never_left(&error) => return answer(CallResult::Unreachable, None),
            Err(error) => return lost(None, describe(error)),
            Ok(response) => response,
        };
        let status = response.status();
        match read_body(response).await.map(|body| (read_answer(status, &body), body)) {
            Ok((accepted @ CallResult::Accepted { .. }, _)) => answer(accepted, None),
            Ok((result, body)) => answer(result, Some(self.evidence(status, &body))),
            Err(why) => lost(Some(status.as_u16()), why),
        }
    }

    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence {
        let error = Object::of(body).object("error");
        CallEvidence {
            http_status: Some(status.as_u16()),
            code: error.code("code"),
            words: self.words_of(&error),
            fbtrace_id: error.text("fbtrace_id").map(|id| clip(&id, 80).to_owned()),
        }
    }
}

/// Reads Meta's answer to a send. Only one that clearly says no gives the attempt back.
pub fn read_answer(status: StatusCode, body: &str) -> CallResult {
    let answer = Object::of(body);
    let message = answer.list("messages").first().map(|message| Object::of(message)).unwrap_or_default();
    if status.is_success()
        && let Some(message_id) = message.string("id")
    {
        return CallResult::Accepted {
            message_id,
            paced: message.text("message_status").is_some_and(|status| status != "accepted"),
        };
    }
    let code = answer.object("error").code("code");
    let explained = code.and_then(error_codes::known).map(|meaning| meaning.reaction != Reaction::Uncertain);
    match (code, explained) {
        (Some(code), Some(true)) => CallResult::Refused { code },
        (Some(code @ (1 | 2)), _) => CallResult::Lost { why: error_codes::describe(code) },
        (Some(code), _) if status.is_client_error() => CallResult::Refused { code },
        // A proxy's answer, or a relay's, with no code of Meta's in it.
        (None, _) if status == StatusCode::TOO_MANY_REQUESTS => CallResult::Refused { code: 130429 },
        (None, _) if matches!(status.as_u16(), 401 | 403) => CallResult::Refused { code: 190 },
        (None, _) if matches!(status.as_u16(), 400 | 404 | 405 | 413 | 422) => {
            CallResult::Refused { code: error_codes::UNSPECIFIED }
        }
        _ => CallResult::Lost {
            why: format!("HTTP {status}{}", code.map(|code| format!(", error {code}")).unwrap_or_default()),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_refusal_is_one() {
        let refused = |status, body: &str| {
            matches!(read_answer(StatusCode::from_u16(status).unwrap(), body), CallResult::Refused { .. })
        };
        let error = |code: u32| format!(r#"{{"error":{{"code":{code}}}}}"#);
        for (status, body) in [
            (400, error(130429)),
            (401, error(190)),
            (500, error(131057)),
            (400, error(999_999)),
            (429, String::new()),
        ] {
            assert!(refused(status, &body), "{status} {body}");
        }
        for (status, body) in [
            (500, error(131000)),
            (400, error(1)),
            (503, error(2)),
            (500, error(999_999)),
            (502, "<html>".into()),
            (307, String::new()),
            (200, "{}".into()),
            (408, String::new()),
        ] {
            assert!(!refused(status, &body), "{status} {body}");
        }
    }
}
