//! One URL that the service posts to, with the file that remembers how far it has got.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use url::Url;

use crate::{
    domain::types::NameHash,
    protocol::status::Forwarding,
    service::{
        error::StartError, journal_writer::JournalWriter, live_status::LiveStatus, settings::CurrentSettings,
        shutdown::Shutdown, state_access::StateReader,
    },
    store::folder::Folder,
    whatsapp::graph,
};

const POST_WITHIN: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// What the targets' tasks need of the service.
#[derive(Clone)]
pub struct OutboundContext {
    pub folder: Arc<Folder>,
    pub journal: JournalWriter,
    pub state: StateReader,
    pub settings: CurrentSettings,
    pub live: LiveStatus,
    pub shutdown: Shutdown,
}

/// What a target is sent.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TargetRole {
    /// Copies of webhooks.
    Forward,
    /// How each hold ended.
    Callback,
}

/// Names the file by a hash, since the URL may hold a secret.
pub fn cursor_file(role: TargetRole, url: &Url) -> String {
    format!("{role}-{}.json", NameHash::of(url.as_str()))
}

pub fn is_cursor_file(name: &str) -> bool {
    let parts = name.strip_suffix(".json").and_then(|stem| stem.split_once('-'));
    parts.is_some_and(|(role, url)| role.parse::<TargetRole>().is_ok() && url.parse::<NameHash>().is_ok())
}

/// One of the business's URLs, with its own HTTP client and cursor file.
pub struct PostTarget {
    pub context: OutboundContext,
    http: reqwest::Client,
    url: Url,
    file: String,
    /// The host and port. The rest of the URL may hold a secret.
    pub shown: String,
}

impl PostTarget {
    pub fn new(context: &OutboundContext, role: TargetRole, url: &Url) -> Result<Self, StartError> {
        let place = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let target = Self {
            context: context.clone(),
            http: graph::http_client(url).map_err(StartError::Settings)?,
            url: url.clone(),
            file: cursor_file(role, url),
            shown: match role {
                TargetRole::Forward => place.to_owned(),
                TargetRole::Callback => format!("{place} ({role})"),
            },
        };
        target.report(0, 0, None);
        Ok(target)
    }

    /// Returns the saved cursor. A new target starts at `fresh`, and gets nothing older.
    pub fn resume<C: Serialize + DeserializeOwned>(&self, fresh: C) -> Result<C, StartError> {
        if let Some(saved) = self.context.folder.load(&self.file) {
            return Ok(saved);
        }
        self.context.folder.save(&self.file, &fresh).map_err(StartError::SaveCursor)?;
        Ok(fresh)
    }

    pub fn save(&self, cursor: &impl Serialize) {
        _ = tokio::task::block_in_place(|| self.context.folder.save(&self.file, cursor));
    }

    pub fn report(&self, behind: u64, lag_seconds: i64, last_error: Option<String>) {
        let progress = Forwarding { target: self.shown.clone(), behind, lag_seconds, last_error };
        self.context.live.set_forwarding(&self.file, progress);
    }

    pub async fn post(
        &self,
        content_type: &str,
        signature: Option<(&str, &[u8])>,
        body: Bytes,
    ) -> Result<(), String> {
        let mut request = self
            .http
            .post(self.url.clone())
            .timeout(POST_WITHIN)
            .header("content-type", content_type)
            .body(body);
        if let Some((name, value)) = signature {
            request = request.header(name, value);
        }
        let status = request.send().await.map_err(graph::describe)?.status();
        if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}")) }
    }
}

/// Exponential backoff: returns the wait after this many failures in a row.
pub fn back_off(failures: u32) -> Duration {
    (Duration::from_millis(250) * 2u32.pow(failures.min(10))).min(LONGEST_WAIT)
}
