//! Batches' progress, and the people in a retry file.

use std::cmp::Reverse;

use crate::{
    domain::{
        db::{
            Db,
            tables::{Batches, Exported, Messages, Queue},
        },
        records::{ApprovalKind, Wait},
        rules::{eligibility, identity, planner},
        types::BatchId,
    },
    protocol::{Fault, decide::RetryFile, holds::Batch},
    service::{
        clock::now,
        views::{hold::HoldPresenter, warnings::FILE_WARNINGS},
    },
    text::counted,
    wording::Explained,
};

pub fn list(presenter: &HoldPresenter<'_>, limit: usize) -> Vec<Batch> {
    let db = presenter.db;
    let lanes = planner::lanes(db);
    let mut batches = db.all::<Batches>(&());
    batches.sort_by_key(|(id, batch)| Reverse((lanes.iter().any(|(lane, _)| lane.batch == *id), batch.at)));
    batches.truncate(limit);
    let rate = u64::from(db.policy().send_rate.max(1));
    let view = |(id, batch): (BatchId, crate::domain::records::Batch)| {
        let standing = db.batch_progress(id);
        let own = || lanes.iter().filter(move |(lane, _)| lane.batch == id);
        let waits_for = own().min_by_key(|(_, due)| *due).map(|&(lane, due)| {
            match presenter.lane_waits_for(lane, due, Wait::NotDue) {
                Wait::Braked => format!("stopped itself: {}", batch.braked.as_deref().unwrap_or_default()),
                reason => reason.meaning().into_owned(),
            }
        });
        let last_due =
            own().filter_map(|(lane, _)| db.last::<Queue>(lane)).map(|((_, due, _), _)| due.time()).max();
        let all_out =
            own().map(|(_, due)| (*due).max(presenter.now) + standing.waiting.div_ceil(rate) as i64).min();
        Batch {
            batch: id,
            kind: match batch.kind {
                ApprovalKind::Retry => "retry",
                ApprovalKind::File => "file",
                ApprovalKind::Resend { .. } => "resend",
            }
            .into(),
            campaigns: batch.campaigns.iter().map(|campaign| db.text(*campaign)).collect(),
            approved_by: batch.by.to_string(),
            approved_at: batch.at,
            rows: batch.rows,
            waiting: standing.waiting,
            in_flight: standing.in_flight,
            delivered: standing.delivered,
            capped: standing.capped,
            failed: standing.failed,
            dropped: batch.rows.saturating_sub(standing.waiting + standing.sent()),
            waits_for,
            finishes_at: last_due.max(all_out),
        }
    };
    batches.into_iter().map(view).collect()
}

/// Leaves out anyone who must no longer get it, so a second copy is never worse than the first.
pub fn file(db: &Db, id: BatchId) -> Result<RetryFile, Fault> {
    let upload_by = db.get::<Batches>(&id).and_then(|batch| batch.upload_by);
    let upload_by = upload_by.ok_or_else(|| {
        Fault::Refused(format!("{id} is not a retry file's batch; `holdover batches` lists them"))
    })?;
    if now() >= upload_by {
        let at = upload_by.local(&db.policy().timezone.0);
        return Err(Fault::Refused(format!(
            "this file had to be uploaded by {at}. Its rows were checked too long ago to send now."
        )));
    }
    let (mut rows, mut left_out) = (Vec::new(), 0);
    for ((_, message), to) in db.all::<Exported>(&id) {
        if identity::recipient_of(db, message).is_some_and(|person| {
            person.hold(message).is_some_and(|hold| eligibility::still_belongs_in_file(hold, &to, now()))
        }) {
            rows.push((
                to,
                db.get::<Messages>(&message).map(|registered| registered.data).unwrap_or_default(),
            ));
        } else {
            left_out += 1;
        }
    }
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    let changed = (left_out > 0).then(|| {
        format!(
            "{} left out: reached, opted out or capped again since the approval.",
            counted(left_out, "person is", "people are")
        )
    });
    Ok(RetryFile {
        rows,
        upload_by,
        warnings: FILE_WARNINGS.map(str::to_owned).into_iter().chain(changed).collect(),
    })
}
