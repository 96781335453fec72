//! What becomes of a message, by who it is for.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{
    api_error::{CAPPED, OPTED_OUT, UNDELIVERABLE},
    events::DeliveryStatus::{self, Delivered, Failed, Read, Sent},
};
use crate::domain::types::{Address, HOUR};

/// How a made-up person's messages turn out.
#[derive(Clone, Copy, PartialEq, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Behaviour {
    Reads,
    NeverReads,
    CappedOnce,
    /// Capped once, with the cap stamped 25 hours ago, so a rehearsal need not wait a day for the retry.
    CappedYesterday,
    AlwaysCapped,
    Undeliverable,
    OptedOut,
    InExperiment,
    Silent,
}

impl Behaviour {
    /// Picks a behaviour by a number's last three digits.
    fn by_number(to: &Address) -> Self {
        if to.country().is_us() {
            return Self::AlwaysCapped;
        }
        match to.phone().map(|phone| phone.digits() % 1000) {
            Some(49) => Self::CappedOnce,
            Some(25) => Self::CappedYesterday,
            Some(999) => Self::AlwaysCapped,
            Some(26) => Self::Undeliverable,
            Some(50) => Self::OptedOut,
            Some(472) => Self::InExperiment,
            Some(404) => Self::Silent,
            Some(200) => Self::NeverReads,
            _ => Self::Reads,
        }
    }
}

/// The statuses that one message gets.
#[derive(PartialEq, Debug)]
pub struct StatusPlan {
    pub steps: Vec<DeliveryStatus>,
    pub seconds_ago: i64,
}

/// The people whose behaviour no longer follows from their number.
#[derive(Default)]
pub struct Recipients(FxHashMap<Address, Behaviour>);

impl Recipients {
    pub fn set(&mut self, person: &Address, behaviour: Behaviour) {
        self.0.insert(person.canonical(), behaviour);
    }

    /// Returns the statuses of one message to this person. A cap that happens once is then used up.
    pub fn receive(&mut self, to: &Address, is_marketing: bool) -> StatusPlan {
        let behaviour = self.0.get(&to.canonical()).copied().unwrap_or_else(|| Behaviour::by_number(to));
        let steps = match behaviour {
            Behaviour::Undeliverable => vec![Failed(UNDELIVERABLE)],
            Behaviour::Silent => vec![Sent],
            Behaviour::NeverReads => vec![Sent, Delivered],
            Behaviour::CappedOnce | Behaviour::CappedYesterday if is_marketing => {
                self.set(to, Behaviour::Reads);
                vec![Failed(CAPPED)]
            }
            Behaviour::AlwaysCapped if is_marketing => vec![Failed(CAPPED)],
            Behaviour::OptedOut if is_marketing => vec![Failed(OPTED_OUT)],
            Behaviour::InExperiment if is_marketing => vec![Failed(130472)],
            _ => vec![Sent, Delivered, Read],
        };
        let backdated = is_marketing && behaviour == Behaviour::CappedYesterday;
        StatusPlan { steps, seconds_ago: if backdated { 25 * HOUR } else { 0 } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_steps(to: &str, is_marketing: [bool; 3]) -> [DeliveryStatus; 3] {
        let mut people = Recipients::default();
        let to = to.parse().unwrap();
        is_marketing.map(|is_marketing| *people.receive(&to, is_marketing).steps.last().unwrap())
    }

    #[test]
    fn only_marketing_meets_the_cap_and_uses_it_up() {
        assert_eq!(last_steps("+919800000049", [false, true, true]), [Read, Failed(CAPPED), Read]);
    }

    #[test]
    fn a_us_number_never_gets_marketing() {
        assert_eq!(last_steps("+12025550149", [true, true, false]), [Failed(CAPPED), Failed(CAPPED), Read]);
    }

    #[test]
    fn a_dead_number_gets_nothing() {
        assert_eq!(last_steps("+919800000026", [true, false, true]), [Failed(UNDELIVERABLE); 3]);
    }
}
