//! Changing a campaign's settings, and moving its messages to another.

use std::collections::BTreeSet;

use super::transaction::Transaction;
use crate::domain::{
    db::{
        Db,
        tables::{Campaigns, KeptCounts},
    },
    records::{Actor, AuditAction, Campaign, CampaignChange, CampaignMove, Counter, Person, ReplacedMove},
    types::{CampaignId, Time, keep_earliest},
};

impl Transaction<'_> {
    pub(super) fn set_campaign(&mut self, by: Actor, name: &str, change: CampaignChange) {
        let id = self.db.intern(name);
        let moves_timers = change.expires_at.is_some() || change.clear_expiry || change.timezone.is_some();
        let mut campaign = self.db.campaign(id);
        let mut said = Vec::new();
        if let Some(at) = change.expires_at {
            said.push(format!("offer ends {at}"));
            campaign.ends_at = Some(at);
        }
        if change.clear_expiry {
            said.push("no offer end".to_owned());
            campaign.ends_at = change.expires_at;
        }
        if let Some(zone) = change.timezone {
            said.push(format!("time zone {zone}"));
            campaign.zone = Some(zone);
        }
        if let Some(note) = change.note {
            said.push(format!("note: {note}"));
            campaign.note = note;
        }
        if let Some(size) = change.audience_size {
            said.push(format!("audience of {size}"));
            campaign.audience_size = Some(size);
        }
        self.db.put::<Campaigns>(&id, &campaign);
        self.audit(by, AuditAction::Campaign, format!("{name}: {}", said.join("; ")));
        if moves_timers {
            self.refresh_holds(|listing| listing.campaign == id);
        }
    }

    /// Moves the messages sent from `since` on, or else the whole campaign.
    pub(super) fn move_campaign(
        &mut self,
        by: Actor,
        from_name: &str,
        to_name: &str,
        since: Option<Time>,
        replaced: ReplacedMove,
    ) {
        let from = self.db.intern(from_name);
        let to = self.db.intern(to_name);
        let is_whole = since.is_none();
        // The target's settings and onward moves change too, and its holds are derived from those.
        let mut affected = self.reachable_from(from);
        affected.extend(self.reachable_from(to));

        let source = self.db.campaign(from);
        self.db.update::<Campaigns, _>(&to, |target| inherit(target, source, is_whole));
        // No chain of moves may lead from the target back to the source, or messages would go in circles.
        for onward in self.reachable_from_avoiding(to, Some(from)) {
            self.db
                .update::<Campaigns, _>(&onward, |campaign| campaign.moves.retain(|moved| moved.to != from));
        }
        self.db.update::<Campaigns, _>(&from, |source| {
            let since = since.unwrap_or(Time::EPOCH);
            source.moves.retain(|moved| moved.since != since);
            source.moves.push(CampaignMove { since, to });
            source.moves.sort();
        });
        let part = since.map(|since| format!(" from {since} on")).unwrap_or_default();
        self.audit(by, AuditAction::Campaign, format!("moved {from_name}{part} to {to_name}"));

        let is_affected = |person: &Person| {
            person.messages.iter().any(|message| affected.contains(&message.campaign))
                || person.orders.iter().any(|order| order.label == Some(from))
                || person.counted_in.contains(&from)
        };
        self.edit_people(is_affected, |this, person| {
            if replaced == ReplacedMove::Kept {
                keep_in_place(this.db, person);
            }
            if is_whole {
                relabel(person, from, to);
            }
        });
        if is_whole {
            self.move_kept_counts(from, to);
        }
    }

    /// Returns a campaign, and every campaign that its moves lead to.
    fn reachable_from(&self, start: CampaignId) -> BTreeSet<CampaignId> {
        self.reachable_from_avoiding(start, None)
    }

    fn reachable_from_avoiding(
        &self,
        start: CampaignId,
        avoided: Option<CampaignId>,
    ) -> BTreeSet<CampaignId> {
        let mut found = BTreeSet::new();
        let mut ahead = vec![start];
        while let Some(id) = ahead.pop() {
            if found.insert(id) {
                let targets = self.db.campaign(id).moves.into_iter().map(|moved| moved.to);
                ahead.extend(targets.filter(|to| Some(*to) != avoided));
            }
        }
        found
    }

    /// Moves what retention left of a campaign's figures.
    fn move_kept_counts(&mut self, from: CampaignId, to: CampaignId) {
        self.db.write_counts();
        for (counter, amount) in self.db.all::<KeptCounts>(&(Counter::CAMPAIGN, from)) {
            if let Counter::Campaign(_, _, figure) = counter {
                self.db.add_for_good(figure.of(from), -amount);
                self.db.add_for_good(figure.of(to), amount);
            }
        }
    }
}

/// Gives the target of a move the settings that must not be lost with the source's name.
fn inherit(target: &mut Campaign, source: Campaign, is_whole: bool) {
    // A name that was moved away whole is in use again.
    target.moves.retain(|moved| moved.since != Time::EPOCH);
    target.zone = target.zone.take().or(source.zone);
    if !is_whole {
        return;
    }
    if let Some(ends_at) = source.ends_at {
        keep_earliest(&mut target.ends_at, ends_at);
    }
    if let Some(size) = source.audience_size {
        target.audience_size = Some(target.audience_size.unwrap_or(0).saturating_add(size));
    }
    target.failures_only = target.failures_only.max(source.failures_only);
    if target.note.is_empty() {
        target.note = source.note;
    }
}

/// Labels the messages that a replaced move had moved with the campaign that they are in, so that they
/// do not jump back.
fn keep_in_place(db: &Db, person: &mut Person) {
    for message in &mut person.messages {
        let sent_at = message.at();
        if message.attempt.is_none()
            && let Some(label) = &mut message.label
            && db.resolve_campaign(label.campaign, sent_at) != db.resolve_campaign(message.campaign, sent_at)
        {
            label.campaign = message.campaign;
        }
    }
}

/// Messages follow a move by themselves. Orders and finished campaigns are renamed here.
fn relabel(person: &mut Person, from: CampaignId, to: CampaignId) {
    let order_labels = person.orders.iter_mut().filter_map(|order| order.label.as_mut());
    for label in order_labels.chain(&mut person.counted_in) {
        if *label == from {
            *label = to;
        }
    }
}
