//! When a signed media link runs out. Meta fetches the media at each send, and a send whose link has run
//! out fails only after it has spent the hold's one attempt.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;
use url::Url;

use crate::domain::types::{DAY, Time};

/// These hold Unix time. CloudFront, older S3 and Cloud Storage links, and most CDNs use one of them.
const UNIX_TIME: [&str; 6] = ["expires", "expiry", "expires_at", "expiration", "exp", "ik-t"];
/// These hold Unix time in hexadecimal, on Meta's own CDN and on Discord's.
const HEX_TIME: [&str; 2] = ["oe", "ex"];
/// S3, Cloud Storage and Alibaba's OSS give a `-date` and a number of seconds in `-expires`.
const DATE_AND_LENGTH: [&str; 3] = ["x-amz", "x-goog", "x-oss"];
/// A smaller number than this is a length of time or an id, not a date.
const EARLIEST_DATE: i64 = 30 * 365 * DAY;

/// Returns when the first of the media links in a request, or in its components, runs out.
pub fn first_expiry(json: &str) -> Option<Time> {
    // Most messages have no link, and a preview asks this of every row.
    if !json.contains("\"link\"") {
        return None;
    }
    first_expiry_in(&serde_json::from_str(json).ok()?)
}

fn first_expiry_in(json: &Value) -> Option<Time> {
    match json {
        Value::Array(items) => items.iter().filter_map(first_expiry_in).min(),
        Value::Object(fields) => {
            let own = fields.get("link").and_then(Value::as_str).and_then(expiry);
            fields.values().filter_map(first_expiry_in).chain(own).min()
        }
        _ => None,
    }
}

fn expiry(link: &str) -> Option<Time> {
    let link = Url::parse(link).ok()?;
    let query: BTreeMap<String, String> =
        link.query_pairs().map(|(name, value)| (name.to_lowercase(), value.into_owned())).collect();
    query.iter().filter_map(|(name, value)| stated_expiry(name, value, &query)).min()
}

/// Returns the expiry that one parameter of a query states, if it states one.
fn stated_expiry(name: &str, value: &str, query: &BTreeMap<String, String>) -> Option<Time> {
    if let Some(service) = name.strip_suffix("-expires").filter(|it| DATE_AND_LENGTH.contains(it)) {
        let signed_at: Time = query.get(&format!("{service}-date"))?.parse().ok()?;
        return Some(signed_at + value.parse::<i64>().ok()?);
    }
    match name {
        _ if UNIX_TIME.contains(&name) => date(value.parse().ok()?),
        _ if HEX_TIME.contains(&name) && value.len() == 8 => date(i64::from_str_radix(value, 16).ok()?),
        // Azure writes a time, or a bare day.
        "se" if query.contains_key("sig") => value.parse().or(format!("{value}T00:00Z").parse()).ok(),
        // Akamai and Cloudinary pack their fields into one parameter.
        "hdnts" | "__token__" | "__cld_token__" => {
            date(value.split('~').find_map(|it| it.strip_prefix("exp="))?.parse().ok()?)
        }
        // Tencent gives the start and the end.
        "q-sign-time" => date(value.split_once(';')?.1.parse().ok()?),
        "policy" => cloudfront_expiry(value),
        // Fastly puts the time before its signature.
        "token" => web_token_expiry(value).or_else(|| date(value.split_once('_')?.0.parse().ok()?)),
        _ => None,
    }
}

/// Reads a JSON Web Token, as Supabase signs with.
fn web_token_expiry(token: &str) -> Option<Time> {
    let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    date(serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?)
}

/// Reads a custom policy, which is JSON in CloudFront's own alphabet for base64.
fn cloudfront_expiry(policy: &str) -> Option<Time> {
    let json = URL_SAFE_NO_PAD.decode(policy.trim_end_matches('_').replace('~', "_")).ok()?;
    let policy: Value = serde_json::from_slice(&json).ok()?;
    date(policy["Statement"][0]["Condition"]["DateLessThan"]["AWS:EpochTime"].as_i64()?)
}

fn date(unix: i64) -> Option<Time> {
    (unix >= EARLIEST_DATE).then(|| Time::from_unix(unix))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn expiry_of(query: &str) -> Option<Time> {
        let image =
            json!({ "type": "image", "image": { "link": format!("https://cdn.example/a.jpg?{query}") } });
        first_expiry(&json!([{ "type": "header", "parameters": [image] }]).to_string())
    }

    #[test]
    fn each_common_way_of_signing_is_read() {
        let midnight = Time::from_seconds(1_797_724_800);
        let web_token = format!("token=e30.{}.c2ln", URL_SAFE_NO_PAD.encode(r#"{"exp":1797724800}"#));
        let statement = r#"{"Statement":[{"Condition":{"DateLessThan":{"AWS:EpochTime":1797724800}}}]}"#;
        let policy = format!("Policy={}__&Signature=ab", URL_SAFE_NO_PAD.encode(statement));
        for query in [
            "X-Amz-Date=20261219T230000Z&X-Amz-Expires=3600&X-Amz-Signature=ab",
            "X-Goog-Date=20261219T000000Z&X-Goog-Expires=86400",
            "Expires=1797724800&Signature=ab&Key-Pair-Id=K1",
            "exp=1797724800000",
            "sv=2024-11-04&se=2026-12-20T00%3A00%3A00Z&sig=ab",
            "se=2026-12-20&sig=ab",
            "oh=00_ab&oe=6B271A80",
            "hdnts=st=1~exp=1797724800~hmac=ab",
            &web_token,
            &policy,
            "__cld_token__=exp=1797724800~hmac=ab",
            "q-sign-time=1797721200;1797724800&q-signature=ab",
            "token=1797724800_ab",
        ] {
            assert_eq!(expiry_of(query), Some(midnight), "{query}");
        }
    }

    #[test]
    fn a_link_that_states_no_date_has_no_expiry() {
        for query in
            ["", "w=600&exp=3", "expires=3600", "se=2026-12-20", "alt=media&token=1f0c-77", "ex=ample"]
        {
            assert_eq!(expiry_of(query), None, "{query}");
        }
    }
}
