//! Tells people what needs them, through Slack-compatible URLs: once, and again when it clears.
//!
//! Each channel has its own task and file. A post is noted after it is answered, so a crash
//! between the two repeats an alert and never loses one.

mod conditions;
mod slack;
mod tracker;

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use secrecy::SecretString;
pub use slack::post;
use tokio::{
    task::{JoinSet, block_in_place},
    time::sleep,
};
use tracing::warn;
use tracker::{AlertChange, AlertTracker, Condition, Observation};

use super::{
    core::{Core, StoreStatus, now},
    views::status,
};
use crate::{config::Alerts, domain::report::Overview};

const LOOK_EVERY: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_IN_A_POST: usize = 15;

#[derive(Clone, Copy)]
pub enum Channel {
    OnCall,
    Managers,
}

impl Channel {
    pub const ALL: [Self; 2] = [Self::OnCall, Self::Managers];

    pub fn name(self) -> &'static str {
        match self {
            Self::OnCall => "on_call",
            Self::Managers => "managers",
        }
    }

    pub fn url(self, alerts: &Alerts) -> Option<&SecretString> {
        match self {
            Self::OnCall => alerts.on_call_url.as_ref(),
            Self::Managers => alerts.managers_url.as_ref(),
        }
    }

    /// `trend` keeps the cap rate's condition with the revision that it was read at, as it reads every campaign.
    fn look(self, core: &Core, trend: &mut (u64, Option<Condition>)) -> Observation {
        let revision = *core.committed.borrow();
        let complete = matches!(*core.state.read(), StoreStatus::Open(_))
            && core.live.rebuilding.lock().is_none()
            && revision >= core.inherited;
        let conditions = match self {
            Self::OnCall => conditions::for_on_call(&status::now(core).problems),
            Self::Managers if !complete => Vec::new(),
            Self::Managers => {
                let settings = core.settings();
                if trend.0 != revision
                    && let Ok(overview) = core.read_stale(|book| Overview::read(book, &settings.rates))
                {
                    *trend = (revision, conditions::cap_rate(&overview));
                }
                let campaigns = core.hold_index.read().campaigns(now());
                let holds = conditions::for_managers(&campaigns, &settings.config.policy, now());
                holds.into_iter().chain(trend.1.clone()).collect()
            }
        };
        Observation { conditions, complete }
    }
}

pub fn start(core: &Arc<Core>, tasks: &mut JoinSet<()>) {
    for channel in Channel::ALL {
        let core = core.clone();
        tasks.spawn(async move { watch(&core, channel).await });
    }
}

async fn watch(core: &Core, channel: Channel) {
    let file = format!("alerts-{}.json", channel.name());
    let mut tracker: AlertTracker = core.folder.load(&file).unwrap_or_default();
    let (mut wait, mut trend) = (LOOK_EVERY, (0, None));
    while tokio::select! { () = sleep(wait) => true, () = core.stopped() => false } {
        // Read each time, since a reload may add or change the URL.
        let settings = core.settings();
        let Some(url) = channel.url(&settings.config.alerts) else { continue };
        let mut news = tracker.observe(&block_in_place(|| channel.look(core, &mut trend)), now());
        news.truncate(MOST_IN_A_POST);
        if news.is_empty() {
            wait = LOOK_EVERY;
        } else if let Err(why) = post(url, &settings.config.label, news.iter().map(AlertChange::text)).await {
            warn!(channel = channel.name(), "cannot post an alert, and will try again: {why}");
            core.live.alert_failures.fetch_add(1, Ordering::Relaxed);
            wait = (wait * 2).min(LONGEST_WAIT);
        } else {
            news.into_iter().for_each(|news| tracker.mark_posted(news));
            // On a full disk the tracker lives on in memory, and a restart repeats the alert.
            _ = block_in_place(|| core.folder.save(&file, &tracker));
            wait = LOOK_EVERY;
        }
    }
}
