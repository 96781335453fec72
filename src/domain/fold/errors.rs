//! Reacting to Meta's error codes, the same way whether they come by webhook or in an answer.

use super::Fold;
use crate::domain::{
    account::{AccountNews, Number, Restriction},
    catalogue::{TemplateNews, TemplateRef},
    codes::{self, Reaction},
    control::{Cause, Control, Halt, Scope},
    fact::Actor,
    ids::Name,
    person::Person,
    tables::{Accounts, Controls},
    time::{MINUTE, Time, keep_latest},
};

/// What is known of the message that met an error.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub number: Option<Name>,
    pub template: Option<TemplateRef>,
    /// When our own call began.
    pub called_at: Option<Time>,
}

/// What a code says about the person.
pub(super) fn learn(person: &mut Person, code: u32, at: Time) {
    match codes::meaning(code).reaction {
        Reaction::Hold => keep_latest(&mut person.last_cap, at),
        Reaction::OptOut => person.consent.stopped_at_meta.set(true, at),
        Reaction::MarkUndeliverable => person.consent.undeliverable.set(true, at),
        _ => {}
    }
}

impl Fold<'_> {
    /// What a code says about the number, the template or the account.
    pub(super) fn react(&mut self, code: u32, at: Time, origin: Origin) {
        match codes::meaning(code).reaction {
            Reaction::Halt(reach) => {
                let scope = Scope::of(self.book, reach, origin.number);
                // Our own call came after the last `resume`, whatever the clock has done since.
                let at = origin.called_at.map_or(at, |_| at.max(Control::get(self.book).resumed_at));
                self.halt(Halt { scope, cause: Cause::Code(code), at }, &codes::describe(code));
            }
            // A throttle reported long after the fact says nothing about now.
            Reaction::SlowDown(reach, seconds) if at > self.now - 5 * MINUTE => {
                self.back_off(
                    Scope::of(self.book, reach, origin.number),
                    seconds,
                    origin.called_at.unwrap_or_default(),
                );
            }
            Reaction::StopUtility => {
                let news = AccountNews::Restricted(vec![(Restriction::Miscategorised, None)]);
                let waba = self.account_of(origin.number);
                self.book.update::<Accounts, _>(&waba, |account| account.hear(&news, at));
            }
            Reaction::TemplatePaused => self.template_failed(origin, "PAUSED", at),
            Reaction::TemplateDisabled => self.template_failed(origin, "DISABLED", at),
            _ => {}
        }
    }

    /// News of a number whose account is unknown is filed under an account with no id.
    fn account_of(&mut self, number: Option<Name>) -> Name {
        number.and_then(|number| Number::account(self.book, number)).unwrap_or_else(|| self.book.name(""))
    }

    fn template_failed(&mut self, origin: Origin, status: &str, at: Time) {
        if let Some(template) = origin.template {
            let (name, language) = (self.book.text(template.name), self.book.text(template.language));
            let news = TemplateNews::Status { status: status.into(), category: None, reason: None };
            let waba = self.account_of(origin.number);
            // One message's failure is weaker than Meta's own notice, so a listing can overrule it by its own age.
            self.change_template(waba, &name, &language, |entry| entry.hear(&news, at, at));
        }
    }

    pub(super) fn back_off(&mut self, scope: Scope, seconds: i64, called_at: Time) {
        let now = self.now;
        self.book.update::<Controls, _>(&(), |control| control.back_off(scope, seconds, called_at, now));
    }

    pub(super) fn halt(&mut self, halt: Halt, why: &str) {
        let detail = format!("halted {}: {why}", halt.scope.describe(self.book));
        if self.book.update::<Controls, _>(&(), |control| control.halt(halt)) {
            self.audit(Actor::service(), "halt", detail, None, Vec::new());
        }
    }
}
