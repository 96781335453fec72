//! Forms that change a campaign: its note, its name, and which messages count under it.

use crate::{
    client::time_input::When,
    domain::records::check_campaign_name,
    protocol::intake::{MoveCampaign, SetCampaign},
    tui::{
        context::{Cx, Navigation},
        dialogs::{Form, FormProgress},
        places::Place,
        session::ConsoleSession,
        ui::{Fields, TextField},
        view::Tab,
    },
    wording::reports::CampaignSummary,
};

/// Asks for a campaign's note and audience size.
pub fn note(summary: &CampaignSummary) -> Form {
    let campaign = summary.campaign.clone();
    let old_size = summary.audience_size;
    let mut fields = Fields::default();
    let note = fields.add_line("Note", &summary.note, "For whoever reads its report.");
    let size = fields.add_line(
        "Audience",
        &old_size.map(|size| size.to_string()).unwrap_or_default(),
        "How many people it went to. Needed only when just its failures were imported.",
    );
    Form::new(format!("About {campaign}"), "Save", move |fields, cx| {
        let note = Some(fields.text(note));
        let audience_size = fields.count(size)?.filter(|new| Some(*new) != old_size);
        let call = SetCampaign { campaign: campaign.clone(), note, audience_size, ..SetCampaign::default() };
        Ok(FormProgress::closing(cx.call(call), |()| "Saved.".into()))
    })
    .with_fields(fields)
}

/// Asks for a new name, which must not be one of `existing`.
pub fn rename(from: String, existing: Vec<String>) -> Form {
    let mut fields = Fields::default();
    let new_name = fields.add_line("New name", "", "Any name that is not in use.");
    Form::new(format!("Rename {from}"), "Rename", move |fields, cx| {
        let to = name(fields, new_name)?;
        if existing.contains(&to) {
            return Err(format!(
                "There is a campaign named {to} already. To join the two, merge them with M"
            ));
        }
        Ok(relocate(MoveCampaign { from: from.clone(), to, since: None }, cx))
    })
    .saying(
        "Its messages, past and future, count under the new name. Your sender can keep using the old one.",
    )
    .with_fields(fields)
}

/// Asks which of the `others` to merge a campaign into.
pub fn merge(from: String, mut others: Vec<String>) -> Form {
    others.retain(|other| *other != from);
    let hint = others
        .first()
        .map_or("There is no other campaign.".into(), |it| format!("Its whole name, such as {it}."));
    let mut fields = Fields::default();
    let into = fields.add_line("Into", "", &hint);
    Form::new(format!("Merge {from}"), "Merge", move |fields, cx| {
        let to = name(fields, into)?;
        if !others.contains(&to) {
            return Err(format!("There is no other campaign named {to}"));
        }
        Ok(relocate(MoveCampaign { from: from.clone(), to, since: None }, cx))
    })
    .saying("Someone in both then counts once, and the earlier offer's end applies to all. This cannot be undone.")
    .with_fields(fields)
}

/// Asks from when a campaign's messages count under another name.
pub fn split(from: String, session: &ConsoleSession) -> Form {
    let hint = format!("Such as 2026-11-10, 2026-11-10 18:30 or 6pm, in {}.", session.welcome.timezone);
    let mut fields = Fields::default();
    let sent_from = fields.add_line("Sent from", "", &hint);
    let new_name = fields.add_line("Go under", "", "The second part's name.");
    Form::new(format!("Split {from}"), "Split", move |fields, cx| {
        let when: When = fields.parse(sent_from)?.ok_or("Type the time at which the second part began")?;
        let since = Some(when.past(cx.session.now(), cx.session.zone()));
        Ok(relocate(MoveCampaign { from: from.clone(), to: name(fields, new_name)?, since }, cx))
    })
    .saying("Messages sent from that time on, future ones too, count as another campaign.")
    .with_fields(fields)
}

fn name(fields: &Fields, field: TextField) -> Result<String, String> {
    check_campaign_name(&fields.text(field)).map(str::to_owned)
}

fn relocate(call: MoveCampaign, cx: &mut Cx) -> FormProgress {
    let to = call.to.clone();
    FormProgress::after(cx.call(call), move |(), cx| {
        cx.close_all();
        cx.navigations.push(Navigation::Restart(Tab::Campaigns));
        cx.visit(Place::Report(to.clone()));
        cx.say(format!("They now count under {to}."));
    })
}
