//! Working out a person's holds from their facts.

use super::{
    copies::{self, Arrival, CopySearch, ResendText},
    eligibility,
    same_offer::{self, CappedOffer},
    sending_hours, still_true, wait_24h,
};
use crate::domain::{
    db::Db,
    records::{
        Approval, Arm, Attempt, AttemptKind, AttemptStatus, Block, Decided, Hold, HoldReason, HoldState,
        Lane, Locality, Message, Person, Queued, Refusal, Stops, VoidReason, Voided, Wait,
    },
    types::{Address, Country, DAY, Key, Time, error_codes, keep_latest},
};

/// How long a message with no outcome keeps the person's other holds waiting. Silence is normal
/// for a phone that is off, and must not shut someone out for good.
pub const BUSY: i64 = 3 * DAY;

/// Works out `person.holds` as of `now`, and ends for good each approval that no longer stands.
pub fn update(person: &mut Person, db: &Db, now: Time) -> Vec<Voided> {
    let derived = derive(person, db, now, &|approval| template_objection(db, approval));
    person.holds = derived.holds;
    person.approvals = derived.approvals;
    for void in &derived.voided {
        person.decide(now, void.message, Decided::ApprovalEnded(void.why));
    }
    note_cancellations(person);
    note_expiries(person, db);
    derived.voided
}

/// Works out `person.holds` for someone who was just loaded from a snapshot, and changes no fact.
///
/// An approval that today's rules would void is left out of the queue, and [`update`] voids it later.
pub fn restore(person: &mut Person, db: &Db) {
    let as_of = person.expired_until.unwrap_or(Time::EPOCH);
    person.holds = derive(person, db, as_of, &|_| None).holds;
    note_cancellations(person);
}

/// Returns why an approval no longer stands, going by what Meta says of its template today.
fn template_objection(db: &Db, approval: &Approval) -> Option<VoidReason> {
    let Approval { kind, template, number, revision, judged_utility, .. } = *approval;
    if db.template_revision(template, Some(number)) != revision {
        return Some(VoidReason::TemplateChanged);
    }
    if kind == AttemptKind::Resend {
        return None;
    }
    // The category may have been unknown when the retry was approved.
    let category = db.template_category(Some(template), Some(number));
    eligibility::category_allows(category, judged_utility).err().map(VoidReason::from)
}

/// Marks the holds whose approval a person took back. This comes last, since a void is a later decision.
fn note_cancellations(person: &mut Person) {
    for index in 0..person.holds.len() {
        let hold = &person.holds[index];
        person.holds[index].was_cancelled =
            hold.state == HoldState::Held && person.approval_ended(hold) == Some(VoidReason::Cancelled);
    }
}

/// Records what the passing of time has done, since no other fact of the person's says so.
fn note_expiries(person: &mut Person, db: &Db) {
    person.expired_until = person.archived().and_then(|archived| archived.expired_until);
    for hold in person.holds.iter().filter(|hold| hold.has_run_out()) {
        keep_latest(&mut person.expired_until, hold.ends_at);
        if hold.ends_by_default
            && hold.state == HoldState::Expired
            && let Some(first) = person.messages.iter_mut().find(|message| message.key == hold.members[0])
        {
            first.expired_after.get_or_insert(db.policy().default_offer());
        }
    }
}

#[derive(Default)]
struct Derived {
    holds: Vec<Hold>,
    /// The approvals that still stand.
    approvals: Vec<Approval>,
    voided: Vec<Voided>,
}

