//! What a diagnosis can find. Each finding carries the figures that are its evidence.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Endpoint, Restriction, TemplateStatus},
    reports::summary::PeopleCounts,
    types::{Country, Time},
};

/// How much a finding matters. The most severe sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Danger,
    Warning,
    Good,
    Note,
}

/// One thing that a campaign's figures point to.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    AccountRestricted {
        failures: Vec<FailureCount>,
        in_force: Option<Restriction>,
    },
    QualityLimit(FailureCount),
    TemplateStopped {
        failures: Vec<FailureCount>,
        template: Option<StoppedTemplate>,
    },
    /// Meta holds messages back, or has dropped them, while it assesses their quality.
    Pacing {
        waiting: u64,
        dropped: Option<FailureCount>,
    },
    /// Too few people have an outcome for the cap rate to mean anything.
    SmallSample {
        known: u64,
    },
    /// Most people have no outcome yet.
    TooEarly {
        awaited: Proportion,
    },
    CapRate {
        level: CapLevel,
        capped: Proportion,
        excludes_us: bool,
    },
    /// These holds can have a retry, and nobody has decided on them.
    RetriesWaiting {
        holds: u64,
        due_now: u64,
        first_due: Time,
    },
    NonReaders(CapConcentration),
    OverMarketed(CapConcentration),
    /// The business sent to these people within 24 h of a cap.
    BlindRetries {
        people: u64,
        delivered: u64,
    },
    /// This many of the capped people have US numbers.
    UsNumbers(Proportion),
    DeadNumbers {
        undeliverable: Proportion,
        outnumber_caps: bool,
    },
    /// This is the commonest failure that has no finding of its own.
    OtherFailure(FailureCount),
    /// These templates read as utility, but go out as marketing.
    TransactionalText {
        templates: Vec<String>,
    },
    TestSends {
        phones: u64,
    },
    /// People were capped in countries that Meta says are exempt.
    ExemptCaps(Vec<(Country, u64)>),
    OneRoute(RouteInUse),
    BothRoutes {
        cloud_api: PeopleCounts,
        marketing_api: PeopleCounts,
        comparison: RouteComparison,
    },
}

impl Finding {
    pub fn severity(&self) -> Severity {
        match self {
            Self::AccountRestricted { .. }
            | Self::QualityLimit(_)
            | Self::TemplateStopped { .. }
            | Self::CapRate { level: CapLevel::High, .. }
            | Self::DeadNumbers { outnumber_caps: true, .. } => Severity::Danger,

            Self::UsNumbers(of_caps) if of_caps.part * 10 >= of_caps.whole => Severity::Warning,
            Self::Pacing { .. }
            | Self::CapRate { level: CapLevel::Raised, .. }
            | Self::RetriesWaiting { .. }
            | Self::NonReaders(_)
            | Self::OverMarketed(_)
            | Self::BlindRetries { .. }
            | Self::DeadNumbers { outnumber_caps: false, .. }
            | Self::OtherFailure(_)
            | Self::TransactionalText { .. } => Severity::Warning,

            Self::CapRate { level: CapLevel::Normal, .. } => Severity::Good,

            Self::SmallSample { .. }
            | Self::TooEarly { .. }
            | Self::UsNumbers(_)
            | Self::TestSends { .. }
            | Self::ExemptCaps(_)
            | Self::OneRoute(_)
            | Self::BothRoutes { .. } => Severity::Note,
        }
    }
}

/// Some people out of a larger number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proportion {
    pub part: u64,
    pub whole: u64,
}

/// How many people's messages failed with one code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FailureCount {
    pub code: u32,
    pub people: u64,
}

/// A template that Meta does not allow to be sent now.
#[derive(Clone, Debug, PartialEq)]
pub struct StoppedTemplate {
    pub name: String,
    pub status: TemplateStatus,
}

/// Where a cap rate stands against vendors' rules of thumb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapLevel {
    Normal,
    Raised,
    High,
}

/// The caps among one kind of person, against those among everyone else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CapConcentration {
    pub among_them: Proportion,
    /// This is `None` when nearly the whole list is of that kind.
    pub among_others: Option<Proportion>,
}

/// What is known of a campaign's route, when there are not two to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteInUse {
    CloudApi,
    MarketingApi {
        people: u64,
    },
    /// The sends name no route, but Meta billed them under the Marketing Messages API.
    OnlyBilled {
        people: u64,
    },
}

/// How the two routes compare on caps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteComparison {
    FewerCapsOn(Endpoint),
    TooFewToCompare,
    /// The difference could be chance.
    Alike,
}
