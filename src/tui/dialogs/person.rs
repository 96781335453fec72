//! One person: looking them up, settling their consent, and suppressing them.

use ratatui::layout::Rect;

use super::{Form, FormProgress, Lookup};
use crate::{
    client::holds,
    domain::{records::ConsentVerdict, types::Address},
    protocol::{
        Fault,
        holds::{GetPerson, Moment, PersonDetail},
        intake::{SettleConsent, Suppress},
    },
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{KeyAction, KeyScope},
        places::Links,
        session::ConsoleSession,
        ui::{
            Canvas, Choice, Fields, Text,
            key_advice::with_keys,
            muted, ok, strong, warn,
            words::{self, fact},
        },
        view::View,
    },
};

/// Asks for a phone number, and then shows that person.
pub fn find_person() -> Form {
    let mut fields = Fields::default();
    let phone = fields.add_line(
        "Phone",
        "",
        "Their phone number, with or without its country code, or Meta's id for them.",
    );
    Form::new("Find a person", "Look up", move |fields, cx| {
        let call = GetPerson { who: fields.parse(phone)?.ok_or("Type their phone number")? };
        Ok(FormProgress::after(cx.call(call.clone()), move |_, cx| {
            cx.close();
            cx.open(page(call.clone()));
        }))
    })
    .with_fields(fields)
}

/// Shows all that is known about a person.
pub fn person(who: &Address) -> Lookup<GetPerson> {
    page(GetPerson { who: who.to_string() })
}

fn page(call: GetPerson) -> Lookup<GetPerson> {
    Lookup::new("Person", call, describe).linking(|person| Links {
        person: person.recipient.clone(),
        campaign: person.timeline.iter().rev().find_map(|moment| moment.campaign.clone()),
        batch: person.holds.iter().rev().find_map(|hold| hold.batch),
        shows_person: true,
    })
}

/// Makes a form about a person from what is known of them, if anything is.
type PersonForm = fn(Address, Option<&PersonDetail>, &ConsoleSession) -> Form;

/// Looks a person up, and then gives way to a form about them.
pub struct AskAbout {
    who: Address,
    form: PersonForm,
    lookup: Option<Pending<PersonDetail>>,
}

impl View for AskAbout {
    fn scope(&self) -> KeyScope {
        KeyScope::Reader
    }

    fn sync(&mut self, cx: &mut Cx) {
        if self.lookup.is_none() {
            self.lookup = Some(cx.call(GetPerson { who: self.who.to_string() }));
        }
        let Some(answer) = arrived(&mut self.lookup) else { return };
        cx.close();
        match answer {
            Ok(person) => cx.open((self.form)(self.who.clone(), Some(&person), &cx.session)),
            // Somebody of whom nothing is known can still be opted out or suppressed.
            Err(Fault::Refused(_)) => cx.open((self.form)(self.who.clone(), None, &cx.session)),
            Err(fault) => cx.refuse(words::sentence(&fault.to_string())),
        }
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        if action == KeyAction::Back {
            cx.close();
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &ConsoleSession) {
        let inside = canvas.popup(area, strong("Person"), super::WIDTH, 1);
        canvas.put(inside, &muted("Loading…"));
    }
}

fn named(who: &Address, known: Option<&PersonDetail>, session: &ConsoleSession) -> Text {
    words::named(Some(who), session.name(known.and_then(|person| person.name.as_deref())))
}

fn describe(person: &PersonDetail, session: &ConsoleSession) -> Vec<Text> {
    let mut lines =
        vec![fact("Person", words::named(person.recipient.as_ref(), session.name(person.name.as_deref())))];
    for address in holds::other_addresses(person) {
        lines.push(fact("Also", address.to_string()));
    }
    let reasons = holds::reasons_not_to_send(person);
    let standing = if reasons.is_empty() { ok("may be messaged") } else { warn(reasons.join(", ")) };
    lines.push(fact("Consent", standing));
    if let Some(at) = person.last_cap {
        lines.push(fact("Last cap", session.local(at)));
    }
    if let Some(at) = person.window_until {
        lines.push(fact("Window", format!("open until {}", session.local(at))));
    }
    for hold in &person.holds {
        lines.push(fact(
            "Hold",
            strong(&hold.campaign) + " " + words::state_of(hold) + ": " + with_keys(&hold.explanation),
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

/// Asks whether a person has asked to stop.
pub fn settle_consent(who: Address) -> AskAbout {
    AskAbout { who, form: consent_form, lookup: None }
}

/// Returns what an answer about a person's consent rests on.
fn what_they_said(person: &PersonDetail) -> (bool, Option<String>) {
    (person.opted_out, person.possible_stop_words.clone())
}

fn consent_form(person: Address, known: Option<&PersonDetail>, session: &ConsoleSession) -> Form {
    let reasons = known.map(holds::reasons_not_to_send).unwrap_or_default();
    let standing = match known.and_then(|known| known.possible_stop_words.as_ref()) {
        Some(words) if !known.is_some_and(|known| known.opted_out) => {
            Text::from(" wrote: ") + strong(format!("\"{words}\""))
        }
        _ if reasons.is_empty() => " may be messaged now.".into(),
        _ => format!(": {}.", reasons.join(", ")).into(),
    };
    let intro = named(&person, known, session) + standing;
    let choices = [
        Choice::new(
            ConsentVerdict::Stop,
            "yes: opt them out",
            "They get nothing more, as if they had replied STOP. → changes the answer.",
        ),
        Choice::new(
            ConsentVerdict::Allow,
            "no: allow messages",
            "Their holds can be approved again. Say why, below.",
        ),
    ];
    let mut fields = Fields::default();
    let decision = fields.add_choice("Answer", choices);
    let why = fields.add_line("Why", "", "Kept in the audit trail. It is needed to allow messages.");
    let shown = known.map(what_they_said);
    Form::new("Did they ask to stop?", "Settle", move |fields, cx| {
        let verdict = fields.picked(&decision);
        let call =
            SettleConsent { people: vec![person.clone()], verdict, account: None, note: fields.text(why) };
        let (who, shown) = (person.to_string(), shown.clone());
        let settled = cx.work(move |service| {
            // Allowing lifts every stop, so it must not lift one that came while this question was open.
            if verdict == ConsentVerdict::Allow
                && Some(what_they_said(&service.call(GetPerson { who })?)) != shown
            {
                let why = "they have written again, so nothing was changed. Go back, and read it first";
                return Err(Fault::Invalid(why.into()));
            }
            service.call(call)
        });
        Ok(FormProgress::closing(settled, move |changed| match (changed, verdict) {
            (0, _) => "There was nothing to change.".into(),
            (_, ConsentVerdict::Stop) => "Opted out.".into(),
            (_, ConsentVerdict::Allow) => "Allowed.".into(),
        }))
    })
    .saying(intro)
    .with_fields(fields)
}

/// Asks why to put a person on the suppression list, or to take them off it if they are on it.
pub fn suppress(who: Address) -> AskAbout {
    AskAbout { who, form: suppress_form, lookup: None }
}

fn suppress_form(person: Address, known: Option<&PersonDetail>, session: &ConsoleSession) -> Form {
    let remove = known.is_some_and(|known| known.suppressed);
    let title = if remove { "Take off the suppression list" } else { "Suppress" };
    let verb = if remove { "Take off" } else { "Suppress" };
    let effect = if remove {
        "may be retried again, unless they opted out."
    } else {
        "will get nothing from Holdover, in any campaign, until taken off the list."
    };
    let intro = named(&person, known, session) + " " + effect;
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
