//! Telling that two sources mean one message. A report seldom has Meta's id, so they are joined by person
//! and time, whichever comes first.

use super::copies;
use crate::domain::{
    db::Db,
    records::{IdKind, ImportTerms, Message, NamedBy, TimeSource},
    types::{DAY, HOUR, ImportId, Key, MINUTE, Time},
};

/// How far a provider's time for an event may be from Meta's.
pub const SAME_EVENT: i64 = 10 * MINUTE;
/// A message's last status is taken to come within this long of its first.
const STATUSES_COME_WITHIN: i64 = 3 * DAY;
/// A provider's report is taken to be imported within this long of the send.
pub const REPORTS_COME_WITHIN: i64 = 30 * DAY;
/// A wrong time zone puts a time out by up to this much.
const ZONES_DIFFER_BY: i64 = 15 * HOUR;

/// How two messages' campaigns compare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Names {
    Same,
    /// Nobody has named the campaign of one of them.
    Unknown,
    Different,
}

/// Why two messages are taken for one. The surest comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    /// Their times are this many seconds apart.
    AtOneTime(Names, i64),
    /// One is what became of the other, or has no time to tell it apart.
    Follows(Names, i64),
    /// The known one came from an import that was wrong, perhaps in its very time or name.
    Corrects(bool),
}

/// The search for a message that is known under another id.
pub struct TwinSearch<'a> {
    pub db: &'a Db,
    /// The message as its source tells of it.
    pub told: &'a Message,
    /// That source, if it is an import.
    pub import: Option<(ImportId, &'a ImportTerms)>,
}

impl TwinSearch<'_> {
    pub fn best<'m>(&self, among: impl Iterator<Item = &'m Message>) -> Option<&'m Message> {
        let others = among.filter(|known| self.may_be(known));
        let matches =
            others.filter_map(|known| Some((self.likeness(known).or_else(|| self.corrects(known))?, known)));
        matches.min_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, known)| known)
    }

    fn may_be(&self, known: &Message) -> bool {
        let told = self.told;
        // Two ids of one kind are two messages.
        let has_its_own_id = told.id_kind() == known.id_kind() && told.id_kind() != IdKind::MadeUp;
        let is_ours_for_another = told.tag.is_some() && told.tag != known.tag.or(known.attempt);
        !has_its_own_id && !is_ours_for_another && !known.withheld && !told.withheld
    }

    fn likeness(&self, known: &Message) -> Option<Match> {
        let told = self.told;
        let names = self.names(known);
        let templates = told.template.zip(known.template).map(|(a, b)| a.name == b.name);
        let is_marketing = |message: &Message| message.may_be_marketing() || templates == Some(true);
        if templates == Some(false)
            || !is_marketing(told)
            || !is_marketing(known)
            || !copies::is_one_brand(self.db, told, known)
        {
            return None;
        }
        if names == Names::Different && !self.may_be_under_another_name(known) {
            return None;
        }
        let Some(gap) = gap(told, known) else { return self.undated_likeness(known, names) };
        let is_at_one_time = match names {
            Names::Same => gap <= SAME_EVENT,
            Names::Unknown => gap <= SAME_EVENT && outcomes_agree(told, known),
            Names::Different => gap < MINUTE && outcomes_agree(told, known),
        };
        if is_at_one_time {
            return Some(Match::AtOneTime(names, gap));
        }
        let is_later_stage =
            names == Names::Same && gap <= STATUSES_COME_WITHIN && are_stages_of_one(told, known);
        let is_its_outcome =
            names != Names::Different && (dates_outcome_of(told, known) || dates_outcome_of(known, told));
        (is_later_stage || is_its_outcome).then_some(Match::Follows(names, gap))
    }

    /// One of the two has no time of its own, so all that is known is that it was sent before it was told of.
    fn undated_likeness(&self, known: &Message, names: Names) -> Option<Match> {
        let told = self.told;
        let (undated, other) = if own_times(told).is_empty() { (told, known) } else { (known, told) };
        let age = undated.at() - other.at();
        let is_live = !(told.is_from_files_only() && known.is_from_files_only());
        let is_retry = known.tag.or(known.attempt).is_some();
        let is_recent = if own_times(other).is_empty() { age.abs() } else { age };
        let longest =
            if is_live && names == Names::Same { REPORTS_COME_WITHIN } else { STATUSES_COME_WITHIN };
        let is_in_time = (-SAME_EVENT..=longest).contains(&is_recent) || self.has_told_of(known);
        let fits = match names {
            Names::Same => outcomes_agree(told, known) || self.has_told_of(known),
            Names::Unknown => outcomes_agree(told, known) && has_outcome(other),
            Names::Different => outcomes_agree(told, known) && are_stated_alike(told, known),
        };
        let is_same_try = told.tag.is_some() || !is_retry;
        (is_in_time && fits && is_same_try).then_some(Match::Follows(names, age.abs()))
    }

    fn corrects(&self, known: &Message) -> Option<Match> {
        let told = self.told;
        let (_, terms) = self.import?;
        let is_same_outcome = told.failure() == known.failure();
        let is_replaced = terms.replaces.is_some_and(|replaced| known.imports().contains(&replaced));
        let is_undone = known.is_from_files_only() && known.imports().is_empty();
        let is_near = gap(told, known)
            .map_or((told.at() - known.at()).abs() <= STATUSES_COME_WITHIN, |gap| gap <= ZONES_DIFFER_BY);
        let is_corrected = is_replaced || (is_undone && is_near && is_same_outcome && !terms.is_separate);
        (is_corrected && !self.has_told_of(known)).then_some(Match::Corrects(!is_same_outcome))
    }

    fn has_told_of(&self, known: &Message) -> bool {
        self.import.is_some_and(|(import, _)| known.imports().contains(&import))
    }

    fn may_be_under_another_name(&self, known: &Message) -> bool {
        let is_separate = self.import.is_some_and(|(_, terms)| terms.is_separate);
        !is_separate && copies::read_alike(self.told, known) != Some(false)
    }

    /// A file may be imported under the name that a message was sent with, or the one that it has now.
    fn names(&self, known: &Message) -> Names {
        let part = |message: &Message| self.db.campaign_part(message.sent_under(), message.at());
        let is_named =
            |message: &Message| message.label.is_some_and(|label| label.named_by != NamedBy::Template);
        let (a, b) = (part(self.told), part(known));
        let is_same_retry = self.told.tag.is_some();
        if is_same_retry
            || (self.told.label.is_some() && (a.known_as == b.known_as || a.reported_as == b.reported_as))
        {
            Names::Same
        } else if is_named(self.told) && is_named(known) {
            Names::Different
        } else {
            Names::Unknown
        }
    }
}

