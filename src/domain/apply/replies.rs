//! What people write to the business, and what that says of their consent.

use super::transaction::Transaction;
use crate::{
    domain::{
        records::{Addressee, Fact, Inbound, InboundKind, Person, Reply, Template, Wish},
        rules::{opt_out_words, stop_replies, stop_wording::bare_chars, twins::REPORTS_COME_WITHIN},
        types::{Address, Key, MINUTE, NumberId, Time},
    },
    text::clip,
};

/// This much of a reply's text is kept.
const REPLY_CHARS: usize = 500;
/// A report may give a reply's time only to the minute.
const SAME_REPLY: i64 = MINUTE;

impl Transaction<'_> {
    /// Returns whether the reply is new. Only a file can leave its time out.
    pub(super) fn reply(
        &mut self,
        reply: &Inbound,
        who: &[Address],
        number: Option<NumberId>,
        said_to: Addressee,
        own_time: Option<Time>,
    ) -> bool {
        let at = own_time.unwrap_or(self.now);
        // With no time, a resume may be older than the stop that it would lift.
        let wish =
            stop_replies::wish_in(self.db, reply).filter(|wish| own_time.is_some() || !wish.is_resume());
        let kept = Reply {
            at,
            number,
            opens_window: own_time.is_some() && reply.kind != InboundKind::Gesture,
            stop: wish == Some(Wish::Stop),
            from_menu: reply.kind == InboundKind::Menu,
            answers: reply.answers.as_deref().map(Key::of),
            text: clip(&reply.text, REPLY_CHARS).into(),
            imports: Vec::from_iter(self.import),
        };
        let Some(mut open) = self.open_at(None, who, at) else { return false };
        let person = &mut open.person;
        let is_new = !tell_again(person, &kept, own_time.is_some());
        // A repeat with no time of its own must not undo what was settled since.
        if let Some(wish) = wish.filter(|_| is_new || own_time.is_some()) {
            person.hear(wish, said_to, at, &self.db.policy());
            if let (Wish::Stop, Some(who)) = (wish, who.first()) {
                self.conclusions.push(Fact::StopRead { who: who.clone(), at, said_to });
            }
        }
        if own_time.is_some() {
            person.consent.undeliverable.set(false, at);
        }
        if is_new {
            person.add_replies([kept]);
        }
        self.close(open);
        is_new
    }

    /// Takes the opt-out words that a template offers. People may have sent one before the template was
    /// listed, so the replies that are kept are read again.
    pub(super) fn learn_opt_out_words(&mut self, template: &Template) {
        let new = opt_out_words::learn(self.db, template);
        if new.is_empty() {
            return;
        }
        let policy = self.db.policy();
        let uses_one = |reply: &Reply| {
            let text: String = bare_chars(&reply.text).collect();
            let is_in_text = |word: &String| text.contains(&bare_chars(word).collect::<String>());
            !reply.stop && !reply.from_menu && new.iter().any(is_in_text)
        };
        self.edit_people(
            |person: &Person| person.replies.iter().any(uses_one),
            |this, person| {
                for reply in person.replies.iter_mut().filter(|reply| uses_one(reply)) {
                    let text = reply.text.to_string();
                    let typed = Inbound { kind: InboundKind::Words, text, payload: None, answers: None };
                    let Some(wish) = stop_replies::wish_in(this.db, &typed) else { continue };
                    reply.stop = wish == Wish::Stop;
                    person.consent.hear(wish, this.db.addressee(reply.number), reply.at, &policy);
                }
            },
        );
    }
}

/// Notes that a reply which a file told of has been told again. Returns false if it is not known yet.
fn tell_again(person: &mut Person, told: &Reply, is_dated: bool) -> bool {
    let is_same = |known: &&mut Reply| {
        let is_from_a_file = !(known.imports.is_empty() && told.imports.is_empty());
        let says_the_same = known.text == told.text || told.text.is_empty();
        let within = if is_dated { SAME_REPLY } else { REPORTS_COME_WITHIN };
        let answers_the_same = is_dated || known.answers.is_none() || known.answers == told.answers;
        is_from_a_file && says_the_same && answers_the_same && (known.at - told.at).abs() < within
    };
    let Some(known) = person.replies.iter_mut().rfind(is_same) else { return false };
    match told.imports[..] {
        [] => *known = Reply { at: known.at, ..told.clone() },
        [import] if !known.imports.is_empty() && !known.imports.contains(&import) => {
            known.imports.push(import);
        }
        _ => {}
    }
    true
}
