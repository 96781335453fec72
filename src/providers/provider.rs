//! The list of providers.

use axum::http::request::Parts;
use strum::VariantArray;

use super::{Form, FormSend, dialog360, gupshup, interakt, meta, spec::WebhookSpec, twilio};
use crate::{
    store::journal::RecordKind,
    whatsapp::{graph::DIALOG360_HEADER, webhook::Item},
};

/// Someone who posts webhooks to Holdover, and sends its messages.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray, strum::Display, strum::EnumString,
)]
#[strum(ascii_case_insensitive)]
pub enum Provider {
    Meta,
    Twilio,
    #[strum(serialize = "360dialog")]
    Dialog360,
    Gupshup,
    Interakt,
}

impl Provider {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    pub fn webhook(self) -> &'static WebhookSpec {
        match self {
            Self::Meta => &meta::WEBHOOK,
            Self::Twilio => &twilio::WEBHOOK,
            Self::Dialog360 => &dialog360::WEBHOOK,
            Self::Gupshup => &gupshup::WEBHOOK,
            Self::Interakt => &interakt::WEBHOOK,
        }
    }

    /// Returns the kind of journal record that its posts are stored as. Each provider has its own.
    pub fn journal_kind(self) -> RecordKind {
        match self {
            Self::Meta => RecordKind::Meta,
            Self::Twilio => RecordKind::Twilio,
            Self::Dialog360 => RecordKind::Dialog360,
            Self::Gupshup => RecordKind::Gupshup,
            Self::Interakt => RecordKind::Interakt,
        }
    }

    /// Returns whom a call at the gateway is meant for.
    pub fn of_call(head: &Parts) -> Self {
        let path = head.uri.path();
        if path.starts_with("/2010-04-01/") {
            Self::Twilio
        } else if path.starts_with("/wa/") {
            Self::Gupshup
        } else if path.starts_with("/v1/public/") {
            Self::Interakt
        } else if head.headers.contains_key(DIALOG360_HEADER) {
            Self::Dialog360
        } else {
            Self::Meta
        }
    }

    /// Returns whether a POST to this path is a form that sends a message.
    pub fn is_form_send(self, path: &str) -> bool {
        match self {
            Self::Twilio => path.ends_with("/Messages.json"),
            Self::Gupshup => path.trim_end_matches('/') == gupshup::SEND_PATH,
            Self::Meta | Self::Dialog360 | Self::Interakt => false,
        }
    }

    /// Reads the form of a send. Returns `None` for one that is not for WhatsApp.
    pub fn read_form(self, form: &Form) -> Result<Option<FormSend>, String> {
        match self {
            Self::Twilio => twilio::read_form(form),
            Self::Gupshup => gupshup::read_form(form).map(Some),
            Self::Interakt => {
                Err("Interakt's webhook says what was sent, so there is nothing to register".into())
            }
            Self::Meta | Self::Dialog360 => Err(format!("{self} takes Meta's JSON; leave `provider` out")),
        }
    }

    /// Returns who posted a record of this kind, or `None` if it did not come to a webhook route.
    pub fn of_record(kind: RecordKind) -> Option<Self> {
        Self::all().find(|provider| provider.journal_kind() == kind)
    }
}

/// Decodes a body from a file. It is taken as Meta's unless another provider recognises it.
pub fn read_captured(body: &str) -> Vec<Item<'_>> {
    let recognises = |provider: &Provider| provider.webhook().recognise.is_some_and(|is_own| is_own(body));
    let provider = Provider::all().find(recognises).unwrap_or(Provider::Meta);
    (provider.webhook().read)(body)
}
