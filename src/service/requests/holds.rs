//! Listing holds, and looking at one hold or one person.

use super::session::RequestContext;
use crate::{
    domain::{
        db::{
            Db, encode_key,
            tables::{Holds, Messages, People},
        },
        records::{Hold, Person},
        reports::recovery::{ChanceModel, RetryHistory},
        rules::{eligibility::Verb, identity, trials},
        types::{Address, CampaignId, HOUR, Key, MINUTE, PersonKey, calling_codes},
    },
    protocol::{
        Fault,
        filter::phone_digits,
        holds::{DueHour, HeldCampaign, HoldDetail, HoldPage, ListHolds, PersonDetail, Start},
    },
    service::{
        hold_index::{HoldQuery, HoldVisibility, PageStart, SenderNames},
        views::timeline,
    },
    text::clip,
    wording::recovery,
};

const MOST_ROWS: usize = 20_000;
/// The usual wait is a little over a day, so this reaches past the latest cap's retry.
const DUE_HOURS: i64 = 28;
const SORTED_AT_ONCE: usize = 100_000;

pub fn list(context: &RequestContext, call: &ListHolds) -> Result<HoldPage, Fault> {
    let query = HoldQuery::new(
        call.campaign.as_deref(),
        &call.filter,
        context.state.read_stale(SenderNames::of)?,
        context.now(),
    )
    .map_err(Fault::Invalid)?;
    let start = match &call.start {
        Start::First => PageStart::Offset(0),
        Start::Offset(offset) => PageStart::Offset(*offset),
        Start::Around { id, before, offset } => {
            PageStart::Around { key: Key::of(id), before: *before, offset: *offset }
        }
        Start::After(cursor) => PageStart::After(cursor.clone()),
    };
    let marked: Vec<Key> = call.marked.iter().map(|id| Key::of(id)).collect();
    context.state.read_current(|db| {
        let holds = context.state.holds();
        let page = holds.page(&query, call.sort, call.descending, &start, call.limit.min(MOST_ROWS));
        let marks = holds.visibility(&query, &marked);
        drop(holds);
        let presenter = context.presenter(db);
        let rows = page
            .keys
            .iter()
            .filter_map(|key| listed(db, *key))
            .map(|(person, hold)| presenter.row(&person, &hold));
        HoldPage {
            rows: rows.collect(),
            offset: page.offset,
            matched: page.matched,
            total: page.total,
            next: page.next,
            marked_hidden: marks.iter().filter(|mark| **mark == HoldVisibility::Hidden).count() as u64,
            marked_gone: call
                .marked
                .iter()
                .zip(marks)
                .filter(|(_, mark)| *mark == HoldVisibility::Gone)
                .map(|(id, _)| id.clone())
                .collect(),
        }
    })
}

pub fn campaigns(context: &RequestContext) -> Result<Vec<HeldCampaign>, Fault> {
    context.state.read_current(|db| {
        let mut campaigns = context.state.holds().campaigns(context.now());
        for held in campaigns.iter_mut().filter(|held| held.template.is_some()) {
            held.offer_ends_at = db.campaign(CampaignId::of(&held.campaign)).ends_at;
        }
        campaigns
    })
}

pub fn due_hours(context: &RequestContext) -> Result<Vec<DueHour>, Fault> {
    let policy = context.state.read_stale(|db| db.policy())?;
    let zone = &policy.timezone.0;
    let now = context.now();
    let local = now.in_zone(zone);
    let this_hour = now - i64::from(local.minute()) * MINUTE - i64::from(local.second());
    let holds = context.state.holds();
    let hour = |index: i64| {
        let from = this_hour + index * HOUR;
        DueHour {
            from,
            holds: holds.falling_due(from.max(now + 1)..from + HOUR),
            is_quiet: policy.quiet_hours.contains(from, zone),
        }
    };
    Ok((0..DUE_HOURS).map(hour).collect())
}

/// Returns the hold with this key, and its person.
pub fn listed(db: &Db, key: Key) -> Option<(Person, Hold)> {
    owned(db, &db.get::<Holds>(&key)?.owner, key)
}

/// Returns these holds in the order in which they are stored, which is several times faster to read.
pub fn listed_in_any_order<'a>(db: &'a Db, keys: &'a [Key]) -> impl Iterator<Item = (Person, Hold)> + 'a {
    keys.chunks(SORTED_AT_ONCE).flat_map(move |keys| {
        // One person's holds stay in the order given.
        let mut keys: Vec<(Key, usize)> = keys.iter().copied().zip(0..).collect();
        keys.sort_unstable();
        let with_owner = |(key, place)| Some((db.get::<Holds>(&key)?.owner, place, key));
        let mut holds: Vec<_> = keys.into_iter().filter_map(with_owner).collect();
        holds.sort_by_cached_key(|(owner, place, _)| (encode_key::<People>(owner), *place));
        holds.into_iter().filter_map(move |(owner, _, key)| owned(db, &owner, key))
    })
}

