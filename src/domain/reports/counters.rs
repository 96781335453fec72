//! What each person adds to the running totals, and reading those totals back.

use super::participation;
use crate::domain::{
    db::{Db, tables::Counters},
    records::{
        AttemptKind, BatchStage, Charge, ChargeBasis, Counter, Figure, FigureSection, Hold, Message,
        MessageResult, Participation, Person,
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
        }
    }
    let archived_until = person.archived().map(|archived| archived.tally.until);
    for order in person.orders.iter().filter(|order| Some(order.at) > archived_until) {
        if let Some(campaign) = participation::campaign_of(order, person) {
            counts.push(Figure::Orders.of(campaign));
        }
    }
    for attempt in &person.attempts {
        if let Some(stage) = BatchStage::of(attempt.status(&person.messages)) {
            counts.push(Counter::Batch(attempt.batch, stage));
        }
    }
    counts.extend(daily_limit::counters(person));
    counts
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
            add(Figure::Charged(charge(message, person, country, at)));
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
        return matches!(counter, Counter::Batch(..));
    };
    match figure {
        Figure::People(..)
        | Figure::BeganOn(_)
        | Figure::FirstMessage(..)
        | Figure::Country(..)
        | Figure::Traits(..) => rest.counted_in.contains(&campaign),
        Figure::Charged(_) | Figure::OnDay(..) | Figure::Orders => true,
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
