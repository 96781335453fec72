//! The rules that pace, delay and stop sending.

use serde_json::json;

use crate::{
    domain::{
        apply::Receipt,
        db::tables::Endings,
        records::{
            ApprovalKind, BatchProgress, Brand, CallResult, Fact, HoldReason, HoldState, Intent, Policy, Wait,
        },
        rules::daily_limit,
        types::{
            AttemptId, Category, DAY, HOUR, Key, MINUTE,
            error_codes::{self, Reaction},
        },
    },
    simulation::{
        harness::{ASHA, Harness, who},
        wire,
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
        let mut harness = Harness::with_a_due_hold();
        harness.approve(ApprovalKind::Retry);
        assert_eq!(
            harness.dispatch(|_| CallResult::Refused { code }).len(),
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
            (harness.hold("A").state, harness.hold("A").retry_spent),
            (expected, code == error_codes::CAPPED),
            "{code} in an answer"
        );

        let mut harness = Harness::with_a_due_hold();
        harness.approve(ApprovalKind::Retry);
        harness.send();
        harness.cap("B", "+919800000002", "diwali");
        harness.approve(ApprovalKind::Retry);
        harness.status(&format!("to-{ASHA}"), ASHA, Err(code));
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
        assert_eq!((harness.state("A"), harness.waits_for()), (failed, others_wait_for), "{code} by webhook");
    }
}

#[test]
fn a_fresh_listing_overrules_yesterdays_paused_error() {
    let mut harness = Harness::with_a_due_hold();
    harness.machine.register(&wire::registration("B", &who("+919800000002")[0], "diwali"));
    harness.machine.webhook(&wire::status(
        "B",
        &who("+919800000002"),
        harness.machine.now - DAY,
        Err(132015),
        "",
    ));
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.waits_for(), Some(Wait::TemplateUnavailable));
    let templates = vec![wire::template(wire::OFFER, Category::Marketing)];
    harness.machine.fact(Fact::Listed { waba: wire::WABA.into(), templates, gone: Vec::new() });
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn a_clock_jump_between_the_plan_and_the_last_check_releases_nothing() {
    let mut harness = Harness::with_a_due_hold();
    let batch = harness.approve(ApprovalKind::Retry);
    let intent = Intent {
        attempt: AttemptId([1; 8]),
        batch,
        hold: Key::of("A"),
        resend: false,
        planned_at: harness.machine.now,
    };
    harness.cap("B", ASHA, "cart");
    harness.machine.now = harness.machine.now + DAY + HOUR;
    assert_eq!(
        harness.machine.fact(Fact::Intents(vec![intent])),
        Receipt::Checked(vec![(intent.attempt, Err(Wait::NotDue.into()))])
    );
}

#[test]
fn a_large_batch_sends_a_first_slice_and_stops_when_too_few_arrive() {
    let (mut harness, batch) = Harness::with_due_holds(260);
    let slice = harness.send();
    assert_eq!(slice.len(), 50);
    for (n, call) in slice.iter().enumerate() {
        harness.status(
            &format!("to-{}", call.to),
            &call.to.to_string(),
            if n < 7 { Ok("delivered") } else { Err(error_codes::CAPPED) },
        );
    }
    assert_eq!((harness.send().len(), harness.waits_for()), (0, Some(Wait::Braked)));
    harness.resume();
    assert_eq!(harness.send().len(), 210);
    assert_eq!(
        harness.machine.db.batch_progress(batch),
        BatchProgress { waiting: 0, in_flight: 210, delivered: 7, capped: 43, failed: 0 }
    );
}

#[test]
fn a_first_slice_that_hears_nothing_waits_only_so_long() {
    let (mut harness, _) = Harness::with_due_holds(260);
    assert_eq!((harness.send().len(), harness.send().len()), (50, 0));
    harness.wait(15);
    assert_eq!(harness.send().len(), 210);
}

#[test]
fn the_daily_limits_reserve_stays_free() {
    let (mut harness, _) = Harness::with_due_holds(60);
    harness.machine.webhook(&wire::envelope(
        "business_capability_update",
        harness.machine.now,
        json!({ "max_daily_conversations_per_business": "TIER_50" }),
    ));
    assert_eq!((harness.send().len(), harness.waits_for()), (45, Some(Wait::DailyLimit)));
}

#[test]
fn throttling_backs_off_longer_each_time_and_spends_nothing() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    let mut tried_at = Vec::new();
    for second in 0..16 {
        let calls = harness.dispatch(|_| CallResult::Refused { code: 130429 });
        tried_at.extend(vec![second; calls.len()]);
        harness.wait(1);
    }
    assert_eq!((tried_at, harness.hold("A").retry_spent), (vec![0, 1, 3, 7, 15], false));
}

