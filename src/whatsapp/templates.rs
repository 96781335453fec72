//! Templates on the wire: in listings, in webhooks, and in a submission.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::lenient_json::Object;
use crate::domain::{
    records::{
        Button, Content, Draft, Notification, Quality, Slot, Template, TemplateNotice, normalise_language,
    },
    types::Category,
};

/// `correct_category` comes only when asked for by name.
pub const FIELDS: &str = "id,name,language,status,category,correct_category,parameter_format,components,rejected_reason,quality_score";

fn category(object: &Object<'_>, name: &str) -> Option<Category> {
    object.text(name).map(|text| Category::parse(&text))
}

fn reason(object: &Object<'_>, name: &str) -> Option<String> {
    object.string(name).filter(|reason| reason != "NONE")
}

/// Reads one item of a listing. What is missing from it counts against sending.
pub fn read(json: &str) -> Option<Template> {
    let template = Object::of(json);
    let current = category(&template, "category").unwrap_or(Category::Other);
    let mut content = Content::default();
    for component in template.list("components") {
        add_component(&mut content, &Object::of(component));
    }
    Some(Template {
        id: template.string("id").unwrap_or_default(),
        name: template.string("name")?,
        language: normalise_language(&template.text("language")?),
        status: template.text("status").map_or("UNKNOWN".into(), |status| status.to_uppercase().into()),
        category: current,
        pending_category: category(&template, "correct_category").filter(|pending| *pending != current),
        quality: template
            .object("quality_score")
            .string("score")
            .filter(|score| score != "UNKNOWN")
            .map(Quality::from),
        rejected_reason: reason(&template, "rejected_reason"),
        content,
    })
}

fn add_component(content: &mut Content, component: &Object<'_>) {
    let text = component.string("text").unwrap_or_default();
    match &*component.text("type").unwrap_or_default().to_uppercase() {
        "HEADER" => {
            content.header = text;
            content.media = component
                .text("format")
                .map(|format| format.to_lowercase())
                .filter(|format| format != "text");
        }
        "BODY" => content.body = text,
        "FOOTER" => content.footer = text,
        "BUTTONS" => {
            for json in component.list("buttons") {
                content.buttons.push(button(json, ""));
            }
        }
        "CAROUSEL" => {
            for card in component.list("cards") {
                let mut inner = Content::default();
                let parts = Object::of(card).list("components").into_iter().map(Object::of);
                for part in parts.filter(|part| part.raw("cards").is_none()) {
                    add_component(&mut inner, &part);
                }
                content.extras.push(inner.lines().join(" "));
            }
        }
        "LIMITED_TIME_OFFER" => content
            .extras
            .push(component.object("limited_time_offer").string("text").unwrap_or("(a timed offer)".into())),
        // The check cannot read a part that it does not know.
        other => content.extras.push(format!("({}) {text}", other.to_lowercase())),
    }
}

pub fn button(json: &str, prefix: &str) -> Button {
    let button = Object::of(json);
    let field = |name: &str| button.string(&format!("{prefix}{name}"));
    let kind = field("type").unwrap_or_default().to_uppercase();
    let label =
        field("text").unwrap_or_else(|| if kind == "COPY_CODE" { "Copy code".into() } else { String::new() });
    Button { kind, label, url: field("url"), phone: field("phone_number") }
}

/// Reads a webhook about a template, if `field` names one.
pub(super) fn read_news(field: &str, value: &Object<'_>) -> Option<Notification> {
    let news = match field {
        "template_category_update" => {
            let pending = category(value, "correct_category");
            let now = category(value, "new_category").or(pending)?;
            TemplateNotice::Category {
                now,
                previous: category(value, "previous_category"),
                pending: pending.filter(|pending| *pending != now),
            }
        }
        "message_template_status_update" => {
            let unpaused = value.object("other_info").text("title").is_some_and(|title| title == "UNPAUSE");
            let status = if unpaused { "APPROVED".into() } else { value.text("event")?.to_uppercase() };
            TemplateNotice::Status {
                status: status.into(),
                category: category(value, "message_template_category"),
                reason: reason(value, "reason"),
            }
        }
        "message_template_quality_update" => {
            TemplateNotice::Quality(value.string("new_quality_score")?.into())
        }
        "message_template_components_update" => {
            let text = |name| value.string(name).unwrap_or_default();
            TemplateNotice::Edited(Content {
                header: text("message_template_title"),
                body: text("message_template_element"),
                footer: text("message_template_footer"),
                buttons: value
                    .list("message_template_buttons")
                    .into_iter()
                    .map(|json| button(json, "message_template_button_"))
                    .collect(),
                ..Content::default()
            })
        }
        _ => return None,
    };
    Some(Notification::Template {
        name: value.string("message_template_name")?,
        language: normalise_language(&value.text("message_template_language")?),
        notice: news,
    })
}

