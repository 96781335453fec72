//! One run of the simulation: its state, and the random choice of what happens next.

use super::{
    dispatcher::SteppedDispatcher,
    final_checks,
    ledger::{AcknowledgedInput, InputMeaning, Ledger, LedgerMessage, spelling},
    machine::{Machine, START, operator},
    oracle::OracleVerdict,
    posts::{PendingPost, PostBody},
    wire,
};
use crate::domain::{
    records::{Approved, CampaignChange, Fact, Policy, Template},
    rules::clock_skew::{ClockLog, ClockTime, Ticks, TrustedClock},
    types::{Address, Category, DAY, HOUR, Time},
};

const STEPS: usize = 260;
const FIRST_SENDS: usize = 7;
pub const CAMPAIGNS: [&str; 2] = ["diwali", "cart"];

/// One of the people whom the business writes to.
pub struct Customer {
    /// This is spelt as the business writes it.
    pub phone: Address,
    pub bsuid: Address,
    pub has_moved: bool,
}

/// The service, and the business, the people and Meta around it.
pub struct World {
    pub random: fastrand::Rng,
    pub machine: Machine,
    pub dispatcher: SteppedDispatcher,
    pub ledger: Ledger,
    /// The true time.
    pub now: Time,
    /// How many seconds ahead of it the machine's clock is.
    clock_error: i64,
    clock: TrustedClock,
    clock_log: ClockLog,
    pub offers_end: Time,
    pub customers: Vec<Customer>,
    /// The offer and then the utility template, as Meta has them.
    pub templates: [Template; 2],
    pub previews: Vec<Approved>,
    pub on_the_way: Vec<PendingPost>,
    pub posted: Vec<PendingPost>,
    pub crashes: usize,
}

impl World {
    pub fn policy() -> Policy {
        Policy { quiet_hours: "22:00-00:00".parse().unwrap(), ..Policy::default() }
    }

    /// Runs one seed to its end, or to the first broken promise.
    pub fn run(seed: u64) -> Result<Self, String> {
        let mut world = Self::new(seed);
        for _ in 0..FIRST_SENDS {
            world.business_sends();
        }
        for _ in 0..STEPS {
            world.step()?;
        }
        final_checks::check_replay(&mut world.machine)?;
        final_checks::check_order(&mut world)?;
        Ok(world)
    }

    fn new(seed: u64) -> Self {
        let now = Time::from_seconds(START);
        let phones = ["+919800000001", "+5541987650001", "+919800000002", "+12025550143"];
        let customer = |(n, phone): (usize, &str)| {
            let phone: Address = phone.parse().unwrap();
            Customer {
                bsuid: format!("{}.700{n}", phone.country()).parse().unwrap(),
                phone,
                has_moved: false,
            }
        };
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            machine: Machine::new(now, Self::policy()),
            dispatcher: SteppedDispatcher::new(),
            ledger: Ledger::default(),
            now,
            clock_error: 0,
            clock: TrustedClock::start(now, 0, None, true),
            clock_log: ClockLog::new(None),
            offers_end: now + 7 * DAY,
            customers: phones.into_iter().enumerate().map(customer).collect(),
            templates: [
                wire::template(wire::OFFER, Category::Marketing),
                wire::template(wire::UTILITY, Category::Utility),
            ],
            previews: Vec::new(),
            on_the_way: Vec::new(),
            posted: Vec::new(),
            crashes: 0,
        };
        for campaign in CAMPAIGNS {
            let change = CampaignChange { expires_at: Some(world.offers_end), ..CampaignChange::default() };
            world.machine.fact(Fact::CampaignSet { by: operator(), campaign: campaign.into(), change });
        }
        world.list_templates();
        world
    }

    pub fn ticks(&self) -> Ticks {
        (self.now.seconds() - START) as Ticks * 1000
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn step(&mut self) -> OracleVerdict {
        match self.random.u16(..1000) {
            0..16 => self.business_sends(),
            16..250 => self.deliver(),
            250..262 => self.customer_acts(),
            262..270 => self.meta_acts(),
            270..380 => self.operator_acts(),
            380..880 => return self.dispatch(),
            880..900 => self.machine.commit(),
            900..912 => self.crash(),
            912..922 => {
                self.clock_error = if self.clock_error == 0 { self.random.i64(-DAY..2 * DAY) } else { 0 };
            }
            922..940 => self.clock_error = 0,
            // A call lasts seconds, so hours pass only between calls.
            _ if self.dispatcher.is_calling() => {}
            _ => self.now = self.now + self.random.i64(1..24 * HOUR),
        }
        self.read_clock();
        Ok(())
    }

    fn crash(&mut self) {
        self.crashes += 1;
        self.machine.restart();
        self.previews.clear();
        self.dispatcher = SteppedDispatcher::new();
    }

    /// Sets the time of the next records, as the journal's writer does.
    pub fn read_clock(&mut self) -> ClockTime {
        let time = self.clock.read(self.now + self.clock_error, self.ticks());
        self.machine.now = time.now;
        if let Some(fact) = self.clock_log.fact_before(time) {
            self.machine.fact(fact);
        }
        time
    }

    pub fn hear_metas_time(&mut self) {
        self.clock.take_answer(Some(self.now), self.now + self.clock_error, self.ticks());
        self.read_clock();
    }

    /// Writes in the ledger what the service's next record will tell it.
    pub fn acknowledge(&mut self, names: Vec<String>, message: Option<LedgerMessage>, meaning: InputMeaning) {
        let mut names: Vec<_> = names.iter().map(|name| spelling(name)).collect();
        if let Some(message) = &message {
            names.push(message.id.clone());
        }
        self.ledger.acknowledged.push(AcknowledgedInput {
            record: self.machine.next_record(),
            names,
            message,
            meaning,
        });
    }

    /// Delivers any post that is on its way. It may then come again.
    fn deliver(&mut self) {
        let Some(index) = self.random.choice(0..self.on_the_way.len()) else { return };
        let post =
            if self.chance(20) { self.on_the_way[index].clone() } else { self.on_the_way.swap_remove(index) };
        self.acknowledge(post.names.clone(), post.message.clone(), post.meaning.clone());
        post.give_to(&mut self.machine);
        // Repeating a template's change is no further change.
        for other in &mut self.on_the_way {
            if other.body == post.body && matches!(other.meaning, InputMeaning::TemplateChanged(_)) {
                other.meaning = InputMeaning::Nothing;
            }
        }
    }

    /// Puts a post on its way to the service.
    pub fn post(
        &mut self,
        body: PostBody,
        who: &[Address],
        message: Option<LedgerMessage>,
        meaning: InputMeaning,
    ) {
        let post =
            PendingPost { body, names: who.iter().map(Address::to_string).collect(), message, meaning };
        self.posted.push(post.clone());
        self.on_the_way.push(post);
    }

    /// Gives the service Meta's present list of templates.
    pub fn list_templates(&mut self) {
        let utility = self.templates[1].category == Category::Utility;
        self.acknowledge(Vec::new(), None, InputMeaning::Listed { utility, at: self.now });
        self.machine.fact(Fact::Listed {
            waba: wire::WABA.into(),
            templates: self.templates.to_vec(),
            gone: Vec::new(),
        });
    }
}
