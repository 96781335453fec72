//! The examples of what people write and choose.

use super::{message_id, phone, time};
use crate::{
    domain::{
        records::{ApprovalKind, Block, HoldReason, HoldState},
        types::{Address, DAY, HOUR, Key},
    },
    simulation::{
        harness::{Harness, who},
        wire,
    },
};

#[test]
fn a_reply_opens_the_window_and_leaves_the_wait_alone() {
    let mut harness = Harness::having_heard(&[2]);
    let before = harness.only_hold();
    harness.hear(&[16]);
    assert_eq!((harness.window_until(&phone(101)), harness.only_hold()), (Some(time("21T11:00:00")), before));
    assert_eq!(&*harness.person(&phone(101)).replies[0].text, "नमस्ते, is the 1/2 kg pack in stock?");
}

#[test]
fn a_stop_button_opens_the_window_and_opts_out_by_the_businesss_own_words() {
    let harness = Harness::having_heard(&[17]);
    let consent = harness.person(&phone(102)).consent;
    assert!(
        harness.window_until(&phone(102)).is_some()
            && consent.stops().typed.is_some()
            && consent.stops().at_meta.is_none()
    );
}

#[test]
fn a_reaction_is_engagement_but_opens_no_window_and_nor_does_an_echo() {
    let harness = Harness::having_heard(&[6, 20, 40]);
    let replies = harness.person(&phone(103)).replies;
    assert_eq!(
        (replies.len(), replies[0].answers, harness.window_until(&phone(103))),
        (1, Some(Key::of(&message_id(6))), None)
    );
}

#[test]
fn a_changed_number_voids_the_approval_and_carries_the_hold_and_an_opt_out_across() {
    let (mut harness, id) = Harness::holding(12, &phone(106));
    harness.approve(ApprovalKind::Retry);
    harness.hear(&[21]);
    harness.wait(DAY + HOUR);
    assert_eq!(
        (harness.send().len(), harness.state(&id), harness.window_until(&phone(206))),
        (0, (HoldState::Held, None), None)
    );
    harness.approve(ApprovalKind::Retry);
    assert_eq!(harness.send().into_iter().map(|call| call.to).collect::<Vec<Address>>(), who(&phone(206)));
    harness.machine.webhook(&wire::reply(&who(&phone(106)), time("20T10:00:00"), "stop"));
    assert!(harness.person(&phone(206)).consent.opted_out());
}

#[test]
fn a_later_resume_wins_in_either_order_but_revives_no_approval() {
    let (mut harness, id) = Harness::holding(2, &phone(101));
    let retry_at = harness.hold(&id).retry_at;
    harness.approve(ApprovalKind::Retry);
    harness.hear(&[22]);
    assert_eq!(harness.state(&id), (HoldState::Blocked, Some(HoldReason::Blocked(Block::OptedOut))));
    harness.hear(&[23]);
    assert_eq!((harness.state(&id), harness.hold(&id).retry_at), ((HoldState::Held, None), retry_at));
    assert!(!Harness::having_heard(&[23, 22]).person(&phone(101)).consent.opted_out());
}
