//! Completing a send through a provider with what only the config and the catalogue know.

use std::collections::BTreeMap;

use super::context::GatewayContext;
use crate::{
    domain::records::{BusinessSend, Template},
    providers::FormSend,
};

/// Reads the forms of one request, and looks each template up once.
pub struct FormReader<'a> {
    context: &'a GatewayContext,
    templates: BTreeMap<String, Option<Template>>,
}

impl<'a> FormReader<'a> {
    pub fn new(context: &'a GatewayContext) -> Self {
        Self { context, templates: BTreeMap::new() }
    }

    /// A form that names no number, as with a Twilio Messaging Service, gets it from its statuses.
    pub async fn complete(&mut self, form: FormSend) -> Result<BusinessSend, String> {
        let settings = self.context.settings.get();
        let unknown = "no entry of [[accounts]] has its sending number; add it there, and reload";
        let known = |alias: &String| settings.config.policy.provider_number(alias).ok_or(unknown);
        let (number, waba) = form.alias.as_ref().map(known).transpose()?.unzip();
        if let Some(id) = form.template_id.as_ref().filter(|id| !self.templates.contains_key(*id)) {
            self.templates.insert(id.clone(), self.context.catalogue.find_by_id(id, waba).await);
        }
        let template = form.template_id.as_ref().and_then(|id| self.templates.get(id)?.as_ref());
        Ok(BusinessSend { number: number.unwrap_or_default().into(), ..form.with_template(template)? })
    }
}