/// Returns the times of a message that are no guesses.
fn own_times(message: &Message) -> Vec<Time> {
    let mut times = Vec::from_iter(message.began_at.filter(|_| message.sending_time() == TimeSource::Own));
    if message.outcome_time() == TimeSource::Own {
        times.extend(message.delivered_at.into_iter().chain(message.read_at));
        times.extend(message.failures.iter().map(|failure| failure.at));
    }
    times
}

/// Returns how near the two come in time, if both have a time of their own.
fn gap(a: &Message, b: &Message) -> Option<i64> {
    let others = own_times(b);
    own_times(a).into_iter().flat_map(|at| others.iter().map(move |other| (at - *other).abs())).min()
}

fn has_outcome(message: &Message) -> bool {
    message.delivered_at.is_some() || !message.failures.is_empty()
}

/// Returns whether neither says that it failed while the other says that it arrived.
fn outcomes_agree(a: &Message, b: &Message) -> bool {
    !has_outcome(a) || !has_outcome(b) || a.failure().is_some() == b.failure().is_some()
}

/// Returns whether one is a later stage of the other, and has no sending time that says otherwise.
fn are_stages_of_one(a: &Message, b: &Message) -> bool {
    let stage = |message: &Message| (has_outcome(message), message.read_at.is_some());
    let (earlier, later) = if stage(a) < stage(b) { (a, b) } else { (b, a) };
    let was_sent_later = later.sending_time() == TimeSource::Own && later.is_from_files_only();
    stage(earlier) != stage(later)
        && outcomes_agree(a, b)
        && earlier.at() <= later.last_event_at()
        && !was_sent_later
}

/// Returns whether one says only when it was sent, and the other only when that same outcome came, soon after.
fn dates_outcome_of(outcome: &Message, sending: &Message) -> bool {
    let has_sending_time = outcome.reported_sent
        || outcome.endpoint.is_some()
        || (outcome.is_from_files_only() && outcome.sending_time() == TimeSource::Own);
    let is_only_outcome = !has_sending_time && outcome.attempt.is_none();
    let is_only_sending =
        sending.sending_time() == TimeSource::Own && sending.outcome_time() != TimeSource::Own;
    let longest = if outcome.failure().is_some() { DAY / 2 } else { DAY };
    is_only_outcome
        && is_only_sending
        && has_outcome(sending)
        && outcome.failure() == sending.failure()
        && sending.began_at.is_some_and(|sent_at| (0..=longest).contains(&(outcome.at() - sent_at)))
}

/// Returns whether an operator gave both the same time, for want of their own.
fn are_stated_alike(a: &Message, b: &Message) -> bool {
    [a, b].iter().all(|it| it.outcome_time() == TimeSource::Operator) && (a.at() - b.at()).abs() <= SAME_EVENT
}

/// Returns the message that only files have told of, and that turns out to be this one.
pub fn absorbed_by(search: &TwinSearch<'_>, among: &[Message]) -> Option<Key> {
    let is_weaker = |other: &&Message| other.is_from_files_only() && other.id_kind() > search.told.id_kind();
    let is_another_row =
        |other: &&Message| other.imports().iter().any(|import| search.told.imports().contains(import));
    search.best(among.iter().filter(is_weaker).filter(|other| !is_another_row(other))).map(|twin| twin.key)
}
