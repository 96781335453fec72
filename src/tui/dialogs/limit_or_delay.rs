//! Narrowing or delaying a decision, which brings a fresh preview.

use super::{Confirm, Form, FormProgress, confirm::Proposal};
use crate::{
    client::time_input::When,
    domain::types::Time,
    protocol::decide::{HoldAction, Resend},
    tui::{session::ConsoleSession, ui::Fields},
};

pub fn form(mut proposal: Proposal, session: &ConsoleSession) -> Form {
    let mut fields = Fields::default();
    let limit = proposal.target.selection.limit.map(|limit| limit.to_string()).unwrap_or_default();
    let limit =
        fields.add_line("Only the first", &limit, "A number of holds, soonest due first. Empty for all.");
    let mut delay = None;
    if let Some(not_before) = not_before(&mut proposal.decision) {
        let text = not_before.map(|at| at.in_zone(session.zone()).strftime("%Y-%m-%d %H:%M").to_string());
        let hint = format!("Such as 18:30, 6pm or 2026-11-09 18:30, in {}.", session.welcome.timezone);
        delay = Some(fields.add_line("Not before", &text.unwrap_or_default(), &hint));
    }
    Form::new("Limit or delay", "Preview again", move |fields, cx| {
        let mut proposal = proposal.clone();
        proposal.target.selection.limit = fields.count(limit)?;
        if let Some(delay) = delay
            && let Some(not_before) = not_before(&mut proposal.decision)
        {
            let when: Option<When> = fields.parse(delay)?;
            *not_before = when.map(|when| when.upcoming(cx.session.now(), cx.session.zone()));
        }
        // This closes the form, and then the old preview under it.
        cx.close();
        cx.close();
        cx.open(Confirm::of(proposal));
        Ok(FormProgress::Done)
    })
    .with_fields(fields)
}

/// Returns the decision's earliest time of sending, if it is a decision that can be delayed.
fn not_before(decision: &mut HoldAction) -> Option<&mut Option<Time>> {
    match decision {
        HoldAction::Retry { not_before } | HoldAction::Resend(Resend { not_before, .. }) => Some(not_before),
        HoldAction::RetryByFile | HoldAction::Cancel | HoldAction::Dismiss => None,
    }
}
