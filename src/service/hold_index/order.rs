//! Sorting and paging the rows that match. Only a page's worth is ever put in order.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    index::{HoldIndex, PackedHold},
    query::{HoldQuery, Matcher},
};
use crate::{domain::types::Key, protocol::holds::Sort};

/// Beyond this offset, keeping the least in order costs more than gathering them all.
const NEAR: usize = 4096;

/// Where a page begins.
pub enum PageStart {
    Offset(u64),
    /// The page has this hold `before` rows down, or begins at `offset` if it no longer matches.
    Around {
        key: Key,
        before: u64,
        offset: u64,
    },
    After(String),
}

/// One page of holds, by key.
pub struct KeyPage {
    pub keys: Vec<Key>,
    pub offset: u64,
    pub matched: u64,
    pub total: u64,
    pub next: Option<String>,
}

/// Where a row stands in an order. No two rows share one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    /// What is sorted by, above the phone number.
    rank: u128,
    key: Key,
}

struct SortOrder<'a> {
    holds: &'a HoldIndex,
    sort: Sort,
    descending: bool,
    /// Each name's rank.
    names: Vec<u32>,
    /// Each group's rank, where campaigns or states are sorted.
    groups: Vec<u32>,
}

impl<'a> SortOrder<'a> {
    fn new(holds: &'a HoldIndex, sort: Sort, descending: bool) -> Self {
        let mut by_name: Vec<usize> = (0..holds.names.len()).collect();
        by_name.sort_by_key(|index| &holds.names[*index]);
        let mut names = vec![0; by_name.len()];
        for (rank, index) in (0u32..).zip(by_name) {
            names[index] = rank;
        }
        let groups = holds.groups.keys().map(|group| match sort {
            Sort::State => group.state as u32,
            _ => names[group.campaign],
        });
        Self { holds, sort, descending, groups: groups.collect(), names }
    }

    fn sorted_by(&self, row: &PackedHold) -> u32 {
        match self.sort {
            Sort::Campaign | Sort::State => self.groups[row.group as usize],
            Sort::RetryAt => row.retry_at,
            Sort::CappedAt => row.capped_at,
            Sort::ExpiresAt => row.ends_at,
            Sort::Recipient => 0,
        }
    }

    fn place(&self, row: &PackedHold) -> SortKey {
        self.place_of(self.sorted_by(row), row.phone.0, row.key)
    }

    fn place_of(&self, sorted_by: u32, phone: u64, key: Key) -> SortKey {
        let rank = u128::from(sorted_by) << 64 | u128::from(phone);
        SortKey { rank: if self.descending { !rank } else { rank }, key }
    }

    /// Returns a cursor for keyset paging.
    /// It names the campaign, not its rank, which a campaign that appears between two pages shifts.
    fn cursor(&self, row: &PackedHold) -> String {
        let campaign = self.holds.group(row).campaign as u32;
        let sorted_by = if self.sort == Sort::Campaign { campaign } else { self.sorted_by(row) };
        format!("{sorted_by} {} {}", row.phone.0, row.key)
    }

    fn read_cursor(&self, cursor: &str) -> Option<SortKey> {
        let mut parts = cursor.split(' ');
        let sorted_by: u32 = parts.next()?.parse().ok()?;
        let sorted_by =
            if self.sort == Sort::Campaign { *self.names.get(sorted_by as usize)? } else { sorted_by };
        Some(self.place_of(sorted_by, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
    }
}

/// Top-k selection with a heap: it keeps the least of all that it is shown, and counts them all.
struct Least<T> {
    kept: BinaryHeap<T>,
    room: usize,
    shown: usize,
}

impl<T: Ord> Least<T> {
    fn new(room: usize) -> Self {
        Self { kept: BinaryHeap::new(), room, shown: 0 }
    }

    #[inline]
    fn show(&mut self, item: T) {
        self.shown += 1;
        if self.kept.len() < self.room {
            self.kept.push(item);
        } else if self.kept.peek().is_some_and(|greatest| item < *greatest)
            && let Some(mut greatest) = self.kept.peek_mut()
        {
            *greatest = item;
        }
    }
}

/// Some neighbours in the order.
struct Stretch {
    places: Vec<SortKey>,
    offset: usize,
    matched: usize,
}

impl Stretch {
    /// Gathers up to `before` places that are not past the pivot, and `after` that are.
    fn about(
        places: impl Iterator<Item = SortKey>,
        pivot: Option<SortKey>,
        before: usize,
        after: usize,
    ) -> Self {
        let mut earlier = Least::new(before);
        let mut later = Least::new(after);
        for place in places {
            if Some(place) > pivot {
                later.show(place);
            } else {
                earlier.show(Reverse(place));
            }
        }
        let offset = earlier.shown - earlier.kept.len();
        let mut places: Vec<SortKey> =
            earlier.kept.into_iter().map(|place| place.0).chain(later.kept).collect();
        places.sort_unstable();
        Self { places, offset, matched: earlier.shown + later.shown }
    }

    /// Gathers a page from `offset` on, or the last page.
    fn at(places: impl Iterator<Item = SortKey>, offset: usize, limit: usize) -> Self {
        if offset <= NEAR {
            return Self::about(places, None, 0, offset.saturating_add(limit));
        }
        let mut all: Vec<SortKey> = places.collect();
        let last_before = offset.min(all.len().saturating_sub(limit)).checked_sub(1);
        let pivot = last_before.map(|index| *all.select_nth_unstable(index).1);
        Self::about(all.into_iter(), pivot, 0, limit)
    }
}

impl HoldIndex {
    pub fn page(
        &self,
        query: &HoldQuery,
        sort: Sort,
        descending: bool,
        start: &PageStart,
        limit: usize,
    ) -> KeyPage {
        let matcher = Matcher::new(self, query);
        let order = SortOrder::new(self, sort, descending);
        let places = matcher.rows().map(|row| order.place(row));
        let anchor = match start {
            PageStart::Around { key, .. } => self.row(*key).filter(|row| matcher.matches(row)),
            _ => None,
        };
        let last_page = |stretch: &Stretch| stretch.matched.saturating_sub(limit);
        let (stretch, offset) = match (start, anchor.map(|row| order.place(row))) {
            (PageStart::After(cursor), _) => {
                let stretch = Stretch::about(places, order.read_cursor(cursor), 0, limit);
                let offset = stretch.offset;
                (stretch, offset)
            }
            (PageStart::Around { before, .. }, Some(anchor)) => {
                let before = (*before as usize).min(limit);
                let stretch = Stretch::about(places, Some(anchor), limit + 1, limit);
                let position = stretch.offset + stretch.places.partition_point(|place| *place < anchor);
                let offset = position.saturating_sub(before).min(last_page(&stretch));
                (stretch, offset)
            }
            (PageStart::Offset(offset) | PageStart::Around { offset, .. }, _) => {
                let stretch = Stretch::at(places, *offset as usize, limit);
                let offset = (*offset as usize).min(last_page(&stretch));
                (stretch, offset)
            }
        };
        let shown = stretch.places.iter().skip(offset - stretch.offset).take(limit);
        let keys: Vec<Key> = shown.map(|place| place.key).collect();
        let last = keys.last().filter(|_| offset + keys.len() < stretch.matched);
        KeyPage {
            next: last.and_then(|key| self.row(*key)).map(|row| order.cursor(row)),
            keys,
            offset: offset as u64,
            matched: stretch.matched as u64,
            total: matcher.total(),
        }
    }
}
