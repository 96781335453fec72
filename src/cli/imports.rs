//! `holdover imports`

use serde_json::json;

use super::{
    Context, Result,
    decide::ConfirmArgs,
    format::{self, LocalClock},
    output, prompt,
};
use crate::{
    client::import::{describe, undo},
    domain::types::ImportId,
    protocol::imports::{ImportRow, ListImports, PreviewUndo, UndoImport},
    text::{count, listed},
    wording::parse_import_id,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<ImportsCommand>,
}

#[derive(Debug, clap::Subcommand)]
enum ImportsCommand {
    /// Take an import back, after showing what changes. Opt-outs, and whatever was sent, stay
    Undo {
        /// The import's id, as `holdover imports` lists it
        #[arg(value_name = "ID", value_parser = parse_import_id)]
        import: ImportId,
        #[command(flatten)]
        confirm: ConfirmArgs,
    },
}

pub fn run(args: &Args, context: &Context) -> Result {
    match &args.command {
        None => list(context),
        Some(ImportsCommand::Undo { import, confirm }) => take_back(*import, confirm, context),
    }
}

fn list(context: &Context) -> Result {
    let mut client = context.connect()?;
    let imports = client.call(ListImports)?;
    if context.json {
        return output::json_lines(&imports);
    }
    if imports.is_empty() {
        output::remark("Nothing has been imported yet.");
        return Ok(());
    }
    let clock = LocalClock::of(&client);
    let cells = |it: &ImportRow| {
        let state =
            it.replaced_by.map_or_else(|| it.state.to_string(), |other| format!("replaced by {other}"));
        let campaign = it
            .retry_of
            .map_or_else(|| format::or_dash(it.campaign.as_ref()), |batch| format!("retry file {batch}"));
        [
            it.import.to_string(),
            clock.local(it.at),
            it.by.clone(),
            campaign,
            count(it.rows),
            state,
            listed(&it.files),
        ]
    };
    let heading = ["IMPORT", "WHEN", "BY", "INTO", "ROWS", "STATE", "FILES"].map(String::from);
    output::lines(format::table([heading].into_iter().chain(imports.iter().map(cells))))
}

fn take_back(import: ImportId, confirm: &ConfirmArgs, context: &Context) -> Result {
    let mut client = context.connect_noting(&confirm.note)?;
    let preview = client.call(PreviewUndo { import })?;
    if context.json {
        output::even_if_unread(output::json(&output::merge(
            json!({ "line": "preview" }),
            json!(preview),
            "",
        )))?;
    }
    output::remark(format_args!("Undoing {}:", describe(&preview.import)));
    output::remarks(undo::changes(&preview).iter().map(|line| format!("  {line}")));
    if !confirm.dry_run {
        if !confirm.yes {
            prompt::confirm("Undo it?")?;
        }
        client.call(UndoImport { import })?;
    }
    if context.json {
        return output::json(
            &json!({ "line": "summary", "import": import, "undone": !confirm.dry_run, "dry_run": confirm.dry_run }),
        );
    }
    output::line(if confirm.dry_run {
        "Dry run: nothing was changed.".into()
    } else {
        format!("Import {import} is undone.")
    })
}
