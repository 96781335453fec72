//! Filtering, sorting and paging the board.

use std::cell::RefCell;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::{Board, Row, pack};
use crate::{
    domain::{
        address::Phone,
        country::Country,
        filter::{self, Field, Filter, HOLD_FIELDS},
        ids::{BatchId, Key, Name},
        state::{Reason, State},
        time::Time,
    },
    protocol::holds::Sort,
};

/// Which holds are wanted.
pub struct Query {
    campaign: Option<Name>,
    filter: Filter,
    /// The states that match when the filter names none.
    pub by_default: fn(State) -> bool,
    now: Time,
}

pub enum Window {
    Offset(u64),
    Around { key: Key, before: u64, offset: u64 },
    After(String),
}

#[derive(Default)]
pub struct Page {
    pub keys: Vec<Key>,
    pub offset: u64,
    pub matched: u64,
    pub total: u64,
    pub next: Option<String>,
}

impl Query {
    pub fn new(campaign: Option<&str>, filter: &str, now: Time) -> Result<Self, String> {
        let filter = Filter::parse(filter, HOLD_FIELDS)?;
        Ok(Self {
            campaign: campaign.map(|name| Name::of(name.trim())),
            filter,
            by_default: State::is_open,
            now,
        })
    }
}

/// One value of a term, with all that can be worked out before looking at rows. Any part may match.
#[derive(Default)]
struct Test {
    /// By index into the board's names.
    campaigns: Vec<bool>,
    templates: Vec<bool>,
    states: [bool; State::ALL.len()],
    due: bool,
    reason: Option<String>,
    known_reasons: RefCell<FxHashMap<Reason, bool>>,
    digits: Option<Finder<'static>>,
    /// The value as a whole number, for finding its other spellings.
    phone: Option<Phone>,
    bsuid: Option<String>,
    country: Option<Country>,
    batch: Option<BatchId>,
}

impl Test {
    fn new(board: &Board, field: Field, value: &str) -> Self {
        let on = |wanted| field == wanted || field == Field::Any;
        let names: Vec<String> = board.names.values().map(|name| name.to_lowercase()).collect();
        // `campaign:diwali` must not take in `diwali_2025` for an approval, yet should narrow as one types.
        let exact = field != Field::Any && names.iter().any(|name| name == value);
        let named = |wanted| {
            names
                .iter()
                .map(|name| on(wanted) && if exact { name == value } else { name.contains(value) })
                .collect()
        };
        let in_state = |state: State| match field {
            Field::State => {
                value == "any"
                    || value == if state.is_open() { "open" } else { "closed" }
                    || value.parse() == Ok(state)
            }
            _ => field == Field::Any && state.name().contains(value),
        };
        let digits = filter::phone_digits(value).filter(|_| on(Field::Person));
        Self {
            campaigns: named(Field::Campaign),
            templates: named(Field::Template),
            states: State::ALL.map(in_state),
            due: on(Field::State) && value == "due",
            reason: on(Field::Reason).then(|| value.to_owned()),
            phone: digits
                .as_deref()
                .and_then(Phone::parse)
                .filter(|phone| phone.length() >= 12)
                .map(Phone::canonical),
            digits: digits.map(|digits| Finder::new(digits.as_bytes()).into_owned()),
            bsuid: (on(Field::Person) && !board.bsuids.is_empty()).then(|| value.to_owned()),
            country: Country::parse(value).filter(|_| field == Field::Country),
            batch: value.parse().ok().filter(|_| on(Field::Batch)),
            known_reasons: RefCell::default(),
        }
    }

    fn passes(&self, board: &Board, key: &Key, row: &Row, now: u32) -> bool {
        let has_reason = |(reason, wanted): (Reason, &String)| {
            *self
                .known_reasons
                .borrow_mut()
                .entry(reason)
                .or_insert_with(|| reason.name().contains(wanted.as_str()))
        };
        self.campaigns[row.campaign as usize]
            || self.templates[row.template as usize]
            || self.states[row.state as usize]
            || (self.due && row.is_due(now))
            || self.country == Some(row.country)
            || (self.batch.is_some() && self.batch == row.batch)
            || row.reason.zip(self.reason.as_ref()).is_some_and(has_reason)
            || self.digits.as_ref().is_some_and(|digits| has_digits(row.phone, digits))
            || self
                .phone
                .is_some_and(|phone| Phone::from_digits(row.phone).map(Phone::canonical) == Some(phone))
            || (row.phone == 0
                && self
                    .bsuid
                    .as_ref()
                    .zip(board.bsuids.get(key))
                    .is_some_and(|(part, id)| id.contains(part.as_str())))
    }
}

fn has_digits(mut phone: u64, digits: &Finder<'_>) -> bool {
    let (mut text, mut start) = ([0; 16], 16);
    while phone > 0 && start > 0 {
        start -= 1;
        (text[start], phone) = (b'0' + (phone % 10) as u8, phone / 10);
    }
    digits.find(&text[start..]).is_some()
}

/// A row's place in an order: what is sorted by, then its phone, then part of its key. The lowest
/// bits carry its index, so that sorting moves nothing else.
const INDEX_BITS: u32 = 26;
const INDEX: u128 = (1 << INDEX_BITS) - 1;
const SORTED_BY_SHIFT: u32 = 96;

