//! The switches that stop or slow sending. They are state, so they survive a restart.

use serde::{Deserialize, Serialize};

use super::{
    account::Number,
    attempt::Kind,
    book::Book,
    codes::Reach,
    ids::Name,
    tables::Controls,
    time::{MINUTE, Time},
};

const LONGEST_BACK_OFF: i64 = 15 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    Everything,
    Account(Name),
    Number(Name),
    NumberMarketing(Name),
}

impl Scope {
    /// What an error on this number reaches. Where that cannot be told, everything.
    pub fn of(book: &Book, reach: Reach, number: Option<Name>) -> Self {
        match (reach, number) {
            (Reach::Everything, _) | (_, None) => Self::Everything,
            (Reach::Account, Some(number)) => {
                Number::account(book, number).map_or(Self::Everything, Self::Account)
            }
            (Reach::Number, Some(number)) => Self::Number(number),
            (Reach::NumberMarketing, Some(number)) => Self::NumberMarketing(number),
        }
    }

    pub fn covers(self, book: &Book, number: Option<Name>, kind: Kind) -> bool {
        let Some(number) = number else { return self == Self::Everything };
        match self {
            Self::Everything => true,
            Self::Account(waba) => Number::account(book, number).is_none_or(|own| own == waba),
            Self::Number(halted) => halted == number,
            Self::NumberMarketing(halted) => halted == number && kind == Kind::Retry,
        }
    }

    pub fn describe(self, book: &Book) -> String {
        match self {
            Self::Everything => "all sending".into(),
            Self::Account(waba) => format!("sending from account {}", book.text(waba)),
            Self::Number(number) => format!("sending from number {}", book.text(number)),
            Self::NumberMarketing(number) => format!("marketing from number {}", book.text(number)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    Code(u32),
    Damage(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halt {
    pub scope: Scope,
    pub cause: Cause,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BackOff {
    pub scope: Scope,
    pub until: Time,
    repeats: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    /// By whom or why, and since when.
    pub paused: Option<(String, Time)>,
    pub halts: Vec<Halt>,
    pub resumed_at: Time,
    pub back_offs: Vec<BackOff>,
    pub redeliveries_until: Time,
    /// After a restore, caps since the backup are unknown.
    pub no_retry_before: Time,
}

impl Control {
    pub fn get(book: &Book) -> Self {
        book.get::<Controls>(&()).unwrap_or_default()
    }

    /// Says whether the halt is new. An error from before the last `resume` has been dealt with.
    pub fn halt(&mut self, halt: Halt) -> bool {
        let known = self.halts.iter().any(|known| (known.scope, &known.cause) == (halt.scope, &halt.cause));
        let new = !known && halt.at >= self.resumed_at;
        self.halts.extend(new.then_some(halt));
        new
    }

    /// Waits `seconds`, doubled for each repeat. Calls that began at `called_at`, before the last
    /// wait ended, were refused for the same excess and are no repeat.
    pub fn back_off(&mut self, scope: Scope, seconds: i64, called_at: Time, now: Time) {
        self.back_offs.retain(|old| now < old.until + MINUTE);
        match self.back_offs.iter_mut().find(|known| known.scope == scope) {
            Some(known) => {
                known.repeats = (known.repeats + u8::from(called_at >= known.until)).min(10);
                known.until = known.until.max(now + (seconds << known.repeats).min(LONGEST_BACK_OFF));
            }
            None => self.back_offs.push(BackOff { scope, until: now + seconds, repeats: 0 }),
        }
    }

    /// A message went through, so the next wait starts short again. Says whether that changed anything.
    pub fn succeed(&mut self, called_at: Time) -> bool {
        let over = self.back_offs.iter_mut().filter(|known| known.repeats > 0 && called_at >= known.until);
        over.map(|known| known.repeats = 0).count() > 0
    }
}
