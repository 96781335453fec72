//! Graph's routes about the account and its numbers.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::HeaderMap,
};
use serde_json::{Value, json};

use super::{
    NUMBERS, WABA, events,
    meta::{Meta, Shared},
    refusal::Refusal,
    templates::Fields,
};

/// The API version, which is not checked, and an object's id.
pub type Node = Path<(String, String)>;
pub type Answer = Result<Json<Value>, Refusal>;

pub fn authorise_account(meta: &Meta, headers: &HeaderMap, id: &str) -> Result<(), Refusal> {
    meta.authorise(headers)?;
    if id == WABA { Ok(()) } else { Err(Refusal::no_such(id)) }
}

pub async fn node(
    State(meta): Shared,
    Path((_, id)): Node,
    Query(fields): Query<Fields>,
    headers: HeaderMap,
) -> Answer {
    meta.authorise(&headers)?;
    let mut node = match id.as_str() {
        "me" => json!({"id": "1", "name": "Sandbox system user"}),
        WABA => json!({"id": WABA, "name": "Hillside Teas (sandbox)", "currency": "INR"}),
        id if NUMBERS.contains(&id) => number(&meta, id),
        id => fields.of(meta.catalogue.lock().by_id(id).ok_or_else(|| Refusal::no_such(id))?),
    };
    node["health_status"] = json!({"can_send_message": meta.knobs.lock().can_send_message});
    Ok(Json(node))
}

pub async fn phone_numbers(State(meta): Shared, Path((_, id)): Node, headers: HeaderMap) -> Answer {
    authorise_account(&meta, &headers, &id)?;
    Ok(Json(json!({"data": NUMBERS.map(|id| number(&meta, id))})))
}

pub async fn subscribed_apps(State(meta): Shared, Path((_, id)): Node, headers: HeaderMap) -> Answer {
    authorise_account(&meta, &headers, &id)?;
    let mut app = json!({"whatsapp_business_api_data": {"id": "1", "name": "Sandbox app"}});
    if let Some(uri) = &meta.knobs.lock().override_callback_uri {
        app["override_callback_uri"] = uri.as_str().into();
    }
    Ok(Json(json!({"data": [app]})))
}

fn number(meta: &Meta, id: &str) -> Value {
    let knobs = meta.knobs.lock();
    json!({
        "id": id,
        "display_phone_number": format!("+{}", events::display_number(id)),
        "verified_name": "Hillside Teas",
        "quality_rating": knobs.quality_rating,
        "whatsapp_business_manager_messaging_limit": knobs.messaging_limit,
        "health_status": {"can_send_message": knobs.can_send_message},
    })
}
