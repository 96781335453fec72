//! The category check on one filled-in message. Whatever goes out under a utility template passes it first.

use std::collections::BTreeMap;

use super::exclusions::ExclusionCause;
use crate::{
    category::{self, Judgement, Verdict, VerdictReason},
    domain::records::{CatalogueEntry, Content, Refusal},
    protocol::templates::checkable,
};

/// The check's doubts about a template's fixed text, which an operator has accepted.
#[derive(Default)]
pub struct AcceptedDoubts(Option<Judgement>);

impl AcceptedDoubts {
    /// `judgement` is of the entry's template, with no values in it.
    pub fn of(entry: &CatalogueEntry, judgement: Judgement) -> Self {
        Self((entry.is_accepted() && judgement.verdict == Verdict::Unclear).then_some(judgement))
    }

    /// Takes the accepted doubts out of a filled-in message's reasons. Returns whether they were the only ones.
    fn take_from(&self, filled: &mut Judgement) -> bool {
        let Some(fixed) = &self.0 else { return false };
        // A reason with no words says that something is missing, which no value is to blame for.
        filled.reasons.retain(|reason| reason.points_to != Verdict::Utility && !reason.words.is_empty());
        for accepted in &fixed.reasons {
            let same_rule = |reason: &VerdictReason| reason.rule == accepted.rule;
            let same_words =
                filled.reasons.iter().position(|reason| same_rule(reason) && reason.words == accepted.words);
            if let Some(index) = same_words.or_else(|| filled.reasons.iter().position(same_rule)) {
                filled.reasons.remove(index);
            }
        }
        filled.reasons.is_empty()
    }
}

/// Passes only a message that reads as utility. `if_unclear` says what to do when the check cannot tell.
pub fn check(message: &Content, accepted: &AcceptedDoubts, if_unclear: &str) -> Result<(), ExclusionCause> {
    let mut judgement = category::judge(&checkable(message));
    match judgement.verdict {
        Verdict::Utility => Ok(()),
        Verdict::Unclear => {
            if accepted.take_from(&mut judgement) {
                return Ok(());
            }
            let why = format!("unclear whether this is utility. {} {if_unclear}", judgement.summary());
            Err(ExclusionCause::new(Refusal::Unclear, why))
        }
        verdict @ (Verdict::Marketing | Verdict::Authentication) => {
            let why = format!("filled in, it reads as {}. {}", verdict.name(), judgement.summary());
            Err(ExclusionCause::new(Refusal::NotUtility, why))
        }
    }
}

/// Refuses the capped message's own picture. No picture is read, and a promotion's is likely to promote.
pub fn check_media(message: &Content, original: &BTreeMap<String, String>) -> Result<(), ExclusionCause> {
    let Some((kind, source)) = message.media.as_ref().zip(message.attachment.as_ref()) else { return Ok(()) };
    // A signed link to the same file differs only in its query.
    let file = |source: &'_ str| source.split('?').next().unwrap_or_default().to_owned();
    if !original.iter().any(|(key, value)| key.starts_with("header.") && file(value) == file(source)) {
        return Ok(());
    }
    let why = format!(
        "its {kind} is the capped promotion's own, and pictures are not read. Use another, or look at it and accept it with a reason."
    );
    Err(ExclusionCause::new(Refusal::Unclear, why))
}

/// Checks a message that would be retried under a template that Meta has as utility.
pub fn check_retry(message: &Content) -> Result<(), ExclusionCause> {
    if message.body.is_empty() || !message.extras.is_empty() {
        return Err(cannot_check());
    }
    let cure = "If you are sure, use `holdover resend` and accept it with a reason.";
    check(message, &AcceptedDoubts::default(), cure).map_err(|cause| {
        let why = format!("its template is a utility one; {}", cause.explanation);
        ExclusionCause::new(cause.reason, why)
    })
}

/// Returns why a retry under a utility template is left out when not all of its text is known.
pub fn cannot_check() -> ExclusionCause {
    let why = "its template is a utility one, and the whole of its text cannot be checked";
    ExclusionCause::new(Refusal::Unclear, why.into())
}
