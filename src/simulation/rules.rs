//! Single rules, each shown on a short story.

use serde_json::json;

use super::{
    desk::{ASHA, Desk, who},
    machine::operator,
    wire,
};
use crate::domain::{
    apply::{Receipt, RecordInput},
    records::{
        ApprovalKind, BatchProgress, Block, CallResult, CampaignChange, Fact, HoldReason, HoldState, Intent,
        Policy, Refusal, Wait,
    },
    rules::identity,
    types::{
        AttemptId, Category, DAY, HOUR, Key, MINUTE,
        error_codes::{self, Reaction},
    },
};

#[test]
fn every_code_has_its_reaction_on_both_routes() {
    for code in (0..300)
        .chain([368, 80007])
        .chain(130_000..=135_000)
        .filter(|code| error_codes::known(*code).is_some())
    {
        let reaction = error_codes::meaning(code).reaction;
        let mut desk = Desk::with_a_due_hold();
        desk.approve(ApprovalKind::Retry);
        assert_eq!(
            desk.dispatch(|_| CallResult::Refused { code }).len(),
            1,
            "{code} is not tried again at once"
        );
        let expected = match reaction {
            Reaction::Hold => HoldState::CappedAgain,
            Reaction::OptOut | Reaction::MarkUndeliverable => HoldState::Blocked,
            Reaction::TemplateDisabled | Reaction::Uncertain | Reaction::GiveUp => HoldState::Held,
            _ => HoldState::Approved,
        };
        assert_eq!(
            (desk.hold("A").state, desk.hold("A").retry_spent),
            (expected, code == error_codes::CAPPED),
            "{code} in an answer"
        );

        let mut desk = Desk::with_a_due_hold();
        desk.approve(ApprovalKind::Retry);
        desk.send();
        desk.cap("B", "+919800000002", "diwali");
        desk.approve(ApprovalKind::Retry);
        desk.status(&format!("to-{ASHA}"), ASHA, Err(code));
        let failed = if code == error_codes::CAPPED {
            (HoldState::CappedAgain, None)
        } else {
            (HoldState::Failed, Some(HoldReason::Failed(code)))
        };
        let others_wait_for = match reaction {
            Reaction::Halt(_) => Some(Wait::Halted),
            Reaction::SlowDown(..) => Some(Wait::Throttled),
            Reaction::TemplatePaused | Reaction::TemplateDisabled => Some(Wait::TemplateUnavailable),
            _ => None,
        };
        assert_eq!((desk.state("A"), desk.waits_for()), (failed, others_wait_for), "{code} by webhook");
    }
}

#[test]
fn a_new_cap_on_another_campaign_restarts_an_approved_rows_wait() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.cap("B", ASHA, "cart");
    desk.wait(DAY + 14 * MINUTE);
    assert_eq!(
        (desk.send().len(), desk.state("A")),
        (0, (HoldState::Approved, Some(HoldReason::Waiting(Wait::NotDue))))
    );
    desk.wait(MINUTE);
    assert_eq!(desk.send().len(), 1);
}

#[test]
fn a_failed_resend_puts_the_hold_back_and_a_capped_retry_still_allows_one() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(wire::resend());
    desk.send();
    desk.status(&format!("to-{ASHA}"), ASHA, Err(131053));
    assert_eq!(
        (desk.hold("A").state, desk.machine.row(&desk.hold("A"), &wire::resend()).err()),
        (HoldState::Held, Some(Refusal::ResendSpent))
    );

    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.dispatch(|_| CallResult::Refused { code: error_codes::CAPPED });
    desk.approve(wire::resend());
    assert_eq!((desk.send().len(), desk.hold("A").state), (1, HoldState::Sent));
    desk.status(&format!("to-{ASHA}"), ASHA, Err(131053));
    assert_eq!(desk.hold("A").state, HoldState::CappedAgain);
}

#[test]
fn an_offer_ends_by_the_earliest_word_and_what_is_in_flight_never_expires() {
    let mut desk = Desk::with_a_due_hold();
    assert_eq!(desk.hold("A").ends_at - desk.hold("A").capped_at, 72 * HOUR);
    desk.approve(ApprovalKind::Retry);
    desk.dispatch(|_| CallResult::Lost { why: "timed out".into() });
    desk.cap("B", "+919800000002", "diwali");
    let change =
        CampaignChange { expires_at: Some(desk.machine.now + 12 * HOUR), ..CampaignChange::default() };
    desk.machine.fact(Fact::CampaignSet { by: operator(), campaign: "diwali".into(), change });
    assert_eq!(desk.machine.row(&desk.hold("B"), &ApprovalKind::Retry).err(), Some(Refusal::OfferEnds));
    desk.wait(12 * HOUR);
    assert_eq!((desk.hold("A").state, desk.hold("B").state), (HoldState::Unknown, HoldState::Expired));
}

