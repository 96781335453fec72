//! Which of the index's rows a filter takes in.

use super::{
    digits::Digits,
    index::{HoldGroup, HoldIndex, PackedHold, pack},
};
use crate::{
    domain::{
        db::{Db, tables::Numbers},
        records::{FIRST_BRAND, HoldState, SendingNumber},
        types::{BrandId, CampaignId, Country, Key, NumberId, Phone, Time},
    },
    protocol::filter::{self, Field, Filter, HOLD_FIELDS, Term},
};

/// Which holds are wanted.
pub struct HoldQuery {
    campaign: Option<CampaignId>,
    filter: Filter,
    /// The states that match when the filter names none.
    pub by_default: fn(HoldState) -> bool,
    senders: SenderNames,
    now: Time,
}

impl HoldQuery {
    pub fn new(
        campaign: Option<&str>,
        filter: &str,
        senders: SenderNames,
        now: Time,
    ) -> Result<Self, String> {
        let filter = Filter::parse(filter, HOLD_FIELDS)?;
        Ok(Self {
            campaign: campaign.map(|name| CampaignId::of(name.trim())),
            filter,
            by_default: HoldState::is_open,
            senders,
            now,
        })
    }
}

/// What people call the brands and the sending numbers.
#[derive(Default)]
pub struct SenderNames {
    /// The names are in lower case.
    brands: Vec<(String, BrandId)>,
    /// The names are the digits of each number's phone.
    phones: Vec<(String, NumberId)>,
}

impl SenderNames {
    pub fn of(db: &Db) -> Self {
        let phone =
            |(id, number): (NumberId, SendingNumber)| Some((filter::phone_digits(&number.display?)?, id));
        Self {
            brands: db.policy().brand_names().map(|name| (name.to_lowercase(), BrandId::of(name))).collect(),
            phones: db.all::<Numbers>(&()).into_iter().filter_map(phone).collect(),
        }
    }

    fn brand(&self, name: &str) -> Option<BrandId> {
        self.brands.iter().find(|(known, _)| known == name).map(|(_, id)| *id)
    }

    fn number(&self, value: &str) -> NumberId {
        let digits = filter::phone_digits(value).unwrap_or_else(|| value.to_owned());
        let by_phone = self.phones.iter().find(|(known, _)| *known == digits);
        by_phone.map_or_else(|| NumberId::of(&digits), |(_, id)| *id)
    }
}

/// A query, with all that can be worked out before looking at rows.
pub struct Matcher<'a> {
    holds: &'a HoldIndex,
    /// For each group, this says whether its rows are there to be filtered.
    listed: Vec<bool>,
    tests: Vec<TermMatcher>,
    now: u32,
}

/// One term. A row passes by its group or by something of its own.
struct TermMatcher {
    inverted: bool,
    by_group: Vec<Passes>,
    digits: Vec<Digits>,
    /// Whole numbers in their canonical form, for finding their other spellings.
    phones: Vec<Digits>,
    bsuids: Vec<String>,
}

/// Whether a group's rows pass a term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Passes {
    No,
    OnceDue,
    Yes,
}

impl TermMatcher {
    fn new(holds: &HoldIndex, names: &[String], senders: &SenderNames, term: &Term) -> Self {
        let mut by_group = vec![Passes::No; holds.groups.len()];
        for value in &term.values {
            let passes = group_test(names, senders, term.field, value);
            for (best, group) in by_group.iter_mut().zip(holds.groups.keys()) {
                *best = passes(group).max(*best);
            }
        }
        let of_people = || term.values.iter().filter(|_| matches!(term.field, Field::Person | Field::Any));
        let digits = || of_people().filter_map(|value| filter::phone_digits(value));
        let phones = digits().filter_map(|digits| Phone::parse(&digits)).filter(|phone| phone.length() >= 12);
        Self {
            inverted: term.inverted,
            by_group,
            digits: digits().filter_map(|digits| Digits::parse(&digits)).collect(),
            phones: phones.map(|phone| Digits::of(phone.canonical())).collect(),
            bsuids: of_people().cloned().collect(),
        }
    }

    #[inline]
    fn passes(&self, holds: &HoldIndex, row: &PackedHold, now: u32) -> bool {
        let by_group = match self.by_group[row.group as usize] {
            Passes::No => false,
            Passes::OnceDue => row.retry_at <= now,
            Passes::Yes => true,
        };
        (by_group || self.names_person(holds, row)) != self.inverted
    }

    #[inline]
    fn names_person(&self, holds: &HoldIndex, row: &PackedHold) -> bool {
        if row.phone == Digits::NONE {
            let has = |part: &String| holds.bsuids.get(&row.key).is_some_and(|id| id.contains(part.as_str()));
            return self.bsuids.iter().any(has);
        }
        let is = |wanted: &Digits| {
            row.phone.ends_like(*wanted) && row.phone.phone().map(Phone::canonical) == wanted.phone()
        };
        self.digits.iter().any(|part| row.phone.contains(*part)) || self.phones.iter().any(is)
    }
}

