//! `holdover recovery`

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::{Context, Result, format, output};
use crate::{
    client::{columns::Aligner, recovery},
    domain::reports::recovery::RecoveryBy,
    protocol::report::GetRecovery,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Group the retries by one or more of these
    #[arg(
        long,
        value_name = "WHAT",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(RecoveryBy::VARIANTS).try_map(|name| name.parse::<RecoveryBy>())
    )]
    by: Vec<RecoveryBy>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let found = context.connect()?.call(GetRecovery { by: args.by })?;
    if context.json {
        return output::json_lines(&found.rows);
    }
    if found.rows.iter().all(|row| row.retried == 0) {
        return output::line(recovery::NO_HISTORY);
    }
    let mut lines = format::aligned(&mut Aligner::with_figures_in(2..5), recovery::table(&found));
    lines.push(String::new());
    lines.extend(found.notes.iter().flat_map(|note| format::wrap(note, format::width())));
    output::lines(lines)
}
