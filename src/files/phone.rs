//! Reads a phone number as people and spreadsheets spell it. What could be two numbers is refused.

use std::{str::FromStr, sync::LazyLock};

use rustc_hash::FxHashMap;

use super::{
    cell::{self, all_digits, ascii_figures, is_blank, whole_number},
    error::quoted,
    explanation::{Explanation, FileOption},
    numbering::NumberingPlan,
};
use crate::domain::types::{Address, Phone};

/// The country whose local spellings are understood: `IN`, `91` or `+91`.
#[derive(Clone, Copy, Debug)]
pub struct Region(&'static NumberingPlan);

impl FromStr for Region {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let plain = ascii_figures(text.trim());
        let code = whole_number(plain.trim_start_matches(['\'', '+']));
        let plan = match code.parse() {
            Ok(code) => NumberingPlan::of_code(code),
            Err(_) => NumberingPlan::of_country(&code.to_ascii_uppercase()).or_else(|| named(&code)),
        };
        plan.map(Self)
            .ok_or_else(|| format!("{} is not a country code. Write it like IN or +91", quoted(text)))
    }
}

impl Region {
    pub fn calling_code(self) -> u16 {
        self.0.code
    }
}

/// Finds a country by its name, which the IANA time zone database gives. A shop may add the code in brackets.
fn named(name: &str) -> Option<&'static NumberingPlan> {
    static CODES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        let countries =
            include_str!("country_names.txt").split_whitespace().filter_map(|entry| entry.split_once(':'));
        countries.flat_map(|(code, names)| names.split(',').map(move |name| (name, code))).collect()
    });
    let whole = cell::key(&name.replace('&', "and"));
    let code = CODES.get(&*whole).or_else(|| CODES.get(&*cell::key(name.split('(').next()?)))?;
    NumberingPlan::of_country(code)
}

/// How a column writes the numbers that have no `+`. Some digits make both a local number and a foreign one,
/// and only their neighbours can tell which is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ColumnHabit {
    #[default]
    Local,
    /// Most begin with a country's code, so digits that could be either are refused.
    Mixed,
    Coded,
}

impl ColumnHabit {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, region: Option<Region>) -> Self {
        let (mut marked, mut coded, mut local, mut either) = (0, 0, 0, 0);
        for cell in cells {
            let Ok(spelling) = PhoneSpelling::read(unwrapped(&ascii_figures(cell))) else { continue };
            if spelling.has_plus || spelling.digits.starts_with("00") {
                marked += 1;
                continue;
            }
            let usual = spelling.resolve(region.map(|region| region.0)).ok();
            match coded_mobile(&spelling.digits) {
                _ if usual.is_some_and(|phone| phone.digits().to_string() == spelling.digits) => coded += 1,
                Some(_) => either += 1,
                None if usual.is_some() || region.is_none() => local += 1,
                None => {}
            }
        }
        if local == 0 && coded > either {
            Self::Coded
        } else if marked + coded > 2 * (local + either) {
            Self::Mixed
        } else {
            Self::Local
        }
    }
}

/// Reads digits as a country's code and one of its mobile numbers.
fn coded_mobile(digits: &str) -> Option<Phone> {
    let (plan, national) = NumberingPlan::split(digits)?;
    plan.number(national).filter(|_| plan.is_mobile(national))
}

/// Reads a phone number or a BSUID. The error gives the cause and the cure.
pub fn read_address(text: &str, region: Option<Region>) -> Result<Address, Explanation> {
    read_in_column(text, region, ColumnHabit::Local)
}

pub(super) fn read_in_column(
    text: &str,
    region: Option<Region>,
    habit: ColumnHabit,
) -> Result<Address, Explanation> {
    let text = cell::value(text);
    if is_blank(text) {
        return Err("the phone number is missing".into());
    }
    let plain = ascii_figures(text);
    let bare = unwrapped(&plain);
    if let Some(id) = Address::bsuid(bare) {
        return Ok(id);
    }
    let home = region.map(|region| region.0);
    let phone = PhoneSpelling::read(bare).and_then(|spelling| spelling.resolve_among(home, habit));
    phone.map(Address::Phone).map_err(|cause| cause.prefixed(format!("{} ", quoted(text))))
}

/// Reads a number in a row that names a country. That may be only where a gift is sent, so digits that are no
/// mobile there, and are one at `home`, are refused.
pub(super) fn read_abroad(text: &str, country: Region, home: Option<Region>) -> Result<Address, Explanation> {
    let is_mobile = |phone: Phone| coded_mobile(&phone.digits().to_string()).is_some();
    let there = read_address(text, Some(country))?;
    if let Address::Phone(there) = there
        && home.is_some_and(|home| home.calling_code() != country.calling_code())
        && !is_mobile(there)
        && let Ok(Address::Phone(at_home)) = read_address(text, home)
        && is_mobile(at_home)
    {
        return Err(either(at_home, there).prefixed(format!("{} ", quoted(text))));
    }
    Ok(there)
}

