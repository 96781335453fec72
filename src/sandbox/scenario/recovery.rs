//! A campaign to each of the populations, whose retries fare as that population's hidden chances say.

use fastrand::Rng;

use super::builder::{MessageOutcome, ScenarioBuilder, phone};
use crate::{
    domain::{
        records::Reader,
        types::{Country, HOUR},
    },
    sandbox::{
        outcomes::Behaviour,
        populations::{Population, draw_person},
    },
};

const PEOPLE: u64 = 3000;

/// Gives each person their past, and a cap that is due.
pub fn write(scenario: &mut ScenarioBuilder, population: Population) {
    let mut random = Rng::with_seed(population as u64);
    let today = scenario.wave("winter_tea_sale", 26 * HOUR);
    for n in 0..PEOPLE {
        let person = draw_person(&mut random);
        let first_number =
            if Some(person.country) == Country::parse("IN") { 917_000_000_000 } else { 628_100_000_000 };
        let to = phone(first_number + population as u64 * 1_000_000 + n * 37);
        let mut past = vec![MessageOutcome::CAPPED; person.earlier_caps.into()];
        past.extend(match person.reader {
            Reader::Reads => Some(MessageOutcome::Read),
            Reader::SeldomReads => Some(MessageOutcome::Unread),
            Reader::Unknown => None,
        });
        for (days_ago, outcome) in [24, 18, 12].into_iter().zip(past) {
            let mut wave = scenario.earlier_wave(days_ago);
            wave.offer_end = wave.start + 48 * HOUR;
            scenario.send_to(&wave, n, to.clone(), outcome);
        }
        scenario.send_to(&today, n, to.clone(), MessageOutcome::CAPPED);
        let recovers = random.f64() < population.chance(person);
        scenario.behaviours.push((to, if recovers { Behaviour::Reads } else { Behaviour::AlwaysCapped }));
    }
}
