//! [`Db`]: typed tables, with a write buffer, over a [`KvStore`].

use std::{cell::RefCell, ops::Bound, rc::Rc, sync::Arc};

use rustc_hash::FxHashMap;
use serde::{Serialize, de::DeserializeOwned};

use super::tables::is_hot;
use crate::domain::{
    db::{
        Changes, KvStore, Table,
        tables::{Counters, KeptCounts, Policies},
    },
    records::{Counter, Policy},
};

/// The read cache starts afresh when it has this many rows.
const MOST_REMEMBERED: usize = 10_000;

/// It collects its changes in memory, and sees them in its own reads. Its owner decides when they
/// reach the store.
pub struct Db {
    store: Arc<dyn KvStore>,
    changes: Changes,
    /// Counters change with nearly every event, so their sums are written once a commit.
    added: FxHashMap<Counter, i64>,
    added_for_good: FxHashMap<Counter, i64>,
    /// A read cache of the hot tables' rows.
    remembered: RefCell<FxHashMap<Vec<u8>, Option<Vec<u8>>>>,
    policy: RefCell<Option<Rc<Policy>>>,
}

/// Returns a key as the state holds it, which is also the order in which rows are stored.
pub fn encode_key<T: Table>(key: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(32);
    bytes.push(T::TAG);
    postcard::to_extend(key, bytes).expect("keys are plain data")
}

/// Decodes the changes to one table.
pub fn changes_to<T: Table>(changes: &Changes) -> impl Iterator<Item = (T::Key, Option<T::Value>)> {
    changes.range(vec![T::TAG]..vec![T::TAG + 1]).filter_map(|(key, value)| {
        let value = value.as_ref().and_then(|value| postcard::from_bytes(value).ok());
        Some((postcard::from_bytes(&key[1..]).ok()?, value))
    })
}

/// Returns the first key past all that start with `prefix`.
fn past(mut prefix: Vec<u8>) -> Vec<u8> {
    while let Some(last) = prefix.pop() {
        if last < u8::MAX {
            prefix.push(last + 1);
            break;
        }
    }
    prefix
}

impl Db {
    pub fn new(store: Arc<dyn KvStore>) -> Self {
        Self {
            store,
            changes: Changes::new(),
            added: FxHashMap::default(),
            added_for_good: FxHashMap::default(),
            remembered: RefCell::default(),
            policy: RefCell::default(),
        }
    }

    pub fn get<T: Table>(&self, key: &T::Key) -> Option<T::Value> {
        let key = encode_key::<T>(key);
        if let Some(changed) = self.changes.get(&key) {
            return self.decode(changed.as_ref()?);
        }
        if !is_hot(T::TAG) {
            return self.decode(&self.store.get(&key)?);
        }
        let mut remembered = self.remembered.borrow_mut();
        if remembered.len() > MOST_REMEMBERED {
            remembered.clear();
        }
        let value = remembered.entry(key).or_insert_with_key(|key| self.store.get(key));
        self.decode(value.as_ref()?)
    }

    pub fn put<T: Table>(&mut self, key: &T::Key, value: &T::Value) {
        let value = postcard::to_extend(value, Vec::with_capacity(192)).expect("values are plain data");
        self.change::<T>(key, Some(value));
    }

    /// Writes a row that most likely has this value already, only if it does not.
    pub fn put_if_changed<T: Table<Value: PartialEq>>(&mut self, key: &T::Key, value: &T::Value) {
        if self.get::<T>(key).as_ref() != Some(value) {
            self.put::<T>(key, value);
        }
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
        if is_hot(T::TAG) {
            self.remembered.get_mut().remove(&key);
        }
        if T::TAG == Policies::TAG {
            self.policy.take();
        }
        self.changes.insert(key, value);
    }

    /// Returns up to `limit` rows whose keys start with `prefix`, in order, past every key that starts with `after`.
    pub fn scan<T: Table>(
        &self,
        prefix: &impl Serialize,
        after: Option<&impl Serialize>,
        limit: usize,
    ) -> Vec<(T::Key, T::Value)> {
        let prefix = encode_key::<T>(prefix);
        let from = after.map_or_else(|| prefix.clone(), |after| past(encode_key::<T>(after)));
        self.rows::<T>(&from, &past(prefix), false, limit)
    }

    /// Returns every row whose key starts with `prefix`. `&()` gives the whole table.
    pub fn all<T: Table>(&self, prefix: &impl Serialize) -> Vec<(T::Key, T::Value)> {
        self.scan::<T>(prefix, None::<&()>, usize::MAX)
    }

    pub fn first<T: Table>(&self) -> Option<(T::Key, T::Value)> {
        self.scan::<T>(&(), None::<&()>, 1).pop()
    }

