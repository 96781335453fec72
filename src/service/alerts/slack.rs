//! The incoming-webhook format of Slack, which other chat systems also take.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use url::Url;

use crate::{text::safe, whatsapp::graph};

const WITHIN: Duration = Duration::from_secs(10);

/// Posts the lines as one message. The error never holds the URL.
pub async fn post(url: &SecretString, label: &str, lines: impl Iterator<Item = &str>) -> Result<(), String> {
    let url = Url::parse(url.expose_secret()).map_err(|error| error.to_string())?;
    let request =
        graph::http_client(&url)?.post(url).timeout(WITHIN).json(&json!({ "text": text(label, lines) }));
    let status = request.send().await.map_err(graph::describe)?.status();
    if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}")) }
}

/// Joins and escapes the lines, so that a campaign's name can neither ping a channel nor disguise a link.
fn text<'a>(label: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let sender = format!("Holdover {label}");
    let lines: Vec<_> = lines.map(|line| format!("[{}] {}", sender.trim_end(), safe(line))).collect();
    lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_stays_text() {
        let posted = text("prod", ["<!channel> R&D\nfake", "two"].into_iter());
        assert_eq!(posted, "[Holdover prod] &lt;!channel&gt; R&amp;D\\nfake\n[Holdover prod] two");
    }
}
