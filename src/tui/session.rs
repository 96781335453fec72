//! What every screen may know: who is looking, the service's status, and the time.

use std::{collections::HashMap, hash::BuildHasher};

use jiff::tz::TimeZone;
use rustc_hash::FxBuildHasher;

use super::{dialogs::RetryLists, keymap::Needs, tour::Tour};
use crate::{
    domain::{records::HoldState, types::Time},
    protocol::{Role, Welcome, status::Status},
    text::count,
};

/// Milliseconds since the console started.
pub type Millis = u64;

/// A busy service is always a few records behind; more than this, and the screen is out of date.
const CAUGHT_UP: u64 = 5000;

pub const LINK_DOWN: &str = "The link to the service is down. Wait until it is back.";

/// The login, the service's latest status, and the two clocks.
pub struct ConsoleSession {
    pub welcome: Welcome,
    pub status: Status,
    pub outage: Option<Outage>,
    /// Counts reconnections, since a restarted service may repeat a revision.
    pub connection: u64,
    pub clock: Millis,
    pub no_files: bool,
    /// Phone numbers and names are hidden, for a shared screen.
    pub is_masked: bool,
    /// What was last typed in a form's Country field.
    pub country: String,
    /// By campaign.
    pub retry_lists: HashMap<String, RetryLists>,
    /// Only the demo has one.
    pub tour: Option<Tour>,
    /// The service's time when `clock` was zero, in milliseconds.
    origin: i64,
}

/// A time during which the service cannot be reached.
pub struct Outage {
    pub since: Millis,
    pub retry_at: Millis,
    pub why: String,
}

impl ConsoleSession {
    pub fn new(welcome: Welcome, status: Status, no_files: bool) -> Self {
        let origin = status.now.seconds() * 1000;
        Self {
            welcome,
            status,
            outage: None,
            connection: 0,
            clock: 0,
            no_files,
            is_masked: false,
            country: String::new(),
            retry_lists: HashMap::new(),
            tour: None,
            origin,
        }
    }

    /// Takes in a fresh status, which ends any outage.
    pub fn update_status(&mut self, status: Status) {
        // The service gives whole seconds; following each would make countdowns stutter.
        if (self.now() - status.now).abs() > 1 || self.now() < status.now {
            self.origin = status.now.seconds() * 1000 - self.clock as i64;
        }
        if self.outage.is_some() {
            self.outage = None;
            self.connection += 1;
        }
        self.status = status;
    }

    /// Returns the service's time, which keeps running while the link is down.
    pub fn now(&self) -> Time {
        Time::from_seconds((self.origin + self.clock as i64) / 1000)
    }

    /// Returns the console's clock at the moment when the service's next second starts.
    pub fn next_second(&self) -> Millis {
        self.clock + 1000 - (self.origin + self.clock as i64).rem_euclid(1000) as u64
    }

    pub fn zone(&self) -> &TimeZone {
        &self.welcome.timezone.0
    }

    /// Formats a time like `25 Dec 14:05 IST`.
    pub fn local(&self, time: Time) -> String {
        time.local(self.zone())
    }

    /// Formats the time of day for today, and the date too for any other day, in at most 12 cells.
    pub fn stamp(&self, time: Time) -> String {
        let local = time.in_zone(self.zone());
        let today = local.date() == self.now().in_zone(self.zone()).date();
        local.strftime(if today { "%H:%M:%S" } else { "%d %b %H:%M" }).to_string()
    }

    /// Returns a number that changes whenever a list of holds might have.
    pub fn holds_revision(&self) -> u64 {
        self.status.holds_revision ^ self.status.due.rotate_left(32)
    }

    /// Changes whenever a batch may look different, which a pause or a wait does without touching a hold.
    pub fn batches_revision(&self) -> u64 {
        let Status { sending, batches, waits_until, problems, .. } = &self.status;
        FxBuildHasher.hash_one((self.holds_revision(), *sending as u8, waits_until, problems.len(), batches))
    }

    /// Returns a customer's name for showing. It is empty where it is unknown, or hidden.
    pub fn name<'a>(&self, name: Option<&'a str>) -> &'a str {
        name.filter(|_| !self.is_masked).unwrap_or_default()
    }

    pub fn holds(&self, state: HoldState) -> u64 {
        self.status.holds.get(&state).copied().unwrap_or(0)
    }

    pub fn is_catching_up(&self) -> bool {
        self.status.backlog > CAUGHT_UP
    }

    /// Returns why this session cannot do something that has these needs, if it cannot.
    pub fn lacks(&self, needs: Needs) -> Option<String> {
        let files = matches!(needs, Needs::Files | Needs::OperatorAndFiles);
        if needs == Needs::Nothing {
            None
        } else if files && self.no_files {
            Some("File access is switched off for this login.".into())
        } else if needs != Needs::Files && self.welcome.role < Role::Operator {
            Some("This login is read-only. An operator can do this.".into())
        } else if self.outage.is_some() {
            Some(LINK_DOWN.into())
        } else if needs == Needs::CaughtUp && self.is_catching_up() {
            Some(format!(
                "The service is {} records behind. Wait until it catches up.",
                count(self.status.backlog)
            ))
        } else {
            None
        }
    }
}
