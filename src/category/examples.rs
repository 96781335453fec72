//! The model-labelled example sets, for tests and training.

use serde::Deserialize;

use super::{MessageText, Verdict};

pub const EXAMPLES: &str = include_str!("../../tests/data/category/examples.jsonl");
pub const TRADES: &str = include_str!("../../tests/data/category/trades.jsonl");
pub const SMALL_BUSINESS: &str = include_str!("../../tests/data/category/small-business.jsonl");
/// Meta's utility families, and the notices and sales steps that only look like them.
pub const FAMILIES: &str = include_str!("../../tests/data/category/families.jsonl");
/// Records with a promotional word, offers worded as records, and passcodes by other names.
pub const TRAPS: &str = include_str!("../../tests/data/category/traps.jsonl");
/// Single sentences of the kind that stand beside an update, labelled by what they would make of it.
pub const SENTENCES: &str = include_str!("../../tests/data/category/sentences.jsonl");
/// Never trained on.
pub const SET_ASIDE: &str = include_str!("../../tests/data/category/set-aside.jsonl");
/// Messages that lie close to the line between the categories. Never trained or tuned on.
pub const NEAR_MISSES: &str = include_str!("../../tests/data/category/near-misses.jsonl");

/// The whole templates that are trained on.
pub const TEMPLATES: [&str; 5] = [EXAMPLES, TRADES, SMALL_BUSINESS, FAMILIES, TRAPS];

/// A message and the verdict that it should get.
pub struct Example {
    pub message: MessageText,
    pub label: Verdict,
}

pub fn parse(lines: &str) -> impl Iterator<Item = Example> {
    #[derive(Deserialize)]
    struct ExampleLine {
        text: String,
        #[serde(default)]
        buttons: Vec<String>,
        label: Verdict,
    }
    lines.lines().map(|line| {
        let ExampleLine { text, buttons, label } = serde_json::from_str(line).unwrap();
        Example { message: MessageText { body: text, buttons, ..MessageText::default() }, label }
    })
}
