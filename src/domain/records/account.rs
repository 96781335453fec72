//! A WhatsApp Business Account's standing with Meta, and its sending numbers.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        records::{Quality, Switch},
        types::{Time, WabaId, keep_latest},
    },
    text::count,
};

/// How many of Meta's alerts are kept for each account.
const ALERTS_KEPT: usize = 20;

/// Something that Meta says about an account.
#[derive(Clone, Debug, PartialEq)]
pub enum AccountNotice {
    UtilityWarning,
    /// Each restriction comes with the end that Meta gave for it.
    Restricted(Vec<(Restriction, Option<Time>)>),
    Lifted(Restriction),
    /// How many people may be reached in a day. `u64::MAX` is unlimited.
    Limit(u64),
    /// This is worth showing, but it blocks nothing.
    Alert(String),
}

impl fmt::Display for AccountNotice {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Restriction {
    UtilityRateLimit,
    UtilitySuspension,
    /// Meta reports this only as error 131064.
    Miscategorised,
    Messaging,
    Offboarded,
    Disabled,
}

impl Restriction {
    /// Returns false for the restrictions that stop only utility re-sends.
    pub fn stops_everything(self) -> bool {
        match self {
            Self::UtilityRateLimit | Self::UtilitySuspension | Self::Miscategorised => false,
            Self::Messaging | Self::Offboarded | Self::Disabled => true,
        }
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

/// When one restriction was imposed and lifted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct RestrictionHistory {
    switch: Switch,
    /// The end that its latest announcement gave.
    until: Option<Time>,
}

/// The daily messaging limit, as Meta reported it at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DailyLimit {
    pub at: Time,
    /// `u64::MAX` is unlimited.
    pub people: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AccountAlert {
    pub at: Time,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// Meta has warned of utility misuse, and now changes categories without notice.
    pub warned_at: Option<Time>,
    restrictions: BTreeMap<Restriction, RestrictionHistory>,
    pub limit: Option<DailyLimit>,
    /// The oldest comes first.
    pub alerts: Vec<AccountAlert>,
}

impl Account {
    pub fn note(&mut self, notice: &AccountNotice, at: Time) {
        match notice {
            AccountNotice::UtilityWarning => keep_latest(&mut self.warned_at, at),
            AccountNotice::Restricted(restrictions) => {
                for &(restriction, until) in restrictions {
                    let history = self.history(restriction);
                    let is_latest = (Some(at), until) > (history.switch.last_on(), history.until);
                    if is_latest {
                        history.until = until;
                    }
                    history.switch.set(true, at);
                }
            }
            AccountNotice::Lifted(restriction) => {
                self.history(*restriction).switch.set(false, at);
                if matches!(restriction, Restriction::UtilityRateLimit | Restriction::UtilitySuspension) {
                    self.history(Restriction::Miscategorised).switch.set(false, at);
                }
            }
            AccountNotice::Limit(people) => {
                self.limit = self.limit.max(Some(DailyLimit { at, people: *people }));
            }
            AccountNotice::Alert(text) => {
                self.alerts.push(AccountAlert { at, text: text.clone() });
                self.alerts.sort();
                self.alerts.drain(..self.alerts.len().saturating_sub(ALERTS_KEPT));
            }
        }
    }

    fn history(&mut self, restriction: Restriction) -> &mut RestrictionHistory {
        self.restrictions.entry(restriction).or_default()
    }

    /// Returns the restrictions in force, each with the end that Meta gave.
    ///
    /// Only a messaging restriction ends by its date. Meta announces the end of the others, and a
    /// utility restriction lasts *at least* until its date.
    pub fn restrictions(&self, now: Time) -> impl Iterator<Item = (Restriction, Option<Time>)> {
        let in_force = self.restrictions.iter().filter(move |(restriction, history)| {
            let is_past_its_date = history.until.is_some_and(|until| until <= now);
            let ran_out = **restriction == Restriction::Messaging && is_past_its_date;
            history.switch.is_on() && !ran_out
        });
        in_force.map(|(restriction, history)| (*restriction, history.until))
    }

    /// Takes an operator's word that the restrictions with no known end are over. Nobody can cut a
    /// dated one short, or reinstate a disabled account.
    pub fn declare_over(&mut self, utility_too: bool, now: Time) {
        for (restriction, until) in self.restrictions(now).collect::<Vec<_>>() {
            let is_theirs_to_say =
                restriction != Restriction::Disabled && (utility_too || restriction.stops_everything());
            if is_theirs_to_say && until.is_none_or(|until| until <= now) {
                let switch = &mut self.history(restriction).switch;
                let just_after_it_began = switch.last_on().unwrap_or(now) + 1;
                switch.set(false, now.max(just_after_it_began));
            }
        }
    }
}

/// One of the business's sending numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SendingNumber {
    pub owner: Option<NumberOwner>,
    pub display: Option<String>,
    pub quality: Option<Quality>,
}

/// The account that a number belongs to. A number can move to another account, so this has a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberOwner {
    pub since: Time,
    pub waba: WabaId,
}

impl SendingNumber {
    pub fn waba(&self) -> Option<WabaId> {
        self.owner.map(|owner| owner.waba)
    }
}
