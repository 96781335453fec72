//! The words of each decision.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Retry,
    RetryByFile,
    Resend,
    Cancel,
    Dismiss,
}

impl Verb {
    /// What was done; also the key of the count in JSON.
    pub fn past(self) -> &'static str {
        match self {
            Self::Retry | Self::RetryByFile | Self::Resend => "approved",
            Self::Cancel => "cancelled",
            Self::Dismiss => "dismissed",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Retry => "Retry",
            Self::RetryByFile => "Retry by file",
            Self::Resend => "Re-send as utility",
            Self::Cancel => "Cancel",
            Self::Dismiss => "Dismiss",
        }
    }

    pub fn question(self, holds: &str) -> String {
        match self {
            Self::Retry => format!("Approve the one retry of {holds}?"),
            Self::RetryByFile => {
                format!("Spend the one retry of {holds} on a file? This cannot be taken back.")
            }
            Self::Resend => format!("Re-send {holds} as utility?"),
            Self::Cancel => format!("Take back the approval of {holds}?"),
            Self::Dismiss => format!("Close {holds} for good?"),
        }
    }

    pub fn sends(self) -> bool {
        !matches!(self, Self::Cancel | Self::Dismiss)
    }
}
