//! The account's templates, and the webhooks that tell of changes to them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::events;
use crate::domain::types::{DAY, Time};

const FIRST_ID: u64 = 1_490_000_000_000_500;

/// These are the name, category and body of each template that a sandbox starts with.
const STOCK: [(&str, &str, &str); 6] = [
    ("diwali_offer", "MARKETING", "Hi {{1}}, our Diwali sale is on. Take 30% off every tea this week!"),
    ("order_shipped", "UTILITY", "Hi {{1}}, your order {{2}} has shipped and will arrive tomorrow."),
    (
        "order_shipped_offer",
        "MARKETING",
        "Hi {{1}}, your order {{2}} has shipped and will arrive tomorrow. \
         Use code FESTIVE15 for 15% off your next order!",
    ),
    (
        "winter_tea_sale",
        "MARKETING",
        "Hi {{1}}, our winter blends are here. Buy two tins and get a third free!",
    ),
    ("flash_sale", "MARKETING", "Hi {{1}}, flash sale! Every teapot is half price while stocks last."),
    ("delivery_notice", "MARKETING", "Hi {{1}}, your order {{2}} is out for delivery and will arrive today."),
];

/// A template as Graph lists it.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct StoredTemplate {
    pub id: String,
    pub name: String,
    pub language: String,
    pub status: String,
    pub category: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correct_category: Option<String>,
    pub parameter_format: String,
    pub components: Vec<Value>,
}

/// Creates a template or changes one. What is left out stays, or starts as an approved utility template's.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateEdit {
    pub name: String,
    pub language: Option<String>,
    pub status: Option<String>,
    pub category: Option<String>,
    /// An empty one takes a pending change back.
    pub correct_category: Option<String>,
    pub parameter_format: Option<String>,
    pub components: Option<Vec<Value>>,
    /// This is short for components that are this body alone.
    pub body: Option<String>,
}

impl TemplateEdit {
    pub fn plain(name: &str, category: &str, body: &str) -> Self {
        Self {
            name: name.into(),
            category: Some(category.into()),
            body: Some(body.into()),
            ..Self::default()
        }
    }
}

/// A template before and after an edit.
pub struct TemplateChange {
    before: Option<StoredTemplate>,
    pub after: StoredTemplate,
}

/// The account's templates, in the order of their ids.
pub struct TemplateStore(Vec<StoredTemplate>);

impl TemplateStore {
    /// Returns a store with the templates that every sandbox starts with.
    pub fn stocked() -> Self {
        let mut catalogue = Self(Vec::new());
        for (name, category, body) in STOCK {
            catalogue.edit(TemplateEdit::plain(name, category, body));
        }
        catalogue
    }

    pub fn all(&self) -> &[StoredTemplate] {
        &self.0
    }

    pub fn by_id(&self, id: &str) -> Option<&StoredTemplate> {
        self.0.iter().find(|template| template.id == id)
    }

    pub fn find(&self, name: &str, language: &str) -> Option<&StoredTemplate> {
        self.position(name, language).map(|index| &self.0[index])
    }

    fn position(&self, name: &str, language: &str) -> Option<usize> {
        self.0.iter().position(|template| template.name == name && template.language == language)
    }

    pub fn edit(&mut self, edit: TemplateEdit) -> TemplateChange {
        let language = edit.language.unwrap_or_else(|| "en".into());
        let index = self.position(&edit.name, &language);
        let before = index.map(|index| self.0[index].clone());
        let old = before.clone().unwrap_or_else(|| StoredTemplate {
            id: (FIRST_ID + self.0.len() as u64).to_string(),
            name: edit.name,
            language,
            status: "APPROVED".into(),
            category: "UTILITY".into(),
            correct_category: None,
            parameter_format: "POSITIONAL".into(),
            components: Vec::new(),
        });
        let body_alone = edit.body.map(|text| vec![json!({"type": "BODY", "text": text})]);
        let after = StoredTemplate {
            status: edit.status.unwrap_or(old.status),
            category: edit.category.unwrap_or(old.category),
            correct_category: edit.correct_category.or(old.correct_category).filter(|name| !name.is_empty()),
            parameter_format: edit.parameter_format.unwrap_or(old.parameter_format),
            components: edit.components.or(body_alone).unwrap_or(old.components),
            ..old
        };
        match index {
            Some(index) => self.0[index] = after.clone(),
            None => self.0.push(after.clone()),
        }
        TemplateChange { before, after }
    }
}

impl StoredTemplate {
    pub fn component(&self, kind: &str) -> Option<&Value> {
        self.components.iter().find(|component| is_kind(component, kind))
    }

    pub fn text(&self, kind: &str) -> Option<&str> {
        self.component(kind)?["text"].as_str()
    }

    fn webhook(&self, field: &str, mut value: Value, at: Time) -> Value {
        value["message_template_id"] = json!(self.id.parse::<u64>().ok());
        value["message_template_name"] = json!(self.name);
        value["message_template_language"] = json!(self.language);
        events::about_account(field, value, at)
    }
}

/// Graph writes a `type` in upper case and takes it in either.
pub fn is_kind(item: &Value, kind: &str) -> bool {
    item["type"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(kind))
}

impl TemplateChange {
    /// Returns the webhooks that Meta would post about this change.
    pub fn webhooks(&self, at: Time) -> Vec<Value> {
        let after = &self.after;
        let mut news = Vec::new();
        if self.before.as_ref().is_none_or(|before| before.status != after.status) {
            let reason = if after.status == "REJECTED" { "INCORRECT_CATEGORY" } else { "NONE" };
            let value =
                json!({"event": after.status, "reason": reason, "message_template_category": after.category});
            news.push(("message_template_status_update", value));
        }
        if let Some(before) = &self.before {
            if before.category != after.category {
                let value = json!({"previous_category": before.category, "new_category": after.category});
                news.push(("template_category_update", value));
            } else if after.correct_category.is_some() && before.correct_category != after.correct_category {
                let value = json!({
                    "new_category": after.category,
                    "correct_category": after.correct_category,
                    "category_update_timestamp": (at + DAY).seconds(),
                });
                news.push(("template_category_update", value));
            }
            if before.components != after.components {
                let value = json!({"message_template_element": after.text("body")});
                news.push(("message_template_components_update", value));
            }
        }
        news.into_iter().map(|(field, value)| after.webhook(field, value, at)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(edit: &str) -> Vec<Value> {
        let change = TemplateStore::stocked().edit(serde_json::from_str(edit).unwrap());
        change.webhooks(Time::EPOCH).iter().map(|body| body["entry"][0]["changes"][0].clone()).collect()
    }

    #[test]
    fn a_notice_names_the_category_still_in_force() {
        let [notice] = &told(r#"{"name": "order_shipped", "correct_category": "MARKETING"}"#)[..] else {
            panic!("one webhook was due")
        };
        assert_eq!(notice["value"]["new_category"], "UTILITY");
        assert_eq!(notice["value"]["correct_category"], "MARKETING");
        assert_eq!(notice["value"]["message_template_id"], FIRST_ID + 1);
    }

    #[test]
    fn an_edit_that_changes_nothing_tells_nothing() {
        assert_eq!(told(r#"{"name": "order_shipped", "category": "UTILITY"}"#), [] as [Value; 0]);
    }
}
