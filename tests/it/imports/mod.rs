//! Files as the whole route: what a row is, correcting and undoing imports, and a festival week.

mod festival;
mod rows;
mod undo;

use serde_json::Value;

use crate::rig::{Rig, bodies};

const HEADER: &str = "Phone,Status,Error Code,Timestamp\n";

fn ago(hours: f64) -> String {
    bodies::rfc3339(bodies::hours_ago(hours))
}

/// Returns a row under [`HEADER`]. `outcome` is a status, or an error code.
fn row(person: usize, outcome: &str, at: &str) -> String {
    let cells = if outcome.starts_with("131") { format!("failed,{outcome}") } else { format!("{outcome},") };
    format!("+{},{cells},{at}\n", bodies::phone(person))
}

/// Imports a file, and returns the summary.
fn import(rig: &Rig, content: &str, options: &[&str]) -> Value {
    rig.rows(&[&["import", &rig.file("report.csv", content)], options].concat()).pop().unwrap()
}

fn undo(rig: &Rig, summary: &Value) {
    rig.run(&["imports", "undo", summary["import"].as_str().unwrap(), "--yes"]).ok();
}

/// Returns each hold as `campaign state`, in order.
fn holds(rig: &Rig) -> Vec<String> {
    let describe =
        |hold: &Value| format!("{} {}", hold["campaign"].as_str().unwrap(), hold["state"].as_str().unwrap());
    let mut holds: Vec<String> = rig.holds().values().map(describe).collect();
    holds.sort();
    holds
}

/// Writes a retry file, and returns its batch and its text.
fn retry_file(rig: &Rig, selection: &[&str]) -> (String, String) {
    let path = rig.dir().join(format!("retry-{}.csv", rig.rows(&["batches"]).len()));
    let summary = rig.approve(&[selection, &["--to-file", path.to_str().unwrap()]].concat()).ok().summary();
    (summary["batch"].as_str().unwrap().into(), std::fs::read_to_string(path).unwrap())
}

fn figures<const N: usize>(rig: &Rig, campaign: &str, names: [&str; N]) -> [u64; N] {
    let report = rig.report(campaign);
    names.map(|name| report[name].as_u64().unwrap())
}
