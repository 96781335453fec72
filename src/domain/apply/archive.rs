//! Setting a person's settled history aside, so that an event costs the same however long that history is.
//!
//! Archiving changes no result. What is left of the person must give the same holds and counts as the
//! whole did, or nothing is set aside. A change that could reach into the archive has it read back first.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::domain::{
    db::Db,
    records::{
        Archive, ArchivePage, ArchiveSummary, Attempt, Consent, ContinuedCampaign, Counter, Hold, Message,
        Person, PersonResponse, Switch,
    },
    reports::{counters, participation},
    rules::{daily_limit, derive_holds},
    types::{Address, CampaignId, DAY, Key, Time},
};

/// How many messages a page has.
const PAGE: usize = 4;
/// Statuses are still expected for what was sent this long before the person's latest message.
const STILL_CHANGING: i64 = DAY;

/// What every hold and count of a person depends on, however old it is.
#[derive(PartialEq)]
pub(super) struct Standing {
    consent: Consent,
    address: Option<Address>,
    aliases: usize,
}

impl Standing {
    pub fn of(person: &Person) -> Self {
        // Each delivery moves the time at which they were last reachable, which matters to nothing.
        let is_undeliverable = person.consent.undeliverable.is_on();
        let undeliverable = if is_undeliverable { person.consent.undeliverable } else { Switch::default() };
        let consent = Consent { undeliverable, ..person.consent.clone() };
        Self { consent, address: person.address().cloned(), aliases: person.aliases.len() }
    }
}

/// Returns whether a change to something of this time can be made without the archive.
pub(super) fn is_clear_of(person: &Person, at: Time) -> bool {
    // A reply or an order is credited to the latest message that arrived, which may be an archived one.
    let responses = [
        person.replies.last().map(|reply| reply.at),
        person.orders.iter().map(|order| order.at).max(),
        person.consent.chose_to_stop_at,
    ];
    person
        .archived()
        .is_none_or(|archived| at >= archived.settled_at && responses.iter().all(|it| *it < Some(at)))
}

/// Returns whether the campaigns that carry on from the archive are still the ones that its summary has.
pub(super) fn continues_as_before(person: &Person) -> bool {
    let Some(archived) = person.archived() else { return true };
    let shared = shared_campaigns(&archived.campaigns, &person.messages);
    shared.iter().eq(archived.continued.iter().map(|continued| &continued.campaign))
        && archived.continued.iter().all(|continued| is_as_marketed(continued, &person.messages))
}

fn shared_campaigns(archived: &[CampaignId], later: &[Message]) -> BTreeSet<CampaignId> {
    later
        .iter()
        .flat_map(Message::campaign_names)
        .filter(|name| archived.binary_search(name).is_ok())
        .collect()
}

/// A campaign's first marketing message changes what its other messages count for.
fn is_as_marketed(continued: &ContinuedCampaign, later: &[Message]) -> bool {
    continued.has_marketing
        || !later.iter().any(|it| it.campaign == continued.campaign && it.may_be_marketing())
}

/// Sets aside as many pages as have settled, and returns them. `person.holds` must be up to date.
pub(super) fn take_settled(person: &mut Person, db: &Db) -> Vec<ArchivePage> {
    let pages = settled_pages(person);
    take_pages(person, db, pages)
}

/// Returns how many pages could be set aside without the next events having to read them back.
fn settled_pages(person: &Person) -> usize {
    let [_, .., latest] = &person.messages[..] else { return 0 };
    if person.messages.len() <= PAGE || person.messages[PAGE - 1].at() + DAY > latest.at() - STILL_CHANGING {
        return 0;
    }
    let is_live = |hold: &&Hold| hold.state.is_unsent() || hold.can_expire();
    let first_live = person.holds.iter().find(is_live).and_then(|hold| person.message(hold.members[0]));
    let changes_from = first_live.map_or(Time::MAX, Message::at).min(latest.at() - STILL_CHANGING);

    let places: FxHashMap<Key, usize> = person.messages.iter().map(|message| message.key).zip(0..).collect();
    let place_of = |key: &Key| places.get(key).copied();
    let mut limit =
        person.messages.iter().position(|message| message_settles_at(message) > changes_from).unwrap_or(0);
    // A hold or an attempt is set aside with all its messages, or not at all.
    let mut spans = Vec::new();
    for hold in &person.holds {
        spans.push((hold.members.iter().filter_map(place_of).collect::<Vec<_>>(), hold.ends_at));
    }
    for attempt in &person.attempts {
        let own = attempt.messages(&person.messages).map(|message| &message.key);
        spans.push((
            attempt.covers.iter().chain(own).filter_map(place_of).collect(),
            attempt_settles_at(attempt),
        ));
    }
    spans.sort_by_key(|(places, _)| std::cmp::Reverse(places.iter().min().copied()));
    for (places, settles_at) in spans {
        limit -= limit % PAGE;
        if settles_at > changes_from || places.iter().any(|place| *place >= limit) {
            limit = places.into_iter().fold(limit, usize::min);
        }
    }
    limit / PAGE
}

/// A copy counts for a cap that comes up to a day after it, and the daily limit looks a little further.
fn message_settles_at(message: &Message) -> Time {
    message.last_event_at() + daily_limit::COUNTED_FOR + 1
}

