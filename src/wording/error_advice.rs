//! What a person should do about each of Meta's error codes.

use crate::domain::types::error_codes::{CAPPED, OPTED_OUT, UNDELIVERABLE};

const LOOK_IT_UP: &str = "Look it up in Meta's list of error codes, or ask your provider.";

/// Returns the next step once this code has halted Holdover's own sending.
pub fn halt_advice(code: u32) -> &'static str {
    match code {
        0 | 190 => {
            "Replace the account's access_token or key, then run `holdover reload` and `holdover resume`."
        }
        3 | 10 | 200..=299 | 131005 => {
            "Grant whatsapp_business_messaging to the token's user, then run `holdover resume`."
        }
        _ => error_advice(code),
    }
}

/// Returns the next step for someone who has seen this code.
#[rustfmt::skip]
pub fn error_advice(code: u32) -> &'static str {
    match code {
        CAPPED => "Wait 24 h, then approve one retry. US numbers never clear.",
        OPTED_OUT => "Send them no marketing unless they resume it.",
        UNDELIVERABLE => "Reach them another way.",
        0 | 190 => "Replace the token of whichever system sent it.",
        3 | 10 | 200..=299 | 131005 => "Grant whatsapp_business_messaging to the user of the token that sent it.",
        1 | 2 => "Check Meta's status page. The message may have left.",
        131000 => "Keep the fbtrace_id for Meta's support. The message may have left.",
        4 | 80007 | 80008 => "Nothing: sending carries on after a wait.",
        130429 => "Nothing: sending slows down. Lower policy.send_rate if it repeats.",
        131056 => "Nothing: only their message is delayed.",
        131057 => "Wait about a minute.",
        131016 | 133004 => "Wait; check Meta's status page if it lasts.",
        134101 => "Wait 10 minutes.",
        368 | 131031 => "See WhatsApp Manager and appeal. Run `holdover resume` once it is lifted.",
        131042 => "Fix the payment method in WhatsApp Manager, then run `holdover resume`.",
        131045 | 133010 => "Register the number, then run `holdover resume`.",
        131048 => "Stop sending from it, and check the number's quality. Run `holdover resume` once it clears.",
        131064 => "Send nothing as utility that promotes; run `holdover templates audit`.",
        132015 => "Wait for Meta to unpause it, or edit it.",
        132016 => "Write a different template.",
        100 | 131008 | 131009 => "Fix the request.",
        135000 => "If many fail at once, stop: the portfolio is under review.",
        130497 => "Leave this country out.",
        130472 => "Use another channel, or write once they have replied.",
        130403 => "Unblock them, if that was not meant.",
        131021 => "Fix the audience list.",
        131047 => "Use a template.",
        131051 => "Nothing.",
        131052 => "Ask for it another way.",
        131053 => "Fix the file or its link.",
        131055 | 134100 => "Send it to /messages.",
        33 => "Send from another number, and cancel this one's batches.",
        131037 => "Have the display name approved, then run `holdover resume`.",
        134102 => "Check that the account is onboarded to the Marketing Messages API.",
        132068 | 132069 => "Fix the flow in WhatsApp Manager.",
        134011 => "Accept them in WhatsApp Manager.",
        137000 => "Verify the person again before writing to them.",
        131061 | 131063 => "Send it to /marketing_messages.",
        131062 => "Send it to the phone number.",
        132000 => "Compare the request with the template.",
        132001 => "Check both with `holdover templates`.",
        132005 => "Shorten the values.",
        132007 => "Rewrite it.",
        132012 | 132018 => "Fix the values.",
        _ => LOOK_IT_UP,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::error_codes;

    #[test]
    fn exactly_the_known_codes_have_advice_of_their_own() {
        for code in 0..200_000 {
            assert_eq!(error_advice(code) != LOOK_IT_UP, error_codes::known(code).is_some(), "{code}");
        }
    }
}
