//! Made-up campaigns, played into a running service through its own routes.

mod builder;
pub mod demo;
mod diagnoses;
pub mod incidents;
mod recovery;

use std::time::{Duration, Instant};

use reqwest::{RequestBuilder, StatusCode};

use super::{NUMBERS, events, fake_meta::FakeMeta};
use crate::{sandbox::populations::Population, text::safe};
use builder::ScenarioBuilder;

/// Meta puts at most this many updates in a post.
const BATCH: usize = 1000;
const PATIENCE: Duration = Duration::from_secs(60);
const AGAIN_AFTER: Duration = Duration::from_millis(200);

/// A named campaign, and the function that writes it.
pub struct Scenario {
    pub name: &'static str,
    pub about: &'static str,
    write: fn(&mut ScenarioBuilder),
}

const fn scenario(name: &'static str, write: fn(&mut ScenarioBuilder), about: &'static str) -> Scenario {
    Scenario { name, about, write }
}

pub const ALL: [Scenario; 20] = [
    scenario(
        "diwali",
        demo::diwali,
        "Yesterday's offer to 12,000: 1,400 are capped, and a retry recovers 900, a made-up figure",
    ),
    scenario("healthy", diagnoses::healthy, "Few caps and no other trouble"),
    scenario("stale_list", diagnoses::stale_list, "Over a quarter of the list is capped"),
    scenario("non_readers", diagnoses::non_readers, "Caps sit among people who left earlier messages unread"),
    scenario(
        "over_marketed",
        diagnoses::over_marketed,
        "Caps sit among people already marketed to this week",
    ),
    scenario("us_numbers", diagnoses::us_numbers, "Most caps are US numbers"),
    scenario("blind_retries", diagnoses::blind_retries, "The sender retries capped people within hours"),
    scenario("dead_numbers", diagnoses::dead_numbers, "A quarter of the list is undeliverable"),
    scenario("paused_template", diagnoses::paused_template, "The template is paused halfway through"),
    scenario("pacing", diagnoses::pacing, "Meta's pacing holds back and drops part of the send"),
    scenario("quality_limit", diagnoses::quality_limit, "The number hits a quality limit (131048)"),
    scenario(
        "account_restriction",
        diagnoses::account_restriction,
        "The account is restricted halfway through",
    ),
    scenario("transactional_text", diagnoses::transactional_text, "A delivery notice goes out as marketing"),
    scenario("test_sends", diagnoses::test_sends, "One phone gets the same message again and again"),
    scenario(
        "both_routes",
        diagnoses::both_routes,
        "Half goes by the Marketing Messages API, and does better",
    ),
    scenario("tiny_sample", diagnoses::tiny_sample, "Too few people to conclude anything"),
    scenario(
        "as_expected",
        |it| recovery::write(it, Population::AsExpected),
        "3,000 due holds; readers recover best",
    ),
    scenario(
        "nothing_predicts",
        |it| recovery::write(it, Population::NothingPredicts),
        "3,000 due holds; all recover alike",
    ),
    scenario(
        "contrary",
        |it| recovery::write(it, Population::Contrary),
        "3,000 due holds; readers recover worst",
    ),
    scenario(
        "by_country",
        |it| recovery::write(it, Population::ByCountry),
        "3,000 due holds; one country recovers best",
    ),
];

/// Why a scenario could not be played.
#[derive(Debug, thiserror::Error)]
pub enum PlayError {
    #[error("there is no scenario named {0:?}; GET /sandbox/scenarios lists them")]
    Unknown(String),
    #[error("a scenario needs the service's addresses; start the sandbox with --webhook and --gateway")]
    NoServiceUrls,
    #[error("cannot reach the service: {0}. Start it, or check --webhook and --gateway")]
    Unreachable(#[from] reqwest::Error),
    #[error("{url} answered {status} ({said}); check that the sandbox and the service have the same secrets")]
    Refused { url: String, status: StatusCode, said: String },
}

/// Returns the number of sends, once the service has acknowledged everything.
/// Message ids are fixed, so playing a scenario again adds no messages.
pub async fn play(meta: &FakeMeta, name: &str) -> Result<usize, PlayError> {
    let index = ALL
        .iter()
        .position(|scenario| scenario.name == name)
        .ok_or_else(|| PlayError::Unknown(name.into()))?;
    let mut scenario = ScenarioBuilder::new(ALL[index].name, index as u64 + 1, meta.now());
    (ALL[index].write)(&mut scenario);
    post_to_service(meta, scenario).await
}

async fn post_to_service(meta: &FakeMeta, scenario: ScenarioBuilder) -> Result<usize, PlayError> {
    let settings = meta.settings.lock().clone();
    let (webhook, gateway) =
        settings.webhook_url.zip(settings.gateway_url).ok_or(PlayError::NoServiceUrls)?;
    let ScenarioBuilder { sends, mut statuses, mut webhooks, behaviours, edits, now, .. } = scenario;
    for (person, behaviour) in behaviours {
        meta.people.lock().set(&person, behaviour);
    }
    for edit in edits {
        webhooks.extend(meta.catalogue.lock().edit(edit).webhooks(now));
    }
    let sends_url = format!("{}/sends", gateway.as_str().trim_end_matches('/'));
    for batch in sends.chunks(BATCH) {
        expect_200(meta.webhook_sender.client.post(&sends_url).bearer_auth(&meta.gateway_token).json(batch))
            .await?;
    }
    statuses.sort_by_key(|(at, _)| *at);
    let batches = statuses
        .chunks(BATCH)
        .map(|batch| events::statuses(NUMBERS[0], batch.iter().map(|(_, status)| status.clone()).collect()));
    for body in batches.chain(webhooks) {
        expect_200(meta.webhook_sender.signed(&webhook, body.to_string().into())).await?;
    }
    Ok(sends.len())
}

/// Posts as a real sender would, which sends again while the service says that it is busy.
async fn expect_200(request: RequestBuilder) -> Result<(), PlayError> {
    let give_up_at = Instant::now() + PATIENCE;
    let answer = loop {
        let answer = request.try_clone().expect("the bodies are in memory").send().await?;
        if answer.status() != StatusCode::SERVICE_UNAVAILABLE || Instant::now() > give_up_at {
            break answer;
        }
        tokio::time::sleep(AGAIN_AFTER).await;
    };
    let url = answer.url().to_string();
    let status = answer.status();
    let said = answer.text().await?;
    if status == StatusCode::OK {
        return Ok(());
    }
    Err(PlayError::Refused { url, status, said: safe(said.trim()).to_string() })
}
