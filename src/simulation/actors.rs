//! What the business, its customers and Meta do, at random.

use serde_json::{Value, json};

use super::{
    ledger::{InputMeaning, LedgerMessage, spelling},
    posts::PostBody,
    wire,
    world::{CAMPAIGNS, Customer, World},
};
use crate::domain::types::{Address, Category, HOUR};

impl World {
    /// Posts Meta's status for a message. Only a success links a phone to its BSUID.
    pub fn report(
        &mut self,
        message: &LedgerMessage,
        to: &Address,
        outcome: Result<&str, u32>,
        callback: &str,
    ) {
        let at = message.at + self.random.i64(0..3);
        let mut who = vec![as_meta_writes(to)];
        if outcome.is_ok()
            && let Some(owner) = self.customers.iter().find(|customer| customer.phone == *to)
        {
            who.push(owner.bsuid.clone());
        }
        let meaning = match outcome {
            Ok("sent") => InputMeaning::Nothing,
            Ok(_) => InputMeaning::Delivered { at },
            Err(code) => InputMeaning::Failed { code, at },
        };
        let body = PostBody::Webhook(wire::status(&message.id, &who, at, outcome, callback));
        self.post(body, &who, Some(message.clone()), meaning);
    }

    /// Posts a webhook that is about no message.
    fn post_webhook(&mut self, body: String, who: &[Address], meaning: InputMeaning) {
        self.post(PostBody::Webhook(body), who, None, meaning);
    }

    pub fn business_sends(&mut self) {
        if self.now >= self.offers_end - HOUR {
            return;
        }
        let by_bsuid = self.chance(15);
        let customer = &self.customers[self.random.usize(..self.customers.len())];
        let to = if by_bsuid { customer.bsuid.clone() } else { customer.phone.clone() };
        let campaign = CAMPAIGNS[self.random.usize(..2)];
        let message =
            LedgerMessage { id: format!("wamid.{}", self.posted.len()), campaign, at: self.now, ours: false };
        let mut item = wire::registration(&message.id, &to, campaign);
        item["sent_at"] = json!(self.now);
        item["expires_at"] = json!(self.offers_end);
        if self.chance(92) {
            self.post(
                PostBody::Registration(item.clone()),
                std::slice::from_ref(&to),
                Some(message.clone()),
                InputMeaning::Request(item["request"].clone()),
            );
        }
        let outcomes: &[Result<&str, u32>] = match self.random.u8(..100) {
            0..45 => &[Err(131049)],
            45..80 => &[Ok("sent"), Err(131049)],
            80..86 => &[Err(131049), Ok("delivered")],
            86..94 => &[Ok("sent"), Ok("read")],
            94..98 => &[Err(131026)],
            _ => &[Err(131050)],
        };
        for outcome in outcomes {
            self.report(&message, &to, *outcome, &format!("campaign={campaign}"));
        }
    }

    pub fn customer_acts(&mut self) {
        let at = self.now;
        let index = self.random.usize(..self.customers.len());
        let customer = &self.customers[index];
        let both = [as_meta_writes(&customer.phone), customer.bsuid.clone()];
        let who = match self.random.usize(..3) {
            0 => &both[..1],
            1 => &both[1..],
            _ => &both[..],
        };
        match self.random.u8(..10) {
            0 => self.post_webhook(wire::reply(who, at, " Stop "), who, InputMeaning::TypedStop { at }),
            1..3 => {
                self.post_webhook(
                    wire::reply(who, at, "near the bus stop?"),
                    who,
                    InputMeaning::Wrote { at },
                );
            }
            3..8 => {
                let stopped = InputMeaning::Preference { stop: true, at };
                self.post_webhook(wire::preference(who, at, "stop"), who, stopped);
                let at = at + self.random.i64(0..4);
                let resumed = InputMeaning::Preference { stop: false, at };
                self.post_webhook(wire::preference(&both, at, "resume"), &both, resumed);
            }
            _ if customer.has_moved || customer.phone.country().is_us() => {}
            _ => self.customer_changes_number(index, &both),
        }
    }

    /// `old` has their phone, and then their BSUID.
    fn customer_changes_number(&mut self, index: usize, old: &[Address; 2]) {
        let new = Customer {
            phone: format!("+91970000000{index}").parse().unwrap(),
            bsuid: format!("IN.800{index}").parse().unwrap(),
            has_moved: true,
        };
        let system = json!({
            "type": "user_changed_number", "wa_id": new.phone, "user_id": new.bsuid, "previous_user_id": old[1],
        });
        let body = wire::inbound(&old[..1], self.now, json!({ "type": "system", "system": system }));
        let names = [&old[..], &[new.phone.clone(), new.bsuid.clone()]].concat();
        self.post_webhook(body, &names, InputMeaning::Left(old.iter().map(Address::to_string).collect()));
        self.customers[index] = new;
    }

    pub fn meta_acts(&mut self) {
        // Each change gets a second of its own, so that none is taken for a repeat of another.
        self.now = self.now + 1;
        let index = self.random.usize(..2);
        match self.random.u8(..10) {
            0..4 => {
                let body = format!("Edited at {} for {{{{1}}}}.", self.now);
                let edit = json!({ "message_template_element": body });
                self.templates[index].content.body = body;
                let name = [wire::OFFER, wire::UTILITY][index];
                self.announce_template_change("message_template_components_update", name, edit);
            }
            4..6 => {
                self.templates[1].category = Category::Marketing;
                let is_silent = self.chance(50);
                if !is_silent {
                    let change = json!({ "previous_category": "UTILITY", "new_category": "MARKETING" });
                    self.announce_template_change("template_category_update", wire::UTILITY, change);
                }
            }
            _ => self.restrict_utility(),
        }
    }

    fn announce_template_change(&mut self, field: &str, name: &'static str, change: Value) {
        // An announcement that a later one has overtaken changes nothing.
        for earlier in &mut self.on_the_way {
            if matches!(earlier.meaning, InputMeaning::TemplateChanged(other) if other == name) {
                earlier.meaning = InputMeaning::Nothing;
            }
        }
        let body = wire::template_event(field, name, self.now, change);
        self.post_webhook(body, &[], InputMeaning::TemplateChanged(name));
    }

    /// Restricts the account's utility messages, and half the time lifts that five seconds later.
    fn restrict_utility(&mut self) {
        let events = [
            (true, self.now, "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT"),
            (false, self.now + 5, "UTILITY_TEMPLATE_ABUSE_RATE_LIMIT_RECOVERY"),
        ];
        for (on, at, violation) in events.into_iter().take(self.random.usize(1..3)) {
            let value =
                json!({ "event": "ACCOUNT_RESTRICTION", "violation_info": { "violation_type": violation } });
            let body = wire::envelope("account_update", at, value);
            self.post_webhook(body, &[], InputMeaning::UtilityRestricted { on, at });
        }
    }
}

fn as_meta_writes(address: &Address) -> Address {
    spelling(&address.to_string()).parse().unwrap()
}
