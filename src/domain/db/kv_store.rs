//! The ordered key-value store that the tables rest on.

use std::collections::BTreeMap;

/// Takes a key and its value, and returns whether to go on.
pub type Visit<'a> = dyn FnMut(&[u8], &[u8]) -> bool + 'a;

/// Encoded keys with their new values. `None` removes the key.
pub type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// Reads cannot fail here. A store that fails remembers it, and whatever was worked out from it is
/// then discarded.
pub trait KvStore: Send + Sync {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>>;

    /// Visits the keys from `from` up to but excluding `to`, in order or backwards.
    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>);

    /// Notes that something stored cannot be read.
    fn report_damage(&self, what: &str);
}

/// A store in memory, for testing the rules.
#[cfg(test)]
#[derive(Default)]
pub struct MemoryStore(pub parking_lot::RwLock<BTreeMap<Vec<u8>, Vec<u8>>>);

#[cfg(test)]
impl MemoryStore {
    pub fn commit(&self, changes: Changes) {
        let mut rows = self.0.write();
        for (key, value) in changes {
            match value {
                Some(value) => rows.insert(key, value),
                None => rows.remove(&key),
            };
        }
    }
}

#[cfg(test)]
impl KvStore for MemoryStore {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.0.read().get(key).cloned()
    }

    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        use std::ops::Bound::{Excluded, Included};
        let rows = self.0.read();
        let mut range = rows.range::<[u8], _>((Included(from), Excluded(to)));
        while let Some((key, value)) = if backwards { range.next_back() } else { range.next() } {
            if !visit(key, value) {
                break;
            }
        }
    }

    fn report_damage(&self, what: &str) {
        panic!("{what}");
    }
}
