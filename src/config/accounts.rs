//! The business's accounts: `[meta]`, and each further brand under `[[accounts]]`.

use secrecy::SecretString;

use super::{
    ConfigError,
    section::ConfigSection,
    urls::{URL, base_url, http_url},
};
use crate::{
    domain::{
        records::{Brand, FIRST_BRAND, ProviderNumber},
        types::Phone,
    },
    providers::{
        Access, AccountAccess, Dialog360Access, GupshupAccess, InteraktAccess, MetaAccess, Provider,
        TwilioAccess, TwilioSigning, WebhookSecret,
    },
    whatsapp::message_request::is_path_segment,
};

const LONGEST_NAME: usize = 40;

/// The `[meta]` section.
#[derive(Clone, Debug)]
pub struct MetaConfig {
    pub access: MetaAccess,
    pub timeout_seconds: u64,
}

/// Every account, as each part of the service needs it.
#[derive(Default)]
pub struct Accounts {
    /// The one of `[meta]` comes first.
    pub access: Vec<AccountAccess>,
    /// These leave that one out.
    pub brands: Vec<Brand>,
    pub webhook_secrets: Vec<(Provider, WebhookSecret)>,
}

pub fn read(top: &ConfigSection) -> Result<(MetaConfig, Accounts), ConfigError> {
    let (meta, first) = first_account(top.section("meta")?)?;
    let mut accounts = Accounts { access: vec![first], ..Accounts::default() };
    for section in top.sections("accounts")? {
        accounts.add(section)?;
    }
    Ok((meta, accounts))
}

fn first_account(section: ConfigSection) -> Result<(MetaConfig, AccountAccess), ConfigError> {
    let plain = ["base_url", "api_version", "waba_ids", "phone_number_ids", "timeout_seconds"];
    let section = section.allow(&plain, &["access_token", "app_secret", "d360_api_key"])?;
    let api_version = section.text("api_version", "a version such as \"v25.0\"", |text| {
        let (major, minor) = text.strip_prefix('v')?.split_once('.')?;
        (is_digits(major) && is_digits(minor)).then(|| text.to_owned())
    })?;
    let meta = MetaAccess {
        base_url: base_url(&section, "base_url", "https://graph.facebook.com")?,
        api_version: api_version.unwrap_or_else(|| "v25.0".into()),
        access_token: section.secret("access_token")?,
        app_secret: section.secret("app_secret")?,
    };
    let access = match dialog360(&section, "d360_api_key", meta.base_url.as_str())? {
        Some(access) => Access::Dialog360(access),
        None => Access::Meta(meta.clone()),
    };
    let account = AccountAccess { name: FIRST_BRAND.into(), waba_ids: ids(&section, "waba_ids")?, access };
    let timeout_seconds = section.number("timeout_seconds", 1..=300)?.unwrap_or(30).into();
    Ok((MetaConfig { access: meta, timeout_seconds }, account))
}

impl Accounts {
    fn add(&mut self, section: ConfigSection) -> Result<(), ConfigError> {
        let name = self.new_name(&section)?;
        let section = section.named(&name);
        let wanted = "\"meta\", \"twilio\", \"gupshup\", \"interakt\" or \"360dialog\"";
        let provider = section.text("provider", wanted, |text| text.parse().ok())?.unwrap_or(Provider::Meta);
        let (plain, secrets) = keys_of(provider);
        let section =
            section.allow(&[&["name", "provider", "base_url", "waba_ids"], plain].concat(), secrets)?;
        let mut brand =
            Brand { name: name.clone(), waba_ids: ids(&section, "waba_ids")?, ..Brand::default() };
        let access = match provider {
            Provider::Meta => self.meta(&section)?,
            Provider::Dialog360 => {
                let access = dialog360(&section, "api_key", "https://waba-v2.360dialog.io")?;
                Access::Dialog360(
                    access.ok_or_else(|| section.missing_secret("api_key", "it sends the messages"))?,
                )
            }
            Provider::Twilio => self.twilio(&section, &mut brand)?,
            Provider::Gupshup => gupshup(&section, &mut brand)?,
            Provider::Interakt => self.interakt(&section, &mut brand)?,
        };
        self.check_is_distinct(&section, &brand)?;
        let mut waba_ids = brand.waba_ids.clone();
        if !brand.numbers.is_empty() {
            // These providers name no WABA, so the account's templates and numbers are filed under its own name.
            waba_ids = vec![name.clone()];
            brand.waba_ids.insert(0, name.clone());
        } else if waba_ids.is_empty() {
            return Err(section.error("waba_ids", "is missing. List the WABAs that belong to this account"));
        }
        self.access.push(AccountAccess { name, waba_ids, access });
        self.brands.push(brand);
        Ok(())
    }

