//! Conventions for a single cell, shared by the readers and the writer.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Trims whitespace, and the invisible characters that exports leave around a cell.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{feff}' | '\u{200b}'))
}

/// Returns whether a spreadsheet might run this text as a formula. Leading apostrophes are ignored, so that
/// adding one can always be undone.
pub(super) fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Returns what a cell means, without the wrapping that keeps it text in a spreadsheet.
pub(super) fn value(written: &str) -> &str {
    let text = trim(written);
    if let Some(guarded) = text.strip_prefix('\'').filter(|rest| needs_guard(rest)) {
        return guarded;
    }
    let literal = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    literal.filter(|inner| !inner.contains('"')).map_or(text, trim)
}

/// Returns whether a cell is empty, or is one of the ways in which exports say "nothing".
pub(super) fn is_blank(cell: &str) -> bool {
    const NOTHING: [&str; 13] =
        ["", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "undefined"];
    // Databases write these for a time that never came.
    const NEVER: [&str; 6] =
        ["0000-00-00", "0001-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "01/01/1970"];
    NOTHING.iter().any(|word| cell.eq_ignore_ascii_case(word))
        || NEVER.iter().any(|date| cell.starts_with(date))
}

/// Normalises a header or a keyword for comparing: only letters and digits, in lower case, with no accents.
pub(super) fn key(text: &str) -> String {
    if text.is_ascii() {
        return text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    }
    let letters = text.nfkd().filter(|&c| c.is_alphanumeric() && !is_combining_mark(c));
    letters.flat_map(char::to_lowercase).collect()
}

/// Turns `Order ID` and `orderId` into `order_id`.
pub(super) fn snake_case(header: &str) -> String {
    let mut name = String::new();
    let mut previous = ' ';
    for c in header.nfc() {
        if c.is_alphanumeric() || is_combining_mark(c) {
            let in_word = previous.is_alphanumeric() || is_combining_mark(previous);
            if !name.is_empty() && (!in_word || (previous.is_lowercase() && c.is_uppercase())) {
                name.push('_');
            }
            name.extend(c.to_lowercase());
        }
        previous = c;
    }
    name
}

/// Reads yes or no, in the languages that spreadsheets write them in.
pub(super) fn flag(cell: &str) -> Option<bool> {
    match key(cell.strip_suffix(".0").unwrap_or(cell)).as_str() {
        "yes" | "y" | "true" | "t" | "1" | "on" | "si" | "sim" | "ja" | "oui" | "ya" | "verdadero"
        | "verdadeiro" | "wahr" | "vrai" => Some(true),
        "no" | "n" | "false" | "f" | "0" | "off" | "nao" | "nein" | "non" | "tidak" | "falso" | "falsch"
        | "faux" => Some(false),
        _ => None,
    }
}

/// Turns any script's digits, and typographic spaces and dashes, into ASCII. It also drops direction marks.
pub(super) fn ascii_figures(text: &str) -> Cow<'_, str> {
    /// These are the zeros of Arabic, Persian, nine Indic scripts, Thai, Lao, Myanmar and Khmer.
    const ZEROS: [u32; 15] = [
        0x660, 0x6f0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50, 0xed0, 0x1040,
        0x17e0,
    ];
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| match c {
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{61c}' => None,
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        c if c.is_whitespace() => Some(' '),
        c => ZEROS.iter().find_map(|zero| char::from_digit((c as u32).checked_sub(*zero)?, 10)).or(Some(c)),
    };
    Cow::Owned(text.chars().filter_map(plain).collect())
}

pub(super) fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Restores the digits of a number that was formatted as a quantity, such as `919800000001.0` or `131,049`.
pub(super) fn whole_number(text: &str) -> Cow<'_, str> {
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let digits = whole.strip_prefix('+').unwrap_or(whole);
    if all_digits(digits) {
        Cow::Borrowed(whole)
    } else if digits.split(',').all(|group| group.len() <= 3 && all_digits(group)) {
        Cow::Owned(whole.replace(',', ""))
    } else {
        written_out(text).map_or(Cow::Borrowed(text), Cow::Owned)
    }
}

/// Writes out `1.31049E+05`, unless a digit is missing. A final zero may be padding for a lost digit.
fn written_out(scientific: &str) -> Option<String> {
    let (mantissa, exponent) = scientific.split_once(['e', 'E'])?;
    let (units, decimals) = mantissa.split_once(['.', ','])?;
    let digits = format!("{units}{decimals}");
    let is_exact = exponent.parse() == Ok(decimals.len()) && all_digits(&digits) && !digits.ends_with('0');
    is_exact.then_some(digits)
}
