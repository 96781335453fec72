//! The examples of messages' statuses.

use super::{message_id, phone, time};
use crate::{
    domain::{
        apply::Receipt,
        db::tables::People,
        records::{ApprovalKind, Billing, Block, CallAnswer, CallResult, Fact, HoldReason, HoldState, Wait},
        types::{CampaignId, Category, DAY, HOUR, MINUTE},
    },
    simulation::harness::{Harness, who},
    whatsapp::message_request,
};

#[test]
fn a_sent_status_links_phone_and_bsuid_and_is_not_yet_delivered() {
    let person = Harness::having_heard(&[1]).person("IN.70000000000000000101");
    assert_eq!((person.address(), person.messages[0].delivered_at), (Some(&who(&phone(101))[0]), None));
}

#[test]
fn a_cap_is_held_from_its_own_time_and_repeats_change_nothing() {
    let mut harness = Harness::having_heard(&[2]);
    let hold = harness.only_hold();
    assert_eq!(
        (hold.retry_at, hold.campaign),
        (time("21T09:00:04") + 15 * MINUTE, CampaignId::of("winter_tea"))
    );
    harness.wait(HOUR);
    assert_eq!(harness.hear(&[1, 2]), Receipt::Events { new: 0 });
    assert_eq!(harness.only_hold(), hold);
}

#[test]
fn a_capped_retry_closes_its_hold_opens_none_and_restarts_the_wait() {
    for status_comes_first in [false, true] {
        let (mut harness, _) = Harness::holding(2, &phone(101));
        harness.wait(DAY + HOUR);
        harness.approve(ApprovalKind::Retry);
        let calls = harness.dispatch(|_| {
            if status_comes_first {
                CallResult::Lost { why: String::new() }
            } else {
                CallResult::Accepted { message_id: message_id(3), paced: false }
            }
        });
        harness.hear(&[3]);
        if status_comes_first {
            harness.machine.fact(Fact::Answers(vec![CallAnswer {
                evidence: None,
                attempt: calls[0].attempt,
                result: CallResult::Accepted { message_id: message_id(3), paced: false },
            }]));
        }
        assert_eq!(
            (harness.only_hold().state, harness.person(&phone(101)).last_cap),
            (HoldState::CappedAgain, Some(time("21T11:00:00")))
        );
    }
}

#[test]
fn a_delivery_wins_over_a_cap_in_either_order_and_is_billed_as_marketing() {
    for order in [[4, 5], [5, 4]] {
        let harness = Harness::having_heard(&order);
        assert_eq!(harness.only_hold().state, HoldState::Delivered);
        assert_eq!(
            harness.person(&phone(102)).messages[0].billing,
            Some(Billing { free: false, category: Category::Marketing, lite: true, cost: None })
        );
    }
}

#[test]
fn a_read_alone_is_a_delivery() {
    let message = Harness::having_heard(&[6]).person(&phone(103)).messages.remove(0);
    assert_eq!(
        (message.delivered_at, message.read_at),
        (Some(time("20T09:00:07")), Some(time("20T09:00:07")))
    );
    assert_eq!(message.billing.unwrap().category, Category::Utility);
}

#[test]
fn a_us_number_is_blocked_and_a_canadian_one_is_held() {
    let (harness, id) = Harness::holding(7, "+12025550143");
    assert_eq!(harness.state(&id), (HoldState::Blocked, Some(HoldReason::Blocked(Block::UsNumber))));
    let (harness, id) = Harness::holding(8, "+14165550178");
    assert_eq!(harness.state(&id), (HoldState::Held, None));
}

#[test]
fn a_person_with_no_phone_is_held_and_retried_by_bsuid() {
    let bsuid = "IN.70000000000000009909";
    let (mut harness, _) = Harness::holding(9, bsuid);
    harness.hear(&[18]);
    assert_eq!(
        (harness.person(bsuid).country().code(), harness.window_until(bsuid)),
        ("IN", Some(time("21T14:00:00")))
    );
    harness.wait(DAY + HOUR);
    harness.approve(ApprovalKind::Retry);
    assert_eq!(message_request::body(&harness.send()[0])["recipient"], bsuid);
}

#[test]
fn an_opt_out_code_opts_out_and_holds_nothing() {
    let harness = Harness::having_heard(&[10]);
    assert!(harness.person(&phone(104)).consent.opted_out() && harness.machine.holds().is_empty());
}

#[test]
fn the_miscategorisation_code_stops_resends_with_no_known_end() {
    let mut harness = Harness::having_heard(&[11]);
    harness.wait(20 * DAY);
    assert_eq!((harness.barred(), harness.machine.holds().len()), ([None, Some(Wait::UtilityRestricted)], 0));
}

#[test]
fn loose_types_are_read_like_strict_ones() {
    let hold = Harness::having_heard(&[12]).only_hold();
    assert_eq!((hold.recipient.unwrap().to_string(), hold.capped_at), (phone(106), time("20T09:00:08")));
}

#[test]
fn a_group_is_nobody() {
    let mut harness = Harness::new();
    assert_eq!(harness.hear(&[13]), Receipt::Events { new: 1 });
    assert!(harness.machine.db.all::<People>(&()).is_empty());
}

#[test]
fn a_free_entry_point_is_free_and_only_the_persons_own_message_opens_the_window() {
    let mut harness = Harness::having_heard(&[14]);
    assert!(harness.person(&phone(105)).messages[0].billing.unwrap().free);
    assert_eq!(harness.window_until(&phone(105)), None);
    harness.hear(&[19]);
    assert_eq!(harness.window_until(&phone(105)), Some(time("21T09:09:00")));
}

#[test]
fn a_batch_over_two_accounts_gives_exactly_two_holds() {
    let mut harness = Harness::new();
    assert_eq!(harness.hear(&[15]), Receipt::Events { new: 5 });
    assert_eq!(harness.machine.holds().len(), 2);
    assert_eq!(
        [phone(107).as_str(), "+55 31 99000-0110", &phone(109)]
            .map(|address| harness.person(address).holds.len()),
        [1, 1, 0]
    );
    let consent = harness.person(&phone(108)).consent;
    assert_eq!(consent.block(consent.stops()), Some(Block::Undeliverable));
}
