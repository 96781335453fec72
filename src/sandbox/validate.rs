//! Whether the values in a send fit its template.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    api_error::ApiError,
    catalogue::{StoredTemplate, is_kind},
};

/// Returns the names between `{{` and `}}`.
pub fn variables(text: &str) -> BTreeSet<&str> {
    text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}")).map(|(name, _)| name.trim()).collect()
}

/// Refuses values that Graph would refuse. `given` is the send's `template.components`.
pub fn check(template: &StoredTemplate, given: &Value) -> Result<(), ApiError> {
    for kind in ["header", "body"] {
        let values = parameters(given, |component| is_kind(component, kind));
        match template.component(kind).and_then(|component| component["format"].as_str()) {
            Some(media) if !media.eq_ignore_ascii_case("text") => {
                if !values.iter().any(|value| is_kind(value, media)) {
                    return Err(
                        ApiError::new(132012).because(format!("The header needs a value of type {media}"))
                    );
                }
            }
            _ => check_text(template, kind, values)?,
        }
    }
    let buttons = template.component("buttons").map_or(&[][..], |component| list(&component["buttons"]));
    for (index, button) in buttons.iter().enumerate() {
        let needs_value =
            is_kind(button, "copy_code") || button["url"].as_str().is_some_and(|url| url.contains("{{"));
        let is_this = |component: &Value| {
            is_kind(component, "button")
                && (component["index"] == index || component["index"] == index.to_string().as_str())
        };
        if needs_value && parameters(given, is_this).is_empty() {
            return Err(ApiError::new(131008).because(format!("The button at index {index} needs a value")));
        }
    }
    Ok(())
}

fn check_text(template: &StoredTemplate, kind: &str, values: &[Value]) -> Result<(), ApiError> {
    let mut wanted = variables(template.text(kind).unwrap_or_default());
    if wanted.len() != values.len() {
        let counts = format!("The {kind} takes {} values, and {} were given", wanted.len(), values.len());
        return Err(ApiError::new(132000).because(counts));
    }
    for value in values {
        let name = value["parameter_name"].as_str().unwrap_or_default();
        if template.parameter_format.eq_ignore_ascii_case("named") && !wanted.remove(name) {
            return Err(ApiError::invalid(format!(
                "A value in the {kind} has no parameter_name, or a wrong one"
            )));
        }
        if is_kind(value, "text") {
            let text = value["text"].as_str().unwrap_or_default();
            if text.is_empty() {
                return Err(ApiError::new(131008).because(format!("A value in the {kind} is empty")));
            }
            if text.contains(['\n', '\t']) || text.contains("     ") {
                return Err(ApiError::new(132018)
                    .because("A value has a newline, a tab or over four spaces in a row"));
            }
        }
    }
    Ok(())
}

fn parameters(components: &Value, wanted: impl Fn(&Value) -> bool) -> &[Value] {
    list(components)
        .iter()
        .find(|component| wanted(component))
        .map_or(&[], |found| list(&found["parameters"]))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sandbox::catalogue::TemplateStore;

    fn refusal_of(header: Value, body: Value, button_index: Value) -> Option<u32> {
        let edit = json!({"name": "pickup", "parameter_format": "NAMED", "components": [
            {"type": "HEADER", "format": "TEXT", "text": "From {{store}}"},
            {"type": "BODY", "text": "Hi {{name}}, it is ready."},
            {"type": "BUTTONS", "buttons": [{"type": "URL", "text": "Map", "url": "https://example.com/{{1}}"}]},
        ]});
        let template = TemplateStore::stocked().edit(serde_json::from_value(edit).unwrap()).after;
        let given = json!([
            {"type": "header", "parameters": header},
            {"type": "body", "parameters": body},
            {"type": "button", "sub_type": "url", "index": button_index, "parameters": named("", "pune")},
        ]);
        check(&template, &given).err().map(|refusal| refusal.code)
    }

    fn named(name: &str, text: &str) -> Value {
        json!([{"type": "text", "parameter_name": name, "text": text}])
    }

    #[test]
    fn each_way_to_miss_a_template_has_its_code() {
        let store = || named("store", "Pune");
        let name = || named("name", "Meera");
        assert_eq!(refusal_of(store(), name(), json!(0)), None);
        assert_eq!(refusal_of(store(), name(), json!("0")), None);
        assert_eq!(refusal_of(json!([]), name(), json!(0)), Some(132000));
        assert_eq!(refusal_of(store(), json!([{"type": "text", "text": "Meera"}]), json!(0)), Some(100));
        assert_eq!(refusal_of(store(), named("name", ""), json!(0)), Some(131008));
        assert_eq!(refusal_of(store(), named("name", "Mee\nra"), json!(0)), Some(132018));
        assert_eq!(refusal_of(store(), name(), json!(1)), Some(131008));
    }
}
