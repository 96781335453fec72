//! Meta's error codes: what each means, and how Holdover reacts.
//!
//! `wording::error_advice` says what a person should do about each.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The person has met Meta's cap on marketing.
pub const CAPPED: u32 = 131049;
pub const OPTED_OUT: u32 = 131050;
pub const UNDELIVERABLE: u32 = 131026;
pub const TOKEN_REJECTED: u32 = 190;
pub const TOO_FAST: u32 = 130429;
pub const BILLING_PROBLEM: u32 = 131042;
pub const WRONG_VARIABLES: u32 = 132000;
pub const NO_SUCH_TEMPLATE: u32 = 132001;
/// This stands in where a failure came with no code that we could read.
pub const UNSPECIFIED: u32 = u32::MAX;

/// How far a halt or a slow-down reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// All that one token sends.
    Everything,
    Account,
    Number,
    /// One number's marketing; its utility messages go on.
    NumberMarketing,
}

/// What Holdover does on seeing a code, whether in an HTTP answer or a webhook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reaction {
    Hold,
    OptOut,
    MarkUndeliverable,
    /// Stop until a person resumes.
    Halt(Reach),
    /// Wait at least this many seconds, doubling on each repeat, then carry on.
    SlowDown(Reach, i64),
    DelayPerson,
    StopUtility,
    TemplatePaused,
    TemplateDisabled,
    /// The message may have left all the same.
    Uncertain,
    /// This message cannot go as it is.
    GiveUp,
}

/// One row of the table of codes.
#[derive(Clone, Copy, Debug)]
pub struct ErrorCodeMeaning {
    /// Stored audit lines quote this.
    pub title: &'static str,
    pub reaction: Reaction,
}

/// Looks a code up. Returns `None` for one that Meta does not document.
pub fn known(code: u32) -> Option<ErrorCodeMeaning> {
    use {Reach::*, Reaction::*};
    #[rustfmt::skip]
    let (title, reaction) = match code {
        CAPPED => ("Meta's per-person marketing cap", Hold),
        OPTED_OUT => ("the person stopped your marketing", OptOut),
        UNDELIVERABLE => ("undeliverable: not on WhatsApp, terms not accepted, or app too old", MarkUndeliverable),
        0 | 190 => ("the access token was rejected or has expired", Halt(Everything)),
        3 | 10 | 200..=299 | 131005 => ("the token lacks a permission", Halt(Everything)),
        1 => ("a bad request or a fault at Meta", Uncertain),
        2 => ("an outage at Meta", Uncertain),
        131000 => ("an unknown failure at Meta", Uncertain),
        4 => ("the app's call quota is used up", SlowDown(Everything, 15)),
        80007 | 80008 => ("the account's call quota is used up", SlowDown(Account, 15)),
        130429 => ("too many messages a second from this number", SlowDown(Number, 1)),
        131056 => ("too many messages to this one person", DelayPerson),
        131057 => ("the number is in maintenance", SlowDown(Number, 15)),
        131016 | 133004 => ("Meta's service is briefly down", SlowDown(Number, 5)),
        134101 => ("the template is still syncing to the Marketing Messages API", SlowDown(NumberMarketing, 600)),
        368 | 131031 => ("the account is restricted or disabled", Halt(Account)),
        131042 => ("a billing problem", Halt(Account)),
        131045 | 133010 => ("the sending number is not registered", Halt(Number)),
        131048 => ("the number is limited after blocks and spam reports", Halt(Number)),
        33 => ("the sending number has been deleted", Halt(Number)),
        131037 => ("the number's display name is not approved", Halt(Number)),
        131064 => ("the account is limited for miscategorised templates", StopUtility),
        132015 => ("the template is paused for low quality, or pacing dropped the message", TemplatePaused),
        132016 => ("the template is disabled for good", TemplateDisabled),
        100 => ("an unknown, misspelt or overlong parameter", GiveUp),
        131008 => ("a required parameter is missing", GiveUp),
        131009 => ("a parameter's value is invalid", GiveUp),
        135000 => ("an unexplained fault, or dropped by portfolio pacing", GiveUp),
        130497 => ("the account may not message this country", GiveUp),
        130472 => ("the person is in Meta's no-marketing experiment", GiveUp),
        130403 => ("your business has blocked this person", GiveUp),
        131021 => ("sent to the sending number itself", GiveUp),
        131047 => ("a free-form message outside the 24 h window", GiveUp),
        131051 => ("an unsupported message type", GiveUp),
        131052 => ("the person's media could not be downloaded", GiveUp),
        131053 => ("your media could not be uploaded", GiveUp),
        131055 | 134100 => ("only marketing templates go through the Marketing Messages API", GiveUp),
        134102 => ("the template is unavailable on the Marketing Messages API", GiveUp),
        131061 => ("a template with a maximum price cannot go to /messages", GiveUp),
        132068 | 132069 => ("the template's flow is blocked or throttled", GiveUp),
        134011 => ("Meta's payment terms are not accepted", GiveUp),
        137000 => ("the person's identity has changed", GiveUp),
        131063 => ("marketing is switched off on /messages", GiveUp),
        131062 => ("this message cannot go to a BSUID", GiveUp),
        132000 => ("the wrong number of variables", GiveUp),
        132001 => ("no approved template of that name and language", GiveUp),
        132005 => ("the filled-in text is too long", GiveUp),
        132007 => ("the template's content breaks Meta's policy", GiveUp),
        132012 | 132018 => ("a variable's value is invalid or in the wrong format", GiveUp),
        _ => return None,
    };
    Some(ErrorCodeMeaning { title, reaction })
}

/// Looks a code up. A message that fails with an unknown one is given up.
pub fn meaning(code: u32) -> ErrorCodeMeaning {
    let title = if code == UNSPECIFIED {
        "failed, with no reason given"
    } else {
        "an error that Holdover does not know"
    };
    known(code).unwrap_or(ErrorCodeMeaning { title, reaction: Reaction::GiveUp })
}

/// Returns whether a failure was down to the sender's account, number or template, and says nothing of the person.
pub fn is_senders_fault(code: u32) -> bool {
    match meaning(code).reaction {
        Reaction::Halt(_)
        | Reaction::SlowDown(..)
        | Reaction::StopUtility
        | Reaction::TemplatePaused
        | Reaction::TemplateDisabled => true,
        Reaction::Hold
        | Reaction::OptOut
        | Reaction::MarkUndeliverable
        | Reaction::DelayPerson
        | Reaction::Uncertain
        | Reaction::GiveUp => false,
    }
}

/// Writes the code as it appears in output.
pub fn label(code: u32) -> Cow<'static, str> {
    if code == UNSPECIFIED { "unspecified".into() } else { code.to_string().into() }
}

/// Writes the code with its title: `131042: a billing problem`.
pub fn describe(code: u32) -> String {
    let title = meaning(code).title;
    if code == UNSPECIFIED { title.to_owned() } else { format!("{code}: {title}") }
}

/// Returns Meta's code for one of Twilio's. Its exported logs have them too. Other codes pass unchanged.
pub fn from_twilio(code: u32) -> u32 {
    match code {
        63049 => CAPPED,
        63050 | 63033 | 63014 | 21610 => OPTED_OUT,
        63024 | 63003 => UNDELIVERABLE,
        63016 => 131047,
        63018 | 20429 => TOO_FAST,
        63032 => 130472,
        63027 => NO_SUCH_TEMPLATE,
        63028 => WRONG_VARIABLES,
        63041 => 132015,
        20003 => TOKEN_REJECTED,
        other => other,
    }
}
