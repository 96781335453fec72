//! Something that is wrong with the service or an account, and what to do about it.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// Something that is wrong now, with its cure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// This tells problems of one kind apart: an account, a number, a template or a target.
    pub subject: String,
    pub severity: ProblemSeverity,
    pub what: String,
    pub cure: String,
    /// For a halt of one brand among several, that brand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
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
    TemplatePaused,
    BatchStalled,
    GatewayErrors,
    RetryLoop,
    ReloadFailed,
    AccountUnreadable,
    CappedHeavily,
    FeedDown,
    /// A kind from a newer service, which this release can only show.
    #[serde(other)]
    Other,
}

impl ProblemKind {
    /// Returns whether it keeps some approved holds from leaving.
    pub fn holds_sending_back(self) -> bool {
        matches!(
            self,
            Self::StorageFailing
                | Self::Rebuilding
                | Self::Backlog
                | Self::Clock
                | Self::Halted
                | Self::Braked
                | Self::Paused
                | Self::Redeliveries
                | Self::Restored
                | Self::DailyLimit
                | Self::AccountRestricted
                | Self::UtilityRestricted
                | Self::TemplatePaused
                | Self::FeedDown
        )
    }

    /// Returns the heading in `docs/runbook.md` that says what to do about it.
    pub fn runbook_heading(self) -> &'static str {
        match self {
            Self::StorageFailing | Self::Rebuilding | Self::DiskLow | Self::MaintenanceFailing => "The disk",
            Self::Backlog => "The state is far behind",
            Self::BadSignatures | Self::FeedSilent | Self::FeedDown => "Webhooks are not arriving",
            Self::ForwardingBehind => "The backend is missing webhooks",
            Self::Unrecorded | Self::RetriedElsewhere => "Holds look wrong",
            Self::Halted => "Sending is halted",
            Self::Braked => "A batch stopped itself",
            Self::TemplatePaused => "A template is paused",
            Self::Clock
            | Self::CouldNotCheck
            | Self::Paused
            | Self::Redeliveries
            | Self::Restored
            | Self::DailyLimit
            | Self::SentAfterEnd
            | Self::BatchStalled => "Other waits",
            Self::AccountRestricted
            | Self::UtilityRestricted
            | Self::UtilityWarning
            | Self::TemplateRecategorised
            | Self::AccountUnreadable => "Meta has warned or restricted the account",
            Self::GatewayErrors | Self::RetryLoop | Self::CappedHeavily => "Your own sender is in trouble",
            Self::ReloadFailed => "A reload failed",
            Self::Other => "Runbook",
        }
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
        Self { kind, subject: String::new(), severity, what: what.into(), cure: cure.into(), account: None }
    }

    pub fn about(self, subject: impl ToString) -> Self {
        Self { subject: subject.to_string(), ..self }
    }

    /// Returns what is wrong, followed by the cure.
    pub fn with_cure(&self) -> String {
        format!("{} {}", self.what, self.cure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runbook_has_each_kind_under_the_heading_that_its_alert_names() {
        let runbook = include_str!("../../docs/runbook.md");
        for kind in ProblemKind::VARIANTS.iter().filter(|kind| **kind != ProblemKind::Other) {
            let (_, rest) = runbook.split_once(&format!("# {}", kind.runbook_heading())).unwrap();
            let section = rest.split("\n#").next().unwrap();
            assert!(section.contains(&format!("`{kind}`")), "{kind}");
        }
    }
}
