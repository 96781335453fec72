//! Reading a fact from the journal, whichever release wrote it.

use super::{
    format1,
    lsm::{StateError, StateRows},
    version::NewerData,
};
use crate::domain::{
    db::named_rows::{Unreadable, read_named},
    records::Fact,
};

/// Reads the fact in the journal record of this number.
pub fn decode(record: u64, json: &[u8]) -> Result<Fact, NewerData> {
    let upgraded = format1::upgrade_fact(json);
    let json = upgraded.as_deref().unwrap_or(json);
    // A fact's name is the first string in its JSON.
    let name = json.split(|byte| *byte == b'"').nth(1).unwrap_or_default();
    match read_named(&String::from_utf8_lossy(name), json) {
        Ok(fact) => Ok(fact),
        Err(Unreadable::UnknownName(what)) => {
            Err(NewerData::UnknownName(format!("{what} (record {record})")))
        }
        // A decision that cannot be read may be the one that says "already sent".
        Err(Unreadable::NotJson) => {
            Ok(Fact::Damaged { what: format!("journal record {record} is unreadable"), lost: true })
        }
    }
}

/// Returns the facts that say which holds a state of format 1 had exported or dismissed.
pub fn concluded_by_format_1(store: &impl StateRows) -> Result<Vec<Fact>, StateError> {
    let mut conclusions = format1::Conclusions::default();
    store.each_row(|key, value| {
        conclusions.note(key, value).map_err(|error| StateError::Damaged(error.to_string()))
    })?;
    conclusions.into_facts().iter().map(|json| Ok(decode(0, json)?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::records::{Block, HoldState, Policy, Refusal, VoidReason};

    fn read(json: &str) -> Result<Fact, NewerData> {
        decode(7, json.as_bytes())
    }

    #[test]
    fn a_policy_with_a_newer_key_is_read_without_it() {
        let expected = Fact::Policy(Box::new(Policy { send_rate: 5, ..Policy::default() }));
        assert_eq!(read(r#"{"policy":{"send_rate":5,"budget":100}}"#), Ok(expected));
    }

    #[test]
    fn any_other_unknown_name_means_a_newer_release() {
        for json in [
            r#"{"standing_approval":{"budget":5}}"#,
            r#""rewound""#,
            r#"{"paused":{"by":{"user":"oncall","name":null},"batch":"00000001"}}"#,
            r#"{"answers":[{"attempt":"0000000000000001","result":"deferred"}]}"#,
        ] {
            assert!(matches!(read(json), Err(NewerData::UnknownName(_))), "{json}");
        }
    }

    #[test]
    fn what_is_not_json_counts_as_lost() {
        assert!(matches!(read(r#"{"paused":{"by"#), Ok(Fact::Damaged { lost: true, .. })));
    }

    #[test]
    fn every_reason_for_which_format_1_voided_an_approval_is_read() {
        let refused = VoidReason::Refused;
        for (old, expected) in [
            (r#""OptedOut""#, Block::OptedOut.into()),
            (r#""Suppressed""#, Block::Suppressed.into()),
            (r#""Undeliverable""#, Block::Undeliverable.into()),
            (r#""UsNumber""#, Block::UsNumber.into()),
            (r#""NoContent""#, Block::NoContent.into()),
            (r#""NumberChanged""#, VoidReason::NumberChanged),
            (r#""TemplateChanged""#, VoidReason::TemplateChanged),
            (r#""Cancelled""#, VoidReason::Cancelled),
            (r#""Restored""#, VoidReason::Restored),
            (r#"{"Code":132001}"#, VoidReason::Code(132001)),
            (r#"{"Is":"capped_again"}"#, refused(Refusal::InState(HoldState::CappedAgain))),
            (r#""Sending""#, refused(Refusal::Sending)),
            (r#""OfferEnds""#, refused(Refusal::OfferEnds)),
            (r#""RetrySpent""#, refused(Refusal::RetrySpent)),
            (r#""ResendSpent""#, refused(Refusal::ResendSpent)),
            (r#""NoPhone""#, refused(Refusal::NoPhone)),
            (r#""NoSender""#, refused(Refusal::NoSender)),
        ] {
            let json = format!(r#"{{"voided":[{{"message":"{:024}","batch":"00000001","why":{old}}}]}}"#, 0);
            let Ok(Fact::ApprovalsVoided(voided)) = read(&json) else { panic!("{old} was not read") };
            assert_eq!(voided[0].why, expected);
        }
    }
}
