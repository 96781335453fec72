//! A person's changes of number, and which addresses still reach them.

use serde::{Deserialize, Serialize};

use crate::domain::types::{Address, Time};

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

    /// Returns the addresses that they have now, phones first, or `None` if they never moved. One change may
    /// be reported twice, with part of the new addresses in each, so reports that share a BSUID count together.
    pub fn current(&self) -> Option<Vec<&Address>> {
        let last_at = self.last_at()?;
        let last_changes = self.0.iter().filter(|change| change.at == last_at);
        let last_addresses: Vec<Address> = last_changes.flat_map(|change| change.to.clone()).collect();
        let mut current = Vec::new();
        for change in &self.0 {
            let shares_a_bsuid = change.to.iter().any(|to| to.phone().is_none() && has(&last_addresses, to));
            if change.at == last_at || shares_a_bsuid {
                current.extend(change.to.iter().filter(|to| !self.has_left(to)));
            }
        }
        current.sort();
        current.dedup();
        Some(current)
    }

    /// Returns whether they gave this address up. Only a later change of number brings it back, as a
    /// change of BSUID may still name the old phone.
    fn has_left(&self, address: &Address) -> bool {
        let leaves = |change: &&NumberChange| has(&change.from, address) && !has(&change.to, address);
        let Some(left) = self.0.iter().rfind(leaves) else { return false };
        let returns = |change: &NumberChange| {
            has(&change.to, address)
                && change.from.iter().any(|from| from.phone().is_some() && !has(&change.to, from))
        };
        !self.0.iter().any(|change| change.at > left.at && returns(change))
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
