//! A day in the life of a small business.

use std::collections::BTreeMap;

use crate::{
    category,
    domain::{
        records::{Block, Content, HoldReason, HoldState, Template, Wait},
        types::{Address, BatchId, Category, DAY, HOUR, MINUTE, Position, Time},
    },
    protocol::{
        feed::{AuditRow, EventKind, FeedEvent},
        holds::{BatchKind, BatchRow, HoldRow, Moment},
        problem::{Problem, ProblemKind, ProblemSeverity},
        status::{AccountList, AccountRow, NumberRow},
        templates::{Risk, RiskLevel, TemplateRow, checkable},
    },
    wording::Explained,
};

pub const BATCH: BatchId = BatchId([0x5e, 0xed, 0x00, 0x01]);
pub const WABA: &str = "204810000000101";
pub const HOSTILE: &str = "\x1b[2J\x1b]0;x\x07\u{9b}31m\u{202e}\r\nक्षत्रिय مرحبا 你好 👩\u{200d}🍳 🇮🇳";

/// Noon in India.
pub fn noon() -> Time {
    "2026-11-09T06:30:00Z".parse().unwrap()
}

pub fn person(index: u64) -> Address {
    format!("+{}", 919_000_000_101 + index).parse().unwrap()
}

pub fn pairs<T: FromIterator<(String, String)>>(pairs: &[(&str, &str)]) -> T {
    pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

pub fn values() -> BTreeMap<String, String> {
    pairs(&[("1", "Meera"), ("2", "HT-2291")])
}

fn name(index: u64) -> Option<String> {
    [Some("Meera"), Some("Kabir"), None][index as usize % 3].map(String::from)
}

pub fn hold(campaign: &str, index: u64, capped_ago: i64) -> HoldRow {
    let capped_at = noon() - capped_ago;
    HoldRow {
        account: "meta".into(),
        number: None,
        id: format!("wamid.{campaign}{index}"),
        recipient: Some(person(index)),
        name: name(index),
        possible_stop_words: None,
        campaign: campaign.into(),
        template: Some(format!("{campaign}_offer")),
        state: HoldState::Held,
        reason: None,
        explanation: HoldState::Held.meaning().into(),
        capped_at,
        retry_at: capped_at + DAY + 15 * MINUTE,
        leaves_at: None,
        expires_at: capped_at + 3 * DAY,
        retry_spent: false,
        resend_spent: false,
        batch: None,
        approved_by: None,
        unexpected: false,
        retried_elsewhere: false,
        window_until: None,
        reply: None,
    }
}

pub fn holds() -> Vec<HoldRow> {
    let diwali = (0..400).map(|index| hold("diwali", index, 25 * HOUR));
    let orders = (0..3).map(|index| hold("orders", index, HOUR));
    let winter =
        (0..12).map(|index| hold("winter", index, DAY + 12 * MINUTE - index as i64 * index as i64 * 600));
    let mut holds: Vec<_> = diwali.chain(orders).chain(winter).collect();
    let blocked = &mut holds[2];
    blocked.state = HoldState::Blocked;
    blocked.reason = Some(HoldReason::Blocked(Block::OptedOut));
    blocked.explanation = Block::OptedOut.meaning().into();
    holds
}

pub fn template(name: &str, category: Category, body: &str) -> TemplateRow {
    let content = Content { body: body.into(), ..Content::default() };
    let check = category::judge(&checkable(&content));
    let template = Template {
        id: name.into(),
        name: name.into(),
        language: "en".into(),
        status: "APPROVED".into(),
        category,
        pending_category: None,
        quality: Some("GREEN".into()),
        rejected_reason: None,
        content,
    };
    TemplateRow { waba_id: WABA.into(), template, check, risk: None }
}

pub fn templates() -> Vec<TemplateRow> {
    let promotion = "Hi {{1}}, our biggest sale is here! Get 30% off everything until Sunday.";
    let mixed = "Hi {{1}}, your order {{2}} has shipped. Use code FESTIVE15 for 15% off your next order.";
    let risk = Risk {
        level: RiskLevel::Promotional,
        why: "Its text reads as marketing.".into(),
        remedy: "Stop its sends, and split it into a utility and a marketing template.".into(),
    };
    vec![
        TemplateRow { risk: Some(risk), ..template("shipped_with_coupon", Category::Utility, mixed) },
        template("order_shipped", Category::Utility, "Hi {{1}}, your order {{2}} has shipped."),
        template("diwali_offer", Category::Marketing, promotion),
        template("orders_offer", Category::Marketing, mixed),
        template("winter_offer", Category::Marketing, promotion),
    ]
}

pub fn event(index: u64) -> FeedEvent {
    let (kind, code, text) = [
        (EventKind::Sent, None, "sent"),
        (EventKind::Delivered, None, "delivered"),
        (EventKind::Capped, Some(131_049), "dropped at Meta's per-person cap"),
        (EventKind::Read, None, "read"),
        (EventKind::Failed, Some(131_026), "undeliverable"),
        (EventKind::Reply, None, "wrote: Is it open on Sunday?"),
    ][index as usize % 6];
    FeedEvent {
        position: Position { record: index + 1, item: 0 },
        at: noon() - 30 + index as i64,
        received_at: noon() - 29 + index as i64,
        kind,
        recipient: Some(person(index)),
        name: name(index),
        message_id: Some(format!("wamid.{index}")),
        campaign: Some("winter".into()),
        code,
        text: text.into(),
    }
}

pub fn timeline() -> Vec<Moment> {
    let moment =
        |ago, text: &str| Moment { at: noon() - ago, campaign: Some("diwali".into()), text: text.into() };
    vec![moment(25 * HOUR + 2, "sent"), moment(25 * HOUR, "dropped at Meta's per-person cap")]
}

pub fn batch() -> BatchRow {
    BatchRow {
        spent: None,
        budget: None,
        held_out: 0,
        standing: None,
        state: crate::protocol::holds::BatchState::Sending,
        waits_until: None,
        lifted_by: None,
        batch: BATCH,
        kind: BatchKind::Retry,
        campaigns: vec!["diwali".into()],
        approved_by: "asha".into(),
        approved_at: noon() - 20,
        rows: 399,
        waiting: 150,
        in_flight: 19,
        delivered: 160,
        capped: 70,
        failed: 0,
        dropped: 0,
        waits_for: Some(Wait::Queued.meaning().into()),
        finishes_at: Some(noon() + 8),
    }
}

pub fn audit_entry(index: u64) -> AuditRow {
    AuditRow {
        campaigns: vec!["diwali".into()],
        position: Position { record: index, item: 0 },
        at: noon() - HOUR + index as i64,
        user: "asha".into(),
        name: None,
        action: "approve".into(),
        detail: format!("retry {index} in diwali"),
        batch: Some(BATCH),
        count: 399,
        recipients: (0..3).map(person).collect(),
    }
}

pub fn restriction() -> Problem {
    Problem {
        account: None,
        kind: ProblemKind::UtilityRestricted,
        subject: WABA.into(),
        severity: ProblemSeverity::Danger,
        what: "Meta has rate-limited utility messages until 16 Nov.".into(),
        cure: "Run `holdover templates audit`, and fix what it lists.".into(),
    }
}

pub fn accounts(standing: Vec<Problem>) -> AccountList {
    let number = NumberRow {
        id: "305920000000111".into(),
        display: Some("+91 90000 00001".into()),
        quality: Some("GREEN".into()),
    };
    let alerts = vec![(noon() - DAY, "The messaging limit rose to 100,000.".into())];
    let account = AccountRow {
        waba_id: WABA.into(),
        account: "meta".into(),
        daily_limit: None,
        standing,
        numbers: vec![number],
        alerts,
    };
    AccountList { accounts: vec![account], daily_limit: Some(100_000), reached_last_24h: 12_400 }
}
