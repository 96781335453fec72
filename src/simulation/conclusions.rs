//! What follows from each example webhook in `tests/data/webhooks`, by the number in its name.

use std::fs;

use super::{
    desk::{ASHA, Desk, who},
    wire,
};
use crate::{
    category::{self, Verdict},
    domain::{
        apply::Receipt,
        db::tables::{Accounts, People},
        records::{
            Account, ApprovalKind, AttemptKind, Billing, Block, CallAnswer, CallResult, DailyLimit,
            EventBody, Fact, Hold, HoldReason, HoldState, Person, Quality, Restriction, Template,
            TemplateRef, Wait,
        },
        rules::{identity, send_checks, stop_replies},
        types::{Address, CampaignId, Category, DAY, HOUR, Key, MINUTE, Time, WabaId},
    },
    protocol::templates::checkable,
    whatsapp::webhook,
};

fn body(number: u8) -> String {
    let mut files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/webhooks"))
        .unwrap()
        .map(Result::unwrap);
    fs::read_to_string(
        files
            .find(|file| file.file_name().to_string_lossy().starts_with(&format!("{number:02}_")))
            .unwrap()
            .path(),
    )
    .unwrap()
}

fn message_id(number: u8) -> String {
    let EventBody::Status(status) = webhook::read(&body(number)).remove(0).event.body else {
        panic!("{number} is not a status")
    };
    status.message_id
}

fn time(text: &str) -> Time {
    format!("2026-12-{text}Z").parse().unwrap()
}

/// `+919000000` and three digits.
fn phone(last: u16) -> String {
    format!("+919000000{last}")
}

impl Desk {
    fn hear(&mut self, numbers: &[u8]) -> Receipt {
        numbers.iter().map(|number| self.machine.webhook(&body(*number))).last().unwrap()
    }

    fn having_heard(numbers: &[u8]) -> Self {
        let mut desk = Self::new();
        desk.hear(numbers);
        desk
    }

    /// The cap in this example, with its send registered.
    fn holding(number: u8, to: &str) -> (Self, String) {
        let mut desk = Self::having_heard(&[number]);
        desk.machine.register(&wire::registration(&message_id(number), &who(to)[0], "winter_tea"));
        (desk, message_id(number))
    }

    fn person(&self, address: &str) -> Person {
        identity::person_at(&self.machine.db, &who(address)[0]).unwrap()
    }

    fn only_hold(&self) -> Hold {
        let [(_, hold)] = &self.machine.holds()[..] else { panic!("not exactly one hold") };
        hold.clone()
    }

    fn window_until(&self, address: &str) -> Option<Time> {
        self.person(address).open_window(None, self.machine.now).map(|(until, _)| until)
    }

    fn account(&self) -> Account {
        self.machine.db.get::<Accounts>(&WabaId::of(wire::WABA)).unwrap()
    }

    fn restrictions(&self) -> Vec<(Restriction, Option<Time>)> {
        self.account().restrictions(self.machine.now).collect()
    }

    /// Why retries, and why re-sends, are ruled out.
    fn barred(&self) -> [Option<Wait>; 2] {
        [AttemptKind::Retry, AttemptKind::Resend]
            .map(|kind| send_checks::restriction(&self.machine.db, None, kind, self.machine.now))
    }

    fn template(&self, name: &str) -> Template {
        self.machine.db.template(TemplateRef::of(name, wire::LANGUAGE), None).unwrap()
    }
}

#[test]
fn a_sent_status_links_phone_and_bsuid_and_is_not_yet_delivered() {
    let person = Desk::having_heard(&[1]).person("IN.70000000000000000101");
    assert_eq!((person.address(), person.messages[0].delivered_at), (Some(&who(&phone(101))[0]), None));
}

#[test]
fn a_cap_is_held_from_its_own_time_and_repeats_change_nothing() {
    let mut desk = Desk::having_heard(&[2]);
    let hold = desk.only_hold();
    assert_eq!(
        (hold.retry_at, hold.campaign),
        (time("21T09:00:04") + 15 * MINUTE, CampaignId::of("winter_tea"))
    );
    desk.wait(HOUR);
    assert_eq!(desk.hear(&[1, 2]), Receipt::Events { new: 0 });
    assert_eq!(desk.only_hold(), hold);
}

