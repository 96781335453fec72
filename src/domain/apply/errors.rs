//! Reacting to Meta's error codes, the same way whether they come by webhook or in an answer.

use super::transaction::Transaction;
use crate::domain::{
    db::tables::Accounts,
    records::{
        AccountNotice, Addressee, Halt, HaltCause, Message, Person, Restriction, TemplateNotice, TemplateRef,
        TemplateStatus, Wish,
    },
    rules::halts,
    types::{
        MINUTE, NumberId, Time, WabaId,
        error_codes::{self, Reaction},
        keep_latest,
    },
};

/// A throttle that is reported later than this says nothing about now.
const THROTTLE_IS_FRESH_FOR: i64 = 5 * MINUTE;

/// What is known of the message that met an error.
#[derive(Clone, Copy)]
pub(super) struct ErrorOrigin {
    pub number: Option<NumberId>,
    pub template: Option<TemplateRef>,
    /// When our own call began, if it was ours.
    pub called_at: Option<Time>,
}

impl ErrorOrigin {
    pub fn of(message: &Message) -> Self {
        Self { number: message.number, template: message.template, called_at: None }
    }
}

impl Transaction<'_> {
    /// Notes what a code, met by a message from `sender`, says about the person.
    pub(super) fn learn(&self, person: &mut Person, code: u32, sender: Addressee, at: Time) {
        match error_codes::meaning(code).reaction {
            Reaction::Hold => keep_latest(&mut person.last_cap, at),
            Reaction::OptOut => person.consent.hear(Wish::StopAtMeta, sender, at, &self.db.policy()),
            Reaction::MarkUndeliverable => person.consent.undeliverable.set(true, at),
            _ => {}
        }
    }

    /// Acts on what a code says about the number, the template or the account.
    pub(super) fn react(&mut self, code: u32, at: Time, origin: ErrorOrigin) {
        match error_codes::meaning(code).reaction {
            Reaction::Halt(reach) => {
                let scope = halts::scope_of(self.db, reach, origin.number);
                // Our own call came after the last `resume`, whatever the clock has done since.
                let at = if origin.called_at.is_some() { at.max(self.db.controls().resumed_at) } else { at };
                self.halt(Halt { scope, cause: HaltCause::Code(code), at }, &error_codes::describe(code));
            }
            Reaction::SlowDown(reach, seconds) if at > self.now - THROTTLE_IS_FRESH_FOR => {
                let scope = halts::scope_of(self.db, reach, origin.number);
                self.back_off(scope, seconds, origin.called_at.unwrap_or_default());
            }
            Reaction::StopUtility => {
                let notice = AccountNotice::Restricted(vec![(Restriction::Miscategorised, None)]);
                let waba = self.waba_to_blame(origin.number);
                self.db.update::<Accounts, _>(&waba, |account| account.note(&notice, at));
            }
            Reaction::TemplatePaused => self.template_failed(origin, TemplateStatus::Paused, at),
            Reaction::TemplateDisabled => self.template_failed(origin, TemplateStatus::Disabled, at),
            _ => {}
        }
    }

    /// An error on a number whose account is unknown is filed under an account with no id.
    fn waba_to_blame(&mut self, number: Option<NumberId>) -> WabaId {
        number.and_then(|number| self.db.waba_of(number)).unwrap_or_else(|| self.db.intern(""))
    }

    fn template_failed(&mut self, origin: ErrorOrigin, status: TemplateStatus, at: Time) {
        let Some(template) = origin.template else { return };
        let name = self.db.text(template.name);
        let language = self.db.text(template.language);
        let notice = TemplateNotice::Status { status, category: None, reason: None };
        let waba = self.waba_to_blame(origin.number);
        // One message's failure is weaker than Meta's own notice, so a listing can overrule it by its own age.
        self.change_template(waba, &name, &language, |entry| entry.note(&notice, at, at));
    }
}
