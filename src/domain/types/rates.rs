//! What Meta charges for a delivered message: a dated table, in exact decimals, in one currency.

use std::collections::BTreeMap;

use jiff::{civil::Date, tz::TimeZone};
use rust_decimal::{Decimal, RoundingStrategy};

use crate::domain::types::{Category, Country, Time, Zone};

const BUILT_IN: &str = include_str!("rates.csv");
const REGIONS: &str = include_str!("markets.csv");
/// The currencies besides the dollar that Meta bills in, each with its countries.
#[rustfmt::skip]
const OWN_CURRENCIES: [(&str, &str); 15] = [
    ("AED", "AE"), ("ARS", "AR"), ("AUD", "AU"), ("BRL", "BR"), ("CLP", "CL"), ("COP", "CO"), ("GBP", "GB"),
    ("IDR", "ID"), ("INR", "IN"), ("MXN", "MX"), ("MYR", "MY"), ("PEN", "PE"), ("SAR", "SA"), ("SGD", "SG"),
    ("EUR", "AT BE DE ES FI FR GR IE IT NL PT"),
];
/// The headings of a table of rates.
pub const COLUMNS: [&str; 6] = ["from", "currency", "market", "marketing", "utility", "authentication"];
const PRICED: [Category; 3] = [Category::Marketing, Category::Utility, Category::Authentication];
/// This is far above any real price, and low enough that no total can overflow.
const HIGHEST_PRICE: u32 = 1_000_000;

/// Prices by market (`None` is "every other country") and category, then by the day they start.
type PriceTable = BTreeMap<(Option<Country>, Category), BTreeMap<Time, Decimal>>;

/// The price of a message in one currency, by market, category and date.
#[derive(Clone, Debug)]
pub struct Rates {
    currency: String,
    /// The user's own rates win over the built-in ones.
    own: PriceTable,
    built_in: PriceTable,
}

/// A row of a table of rates, with its cells in the order of [`COLUMNS`].
pub struct RateRow {
    pub line: u64,
    pub cells: [String; COLUMNS.len()],
}

impl RateRow {
    /// Returns the rows under the header of a table that we wrote ourselves, and that needs no quoting.
    pub fn all_in(csv: &str) -> Vec<Self> {
        let lines = csv.lines().zip(1..).filter(|(text, _)| !text.starts_with('#')).skip(1);
        let row = |(text, line): (&str, u64)| {
            let mut cells = text.split(',');
            Self { line, cells: COLUMNS.map(|_| cells.next().unwrap_or_default().to_owned()) }
        };
        lines.map(row).collect()
    }
}

impl Rates {
    pub fn new(currency: &str, user_table: Option<&[RateRow]>) -> Result<Self, String> {
        let currency = currency.trim().to_ascii_uppercase();
        let mut own = PriceTable::new();
        if let Some(rows) = user_table {
            own = read_table(rows, &currency)?;
            if own.is_empty() {
                return Err(format!("it has no rate in {currency}; add one, or change pricing.currency"));
            }
        }
        let built_in = read_table(&RateRow::all_in(BUILT_IN), &currency)?;
        Ok(Self { currency, own, built_in })
    }

    pub fn currency(&self) -> &str {
        &self.currency
    }

    /// Returns the price of one message, or `None` if it has no rate. Rates are never converted between currencies or carried back in time.
    pub fn price(&self, country: Country, category: Category, at: Time) -> Option<Decimal> {
        self.listed(Some(country), category, at).or_else(|| self.listed(None, category, at))
    }

    /// Returns the price on this market's own row, or with `None` on the row for every other country.
    pub fn listed(&self, market: Option<Country>, category: Category, at: Time) -> Option<Decimal> {
        // Meta charges free-form replies at the utility rate.
        let category = if category == Category::Other { Category::Utility } else { category };
        let in_force =
            |table: &PriceTable| Some(*table.get(&(market, category))?.range(..=at).next_back()?.1);
        in_force(&self.own).or_else(|| in_force(&self.built_in))
    }

    /// Writes an amount in this currency.
    pub fn format(&self, amount: Decimal) -> String {
        money(&self.currency, amount)
    }
}

/// Returns the currency in which a business in this zone is likeliest to be billed, of those that have built-in rates.
pub fn usual_currency(zone: &Zone) -> &'static str {
    // Older systems still call India's zone by this name.
    let name = zone.0.iana_name().map(|name| name.replace("Calcutta", "Kolkata"));
    let is_there = |country: &str| {
        Country::parse(country)
            .is_some_and(|it| it.zones().iter().any(|own| own.iana_name() == name.as_deref()))
    };
    let local = OWN_CURRENCIES.iter().find(|(_, countries)| countries.split(' ').any(is_there));
    local.map_or("USD", |(currency, _)| currency)
}

