//! The promises, checked from what Meta saw against what had been acknowledged before each attempt.

use super::{
    ledger::{Acknowledged, Ledger, Said, Taken, spelling},
    machine::Machine,
    wire,
    world::{Post, World},
};
use crate::domain::{
    db::tables::Counters,
    records::{ApprovalKind, ApprovedRow, Counter, Fact, Hold},
    types::{DAY, Key, Time},
};

pub type Kept = Result<(), String>;

fn require(holds: bool, promise: &str) -> Kept {
    if holds { Ok(()) } else { Err(promise.to_owned()) }
}

/// Promises 2 to 5, and the other rules that a send must pass.
pub fn check_send(world: &World, taken: &Taken) -> Kept {
    let (ledger, now) = (&world.ledger, taken.message.at);
    let about = ledger.about(taken.to(), taken.record);
    let checked =
        approved_as_shown(ledger, taken, &about).and_then(|()| once(ledger, taken, &about)).and_then(|()| {
            let last_cap =
                latest(
                    &about,
                    |said| if let Said::Failed { code: 131049, at } = said { Some(*at) } else { None },
                );
            require(
                taken.resend || last_cap.is_none_or(|cap| now - cap >= DAY),
                "4: a retry within 24 h of a cap",
            )?;
            require(!opted_out(&about), "5: sent to someone who opted out")?;
            let mut listings = ledger.before(taken.record).filter_map(|input| {
                if let Said::Listed { utility, at } = input.said {
                    Some(utility && now - at < 300)
                } else {
                    None
                }
            });
            require(
                !taken.resend || listings.next_back() == Some(true),
                "5: sent as utility without Meta's fresh word that it is",
            )?;
            allowed(world, taken, &about)
        });
    checked.map_err(|broken| format!("promise {broken}, by record {}: {}", taken.record, taken.body))
}

fn latest(inputs: &[&Acknowledged], time: impl Fn(&Said) -> Option<Time>) -> Option<Time> {
    inputs.iter().filter_map(|input| time(&input.said)).max()
}

fn opted_out(about: &[&Acknowledged]) -> bool {
    let stopped = latest(about, |said| match said {
        Said::Preference { stop: true, at } | Said::Failed { code: 131050, at } => Some(*at),
        _ => None,
    });
    let resumed =
        latest(about, |said| if let Said::Preference { stop: false, at } = said { Some(*at) } else { None });
    about.iter().any(|input| matches!(input.said, Said::TypedStop { .. }))
        || (stopped.is_some() && stopped >= resumed)
}

