//! Walking a whole table without holding it all in memory.

use crate::domain::db::{Db, Table};

const PAGE_ROWS: usize = 1000;

/// A cursor over a table. It does not borrow the database, so rows may be changed between pages.
pub struct Pages<T: Table> {
    after: Option<T::Key>,
}

impl<T: Table> Pages<T> {
    pub fn new() -> Self {
        Self { after: None }
    }

    /// Starts with the row that follows this key.
    pub fn after(key: T::Key) -> Self {
        Self { after: Some(key) }
    }

    /// Returns the next rows, or `None` at the table's end.
    pub fn next(&mut self, db: &Db) -> Option<Vec<(T::Key, T::Value)>> {
        let page = db.scan::<T>(&(), self.after.as_ref(), PAGE_ROWS);
        let (last, _) = page.last()?;
        self.after = Some(last.clone());
        Some(page)
    }
}
