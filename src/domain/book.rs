//! The state, as typed tables over an ordered key-value [`Shelf`].
//!
//! A book collects its changes in memory, and sees them in its own reads. The store decides when
//! they reach the shelf. Reads cannot fail here: a shelf that fails remembers it, and the store
//! then discards whatever was worked out from it.

use std::{cell::RefCell, collections::BTreeMap, ops::Bound, rc::Rc, sync::Arc};

use rustc_hash::FxHashMap;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    ids::Name,
    policy::Policy,
    tables::{Counters, Names, Settings},
    tally::Counter,
};

/// Takes a key and its value, and says whether to go on.
pub type Visit<'a> = dyn FnMut(&[u8], &[u8]) -> bool + 'a;

pub trait Shelf: Send + Sync {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>>;

    /// Visits the keys from `from` up to but excluding `to`, in order or backwards.
    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>);

    /// Notes that something stored cannot be read.
    fn report_damage(&self, what: &str);
}

/// Keys sort by their encoding, in which a tuple's first parts are a prefix of the whole.
pub trait Table {
    const TAG: u8;
    /// For small tables that nearly every event reads.
    const CACHED: bool;
    type Key: Serialize + DeserializeOwned;
    type Value: Serialize + DeserializeOwned;
}

/// Encoded keys with their new values; `None` removes.
pub type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub struct Book {
    shelf: Arc<dyn Shelf>,
    changes: Changes,
    counts: FxHashMap<Counter, i64>,
    cache: RefCell<FxHashMap<Vec<u8>, Option<Vec<u8>>>>,
    policy: RefCell<Option<Rc<Policy>>>,
}

const CACHE_ENTRIES: usize = 10_000;

pub fn encode_key<T: Table>(key: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(32);
    bytes.push(T::TAG);
    postcard::to_extend(key, bytes).expect("keys are plain data")
}

/// The changes to one table, decoded.
pub fn changes_to<T: Table>(changes: &Changes) -> impl Iterator<Item = (T::Key, Option<T::Value>)> {
    changes.range(vec![T::TAG]..vec![T::TAG + 1]).filter_map(|(key, value)| {
        let value = value.as_ref().and_then(|value| postcard::from_bytes(value).ok());
        Some((postcard::from_bytes(&key[1..]).ok()?, value))
    })
}

/// The first key past all that start with `prefix`.
fn past(mut prefix: Vec<u8>) -> Vec<u8> {
    while let Some(last) = prefix.pop() {
        if last < u8::MAX {
            prefix.push(last + 1);
            break;
        }
    }
    prefix
}

impl Book {
    pub fn new(shelf: Arc<dyn Shelf>) -> Self {
        Self {
            shelf,
            changes: Changes::new(),
            counts: FxHashMap::default(),
            cache: RefCell::default(),
            policy: RefCell::default(),
        }
    }

    pub fn get<T: Table>(&self, key: &T::Key) -> Option<T::Value> {
        let key = encode_key::<T>(key);
        if let Some(changed) = self.changes.get(&key) {
            return self.decode(changed.as_ref()?);
        }
        if !T::CACHED {
            return self.decode(&self.shelf.get(&key)?);
        }
        let mut cache = self.cache.borrow_mut();
        if cache.len() > CACHE_ENTRIES {
            cache.clear();
        }
        self.decode(cache.entry(key).or_insert_with_key(|key| self.shelf.get(key)).as_ref()?)
    }

    pub fn put<T: Table>(&mut self, key: &T::Key, value: &T::Value) {
        let value = postcard::to_extend(value, Vec::with_capacity(192)).expect("values are plain data");
        self.change::<T>(key, Some(value));
    }

    pub fn remove<T: Table>(&mut self, key: &T::Key) {
        self.change::<T>(key, None);
    }

    /// Changes a value in place, starting from its default.
    pub fn update<T: Table<Value: Default>, R>(
        &mut self,
        key: &T::Key,
        change: impl FnOnce(&mut T::Value) -> R,
    ) -> R {
        let mut value = self.get::<T>(key).unwrap_or_default();
        let result = change(&mut value);
        self.put::<T>(key, &value);
        result
    }

    fn change<T: Table>(&mut self, key: &T::Key, value: Option<Vec<u8>>) {
        let key = encode_key::<T>(key);
        if T::CACHED {
            self.cache.get_mut().remove(&key);
        }
        if T::TAG == Settings::TAG {
            self.policy.take();
        }
        self.changes.insert(key, value);
    }

    /// Up to `limit` rows whose keys start with `prefix`, in order, past every key that starts with `after`.
    pub fn scan<T: Table>(
        &self,
        prefix: &impl Serialize,
        after: Option<&impl Serialize>,
        limit: usize,
    ) -> Vec<(T::Key, T::Value)> {
        let prefix = encode_key::<T>(prefix);
        let from = after.map_or_else(|| prefix.clone(), |after| past(encode_key::<T>(after)));
        self.rows::<T>(from, past(prefix), false, limit)
    }

    /// Every row whose key starts with `prefix`. `&()` gives the whole table.
    pub fn all<T: Table>(&self, prefix: &impl Serialize) -> Vec<(T::Key, T::Value)> {
        self.scan::<T>(prefix, None::<&()>, usize::MAX)
    }

    /// The last row whose key starts with `prefix`.
    pub fn last<T: Table>(&self, prefix: &impl Serialize) -> Option<(T::Key, T::Value)> {
        let prefix = encode_key::<T>(prefix);
        self.rows::<T>(prefix.clone(), past(prefix), true, 1).pop()
    }