    fn new_name(&self, section: &ConfigSection) -> Result<String, ConfigError> {
        let name = section.text("name", "letters, digits, - or _ in quotes, such as \"shoes\"", |name| {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
            (is_plain && (1..=LONGEST_NAME).contains(&name.chars().count())).then(|| name.to_owned())
        })?;
        let name = name.ok_or_else(|| section.error("name", "is missing. Give each account a name"))?;
        if self.access.iter().any(|account| account.name.eq_ignore_ascii_case(&name)) {
            return Err(section.error("name", "is that of another account. Give each its own"));
        }
        Ok(name)
    }

    fn check_is_distinct(&self, section: &ConfigSection, brand: &Brand) -> Result<(), ConfigError> {
        let mut wabas =
            self.access[0].waba_ids.iter().chain(self.brands.iter().flat_map(|other| &other.waba_ids));
        if wabas.any(|id| brand.waba_ids.contains(id)) {
            return Err(section.error("waba_ids", "has an id that another account lists. Keep it in one"));
        }
        let is_shared = |theirs: &ProviderNumber| {
            brand
                .numbers
                .iter()
                .any(|ours| ours.id == theirs.id || ours.aliases.iter().any(|it| theirs.aliases.contains(it)))
        };
        if self.brands.iter().flat_map(|other| &other.numbers).any(is_shared) {
            return Err(
                section.error("provider", "has a number or an app that another account has. Keep it in one")
            );
        }
        Ok(())
    }

    /// What an account at Meta leaves out is taken from `[meta]`, since one token often serves several WABAs.
    fn meta(&self, section: &ConfigSection) -> Result<Access, ConfigError> {
        let first = match &self.access[0].access {
            Access::Meta(first) => Some(first),
            _ => None,
        };
        let default_url = first.map_or("https://graph.facebook.com", |first| first.base_url.as_str());
        let base_url = base_url(section, "base_url", default_url)?;
        let access_token = section.secret("access_token")?;
        // A token is never sent to another host than the one that it was given for.
        let lender = first.filter(|first| access_token.is_none() && first.base_url == base_url);
        Ok(Access::Meta(MetaAccess {
            api_version: first.map_or("v25.0", |first| &first.api_version).to_owned(),
            app_secret: section.secret("app_secret")?.or(lender.and_then(|first| first.app_secret.clone())),
            access_token: access_token.or(lender.and_then(|first| first.access_token.clone())),
            base_url,
        }))
    }

    fn twilio(&mut self, section: &ConfigSection, brand: &mut Brand) -> Result<Access, ConfigError> {
        let signing = twilio_signing(section)?;
        let numbers = section.list("numbers", "a list of phones, such as [\"+919000000001\"]", digits)?;
        if numbers.is_empty() {
            return Err(section.error("numbers", "is missing. List the WhatsApp numbers that it sends from"));
        }
        let listed = |id: &String| ProviderNumber { id: id.clone(), aliases: vec![TwilioAccess::alias(id)] };
        brand.numbers = numbers.iter().map(listed).collect();
        brand.loses_webhooks = true;
        self.webhook_secrets.push((Provider::Twilio, WebhookSecret::Twilio(signing.clone())));
        let own_host = base_url(section, "base_url", "https://api.twilio.com")?;
        // A stand-in for Twilio has both of its hosts in one.
        let is_twilios = own_host.host_str().is_some_and(|host| host.ends_with("twilio.com"));
        let content_host = if is_twilios { "https://content.twilio.com" } else { own_host.as_str() };
        Ok(Access::Twilio(TwilioAccess {
            content_url: base_url(section, "content_url", content_host)?,
            base_url: own_host,
            account_sid: required_id(section, "account_sid")?,
            signing,
            numbers,
        }))
    }

