//! Campaigns' settings, and the suppression list.

use super::session::ClientSession;
use crate::{
    domain::{
        apply::Receipt,
        db::{
            Db,
            tables::{Names, Suppressed},
        },
        records::{AuditAction, CampaignChange, Fact, MoveScope, UNREGISTERED, check_campaign_name},
        rules::identity,
        types::{Address, NameHash},
    },
    protocol::{
        Fault,
        intake::{self, Imported, ListSuppressed, MoveCampaign, SetCampaign, Suppress, SuppressedPage},
    },
    service::requests::intake::intake::ImportOrders,
    text::{clip, counted},
};

const PAGE: usize = 2000;
pub(super) const LONGEST_NOTE: usize = 1000;

/// Checks a campaign's name, and returns it as it is stored.
pub fn campaign_name(name: &str) -> Result<String, Fault> {
    check_campaign_name(name).map(str::to_owned).map_err(Fault::Invalid)
}

impl ClientSession {
    pub(super) fn set_campaign(&self, call: SetCampaign) -> Result<(), Fault> {
        let SetCampaign { campaign, expires_at, clear_expiry, timezone, note, audience_size } = call;
        let note = note.map(|note| clip(note.trim(), LONGEST_NOTE).to_owned());
        let change = CampaignChange { expires_at, clear_expiry, timezone, note, audience_size };
        if change == CampaignChange::default() {
            return Err(Fault::Invalid(
                "nothing to set; give an offer end, a time zone, a note or an audience size".into(),
            ));
        }
        self.change_campaign(Fact::CampaignSet {
            by: self.actor.clone(),
            campaign: campaign_name(&campaign)?,
            change,
        })
    }

    pub(super) fn move_campaign(&self, call: MoveCampaign) -> Result<(), Fault> {
        let from = campaign_name(&call.from)?;
        let to = campaign_name(&call.to)?;
        if from == to || to == UNREGISTERED {
            return Err(Fault::Invalid(format!("{from} cannot be moved to {to}; give another name")));
        }
        // Every later message that nobody registered, passcodes too, would count as this campaign's.
        if from == UNREGISTERED {
            return Err(Fault::Refused(format!(
                "{UNREGISTERED} cannot be renamed; import the send log, which names its messages"
            )));
        }
        if self.context.state.read_current(|db| db.get::<Names>(&NameHash::of(&from)))?.is_none() {
            return Err(Fault::Refused(format!(
                "no campaign is called {from}; `holdover report` lists them"
            )));
        }
        let by = self.actor.clone();
        self.change_campaign(Fact::CampaignMoved {
            by,
            from,
            to,
            since: call.since,
            scope: MoveScope::Reports,
        })
    }

    /// Returns once the change has reached all of the campaign's people.
    fn change_campaign(&self, change: Fact) -> Result<(), Fault> {
        let no_selection = self.context.campaign_changes.write();
        self.record(change)?;
        drop(no_selection);
        self.context.state.await_sweep()
    }

    pub(super) fn import_orders(
        &self,
        ImportOrders { source, orders }: ImportOrders,
    ) -> Result<Imported, Fault> {
        let count = orders.len() as u64;
        let Receipt::Taken { already_known, .. } = self.record(Fact::Ordered(orders))? else {
            return Err(Fault::pending());
        };
        self.audit(
            AuditAction::Import,
            format!("{} from {}", counted(count, "order", "orders"), clip(&source, 200)),
        );
        Ok(Imported { imported: count, already_known, ..Imported::default() })
    }

    /// Returns how many people were added or removed.
    pub(super) fn suppress(&self, call: Suppress) -> Result<u64, Fault> {
        let note = clip(call.note.trim(), LONGEST_NOTE).to_owned();
        let fact =
            Fact::Suppressed { by: self.actor.clone(), people: call.people, remove: call.remove, note };
        match self.record(fact)? {
            Receipt::Acted { done, .. } => Ok(done),
            _ => Ok(0),
        }
    }
}

/// Returns a page of the suppression list.
pub fn suppressed(db: &Db, call: &ListSuppressed) -> SuppressedPage {
    let after = call.after.as_deref().and_then(Address::parse);
    let page = db.scan::<Suppressed>(&(), after.as_ref(), PAGE);
    let next = page.last().filter(|_| page.len() == PAGE).map(|(last, ())| last.to_string());
    let row = |(recipient, ()): (Address, ())| {
        let suppression = identity::person_at(db, &recipient)?.consent.suppressed?;
        Some(intake::SuppressedRow {
            recipient,
            at: suppression.at,
            by: suppression.by,
            note: suppression.note,
        })
    };
    SuppressedPage { rows: page.into_iter().filter_map(row).collect(), next }
}