    /// Up to `limit` rows before `before`, last first.
    pub fn scan_back<T: Table>(&self, before: Option<&T::Key>, limit: usize) -> Vec<(T::Key, T::Value)> {
        self.rows::<T>(vec![T::TAG], before.map_or_else(|| vec![T::TAG + 1], encode_key::<T>), true, limit)
    }

    fn rows<T: Table>(
        &self,
        from: Vec<u8>,
        to: Vec<u8>,
        backwards: bool,
        limit: usize,
    ) -> Vec<(T::Key, T::Value)> {
        if from >= to || limit == 0 {
            return Vec::new();
        }
        let mut found: Vec<(Vec<u8>, Option<T::Value>)> = Vec::new();
        self.shelf.scan(&from, &to, backwards, &mut |key, value| {
            if !self.changes.contains_key(key) {
                found.push((key.to_vec(), self.decode(value)));
            }
            found.len() < limit
        });
        let changed = self.changes.range::<[u8], _>((Bound::Included(&from[..]), Bound::Excluded(&to[..])));
        let changed = changed.filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let changed: Vec<_> =
            if backwards { changed.rev().take(limit).collect() } else { changed.take(limit).collect() };
        if !changed.is_empty() {
            found.extend(changed.into_iter().map(|(key, value)| (key.clone(), self.decode(value))));
            found.sort_by(|a, b| if backwards { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) });
            found.truncate(limit);
        }
        found.into_iter().filter_map(|(key, value)| Some((self.decode(&key[1..])?, value?))).collect()
    }

    fn decode<V: DeserializeOwned>(&self, bytes: &[u8]) -> Option<V> {
        let damaged = |error| {
            self.shelf
                .report_damage(&format!("a stored {} is unreadable: {error}", std::any::type_name::<V>()))
        };
        postcard::from_bytes(bytes).map_err(damaged).ok()
    }

    /// The key for a name, remembering the name.
    pub fn name(&mut self, text: &str) -> Name {
        let name = Name::of(text);
        if self.get::<Names>(&name).is_none() {
            self.put::<Names>(&name, &text.to_owned());
        }
        name
    }

    pub fn text(&self, name: Name) -> String {
        self.get::<Names>(&name).unwrap_or_else(|| super::campaign::UNREGISTERED.to_owned())
    }

    pub fn policy(&self) -> Rc<Policy> {
        let stored = || self.get::<Settings>(&()).and_then(|json| serde_json::from_str(&json).ok());
        self.policy.borrow_mut().get_or_insert_with(|| Rc::new(stored().unwrap_or_default())).clone()
    }

    /// Counters change with nearly every event, so their sums are written once a commit.
    pub fn add(&mut self, counter: Counter, amount: i64) {
        *self.counts.entry(counter).or_default() += amount;
    }

    pub fn count(&self, counter: Counter) -> u64 {
        let sum = self.get::<Counters>(&counter).unwrap_or(0) + self.counts.get(&counter).unwrap_or(&0);
        sum.max(0) as u64
    }

    pub fn pending(&self) -> usize {
        self.changes.len() + self.counts.len()
    }

    /// Makes the counters' sums visible to scans.
    pub fn write_counts(&mut self) {
        for (counter, amount) in
            std::mem::take(&mut self.counts).into_iter().filter(|(_, amount)| *amount != 0)
        {
            match self.get::<Counters>(&counter).unwrap_or(0) + amount {
                0 => self.remove::<Counters>(&counter),
                sum => self.put::<Counters>(&counter, &sum),
            }
        }
    }

    /// Hands over the changes. They must be on the shelf before this book is read again.
    pub fn take_changes(&mut self) -> Changes {
        self.write_counts();
        std::mem::take(&mut self.changes)
    }
}

/// A shelf in memory, for testing the rules.
#[cfg(test)]
#[derive(Default)]
pub struct MemoryShelf(pub parking_lot::RwLock<BTreeMap<Vec<u8>, Vec<u8>>>);

#[cfg(test)]
impl MemoryShelf {
    pub fn commit(&self, changes: Changes) {
        let mut rows = self.0.write();
        for (key, value) in changes {
            _ = match value {
                Some(value) => rows.insert(key, value),
                None => rows.remove(&key),
            };
        }
    }
}

#[cfg(test)]
impl Shelf for MemoryShelf {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.0.read().get(key).cloned()
    }

    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        let rows = self.0.read();
        let mut range = rows.range::<[u8], _>((Bound::Included(from), Bound::Excluded(to)));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_sees_the_shelf_through_the_changes() {
        let shelf = Arc::new(MemoryShelf::default());
        let mut book = Book::new(shelf.clone());
        let name = |n| Name([n, 0, 0, 0, 0, 255]);
        [1, 3, 5, 255].into_iter().for_each(|n| book.put::<Names>(&name(n), &format!("old {n}")));
        shelf.commit(book.take_changes());
        book.remove::<Names>(&name(3));
        [2, 5].into_iter().for_each(|n| book.put::<Names>(&name(n), &format!("new {n}")));

        let texts = |rows: Vec<(Name, String)>| rows.into_iter().map(|row| row.1).collect::<Vec<_>>();
        assert_eq!(texts(book.all::<Names>(&())), ["old 1", "new 2", "new 5", "old 255"]);
        assert_eq!(texts(book.scan::<Names>(&(), Some(&name(1)), 2)), ["new 2", "new 5"]);
        assert_eq!(texts(book.scan_back::<Names>(Some(&name(255)), 2)), ["new 5", "new 2"]);
        assert_eq!(texts(book.all::<Names>(&255u8)), ["old 255"]);
    }
}
