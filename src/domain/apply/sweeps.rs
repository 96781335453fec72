//! Bringing a campaign's people up to date after it has changed. A large campaign takes many records, so
//! that webhooks and sending carry on in between. Each send is checked against the change at once.

use std::collections::BTreeSet;

use super::transaction::Transaction;
use crate::domain::{
    db::tables::{Audiences, Sweeps},
    records::{Fact, Person, Renamed, Sweep},
    types::CampaignId,
};

/// One record visits this many people.
const STEP: usize = 1000;

impl Transaction<'_> {
    /// Any earlier sweep must be finished before the campaigns are changed.
    pub(super) fn begin_sweep(&mut self, campaigns: BTreeSet<CampaignId>, renamed: Option<Renamed>) {
        let sweep = Sweep { campaigns: campaigns.into_iter().collect(), after: None, renamed };
        self.db.put::<Sweeps>(&(), &sweep);
        self.sweep_step();
    }

    pub(super) fn sweep_step(&mut self) {
        self.visit_next_people();
        self.resume_sweep();
    }

    /// Asks for the next step, if there is one. A crash or a full disk may have lost an earlier request.
    pub(super) fn resume_sweep(&mut self) {
        if self.db.get::<Sweeps>(&()).is_some() {
            self.conclusions.push(Fact::SweepStep);
        }
    }

    pub(super) fn finish_sweep(&mut self) {
        while self.db.get::<Sweeps>(&()).is_some() {
            self.visit_next_people();
        }
    }

    fn visit_next_people(&mut self) {
        let Some(mut sweep) = self.db.get::<Sweeps>(&()) else { return };
        let mut room = STEP;
        while let Some(&campaign) = sweep.campaigns.last() {
            let after = sweep.after.take().map(|person| (campaign, person));
            for ((_, key), ()) in self.db.scan::<Audiences>(&campaign, after.as_ref(), room) {
                self.edit(key.clone(), |_, person| relabel(person, sweep.renamed));
                sweep.after = Some(key);
                room -= 1;
            }
            if room == 0 {
                return self.db.put::<Sweeps>(&(), &sweep);
            }
            sweep.campaigns.pop();
            sweep.after = None;
        }
        self.db.remove::<Sweeps>(&());
    }
}

/// Messages follow a move by themselves. Orders and finished campaigns are renamed here.
fn relabel(person: &mut Person, renamed: Option<Renamed>) {
    let Some(Renamed { from, to }) = renamed else { return };
    let order_labels = person.orders.iter_mut().filter_map(|order| order.label.as_mut());
    for label in order_labels.chain(&mut person.counted_in).filter(|label| **label == from) {
        *label = to;
    }
}
