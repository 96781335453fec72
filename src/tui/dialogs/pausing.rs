//! Pausing and resuming: everything, or one batch or campaign.

use std::collections::BTreeSet;

use super::{
    Pager,
    form::{Form, FormProgress},
};
use crate::{
    domain::records::PauseTarget,
    protocol::{
        decide::{Pause, PauseOnly, Resume, ResumeOnly},
        problem::{Problem, ProblemKind},
    },
    tui::{
        context::Cx,
        places::Links,
        session::ConsoleSession,
        ui::{Choice, Fields, Text, words},
    },
};

/// Asks whether to pause all sending.
pub fn pause() -> Form {
    Form::new("Pause all sending?", "Pause", |_, cx| {
        Ok(FormProgress::closing(cx.call(Pause), |()| "Sending is paused. U resumes it.".into()))
    })
    .saying("No retry or utility message leaves, in any campaign, until someone resumes. Approvals are kept, and events still arrive.")
}

/// Asks whether to resume. A pause is lifted alone, so that undoing it releases nothing else. Otherwise this offers a choice for each wait that only a person can end.
pub fn resume(session: &ConsoleSession) -> Form {
    let is_pause = |problem: &Problem| problem.kind == ProblemKind::Paused && problem.subject.is_empty();
    if session.status.problems.iter().any(is_pause) {
        return resume_with(
            ResumeOnly { target: None, keeps_brakes: true, account: None },
            "Resume sending?".into(),
        )
        .saying(
            "Approved messages that are due start to leave. Whatever a fault has stopped stays stopped.",
        );
    }
    let has = |kind| session.status.problems.iter().any(|problem| problem.kind == kind);
    let mut fields = Fields::default();
    let halted: BTreeSet<String> =
        session.status.problems.iter().filter_map(|it| it.account.clone()).collect();
    let halted = Vec::from_iter(halted);
    // One brand's fault being mended says nothing of another's, so the narrow choice comes first.
    let only = (!halted.is_empty()).then(|| {
        let one = |(index, name): (usize, &String)| {
            Choice::new(
                Some(index),
                &format!("only the account {name}"),
                "Its halts end, and nothing else does.",
            )
        };
        let all = Choice::new(None, "everything", "Every account's halts end, and every brake.");
        fields.add_choice("Resume", halted.iter().enumerate().map(one).chain([all]))
    });
    let effect = match only {
        Some(_) => "Approved messages that are due start to leave.",
        None => {
            "This ends every halt, and every batch's brake. Approved messages that are due start to leave."
        }
    };
    let mut skip_wait = None;
    if has(ProblemKind::Redeliveries) {
        let choices = [
            Choice::new(false, "keep waiting", "Meta may still be redelivering opt-outs."),
            Choice::new(true, "send now", "Someone who opted out during the outage may be messaged."),
        ];
        skip_wait = Some(fields.add_choice("After an outage", choices));
    }
    let mut restriction_is_over = None;
    if has(ProblemKind::UtilityRestricted) || has(ProblemKind::UtilityWarning) {
        let choices = [
            Choice::new(
                false,
                "is still in force",
                "Utility messages stay off until Meta says that it has ended.",
            ),
            Choice::new(true, "has ended", "Only if WhatsApp Manager shows that it has ended."),
        ];
        restriction_is_over = Some(fields.add_choice("Utility restriction", choices));
    }
    Form::new("Resume sending?", "Resume", move |fields, cx| {
        if let Some(index) = only.as_ref().and_then(|field| fields.picked(field)) {
            let call = ResumeOnly { target: None, keeps_brakes: true, account: Some(halted[index].clone()) };
            return Ok(FormProgress::after(cx.call(call), show_what_remains));
        }
        let call = Resume {
            skip_wait: skip_wait.as_ref().is_some_and(|field| fields.picked(field)),
            utility: restriction_is_over.as_ref().is_some_and(|field| fields.picked(field)),
        };
        Ok(FormProgress::after(cx.call(call), show_what_remains))
    })
    .saying(effect)
    .with_fields(fields)
    .guarded()
}

/// Returns the pause or the brake that stops a batch or a campaign.
pub fn what_stops<'a>(target: &PauseTarget, session: &'a ConsoleSession) -> Option<&'a Problem> {
    let stops_it = |problem: &&Problem| match (problem.kind, target) {
        (ProblemKind::Paused, _) => problem.subject == target.to_string(),
        (ProblemKind::Braked, PauseTarget::Batch(id)) => problem.subject == id.to_string(),
        _ => false,
    };
    // The worst problem comes first, and a pause is lifted before a brake is.
    session.status.problems.iter().rfind(stops_it)
}

/// Asks whether to resume a batch or a campaign that is stopped, and otherwise whether to pause it.
pub fn pause_or_resume(target: PauseTarget, session: &ConsoleSession) -> Form {
    if let Some(problem) = what_stops(&target, session) {
        let call = ResumeOnly {
            target: Some(target.clone()),
            keeps_brakes: problem.kind == ProblemKind::Paused,
            account: None,
        };
        return resume_with(call, format!("Resume {target}?"))
            .saying(&problem.what)
            .saying("Nothing else is released.");
    }
    Form::new(format!("Pause {target}?"), "Pause", move |_, cx| {
        Ok(FormProgress::closing(cx.call(PauseOnly { target: target.clone() }), |()| {
            "It is paused. z resumes it.".into()
        }))
    })
    .saying("Nothing of it leaves until someone resumes it. Its approvals are kept, and the rest carries on.")
}

fn resume_with(call: ResumeOnly, title: String) -> Form {
    Form::new(title, "Resume", move |_, cx| Ok(FormProgress::after(cx.call(call.clone()), show_what_remains)))
}

fn show_what_remains(remaining: Vec<String>, cx: &mut Cx) {
    cx.close();
    if remaining.is_empty() {
        return cx
            .say("Resumed. If the fault is still there, sending stops again, and the top lines say so.");
    }
    let lines = remaining.into_iter().map(|why| Text::from("· ").then(words::sentence(&why)));
    cx.open(
        Pager::new("Resumed, but some sending is still held back", lines.collect()).linking(Links::default()),
    );
}
