//! Several campaigns' totals, with each person counted once.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::participation;
use crate::domain::{
    db::{Db, tables::Audiences},
    rules::identity,
    types::CampaignId,
};

/// People whose messages retention has dropped are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DistinctPeople {
    pub sent: u64,
    /// At least one of the campaigns reached them.
    pub reached: u64,
    /// They were capped in at least one.
    pub capped: u64,
}

impl DistinctPeople {
    pub fn read(db: &Db, campaigns: &[CampaignId]) -> Self {
        let names = campaigns.iter().flat_map(|campaign| db.sends_of(*campaign)).map(|sends| sends.name);
        let people: FxHashSet<_> =
            names.flat_map(|name| db.all::<Audiences>(&name)).map(|((_, person), ())| person).collect();
        let mut totals = Self::default();
        for found in people.iter().filter_map(|key| identity::find(db, key)) {
            let mut parts = participation::of(&identity::whole(db, found));
            parts.retain(|part| campaigns.contains(&part.campaign));
            totals.sent += u64::from(!parts.is_empty());
            totals.reached += u64::from(parts.iter().any(|part| part.result.outcome.is_reach()));
            totals.capped += u64::from(parts.iter().any(|part| part.result.capped));
        }
        totals
    }
}
