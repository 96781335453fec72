//! The table of how retries have fared, the same in the console and the command.

use crate::{protocol::report::Recovery, text::count, wording::recovery::whole_percent};

pub const NO_HISTORY: &str =
    "No retry has an outcome yet. Nobody publishes a rate; one account has reported 8% to 15%.";

/// Returns the heading, and then a row for each group.
pub fn table(recovery: &Recovery) -> Vec<[String; 6]> {
    let mut rows = vec![["By", "Group", "Retried", "Delivered", "Rate", "Likely"].map(String::from)];
    for row in &recovery.rows {
        let caveat = if row.too_few { " (too few)" } else { "" };
        let likely = format!("{} to {}{caveat}", whole_percent(row.low), whole_percent(row.high));
        rows.push([
            row.by.clone(),
            row.group.clone(),
            count(row.retried),
            count(row.recovered),
            whole_percent(row.rate),
            likely,
        ]);
    }
    rows
}
