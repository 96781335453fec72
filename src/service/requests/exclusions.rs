//! The rows that an action leaves out, gathered by reason.

use crate::{
    domain::{records::Refusal, types::Address},
    protocol::decide::Excluded,
    wording::Explained,
};

const ROWS_LISTED: usize = 1000;
/// Past this many explanations, further ones fall under their reason's general one.
const MOST_GROUPS: usize = 24;

/// Why one hold is left out.
pub struct ExclusionCause {
    pub reason: Refusal,
    pub explanation: String,
}

impl ExclusionCause {
    pub fn new(reason: Refusal, explanation: String) -> Self {
        Self { reason, explanation }
    }
}

/// Explains the refusal in its general words.
impl From<Refusal> for ExclusionCause {
    fn from(reason: Refusal) -> Self {
        Self::new(reason, reason.meaning().into_owned())
    }
}

/// The holds that are left out so far, grouped by reason and explanation.
#[derive(Clone, Default)]
pub struct Exclusions(Vec<Excluded>);

impl Exclusions {
    fn find(&self, cause: &ExclusionCause) -> Option<usize> {
        let name = cause.reason.name();
        self.0.iter().position(|group| group.reason == name && group.explanation == cause.explanation)
    }

    pub fn add(&mut self, mut cause: ExclusionCause, id: String, recipient: Option<Address>) {
        if self.0.len() >= MOST_GROUPS && self.find(&cause).is_none() {
            cause = cause.reason.into();
        }
        let index = self.find(&cause).unwrap_or(self.0.len());
        if index == self.0.len() {
            let reason = cause.reason.name().into_owned();
            self.0.push(Excluded { reason, explanation: cause.explanation, count: 0, rows: Vec::new() });
        }
        let group = &mut self.0[index];
        group.count += 1;
        if group.rows.len() < ROWS_LISTED {
            group.rows.push((id, recipient));
        }
    }

    /// Returns the groups, the largest first.
    pub fn groups(&self) -> Vec<Excluded> {
        let mut groups = self.0.clone();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }
}