fn owned(db: &Db, owner: &PersonKey, key: Key) -> Option<(Person, Hold)> {
    let person = identity::with_message(db, owner, key)?;
    let hold = person.hold(key)?.clone();
    Some((person, hold))
}

/// Finds a hold by the id of any of its capped messages, or of a message that Holdover sent for it.
pub fn by_id(db: &Db, id: &str) -> Option<(Person, Hold)> {
    let key = Key::of(id.trim());
    let person = identity::recipient_of(db, key)?;
    let sent_for = || {
        let id = person.message(key)?.attempt?;
        person
            .attempts
            .iter()
            .find(|attempt| attempt.id == id)?
            .covers
            .iter()
            .find_map(|key| person.hold(*key))
    };
    let hold = person.hold(key).or_else(sent_for)?.clone();
    Some((person, hold))
}

pub fn no_such_hold(id: &str) -> Fault {
    Fault::Refused(format!("no hold has the id {}; `holdover held --state any` lists them", clip(id, 120)))
}

pub fn detail(context: &RequestContext, id: &str) -> Result<HoldDetail, Fault> {
    context.state.read_current(|db| {
        let (person, hold) = by_id(db, id).ok_or_else(|| no_such_hold(id))?;
        let owner = db.get::<Holds>(&hold.key).and_then(|listing| identity::find(db, &listing.owner));
        let person = owner.map_or(person, |found| identity::whole(db, found));
        let presenter = context.presenter(db);
        Ok(HoldDetail {
            row: presenter.row(&person, &hold),
            message: presenter.message(&hold),
            cannot_retry: presenter.cannot(&hold, Verb::Retry),
            cannot_resend: presenter.cannot(&hold, Verb::Resend),
            cannot_cancel: presenter.cannot(&hold, Verb::Cancel),
            cannot_dismiss: presenter.cannot(&hold, Verb::Dismiss),
            notes: presenter.notes(&person, &hold),
            chance: (hold.state.is_unsent() && !hold.retry_spent).then(|| {
                let profile = trials::profile(&person, &hold, presenter.now.max(hold.retry_at));
                recovery::chance(&ChanceModel::learn(&RetryHistory::read(db)), profile)
            }),
            failed_calls: person.failed_calls(&hold).cloned().collect(),
            timeline: timeline::of(db, &person),
        })
    })?
}

pub fn person(context: &RequestContext, who: &str) -> Result<PersonDetail, Fault> {
    context.state.read_current(|db| {
        let person = look_up(db, who)?;
        let presenter = context.presenter(db);
        Ok(PersonDetail {
            recipient: person.address().cloned(),
            name: person.name.as_deref().map(String::from),
            aliases: person.aliases.clone(),
            opted_out: person.consent.opted_out(),
            suppressed: person.consent.suppressed.is_some(),
            no_consent: person.consent.is_listed_as_no(),
            possible_stop: person.consent.stops().possible.is_some(),
            possible_stop_words: person.possible_stop_words().map(String::from),
            undeliverable: person.consent.undeliverable.is_on(),
            last_cap: person.last_cap,
            window_until: person.open_window(None, presenter.now).map(|(until, _)| until),
            holds: person.holds.iter().map(|hold| presenter.row(&person, hold)).collect(),
            timeline: timeline::of(db, &person),
        })
    })?
}

/// Finds a person. A number with no country code is tried with each code, and must fit only one person.
fn look_up(db: &Db, who: &str) -> Result<Person, Fault> {
    let unknown = || Fault::Refused(format!("nothing is known of {}", clip(who, 140)));
    let owner =
        db.get::<Messages>(&Key::of(who.trim())).and_then(|message| identity::find(db, &message.owner));
    if let Some(found) = owner {
        return Ok(identity::whole(db, found));
    }
    if who.trim().starts_with("wamid.") {
        return Err(unknown());
    }
    let written = who.trim().trim_start_matches("whatsapp:").replace('.', " ");
    let Some(digits) = phone_digits(&written) else {
        return identity::person_at(db, &who.parse().map_err(Fault::Invalid)?).ok_or_else(unknown);
    };
    let digits = digits.trim_start_matches('0');
    let at = |digits: &str| identity::person_at(db, &Address::parse(digits)?);
    if let Some(person) = at(digits) {
        return Ok(person);
    }
    if written.starts_with('+') {
        return Err(unknown());
    }
    let mut found = calling_codes().filter_map(|code| at(&format!("{code}{digits}")));
    let person = found.next().ok_or_else(unknown)?;
    if found.next().is_some() {
        let why = format!("{digits} fits people in several countries; add + and the country code");
        return Err(Fault::Invalid(why));
    }
    Ok(person)
}
