//! The business's own send through a provider that takes a form, and that names templates by its own ids.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::values::Values;
use crate::{
    domain::{
        records::{BusinessSend, Template},
        types::{Address, Time},
    },
    whatsapp::message_request,
};

/// The stored request keeps the form under this name, so that a retry is the same call.
const KEPT_AS: &str = "provider_request";

pub type Form = BTreeMap<String, String>;

/// What a form says by itself.
pub struct FormSend {
    /// The provider's name for the sending number, where the form has it.
    pub alias: Option<String>,
    pub to: Address,
    /// It is `None` for a message that is no template.
    pub template_id: Option<String>,
    pub expires_at: Option<Time>,
    /// The fields that say what the message is. None holds a secret.
    pub(super) content: Form,
    /// Returns the values, unless they do not fill the template exactly.
    pub(super) values: fn(&Form, &Template) -> Option<Values>,
}

impl FormSend {
    /// Puts the send into Meta's shape. Without its template, or with values that do not fill that, it has
    /// no content, and so can be retried only by file.
    pub fn with_template(self, template: Option<&Template>) -> Result<BusinessSend, String> {
        let mut request = json!({});
        let values = template.and_then(|template| (self.values)(&self.content, template));
        if let Some(id) = &self.template_id {
            let (name, language) = template.map_or((id.as_str(), ""), |it| (&it.name, &it.language));
            let components = values.as_ref().map(Values::components).unwrap_or_default();
            request = message_request::template_request(name, language, components.into());
            request[KEPT_AS] = json!(self.content);
        }
        message_request::address(&mut request, &self.to);
        let mut send = message_request::read_request(&request)?;
        send.expires_at = self.expires_at;
        if values.is_none() {
            send = BusinessSend { request: None, values: None, shown: None, ..send };
        }
        Ok(send)
    }
}

/// Returns the form that a stored request was made from, if it was.
pub fn kept_form(request: &Value) -> Option<Form> {
    serde_json::from_value(request.get(KEPT_AS)?.clone()).ok()
}

/// Returns these of a form's fields.
pub fn only(form: &Form, names: &[&str]) -> Form {
    let wanted = form.iter().filter(|(name, _)| names.contains(&name.as_str()));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}
