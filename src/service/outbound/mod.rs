//! Posting to the business's own URLs: copies of webhooks, and how each hold ended.
//!
//! Each target has a task and a cursor file of its own, so a dead one delays nothing else. Delivery
//! is at least once: what was posted since the cursor was last saved is posted again after a crash.

mod callback;
mod forward;
pub mod replay;
mod target;

use tokio::task::JoinSet;

pub use self::target::{OutboundContext, is_cursor_file};
use self::target::{PostTarget, TargetRole, cursor_file};
use super::error::StartError;
use crate::{config::Config, store::folder::Folder};

/// Starts a task for each configured target.
pub fn start(context: &OutboundContext, tasks: &mut JoinSet<()>) -> Result<(), StartError> {
    let settings = context.settings.get();
    for target in PostTarget::for_forwarding(context)? {
        let cursor = target.resume(forward::ForwardCursor::after(context.journal.acknowledged()))?;
        tasks.spawn(forward::run(target, cursor));
    }
    if let Some(callback) = &settings.config.callback {
        let shown = format!("{} (callback)", target::place(&callback.url));
        let target = PostTarget::new(context, TargetRole::Callback, &callback.url, shown)?;
        let cursor = target.resume(callback::after(context.journal.acknowledged()))?;
        tasks.spawn(callback::run(target, cursor));
    }
    Ok(())
}

/// Returns the first record that some forward target has yet to get.
pub fn first_owed(folder: &Folder, config: &Config) -> Option<u64> {
    let targets = config.webhook.iter().flat_map(|webhook| &webhook.forward_to);
    let saved = |url| folder.load::<forward::ForwardCursor>(&cursor_file(TargetRole::Forward, url));
    targets.map(|url| saved(url).map_or(0, |cursor| cursor.first_owed())).min()
}
