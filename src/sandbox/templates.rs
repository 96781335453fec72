//! Graph's template routes: the paged list, and submission for review.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{HeaderMap, Uri},
};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    account::{GraphResult, NodePath, authorise_account},
    api_error::ApiError,
    catalogue::{StoredTemplate, TemplateEdit, is_kind},
    fake_meta::{FakeMeta, MetaState},
    settings::Review,
    uploads, validate,
};

/// The review is crude on purpose: it must not agree with Holdover's own check by sharing its rules.
const PROMOTIONAL: [&str; 8] =
    ["% off", " sale", "discount", "coupon", "use code", " offer", "buy ", "shop now"];

/// Graph's `fields` query parameter.
#[derive(Deserialize)]
pub struct FieldsParameter {
    fields: Option<String>,
}

impl FieldsParameter {
    /// Graph shows `correct_category` only to those who ask for it by name.
    pub fn of(&self, template: &StoredTemplate) -> Value {
        let asked = self.fields.as_ref().is_some_and(|fields| fields.contains("correct_category"));
        let mut shown = template.clone();
        if !asked {
            shown.correct_category = None;
        }
        json!(shown)
    }
}

/// The query parameters that filter and page the template list.
#[derive(Deserialize)]
pub struct TemplateSearch {
    name: Option<String>,
    language: Option<String>,
    status: Option<String>,
    category: Option<String>,
    limit: Option<usize>,
    after: Option<usize>,
}

impl TemplateSearch {
    fn finds(&self, template: &StoredTemplate) -> bool {
        let is =
            |wanted: &Option<String>, value| wanted.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(value));
        // Graph matches a part of the name, so a client has to pick the exact one itself.
        self.name.as_ref().is_none_or(|part| template.name.contains(part))
            && is(&self.language, &template.language)
            && is(&self.status, &template.status)
            && is(&self.category, &template.category)
    }
}

/// 360dialog's route names no account, as its key stands for one.
pub async fn list_for_dialog360(
    meta: MetaState,
    search: Query<TemplateSearch>,
    fields: Query<FieldsParameter>,
    uri: Uri,
    headers: HeaderMap,
) -> GraphResult {
    list(meta, Path((String::new(), super::WABA.into())), search, fields, uri, headers).await
}

pub async fn list(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    Query(search): Query<TemplateSearch>,
    Query(fields): Query<FieldsParameter>,
    uri: Uri,
    headers: HeaderMap,
) -> GraphResult {
    authorise_account(&meta, &headers, &id)?;
    let settings = meta.settings.lock().clone();
    let size = search.limit.unwrap_or(usize::MAX).min(settings.page_size).max(1);
    let start = search.after.unwrap_or(0);
    if settings.fail_from_page.is_some_and(|page| start / size >= page.saturating_sub(1)) {
        return Err(ApiError::new(2));
    }
    let catalogue = meta.catalogue.lock();
    let mut found = catalogue.all().iter().filter(|template| search.finds(template)).skip(start);
    let page: Vec<_> = found.by_ref().take(size).map(|template| fields.of(template)).collect();
    let end = (start + page.len()).to_string();
    let mut paging = json!({"cursors": {"before": start.to_string(), "after": end}});
    if found.next().is_some() {
        let kept = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
            .filter(|(key, _)| key != "after");
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(kept)
            .append_pair("after", &end)
            .finish();
        paging["next"] = format!("{}{}?{query}", meta.url, uri.path()).into();
    }
    Ok(Json(json!({"data": page, "paging": paging})))
}

#[derive(Deserialize)]
struct SubmittedTemplate {
    name: String,
    language: String,
    category: String,
    parameter_format: Option<String>,
    components: Vec<Value>,
}

