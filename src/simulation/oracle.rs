//! A test oracle. It checks the promises from what Meta saw against what had been acknowledged before each attempt.

use super::{
    ledger::{AcknowledgedInput, InputMeaning, Ledger, TakenCall, spelling},
    wire,
    world::World,
};
use crate::domain::{
    records::{ApprovalKind, ApprovedRow},
    types::{DAY, Key, Time},
};

/// The error says which promise was broken.
pub type OracleVerdict = Result<(), String>;

pub fn require(is_kept: bool, promise: &str) -> OracleVerdict {
    if is_kept { Ok(()) } else { Err(promise.to_owned()) }
}

/// Checks promises 2 to 5, and the other rules that a send must pass.
pub fn check_send(world: &World, taken: &TakenCall) -> OracleVerdict {
    check_promises(world, taken)
        .map_err(|broken| format!("promise {broken}, by record {}: {}", taken.record, taken.body))
}

fn check_promises(world: &World, taken: &TakenCall) -> OracleVerdict {
    let ledger = &world.ledger;
    let now = taken.message.at;
    let about = ledger.about(taken.to(), taken.record);
    approved_as_shown(ledger, taken, &about)?;
    sent_only_once(ledger, taken, &about)?;

    let last_cap = latest(&about, |meaning| match meaning {
        InputMeaning::Failed { code: 131049, at } => Some(*at),
        _ => None,
    });
    require(taken.resend || last_cap.is_none_or(|cap| now - cap >= DAY), "4: a retry within 24 h of a cap")?;
    require(!opted_out(&about), "5: sent to someone who opted out")?;

    let is_fresh_utility = ledger.before(taken.record).rev().find_map(|input| match input.meaning {
        InputMeaning::Listed { utility, at } => Some(utility && now - at < 300),
        _ => None,
    });
    require(
        !taken.resend || is_fresh_utility == Some(true),
        "5: sent as utility without Meta's fresh word that it is",
    )?;
    other_rules_allow(world, taken, &about)
}

/// Returns the latest time that `time` finds in the inputs.
fn latest(inputs: &[&AcknowledgedInput], time: impl Fn(&InputMeaning) -> Option<Time>) -> Option<Time> {
    inputs.iter().filter_map(|input| time(&input.meaning)).max()
}

fn opted_out(about: &[&AcknowledgedInput]) -> bool {
    let stopped = latest(about, |meaning| match meaning {
        InputMeaning::Preference { stop: true, at } | InputMeaning::Failed { code: 131050, at } => Some(*at),
        _ => None,
    });
    let resumed = latest(about, |meaning| {
        if let InputMeaning::Preference { stop: false, at } = meaning { Some(*at) } else { None }
    });
    about.iter().any(|input| matches!(input.meaning, InputMeaning::TypedStop { .. }))
        || (stopped.is_some() && stopped >= resumed)
}

/// Checks promise 2.
fn approved_as_shown(ledger: &Ledger, taken: &TakenCall, about: &[&AcknowledgedInput]) -> OracleVerdict {
    let shows = |row: &&ApprovedRow, what: &ApprovalKind| {
        let request = about.iter().find_map(|input| match (&input.meaning, &input.message) {
            (InputMeaning::Request(request), Some(message)) if Key::of(&message.id) == row.message => {
                Some(request)
            }
            _ => None,
        });
        let sent = &taken.body["template"];
        let same_content = match what {
            ApprovalKind::Resend { template, .. } => {
                sent["name"] == *template && row.components == Some(sent["components"].to_string())
            }
            _ => request.is_some_and(|request| request["template"] == *sent),
        };
        row.to.to_string() == taken.to() && same_content
    };
    let approval = ledger.before(taken.record).find_map(|input| match &input.meaning {
        InputMeaning::Approved(approved) if approved.batch == taken.batch => {
            Some((input.record, approved.rows.iter().find(|row| shows(row, &approved.what))?))
        }
        _ => None,
    });
    let (approved_at, row) = approval.ok_or("2: nobody approved this message to this address")?;
    // The batch's id is the record that followed its preview.
    let shown_at = u64::from(u32::from_be_bytes(taken.batch.0));
    let template = if taken.resend { wire::UTILITY } else { wire::OFFER };
    for input in ledger.before(taken.record).filter(|input| input.record >= shown_at) {
        match &input.meaning {
            InputMeaning::Withdrew(messages) => require(
                input.record < approved_at || !messages.contains(&row.message),
                "2: its approval was taken back",
            )?,
            InputMeaning::TemplateChanged(name) => {
                require(*name != template, "2: the template changed after it was shown")?;
            }
            InputMeaning::Preference { stop: true, .. } | InputMeaning::Failed { code: 131050, .. }
                if input.record > approved_at =>
            {
                require(
                    !opted_out(&ledger.about(taken.to(), input.record + 1)),
                    "2: an opt-out had voided its approval",
                )?;
            }
            _ => {}
        }
    }
    let left = about.iter().any(
        |input| matches!(&input.meaning, InputMeaning::Left(old) if old.contains(&spelling(taken.to()))),
    );
    require(!left, "2: sent to a number that the person had left")
}

