//! Working out a person's holds from their facts.

use super::{
    Hold, Lane, Queued,
    group::{self, Group},
};
use crate::domain::{
    attempt::{Approval, Attempt, Fate, Kind},
    book::Book,
    catalogue, codes,
    fact::Voided,
    ids::Key,
    message::Message,
    person::{Decided, Person},
    state::{Reason, State},
    time::{DAY, Time},
};

/// How long a message with no outcome keeps the person's other holds waiting. Silence is normal
/// for a phone that is off, and must not shut someone out for good.
const BUSY: i64 = 3 * DAY;

/// Recomputes `person.holds`, and ends for good each approval that no longer stands.
pub fn settle(person: &mut Person, book: &Book, now: Time) -> Vec<Voided> {
    group::attribute(person, book);
    let fates: Vec<_> =
        person.attempts.iter().map(|attempt| (attempt, attempt.fate(&person.messages))).collect();
    let spent: Vec<_> = fates.into_iter().filter(|(_, fate)| fate.spends()).collect();
    let (mut holds, mut standing, mut voided) = (Vec::new(), Vec::new(), Vec::new());
    for group in group::groups(person, book) {
        let members: Vec<Key> = group.members.iter().map(|member| member.key).collect();
        let (own, others): (Vec<_>, Vec<_>) =
            spent.iter().partition(|(attempt, _)| attempt.covers.iter().any(|key| members.contains(key)));
        let case = Case { person, book, now, group, own, others };
        let mut hold = case.unapproved(members);
        let approvals: Vec<_> =
            person.approvals.iter().filter(|approval| hold.members.contains(&approval.message)).collect();
        for approval in approvals {
            match case.objection(&hold, approval) {
                None => {
                    standing.push(approval.clone());
                    case.approve(&mut hold, approval);
                }
                Some(why) if !case.has_left(approval) => {
                    voided.push(Voided { message: approval.message, batch: approval.batch, why })
                }
                Some(_) => {}
            }
        }
        holds.push(hold);
    }
    person.holds = holds;
    person.approvals = standing;
    voided.iter().for_each(|void| person.decide(now, void.message, Decided::ApprovalEnded(void.why)));
    voided
}