#[test]
fn a_cap_after_the_offer_ended_opens_a_new_hold_and_last_weeks_delivery_closes_none() {
    let mut desk = Desk::new();
    desk.machine.register(&wire::registration("old", &who(ASHA)[0], "weekly"));
    desk.status("old", ASHA, Ok("delivered"));
    for (id, states) in [("A", vec![HoldState::Held]), ("B", vec![HoldState::Expired, HoldState::Held])] {
        desk.wait(7 * DAY);
        desk.cap(id, ASHA, "weekly");
        assert_eq!(
            identity::person_at(&desk.machine.db, &who(ASHA)[0])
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
    let mut desk = Desk::new();
    let mut item = wire::registration("A", &who(ASHA)[0], "diwali");
    item["request"]["to"] = json!("9800000001");
    desk.machine.register(&item);
    desk.status("A", ASHA, Err(error_codes::CAPPED));
    desk.wait(DAY + HOUR);
    desk.approve(ApprovalKind::Retry);
    assert_eq!(desk.send()[0].to.to_string(), ASHA);
}

#[test]
fn a_stop_after_the_approval_voids_it_even_when_the_resume_arrives_first() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.machine.webhook(&wire::preference(&who(ASHA), desk.machine.now + 2, "resume"));
    desk.machine.webhook(&wire::preference(&who(ASHA), desk.machine.now + 1, "stop"));
    assert_eq!((desk.send().len(), desk.state("A")), (0, (HoldState::Held, None)));
    desk.approve(ApprovalKind::Retry);
    assert_eq!(desk.send().len(), 1);
}

#[test]
fn a_repeated_registration_keeps_the_route_and_a_plain_text_closes_no_hold() {
    let mut desk = Desk::new();
    let mut item = wire::registration("A", &who(ASHA)[0], "diwali");
    item["endpoint"] = json!("marketing_messages");
    desk.machine.register(&item);
    desk.cap("A", ASHA, "diwali");
    desk.wait(DAY + HOUR);
    let text = json!({ "to": ASHA, "type": "text", "text": { "body": "Hello" } });
    desk.machine.register(
        &json!({ "message_id": "B", "phone_number_id": wire::NUMBER, "campaign": "diwali", "request": text }),
    );
    desk.status("B", ASHA, Ok("read"));
    desk.approve(ApprovalKind::Retry);
    assert_eq!(desk.send()[0].endpoint.path(), "marketing_messages");
}

#[test]
fn a_fresh_listing_overrules_yesterdays_paused_error() {
    let mut desk = Desk::with_a_due_hold();
    desk.machine.register(&wire::registration("B", &who("+919800000002")[0], "diwali"));
    desk.machine.webhook(&wire::status("B", &who("+919800000002"), desk.machine.now - DAY, Err(132015), ""));
    desk.approve(ApprovalKind::Retry);
    assert_eq!(desk.waits_for(), Some(Wait::TemplateUnavailable));
    let templates = vec![wire::template(wire::OFFER, Category::Marketing)];
    desk.machine.fact(Fact::Listed { waba: wire::WABA.into(), templates, gone: Vec::new() });
    assert_eq!(desk.send().len(), 1);
}

#[test]
fn a_clock_jump_between_the_plan_and_the_last_check_releases_nothing() {
    let mut desk = Desk::with_a_due_hold();
    let batch = desk.approve(ApprovalKind::Retry);
    let intent = Intent {
        attempt: AttemptId([1; 8]),
        batch,
        hold: Key::of("A"),
        resend: false,
        planned_at: desk.machine.now,
    };
    desk.cap("B", ASHA, "cart");
    desk.machine.now = desk.machine.now + DAY + HOUR;
    assert_eq!(
        desk.machine.fact(Fact::Intents(vec![intent])),
        Receipt::Checked(vec![(intent.attempt, Err(Wait::NotDue.into()))])
    );
}

#[test]
fn metas_resume_lifts_only_metas_stop() {
    let mut desk = Desk::with_a_due_hold();
    desk.machine.webhook(&wire::reply(&who(ASHA), desk.machine.now, "STOP"));
    desk.machine.webhook(&wire::preference(&who(ASHA), desk.machine.now + 1, "resume"));
    assert_eq!(desk.state("A"), (HoldState::Blocked, Some(HoldReason::Blocked(Block::OptedOut))));
    desk.machine.webhook(&wire::reply(&who(ASHA), desk.machine.now + 2, "start"));
    assert_eq!(desk.state("A"), (HoldState::Held, None));
}

#[test]
fn a_replay_under_rules_that_read_no_stop_word_revives_nothing() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.machine.webhook(&wire::reply(&who(ASHA), desk.machine.now, "STOP"));
    desk.machine = desk.machine.rebuilt(|input| match input {
        RecordInput::Fact(Fact::Policy(policy)) => {
            RecordInput::Fact(Fact::Policy(Box::new(Policy { stop_words: Vec::new(), ..*policy })))
        }
        other => other,
    });
    assert_eq!(desk.state("A"), (HoldState::Blocked, Some(HoldReason::Blocked(Block::OptedOut))));
}