fn approved_as_shown(ledger: &Ledger, taken: &Taken, about: &[&Acknowledged]) -> Kept {
    let shows = |row: &&ApprovedRow, what: &ApprovalKind| {
        let request = about.iter().find_map(|input| match (&input.said, &input.message) {
            (Said::Request(request), Some(message)) if Key::of(&message.id) == row.message => Some(request),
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
    let approval = ledger.before(taken.record).find_map(|input| match &input.said {
        Said::Approved(approved) if approved.batch == taken.batch => {
            Some((input.record, approved.rows.iter().find(|row| shows(row, &approved.what))?))
        }
        _ => None,
    });
    let (approved_at, row) = approval.ok_or("2: nobody approved this message to this address")?;
    // The batch's id is the record that followed its preview.
    let shown_at = u64::from(u32::from_be_bytes(taken.batch.0));
    let template = if taken.resend { wire::UTILITY } else { wire::OFFER };
    for input in ledger.before(taken.record).filter(|input| input.record >= shown_at) {
        match &input.said {
            Said::Withdrew(messages) => require(
                input.record < approved_at || !messages.contains(&row.message),
                "2: its approval was taken back",
            )?,
            Said::TemplateChanged(name) => {
                require(*name != template, "2: the template changed after it was shown")?
            }
            Said::Preference { stop: true, .. } | Said::Failed { code: 131050, .. }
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
    let left = about
        .iter()
        .any(|input| matches!(&input.said, Said::Left(old) if old.contains(&spelling(taken.to()))));
    require(!left, "2: sent to a number that the person had left")
}

fn once(ledger: &Ledger, taken: &Taken, about: &[&Acknowledged]) -> Kept {
    let names = ledger.names(taken.to(), taken.record);
    let of = |id: &str| {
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
        let settled = of(&other.message.id)
            .iter()
            .any(|input| matches!(input.said, Said::Failed { .. } | Said::Delivered { .. }));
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
            .filter_map(|input| Some((input.message.as_ref()?, &input.said)))
            .filter(|(message, _)| message.campaign == taken.message.campaign)
    };
    let capped = || {
        of_offer()
            .filter(|(message, said)| !message.ours && matches!(said, Said::Failed { code: 131049, .. }))
            .map(|(message, _)| message)
    };
    let delivered =
        of_offer().filter(|(_, said)| matches!(said, Said::Delivered { .. })).any(|(message, _)| {
            message.ours || capped().any(|cap| cap.id == message.id || cap.at + 10 < message.at)
        });
    require(!delivered, "3: sent after one of its messages was delivered")
}

fn allowed(world: &World, taken: &Taken, about: &[&Acknowledged]) -> Kept {
    let everything: Vec<_> = world.ledger.before(taken.record).collect();
    let last_switch = |inputs: &[&Acknowledged], read: fn(&Said) -> Option<bool>| {
        inputs.iter().rev().find_map(|input| read(&input.said)) == Some(true)
    };
    require(
        !last_switch(&everything, |said| if let Said::Paused(on) = said { Some(*on) } else { None }),
        "of a pause",
    )?;
    let suppressions = about.iter().filter(|input| matches!(input.said, Said::Suppressed(_)));
    require(
        !last_switch(&suppressions.copied().collect::<Vec<_>>(), |said| {
            Some(matches!(said, Said::Suppressed(true)))
        }),
        "of the suppression list",
    )?;

    let dead =
        latest(about, |said| if let Said::Failed { code: 131026, at } = said { Some(*at) } else { None });
    let alive = latest(about, |said| match said {
        Said::Delivered { at } | Said::Wrote { at } | Said::TypedStop { at } => Some(*at),
        _ => None,
    });
    require(dead.is_none() || dead < alive, "of not sending to the undeliverable")?;

    let restriction = |wanted| {
        latest(&everything, |said| {
            if let Said::UtilityRestricted { on, at } = said { (*on == wanted).then_some(*at) } else { None }
        })
    };
    require(
        !taken.resend || restriction(true).is_none() || restriction(true) < restriction(false),
        "of the utility restriction",
    )?;
    require(taken.resend || !taken.to().starts_with("+1202"), "of no marketing to the US")?;
    // A call begins some seconds after its last check, by a clock that may be two minutes out.
    let (now, leeway) = (taken.message.at, 180);
    require(now - leeway < world.offers_end, "of the offer's end")?;
    require(
        (now.seconds() - leeway) % DAY < 22 * 3600 || (now.seconds() + leeway) % DAY < 22 * 3600,
        "of quiet hours",
    )
}

/// Promise 1: the journal alone gives back the state, whatever crashes came between.
pub fn check_replay(machine: &mut Machine) -> Kept {
    machine.commit();
    crate::domain::apply::check_snapshot_round_trip(&machine.shelf)?;
    let rebuilt = machine.rebuilt(|input| input);
    require(
        *rebuilt.shelf.0.read() == *machine.shelf.0.read(),
        "promise 1: the journal gives another state than the one in use",
    )
}

/// Promise 6: Meta's and the sender's posts give the same holds and totals in any order, repeated or not.
pub fn check_order(world: &mut World) -> Kept {
    let mut outcomes = Vec::new();
    for repeats in [0, 3] {
        let mut posts: Vec<&Post> = world
            .posted
            .iter()
            .chain(world.posted.iter().filter(|_| repeats > 0).step_by(repeats.max(1)))
            .collect();
        world.random.shuffle(&mut posts);
        let mut machine = Machine::new(world.offers_end - 60, World::policy());
        posts.into_iter().for_each(|post| post.give_to(&mut machine));
        machine.fact(Fact::Tick);
        machine.commit();
        // A hold's id is the first of its caps to arrive.
        let mut holds: Vec<_> =
            machine.holds().into_iter().map(|(_, hold)| Hold { key: hold.members[0], ..hold }).collect();
        holds.sort_by_key(|hold| hold.key);
        let mut totals = machine.db.all::<Counters>(&());
        totals.retain(|(counter, _)| *counter != Counter::Duplicates);
        outcomes.push((holds, totals));
    }
    let [(holds, totals), (other_holds, other_totals)] = &outcomes[..] else { unreachable!() };
    let hold = holds.iter().zip(other_holds).find(|(a, b)| a != b);
    require(holds == other_holds, &format!("promise 6: the order changed the holds: {hold:#?}"))?;
    let total = totals.iter().zip(other_totals).find(|(a, b)| a != b);
    require(totals == other_totals, &format!("promise 6: the order changed the totals: {total:?}"))
}
