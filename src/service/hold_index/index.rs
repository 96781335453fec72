//! The index itself: its compact rows, and the counts that are kept in step with them.

use std::{collections::BTreeMap, hash::BuildHasher, ops::Range};

use hashbrown::HashTable;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::digits::Digits;
use crate::{
    domain::{
        db::{Changes, Db, Table, changes_to, tables::Holds},
        records::{HoldListing, HoldReason, HoldState},
        types::{
            Address, BatchId, BrandId, CampaignId, Country, Key, NameHash, NumberId, Time, keep_earliest,
        },
    },
    protocol::holds::HeldCampaign,
};

/// The part of a [`Listing`] that is a hold's own.
#[derive(Clone, Copy)]
pub(super) struct PackedHold {
    pub(super) key: Key,
    pub(super) phone: Digits,
    pub(super) capped_at: u32,
    pub(super) retry_at: u32,
    pub(super) ends_at: u32,
    /// An index into [`HoldIndex::groups`].
    pub(super) group: u32,
}

/// The part that many holds share, so that a filter judges it once for them all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct HoldGroup {
    /// Indexes into [`HoldIndex::names`].
    pub(super) campaign: usize,
    pub(super) template: usize,
    pub(super) batch: Option<BatchId>,
    pub(super) number: Option<NumberId>,
    pub(super) brand: Option<BrandId>,
    pub(super) country: Country,
    pub(super) state: HoldState,
    pub(super) reason: Option<HoldReason>,
    /// The hold is open, and another system is retrying it.
    pub(super) retried_elsewhere: bool,
    pub(super) was_cancelled: bool,
}

impl HoldGroup {
    /// Returns whether its holds wait for a decision, be it to retry through Meta or by file.
    pub(super) fn is_undecided(&self) -> bool {
        self.state == HoldState::Held || self.reason == Some(HoldReason::BY_FILE)
    }
}

/// Shortens a time to 32 bits.
pub(super) fn pack(time: Time) -> u32 {
    time.seconds().try_into().unwrap_or(u32::MAX)
}

fn unpack(seconds: u32) -> Time {
    Time::from_seconds(seconds.into())
}

/// A compact table of holds, dictionary-encoded: what many holds share is stored once, as a group.
#[derive(Default)]
pub struct HoldIndex {
    pub(super) rows: Vec<PackedHold>,
    /// Each row's index, found by its key. A map of the rows themselves would take twice the memory.
    places: HashTable<u32>,
    /// Each group, with how many rows it has.
    pub(super) groups: IndexMap<HoldGroup, u64, FxBuildHasher>,
    /// The lower-case BSUID of each row that has no phone.
    pub(super) bsuids: FxHashMap<Key, Box<str>>,
    /// The names of campaigns and templates. `None` stands for no template.
    pub(super) names: IndexMap<Option<NameHash>, String, FxBuildHasher>,
    /// How many undecided rows fall due in each second.
    falling_due: BTreeMap<u32, u64>,
    /// Each campaign's latest cap.
    last_caps: FxHashMap<CampaignId, Time>,
    pub revision: u64,
}

impl HoldIndex {
    pub fn load(db: &Db) -> Self {
        let mut holds = Self::default();
        let mut after = None;
        loop {
            let page = db.scan::<Holds>(&(), after.as_ref(), 4096);
            let Some((last, _)) = page.last() else { return holds };
            after = Some(*last);
            for (key, listing) in page {
                holds.set(key, Some(listing), |name| db.text(name));
            }
        }
    }

    /// Takes over a newly loaded index, and moves the revision on.
    pub fn replace(&mut self, loaded: Self) {
        *self = Self { revision: self.revision + 1, ..loaded };
    }

    pub fn is_touched_by(changes: &Changes) -> bool {
        changes.range(vec![Holds::TAG]..vec![Holds::TAG + 1]).next().is_some()
    }

