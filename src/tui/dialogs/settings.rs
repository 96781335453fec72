//! Small questions and forms: pausing, resuming, an offer's end, and quitting.

use super::{Form, FormProgress, Pager};
use crate::{
    client::time_input::When,
    protocol::{
        decide::{Pause, Resume},
        intake::SetCampaign,
        problem::ProblemKind,
    },
    tui::{
        context::Effect,
        session::ConsoleSession,
        ui::{Choice, Fields, Text, words},
    },
};

/// Asks whether to pause all sending.
pub fn pause() -> Form {
    Form::new("Pause all sending?", "Pause", |_, cx| {
        Ok(FormProgress::closing(cx.call(Pause), |()| "Sending is paused. U resumes it.".into()))
    })
    .saying("No retry or re-send leaves, in any campaign, until someone resumes. Approvals are kept, and events still arrive.")
}

/// Asks whether to resume. It offers a choice for each wait that only a person can end.
pub fn resume(session: &ConsoleSession) -> Form {
    let has = |kind| session.status.problems.iter().any(|problem| problem.kind == kind);
    let mut fields = Fields::default();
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
            Choice::new(false, "stands", "Re-sends stay off until Meta says that it has ended."),
            Choice::new(true, "is over", "Only if WhatsApp Manager shows that it has ended."),
        ];
        restriction_is_over = Some(fields.add_choice("Utility restriction", choices));
    }
    Form::new("Resume sending?", "Resume", move |fields, cx| {
        let call = Resume {
            skip_wait: skip_wait.as_ref().is_some_and(|field| fields.picked(field)),
            utility: restriction_is_over.as_ref().is_some_and(|field| fields.picked(field)),
        };
        Ok(FormProgress::after(cx.call(call), |remaining, cx| {
            cx.close();
            if remaining.is_empty() {
                return cx.say("Sending is on.");
            }
            let lines = remaining.iter().map(|why| Text::from("· ").then(words::sentence(why)));
            cx.open(Pager::new("Resumed, but some sending is still held back", lines.collect()));
        }))
    })
    .saying("This ends a pause, a halt and any batch's brake. Approved messages that are due start to leave.")
    .with_fields(fields)
    .guarded()
}

/// Asks when a campaign's offer ends.
pub fn offer_end(campaign: String, session: &ConsoleSession) -> Form {
    let hint = format!(
        "Such as 2026-11-10, 2026-11-10 18:30 or 6pm, in {}; or \"default\".",
        session.welcome.timezone
    );
    let mut fields = Fields::default();
    let ends = fields.add_line("Ends", "", &hint);
    Form::new(format!("When does the offer in {campaign} end?"), "Set", move |fields, cx| {
        let mut call = SetCampaign { campaign: campaign.clone(), ..SetCampaign::default() };
        let mut remark = "The offer has the default length again.".to_owned();
        if fields.text(ends).eq_ignore_ascii_case("default") {
            call.clear_expiry = true;
        } else {
            let when: When = fields.parse(ends)?.ok_or("Type a date or a time")?;
            let at = when.deadline(cx.session.now(), cx.session.zone());
            if at <= cx.session.now() {
                return Err("That time has passed. To close the holds now, dismiss them with D".into());
            }
            call.expires_at = Some(at);
            remark = format!("The offer ends {}.", cx.session.local(at));
        }
        Ok(FormProgress::closing(cx.call(call), move |()| remark.clone()))
    })
    .saying("Nothing is sent for this campaign after that, and its open holds expire.")
    .with_fields(fields)
}

/// Asks whether to quit, although `loss` would follow.
pub fn quit_anyway(loss: &str) -> Form {
    Form::new("Quit?", "Quit", |_, cx| {
        cx.effects.push(Effect::Quit);
        Ok(FormProgress::Done)
    })
    .saying(loss)
}