/// Builds the body that creates a template. `examples` has a value for each variable's key, which for a
/// header's media is the handle of its uploaded sample.
pub fn submission(draft: &Draft, category: Category, examples: &BTreeMap<String, String>) -> Value {
    let content = draft.content();
    let slots = content.slots();
    let named = slots
        .iter()
        .any(|slot| matches!(slot, Slot::Body(name) | Slot::Header(name) if name.parse::<u32>().is_err()));
    let component = |part: &str, text: &str| {
        let mut values = Vec::new();
        for slot in &slots {
            if let (Slot::Header(name), "header") | (Slot::Body(name), "body") = (slot, part) {
                let example = examples.get(&slot.key());
                values.push(if named {
                    json!({ "param_name": name, "example": example })
                } else {
                    json!(example)
                });
            }
        }
        let mut component = json!({ "type": part.to_uppercase(), "text": text });
        if part == "header" {
            component["format"] = "TEXT".into();
        }
        if !values.is_empty() {
            component["example"] = match (named, part) {
                (true, _) => json!({ format!("{part}_text_named_params"): values }),
                (false, "body") => json!({ "body_text": [values] }),
                (false, _) => json!({ "header_text": values }),
            };
        }
        component
    };
    let parts = [("header", &content.header), ("body", &content.body), ("footer", &content.footer)];
    let filled = parts.iter().filter(|(_, text)| !text.is_empty());
    let mut components: Vec<Value> = filled.map(|(part, text)| component(part, text)).collect();
    if let Some(kind) = &content.media {
        let example = json!({ "header_handle": [examples.get(&Slot::Media(kind.clone()).key())] });
        components.insert(0, json!({ "type": "HEADER", "format": kind.to_uppercase(), "example": example }));
    }
    if !content.buttons.is_empty() {
        let examples = content.with_values(examples).buttons;
        let buttons: Vec<Value> = content.buttons.iter().zip(&examples).map(submitted_button).collect();
        components.push(json!({ "type": "BUTTONS", "buttons": buttons }));
    }
    json!({
        "name": draft.name,
        "language": normalise_language(&draft.language),
        "category": category,
        "parameter_format": if named { "NAMED" } else { "POSITIONAL" },
        "components": components,
    })
}

/// Writes a button, given also as it looks with the examples filled in.
fn submitted_button((button, example): (&Button, &Button)) -> Value {
    let mut submitted = json!({ "type": button.kind, "text": button.label });
    if let Some(url) = &button.url {
        submitted["url"] = json!(url);
    }
    if example.url != button.url {
        submitted["example"] = json!([example.url]);
    }
    if let Some(phone) = &button.phone {
        submitted["phone_number"] = json!(phone);
    }
    submitted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submission_carries_an_example_for_each_variable() {
        let draft = |header: &str, body: &str| Draft {
            name: "n".into(),
            language: "en-us".into(),
            header: header.into(),
            body: body.into(),
            ..Draft::default()
        };
        let examples = [("1", "Meera"), ("header.1", "Pune"), ("who", "Asha")]
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .into();

        let positional = submission(&draft("At {{1}}", "Hi {{1}}, done."), Category::Utility, &examples);
        assert_eq!((&positional["language"], &positional["category"]), (&json!("en_US"), &json!("UTILITY")));
        assert_eq!(positional["components"][0]["example"], json!({ "header_text": ["Pune"] }));
        assert_eq!(positional["components"][1]["example"], json!({ "body_text": [["Meera"]] }));

        let named = submission(&draft("", "Hi {{who}}, done."), Category::Utility, &examples);
        assert_eq!(named["parameter_format"], "NAMED");
        assert_eq!(
            named["components"][0]["example"]["body_text_named_params"],
            json!([{ "param_name": "who", "example": "Asha" }])
        );
    }

    #[test]
    fn a_correct_category_is_pending_only_while_it_differs() {
        let pending = |correct| {
            read(&format!(
                r#"{{"name":"n","language":"en","category":"UTILITY","correct_category":{correct}}}"#
            ))
            .unwrap()
            .pending_category
        };
        assert_eq!(
            [r#""""#, "null", r#""UTILITY""#, r#""MARKETING""#].map(pending),
            [None, None, None, Some(Category::Marketing)]
        );
    }
}
