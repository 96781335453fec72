//! A durable table's rows as the snapshot holds them: JSON, which names every field and variant.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::tables::{TableAction, with_durable_table};
use crate::domain::db::{
    Db, Table,
    tables::{Policies, TABLE_NAMES},
};

/// One row of a durable table.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedRow {
    pub table: String,
    /// It has the form `{"key":…,"value":…}`.
    pub json: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Pair<K, V> {
    key: K,
    value: V,
}

/// Why stored JSON cannot be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    /// It holds a name that this release does not know, so a newer release must have written it.
    /// The text gives a place and never a value, since values may be customers' data.
    #[error("{0}")]
    UnknownName(String),
    #[error("it is not JSON")]
    NotJson,
}

impl NamedRow {
    fn new(table: &str, key: impl Serialize, value: impl Serialize) -> Self {
        let json = serde_json::to_vec(&Pair { key, value }).expect("rows are plain data");
        Self { table: table.to_owned(), json }
    }

    /// Converts a row of the state. A derived table's row gives `None`.
    pub fn from_state(key: &[u8], value: &[u8]) -> postcard::Result<Option<Self>> {
        struct Convert<'a> {
            key: &'a [u8],
            value: &'a [u8],
        }
        impl TableAction for Convert<'_> {
            type Output = postcard::Result<NamedRow>;
            fn run<T: Table>(self) -> Self::Output {
                let key: T::Key = postcard::from_bytes(self.key)?;
                let value: T::Value = postcard::from_bytes(self.value)?;
                Ok(NamedRow::new(T::NAME, key, value))
            }
        }

        let unknown_table = postcard::Error::DeserializeBadEncoding;
        let (tag, key) = key.split_first().ok_or(unknown_table.clone())?;
        let table = TABLE_NAMES.get(usize::from(*tag)).ok_or(unknown_table)?;
        with_durable_table(table, Convert { key, value }).transpose()
    }

    /// Puts the row into its table. The indexes must be rebuilt once every row is in.
    pub fn load_into(&self, db: &mut Db) -> Result<(), Unreadable> {
        self.read(Some(db))
    }

    /// Checks that this release can read the row.
    pub fn check(&self) -> Result<(), Unreadable> {
        self.read(None)
    }

    fn read(&self, db: Option<&mut Db>) -> Result<(), Unreadable> {
        struct Load<'a> {
            json: &'a [u8],
            db: Option<&'a mut Db>,
        }
        impl TableAction for Load<'_> {
            type Output = Result<(), Unreadable>;
            fn run<T: Table>(self) -> Self::Output {
                let row: Pair<T::Key, T::Value> = read_named(T::NAME, self.json)?;
                if let Some(db) = self.db {
                    db.put::<T>(&row.key, &row.value);
                }
                Ok(())
            }
        }

        let loaded = with_durable_table(&self.table, Load { json: &self.json, db });
        loaded.unwrap_or_else(|| Err(Unreadable::UnknownName(format!("a table called {:?}", self.table))))
    }
}

/// Reads stored JSON, and refuses a field that `T` does not have: it could be the one that says
/// "send nothing to this person". The exception is the policy, as [`Policy`] explains.
pub fn read_named<T: DeserializeOwned>(what: &str, json: &[u8]) -> Result<T, Unreadable> {
    let mut unknown_field = None;
    let mut input = serde_json::Deserializer::from_slice(json);
    let value = serde_ignored::deserialize(&mut input, |path| unknown_field = Some(path.to_string()));
    let value = value.map_err(|error| {
        if error.is_data() {
            Unreadable::UnknownName(format!("a new kind of value in {what}"))
        } else {
            Unreadable::NotJson
        }
    })?;
    match unknown_field {
        Some(path) if what != Policies::NAME => {
            Err(Unreadable::UnknownName(format!("the field {path} in {what}")))
        }
        _ => Ok(value),
    }
}