    pub fn update(&mut self, db: &Db, changes: &Changes) {
        for (key, listing) in changes_to::<Holds>(changes) {
            self.set(key, listing, |name| db.text(name));
        }
        self.revision += 1;
    }

    /// Adds, changes or removes one hold. `text` gives the name behind an id.
    pub(super) fn set(&mut self, key: Key, listing: Option<HoldListing>, text: impl Fn(NameHash) -> String) {
        self.remove(key);
        let Some(listing) = listing else { return };
        if let Some(Address::Bsuid(id)) = &listing.recipient {
            self.bsuids.insert(key, id.to_lowercase().into());
        }
        let last_cap = self.last_caps.entry(listing.campaign).or_default();
        *last_cap = listing.capped_at.max(*last_cap);
        let mut name_index = |name: Option<NameHash>| {
            let entry = self.names.entry(name);
            let index = entry.index();
            entry.or_insert_with(|| name.map(&text).unwrap_or_default());
            index
        };
        let group = self.groups.entry(HoldGroup {
            campaign: name_index(Some(listing.campaign.into())),
            template: name_index(listing.template.map(NameHash::from)),
            batch: listing.batch,
            number: listing.number,
            brand: listing.brand,
            country: listing.recipient.as_ref().map_or(Country::UNKNOWN, Address::country),
            state: listing.state,
            reason: listing.reason,
            retried_elsewhere: listing.retried_elsewhere && listing.state.is_open(),
            was_cancelled: listing.was_cancelled && listing.state == HoldState::Held,
        });
        let row = PackedHold {
            key,
            phone: listing.recipient.as_ref().and_then(Address::phone).map_or(Digits::NONE, Digits::of),
            capped_at: pack(listing.capped_at),
            retry_at: pack(listing.retry_at),
            ends_at: pack(listing.ends_at),
            group: group.index() as u32,
        };
        let is_undecided = group.key().is_undecided();
        *group.or_default() += 1;
        if is_undecided {
            *self.falling_due.entry(row.retry_at).or_default() += 1;
        }
        self.rows.push(row);
        let rows = &self.rows;
        self.places.insert_unique(hash(key), rows.len() as u32 - 1, |place| hash(rows[*place as usize].key));
    }

    fn remove(&mut self, key: Key) {
        let rows = &self.rows;
        let Ok(found) = self.places.find_entry(hash(key), |place| rows[*place as usize].key == key) else {
            return;
        };
        let (place, _) = found.remove();
        let row = self.rows.swap_remove(place as usize);
        if let Some(moved) = self.rows.get(place as usize) {
            let was_last = |place: &u32| *place as usize == self.rows.len();
            if let Some(slot) = self.places.find_mut(hash(moved.key), was_last) {
                *slot = place;
            }
        }
        self.bsuids.remove(&key);
        self.groups[row.group as usize] -= 1;
        if self.group(&row).is_undecided()
            && let Some(count) = self.falling_due.remove(&row.retry_at).filter(|count| *count > 1)
        {
            self.falling_due.insert(row.retry_at, count - 1);
        }
    }

    pub(super) fn row(&self, key: Key) -> Option<&PackedHold> {
        let row = |place: &u32| &self.rows[*place as usize];
        self.places.find(hash(key), |place| row(place).key == key).map(row)
    }

    pub(super) fn group(&self, row: &PackedHold) -> &HoldGroup {
        self.groups.get_index(row.group as usize).expect("groups are never removed").0
    }

    pub fn by_state(&self) -> BTreeMap<HoldState, u64> {
        let mut counts = [0; HoldState::ALL.len()];
        for (group, rows) in &self.groups {
            counts[group.state as usize] += rows;
        }
        HoldState::ALL.into_iter().zip(counts).collect()
    }

    /// Returns how many holds have this reason for their state.
    pub fn with_reason(&self, reason: HoldReason) -> u64 {
        self.groups.iter().filter(|(group, _)| group.reason == Some(reason)).map(|(_, rows)| rows).sum()
    }

