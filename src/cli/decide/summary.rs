//! The last line of a decision.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::{
    client::verbs::{self, Verb},
    domain::types::BatchId,
    protocol::decide::{Excluded, PlanFacts},
    text::count,
};

/// What a decision did, or in a dry run what it would do.
pub struct DecisionSummary<'a> {
    pub verb: Verb,
    pub done: u64,
    pub excluded: &'a [Excluded],
    pub batch: Option<BatchId>,
    pub dry_run: bool,
    /// Further fields for the JSON summary.
    pub extra_fields: Map<String, Value>,
}

impl<'a> DecisionSummary<'a> {
    pub fn new(verb: Verb, done: u64, excluded: &'a [Excluded]) -> Self {
        Self { verb, done, excluded, batch: None, dry_run: false, extra_fields: Map::new() }
    }

    fn skipped(&self) -> u64 {
        self.excluded.iter().map(|group| group.count).sum()
    }

    pub fn sentence(&self, facts: &PlanFacts) -> String {
        match (&facts.standing, self.batch) {
            (Some(_), Some(batch)) => {
                return format!("It stands, as batch {batch}. To end it: holdover cancel --batch {batch}");
            }
            (Some(_), None) => return "Dry run: nothing was approved.".into(),
            (None, _) if facts.ends_standing > 0 && !self.dry_run => {
                return format!(
                    "The standing approval has ended, and {} cancelled.",
                    verbs::holds(self.done)
                );
            }
            (None, _) => {}
        }
        let past = verbs::words(self.verb).past;
        let holds = verbs::holds(self.done);
        let skipped = count(self.skipped());
        if self.done == 0 && self.skipped() == 0 {
            return format!("Nothing {past}: no hold matches. `holdover held` lists them.");
        }
        if self.done == 0 {
            return format!("Nothing {past}: 0 eligible, {skipped} skipped.");
        }
        if self.dry_run {
            return format!("Dry run: {holds} would be {past}, {skipped} skipped.");
        }
        match self.batch {
            Some(batch) if self.verb == Verb::RetryByFile => {
                format!("{holds} {past} as batch {batch}, {skipped} skipped.")
            }
            Some(batch) if verbs::can_be_cancelled(self.verb) => format!(
                "{holds} {past}, {skipped} skipped. To take back what has not left: holdover cancel --batch {batch}"
            ),
            _ => format!("{holds} {past}, {skipped} skipped."),
        }
    }

    /// Returns a line for each exclusion, and then the summary.
    pub fn json(&self, facts: &PlanFacts) -> Vec<Value> {
        let mut summary = self.summary_line();
        if facts.held_out > 0 && facts.standing.is_none() {
            summary["held_out"] = facts.held_out.into();
        }
        let mut lines = self.exclusion_lines();
        lines.push(summary);
        lines
    }

    /// Does as [`Self::json`] for a commit that may have been recorded as `batch`. Its count is null.
    pub fn unsure_json(&self, batch: BatchId, why: &str) -> Vec<Value> {
        let mut summary = self.summary_line();
        summary[verbs::words(self.verb).past] = Value::Null;
        summary["batch"] = json!(batch);
        summary["unsure"] = why.into();
        let mut lines = self.exclusion_lines();
        lines.push(summary);
        lines
    }

    fn exclusion_lines(&self) -> Vec<Value> {
        let line = |Excluded { reason, explanation, count, rows }: &Excluded| {
            let rows: Vec<_> =
                rows.iter().map(|(id, recipient)| json!({ "id": id, "recipient": recipient })).collect();
            json!({ "line": "excluded", "reason": reason, "explanation": explanation, "count": count, "rows": rows })
        };
        self.excluded.iter().map(line).collect()
    }

    fn summary_line(&self) -> Value {
        let mut reasons = BTreeMap::<String, u64>::new();
        for group in self.excluded {
            *reasons.entry(group.reason.to_string()).or_default() += group.count;
        }
        let mut summary = json!({
            "line": "summary",
            verbs::words(self.verb).past: self.done,
            "skipped": self.skipped(),
            "reasons": reasons,
            "batch": self.batch,
            "dry_run": self.dry_run,
        });
        for (key, value) in &self.extra_fields {
            summary[key] = value.clone();
        }
        summary
    }
}
