//! One person: looking them up, settling their consent, and suppressing them.

use ratatui::layout::Rect;

use super::{Form, FormProgress, Lookup};
use crate::{
    client::holds,
    domain::{records::ConsentVerdict, types::Address},
    protocol::{
        holds::{GetPerson, Moment, PersonDetail},
        intake::{SettleConsent, Suppress},
    },
    tui::{
        session::ConsoleSession,
        ui::{
            Choice, Fields, Text, muted, ok, strong, warn,
            words::{self, fact},
        },
        {
            context::Cx,
            keymap::{KeyAction, KeyScope},
            ui::Canvas,
            view::View,
        },
    },
};

/// Asks for a phone number, and then shows that person.
pub fn find_person() -> Form {
    let mut fields = Fields::default();
    let phone = fields.add_line("Phone", "", "Any spelling, with or without the country code; or a BSUID.");
    Form::new("Find a person", "Look up", move |fields, cx| {
        let call = GetPerson { who: fields.parse(phone)?.ok_or("Type their phone number")? };
        Ok(FormProgress::after(cx.call(call.clone()), move |_, cx| {
            cx.close();
            cx.open(PersonView(Lookup::new("Person", call.clone(), describe)));
        }))
    })
    .with_fields(fields)
}

/// Shows all that is known about a person.
pub fn person(who: &Address) -> PersonView {
    PersonView(Lookup::new("Person", GetPerson { who: who.to_string() }, describe))
}

/// A person's details, with the keys that act on them.
pub struct PersonView(Lookup<GetPerson>);

impl View for PersonView {
    fn scope(&self) -> KeyScope {
        KeyScope::Person
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.0.sync(cx);
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        let shown = self.0.reply().and_then(|person| Some((person.recipient.clone()?, person)));
        match (action, shown) {
            (KeyAction::Suppress, Some((who, person))) => cx.open(suppress(who, person.suppressed)),
            (KeyAction::Consent, Some((who, person))) => {
                cx.open(settle_consent(who, &holds::reasons_not_to_send(person).join(", ")));
            }
            _ => self.0.act(action, cx),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.0.draw(canvas, area, session);
    }
}

fn describe(person: &PersonDetail, session: &ConsoleSession) -> Vec<Text> {
    let mut lines = vec![fact("Person", strong(words::person(person.recipient.as_ref())))];
    for address in holds::other_addresses(person) {
        lines.push(fact("Also", address.to_string()));
    }
    let reasons = holds::reasons_not_to_send(person);
    let standing = if reasons.is_empty() { ok("may be messaged") } else { warn(reasons.join(", ")) };
    lines.push(fact("Standing", standing));
    if let Some(at) = person.last_cap {
        lines.push(fact("Last cap", session.local(at)));
    }
    if let Some(at) = person.window_until {
        lines.push(fact("Window", format!("open until {}", session.local(at))));
    }
    for hold in &person.holds {
        lines.push(fact(
            "Hold",
            strong(&hold.campaign) + " " + words::state_of(hold) + ": " + &hold.explanation,
        ));
    }
    lines.extend(timeline(&person.timeline, session));
    lines
}

/// Returns a blank line, and then a line for each moment.
pub fn timeline(moments: &[Moment], session: &ConsoleSession) -> Vec<Text> {
    let moments = moments.iter().map(|moment| {
        let campaign = moment.campaign.as_ref().map(|name| muted(format!(" · {name}"))).unwrap_or_default();
        muted(session.stamp(moment.at)).padded(14).then(&moment.text) + campaign
    });
    [Text::default()].into_iter().chain(moments).collect()
}

/// Asks whether a person has asked to stop. `standing` is their hold's explanation, which quotes a possible stop.
pub fn settle_consent(person: Address, standing: &str) -> Form {
    let intro = strong(person.to_string()) + ": " + standing;
    let choices = [
        Choice::new(
            ConsentVerdict::Stop,
            "opt them out",
            "They get nothing more, as if they had replied STOP.",
        ),
        Choice::new(ConsentVerdict::Allow, "allow messages", "Their holds can be approved again."),
    ];
    let mut fields = Fields::default();
    let decision = fields.add_choice("Decision", choices);
    let why = fields.add_line("Why", "", "Kept in the audit trail. It is needed to allow messages.");
    Form::new("Did they ask to stop?", "Settle", move |fields, cx| {
        let verdict = fields.picked(&decision);
        let call =
            SettleConsent { people: vec![person.clone()], verdict, account: None, note: fields.text(why) };
        Ok(FormProgress::closing(cx.call(call), move |changed| match (changed, verdict) {
            (0, _) => "There was nothing to change.".into(),
            (_, ConsentVerdict::Stop) => "Opted out.".into(),
            (_, ConsentVerdict::Allow) => "Allowed.".into(),
        }))
    })
    .saying(intro)
    .with_fields(fields)
}

/// Asks why to put a person on the suppression list, or with `remove` why to take them off it.
pub fn suppress(person: Address, remove: bool) -> Form {
    let title = if remove { "Take off the suppression list" } else { "Suppress" };
    let verb = if remove { "Take off" } else { "Suppress" };
    let effect = if remove {
        "may be retried again, unless they opted out."
    } else {
        "will get nothing from Holdover, in any campaign, until taken off the list."
    };
    let intro = strong(person.to_string()) + " " + effect;
    let mut fields = Fields::default();
    let why = fields.add_line("Why", "", "Kept in the audit trail.");
    Form::new(title, verb, move |fields, cx| {
        let note = fields.parse(why)?.ok_or("Give a reason, for the audit trail")?;
        let done = if remove { "Taken off the suppression list." } else { "Suppressed." };
        Ok(FormProgress::closing(cx.call(Suppress { people: vec![person.clone()], remove, note }), |_| {
            done.into()
        }))
    })
    .saying(intro)
    .with_fields(fields)
}
