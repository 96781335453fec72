//! Something that is wrong with the service or an account, and what to do about it.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// Something that is wrong now, with its cure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// This tells problems of one kind apart: an account, a number, a template or a target.
    pub subject: String,
    pub severity: ProblemSeverity,
    pub what: String,
    pub cure: String,
}

/// How bad a problem is. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemSeverity {
    Danger,
    Warning,
    Note,
}

/// What kind of problem it is. Scripts, alerts and metrics go by these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemKind {
    StorageFailing,
    Rebuilding,
    Backlog,
    DiskLow,
    MaintenanceFailing,
    Clock,
    BadSignatures,
    FeedSilent,
    ForwardingBehind,
    Unrecorded,
    CouldNotCheck,
    RetriedElsewhere,
    Halted,
    Braked,
    Paused,
    Redeliveries,
    Restored,
    DailyLimit,
    AccountRestricted,
    UtilityRestricted,
    UtilityWarning,
    TemplateRecategorised,
    SentAfterEnd,
    /// A kind from a newer service, which this release can only show.
    #[serde(other)]
    Other,
}

/// What a kind of problem does to approved holds.
#[derive(Clone, Copy, PartialEq)]
enum SendingEffect {
    /// They cannot leave until someone acts. `resume` cannot end it.
    HaltsUntilFixed,
    /// They cannot leave until someone acts, and `resume` has nothing to add about it.
    Halts,
    Pauses,
    /// Some wait, even after `resume`, although sending counts as running.
    Delays,
    None,
}

impl ProblemKind {
    fn effect(self) -> SendingEffect {
        match self {
            Self::AccountRestricted | Self::Clock | Self::Backlog => SendingEffect::HaltsUntilFixed,
            Self::Halted | Self::Braked | Self::StorageFailing => SendingEffect::Halts,
            Self::Paused | Self::Rebuilding => SendingEffect::Pauses,
            Self::UtilityRestricted | Self::Redeliveries | Self::Restored | Self::DailyLimit => {
                SendingEffect::Delays
            }
            Self::DiskLow
            | Self::MaintenanceFailing
            | Self::BadSignatures
            | Self::FeedSilent
            | Self::ForwardingBehind
            | Self::Unrecorded
            | Self::CouldNotCheck
            | Self::RetriedElsewhere
            | Self::UtilityWarning
            | Self::TemplateRecategorised
            | Self::SentAfterEnd
            | Self::Other => SendingEffect::None,
        }
    }

    /// Returns whether the status says that sending is halted.
    pub fn halts_sending(self) -> bool {
        matches!(self.effect(), SendingEffect::HaltsUntilFixed | SendingEffect::Halts)
    }

    /// Returns whether the status says that sending is paused.
    pub fn pauses_sending(self) -> bool {
        self.effect() == SendingEffect::Pauses
    }

    /// Returns whether `resume` lists it as something that still holds sending back.
    pub fn outlasts_resume(self) -> bool {
        matches!(self.effect(), SendingEffect::HaltsUntilFixed | SendingEffect::Delays)
    }
}

impl Problem {
    /// Makes a problem with no subject.
    pub fn new(
        kind: ProblemKind,
        severity: ProblemSeverity,
        what: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self { kind, subject: String::new(), severity, what: what.into(), cure: cure.into() }
    }

    pub fn about(self, subject: impl ToString) -> Self {
        Self { subject: subject.to_string(), ..self }
    }

    /// Returns what is wrong, followed by the cure.
    pub fn with_cure(&self) -> String {
        format!("{} {}", self.what, self.cure)
    }
}
