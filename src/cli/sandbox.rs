//! `holdover sandbox`

use std::net::SocketAddr;

use serde_json::json;

use super::{Context, Error, Result, output};
use crate::sandbox::{LocalUrl, NUMBERS, Sandbox, SandboxOptions, SandboxStartError, WABA};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to listen, on loopback; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8090")]
    listen: SocketAddr,
    /// Where to post webhooks, such as http://127.0.0.1:8080/webhook
    #[arg(long, value_name = "URL")]
    webhook: Option<LocalUrl>,
    /// The service's gateway, where scenarios register their sends, such as http://127.0.0.1:8081
    #[arg(long, value_name = "URL")]
    gateway: Option<LocalUrl>,
    /// The secret that signs webhooks; never a real one
    #[arg(long, value_name = "SECRET", default_value = "sandbox-secret")]
    app_secret: String,
    /// A token that the Graph routes accept; may be repeated
    #[arg(long = "access-token", value_name = "TOKEN", default_value = "sandbox-token")]
    access_tokens: Vec<String>,
    /// The token that scenarios present to the gateway
    #[arg(long, value_name = "TOKEN", default_value = "sandbox-gateway")]
    gateway_token: String,
}

pub fn run(args: Args, context: &Context) -> Result {
    let Args { listen, webhook, gateway, app_secret, access_tokens, gateway_token } = args;
    let sandbox = Sandbox::start(SandboxOptions { listen, app_secret, access_tokens, gateway_token })?;
    let url = sandbox.url();
    let has_webhook = webhook.is_some();
    sandbox.set_service_urls(webhook, gateway);
    if context.json {
        output::json(&json!({"url": url, "waba_id": WABA, "phone_number_ids": NUMBERS}))?;
    } else {
        output::lines([
            format!("A stand-in Meta is running at {url}. Ctrl-C stops it."),
            format!("Its account is {WABA}, with the numbers {}.", NUMBERS.join(" and ")),
            "A recipient ending in 025 is capped with the retry due at once; 049 is capped once, 999".into(),
            "always; 026 is undeliverable, 050 has opted out, and 404 stays silent.".into(),
            format!("Campaigns to play are listed at {url}/sandbox/scenarios"),
        ])?;
    }
    if !has_webhook {
        output::remark("No webhooks will be posted, since --webhook was not given.");
    }
    // It keeps nothing, so a signal may simply end the process.
    loop {
        std::thread::park();
    }
}

impl From<SandboxStartError> for Error {
    fn from(error: SandboxStartError) -> Self {
        match error {
            SandboxStartError::NotLoopback(_) => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}