impl SubmittedTemplate {
    fn check(&self) -> Result<(), ApiError> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !(1..=512).contains(&self.name.len()) || !self.name.chars().all(allowed) {
            return Err(ApiError::invalid("A name takes lower-case letters, digits and underscores"));
        }
        if !["UTILITY", "MARKETING", "AUTHENTICATION"].contains(&self.category.to_uppercase().as_str()) {
            return Err(ApiError::invalid("The category must be UTILITY, MARKETING or AUTHENTICATION"));
        }
        let lacks_sample = |component: &Value| {
            component["format"]
                .as_str()
                .is_some_and(|format| ["IMAGE", "VIDEO", "DOCUMENT"].contains(&format))
                && component["example"]["header_handle"][0] != uploads::HANDLE
        };
        if self.components.iter().any(lacks_sample) {
            return Err(ApiError::invalid("A media header needs the handle of an uploaded sample"));
        }
        let body =
            self.components.iter().find(|component| is_kind(component, "body")).unwrap_or(&Value::Null);
        match body["text"].as_str().unwrap_or_default().trim() {
            "" => Err(ApiError::invalid("A template needs a body").subcode(2388072)),
            text if text.chars().count() > 1024 => {
                Err(ApiError::invalid("The body is too long").subcode(2388040))
            }
            text if text.starts_with("{{") || text.ends_with("}}") => {
                Err(ApiError::invalid("The body cannot start or end with a variable").subcode(2388299))
            }
            text if !validate::variables(text).is_empty() && !body["example"].is_object() => {
                Err(ApiError::invalid("Each variable needs an example"))
            }
            _ => Ok(()),
        }
    }

    fn reads_as_promotion(&self) -> bool {
        let texts = self.components.iter().filter_map(|component| component["text"].as_str());
        texts.map(str::to_lowercase).any(|text| PROMOTIONAL.iter().any(|words| text.contains(words)))
    }
}

pub async fn submit(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    headers: HeaderMap,
    body: Bytes,
) -> GraphResult {
    authorise_account(&meta, &headers, &id)?;
    let submission: SubmittedTemplate =
        serde_json::from_slice(&body).map_err(|why| ApiError::invalid(why.to_string()))?;
    submission.check()?;
    let unsteered = submission.reads_as_promotion().then_some(Review::Marketing);
    let mut catalogue = meta.catalogue.lock();
    if catalogue.find(&submission.name, &submission.language).is_some() {
        return Err(ApiError::invalid("A template with this name and language exists").subcode(2388024));
    }
    let pending = catalogue.edit(TemplateEdit {
        name: submission.name,
        language: Some(submission.language),
        status: Some("PENDING".into()),
        category: Some(submission.category.to_uppercase()),
        parameter_format: submission.parameter_format.map(|format| format.to_uppercase()),
        components: Some(submission.components.into_iter().map(with_upper_case_type).collect()),
        ..TemplateEdit::default()
    });
    drop(catalogue);
    let StoredTemplate { id, status, category, name, language, .. } = pending.after;
    let verdict = meta.settings.lock().next_review.take().or(unsteered);
    tokio::spawn(review(meta, name, language, verdict));
    Ok(Json(json!({"id": id, "status": status, "category": category})))
}

fn with_upper_case_type(mut component: Value) -> Value {
    if let Some(Value::String(kind)) = component.get_mut("type") {
        kind.make_ascii_uppercase();
    }
    component
}

/// With no verdict, the template is approved in the category that was asked for.
async fn review(meta: Arc<FakeMeta>, name: String, language: String, verdict: Option<Review>) {
    let wait = Duration::from_millis(meta.settings.lock().review_ms);
    tokio::time::sleep(wait).await;
    let (status, category) = match verdict {
        None => ("APPROVED", None),
        Some(Review::Utility) => ("APPROVED", Some("UTILITY")),
        Some(Review::Marketing) => ("APPROVED", Some("MARKETING")),
        Some(Review::Authentication) => ("APPROVED", Some("AUTHENTICATION")),
        Some(Review::Rejected) => ("REJECTED", None),
    };
    let edit = TemplateEdit {
        name,
        language: Some(language),
        status: Some(status.into()),
        category: category.map(String::from),
        ..TemplateEdit::default()
    };
    let change = meta.catalogue.lock().edit(edit);
    meta.announce(&change);
}
