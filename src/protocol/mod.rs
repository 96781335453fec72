//! What the console and the commands say to the service over its Unix socket.
//!
//! Each frame is a 4-byte length and JSON. A client opens with [`Hello`] and gets [`Welcome`];
//! then each [`Request`] gets one `Result<ServiceReply, Fault>`.

pub mod audience;
pub mod client;
pub mod decide;
pub mod feed;
pub mod filter;
pub mod frame;
pub mod holds;
pub mod imports;
pub mod intake;
pub mod problem;
pub mod report;
pub mod status;
pub mod storage;
pub mod templates;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::domain::types::{ImportId, Zone};

/// Changes only when an older peer could misread a message; added fields have defaults.
pub const VERSION: u32 = 1;
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A longer note is cut.
pub const LONGEST_NOTE: usize = 500;

/// A client's first frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub release: String,
    /// Who is at the keyboard of a shared login. Recorded beside the Unix user, never in its place.
    pub name: Option<String>,
    /// The reason for whatever is decided over this connection.
    #[serde(default)]
    pub note: Option<String>,
}

/// The service's answer to a [`Hello`] that it accepts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub release: String,
    pub user: String,
    pub role: Role,
    /// Names the environment in the console's header, such as `DEMO`.
    pub label: String,
    pub timezone: Zone,
    pub currency: String,
}

/// What a client may do. An operator may do everything that a viewer may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Viewer,
    Operator,
}

/// Why a request got no reply. The message names the cause and the cure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// A rule, a role or Meta said no, or the work failed. Exit code 1.
    #[error("{0}")]
    Refused(String),
    /// It may have taken effect, or surely will, but what came of it cannot be told. Exit code 1.
    #[error("{0}")]
    Unsure(String),
    /// The request itself is wrong. Exit code 2.
    #[error("{0}")]
    Invalid(String),
    /// There is no service to ask, or the link broke. Exit code 3.
    #[error("{0}")]
    Unreachable(String),
}

impl Fault {
    /// The fault of a request that is in the journal, but has not been applied yet.
    pub fn pending() -> Self {
        Self::Unsure(
            "it is recorded, and takes effect once the state has caught up; see `holdover status`".into(),
        )
    }

    /// The fault of a reply that is not of the type that its request has.
    pub fn mismatch() -> Self {
        Self::Unreachable("the service answered another question; run the same release as it".into())
    }
}

/// A request, tied to the type of its reply.
pub trait Call: Into<Request> {
    type Reply: Serialize + DeserializeOwned;

    fn unwrap(reply: ServiceReply) -> Option<Self::Reply>;
}

/// Declares the calls. Each has a row: its request, its reply, and the role that may make it.
macro_rules! calls {
    ($($module:ident::$call:ident -> $reply:ty, $role:ident;)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Request {
            $($call(Box<$module::$call>),)*
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum ServiceReply {
            $($call(Box<$reply>),)*
        }

        impl Request {
            pub fn role(&self) -> Role {
                match self {
                    $(Self::$call(_) => Role::$role,)*
                }
            }
        }

        $(
            impl From<$module::$call> for Request {
                fn from(call: $module::$call) -> Self {
                    Self::$call(Box::new(call))
                }
            }

            impl Call for $module::$call {
                type Reply = $reply;

                fn unwrap(reply: ServiceReply) -> Option<$reply> {
                    if let ServiceReply::$call(reply) = reply { Some(*reply) } else { None }
                }
            }
        )*
    };
}

calls! {
    status::GetStatus -> status::Status, Viewer;
    status::Watch -> status::Status, Viewer;
    status::GetAccounts -> status::AccountList, Viewer;
    feed::ReadFeed -> feed::FeedPage, Viewer;
    feed::GetRawEvent -> feed::RawEvent, Viewer;
    feed::ReadAudit -> Vec<feed::AuditRow>, Viewer;
    holds::ListHolds -> holds::HoldPage, Viewer;
    holds::ListHeldCampaigns -> Vec<holds::HeldCampaign>, Viewer;
    holds::ListDueHours -> Vec<holds::DueHour>, Viewer;
    holds::GetHold -> holds::HoldDetail, Viewer;
    holds::GetPerson -> holds::PersonDetail, Viewer;
    holds::ListBatches -> Vec<holds::BatchRow>, Viewer;
    decide::GetPreview -> decide::Preview, Viewer;
    decide::Commit -> decide::CommitOutcome, Operator;
    decide::GetRetryFile -> decide::RetryFile, Operator;
    decide::Pause -> (), Operator;
    decide::Resume -> Vec<String>, Operator;
    decide::PauseOnly -> (), Operator;
    decide::ResumeOnly -> Vec<String>, Operator;
    status::Reload -> (), Operator;
    feed::ReplayWebhooks -> feed::ReplayedWebhooks, Operator;
    templates::ListTemplates -> templates::TemplateList, Viewer;
    templates::OpenWorkbench -> templates::Workbench, Viewer;
    templates::SaveDraft -> (), Operator;
    templates::SubmitTemplate -> templates::TemplateRow, Operator;
    imports::InspectImport -> imports::Inspection, Viewer;
    imports::BeginImport -> ImportId, Operator;
    imports::FinishImport -> imports::ImportResult, Operator;
    imports::ListImports -> Vec<imports::ImportRow>, Viewer;
    imports::PreviewUndo -> imports::UndoPreview, Viewer;
    imports::UndoImport -> (), Operator;

    intake::ImportReport -> intake::Imported, Operator;
    intake::ImportSends -> intake::Imported, Operator;
    intake::ImportWebhooks -> intake::Imported, Operator;
    intake::SetCampaign -> (), Operator;
    intake::MoveCampaign -> (), Operator;
    intake::Suppress -> u64, Operator;
    intake::SettleConsent -> u64, Operator;
    intake::ListSuppressed -> intake::SuppressedPage, Viewer;
    report::ListCampaigns -> report::Overview, Viewer;
    report::GetReport -> report::Report, Viewer;
    report::CountPeople -> report::DistinctPeople, Viewer;
    report::GetRecovery -> report::Recovery, Viewer;
    intake::ImportOrders -> intake::Imported, Operator;
    storage::Verify -> storage::Verified, Operator;
    storage::Forget -> storage::Forgotten, Operator;
    audience::ReadCohort -> audience::CohortPage, Viewer;
    audience::Preflight -> audience::PreflightPage, Viewer;
}
