//! Webhooks and registrations on their way to the service. They arrive late, in any order, or twice.

use super::{
    cast::Sender,
    ledger::{Input, InputMeaning},
    machine::Machine,
    world::World,
};
use crate::domain::{
    apply::Receipt,
    records::{BusinessSend, Fact},
};

/// Something on its way to the service.
#[derive(Clone)]
pub struct PendingPost {
    pub body: PostBody,
    pub input: Input,
}

#[derive(Clone, PartialEq)]
pub enum PostBody {
    Webhook(String),
    Registration(Box<BusinessSend>),
}

impl PostBody {
    /// Returns whether the service took it. It refuses a second request under one id.
    pub fn give_to(&self, machine: &mut Machine) -> bool {
        let receipt = match self {
            Self::Webhook(body) => machine.webhook(body),
            Self::Registration(send) => {
                machine.fact(Fact::Sends { sends: vec![(**send).clone()], file: None })
            }
        };
        !matches!(receipt, Receipt::Taken { conflicts, .. } if !conflicts.is_empty())
    }
}

impl World {
    /// Puts a post on its way to the service.
    pub fn post(&mut self, body: PostBody, input: Input) {
        let post = PendingPost { body, input };
        self.posted.push(post.clone());
        self.on_the_way.push(post);
    }

    pub fn post_webhook(&mut self, sender: &'static Sender, body: &str, input: Input) {
        self.post(PostBody::Webhook(sender.own(body)), input.of_sender(sender));
    }

    /// Delivers any post that is on its way. It may then come again.
    pub fn deliver_any(&mut self) {
        let Some(index) = self.random.choice(0..self.on_the_way.len()) else { return };
        let post =
            if self.chance(15) { self.on_the_way[index].clone() } else { self.on_the_way.swap_remove(index) };
        self.deliver(&post);
        // Repeating a template's change is no further change.
        for other in &mut self.on_the_way {
            if other.body == post.body && matches!(other.input.meaning, InputMeaning::TemplateChanged(_)) {
                other.input.meaning = InputMeaning::Nothing;
            }
        }
    }

    pub fn deliver(&mut self, post: &PendingPost) {
        self.acknowledge(post.input.clone());
        if !post.body.give_to(&mut self.machine) {
            self.ledger.acknowledged.pop();
        }
    }
}
