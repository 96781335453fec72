//! Working out the derived tables from the durable ones, after a snapshot has been loaded.

use super::{archive, campaign_moves, indexes::IndexEntries, open_person::write_pages};
use crate::domain::{
    db::{
        Db, Pages,
        tables::{KeptCounts, People, Templates},
    },
    records::{Person, PersonRow},
    rules::{derive_holds, identity, opt_out_words},
    types::PersonKey,
};

/// Works out every hold, index and counter, under today's rules, from durable tables that were just loaded.
///
/// `after_page` is told how many rows of people were handled, and may commit or stop the work.
pub fn rebuild_indexes<E>(
    db: &mut Db,
    mut after_page: impl FnMut(&mut Db, usize) -> Result<(), E>,
) -> Result<(), E> {
    campaign_moves::upgrade_format_1(db);
    join_spellings(db);
    // Format 1 kept no opt-out words. Learning them again changes nothing in a later format.
    for ((template, _), entry) in db.all::<Templates>(&()) {
        opt_out_words::learn(db, &entry.current(&db.text(template.name), &db.text(template.language)));
    }
    let mut kept_counts = Pages::<KeptCounts>::new();
    while let Some(page) = kept_counts.next(db) {
        for (counter, amount) in page {
            db.add(counter, amount);
        }
        after_page(db, 0)?;
    }
    let mut people = Pages::<People>::new();
    while let Some(page) = people.next(db) {
        let rows = page.len();
        for (key, row) in page {
            if let PersonRow::Person(person) = row {
                rebuild_person(db, key, *person);
            }
        }
        after_page(db, rows)?;
    }
    Ok(())
}

/// Their archive keeps its pages, unless today's rules need something in them.
fn rebuild_person(db: &mut Db, key: PersonKey, person: Person) {
    let stored_pages = person.archive.as_ref().map_or(0, |archive| archive.pages);
    let mut person = identity::whole(db, (key.clone(), person));
    derive_holds::restore(&mut person, db);
    IndexEntries::default().replace(&IndexEntries::of(&key, &person), db);
    let pages = archive::take_pages(&mut person, db, stored_pages as usize);
    write_pages(db, &key, 0, &pages, stored_pages);
    db.put::<People>(&key, &PersonRow::Person(Box::new(person)));
}

/// Format 1 knew of fewer numbers with two spellings, and may have a person under each.
fn join_spellings(db: &mut Db) {
    let mut people = Pages::<People>::new();
    while let Some(page) = people.next(db) {
        for (key, _) in page {
            let PersonKey::Address(address) = &key else { return };
            let canonical = PersonKey::from(address);
            let Some((owner, mut person)) = (canonical != key).then(|| identity::find(db, &key)).flatten()
            else {
                continue;
            };
            let is_stored = db.get::<People>(&canonical).is_some();
            let (other_key, other) = identity::find(db, &canonical)
                .filter(|_| is_stored)
                .unwrap_or((canonical, Person::default()));
            if other_key != owner {
                person.absorb(other);
                db.put::<People>(&other_key, &PersonRow::AliasOf(owner.clone()));
                db.put::<People>(&owner, &PersonRow::Person(Box::new(person)));
            }
        }
    }
}
