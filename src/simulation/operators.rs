//! What operators do. A preview and its commit are separate steps, so they race with each other and with Meta.

use super::{ledger::InputMeaning, machine::operator, wire, world::World};
use crate::domain::{
    records::{ApprovalKind, Fact},
    types::{Category, Key},
};

impl World {
    pub fn operator_acts(&mut self) {
        match self.random.u8(..100) {
            0..30 => self.preview(ApprovalKind::Retry),
            30..42 => self.preview(wire::resend()),
            42..80 => self.commit_preview(),
            80..86 => self.withdraw(),
            86..90 => {
                let who = self.customers[self.random.usize(..4)].phone.clone();
                let remove = self.chance(60);
                self.acknowledge(vec![who.to_string()], None, InputMeaning::Suppressed(!remove));
                self.machine.fact(Fact::Suppressed {
                    by: operator(),
                    people: vec![who],
                    remove,
                    note: String::new(),
                });
            }
            90..92 => {
                self.acknowledge(Vec::new(), None, InputMeaning::Paused(true));
                self.machine.fact(Fact::Paused { by: operator() });
            }
            _ => {
                self.acknowledge(Vec::new(), None, InputMeaning::Paused(false));
                self.machine.fact(Fact::Resumed { by: operator(), skip_wait: false, utility: false });
            }
        }
    }

    fn preview(&mut self, what: ApprovalKind) {
        self.list_templates();
        if what != ApprovalKind::Retry && self.templates[1].category != Category::Utility {
            return;
        }
        let percent_chosen = if what == ApprovalKind::Retry { 90 } else { 50 };
        let mut rows = Vec::new();
        for (_, hold) in self.machine.holds() {
            if let Ok(row) = self.machine.row(&hold, &what)
                && self.chance(percent_chosen)
            {
                rows.push(row);
            }
        }
        self.previews.push(self.machine.approval(what, rows));
    }

    fn commit_preview(&mut self) {
        let Some(index) = self.random.choice(0..self.previews.len()) else { return };
        let mut approved = self.previews.swap_remove(index);
        let skipped = self.decide(Fact::Approved(approved.clone()));
        approved.rows.retain(|row| !skipped.contains(&row.message));
        self.ledger.acknowledged.last_mut().unwrap().meaning = InputMeaning::Approved(Box::new(approved));
    }

    fn withdraw(&mut self) {
        let Some((_, hold)) = self.random.choice(self.machine.holds()) else { return };
        let by = operator();
        let holds = vec![hold.key];
        let fact =
            if self.chance(75) { Fact::Cancelled { by, holds } } else { Fact::Dismissed { by, holds } };
        if self.decide(fact).is_empty() {
            self.ledger.acknowledged.last_mut().unwrap().meaning = InputMeaning::Withdrew(hold.members);
        }
    }

    /// Records a decision. Returns the rows that the service said it left out.
    fn decide(&mut self, fact: Fact) -> Vec<Key> {
        self.acknowledge(Vec::new(), None, InputMeaning::Nothing);
        self.machine.fact(fact).into_skipped().into_iter().map(|(key, _)| key).collect()
    }
}
