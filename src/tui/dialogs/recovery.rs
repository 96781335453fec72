//! How this account's retries have fared.

use strum::VariantNames;

use super::Lookup;
use crate::{
    client::{columns::Aligner, recovery},
    domain::reports::recovery::RecoveryBy,
    protocol::report::{GetRecovery, Recovery},
    tui::ui::{Text, muted},
};

pub fn recovery() -> Lookup<GetRecovery> {
    let by = RecoveryBy::VARIANTS.iter().filter_map(|name| name.parse().ok()).collect();
    Lookup::new("What retries recover", GetRecovery { by }, |found, _| describe(found))
}

fn describe(found: &Recovery) -> Vec<Text> {
    if found.rows.iter().all(|row| row.retried == 0) {
        return vec![recovery::NO_HISTORY.into()];
    }
    let cells = recovery::table(found).into_iter().map(|row| row.map(Text::from).to_vec()).collect();
    let mut lines = Aligner::with_figures_in(2..5).align(cells);
    lines.push(Text::default());
    lines.extend(found.notes.iter().map(muted));
    lines
}
