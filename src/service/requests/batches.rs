//! Batches' progress, and the people in a retry file.

use std::cmp::Reverse;

use super::row_content::RowContent;
use crate::{
    domain::{
        db::{
            Db,
            tables::{Batches, Exported, Messages, Queue},
        },
        records::{Batch, Lane, Person, Wait},
        rules::{
            eligibility::{self, Verb},
            identity, planner,
        },
        types::{BatchId, Time},
    },
    protocol::{
        Fault,
        decide::RetryFile,
        holds::{BatchKind, BatchRow},
    },
    service::views::{
        hold::HoldPresenter,
        warnings::{FILE_WARNINGS, Upload},
    },
    text::counted,
    wording::Explained,
};

/// Lists the batches with rows still to leave first, and then the newest.
pub fn list(presenter: &HoldPresenter<'_>, limit: usize) -> Vec<BatchRow> {
    let db = presenter.db;
    let lanes = planner::lanes(db);
    let mut batches = db.all::<Batches>(&());
    batches.sort_by_cached_key(|(id, batch)| {
        Reverse((lanes.iter().any(|(lane, _)| lane.batch == *id), batch.at))
    });
    batches.truncate(limit);
    batches.into_iter().map(|(id, batch)| row(presenter, &lanes, id, &batch)).collect()
}

/// `lanes` are those of every batch, each with the time at which its first row is due.
fn row(presenter: &HoldPresenter<'_>, lanes: &[(Lane, Time)], id: BatchId, batch: &Batch) -> BatchRow {
    let db = presenter.db;
    let progress = db.batch_progress(id);
    let own_lanes = || lanes.iter().filter(|(lane, _)| lane.batch == id);
    let soonest = own_lanes().min_by_key(|(_, due)| *due);
    let waits_for = soonest.map(|&(lane, due)| match presenter.lane_waits_for(lane, due, Wait::NotDue) {
        Wait::Braked => format!("stopped itself: {}", batch.braked.as_deref().unwrap_or_default()),
        wait => wait.meaning().into_owned(),
    });
    let last_due =
        own_lanes().filter_map(|(lane, _)| db.last::<Queue>(lane)).map(|((_, due, _), _)| due.time()).max();
    let seconds_to_send = progress.waiting.div_ceil(db.policy().send_rate.max(1).into()) as i64;
    let all_sent = soonest.map(|(_, due)| presenter.now.max(*due) + seconds_to_send);
    BatchRow {
        batch: id,
        kind: BatchKind::from(&batch.kind),
        campaigns: db.campaigns_of(id, batch).into_iter().map(|campaign| db.text(campaign)).collect(),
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
        finishes_at: last_due.max(all_sent),
    }
}

/// Returns a retry file. It leaves out anyone who must no longer get the message, so that
/// a second copy is never worse than the first.
pub fn file(db: &Db, id: BatchId, now: Time) -> Result<RetryFile, Fault> {
    let upload_by = db.get::<Batches>(&id).and_then(|batch| batch.upload_by);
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
            let is_allowed = RowContent::of_retry(db, hold, Verb::RetryByFile).is_ok();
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
        warnings.push(format!("{people} left out: reached, opted out or capped again since the approval, or their template is now utility."));
    }
    Ok(RetryFile { rows, upload_by, warnings })
}