/// Returns the test that one value of a term makes of a group. `names` are the index's, in lower case.
fn group_test<'a>(
    names: &'a [String],
    senders: &SenderNames,
    field: Field,
    value: &'a str,
) -> impl Fn(&HoldGroup) -> Passes + use<'a> {
    let on = move |wanted| field == wanted || field == Field::Any;
    // `campaign:diwali` must not take in `diwali_2025` for an approval, yet should narrow as one types.
    let exact = field != Field::Any && names.iter().any(|name| name == value);
    let named = move |name: usize| if exact { names[name] == value } else { names[name].contains(value) };
    let in_state = move |state: HoldState| match field {
        Field::State => {
            value == "any"
                || value == if state.is_open() { "open" } else { "closed" }
                || value.parse() == Ok(state)
        }
        _ => field == Field::Any && state.name().contains(value),
    };
    let states = HoldState::ALL.map(in_state);
    let country = Country::parse(value).filter(|_| field == Field::Country);
    let batch = value.parse().ok().filter(|_| on(Field::Batch));
    let brand = senders.brand(value).filter(|_| field == Field::Account);
    let number = (field == Field::Number).then(|| senders.number(value));
    let first_brand = BrandId::of(FIRST_BRAND);
    move |group| {
        if (on(Field::Campaign) && named(group.campaign))
            || (on(Field::Template) && named(group.template))
            || states[group.state as usize]
            || country == Some(group.country)
            || brand == Some(group.brand.unwrap_or(first_brand))
            || (number.is_some() && number == group.number)
            || (batch.is_some() && batch == group.batch)
            || (on(Field::Reason) && group.reason.is_some_and(|reason| reason.name().contains(value)))
        {
            Passes::Yes
        } else if on(Field::State) && value == "due" && group.is_undecided() {
            Passes::OnceDue
        } else {
            Passes::No
        }
    }
}

impl<'a> Matcher<'a> {
    pub fn new(holds: &'a HoldIndex, query: &HoldQuery) -> Self {
        let names: Vec<String> = holds.names.values().map(|name| name.to_lowercase()).collect();
        let campaign = query.campaign.map(|name| holds.names.get_index_of(&Some(name.into())));
        let any_state = query.filter.mentions(Field::State);
        let is_listed = |group: &HoldGroup| {
            (any_state || (query.by_default)(group.state))
                && campaign.is_none_or(|campaign| campaign == Some(group.campaign))
        };
        Self {
            holds,
            listed: holds.groups.keys().map(is_listed).collect(),
            tests: query
                .filter
                .terms
                .iter()
                .map(|term| TermMatcher::new(holds, &names, &query.senders, term))
                .collect(),
            now: pack(query.now),
        }
    }

    /// Returns how many rows there are before the filter.
    pub fn total(&self) -> u64 {
        let groups = self.holds.groups.values().zip(&self.listed);
        groups.filter(|(_, listed)| **listed).map(|(rows, _)| rows).sum()
    }

    #[inline]
    pub fn matches(&self, row: &PackedHold) -> bool {
        self.listed[row.group as usize]
            && self.tests.iter().all(|test| test.passes(self.holds, row, self.now))
    }

    pub fn rows(&self) -> impl Iterator<Item = &'a PackedHold> {
        self.holds.rows.iter().filter(|row| self.matches(row))
    }
}

/// Whether a query shows one hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HoldVisibility {
    Shown,
    /// It is open, and does not match.
    Hidden,
    /// It does not match, and it has closed or no longer exists.
    Gone,
}

/// The holds that match a query.
pub struct SelectedHolds {
    /// The soonest due comes first.
    pub keys: Vec<Key>,
    /// The names of their templates.
    pub templates: Vec<String>,
}

impl HoldIndex {
    /// Returns, for each of these holds, whether the query shows it.
    pub fn visibility(&self, query: &HoldQuery, keys: &[Key]) -> Vec<HoldVisibility> {
        if keys.is_empty() {
            return Vec::new();
        }
        let matcher = Matcher::new(self, query);
        let visibility = |key: &Key| match self.row(*key) {
            Some(row) if matcher.matches(row) => HoldVisibility::Shown,
            Some(row) if self.group(row).state.is_open() => HoldVisibility::Hidden,
            _ => HoldVisibility::Gone,
        };
        keys.iter().map(visibility).collect()
    }

    pub fn select(&self, query: &HoldQuery) -> SelectedHolds {
        let mut found = Vec::new();
        let mut is_used = vec![false; self.names.len()];
        for row in Matcher::new(self, query).rows() {
            found.push((row.retry_at, row.key));
            is_used[self.group(row).template] = true;
        }
        found.sort_unstable();
        let templates = self.names.iter().zip(is_used).filter(|((name, _), used)| *used && name.is_some());
        SelectedHolds {
            keys: found.into_iter().map(|(_, key)| key).collect(),
            templates: templates.map(|((_, text), _)| text.clone()).collect(),
        }
    }
}
