//! Made-up populations whose chances of recovery are known here, and hidden from the service.

use fastrand::Rng;

use crate::domain::{
    records::{Profile, Reader},
    types::Country,
};

/// How the chance of a retry's delivery depends on the person.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Population {
    /// Readers do better, and each earlier cap does harm.
    AsExpected,
    /// Everyone has the same chance.
    NothingPredicts,
    /// Those who seldom read do best, as they would if readers got the most marketing from others.
    Contrary,
    /// Only the country matters.
    ByCountry,
}

/// Draws a capped person. No population has open windows, which would make it easy.
pub fn draw_person(random: &mut Rng) -> Profile {
    let country = if random.u8(..10) < 6 { "IN" } else { "ID" };
    Profile {
        reader: [Reader::Reads, Reader::Unknown, Reader::SeldomReads][random.usize(..3)],
        earlier_caps: [0, 0, 1, 2][random.usize(..4)],
        window_open: false,
        country: Country::parse(country).unwrap_or(Country::UNKNOWN),
    }
}

impl Population {
    pub fn chance(self, person: Profile) -> f64 {
        let by_reading = |[reads, unknown, seldom]: [f64; 3]| match person.reader {
            Reader::Reads => reads,
            Reader::Unknown => unknown,
            Reader::SeldomReads => seldom,
        };
        match self {
            Self::AsExpected => by_reading([0.3, 0.14, 0.06]) * 0.6_f64.powi(person.earlier_caps.into()),
            Self::NothingPredicts => 0.12,
            Self::Contrary => by_reading([0.05, 0.12, 0.25]),
            Self::ByCountry if Some(person.country) == Country::parse("IN") => 0.07,
            Self::ByCountry => 0.22,
        }
    }
}
