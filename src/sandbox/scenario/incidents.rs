//! The incidents that an on-call operator can rehearse. Each brings a campaign of its own name, whose holds
//! are due, so that there is something to approve.

use std::sync::atomic::Ordering::SeqCst;

use strum::{EnumString, IntoStaticStr, VariantArray};

use super::{
    ALL, PlayError,
    builder::{MessageOutcome, ScenarioBuilder},
    post_to_service,
};
use crate::{
    domain::types::{HOUR, MINUTE},
    sandbox::{
        NUMBERS,
        catalogue::TemplateEdit,
        events,
        fake_meta::FakeMeta,
        outcomes::Behaviour,
        script::{AnswerScript, ScriptLine, ScriptedAnswer},
    },
};

const PEOPLE: u64 = 60;
const TEMPLATE: &str = "diwali_offer";
const FOR_GOOD: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Incident {
    ExpiredToken,
    #[strum(serialize = "500_storm")]
    ServerErrors,
    DeadFeed,
    RotatedSecret,
    PausedTemplate,
    #[strum(serialize = "131064_wave")]
    Miscategorised,
    RetryLoop,
}

impl Incident {
    /// Plays the campaign, and then lets the trouble begin.
    pub async fn begin(self, meta: &FakeMeta) -> Result<usize, PlayError> {
        let sends = post_to_service(meta, self.campaign(meta)).await?;
        let script = |answer, times| meta.script.lock().push(ScriptLine::new(answer, times));
        match self {
            Self::ExpiredToken => script(ScriptedAnswer::Refuse { code: 190, status: None }, FOR_GOOD),
            Self::ServerErrors => script(ScriptedAnswer::Refuse { code: 2, status: Some(500) }, FOR_GOOD),
            Self::PausedTemplate => {
                script(ScriptedAnswer::Accept, 5);
                script(ScriptedAnswer::PauseTemplate, 1);
            }
            Self::DeadFeed => {
                meta.settings.lock().statuses = false;
                let mut unanswered = self.builder(meta);
                unanswered.serial = PEOPLE;
                let wave = unanswered.wave(TEMPLATE, 11 * MINUTE);
                for n in PEOPLE..2 * PEOPLE {
                    unanswered.send(&wave, n, MessageOutcome::NoStatus);
                }
                post_to_service(meta, unanswered).await?;
            }
            Self::RotatedSecret => {
                meta.webhook_sender.is_secret_rotated.store(true, SeqCst);
                meta.webhook_sender.post(events::reply(
                    NUMBERS[0],
                    &self.builder(meta).person(0),
                    "STOP",
                    meta.now(),
                ));
            }
            Self::Miscategorised => {}
            Self::RetryLoop => self.retry_blindly(meta).await?,
        }
        Ok(sends)
    }

    fn builder(self, meta: &FakeMeta) -> ScenarioBuilder {
        ScenarioBuilder::new(self.into(), (ALL.len() + 1) as u64 + self as u64, meta.now())
    }

    fn campaign(self, meta: &FakeMeta) -> ScenarioBuilder {
        let mut scenario = self.builder(meta);
        let wave = scenario.wave(TEMPLATE, if self == Self::RetryLoop { HOUR } else { 25 * HOUR });
        for n in 0..PEOPLE {
            scenario.send(&wave, n, MessageOutcome::CAPPED);
        }
        if self == Self::Miscategorised {
            let notices = scenario.wave("delivery_notice", MINUTE);
            for n in PEOPLE..2 * PEOPLE {
                scenario.send(&notices, n, MessageOutcome::Failed(131_064));
            }
        }
        scenario
    }

    /// Acts as a sender that tries each capped person again at once, through the gateway.
    async fn retry_blindly(self, meta: &FakeMeta) -> Result<(), PlayError> {
        let settings = meta.settings.lock().clone();
        let gateway = settings.gateway_url.ok_or(PlayError::NoServiceUrls)?;
        let url = format!("{}/v25.0/{}/messages", gateway.as_str().trim_end_matches('/'), NUMBERS[0]);
        let campaign = self.campaign(meta);
        for (person, _) in &campaign.behaviours {
            meta.people.lock().set(person, Behaviour::AlwaysCapped);
        }
        let token = settings.access_tokens.first().cloned().unwrap_or_default();
        for send in campaign.sends.iter().chain(&campaign.sends) {
            let request = meta.webhook_sender.client.post(&url).bearer_auth(&token);
            request.header("x-holdover-campaign", <&str>::from(self)).json(&send["request"]).send().await?;
        }
        Ok(())
    }
}

/// Puts right whatever an incident has broken on Meta's side.
pub fn end_all(meta: &FakeMeta) {
    *meta.script.lock() = AnswerScript::default();
    meta.settings.lock().statuses = true;
    meta.webhook_sender.is_secret_rotated.store(false, SeqCst);
    let approved =
        TemplateEdit { name: TEMPLATE.into(), status: Some("APPROVED".into()), ..TemplateEdit::default() };
    let change = meta.catalogue.lock().edit(approved);
    meta.announce(&change);
}
