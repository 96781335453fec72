//! What each person adds to the running totals, and reading those totals back.

use super::participation;
use crate::domain::{
    db::{Db, tables::Counters},
    records::{
        Assignment, Attempt, AttemptKind, BatchStage, Charge, ChargeBasis, Counter, Figure, FigureSection,
        Hold, Message, MessageResult, Participation, Person, Purchase,
    },
    rules::{
        daily_limit,
        eligibility::{self, Verb},
    },
    types::{CampaignId, Category, Country, DAY, MINUTE, Time},
};

/// Every time zone's hours begin on a quarter of an hour.
pub const QUARTER: i64 = 15 * MINUTE;
/// The finest step of a chart.
pub const SLOT: i64 = 5 * MINUTE;

/// Returns what this person adds to the totals. It depends on nothing but their record and their holds.
/// What lies in their archive is left out.
pub fn of_person(person: &Person) -> Vec<Counter> {
    let mut counts = Vec::with_capacity(10 * person.messages.len() + 8);
    count_messages(person, &mut counts);
    for hold in &person.holds {
        if let Some(due) = due_figure(hold) {
            counts.push(due.of(hold.campaign));
        }
        if let Some(queued) = hold.queued {
            counts.push(Counter::Batch(queued.lane.batch, BatchStage::Waiting));
            counts.push(Counter::Queued(queued.lane.template));
            let price = person.approval_of(hold).and_then(|approval| approval.price);
            counts.extend(price.map(|price| Counter::Spent(queued.lane.batch, price)));
        }
        counts.extend(retry_figures(person, hold).into_iter().map(|figure| figure.of(hold.campaign)));
    }
    let archived_until = person.archived().map(|archived| archived.tally.until);
    for order in person.orders.iter().filter(|order| Some(order.at) > archived_until) {
        if let Some(campaign) = participation::campaign_of(order, person) {
            counts.push(Figure::Orders.of(campaign));
            counts.push(
                Figure::Sale { total: order.total, after_retry: follows_retry(order, person, campaign) }
                    .of(campaign),
            );
        }
    }
    for attempt in &person.attempts {
        if let Some(stage) = BatchStage::of(attempt.status(&person.messages)) {
            counts.push(Counter::Batch(attempt.batch, stage));
            count_attempt(attempt, stage, &mut counts);
        }
    }
    counts.extend(daily_limit::counters(person));
    counts
}

fn count_attempt(attempt: &Attempt, stage: BatchStage, counts: &mut Vec<Counter>) {
    if matches!(stage, BatchStage::InFlight | BatchStage::Delivered) {
        counts.extend(attempt.price.map(|price| Counter::Spent(attempt.batch, price)));
    }
    if let Some(trial) = attempt.trial.filter(|_| stage != BatchStage::InFlight) {
        let is_delivered = stage == BatchStage::Delivered;
        counts.extend([Counter::Retries(trial, is_delivered), Counter::AllRetries(is_delivered)]);
    }
}

/// Returns what a hold counts for in its campaign's retries, and in its holdout.
fn retry_figures(person: &Person, hold: &Hold) -> Vec<Figure> {
    let mut figures = Vec::new();
    let retries =
        person.attempts.iter().filter(|it| it.kind == AttemptKind::Retry && it.covers_any(&hold.members));
    let mut spent = retries
        .filter_map(|attempt| Some((attempt.wait_hours, BatchStage::of(attempt.status(&person.messages))?)));
    figures.extend(spent.next().map(|(wait_hours, stage)| Figure::Retried { wait_hours, stage }));
    if let Some(&Assignment { arm, from, until, .. }) = person.assignment(&hold.members) {
        figures.push(Figure::Assigned(arm));
        let orders = person.orders.iter().filter(|order| (from..until).contains(&order.at));
        figures.extend(orders.map(|order| Figure::ArmSale(arm, order.total)));
    }
    figures
}

/// Returns whether a retry of this campaign had been delivered to the buyer by the time of their order.
fn follows_retry(order: &Purchase, person: &Person, campaign: CampaignId) -> bool {
    person.messages.iter().any(|message| {
        let is_retry = participation::kind_of(message, person) == Some(AttemptKind::Retry);
        is_retry && message.campaign == campaign && message.delivered_at.is_some_and(|at| at <= order.at)
    })
}

fn count_messages(person: &Person, counts: &mut Vec<Counter>) {
    let country = person.country();
    let marketed = participation::campaigns_with_marketing(person);
    let mut parts = participation::of(person)
        .into_iter()
        .filter(|part| !person.counted_in.contains(&part.campaign))
        .peekable();
    for message in &person.messages {
        // Each campaign is counted beside its first message, so that a change alters one stretch of the list.
        while let Some(part) = parts.next_if(|part| part.began_at <= message.at()) {
            counts.extend(figures_of(&part, country).map(|figure| figure.of(part.campaign)));
        }
        let mut add = |figure: Figure| counts.push(figure.of(message.campaign));
        if participation::is_part_of_campaign(message, &marketed)
            && let Some((at, result)) = charted_result(message)
        {
            add(Figure::OnDay(at.floor(DAY), result));
            add(Figure::InSlot(at.floor(SLOT), result));
        }
        if let Some(at) = message.delivered_at {
            let charge = charge(message, person, country, at);
            add(Figure::Charged(charge));
            if participation::kind_of(message, person) == Some(AttemptKind::Retry) {
                add(Figure::RetryCharged(charge));
            }
        }
        if message.is_after_end && message.may_be_marketing() {
            counts.push(Counter::SentAfterEnd(message.campaign, message.at().floor(DAY)));
        }
    }
}