    /// Returns the campaigns that have had a cap since this time.
    pub fn capped_since(&self, since: Time) -> Vec<CampaignId> {
        self.last_caps.iter().filter(|(_, at)| **at >= since).map(|(campaign, _)| *campaign).collect()
    }

    pub fn retried_elsewhere(&self) -> u64 {
        self.groups.iter().filter(|(group, _)| group.retried_elsewhere).map(|(_, rows)| rows).sum()
    }

    /// Returns how many undecided holds could be retried now.
    pub fn due(&self, now: Time) -> u64 {
        self.falling_due.range(..=pack(now)).map(|(_, rows)| rows).sum()
    }

    /// Returns how many undecided holds fall due between two times.
    pub fn falling_due(&self, between: Range<Time>) -> u64 {
        let from = pack(between.start);
        self.falling_due.range(from..pack(between.end).max(from)).map(|(_, rows)| rows).sum()
    }

    /// Sums up each campaign. Those with holds that await a decision come first, then the most recently capped.
    pub fn campaigns(&self, now: Time) -> Vec<HeldCampaign> {
        let mut timers = vec![Timers::NONE; self.groups.len()];
        for row in &self.rows {
            timers[row.group as usize].add(row, pack(now));
        }
        let mut campaigns = BTreeMap::new();
        let mut largest_held = FxHashMap::default();
        for ((group, &rows), timers) in self.groups.iter().zip(timers).filter(|((_, rows), _)| **rows > 0) {
            let sum = campaigns.entry(group.campaign).or_insert_with(|| HeldCampaign {
                campaign: self.names[group.campaign].clone(),
                ..HeldCampaign::default()
            });
            *sum.holds.entry(group.state).or_default() += rows;
            sum.last_cap = sum.last_cap.max(unpack(timers.last_cap));
            let held = group.state == HoldState::Held;
            let by_file = group.reason == Some(HoldReason::BY_FILE);
            if held {
                sum.due += timers.run_out;
                let largest = largest_held.entry(group.campaign).or_default();
                if rows > *largest {
                    *largest = rows;
                    sum.template = Some(self.names[group.template].clone()).filter(|name| !name.is_empty());
                }
            }
            if group.was_cancelled {
                sum.cancelled += rows;
                sum.due_cancelled += timers.run_out;
            }
            if by_file {
                sum.by_file += rows;
                sum.due_by_file += timers.run_out;
            }
            if held || by_file {
                keep_earliest(&mut sum.first_expiry, unpack(timers.first_expiry));
                if timers.run_out < rows {
                    keep_earliest(&mut sum.next_due, unpack(timers.next_due));
                }
            }
        }
        let mut campaigns: Vec<_> = campaigns.into_values().collect();
        campaigns.sort_by_key(|campaign| {
            std::cmp::Reverse((
                campaign.due + campaign.due_by_file,
                campaign.holds.keys().any(|state| state.is_open()),
                campaign.last_cap,
            ))
        });
        campaigns
    }
}

fn hash(key: Key) -> u64 {
    FxBuildHasher.hash_one(key)
}

/// The times of one group's rows, summed up.
#[derive(Clone, Copy)]
struct Timers {
    run_out: u64,
    next_due: u32,
    first_expiry: u32,
    last_cap: u32,
}

impl Timers {
    const NONE: Self = Self { run_out: 0, next_due: u32::MAX, first_expiry: u32::MAX, last_cap: 0 };

    fn add(&mut self, row: &PackedHold, now: u32) {
        if row.retry_at <= now {
            self.run_out += 1;
        } else {
            self.next_due = self.next_due.min(row.retry_at);
        }
        self.first_expiry = self.first_expiry.min(row.ends_at);
        self.last_cap = self.last_cap.max(row.capped_at);
    }
}
