//! What the business's backend tells us: `POST /sends` and `POST /orders`.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{Request, State},
    http::StatusCode,
};
use secrecy::ExposeSecret;
use serde_json::{Value, json, value::RawValue};

use super::{
    body::{self, Received},
    context::GatewayContext,
    form_reader::FormReader,
    refusal::HttpRefusal,
};
use crate::{
    domain::{
        apply::Receipt,
        records::{BusinessSend, Fact, Order},
        types::{Address, Money},
    },
    files::read_address,
    providers::{Form, FormSend, Provider},
    service::business_sends,
    text::clip,
    whatsapp::{message_request, signature},
};

const LIMIT_MB: usize = 16;
const LARGEST_ITEM: usize = 1 << 20;
const APPLIED_WITHIN: Duration = Duration::from_secs(20);
/// Few national mobile numbers are longer than this.
const NATIONAL_DIGITS: usize = 10;
/// Larger bodies are parsed off the threads that serve webhooks.
const LARGE: usize = 64 << 10;

pub async fn sends(
    State(context): State<Arc<GatewayContext>>,
    request: Request,
) -> Result<Json<Value>, HttpRefusal> {
    let body = authorised_body(&context, request).await?;
    let mut sends = Vec::new();
    let mut forms = FormReader::new(&context);
    for (number, item) in (1..).zip(read_items(&body.bytes, read_registration)?) {
        let refusal = |why| {
            HttpRefusal::new(StatusCode::BAD_REQUEST, format!("item {number}: {why}. Nothing was stored."))
        };
        sends.push(match item {
            Registration::ToMeta(send) => *send,
            Registration::Form(form, item) => {
                let send = forms.complete(form).await.map_err(refusal)?;
                message_request::with_details(&item, send).map_err(refusal)?
            }
        });
    }
    business_sends::prepare(&context.state, &mut sends);
    let ids: Vec<String> = sends.iter().map(|send| send.message_id.clone()).collect();
    let Recorded { already_known, rejected: conflicts } =
        record(&context, Fact::Sends { sends, file: None }).await?;
    if let Some(&index) = conflicts.first() {
        let message = format!(
            "item {} (message_id {}): this id is known with another request. Nothing was stored.",
            index + 1,
            ids[index]
        );
        return Err(HttpRefusal::new(StatusCode::CONFLICT, message));
    }
    Ok(Json(json!({ "accepted": ids.len(), "already_known": already_known })))
}

/// One item of `POST /sends`.
enum Registration {
    ToMeta(Box<BusinessSend>),
    /// A send through a provider, with the item that it came in.
    Form(FormSend, Value),
}

fn read_registration(item: &Value) -> Result<Registration, String> {
    let Some(provider) = message_request::optional_text(item, "provider")? else {
        return message_request::read_registration(item).map(|send| Registration::ToMeta(Box::new(send)));
    };
    let provider: Provider = provider.parse().map_err(|_| "`provider` must be \"twilio\" or \"gupshup\"")?;
    let as_text = |(name, value): (&String, &Value)| {
        (name.clone(), message_request::scalar(value).unwrap_or_else(|| value.to_string()))
    };
    let form: Form = match &item["request"] {
        Value::Object(fields) => fields.iter().map(as_text).collect(),
        Value::String(form) => form_urlencoded::parse(form.as_bytes()).into_owned().collect(),
        _ => return Err("`request` must be the fields that were sent to the provider".into()),
    };
    let send = provider.read_form(&form)?.ok_or("`request` is not a WhatsApp message")?;
    Ok(Registration::Form(send, item.clone()))
}

pub async fn orders(
    State(context): State<Arc<GatewayContext>>,
    request: Request,
) -> Result<Json<Value>, HttpRefusal> {
    let body = authorised_body(&context, request).await?;
    let settings = context.settings.get();
    let orders = read_items(&body.bytes, |item| read_order(item, settings.rates.currency()))?;
    let count = orders.len();
    let Recorded { already_known, rejected: unmatched } = record(&context, Fact::Ordered(orders)).await?;
    Ok(Json(
        json!({ "accepted": count - unmatched.len(), "already_known": already_known, "unmatched": unmatched.len() }),
    ))
}

