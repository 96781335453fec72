//! Renaming, merging and splitting campaigns.

use std::collections::BTreeSet;

use super::transaction::Transaction;
use crate::domain::{
    db::{
        Db,
        tables::{Campaigns, KeptCounts},
    },
    records::{Actor, AuditAction, Campaign, CampaignPart, Counter, FigureSection, MoveScope, Renamed},
    reports::counters,
    types::{CampaignId, Time, keep_earliest},
};

impl Transaction<'_> {
    /// Moves the messages sent from `since` on, or else the whole campaign.
    pub(super) fn move_campaign(
        &mut self,
        by: Actor,
        from_name: &str,
        to_name: &str,
        since: Option<Time>,
        scope: MoveScope,
    ) {
        self.finish_sweep();
        let from = self.db.intern(from_name);
        let to = self.db.intern(to_name);
        let is_whole = since.is_none();
        let moved = self.first_part_to_move(from, since.unwrap_or(Time::EPOCH));
        let is_new_name = self.is_free(to);

        let mut changed = self.report_elsewhere(from, &moved, to);
        let source = self.db.campaign(moved.reported_as);
        self.db.update::<Campaigns, _>(&to, |target| inherit(target, &source, is_whole, is_new_name, scope));
        match scope {
            MoveScope::Reports if is_new_name => changed.extend(self.take_name(to, &moved)),
            MoveScope::Reports => {}
            MoveScope::ReportsAndRules => changed.extend(self.take_rules_of(to, is_new_name)),
        }
        let part = since.map(|since| format!(" from {since} on")).unwrap_or_default();
        self.audit(by, AuditAction::Campaign, format!("moved {from_name}{part} to {to_name}"));

        let emptied = Some(moved.reported_as).filter(|name| self.db.campaign(*name).is_moved_away(*name));
        let emptied = emptied.filter(|_| is_whole);
        changed.extend(emptied);
        self.begin_sweep(changed, emptied.map(|from| Renamed { from, to }));
        if let Some(emptied) = emptied {
            self.move_kept_counts(emptied, to);
        }
    }

    /// Returns what `from` stands for at `since`. Where none of its messages bear the name any more, it
    /// stands for the campaign that they are reported as.
    fn first_part_to_move(&self, from: CampaignId, since: Time) -> CampaignPart {
        let mut parts = self.db.campaign(from).into_parts(from);
        cut(&mut parts, since);
        parts.retain(|part| part.since >= since);
        let index = parts.iter().position(|part| part.reported_as == from).unwrap_or(0);
        CampaignPart { since, ..parts.swap_remove(index) }
    }

    /// Returns whether no campaign has this name now.
    fn is_free(&mut self, name: CampaignId) -> bool {
        self.db.write_counts();
        match self.db.get::<Campaigns>(&name) {
            Some(campaign) => campaign.is_moved_away(name),
            None => counters::read(self.db, name, FigureSection::Summary).is_empty(),
        }
    }

    /// Reports the messages that `from` stands for as `to`. Returns the names that they were sent under.
    fn report_elsewhere(
        &mut self,
        from: CampaignId,
        moved: &CampaignPart,
        to: CampaignId,
    ) -> BTreeSet<CampaignId> {
        let is_moved = |part: &CampaignPart| part.reported_as == moved.reported_as && part.has_borne(from);
        self.change_parts(from, |parts| {
            if parts.iter().rfind(|part| part.since <= moved.since).is_some_and(is_moved) {
                cut(parts, moved.since);
            }
            for part in parts.iter_mut().filter(|part| part.since >= moved.since && is_moved(part)) {
                part.report_as(to);
            }
        })
    }

    /// Makes a free name one more name of the moved campaign, so that what is sent or imported under it is
    /// the same offer, with the same end.
    fn take_name(&mut self, name: CampaignId, moved: &CampaignPart) -> BTreeSet<CampaignId> {
        let own = CampaignPart { reported_as: name, former_names: Vec::new(), ..moved.clone() };
        // What was sent under the name in its earlier use stays where it was moved to.
        let now = self.now;
        self.db.update::<Campaigns, _>(&name, |campaign| {
            let since = if campaign.parts.is_empty() { Time::EPOCH } else { now + 1 };
            campaign.parts.retain(|part| part.since < since);
            campaign.parts.push(CampaignPart { since, ..own });
        });
        let mut changed = self.change_parts(name, |parts| {
            for part in parts {
                part.former_names.retain(|former| *former != name);
            }
        });
        changed.insert(name);
        changed
    }

    /// Has the rules go by `name` for everything that is reported under it, as format 1 did.
    fn take_rules_of(&mut self, name: CampaignId, takes_back: bool) -> BTreeSet<CampaignId> {
        let ruled = part_of_format_1(self.db, name);
        self.change_parts(name, |parts| {
            for part in parts {
                if takes_back && part.former_names.contains(&name) {
                    part.report_as(name);
                }
                if part.reported_as == name {
                    part.known_as = name;
                    part.ends_at = ruled.ends_at;
                    part.zone = ruled.zone;
                }
            }
        })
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

/// Makes a part begin at this time, if none does.
fn cut(parts: &mut Vec<CampaignPart>, at: Time) {
    if let Some(index) = parts.iter().rposition(|part| part.since <= at)
        && parts[index].since < at
    {
        parts.insert(index + 1, CampaignPart { since: at, ..parts[index].clone() });
    }
}

/// Gives the target of a move the settings that reports must go on showing.
fn inherit(target: &mut Campaign, source: &Campaign, is_whole: bool, is_new_name: bool, scope: MoveScope) {
    match scope {
        MoveScope::Reports if is_new_name => {
            *target = Campaign { parts: std::mem::take(&mut target.parts), ..Campaign::default() };
            target.ends_at = source.ends_at;
            target.zone.clone_from(&source.zone);
        }
        MoveScope::Reports => {}
        MoveScope::ReportsAndRules => {
            target.zone = target.zone.take().or(source.zone.clone());
            if is_whole && let Some(ends_at) = source.ends_at {
                keep_earliest(&mut target.ends_at, ends_at);
            }
        }
    }
    if !is_whole {
        return;
    }
    if let Some(size) = source.audience_size {
        target.audience_size = Some(target.audience_size.unwrap_or(0).saturating_add(size));
    }
    target.failures_only = target.failures_only.max(source.failures_only);
    target.imports_have_replies |= source.imports_have_replies;
    if target.note.is_empty() {
        target.note.clone_from(&source.note);
    }
}

/// In format 1, a message had the end and the zone of the campaign that it was reported as.
fn part_of_format_1(db: &mut Db, name: CampaignId) -> CampaignPart {
    let Campaign { ends_at, zone, .. } = db.campaign(name);
    let zone = zone.map(|zone| db.intern(&zone.to_string()));
    CampaignPart { ends_at, zone, ..CampaignPart::whole(name) }
}

/// Turns the chains of moves in a snapshot of format 1 into parts. Only such a snapshot has an end, a zone
/// or a move with no parts.
pub(super) fn upgrade_format_1(db: &mut Db) {
    let mut old = db.all::<Campaigns>(&());
    old.retain(|(_, it)| {
        it.parts.is_empty() && (it.ends_at.is_some() || it.zone.is_some() || !it.moves.is_empty())
    });
    let mut upgraded = Vec::new();
    let moves = old.iter().flat_map(|(_, campaign)| &campaign.moves);
    let times: BTreeSet<Time> = moves.map(|moved| moved.since).chain([Time::EPOCH]).collect();
    for (name, campaign) in old {
        let mut parts: Vec<CampaignPart> = times.iter().map(|since| follow_chain(db, name, *since)).collect();
        parts.dedup_by_key(|part| part.reported_as);
        upgraded.push((name, Campaign { parts, moves: Vec::new(), ..campaign }));
    }
    for (name, campaign) in upgraded {
        db.put::<Campaigns>(&name, &campaign);
    }
}

fn follow_chain(db: &mut Db, mut name: CampaignId, since: Time) -> CampaignPart {
    let mut former_names = Vec::new();
    while let Some(moved) = db.campaign(name).moves.iter().rfind(|moved| moved.since <= since)
        && !former_names.contains(&moved.to)
    {
        former_names.push(name);
        name = moved.to;
    }
    CampaignPart { since, former_names, ..part_of_format_1(db, name) }
}
