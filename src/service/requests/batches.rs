//! Batches' progress, and the people in a retry file.

use std::cmp::Reverse;

use crate::{
    domain::{
        batch::Standing,
        book::Book,
        dispatch,
        fact::Sending,
        ids::BatchId,
        person::Person,
        state::Reason,
        tables::{Batches, Exported, Messages, Queue},
        text::counted,
    },
    protocol::{Fault, decide::RetryFile, holds::Batch},
    service::{
        clock::now,
        views::{hold::HoldPresenter, warnings::FILE_WARNINGS},
    },
};

pub fn list(presenter: &HoldPresenter<'_>, limit: usize) -> Vec<Batch> {
    let book = presenter.book;
    let lanes = dispatch::lanes(book);
    let mut batches = book.all::<Batches>(&());
    batches.sort_by_key(|(id, batch)| Reverse((lanes.iter().any(|(lane, _)| lane.batch == *id), batch.at)));
    batches.truncate(limit);
    let rate = u64::from(book.policy().send_rate.max(1));
    let view = |(id, batch): (BatchId, crate::domain::batch::Batch)| {
        let standing = Standing::of(book, id);
        let own = || lanes.iter().filter(move |(lane, _)| lane.batch == id);
        let waits_for = own().min_by_key(|(_, due)| *due).map(|&(lane, due)| {
            match presenter.lane_waits_for(lane, due, Reason::NotDue) {
                Reason::Braked => format!("stopped itself: {}", batch.braked.as_deref().unwrap_or_default()),
                reason => reason.meaning().into_owned(),
            }
        });
        let last_due =
            own().filter_map(|(lane, _)| book.last::<Queue>(lane)).map(|((_, due, _), _)| due.time()).max();
        let all_out =
            own().map(|(_, due)| (*due).max(presenter.now) + standing.waiting.div_ceil(rate) as i64).min();
        Batch {
            batch: id,
            kind: match batch.what {
                Sending::Retry => "retry",
                Sending::File => "file",
                Sending::Resend { .. } => "resend",
            }
            .into(),
            campaigns: batch.campaigns.iter().map(|campaign| book.text(*campaign)).collect(),
            approved_by: batch.by.to_string(),
            approved_at: batch.at,
            rows: batch.rows,
            waiting: standing.waiting,
            in_flight: standing.in_flight,
            delivered: standing.delivered,
            capped: standing.capped,
            failed: standing.failed,
            dropped: batch.rows.saturating_sub(standing.waiting + standing.left()),
            waits_for,
            finishes_at: last_due.max(all_out),
        }
    };
    batches.into_iter().map(view).collect()
}

/// Leaves out anyone who must no longer get it, so a second copy is never worse than the first.
pub fn file(book: &Book, id: BatchId) -> Result<RetryFile, Fault> {
    let upload_by = book.get::<Batches>(&id).and_then(|batch| batch.upload_by);
    let upload_by = upload_by.ok_or_else(|| {
        Fault::Refused(format!("{id} is not a retry file's batch; `holdover batches` lists them"))
    })?;
    if now() >= upload_by {
        let at = upload_by.local(&book.policy().timezone.0);
        return Err(Fault::Refused(format!(
            "this file had to be uploaded by {at}. Its rows were checked too long ago to send now."
        )));
    }
    let (mut rows, mut left_out) = (Vec::new(), 0);
    for ((_, message), to) in book.all::<Exported>(&id) {
        if Person::of_message(book, message).is_some_and(|person| {
            person.hold(message).is_some_and(|hold| hold.still_belongs_in_file(&to, now()))
        }) {
            rows.push((
                to,
                book.get::<Messages>(&message).map(|registered| registered.data).unwrap_or_default(),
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