fn read_order(item: &Value, own_currency: &str) -> Result<Order, String> {
    let currency = message_request::optional_text(item, "currency")?.unwrap_or_else(|| own_currency.into());
    let read_total = |amount: String| {
        Money::parse(&amount, &currency)
            .ok_or("`amount` must be a number such as 1200.50, and `currency` three letters")
    };
    let order = Order {
        id: message_request::required_id(item, "order_id")?,
        who: message_request::optional_text(item, "phone")?.map(|phone| read_buyer(&phone)).transpose()?,
        message_id: message_request::optional_text(item, "message_id")?,
        campaign: message_request::optional_campaign(item)?,
        at: message_request::optional_time(item, "ordered_at")?,
        total: message_request::optional_text(item, "amount")?.map(read_total).transpose()?,
        cancelled: item["cancelled"] == true,
    };
    if order.who.is_none() && order.message_id.is_none() {
        Err("an order needs `phone` or `message_id`".into())
    } else {
        Ok(order)
    }
}

/// Reads a buyer's phone. A national number would pass for a stranger's abroad, and the buyer would be retried.
fn read_buyer(phone: &str) -> Result<Address, String> {
    let is_short_and_bare = phone.len() <= NATIONAL_DIGITS && phone.bytes().all(|byte| byte.is_ascii_digit());
    if is_short_and_bare && read_address(phone, None).is_err() {
        return Err("`phone` has no country code; write it like +919000000101".into());
    }
    phone.parse()
}

/// What came of the items of one request.
struct Recorded {
    already_known: u64,
    /// The index of each send that conflicts, or of each order that matches nobody.
    rejected: Vec<usize>,
}

/// Records the items. Only the applier can tell a repeat from a conflict, so the answer waits for it.
async fn record(context: &GatewayContext, fact: Fact) -> Result<Recorded, HttpRefusal> {
    let receipt = context.journal.append_with_receipt(&fact).await.map_err(HttpRefusal::cannot_store)?;
    drop(fact);
    match tokio::time::timeout(APPLIED_WITHIN, receipt).await {
        Ok(Ok(Receipt::Taken { already_known, conflicts })) => {
            Ok(Recorded { already_known, rejected: conflicts })
        }
        _ => Err(HttpRefusal::cannot_store("the service is catching up")),
    }
}

/// Reads the body of a request, unless it lacks `gateway.token`.
pub async fn authorised_body(context: &GatewayContext, request: Request) -> Result<Received, HttpRefusal> {
    let (head, body) = request.into_parts();
    let offered = head.headers.get("authorization").and_then(|value| value.to_str().ok()?.split_once(' '));
    let settings = context.settings.get();
    let right = settings.config.gateway.as_ref().zip(offered).is_some_and(|(gateway, (scheme, token))| {
        scheme.eq_ignore_ascii_case("bearer")
            && signature::same_secret(gateway.token.expose_secret(), token.trim())
    });
    if !right {
        let refusal =
            HttpRefusal::new(StatusCode::UNAUTHORIZED, "send `Authorization: Bearer` with gateway.token");
        return Err(body::refuse(body, refusal).await);
    }
    body::read(body, LIMIT_MB).await
}

/// Reads one object, an array, or JSON Lines. The first bad item refuses them all.
fn read_items<T>(body: &[u8], read: impl Fn(&Value) -> Result<T, String>) -> Result<Vec<T>, HttpRefusal> {
    let parse = || parse_items(body, read);
    let items = if body.len() > LARGE { tokio::task::block_in_place(parse) } else { parse() };
    items.map_err(|why| HttpRefusal::new(StatusCode::BAD_REQUEST, format!("{why}. Nothing was stored.")))
}

fn parse_items<T>(body: &[u8], read: impl Fn(&Value) -> Result<T, String>) -> Result<Vec<T>, String> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if body.trim_ascii().is_empty() {
        return Err("the body is empty; send one JSON object, an array or JSON Lines".to_owned());
    }
    let not_json = |number: usize, error| format!("item {number}: not JSON: {error}");
    let mut items = Vec::new();
    for document in serde_json::Deserializer::from_slice(body).into_iter::<&RawValue>() {
        let document = document.map_err(|error| not_json(items.len() + 1, error))?;
        // Items are parsed one at a time, so that a large array is never held as a tree.
        let raw_items: Vec<&RawValue> =
            serde_json::from_str(document.get()).unwrap_or_else(|_| vec![document]);
        for raw in raw_items {
            let number = items.len() + 1;
            if raw.get().len() > LARGEST_ITEM {
                return Err(format!("item {number} is over 1 MB, more than any message can be"));
            }
            let item: Value = serde_json::from_str(raw.get()).map_err(|error| not_json(number, error))?;
            let refusal = |why| match item["message_id"].as_str() {
                Some(id) => format!("item {number} (message_id {}): {why}", clip(id, 100)),
                None => format!("item {number}: {why}"),
            };
            items.push(read(&item).map_err(refusal)?);
        }
    }
    Ok(items)
}
