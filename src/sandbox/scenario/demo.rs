//! The demo's business: yesterday's Diwali offer, this morning's order updates, and a campaign going out now.

use std::{ops::Range, sync::Arc, time::Duration};

use super::{
    PlayError,
    builder::{MessageOutcome, ScenarioBuilder, scatter},
    play, post_to_service,
};
use crate::{
    domain::types::{HOUR, MINUTE, Time},
    sandbox::{api_error::UNDELIVERABLE, catalogue::TemplateEdit, fake_meta::FakeMeta},
};

const REPLIES: [&str; 6] = [
    "Is the Darjeeling first flush included?",
    "Do you deliver to Nagpur?",
    "धन्यवाद! शुभ दीपावली",
    "Can I get it gift wrapped?",
    "Just ordered two tins, thank you",
    "STOP",
];
const LIVE_PACE: Duration = Duration::from_millis(900);
const LIVE_HEAD_START: u64 = 150;

/// Adds a utility template that reads as marketing, for the Templates screen to warn about.
pub fn stock(meta: &FakeMeta) {
    let at_risk = "Hi {{1}}, your tea plan ends on {{2}}. Renew today and get 20% off your next three boxes!";
    meta.catalogue.lock().edit(TemplateEdit::plain("plan_renewal", "UTILITY", at_risk));
}

pub fn diwali(scenario: &mut ScenarioBuilder) {
    let wave = scenario.wave("diwali_offer", 26 * HOUR);
    for n in 0..12_000 {
        let outcome = match scatter(n, 120) {
            0..14 => MessageOutcome::CAPPED,
            14..21 => MessageOutcome::Failed(UNDELIVERABLE),
            _ => MessageOutcome::delivered(n),
        };
        scenario.send(&wave, n, outcome);
        if outcome == MessageOutcome::Read && n % 97 == 0 {
            scenario.reply(n, REPLIES[n as usize / 97 % REPLIES.len()], wave.start + 3 * HOUR + n as i64);
        }
    }
}

/// Plays everything that happened before the demo starts.
pub async fn play_past(meta: &FakeMeta) -> Result<(), PlayError> {
    play(meta, "diwali").await?;
    let mut scenario = ScenarioBuilder::new("order_updates", 50, meta.now());
    let wave = scenario.wave("order_shipped_offer", 2 * HOUR);
    for n in 0..40 {
        scenario.send(
            &wave,
            n,
            if n % 13 == 4 { MessageOutcome::CAPPED } else { MessageOutcome::delivered(n) },
        );
    }
    post_to_service(meta, scenario).await?;
    post_to_service(meta, winter_teas(0..LIVE_HEAD_START, meta.now(), 2 * MINUTE)).await?;
    Ok(())
}

/// Keeps a campaign going until the service stops answering.
pub async fn play_live(meta: Arc<FakeMeta>) -> Result<(), PlayError> {
    for n in LIVE_HEAD_START.. {
        tokio::time::sleep(LIVE_PACE).await;
        post_to_service(&meta, winter_teas(n..n + 1, meta.now(), 0)).await?;
    }
    Ok(())
}

fn winter_teas(people: Range<u64>, now: Time, seconds_ago: i64) -> ScenarioBuilder {
    let mut scenario = ScenarioBuilder::new("winter_teas", 100, now);
    scenario.serial = people.start;
    let wave = scenario.wave("winter_tea_sale", seconds_ago);
    for n in people {
        let outcome = MessageOutcome::mixed(n, 9, 2);
        scenario.send(&wave, n, outcome);
        if outcome == MessageOutcome::Read && n % 17 == 0 {
            scenario.reply(n, "Which one is the least bitter?", now);
        }
    }
    scenario
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::outcomes::Behaviour;

    #[test]
    fn diwali_has_its_figures_and_any_fifty_retries_recover_alike() {
        let mut scenario = ScenarioBuilder::new("diwali", 1, Time::from_seconds(1_797_757_200));
        diwali(&mut scenario);
        let count = |path, wanted: serde_json::Value| {
            scenario.statuses.iter().filter(|(_, status)| status.pointer(path) == Some(&wanted)).count()
        };
        assert_eq!(scenario.sends.len(), 12_000);
        assert_eq!(count("/status", "delivered".into()), 9_900);
        assert_eq!(count("/errors/0/code", 131049.into()), 1_400);
        assert_eq!(count("/errors/0/code", 131026.into()), 700);
        let recovered = |rows: &[(_, Behaviour)]| {
            rows.iter().filter(|(_, behaviour)| *behaviour == Behaviour::Reads).count()
        };
        assert_eq!(recovered(&scenario.behaviours), 900);
        assert!(scenario.behaviours.windows(50).all(|rows| (31..=33).contains(&recovered(rows))));
    }
}
