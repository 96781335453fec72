//! What the business sends, at random: its offers, its own second tries, and everything else.

use std::{rc::Rc, slice::from_ref};

use serde_json::json;

use super::{
    cast::{CART, COUPON, Customer, DIWALI, Offer, RECEIPT, Sender},
    ledger::{Input, InputMeaning, LedgerMessage, Route},
    meta::as_meta_writes,
    posts::{PendingPost, PostBody},
    wire,
    world::World,
};
use crate::{
    domain::{
        records::BusinessSend,
        types::{DAY, HOUR, error_codes},
    },
    whatsapp::message_request,
};

const SHARED_ID: &str = "wamid.shared";
/// A busy customer gets this many other messages at once.
const BURST: usize = 210;

impl World {
    pub fn business_sends(&mut self) {
        let customer = self.any_customer();
        let sender = self.any_sender();
        let offer = match self.random.u8(..100) {
            0..55 => &DIWALI,
            55..88 => &CART,
            88..94 => &COUPON,
            _ => &RECEIPT,
        };
        self.send_offer(&customer, sender, offer, offer.campaigns[0]);
    }

    /// Sends any earlier message again, with a fresh link, and half the time under another name.
    pub fn business_tries_again(&mut self) {
        let Some(earlier) = self.random.choice(&self.ledger.business_sent).cloned() else { return };
        let customer = self.customers[earlier.customer].clone();
        let campaign = self.pick(&earlier.offer.campaigns);
        self.send_offer(&customer, earlier.sender, earlier.offer, campaign);
    }

    /// Sends one customer a great many order updates, which arrive at once.
    pub fn business_floods(&mut self) {
        let customer = self.any_customer();
        let who = [as_meta_writes(&customer.phone)];
        self.acknowledge(Input::about_customer(customer.id, &who, InputMeaning::Delivered { at: self.now }));
        for _ in 0..BURST {
            let id = format!("wamid.update.{}", self.machine.next_record());
            self.machine.webhook(&wire::status(&id, &who, self.now, Ok("delivered"), ""));
        }
    }

    fn send_offer(
        &mut self,
        customer: &Customer,
        sender: &'static Sender,
        offer: &'static Offer,
        campaign: &'static str,
    ) {
        if self.now >= offer.ends_at().min(self.sending_ends) - HOUR {
            return;
        }
        let route = self.any_route(customer);
        let by_bsuid = route != Route::SharedId && self.is_known_apart(customer) && self.chance(15);
        let serial = self.ledger.business_sent.len();
        let link_expires_at = self.chance(12).then(|| self.now + self.random.i64(HOUR..4 * DAY));
        let signature = link_expires_at.map(|at| format!("?Expires={}&Signature=abc", at.seconds()));
        let link = format!("https://media.example/{serial}.jpg{}", signature.unwrap_or_default());
        let header =
            json!({ "type": "header", "parameters": [{ "type": "image", "image": { "link": link } }] });
        let components = json!([wire::components(offer.text)[0], header]);
        let message = Rc::new(LedgerMessage {
            id: if route == Route::SharedId { SHARED_ID.into() } else { format!("wamid.{serial}") },
            customer: customer.id,
            to: if by_bsuid { customer.bsuid.clone() } else { customer.phone.clone() },
            sender,
            offer,
            campaign,
            at: self.now,
            route,
            template:
                message_request::template_request(offer.template, wire::LANGUAGE, components)["template"]
                    .take(),
            link_expires_at,
            went_astray: false,
        });
        self.ledger.business_sent.push(message.clone());
        if route == Route::RefusedAtOnce {
            return self.gateway_hears_the_cap(&message);
        }
        self.register(&message);
        self.meta_reports_on(&message);
    }

    fn any_route(&mut self, customer: &Customer) -> Route {
        let has_shared = |sent: &Rc<LedgerMessage>| {
            sent.route == Route::SharedId && self.customers[sent.customer].first_owner == customer.first_owner
        };
        let may_share = !self.ledger.business_sent.iter().any(has_shared);
        match self.random.u8(..100) {
            0..8 if may_share => Route::SharedId,
            8..14 => Route::Unanswered,
            // A time that may be too early cannot tell which of a number's owners was meant.
            14..22 if !customer.took_over_a_number() => Route::RefusedAtOnce,
            _ => Route::Registered,
        }
    }

    /// Tells the service what a message said. Now and then the business fails to.
    fn register(&mut self, message: &Rc<LedgerMessage>) {
        if self.chance(8) {
            return;
        }
        let mut send = registration(message);
        if message.route == Route::Unanswered {
            send.message_id = format!("unanswered.{}", message.id);
            send.unanswered = true;
        }
        let input = Input::about_message(message, from_ref(&message.to), InputMeaning::Request);
        self.post(PostBody::Registration(Box::new(send)), input);
    }

    fn gateway_hears_the_cap(&mut self, message: &Rc<LedgerMessage>) {
        let refused = Some(error_codes::CAPPED);
        let send = BusinessSend { refused, sent_at: Some(self.machine.now), ..registration(message) };
        let input = |meaning| Input::about_message(message, from_ref(&message.to), meaning);
        self.acknowledge(input(InputMeaning::Request));
        let capped = input(InputMeaning::Failed { code: error_codes::CAPPED, at: self.now });
        self.deliver(&PendingPost { body: PostBody::Registration(Box::new(send)), input: capped });
    }

    fn meta_reports_on(&mut self, message: &Rc<LedgerMessage>) {
        let outcomes: &[Result<&str, u32>] = match self.random.u8(..100) {
            0..42 => &[Err(131049)],
            42..74 => &[Ok("sent"), Err(131049)],
            74..78 => &[Err(131049), Ok("delivered")],
            78..90 => &[Ok("sent"), Ok("read")],
            90..95 => &[Ok("sent")],
            95..98 => &[Err(131026)],
            _ => &[Err(131050)],
        };
        for outcome in outcomes {
            self.report(message, *outcome, &format!("campaign={}", message.campaign));
        }
    }
}

fn registration(message: &LedgerMessage) -> BusinessSend {
    let mut item = wire::registration(&message.id, &message.to, message.campaign);
    item["request"]["template"] = message.template.clone();
    item["phone_number_id"] = message.sender.number.into();
    item["sent_at"] = json!(message.at);
    item["expires_at"] = json!(message.offer.ends_at());
    message_request::read_registration(&item).unwrap()
}
