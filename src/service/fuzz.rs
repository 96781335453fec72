//! Seeded mutations of real input, through each parser and on through the rules. Nothing may panic.
//!
//! `HOLDOVER_FUZZ=200000 cargo test --lib fuzz` is the long run.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{decode, views::event::DescribedEvent};
use crate::{
    category,
    domain::{
        apply::{self, RecordInput},
        db::{Db, MemoryStore, tables::Names},
        records::Fact,
        reports::{CampaignAnalysis, CampaignTotals},
        rules::person_in_text::Mentions,
        types::{Position, Rates, Time},
    },
    providers::Provider,
    store::journal::{JournalEntry, Record, RecordKind},
    whatsapp::message_request,
    wording::reports::{Overview, Report},
};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");
#[rustfmt::skip]
const PIECES: [&str; 28] = [
    "", "\"", "\\", "{{", "}}", "{{1}}", "[", "%", "&", "=", "+", "0", "-1", "1e999", "9223372036854775807",
    "-9223372036854775808", "253402300799", "0000-01-01T00:00:00Z", "9999-12-30T00:00:00Z", "\\ud83d", "é", "İ",
    "क्\u{200d}ष", "\u{202e}", "\u{fdfa}", "campaign=", "wamid.", "https://",
];

fn samples(folder: &str) -> Vec<String> {
    let mut paths: Vec<_> =
        fs::read_dir(format!("{DATA}/{folder}")).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

fn splice(random: &mut Rng, text: &str) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let at = random.usize(..=chars.len());
    let cut = at..chars.len().min(at + random.usize(..6));
    let piece = pick(random, &PIECES).to_string();
    chars.splice(cut, if random.u8(..8) == 0 { random.char(..).to_string() } else { piece }.chars());
    chars.into_iter().collect()
}

