//! The rules that open, block and close a hold.

use serde_json::json;

use crate::{
    domain::{
        apply::RecordInput,
        records::{
            Actor, ApprovalKind, Block, CallResult, CampaignChange, Fact, HoldReason, HoldState, Policy,
            Refusal, Wait,
        },
        rules::identity,
        types::{DAY, HOUR, MINUTE, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, who},
        machine::operator,
        wire,
    },
};

#[test]
fn a_new_cap_on_another_campaign_restarts_an_approved_rows_wait() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.cap("B", ASHA, "cart");
    harness.wait(DAY + 14 * MINUTE);
    assert_eq!(
        (harness.send().len(), harness.state("A")),
        (0, (HoldState::Approved, Some(HoldReason::Waiting(Wait::NotDue))))
    );
    harness.wait(MINUTE);
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn a_failed_resend_puts_the_hold_back_and_a_capped_retry_still_allows_one() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(wire::resend());
    harness.send();
    harness.status(&format!("to-{ASHA}"), ASHA, Err(131053));
    assert_eq!(
        (harness.hold("A").state, harness.machine.row(&harness.hold("A"), &wire::resend()).err()),
        (HoldState::Held, Some(Refusal::ResendSpent))
    );

    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.dispatch(|_| CallResult::Refused { code: error_codes::CAPPED });
    harness.approve(wire::resend());
    assert_eq!((harness.send().len(), harness.hold("A").state), (1, HoldState::Sent));
    harness.status(&format!("to-{ASHA}"), ASHA, Err(131053));
    assert_eq!(harness.hold("A").state, HoldState::CappedAgain);
}

#[test]
fn an_offer_ends_by_the_earliest_word_and_what_is_in_flight_never_expires() {
    let mut harness = Harness::with_a_due_hold();
    assert_eq!(harness.hold("A").ends_at - harness.hold("A").capped_at, 72 * HOUR);
    harness.approve(ApprovalKind::Retry);
    harness.dispatch(|_| CallResult::Lost { why: "timed out".into() });
    harness.cap("B", "+919800000002", "diwali");
    let change =
        CampaignChange { expires_at: Some(harness.machine.now + 12 * HOUR), ..CampaignChange::default() };
    harness.machine.fact(Fact::CampaignSet { by: operator(), campaign: "diwali".into(), change });
    assert_eq!(harness.machine.row(&harness.hold("B"), &ApprovalKind::Retry).err(), Some(Refusal::OfferEnds));
    harness.wait(12 * HOUR);
    assert_eq!((harness.hold("A").state, harness.hold("B").state), (HoldState::Unknown, HoldState::Expired));
}

#[test]
fn a_cap_after_the_offer_ended_opens_a_new_hold_and_last_weeks_delivery_closes_none() {
    let mut harness = Harness::new();
    harness.machine.register(&wire::registration("old", &who(ASHA)[0], "weekly"));
    harness.status("old", ASHA, Ok("delivered"));
    for (id, states) in [("A", vec![HoldState::Held]), ("B", vec![HoldState::Expired, HoldState::Held])] {
        harness.wait(7 * DAY);
        harness.cap(id, ASHA, "weekly");
        assert_eq!(
            identity::person_at(&harness.machine.db, &who(ASHA)[0])
                .unwrap()
                .holds
                .iter()
                .map(|hold| hold.state)
                .collect::<Vec<_>>(),
            states
        );
    }
}

#[test]
fn a_local_number_sent_without_a_plus_is_retried_where_meta_sent_it() {
    let mut harness = Harness::new();
    let mut item = wire::registration("A", &who(ASHA)[0], "diwali");
    item["request"]["to"] = json!("9800000001");
    harness.machine.register(&item);
    harness.status("A", ASHA, Err(error_codes::CAPPED));
    harness.wait(DAY + HOUR);
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.send()[0].to.to_string(), ASHA);
}

#[test]
fn a_stop_after_the_approval_voids_it_even_when_the_resume_arrives_first() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.machine.webhook(&wire::preference(&who(ASHA), harness.machine.now + 2, "resume"));
    harness.machine.webhook(&wire::preference(&who(ASHA), harness.machine.now + 1, "stop"));
    assert_eq!((harness.send().len(), harness.state("A")), (0, (HoldState::Held, None)));
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn a_repeated_registration_keeps_the_route_and_a_plain_text_closes_no_hold() {
    let mut harness = Harness::new();
    let mut item = wire::registration("A", &who(ASHA)[0], "diwali");
    item["endpoint"] = json!("marketing_messages");
    harness.machine.register(&item);
    harness.cap("A", ASHA, "diwali");
    harness.wait(DAY + HOUR);
    let text = json!({ "to": ASHA, "type": "text", "text": { "body": "Hello" } });
    harness.machine.register(
        &json!({ "message_id": "B", "phone_number_id": wire::NUMBER, "campaign": "diwali", "request": text }),
    );
    harness.status("B", ASHA, Ok("read"));
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.send()[0].endpoint.path(), "marketing_messages");
}

