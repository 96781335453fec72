//! Every table.
//!
//! A *durable* table holds what cannot be worked out from anything else. Its rows go into the
//! snapshot, as JSON under the table's name. A *derived* table is an index, and is rebuilt when a
//! snapshot is loaded.
//!
//! The state holds both kinds in a compact encoding by position. Only the build that wrote a state
//! ever reads it, so that encoding is free to change.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use crate::domain::{
    records::{
        Account, ArchivePage, AuditEntry, Batch, Campaign, CatalogueEntry, Counter, Draft, HoldEnding,
        HoldListing, Import, Lane, MessageContent, PersonRow, Policy, SendControls, SendingNumber, Sweep,
        TemplateRef, Tombstone,
    },
    types::{
        Address, AttemptId, BatchId, CampaignId, ImportId, Key, NameHash, NumberId, OperatorId, PersonKey,
        Position, Time, WabaId,
    },
};

/// Rows sort by their encoded keys, in which a tuple's first parts are a prefix of the whole.
pub trait Table {
    /// The first byte of each of its keys in the state.
    const TAG: u8;
    /// Its name in the snapshot.
    const NAME: &str;
    type Key: Serialize + DeserializeOwned + Clone;
    type Value: Serialize + DeserializeOwned;
}

/// Something to be done with one table, whichever that turns out to be.
pub trait TableAction {
    type Output;
    fn run<T: Table>(self) -> Self::Output;
}

