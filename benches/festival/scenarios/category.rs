//! The category check, which a re-send runs on every person's filled-in message.

use std::{
    fs,
    process::{Command, Stdio},
};

use super::timed;
use crate::{
    Options, Result,
    table::{ResultsTable, each},
};

const TEMPLATES: &str = include_str!("../../../tests/data/category/trades.jsonl");

pub fn run(options: &Options, table: &mut ResultsTable) -> Result {
    let check = |texts: u64| {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, TEMPLATES.lines().cycle().take(texts as usize).collect::<Vec<_>>().join("\n"))?;
        let mut command = Command::new(&options.binary);
        command.args(["check", "--json", "--file"]).arg(file.path()).stderr(Stdio::null());
        let (output, took) = timed(|| Ok(command.output()?))?;
        let verdicts = String::from_utf8(output.stdout)?.matches(r#""verdict""#).count() as u64;
        if verdicts == texts {
            Result::Ok(took)
        } else {
            Err(format!("{verdicts} verdicts on {texts} texts").into())
        }
    };
    let texts = options.scaled(50_000);
    let one = check(1)?;
    let many = check(texts + 1)?;
    let result = format!("{:.0?} a message, after {one:.0?} to start", each(many.saturating_sub(one), texts));
    table.row(format!("`holdover check --file` on {texts} messages"), result, "");
    Ok(())
}
