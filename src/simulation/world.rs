//! The world around the service: a business that sends, people who answer, and Meta in between.

use serde_json::{Value, json};

use super::{
    dispatcher::Dispatcher,
    ledger::{Acknowledged, Ledger, Said, Sent, spelling},
    machine::Machine,
    oracle::{self, Kept},
    wire,
};
use crate::domain::{
    records::{Approved, CampaignChange, Fact, Policy, Template},
    rules::clock_skew::Ticks,
    types::{Address, Category, DAY, HOUR, Time},
};

const STEPS: usize = 260;
const FIRST_SENDS: usize = 7;
pub const CAMPAIGNS: [&str; 2] = ["diwali", "cart"];

/// Something on its way to the service.
#[derive(Clone)]
pub struct Post {
    body: Body,
    names: Vec<String>,
    message: Option<Sent>,
    said: Said,
}

#[derive(Clone)]
enum Body {
    Webhook(String),
    Registration(Value),
}

impl Post {
    pub fn give_to(&self, machine: &mut Machine) {
        match &self.body {
            Body::Webhook(body) => machine.webhook(body),
            Body::Registration(item) => machine.register(item),
        };
    }
}

pub struct Customer {
    /// As the business writes it.
    pub phone: Address,
    pub bsuid: Address,
    has_moved: bool,
}

pub struct World {
    pub random: fastrand::Rng,
    pub machine: Machine,
    pub dispatcher: Dispatcher,
    pub ledger: Ledger,
    /// The true time, and how far ahead of it the machine's clock is.
    pub now: Time,
    clock_error: i64,
    pub offers_end: Time,
    pub customers: Vec<Customer>,
    /// As Meta has them: the offer, then the utility template.
    pub templates: [Template; 2],
    pub previews: Vec<Approved>,
    on_the_way: Vec<Post>,
    pub posted: Vec<Post>,
    pub crashes: usize,
}

impl World {
    pub fn policy() -> Policy {
        Policy { quiet_hours: "22:00-00:00".parse().unwrap(), ..Policy::default() }
    }

    pub fn run(seed: u64) -> Result<Self, String> {
        let mut world = Self::new(seed);
        (0..FIRST_SENDS).for_each(|_| world.business_sends());
        for _ in 0..STEPS {
            world.step()?;
        }
        oracle::check_replay(&mut world.machine)?;
        oracle::check_order(&mut world)?;
        Ok(world)
    }

