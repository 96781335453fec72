//! What a person reads before taking an import back.

use super::plan::describe;
use crate::{
    domain::reports::UndoEffects,
    protocol::imports::UndoPreview,
    text::{count, counted},
};

/// Returns a sentence for each thing that would change, and for each that stays.
pub fn changes(preview: &UndoPreview) -> Vec<String> {
    let UndoEffects {
        messages_removed,
        people_by_campaign,
        holds_removed,
        holds_reopened,
        retries_unanswered,
        approvals_voided,
        kept_as_sent,
        kept_opt_outs,
    } = &preview.effects;
    let mut lines = Vec::new();
    for (campaign, change) in people_by_campaign {
        let verb = if *change < 0 { "loses" } else { "gains" };
        lines.push(format!("{campaign} {verb} {}.", counted(change.unsigned_abs(), "person", "people")));
    }
    let figures = [
        (messages_removed, "Messages removed"),
        (holds_removed, "Holds removed"),
        (holds_reopened, "Holds that open again"),
        (retries_unanswered, "Retries that await their outcome again"),
        (approvals_voided, "Approvals voided"),
        (kept_as_sent, "Caps that stay, since their retry has gone out"),
        (kept_opt_outs, "People whose opt-out or possible stop stays"),
    ];
    lines.extend(
        figures
            .iter()
            .filter(|(number, _)| **number > 0)
            .map(|(number, what)| format!("{what}: {}.", count(**number))),
    );
    if lines.is_empty() {
        lines
            .push("No message or hold is added or removed, though outcomes that only it told of are.".into());
    }
    if let Some(replaced) = &preview.restores {
        lines.push(format!(
            "In its place, {} comes back with its {}.",
            describe(replaced),
            counted(replaced.rows, "row", "rows")
        ));
    }
    lines
}
