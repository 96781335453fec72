//! Small questions and forms: an offer's end, a reload, and quitting.

use super::{Form, FormProgress};
use crate::{
    client::time_input::When,
    domain::types::Time,
    protocol::{intake::SetCampaign, status::Reload},
    tui::{context::Effect, session::ConsoleSession, ui::Fields},
};

/// Reads the end that was typed for an offer. One in the past would close its holds unasked.
pub(super) fn end_of_offer(when: When, session: &ConsoleSession) -> Result<Time, &'static str> {
    let at = when.deadline(session.now(), session.zone());
    if at <= session.now() {
        return Err("That time has passed. To close the holds now, dismiss them with D");
    }
    Ok(at)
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
            let at = end_of_offer(when, &cx.session)?;
            call.expires_at = Some(at);
            remark = format!("The offer ends {}.", cx.session.local(at));
        }
        Ok(FormProgress::closing(cx.call(call), move |()| remark.clone()))
    })
    .saying("Nothing is sent for this campaign after that, and its open holds expire.")
    .with_fields(fields)
}

pub fn reload() -> Form {
    Form::new("Reload the config?", "Reload", |_, cx| {
        Ok(FormProgress::closing(cx.call(Reload), |()| "The service has read its config again.".into()))
    })
    .saying("The service reads its config file again. If the file has a mistake, nothing changes.")
}

/// Asks whether to quit, although `loss` would follow.
pub fn quit_anyway(loss: &str) -> Form {
    Form::new("Quit?", "Quit", |_, cx| {
        cx.effects.push(Effect::Quit);
        Ok(FormProgress::Done)
    })
    .saying(loss)
}
