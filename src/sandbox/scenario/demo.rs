//! The demo's shop: yesterday's Diwali offer, this morning's order updates, and a campaign going out now.

use std::{ops::Range, sync::Arc, time::Duration};

use super::{
    PlayError, play,
    story::{Ending, Story, scatter},
    tell,
};
use crate::{
    domain::time::{HOUR, MINUTE, Time},
    sandbox::{catalogue::Edit, meta::Meta, refusal::UNDELIVERABLE},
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

pub fn stock(meta: &Meta) {
    let at_risk = "Hi {{1}}, your tea plan ends on {{2}}. Renew today and get 20% off your next three boxes!";
    meta.catalogue.lock().edit(Edit::plain("plan_renewal", "UTILITY", at_risk));
}

pub fn diwali(story: &mut Story) {
    let wave = story.wave("diwali_offer", 26 * HOUR);
    for n in 0..12_000 {
        let ending = match scatter(n, 120) {
            0..14 => Ending::CAPPED,
            14..21 => Ending::Failed(UNDELIVERABLE),
            _ => Ending::delivered(n),
        };
        story.send(&wave, n, ending);
        if ending == Ending::Read && n % 97 == 0 {
            story.reply(n, REPLIES[n as usize / 97 % REPLIES.len()], wave.start + 3 * HOUR + n as i64);
        }
    }
}

pub async fn play_past(meta: &Meta) -> Result<(), PlayError> {
    play(meta, "diwali").await?;
    let mut story = Story::new("order_updates", 50, meta.now());
    let wave = story.wave("order_shipped_offer", 2 * HOUR);
    for n in 0..40 {
        story.send(&wave, n, if n % 13 == 4 { Ending::CAPPED } else { Ending::delivered(n) });
    }
    tell(meta, story).await?;
    tell(meta, winter_teas(0..LIVE_HEAD_START, meta.now(), 2 * MINUTE)).await.map(drop)
}

/// Ends when the service stops answering.
pub async fn play_live(meta: Arc<Meta>) -> Result<(), PlayError> {
    for n in LIVE_HEAD_START.. {
        tokio::time::sleep(LIVE_PACE).await;
        tell(&meta, winter_teas(n..n + 1, meta.now(), 0)).await?;
    }
    Ok(())
}

fn winter_teas(people: Range<u64>, now: Time, seconds_ago: i64) -> Story {
    let mut story = Story::new("winter_teas", 100, now);
    story.serial = people.start;
    let wave = story.wave("winter_tea_sale", seconds_ago);
    for n in people {
        let ending = Ending::mixed(n, 9, 2);
        story.send(&wave, n, ending);
        if ending == Ending::Read && n % 17 == 0 {
            story.reply(n, "Which one is the least bitter?", now);
        }
    }
    story
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::fate::Fate;

    #[test]
    fn diwali_has_its_figures_and_any_fifty_retries_recover_alike() {
        let mut story = Story::new("diwali", 1, Time::from_seconds(1_797_757_200));
        diwali(&mut story);
        let count = |path, wanted: serde_json::Value| {
            story.statuses.iter().filter(|(_, status)| status.pointer(path) == Some(&wanted)).count()
        };
        assert_eq!(story.sends.len(), 12_000);
        assert_eq!(count("/status", "delivered".into()), 9_900);
        assert_eq!(count("/errors/0/code", 131049.into()), 1_400);
        assert_eq!(count("/errors/0/code", 131026.into()), 700);
        let recovered = |rows: &[(_, Fate)]| rows.iter().filter(|(_, fate)| *fate == Fate::Reads).count();
        assert_eq!(recovered(&story.fates), 900);
        assert!(story.fates.windows(50).all(|rows| (31..=33).contains(&recovered(rows))));
    }
}