#[test]
fn metas_resume_lifts_only_metas_stop() {
    let mut harness = Harness::with_a_due_hold();
    harness.machine.webhook(&wire::reply(&who(ASHA), harness.machine.now, "STOP"));
    harness.machine.webhook(&wire::preference(&who(ASHA), harness.machine.now + 1, "resume"));
    assert_eq!(harness.state("A"), (HoldState::Blocked, Some(HoldReason::Blocked(Block::OptedOut))));
    harness.machine.webhook(&wire::reply(&who(ASHA), harness.machine.now + 2, "start"));
    assert_eq!(harness.state("A"), (HoldState::Held, None));
}

#[test]
fn a_replay_under_rules_that_read_no_stop_word_revives_nothing() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.machine.webhook(&wire::reply(&who(ASHA), harness.machine.now, "STOP"));
    replay_under(&mut harness, |policy| policy.stop_words = Vec::new());
    assert_eq!(harness.state("A"), (HoldState::Blocked, Some(HoldReason::Blocked(Block::OptedOut))));
}

#[test]
fn a_replay_under_a_longer_margin_frees_no_retry_that_was_sent() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.send();
    replay_under(&mut harness, |policy| policy.margin_minutes = 600);
    harness.wait(DAY);
    assert_eq!((harness.hold("A").state, harness.send().len()), (HoldState::Sent, 0));
}

/// Replays the journal as if the policy had always been changed like this.
fn replay_under(harness: &mut Harness, change: impl Fn(&mut Policy)) {
    harness.machine = harness.machine.rebuilt(|mut input| {
        if let RecordInput::Fact(Fact::Policy(policy)) = &mut input {
            change(policy);
        }
        input
    });
}

#[test]
fn a_replay_under_rules_that_would_refuse_a_retry_file_keeps_its_retry_spent() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::File);
    replay_under(&mut harness, |policy| policy.margin_minutes = 600);
    assert_eq!(harness.state("A"), (HoldState::Sent, Some(HoldReason::Exported)));
}

#[test]
fn a_replay_under_rules_that_would_refuse_a_dismissal_keeps_the_hold_closed() {
    let mut harness = Harness::with_a_due_hold();
    harness.machine.fact(Fact::Dismissed { by: Actor::service(), holds: vec![harness.hold("A").key] });
    replay_under(&mut harness, |policy| policy.offer_hours = 1);
    assert_eq!(harness.state("A"), (HoldState::Dismissed, None));
}

#[test]
fn a_longer_default_offer_does_not_bring_an_expired_hold_back() {
    let mut harness = Harness::with_a_due_hold();
    harness.wait(3 * DAY);
    harness.machine.fact(Fact::Tick);
    let longer = Policy { offer_hours: 500, ..Policy::clone(&harness.machine.db.policy()) };
    harness.machine.fact(Fact::Policy(Box::new(longer)));
    assert_eq!(harness.state("A"), (HoldState::Expired, None));
}

#[test]
fn a_retry_files_next_cap_closes_its_hold_and_opens_none() {
    let mut harness = Harness::new();
    harness.status("SM1", ASHA, Err(error_codes::CAPPED));
    assert_eq!(
        harness.machine.row(&harness.hold("SM1"), &ApprovalKind::File).err(),
        Some(Wait::NotDue.into())
    );
    harness.wait(DAY + HOUR);
    harness.approve(ApprovalKind::File);
    assert_eq!(harness.state("SM1"), (HoldState::Sent, Some(HoldReason::Exported)));
    harness.wait(HOUR);
    harness.status("SM2", ASHA, Err(error_codes::CAPPED));
    assert_eq!((harness.machine.holds().len(), harness.hold("SM1").state), (1, HoldState::CappedAgain));
}

#[test]
fn a_phone_with_a_flood_of_caps_keeps_one_hold_and_its_whole_history() {
    let mut harness = Harness::new();
    for n in 0..450 {
        harness.wait(1);
        harness.cap(&format!("m{n}"), ASHA, "diwali");
    }
    let [(person, hold)] = &harness.machine.holds()[..] else { panic!("one hold") };
    assert_eq!((person.hold_id(hold).as_str(), hold.capped_at), ("m0", harness.machine.now));
    assert_eq!(person.messages.len(), 450);
}
