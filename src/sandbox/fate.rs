//! What becomes of a message, by who it is for.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{
    events::Step::{self, Delivered, Failed, Read, Sent},
    refusal::{CAPPED, OPTED_OUT, UNDELIVERABLE},
};
use crate::domain::{address::Address, time::HOUR};

#[derive(Clone, Copy, PartialEq, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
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

impl Fate {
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
pub struct Outcome {
    pub steps: Vec<Step>,
    pub seconds_ago: i64,
}

/// The people whose fate no longer follows from their number.
#[derive(Default)]
pub struct People(FxHashMap<Address, Fate>);

impl People {
    pub fn set(&mut self, person: &Address, fate: Fate) {
        self.0.insert(person.canonical(), fate);
    }

    pub fn receive(&mut self, to: &Address, is_marketing: bool) -> Outcome {
        let fate = self.0.get(&to.canonical()).copied().unwrap_or_else(|| Fate::by_number(to));
        let steps = match fate {
            Fate::Undeliverable => vec![Failed(UNDELIVERABLE)],
            Fate::Silent => vec![Sent],
            Fate::NeverReads => vec![Sent, Delivered],
            Fate::CappedOnce | Fate::CappedYesterday if is_marketing => {
                self.set(to, Fate::Reads);
                vec![Failed(CAPPED)]
            }
            Fate::AlwaysCapped if is_marketing => vec![Failed(CAPPED)],
            Fate::OptedOut if is_marketing => vec![Failed(OPTED_OUT)],
            Fate::InExperiment if is_marketing => vec![Failed(130472)],
            _ => vec![Sent, Delivered, Read],
        };
        let backdated = is_marketing && fate == Fate::CappedYesterday;
        Outcome { steps, seconds_ago: if backdated { 25 * HOUR } else { 0 } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_steps(to: &str, is_marketing: [bool; 3]) -> [Step; 3] {
        let (mut people, to) = (People::default(), to.parse().unwrap());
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
