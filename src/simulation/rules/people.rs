//! One person's message never goes to another: changes of number, recycled numbers and shared ids.

use serde_json::json;

use crate::{
    domain::{
        apply::Receipt,
        records::{
            ApprovalKind, Block, BusinessSend, CallResult, ConsentSettled, ConsentVerdict, Fact, HoldReason,
            HoldState, ImportedFile, ImportedReport, ImportedRow, ReportRow, ReportedOutcome,
        },
        rules::identity,
        types::{DAY, HOUR, Time, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, RAVI, who},
        machine::operator,
        wire,
    },
    whatsapp::message_request,
};

const NEW_NUMBER: &str = "+919700000001";

/// Returns Meta's notice that someone had changed their number at this time.
fn notice_of_move(from: &str, to: &str, at: Time) -> String {
    let system = json!({ "type": "user_changed_number", "wa_id": to });
    wire::inbound(&who(from), at, json!({ "type": "system", "system": system }))
}

/// Asha is capped and moves. The next owner of her number is capped, and says STOP if `stops`.
fn with_a_recycled_number(notice_is_late: bool, stops: bool) -> Harness {
    let mut harness = Harness::new();
    harness.cap("hers", ASHA, "diwali");
    harness.wait(HOUR);
    let notice = notice_of_move(ASHA, NEW_NUMBER, harness.machine.now);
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

/// Asha is capped, says STOP and moves. Nothing is known of the next owner of her number.
fn with_a_stop_and_a_move() -> Harness {
    let mut harness = Harness::new();
    harness.cap("hers", ASHA, "diwali");
    harness.reply(ASHA, "STOP");
    harness.wait(HOUR);
    harness.machine.webhook(&notice_of_move(ASHA, NEW_NUMBER, harness.machine.now));
    harness.wait(HOUR);
    harness
}

fn settle(harness: &mut Harness, number: &str, verdict: ConsentVerdict) {
    let settled = ConsentSettled {
        by: operator(),
        people: who(number).into(),
        verdict,
        account: None,
        note: "asked".into(),
    };
    harness.machine.fact(Fact::ConsentSettled(settled));
}

#[test]
fn allowing_a_number_does_not_lift_its_former_owners_stop() {
    let mut harness = with_a_stop_and_a_move();
    settle(&mut harness, ASHA, ConsentVerdict::Allow);
    assert_eq!(harness.hold("hers").block, Some(Block::OptedOut));
    settle(&mut harness, NEW_NUMBER, ConsentVerdict::Allow);
    assert_eq!(harness.hold("hers").block, None);
}

#[test]
fn stopping_a_number_binds_a_next_owner_who_is_not_known_yet() {
    let mut harness = with_a_stop_and_a_move();
    settle(&mut harness, ASHA, ConsentVerdict::Stop);
    harness.cap("theirs", ASHA, "diwali");
    assert_eq!(harness.hold("theirs").block, Some(Block::OptedOut));
}

#[test]
fn a_row_with_no_time_is_left_out_when_its_number_has_changed_hands() {
    let mut harness = with_a_stop_and_a_move();
    let [recipient] = who(ASHA);
    let outcome = ReportedOutcome::Failed(Some(error_codes::CAPPED));
    let row = ReportRow {
        recipient,
        outcome,
        message_id: None,
        sent_at: None,
        at: None,
        template: None,
        data: [].into(),
    };
    let receipt = harness.machine.fact(Fact::Report(ImportedReport {
        file: ImportedFile { by: operator(), name: "report.csv".into(), import: None },
        words: Vec::new(),
        has_replies: false,
        send_seconds: 0,
        campaign: "diwali".into(),
        rows: vec![ImportedRow { row, send: None }],
        finished_at: None,
        failures_only: true,
        retry_of: None,
        account: None,
    }));
    assert!(matches!(receipt, Receipt::Taken { conflicts, .. } if conflicts == [0]));
    assert_eq!(harness.machine.holds().len(), 1);
}

#[test]
fn nobody_resumes_for_the_person_whose_number_they_moved_to() {
    for order in [[0, 1, 2], [1, 0, 2], [1, 2, 0]] {
        let mut harness = Harness::new();
        harness.cap("his", RAVI, "diwali");
        harness.reply(RAVI, "STOP");
        harness.wait(4 * HOUR);
        let now = harness.machine.now;
        let events = [
            notice_of_move(RAVI, NEW_NUMBER, now - 3 * HOUR),
            notice_of_move(ASHA, RAVI, now - 2 * HOUR),
            wire::reply(&who(RAVI), now - HOUR, "START"),
        ];
        for index in order {
            harness.machine.webhook(&events[index]);
        }
        assert_eq!(harness.hold("his").block, Some(Block::OptedOut), "{order:?}");
    }
}

#[test]
fn each_send_through_the_gateway_counts_although_a_relay_gives_all_one_id() {
    let mut harness = Harness::with_a_due_hold();
    for address in ["IN.7001", "IN.7002", RAVI, ASHA] {
        let send =
            message_request::read_registration(&wire::registration("queued", &who(address)[0], "diwali"))
                .unwrap();
        let sends = vec![BusinessSend { through_gateway: true, ..send }];
        harness.machine.fact(Fact::Sends { sends, file: None });
        assert_eq!(identity::person_at(&harness.machine.db, &who(address)[0]).unwrap().aliases, who(address));
    }
    assert!(harness.hold("A").awaits_copy);
}

#[test]
fn taking_the_former_owner_off_the_suppression_list_leaves_the_next_one_on_it() {
    let list = |harness: &mut Harness, number: &str, remove| {
        let people = who(number).to_vec();
        harness.machine.fact(Fact::Suppressed { by: operator(), people, remove, note: String::new() });
    };
    let mut harness = Harness::new();
    harness.cap("hers", ASHA, "diwali");
    let notice = notice_of_move(ASHA, NEW_NUMBER, harness.machine.now);
    harness.wait(HOUR);
    list(&mut harness, ASHA, false);
    harness.machine.webhook(&notice);
    list(&mut harness, NEW_NUMBER, true);
    harness.cap("theirs", ASHA, "diwali");
    assert_eq!(harness.state("hers"), (HoldState::Held, None));
    assert_eq!(harness.state("theirs").1, Some(HoldReason::Blocked(Block::Suppressed)));
}