#[test]
fn after_an_outage_sending_waits_for_redeliveries_even_past_a_resume() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.machine.fact(Fact::Outage { since: harness.machine.now - HOUR });
    harness.resume();
    harness.wait(29 * MINUTE);
    assert_eq!((harness.send().len(), harness.waits_for()), (0, Some(Wait::Redeliveries)));
    harness.wait(MINUTE);
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn nothing_leaves_while_webhooks_are_refused_and_the_wait_runs_from_the_first_that_is_taken() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.machine.fact(Fact::FeedDown { since: harness.machine.now });
    harness.wait(2 * HOUR);
    assert_eq!((harness.send().len(), harness.waits_for()), (0, Some(Wait::FeedDown)));
    harness.reply("+919800000009", "hello");
    assert_eq!((harness.send().len(), harness.waits_for()), (0, Some(Wait::Redeliveries)));
    harness.wait(30 * MINUTE);
    assert_eq!(harness.send().len(), 1);
}

#[test]
fn a_message_with_no_outcome_ends_as_unknown_when_its_offer_does() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.send();
    let endings = |harness: &Harness| {
        harness.machine.db.all::<Endings>(&()).iter().map(|(_, it)| it.is_unknown).collect::<Vec<_>>()
    };
    for _ in 0..2 {
        harness.wait(3 * DAY);
        harness.send();
        assert_eq!((harness.state("A").0, endings(&harness)), (HoldState::Sent, vec![true]));
    }
    harness.status(&format!("to-{ASHA}"), ASHA, Ok("delivered"));
    assert_eq!(endings(&harness), [true, false]);
}

#[test]
fn a_person_who_is_written_to_daily_counts_once_against_the_limit() {
    let mut harness = Harness::new();
    for (day, gap) in [DAY - HOUR, DAY + MINUTE, DAY].into_iter().cycle().take(12).enumerate() {
        harness.wait(gap);
        harness.status(&format!("daily-{day}"), ASHA, Ok("delivered"));
        assert_eq!(
            daily_limit::reached_last_24h(&harness.machine.db, None, harness.machine.now),
            1,
            "day {day}"
        );
    }
}

/// Returns how many calls are made in 70 s for one approved row, if each is refused with this code.
fn calls_while_refused(code: u32, what: ApprovalKind) -> usize {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(what);
    let mut calls = 0;
    for _ in 0..70 {
        calls += harness.dispatch(|_| CallResult::Refused { code }).len();
        harness.wait(1);
    }
    calls
}

#[test]
fn no_refusal_of_any_kind_of_attempt_is_repeated_without_a_growing_wait() {
    let known = (0..200_000).filter(|code| !(201..299).contains(code) && error_codes::known(*code).is_some());
    for code in known.chain([999_999, error_codes::UNSPECIFIED]) {
        for what in [ApprovalKind::Retry, wire::resend()] {
            let calls = calls_while_refused(code, what.clone());
            // Waits of 1, 2, 4 … 32 s leave room for seven calls.
            assert!((1..=7).contains(&calls), "{calls} calls for {what:?} refused with {code}");
        }
    }
}

#[test]
fn only_the_sending_numbers_own_account_sets_its_daily_limit() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    let limit = |waba: &str| {
        let change = json!({"field": "business_capability_update", "value": {"max_daily_conversations_per_business": 0}});
        json!({"entry": [{"id": waba, "changes": [change]}]}).to_string()
    };
    harness.machine.webhook(&limit("0"));
    assert_eq!(harness.waits_for(), None);
    harness.machine.webhook(&limit(wire::WABA));
    assert_eq!(harness.waits_for(), Some(Wait::DailyLimit));
}

#[test]
fn downtime_halts_only_a_brand_whose_provider_does_not_redeliver() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    for (waba, waits_for) in [("other", None), (wire::WABA, Some(Wait::Halted))] {
        let brand = Brand {
            name: "shop".into(),
            waba_ids: vec![waba.into()],
            loses_webhooks: true,
            ..Brand::default()
        };
        let policy = Policy { brands: vec![brand], ..(*harness.machine.db.policy()).clone() };
        harness.machine.fact(Fact::Policy(Box::new(policy)));
        harness.machine.fact(Fact::MissedWebhooks { since: harness.machine.now - MINUTE });
        assert_eq!(harness.waits_for(), waits_for);
    }
}
