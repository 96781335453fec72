//! Narrowing or delaying a decision, which brings a fresh preview.

use super::{
    Confirm, Form, FormProgress,
    confirm::Proposal,
    retry_options::{RetryAnswers, RetryFields},
};
use crate::{
    client::{time_input::When, verbs::Verb},
    domain::types::Time,
    protocol::decide::{HoldAction, Resend},
    tui::{context::Cx, session::ConsoleSession, ui::Fields},
};

pub fn form(mut proposal: Proposal, session: &ConsoleSession) -> Form {
    let mut fields = Fields::default();
    let limit = proposal.target.selection.limit.map(|limit| limit.to_string()).unwrap_or_default();
    let limit = fields.add_line("Only the first", &limit, "A number of holds. Empty for all.");
    let mut delay = None;
    if let Some(not_before) = not_before(&mut proposal.decision) {
        let text = not_before.map(|at| at.in_zone(session.zone()).strftime("%Y-%m-%d %H:%M").to_string());
        let hint = format!("Such as 18:30, 6pm or 2026-11-09 18:30, in {}.", session.welcome.timezone);
        delay = Some(fields.add_line("Not before", &text.unwrap_or_default(), &hint));
    }
    let is_retry = matches!(proposal.decision.verb(), Verb::Retry | Verb::RetryByFile);
    let retry = is_retry.then(|| RetryFields::add(&mut fields, &proposal.answers, session));
    Form::new("Options", "Preview again", move |fields, cx| {
        let mut proposal = proposal.clone();
        proposal.target.selection.limit = fields.count(limit)?;
        if let Some(delay) = delay
            && let Some(not_before) = not_before(&mut proposal.decision)
        {
            let when: Option<When> = fields.parse(delay)?;
            *not_before = when.map(|when| when.upcoming(cx.session.now(), cx.session.zone()));
        }
        let Some(retry) = &retry else {
            preview_again(proposal, cx);
            return Ok(FormProgress::Done);
        };
        preview_with(retry.read(fields), proposal, cx)
    })
    .with_fields(fields)
}

/// Previews a retry with the form's answers, once the tables that they name have been read.
fn preview_with(answers: RetryAnswers, mut proposal: Proposal, cx: &mut Cx) -> Result<FormProgress, String> {
    proposal.options = answers.options(&cx.session)?;
    proposal.answers = answers.clone();
    let options = proposal.options.clone();
    let read = cx.work(move |_| answers.with_tables(options));
    Ok(FormProgress::after(read, move |(options, caution), cx| {
        preview_again(Proposal { options, caution, ..proposal.clone() }, cx);
    }))
}

fn preview_again(proposal: Proposal, cx: &mut Cx) {
    // This closes the form, and then the old preview under it.
    cx.close();
    cx.close();
    cx.open(Confirm::of(proposal));
}

/// Returns the decision's earliest time of sending, if it is a decision that can be delayed.
fn not_before(decision: &mut HoldAction) -> Option<&mut Option<Time>> {
    match decision {
        HoldAction::Retry { not_before } | HoldAction::Resend(Resend { not_before, .. }) => Some(not_before),
        HoldAction::RetryByFile | HoldAction::Cancel | HoldAction::Dismiss => None,
    }
}
