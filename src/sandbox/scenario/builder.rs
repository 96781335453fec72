//! The means to write a scenario: who was sent what and when, and how each message ended.

use serde_json::{Value, json};

use crate::{
    domain::types::{Address, DAY, HOUR, MINUTE, Phone, Time},
    sandbox::{
        NUMBERS,
        api_error::{CAPPED, UNDELIVERABLE},
        catalogue::TemplateEdit,
        events::{self, DeliveryStatus, SentMessage},
        outcomes::Behaviour,
    },
};

const NAMES: [&str; 41] = [
    "Meera", "Kabir", "Asha", "Ravi", "Zoya", "Arjun", "Divya", "Imran", "Lata", "Nikhil", "Pooja", "Tenzin",
    "Uma", "Farhan", "Gauri", "Harpreet", "Ishaan", "Jaya", "Karthik", "Leela", "Manoj", "Nasreen", "Omkar",
    "Priya", "Rohan", "Sana", "Tarun", "Vidya", "Yusuf", "Ananya", "Bhavna", "Chetan", "Deepa", "Esther",
    "Gopal", "Hema", "Joseph", "Kavya", "Mohan", "Neha", "Suresh",
];

/// How one message of a scenario ends.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum MessageOutcome {
    Read,
    Unread,
    Failed(u32),
    NoStatus,
}

impl MessageOutcome {
    pub const CAPPED: Self = Self::Failed(CAPPED);

    /// Of every hundred people, `capped` are capped and `dead` are undeliverable. Most of the rest read.
    pub fn mixed(n: u64, capped: u64, dead: u64) -> Self {
        match scatter(n, 100) {
            place if place < capped => Self::CAPPED,
            place if place < capped + dead => Self::Failed(UNDELIVERABLE),
            _ => Self::delivered(n),
        }
    }

    pub fn delivered(n: u64) -> Self {
        if n % 11 < 7 { Self::Read } else { Self::Unread }
    }
}

/// Maps each run of `range` numbers onto `0..range`, with neighbours far apart.
/// A share taken from it is therefore both exact and evenly spread.
pub fn scatter(n: u64, range: u64) -> u64 {
    n * 37 % range
}

/// One send of one template to many people.
#[derive(Clone)]
pub struct Wave {
    pub campaign: String,
    pub template: &'static str,
    pub start: Time,
    pub offer_end: Time,
    pub by_marketing_api: bool,
}

/// Collects a scenario's sends, statuses and other webhooks.
pub struct ScenarioBuilder {
    name: &'static str,
    /// Each scenario has a million numbers of its own, so that scenarios do not disturb each other.
    block: u64,
    /// The number of the latest message.
    pub serial: u64,
    pub now: Time,
    pub sends: Vec<Value>,
    pub statuses: Vec<(Time, Value)>,
    pub webhooks: Vec<Value>,
    pub behaviours: Vec<(Address, Behaviour)>,
    pub edits: Vec<TemplateEdit>,
}

impl ScenarioBuilder {
    pub fn new(name: &'static str, block: u64, now: Time) -> Self {
        Self {
            name,
            block,
            serial: 0,
            now,
            sends: Vec::new(),
            statuses: Vec::new(),
            webhooks: Vec::new(),
            behaviours: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Returns the scenario's own campaign, sent this long ago.
    pub fn wave(&self, template: &'static str, seconds_ago: i64) -> Wave {
        let start = self.now - seconds_ago;
        let offer_end = self.now.floor(HOUR) + 2 * DAY;
        Wave { campaign: self.name.into(), template, start, offer_end, by_marketing_api: false }
    }

    /// Returns another campaign, which gives the scenario's people a past.
    pub fn earlier_wave(&self, days_ago: i64) -> Wave {
        Wave {
            campaign: format!("{}_{days_ago}d_before", self.name),
            ..self.wave("diwali_offer", days_ago * DAY)
        }
    }

    /// Returns the Indian mobile number of the scenario's person `n`.
    pub fn person(&self, n: u64) -> Address {
        phone(919_000_000_000 + self.block * 1_000_000 + n * 37)
    }

    pub fn send(&mut self, wave: &Wave, n: u64, outcome: MessageOutcome) {
        self.send_to(wave, n, self.person(n), outcome);
    }

    /// A wave leaves at five messages a second, so `n` also sets the time.
    pub fn send_to(&mut self, wave: &Wave, n: u64, to: Address, outcome: MessageOutcome) {
        self.serial += 1;
        let id = format!("wamid.{}-{:05}", self.name, self.serial);
        let sent_at = self.now.min(wave.start + (n / 5) as i64);
        self.sends.push(record(&id, wave, n, &to, sent_at));
        let billed_as = if wave.by_marketing_api { "marketing_lite" } else { "marketing" };
        let message = SentMessage { id, number_id: NUMBERS[0], to, billed_as, callback_data: None };
        let steps: &[_] = match outcome {
            MessageOutcome::Read => &[
                (DeliveryStatus::Delivered, 2),
                (DeliveryStatus::Read, MINUTE * (1 + scatter(n, 90) as i64)),
            ],
            MessageOutcome::Unread => &[(DeliveryStatus::Delivered, 2)],
            MessageOutcome::Failed(code) => &[(DeliveryStatus::Failed(code), 1)],
            MessageOutcome::NoStatus => &[],
        };
        for &(step, after) in steps {
            let at = self.now.min(sent_at + after);
            self.statuses.push((at, message.status(step, at)));
        }
        if outcome == MessageOutcome::CAPPED && !message.to.country().is_us() {
            // Nine of every fourteen capped people get the next marketing message.
            let recovers = self.behaviours.len() * 9 % 14 < 9;
            self.behaviours
                .push((message.to, if recovers { Behaviour::Reads } else { Behaviour::AlwaysCapped }));
        }
    }

    pub fn reply(&mut self, n: u64, text: &str, at: Time) {
        self.webhooks.push(events::reply(NUMBERS[0], &self.person(n), text, at));
    }
}

pub fn name_of(n: u64) -> &'static str {
    NAMES[n as usize % NAMES.len()]
}

pub fn phone(digits: u64) -> Address {
    Phone::from_digits(digits).expect("scenarios use numbers of 11 or 12 digits").into()
}

/// Builds what the business's sender would post to `/sends`.
fn record(id: &str, wave: &Wave, n: u64, to: &Address, sent_at: Time) -> Value {
    let name = name_of(n);
    let mut data = json!({"name": name});
    let mut parameters = vec![json!({"type": "text", "text": name})];
    if matches!(wave.template, "order_shipped_offer" | "delivery_notice") {
        let order_id = format!("HT-{}", 2200 + n);
        parameters.push(json!({"type": "text", "text": order_id}));
        data["order_id"] = order_id.into();
    }
    json!({
        "message_id": id,
        "phone_number_id": NUMBERS[0],
        "campaign": wave.campaign,
        "endpoint": if wave.by_marketing_api { "marketing_messages" } else { "messages" },
        "sent_at": sent_at,
        "expires_at": wave.offer_end,
        "data": data,
        "request": {
            "messaging_product": "whatsapp",
            "to": to,
            "type": "template",
            "template": {
                "name": wave.template,
                "language": {"code": "en"},
                "components": [{"type": "body", "parameters": parameters}],
            },
        },
    })
}
