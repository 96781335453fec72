//! Graph's errors, as an HTTP answer or inside a `failed` status.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

pub const CAPPED: u32 = 131049;
pub const OPTED_OUT: u32 = 131050;
pub const UNDELIVERABLE: u32 = 131026;

/// An error in the shape that Graph gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct ApiError {
    pub code: u32,
    status: StatusCode,
    subcode: Option<u32>,
    details: Option<String>,
}

impl ApiError {
    /// Makes an error with the HTTP status that Meta documents for the code.
    pub fn new(code: u32) -> Self {
        let status = match code {
            0 | 190 => StatusCode::UNAUTHORIZED,
            3 | 10 | 200..=299 | 368 | 130497 | 131005 | 131031 => StatusCode::FORBIDDEN,
            132001 => StatusCode::NOT_FOUND,
            1 | 2 | 131000 | 131016 | 131045 | 131057 => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        Self { code, status, subcode: None, details: None }
    }

    /// Makes error 100, which Graph gives to any request that it cannot use.
    pub fn invalid(details: impl Into<String>) -> Self {
        Self::new(100).because(details)
    }

    pub fn no_such(id: &str) -> Self {
        Self::invalid(format!("The sandbox has no object with the id {id}")).subcode(33)
    }

    pub fn because(self, details: impl Into<String>) -> Self {
        Self { details: Some(details.into()), ..self }
    }

    pub fn subcode(self, subcode: u32) -> Self {
        Self { subcode: Some(subcode), ..self }
    }

    pub fn status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut error = json!({
            "message": format!("(#{}) {}", self.code, title(self.code)),
            "type": "OAuthException",
            "code": self.code,
            "fbtrace_id": "Sandbox",
        });
        if let Some(details) = self.details {
            error["error_data"] = json!({"messaging_product": "whatsapp", "details": details});
        }
        if let Some(subcode) = self.subcode {
            error["error_subcode"] = subcode.into();
        }
        (self.status, Json(json!({"error": error}))).into_response()
    }
}

/// Returns the `errors` of a `failed` status.
pub fn in_status(code: u32) -> Value {
    json!([{"code": code, "title": title(code), "message": title(code)}])
}

/// Only the wording of 131049 is Meta's own.
fn title(code: u32) -> &'static str {
    match code {
        CAPPED => "This message was not delivered to maintain healthy ecosystem engagement.",
        OPTED_OUT => "The recipient has stopped marketing messages from this business",
        UNDELIVERABLE => "Message undeliverable",
        0 | 190 => "The access token is missing, wrong or expired",
        1 | 2 | 131016 => "The service is unavailable",
        100 => "Invalid parameter",
        4 | 80007 | 130429 | 131056 => "Rate limit hit",
        368 | 131031 => "The account is restricted",
        130472 => "The recipient is part of an experiment",
        131008 => "A required parameter is missing",
        131042 => "There is a problem with the payment method",
        131048 => "The number is limited for quality",
        131064 => "The account is limited for miscategorised templates",
        132000 => "The number of parameters does not match the template",
        132001 => "No approved template has that name and language",
        132015 => "The template is paused",
        132016 => "The template is disabled",
        132018 => "A parameter's value is not allowed",
        134100 => "Only marketing templates can use this route",
        _ => "The message was not sent",
    }
}
