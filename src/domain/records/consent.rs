//! What is known about whether a person may be messaged at all.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Addressee, Block, Policy, Switch, Wish, Wishes},
    types::{BrandId, Time},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Consent {
    /// Their stops and resumes, sorted by whom they were said to.
    pub wishes: Vec<Wishes>,
    /// Their latest stop by `user_preferences`. A 131050 only repeats an earlier choice.
    pub chose_to_stop_at: Option<Time>,
    /// The latest thing that an operator settled.
    pub ruling: Option<Box<ConsentRuling>>,
    /// Error 131026 turns this on, until a later delivery or reply proves otherwise.
    pub undeliverable: Switch,
    pub suppressed: Option<Box<Suppression>>,
    /// What an audience file last said.
    pub listed: Option<ListedConsent>,
}

/// What an operator says about a person's wishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConsentVerdict {
    Allow,
    Stop,
}

/// An operator's verdict, and who gave it when.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConsentRuling {
    pub at: Time,
    pub verdict: ConsentVerdict,
    pub by: String,
}

/// An operator's entry on the suppression list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suppression {
    pub at: Time,
    pub by: String,
    pub note: String,
}

/// What the consent column of a file said, and when it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListedConsent {
    pub at: Time,
    pub consents: bool,
}

/// A person's stops as they stand towards one brand, or towards any. Each time is that of a stop in force.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stops {
    pub at_meta: Option<Time>,
    pub typed: Option<Time>,
    pub possible: Option<Time>,
    /// The time of their latest stop, even if they have resumed since.
    pub latest: Option<Time>,
}

impl Stops {
    fn of<'a>(all: impl Iterator<Item = &'a Wishes>) -> Self {
        all.fold(Self::default(), |so_far, wishes| Self {
            at_meta: so_far.at_meta.max(wishes.stopped_at_meta.on_since()),
            typed: so_far.typed.max(wishes.said_stop.on_since()),
            possible: so_far.possible.max(wishes.possible_stop.on_since()),
            latest: so_far.latest.max(wishes.stopped_at_meta.last_on()).max(wishes.said_stop.last_on()),
        })
    }

    pub fn opted_out(self) -> bool {
        self.at_meta.is_some() || self.typed.is_some()
    }
}

impl Consent {
    /// Returns their stops towards any brand. Reports and lists, which span the brands, go by these.
    pub fn stops(&self) -> Stops {
        Stops::of(self.wishes.iter())
    }

    /// Returns the stops that bind a brand. All of them bind a sender whose brand is unknown.
    pub fn stops_towards(&self, brand: Option<BrandId>, policy: &Policy) -> Stops {
        let binds = |wishes: &&Wishes| brand.zip(wishes.said_to.brand(policy)).is_none_or(|(a, b)| a == b);
        Stops::of(self.wishes.iter().filter(binds))
    }

    pub fn opted_out(&self) -> bool {
        self.stops().opted_out()
    }

    pub fn is_listed_as_no(&self) -> bool {
        self.listed.is_some_and(|listed| !listed.consents)
    }

    /// Returns what rules out any message from us, given the stops that bind its sender.
    pub fn block(&self, stops: Stops) -> Option<Block> {
        if stops.opted_out() {
            Some(Block::OptedOut)
        } else if self.suppressed.is_some() {
            Some(Block::Suppressed)
        } else if self.is_listed_as_no() {
            Some(Block::NoConsent)
        } else if stops.possible.is_some() {
            Some(Block::PossibleStop)
        } else if self.undeliverable.is_on() {
            Some(Block::Undeliverable)
        } else {
            None
        }
    }

    /// Returns whether they have refused messages, or may have, so that no list to write to may name them.
    pub fn may_object(&self) -> bool {
        self.block(self.stops()).is_some_and(|block| block != Block::Undeliverable)
    }

