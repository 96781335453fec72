//! The demo's business: earlier festivals, yesterday's Diwali offer, this morning's order updates, and a campaign going out now.

use std::{ops::Range, sync::Arc, time::Duration};

use super::{
    PlayError,
    builder::{MessageOutcome, ScenarioBuilder, name_of, scatter},
    play, post_to_service,
};
use crate::{
    domain::types::{DAY, HOUR, MINUTE, Time},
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
const LIVE_REPLIES: [&str; 11] = [
    "Which one is the least bitter?",
    "Kya masala chai bhi offer mein hai?",
    "Can I mix two different tins?",
    "Loved the last box, thank you!",
    "How long does delivery to Kochi take?",
    "Cash on delivery milega kya?",
    "Is there a decaf one?",
    "Ordered! Please pack it as a gift",
    "Do you have a shop in Pune?",
    "What size are the tins?",
    "Does the van stop in Nashik?",
];
/// Holdover cannot tell whether this asks for no more messages, so a person must read it.
const POSSIBLE_STOP: &str = "Too many messages from you this week";
/// The campaigns before Diwali: each one's name, age in days, audience, and caps in a hundred.
const EARLIER: [(&str, i64, u64, u64); 2] = [("navratri", 20, 900, 7), ("dussehra", 11, 1200, 9)];
/// How many people the live campaign has reached in each of the last hours, up to the present.
const LIVE_SO_FAR: [u64; 5] = [120, 330, 450, 260, 150];
const LIVE_PACE: Duration = Duration::from_millis(900);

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
    for (block, (name, days_ago, audience, capped)) in (60..).zip(EARLIER) {
        let mut scenario = ScenarioBuilder::new(name, block, meta.now());
        let mut wave = scenario.wave("flash_sale", days_ago * DAY);
        wave.offer_end = wave.start + 3 * DAY;
        for n in 0..audience {
            scenario.send(&wave, n, MessageOutcome::mixed(n, capped, 4));
        }
        post_to_service(meta, scenario).await?;
    }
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
    let mut first = 0;
    for (hours_ago, people) in (0..LIVE_SO_FAR.len() as i64).rev().zip(LIVE_SO_FAR) {
        let scenario = winter_teas(first..first + people, meta.now(), hours_ago * HOUR + 5 * MINUTE);
        post_to_service(meta, scenario).await?;
        first += people;
    }
    Ok(())
}

/// Keeps a campaign going until the service stops answering.
pub async fn play_live(meta: Arc<FakeMeta>) -> Result<(), PlayError> {
    for n in LIVE_SO_FAR.iter().sum().. {
        tokio::time::sleep(LIVE_PACE).await;
        post_to_service(&meta, winter_teas(n..n + 1, meta.now(), 0)).await?;
    }
    Ok(())
}

fn winter_teas(people: Range<u64>, now: Time, seconds_ago: i64) -> ScenarioBuilder {
    let mut scenario = ScenarioBuilder::new("winter_teas", 100, now);
    scenario.serial = people.start;
    let wave = scenario.wave("winter_tea_sale", seconds_ago);
    let first_capped = (0..).find(|n| MessageOutcome::mixed(*n, 9, 2) == MessageOutcome::CAPPED);
    for (place, n) in (0..).zip(people) {
        let outcome = MessageOutcome::mixed(n, 9, 2);
        scenario.send(&wave, n, outcome);
        let replies_at = now.min(wave.start + MINUTE + place);
        if Some(n) == first_capped {
            scenario.reply(n, POSSIBLE_STOP, replies_at);
        } else if outcome == MessageOutcome::Read && n % 7 == 0 {
            scenario.reply(n, LIVE_REPLIES[n as usize / 7 % LIVE_REPLIES.len()], replies_at);
        }
    }
    scenario
}

/// Writes the report that a provider's dashboard would give on a send of 26 hours ago.
pub fn provider_report(now: Time) -> String {
    let scenario = ScenarioBuilder::new("loyalty_club", 70, now);
    let sent_at = now - 26 * HOUR;
    let mut report = "Phone,Name,Status,Error code,Time\n".to_owned();
    for n in 0..400 {
        let outcome = match MessageOutcome::mixed(n, 10, 3) {
            MessageOutcome::Read => "read,".to_owned(),
            MessageOutcome::Unread | MessageOutcome::NoStatus => "delivered,".to_owned(),
            MessageOutcome::Failed(code) => format!("failed,{code}"),
        };
        report += &format!("{},{},{outcome},{sent_at}\n", scenario.person(n), name_of(n));
    }
    report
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
