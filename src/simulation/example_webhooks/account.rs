//! The examples of the account's restrictions, limits and errors.

use super::{body, time};
use crate::{
    domain::{
        db::tables::Accounts,
        records::{ApprovalKind, DailyLimit, Fact, Restriction, Wait},
        types::DAY,
    },
    simulation::{harness::Harness, machine::operator},
};

#[test]
fn a_warning_and_an_alert_are_shown_and_block_nothing() {
    let harness = Harness::having_heard(&[24, 39]);
    assert_eq!((harness.barred(), harness.account().warned_at), ([None, None], Some(time("18T09:00:00"))));
    assert!(harness.account().alerts[0].text.contains("postponed"));
}

#[test]
fn a_utility_rate_limit_lasts_until_its_recovery_and_a_replay_does_not_bring_it_back() {
    let mut harness = Harness::having_heard(&[25]);
    assert_eq!(harness.restrictions(), [(Restriction::UtilityRateLimit, Some(time("27T11:00:00")))]);
    harness.wait(10 * DAY);
    assert_eq!(harness.barred(), [None, Some(Wait::UtilityRestricted)]);
    harness.hear(&[26, 25]);
    assert_eq!((harness.barred(), Harness::having_heard(&[26, 25]).barred()), ([None, None], [None, None]));
}

#[test]
fn a_utility_suspension_is_lifted_only_by_its_own_event() {
    let mut harness = Harness::having_heard(&[27, 26]);
    assert_eq!(harness.restrictions(), [(Restriction::UtilitySuspension, Some(time("30T09:00:00")))]);
    harness.hear(&[28]);
    assert_eq!(harness.barred(), [None, None]);
}

#[test]
fn a_messaging_restriction_stops_everything_until_its_date_and_a_ban_until_reinstated() {
    let everything = [Some(Wait::AccountRestricted); 2];
    let mut harness = Harness::having_heard(&[29]);
    harness.wait(time("23T12:59:59") - harness.machine.now);
    assert_eq!(harness.barred(), everything);
    harness.wait(1);
    assert_eq!(harness.barred(), [None, None]);

    harness.hear(&[30]);
    harness.wait(5 * DAY);
    harness.machine.fact(Fact::Resumed { by: operator(), skip_wait: true, utility: true });
    assert_eq!(harness.barred(), everything);
    harness
        .machine
        .webhook(&body(30).replace("\"DISABLE\"", "\"REINSTATE\"").replace("1798102800", "1798102900"));
    assert_eq!(harness.barred(), [None, None]);
}

#[test]
fn limits_are_read_as_numbers_and_as_tiers() {
    assert_eq!(
        Harness::having_heard(&[37]).account().limit,
        Some(DailyLimit { at: time("20T09:00:00"), people: u64::MAX })
    );
    let accounts = Harness::having_heard(&[38]).machine.db.all::<Accounts>(&());
    assert_eq!(
        accounts.iter().map(|(_, account)| account.limit.unwrap().people).collect::<Vec<_>>(),
        [10_000, 10_000]
    );
}

#[test]
fn an_error_of_no_message_slows_the_number_and_holds_nothing() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.hear(&[41]);
    assert_eq!((harness.waits_for(), harness.machine.holds().len()), (Some(Wait::Throttled), 1));
}
