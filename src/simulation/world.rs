//! One run of the simulation: its state, and the random choice of what happens next.

use super::{
    cast::{Customer, OFFERS, PHONES, SENDERS, SHOES, Sender, TEA, TEA_OUTLET},
    clock::MachineClock,
    dispatcher::SteppedDispatcher,
    final_checks,
    ledger::{Input, Ledger},
    machine::{Machine, START},
    meta::MetasTemplates,
    oracle::{self, OracleVerdict},
    posts::PendingPost,
};
use crate::domain::{
    records::{Approved, Brand, Policy},
    types::{HOUR, Time},
};

const STEPS: usize = 320;
const FIRST_SENDS: usize = 7;

/// The service, and the business, the people and Meta around it.
pub struct World {
    pub random: fastrand::Rng,
    pub machine: Machine,
    pub dispatcher: SteppedDispatcher,
    pub ledger: Ledger,
    /// The true time.
    pub now: Time,
    pub clock: MachineClock,
    /// The business sends nothing from this time on.
    pub sending_ends: Time,
    pub customers: Vec<Customer>,
    pub templates: MetasTemplates,
    pub previews: Vec<Approved>,
    pub on_the_way: Vec<PendingPost>,
    pub posted: Vec<PendingPost>,
    pub crashes: usize,
    /// The senders of this run. One that is listed twice sends twice as much.
    senders: &'static [&'static Sender],
    has_busy_people: bool,
}

static ONE_BRAND: [&Sender; 1] = [&TEA];
static TWO_BRANDS: [&Sender; 5] = [&TEA, &TEA, &TEA_OUTLET, &SHOES, &SHOES];

impl World {
    pub fn policy() -> Policy {
        let shoes = Brand { name: SHOES.brand.into(), waba_ids: vec![SHOES.waba.into()], ..Brand::default() };
        Policy { quiet_hours: "22:00-01:00".parse().unwrap(), brands: vec![shoes], ..Policy::default() }
    }

    /// Runs to the end, or to the first broken promise.
    pub fn run(&mut self) -> OracleVerdict {
        for _ in 0..FIRST_SENDS {
            self.business_sends();
        }
        for _ in 0..STEPS {
            self.step()?;
        }
        final_checks::check_nobody_is_merged(self)?;
        final_checks::check_replay(&mut self.machine)?;
        final_checks::check_order(self)
    }

    pub fn new(seed: u64) -> Self {
        let now = Time::from_seconds(START);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut phones = PHONES;
        random.shuffle(&mut phones);
        // With fewer customers, more happens to each.
        let phones = phones.into_iter().take(random.usize(2..=PHONES.len()));
        let mut world = Self {
            machine: Machine::new(now, Self::policy()),
            dispatcher: SteppedDispatcher::new(),
            ledger: Ledger::default(),
            now,
            clock: MachineClock::new(now),
            sending_ends: Time::MAX,
            customers: phones
                .enumerate()
                .map(|(id, phone)| Customer::new(id, phone.parse().unwrap()))
                .collect(),
            templates: MetasTemplates::new(),
            previews: Vec::new(),
            on_the_way: Vec::new(),
            posted: Vec::new(),
            crashes: 0,
            senders: if random.bool() { &ONE_BRAND } else { &TWO_BRANDS },
            has_busy_people: random.u8(..100) < 2,
            random,
        };
        for offer in OFFERS {
            for campaign in offer.campaigns {
                world.end_campaign(campaign, offer.ends_at());
            }
        }
        for sender in SENDERS {
            world.machine.link(sender);
            world.list_templates(sender);
        }
        world
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).unwrap().clone()
    }

    pub fn any_customer(&mut self) -> Customer {
        self.random.choice(&self.customers).unwrap().clone()
    }

    pub fn any_sender(&mut self) -> &'static Sender {
        self.pick(self.senders)
    }

    fn step(&mut self) -> OracleVerdict {
        match self.random.u16(..1000) {
            0..12 => self.business_sends(),
            12..24 => self.business_tries_again(),
            24..250 => self.deliver_any(),
            250..264 => self.customer_acts(),
            264..270 => self.meta_acts(),
            270..380 => self.operator_acts()?,
            380..860 => self.dispatch()?,
            860..865 if self.has_busy_people => self.business_floods(),
            860..885 => self.machine.commit(),
            885..895 => self.crash(),
            895..903 => self.clock_jumps(),
            903..930 => self.clock.error = 0,
            930..950 => self.hear_metas_time(),
            // A call lasts seconds, so hours pass only between calls.
            _ if self.dispatcher.is_calling() => {}
            _ => self.now = self.now + self.random.i64(1..18 * HOUR),
        }
        self.read_clock();
        if self.clock.error > 0 {
            oracle::check_nothing_expired_early(self)?;
        }
        Ok(())
    }

    /// Writes in the ledger what the service's next record will tell it.
    pub fn acknowledge(&mut self, input: Input) {
        self.ledger.acknowledged.push(Input { record: self.machine.next_record(), ..input });
    }
}