/// Returns whether a cell was meant as a number, even a spoilt one. This shows where the data starts.
pub(super) fn looks_like_address(text: &str) -> bool {
    let plain = ascii_figures(text);
    let bare = unwrapped(&plain);
    let groups = || bare.split(['-', '.']).map(str::len);
    let is_date = groups().eq([4, 2, 2]) || groups().eq([2, 2, 4]);
    let is_id = Address::bsuid(bare).is_some() && bare.ends_with(|c: char| c.is_ascii_digit());
    is_id
        || is_scientific(bare)
        || (!is_date && PhoneSpelling::read(bare).is_ok_and(|found| found.digits.len() >= 8))
}

/// Strips the prefixes and suffixes that providers, links and chat exports add.
fn unwrapped(text: &str) -> &str {
    // Google Contacts puts a person's further numbers after `:::`.
    let mut text = text.split(":::").next().unwrap_or(text).trim().trim_matches('\'');
    for prefix in ["whatsapp:", "tel:", "p:", "https://", "wa.me/"] {
        if text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)) {
            text = &text[prefix.len()..];
        }
    }
    ["@s.whatsapp.net", "@c.us"].iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(text).trim()
}

fn is_scientific(text: &str) -> bool {
    text.split_once(['e', 'E']).is_some_and(|(mantissa, exponent)| {
        all_digits(exponent.trim_start_matches('+')) && all_digits(&mantissa.replace(['.', ',', '+'], ""))
    })
}

/// A phone number as it was written, without its punctuation.
struct PhoneSpelling {
    has_plus: bool,
    digits: String,
}

impl PhoneSpelling {
    fn read(text: &str) -> Result<Self, Explanation> {
        let mut spelling = Self { has_plus: false, digits: String::with_capacity(16) };
        for c in whole_number(text).chars() {
            match c {
                '0'..='9' => spelling.digits.push(c),
                '+' if spelling.digits.is_empty() => spelling.has_plus = true,
                ' ' | '-' | '.' | '(' | ')' => {}
                '/' if spelling.digits.len() <= 6 && text.matches('/').count() == 1 => {}
                _ if is_scientific(text) => {
                    return Err("was shortened by a spreadsheet, and its last digits are lost. \
                                Export the file again, and format the column as text before saving"
                        .into());
                }
                _ => return Err("is not one phone number. Write it like +919000000101".into()),
            }
        }
        match spelling.digits.len() {
            ..6 => Err("is too short for a phone number".into()),
            20.. => Err("is too long for one phone number".into()),
            _ => Ok(spelling),
        }
    }

    fn resolve_among(
        &self,
        home: Option<&'static NumberingPlan>,
        habit: ColumnHabit,
    ) -> Result<Phone, Explanation> {
        let usual = self.resolve(home);
        let is_plain = usual.as_ref().is_ok_and(|phone| phone.digits().to_string() == self.digits);
        if habit == ColumnHabit::Local || self.has_plus || is_plain {
            return usual;
        }
        match (coded_mobile(&self.digits), usual) {
            (Some(coded), _) if habit == ColumnHabit::Coded => Ok(coded),
            (Some(coded), Ok(local)) => Err(either(local, coded)),
            (_, usual) => usual,
        }
    }

    /// Works out the whole number. `home` is the plan of the country whose local spellings are understood.
    fn resolve(&self, home: Option<&'static NumberingPlan>) -> Result<Phone, Explanation> {
        let digits = self.digits.as_str();
        if let Some(dialled) = digits.strip_prefix("00") {
            return international(dialled);
        }
        let is_in_north_america = home.is_some_and(|plan| plan.code == 1);
        if is_in_north_america && let Some(dialled) = digits.strip_prefix("011") {
            return international(dialled);
        }
        match home {
            _ if self.has_plus => international(digits),
            Some(home) => at_home(digits, home),
            None => unmarked_international(digits).ok_or_else(|| {
                Explanation::new("has no clear country code. ")
                    .ask_for(FileOption::Country)
                    .text(" (such as IN), or write it with + and the code")
            }),
        }
    }
}

fn international(digits: &str) -> Result<Phone, Explanation> {
    let (plan, national) = NumberingPlan::split(digits).ok_or("does not start with any country's code")?;
    // `+44 (0)7700…` keeps the zero that is dialled only at home.
    let phone = plan.number(national).or_else(|| plan.number(national.strip_prefix('0')?));
    phone.ok_or_else(|| wrong_length(plan))
}

fn either(local: Phone, coded: Phone) -> Explanation {
    format!("could be {local} or {coded}. Write it with + and the country code").into()
}

fn wrong_length(plan: &NumberingPlan) -> Explanation {
    Explanation::new(format!("has the wrong number of digits for a +{} number", plan.code))
}

/// Reads digits with no `+` if they can only be international. Up to ten digits could be a local number in
/// most of the world, and eleven in Brazil or China.
fn unmarked_international(digits: &str) -> Option<Phone> {
    let (plan, national) = NumberingPlan::split(digits)?;
    let phone = plan.number(national)?;
    (digits.len() > 11 || (digits.len() == 11 && plan.is_mobile(national))).then_some(phone)
}