#[test]
fn a_capped_retry_closes_its_hold_opens_none_and_restarts_the_wait() {
    for status_comes_first in [false, true] {
        let (mut desk, _) = Desk::holding(2, &phone(101));
        desk.wait(DAY + HOUR);
        desk.approve(ApprovalKind::Retry);
        let calls = desk.dispatch(|_| {
            if status_comes_first {
                CallResult::Lost { why: String::new() }
            } else {
                CallResult::Accepted { message_id: message_id(3), paced: false }
            }
        });
        desk.hear(&[3]);
        if status_comes_first {
            desk.machine.fact(Fact::Answers(vec![CallAnswer {
                attempt: calls[0].attempt,
                result: CallResult::Accepted { message_id: message_id(3), paced: false },
            }]));
        }
        assert_eq!(
            (desk.only_hold().state, desk.person(&phone(101)).last_cap),
            (HoldState::CappedAgain, Some(time("21T11:00:00")))
        );
    }
}

#[test]
fn a_delivery_wins_over_a_cap_in_either_order_and_is_billed_as_marketing() {
    for order in [[4, 5], [5, 4]] {
        let desk = Desk::having_heard(&order);
        assert_eq!(desk.only_hold().state, HoldState::Delivered);
        assert_eq!(
            desk.person(&phone(102)).messages[0].billing,
            Some(Billing { free: false, category: Category::Marketing, lite: true })
        );
    }
}

#[test]
fn a_read_alone_is_a_delivery() {
    let message = Desk::having_heard(&[6]).person(&phone(103)).messages.remove(0);
    assert_eq!(
        (message.delivered_at, message.read_at),
        (Some(time("20T09:00:07")), Some(time("20T09:00:07")))
    );
    assert_eq!(message.billing.unwrap().category, Category::Utility);
}

#[test]
fn a_us_number_is_blocked_and_a_canadian_one_is_held() {
    let (desk, id) = Desk::holding(7, "+12025550143");
    assert_eq!(desk.state(&id), (HoldState::Blocked, Some(HoldReason::Blocked(Block::UsNumber))));
    let (desk, id) = Desk::holding(8, "+14165550178");
    assert_eq!(desk.state(&id), (HoldState::Held, None));
}

#[test]
fn a_person_with_no_phone_is_held_and_retried_by_bsuid() {
    let bsuid = "IN.70000000000000009909";
    let (mut desk, _) = Desk::holding(9, bsuid);
    desk.hear(&[18]);
    assert_eq!(
        (desk.person(bsuid).country().code(), desk.window_until(bsuid)),
        ("IN", Some(time("21T14:00:00")))
    );
    desk.wait(DAY + HOUR);
    desk.approve(ApprovalKind::Retry);
    assert_eq!(crate::whatsapp::send::body(&desk.send()[0])["recipient"], bsuid);
}

#[test]
fn an_opt_out_code_opts_out_and_holds_nothing() {
    let desk = Desk::having_heard(&[10]);
    assert!(desk.person(&phone(104)).consent.opted_out() && desk.machine.holds().is_empty());
}

#[test]
fn the_miscategorisation_code_stops_resends_with_no_known_end() {
    let mut desk = Desk::having_heard(&[11]);
    desk.wait(20 * DAY);
    assert_eq!((desk.barred(), desk.machine.holds().len()), ([None, Some(Wait::UtilityRestricted)], 0));
}

#[test]
fn loose_types_are_read_like_strict_ones() {
    let hold = Desk::having_heard(&[12]).only_hold();
    assert_eq!((hold.recipient.unwrap().to_string(), hold.capped_at), (phone(106), time("20T09:00:08")));
}

#[test]
fn a_group_is_nobody() {
    let mut desk = Desk::new();
    assert_eq!(desk.hear(&[13]), Receipt::Events { new: 1 });
    assert!(desk.machine.db.all::<People>(&()).is_empty());
}

#[test]
fn a_free_entry_point_is_free_and_only_the_persons_own_message_opens_the_window() {
    let mut desk = Desk::having_heard(&[14]);
    assert!(desk.person(&phone(105)).messages[0].billing.unwrap().free);
    assert_eq!(desk.window_until(&phone(105)), None);
    desk.hear(&[19]);
    assert_eq!(desk.window_until(&phone(105)), Some(time("21T09:09:00")));
}

