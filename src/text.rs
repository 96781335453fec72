//! Showing text that strangers wrote, and figures, to people.

use std::borrow::Cow;

/// Makes text safe for one line of a terminal or a log: control characters and direction overrides
/// become visible. Joiners stay, since Indic scripts and emoji need them.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push(' '),
            c if is_unsafe(c) => shown.push_str(&format!("\\u{:04x}", c as u32)),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// Returns whether a character could move a terminal's cursor or reorder its text.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Returns at most `chars` characters of `text`.
pub fn clip(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// Writes `12000` as `12,000`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// Writes a number with its noun: `1 hold`, `1,400 holds`.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

/// Writes a share as `90%`, `11.7%`, or a dash.
pub fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "-".into(), |share| format!("{share}%"))
}

/// Writes a length of time in its two largest units: `2d 3h`, `23h 10m`, `4m 59s`, `12s`.
pub fn span(seconds: i64) -> String {
    const MINUTE: i64 = 60;
    const HOUR: i64 = 60 * MINUTE;
    const DAY: i64 = 24 * HOUR;
    match seconds.max(0) {
        s if s >= 2 * DAY => format!("{}d {}h", s / DAY, s % DAY / HOUR),
        s if s >= HOUR => format!("{}h {:02}m", s / HOUR, s % HOUR / MINUTE),
        s if s >= MINUTE => format!("{}m {:02}s", s / MINUTE, s % MINUTE),
        s => format!("{s}s"),
    }
}

/// Lists a few names in full. Of many, it gives the first few and counts the rest.
pub fn listed(names: &[String]) -> String {
    const MOST: usize = 6;
    if names.len() <= MOST {
        return names.join(", ");
    }
    let shown = &names[..MOST - 1];
    format!("{} and {} more", shown.join(", "), count((names.len() - shown.len()) as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_become_visible_and_joiners_stay() {
        assert_eq!(safe("a\x1b[2J\n\u{202e}\u{9b}"), "a\\u001b[2J\\n\\u202e\\u009b");
        assert_eq!(safe("क्\u{200d}ष 👩\u{200d}🍳"), "क्\u{200d}ष 👩\u{200d}🍳");
    }

    #[test]
    fn counts_are_grouped() {
        assert_eq!([0, 999, 1400, 1_000_000].map(count), ["0", "999", "1,400", "1,000,000"]);
    }

    #[test]
    fn spans_coarsen_with_distance() {
        assert_eq!([12, 299, 83_400, 183_600].map(span), ["12s", "4m 59s", "23h 10m", "2d 3h"]);
    }

    #[test]
    fn a_long_list_is_summed_up() {
        let names: Vec<String> = (1..=5000).map(|n| n.to_string()).collect();
        assert_eq!(listed(&names[..3]), "1, 2, 3");
        assert_eq!(listed(&names), "1, 2, 3, 4, 5 and 4,995 more");
    }
}