/// Reads digits with no `+`, which may be local, or may begin with this or another country's code.
fn at_home(digits: &str, home: &'static NumberingPlan) -> Result<Phone, Explanation> {
    let fit = |national| Some((home.number(national)?, national));
    let local = home.without_trunk(digits).and_then(fit).or_else(|| fit(digits));
    let coded = NumberingPlan::split(digits)
        .and_then(|(plan, national)| Some((plan.number(national)?, plan, national)));
    match (local, coded) {
        (Some((local, _)), None) => Ok(local),
        (None, Some((phone, plan, _))) if plan.code == home.code => Ok(phone),
        (None, Some(_)) => unmarked_international(digits).ok_or_else(|| wrong_length(home)),
        (None, None) => home.parse_dialled(digits).ok_or_else(|| wrong_length(home)),
        (Some((local, _)), Some((coded, ..))) if local == coded => Ok(local),
        (Some((local, national)), Some((coded, plan, rest))) => {
            let is_foreign = plan.code != home.code;
            match home.is_mobile(national) {
                true if is_foreign || !plan.is_mobile(rest) => Ok(local),
                false if plan.is_mobile(rest) && (!is_foreign || digits.len() > 10) => Ok(coded),
                false if !plan.is_mobile(rest) && home.is_fixed_line(national) => Ok(local),
                _ => Err(either(local, coded)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::tests::FLAGS;

    fn read(text: &str, country: &str) -> Result<String, String> {
        read_address(text, country.parse().ok())
            .map(|address| address.to_string())
            .map_err(|cause| cause.worded(FLAGS))
    }

    #[test]
    fn every_spelling_of_one_indian_number_agrees() {
        let spellings = "+91 98000 00001|09800000001|9800000001|919800000001|0091 98000-00001|(+91) 98000.00001|\
                         whatsapp:+919800000001|'919800000001|'+919800000001|=\"+919800000001\"|919800000001.0|\
                         +91 (0)98000 00001|९८००० ००००१|٩٨٠٠٠٠٠٠٠١|＋９１９８０００００００１|919,800,000,001|\
                         \u{202a}+91\u{a0}98000\u{2011}00001\u{202c}|9.19800000001E+11|919800000001@s.whatsapp.net";
        let wrong: Vec<_> = spellings
            .split('|')
            .map(|text| (text.to_owned(), read(text, "IN")))
            .filter(|(_, phone)| phone.as_deref() != Ok("+919800000001"))
            .collect();
        assert_eq!(wrong, []);
    }

    #[test]
    fn local_habits_elsewhere_are_understood() {
        for (text, country, phone) in [
            ("(202) 555-0123", "US", "+12025550123"),
            ("1-202-555-0123", "us", "+12025550123"),
            ("011 91 90000 00101", "US", "+919000000101"),
            ("07700 900123", "UK", "+447700900123"),
            ("0151/12345678", "DE", "+4915112345678"),
            ("4915112345678", "DE", "+4915112345678"),
            ("919000000101", "DE", "+919000000101"),
            ("(11) 98765-0001", "BR", "+5511987650001"),
            ("55 98765-0001", "BR", "+5555987650001"),
            ("554187650001", "BR", "+554187650001"),
            ("5215512345678", "MX", "+5215512345678"),
            ("011 15 2345-6789", "AR", "+5491123456789"),
            ("8 912 345-67-89", "RU", "+79123456789"),
            ("0812-3456-7890", "ID", "+6281234567890"),
            ("6281234567890", "ID", "+6281234567890"),
            ("06.12.34.56.00", "FR", "+33612345600"),
            ("6591234567", "SG", "+6591234567"),
            ("9198000001", "+91", "+919198000001"),
            ("447700900123", "IN", "+447700900123"),
            ("12025550123", "", "+12025550123"),
            ("919000000101", "", "+919000000101"),
            ("IN.ENT.70001234", "", "IN.ENT.70001234"),
        ] {
            assert_eq!(read(text, country).as_deref(), Ok(phone), "{text} in {country}");
        }
    }

    #[test]
    fn what_is_spoilt_or_ambiguous_is_refused_with_its_cause() {
        for (text, country, cause) in [
            ("9.19877E+11", "IN", "shortened by a spreadsheet"),
            ("9.19877000000E+11", "IN", "shortened by a spreadsheet"),
            ("9,19877e11", "IN", "shortened by a spreadsheet"),
            ("9800000001", "", "--country"),
            ("9612345678", "", "--country"),
            ("13800138000", "", "--country"),
            ("980000001", "IN", "wrong number of digits"),
            ("+91 98000 0001", "", "wrong number of digits"),
            ("+999 1234 5678", "", "any country's code"),
            ("6591234567", "GB", "could be +446591234567 or +6591234567"),
            ("9800000001 / 9800000002", "IN", "not one phone number"),
            ("9800000001 9800000002", "IN", "too long"),
            ("+1 202 555 0123 x4", "", "not one phone number"),
            ("N/A", "IN", "missing"),
        ] {
            let result = read(text, country);
            assert!(result.as_ref().is_err_and(|error| error.contains(cause)), "{text}: {result:?}");
        }
    }
}