#[test]
fn a_batch_over_two_accounts_gives_exactly_two_holds() {
    let mut desk = Desk::new();
    assert_eq!(desk.hear(&[15]), Receipt::Events { new: 5 });
    assert_eq!(desk.machine.holds().len(), 2);
    assert_eq!(
        [phone(107).as_str(), "+55 31 99000-0110", &phone(109)]
            .map(|address| desk.person(address).holds.len()),
        [1, 1, 0]
    );
    assert_eq!(stop_replies::block(&desk.person(&phone(108)).consent), Some(Block::Undeliverable));
}

#[test]
fn a_reply_opens_the_window_and_leaves_the_wait_alone() {
    let mut desk = Desk::having_heard(&[2]);
    let before = desk.only_hold();
    desk.hear(&[16]);
    assert_eq!((desk.window_until(&phone(101)), desk.only_hold()), (Some(time("21T11:00:00")), before));
    assert_eq!(&*desk.person(&phone(101)).replies[0].text, "नमस्ते, is the 1/2 kg pack in stock?");
}

#[test]
fn a_stop_button_opens_the_window_and_opts_out_by_the_businesss_own_words() {
    let desk = Desk::having_heard(&[17]);
    let consent = desk.person(&phone(102)).consent;
    assert!(
        desk.window_until(&phone(102)).is_some()
            && consent.said_stop.is_on()
            && !consent.stopped_at_meta.is_on()
    );
}

#[test]
fn a_reaction_is_engagement_but_opens_no_window_and_nor_does_an_echo() {
    let desk = Desk::having_heard(&[6, 20, 40]);
    let replies = desk.person(&phone(103)).replies;
    assert_eq!(
        (replies.len(), replies[0].answers, desk.window_until(&phone(103))),
        (1, Some(Key::of(&message_id(6))), None)
    );
}

#[test]
fn a_changed_number_voids_the_approval_and_carries_the_hold_and_an_opt_out_across() {
    let (mut desk, id) = Desk::holding(12, &phone(106));
    desk.approve(ApprovalKind::Retry);
    desk.hear(&[21]);
    desk.wait(DAY + HOUR);
    assert_eq!(
        (desk.send().len(), desk.state(&id), desk.window_until(&phone(206))),
        (0, (HoldState::Held, None), None)
    );
    desk.approve(ApprovalKind::Retry);
    assert_eq!(desk.send().into_iter().map(|call| call.to).collect::<Vec<Address>>(), who(&phone(206)));
    desk.machine.webhook(&wire::reply(&who(&phone(106)), time("20T10:00:00"), "stop"));
    assert!(desk.person(&phone(206)).consent.opted_out());
}

#[test]
fn a_later_resume_wins_in_either_order_but_revives_no_approval() {
    let (mut desk, id) = Desk::holding(2, &phone(101));
    let retry_at = desk.hold(&id).retry_at;
    desk.approve(ApprovalKind::Retry);
    desk.hear(&[22]);
    assert_eq!(desk.state(&id), (HoldState::Blocked, Some(HoldReason::Blocked(Block::OptedOut))));
    desk.hear(&[23]);
    assert_eq!((desk.state(&id), desk.hold(&id).retry_at), ((HoldState::Held, None), retry_at));
    assert!(!Desk::having_heard(&[23, 22]).person(&phone(101)).consent.opted_out());
}

#[test]
fn a_warning_and_an_alert_are_shown_and_block_nothing() {
    let desk = Desk::having_heard(&[24, 39]);
    assert_eq!((desk.barred(), desk.account().warned_at), ([None, None], Some(time("18T09:00:00"))));
    assert!(desk.account().alerts[0].text.contains("postponed"));
}

#[test]
fn a_utility_rate_limit_lasts_until_its_recovery_and_a_replay_does_not_bring_it_back() {
    let mut desk = Desk::having_heard(&[25]);
    assert_eq!(desk.restrictions(), [(Restriction::UtilityRateLimit, Some(time("27T11:00:00")))]);
    desk.wait(10 * DAY);
    assert_eq!(desk.barred(), [None, Some(Wait::UtilityRestricted)]);
    desk.hear(&[26, 25]);
    assert_eq!((desk.barred(), Desk::having_heard(&[26, 25]).barred()), ([None, None], [None, None]));
}

