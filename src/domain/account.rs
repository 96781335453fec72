//! A WhatsApp Business Account's standing with Meta, and its numbers.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    book::Book,
    consent::Switch,
    ids::Name,
    tables::{Accounts, Numbers},
    text::count,
    time::{Time, keep_latest},
};

#[derive(Clone, Debug, PartialEq)]
pub enum AccountNews {
    UtilityWarning,
    /// With the end that Meta gave for each.
    Restricted(Vec<(Restriction, Option<Time>)>),
    Lifted(Restriction),
    /// People a day. `u64::MAX` is unlimited.
    Limit(u64),
    /// Worth showing; it blocks nothing.
    Alert(String),
}

impl fmt::Display for AccountNews {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UtilityWarning => f.write_str("warned for sending marketing as utility"),
            Self::Restricted(restrictions) => {
                let each = restrictions.iter().map(|(restriction, until)| match until {
                    Some(until) => format!("{} until {until}", restriction.name()),
                    None => restriction.name().to_owned(),
                });
                f.write_str(&each.collect::<Vec<_>>().join("; "))
            }
            Self::Lifted(restriction) => write!(f, "no longer {}", restriction.name()),
            Self::Limit(u64::MAX) => f.write_str("no daily messaging limit"),
            Self::Limit(people) => write!(f, "daily messaging limit is {} people", count(*people)),
            Self::Alert(text) => f.write_str(text),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restriction {
    UtilityRateLimit,
    UtilitySuspension,
    /// Seen only as error 131064.
    Miscategorised,
    Messaging,
    Offboarded,
    Disabled,
}

impl Restriction {
    const ALL: [Self; 6] = [
        Self::UtilityRateLimit,
        Self::UtilitySuspension,
        Self::Miscategorised,
        Self::Messaging,
        Self::Offboarded,
        Self::Disabled,
    ];

    /// The others stop only utility re-sends.
    pub fn stops_everything(self) -> bool {
        matches!(self, Self::Messaging | Self::Offboarded | Self::Disabled)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::UtilityRateLimit => "utility rate-limited",
            Self::UtilitySuspension => "utility suspended",
            Self::Miscategorised => "limited for miscategorised templates",
            Self::Messaging => "messaging restricted",
            Self::Offboarded => "deleted or offboarded",
            Self::Disabled => "disabled",
        }
    }
}

/// One restriction's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Spell {
    switch: Switch,
    /// From its latest announcement.
    until: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// Meta has warned of utility misuse, and now changes categories without notice.
    pub warned_at: Option<Time>,
    spells: [Spell; Restriction::ALL.len()],
    pub limit: Option<(Time, u64)>,
    /// Oldest first.
    pub alerts: Vec<(Time, String)>,
}

const ALERTS: usize = 20;

impl Account {
    pub fn hear(&mut self, news: &AccountNews, at: Time) {
        match news {
            AccountNews::UtilityWarning => keep_latest(&mut self.warned_at, at),
            AccountNews::Restricted(restrictions) => {
                for &(restriction, until) in restrictions {
                    let spell = &mut self.spells[restriction as usize];
                    spell.until = (spell.switch.last_on(), spell.until).max((Some(at), until)).1;
                    spell.switch.set(true, at);
                }
            }
            AccountNews::Lifted(restriction) => {
                self.spells[*restriction as usize].switch.set(false, at);
                if matches!(restriction, Restriction::UtilityRateLimit | Restriction::UtilitySuspension) {
                    self.spells[Restriction::Miscategorised as usize].switch.set(false, at);
                }
            }
            AccountNews::Limit(people) => self.limit = self.limit.max(Some((at, *people))),
            AccountNews::Alert(text) => {
                self.alerts.push((at, text.clone()));
                self.alerts.sort();
                self.alerts.drain(..self.alerts.len().saturating_sub(ALERTS));
            }
        }
    }

    /// Those in force, each with the end that Meta gave. Only a messaging restriction ends by its
    /// date: Meta announces the end of the others, and a utility one lasts *at least* that long.
    pub fn restrictions(&self, now: Time) -> impl Iterator<Item = (Restriction, Option<Time>)> {
        Restriction::ALL.into_iter().zip(self.spells).filter_map(move |(restriction, spell)| {
            let ran_out =
                restriction == Restriction::Messaging && spell.until.is_some_and(|until| until <= now);
            (spell.switch.is_on() && !ran_out).then_some((restriction, spell.until))
        })
    }

    /// A person's word that restrictions with no known end are over. Nobody can cut a dated one
    /// short, or reinstate a disabled account.
    pub fn declare_over(&mut self, utility_too: bool, now: Time) {
        for (restriction, until) in self.restrictions(now).collect::<Vec<_>>() {
            let theirs_to_say =
                restriction != Restriction::Disabled && (utility_too || restriction.stops_everything());
            if theirs_to_say && until.is_none_or(|until| until <= now) {
                let switch = &mut self.spells[restriction as usize].switch;
                switch.set(false, now.max(switch.last_on().unwrap_or(now) + 1));
            }
        }
    }

    /// The account that a number belongs to. While that is unknown, every account, to be safe.
    pub fn behind(book: &Book, number: Option<Name>) -> Vec<(Name, Self)> {
        match number.and_then(|number| Number::account(book, number)) {
            Some(waba) => vec![(waba, book.get::<Accounts>(&waba).unwrap_or_default())],
            None => book.all::<Accounts>(&()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Number {
    /// As of this time: a number can move to another account.
    pub waba: Option<(Time, Name)>,
    pub display: Option<String>,
    pub quality: Option<String>,
}

impl Number {
    /// The account of each number whose account is known.
    pub fn owners(book: &Book) -> impl Iterator<Item = Name> {
        book.all::<Numbers>(&()).into_iter().filter_map(|(_, number)| Some(number.waba?.1))
    }

    pub fn account(book: &Book, number: Name) -> Option<Name> {
        book.get::<Numbers>(&number)?.waba.map(|(_, waba)| waba)
    }
}
