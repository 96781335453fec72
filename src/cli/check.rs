//! `holdover check`

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::{Context, Error, Result, file_args::FLAGS, output};
use crate::{
    category::{Judgement, MessageText, Score, Verdict, judge},
    files::{InputFile, JsonItems},
    text::{clip, count},
};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true))]
pub struct Args {
    /// The message's text. Placeholders such as {{1}} may stay in
    #[arg(long, group = "input", allow_hyphen_values = true)]
    text: Option<String>,
    /// The label of one of its buttons
    #[arg(long = "button", value_name = "LABEL", conflicts_with = "file")]
    buttons: Vec<String>,
    /// JSON Lines with `text`, and optionally `buttons`, `header`, `footer` and `links`; - for stdin
    #[arg(long, group = "input")]
    file: Option<PathBuf>,
    /// Compare the verdicts with each line's `label`, and print the error rates
    #[arg(long, conflicts_with = "text")]
    score: bool,
}

/// One message, from the flags or from a line of the file.
#[derive(Default, Deserialize)]
struct TextToCheck {
    #[serde(skip)]
    line: Option<u64>,
    text: String,
    header: Option<String>,
    footer: Option<String>,
    buttons: Option<Vec<String>>,
    links: Option<Vec<String>>,
    /// This is read only when scoring, since other files may mean something else by it.
    label: Option<serde_json::Value>,
}

impl TextToCheck {
    fn judge(&self) -> Judgement {
        judge(&MessageText {
            header: self.header.clone().unwrap_or_default(),
            body: self.text.clone(),
            footer: self.footer.clone().unwrap_or_default(),
            buttons: self.buttons.clone().unwrap_or_default(),
            links: self.links.clone().unwrap_or_default(),
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result {
    let items = match args.file {
        Some(path) => read(&path)?,
        None => {
            vec![TextToCheck {
                text: args.text.unwrap_or_default(),
                buttons: Some(args.buttons),
                ..TextToCheck::default()
            }]
        }
    };
    if args.score {
        let score = score(&items)?;
        return if context.json { output::json(&score) } else { output::lines(score.to_string().lines()) };
    }
    let mut passed = 0;
    for item in &items {
        let judgement = item.judge();
        if judgement.verdict == Verdict::Utility {
            passed += 1;
        }
        output::even_if_unread(if context.json {
            output::json(
                &json!({ "verdict": judgement.verdict, "reasons": judgement.reasons, "line": item.line }),
            )
        } else {
            output::lines(describe(item, &judgement))
        })?;
    }
    if items.len() > 1 && !context.json {
        output::remark(format_args!(
            "{} of {} read as utility.",
            count(passed as u64),
            count(items.len() as u64)
        ));
    }
    if passed == items.len() { Ok(()) } else { Err(Error::Reported) }
}

/// Reads the whole file first, so that a script never pairs verdicts with the wrong lines.
fn read(path: &Path) -> Result<Vec<TextToCheck>> {
    let source = InputFile::open(path)?;
    let name = source.name().to_owned();
    let cure = "Write one message a line, like {\"text\": \"Your order has shipped.\"}";
    let items = JsonItems::open(source).map(|item| {
        let item = item?;
        let parsed = item
            .parse()
            .map_err(|rejected| Error::usage(format!("{name}, {}. {cure}", rejected.worded(FLAGS))))?;
        Ok(TextToCheck { line: Some(item.line), ..parsed })
    });
    let items = items.collect::<Result<Vec<_>>>()?;
    if items.is_empty() { Err(Error::usage(format!("{name} has no messages. {cure}"))) } else { Ok(items) }
}

fn score(items: &[TextToCheck]) -> Result<Score> {
    let mut score = Score::default();
    for item in items {
        let label = item.label.as_ref().and_then(|label| label.as_str()).map(str::to_lowercase);
        let label = serde_json::from_value(json!(label)).map_err(|_| {
            let line = item.line.unwrap_or(1);
            Error::usage(format!(
                "line {line} needs a `label` to score against: utility, marketing or authentication."
            ))
        })?;
        score.add(label, item.judge().verdict);
    }
    Ok(score)
}

fn describe(item: &TextToCheck, judgement: &Judgement) -> Vec<String> {
    let verdict = judgement.verdict.name();
    let title = item.line.map_or(verdict.to_owned(), |line| {
        let start = clip(&item.text, 48);
        format!("line {line}: {verdict}  {start}{}", if start.len() < item.text.len() { "…" } else { "" })
    });
    let mut lines = vec![title];
    for reason in &judgement.reasons {
        let words = if reason.words.is_empty() { String::new() } else { format!("\"{}\": ", reason.words) };
        let mut line = format!("  {words}{}", reason.rule);
        if reason.points_to != judgement.verdict {
            line += &format!(" (points to {})", reason.points_to.name());
        }
        lines.push(line);
    }
    lines
}