    /// Returns the last row whose key starts with `prefix`.
    pub fn last<T: Table>(&self, prefix: &impl Serialize) -> Option<(T::Key, T::Value)> {
        let prefix = encode_key::<T>(prefix);
        self.rows::<T>(&prefix, &past(prefix.clone()), true, 1).pop()
    }

    /// Returns up to `limit` rows before `before`, the last first.
    pub fn scan_back<T: Table>(&self, before: Option<&T::Key>, limit: usize) -> Vec<(T::Key, T::Value)> {
        let to = before.map_or_else(|| vec![T::TAG + 1], encode_key::<T>);
        self.rows::<T>(&[T::TAG], &to, true, limit)
    }

    /// Merges the store's rows with the buffered changes.
    fn rows<T: Table>(
        &self,
        from: &[u8],
        to: &[u8],
        backwards: bool,
        limit: usize,
    ) -> Vec<(T::Key, T::Value)> {
        if from >= to || limit == 0 {
            return Vec::new();
        }
        let mut found: Vec<(Vec<u8>, Option<T::Value>)> = Vec::new();
        self.store.scan(from, to, backwards, &mut |key, value| {
            if !self.changes.contains_key(key) {
                found.push((key.to_vec(), self.decode(value)));
            }
            found.len() < limit
        });
        let changed = self.changes.range::<[u8], _>((Bound::Included(from), Bound::Excluded(to)));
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
        match postcard::from_bytes(bytes) {
            Ok(value) => Some(value),
            Err(error) => {
                let what = std::any::type_name::<V>();
                self.store.report_damage(&format!("a stored {what} is unreadable: {error}"));
                None
            }
        }
    }

    /// Notes that the tables contradict each other.
    pub fn report_damage(&self, what: &str) {
        self.store.report_damage(what);
    }

    pub fn policy(&self) -> Rc<Policy> {
        let stored = || Rc::new(self.get::<Policies>(&()).unwrap_or_default());
        self.policy.borrow_mut().get_or_insert_with(stored).clone()
    }

    /// Adds an amount that can be worked out again from people's records.
    pub fn add(&mut self, counter: Counter, amount: i64) {
        *self.added.entry(counter).or_default() += amount;
    }

    /// Adds an amount that no person's record explains, and that the snapshot must therefore keep.
    pub fn add_for_good(&mut self, counter: Counter, amount: i64) {
        self.add(counter, amount);
        *self.added_for_good.entry(counter).or_default() += amount;
    }

    pub fn count(&self, counter: Counter) -> u64 {
        let sum = self.get::<Counters>(&counter).unwrap_or(0) + self.added.get(&counter).unwrap_or(&0);
        sum.max(0) as u64
    }

    /// Returns how many changes are waiting for a commit.
    pub fn pending(&self) -> usize {
        self.changes.len() + self.added.len()
    }

    /// Makes the counters' sums visible to scans.
    pub fn write_counts(&mut self) {
        // The map keeps its room, since the next commit will need as much.
        for (counter, amount) in self.added.drain().collect::<Vec<_>>() {
            self.add_to_row::<Counters>(counter, amount);
        }
        for (counter, amount) in std::mem::take(&mut self.added_for_good) {
            self.add_to_row::<KeptCounts>(counter, amount);
        }
    }

    fn add_to_row<T: Table<Key = Counter, Value = i64>>(&mut self, counter: Counter, amount: i64) {
        if amount == 0 {
            return;
        }
        match self.get::<T>(&counter).unwrap_or(0) + amount {
            0 => self.remove::<T>(&counter),
            sum => self.put::<T>(&counter, &sum),
        }
    }

    /// Hands over the changes. They must be in the store before anything more is read from here.
    pub fn take_changes(&mut self) -> Changes {
        self.write_counts();
        std::mem::take(&mut self.changes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        db::{MemoryStore, tables::Names},
        types::NameHash,
    };

    #[test]
    fn a_scan_sees_the_store_through_the_changes() {
        let store = Arc::new(MemoryStore::default());
        let mut db = Db::new(store.clone());
        let name = |n| NameHash([n, 0, 0, 0, 0, 255]);
        for n in [1, 3, 5, 255] {
            db.put::<Names>(&name(n), &format!("old {n}"));
        }
        store.commit(db.take_changes());
        db.remove::<Names>(&name(3));
        for n in [2, 5] {
            db.put::<Names>(&name(n), &format!("new {n}"));
        }

        let texts = |rows: Vec<(NameHash, String)>| rows.into_iter().map(|row| row.1).collect::<Vec<_>>();
        assert_eq!(texts(db.all::<Names>(&())), ["old 1", "new 2", "new 5", "old 255"]);
        assert_eq!(texts(db.scan::<Names>(&(), Some(&name(1)), 2)), ["new 2", "new 5"]);
        assert_eq!(texts(db.scan_back::<Names>(Some(&name(255)), 2)), ["new 5", "new 2"]);
        assert_eq!(texts(db.all::<Names>(&255u8)), ["old 255"]);
    }
}