    /// Notes what they said. A resume also lifts a stop that was said to no known WABA.
    pub fn hear(&mut self, wish: Wish, said_to: Addressee, at: Time, policy: &Policy) {
        self.wishes_to(said_to).note(wish, at);
        if wish.is_resume() {
            self.wishes_to(Addressee::Unknown).note(wish, at);
            if let Some(brand) = said_to.brand(policy) {
                self.wishes_to(Addressee::Brand(brand)).note(wish, at);
            }
        }
    }

    /// Puts every stop that was ever lifted back in force.
    pub fn renew_stops(&mut self) {
        for wishes in &mut self.wishes {
            for stop in [&mut wishes.stopped_at_meta, &mut wishes.said_stop, &mut wishes.possible_stop] {
                if let Some(at) = stop.last_on() {
                    stop.force_on(at);
                }
            }
        }
    }

    /// Returns whether a typed stop of this very time is on record, whomever it was said to.
    pub fn has_stop_of(&self, at: Time) -> bool {
        self.wishes.iter().any(|wishes| wishes.said_stop.last_on() == Some(at))
    }

    fn wishes_to(&mut self, said_to: Addressee) -> &mut Wishes {
        let index =
            self.wishes.binary_search_by_key(&said_to, |wishes| wishes.said_to).unwrap_or_else(|place| {
                self.wishes.insert(place, Wishes { said_to, ..Wishes::default() });
                place
            });
        &mut self.wishes[index]
    }

    /// Takes an operator's word about one brand, or about all. Returns whether that changed anything.
    pub fn settle(&mut self, ruling: &ConsentRuling, brand: Option<BrandId>, policy: &Policy) -> bool {
        let before = self.clone();
        let is_meant = |wishes: &&mut Wishes| brand.is_none() || wishes.said_to.brand(policy) == brand;
        for wishes in self.wishes.iter_mut().filter(is_meant) {
            wishes.possible_stop.lift();
            if ruling.verdict == ConsentVerdict::Allow {
                wishes.said_stop.lift();
            }
        }
        match ruling.verdict {
            ConsentVerdict::Stop => self.stop_by_ruling(brand, ruling.at, policy),
            ConsentVerdict::Allow if brand.is_none() && self.is_listed_as_no() => self.listed = None,
            ConsentVerdict::Allow => {}
        }
        let has_changed = *self != before;
        if has_changed {
            self.ruling = Some(Box::new(ruling.clone()));
        }
        has_changed
    }

    fn stop_by_ruling(&mut self, brand: Option<BrandId>, at: Time, policy: &Policy) {
        let has_stopped = |brand| self.stops_towards(Some(brand), policy).typed.is_some();
        if !brand.map_or_else(|| policy.brand_names().map(BrandId::of).all(has_stopped), has_stopped) {
            self.wishes_to(brand.map_or(Addressee::Unknown, Addressee::Brand)).force_stop(at);
        }
    }

    /// Takes out what was said after `at`, which turned out to be someone else's word.
    pub fn take_after(&mut self, at: Time) -> Self {
        let mut later: Vec<Wishes> = self.wishes.iter_mut().map(|wishes| wishes.take_after(at)).collect();
        later.retain(Wishes::says_anything);
        self.wishes.retain(Wishes::says_anything);
        let chose_to_stop_at = self.chose_to_stop_at.take_if(|chose_at| *chose_at > at);
        Self { wishes: later, chose_to_stop_at, ..Self::default() }
    }

    pub fn merge(&mut self, other: Self) {
        let Self { wishes, chose_to_stop_at, ruling, undeliverable, suppressed, listed } = other;
        for wishes in wishes {
            self.wishes_to(wishes.said_to).merge(wishes);
        }
        self.chose_to_stop_at = self.chose_to_stop_at.max(chose_to_stop_at);
        self.ruling = self.ruling.take().max(ruling);
        self.undeliverable.merge(undeliverable);
        self.suppressed = self.suppressed.take().or(suppressed);
        self.listed = self.listed.max(listed);
    }
}
