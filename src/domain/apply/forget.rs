//! Erasing a person from the tables. Totals stay, since they name nobody.

use super::transaction::Transaction;
use crate::domain::{
    db::{
        Pages,
        tables::{
            Audit, AuditRecipients, Batches, Campaigns, Drafts, Endings, Exported, Messages, People, Place,
            Salts, Suppressed, Tombstones,
        },
    },
    records::{Actor, ApprovalKind, AuditAction, Decided, Person, PersonRow},
    rules::{identity, person_in_text::Mentions, tombstones},
    types::{Address, Key, PersonKey, Time},
};

const ERASED: &str = "(erased)";

impl Transaction<'_> {
    pub(super) fn forget(&mut self, by: Actor, who: Option<Address>, salt: Key) {
        let Some(who) = who else {
            let what = "the snapshot that holds a forgotten person's opt-out and spent retries is missing";
            return self.damaged(what, true);
        };
        self.finish_sweep();
        let salt = self.db.get::<Salts>(&()).unwrap_or(salt);
        self.db.put::<Salts>(&(), &salt);
        let mut addresses = vec![who.clone()];
        let mut their_values = Vec::new();
        // A number's next owner is found only through the one who left it, so neither can stay alone.
        for (key, person) in identity::sharing_numbers_with(self.db, &who) {
            let contents = person.messages.iter().filter_map(|message| self.db.get::<Messages>(&message.key));
            their_values.extend(contents.flat_map(|content| content.data.into_values()));
            their_values.extend(person.name.as_deref().map(str::to_owned));
            let tombstone = tombstones::make(self.db, salt, &person);
            for alias in &person.aliases {
                self.db.put::<Tombstones>(&tombstones::key_of(salt, alias), &tombstone);
            }
            self.erase_person(key, &person);
            addresses.extend(person.aliases);
        }
        self.erase_from_lists(&addresses);
        let mentions = Mentions::of(&addresses);
        self.erase_anonymous(&mentions);
        self.erase_from_texts(&mentions, &their_values);
        self.audit(by, AuditAction::Forget, "erased one person's content and identifiers".into());
    }

    fn erase_person(&mut self, key: PersonKey, person: &Person) {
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
        self.remove_rows::<People>(|key, row| {
            keys.contains(key) || matches!(row, PersonRow::AliasOf(other) if keys.contains(other))
        });
    }

    /// A cap that named no recipient still has the number inside its id.
    fn erase_anonymous(&mut self, mentions: &Mentions) {
        let mut pages = Pages::<People>::new();
        while let Some(page) = pages.next(self.db) {
            for (key, row) in page {
                let (PersonKey::RecipientOf(_), PersonRow::Person(person)) = (&key, row) else { continue };
                let mut ids = person.messages.iter().filter_map(|message| message.capped_as.as_ref());
                if person.aliases.is_empty() && ids.any(|capped| mentions.are_in(&capped.id)) {
                    self.erase_person(key, &person);
                }
            }
        }
        self.remove_rows::<Endings>(|_, ending| ending.message_ids.iter().any(|id| mentions.are_in(id)));
    }

    fn erase_from_lists(&mut self, addresses: &[Address]) {
        let is_them = |address: &Address| addresses.iter().any(|theirs| theirs.same_as(address));
        self.remove_rows::<Suppressed>(|address, ()| is_them(address));
        self.remove_rows::<Exported>(|_, address| is_them(address));
        self.remove_rows::<Endings>(|_, ending| ending.recipient.as_ref().is_some_and(is_them));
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

    /// Erases the texts that quote their address. `their_values` may have been typed into a draft as examples.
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
        self.change_rows::<People>(|_, row| {
            let PersonRow::Person(other) = row else { return false };
            let mut changed = false;
            for reply in other.replies.iter_mut().filter(|reply| mentions.are_in(&reply.text)) {
                reply.text = ERASED.into();
                changed = true;
            }
            if let Some(suppression) = &mut other.consent.suppressed {
                changed |= erase(&mut suppression.note);
            }
            changed
        });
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
