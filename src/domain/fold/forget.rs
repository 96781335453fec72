//! Erasing a person from the state. Totals stay, since they name nobody.

use super::{Fold, people::PAGE};
use crate::domain::{
    address::Address,
    book::Table,
    fact::{Actor, Sending},
    forgotten::{self, Remains},
    ids::Key,
    mention::Mentions,
    person::{Decided, Filed, Person, PersonKey},
    tables::{
        Attempts, Audit, AuditRecipients, Batches, Calls, Campaigns, Drafts, Endings, Exported, Messages,
        People, Salts, Suppressed,
    },
    time::Time,
};

const ERASED: &str = "(erased)";

impl Fold<'_> {
    pub(super) fn forget(&mut self, by: Actor, who: Option<Address>, salt: Key) {
        let Some(who) = who else {
            let what = "the snapshot that holds a forgotten person's opt-out and spent retries is missing";
            return self.damaged(what.into(), true);
        };
        let salt = self.book.get::<Salts>(&()).unwrap_or(salt);
        self.book.put::<Salts>(&(), &salt);
        let (mut names, mut values) = (vec![who.clone()], Vec::new());
        if let Some((key, person)) = Person::find(self.book, &(&who).into()) {
            let contents =
                person.messages.iter().filter_map(|message| self.book.get::<Messages>(&message.key));
            values.extend(contents.flat_map(|registered| registered.data.into_values()));
            values.extend(person.name.as_deref().map(str::to_owned));
            Remains::keep(self.book, salt, &person);
            self.erase_person(key, &person);
            names.extend(person.aliases);
        }
        self.erase_from_lists(&names);
        let mentions = Mentions::of(&names);
        self.erase_nameless(&mentions);
        self.erase_from_texts(&mentions, &values);
        self.audit(by, "forget", "erased one person's content and identifiers".into(), None, Vec::new());
    }

    fn erase_person(&mut self, key: PersonKey, person: &Person) {
        let messages: Vec<Key> = person.messages.iter().map(|message| message.key).collect();
        self.edit(Some(key.clone()), &[], |fold, person| {
            person.approvals.clear();
            fold.settle(person);
            fold.summarise(person, &messages, Time::MAX);
        });
        for attempt in &person.attempts {
            self.book.remove::<Attempts>(&attempt.id);
            self.book.remove::<Calls>(&attempt.id);
        }
        let names = person.aliases.iter().map(PersonKey::from);
        let keys: Vec<_> = names.chain(messages.into_iter().map(PersonKey::Nameless)).chain([key]).collect();
        self.sweep::<People>(|key, filed| {
            keys.contains(key) || matches!(filed, Filed::Under(other) if keys.contains(other))
        });
    }

    /// A cap that named no recipient still has the number inside its id.
    fn erase_nameless(&mut self, mentions: &Mentions) {
        let mut found = Vec::new();
        self.amend::<People>(|key, filed| {
            if let (PersonKey::Nameless(_), Filed::Here(person)) = (key, filed) {
                let mut ids = person.messages.iter().filter_map(|message| message.capped_as.as_ref());
                if person.aliases.is_empty() && ids.any(|(_, id)| mentions.are_in(id)) {
                    found.push((key.clone(), person.clone()));
                }
            }
            false
        });
        found.into_iter().for_each(|(key, person)| self.erase_person(key, &person));
        self.sweep::<Endings>(|_, ending| ending.message_ids.iter().any(|id| mentions.are_in(id)));
    }

    fn erase_from_lists(&mut self, names: &[Address]) {
        let is_them = |address: &Address| names.iter().any(|name| name.same_as(address));
        self.sweep::<Suppressed>(|address, ()| is_them(address));
        self.sweep::<Exported>(|_, address| is_them(address));
        self.sweep::<Endings>(|_, ending| ending.recipient.as_ref().is_some_and(is_them));
        let mut about_them_alone = Vec::new();
        self.amend::<AuditRecipients>(|place, recipients| {
            let count = recipients.len();
            recipients.retain(|recipient| !is_them(recipient));
            about_them_alone.extend((count > 0 && recipients.is_empty()).then_some(*place));
            recipients.len() < count
        });
        for place in about_them_alone {
            if let Some(mut entry) =
                self.book.get::<Audit>(&place).filter(|entry| entry.action.ends_with("suppress"))
                && let Some((deed, _note)) = entry.detail.split_once(": ")
            {
                entry.detail = deed.to_owned();
                self.book.put::<Audit>(&place, &entry);
            }
        }
    }

    /// `values` are theirs, and may have been typed into a draft as examples.
    fn erase_from_texts(&mut self, mentions: &Mentions, values: &[String]) {
        let erase = |text: &mut String| mentions.are_in(text).then(|| *text = ERASED.into()).is_some();
        self.amend::<Audit>(|_, entry| erase(&mut entry.detail));
        self.amend::<Campaigns>(|_, campaign| erase(&mut campaign.note));
        self.amend::<Batches>(|_, batch| match &mut batch.what {
            Sending::Resend { accepted_unclear: Some(reason), .. } => erase(reason),
            _ => false,
        });
        self.amend::<Drafts>(|_, draft| {
            let count = draft.vars.len();
            draft.vars.retain(|(_, value)| !mentions.are_in(value) && !values.contains(value));
            [&mut draft.header, &mut draft.body, &mut draft.footer].map(erase).contains(&true)
                || draft.vars.len() < count
        });
        self.amend::<People>(|_, filed| {
            let Filed::Here(other) = filed else { return false };
            let quoting = other.replies.iter_mut().filter(|reply| mentions.are_in(&reply.text));
            (quoting.map(|reply| reply.text = ERASED.into()).count() > 0)
                | other.consent.suppressed.as_mut().is_some_and(|suppression| erase(&mut suppression.note))
        });
    }

    /// `change` says whether it changed the row.
    fn amend<T: Table<Key: Clone>>(&mut self, mut change: impl FnMut(&T::Key, &mut T::Value) -> bool) {
        let mut after = None;
        loop {
            let page = self.book.scan::<T>(&(), after.as_ref(), PAGE);
            let Some((last, _)) = page.last() else { return };
            after = Some(last.clone());
            for (key, mut value) in page {
                if change(&key, &mut value) {
                    self.book.put::<T>(&key, &value);
                }
            }
        }
    }

    /// A redelivered cap must not earn a forgotten person another retry. Says whether it closed any.
    pub(super) fn close_forgotten_holds(&mut self, person: &mut Person) -> bool {
        let revived = forgotten::revived(self.book, person).into_iter().map(|hold| hold.key);
        let revived: Vec<Key> = revived.filter(|key| !person.dismissed.contains(key)).collect();
        for &key in &revived {
            person.dismissed.push(key);
            person.decide(
                self.now,
                key,
                Decided::Dismissed { by: "holdover, as this person was forgotten".into() },
            );
        }
        !revived.is_empty()
    }
}
