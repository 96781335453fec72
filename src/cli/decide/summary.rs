//! The last line of a decision.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Verb;
use crate::{
    domain::{
        ids::BatchId,
        text::{count, counted},
    },
    protocol::decide::Excluded,
};

pub struct Summary<'a> {
    pub verb: Verb,
    /// In a dry run, the rows that would be done.
    pub done: u64,
    pub excluded: &'a [Excluded],
    pub batch: Option<BatchId>,
    pub dry_run: bool,
    pub facts: Vec<(&'static str, Value)>,
}

impl<'a> Summary<'a> {
    pub fn new(verb: Verb, done: u64, excluded: &'a [Excluded]) -> Self {
        Self { verb, done, excluded, batch: None, dry_run: false, facts: Vec::new() }
    }

    fn skipped(&self) -> u64 {
        self.excluded.iter().map(|group| group.count).sum()
    }

    pub fn sentence(&self) -> String {
        let (past, skipped) = (self.verb.past(), count(self.skipped()));
        let holds = counted(self.done, "hold", "holds");
        match self.batch {
            _ if self.done + self.skipped() == 0 => {
                format!("Nothing {past}: no hold matches. `holdover held` lists them.")
            }
            _ if self.done == 0 => format!("Nothing {past}: 0 eligible, {skipped} skipped."),
            _ if self.dry_run => format!("Dry run: {holds} would be {past}, {skipped} skipped."),
            Some(batch) if self.verb == Verb::RetryByFile => {
                format!("{holds} {past} as batch {batch}, {skipped} skipped.")
            }
            Some(batch) if self.verb.sends() => {
                format!(
                    "{holds} {past}, {skipped} skipped. To take back what has not left: holdover cancel --batch {batch}"
                )
            }
            _ => format!("{holds} {past}, {skipped} skipped."),
        }
    }

    /// A line for each exclusion, then the summary.
    pub fn json(&self) -> Vec<Value> {
        let mut reasons = BTreeMap::<&str, u64>::new();
        let mut lines = Vec::new();
        for Excluded { reason, explanation, count, rows } in self.excluded {
            *reasons.entry(reason).or_default() += count;
            let rows: Vec<_> =
                rows.iter().map(|(id, recipient)| json!({ "id": id, "recipient": recipient })).collect();
            lines.push(json!({ "line": "excluded", "reason": reason, "explanation": explanation, "count": count, "rows": rows }));
        }
        let mut summary = json!({
            "line": "summary",
            self.verb.past(): self.done,
            "skipped": self.skipped(),
            "reasons": reasons,
            "batch": self.batch,
            "dry_run": self.dry_run,
        });
        self.facts.iter().for_each(|(key, value)| summary[key] = value.clone());
        lines.push(summary);
        lines
    }
}
