//! What Meta's answer to a send means: taken, refused, or either.

use reqwest::StatusCode;

use crate::{
    domain::{
        records::CallResult,
        types::error_codes::{self, Reaction},
    },
    whatsapp::lenient_json::Object,
};

/// Returns whether a call failed before any of it could reach Meta.
pub fn never_left(error: &reqwest::Error) -> bool {
    error.is_connect() || error.is_builder()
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
        (None, _) if status == StatusCode::TOO_MANY_REQUESTS => {
            CallResult::Refused { code: error_codes::TOO_FAST }
        }
        (None, _) if matches!(status.as_u16(), 401 | 403) => {
            CallResult::Refused { code: error_codes::TOKEN_REJECTED }
        }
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