/// Checks promise 3, and the limits on messages to one person.
fn sent_only_once(ledger: &Ledger, taken: &TakenCall, about: &[&AcknowledgedInput]) -> OracleVerdict {
    let names = ledger.names(taken.to(), taken.record);
    let inputs_of = |id: &str| {
        about
            .iter()
            .filter(|input| input.message.as_ref().is_some_and(|message| message.id == id))
            .collect::<Vec<_>>()
    };
    for other in ledger
        .taken
        .iter()
        .filter(|other| other.record <= taken.record && names.contains(&spelling(other.to())))
    {
        let settled = inputs_of(&other.message.id).iter().any(|input| {
            matches!(input.meaning, InputMeaning::Failed { .. } | InputMeaning::Delivered { .. })
        });
        let since = taken.message.at - other.message.at;
        if other.message.campaign == taken.message.campaign {
            require(other.resend != taken.resend, "3: a second attempt of one kind for one hold")?;
            require(settled, "3: a retry and a re-send in flight together")?;
        } else {
            require(other.resend || taken.resend || since >= DAY, "of one retry a day for each person")?;
            require(settled || since >= DAY, "of one message at a time for each person")?;
        }
    }
    let of_offer = || {
        about
            .iter()
            .filter_map(|input| Some((input.message.as_ref()?, &input.meaning)))
            .filter(|(message, _)| message.campaign == taken.message.campaign)
    };
    let capped = || {
        of_offer()
            .filter(|(message, meaning)| {
                !message.ours && matches!(meaning, InputMeaning::Failed { code: 131049, .. })
            })
            .map(|(message, _)| message)
    };
    let delivered = of_offer().filter(|(_, meaning)| matches!(meaning, InputMeaning::Delivered { .. })).any(
        |(message, _)| message.ours || capped().any(|cap| cap.id == message.id || cap.at + 10 < message.at),
    );
    require(!delivered, "3: sent after one of its messages was delivered")
}

/// Checks the pause, the suppression list, the account, the offer's end and quiet hours.
fn other_rules_allow(world: &World, taken: &TakenCall, about: &[&AcknowledgedInput]) -> OracleVerdict {
    let everything: Vec<_> = world.ledger.before(taken.record).collect();
    let is_paused = everything.iter().rev().find_map(|input| match input.meaning {
        InputMeaning::Paused(on) => Some(on),
        _ => None,
    });
    require(is_paused != Some(true), "of a pause")?;
    let is_suppressed = about.iter().rev().find_map(|input| match input.meaning {
        InputMeaning::Suppressed(on) => Some(on),
        _ => None,
    });
    require(is_suppressed != Some(true), "of the suppression list")?;

    let dead =
        latest(
            about,
            |meaning| if let InputMeaning::Failed { code: 131026, at } = meaning { Some(*at) } else { None },
        );
    let alive = latest(about, |meaning| match meaning {
        InputMeaning::Delivered { at } | InputMeaning::Wrote { at } | InputMeaning::TypedStop { at } => {
            Some(*at)
        }
        _ => None,
    });
    require(dead.is_none() || dead < alive, "of not sending to the undeliverable")?;

    let restriction = |wanted| {
        latest(&everything, |meaning| match meaning {
            InputMeaning::UtilityRestricted { on, at } if *on == wanted => Some(*at),
            _ => None,
        })
    };
    require(
        !taken.resend || restriction(true).is_none() || restriction(true) < restriction(false),
        "of the utility restriction",
    )?;
    require(taken.resend || !taken.to().starts_with("+1202"), "of no marketing to the US")?;
    // A call begins some seconds after its last check, by a clock that may be two minutes out.
    let now = taken.message.at;
    let leeway = 180;
    require(now - leeway < world.offers_end, "of the offer's end")?;
    require(
        (now.seconds() - leeway) % DAY < 22 * 3600 || (now.seconds() + leeway) % DAY < 22 * 3600,
        "of quiet hours",
    )
}
