//! Erasing a person from the tables. Totals stay, since they name nobody.

use rustc_hash::FxHashSet;

use super::{indexes::IndexEntries, transaction::Transaction};
use crate::domain::{
    db::{
        Pages,
        tables::{
            Audiences, Audit, AuditRecipients, Batches, Campaigns, Drafts, Endings, Exported, Imports,
            Messages, People, Place, Quoting, Salts, Suppressed, Tombstones,
        },
    },
    records::{Actor, ApprovalKind, AuditAction, Decided, Person, PersonRow},
    rules::{identity, person_in_text::Mentions, tombstones},
    types::{Address, Key, PersonKey, Time},
};

const ERASED: &str = "(erased)";

/// What one erasure has found so far.
#[derive(Default)]
struct Erased {
    addresses: Vec<Address>,
    keys: FxHashSet<PersonKey>,
    /// What their sends' data said, which may have been typed into a draft as examples.
    values: Vec<String>,
}

impl Transaction<'_> {
    pub(super) fn forget(&mut self, by: Actor, people: Vec<Address>, salt: Key) {
        if people.is_empty() {
            let what = "the snapshot that holds a forgotten person's opt-out and spent retries is missing";
            return self.damaged(what, true);
        }
        self.finish_approvals();
        self.finish_sweep();
        let salt = self.db.get::<Salts>(&()).unwrap_or(salt);
        self.db.put::<Salts>(&(), &salt);
        let mut erased = Erased { addresses: people.clone(), ..Erased::default() };
        for who in &people {
            self.erase_owners(who, salt, &mut erased);
        }
        let mentions = Mentions::of(&erased.addresses);
        self.erase_anonymous(&mentions, &mut erased);
        self.erase_from_lists(&erased.addresses, &mentions);
        self.erase_from_texts(&mentions, &erased.values);
        let whose =
            if people.len() == 1 { "one person's".to_owned() } else { format!("{} people's", people.len()) };
        self.audit(by, AuditAction::Forget, format!("erased {whose} content and identifiers"));
    }

    /// A number's next owner is found only through the one who left it, so neither can stay alone.
    fn erase_owners(&mut self, who: &Address, salt: Key, erased: &mut Erased) {
        for (key, person) in identity::sharing_numbers_with(self.db, who) {
            let contents = person.messages.iter().filter_map(|message| self.db.get::<Messages>(&message.key));
            erased.values.extend(contents.flat_map(|content| content.data.into_values()));
            erased.values.extend(person.name.as_deref().map(str::to_owned));
            let tombstone = tombstones::make(self.db, salt, &person);
            for alias in &person.aliases {
                self.db.put::<Tombstones>(&tombstones::key_of(salt, alias), &tombstone);
            }
            self.erase_person(key, &person, erased);
            erased.addresses.extend(person.aliases);
        }
    }

    fn erase_person(&mut self, key: PersonKey, person: &Person, erased: &mut Erased) {
        let mut messages: Vec<Key> = person.messages.iter().map(|message| message.key).collect();
        // An attempt may also cover messages that were dropped earlier, and must go with the rest.
        messages.extend(person.attempts.iter().flat_map(|attempt| &attempt.covers));
        self.edit(key.clone(), |this, person| {
            person.approvals.clear();
            this.update_holds(person);
            this.summarise(person, &messages, Time::MAX);
        });
        let mut keys = vec![key];
        keys.extend(person.aliases.iter().map(PersonKey::from));
        keys.extend(person.took_over.iter().cloned().map(PersonKey::NextOwner));
        keys.extend(messages.into_iter().map(PersonKey::RecipientOf));
        if let Some((_, left)) = identity::find(self.db, &keys[0]) {
            for campaign in
                left.counted_in.into_iter().chain(left.orders.iter().filter_map(|order| order.label))
            {
                self.db.remove::<Audiences>(&(campaign, keys[0].clone()));
            }
        }
        for key in keys {
            self.db.remove::<People>(&key);
            self.db.remove::<Quoting>(&key);

            erased.keys.insert(key);
        }
    }

    /// Looks at the rows that no address leads to. A cap that named no recipient still has the number inside
    /// its id, and a message that retention has dropped may have left an alias behind.
    fn erase_anonymous(&mut self, mentions: &Mentions, erased: &mut Erased) {
        let mut aliases = Vec::new();
        let mut pages = Pages::<People>::after(PersonKey::RecipientOf(Key([0; 12])));
        while let Some(page) = pages.next(self.db) {
            for (key, row) in page {
                match row {
                    PersonRow::AliasOf(other) => aliases.push((key, other)),
                    PersonRow::Person(person) => {
                        let mut ids = person.messages.iter().filter_map(|message| message.capped_as.as_ref());
                        if person.aliases.is_empty() && ids.any(|capped| mentions.are_in(&capped.id)) {
                            self.erase_person(key, &person, erased);
                        }
                    }
                }
            }
        }
        for (key, _) in aliases.iter().filter(|(_, other)| erased.keys.contains(other)) {
            self.db.remove::<People>(key);
        }
    }

    fn erase_from_lists(&mut self, addresses: &[Address], mentions: &Mentions) {
        let theirs: FxHashSet<Address> = addresses.iter().map(Address::canonical).collect();
        let is_them = |address: &Address| theirs.contains(&address.canonical());
        self.remove_rows::<Suppressed>(|address, ()| is_them(address));
        self.remove_rows::<Exported>(|_, address| is_them(address));
        self.remove_rows::<Endings>(|_, ending| {
            ending.recipient.as_ref().is_some_and(is_them)
                || ending.message_ids.iter().any(|id| mentions.are_in(id))
        });
        let mut about_them_alone = Vec::new();
        self.change_rows::<AuditRecipients>(|place, recipients| {
            if !recipients.iter().any(is_them) {
                return false;
            }
            recipients.retain(|recipient| !is_them(recipient));
            if recipients.is_empty() {
                about_them_alone.push(*place);
            }
            true
        });
        for place in about_them_alone {
            self.erase_suppression_note(place);
        }
    }

    fn erase_suppression_note(&mut self, place: Place) {
        if let Some(mut entry) = self.db.get::<Audit>(&place)
            && matches!(entry.action, AuditAction::Suppress | AuditAction::Unsuppress | AuditAction::Consent)
            && let Some((deed, _note)) = entry.detail.split_once(": ")
        {
            entry.detail = deed.to_owned();
            self.db.put::<Audit>(&place, &entry);
        }
    }

    /// Erases the texts that quote their address.
    fn erase_from_texts(&mut self, mentions: &Mentions, their_values: &[String]) {
        let erase = |text: &mut String| {
            let quotes_them = mentions.are_in(text);
            if quotes_them {
                *text = ERASED.into();
            }
            quotes_them
        };
        self.change_rows::<Audit>(|_, entry| erase(&mut entry.detail));
        self.change_rows::<Campaigns>(|_, campaign| erase(&mut campaign.note));
        self.change_rows::<Imports>(|_, import| {
            let before = import.terms.clone();
            for file in &mut import.terms.files {
                erase(&mut file.name);
            }
            let has_note_erased = import.by.note.as_mut().is_some_and(erase);
            has_note_erased || import.terms != before
        });
        self.change_rows::<Batches>(|_, batch| match &mut batch.kind {
            ApprovalKind::Resend { accepted_unclear: Some(reason), .. } => erase(reason),
            _ => false,
        });
        self.change_rows::<Drafts>(|_, draft| {
            let before = draft.clone();
            draft.vars.retain(|(_, value)| !mentions.are_in(value) && !their_values.contains(value));
            erase(&mut draft.header);
            erase(&mut draft.body);
            erase(&mut draft.footer);
            *draft != before
        });
        for (key, ()) in self.db.all::<Quoting>(&()) {
            self.erase_quotes_by(key, mentions);
        }
    }

    /// Erases another person's replies, and the note about them, where those quote the address.
    fn erase_quotes_by(&mut self, key: PersonKey, mentions: &Mentions) {
        let Some((key, mut other)) = identity::find(self.db, &key) else { return };
        let before = IndexEntries::of(&key, &other);
        let mut has_changed = false;
        for reply in other.replies.iter_mut().filter(|reply| mentions.are_in(&reply.text)) {
            reply.text = ERASED.into();
            has_changed = true;
        }
        if let Some(suppression) = other.consent.suppressed.as_mut().filter(|it| mentions.are_in(&it.note)) {
            suppression.note = ERASED.into();
            has_changed = true;
        }
        if has_changed {
            before.replace(&IndexEntries::of(&key, &other), self.db);
            self.db.put::<People>(&key, &PersonRow::Person(Box::new(other)));
        }
    }

    /// A redelivered cap must not earn a forgotten person another retry. Returns whether it closed any hold.
    pub(super) fn dismiss_revived_holds(&self, person: &mut Person) -> bool {
        let revived = tombstones::revived_holds(self.db, person).into_iter().map(|hold| hold.key);
        let revived: Vec<Key> = revived.filter(|key| !person.dismissed.contains(key)).collect();
        for &key in &revived {
            person.dismissed.push(key);
            let by = "holdover, as this person was forgotten".into();
            person.decide(self.now, key, Decided::Dismissed { by });
        }
        !revived.is_empty()
    }
}
