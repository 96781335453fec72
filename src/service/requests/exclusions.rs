//! The rows that an action leaves out, gathered by reason.

use crate::{
    domain::{records::Refusal, types::Address},
    protocol::decide::Excluded,
    wording::Explained,
};

const ROWS_LISTED: usize = 1000;
/// Past this many explanations, further ones fall under their reason's general one.
const MOST_GROUPS: usize = 24;

#[derive(Clone, Default)]
pub struct Exclusions(Vec<Excluded>);

impl Exclusions {
    pub fn add(&mut self, reason: Refusal, explanation: &str, id: String, recipient: Option<Address>) {
        let (name, general) = (reason.name(), reason.meaning());
        let find = |explanation: &str| {
            self.0.iter().position(|group| group.reason == name && group.explanation == explanation)
        };
        let explanation =
            if self.0.len() < MOST_GROUPS || find(explanation).is_some() { explanation } else { &general };
        let index = find(explanation).unwrap_or_else(|| {
            self.0.push(Excluded {
                reason: name.into_owned(),
                explanation: explanation.to_owned(),
                count: 0,
                rows: Vec::new(),
            });
            self.0.len() - 1
        });
        let group = &mut self.0[index];
        group.count += 1;
        if group.rows.len() < ROWS_LISTED {
            group.rows.push((id, recipient));
        }
    }

    /// The largest first.
    pub fn groups(&self) -> Vec<Excluded> {
        let mut groups = self.0.clone();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }
}
