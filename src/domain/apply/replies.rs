//! What people write to the business, and what that says of their consent.

use super::transaction::Transaction;
use crate::{
    domain::{
        records::{Addressee, Fact, Inbound, InboundKind, Person, Reply, Template, Wish},
        rules::{opt_out_words, stop_replies, stop_wording::bare_chars},
        types::{Address, Key, NumberId, Time},
    },
    text::clip,
};

/// This much of a reply's text is kept.
const REPLY_CHARS: usize = 500;

impl Transaction<'_> {
    pub(super) fn reply(
        &mut self,
        reply: &Inbound,
        who: &[Address],
        number: Option<NumberId>,
        said_to: Addressee,
        at: Time,
    ) {
        let wish = stop_replies::wish_in(self.db, reply);
        if wish == Some(Wish::Stop)
            && let Some(who) = who.first()
        {
            self.conclusions.push(Fact::StopRead { who: who.clone(), at, said_to });
        }
        let policy = self.db.policy();
        self.edit_at(who, at, |person| {
            if let Some(wish) = wish {
                person.hear(wish, said_to, at, &policy);
            }
            person.consent.undeliverable.set(false, at);
            person.add_replies([Reply {
                at,
                number,
                opens_window: reply.kind != InboundKind::Gesture,
                stop: wish == Some(Wish::Stop),
                from_menu: reply.kind == InboundKind::Menu,
                answers: reply.answers.as_deref().map(Key::of),
                text: clip(&reply.text, REPLY_CHARS).into(),
            }]);
        });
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
