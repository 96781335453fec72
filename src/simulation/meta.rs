//! What Meta does: it reports on messages, changes templates and restricts accounts.

use std::rc::Rc;

use serde_json::{Value, json};

use super::{
    cast::{SENDERS, Sender},
    ledger::{Input, InputMeaning, LedgerMessage, spelling},
    wire,
    world::World,
};
use crate::domain::{
    records::{Fact, Template},
    types::{Address, Category},
};

/// The templates of every account, as Meta has them.
pub struct MetasTemplates(Vec<(&'static Sender, Template)>);

impl MetasTemplates {
    pub fn new() -> Self {
        let of = |sender| {
            [(wire::OFFER, Category::Marketing), (wire::UTILITY, Category::Utility)]
                .map(|(name, category)| (sender, wire::template(name, category)))
        };
        Self(SENDERS.into_iter().flat_map(of).collect())
    }

    fn of(&self, sender: &Sender) -> impl Iterator<Item = &Template> {
        self.0.iter().filter(move |(owner, _)| *owner == sender).map(|(_, template)| template)
    }

    fn named(&mut self, sender: &Sender, name: &str) -> &mut Template {
        &mut self.0.iter_mut().find(|(owner, template)| *owner == sender && template.name == name).unwrap().1
    }

    pub fn is_utility(&self, sender: &Sender, name: &str) -> bool {
        self.of(sender).any(|template| template.name == name && template.category == Category::Utility)
    }
}

impl World {
    /// Posts Meta's status for a message. Only a success links a phone to its BSUID.
    pub fn report(&mut self, message: &Rc<LedgerMessage>, outcome: Result<&str, u32>, callback: &str) {
        let at = message.at + self.random.i64(0..3);
        let mut who = vec![as_meta_writes(&message.to)];
        let customer = &self.customers[message.customer];
        if outcome.is_ok() && customer.phone == message.to && self.is_known_apart(customer) {
            who.push(customer.bsuid.clone());
        }
        let meaning = match outcome {
            Ok("sent") => InputMeaning::Nothing,
            Ok(_) => InputMeaning::Delivered { at },
            Err(code) => InputMeaning::Failed { code, at },
        };
        let body = wire::status(&message.id, &who, at, outcome, callback);
        self.post_webhook(message.sender, &body, Input::about_message(message, &who, meaning));
    }

    /// Gives the service Meta's present list of one account's templates.
    pub fn list_templates(&mut self, sender: &'static Sender) {
        let utility = self.templates.is_utility(sender, wire::UTILITY);
        self.acknowledge(Input::new(InputMeaning::Listed { utility, at: self.now }).of_sender(sender));
        let templates = self.templates.of(sender).cloned().collect();
        self.machine.fact(Fact::Listed { waba: sender.waba.into(), templates, gone: Vec::new() });
    }

    pub fn meta_acts(&mut self) {
        // Each change gets a second of its own, so that none is taken for a repeat of another.
        self.now = self.now + 1;
        let sender = self.any_sender();
        match self.random.u8(..10) {
            0..4 => {
                let name = self.pick(&[wire::OFFER, wire::UTILITY]);
                let body = format!("Edited at {} for {{{{1}}}}.", self.now);
                let edit = json!({ "message_template_element": body });
                self.templates.named(sender, name).content.body = body;
                self.announce_template_change(sender, "message_template_components_update", name, edit);
            }
            4..6 => {
                self.templates.named(sender, wire::UTILITY).category = Category::Marketing;
                let is_silent = self.chance(50);
                if !is_silent {
                    let change = json!({ "previous_category": "UTILITY", "new_category": "MARKETING" });
                    self.announce_template_change(sender, "template_category_update", wire::UTILITY, change);
                }
            }
            _ => self.restrict_utility(sender),
        }
    }

    fn announce_template_change(
        &mut self,
        sender: &'static Sender,
        field: &str,
        name: &'static str,
        change: Value,
    ) {
        // An announcement that a later one has overtaken changes nothing.
        for earlier in self.on_the_way.iter_mut().map(|post| &mut post.input) {
            if earlier.sender == Some(sender)
                && matches!(earlier.meaning, InputMeaning::TemplateChanged(other) if other == name)
            {
                earlier.meaning = InputMeaning::Nothing;
            }
        }
        let body = wire::template_event(field, name, self.now, change);
        self.post_webhook(sender, &body, Input::new(InputMeaning::TemplateChanged(name)));
    }

    /// Restricts the account's utility messages, and half the time lifts that five seconds later.
    fn restrict_utility(&mut self, sender: &'static Sender) {
        let events = [
            (true, self.now, "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT"),
            (false, self.now + 5, "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT_RECOVERY"),
        ];
        for (on, at, violation) in events.into_iter().take(self.random.usize(1..3)) {
            let value =
                json!({ "event": "ACCOUNT_RESTRICTION", "violation_info": { "violation_type": violation } });
            let body = wire::envelope("account_update", at, value);
            self.post_webhook(sender, &body, Input::new(InputMeaning::UtilityRestricted { on, at }));
        }
    }
}

pub fn as_meta_writes(address: &Address) -> Address {
    spelling(&address.to_string()).parse().unwrap()
}
