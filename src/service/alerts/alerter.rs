//! The task that looks at the service for each channel, and posts what has changed.

use std::{sync::Arc, time::Duration};

use strum::VariantArray;
use tokio::task::{JoinSet, block_in_place};
use tracing::warn;

use super::{
    channel::Channel,
    conditions, slack,
    tracker::{AlertChange, AlertTracker, Condition, Observation},
};
use crate::{
    domain::{
        reports::CampaignTotals,
        rules::standing::{self, Allowance},
        types::CampaignId,
    },
    protocol::problem::ProblemKind,
    service::{
        clock::now, live_status::LiveStatus, settings::CurrentSettings, shutdown::Shutdown,
        state_access::StateReader, views::status::StatusReporter,
    },
    store::folder::Folder,
    wording::reports::Overview,
};

const LOOK_EVERY: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_IN_A_POST: usize = 15;

/// The worker that posts alerts.
#[derive(Clone)]
pub struct Alerter {
    pub folder: Arc<Folder>,
    pub state: StateReader,
    /// The last record of the previous run. Until the state has reached it, the state is out of date.
    pub inherited: u64,
    pub settings: CurrentSettings,
    pub status: StatusReporter,
    pub live: LiveStatus,
    pub shutdown: Shutdown,
}

/// The cap rate's condition as of one revision. It is cached because it reads every campaign.
#[derive(Default)]
struct CachedCapRate {
    revision: u64,
    condition: Option<Condition>,
}

impl Alerter {
    /// Starts a task for each channel.
    pub fn start(&self, tasks: &mut JoinSet<()>) {
        for &channel in Channel::VARIANTS {
            tasks.spawn(self.clone().watch(channel));
        }
    }

    async fn watch(self, channel: Channel) {
        let file = format!("alerts-{}.json", channel.name());
        let mut tracker: AlertTracker = self.folder.load(&file).unwrap_or_default();
        let mut cap_rate = CachedCapRate::default();
        let mut wait = LOOK_EVERY;
        while self.shutdown.sleep(wait).await {
            // A reload may have added or changed the URL.
            let settings = self.settings.get();
            let Some(url) = channel.url(&settings.config.alerts) else { continue };
            let observation = block_in_place(|| self.observe(channel, &mut cap_rate));
            let mut changes = tracker.observe(&observation, now());
            changes.truncate(MOST_IN_A_POST);
            if changes.is_empty() {
                wait = LOOK_EVERY;
                continue;
            }
            if let Err(why) =
                slack::post(url, &settings.config.label, changes.iter().map(AlertChange::text)).await
            {
                warn!(channel = channel.name(), "cannot post an alert, and will try again: {why}");
                self.live.count_alert_failure();
                wait = (wait * 2).min(LONGEST_WAIT);
                continue;
            }
            for change in changes {
                tracker.mark_posted(change);
            }
            // On a full disk the tracker lives on in memory, and a restart repeats the alert.
            _ = block_in_place(|| self.folder.save(&file, &tracker));
            wait = LOOK_EVERY;
        }
    }

    fn observe(&self, channel: Channel, cap_rate: &mut CachedCapRate) -> Observation {
        let revision = self.state.committed();
        let complete = self.state.is_ready() && revision >= self.inherited;
        let conditions = match channel {
            Channel::OnCall => conditions::for_on_call(&self.status.now().problems),
            Channel::Managers if complete => self.for_managers(revision, cap_rate),
            Channel::Managers => Vec::new(),
        };
        Observation { conditions, complete }
    }

    fn for_managers(&self, revision: u64, cap_rate: &mut CachedCapRate) -> Vec<Condition> {
        let settings = self.settings.get();
        if cap_rate.revision != revision
            && let Ok(overview) =
                self.state.read_stale(|db| Overview::from(CampaignTotals::read_all(db, &settings.rates)))
        {
            *cap_rate = CachedCapRate { revision, condition: conditions::cap_rate(&overview) };
        }
        let now = self.status.clock.read().now;
        let mut campaigns = self.state.holds().campaigns(now);
        let mut conditions = Vec::new();
        _ = self.state.read_stale(|db| {
            for (id, batch) in standing::in_force(db, now) {
                conditions.extend(conditions::for_standing(db, id, &batch));
                // Nobody is asked to decide what a standing approval is deciding.
                if !Allowance::of(db, id, &batch).has_run_out(&batch) {
                    campaigns.retain(|held| !batch.campaigns.contains(&CampaignId::of(&held.campaign)));
                }
            }
        });
        conditions.extend(conditions::for_managers(&campaigns, &settings.config.policy, now));
        // Only a campaign's managers can stop it while it is going out.
        let mut problems = self.status.now().problems;
        problems.retain(|problem| problem.kind == ProblemKind::CappedHeavily);
        conditions.extend(conditions::for_on_call(&problems));
        if let Some(condition) = &cap_rate.condition {
            conditions.push(condition.clone());
        }
        conditions
    }
}
