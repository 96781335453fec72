//! The five things that a person can decide about holds, and the words for each.

pub use crate::domain::rules::eligibility::Verb;
use crate::{protocol::decide::HoldAction, text::counted};

/// The fixed words of one verb.
pub struct VerbWords {
    /// Labels the count in a preview.
    pub name: &'static str,
    /// Heads a dialog.
    pub title: &'static str,
    /// Tells the service to go ahead, as on a button.
    pub imperative: &'static str,
    /// Says what happened to the holds. It is also the JSON key of their count, so it must not change.
    pub past: &'static str,
    /// Says what cannot be undone.
    pub finality: &'static str,
}

/// Returns the verb's fixed words.
pub fn words(verb: Verb) -> VerbWords {
    match verb {
        Verb::Retry => VerbWords {
            name: "Retry",
            title: "Approve the retry",
            imperative: "Approve",
            past: "approved",
            finality: "There is no second retry.",
        },
        Verb::RetryByFile => VerbWords {
            name: "Retry by file",
            title: "Retry by file",
            imperative: "Approve",
            past: "approved",
            finality: "This uses up their one retry, even if the file is never uploaded.",
        },
        Verb::Resend => VerbWords {
            name: "Utility message",
            title: "Send a utility message",
            imperative: "Send",
            past: "approved",
            finality: "There is no second utility message.",
        },
        Verb::Cancel => VerbWords {
            name: "Cancel",
            title: "Cancel approvals",
            imperative: "Take back",
            past: "cancelled",
            finality: "The holds stay open. Messages that have left cannot be recalled.",
        },
        Verb::Dismiss => VerbWords {
            name: "Dismiss",
            title: "Dismiss",
            imperative: "Dismiss",
            past: "dismissed",
            finality: "This cannot be undone.",
        },
    }
}

/// Returns whether an approval can be taken back until its messages leave.
pub fn can_be_cancelled(verb: Verb) -> bool {
    matches!(verb, Verb::Retry | Verb::Resend)
}

/// Writes the count of a decision. It counts holds and not people, because one person can have several.
pub fn holds(number: u64) -> String {
    counted(number, "hold", "holds")
}

/// Asks whether to go ahead with this many holds.
pub fn question(verb: Verb, number: u64) -> String {
    let holds = holds(number);
    match verb {
        Verb::Retry => format!("Approve the one retry of {holds}?"),
        Verb::RetryByFile => format!("Spend the one retry of {holds} on a file? This cannot be taken back."),
        Verb::Resend => format!("Send a utility message for {holds}?"),
        Verb::Cancel => format!("Take back the approval of {holds}?"),
        Verb::Dismiss => format!("Close {holds} for good?"),
    }
}

/// Says what going ahead would do, as the rest of a sentence that starts with [`holds`].
pub fn consequence(action: &HoldAction) -> String {
    match action {
        HoldAction::Retry { .. } => "will be retried with the same message.".into(),
        HoldAction::RetryByFile => "will be put in a file for your provider's dashboard.".into(),
        HoldAction::Resend(resend) => format!("will get the utility message {}.", resend.template),
        HoldAction::Cancel => "will no longer be approved.".into(),
        HoldAction::Dismiss => "will be closed without sending anything more.".into(),
    }
}

/// Says what was done, as in `Approved 3 retries.`
pub fn done(verb: Verb, number: u64) -> String {
    match verb {
        Verb::Retry | Verb::RetryByFile => format!("Approved {}.", counted(number, "retry", "retries")),
        Verb::Resend => format!("Approved {}.", counted(number, "utility message", "utility messages")),
        Verb::Cancel => format!("Took back {}.", counted(number, "approval", "approvals")),
        Verb::Dismiss => format!("Dismissed {}.", holds(number)),
    }
}
