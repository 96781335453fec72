//! Nobody gets a retry twice, or after saying stop, whatever races, breaks or dies.

use std::{collections::BTreeSet, thread};

use serde_json::json;

use crate::rig::{
    Rig,
    bodies::{ASHA, CAPPED, DUE, RAVI, With, failure, inbound, phone, preference, reply, request, send},
    until, until_eq,
};

#[test]
fn two_operators_approving_the_same_three_thousand_send_each_once() {
    let rig = Rig::start();
    rig.meta.post_statuses();
    let phones = rig.cap_crowd(3000);
    let outcomes = thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| rig.approve(&["--campaign", "diwali"]))).map(|it| it.join().unwrap())
    });
    let approved = outcomes.iter().map(|outcome| outcome.summary()["approved"].as_u64().unwrap());
    assert_eq!(approved.sum::<u64>(), 3000);
    until("the batch to leave", || rig.meta.taken() >= 3000);
    assert_eq!(rig.settled_recipients(), phones);
}

#[test]
fn the_second_operator_sees_who_approved() {
    let rig = Rig::start();
    rig.cap_send(send("A", ASHA), 1.0);
    rig.approve(&["A", "--name", "Night desk"]).ok();
    rig.run(&["approve", "A", "--yes"]).exits(1).says("Night desk");
}

#[test]
fn repeated_kills_during_a_batch_give_nobody_two_and_lose_no_row() {
    let mut rig = Rig::start();
    rig.meta.post_statuses();
    rig.cap_crowd(3000);
    rig.approve(&["--all"]).ok();
    for taken in (20..2600).step_by(330) {
        until("more sends", || rig.meta.taken() >= taken);
        rig.kill_and_restart();
    }
    until("the batch to leave", || rig.rows(&["held", "--state", "approved"]).is_empty());
    let recipients = rig.settled_recipients();
    let people: BTreeSet<_> = recipients.iter().map(|phone| format!("+{phone}")).collect();
    assert_eq!(people.len(), recipients.len(), "someone got two");

    rig.meta.await_webhooks();
    let holds = rig.holds();
    assert_eq!(holds.len(), 3000);
    for row in holds.values() {
        // An intent on disk with no call after it cannot be told from a lost answer.
        let wanted =
            if people.contains(row["recipient"].as_str().unwrap()) { "recovered" } else { "unknown" };
        assert_eq!(row["state"], wanted, "{row}");
    }
    assert!(people.len() > 2000, "only {} left", people.len());
}

#[test]
fn a_lost_or_unexplained_answer_is_unknown_until_a_tagged_status_settles_it() {
    let mut rig = Rig::start();
    rig.meta.script(json!({"answer": "hang_up", "to": phone(0)}));
    rig.meta.script(json!({"answer": "bare", "status": 502, "to": phone(1)}));
    rig.meta.script(json!({"answer": "bare", "status": 200, "to": phone(2)}));
    rig.meta.script(json!({"answer": "delay", "ms": 600_000, "to": phone(3)}));
    let phones = rig.cap_crowd(4);
    rig.approve(&["--all"]).ok();
    for id in ["wamid.0", "wamid.1", "wamid.2"] {
        rig.expect(id, "unknown");
    }
    let retries = rig.meta.await_sends(4);
    rig.kill_and_restart();

    assert!(rig.holds().values().all(|row| row["state"] == "unknown"));
    rig.approve(&["--all"]).exits(1);
    rig.resend(&["wamid.0"], "order_shipped").exits(1);
    assert_eq!(rig.settled_recipients(), phones);
    for retry in &retries {
        rig.conclude(retry, "delivered");
    }
    assert!(rig.holds().values().all(|row| row["state"] == "recovered"));
}

#[test]
fn a_redirect_is_never_followed() {
    let rig = Rig::start();
    rig.meta.script(json!({"answer": "redirect"}));
    rig.cap("A", ASHA);
    rig.approve(&["A"]).ok();
    rig.expect("A", "unknown");
    assert_eq!(rig.settled_sends(), []);
    assert!(rig.meta.sink("redirected").is_empty());
}