pub fn is_currency_code(text: &str) -> bool {
    text.len() == 3 && text.bytes().all(|letter| letter.is_ascii_alphabetic())
}

/// Rounds to the hundredth, as an invoice would.
fn rounded(amount: Decimal) -> Decimal {
    amount.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero)
}

/// Writes an amount as `₹9,321.48`. What would round to nothing keeps its digits, so that it never reads as free.
pub fn money(currency: &str, amount: Decimal) -> String {
    let digits = match rounded(amount) {
        cents if cents.is_zero() && !amount.is_zero() => amount.round_dp(6).normalize().to_string(),
        cents => format!("{cents:.2}"),
    };
    let (sign, digits) = digits.strip_prefix('-').map_or(("", &*digits), |digits| ("-", digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "00"));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let symbol = match currency {
        "INR" => "₹",
        "USD" => "$",
        "EUR" => "€",
        "GBP" => "£",
        "BRL" => "R$",
        code => &format!("{code} "),
    };
    format!("{sign}{symbol}{}.{fraction}", groups.join(","))
}

fn read_table(rows: &[RateRow], currency: &str) -> Result<PriceTable, String> {
    let mut table = PriceTable::new();
    for row in rows {
        read_row(row, currency, &mut table).map_err(|why| format!("line {}: {why}", row.line))?;
    }
    Ok(table)
}

/// Reads a price with a decimal point, or with a comma that cannot be setting thousands apart.
fn read_price(cell: &str) -> Option<Decimal> {
    let may_be_thousands = cell.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
    if may_be_thousands {
        return None;
    }
    let price = cell.replace(',', ".").parse().ok();
    price.filter(|price| (Decimal::ZERO..=HIGHEST_PRICE.into()).contains(price))
}

/// Returns the countries of a market. `None` among them stands for every other country.
fn countries_of(market: &str) -> Option<Vec<Option<Country>>> {
    if market == "*" {
        return Some(vec![None]);
    }
    let region = REGIONS.lines().find_map(|line| line.strip_prefix(market)?.strip_prefix(','));
    region.unwrap_or(market).split(' ').map(|code| Country::parse(code).map(Some)).collect()
}

