//! The list of providers.

use strum::VariantArray;

use super::{dialog360, gupshup, meta, spec::WebhookSpec, twilio};
use crate::{store::journal::RecordKind, whatsapp::webhook::Item};

/// Someone who posts webhooks to Holdover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub enum Provider {
    Meta,
    Twilio,
    Dialog360,
    Gupshup,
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
        }
    }

    /// Returns the kind of journal record that its posts are stored as. Each provider has its own.
    pub fn journal_kind(self) -> RecordKind {
        match self {
            Self::Meta => RecordKind::Meta,
            Self::Twilio => RecordKind::Twilio,
            Self::Dialog360 => RecordKind::Dialog360,
            Self::Gupshup => RecordKind::Gupshup,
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
