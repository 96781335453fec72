//! A phone number in a form that can be searched for a run of digits without becoming text.

use crate::domain::types::Phone;

const ONES: u64 = 0x1111_1111_1111_1111;
const MOST: usize = 15;

/// Binary-coded decimal: four bits a digit, the last digit lowest. Each is stored plus one, so that
/// a leading zero in a search cannot match the padding. They sort as the numbers do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digits(pub u64);

impl Digits {
    pub const NONE: Self = Self(0);

    pub fn of(phone: Phone) -> Self {
        Self::parse(&phone.digits().to_string()).unwrap_or(Self::NONE)
    }

    /// Returns `None` for what no phone number could contain.
    pub fn parse(digits: &str) -> Option<Self> {
        let push = |packed: u64, digit: char| Some(packed << 4 | u64::from(digit.to_digit(10)? + 1));
        if !(1..=MOST).contains(&digits.len()) {
            return None;
        }
        digits.chars().try_fold(0, push).map(Self)
    }

    pub fn phone(self) -> Option<Phone> {
        let digits = (0..16).rev().filter_map(|place| (self.0 >> (4 * place) & 15).checked_sub(1));
        Phone::from_digits(digits.fold(0, |number, digit| number * 10 + digit))
    }

    /// Tries every place at once: a bit stays set where `part`'s digits so far have all matched.
    pub fn contains(self, part: Self) -> bool {
        let mut places = ONES;
        let mut number = self.0;
        let mut rest = part.0;
        while rest != 0 {
            let differs = number ^ (ONES * (rest & 15));
            let differs = differs | differs >> 2;
            places &= !(differs | differs >> 1);
            number >>= 4;
            rest >>= 4;
        }
        places != 0
    }

    /// Compares the last eight digits. A number's other spellings differ from it only before those.
    pub fn ends_like(self, other: Self) -> bool {
        self.0 as u32 == other.0 as u32
    }
}
