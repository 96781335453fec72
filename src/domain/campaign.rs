//! A campaign's settings, and where its messages are counted after merges and splits.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{book::Book, ids::Name, policy::Zone, tables::Campaigns, time::Time};

/// The campaign of statuses whose send was never registered.
pub const UNREGISTERED: &str = "(unregistered)";

const LONGEST_NAME: usize = 200;
const MOST_MOVES: usize = 16;

pub fn unregistered() -> Name {
    static NAME: LazyLock<Name> = LazyLock::new(|| Name::of(UNREGISTERED));
    *NAME
}

/// A name as it will be stored, or why it cannot be.
pub fn check_name(name: &str) -> Result<&str, String> {
    match name.trim() {
        "" => Err("a campaign's name cannot be empty".into()),
        long if long.chars().count() > LONGEST_NAME => {
            Err(format!("a campaign's name takes {LONGEST_NAME} characters at most"))
        }
        name => Ok(name),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Campaign {
    pub ends_at: Option<Time>,
    /// For its quiet hours.
    pub zone: Option<Zone>,
    pub note: String,
    pub audience_size: Option<u64>,
    /// All that was imported for it is a list of failures, so its own counts give no shares.
    pub failures_only: Option<bool>,
    /// Messages sent from each time on belong to that other campaign. Earliest first.
    pub moves: Vec<(Time, Name)>,
}

impl Campaign {
    pub fn get(book: &Book, name: Name) -> Self {
        book.get::<Campaigns>(&name).unwrap_or_default()
    }

    /// The campaign of a message that was labelled `label` and sent at `at`.
    pub fn resolve(book: &Book, label: Name, at: Time) -> Name {
        let next = |name: &Name| {
            Self::get(book, *name).moves.iter().rfind(|(since, _)| *since <= at).map(|(_, to)| *to)
        };
        std::iter::successors(Some(label), next).take(MOST_MOVES).last().unwrap_or(label)
    }

    /// It was renamed, or merged into another.
    pub fn is_moved_away(&self) -> bool {
        self.moves.first().is_some_and(|(since, _)| *since == Time::EPOCH)
    }

    pub fn zone(&self, book: &Book) -> TimeZone {
        self.zone.as_ref().map_or_else(|| book.policy().timezone.0.clone(), |zone| zone.0.clone())
    }
}
