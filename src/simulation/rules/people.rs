//! One person's message never goes to another: changes of number, recycled numbers and shared ids.

use serde_json::json;

use crate::{
    domain::{
        records::{ApprovalKind, Block, CallResult, HoldReason, HoldState},
        rules::identity,
        types::{DAY, HOUR, Time, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, RAVI, who},
        wire,
    },
};

const NEW_NUMBER: &str = "+919700000001";

/// Returns Meta's notice that Asha had moved to her new number at this time.
fn ashas_move(at: Time) -> String {
    let system = json!({ "type": "user_changed_number", "wa_id": NEW_NUMBER });
    wire::inbound(&who(ASHA), at, json!({ "type": "system", "system": system }))
}

/// Asha is capped and moves. The next owner of her number is capped, and says STOP if `stops`.
fn with_a_recycled_number(notice_is_late: bool, stops: bool) -> Harness {
    let mut harness = Harness::new();
    harness.cap("hers", ASHA, "diwali");
    harness.wait(HOUR);
    let notice = ashas_move(harness.machine.now);
    if !notice_is_late {
        harness.machine.webhook(&notice);
    }
    harness.wait(HOUR);
    harness.cap("theirs", ASHA, "diwali");
    if stops {
        harness.reply(ASHA, "STOP");
    }
    harness.machine.webhook(&notice);
    harness
}

#[test]
fn a_move_redirects_only_what_was_sent_before_it() {
    for notice_is_late in [false, true] {
        let harness = with_a_recycled_number(notice_is_late, false);
        let destinations = ["hers", "theirs"].map(|id| harness.hold(id).to.unwrap().to_string());
        assert_eq!(destinations, [NEW_NUMBER, ASHA], "late notice: {notice_is_late}");
    }
}

#[test]
fn the_next_owners_stop_is_their_own() {
    for notice_is_late in [false, true] {
        let harness = with_a_recycled_number(notice_is_late, true);
        assert_eq!(harness.state("hers"), (HoldState::Held, None));
        assert_eq!(harness.state("theirs").1, Some(HoldReason::Blocked(Block::OptedOut)));
    }
}

#[test]
fn an_id_that_two_phones_share_makes_two_holds() {
    let mut harness = Harness::new();
    harness.status("1", ASHA, Err(error_codes::CAPPED));
    harness.status("1", RAVI, Err(error_codes::CAPPED));
    let mut people: Vec<_> = harness.machine.holds().into_iter().map(|(person, _)| person.aliases).collect();
    people.sort();
    assert_eq!(people, [who(ASHA), who(RAVI)]);
}

#[test]
fn a_relays_fixed_answer_makes_nobody_one_person() {
    let addresses = [ASHA, RAVI, "IN.7001", "IN.7002"];
    let mut harness = Harness::new();
    for address in addresses {
        harness.cap(address, address, "diwali");
    }
    harness.wait(DAY + HOUR);
    harness.approve(ApprovalKind::Retry);
    let sent = harness.dispatch(|_| CallResult::Accepted { message_id: "queued".into(), paced: false });
    assert_eq!(sent.len(), addresses.len());
    for address in addresses.map(who) {
        assert_eq!(identity::person_at(&harness.machine.db, &address[0]).unwrap().aliases, address);
    }
}