fn charted_result(message: &Message) -> Option<(Time, MessageResult)> {
    match message.delivered_at {
        Some(at) => Some((at, MessageResult::Delivered)),
        None => message.capped_at().map(|at| (at, MessageResult::Capped)),
    }
}

fn figures_of(part: &Participation, country: Country) -> [Figure; 6] {
    let Participation { first, began_at, result, .. } = *part;
    [
        Figure::BeganOn(began_at.floor(DAY)),
        Figure::BeganIn(began_at.floor(QUARTER), result),
        Figure::People(result, part.response),
        Figure::FirstMessage(first, result),
        Figure::Country(country, result),
        Figure::Traits(part.traits, result),
    ]
}

fn charge(message: &Message, person: &Person, country: Country, at: Time) -> Charge {
    let is_resend = || participation::kind_of(message, person) == Some(AttemptKind::Resend);
    let (category, basis) = match message.billing {
        Some(billing) if billing.free => (billing.category, ChargeBasis::Free),
        Some(billing) => (billing.category, ChargeBasis::Charged),
        None if is_resend() => (Category::Utility, ChargeBasis::Unstated),
        None => (Category::Marketing, ChargeBasis::Unstated),
    };
    Charge {
        month: at.month(),
        country,
        category,
        basis,
        cost: message.billing.and_then(|billing| billing.cost),
    }
}

/// Returns when a hold's retry falls due, if it can still have one.
fn due_figure(hold: &Hold) -> Option<Figure> {
    let allows = |verb| eligibility::allows(hold, verb).is_ok();
    let at = match hold.queued {
        Some(queued) => queued.due,
        None if allows(Verb::Retry) || allows(Verb::RetryByFile) => hold.retry_at,
        None => return None,
    };
    if at >= hold.ends_at {
        return None;
    }
    // It is rounded up, so that nothing is called due before it is.
    Some(Figure::Due { at: (at + (SLOT - 1)).floor(SLOT), approved: hold.queued.is_some() })
}

/// Returns whether a count stays in the totals when retention drops the messages behind it.
/// `rest` is the person as they are afterwards.
pub fn outlasts(counter: Counter, rest: &Person) -> bool {
    let Counter::Campaign(campaign, _, figure) = counter else {
        return matches!(
            counter,
            Counter::Batch(..) | Counter::Spent(..) | Counter::Retries(..) | Counter::AllRetries(_)
        );
    };
    match figure {
        Figure::People(..)
        | Figure::BeganOn(_)
        | Figure::FirstMessage(..)
        | Figure::Country(..)
        | Figure::Traits(..) => rest.counted_in.contains(&campaign),
        Figure::Charged(_) | Figure::OnDay(..) | Figure::Orders => true,
        Figure::Retried { .. } | Figure::RetryCharged(_) | Figure::Sale { .. } => true,
        Figure::Assigned(_) | Figure::ArmSale(..) => true,
        Figure::BeganIn(..) | Figure::InSlot(..) | Figure::Due { .. } => false,
    }
}

/// Returns the campaigns in which this person's result becomes final when these messages are dropped:
/// those with nothing left, and those where a dropped message is what reached them.
pub fn finished_by(person: &Person, is_dropped: impl Fn(&Message) -> bool) -> Vec<CampaignId> {
    let is_finished = |part: &Participation| {
        let own = || person.messages.iter().filter(|message| message.campaign == part.campaign);
        let arrived = own().any(|message| is_dropped(message) && message.delivered_at.is_some());
        own().all(&is_dropped) || (arrived && part.result.outcome.is_reach())
    };
    let finished = participation::of(person).into_iter().filter(is_finished).map(|part| part.campaign);
    finished.filter(|campaign| !person.counted_in.contains(campaign)).collect()
}

/// Reads one section of a campaign's figures.
pub fn read(db: &Db, campaign: CampaignId, section: FigureSection) -> Vec<(Figure, u64)> {
    let figure = |(counter, amount)| match counter {
        Counter::Campaign(_, _, figure) => Some((figure, u64::try_from(amount).ok()?)),
        _ => None,
    };
    db.all::<Counters>(&(Counter::CAMPAIGN, campaign, section)).into_iter().filter_map(figure).collect()
}

/// Returns every campaign that has a figure.
pub fn campaigns(db: &Db) -> Vec<CampaignId> {
    let first_after = |campaign: Option<&CampaignId>| {
        let after = campaign.map(|campaign| (Counter::CAMPAIGN, *campaign));
        match db.scan::<Counters>(&Counter::CAMPAIGN, after.as_ref(), 1).pop()? {
            (Counter::Campaign(campaign, ..), _) => Some(campaign),
            _ => None,
        }
    };
    std::iter::successors(first_after(None), |campaign| first_after(Some(campaign))).collect()
}
