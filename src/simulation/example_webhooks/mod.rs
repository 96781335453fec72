//! What follows from each example webhook in `tests/data/webhooks`, by the number in its name.

mod account;
mod replies;
mod statuses;
mod templates;

use std::fs;

use crate::{
    domain::{
        apply::Receipt,
        db::tables::Accounts,
        records::{Account, AttemptKind, EventBody, Hold, Person, Restriction, Template, TemplateRef, Wait},
        rules::{identity, send_checks},
        types::{Time, WabaId},
    },
    simulation::{
        harness::{Harness, who},
        wire,
    },
    whatsapp::webhook,
};

/// Returns the example whose file name begins with this number.
fn body(number: u8) -> String {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/webhooks")).unwrap();
    let prefix = format!("{number:02}_");
    let mut files = folder.map(Result::unwrap);
    let file = files.find(|file| file.file_name().to_string_lossy().starts_with(&prefix)).unwrap();
    fs::read_to_string(file.path()).unwrap()
}

fn message_id(number: u8) -> String {
    let EventBody::Status(status) = webhook::read(&body(number)).remove(0).event.body else {
        panic!("{number} is not a status")
    };
    status.message_id
}

/// Reads a time in December 2026, such as `21T09:00:00`.
fn time(text: &str) -> Time {
    format!("2026-12-{text}Z").parse().unwrap()
}

/// Returns `+919000000` and three digits.
fn phone(last: u16) -> String {
    format!("+919000000{last}")
}

impl Harness {
    /// Posts these examples in order. Returns the receipt of the last.
    fn hear(&mut self, numbers: &[u8]) -> Receipt {
        let (last, earlier) = numbers.split_last().unwrap();
        for number in earlier {
            self.machine.webhook(&body(*number));
        }
        self.machine.webhook(&body(*last))
    }

    fn having_heard(numbers: &[u8]) -> Self {
        let mut harness = Self::new();
        harness.hear(numbers);
        harness
    }

    /// Starts with the cap in this example and its send registered. Also returns the message id.
    fn holding(number: u8, to: &str) -> (Self, String) {
        let mut harness = Self::having_heard(&[number]);
        harness.machine.register(&wire::registration(&message_id(number), &who(to)[0], "winter_tea"));
        (harness, message_id(number))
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

    /// Returns why retries, and why re-sends, are ruled out.
    fn barred(&self) -> [Option<Wait>; 2] {
        [AttemptKind::Retry, AttemptKind::Resend]
            .map(|kind| send_checks::restriction(&self.machine.db, None, kind, self.machine.now))
    }

    fn template(&self, name: &str) -> Template {
        self.machine.db.template(TemplateRef::of(name, wire::LANGUAGE), None).unwrap()
    }
}