impl Board {
    /// Visits the matching rows, and counts those that matched before the filter.
    fn each(&self, query: &Query, mut visit: impl FnMut(usize, &Key, &Row)) -> u64 {
        let compile = |term: &filter::Term| {
            (term.inverted, term.values.iter().map(|value| Test::new(self, term.field, value)).collect())
        };
        let terms: Vec<(bool, Vec<Test>)> = query.filter.terms.iter().map(compile).collect();
        let campaign = query.campaign.map(|name| self.names.get_index_of(&Some(name)));
        let states = State::ALL.map(|state| query.filter.mentions(Field::State) || (query.by_default)(state));
        let (now, mut total) = (pack(query.now), 0);
        for (index, (key, row)) in self.rows.iter().enumerate() {
            if states[row.state as usize]
                && campaign.is_none_or(|campaign| campaign == Some(row.campaign as usize))
            {
                total += 1;
                if terms.iter().all(|(inverted, tests)| {
                    tests.iter().any(|test| test.passes(self, key, row, now)) != *inverted
                }) {
                    visit(index, key, row);
                }
            }
        }
        total
    }

    /// For each of these holds: whether it matches, and whether it is open.
    pub fn standing(&self, query: &Query, keys: &[Key]) -> Vec<(bool, bool)> {
        let mut matching: FxHashMap<Key, bool> = keys.iter().map(|key| (*key, false)).collect();
        if !keys.is_empty() {
            self.each(query, |_, key, _| _ = matching.entry(*key).and_modify(|matches| *matches = true));
        }
        keys.iter()
            .map(|key| (matching[key], self.rows.get(key).is_some_and(|row| row.state.is_open())))
            .collect()
    }

    /// Every match, soonest due first, and the names of their templates.
    pub fn select(&self, query: &Query) -> (Vec<Key>, Vec<String>) {
        let (mut found, mut used) = (Vec::new(), vec![false; self.names.len()]);
        self.each(query, |_, key, row| {
            found.push((row.retry_at, *key));
            used[row.template as usize] = true;
        });
        found.sort_unstable();
        let templates = self.names.iter().zip(used).filter(|((name, _), used)| *used && name.is_some());
        (
            found.into_iter().map(|(_, key)| key).collect(),
            templates.map(|((_, text), _)| text.clone()).collect(),
        )
    }

    pub fn page(&self, query: &Query, sort: Sort, descending: bool, window: &Window, limit: usize) -> Page {
        let mut by_name: Vec<usize> = (0..self.names.len()).collect();
        by_name.sort_by_key(|index| &self.names[*index]);
        let mut ranks = vec![0; by_name.len()];
        (0u32..).zip(by_name).for_each(|(rank, index)| ranks[index] = rank);
        let flip = if descending { !INDEX } else { 0 };

        let (mut places, mut anchor) = (Vec::new(), None);
        let total = self.each(query, |index, key, row| {
            let sorted_by = match sort {
                Sort::Campaign => ranks[row.campaign as usize],
                Sort::RetryAt => row.retry_at,
                Sort::CappedAt => row.capped_at,
                Sort::ExpiresAt => row.ends_at,
                Sort::State => row.state as u32,
                Sort::Recipient => 0,
            };
            let tie = u32::from_be_bytes([0, key.0[0], key.0[1], key.0[2]]) >> 4;
            let place = (u128::from(sorted_by) << SORTED_BY_SHIFT
                | u128::from(row.phone) << 46
                | u128::from(tie) << INDEX_BITS
                | index as u128)
                ^ flip;
            places.push(place);
            if matches!(window, Window::Around { key: wanted, .. } if wanted == key) {
                anchor = Some(place);
            }
        });

        let rank = |place: u128| places.iter().filter(|other| **other < place).count();
        let last_page = places.len().saturating_sub(limit);
        let offset = match (window, anchor) {
            (Window::Around { before, .. }, Some(place)) => {
                rank(place).saturating_sub(*before as usize).min(last_page)
            }
            (Window::Offset(offset) | Window::Around { offset, .. }, _) => (*offset as usize).min(last_page),
            (Window::After(cursor), _) => {
                let (campaign, place) = cursor
                    .split_once(' ')
                    .and_then(|(a, b)| a.parse::<usize>().ok().zip(b.parse::<u128>().ok()))
                    .unwrap_or_default();
                // A campaign that appears between two pages shifts the others' ranks.
                let ranked = |rank: &u32| {
                    (place ^ flip) & ((1 << SORTED_BY_SHIFT) - 1) | u128::from(*rank) << SORTED_BY_SHIFT
                };
                rank(
                    ranks
                        .get(campaign)
                        .filter(|_| sort == Sort::Campaign)
                        .map_or(place, |rank| ranked(rank) ^ flip)
                        | INDEX,
                )
            }
        };
        let (matched, end) = (places.len(), places.len().min(offset.saturating_add(limit)));
        if end < matched {
            places.select_nth_unstable(end);
        }
        if offset < end {
            places[..end].select_nth_unstable(offset);
        }
        let shown = &mut places[offset..end];
        shown.sort_unstable();
        let rows =
            || shown.iter().filter_map(|place| Some((place, self.rows.get_index((place & INDEX) as usize)?)));
        Page {
            keys: rows().map(|(_, (key, _))| *key).collect(),
            offset: offset as u64,
            matched: matched as u64,
            total,
            next: rows()
                .next_back()
                .filter(|_| end < matched)
                .map(|(place, (_, row))| format!("{} {place}", row.campaign)),
        }
    }
}
