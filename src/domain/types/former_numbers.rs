//! The numbering plans that have changed. A WhatsApp account keeps the number that it was made with, so
//! one phone can have a shorter spelling and a longer one.

/// Digits that a country puts into the national numbers of its mobiles.
struct AddedDigits {
    calling_code: &'static str,
    /// How many digits the shorter spelling has after the calling code.
    short_length: usize,
    /// How many of those stand before the added ones.
    place: usize,
    digits: &'static str,
    /// What the second digit of the shorter spelling must be, where that names the operator.
    second_digits: &'static str,
}

const ANY: &str = "0123456789";

#[rustfmt::skip]
const PLANS: [AddedDigits; 8] = [
    // Brazil's ninth digit follows the area code.
    AddedDigits { calling_code: "55", short_length: 10, place: 2, digits: "9", second_digits: ANY },
    // Mexico and Argentina mark a mobile with one digit.
    AddedDigits { calling_code: "52", short_length: 10, place: 0, digits: "1", second_digits: ANY },
    AddedDigits { calling_code: "54", short_length: 10, place: 0, digits: "9", second_digits: ANY },
    // Cameroon and Benin lengthened every mobile number in the same way.
    AddedDigits { calling_code: "237", short_length: 8, place: 0, digits: "6", second_digits: ANY },
    AddedDigits { calling_code: "229", short_length: 8, place: 0, digits: "01", second_digits: ANY },
    // Côte d'Ivoire gave each operator a prefix of its own.
    AddedDigits { calling_code: "225", short_length: 8, place: 0, digits: "01", second_digits: "0123" },
    AddedDigits { calling_code: "225", short_length: 8, place: 0, digits: "05", second_digits: "456" },
    AddedDigits { calling_code: "225", short_length: 8, place: 0, digits: "07", second_digits: "789" },
];

impl AddedDigits {
    fn fits(&self, short: &str) -> bool {
        short.len() == self.short_length && self.second_digits.contains(&short[1..2])
    }

    fn shorten(&self, number: &str) -> Option<u64> {
        let (before, rest) = number.strip_prefix(self.calling_code)?.split_at_checked(self.place)?;
        let short = format!("{before}{}", rest.strip_prefix(self.digits)?);
        self.fits(&short).then(|| format!("{}{short}", self.calling_code))?.parse().ok()
    }

    fn lengthen(&self, number: &str) -> Option<u64> {
        let short = number.strip_prefix(self.calling_code).filter(|short| self.fits(short))?;
        let (before, after) = short.split_at(self.place);
        format!("{}{before}{}{after}", self.calling_code, self.digits).parse().ok()
    }
}

fn respell(number: u64, by: fn(&AddedDigits, &str) -> Option<u64>) -> Option<u64> {
    // Every event asks, and most numbers can be ruled out without writing them down.
    let first_digit = number / 10u64.pow(number.checked_ilog10()?);
    if !PLANS.iter().any(|plan| u64::from(plan.calling_code.as_bytes()[0] - b'0') == first_digit) {
        return None;
    }
    let number = number.to_string();
    PLANS.iter().find_map(|plan| by(plan, &number))
}

/// Returns the shorter spelling of an international number, if this is the longer one.
pub(super) fn shorter(number: u64) -> Option<u64> {
    respell(number, AddedDigits::shorten)
}

/// Returns the longer spelling of an international number, if this is the shorter one.
pub(super) fn longer(number: u64) -> Option<u64> {
    respell(number, AddedDigits::lengthen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_plan_leads_from_one_spelling_to_the_other_and_back() {
        for (short, long) in [
            (554187650001, 5541987650001),
            (525512340001, 5215512340001),
            (541123450001, 5491123450001),
            (23770000001, 237670000001),
            (22997000001, 2290197000001),
            (22548000001, 2250748000001),
            (22505000001, 2250505000001),
        ] {
            assert_eq!((shorter(long), longer(short)), (Some(short), Some(long)));
            assert_eq!((shorter(short), longer(long)), (None, None));
        }
    }

    #[test]
    fn a_newer_ivorian_number_is_not_another_operators_old_one() {
        assert_eq!(shorter(2250148000001), None);
    }
}
