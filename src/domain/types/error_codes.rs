//! Meta's error codes: what each means, what to do about it, and how Holdover reacts.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub const CAPPED: u32 = 131049;
pub const OPTED_OUT: u32 = 131050;
pub const UNDELIVERABLE: u32 = 131026;
/// Stands in where a failure came with no code that we could read.
pub const UNSPECIFIED: u32 = u32::MAX;

/// How far a halt or a slow-down reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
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

#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub title: &'static str,
    pub advice: &'static str,
    pub reaction: Reaction,
}

/// `None` for a code that Meta does not document.
pub fn known(code: u32) -> Option<Meaning> {
    use {Reach::*, Reaction::*};
    #[rustfmt::skip]
    let (title, advice, reaction) = match code {
        CAPPED => ("Meta's per-person marketing cap", "Wait 24 h, then approve one retry. US numbers never clear.", Hold),
        OPTED_OUT => ("the person stopped your marketing", "Send them no marketing unless they resume it.", OptOut),
        UNDELIVERABLE => ("undeliverable: not on WhatsApp, terms not accepted, or app too old", "Reach them another way.", MarkUndeliverable),
        0 | 190 => ("the access token was rejected or has expired", "Replace meta.access_token, reload the service, then run `holdover resume`.", Halt(Everything)),
        3 | 10 | 200..=299 | 131005 => ("the token lacks a permission", "Grant whatsapp_business_messaging to the token's user, then run `holdover resume`.", Halt(Everything)),
        1 => ("a bad request or a fault at Meta", "Check Meta's status page. The message may have left.", Uncertain),
        2 => ("an outage at Meta", "Check Meta's status page. The message may have left.", Uncertain),
        131000 => ("an unknown failure at Meta", "Keep the fbtrace_id for Meta's support. The message may have left.", Uncertain),
        4 => ("the app's call quota is used up", "Nothing: sending carries on after a wait.", SlowDown(Everything, 15)),
        80007 => ("the account's call quota is used up", "Nothing: sending carries on after a wait.", SlowDown(Account, 15)),
        130429 => ("too many messages a second from this number", "Nothing: sending slows down. Lower policy.send_rate if it repeats.", SlowDown(Number, 1)),
        131056 => ("too many messages to this one person", "Nothing: only their message is delayed.", DelayPerson),
        131057 => ("the number is in maintenance", "Wait about a minute.", SlowDown(Number, 15)),
        131016 => ("Meta's service is briefly down", "Wait; check Meta's status page if it lasts.", SlowDown(Number, 5)),
        134101 => ("the template is still syncing to the Marketing Messages API", "Wait 10 minutes.", SlowDown(NumberMarketing, 600)),
        368 | 131031 => ("the account is restricted or disabled", "See WhatsApp Manager and appeal. Run `holdover resume` once it is lifted.", Halt(Account)),
        131042 => ("a billing problem", "Fix the payment method in WhatsApp Manager, then run `holdover resume`.", Halt(Account)),
        131045 | 133010 => ("the sending number is not registered", "Register the number, then run `holdover resume`.", Halt(Number)),
        131048 => ("the number is limited after blocks and spam reports", "Stop marketing and check the number's quality. Run `holdover resume` once it clears.", Halt(NumberMarketing)),
        131064 => ("the account is limited for miscategorised templates", "Send nothing as utility that promotes; run `holdover templates audit`.", StopUtility),
        132015 => ("the template is paused for low quality, or pacing dropped the message", "Wait for Meta to unpause it, or edit it.", TemplatePaused),
        132016 => ("the template is disabled for good", "Write a different template.", TemplateDisabled),
        100 => ("an unknown, misspelt or overlong parameter", "Fix the request.", GiveUp),
        131008 => ("a required parameter is missing", "Fix the request.", GiveUp),
        131009 => ("a parameter's value is invalid", "Fix the request.", GiveUp),
        135000 => ("an unexplained fault, or dropped by portfolio pacing", "If many fail at once, stop: the portfolio is under review.", GiveUp),
        130497 => ("the account may not message this country", "Leave this country out.", GiveUp),
        130472 => ("the person is in Meta's no-marketing experiment", "Use another channel, or write once they have replied.", GiveUp),
        130403 => ("your business has blocked this person", "Unblock them, if that was not meant.", GiveUp),
        131021 => ("sent to the sending number itself", "Fix the audience list.", GiveUp),
        131047 => ("a free-form message outside the 24 h window", "Use a template.", GiveUp),
        131051 => ("an unsupported message type", "Nothing.", GiveUp),
        131052 => ("the person's media could not be downloaded", "Ask for it another way.", GiveUp),
        131053 => ("your media could not be uploaded", "Fix the file or its link.", GiveUp),
        131055 | 134100 => ("only marketing templates go through the Marketing Messages API", "Send it to /messages.", GiveUp),
        131063 => ("marketing is switched off on /messages", "Send it to /marketing_messages.", GiveUp),
        131062 => ("this message cannot go to a BSUID", "Send it to the phone number.", GiveUp),
        132000 => ("the wrong number of variables", "Compare the request with the template.", GiveUp),
        132001 => ("no approved template of that name and language", "Check both with `holdover templates`.", GiveUp),
        132005 => ("the filled-in text is too long", "Shorten the values.", GiveUp),
        132007 => ("the template's content breaks Meta's policy", "Rewrite it.", GiveUp),
        132012 | 132018 => ("a variable's value is invalid or in the wrong format", "Fix the values.", GiveUp),
        _ => return None,
    };
    Some(Meaning { title, advice, reaction })
}

pub fn meaning(code: u32) -> Meaning {
    known(code).unwrap_or(Meaning {
        title: if code == UNSPECIFIED {
            "failed, with no reason given"
        } else {
            "an error that Holdover does not know"
        },
        advice: "Look it up in Meta's list of error codes, or ask your provider.",
        reaction: Reaction::GiveUp,
    })
}

/// The code as it appears in output.
pub fn label(code: u32) -> Cow<'static, str> {
    if code == UNSPECIFIED { "unspecified".into() } else { code.to_string().into() }
}

/// `131026: undeliverable: not on WhatsApp…`
pub fn describe(code: u32) -> String {
    let title = meaning(code).title;
    if code == UNSPECIFIED { title.to_owned() } else { format!("{code}: {title}") }
}

/// Meta's code for one of Twilio's. Other codes pass unchanged.
pub fn from_twilio(code: u32) -> u32 {
    match code {
        63049 => CAPPED,
        63050 | 63033 => OPTED_OUT,
        63024 => UNDELIVERABLE,
        63016 => 131047,
        63018 => 130429,
        63032 => 130472,
        63027 => 132001,
        63028 => 132000,
        63041 => 132015,
        other => other,
    }
}
