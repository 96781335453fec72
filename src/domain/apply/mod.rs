//! Applying one journal record to the tables. The same records always give the same tables.
//!
//! Each file adds the methods of [`Transaction`] for one family of records.

mod approval_steps;
mod approvals;
mod archive;
mod attempts;
mod campaign_moves;
mod campaigns;
mod clock;
mod conclusions;
mod consent;
mod errors;
mod events;
mod forget;
mod handovers;
mod imports;
mod indexes;
mod layering;
mod lifecycle;
mod open_person;
mod people;
mod rebuild;
mod receipt;
mod replies;
mod reports;
mod reports_of_format_1;
mod retention;
mod sends;
#[cfg(test)]
mod snapshot_check;
mod standing;
mod sweeps;
mod switches;
mod templates;
mod transaction;
mod withdrawals;

use self::{transaction::Transaction, withdrawals::Withdrawal};
pub use approval_steps::APPROVAL_PART;
pub use rebuild::rebuild_indexes;
pub use receipt::{Applied, Outgoing, Payload, Receipt};
#[cfg(test)]
pub use snapshot_check::check_snapshot_round_trip;

use crate::domain::{
    db::Db,
    records::{Actor, Event, Fact},
    types::{ImportId, Time},
};

/// A journal record, decoded.
#[derive(Clone, Debug, PartialEq)]
pub enum RecordInput {
    /// These are a webhook's items. `campaign` is for the messages that belong to none.
    Events {
        events: Vec<Event>,
        campaign: Option<String>,
        import: Option<ImportId>,
    },
    Fact(Fact),
}

/// Applies the record of this number, which was written at `now`.
///
/// `spill` is called between people, so that the caller can bound the memory of a huge change.
pub fn apply(
    db: &mut Db,
    record: u64,
    now: Time,
    input: RecordInput,
    spill: &mut dyn FnMut(&mut Db),
) -> Applied {
    let mut transaction = Transaction::begin(db, record, now, spill);
    let receipt = match input {
        RecordInput::Events { events, campaign, import } => {
            transaction.import = import;
            if import.is_none() {
                transaction.feed_is_up();
            }
            transaction.events(&events, campaign.as_deref())
        }
        RecordInput::Fact(fact) => transaction.fact(fact),
    };
    transaction.close_kept();
    Applied { receipt, conclusions: transaction.finish() }
}

impl Transaction<'_> {
    fn fact(&mut self, fact: Fact) -> Receipt {
        match fact {
            Fact::Sends { sends, file } => return self.sends(&sends, file),
            Fact::ImportBegun { by, import, terms } => self.begin_import(by, import, *terms),
            Fact::ImportFinished(import) => self.finish_import(import),
            Fact::ImportUndone { by, import, replaced_by } => self.undo_import(by, import, replaced_by),
            Fact::UndoStep(import) => {
                return Receipt::Acted { done: self.undo_step(import), skipped: Vec::new() };
            }
            Fact::Report(report) => return self.report(&report),
            Fact::Ordered(orders) => return self.orders(&orders),
            Fact::Approved(approved) => return self.approve(approved),
            Fact::ApprovedInSteps(approved) => self.approve_in_steps(approved),
            Fact::ApprovalStep(batch) => return self.approval_step(batch),
            Fact::StandingRows { batch, rows } => return self.standing_rows(batch, rows),
            Fact::Cancelled { by, holds, standing } => return self.cancel(by, holds, &standing),
            Fact::Dismissed { by, holds } => return self.withdraw(by, &holds, Withdrawal::Dismiss),
            Fact::GivenUp { by, holds } => return self.withdraw(by, &holds, Withdrawal::GiveUp),
            Fact::PausedOnly { by, target } => self.pause_only(by, &target),
            Fact::ResumedOnly { by, target, keeps_brakes } => {
                self.resume_only(by, target.as_ref(), keeps_brakes);
            }
            Fact::AccountResumed { by, account } => self.resume_account(by, &account),
            Fact::Noted { by, action, detail } => self.audit(by, action, detail),
            Fact::FeedDown { since } => self.feed_down(since),
            Fact::Suppressed { by, people, remove: false, note } => return self.suppress(by, people, &note),
            Fact::Suppressed { by, people, remove: true, note } => return self.unsuppress(by, people, &note),
            Fact::ConsentSettled(settled) => return self.settle_consent(settled),
            Fact::Intents(intents) => return self.intents(&intents),

            Fact::Answers(answers) => self.answers(answers),
            Fact::Braked { batch, why } => self.brake(batch, why),
            Fact::Paused { by } => self.pause(by, "paused all sending"),
            Fact::Resumed { by, skip_wait, utility } => self.resume(by, skip_wait, utility),
            Fact::Consent { people } => self.consent(&people),
            Fact::CampaignSet { by, campaign, change } => self.set_campaign(by, &campaign, change),
            Fact::CampaignMoved { by, from, to, since, scope } => {
                self.move_campaign(by, &from, &to, since, scope);
            }
            Fact::Listed { waba, templates, gone } => self.listed(&waba, templates, &gone),
            Fact::Numbers { waba, numbers } => self.numbers(&waba, numbers),
            Fact::Submitted { by, waba, template, detail } => self.submitted(by, &waba, *template, detail),
            Fact::DraftSaved { by, campaign, draft } => {
                self.save_draft(&by, &campaign, draft.map(|draft| *draft));
            }
            Fact::Captured { file, count } => self.captured(file, count),
            Fact::ApprovalsVoided(voided) => self.keep_voided(&voided),
            Fact::HoldsExported(exported) => self.keep_exported(&exported),
            Fact::HoldsDismissed(messages) => self.keep_dismissed(&messages),
            Fact::StopRead { who, at, said_to } => self.keep_stop(who, said_to, at),
            Fact::Started => self.started(),
            Fact::MissedWebhooks { since } => self.missed_webhooks(since),
            Fact::Outage { since } => self.outage(since),
            Fact::Policy(policy) => self.set_policy(&policy),
            Fact::ClockDoubted => self.clock_doubted(),
            Fact::ClockConfirmed { went_back } => self.clock_confirmed(went_back),
            Fact::SweepStep => self.sweep_step(),
            Fact::Tick => self.tick(),
            Fact::Rebuilt => self.pause(Actor::service(), "the state was rebuilt from the journal"),
            Fact::Restored { by } => self.restored(by),
            Fact::Damaged { what, lost } => self.damaged(&what, lost),
            Fact::Retired { before, first_record } => self.retire(before, first_record),
            Fact::Forgot { by, who, others, salt } => {
                self.forget(by, who.into_iter().chain(others).collect(), salt);
            }
            Fact::Erased => {}
        }
        Receipt::Done
    }
}
