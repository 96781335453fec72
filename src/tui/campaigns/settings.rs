//! Forms that change a campaign: its note, its name, and which messages count under it.

use crate::{
    client::time_input::When,
    domain::{campaign::check_name, report::Summary},
    protocol::intake::{MoveCampaign, SetCampaign},
    tui::{
        context::Cx,
        dialogs::{Form, Step},
        session::Session,
        ui::{Field, Fields},
        view::Tab,
    },
};

pub fn note(summary: &Summary) -> Form {
    const NOTE: &str = "Note";
    const SIZE: &str = "Audience";
    let (campaign, old_size) = (summary.campaign.clone(), summary.audience_size);
    let size = old_size.map(|size| size.to_string()).unwrap_or_default();
    Form::new(format!("About {campaign}"), "Save", move |fields, cx| {
        let (note, audience_size) =
            (Some(fields.text(NOTE)), fields.count(SIZE)?.filter(|new| Some(*new) != old_size));
        let call = SetCampaign { campaign: campaign.clone(), note, audience_size, ..SetCampaign::default() };
        Ok(Step::closing(cx.call(call), |()| "Saved.".into()))
    })
    .with(Field::line(NOTE, &summary.note, "For whoever reads its report."))
    .with(Field::line(
        SIZE,
        &size,
        "How many people it went to. Needed only when just its failures were imported.",
    ))
}

pub fn rename(from: String, existing: Vec<String>) -> Form {
    const NAME: &str = "New name";
    Form::new(format!("Rename {from}"), "Rename", move |fields, cx| {
        let to = name(fields, NAME)?;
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
    .with(Field::line(NAME, "", "Any name that is not in use."))
}

pub fn merge(from: String, mut others: Vec<String>) -> Form {
    const INTO: &str = "Into";
    others.retain(|other| *other != from);
    let hint = others
        .first()
        .map_or("There is no other campaign.".into(), |it| format!("Its whole name, such as {it}."));
    Form::new(format!("Merge {from}"), "Merge", move |fields, cx| {
        let to = name(fields, INTO)?;
        if !others.contains(&to) {
            return Err(format!("There is no other campaign named {to}"));
        }
        Ok(relocate(MoveCampaign { from: from.clone(), to, since: None }, cx))
    })
    .saying("Someone in both then counts once, and the earlier offer's end applies to all. This cannot be undone.")
    .with(Field::line(INTO, "", &hint))
}

pub fn split(from: String, session: &Session) -> Form {
    const SINCE: &str = "Sent from";
    const NAME: &str = "Go under";
    let hint = format!("Such as 2026-11-10, 2026-11-10 18:30 or 6pm, in {}.", session.welcome.timezone);
    Form::new(format!("Split {from}"), "Split", move |fields, cx| {
        let when: When = fields.parse(SINCE)?.ok_or("Type the time at which the second part began")?;
        let since = Some(when.past(cx.session.now(), cx.session.zone()));
        Ok(relocate(MoveCampaign { from: from.clone(), to: name(fields, NAME)?, since }, cx))
    })
    .saying("Messages sent from that time on, future ones too, count as another campaign.")
    .with(Field::line(SINCE, "", &hint))
    .with(Field::line(NAME, "", "The second part's name."))
}

fn name(fields: &Fields, label: &str) -> Result<String, String> {
    check_name(&fields.text(label)).map(str::to_owned)
}

fn relocate(call: MoveCampaign, cx: &mut Cx) -> Step {
    let to = call.to.clone();
    Step::after(cx.call(call), move |(), cx| {
        cx.go(Tab::Campaigns, Some(to.clone()));
        cx.say(format!("They now count under {to}."));
    })
}
