//! `holdover verify`

use serde_json::json;

use super::{Context, Error, Result, output, restore};
use crate::{
    protocol::storage::{Verified, Verify},
    service::maintenance::verify,
    text::{count, counted},
};

pub fn run(context: &Context) -> Result {
    let verified = match context.connect() {
        Ok(mut client) => client.call(Verify)?,
        Err(unreachable @ Error::Unreachable(_)) => {
            let Ok(data_dir) = context.data_dir() else { return Err(unreachable) };
            restore::act_as_owner(&data_dir)?;
            verify::stopped(&data_dir).map_err(Error::Failed)?.ok_or(unreachable)?
        }
        Err(other) => return Err(other),
    };
    output::even_if_unread(if context.json {
        let mut fields = json!(verified);
        fields["ok"] = verified.problems.is_empty().into();
        output::json(&fields)
    } else {
        output::lines(describe(&verified))
    })?;
    if verified.problems.is_empty() { Ok(()) } else { Err(Error::Reported) }
}

fn describe(verified: &Verified) -> Vec<String> {
    let Verified { segments, records, snapshot, compared_at, rows, problems } = verified;
    let journal = [counted(*records, "record", "records"), counted(*segments, "segment", "segments")];
    let mut lines = vec![format!("Journal: {}.", journal.join(" in "))];
    if let Some(record) = snapshot {
        lines.push(format!("Snapshot: sound, up to record {}.", count(*record)));
    }
    if let Some(record) = compared_at {
        let rows = counted(*rows, "row", "rows");
        lines.push(format!("State: {rows} compared with a replay up to record {}.", count(*record)));
    }
    lines.extend(problems.iter().map(|problem| format!("Problem: {problem}.")));
    lines.push(match problems.len() {
        0 => "Everything agrees.".into(),
        found => format!(
            "{} found. Check the disk, and take a backup before changing anything; docs/storage.md has the cures.",
            counted(found as u64, "problem", "problems")
        ),
    });
    lines
}
