//! Archiving a person's old messages changes no hold and no count. Loading a snapshot works everything
//! out from the whole person, so it must give the very rows that were kept up event by event.

use crate::{
    domain::{
        apply::check_snapshot_round_trip,
        db::tables::{Archives, Sweeps},
        records::{ApprovalKind, Fact, HoldState, Order},
        rules::identity,
        types::{CampaignId, DAY, HOUR, PersonKey, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, who},
        wire,
    },
};

const CAP: Result<&str, u32> = Err(error_codes::CAPPED);

/// Does one thing at random to a person who has had these messages so far.
fn act(harness: &mut Harness, sent: &mut Vec<String>, random: &mut fastrand::Rng) {
    let now = harness.machine.now;
    let outcome = random
        .choice([Ok("read"), Ok("delivered"), Ok("delivered"), Ok("sent"), CAP, CAP, Err(131026)])
        .unwrap();
    let earlier = random.choice(&*sent).cloned().unwrap_or_default();
    match random.u8(..100) {
        0..45 => {
            harness.wait(random.i64(HOUR..3 * DAY));
            let id = format!("wamid.{}", sent.len());
            let campaign = match random.u8(..10) {
                0..2 => "cart".to_owned(),
                2 => format!("day {}", random.usize(..=sent.len())),
                _ => format!("day {}", sent.len()),
            };
            if random.u8(..10) > 0 {
                harness.machine.register(&wire::registration(&id, &who(ASHA)[0], &campaign));
            }
            harness.status(&id, ASHA, outcome);
            sent.push(id);
        }
        45..55 => harness.status(&earlier, ASHA, outcome),
        55..65 => harness.status(sent.last().unwrap_or(&earlier), ASHA, outcome),
        65..70 => {
            let late = wire::status(
                &format!("wamid.late.{now}"),
                &who(ASHA),
                now - random.i64(0..9 * DAY),
                outcome,
                "campaign=cart",
            );
            harness.machine.webhook(&late);
        }
        70..75 => harness
            .reply(ASHA, random.choice(["Is it in stock?", "Thanks", "STOP", "START", "START"]).unwrap()),
        75..78 => {
            let (who, message_id) = (Some(who(ASHA)[0].clone()), random.bool().then_some(earlier));
            harness.machine.fact(Fact::Ordered(vec![Order {
                total: None,
                cancelled: false,
                id: now.to_string(),
                who,
                message_id,
                campaign: None,
                at: None,
            }]));
        }
        78..80 => {
            harness.machine.move_campaign(&format!("day {}", random.usize(..=sent.len())), "cart", None);
        }
        _ => {
            harness.approve(if random.u8(..4) == 0 { wire::resend() } else { ApprovalKind::Retry });
            harness.wait(DAY + HOUR);
            let id = format!("wamid.ours.{now}");
            if !harness.send_as(&id).is_empty() && random.u8(..5) > 0 {
                harness.status(&id, ASHA, outcome);
            }
        }
    }
}

#[test]
fn a_long_history_gives_the_same_rows_as_the_whole_person_would() {
    let mut pages = 0;
    for seed in crate::simulation::seeds().step_by(4) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut harness = Harness::new();
        let mut sent = Vec::new();
        for step in 0..70 {
            act(&mut harness, &mut sent, &mut random);
            harness.machine.commit();
            check_snapshot_round_trip(&harness.machine.store)
                .unwrap_or_else(|why| panic!("seed {seed}, step {step}: {why}"));
        }
        pages += harness.machine.db.all::<Archives>(&()).len();
    }
    assert!(pages > 0);
}

fn with_a_month_of_campaigns() -> Harness {
    let mut harness = Harness::new();
    for day in 0..30 {
        let id = format!("day {day}");
        harness.machine.register(&wire::registration(&id, &who(ASHA)[0], &id));
        harness.status(&id, ASHA, if day % 10 == 0 { CAP } else { Ok("read") });
        harness.wait(DAY);
    }
    harness
}

#[test]
fn a_persons_own_row_stays_small() {
    let harness = with_a_month_of_campaigns();
    let found = identity::find(&harness.machine.db, &PersonKey::from(&who(ASHA)[0])).unwrap();
    assert!(found.1.messages.len() < 8);
    assert_eq!(found.1.engagement().reads, 27);
    assert_eq!(identity::whole(&harness.machine.db, found).messages.len(), 30);
}

#[test]
fn a_late_status_reaches_an_archived_hold() {
    let mut harness = with_a_month_of_campaigns();
    assert_eq!(harness.state("day 0").0, HoldState::Expired);
    harness.status("day 0", ASHA, Ok("delivered"));
    assert_eq!(harness.state("day 0").0, HoldState::Delivered);
}

#[test]
fn a_large_campaign_is_renamed_over_several_records() {
    let mut harness = Harness::new();
    for n in 0..1100 {
        harness.cap(&format!("m{n}"), &format!("+9198{n:08}"), "diwali");
    }
    let first = harness.machine.next_record();
    harness.machine.move_campaign("diwali", "deepavali", None);
    assert!(harness.machine.next_record() > first + 1);
    assert_eq!(harness.machine.db.get::<Sweeps>(&()), None);
    assert!(harness.machine.holds().iter().all(|(_, hold)| hold.campaign == CampaignId::of("deepavali")));
}