#[test]
fn throttling_writes_nobody_off_and_changes_no_values() {
    let rig = Rig::start();
    rig.meta.post_statuses();
    let phones = rig.cap_crowd(100);
    rig.run(&["pause"]).ok();
    rig.approve(&["--all"]).ok();
    let renamed =
        send("wamid.0", &phones[0]).with(json!({"request": request(&phones[0], "diwali_offer", &["Mira"])}));
    assert_eq!(rig.post_sends(renamed.to_string()).status, 409);
    rig.meta.script(json!({"answer": "refuse", "code": 130429, "times": 10}));
    rig.run(&["resume"]).ok();

    until_eq("every row to be recovered", 100, || rig.status()["holds"]["recovered"].take());
    assert_eq!(rig.settled_recipients(), phones);
    assert!(rig.meta.sends().iter().all(|sent| sent.values() == ["Meera"]));
    assert_eq!(rig.meta.get("status")["refused"], 10);
}

#[test]
fn a_refusal_spends_the_retry_only_if_it_is_the_cap() {
    let rig = Rig::start();
    rig.meta.script(json!({"answer": "refuse", "code": 131009, "to": ASHA}));
    rig.meta.script(json!({"answer": "refuse", "code": CAPPED, "to": RAVI}));
    rig.cap("A", ASHA);
    rig.cap("B", RAVI);
    rig.approve(&["--all"]).ok();
    rig.expect("A", "held");
    rig.run(&["held", "A"]).ok().says("131009");
    rig.expect("B", "capped_again");
    assert_eq!(rig.approve(&["A", "B"]).ok().summary()["approved"], 1);
    assert_eq!(rig.settled_recipients(), [ASHA]);
}

#[test]
fn every_way_to_say_stop_cancels_approvals_in_every_campaign() {
    let rig = Rig::start();
    let phones = rig.cap_crowd(5);
    for (n, phone) in phones.iter().enumerate().take(4) {
        rig.cap_send(send(&format!("cart.{n}"), phone).with(json!({"campaign": "cart"})), DUE);
    }
    rig.run(&["pause"]).ok();
    assert_eq!(rig.approve(&["--all"]).ok().summary()["approved"], 9);
    rig.post(&reply(&phones[0], " stop "));
    rig.post(&inbound(
        &phones[1],
        json!({"type": "button", "button": {"text": "Stop promotions", "payload": "b1"}}),
    ));
    rig.post(&preference(&phones[2], "stop", 0.01));
    rig.statuses(&[failure("elsewhere", &phones[3], 131050, 0.0)]);
    rig.post(&reply(&phones[4], "is the shop near the bus stop?"));
    assert_eq!(rig.holds().values().filter(|row| row["reason"] == "opted_out").count(), 8);

    // Opting back in does not revive an approval.
    rig.post(&preference(&phones[2], "resume", 0.0));
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_recipients(), phones[4..]);
    assert_eq!(rig.hold("wamid.2")["state"], "held");
}

#[test]
fn a_new_cap_elsewhere_restarts_an_approved_rows_wait() {
    let rig = Rig::start();
    rig.cap("A", ASHA);
    rig.run(&["pause"]).ok();
    rig.approve(&["A"]).ok();
    rig.cap_send(
        send("B", ASHA).with(json!({"campaign": "cart", "phone_number_id": crate::rig::OTHER_NUMBER})),
        0.0,
    );
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_sends(), []);
    assert_eq!(rig.hold("A")["reason"], "not_due");
}

#[test]
fn one_person_gets_one_retry_a_day() {
    let rig = Rig::start();
    rig.meta.post_statuses();
    rig.cap("A", ASHA);
    rig.cap_send(send("B", ASHA).with(json!({"campaign": "cart"})), DUE);
    rig.approve(&["--all"]).ok();
    until_eq("the first retry", 1, || rig.status()["holds"]["recovered"].take());
    assert_eq!(rig.settled_recipients(), [ASHA]);
}
