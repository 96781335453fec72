//! A provider's JSON records (its log API, or its callbacks) as a table, with a column for each key.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::{
    error::FileError,
    json::JsonItems,
    row::{MAX_COLUMNS, TableRow},
};

/// Keys under which an API's answer lists its records.
const LISTS: [&str; 8] = ["payload", "contacts", "data", "messages", "logs", "records", "results", "items"];

const MAX_RECORDS: usize = 1_000_000;

/// Returns the header and the rows. All are read first, because a key may appear only in the last record.
pub(super) fn read(items: JsonItems, name: &str) -> Result<(TableRow, Vec<TableRow>), FileError> {
    let mut keys = IndexSet::new();
    let mut rows = Vec::new();
    for item in items {
        let item = item?;
        let mut object: Map<String, Value> = item
            .parse()
            .map_err(|fault| FileError::new(name, fault.cause.prefixed(format!("line {}: ", fault.line))))?;
        let listed = LISTS.iter().find_map(|key| object.get_mut(*key)?.as_array_mut().map(std::mem::take));
        for record in listed.unwrap_or_else(|| vec![Value::Object(object)]) {
            let mut cells = Vec::new();
            flatten(String::new(), record, &mut keys, &mut cells);
            if keys.len() > MAX_COLUMNS || rows.len() == MAX_RECORDS {
                return Err(FileError::new(
                    name,
                    "over the limit of 1,000,000 records and 1,000 keys. Split the file",
                ));
            }
            rows.push(row(item.line, &cells));
        }
    }
    Ok((row(0, &keys), rows))
}

fn row<'a>(line: u64, cells: impl IntoIterator<Item = &'a String>) -> TableRow {
    let mut row = TableRow::at(line);
    for cell in cells {
        row.push(cell);
    }
    row
}

/// Nested keys are joined with dots. Of a list, such as `errors`, the first item counts.
fn flatten(path: String, value: Value, keys: &mut IndexSet<String>, cells: &mut Vec<String>) {
    let text = match value {
        Value::Object(object) => {
            for (key, inner) in object {
                flatten(if path.is_empty() { key } else { format!("{path}.{key}") }, inner, keys, cells);
            }
            return;
        }
        Value::Array(items) => {
            return flatten(path, items.into_iter().next().unwrap_or_default(), keys, cells);
        }
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    let (column, _) = keys.insert_full(path);
    cells.resize(cells.len().max(column + 1), String::new());
    cells[column] = text;
}
