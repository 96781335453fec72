//! The index against a plain list, sorted and filtered the slow way.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{HoldIndex, HoldQuery, PageStart, digits::Digits};
use crate::{
    domain::{
        records::{Block, HoldListing, HoldReason, HoldState},
        types::{Address, CampaignId, Key, NameHash, PersonKey, Phone, Time},
    },
    protocol::holds::Sort,
    service::hold_index::SenderNames,
};

const CAMPAIGNS: [&str; 3] = ["holi", "diwali_2025", "diwali"];
const SORTS: [Sort; 6] =
    [Sort::Campaign, Sort::RetryAt, Sort::CappedAt, Sort::ExpiresAt, Sort::State, Sort::Recipient];

fn now() -> Time {
    Time::from_seconds(1_800_000_000)
}

fn text(name: NameHash) -> String {
    CAMPAIGNS.into_iter().find(|text| NameHash::of(text) == name).unwrap().into()
}

fn listing(random: &mut Rng, recipient: Option<Address>) -> HoldListing {
    let [capped_at, retry_at, ends_at] = [(); 3].map(|()| now() + random.i64(-20..20));
    let state =
        [HoldState::Held, HoldState::Held, HoldState::Blocked, HoldState::Approved, HoldState::Expired]
            [random.usize(..5)];
    HoldListing {
        number: None,
        brand: None,
        owner: PersonKey::RecipientOf(Key::of("owner")),
        recipient,
        campaign: CampaignId::of(CAMPAIGNS[random.usize(..3)]),
        template: None,
        state,
        reason: (state == HoldState::Blocked)
            .then(|| HoldReason::Blocked([Block::NoContent, Block::OptedOut][random.usize(..2)])),
        capped_at,
        retry_at,
        ends_at,
        batch: None,
        retried_elsewhere: random.u8(..10) == 0,
        was_cancelled: false,
    }
}

/// After this many additions, changes and removals. Many rows tie on all but their key.
fn churned(steps: u32) -> (HoldIndex, BTreeMap<Key, HoldListing>) {
    let mut holds = HoldIndex::default();
    let mut plain = BTreeMap::new();
    let mut random = Rng::with_seed(7);
    for _ in 0..steps {
        let key = Key::of(&random.u32(..steps).to_string());
        let recipient = match random.u8(..4) {
            0 => Address::bsuid(&format!("IN.Ab{}", random.u32(..500))),
            _ => Address::parse(&format!("9198000{:05}", random.u32(..3000))),
        };
        let listing = (random.u8(..6) > 0).then(|| listing(&mut random, recipient));
        holds.set(key, listing.clone(), text);
        plain.remove(&key);
        plain.extend(listing.map(|listing| (key, listing)));
    }
    (holds, plain)
}

fn query(filter: &str) -> HoldQuery {
    HoldQuery::new(None, filter, SenderNames::default(), now()).unwrap()
}

fn sorted(plain: &BTreeMap<Key, HoldListing>, sort: Sort, descending: bool) -> Vec<Key> {
    let by = |listing: &HoldListing| {
        let number = match sort {
            Sort::RetryAt => listing.retry_at.seconds(),
            Sort::CappedAt => listing.capped_at.seconds(),
            Sort::ExpiresAt => listing.ends_at.seconds(),
            Sort::State => listing.state as i64,
            Sort::Campaign | Sort::Recipient => 0,
        };
        let name = (sort == Sort::Campaign).then(|| text(listing.campaign.into()));
        (name, number, listing.recipient.as_ref().and_then(Address::phone))
    };
    let open = plain.iter().filter(|(_, listing)| listing.state.is_open());
    let mut rows: Vec<_> = open.map(|(key, listing)| (by(listing), *key)).collect();
    rows.sort_by(|a, b| if descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) });
    rows.into_iter().map(|(_, key)| key).collect()
}

#[test]
fn following_the_cursor_gives_every_row_once_and_in_order() {
    let (holds, plain) = churned(600);
    for (sort, descending) in SORTS.into_iter().flat_map(|sort| [(sort, false), (sort, true)]) {
        let mut found = Vec::new();
        let mut window = Some(PageStart::Offset(0));
        while let Some(at) = window {
            let page = holds.page(&query(""), sort, descending, &at, 7);
            assert_eq!(page.offset, found.len() as u64);
            found.extend(page.keys);
            window = page.next.map(PageStart::After);
        }
        assert_eq!(found, sorted(&plain, sort, descending), "{sort:?}, descending: {descending}");
    }
}

#[test]
fn a_page_at_an_offset_or_around_a_row_is_that_part_of_the_list() {
    let (holds, plain) = churned(12_000);
    let all = sorted(&plain, Sort::Campaign, false);
    let limit = 20;
    assert!(all.len() > 4500, "some offsets must be far ones");
    for at in [0, 3, 500, 4400, all.len() - 25, all.len() - 4, all.len() + 90] {
        let gone = Key::of("gone");
        let around =
            all.get(at).map(|key| (PageStart::Around { key: *key, before: 5, offset: 0 }, at.max(5) - 5));
        let others =
            [PageStart::Offset(at as u64), PageStart::Around { key: gone, before: 5, offset: at as u64 }];
        for (window, wanted) in others.into_iter().map(|window| (window, at)).chain(around) {
            let page = holds.page(&query(""), Sort::Campaign, false, &window, limit);
            let start = wanted.min(all.len() - limit);
            assert_eq!((page.offset, page.matched), (start as u64, all.len() as u64));
            assert_eq!(page.keys, all[start..start + limit]);
        }
    }
}

