//! Each section's keys, defaults and limits.

use std::{net::SocketAddr, ops::RangeInclusive, path::PathBuf};

use secrecy::{ExposeSecret, SecretString};

use super::{
    AccessLists, Alerts, Callback, Config, ConfigError, Gateway, LogConfig, Pricing, Storage, Webhook,
    accounts,
    section::{ConfigSection, ConfigText},
    urls::{URL, http_url},
};
use crate::{
    domain::{records::Policy, rules::wait_24h, types::rates::is_currency_code},
    providers::{AuthScheme, Provider, WebhookSecret},
    text::is_unsafe,
};

const TOP: &[&str] = &[
    "data_dir",
    "socket",
    "label",
    "webhook",
    "gateway",
    "monitor",
    "providers",
    "meta",
    "accounts",
    "policy",
    "pricing",
    "access",
    "callback",
    "alerts",
    "storage",
    "log",
];

/// The shortest limit on a socket's path among Unix systems.
const SOCKET_PATH_MAX: usize = 103;

const POLICY_RANGES: [(&str, RangeInclusive<u32>); 11] = [
    ("send_rate", 1..=1000),
    ("margin_minutes", 0..=1440),
    ("offer_hours", 25..=720),
    ("large_batch", 1..=10_000_000),
    ("first_slice", 1..=10_000_000),
    ("first_slice_wait_seconds", 0..=86_400),
    ("brake_delivered_percent", 0..=100),
    ("brake_sample", 1..=10_000_000),
    ("brake_errors", 1..=10_000),
    ("limit_reserve_percent", 0..=99),
    ("redelivery_wait_minutes", 0..=10_080),
];

/// Reads and checks the whole config.
pub fn config(source: &ConfigText) -> Result<Config, ConfigError> {
    let top = ConfigSection::root(source)?.allow(TOP, &[])?;
    let mut relays = relays(top.section("providers")?)?;
    let (meta, accounts) = accounts::read(&top)?;
    relays.extend(accounts.webhook_secrets);
    let mut config = Config {
        data_dir: data_dir(&top)?,
        socket: socket_path(&top)?,
        label: top
            .text("label", "up to 24 characters in quotes", |label| {
                (label.chars().count() <= 24 && !label.contains(is_unsafe)).then(|| label.to_owned())
            })?
            .unwrap_or_default(),
        webhook: webhook(top.section("webhook")?, !relays.is_empty())?,
        gateway: gateway(top.section("gateway")?)?,
        monitor: monitor(top.section("monitor")?)?,
        unknown_variables: Vec::new(),
        providers: relays,
        meta,
        accounts: accounts.access,
        policy: policy(top.section("policy")?)?,
        pricing: pricing(top.section("pricing")?)?,
        access: access(top.section("access")?)?,
        callback: callback(top.section("callback")?)?,
        alerts: alerts(top.section("alerts")?)?,
        storage: storage(top.section("storage")?)?,
        log: log(top.section("log")?)?,
    };
    config.policy.brands = accounts.brands;
    if let Some(webhook) = &config.webhook
        && !webhook.app_secrets.is_empty()
    {
        config.providers.push((Provider::Meta, WebhookSecret::MetaApps(webhook.app_secrets.clone())));
    }
    if let (Some(webhook), Some(gateway)) = (&config.webhook, &config.gateway)
        && webhook.listen == gateway.listen
        && webhook.listen.port() != 0
    {
        let problem = "is the webhook's address too. The gateway is private: give it a port of its own";
        return Err(top.section("gateway")?.error("listen", problem));
    }
    Ok(config)
}

/// Reads the path of the socket alone. A fault elsewhere in the file must not keep anyone from `pause`.
pub fn socket(source: &ConfigText) -> Result<PathBuf, ConfigError> {
    socket_path(&ConfigSection::salvage(source, "socket")?)
}

pub fn data_dir(top: &ConfigSection) -> Result<PathBuf, ConfigError> {
    let problem = "is missing. Add data_dir = \"/var/lib/holdover\" above the first [section]";
    top.path("data_dir")?.ok_or_else(|| top.error("data_dir", problem))
}

