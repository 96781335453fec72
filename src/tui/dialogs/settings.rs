//! Small questions and forms: pausing, resuming, an offer's end, and quitting.

use super::{Form, Reader, Step};
use crate::{
    client::time_input::When,
    protocol::{
        decide::{Pause, Resume},
        intake::SetCampaign,
    },
    tui::{
        context::Effect,
        session::Session,
        ui::{Field, Text, words},
    },
};

pub fn pause() -> Form {
    Form::new("Pause all sending?", "Pause", |_, cx| {
        Ok(Step::closing(cx.call(Pause), |()| "Sending is paused. U resumes it.".into()))
    })
    .saying("No retry or re-send leaves, in any campaign, until someone resumes. Approvals are kept, and events still arrive.")
}

pub fn resume(session: &Session) -> Form {
    const WAIT: &str = "After an outage";
    const UTILITY: &str = "Utility restriction";
    let form = Form::new("Resume sending?", "Resume", |fields, cx| {
        let call =
            Resume { skip_wait: fields.text(WAIT) == "send now", utility: fields.text(UTILITY) == "is over" };
        Ok(Step::after(cx.call(call), |remaining, cx| {
            cx.close();
            if remaining.is_empty() {
                return cx.say("Sending is on.");
            }
            let lines = remaining.iter().map(|why| Text::from("· ").then(words::sentence(why)));
            cx.open(Reader::new("Resumed, but some sending is still held back", lines.collect()));
        }))
    })
    .saying(
        "This ends a pause, a halt and any batch's brake. Approved messages that are due start to leave.",
    );
    let has = |word: &str| session.status.problems.iter().any(|problem| problem.kind.contains(word));
    let wait = Field::choice(
        WAIT,
        [
            ("keep waiting", "Meta may still be redelivering opt-outs."),
            ("send now", "Someone who opted out during the outage may be messaged."),
        ],
    );
    let utility = Field::choice(
        UTILITY,
        [
            ("stands", "Re-sends stay off until Meta says that it has ended."),
            ("is over", "Only if WhatsApp Manager shows that it has ended."),
        ],
    );
    let fields = [has("redeliver").then_some(wait), has("utility").then_some(utility)];
    fields.into_iter().flatten().fold(form, Form::with).guarded()
}

pub fn offer_end(campaign: String, session: &Session) -> Form {
    const ENDS: &str = "Ends";
    let hint = format!(
        "Such as 2026-11-10, 2026-11-10 18:30 or 6pm, in {}; or \"default\".",
        session.welcome.timezone
    );
    Form::new(format!("When does the offer in {campaign} end?"), "Set", move |fields, cx| {
        let mut call = SetCampaign { campaign: campaign.clone(), ..SetCampaign::default() };
        let mut remark = "The offer has the default length again.".to_owned();
        if fields.text(ENDS).eq_ignore_ascii_case("default") {
            call.clear_expiry = true;
        } else {
            let when: When = fields.parse(ENDS)?.ok_or("Type a date or a time")?;
            let at = when.deadline(cx.session.now(), cx.session.zone());
            if at <= cx.session.now() {
                return Err("That time has passed. To close the holds now, dismiss them with D".into());
            }
            (call.expires_at, remark) = (Some(at), format!("The offer ends {}.", cx.session.local(at)));
        }
        Ok(Step::closing(cx.call(call), move |()| remark.clone()))
    })
    .saying("Nothing is sent for this campaign after that, and its open holds expire.")
    .with(Field::line(ENDS, "", &hint))
}

pub fn quit_anyway(loss: &str) -> Form {
    Form::new("Quit?", "Quit", |_, cx| {
        cx.effects.push(Effect::Quit);
        Ok(Step::Done)
    })
    .saying(loss)
}
