//! A person's changes of number, and which addresses still reach them.

use serde::{Deserialize, Serialize};

use crate::domain::types::{Address, Handover, Time};

/// Meta's word that a person left some addresses for others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NumberChange {
    pub at: Time,
    pub from: Vec<Address>,
    pub to: Vec<Address>,
}

/// One person's changes of number. The oldest comes first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NumberChanges(Vec<NumberChange>);

/// Only this many of a person's latest changes are kept.
const KEPT: usize = 16;

fn has(addresses: &[Address], address: &Address) -> bool {
    addresses.iter().any(|known| known.same_as(address))
}

fn phones(addresses: &[Address]) -> Vec<&Address> {
    addresses.iter().filter(|address| address.phone().is_some()).collect()
}

impl NumberChanges {
    pub fn add(&mut self, change: NumberChange) {
        self.merge(Self(vec![change]));
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.sort();
        self.0.dedup();
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }

    /// Returns when they last changed number.
    pub fn last_at(&self) -> Option<Time> {
        self.0.last().map(|change| change.at)
    }

    /// Returns whether these are the changes of two people: a number was left, and was later moved to from
    /// a phone that its owner never had. That comes to light too late if the second notice arrives first.
    pub fn are_of_two_people(&self) -> bool {
        let mut changes = self.0.iter().enumerate();
        changes.any(|(index, arrival)| {
            let earlier = &self.0[..index];
            let takes_a_left_number = |left: &NumberChange| {
                phones(&arrival.to).iter().any(|to| has(&left.from, to) && !has(&left.to, to))
            };
            let is_a_strangers =
                |from: &&Address| !earlier.iter().any(|it| has(&it.to, from) || has(&it.from, from));
            earlier.iter().any(takes_a_left_number) && phones(&arrival.from).iter().any(is_a_strangers)
        })
    }

    /// Returns the addresses that they have now, phones first, or `None` if they never moved.
    pub fn current(&self) -> Option<Vec<&Address>> {
        self.outcome_of(&self.0.iter().collect::<Vec<_>>())
    }

    /// Returns the addresses of today for whoever had `addresses` at `sent_at`, or `None` if that person
    /// has not moved since. A move thus redirects only what was sent before it.
    pub fn followed_from<'a>(
        &'a self,
        addresses: impl Iterator<Item = &'a Address>,
        sent_at: Time,
    ) -> Option<Vec<&'a Address>> {
        self.last_at()?;
        let mut their_phones: Vec<&Address> = addresses.filter(|address| address.phone().is_some()).collect();
        let mut theirs = Vec::new();
        for change in self.0.iter().filter(|change| change.at >= sent_at) {
            let left = phones(&change.from);
            let follows_on = their_phones.iter().any(|phone| has(&change.from, phone));
            let is_with_the_last = theirs.last().is_some_and(|last: &&NumberChange| last.at == change.at);
            if follows_on || is_with_the_last || left.is_empty() || their_phones.is_empty() {
                their_phones = phones(&change.to);
                theirs.push(change);
            }
        }
        self.outcome_of(&theirs)
    }

    /// Returns where these changes end. One change may be reported twice, with part of the new addresses
    /// in each, so reports that share a BSUID count together.
    fn outcome_of<'a>(&self, changes: &[&'a NumberChange]) -> Option<Vec<&'a Address>> {
        let last_at = changes.last()?.at;
        let last_changes = changes.iter().filter(|change| change.at == last_at);
        let last_addresses: Vec<Address> = last_changes.flat_map(|change| change.to.clone()).collect();
        let mut current = Vec::new();
        for change in changes {
            let shares_a_bsuid = change.to.iter().any(|to| to.phone().is_none() && has(&last_addresses, to));
            if change.at == last_at || shares_a_bsuid {
                current.extend(change.to.iter().filter(|to| !self.has_left(to)));
            }
        }
        current.sort();
        current.dedup();
        Some(current)
    }

    /// Returns the handover by which this number had passed to someone else at `at`, if it had.
    pub fn handover(&self, number: &Address, at: Time) -> Option<Handover> {
        number.phone()?;
        let left_at = self.left_at(number)?;
        let is_back = self.returned_at(number, left_at).is_some_and(|returned_at| returned_at <= at);
        (left_at < at && !is_back).then(|| Handover { number: number.canonical(), at: left_at })
    }

    fn has_left(&self, address: &Address) -> bool {
        self.left_at(address).is_some_and(|left_at| self.returned_at(address, left_at).is_none())
    }

    /// Returns when they last gave this address up.
    fn left_at(&self, address: &Address) -> Option<Time> {
        let leaves = |change: &&NumberChange| has(&change.from, address) && !has(&change.to, address);
        self.0.iter().rfind(leaves).map(|change| change.at)
    }

    /// Only a later change of number brings an address back, as a change of BSUID may still name the old phone.
    fn returned_at(&self, address: &Address, left_at: Time) -> Option<Time> {
        let returns = |change: &&NumberChange| {
            has(&change.to, address) && phones(&change.from).iter().any(|from| !has(&change.to, from))
        };
        self.0.iter().filter(|change| change.at > left_at).find(returns).map(|change| change.at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const P: &str = "+919800000001";
    const Q: &str = "+919800000002";
    const Z: &str = "+919800000003";

    fn current(moves: &[(i64, &[&str], &[&str])]) -> Vec<String> {
        let addresses = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect();
        let mut all = NumberChanges::default();
        for (at, from, to) in moves {
            all.add(NumberChange { at: Time::from_seconds(*at), from: addresses(from), to: addresses(to) });
        }
        all.current().unwrap().into_iter().map(Address::to_string).collect()
    }

    #[test]
    fn a_number_that_was_left_stays_left_unless_they_move_back() {
        assert_eq!(current(&[(1, &[P, "IN.1"], &[Q, "IN.2"]), (2, &["IN.1"], &[P, "IN.2"])]), [Q, "IN.2"]);
        assert_eq!(current(&[(1, &[Z], &[Q]), (1, &[Q], &[P])]), [P]);
        assert_eq!(current(&[(2, &[Q], &[P]), (1, &[P], &[Q])]), [P]);
        assert_eq!(current(&[(1, &[P, "IN.1"], &[P, "IN.2"])]), [P, "IN.2"]);
    }
}
