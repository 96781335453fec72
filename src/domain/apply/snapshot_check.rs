//! For tests: the proof that the derived tables follow from the durable ones.

use std::sync::Arc;

use super::rebuild_indexes;
use crate::domain::{
    db::{
        Db, MemoryStore, Table,
        named_rows::NamedRow,
        tables::{People, TABLE_NAMES},
    },
    records::PersonRow,
};

/// Checks that saving the durable rows, loading them and deriving the rest gives back every row.
///
/// If this fails, some change left a hold or an index stale. `verify` would then report it as damage.
pub fn check_snapshot_round_trip(store: &MemoryStore) -> Result<(), String> {
    let rows = store.0.read();
    let loaded = Arc::new(MemoryStore::default());
    let mut db = Db::new(loaded.clone());
    for (key, value) in rows.iter() {
        if let Some(row) = NamedRow::from_state(key, value).map_err(|error| error.to_string())? {
            row.load_into(&mut db).map_err(|error| error.to_string())?;
        }
    }
    rebuild_indexes(&mut db, |_, _| Ok::<_, String>(()))?;
    loaded.commit(db.take_changes());

    let loaded = loaded.0.read();
    let Some(key) = rows.keys().chain(loaded.keys()).find(|key| rows.get(*key) != loaded.get(*key)) else {
        return Ok(());
    };
    let mut fault = format!("a snapshot changes a row of {}", TABLE_NAMES[usize::from(key[0])]);
    if key[0] == People::TAG {
        let person = |row: Option<&Vec<u8>>| row.map(|row| postcard::from_bytes::<PersonRow>(row));
        fault += &format!("\nin use: {:?}\nloaded: {:?}", person(rows.get(key)), person(loaded.get(key)));
    }
    Err(fault)
}
