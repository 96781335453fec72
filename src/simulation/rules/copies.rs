//! Nobody is sent what they already have, or may be about to get.

use serde_json::{Value, json};

use crate::{
    domain::{
        records::{ApprovalKind, BusinessSend, Fact, HoldReason, HoldState, Refusal, Wait},
        types::{DAY, HOUR, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, who},
        wire,
    },
    whatsapp::message_request,
};

/// Returns the business's own second try of the offer `diwali`, under this campaign's name.
fn second_try(campaign: &str) -> Value {
    let mut item = wire::registration("B", &who(ASHA)[0], "diwali");
    item["campaign"] = campaign.into();
    item
}

#[test]
fn a_second_try_in_flight_holds_the_retry_until_its_outcome() {
    for (outcome, retries, state) in
        [(Ok("delivered"), 0, HoldState::Delivered), (Err(131000), 1, HoldState::Sent)]
    {
        let mut harness = Harness::with_a_due_hold();
        harness.approve(ApprovalKind::Retry);
        harness.machine.register(&second_try("diwali_again"));
        assert_eq!(harness.send().len(), 0);
        assert_eq!(harness.state("A").1, Some(HoldReason::Waiting(Wait::SameInFlight)));

        harness.status("B", ASHA, outcome);
        assert_eq!((harness.send().len(), harness.state("A").0), (retries, state));
    }
}

#[test]
fn only_what_the_person_reads_tells_two_messages_apart() {
    let with_link = |id: &str, coupon: &str, link: &str| {
        let mut item = wire::registration(id, &who(ASHA)[0], "diwali");
        item["request"]["template"]["components"] = json!([
            { "type": "header", "parameters": [{ "type": "image", "image": { "id": link } }] },
            { "type": "button", "sub_type": "url", "index": 0, "parameters": [{ "type": "text", "text": link }] },
            { "type": "button", "sub_type": "copy_code", "index": 1,
              "parameters": [{ "type": "coupon_code", "coupon_code": coupon }] },
        ]);
        item
    };
    for (coupon, state) in [("TEA10", HoldState::Delivered), ("TEA20", HoldState::Held)] {
        let mut harness = Harness::new();
        harness.machine.register(&with_link("A", "TEA10", "111"));
        harness.status("A", ASHA, Err(error_codes::CAPPED));
        harness.wait(HOUR);
        harness.machine.register(&with_link("B", coupon, "222"));
        harness.status("B", ASHA, Ok("delivered"));
        assert_eq!(harness.state("A").0, state, "{coupon}");
    }
}

#[test]
fn a_copy_counts_from_a_day_before_the_cap() {
    for (hours_before, state) in [(23, HoldState::Delivered), (25, HoldState::Held)] {
        let mut harness = Harness::new();
        harness.machine.register(&second_try("diwali"));
        harness.status("B", ASHA, Ok("delivered"));
        harness.wait(hours_before * HOUR);
        harness.cap("A", ASHA, "diwali");
        assert_eq!(harness.state("A").0, state, "{hours_before} h");
    }
}

#[test]
fn one_offer_capped_under_two_names_is_retried_once() {
    let mut harness = Harness::new();
    harness.cap("A", ASHA, "diwali");
    harness.machine.register(&second_try("diwali_again"));
    harness.status("B", ASHA, Err(error_codes::CAPPED));
    harness.wait(DAY + HOUR);
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.send().len(), 1);

    harness.status(&format!("to-{ASHA}"), ASHA, Ok("delivered"));
    harness.wait(DAY + HOUR);
    assert_eq!(harness.send().len(), 0);
    let mut states = [harness.state("A").0, harness.state("B").0];
    states.sort_by_key(|state| *state == HoldState::Delivered);
    assert_eq!(states, [HoldState::Recovered, HoldState::Delivered]);
}

#[test]
fn a_send_that_got_no_answer_is_settled_by_the_statuses_that_follow() {
    let mut harness = Harness::with_a_due_hold();
    let send = message_request::read_registration(&second_try("diwali")).unwrap();
    let send = BusinessSend { unanswered: true, ..send };
    harness.machine.fact(Fact::Sends { sends: vec![send], file: None });
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.send().len(), 0);

    harness.status("an id that we never saw", ASHA, Ok("delivered"));
    assert_eq!(harness.state("A").0, HoldState::Delivered);
}

#[test]
fn a_reply_in_the_chat_is_not_the_offer() {
    let mut harness = Harness::with_a_due_hold();
    let mut chat = second_try("diwali");
    chat["request"] = json!({ "to": ASHA, "type": "text", "text": { "body": "We open at nine." } });
    harness.machine.register(&chat);
    harness.status("B", ASHA, Ok("delivered"));
    assert_eq!(harness.state("A").0, HoldState::Held);
}

#[test]
fn two_holds_never_lead_to_one_utility_message_twice() {
    let mut harness = Harness::new();
    harness.cap("A", ASHA, "diwali");
    harness.cap("B", ASHA, "cart");
    let row = |id| harness.machine.row_showing(&harness.hold(id), &wire::resend(), "order 17").unwrap();
    let approved = harness.machine.approval(wire::resend(), vec![row("A"), row("B")]);
    let skipped = harness.machine.fact(Fact::Approved(approved)).into_skipped();
    assert_eq!(skipped, [(harness.hold("B").source, Refusal::AlreadyHasIt)]);
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn a_busy_person_keeps_their_spent_retry() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.send();
    harness.status(&format!("to-{ASHA}"), ASHA, Err(error_codes::CAPPED));
    for n in 0..250 {
        harness.status(&format!("order update {n}"), ASHA, Ok("delivered"));
    }
    harness.cap("A", ASHA, "diwali");
    assert_eq!(harness.state("A").0, HoldState::CappedAgain);
}