#[test]
fn a_utility_suspension_is_lifted_only_by_its_own_event() {
    let mut desk = Desk::having_heard(&[27, 26]);
    assert_eq!(desk.restrictions(), [(Restriction::UtilitySuspension, Some(time("30T09:00:00")))]);
    desk.hear(&[28]);
    assert_eq!(desk.barred(), [None, None]);
}

#[test]
fn a_messaging_restriction_stops_everything_until_its_date_and_a_ban_until_reinstated() {
    let everything = [Some(Wait::AccountRestricted); 2];
    let mut desk = Desk::having_heard(&[29]);
    desk.wait(time("23T12:59:59") - desk.machine.now);
    assert_eq!(desk.barred(), everything);
    desk.wait(1);
    assert_eq!(desk.barred(), [None, None]);

    desk.hear(&[30]);
    desk.wait(5 * DAY);
    desk.machine.fact(Fact::Resumed { by: super::machine::operator(), skip_wait: true, utility: true });
    assert_eq!(desk.barred(), everything);
    desk.machine
        .webhook(&body(30).replace("\"DISABLE\"", "\"REINSTATE\"").replace("1798102800", "1798102900"));
    assert_eq!(desk.barred(), [None, None]);
}

#[test]
fn a_notice_a_change_of_category_and_an_edit_each_void_a_resend() {
    for (number, now, refused) in
        [(31, Category::Utility, true), (32, Category::Marketing, true), (36, Category::Utility, false)]
    {
        let mut desk = Desk::with_a_due_hold();
        desk.approve(wire::resend());
        desk.hear(&[number]);
        let template = desk.template(wire::UTILITY);
        assert_eq!(
            (
                template.category,
                template.status.to_string().as_str(),
                send_checks::utility_refusal(&template).is_some()
            ),
            (now, "APPROVED", refused),
            "{number}"
        );
        assert_eq!((desk.send().len(), desk.state("A")), (0, (HoldState::Held, None)), "{number}");
    }
    let edited = Desk::having_heard(&[36]).template(wire::UTILITY);
    assert_eq!(category::judge(&checkable(&edited.content)).verdict, Verdict::Marketing);
}

#[test]
fn a_template_approved_as_marketing_is_no_use_under_either_spelling_of_its_language() {
    assert!(
        send_checks::utility_refusal(&Desk::having_heard(&[33]).template("plan_renewal_note"))
            .unwrap()
            .contains("MARKETING")
    );
}

#[test]
fn retries_of_a_paused_template_wait_unspent_and_red_quality_is_known() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.hear(&[35, 34]);
    assert_eq!((desk.send().len(), desk.waits_for()), (0, Some(Wait::TemplateUnavailable)));
    assert_eq!(desk.template(wire::OFFER).quality, Some(Quality::Red));
    desk.machine.webhook(&wire::template_event(
        "message_template_status_update",
        wire::OFFER,
        desk.machine.now,
        serde_json::json!({ "event": "REINSTATED" }),
    ));
    assert_eq!(desk.send()[0].to.to_string(), ASHA);
}

#[test]
fn limits_are_read_as_numbers_and_as_tiers() {
    assert_eq!(
        Desk::having_heard(&[37]).account().limit,
        Some(DailyLimit { at: time("20T09:00:00"), people: u64::MAX })
    );
    let accounts = Desk::having_heard(&[38]).machine.db.all::<Accounts>(&());
    assert_eq!(
        accounts.iter().map(|(_, account)| account.limit.unwrap().people).collect::<Vec<_>>(),
        [10_000, 10_000]
    );
}

#[test]
fn an_error_of_no_message_slows_the_number_and_holds_nothing() {
    let mut desk = Desk::with_a_due_hold();
    desk.approve(ApprovalKind::Retry);
    desk.hear(&[41]);
    assert_eq!((desk.waits_for(), desk.machine.holds().len()), (Some(Wait::Throttled), 1));
}
