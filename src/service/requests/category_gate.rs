//! The category check on one filled-in message. Whatever goes out under a utility template passes it first.

use super::exclusions::ExclusionCause;
use crate::{
    category::{self, Verdict},
    domain::records::{Content, Refusal},
    protocol::templates::checkable,
};

/// Passes only a message that reads as utility. `if_unclear` says what to do when the check cannot tell.
pub fn check(message: &Content, if_unclear: &str) -> Result<(), ExclusionCause> {
    let judgement = category::judge(&checkable(message));
    match judgement.verdict {
        Verdict::Utility => Ok(()),
        Verdict::Unclear => {
            let why = format!("unclear whether this is utility. {} {if_unclear}", judgement.summary());
            Err(ExclusionCause::new(Refusal::Unclear, why))
        }
        verdict @ (Verdict::Marketing | Verdict::Authentication) => {
            let why = format!("filled in, it reads as {}. {}", verdict.name(), judgement.summary());
            Err(ExclusionCause::new(Refusal::NotUtility, why))
        }
    }
}

/// Checks a message that would be retried under a template that Meta has as utility.
pub fn check_retry(message: &Content) -> Result<(), ExclusionCause> {
    if message.body.is_empty() || !message.extras.is_empty() {
        return Err(cannot_check());
    }
    check(message, "If you are sure, use `holdover resend` and accept it with a reason.").map_err(|cause| {
        let why = format!("its template is a utility one; {}", cause.explanation);
        ExclusionCause::new(cause.reason, why)
    })
}

/// Returns why a retry under a utility template is left out when not all of its text is known.
pub fn cannot_check() -> ExclusionCause {
    let why = "its template is a utility one, and the whole of its text cannot be checked";
    ExclusionCause::new(Refusal::Unclear, why.into())
}