#[test]
fn a_replay_under_a_longer_margin_frees_no_retry_that_was_sent() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.send();
    desk.machine = desk.machine.rebuilt(|input| match input {
        RecordInput::Fact(Fact::Policy(policy)) => {
            RecordInput::Fact(Fact::Policy(Box::new(Policy { margin_minutes: 600, ..*policy })))
        }
        other => other,
    });
    desk.wait(DAY);
    assert_eq!((desk.hold("A").state, desk.send().len()), (HoldState::Sent, 0));
}

#[test]
fn a_large_batch_sends_a_first_slice_and_stops_when_too_few_arrive() {
    let (mut desk, batch) = Desk::with_due_holds(260);
    let slice = desk.send();
    assert_eq!(slice.len(), 50);
    for (n, call) in slice.iter().enumerate() {
        desk.status(
            &format!("to-{}", call.to),
            &call.to.to_string(),
            if n < 7 { Ok("delivered") } else { Err(error_codes::CAPPED) },
        );
    }
    assert_eq!((desk.send().len(), desk.waits_for()), (0, Some(Wait::Braked)));
    desk.resume();
    assert_eq!(desk.send().len(), 210);
    assert_eq!(
        desk.machine.db.batch_progress(batch),
        BatchProgress { waiting: 0, in_flight: 210, delivered: 7, capped: 43, failed: 0 }
    );
}

#[test]
fn a_first_slice_that_hears_nothing_waits_only_so_long() {
    let (mut desk, _) = Desk::with_due_holds(260);
    assert_eq!((desk.send().len(), desk.send().len()), (50, 0));
    desk.wait(15);
    assert_eq!(desk.send().len(), 210);
}

#[test]
fn the_daily_limits_reserve_stays_free() {
    let (mut desk, _) = Desk::with_due_holds(60);
    desk.machine.webhook(&wire::envelope(
        "business_capability_update",
        desk.machine.now,
        json!({ "max_daily_conversations_per_business": "TIER_50" }),
    ));
    assert_eq!((desk.send().len(), desk.waits_for()), (45, Some(Wait::DailyLimit)));
}

#[test]
fn throttling_backs_off_longer_each_time_and_spends_nothing() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    let mut tried_at = Vec::new();
    for second in 0..16 {
        tried_at.extend(desk.dispatch(|_| CallResult::Refused { code: 130429 }).iter().map(|_| second));
        desk.wait(1);
    }
    assert_eq!((tried_at, desk.hold("A").retry_spent), (vec![0, 1, 3, 7, 15], false));
}

#[test]
fn after_an_outage_sending_waits_for_redeliveries_even_past_a_resume() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.machine.fact(Fact::Outage { since: desk.machine.now - HOUR });
    desk.resume();
    desk.wait(29 * MINUTE);
    assert_eq!((desk.send().len(), desk.waits_for()), (0, Some(Wait::Redeliveries)));
    desk.wait(MINUTE);
    assert_eq!(desk.send().len(), 1);
}

#[test]
fn a_retry_files_next_cap_closes_its_hold_and_opens_none() {
    let mut desk = Desk::new();
    desk.status("SM1", ASHA, Err(error_codes::CAPPED));
    assert_eq!(desk.machine.row(&desk.hold("SM1"), &ApprovalKind::File).err(), Some(Wait::NotDue.into()));
    desk.wait(DAY + HOUR);
    desk.approve(ApprovalKind::File);
    assert_eq!(desk.state("SM1"), (HoldState::Sent, Some(HoldReason::Exported)));
    desk.wait(HOUR);
    desk.status("SM2", ASHA, Err(error_codes::CAPPED));
    assert_eq!((desk.machine.holds().len(), desk.hold("SM1").state), (1, HoldState::CappedAgain));
}

#[test]
fn a_phone_with_a_flood_of_caps_keeps_one_hold_and_a_bounded_record() {
    let mut desk = Desk::new();
    for n in 0..450 {
        desk.wait(1);
        desk.cap(&format!("m{n}"), ASHA, "diwali");
    }
    let [(person, hold)] = &desk.machine.holds()[..] else { panic!("one hold") };
    assert_eq!((person.hold_id(hold).as_str(), hold.capped_at), ("m0", desk.machine.now));
    assert!(person.messages.len() <= 200);
}