struct Case<'a> {
    person: &'a Person,
    book: &'a Book,
    now: Time,
    group: Group<'a>,
    /// The attempts spent on this hold, and on the person's others.
    own: Vec<(&'a Attempt, Fate)>,
    others: Vec<(&'a Attempt, Fate)>,
}

impl Case<'_> {
    /// The hold as it would be with no approval.
    fn unapproved(&self, members: Vec<Key>) -> Hold {
        let Self { person, group, .. } = self;
        let source = group.source();
        let to = person.destination(source).cloned();
        let recipient = to.clone().filter(|to| to.phone().is_some()).or_else(|| person.address().cloned());
        let block = person
            .consent
            .bar()
            .or(recipient.as_ref().filter(|address| address.country().is_us()).map(|_| Reason::UsNumber))
            .or((!source.has_content || to.is_none()).then_some(Reason::NoContent));
        let first_to_arrive =
            group.members.iter().min_by_key(|member| member.capped_as.as_ref().map(|(arrival, _)| *arrival));
        let first_cap = group.members[0].capped_at().unwrap_or_default();
        let in_flight_elsewhere = self.others.iter().filter(|(_, fate)| fate.in_flight());
        let (state, reason) = self.state(block);
        Hold {
            key: first_to_arrive.map_or(source.key, |member| member.key),
            members,
            source: source.key,
            campaign: group.campaign,
            template: source.template.or(group.members.iter().find_map(|member| member.template)),
            number: source.number,
            to,
            recipient,
            state,
            reason,
            block,
            capped_at: group
                .members
                .iter()
                .filter_map(|member| member.capped_at())
                .fold(first_cap, Time::max),
            retry_at: self.out_of_quiet_hours(self.after_cap().max(self.after_last_retry())),
            ends_at: group.ends_at,
            ends_by_default: group.ends_by_default,
            retry_spent: self.has_spent(Kind::Retry),
            resend_spent: self.has_spent(Kind::Resend),
            busy_until: in_flight_elsewhere.map(|(attempt, _)| attempt.at + BUSY).max().unwrap_or_default(),
            batch: self.own.iter().max_by_key(|(attempt, _)| attempt.at).map(|(attempt, _)| attempt.batch),
            queued: None,
            recovered_by: self
                .own
                .iter()
                .filter(|(_, fate)| *fate == Fate::Delivered)
                .map(|(attempt, _)| attempt.kind)
                .min(),
            had_it_already: group.was_just_delivered(person),
            retried_elsewhere: group
                .second_tries(person)
                .any(|again| (first_cap..first_cap + DAY).contains(&again.at())),
        }
    }

    fn state(&self, block: Option<Reason>) -> (State, Option<Reason>) {
        let Self { person, group, own, .. } = self;
        let arrived = |message: &Message| message.delivered_at.is_some();
        if group.members.iter().copied().chain(group.second_tries(person)).any(arrived) {
            return (State::Delivered, None);
        }
        if own.iter().any(|(_, fate)| *fate == Fate::Delivered) {
            return (State::Recovered, None);
        }
        let in_flight = own.iter().find_map(|(_, fate)| match fate {
            Fate::Calling => Some((State::Approved, Some(Reason::Sending))),
            Fate::Sent { paced } => Some((State::Sent, paced.then_some(Reason::Pacing))),
            Fate::Exported => Some((State::Sent, Some(Reason::Exported))),
            Fate::Unknown => Some((State::Unknown, None)),
            Fate::Delivered | Fate::Failed(_) | Fate::Refused(_) => None,
        });
        let failed_retry = own.iter().find_map(|(attempt, fate)| match (attempt.kind, fate) {
            (Kind::Retry, Fate::Failed(codes::CAPPED)) => Some((State::CappedAgain, None)),
            (Kind::Retry, Fate::Failed(code)) => Some((State::Failed, Some(Reason::Code(*code)))),
            _ => None,
        });
        let dismissed = group.members.iter().any(|member| person.dismissed.contains(&member.key));
        in_flight
            .or(dismissed.then_some((State::Dismissed, None)))
            .or(failed_retry)
            .or((self.now >= group.ends_at).then_some((State::Expired, None)))
            .unwrap_or((if block.is_some() { State::Blocked } else { State::Held }, block))
    }

    fn has_spent(&self, kind: Kind) -> bool {
        self.own.iter().any(|(attempt, _)| attempt.kind == kind)
    }

    fn after_cap(&self) -> Time {
        self.person.last_cap.unwrap_or_default() + self.book.policy().wait()
    }

    fn after_last_retry(&self) -> Time {
        let retries = self.others.iter().filter(|(attempt, _)| attempt.kind == Kind::Retry);
        retries.map(|(attempt, _)| attempt.at + self.book.policy().wait()).max().unwrap_or_default()
    }

    fn out_of_quiet_hours(&self, at: Time) -> Time {
        self.book.policy().quiet_hours.next_allowed(at, &self.group.settings.zone(self.book))
    }

    fn has_left(&self, approval: &Approval) -> bool {
        self.own.iter().any(|(attempt, fate)| attempt.batch == approval.batch && *fate != Fate::Calling)
    }

    /// Why an approval no longer stands.
    fn objection(&self, hold: &Hold, approval: &Approval) -> Option<Reason> {
        let destination =
            self.person.message(approval.message).and_then(|message| self.person.destination(message));
        // It outlives its own call, since Meta may yet refuse that without spending it.
        let calling =
            self.own.iter().any(|(attempt, fate)| attempt.batch == approval.batch && *fate == Fate::Calling);
        if let Some(bar) = self.person.consent.bar() {
            Some(bar)
        } else if self.person.consent.last_stop() >= Some(approval.void_if_stopped_from) {
            Some(Reason::OptedOut)
        } else if !destination.is_some_and(|to| to.same_as(&approval.to)) {
            Some(Reason::NumberChanged)
        } else if catalogue::revision(self.book, approval.template, Some(approval.number))
            != approval.revision
        {
            Some(Reason::TemplateChanged)
        } else if calling && hold.reason == Some(Reason::Sending) {
            None
        } else if self.now >= hold.ends_at && hold.state != State::Delivered {
            Some(Reason::OfferEnds)
        } else {
            hold.allows(approval.kind.into()).err()
        }
    }

    fn approve(&self, hold: &mut Hold, approval: &Approval) {
        if hold.reason == Some(Reason::Sending) {
            return;
        }
        let mut waits = vec![(approval.not_before, Reason::NotDue), (hold.busy_until, Reason::OneAtATime)];
        if approval.kind == Kind::Retry {
            waits.extend([(self.after_cap(), Reason::NotDue), (self.after_last_retry(), Reason::OneADay)]);
        }
        let (earliest, reason) = waits.into_iter().max().unwrap_or((self.now, Reason::NotDue));
        let Approval { batch, kind, number, template, .. } = *approval;
        let lane = Lane { batch, kind, number, template, campaign: hold.campaign };
        hold.queued = Some(Queued { lane, due: self.out_of_quiet_hours(earliest) });
        (hold.state, hold.reason, hold.batch) = (State::Approved, Some(reason), Some(batch));
    }
}
