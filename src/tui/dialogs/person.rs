//! One person: looking them up, and suppressing them.

use super::{Form, Lookup, Step};
use crate::{
    domain::address::Address,
    protocol::{
        holds::{GetPerson, Moment, PersonDetail},
        intake::Suppress,
    },
    tui::{
        session::Session,
        ui::{
            Field, Text, muted, ok, strong, warn,
            words::{self, fact},
        },
    },
};

const NUMBER: &str = "Phone";

pub fn find_person() -> Form {
    Form::new("Find a person", "Look up", |fields, cx| {
        let call = GetPerson { who: fields.parse(NUMBER)?.ok_or("Type their phone number")? };
        Ok(Step::after(cx.call(call.clone()), move |_, cx| {
            cx.close();
            cx.open(Lookup::new("Person", call.clone(), describe));
        }))
    })
    .with(Field::line(NUMBER, "", "Any spelling, with or without the country code; or a BSUID."))
}

pub fn person(who: &Address) -> Lookup<GetPerson> {
    Lookup::new("Person", GetPerson { who: who.to_string() }, describe)
}

fn describe(person: &PersonDetail, session: &Session) -> Vec<Text> {
    let mut lines = vec![fact("Person", strong(words::person(person.recipient.as_ref())))];
    let others = person.aliases.iter().filter(|alias| person.recipient.as_ref() != Some(alias));
    lines.extend(others.map(|alias| fact("Also", alias.to_string())));
    let bars = [
        (person.opted_out, "opted out"),
        (person.suppressed, "on the suppression list"),
        (person.undeliverable, "cannot be reached on WhatsApp"),
    ];
    let bars: Vec<_> = bars.into_iter().filter(|bar| bar.0).map(|bar| warn(bar.1)).collect();
    lines
        .push(fact("Standing", if bars.is_empty() { ok("may be messaged") } else { Text::join(bars, ", ") }));
    lines.extend(person.last_cap.map(|at| fact("Last cap", session.local(at))));
    lines.extend(person.window_until.map(|at| fact("Window", format!("open until {}", session.local(at)))));
    for hold in &person.holds {
        lines.push(fact(
            "Hold",
            strong(&hold.campaign) + " " + words::state(hold.state) + ": " + &hold.explanation,
        ));
    }
    lines.extend(timeline(&person.timeline, session));
    lines
}

pub fn timeline(moments: &[Moment], session: &Session) -> Vec<Text> {
    let moments = moments.iter().map(|moment| {
        let campaign = moment.campaign.as_ref().map(|name| muted(format!(" · {name}"))).unwrap_or_default();
        muted(session.stamp(moment.at)).padded(14).then(&moment.text) + campaign
    });
    [Text::default()].into_iter().chain(moments).collect()
}

pub fn suppress(person: Address, remove: bool) -> Form {
    let (title, verb, effect) = match remove {
        true => ("Take off the suppression list", "Take off", "may be retried again, unless they opted out."),
        false => (
            "Suppress",
            "Suppress",
            "will get nothing from Holdover, in any campaign, until taken off the list.",
        ),
    };
    let intro = strong(person.to_string()) + " " + effect;
    Form::new(title, verb, move |fields, cx| {
        let note = fields.parse("Why")?.ok_or("Give a reason, for the audit trail")?;
        let done = if remove { "Taken off the suppression list." } else { "Suppressed." };
        Ok(Step::closing(cx.call(Suppress { people: vec![person.clone()], remove, note }), |_| done.into()))
    })
    .saying(intro)
    .with(Field::line("Why", "", "Kept in the audit trail."))
}