/// Changes one value somewhere inside, which gets further than a change to the bytes.
fn change_value(random: &mut Rng, json: &mut Value) {
    let mut inside: Vec<&mut Value> = match json {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    // The larger a part, the more there is in it to change.
    inside.sort_by_cached_key(|value| random.usize(..=value.to_string().len().isqrt()));
    if let Some(inner) = inside.pop().filter(|_| random.u8(..30) > 0) {
        return change_value(random, inner);
    }
    let piece = *pick(random, &PIECES);
    *json = match (random.u8(..5), json.as_str()) {
        (0 | 1, Some(text)) => splice(random, text).into(),
        (2, _) => serde_json::from_str(piece).unwrap_or_default(),
        (3, _) => json!([json, json]),
        _ => piece.into(),
    };
}

fn mutate(random: &mut Rng, sample: &str) -> String {
    (0..random.u8(..5)).fold(sample.to_owned(), |text, _| match serde_json::from_str(&text) {
        Ok(mut json) if random.u8(..8) > 0 => {
            change_value(random, &mut json);
            json.to_string()
        }
        _ => splice(random, &text),
    })
}

fn fuzz(samples: &[String], mut take: impl FnMut(&str)) {
    let cases = std::env::var("HOLDOVER_FUZZ").map_or(500, |count| count.parse().expect("a number"));
    let mut random = Rng::with_seed(131_049);
    for _ in 0..cases {
        let sample = pick(&mut random, samples);
        let input = mutate(&mut random, sample);
        assert!(catch_unwind(AssertUnwindSafe(|| take(&input))).is_ok(), "on this input: {input}");
    }
}

/// A state that takes a run of inputs, is reported on, and then starts afresh.
struct Rules {
    store: Arc<MemoryStore>,
    db: Db,
    records: u64,
}

impl Rules {
    fn new() -> Self {
        let store = Arc::new(MemoryStore::default());
        Self { db: Db::new(store.clone()), store, records: 0 }
    }

    fn now() -> Time {
        Time::from_seconds(1_798_020_000)
    }

    fn apply(&mut self, input: RecordInput) {
        self.records += 1;
        apply::apply(&mut self.db, self.records, Self::now(), input, &mut |_| {});
        self.store.commit(self.db.take_changes());
        if self.records == 50 {
            let rates = Rates::new("INR", None).unwrap();
            serde_json::to_vec(&Overview::from(CampaignTotals::read_all(&self.db, &rates))).unwrap();
            for (name, _) in self.db.all::<Names>(&()) {
                serde_json::to_vec(&Report::from(CampaignAnalysis::read(
                    &self.db,
                    &rates,
                    name.into(),
                    Self::now(),
                    &|_| false,
                )))
                .unwrap();
            }
            *self = Self::new();
        }
    }

    fn webhook(&mut self, kind: RecordKind, body: &str) {
        let items = decode::items(kind, body);
        assert!(!items.is_empty());
        for item in items {
            let shown = DescribedEvent::new(&self.db, &item.event, Position::default(), Self::now()).finish();
            serde_json::to_vec(&shown).unwrap();
        }
        let entry = JournalEntry { kind, at: Self::now(), note: "".into(), body: body.to_owned().into() };
        if let Ok(input) = decode::input(&Record { number: 1, entry }) {
            self.apply(input);
        }
    }
}

#[test]
fn any_webhook_gives_items_that_the_rules_take() {
    let mut rules = Rules::new();
    let mentions = Mentions::of(&["+919000000101".parse().unwrap()]);
    fuzz(&samples("webhooks"), |body| {
        rules.webhook(RecordKind::Captured, body);
        mentions.are_in(body);
    });
}

#[test]
fn any_relays_post_gives_items_that_the_rules_take() {
    let posts = [
        "ErrorCode=63049&MessageSid=SM1&MessageStatus=undelivered&To=whatsapp%3A%2B919800000001",
        "Body=STOP&ButtonPayload=x&SmsSid=SM2&SmsStatus=received&From=whatsapp%3A%2B919800000001&To=whatsapp%3A1",
        r#"{"timestamp":1797757200123,"type":"message-event","payload":{"gsId":"g","type":"failed","destination":"919800000001","payload":{"code":131049}}}"#,
        r#"{"timestamp":1797757200123,"type":"message","payload":{"id":"h","source":"919800000001","payload":{"text":"stop"}}}"#,
    ];
    let mut rules = Rules::new();
    fuzz(&posts.map(String::from), |body| {
        for provider in Provider::all() {
            rules.webhook(provider.journal_kind(), body);
        }
    });
}

#[test]
fn any_send_is_refused_or_survives_the_journal_unchanged() {
    let components = json!([{"type": "body", "parameters": [{"type": "text", "text": "Meera"}]},
        {"type": "button", "sub_type": "url", "index": "0", "parameters": [{"type": "text", "text": "x"}]},
        {"type": "limited_time_offer", "parameters": [{"limited_time_offer": {"expiration_time_ms": 1_798_100_000_000u64}}]}]);
    let sample = json!({"message_id": "wamid.A", "phone_number_id": "1", "campaign": "diwali", "endpoint": "messages",
        "sent_at": "2026-12-22T05:30:00Z", "expires_at": 1_798_100_000, "data": {"name": "Meera", "order": {"id": 7}},
        "request": {"to": "+919000000101", "type": "template", "biz_opaque_callback_data": "campaign=holi",
            "template": {"name": "offer", "language": {"code": "en"}, "components": components}}});
    let mut rules = Rules::new();
    let mut taken = 0;
    fuzz(&[sample.to_string()], |body| {
        let Ok(mut send) =
            message_request::read_registration(&serde_json::from_str(body).unwrap_or_default())
        else {
            return;
        };
        if let Some(request) = &send.request {
            message_request::values(request);
        }
        taken += 1;
        send.message_id = format!("{}{taken}", send.message_id);
        send.refused = Some(131_049);
        let fact = Fact::Sends { sends: vec![send], file: None };
        let stored =
            decode::input(&Record { number: 1, entry: super::journal_writer::fact_entry(&fact) }).unwrap();
        assert_eq!(stored, RecordInput::Fact(fact));
        rules.apply(stored);
    });
    assert!(taken > 100);
}

#[test]
fn any_text_gets_a_verdict_that_can_be_explained() {
    let lines = fs::read_to_string(format!("{DATA}/category/examples.jsonl")).unwrap();
    let text = |line| Some(serde_json::from_str::<Value>(line).ok()?["text"].as_str()?.to_owned());
    fuzz(&lines.lines().filter_map(text).collect::<Vec<_>>(), |text| {
        let part: String = text.chars().take(25).collect();
        let header = part.clone();
        let buttons = vec![part.clone()];
        let links = vec![part];
        let message = category::MessageText {
            header,
            body: text.into(),
            buttons,
            links,
            ..category::MessageText::default()
        };
        assert!(!category::judge(&message).summary().is_empty());
    });
}
