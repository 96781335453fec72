//! Posting to the business's own URLs: copies of webhooks, and how each hold ended.
//!
//! Each target has a task and a cursor file of its own, so a dead one delays nothing else. Delivery
//! is at least once: what was posted since the cursor was last saved is posted again after a crash.

mod callback;
mod forward;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use tokio::task::JoinSet;
use url::Url;

use super::core::Core;
use crate::{domain::ids::Name, protocol::status::Forwarding, whatsapp::graph};

const POST_WITHIN: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub fn start(core: &Arc<Core>, tasks: &mut JoinSet<()>) -> Result<(), String> {
    let settings = core.settings();
    for url in settings.config.webhook.iter().flat_map(|webhook| &webhook.forward_to) {
        let target = Target::new(core, "forward", url)?;
        let cursor = target.resume(forward::Cursor::after(core.journal.acknowledged()))?;
        tasks.spawn(forward::run(target, cursor));
    }
    if let Some(callback) = &settings.config.callback {
        let target = Target::new(core, "callback", &callback.url)?;
        let cursor = target.resume(callback::after(core.journal.acknowledged()))?;
        tasks.spawn(callback::run(target, cursor));
    }
    Ok(())
}

/// The first record that some forward target has yet to get.
pub fn first_owed(core: &Core) -> Option<u64> {
    let settings = core.settings();
    let targets = settings.config.webhook.iter().flat_map(|webhook| &webhook.forward_to);
    let saved = |url| core.folder.load::<forward::Cursor>(&cursor_file("forward", url));
    targets.map(|url| saved(url).map_or(0, |cursor| cursor.first_owed())).min()
}

/// Named by a hash, since the URL may hold a secret.
fn cursor_file(role: &str, url: &Url) -> String {
    format!("{role}-{}.json", Name::of(url.as_str()))
}

pub fn is_cursor_file(name: &str) -> bool {
    let parts = name.strip_suffix(".json").and_then(|stem| stem.split_once('-'));
    parts.is_some_and(|(role, url)| ["forward", "callback"].contains(&role) && url.parse::<Name>().is_ok())
}

struct Target {
    core: Arc<Core>,
    http: reqwest::Client,
    url: Url,
    file: String,
    shown: String,
}

impl Target {
    fn new(core: &Arc<Core>, role: &str, url: &Url) -> Result<Self, String> {
        let place = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let target = Self {
            core: core.clone(),
            http: graph::http_client(url)?,
            url: url.clone(),
            file: cursor_file(role, url),
            shown: if role == "forward" { place.to_owned() } else { format!("{place} ({role})") },
        };
        target.report(0, 0, None);
        Ok(target)
    }

    /// The saved cursor. A new target starts at `fresh`, and gets nothing older.
    fn resume<C: Serialize + DeserializeOwned>(&self, fresh: C) -> Result<C, String> {
        match self.core.folder.load(&self.file) {
            Some(saved) => Ok(saved),
            None => self
                .core
                .folder
                .save(&self.file, &fresh)
                .map(|()| fresh)
                .map_err(|error| format!("cannot write to data_dir: {error}")),
        }
    }

    fn save(&self, cursor: &impl Serialize) {
        _ = tokio::task::block_in_place(|| self.core.folder.save(&self.file, cursor));
    }

    fn report(&self, behind: u64, lag_seconds: i64, last_error: Option<String>) {
        let standing = Forwarding { target: self.shown.clone(), behind, lag_seconds, last_error };
        self.core.live.forwarding.lock().insert(self.file.clone(), standing);
    }

    async fn post(
        &self,
        content_type: &str,
        signature: Option<(&str, &[u8])>,
        body: Bytes,
    ) -> Result<(), String> {
        let request = self
            .http
            .post(self.url.clone())
            .timeout(POST_WITHIN)
            .header("content-type", content_type)
            .body(body);
        let answer = signature
            .into_iter()
            .fold(request, |request, (name, value)| request.header(name, value))
            .send()
            .await;
        let status = answer.map_err(graph::describe)?.status();
        if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}")) }
    }
}

/// The wait after this many failures in a row.
fn back_off(failures: u32) -> Duration {
    (Duration::from_millis(250) * 2u32.pow(failures.min(10))).min(LONGEST_WAIT)
}
