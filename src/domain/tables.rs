//! Every table of the state. Values are stored by position, not by field name, so any change to
//! one of these types needs a new [`STATE_VERSION`].

use serde::{Deserialize, Serialize};

use super::{
    account::{Account, Number},
    address::Address,
    audit::Entry as AuditEntry,
    batch::Batch,
    book::Table,
    campaign::Campaign,
    catalogue::{Entry as TemplateEntry, TemplateRef},
    control::Control,
    forgotten::Remains,
    hold::{Ending, Lane, Listing},
    ids::{AttemptId, BatchId, Key, Name, Position},
    message::Registered,
    person::{Filed, PersonKey},
    tally::Counter,
    template::Draft,
    time::Time,
};

pub const STATE_VERSION: u32 = 1;

macro_rules! tables {
    ($($(#[$doc:meta])* $table:ident $tag:literal $cached:literal: $key:ty => $value:ty;)*) => {$(
        $(#[$doc])*
        pub struct $table;

        impl Table for $table {
            const TAG: u8 = $tag;
            const CACHED: bool = $cached;
            type Key = $key;
            type Value = $value;
        }
    )*
        /// Each table's tag and name.
        pub const TABLES: &[(u8, &str)] = &[$(($tag, stringify!($table))),*];

        #[cfg(test)]
        pub fn trace(layout: &super::layout::Layout) {
            $(layout.add::<$table>(stringify!($table));)*
        }
    };
}

tables! {
    People b'p' false: PersonKey => Filed;
    /// Whom each message went to, and its content until it is delivered.
    Messages b'm' false: Key => Registered;
    /// Whom each of our own attempts went to.
    Attempts b't' false: AttemptId => PersonKey;
    /// Attempts that await Meta's answer.
    Calls b'f' false: AttemptId => ();
    /// A copy of what lists show of each hold.
    Holds b'h' false: Key => Listing;
    /// Approved holds, by when they are due.
    Queue b'q' false: (Lane, InOrder, Key) => PersonKey;
    /// When each hold that can still expire does.
    Deadlines b'd' false: (InOrder, Key) => PersonKey;
    /// Events other than statuses, for dropping repeats.
    Seen b'e' false: Key => Time;
    /// The items of each journal record that were repeats.
    Repeats b'r' false: InOrder => Vec<u32>;
    Suppressed b's' false: Address => ();
    /// How holds ended, for the callback.
    Endings b'o' false: Place => Ending;
    Audit b'A' false: Place => AuditEntry;
    AuditRecipients b'R' false: Place => Vec<Address>;
    Batches b'B' true: BatchId => Batch;
    /// The people in each retry file.
    Exported b'X' false: (BatchId, Key) => Address;
    Campaigns b'C' true: Name => Campaign;
    /// By template, then by account.
    Templates b'T' true: (TemplateRef, Name) => TemplateEntry;
    /// The templates that have ever had notice of a change of category, or have left utility.
    Recategorised b'G' false: (TemplateRef, Name) => ();
    Accounts b'W' true: Name => Account;
    Numbers b'U' true: Name => Number;
    /// By operator and campaign.
    Drafts b'D' false: (Name, Name) => Draft;
    Names b'N' true: Name => String;
    Counters b'Y' true: Counter => i64;
    Controls b'K' true: () => Control;
    /// By the keyed hash of each of their addresses.
    Forgotten b'F' false: Key => Remains;
    /// The key of those hashes.
    Salts b'Z' true: () => Key;
    /// The policy, as JSON, so that it can gain keys.
    Settings b'S' true: () => String;
}

// Two tables with one tag would read each other's rows.
const _: () = {
    let (mut is_taken, mut table) = ([false; 256], 0);
    while table < TABLES.len() {
        assert!(!is_taken[TABLES[table].0 as usize], "two tables have the same tag");
        is_taken[TABLES[table].0 as usize] = true;
        table += 1;
    }
};

/// A number that sorts by value inside a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InOrder([u8; 8]);

impl From<u64> for InOrder {
    fn from(number: u64) -> Self {
        Self(number.to_be_bytes())
    }
}

impl From<Time> for InOrder {
    fn from(time: Time) -> Self {
        Self::from(time.seconds() as u64)
    }
}

impl InOrder {
    pub fn number(self) -> u64 {
        u64::from_be_bytes(self.0)
    }

    pub fn time(self) -> Time {
        Time::from_seconds(self.number() as i64)
    }
}

/// A [`Position`] that sorts inside a key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place(InOrder, [u8; 4]);

impl From<Position> for Place {
    fn from(position: Position) -> Self {
        Self(position.record.into(), position.item.to_be_bytes())
    }
}

impl From<Place> for Position {
    fn from(place: Place) -> Self {
        Self { record: place.0.number(), item: u32::from_be_bytes(place.1) }
    }
}
