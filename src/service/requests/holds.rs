//! Listing holds, and looking at one hold or one person.

use super::Answer;
use crate::{
    domain::{
        address::Address,
        book::{Book, encode_key},
        country,
        filter::phone_digits,
        hold::{Hold, Verb},
        ids::Key,
        person::{Person, PersonKey},
        tables::{Holds, People},
        text::clip,
    },
    protocol::{
        Fault,
        holds::{HeldCampaign, HoldDetail, HoldPage, ListHolds, PersonDetail, Start},
    },
    service::{
        board::{Query, Window},
        core::{Core, now},
        views::{hold::Viewer, timeline},
    },
};

const MOST_ROWS: usize = 20_000;
const SORTED_AT_ONCE: usize = 100_000;

pub fn list(core: &Core, call: &ListHolds) -> Answer<HoldPage> {
    let query = Query::new(call.campaign.as_deref(), &call.filter, now()).map_err(Fault::Invalid)?;
    let window = match &call.start {
        Start::First => Window::Offset(0),
        Start::Offset(offset) => Window::Offset(*offset),
        Start::Around { id, before, offset } => {
            Window::Around { key: Key::of(id), before: *before, offset: *offset }
        }
        Start::After(cursor) => Window::After(cursor.clone()),
    };
    let marked: Vec<Key> = call.marked.iter().map(|id| Key::of(id)).collect();
    core.read(|book| {
        let board = core.board.read();
        let page = board.page(&query, call.sort, call.descending, &window, call.limit.min(MOST_ROWS));
        let marks = board.standing(&query, &marked);
        drop(board);
        let viewer = Viewer::new(core, book);
        let rows = page
            .keys
            .iter()
            .filter_map(|key| listed(book, *key))
            .map(|(person, hold)| viewer.row(&person, &hold));
        HoldPage {
            rows: rows.collect(),
            offset: page.offset,
            matched: page.matched,
            total: page.total,
            next: page.next,
            marked_hidden: marks.iter().filter(|mark| **mark == (false, true)).count() as u64,
            marked_gone: call
                .marked
                .iter()
                .zip(marks)
                .filter(|(_, mark)| *mark == (false, false))
                .map(|(id, _)| id.clone())
                .collect(),
        }
    })
}

pub fn campaigns(core: &Core) -> Answer<Vec<HeldCampaign>> {
    core.read(|_| core.board.read().campaigns(now()))
}

/// The hold with this key, and its person.
pub fn listed(book: &Book, key: Key) -> Option<(Person, Hold)> {
    owned(book, &book.get::<Holds>(&key)?.owner, key)
}

/// These holds in the order in which they are stored, which is several times faster to read.
pub fn listed_in_any_order<'a>(book: &'a Book, keys: &'a [Key]) -> impl Iterator<Item = (Person, Hold)> + 'a {
    keys.chunks(SORTED_AT_ONCE).flat_map(move |keys| {
        // One person's holds stay in the order given.
        let mut keys: Vec<(Key, usize)> = keys.iter().copied().zip(0..).collect();
        keys.sort_unstable();
        let with_owner = |(key, place)| Some((book.get::<Holds>(&key)?.owner, place, key));
        let mut holds: Vec<_> = keys.into_iter().filter_map(with_owner).collect();
        holds.sort_by_cached_key(|(owner, place, _)| (encode_key::<People>(owner), *place));
        holds.into_iter().filter_map(move |(owner, _, key)| owned(book, &owner, key))
    })
}

fn owned(book: &Book, owner: &PersonKey, key: Key) -> Option<(Person, Hold)> {
    let (_, person) = Person::find(book, owner)?;
    let hold = person.hold(key)?.clone();
    Some((person, hold))
}

/// By the id of any of its capped messages.
pub fn by_id(book: &Book, id: &str) -> Option<(Person, Hold)> {
    let key = Key::of(id.trim());
    let person = Person::of_message(book, key)?;
    let hold = person.hold(key)?.clone();
    Some((person, hold))
}

pub fn no_such_hold(id: &str) -> Fault {
    Fault::Refused(format!("no hold has the id {}; `holdover held --state any` lists them", clip(id, 120)))
}

pub fn detail(core: &Core, id: &str) -> Answer<HoldDetail> {
    core.read(|book| {
        let (person, hold) = by_id(book, id).ok_or_else(|| no_such_hold(id))?;
        let viewer = Viewer::new(core, book);
        Ok(HoldDetail {
            row: viewer.row(&person, &hold),
            message: viewer.message(&hold),
            cannot_retry: viewer.cannot(&hold, Verb::Retry),
            cannot_resend: viewer.cannot(&hold, Verb::Resend),
            cannot_cancel: viewer.cannot(&hold, Verb::Cancel),
            cannot_dismiss: viewer.cannot(&hold, Verb::Dismiss),
            notes: viewer.notes(&person, &hold),
            timeline: timeline::of(book, &person),
        })
    })?
}

pub fn person(core: &Core, who: &str) -> Answer<PersonDetail> {
    core.read(|book| {
        let (person, viewer) = (look_up(book, who)?, Viewer::new(core, book));
        Ok(PersonDetail {
            recipient: person.address().cloned(),
            aliases: person.aliases.clone(),
            opted_out: person.consent.opted_out(),
            suppressed: person.consent.suppressed.is_some(),
            undeliverable: person.consent.undeliverable.is_on(),
            last_cap: person.last_cap,
            window_until: person.open_window(None, viewer.now).map(|(until, _)| until),
            holds: person.holds.iter().map(|hold| viewer.row(&person, hold)).collect(),
            timeline: timeline::of(book, &person),
        })
    })?
}

/// A number with no country code is tried with each, and must fit only one known person.
fn look_up(book: &Book, who: &str) -> Answer<Person> {
    let unknown = || Fault::Refused(format!("nothing is known of {}", clip(who, 140)));
    let written = who.trim().trim_start_matches("whatsapp:").replace('.', " ");
    let Some(digits) = phone_digits(&written) else {
        return Person::at(book, &who.parse().map_err(Fault::Invalid)?).ok_or_else(unknown);
    };
    let digits = digits.trim_start_matches('0');
    let at = |digits: &str| Person::at(book, &Address::parse(digits)?);
    if let Some(person) = at(digits) {
        return Ok(person);
    }
    let local = country::calling_codes().filter(|_| !written.starts_with('+'));
    let mut found: Vec<Person> = local.filter_map(|code| at(&format!("{code}{digits}"))).collect();
    match (found.pop(), found.is_empty()) {
        (Some(person), true) => Ok(person),
        (Some(_), false) => Err(Fault::Invalid(format!(
            "{digits} fits people in several countries; add + and the country code"
        ))),
        (None, _) => Err(unknown()),
    }
}
