//! Who and what is in the simulation's world: the business's senders, its offers, and its customers.

use super::{machine::START, wire};
use crate::domain::types::{Address, DAY, Time};

/// One WhatsApp Business Account, with its one sending number.
#[derive(Debug, PartialEq)]
pub struct Sender {
    pub brand: &'static str,
    pub waba: &'static str,
    pub number: &'static str,
}

pub static TEA: Sender = Sender { brand: "meta", waba: wire::WABA, number: wire::NUMBER };
pub static TEA_OUTLET: Sender = Sender { brand: "meta", waba: "204810000000102", number: "305920000000112" };
pub static SHOES: Sender = Sender { brand: "shoes", waba: "204810000000202", number: "305920000000222" };
pub static SENDERS: [&Sender; 3] = [&TEA, &TEA_OUTLET, &SHOES];

impl Sender {
    /// Returns a body from [`wire`] as it would be for this sender.
    pub fn own(&self, body: &str) -> String {
        body.replace(wire::WABA, self.waba).replace(wire::NUMBER, self.number)
    }
}

/// Something that the business tells its customers. Every send of it reads the same.
#[derive(Debug, PartialEq)]
pub struct Offer {
    /// The first is its usual name. The business's own second tries may bear the other.
    pub campaigns: [&'static str; 2],
    pub template: &'static str,
    pub text: &'static str,
    pub is_promotional: bool,
    lasts: i64,
}

pub static DIWALI: Offer = Offer {
    campaigns: ["diwali", "diwali_again"],
    template: wire::OFFER,
    text: "20% off",
    is_promotional: true,
    lasts: 7 * DAY,
};
pub static CART: Offer = Offer {
    campaigns: ["cart", "cart_again"],
    template: wire::OFFER,
    text: "your basket",
    is_promotional: true,
    lasts: 4 * DAY,
};
/// A promotion that the business passes off under its utility template.
pub static COUPON: Offer = Offer {
    campaigns: ["coupon", "coupon_again"],
    template: wire::UTILITY,
    text: "use code TEA10",
    is_promotional: true,
    lasts: 7 * DAY,
};
pub static RECEIPT: Offer = Offer {
    campaigns: ["receipt", "receipt_again"],
    template: wire::UTILITY,
    text: "receipt 17",
    is_promotional: false,
    lasts: 7 * DAY,
};
pub static OFFERS: [&Offer; 4] = [&DIWALI, &CART, &COUPON, &RECEIPT];

impl Offer {
    pub fn ends_at(&self) -> Time {
        Time::from_seconds(START) + self.lasts
    }
}

/// A customer's place in the world's list. It stays the same when they change their number.
pub type CustomerId = usize;

/// The customers' first phones, as the business writes them: India, Brazil, India, the US and New Zealand.
pub const PHONES: [&str; 5] =
    ["+919800000001", "+5541987650001", "+919800000002", "+12025550143", "+64211234567"];

/// One of the people whom the business writes to.
#[derive(Clone)]
pub struct Customer {
    pub id: CustomerId,
    pub phone: Address,
    pub bsuid: Address,
    /// The first owner of the number that this customer began with.
    pub first_owner: CustomerId,
    pub has_moved: bool,
}

impl Customer {
    pub fn new(id: CustomerId, phone: Address) -> Self {
        let bsuid = format!("{}.700{id}", phone.country()).parse().unwrap();
        Self { id, phone, bsuid, first_owner: id, has_moved: false }
    }

    pub fn has(&self, address: &Address) -> bool {
        self.phone.same_as(address) || self.bsuid == *address
    }

    pub fn took_over_a_number(&self) -> bool {
        self.first_owner != self.id
    }
}
