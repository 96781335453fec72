//! Every hold's place in the lists, kept in memory: filtering a million rows on disk takes seconds.

mod query;

pub use query::{Query, Window};

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{
    domain::{
        address::Address,
        book::{Book, Changes, Table, changes_to},
        country::Country,
        hold::Listing,
        ids::{BatchId, Key, Name},
        state::{Reason, State},
        tables::Holds,
        time::Time,
    },
    protocol::holds::HeldCampaign,
};

/// A [`Listing`], packed.
#[derive(Clone, Copy)]
struct Row {
    /// Zero for a person with no phone.
    phone: u64,
    reason: Option<Reason>,
    capped_at: u32,
    retry_at: u32,
    ends_at: u32,
    /// Indexes into [`Board::names`].
    campaign: u32,
    template: u32,
    batch: Option<BatchId>,
    country: Country,
    state: State,
    /// Open, and another system is retrying it.
    retried_elsewhere: bool,
}

fn pack(time: Time) -> u32 {
    time.seconds().try_into().unwrap_or(u32::MAX)
}

fn unpack(seconds: u32) -> Time {
    Time::from_seconds(seconds.into())
}

#[derive(Default)]
pub struct Board {
    rows: IndexMap<Key, Row, FxBuildHasher>,
    /// In lower case, for the rows with no phone.
    bsuids: FxHashMap<Key, Box<str>>,
    /// `None` stands for no template.
    names: IndexMap<Option<Name>, String, FxBuildHasher>,
    by_state: [u64; State::ALL.len()],
    pub retried_elsewhere: u64,
    pub revision: u64,
}

impl Board {
    pub fn load(book: &Book) -> Self {
        let (mut board, mut after) = (Self::default(), None);
        loop {
            let page = book.scan::<Holds>(&(), after.as_ref(), 4096);
            let Some((last, _)) = page.last() else { return board };
            after = Some(*last);
            page.into_iter().for_each(|(key, listing)| board.set(book, key, Some(listing)));
        }
    }

    pub fn replace(&mut self, loaded: Self) {
        *self = Self { revision: self.revision + 1, ..loaded };
    }

    pub fn is_touched_by(changes: &Changes) -> bool {
        changes.range(vec![Holds::TAG]..vec![Holds::TAG + 1]).next().is_some()
    }

    pub fn update(&mut self, book: &Book, changes: &Changes) {
        changes_to::<Holds>(changes).for_each(|(key, listing)| self.set(book, key, listing));
        self.revision += 1;
    }

    fn set(&mut self, book: &Book, key: Key, listing: Option<Listing>) {
        self.bsuids.remove(&key);
        let old = match listing {
            None => self.rows.swap_remove(&key),
            Some(listing) => {
                let row = self.pack(book, key, listing);
                self.by_state[row.state as usize] += 1;
                self.retried_elsewhere += u64::from(row.retried_elsewhere);
                self.rows.insert(key, row)
            }
        };
        if let Some(old) = old {
            self.by_state[old.state as usize] -= 1;
            self.retried_elsewhere -= u64::from(old.retried_elsewhere);
        }
    }

    fn pack(&mut self, book: &Book, key: Key, listing: Listing) -> Row {
        if let Some(Address::Bsuid(id)) = &listing.recipient {
            self.bsuids.insert(key, id.to_lowercase().into());
        }
        let mut index = |name: Option<Name>| {
            let entry = self.names.entry(name);
            let index = entry.index() as u32;
            entry.or_insert_with(|| name.map(|name| book.text(name)).unwrap_or_default());
            index
        };
        Row {
            phone: listing.recipient.as_ref().and_then(Address::phone).map_or(0, |phone| phone.digits()),
            reason: listing.reason,
            capped_at: pack(listing.capped_at),
            retry_at: pack(listing.retry_at),
            ends_at: pack(listing.ends_at),
            campaign: index(Some(listing.campaign)),
            template: index(listing.template),
            batch: listing.batch,
            country: listing.recipient.as_ref().map_or(Country::UNKNOWN, Address::country),
            state: listing.state,
            retried_elsewhere: listing.retried_elsewhere && listing.state.is_open(),
        }
    }

    pub fn by_state(&self) -> BTreeMap<State, u64> {
        State::ALL.into_iter().zip(self.by_state).collect()
    }

    pub fn due(&self, now: Time) -> u64 {
        if self.by_state[State::Held as usize] == 0 {
            0
        } else {
            self.rows.values().filter(|row| row.is_due(pack(now))).count() as u64
        }
    }

    /// Those with holds that await a decision first, then the most recently capped.
    pub fn campaigns(&self, now: Time) -> Vec<HeldCampaign> {
        #[derive(Clone, Default)]
        struct Sums {
            by_state: [u64; State::ALL.len()],
            due: u64,
            by_file: u64,
            due_by_file: u64,
            next_due: Option<u32>,
            first_expiry: Option<u32>,
            last_cap: u32,
        }
        let least = |slot: &mut Option<u32>, at: u32| *slot = Some(slot.map_or(at, |known| known.min(at)));
        let (mut sums, now) = (vec![Sums::default(); self.names.len()], pack(now));
        for row in self.rows.values() {
            let sum = &mut sums[row.campaign as usize];
            sum.by_state[row.state as usize] += 1;
            sum.last_cap = sum.last_cap.max(row.capped_at);
            sum.due += u64::from(row.is_due(now));
            let by_file = row.reason == Some(Reason::NoContent);
            sum.by_file += u64::from(by_file);
            sum.due_by_file += u64::from(by_file && row.retry_at <= now);
            if row.state == State::Held || by_file {
                least(&mut sum.first_expiry, row.ends_at);
                if row.retry_at > now {
                    least(&mut sum.next_due, row.retry_at);
                }
            }
        }
        let with_holds =
            self.names.values().zip(sums).filter(|(_, sum)| sum.by_state.iter().any(|count| *count > 0));
        let mut campaigns: Vec<_> = with_holds
            .map(|(name, sum)| HeldCampaign {
                campaign: name.clone(),
                holds: State::ALL.into_iter().zip(sum.by_state).filter(|(_, count)| *count > 0).collect(),
                due: sum.due,
                by_file: sum.by_file,
                due_by_file: sum.due_by_file,
                next_due: sum.next_due.map(unpack),
                first_expiry: sum.first_expiry.map(unpack),
                last_cap: unpack(sum.last_cap),
            })
            .collect();
        campaigns.sort_by_key(|campaign| {
            std::cmp::Reverse((
                campaign.due,
                campaign.holds.keys().any(|state| state.is_open()),
                campaign.last_cap,
            ))
        });
        campaigns
    }
}

impl Row {
    fn is_due(&self, now: u32) -> bool {
        self.state == State::Held && self.retry_at <= now
    }
}
