//! What the world's numbering plans allow, from libphonenumber's data.
//!
//! Its parser runs dozens of regular expressions a number. Nearly every number is settled by its
//! length alone, so lengths are kept in a table, and the patterns only break ties.

use std::sync::LazyLock;

use phonenumber::{Metadata, metadata::DATABASE};

use crate::domain::types::Phone;

/// The numbering plan of the countries that share one calling code.
#[derive(Debug)]
pub(super) struct NumberingPlan {
    pub code: u16,
    /// Bit `n` is set if a national number can have `n` digits.
    lengths: u32,
    main: &'static Metadata,
    countries: Vec<&'static Metadata>,
}

static PLANS: LazyLock<Vec<Option<NumberingPlan>>> =
    LazyLock::new(|| (0..1000).map(NumberingPlan::load).collect());

impl NumberingPlan {
    fn load(code: u16) -> Option<Self> {
        let countries = DATABASE.by_code(&code)?;
        let main =
            *countries.iter().find(|country| country.is_main_country_for_code()).or(countries.first())?;
        let kinds = countries.iter().flat_map(|country| {
            let kinds = country.descriptors();
            [kinds.mobile(), kinds.fixed_line()]
        });
        let current = kinds.flatten().flat_map(|kind| kind.possible_length()).copied();
        let lengths = current.fold(0, |bits, length| bits | 1u32 << length.min(31));
        Some(Self { code, lengths, main, countries })
    }

    pub fn of_code(code: u16) -> Option<&'static Self> {
        PLANS.get(usize::from(code))?.as_ref()
    }

    pub fn of_country(id: &str) -> Option<&'static Self> {
        Self::of_code(DATABASE.by_id(id)?.country_code())
    }

    /// Splits international digits into their plan and the national number.
    pub fn split(digits: &str) -> Option<(&'static Self, &str)> {
        if digits.starts_with('0') {
            return None;
        }
        (1..=3).find_map(|length| {
            let (code, national) = digits.split_at_checked(length)?;
            Some((Self::of_code(code.parse().ok()?)?, national))
        })
    }

    /// Returns the whole number, if the plan has national numbers of this length.
    pub fn number(&self, national: &str) -> Option<Phone> {
        let keeps_zero = self.main.national_prefix() != Some("0") && self.code != 1;
        if national.starts_with('0') && !keeps_zero {
            return None;
        }
        let phone = self.with_code(national)?;
        (self.has_length(national) || self.as_dialled_today(national).is_some()).then_some(phone)
    }

    fn with_code(&self, national: &str) -> Option<Phone> {
        let shift = 10u64.pow(national.len().try_into().ok().filter(|length| *length <= 14)?);
        Phone::from_digits(u64::from(self.code) * shift + national.parse::<u64>().ok()?)
    }

    fn has_length(&self, national: &str) -> bool {
        national.len() < 32 && self.lengths & (1 << national.len()) != 0
    }

    /// Returns today's spelling of a national number that has left the plan, but lives on in WhatsApp accounts.
    fn as_dialled_today(&self, national: &str) -> Option<String> {
        if self.has_length(national) {
            return None;
        }
        let other = self.with_code(national)?.other_spelling()?.digits().to_string();
        let today = other.strip_prefix(&self.code.to_string())?;
        self.has_length(today).then(|| today.to_owned())
    }

    /// Strips the trunk prefix, such as a leading 0, which is dialled only inside the country.
    pub fn without_trunk<'a>(&self, dialled: &'a str) -> Option<&'a str> {
        dialled.strip_prefix(self.main.national_prefix()?)
    }

    pub fn is_mobile(&self, national: &str) -> bool {
        let today = self.as_dialled_today(national);
        let national = today.as_deref().unwrap_or(national);
        self.countries
            .iter()
            .filter_map(|country| country.descriptors().mobile())
            .any(|kind| kind.is_match(national))
    }

    pub fn is_fixed_line(&self, national: &str) -> bool {
        let mut kinds = self.countries.iter().filter_map(|country| country.descriptors().fixed_line());
        kinds.any(|kind| kind.is_match(national))
    }

    /// Runs the library's slow parser, for dialling habits such as Argentina's `15` and Brazil's carrier
    /// codes.
    pub fn parse_dialled(&self, digits: &str) -> Option<Phone> {
        self.main.national_prefix_for_parsing()?;
        let number = phonenumber::parse(Some(self.main.id().parse().ok()?), digits).ok()?;
        if number.code().value() != self.code || !number.is_valid() {
            return None;
        }
        self.number(&number.national().to_string())
    }
}
