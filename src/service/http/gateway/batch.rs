//! Graph's batches. Each send in one is guarded and recorded as if it had come alone.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    passage::{Passage, WholeAnswer},
    recording::Outcome,
    send_call::SendCall,
};
use crate::{domain::records::BusinessSend, whatsapp::message_request};

impl Passage {
    pub(super) async fn pass_batch(&self, body: Bytes) -> Response {
        let fields = self.fields(&body);
        let calls = match &fields["batch"] {
            Value::String(json) => serde_json::from_str(json).unwrap_or_default(),
            listed => listed.as_array().cloned().unwrap_or_default(),
        };
        let mut passed = Vec::new();
        let mut sends = Vec::new();
        // The guard's answers, each with its place among all the answers.
        let mut refusals = Vec::new();
        for (place, call) in calls.into_iter().enumerate() {
            let send = self.read_call(&call);
            if let Some(send) = &send
                && let Some(refusal) = self.withhold(send).await
            {
                refusals.push((place, json!({ "code": 400, "body": refusal.to_string() })));
                continue;
            }
            passed.push(call);
            sends.push(send);
        }
        if passed.is_empty() && !refusals.is_empty() {
            return Json(with_refusals(Vec::new(), refusals)).into_response();
        }
        let body = if refusals.is_empty() { body } else { with_calls(&body, passed) };
        let mut answer = self.fetch(body).await;
        let answers: Option<Vec<Value>> =
            answer.as_ref().ok().and_then(|it| serde_json::from_slice(&it.body).ok());
        for (place, send) in sends.into_iter().enumerate().filter(|(_, send)| send.is_some()) {
            let own_answer = |whole: &WholeAnswer| match &answers {
                Some(answers) => read_answer(answers.get(place)?),
                None => Some((whole.status, whole.text())),
            };
            self.record_outcome(send, Outcome::of(&answer, own_answer)).await;
        }
        if let (Ok(whole), Some(answers), false) = (&mut answer, answers, refusals.is_empty()) {
            whole.body = with_refusals(answers, refusals).to_string().into();
        }
        self.respond(answer)
    }

    fn read_call(&self, call: &Value) -> Option<BusinessSend> {
        call["method"].as_str().filter(|method| method.eq_ignore_ascii_case("post"))?;
        let url = call["relative_url"].as_str()?;
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let fields = match &call["body"] {
            Value::String(form) => {
                serde_json::from_str(form).unwrap_or_else(|_| message_request::json_of_form(form.as_bytes()))
            }
            Value::Null => message_request::json_of_form(query.as_bytes()),
            json => json.clone(),
        };
        self.read_graph_send(&SendCall::of_graph_path(path)?, &fields)
    }
}

/// Reads one of a batch's answers. Graph gives null for a call that it did not finish in time.
fn read_answer(answer: &Value) -> Option<(StatusCode, String)> {
    let status = StatusCode::from_u16(answer["code"].as_u64()?.try_into().ok()?).ok()?;
    Some((status, answer["body"].as_str().unwrap_or_default().to_owned()))
}

/// Returns the body with only these calls in its batch, as JSON or as a form, whichever it was.
fn with_calls(body: &[u8], calls: Vec<Value>) -> Bytes {
    if let Ok(Value::Object(mut fields)) = serde_json::from_slice(body) {
        fields.insert("batch".into(), calls.into());
        return Value::Object(fields).to_string().into();
    }
    let others = form_urlencoded::parse(body).filter(|(name, _)| name != "batch");
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.extend_pairs(others).append_pair("batch", &Value::from(calls).to_string()).finish().into()
}

fn with_refusals(mut answers: Vec<Value>, refusals: Vec<(usize, Value)>) -> Value {
    for (place, refusal) in refusals {
        answers.insert(place.min(answers.len()), refusal);
    }
    answers.into()
}