fn attempt_settles_at(attempt: &Attempt) -> Time {
    attempt.at + derive_holds::BUSY + 1
}

/// Sets aside exactly this many pages, or none if that would change a result.
pub(super) fn take_pages(person: &mut Person, db: &Db, pages: usize) -> Vec<ArchivePage> {
    // Messages can move between the owners of a number, so those people stay whole.

    if pages == 0 || pages * PAGE >= person.messages.len() || person.shares_a_number() {
        return Vec::new();
    }
    let mut rest = person.clone();
    let taken: Vec<ArchivePage> = (0..pages).map(|_| take_page(&mut rest)).collect();
    let summary = summarise(person, &taken, &rest);
    let pages = person.archive.as_ref().map_or(0, |archive| archive.pages) + pages as u32;
    rest.archive = Some(Box::new(Archive { pages, summary }));
    if !is_self_contained(&taken, &rest) || !gives_the_same_results(person, &mut rest, db) {
        return Vec::new();
    }
    *person = rest;
    taken
}

fn take_page(person: &mut Person) -> ArchivePage {
    let messages: Vec<Message> = person.messages.drain(..PAGE).collect();
    let has_any = |keys: &[Key]| messages.iter().any(|message| keys.contains(&message.key));
    let attempts = person.attempts.extract_if(.., |attempt| has_any(&attempt.covers)).collect();
    let holds = person.holds.extract_if(.., |hold| has_any(&hold.members)).collect();
    ArchivePage { messages, attempts, holds }
}

/// Returns whether the pages are finished with, and lie wholly before the rest.
fn is_self_contained(pages: &[ArchivePage], rest: &Person) -> bool {
    let is_finished = |hold: &Hold| {
        !hold.state.is_unsent()
            && !hold.can_expire()
            && hold.members.iter().all(|key| rest.message(*key).is_none())
    };
    let is_earlier = |attempt: &Attempt| {
        attempt.at <= rest.messages[0].at() && attempt.messages(&rest.messages).next().is_none()
    };
    let last_at = rest.archived().map(|archived| archived.tally.until);
    pages.iter().all(|page| page.holds.iter().all(is_finished) && page.attempts.iter().all(is_earlier))
        && rest.attempts.iter().all(|attempt| Some(attempt.at) >= last_at)
        && continues_as_before(rest)
}

fn gives_the_same_results(whole: &Person, rest: &mut Person, db: &Db) -> bool {
    let holds = rest.holds.clone();
    derive_holds::restore(rest, db);
    let mut unmatched: FxHashMap<Counter, i32> = FxHashMap::default();
    for counter in counters::of_person(whole) {
        *unmatched.entry(counter).or_default() += 1;
    }
    let mut is_counted_by_whole = |counter| {
        let left = unmatched.entry(counter).or_default();
        *left -= 1;
        *left >= 0
    };
    rest.holds == holds && counters::of_person(rest).into_iter().all(&mut is_counted_by_whole)
}

/// Carries the summary of `whole`'s archive on over these pages.
fn summarise(whole: &Person, pages: &[ArchivePage], rest: &Person) -> ArchiveSummary {
    let old = Person {
        messages: pages.iter().flat_map(|page| page.messages.clone()).collect(),
        attempts: pages.iter().flat_map(|page| page.attempts.clone()).collect(),
        holds: pages.iter().flat_map(|page| page.holds.clone()).collect(),
        archive: whole.archive.clone(),
        ..rest.clone()
    };
    let first = ArchiveSummary { first_at: old.messages[0].at(), ..ArchiveSummary::default() };
    let before = whole.archived().unwrap_or(&first);

    let settling =
        old.messages.iter().map(message_settles_at).chain(old.attempts.iter().map(attempt_settles_at));
    let expired = old.holds.iter().filter(|hold| hold.has_run_out()).map(|hold| hold.ends_at);
    let mut campaigns: Vec<CampaignId> = old.messages.iter().flat_map(Message::campaign_names).collect();
    campaigns.extend(&before.campaigns);
    campaigns.sort_unstable();
    campaigns.dedup();

    let (parts, tally) = participation::tally(&old);
    let marketed = participation::campaigns_with_marketing(&old);
    let all_parts = participation::of(whole);
    let continued = |campaign| {
        let mut so_far = parts.get(&campaign).cloned();
        // A reply may be credited to a message in the pages, however much later it came.
        if let Some((part, in_full)) =
            so_far.as_mut().zip(all_parts.iter().find(|part| part.campaign == campaign))
        {
            part.response = PersonResponse { resent: part.response.resent, ..in_full.response };
        }
        ContinuedCampaign { campaign, has_marketing: marketed.contains(&campaign), so_far }
    };
    ArchiveSummary {
        first_at: before.first_at,
        settled_at: settling
            .chain(old.holds.iter().map(|hold| hold.ends_at))
            .fold(before.settled_at, Time::max),
        tally,
        engagement: old.engagement(),
        expired_until: expired.max().max(before.expired_until),
        continued: shared_campaigns(&campaigns, &rest.messages).into_iter().map(continued).collect(),
        campaigns,
    }
}