fn socket_path(top: &ConfigSection) -> Result<PathBuf, ConfigError> {
    let path = top.path("socket")?.unwrap_or_else(|| super::DEFAULT_SOCKET.into());
    if path.as_os_str().len() > SOCKET_PATH_MAX {
        return Err(
            top.error("socket", format!("is over {SOCKET_PATH_MAX} bytes long. Choose a shorter path"))
        );
    }
    Ok(path)
}

fn listen(section: &ConfigSection, port: u16) -> Result<SocketAddr, ConfigError> {
    let wanted = format!("an IP address and a port, such as \"127.0.0.1:{port}\"");
    Ok(section.text("listen", &wanted, |text| text.parse().ok())?.unwrap_or(([127, 0, 0, 1], port).into()))
}

fn webhook(section: ConfigSection, has_relay: bool) -> Result<Option<Webhook>, ConfigError> {
    let section = section.allow(&["listen", "forward_to"], &["app_secret", "verify_token"])?;
    if !section.is_present() && !has_relay {
        return Ok(None);
    }
    let app_secrets = section.secrets("app_secret")?;
    if app_secrets.is_empty() && !has_relay {
        return Err(section.missing_secret("app_secret", "without it anyone could forge Meta's webhooks"));
    }
    let forward_to =
        section.list("forward_to", "a list of URLs that start with https:// or http://", http_url)?;
    if forward_to.iter().enumerate().any(|(at, url)| forward_to[..at].contains(url)) {
        return Err(section.error("forward_to", "has one URL twice. Remove the repeat"));
    }
    let verify_token = section.secret("verify_token")?;
    Ok(Some(Webhook { listen: listen(&section, 8080)?, app_secrets, verify_token, forward_to }))
}

fn gateway(section: ConfigSection) -> Result<Option<Gateway>, ConfigError> {
    let section = section.allow(&["listen", "guard", "guard_suppressed"], &["token"])?;
    if !section.is_present() {
        return Ok(None);
    }
    let token =
        section.secret("token")?.ok_or_else(|| section.missing_secret("token", "it guards POST /sends"))?;
    Ok(Some(Gateway {
        listen: listen(&section, 8081)?,
        token,
        guard: section.flag("guard")?,
        guard_suppressed: section.flag("guard_suppressed")?,
    }))
}

fn monitor(section: ConfigSection) -> Result<Option<SocketAddr>, ConfigError> {
    let section = section.allow(&["listen"], &[])?;
    section.is_present().then(|| listen(&section, 8082)).transpose()
}

/// Reads `[providers]`, which has the webhook secrets that belong to no account.
fn relays(section: ConfigSection) -> Result<Vec<(Provider, WebhookSecret)>, ConfigError> {
    let mut sections = Vec::new();
    let mut tokens = Vec::new();
    for provider in Provider::all() {
        match provider.webhook().auth {
            AuthScheme::MetaSignature | AuthScheme::InteraktSignature => {}
            AuthScheme::TwilioSignature { section } => sections.push(section),
            AuthScheme::Token { key } => tokens.push(key),
        }
    }
    let providers = section.allow(&sections, &tokens)?;
    let mut secrets = Vec::new();
    for provider in Provider::all() {
        let secret = match provider.webhook().auth {
            AuthScheme::MetaSignature | AuthScheme::InteraktSignature => None,
            AuthScheme::TwilioSignature { section } => twilio(providers.section(section)?)?,
            AuthScheme::Token { key } => providers.secret(key)?.map(WebhookSecret::Token),
        };
        if let Some(secret) = secret {
            secrets.push((provider, secret));
        }
    }
    Ok(secrets)
}

fn twilio(section: ConfigSection) -> Result<Option<WebhookSecret>, ConfigError> {
    let section = section.allow(&["public_url"], &["auth_token", "signing_secret"])?;
    section.is_present().then(|| accounts::twilio_signing(&section).map(WebhookSecret::Twilio)).transpose()
}

