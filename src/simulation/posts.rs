//! Webhooks and registrations on their way to the service. They arrive late, in any order, or twice.

use serde_json::Value;

use super::{
    ledger::{InputMeaning, LedgerMessage},
    machine::Machine,
};

/// Something on its way to the service.
#[derive(Clone)]
pub struct PendingPost {
    pub body: PostBody,
    /// The addresses that it links.
    pub names: Vec<String>,
    pub message: Option<LedgerMessage>,
    pub meaning: InputMeaning,
}

#[derive(Clone, PartialEq)]
pub enum PostBody {
    Webhook(String),
    Registration(Value),
}

impl PendingPost {
    pub fn give_to(&self, machine: &mut Machine) {
        match &self.body {
            PostBody::Webhook(body) => machine.webhook(body),
            PostBody::Registration(item) => machine.register(item),
        };
    }
}
