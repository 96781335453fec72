//! Whose stop it is, and the routes by which one arrives.

use serde_json::json;

use crate::{
    domain::{
        records::{Block, Brand, Fact, Policy},
        types::{Category, error_codes},
    },
    simulation::{
        cast::{SENDERS, SHOES, Sender, TEA, TEA_OUTLET},
        harness::{ASHA, Harness, who},
        wire,
    },
};

/// Starts with two brands, and one hold for each sender. A hold's id is its sender's number.
fn with_two_brands() -> Harness {
    let mut harness = Harness::new();
    let brands =
        vec![Brand { name: SHOES.brand.into(), waba_ids: vec![SHOES.waba.into()], ..Brand::default() }];
    harness.machine.fact(Fact::Policy(Box::new(Policy { brands, ..Policy::default() })));
    for sender in SENDERS {
        let mut item = wire::registration(sender.number, &who(ASHA)[0], sender.number);
        item["phone_number_id"] = sender.number.into();
        harness.machine.register(&item);
        let cap = wire::status("ID", &who(ASHA), harness.machine.now, Err(error_codes::CAPPED), "");
        harness.machine.webhook(&sender.own(&cap).replace("ID", sender.number));
    }
    harness
}

fn say(harness: &mut Harness, to: &Sender, text: &str) {
    harness.wait(60);
    harness.machine.webhook(&to.own(&wire::reply(&who(ASHA), harness.machine.now, text)));
}

fn opted_out(harness: &Harness) -> [bool; 3] {
    SENDERS.map(|sender| harness.hold(sender.number).block == Some(Block::OptedOut))
}

#[test]
fn a_stop_covers_its_brand_and_only_a_resume_to_the_same_account_lifts_it() {
    let mut harness = with_two_brands();
    say(&mut harness, &TEA, "Please stop sending these");
    assert_eq!(opted_out(&harness), [true, true, false]);
    say(&mut harness, &SHOES, "START");
    say(&mut harness, &TEA_OUTLET, "START");
    assert_eq!(opted_out(&harness), [true, true, false]);
    say(&mut harness, &TEA, "START");
    assert_eq!(opted_out(&harness), [false; 3]);
}

#[test]
fn a_stop_of_no_known_account_covers_every_brand() {
    let mut harness = with_two_brands();
    harness.machine.webhook(&wire::reply(&who(ASHA), harness.machine.now, "STOP").replace(wire::WABA, ""));
    assert_eq!(opted_out(&harness), [true; 3]);
}

#[test]
fn a_stop_is_heard_in_a_caption_and_in_an_edit() {
    let edited = json!({ "original_message_id": "wamid.1", "message": { "type": "text", "text": { "body": "STOP" } } });
    for message in [
        json!({ "type": "image", "image": { "id": "1", "caption": "STOP" } }),
        json!({ "type": "edit", "edit": edited }),
    ] {
        let mut harness = Harness::with_a_due_hold();
        harness.machine.webhook(&wire::inbound(&who(ASHA), harness.machine.now, message.clone()));
        assert_eq!(harness.hold("A").block, Some(Block::OptedOut), "{message}");
    }
}

#[test]
fn a_stop_is_heard_in_synced_history_unless_the_business_wrote_it() {
    let digits = ASHA.trim_start_matches('+');
    for (from, block) in [(digits, Some(Block::OptedOut)), ("15550001111", None)] {
        let mut harness = Harness::with_a_due_hold();
        let now = harness.machine.now;
        let message = json!({ "from": from, "id": "wamid.old", "timestamp": now.seconds().to_string(), "type": "text", "text": { "body": "STOP" } });
        let metadata = json!({ "display_phone_number": "15550001111", "phone_number_id": wire::NUMBER });
        let value = json!({ "metadata": metadata, "history": [{ "threads": [{ "id": digits, "messages": [message] }] }] });
        harness.machine.webhook(&wire::envelope("history", now, value));
        assert_eq!(harness.hold("A").block, block, "from {from}");
    }
}

#[test]
fn an_opt_out_word_that_is_learnt_late_applies_to_earlier_replies() {
    let mut harness = Harness::with_a_due_hold();
    harness.reply(ASHA, "Chai off");
    assert_eq!(harness.hold("A").block, None);
    let mut template = wire::template(wire::OFFER, Category::Marketing);
    template.content.footer = "Reply CHAI OFF to unsubscribe".into();
    harness.machine.fact(Fact::Listed {
        waba: wire::WABA.into(),
        templates: vec![template],
        gone: Vec::new(),
    });
    assert_eq!(harness.hold("A").block, Some(Block::OptedOut));
}
