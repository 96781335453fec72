//! Checks that ask Meta. They only read.

use serde_json::Value;

use super::result::{CheckResult, DoctorCheck};
use crate::{
    category::{Verdict, judge},
    domain::{
        records::Template,
        rules::clock_skew::ClockReading,
        types::{Category, Time},
    },
    protocol::templates::checkable,
    providers::{Api, TemplateQuery},
    text::{counted, span},
    whatsapp::graph::{Graph, GraphError, GraphErrorKind},
};

/// Runs every check of one WhatsApp Business Account.
pub async fn account(graph: &Graph, waba: &str) -> Vec<CheckResult> {
    let check = DoctorCheck("token");
    let health = match graph.get(waba, "", &[("fields", "id,name,health_status")]).await {
        Ok(answer) => answer.value,
        Err(error) => return vec![refusal(check, waba, &error)],
    };
    let mut results =
        vec![check.ok(format!("It can read account {waba}.")), sending(waba, &health["health_status"])];
    let fields = "id,display_phone_number,quality_rating,webhook_configuration";
    match graph.get(waba, "phone_numbers", &[("fields", fields), ("limit", "250")]).await {
        Ok(answer) => results.extend(numbers(waba, items(&answer.value["data"]))),
        Err(error) => results.push(refusal(DoctorCheck("numbers"), waba, &error)),
    }
    match graph.get(waba, "subscribed_apps", &[]).await {
        Ok(answer) => results.extend(apps(waba, items(&answer.value["data"]))),
        Err(error) => results.push(refusal(DoctorCheck("apps"), waba, &error)),
    }
    results.extend(templates(graph, waba).await);
    results
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Turns a failed call into a result that names the likeliest cure.
fn refusal(check: DoctorCheck, waba: &str, error: &GraphError) -> CheckResult {
    let cure = match error.code {
        _ if error.kind == GraphErrorKind::Silent => "Check the network, any proxy, and meta.base_url.",
        Some(0 | 190) => "Make a new token for a system user, with no expiry, and set meta.access_token.",
        Some(3 | 10 | 100 | 200..=299) => {
            "Check meta.waba_ids, and give the token's system user that account, with \
             whatsapp_business_management and whatsapp_business_messaging."
        }
        _ => "Check meta.base_url and the key or token, and try again in a few minutes.",
    };
    check.failed(format!("Account {waba}: {error}"), cure)
}

/// Compares this machine's clock with the time on one of Meta's answers.
pub fn clock(theirs: Option<Time>, ours: Time) -> CheckResult {
    let check = DoctorCheck("clock");
    let Some(theirs) = theirs else { return check.skipped("No answer from Meta gave its time.") };
    match ClockReading::new(theirs, 0).skew(ours, 0) {
        None => check.ok(format!("It is within {} of Meta's.", span((ours - theirs).abs() + 1))),
        Some(skew) => check.failed(
            format!(
                "It is {} {} Meta's, so nothing is sent.",
                span(skew.abs()),
                if skew > 0 { "ahead of" } else { "behind" }
            ),
            "Switch on time synchronisation: timedatectl set-ntp true",
        ),
    }
}

fn sending(waba: &str, health: &Value) -> CheckResult {
    let check = DoctorCheck("health");
    // An entity that can send may still list errors, such as those about calling.
    let entities =
        items(&health["entities"]).iter().filter(|entity| entity["can_send_message"] != "AVAILABLE");
    let reasons = entities.flat_map(|entity| {
        let limits = items(&entity["additional_info"]);
        let errors = items(&entity["errors"]).iter().filter(move |_| limits.is_empty());
        limits.iter().chain(errors.map(|error| &error["error_description"]))
    });
    let causes: String = reasons.filter_map(Value::as_str).flat_map(|cause| [" ", cause]).collect();
    let cure = "WhatsApp Manager and Business Support Home say why, and how to appeal.";
    match health["can_send_message"].as_str() {
        Some("AVAILABLE") => check.ok(format!("Account {waba} can send.")),
        Some("BLOCKED") => check.failed(format!("Meta blocks sending from account {waba}.{causes}"), cure),
        Some(_) => check.warning(format!("Meta limits sending from account {waba}.{causes}"), cure),
        None => check.skipped(format!("Meta did not say whether account {waba} can send.")),
    }
}

fn numbers(waba: &str, numbers: &[Value]) -> Vec<CheckResult> {
    let check = DoctorCheck("numbers");
    if numbers.is_empty() {
        return vec![check.failed(format!("Account {waba} has no phone number."), "Check meta.waba_ids.")];
    }
    let mut results = Vec::new();
    for number in numbers {
        let name = format!("Number {}", number["id"].as_str().unwrap_or("?"));
        results.push(match number["quality_rating"].as_str().unwrap_or("unknown") {
            low @ ("RED" | "YELLOW") => check.warning(
                format!("{name} has {low} quality."),
                "People are blocking or reporting it. Send less, and hold off retries until it recovers.",
            ),
            other => check.ok(format!("{name} has {other} quality.")),
        });
        if is_set(&number["webhook_configuration"]["phone_number"]) {
            results.push(overridden(&name));
        }
    }
    results
}

fn apps(waba: &str, apps: &[Value]) -> Vec<CheckResult> {
    let check = DoctorCheck("apps");
    if apps.is_empty() {
        let cure = format!("Subscribe your app: POST /{waba}/subscribed_apps with its token.");
        return vec![
            check.failed(format!("No app is subscribed to account {waba}, so Meta sends no webhooks."), cure),
        ];
    }
    let each = apps.iter().map(|app| {
        let name = format!("\"{}\"", app["whatsapp_business_api_data"]["name"].as_str().unwrap_or("An app"));
        if is_set(&app["override_callback_uri"]) {
            overridden(&name)
        } else {
            check.ok(format!("{name} is subscribed to account {waba}."))
        }
    });
    each.collect()
}

fn is_set(url: &Value) -> bool {
    url.as_str().is_some_and(|url| !url.is_empty())
}

/// Warns of a callback override. Its URL is left out, since its path may hold a secret.
fn overridden(owner: &str) -> CheckResult {
    DoctorCheck("apps").warning(
        format!("{owner} has a callback override, which never carries opt-outs, template or account events."),
        "Make sure that both the override and the app's default URL reach Holdover, or remove the override.",
    )
}

/// Counts the templates that can serve for a re-send, and those at risk.
pub async fn templates(api: &dyn Api, waba: &str) -> Vec<CheckResult> {
    let check = DoctorCheck("templates");
    let all = match api.templates(TemplateQuery { waba, name: None, may_call: &|| true }).await {
        Ok(answer) => answer.value,
        Err(error) => return vec![refusal(check, waba, &error)],
    };
    let live =
        all.iter().filter(|template| template.category == Category::Utility && template.status.is_sendable());
    let (fit, at_risk): (Vec<&Template>, Vec<_>) = live.partition(|template| {
        template.pending_category.is_none()
            && judge(&checkable(&template.content)).verdict == Verdict::Utility
    });
    let total = counted(all.len() as u64, "template", "templates");
    let mut results = vec![
        check.ok(format!("Account {waba} has {total}, of which {} can serve for a re-send.", fit.len())),
    ];
    if let Some(first) = at_risk.first() {
        let how_many = counted(at_risk.len() as u64, "utility template is", "utility templates are");
        results.push(check.warning(
            format!("{how_many} at risk, such as {}.", first.name),
            "`holdover templates audit` gives each one's remedy.",
        ));
    }
    results
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::result::Grade, *};

    #[test]
    fn an_account_that_no_app_hears_fails() {
        assert_eq!(apps("1", &[])[0].result, Grade::Failed);
    }

    #[test]
    fn a_numbers_own_override_is_found_and_its_url_is_not_shown() {
        let number =
            json!({"id": "7", "webhook_configuration": {"phone_number": "https://example.com/secret"}});
        let found = &numbers("1", &[number])[1];
        assert!(found.what.contains("Number 7 has a callback override") && !found.what.contains("secret"));
    }
}