macro_rules! tables {
    (durable { $($durable:tt)* } derived { $($derived:tt)* }) => {
        tables!(@define $($durable)* $($derived)*);
        tables!(@dispatch $($durable)*);
    };
    (@define $($(#[$doc:meta])* $table:ident $name:literal: $key:ty => $value:ty;)*) => {
        enum Tag { $($table),* }

        /// Each table's name, by its tag.
        pub const TABLE_NAMES: &[&str] = &[$($name),*];

        $(
            $(#[$doc])*
            pub struct $table;

            impl Table for $table {
                const TAG: u8 = Tag::$table as u8;
                const NAME: &str = $name;
                type Key = $key;
                type Value = $value;
            }
        )*
    };
    (@dispatch $($(#[$doc:meta])* $table:ident $name:literal: $key:ty => $value:ty;)*) => {
        /// Runs the action on the durable table of this name, if there is one.
        pub fn with_durable_table<A: TableAction>(name: &str, action: A) -> Option<A::Output> {
            match name {
                $($name => Some(action.run::<$table>()),)*
                _ => None,
            }
        }
    };
}

tables! {
    durable {
        People "people": PersonKey => PersonRow;
        /// Each person's older messages, a few to a page.
        Archives "archives": (PersonKey, InOrder) => ArchivePage;
        /// Whom each message went to, and its content until it is delivered.
        Messages "messages": Key => MessageContent;
        /// When each webhook item other than a status was first seen, so that repeats are dropped.
        Seen "seen": Key => Time;
        /// The items of each journal record that were repeats.
        Repeats "repeats": InOrder => Vec<u32>;
        /// The suppression list, with each address as it was given.
        Suppressed "suppressed": Address => ();
        /// How holds ended, for the callback.
        Endings "endings": Place => HoldEnding;
        Audit "audit": Place => AuditEntry;
        AuditRecipients "audit_recipients": Place => Vec<Address>;
        Batches "batches": BatchId => Batch;
        /// The batches that are standing approvals, or were.
        Standings "standings": BatchId => ();
        /// The campaigns that a batch's own row leaves out.
        MoreCampaigns "more_campaigns": BatchId => Vec<CampaignId>;
        /// The parts of a large approval that are still to be applied, each as JSON.
        ApprovalParts "approval_parts": (BatchId, InOrder) => String;
        /// The people in each retry file.
        Exported "exported": (BatchId, Key) => Address;
        Imports "imports": ImportId => Import;
        Campaigns "campaigns": CampaignId => Campaign;
        Templates "templates": (TemplateRef, WabaId) => CatalogueEntry;
        /// The templates that have ever had notice of a change of category, or have left utility.
        Recategorised "recategorised": (TemplateRef, WabaId) => ();
        /// The words and button labels with which the business's templates offer an opt-out. One stays
        /// after its template has changed, as people answer old messages.
        OptOutWords "opt_out_words": () => Vec<String>;
        Accounts "accounts": WabaId => Account;
        Numbers "numbers": NumberId => SendingNumber;
        Drafts "drafts": (OperatorId, CampaignId) => Draft;
        /// The name behind each id of a campaign, template, language, number, account or operator.
        Names "names": NameHash => String;
        /// The part of each counter that no person's record explains: events, and what retention dropped.
        KeptCounts "kept_counts": Counter => i64;
        Controls "controls": () => SendControls;
        /// What is kept of forgotten people, by the keyed hash of each of their addresses.
        Tombstones "tombstones": Key => Tombstone;
        /// The key of those hashes.
        Salts "salt": () => Key;
        Policies "policy": () => Policy;
        /// The caps that brought no time of their own while the time was in doubt.
        UndatedCaps "undated_caps": Key => ();
        Sweeps "sweeps": () => Sweep;
    }
    derived {
        /// A copy of what lists show of each hold.
        Holds "holds": Key => HoldListing;
        /// Approved holds, by when they are due.
        Queue "queue": (Lane, InOrder, Key) => PersonKey;
        /// When each hold that can still expire does.
        Deadlines "deadlines": (InOrder, Key) => PersonKey;
        /// The people who have a message, an order or a finished result under each campaign's name.
        Audiences "audiences": (CampaignId, PersonKey) => ();
        /// The people of whom each import told something.
        ImportPeople "import_people": (ImportId, PersonKey) => ();
        /// The people whose replies or notes may quote someone's address, which `forget` must look for.
Quoting "quoting": PersonKey => ();
/// Whom each of our own attempts went to.
        Attempts "attempts": AttemptId => PersonKey;
        /// The attempts that await Meta's answer.
        Calls "calls": AttemptId => ();
        /// The running totals: what each person counts for, plus the kept counts.
        Counters "counters": Counter => i64;
    }
}

/// Returns whether a table is small and read by nearly every event, so that its rows are worth remembering.
pub(super) const fn is_hot(tag: u8) -> bool {
    matches!(
        tag,
        Batches::TAG
            | Campaigns::TAG
            | Templates::TAG
            | Accounts::TAG
            | Numbers::TAG
            | Names::TAG
            | Counters::TAG
            | KeptCounts::TAG
            | Controls::TAG
            | Salts::TAG
            | OptOutWords::TAG
            | Sweeps::TAG
            | Imports::TAG
    )
}

/// A number that sorts by value inside a key, because the state holds it big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InOrder(u64);

impl From<u64> for InOrder {
    fn from(number: u64) -> Self {
        Self(number)
    }
}

impl From<Time> for InOrder {
    fn from(time: Time) -> Self {
        Self(time.seconds() as u64)
    }
}

impl InOrder {
    pub fn number(self) -> u64 {
        self.0
    }

    pub fn time(self) -> Time {
        Time::from_seconds(self.0 as i64)
    }
}

impl Serialize for InOrder {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.serialize_u64(self.0) } else { self.0.to_be_bytes().serialize(out) }
    }
}

impl<'de> Deserialize<'de> for InOrder {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            return u64::deserialize(input).map(Self);
        }
        Deserialize::deserialize(input).map(|bytes| Self(u64::from_be_bytes(bytes)))
    }
}

/// A [`Position`] that sorts inside a key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    record: InOrder,
    item: InOrder,
}

impl From<Position> for Place {
    fn from(position: Position) -> Self {
        Self { record: position.record.into(), item: u64::from(position.item).into() }
    }
}

impl From<Place> for Position {
    fn from(place: Place) -> Self {
        Self { record: place.record.number(), item: place.item.number() as u32 }
    }
}
