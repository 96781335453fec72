//! What customers do, at random: they write, they stop and resume, and they change their numbers.

use serde_json::json;

use super::{
    cast::{Customer, CustomerId},
    ledger::{Input, InputMeaning, Words},
    meta::as_meta_writes,
    wire,
    world::World,
};
use crate::domain::types::{Address, MINUTE};

/// The last two are only possible stops, which hold a customer's messages back just the same.
const STOPS: [&str; 5] =
    [" Stop ", "Please stop sending these", "message mat bhejo", "this is spam", "wrong number"];
const ORDINARY: [&str; 2] = ["does the van stop in Pune?", "Cancel my order"];

impl World {
    /// Returns whether the service can tell this customer from the former owner of their number.
    pub fn is_known_apart(&self, customer: &Customer) -> bool {
        !customer.took_over_a_number() || self.ledger.knows_of_move(customer.first_owner)
    }

    /// Returns whom the service may take this customer's number to stand for.
    pub fn taken_for(&self, customer: &Customer) -> Vec<CustomerId> {
        if self.is_known_apart(customer) {
            vec![customer.id]
        } else {
            vec![customer.id, customer.first_owner]
        }
    }

    pub fn customer_acts(&mut self) {
        // Each act gets seconds of its own, so that none is taken for a repeat of another.
        self.now = self.now + 5;
        let customer = self.any_customer();
        let both = [as_meta_writes(&customer.phone), customer.bsuid.clone()];
        if !self.is_known_apart(&customer) {
            // Only a stop can be put right when the news of the change comes late.
            return self.customer_writes(&customer, &both[..1], Words::Stop);
        }
        let who = self.pick(&[&both[..1], &both[1..], &both[..]]);
        match self.random.u8(..20) {
            0..3 => self.customer_writes(&customer, who, Words::Stop),
            3..6 => self.customer_writes(&customer, who, Words::Resume),
            6..8 => self.customer_writes(&customer, who, Words::Ordinary),
            8..14 => {
                self.customer_switches(&customer, who, true);
                self.now = self.now + self.random.i64(0..4);
                self.customer_switches(&customer, &both, false);
            }
            _ if customer.has_moved || customer.took_over_a_number() || customer.phone.country().is_us() => {}
            _ => self.customer_changes_number(&customer, &both),
        }
    }

    fn customer_writes(&mut self, customer: &Customer, who: &[Address], words: Words) {
        let text = match words {
            Words::Stop => self.pick(&STOPS),
            Words::Resume => "start",
            Words::Ordinary => self.pick(&ORDINARY),
        };
        let input = Input::about_customer(customer.id, who, InputMeaning::Wrote { words, at: self.now });
        let sender = self.any_sender();
        self.post_webhook(sender, &wire::reply(who, self.now, text), input);
    }

    /// Uses Meta's own switch for marketing.
    fn customer_switches(&mut self, customer: &Customer, who: &[Address], stop: bool) {
        let input = Input::about_customer(customer.id, who, InputMeaning::Preference { stop, at: self.now });
        let sender = self.any_sender();
        self.post_webhook(
            sender,
            &wire::preference(who, self.now, if stop { "stop" } else { "resume" }),
            input,
        );
    }

    /// `old` has their phone, and then their BSUID. Someone else gets that phone.
    fn customer_changes_number(&mut self, customer: &Customer, old: &[Address; 2]) {
        let id = customer.id;
        let new: [Address; 2] =
            [format!("+91970000000{id}"), format!("IN.800{id}")].map(|it| it.parse().unwrap());
        let system = json!({ "type": "user_changed_number", "wa_id": new[0], "user_id": new[1], "previous_user_id": old[1] });
        let body = wire::inbound(&old[..1], self.now, json!({ "type": "system", "system": system }));
        let left = InputMeaning::Left(old.iter().map(Address::to_string).collect());
        let sender = self.any_sender();
        self.post_webhook(sender, &body, Input::about_customer(id, &[&old[..], &new[..]].concat(), left));

        let [phone, bsuid] = new;
        self.customers[id] = Customer { phone, bsuid, has_moved: true, ..customer.clone() };
        let next_owner = Customer::new(self.customers.len(), customer.phone.clone());
        self.customers.push(Customer { first_owner: id, ..next_owner });
        self.now = self.now + MINUTE;
    }
}
