//! `holdover doctor`

mod machine;
mod meta;
mod replies;
mod result;

use result::{CheckResult, DoctorCheck, Grade};
use strum::VariantArray;

use super::{Context, Error, Result, output};
use crate::{
    config,
    protocol::{client::Client, status::GetStatus},
    providers::{Access, AccountAccess},
    service::{
        Settings,
        alerts::{self, Channel},
    },
    text::counted,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Check only the config and this machine, without calling Meta
    #[arg(long)]
    offline: bool,
    /// Also post a test message to each alert URL
    #[arg(long, conflicts_with = "offline")]
    test_alerts: bool,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let path = context.config_path()?;
    let settings = Settings::new(context.load_config()?).map_err(Error::usage)?;
    let config = &settings.config;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::failed)?;
    let mut grades = Vec::new();
    // Each group is shown as it is found, since Meta may be slow to answer.
    let mut show = |results: Vec<CheckResult>| {
        grades.extend(results.iter().map(|found| found.result));
        output::even_if_unread(if context.json {
            output::json_lines(&results)
        } else {
            output::lines(results.iter().flat_map(CheckResult::lines))
        })
    };
    show(machine::settings(config, &path, &config::secret_files(&path)?))?;
    let status = Client::connect(&config.socket, None).and_then(|mut client| client.call(GetStatus)).ok();
    show(machine::service(config, status.as_ref()))?;
    show(replies::checks(config, status.as_ref()))?;
    show(machine::ports(config, status.as_ref()))?;
    show(machine::disk(config, status.is_some()))?;
    if !args.offline {
        show(runtime.block_on(ask_providers(&settings)))?;
    }
    if args.test_alerts {
        show(
            Channel::VARIANTS.iter().map(|channel| runtime.block_on(test_alert(*channel, config))).collect(),
        )?;
    }

    let number_of = |grade| grades.iter().filter(|found| **found == grade).count() as u64;
    if !context.json {
        let failures = counted(number_of(Grade::Failed), "failure", "failures");
        output::remark(format_args!(
            "{failures}, {}.",
            counted(number_of(Grade::Warning), "warning", "warnings")
        ));
    }
    if number_of(Grade::Failed) == 0 { Ok(()) } else { Err(Error::Reported) }
}

async fn ask_providers(Settings { config, connections, .. }: &Settings) -> Vec<CheckResult> {
    let check = DoctorCheck("token");
    if !connections.has_credential() {
        return vec![check.skipped("There is none, so Meta was not asked. Retries go by file.")];
    }
    let mut results = Vec::new();
    if let Some(answer) = connections.ask_the_time().await {
        results.push(meta::clock(
            answer.map_or_else(|error| error.date, |answer| answer.date),
            crate::client::now(),
        ));
    }
    for AccountAccess { name, waba_ids, access } in &config.accounts {
        let Some(api) = connections.for_account(name) else {
            if !waba_ids.is_empty() {
                results.push(check.skipped(format!("Account {name} has none, so its retries go by file.")));
            }
            continue;
        };
        if waba_ids.is_empty() {
            results.push(check.warning(
                "meta.waba_ids is empty, so neither the token nor the templates can be checked.",
                "List your WhatsApp Business Account's id there; WhatsApp Manager shows it.",
            ));
        }
        for waba in waba_ids {
            // Through a provider, only the template list can be asked for.
            results.extend(match api.graph().filter(|_| matches!(access, Access::Meta(_))) {
                Some(graph) => meta::account(graph, waba).await,
                None => meta::templates(api, waba).await,
            });
        }
    }
    results
}

async fn test_alert(channel: Channel, config: &config::Config) -> CheckResult {
    let check = DoctorCheck("alerts");
    let key = format!("alerts.{}_url", channel.name());
    let Some(url) = channel.url(&config.alerts) else { return check.skipped(format!("{key} is not set.")) };
    match alerts::post(url, &config.label, ["A test from `holdover doctor`. Nothing is wrong."].into_iter())
        .await
    {
        Ok(()) => check.ok(format!("{key} took a test message.")),
        Err(why) => check.failed(
            format!("{key} took no message: {why}."),
            "Copy the URL afresh from the chat's settings.",
        ),
    }
}