    fn interakt(&mut self, section: &ConfigSection, brand: &mut Brand) -> Result<Access, ConfigError> {
        if self.access.iter().any(|account| matches!(account.access, Access::Interakt(_))) {
            let problem = "is that of another account. Interakt's webhooks do not say whose they are, so run a \
                           service for each";
            return Err(section.error("provider", problem));
        }
        let secret = required_secret(section, "webhook_secret", "Interakt signs its webhooks with it")?;
        self.webhook_secrets.push((Provider::Interakt, WebhookSecret::Interakt(secret)));
        let number = number(section)?;
        brand.numbers =
            vec![ProviderNumber { id: number.clone(), aliases: vec![InteraktAccess::ALIAS.into()] }];
        brand.loses_webhooks = true;
        brand.misses_replies = !section.flag("passes_replies")?;
        Ok(Access::Interakt(InteraktAccess {
            base_url: base_url(section, "base_url", "https://api.interakt.ai")?,
            api_key: required_secret(section, "api_key", "it sends the messages")?,
            number,
        }))
    }
}

/// Returns a provider's own keys: the plain ones, then the secrets.
fn keys_of(provider: Provider) -> (&'static [&'static str], &'static [&'static str]) {
    match provider {
        Provider::Meta => (&[], &["access_token", "app_secret"]),
        Provider::Dialog360 => (&["phone_number_ids"], &["api_key"]),
        Provider::Twilio => {
            (&["account_sid", "numbers", "public_url", "content_url"], &["auth_token", "signing_secret"])
        }
        Provider::Gupshup => (&["number", "app_name", "app_id"], &["api_key"]),
        Provider::Interakt => (&["number", "passes_replies"], &["api_key", "webhook_secret"]),
    }
}

fn dialog360(section: &ConfigSection, key: &str, url: &str) -> Result<Option<Dialog360Access>, ConfigError> {
    let api_keys = section.secrets(key)?;
    let phone_number_ids = ids(section, "phone_number_ids")?;
    let is_one_unnamed = api_keys.len() == 1 && phone_number_ids.is_empty();
    if api_keys.len() != phone_number_ids.len() && !is_one_unnamed {
        return Err(section
            .error("phone_number_ids", format!("must have one id for each `{key}`, in the same order")));
    }
    let base_url = base_url(section, "base_url", url)?;
    Ok((!api_keys.is_empty()).then_some(Dialog360Access { base_url, api_keys, phone_number_ids }))
}

fn gupshup(section: &ConfigSection, brand: &mut Brand) -> Result<Access, ConfigError> {
    let access = GupshupAccess {
        base_url: base_url(section, "base_url", "https://api.gupshup.io")?,
        api_key: required_secret(section, "api_key", "it sends the messages")?,
        app_name: required_id(section, "app_name")?,
        app_id: required_id(section, "app_id")?,
        number: number(section)?,
    };
    brand.numbers = vec![ProviderNumber { id: access.number.clone(), aliases: access.aliases() }];
    Ok(Access::Gupshup(access))
}

/// Reads what checks Twilio's callbacks.
pub fn twilio_signing(section: &ConfigSection) -> Result<TwilioSigning, ConfigError> {
    let no_url = || section.error("public_url", "is missing. Give the URL that Twilio calls, which it signs");
    Ok(TwilioSigning {
        auth_token: required_secret(section, "auth_token", "Twilio signs its callbacks with it")?,
        signing_secret: section.secret("signing_secret")?,
        public_url: section.text("public_url", URL, http_url)?.ok_or_else(no_url)?,
    })
}

fn required_secret(section: &ConfigSection, key: &str, purpose: &str) -> Result<SecretString, ConfigError> {
    section.secret(key)?.ok_or_else(|| section.missing_secret(key, purpose))
}

/// Reads an id that goes into a URL.
fn required_id(section: &ConfigSection, key: &str) -> Result<String, ConfigError> {
    let id = section
        .text(key, "letters, digits, - or _ in quotes", |id| is_path_segment(id).then(|| id.to_owned()))?;
    id.ok_or_else(|| section.error(key, "is missing. The provider's dashboard shows it"))
}

fn number(section: &ConfigSection) -> Result<String, ConfigError> {
    let number = section.text("number", "a phone in quotes, such as \"+919000000001\"", digits)?;
    number.ok_or_else(|| section.error("number", "is missing. Give the WhatsApp number that it sends from"))
}

fn digits(phone: &str) -> Option<String> {
    Some(Phone::parse(phone.trim_start_matches("whatsapp:"))?.digits().to_string())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn ids(section: &ConfigSection, key: &str) -> Result<Vec<String>, ConfigError> {
    let wanted = "a list of ids in quotes, such as [\"204810000000101\"]";
    section.list(key, wanted, |id| is_digits(id).then(|| id.to_owned()))
}
