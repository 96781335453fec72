//! Finding the holds that a selection names.

use std::collections::BTreeSet;

use super::{exclusions::Exclusions, holds, session::RequestContext};
use crate::{
    domain::{
        db::{Db, tables::Batches},
        records::{ApprovalKind, HoldState, Refusal},
        rules::eligibility::Verb,
        types::Key,
    },
    protocol::{
        Fault,
        decide::Selection,
        filter::{Field, Filter, HOLD_FIELDS},
    },
    service::{
        hold_index::{HoldQuery, HoldVisibility, SelectedHolds, SenderNames},
        state_access::StateReader,
    },
};

const MOST_ROWS: usize = 1_000_000;

/// The holds that an action is asked for, whether or not they are eligible.
pub struct Candidates {
    pub holds: SelectedHolds,
    /// The ids that name no hold.
    pub not_found: Exclusions,
}

pub fn find(
    context: &RequestContext,
    db: &Db,
    selection: &Selection,
    verb: Verb,
) -> Result<Candidates, Fault> {
    let state = &context.state;
    let mut query =
        HoldQuery::new(selection.campaign.as_deref(), &selection.filter, SenderNames::of(db), context.now())
            .map_err(Fault::Invalid)?;
    let candidates = if selection.ids.is_empty() {
        if verb == Verb::Resend {
            query.by_default =
                |state| state.is_open() || matches!(state, HoldState::CappedAgain | HoldState::Failed);
        }
        Candidates { holds: state.holds().select(&query), not_found: Exclusions::default() }
    } else {
        // A hold that was asked for by id is answered for, whatever its state.
        query.by_default = |_| true;
        by_ids(state, db, &selection.ids, &query)
    };
    if candidates.holds.keys.len() > MOST_ROWS {
        return Err(Fault::Refused(
            "that is over 1,000,000 holds; take a campaign or a filter at a time".into(),
        ));
    }
    Ok(candidates)
}

/// Returns whether a selection can only mean holds whose messages have no outcome too: it names them by id, by
/// their state, or by their retry file.
pub fn names_sent_holds(db: &Db, selection: &Selection) -> bool {
    let filter = Filter::parse(&selection.filter, HOLD_FIELDS).unwrap_or_default();
    let is_file = |id: &str| {
        id.parse().ok().and_then(|id| db.get::<Batches>(&id)).is_some_and(|it| it.kind == ApprovalKind::File)
    };
    let all_are = |field, fits: &dyn Fn(&str) -> bool| {
        filter.wanted(field).next().is_some() && filter.wanted(field).all(fits)
    };
    let is_one_state = |state: &str| state.parse::<HoldState>().is_ok();
    let names_the_state = all_are(Field::State, &is_one_state);
    !selection.ids.is_empty() || names_the_state || all_are(Field::Batch, &is_file)
}

fn by_ids(state: &StateReader, db: &Db, ids: &[String], query: &HoldQuery) -> Candidates {
    let mut by_due_time = BTreeSet::new();
    let mut templates = BTreeSet::new();
    let mut not_found = Exclusions::default();
    for id in ids {
        let Some((_, hold)) = holds::by_id(db, id) else {
            not_found.add(Refusal::NotFound.into(), id.clone(), None);
            continue;
        };
        by_due_time.insert((hold.retry_at, hold.key));
        if let Some(template) = hold.template {
            templates.insert(db.text(template.name));
        }
    }
    let keys: Vec<Key> = by_due_time.into_iter().map(|(_, key)| key).collect();
    let visibility = state.holds().visibility(query, &keys);
    let matching = keys.into_iter().zip(visibility).filter(|(_, seen)| *seen == HoldVisibility::Shown);
    let holds = SelectedHolds {
        keys: matching.map(|(key, _)| key).collect(),
        templates: templates.into_iter().collect(),
    };
    Candidates { holds, not_found }
}
