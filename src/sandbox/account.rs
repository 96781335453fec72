//! Graph's routes about the account and its numbers.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::HeaderMap,
};
use serde_json::{Value, json};

use super::{
    NUMBERS, WABA,
    api_error::ApiError,
    events,
    fake_meta::{FakeMeta, MetaState},
    templates::FieldsParameter,
};

/// The API version, which is not checked, and an object's id.
pub type NodePath = Path<(String, String)>;
pub type GraphResult = Result<Json<Value>, ApiError>;

/// Checks the token, and that `id` is the sandbox's one account.
pub fn authorise_account(meta: &FakeMeta, headers: &HeaderMap, id: &str) -> Result<(), ApiError> {
    meta.authorise(headers)?;
    if id == WABA { Ok(()) } else { Err(ApiError::no_such(id)) }
}

/// Answers for the token's user, the account, a number or a template, by its id.
pub async fn node(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    Query(fields): Query<FieldsParameter>,
    headers: HeaderMap,
) -> GraphResult {
    meta.authorise(&headers)?;
    let mut node = match id.as_str() {
        "me" => json!({"id": "1", "name": "Sandbox system user"}),
        WABA => json!({"id": WABA, "name": "Hillside Teas (sandbox)", "currency": "INR"}),
        id if NUMBERS.contains(&id) => number(&meta, id),
        id => fields.of(meta.catalogue.lock().by_id(id).ok_or_else(|| ApiError::no_such(id))?),
    };
    node["health_status"] = json!({"can_send_message": meta.settings.lock().can_send_message});
    Ok(Json(node))
}

pub async fn phone_numbers(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    headers: HeaderMap,
) -> GraphResult {
    authorise_account(&meta, &headers, &id)?;
    Ok(Json(json!({"data": NUMBERS.map(|id| number(&meta, id))})))
}

pub async fn subscribed_apps(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    headers: HeaderMap,
) -> GraphResult {
    authorise_account(&meta, &headers, &id)?;
    let mut app = json!({"whatsapp_business_api_data": {"id": "1", "name": "Sandbox app"}});
    if let Some(uri) = &meta.settings.lock().override_callback_uri {
        app["override_callback_uri"] = uri.as_str().into();
    }
    Ok(Json(json!({"data": [app]})))
}

fn number(meta: &FakeMeta, id: &str) -> Value {
    let settings = meta.settings.lock();
    json!({
        "id": id,
        "display_phone_number": format!("+{}", events::display_number(id)),
        "verified_name": "Hillside Teas",
        "quality_rating": settings.quality_rating,
        "whatsapp_business_manager_messaging_limit": settings.messaging_limit,
        "health_status": {"can_send_message": settings.can_send_message},
    })
}
