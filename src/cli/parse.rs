//! Readers for the values of options. A blank value is refused, since it is usually an unset
//! shell variable, and could otherwise select everything.

use crate::protocol::filter::{FEED_FIELDS, Filter, HOLD_FIELDS};

pub fn not_blank(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("it is blank".into()) } else { Ok(text.to_owned()) }
}

/// Checks a filter of holds, and keeps it as text for the service.
pub fn hold_filter(text: &str) -> Result<String, String> {
    if Filter::parse(text, HOLD_FIELDS)?.terms.is_empty() {
        return Err("it is blank. Write a filter such as \"country:IN template:diwali_offer\"".into());
    }
    Ok(text.to_owned())
}

/// Checks a filter of events, and keeps it as text for the service.
pub fn feed_filter(text: &str) -> Result<String, String> {
    Filter::parse(text, FEED_FIELDS).map(|_| text.to_owned())
}

pub fn key_value(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.to_owned())),
        _ => Err("write it as KEY=VALUE, such as 1={name}".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_that_would_match_everything_is_refused() {
        for text in ["", "  ", "\"\"", "campaign:"] {
            assert!(hold_filter(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_value_may_hold_an_equals_sign() {
        assert_eq!(key_value("button.0=?id={order}"), Ok(("button.0".into(), "?id={order}".into())));
        assert!(key_value("=x").is_err() && key_value("x").is_err());
    }
}
