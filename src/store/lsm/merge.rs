//! A k-way merge, which reads several sorted layers as one.

use std::{
    cmp::Ordering,
    collections::{BinaryHeap, binary_heap::PeekMut},
};

use bytes::Bytes;

/// A key and its value. `None` is a removal, which hides the key in older layers.
pub type KvPair = (Bytes, Option<Bytes>);

/// A layer's next row. The greatest comes next.
struct Head {
    row: KvPair,
    layer: usize,
    backwards: bool,
}

impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_key = self.row.0.cmp(&other.row.0);
        if self.backwards { by_key } else { by_key.reverse() }.then(other.layer.cmp(&self.layer))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}

/// Returns each key once, from the newest layer that has it. `layers` come newest first.
pub fn merge<L: Iterator<Item = KvPair>>(
    layers: impl Iterator<Item = L>,
    backwards: bool,
) -> impl Iterator<Item = KvPair> {
    let mut layers: Vec<L> = layers.collect();
    let first = |(layer, rows): (usize, &mut L)| Some(Head { row: rows.next()?, layer, backwards });
    let mut heads: BinaryHeap<Head> = layers.iter_mut().enumerate().filter_map(first).collect();
    let mut take = move |heads: &mut BinaryHeap<Head>| {
        let mut head = heads.peek_mut()?;
        Some(match layers[head.layer].next() {
            Some(next) => std::mem::replace(&mut head.row, next),
            None => PeekMut::pop(head).row,
        })
    };
    std::iter::from_fn(move || {
        let row = take(&mut heads)?;
        while heads.peek().is_some_and(|older| older.row.0 == row.0) {
            take(&mut heads);
        }
        Some(row)
    })
}
