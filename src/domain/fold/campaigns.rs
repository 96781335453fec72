//! Changing a campaign's settings, and moving its messages to another.

use std::collections::BTreeSet;

use super::Fold;
use crate::domain::{
    campaign::Campaign,
    fact::{Actor, CampaignChange},
    ids::Name,
    person::Person,
    report::figure,
    tables::Campaigns,
    time::Time,
};

impl Fold<'_> {
    pub(super) fn set_campaign(&mut self, by: Actor, campaign: &str, change: CampaignChange) {
        let name = self.book.name(campaign);
        let said = [
            change.expires_at.map(|at| format!("offer ends {at}")),
            change.clear_expiry.then(|| "no offer end".to_owned()),
            change.timezone.as_ref().map(|zone| format!("time zone {zone}")),
            change.note.as_ref().map(|note| format!("note: {note}")),
            change.audience_size.map(|size| format!("audience of {size}")),
        ];
        let moves_timers = change.expires_at.is_some() || change.clear_expiry || change.timezone.is_some();
        self.book.update::<Campaigns, _>(&name, |known| {
            known.ends_at = change.expires_at.or(known.ends_at.filter(|_| !change.clear_expiry));
            known.zone = change.timezone.or(known.zone.take());
            known.audience_size = change.audience_size.or(known.audience_size);
            known.note = change.note.unwrap_or(std::mem::take(&mut known.note));
        });
        let said: Vec<_> = said.into_iter().flatten().collect();
        self.audit(by, "campaign", format!("{campaign}: {}", said.join("; ")), None, Vec::new());
        if moves_timers {
            self.each_hold(|listing| listing.campaign == name, |_, _, _| {});
        }
    }

    pub(super) fn move_campaign(&mut self, by: Actor, from_text: &str, to_text: &str, since: Option<Time>) {
        let (from, to) = (self.book.name(from_text), self.book.name(to_text));
        let source = Campaign::get(self.book, from);
        self.book.update::<Campaigns, _>(&to, |target| {
            // A name that was moved away whole is in use again.
            target.moves.retain(|(since, _)| *since != Time::EPOCH);
            target.zone = target.zone.take().or(source.zone);
            if since.is_none() {
                // An offer's end must not be lost by a change of name.
                target.ends_at = target.ends_at.into_iter().chain(source.ends_at).min();
                target.audience_size =
                    target.audience_size.into_iter().chain(source.audience_size).reduce(u64::saturating_add);
                target.failures_only = target.failures_only.max(source.failures_only);
                if target.note.is_empty() {
                    target.note = source.note;
                }
            }
        });
        self.cut_ways_back(to, from);
        self.book.update::<Campaigns, _>(&from, |source| {
            let since = since.unwrap_or(Time::EPOCH);
            source.moves.retain(|(other, _)| *other != since);
            source.moves.push((since, to));
            source.moves.sort();
        });
        let part = since.map(|since| format!(" from {since} on")).unwrap_or_default();
        self.audit(by, "campaign", format!("moved {from_text}{part} to {to_text}"), None, Vec::new());
        let is_whole = since.is_none();
        let is_in_it = |person: &Person| {
            person.messages.iter().any(|message| message.campaign == from)
                || person.orders.iter().any(|order| order.label == Some(from))
                || person.counted_in.contains(&from)
        };
        self.each_person(is_in_it, |_, person| {
            let labels = person.orders.iter_mut().filter_map(|order| order.label.as_mut());
            labels
                .chain(&mut person.counted_in)
                .filter(|name| is_whole && **name == from)
                .for_each(|name| *name = to);
        });
        if is_whole {
            figure::move_remains(self.book, from, to);
        }
    }

    /// No chain of moves may lead from a target back to its source, or messages would go in circles.
    fn cut_ways_back(&mut self, target: Name, source: Name) {
        let mut ahead = vec![target];
        let mut visited = BTreeSet::new();
        while let Some(name) = ahead.pop() {
            if visited.insert(name) {
                self.book.update::<Campaigns, _>(&name, |campaign| {
                    campaign.moves.retain(|(_, away)| *away != source);
                    ahead.extend(campaign.moves.iter().map(|(_, away)| *away));
                });
            }
        }
    }
}
