//! `biz_opaque_callback_data`: the one field that Meta hands back with every status.

use crate::domain::{records::check_campaign_name, types::AttemptId};

const TAG: &str = "holdover=";
const LONGEST: usize = 512;

/// Returns the sender's own data followed by our tag, or the tag alone where both would not fit.
pub fn with_tag(theirs: Option<&str>, attempt: AttemptId) -> String {
    let ours = format!("{TAG}{attempt}");
    let Some(theirs) = theirs.filter(|theirs| !theirs.is_empty()) else { return ours };
    let both = format!("{theirs};{ours}");
    if both.encode_utf16().count() <= LONGEST { both } else { ours }
}

/// Returns the attempt that our tag names, if the data has one.
pub fn tag(data: &str) -> Option<AttemptId> {
    data.rsplit_once(TAG)?.1.get(..16)?.parse().ok()
}

/// Returns the value of a `campaign=` pair.
pub fn campaign(data: &str) -> Option<String> {
    let name = data.split([';', '&', ',', '|']).find_map(campaign_in)?;
    check_campaign_name(&name).ok().map(str::to_owned)
}

/// A space may be part of the name, or may come before the next pair.
fn campaign_in(pairs: &str) -> Option<String> {
    let mut words = pairs.split_whitespace();
    let mut name = words.find_map(|word| word.strip_prefix("campaign="))?.to_owned();
    for word in words.take_while(|word| !word.contains('=')) {
        name.push(' ');
        name.push_str(word);
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ATTEMPT: AttemptId = AttemptId([0xab; 8]);

    #[test]
    fn the_senders_data_is_kept_where_it_fits() {
        let data = with_tag(Some("campaign=winter_tea;row=101"), ATTEMPT);
        assert_eq!(data, "campaign=winter_tea;row=101;holdover=abababababababab");
        assert_eq!((tag(&data), campaign(&data).as_deref()), (Some(ATTEMPT), Some("winter_tea")));
        assert_eq!(with_tag(Some(&"x".repeat(486)), ATTEMPT).len(), 512);
        assert_eq!(with_tag(Some(&"x".repeat(487)), ATTEMPT), "holdover=abababababababab");
    }

    #[test]
    fn pairs_may_be_set_apart_by_spaces_and_a_name_may_hold_one() {
        for data in ["campaign=big sale row=1", "row=1 campaign=big sale", "row=1&campaign=big sale;x"] {
            assert_eq!(campaign(data).as_deref(), Some("big sale"), "{data}");
        }
    }

    #[test]
    fn lookalikes_are_not_read() {
        assert_eq!(campaign("retry-of=campaign=winter_tea;subcampaign=x"), None);
        assert_eq!(tag("holdover=नमस्ते नमस्ते"), None);
    }
}