fn derive(
    person: &mut Person,
    db: &Db,
    now: Time,
    template_objection: &dyn Fn(&Approval) -> Option<VoidReason>,
) -> Derived {
    same_offer::attribute(person, db);
    let person = &*person;
    let attempts = person.attempts.iter();
    let attempts = attempts.map(|attempt| SpentAttempt { attempt, status: attempt.status(&person.messages) });
    let spent: Vec<SpentAttempt> = attempts.filter(|spent| spent.status.spends()).collect();

    let mut derived = Derived::default();
    let unfailed = copies::unfailed(person);
    for offer in same_offer::capped_offers(person, db) {
        let members: Vec<Key> = offer.members.iter().map(|member| member.key).collect();
        let (own, others) = spent.iter().partition(|spent| spent.attempt.covers_any(&members));
        let window = copies::window(offer.first_cap(), offer.ends_at);
        let copies =
            CopySearch { db, person, unfailed: unfailed.as_slice().into(), members: &members, window };
        let stops = person.consent.stops_towards(db.brand_behind(offer.source()), &db.policy());
        let facts = HoldFacts { person, db, now, stops, offer, own, others, copies };
        let mut hold = facts.unapproved_hold();
        for approval in &person.approvals {
            if !hold.members.contains(&approval.message) {
                continue;
            }
            match facts.objection(&hold, approval, template_objection(approval)) {
                None => {
                    derived.approvals.push(approval.clone());
                    facts.enqueue(&mut hold, approval);
                }
                // It has done its job, so it ends without being voided.
                Some(_) if facts.was_used(approval) => {}
                Some(why) => {
                    derived.voided.push(Voided { message: approval.message, batch: approval.batch, why });
                }
            }
        }
        derived.holds.push(hold);
    }
    derived
}

#[derive(Clone, Copy)]
struct SpentAttempt<'a> {
    attempt: &'a Attempt,
    status: AttemptStatus,
}

/// All that one hold is worked out from.
struct HoldFacts<'a> {
    person: &'a Person,
    db: &'a Db,
    now: Time,
    /// The stops that bind the brand whose offer it is.
    stops: Stops,
    offer: CappedOffer<'a>,
    /// The attempts that were spent on this hold.
    own: Vec<SpentAttempt<'a>>,
    /// The attempts that were spent on the person's other holds.
    others: Vec<SpentAttempt<'a>>,
    copies: CopySearch<'a>,
}

