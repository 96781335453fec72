//! Changing a campaign's settings.

use std::collections::BTreeSet;

use super::transaction::Transaction;
use crate::domain::{
    db::tables::Campaigns,
    records::{Actor, AuditAction, CampaignChange, CampaignPart},
    types::{CampaignId, Time, ZoneId},
};

impl Transaction<'_> {
    pub(super) fn set_campaign(&mut self, by: Actor, name: &str, change: CampaignChange) {
        self.finish_sweep();
        let id = self.db.intern(name);
        // A script may go on using a name that was changed.
        let shown_under = self.db.part_named(id).reported_as;
        let mut campaign = self.db.campaign(shown_under);
        let mut said = Vec::new();
        if let Some(at) = change.expires_at {
            said.push(format!("offer ends {at}"));
        }
        if change.clear_expiry {
            said.push("no offer end".to_owned());
        }
        let ends_at = (change.expires_at.is_some() || change.clear_expiry).then_some(change.expires_at);
        let zone = change.timezone.as_ref().map(|zone| self.db.intern(&zone.to_string()));
        if let Some(zone) = &change.timezone {
            said.push(format!("time zone {zone}"));
        }
        if let Some(note) = change.note {
            said.push(format!("note: {note}"));
            campaign.note = note;
        }
        if let Some(size) = change.audience_size {
            said.push(format!("audience of {size}"));
            campaign.audience_size = Some(size);
        }
        if self.db.part_named(shown_under).known_as == self.db.part_named(id).known_as {
            campaign.ends_at = ends_at.unwrap_or(campaign.ends_at);
            campaign.zone = change.timezone.or(campaign.zone);
        }
        self.db.put::<Campaigns>(&shown_under, &campaign);
        self.audit(by, AuditAction::Campaign, format!("{name}: {}", said.join("; ")));
        self.set_terms(id, ends_at, zone);
    }

    /// Gives an end and a zone to the messages that are reported under this name, or once were.
    fn set_terms(&mut self, name: CampaignId, ends_at: Option<Option<Time>>, zone: Option<ZoneId>) {
        let now = self.now;
        let own = self.db.part_named(name);
        let changed = self.change_parts(name, |parts| {
            for part in parts.iter_mut().filter(|part| part.has_borne(name)) {
                // A part that was split off follows its old name only until it is given a value of its own.
                let is_split_off = part.reported_as != own.reported_as;
                let has_own_end = is_split_off && part.ends_at != own.ends_at;
                let has_own_zone = is_split_off && part.zone != own.zone;
                // Being merged into this campaign must not bring another's finished offer back.
                let is_anothers_past =
                    part.known_as != own.known_as && part.ends_at.is_some_and(|at| at <= now);
                if let Some(ends_at) = ends_at
                    && !has_own_end
                    && !is_anothers_past
                {
                    part.ends_at = ends_at;
                }
                if zone.is_some() && !has_own_zone {
                    part.zone = zone;
                }
            }
        });
        self.begin_sweep(changed, None);
    }

    /// Offers the parts of every name that has any, and of `also`, to `change`. Returns the names that it changed.
    pub(super) fn change_parts(
        &mut self,
        also: CampaignId,
        mut change: impl FnMut(&mut Vec<CampaignPart>),
    ) -> BTreeSet<CampaignId> {
        let stored = self.db.all::<Campaigns>(&()).into_iter().map(|(name, _)| name);
        let mut names: BTreeSet<CampaignId> = stored.chain([also]).collect();
        names.retain(|name| {
            let before = self.db.campaign(*name).into_parts(*name);
            let mut parts = before.clone();
            change(&mut parts);
            let is_changed = parts != before;
            if is_changed {
                self.db.update::<Campaigns, _>(name, |campaign| campaign.parts = parts);
            }
            is_changed
        });
        names
    }
}
