//! The running totals behind a report, which therefore never reads a person.
//!
//! No figure crosses two large dimensions, and the fine-grained ones are filed by day, so that a
//! report reads few of them however long and wide its campaign is.

use serde::{Deserialize, Serialize};

use super::part::{self, Fate, Part, Response, Traits};
use crate::domain::{
    attempt::Kind,
    book::Book,
    catalogue::TemplateRef,
    codes,
    country::Country,
    hold::Verb,
    ids::Name,
    message::{Endpoint, Message},
    person::Person,
    tables::Counters,
    tally::Counter,
    template::Category,
    time::{DAY, MINUTE, Time},
};

/// Every time zone's hours begin on one.
pub const QUARTER: i64 = 15 * MINUTE;
pub const SLOT: i64 = 5 * MINUTE;

/// What one scan reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Section {
    Summary,
    Traits,
    Detail,
    Day(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Figure {
    // People, each once in every one of these.
    People(Fate, Response),
    BeganOn(Time),
    BeganIn(Time, Fate),
    Source(Source, Fate),
    Country(Country, Fate),
    Traits(Traits, Fate),

    // Messages, holds and orders.
    Charged(Charge),
    OnDay(Time, Mark),
    InSlot(Time, Mark),
    Due { at: Time, approved: bool },
    Orders,
}

/// What someone's first message of a campaign was, and how it left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Source {
    pub template: Option<TemplateRef>,
    pub number: Option<Name>,
    pub route: Option<Endpoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Mark {
    Delivered,
    Capped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Charge {
    /// Rates change only when a month begins.
    pub month: Time,
    pub country: Country,
    pub category: Category,
    pub basis: Basis,
}

/// What a message's statuses said of its price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Basis {
    Charged,
    Free,
    Unstated,
}

impl Figure {
    pub fn of(self, campaign: Name) -> Counter {
        let section = match self {
            Self::People(..) | Self::BeganOn(_) | Self::Charged(_) | Self::Orders => Section::Summary,
            Self::Traits(..) => Section::Traits,
            Self::Source(..) | Self::Country(..) | Self::OnDay(..) | Self::Due { .. } => Section::Detail,
            Self::BeganIn(at, _) | Self::InSlot(at, _) => Section::Day(at.floor(DAY)),
        };
        Counter::Campaign(campaign, section, self)
    }

    /// `is_final` says that the person's place in the campaign no longer rests on their messages.
    pub fn outlasts(self, is_final: bool) -> bool {
        match self {
            Self::People(..) | Self::BeganOn(_) | Self::Source(..) | Self::Country(..) | Self::Traits(..) => {
                is_final
            }
            Self::Charged(_) | Self::OnDay(..) | Self::Orders => true,
            Self::BeganIn(..) | Self::InSlot(..) | Self::Due { .. } => false,
        }
    }
}

/// What this person adds to their campaigns. Older campaigns come first, since the fold skips the
/// beginning that two sets of counts share.
pub fn counts(person: &Person, out: &mut Vec<Counter>) {
    let country = person.country();
    let parts = part::parts(person);
    out.reserve(6 * parts.len() + 4 * person.messages.len() + 4);
    let mut parts = parts.iter().peekable();
    for message in &person.messages {
        let mut add = |figure: Figure| out.push(figure.of(message.campaign));
        if let Some(part) = parts.next_if(|part| part.first.key == message.key)
            && !person.counted_in.contains(&part.campaign)
        {
            of_part(part, country).into_iter().for_each(&mut add);
        }
        let capped_at = message.capped_at().filter(|_| message.failure() == Some(codes::CAPPED));
        let delivered = message.delivered_at.map(|at| (at, Mark::Delivered));
        if let Some((at, mark)) = delivered.or(capped_at.map(|at| (at, Mark::Capped))) {
            add(Figure::OnDay(at.floor(DAY), mark));
            add(Figure::InSlot(at.floor(SLOT), mark));
        }
        if let Some(at) = message.delivered_at {
            add(Figure::Charged(charge(message, person, country, at)));
        }
    }
    for hold in &person.holds {
        let due = match hold.queued {
            Some(queued) => Some(queued.due),
            None => Some(hold.retry_at).filter(|_| {
                [Verb::Retry, Verb::RetryByFile].into_iter().any(|verb| hold.allows(verb).is_ok())
            }),
        };
        if let Some(at) = due.filter(|at| *at < hold.ends_at) {
            // Rounded up, so that nothing is called due before it is.
            let at = (at + (SLOT - 1)).floor(SLOT);
            out.push(Figure::Due { at, approved: hold.queued.is_some() }.of(hold.campaign));
        }
    }
    let credited = person.orders.iter().filter_map(|order| part::campaign_of(order, person));
    out.extend(credited.map(|campaign| Figure::Orders.of(campaign)));
}

fn of_part(part: &Part, country: Country) -> [Figure; 6] {
    let Part { first, fate, .. } = *part;
    let source = Source { template: first.template, number: first.number, route: first.endpoint };
    [
        Figure::BeganOn(first.at().floor(DAY)),
        Figure::BeganIn(first.at().floor(QUARTER), fate),
        Figure::People(fate, part.response),
        Figure::Source(source, fate),
        Figure::Country(country, fate),
        Figure::Traits(part.traits, fate),
    ]
}

fn charge(message: &Message, person: &Person, country: Country, at: Time) -> Charge {
    let (category, basis) = match message.billing {
        Some(billing) => (billing.category, if billing.free { Basis::Free } else { Basis::Charged }),
        None if part::kind_of(message, person) == Some(Kind::Resend) => (Category::Utility, Basis::Unstated),
        None => (Category::Marketing, Basis::Unstated),
    };
    Charge { month: at.month(), country, category, basis }
}

/// The campaigns in which this person's place becomes final when these messages are dropped: those
/// with nothing left, and those where a dropped message is what reached them.
pub fn finished_by(person: &Person, is_dropped: impl Fn(&Message) -> bool) -> Vec<Name> {
    let is_finished = |part: &Part| {
        let own = || person.messages.iter().filter(|message| message.campaign == part.campaign);
        let arrived = own().any(|message| is_dropped(message) && message.delivered_at.is_some());
        own().all(&is_dropped) || (arrived && part.fate.outcome.is_reach())
    };
    let finished = part::parts(person).into_iter().filter(is_finished).map(|part| part.campaign);
    finished.filter(|campaign| !person.counted_in.contains(campaign)).collect()
}

pub fn read(book: &Book, campaign: Name, section: Section) -> Vec<(Figure, u64)> {
    figures(book.all::<Counters>(&(Counter::CAMPAIGN, campaign, section)))
}

fn figures(rows: Vec<(Counter, i64)>) -> Vec<(Figure, u64)> {
    let figure = |(counter, count)| match counter {
        Counter::Campaign(_, _, figure) => Some((figure, u64::try_from(count).ok()?)),
        _ => None,
    };
    rows.into_iter().filter_map(figure).collect()
}

/// Every campaign that has a figure.
pub fn campaigns(book: &Book) -> Vec<Name> {
    let first_after = |name: Option<&Name>| {
        let after = name.map(|name| (Counter::CAMPAIGN, *name));
        match book.scan::<Counters>(&Counter::CAMPAIGN, after.as_ref(), 1).pop()? {
            (Counter::Campaign(name, ..), _) => Some(name),
            _ => None,
        }
    };
    std::iter::successors(first_after(None), |name| first_after(Some(name))).collect()
}

/// Moves what retention left of a campaign, once all its messages have gone to another.
pub fn move_remains(book: &mut Book, from: Name, to: Name) {
    book.write_counts();
    for (figure, count) in figures(book.all::<Counters>(&(Counter::CAMPAIGN, from))) {
        book.add(figure.of(from), -(count as i64));
        book.add(figure.of(to), count as i64);
    }
}