fn policy(section: ConfigSection) -> Result<Policy, ConfigError> {
    // The journal must ignore a key that it does not know, so serde does not catch a misspelt one here.
    let mut keys = vec![
        "timezone",
        "quiet_hours",
        "stop_words",
        "extra_stop_words",
        "resume_words",
        "brake_by_usual_rate",
    ];
    keys.extend(POLICY_RANGES.map(|(key, _)| key));
    let section = section.allow(&keys, &[])?;
    let mut numbers = Vec::new();
    for (key, range) in POLICY_RANGES {
        numbers.extend(section.number(key, range)?.map(|number| (key, number)));
    }
    for key in ["stop_words", "extra_stop_words", "resume_words"] {
        section.list(key, "a list of words, none of them empty", |word| {
            (!word.trim().is_empty()).then_some(())
        })?;
    }
    // A number may have come from a variable, which serde does not see.
    let mut json = serde_json::json!(section.deserialize::<Policy>()?);
    for (key, number) in numbers {
        json[key] = number.into();
    }
    let mut policy: Policy = serde_json::from_value(json).map_err(|error| ConfigError(error.to_string()))?;
    let zone = section.overriding("timezone", "a zone such as Asia/Kolkata", |text| text.parse().ok())?;
    policy.brake_by_usual_rate = section.flag("brake_by_usual_rate")?;
    policy.timezone = zone.unwrap_or(policy.timezone);
    let hours =
        section.overriding("quiet_hours", "hours such as 21:00-09:00, or empty", |text| text.parse().ok())?;
    policy.quiet_hours = hours.unwrap_or(policy.quiet_hours);
    if policy.default_offer() <= wait_24h::length(&policy) {
        let problem = "ends every offer before its retry is due. Raise it, or lower `margin_minutes`";
        return Err(section.error("offer_hours", problem));
    }
    Ok(policy)
}

fn pricing(section: ConfigSection) -> Result<Pricing, ConfigError> {
    let section = section.allow(&["currency", "rates_file"], &[])?;
    let currency = section.text("currency", "a three-letter code such as \"INR\"", |code| {
        is_currency_code(code).then(|| code.to_uppercase())
    })?;
    Ok(Pricing {
        currency: currency.unwrap_or_else(|| "USD".into()),
        rates_file: section.path("rates_file")?,
    })
}

fn access(section: ConfigSection) -> Result<AccessLists, ConfigError> {
    let section = section.allow(&["operators", "viewers"], &[])?;
    let names = |key| {
        section.list(key, "a list of users and groups, such as [\"asha\", \"@oncall\"]", |name| {
            (!name.trim_start_matches('@').is_empty() && name.trim() == name).then(|| name.to_owned())
        })
    };
    Ok(AccessLists { operators: names("operators")?, viewers: names("viewers")? })
}

fn callback(section: ConfigSection) -> Result<Option<Callback>, ConfigError> {
    let section = section.allow(&["url", "unknown"], &["secret"])?;
    if !section.is_present() {
        return Ok(None);
    }
    let no_url = || section.error("url", "is missing. Give the URL that should hear how each hold ended");
    Ok(Some(Callback {
        unknown: section.flag("unknown")?,
        url: section.text("url", URL, http_url)?.ok_or_else(no_url)?,
        secret: section
            .secret("secret")?
            .ok_or_else(|| section.missing_secret("secret", "it signs each call"))?,
    }))
}

fn alerts(section: ConfigSection) -> Result<Alerts, ConfigError> {
    let section = section.allow(&[], &["on_call_url", "managers_url"])?;
    let url = |key| -> Result<Option<SecretString>, ConfigError> {
        match section.secret(key)? {
            Some(url) if http_url(url.expose_secret()).is_none() => {
                Err(section.error(key, format!("must be {URL}")))
            }
            url => Ok(url),
        }
    };
    Ok(Alerts { on_call_url: url("on_call_url")?, managers_url: url("managers_url")? })
}

fn storage(section: ConfigSection) -> Result<Storage, ConfigError> {
    let section = section.allow(&["retention_days", "cache_mb"], &[])?;
    Ok(Storage {
        // Meta may deliver a message, and say so, 30 days after it was sent.
        retention_days: section.number("retention_days", 31..=3650)?.unwrap_or(35),
        cache_mb: section.number("cache_mb", 1..=65_536)?.unwrap_or(48).into(),
    })
}

fn log(section: ConfigSection) -> Result<LogConfig, ConfigError> {
    let section = section.allow(&["json", "level"], &[])?;
    let level =
        section.text("level", "\"error\", \"warn\", \"info\" or \"debug\"", |level| level.parse().ok())?;
    Ok(LogConfig { json: section.flag("json")?, level: level.unwrap_or(tracing::Level::INFO) })
}