/// Checks a row, and adds its prices to the table if they are in the wanted currency.
fn read_row(row: &RateRow, wanted: &str, table: &mut PriceTable) -> Result<(), String> {
    let [from, currency, market, marketing, utility, authentication] =
        row.cells.each_ref().map(String::as_str);
    let day = from.parse::<Date>().and_then(|date| date.to_zoned_datetime(TimeZone::UTC));
    let from = day.map_err(|_| format!("{from:?} is not a date; write it like 2027-01-01"))?.timestamp();
    if Time::from(from).month() != from.into() {
        return Err("rates start on the first day of a month, as Meta's do".into());
    }
    if !is_currency_code(currency) {
        return Err(format!("{currency:?} is not a currency; write three letters, like INR"));
    }
    let markets = countries_of(market)
        .ok_or_else(|| format!("{market:?} is not a market; write two letters, like IN, or *"))?;
    for (category, cell) in PRICED.into_iter().zip([marketing, utility, authentication]) {
        if cell.is_empty() {
            continue;
        }
        let price =
            read_price(cell).ok_or_else(|| format!("{cell:?} is not a price; write it like 0.8631"))?;
        if !currency.eq_ignore_ascii_case(wanted) {
            continue;
        }
        for &market in &markets {
            let earlier = table.entry((market, category)).or_default().insert(from.into(), price);
            if earlier.is_some() {
                return Err("an earlier line has the same date, currency and market; keep one".into());
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own(rows: &str) -> Result<Rates, String> {
        Rates::new("INR", Some(&RateRow::all_in(&format!("{}\n{rows}", COLUMNS.join(",")))))
    }

    fn price(rates: &Rates, country: &str, category: Category, day: &str) -> Option<String> {
        let at = format!("{day}T00:00:00Z").parse().unwrap();
        rates.price(Country::parse(country).unwrap(), category, at).map(|price| price.to_string())
    }

    #[test]
    fn the_festival_example_costs_what_the_invoice_says() {
        let rates = Rates::new("inr", None).unwrap();
        let each: Decimal = price(&rates, "IN", Category::Marketing, "2026-11-08").unwrap().parse().unwrap();
        assert_eq!(rates.format(each * Decimal::from(10_800)), "₹9,321.48");
    }

    #[test]
    fn a_missing_rate_is_neither_zero_nor_converted() {
        let rupees = Rates::new("INR", None).unwrap();
        let dollars = Rates::new("USD", None).unwrap();
        assert_eq!(price(&rupees, "BR", Category::Marketing, "2026-09-30"), None);
        assert_eq!(price(&Rates::new("JPY", None).unwrap(), "BR", Category::Marketing, "2026-11-08"), None);
        assert_eq!(price(&dollars, "BR", Category::Marketing, "2026-09-30"), None);
        assert_eq!(price(&dollars, "BR", Category::Marketing, "2026-10-01").unwrap(), "0.0625");
        assert_eq!(price(&dollars, "KR", Category::Marketing, "2026-10-01").unwrap(), "0.0604");
    }

    #[test]
    fn the_users_rate_wins_from_its_day_and_only_where_it_is_given() {
        let rates = own("2027-01-01,INR,IN,0.95,,\n2025-07-01,INR,*,5,1,").unwrap();
        assert_eq!(price(&rates, "IN", Category::Marketing, "2026-12-31").unwrap(), "0.8631");
        assert_eq!(price(&rates, "IN", Category::Marketing, "2027-01-01").unwrap(), "0.95");
        assert_eq!(price(&rates, "IN", Category::Utility, "2027-01-01").unwrap(), "0.115");
        assert_eq!(price(&rates, "KR", Category::Marketing, "2027-01-01").unwrap(), "5");
    }

    #[test]
    fn a_bad_table_is_refused_by_line() {
        for (rows, why) in [
            ("1/1/27,INR,IN,1,,", "line 2: \"1/1/27\" is not a date"),
            ("2027-01-15,INR,IN,1,,", "line 2: rates start on the first day"),
            ("2027-01-01,INR.,IN,1,,", "line 2: \"INR.\" is not a currency"),
            ("2027-01-01,INR,India,1,,", "line 2: \"India\" is not a market"),
            ("2027-01-01,INR,IN,-1,,", "line 2: \"-1\" is not a price"),
            ("2027-01-01,INR,IN,1,,\n2027-01-01,INR,IN,2,,", "line 3: an earlier line"),
            ("2027-01-01,USD,IN,1,,", "it has no rate in INR"),
        ] {
            assert!(own(rows).unwrap_err().starts_with(why), "{rows}");
        }
    }

    #[test]
    fn a_small_amount_never_reads_as_free() {
        let shown = |currency, amount: &str| money(currency, amount.parse().unwrap());
        assert_eq!(shown("USD", "0.0014"), "$0.0014");
        assert_eq!(shown("USD", "0"), "$0.00");
        assert_eq!(shown("IDR", "1234567.005"), "IDR 1,234,567.01");
    }

    #[test]
    fn a_country_has_its_markets_price() {
        let dollars = Rates::new("USD", None).unwrap();
        let marketing = |country| price(&dollars, country, Category::Marketing, "2026-11-08").unwrap();
        assert_eq!([marketing("TR"), marketing("NL")], ["0.0109", "0.1597"]);
        assert_eq!(marketing("CA"), marketing("US"));
        assert_eq!(marketing("JM"), marketing("BO"));
    }

    /// Meta converts one card into each currency, so a mistyped price stands out from the others' ratio.
    #[test]
    fn the_currencies_agree_in_their_ratios() {
        // These utility prices stand out on Meta's card too.
        let known = [("GBP", "CO"), ("EUR", "CO"), ("AUD", "CO"), ("INR", "IN")];
        let rows = RateRow::all_in(BUILT_IN);
        let number = |cell: &String| cell.parse::<f64>().unwrap();
        let in_dollars = |row: &RateRow, market: &str, column: usize| {
            let wanted = [&row.cells[0], "USD", market];
            rows.iter().find(|other| other.cells[..3] == wanted).map(|other| number(&other.cells[column]))
        };
        let mut compared = 0;
        for row in &rows {
            let [from, currency, market, ..] = &row.cells;
            let Some(other_in_dollars) = in_dollars(row, "*", 3) else { continue };
            let other = rows.iter().find(|it| it.cells[..3] == [from.as_str(), currency, "*"]).unwrap();
            let ratio = number(&other.cells[3]) / other_in_dollars;
            for column in (3..6).filter(|column| *column == 3 || !known.contains(&(currency, market))) {
                let expected = in_dollars(row, market, column).unwrap() * ratio;
                let rounding = 0.00005 * (1.0 + ratio);
                let off_by = (number(&row.cells[column]) - expected).abs();
                assert!(off_by <= 0.02 * expected + rounding, "line {}", row.line);
                compared += 1;
            }
        }
        assert!(compared > 16 * 47 * 2);
    }
}
