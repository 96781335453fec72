//! Batches' progress, and the people in a retry file.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{row_content::RowContent, session::ClientSession};
use crate::{
    domain::{
        db::{
            Db,
            tables::{Batches, Exported, Messages},
        },
        records::{AuditAction, Batch, Person, Wait},
        rules::{
            eligibility::{self, Verb},
            identity,
            outlook::{BatchOutlook, Outlook},
            planner,
            standing::{self, Allowance},
        },
        types::{BatchId, Rates, Time},
    },
    protocol::{
        Fault,
        decide::{GetRetryFile, RetryFile},
        holds::{BatchKind, BatchRow, BatchState, StandingRow},
    },
    service::views::{
        hold::HoldPresenter,
        warnings::{FILE_WARNINGS, Upload},
    },
    text::counted,
    wording::{Explained, what_lifts},
};

/// Lists the batches with rows still to leave first, and then the newest.
pub fn list(presenter: &HoldPresenter<'_>, rates: &Rates, limit: usize) -> Vec<BatchRow> {
    let db = presenter.db;
    let outlooks = presenter.conditions.of_batches(db, &planner::lanes(db));
    let outlooks: FxHashMap<BatchId, BatchOutlook> = outlooks.into_iter().map(|it| (it.batch, it)).collect();
    let mut batches = db.all::<Batches>(&());
    let stands =
        |batch: &Batch| batch.terms.standing.as_ref().is_some_and(|it| it.end(presenter.now).is_none());
    batches.sort_by_key(|(id, batch)| Reverse((outlooks.contains_key(id) || stands(batch), batch.at)));
    batches.truncate(limit);
    batches
        .into_iter()
        .map(|(id, batch)| row(db, id, &batch, outlooks.get(&id), presenter.now, rates))
        .collect()
}

/// A batch with no row left to leave has no outlook.
fn row(
    db: &Db,
    id: BatchId,
    batch: &Batch,
    outlook: Option<&BatchOutlook>,
    now: Time,
    rates: &Rates,
) -> BatchRow {
    let progress = db.batch_progress(id);
    let finishes_at = outlook.and_then(|it| it.finishes_at);
    let worst = outlook.and_then(|it| it.lanes.iter().map(|(_, outlook)| *outlook).max());
    let outlook = outlook.map(|it| it.outlook);
    let explain = |outlook: Outlook| match outlook.reason() {
        Wait::Braked => format!("stopped itself: {}", batch.braked.as_deref().unwrap_or_default()),
        wait => wait.meaning().into_owned(),
    };
    let waits_for = outlook.zip(worst).map(|(best, worst)| match worst {
        Outlook::Stopped(_) if worst != best => {
            format!("{}; some rows are stopped: {}", explain(best), explain(worst))
        }
        _ => explain(best),
    });
    let standing = batch.terms.standing.as_ref().map(|it| StandingRow {
        template: it.template.clone(),
        limit: it.limit,
        until: it.until,
        has_run_out: Allowance::of(db, id, batch).has_run_out(batch),
        ended: it.end(now),
    });
    let at_rest = if standing.as_ref().is_some_and(|it| it.ended.is_none()) {
        BatchState::Waiting
    } else {
        BatchState::Done
    };
    let is_counted = standing.is_some() || batch.terms.budget.is_some();
    BatchRow {
        spent: is_counted.then(|| rates.format(standing::spent(db, id, batch).amount())),
        budget: batch.terms.budget.map(|budget| budget.to_string()),
        held_out: batch.held_out,
        standing,
        batch: id,
        kind: BatchKind::from(&batch.kind),
        campaigns: db.names_today(db.campaigns_of(id, batch)),
        approved_by: batch.by.to_string(),
        approved_at: batch.at,
        rows: batch.rows,
        waiting: progress.waiting,
        in_flight: progress.in_flight,
        delivered: progress.delivered,
        capped: progress.capped,
        failed: progress.failed,
        dropped: batch.rows.saturating_sub(progress.waiting + progress.sent()),
        waits_for,
        finishes_at,
        state: outlook.map_or(at_rest, BatchState::from),
        waits_until: if let Some(Outlook::WaitsUntil(at, _)) = outlook { Some(at) } else { None },
        lifted_by: worst.and_then(|it| what_lifts(it.reason(), id)),
    }
}

impl ClientSession {
    pub(super) fn retry_file(
        &self,
        &GetRetryFile { batch, is_another_copy }: &GetRetryFile,
    ) -> Result<RetryFile, Fault> {
        let file = self.context.state.read_current(|db| file(db, batch, self.context.now()))??;
        if is_another_copy {
            let people = counted(file.rows.len() as u64, "person", "people");
            self.audit(AuditAction::Export, format!("retry file {batch}, with {people}"));
        }
        Ok(file)
    }
}

/// Returns a retry file. It leaves out anyone who must no longer get the message, so that
/// a second copy is never worse than the first.
fn file(db: &Db, id: BatchId, now: Time) -> Result<RetryFile, Fault> {
    let batch = db.get::<Batches>(&id);
    let include_buyers = batch.as_ref().is_some_and(|batch| batch.terms.include_buyers);
    let upload_by = batch.and_then(|batch| batch.upload_by);
    let upload_by = upload_by.ok_or_else(|| {
        Fault::Refused(format!("{id} is not a retry file's batch; `holdover batches` lists them"))
    })?;
    if now >= upload_by {
        let at = upload_by.local(&db.policy().timezone.0);
        return Err(Fault::Refused(format!(
            "this file had to be uploaded by {at}. Its rows were checked too long ago to send now."
        )));
    }
    let mut rows = Vec::new();
    let mut uploads = Vec::new();
    let mut left_out = 0;
    for ((_, message), to) in db.all::<Exported>(&id) {
        let still_belongs = |person: Person| {
            let hold = person.hold(message)?;
            let is_allowed = RowContent::of_retry(db, hold, Verb::RetryByFile).is_ok()
                && eligibility::buyer_allows(hold, Verb::RetryByFile, include_buyers).is_ok();
            (is_allowed && eligibility::still_belongs_in_file(db, &person, hold, &to, now))
                .then(|| Upload::of(hold))
        };
        if let Some(upload) = identity::recipient_of(db, message).and_then(still_belongs) {
            let data = db.get::<Messages>(&message).map(|registered| registered.data).unwrap_or_default();
            rows.push((to, data));
            uploads.push(upload);
        } else {
            left_out += 1;
        }
    }
    let mixture = Upload::warn_if_mixed(db, &uploads.iter().copied().collect());
    for ((_, data), upload) in rows.iter_mut().zip(uploads).filter(|_| mixture.is_some()) {
        data.insert("campaign".into(), db.text(upload.campaign));
        data.insert("template".into(), upload.template.map(|template| db.text(template)).unwrap_or_default());
    }
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    let mut warnings: Vec<String> = mixture.into_iter().chain(FILE_WARNINGS.map(str::to_owned)).collect();
    if left_out > 0 {
        let people = counted(left_out, "person is", "people are");
        warnings.push(format!("{people} left out: reached, ordered, opted out or capped again since the approval, or their template is now utility."));
    }
    Ok(RetryFile { rows, upload_by, warnings })
}