    fn new(seed: u64) -> Self {
        let now = Time::from_seconds(1_797_757_200);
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
            dispatcher: Dispatcher::new(now, 0),
            ledger: Ledger::default(),
            now,
            clock_error: 0,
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
            world.machine.fact(Fact::CampaignSet {
                by: super::machine::operator(),
                campaign: campaign.into(),
                change,
            });
        }
        world.list_templates();
        world
    }

    pub fn ticks(&self) -> Ticks {
        (self.now.seconds() - 1_797_757_200) as Ticks * 1000
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn step(&mut self) -> Kept {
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
                self.clock_error = if self.clock_error == 0 { self.random.i64(-DAY..2 * DAY) } else { 0 }
            }
            922..940 => self.clock_error = 0,
            // A call lasts seconds, so hours pass only between calls.
            _ if self.dispatcher.is_calling() => {}
            _ => self.now = self.now + self.random.i64(1..24 * HOUR),
        }
        self.machine.now = self.now + self.clock_error;
        Ok(())
    }

    fn crash(&mut self) {
        self.crashes += 1;
        self.machine.restart();
        self.previews.clear();
        self.dispatcher = Dispatcher::new(self.machine.now, self.ticks());
    }

    pub fn acknowledge(&mut self, names: Vec<String>, message: Option<Sent>, said: Said) {
        let names = names
            .iter()
            .map(|name| spelling(name))
            .chain(message.iter().map(|message| message.id.clone()))
            .collect();
        self.ledger.acknowledged.push(Acknowledged {
            record: self.machine.next_record(),
            names,
            message,
            said,
        });
    }

    /// Any post that is on its way, which may then come again.
    fn deliver(&mut self) {
        let Some(index) = self.random.choice(0..self.on_the_way.len()) else { return };
        let post =
            if self.chance(20) { self.on_the_way[index].clone() } else { self.on_the_way.swap_remove(index) };
        self.acknowledge(post.names.clone(), post.message.clone(), post.said.clone());
        post.give_to(&mut self.machine);
        // Repeating news of a template is no further change.
        self.on_the_way
            .iter_mut()
            .filter(
                |other| matches!((&other.body, &post.body), (Body::Webhook(a), Body::Webhook(b)) if a == b),
            )
            .for_each(|repeat| {
                if let Said::TemplateChanged(_) = repeat.said {
                    repeat.said = Said::Nothing;
                }
            });
    }

    fn post(&mut self, body: Body, who: &[Address], message: Option<Sent>, said: Said) {
        let post = Post { body, names: who.iter().map(Address::to_string).collect(), message, said };
        self.posted.push(post.clone());
        self.on_the_way.push(post);
    }

    /// Meta's status for a message. Only a success links a phone to its BSUID.
    pub fn report(&mut self, message: &Sent, to: &Address, outcome: Result<&str, u32>, callback: &str) {
        let at = message.at + self.random.i64(0..3);
        let mut who = vec![spelling(&to.to_string()).parse().unwrap()];
        let owner = self.customers.iter().find(|customer| customer.phone == *to);
        who.extend(owner.filter(|_| outcome.is_ok()).map(|customer| customer.bsuid.clone()));
        let said = match outcome {
            Ok("sent") => Said::Nothing,
            Ok(_) => Said::Delivered { at },
            Err(code) => Said::Failed { code, at },
        };
        self.post(
            Body::Webhook(wire::status(&message.id, &who, at, outcome, callback)),
            &who,
            Some(message.clone()),
            said,
        );
    }

    fn business_sends(&mut self) {
        if self.now >= self.offers_end - HOUR {
            return;
        }
        let by_bsuid = self.chance(15);
        let customer = &self.customers[self.random.usize(..self.customers.len())];
        let to = if by_bsuid { customer.bsuid.clone() } else { customer.phone.clone() };
        let campaign = CAMPAIGNS[self.random.usize(..2)];
        let message =
            Sent { id: format!("wamid.{}", self.posted.len()), campaign, at: self.now, ours: false };
        let mut item = wire::registration(&message.id, &to, campaign);
        (item["sent_at"], item["expires_at"]) = (json!(self.now), json!(self.offers_end));
        if self.chance(92) {
            self.post(
                Body::Registration(item.clone()),
                std::slice::from_ref(&to),
                Some(message.clone()),
                Said::Request(item["request"].clone()),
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
        outcomes
            .iter()
            .for_each(|outcome| self.report(&message, &to, *outcome, &format!("campaign={campaign}")));
    }

    fn customer_acts(&mut self) {
        let (at, index) = (self.now, self.random.usize(..self.customers.len()));
        let Customer { phone, bsuid, has_moved } = &self.customers[index];
        let (both, has_moved) = ([spelling(&phone.to_string()).parse().unwrap(), bsuid.clone()], *has_moved);
        let who = &both[[0..1, 1..2, 0..2][self.random.usize(..3)].clone()];
        match self.random.u8(..10) {
            0 => self.post(Body::Webhook(wire::reply(who, at, " Stop ")), who, None, Said::TypedStop { at }),
            1..3 => self.post(
                Body::Webhook(wire::reply(who, at, "near the bus stop?")),
                who,
                None,
                Said::Wrote { at },
            ),
            3..8 => {
                self.post(
                    Body::Webhook(wire::preference(who, at, "stop")),
                    who,
                    None,
                    Said::Preference { stop: true, at },
                );
                let at = at + self.random.i64(0..4);
                self.post(
                    Body::Webhook(wire::preference(&both, at, "resume")),
                    &both,
                    None,
                    Said::Preference { stop: false, at },
                );
            }
            _ if has_moved || index == 3 => {}
            _ => {
                let new = Customer {
                    phone: format!("+91970000000{index}").parse().unwrap(),
                    bsuid: format!("IN.800{index}").parse().unwrap(),
                    has_moved: true,
                };
                let system = json!({ "type": "user_changed_number", "wa_id": new.phone, "user_id": new.bsuid, "previous_user_id": both[1] });
                let body = wire::inbound(&both[..1], at, json!({ "type": "system", "system": system }));
                let names = [&both[..], &[new.phone.clone(), new.bsuid.clone()]].concat();
                self.post(
                    Body::Webhook(body),
                    &names,
                    None,
                    Said::Left(both.iter().map(Address::to_string).collect()),
                );
                self.customers[index] = new;
            }
        }
    }

    fn meta_acts(&mut self) {
        // Each change gets a second of its own, so that none is taken for a repeat of another.
        self.now = self.now + 1;
        let (at, index) = (self.now, self.random.usize(..2));
        let name = [wire::OFFER, wire::UTILITY][index];
        let (field, name, value) = match self.random.u8(..10) {
            0..4 => {
                let body = format!("Edited at {at} for {{{{1}}}}.");
                self.templates[index].content.body.clone_from(&body);
                ("message_template_components_update", name, json!({ "message_template_element": body }))
            }
            4..6 => {
                self.templates[1].category = Category::Marketing;
                if self.chance(50) {
                    return;
                }
                (
                    "template_category_update",
                    wire::UTILITY,
                    json!({ "previous_category": "UTILITY", "new_category": "MARKETING" }),
                )
            }
            _ => {
                for (on, at, violation) in
                    [(true, at, ""), (false, at + 5, "_RECOVERY")].into_iter().take(self.random.usize(1..3))
                {
                    let value = json!({ "event": "ACCOUNT_RESTRICTION", "violation_info": { "violation_type": format!("UTILITY_TEMPLATE_ABUSE_RATE_LIMIT{violation}") } });
                    self.post(
                        Body::Webhook(wire::envelope("account_update", at, value)),
                        &[],
                        None,
                        Said::UtilityRestricted { on, at },
                    );
                }
                return;
            }
        };
        // News that a later one has overtaken changes nothing.
        for earlier in self
            .on_the_way
            .iter_mut()
            .filter(|post| matches!(post.said, Said::TemplateChanged(other) if other == name))
        {
            earlier.said = Said::Nothing;
        }
        self.post(
            Body::Webhook(wire::template_event(field, name, at, value)),
            &[],
            None,
            Said::TemplateChanged(name),
        );
    }

    pub fn list_templates(&mut self) {
        let utility = self.templates[1].category == Category::Utility;
        self.acknowledge(Vec::new(), None, Said::Listed { utility, at: self.now });
        self.machine.fact(Fact::Listed {
            waba: wire::WABA.into(),
            templates: self.templates.to_vec(),
            gone: Vec::new(),
        });
    }
}