#[test]
fn a_senseless_window_gives_the_nearest_page() {
    let (holds, plain) = churned(100);
    let all = sorted(&plain, Sort::Campaign, false);
    let keys = |window: &PageStart, limit| holds.page(&query(""), Sort::Campaign, false, window, limit).keys;
    let far_around = PageStart::Around { key: all[9], before: u64::MAX, offset: u64::MAX };
    for cursor in ["", "1 2", "99 0 000000000000000000000000", "-1 x y"] {
        assert_eq!(keys(&PageStart::After(cursor.into()), 3), all[..3]);
    }
    assert_eq!(keys(&PageStart::Offset(u64::MAX), 3), all[all.len() - 3..]);
    assert_eq!(keys(&far_around, 3), all[6..9]);
    for window in [PageStart::Offset(0), PageStart::Offset(u64::MAX), far_around] {
        assert_eq!(keys(&window, 0), []);
    }
}

#[test]
fn a_filter_takes_in_what_it_says() {
    let (holds, plain) = churned(2000);
    fn person(listing: &HoldListing) -> String {
        listing.recipient.as_ref().unwrap().to_string()
    }
    type PlainFilter = fn(&HoldListing) -> bool;
    let filters: [(&str, PlainFilter); 7] = [
        ("0012", |row| row.state.is_open() && person(row).contains("0012")),
        ("!0012 state:any", |row| !person(row).contains("0012")),
        ("ab12", |row| row.state.is_open() && person(row).contains("Ab12")),
        ("campaign:diwali", |row| row.state.is_open() && text(row.campaign.into()) == "diwali"),
        ("campaign:diwa state:expired", |row| {
            row.state == HoldState::Expired && text(row.campaign.into()) != "holi"
        }),
        ("state:due,blocked", |row| {
            row.state == HoldState::Blocked || (row.state == HoldState::Held && row.retry_at <= now())
        }),
        ("reason:opted", |row| row.reason == Some(HoldReason::Blocked(Block::OptedOut))),
    ];
    for (filter, wanted) in filters {
        let expected: Vec<Key> = plain.iter().filter(|(_, row)| wanted(row)).map(|(key, _)| *key).collect();
        let mut found = holds.select(&query(filter)).keys;
        found.sort();
        assert!(!expected.is_empty(), "{filter}");
        assert_eq!(found, expected, "{filter}");
    }
}

#[test]
fn a_number_is_found_by_its_other_spelling() {
    let mut holds = HoldIndex::default();
    let key = Key::of("hold");
    let held = HoldListing {
        state: HoldState::Held,
        ..listing(&mut Rng::with_seed(1), Address::parse("5541987650001"))
    };
    holds.set(key, Some(held), text);
    assert_eq!(holds.select(&query("+554187650001")).keys, [key]);
    assert_eq!(holds.select(&query("+554287650001")).keys, []);
}

#[test]
fn the_counts_follow_every_change() {
    let (holds, plain) = churned(2000);
    let count =
        |wanted: &dyn Fn(&HoldListing) -> bool| plain.values().filter(|row| wanted(row)).count() as u64;
    let is_due = |row: &HoldListing| row.state == HoldState::Held && row.retry_at <= now();
    let is_due_by_file = |row: &HoldListing| row.reason == Some(HoldReason::BY_FILE) && row.retry_at <= now();
    assert_eq!(
        holds.by_state(),
        HoldState::ALL.map(|state| (state, count(&|row| row.state == state))).into()
    );
    assert_eq!(holds.due(now()), count(&is_due) + count(&is_due_by_file));
    assert_eq!(holds.retried_elsewhere(), count(&|row| row.retried_elsewhere && row.state.is_open()));

    let campaigns = holds.campaigns(now());
    assert_eq!(campaigns.len(), CAMPAIGNS.len());
    for sums in campaigns {
        let rows = || plain.values().filter(|row| text(row.campaign.into()) == sums.campaign);
        let by_file = |row: &&HoldListing| row.reason == Some(HoldReason::Blocked(Block::NoContent));
        let waiting = || rows().filter(|row| row.state == HoldState::Held || by_file(row));
        assert_eq!(sums.holds.values().sum::<u64>(), rows().count() as u64);
        assert_eq!(sums.due, rows().filter(|row| is_due(row)).count() as u64);
        assert_eq!(sums.by_file, rows().filter(by_file).count() as u64);
        assert_eq!(
            sums.due_by_file,
            rows().filter(by_file).filter(|row| row.retry_at <= now()).count() as u64
        );
        assert_eq!(sums.next_due, waiting().map(|row| row.retry_at).filter(|at| *at > now()).min());
        assert_eq!(sums.first_expiry, waiting().map(|row| row.ends_at).min());
        assert_eq!(Some(sums.last_cap), rows().map(|row| row.capped_at).max());
    }
}

#[test]
fn packed_digits_are_searched_and_sorted_like_the_number() {
    let mut random = Rng::with_seed(3);
    let mut digits =
        |length: usize| (0..length).map(|_| ['0', '1', '9'][random.usize(..3)]).collect::<String>();
    let mut last = Phone::parse("1000000").unwrap();
    for round in 0..5000 {
        let number = format!("1{}", digits(6 + round % 9));
        let part = digits(1 + round % 5);
        let phone = Phone::parse(&number).unwrap();
        let packed = Digits::of(phone);
        assert_eq!(
            packed.contains(Digits::parse(&part).unwrap()),
            number.contains(&part),
            "{part} in {number}"
        );
        assert!(packed.contains(packed));
        assert_eq!(packed.phone(), Some(phone));
        assert_eq!(packed.cmp(&Digits::of(last)), phone.cmp(&last));
        last = phone;
    }
}
