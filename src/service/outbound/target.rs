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

/// Returns a URL's host and port. The rest of it may hold a secret.
pub fn place(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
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
    pub shown: String,
}

impl PostTarget {
    /// `shown` is its name in the status and the metrics.
    pub fn new(
        context: &OutboundContext,
        role: TargetRole,
        url: &Url,
        shown: String,
    ) -> Result<Self, StartError> {
        let http = graph::http_client(url).map_err(StartError::Settings)?;
        Ok(Self { context: context.clone(), http, url: url.clone(), file: cursor_file(role, url), shown })
    }

    /// Returns each of `webhook.forward_to`. Those on one host are numbered from the second on.
    pub fn for_forwarding(context: &OutboundContext) -> Result<Vec<Self>, StartError> {
        let settings = context.settings.get();
        let urls = settings.config.webhook.as_ref().map_or(&[][..], |webhook| &webhook.forward_to);
        let target = |(index, url): (usize, &Url)| {
            let shown = match urls[..index].iter().filter(|other| place(other) == place(url)).count() {
                0 => place(url).to_owned(),
                earlier => format!("{}#{}", place(url), earlier + 1),
            };
            Self::new(context, TargetRole::Forward, url, shown)
        };
        urls.iter().enumerate().map(target).collect()
    }

    /// Returns whether this is its URL, or the name that the status shows.
    pub fn is_named(&self, name: &str) -> bool {
        self.shown == name || Url::parse(name).is_ok_and(|url| url == self.url)
    }

    /// Returns the saved cursor. A new target starts at `fresh`, and gets nothing older.
    pub fn resume<C: Serialize + DeserializeOwned>(&self, fresh: C) -> Result<C, StartError> {
        self.report(0, 0, None);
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
