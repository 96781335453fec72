//! Short, fixed-size identifiers.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Address, Time};

/// Returns the first `N` bytes of a SHA-256. Each part goes in with its length, so parts cannot run together.
fn digest<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u32).to_be_bytes());
        hash.update(part);
    }
    let whole = hash.finalize();
    std::array::from_fn(|i| whole[i])
}

/// A hash of a message id or of another long identifier. Message ids contain the phone number;
/// their keys do not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub [u8; 12]);

/// How an id begins that only spells out a key.
const KEY_AS_ID: &str = "message.";

impl Key {
    pub fn of(id: &str) -> Self {
        let spelt_out = id.strip_prefix(KEY_AS_ID).and_then(|hex| hex.parse().ok());
        spelt_out.unwrap_or_else(|| Self(digest(&[id.as_bytes()])))
    }

    /// Returns an id that leads to this key, for a message whose own id was not kept.
    pub fn as_id(self) -> String {
        format!("{KEY_AS_ID}{self}")
    }

    pub fn of_parts(parts: &[&[u8]]) -> Self {
        Self(digest(parts))
    }
}

/// A hash that stands for a name. The database remembers each name, and can give it back.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameHash(pub [u8; 6]);

impl NameHash {
    pub fn of(text: &str) -> Self {
        Self(digest(&[text.as_bytes()]))
    }
}

/// Gives each kind of name a type of its own, so that the compiler can tell them apart.
macro_rules! name_ids {
    ($($(#[$doc:meta])* $id:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(NameHash);

        impl $id {
            pub fn of(text: &str) -> Self {
                NameHash::of(text).into()
            }
        }

        impl From<NameHash> for $id {
            fn from(hash: NameHash) -> Self {
                Self(hash)
            }
        }

        impl From<$id> for NameHash {
            fn from(id: $id) -> Self {
                id.0
            }
        }
    )*};
}

name_ids! {
    /// A campaign.
    CampaignId;
    /// A template's name, in any of its languages.
    TemplateId;
    /// A template's language.
    LanguageId;
    /// One of the business's sending numbers.
    NumberId;
    /// A WhatsApp Business Account.
    WabaId;
    /// A brand: `[meta]`, or one entry of `[[accounts]]`. It has one or more WABAs.
    BrandId;
    /// A person who uses the console or the commands.
    OperatorId;
    /// A time zone.
    ZoneId;
}

/// Where a person's record is found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PersonKey {
    /// One of their addresses, in its canonical spelling.
    Address(Address),
    /// They are known only as the recipient of this message.
    RecipientOf(Key),
    /// They have a number that someone else gave up.
    NextOwner(Handover),
}

/// A phone number passing from the person who left it to whoever has it afterwards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Handover {
    /// This is in its canonical spelling.
    pub number: Address,
    pub at: Time,
}

impl From<&Address> for PersonKey {
    fn from(address: &Address) -> Self {
        Self::Address(address.canonical())
    }
}

/// The holds that one approval covered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BatchId(pub [u8; 4]);

/// The files that one `import` took in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImportId(pub [u8; 4]);

/// One call to Meta, or one row of a retry file. It travels in the callback data as our tag.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttemptId(pub [u8; 8]);

impl AttemptId {
    /// Returns the same id on every replay, for an attempt that no dispatcher named.
    pub fn derived(batch: BatchId, hold: Key) -> Self {
        Self(digest(&[&batch.0, &hold.0]))
    }
}

/// Writes an id as hex for people and in JSON, and as bare bytes in the cache.
macro_rules! as_hex {
    ($($id:ident $what:literal),*) => {$(
        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&hex::encode(self.0))
            }
        }

        impl fmt::Debug for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $id {
            type Err = String;
            fn from_str(text: &str) -> Result<Self, String> {
                hex::FromHex::from_hex(text.trim()).map(Self).map_err(|_| format!("{text:?} is not {}", $what))
            }
        }

        impl Serialize for $id {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() { out.collect_str(self) } else { self.0.serialize(out) }
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                if input.is_human_readable() {
                    String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
                } else {
                    Deserialize::deserialize(input).map(Self)
                }
            }
        }
    )*};
}

as_hex!(Key "a key", NameHash "a name's hash", AttemptId "an attempt id", BatchId "a batch id", ImportId "an import id");

/// A place in the journal: a record, and an item within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub record: u64,
    pub item: u32,
}