impl HoldFacts<'_> {
    /// Returns the hold as it would be with no approval.
    fn unapproved_hold(&self) -> Hold {
        let Self { person, offer, .. } = self;
        let source = offer.source();
        let to = person.destination(source);
        let recipient = to.filter(|to| to.phone().is_some()).or_else(|| person.address());
        let block = self.block(source, to, recipient);
        let copy = self.copies.of_capped(source);
        let (state, reason) = self.state(block, copy);
        let locality =
            Locality { zone: offer.zone, country: recipient.map_or(Country::UNKNOWN, Address::country) };
        // A later cap no longer moves the timer of a hold that is past its retry.
        let earliest_retry = if state.is_unsent() {
            self.after_latest_cap().max(self.after_latest_retry())
        } else {
            self.after_own_caps()
        };

        let arrival = |member: &&&Message| member.capped_as.as_ref().map(|capped| capped.arrived);
        let first_to_arrive = offer.members.iter().min_by_key(arrival).unwrap_or(&source);
        let first_cap = offer.first_cap();
        let caps = offer.members.iter().filter_map(|member| member.capped_at());
        // Where a file leaves the cap's time to be guessed, an order since the sending may be an order since the cap.
        let buyers_from =
            offer.members.iter().filter_map(|member| member.surely_capped_from()).fold(first_cap, Time::min);
        let overlaps = |spent: &SpentAttempt| (first_cap - BUSY..offer.ends_at).contains(&spent.attempt.at);
        let in_flight_elsewhere =
            self.others.iter().filter(|spent| spent.status.in_flight() && overlaps(spent));
        let latest = self.own.iter().max_by_key(|spent| spent.attempt.at);
        let delivered = self.own.iter().filter(|spent| spent.status == AttemptStatus::Delivered);
        Hold {
            key: first_to_arrive.key,
            members: self.copies.members.to_vec(),
            source: source.key,
            campaign: offer.members[0].campaign,
            template: source.template.or(offer.members.iter().find_map(|member| member.template)),
            number: source.number,
            brand: self.db.brand_behind(source),
            to: to.cloned(),
            recipient: recipient.cloned(),
            locality,
            state,
            reason,
            block,
            capped_at: caps.fold(first_cap, Time::max),
            retry_at: sending_hours::next_allowed(self.db, locality, earliest_retry),
            ends_at: offer.ends_at,
            ends_by_default: offer.ends_by_default,
            retry_spent: self.has_spent(AttemptKind::Retry),
            resend_spent: self.has_spent(AttemptKind::Resend),
            busy_until: in_flight_elsewhere.map(|spent| spent.attempt.at + BUSY).max().unwrap_or_default(),
            batch: latest.map(|spent| spent.attempt.batch),
            queued: None,
            recovered_by: delivered.map(|spent| spent.attempt.kind).min(),
            awaits_copy: copy == Some(Arrival::Awaited),
            retried_elsewhere: offer.was_retried_early(person, self.db),
            is_paused: offer.is_paused,
            was_cancelled: false,
            has_ordered: person.orders.iter().any(|order| order.at >= buyers_from),
            has_outlived_offer: matches!(state, HoldState::Sent | HoldState::Unknown)
                && self.now >= offer.ends_at,
        }
    }

    fn block(&self, source: &Message, to: Option<&Address>, recipient: Option<&Address>) -> Option<Block> {
        if let Some(block) = self.person.consent.block(self.stops) {
            Some(block)
        } else if recipient.is_some_and(|address| address.country().is_us()) {
            Some(Block::UsNumber)
        } else if !source.has_content || to.is_none() || source.number.is_none() {
            Some(Block::NoContent)
        } else {
            None
        }
    }

    /// The first of these that applies decides the state.
    fn state(&self, block: Option<Block>, copy: Option<Arrival>) -> (HoldState, Option<HoldReason>) {
        let Self { person, offer, own, .. } = self;
        if offer.was_delivered(&self.copies.unfailed, self.db) {
            return (HoldState::Delivered, None);
        }
        if own.iter().any(|spent| spent.status == AttemptStatus::Delivered) {
            return (HoldState::Recovered, None);
        }
        if copy == Some(Arrival::Delivered) {
            return (HoldState::Delivered, None);
        }
        for spent in own.iter().filter(|spent| !spent.attempt.is_given_up) {
            match spent.status {
                AttemptStatus::Calling => return (HoldState::Approved, Some(HoldReason::Sending)),
                AttemptStatus::Sent { paced: true } => return (HoldState::Sent, Some(HoldReason::Pacing)),
                AttemptStatus::Sent { paced: false } => return (HoldState::Sent, None),
                AttemptStatus::Exported => return (HoldState::Sent, Some(HoldReason::Exported)),
                AttemptStatus::Unknown => return (HoldState::Unknown, None),
                AttemptStatus::Delivered | AttemptStatus::Failed(_) | AttemptStatus::Refused(_) => {}
            }
        }
        if offer.members.iter().any(|member| person.dismissed.contains(&member.key)) {
            let is_unknown = own.iter().any(|spent| spent.status.in_flight());
            if person.assignment(self.copies.members).is_some_and(|it| it.arm == Arm::HeldOut) {
                return (HoldState::Dismissed, Some(HoldReason::Holdout));
            }
            return (HoldState::Dismissed, is_unknown.then_some(HoldReason::OutcomeUnknown));
        }
        // A failed re-send leaves the retry open, so only a failed retry closes the hold.
        for spent in own.iter().filter(|spent| spent.attempt.kind == AttemptKind::Retry) {
            match spent.status {
                AttemptStatus::Failed(error_codes::CAPPED) => return (HoldState::CappedAgain, None),
                AttemptStatus::Failed(code) => return (HoldState::Failed, Some(HoldReason::Failed(code))),
                _ => {}
            }
        }
        if self.now >= offer.ends_at {
            return (HoldState::Expired, None);
        }
        match block {
            Some(block) => (HoldState::Blocked, Some(HoldReason::Blocked(block))),
            None => (HoldState::Held, None),
        }
    }

    fn has_spent(&self, kind: AttemptKind) -> bool {
        self.own.iter().any(|spent| spent.attempt.kind == kind)
    }

    fn after_latest_cap(&self) -> Time {
        wait_24h::after_latest_cap(self.person, &self.db.policy())
    }

    fn after_own_caps(&self) -> Time {
        let ours = self.own.iter().flat_map(|spent| spent.attempt.messages(&self.person.messages));
        let caps = self.offer.members.iter().copied().chain(ours).filter_map(Message::capped_at);
        caps.max().unwrap_or_default() + wait_24h::length(&self.db.policy())
    }

    fn after_latest_retry(&self) -> Time {
        wait_24h::after_latest_retry(self.others.iter().map(|spent| spent.attempt), &self.db.policy())
    }

    /// Returns how far the furthest copy of an approved re-send has got.
    fn copy_of_resend(&self, approval: &Approval) -> Option<Arrival> {
        self.copies.of_resend(ResendText::of(Some(approval.template), approval.shown)?)
    }

    /// Returns the status of each attempt that this approval led to.
    fn attempts_of(&self, approval: &Approval) -> impl Iterator<Item = AttemptStatus> {
        self.own.iter().filter(|spent| spent.attempt.batch == approval.batch).map(|spent| spent.status)
    }

    fn was_used(&self, approval: &Approval) -> bool {
        self.attempts_of(approval).any(|status| status != AttemptStatus::Calling)
    }

    /// Returns why an approval no longer stands.
    fn objection(
        &self,
        hold: &Hold,
        approval: &Approval,
        of_template: Option<VoidReason>,
    ) -> Option<VoidReason> {
        let person = self.person;
        if let Some(block) = person.consent.block(self.stops) {
            return Some(block.into());
        }
        if self.stops.latest >= Some(approval.void_if_stopped_from) {
            return Some(Block::OptedOut.into());
        }
        let destination = person.message(approval.message).and_then(|message| person.destination(message));
        if !destination.is_some_and(|to| to.same_as(&approval.to)) {
            return Some(VoidReason::NumberChanged);
        }
        if of_template.is_some() {
            return of_template;
        }
        // An approval outlives its own call, since Meta may yet refuse that without spending it.
        if hold.is_sending() && self.attempts_of(approval).any(|status| status == AttemptStatus::Calling) {
            return None;
        }
        if self.now >= hold.ends_at && hold.state != HoldState::Delivered {
            return Some(Refusal::OfferEnds.into());
        }
        if self.copy_of_resend(approval) == Some(Arrival::Delivered) {
            return Some(Refusal::AlreadyHasIt.into());
        }
        if approval
            .components
            .as_deref()
            .is_some_and(|text| still_true::later_message(person, hold, text).is_some())
        {
            return Some(Refusal::Outdated.into());
        }
        let sends_at =
            if approval.kind == AttemptKind::Retry { hold.retry_at.max(self.now) } else { self.now };
        let verb = approval.kind.into();
        let allowed = eligibility::allows(hold, verb).and(eligibility::buyer_allows(
            hold,
            verb,
            approval.include_buyers,
        ));
        allowed.and(eligibility::link_lasts(approval.link_expires_at, sends_at)).err().map(VoidReason::from)
    }

    /// Gives an approved hold its place in the queue, at the end of its longest wait.
    fn enqueue(&self, hold: &mut Hold, approval: &Approval) {
        if hold.is_sending() {
            return;
        }
        let mut earliest = approval.not_before;
        let mut waits_for = Wait::NotDue;
        let mut wait_until = |until: Time, wait: Wait| {
            if until >= earliest {
                earliest = until;
                waits_for = wait;
            }
        };
        if approval.kind == AttemptKind::Retry {
            wait_until(self.after_latest_cap(), Wait::NotDue);
            wait_until(self.after_latest_retry(), Wait::OneADay);
            if let Some(hours) = approval.wait_hours {
                wait_until(wait_24h::after_hours(self.person, hours), Wait::NotDue);
            }
        }
        wait_until(hold.busy_until, Wait::OneAtATime);
        if hold.awaits_copy || self.copy_of_resend(approval).is_some() {
            // Only the copy's outcome ends this wait, and that has the hold worked out afresh.
            wait_until(hold.ends_at, Wait::SameInFlight);
        }

        let Approval { batch, kind, number, template, .. } = *approval;
        let lane = Lane { batch, kind, number, template, locality: hold.locality, is_paused: hold.is_paused };
        let due = sending_hours::next_allowed(self.db, hold.locality, earliest);
        hold.queued = Some(Queued { lane, due, waits_for });
        hold.state = HoldState::Approved;
        hold.reason = Some(HoldReason::Waiting(waits_for));
        hold.batch = Some(batch);
    }
}
