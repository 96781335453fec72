//! Taking in files' rows: providers' reports, send logs and captured webhooks.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::future::try_join_all;

use super::{
    category_gate,
    intake::campaign_name,
    session::{ClientSession, RequestContext},
};
use crate::{
    domain::{
        apply::Receipt,
        db::{
            Db,
            tables::{Batches, Numbers, Repeats},
        },
        records::{
            Batch, BusinessSend, Content, EventBody, Fact, ImportedFile, ImportedReport, ImportedRow,
            Notification, ReportRow, ReportedOutcome, Template, TemplateRef, normalise_language,
        },
        rules::template_fill::{ValueSources, Variables},
        types::{BatchId, Category, DAY, HOUR, ImportId, NumberId},
    },
    protocol::{
        Fault,
        intake::{ImportReport, ImportSends, ImportWebhooks, Imported, Sendable},
    },
    service::{
        business_sends,
        decode::{self, CapturedNote},
    },
    store::journal::RecordKind,
    text::clip,
    whatsapp::message_request,
    wording::Explained,
};

pub(super) const LONGEST_FILE_NAME: usize = 200;

impl ClientSession {
    fn source(&self, name: &str, import: Option<ImportId>) -> ImportedFile {
        ImportedFile { by: self.actor.clone(), name: clip(name, LONGEST_FILE_NAME).to_owned(), import }
    }

    pub(super) fn import_report(&self, call: ImportReport) -> Result<Imported, Fault> {
        let context = &*self.context;
        let campaign = campaign_name(&call.campaign)?;
        let account = self.known_account(call.account)?;
        context.state.read_current(|db| call.retry_of.map(|batch| known_batch(db, batch)).transpose())??;
        let template =
            call.sendable.as_ref().map(|sendable| SentTemplate::find(context, sendable)).transpose()?;
        let mut outcome = Imported::default();
        let mut rows = Vec::new();
        let mut lines = Vec::new();
        for (index, row) in call.rows.into_iter().enumerate() {
            if let Some(at) =
                row.at.or(call.finished_at).max(row.sent_at).filter(|at| *at > context.now() + DAY)
            {
                let why = format!("its time, {at}, is in the future; check the order of day and month");
                outcome.rejected.push((index, why));
                continue;
            }
            let send = match template.as_ref().map(|template| template.send(&row)) {
                Some(Ok(RowSend { send, no_retry_because })) => {
                    outcome.warnings.extend(
                        no_retry_because.map(|why| (index, format!("it will not be retried: {why}"))),
                    );
                    Some(send)
                }
                Some(Err(why)) => {
                    outcome.warnings.push((index, format!("{why}, so it can be retried only by file")));
                    None
                }
                None => None,
            };
            rows.push(ImportedRow { row, send });
            lines.push(index);
        }
        let ImportReport {
            finished_at, failures_only, retry_of, has_replies, send_seconds, mut words, ..
        } = call;
        // A time in the future would let a resume outrank every stop until then.
        for word in &mut words {
            word.at = word.at.filter(|at| *at <= context.now() + HOUR);
        }
        let report = ImportedReport {
            file: self.source(&call.source, call.import),
            campaign,
            rows,
            words,
            has_replies,
            send_seconds,
            finished_at,
            failures_only,
            retry_of,
            account,
        };
        let why =
            "this number has changed hands, and the row has no time to say whose it is; give --finished-at";
        Ok(with_receipt(outcome, self.record(Fact::Report(report))?, &lines, why))
    }

    pub(super) fn import_sends(&self, call: ImportSends) -> Result<Imported, Fault> {
        let campaign = call.campaign.as_deref().map(campaign_name).transpose()?;
        let mut outcome = Imported::default();
        let mut sends = Vec::new();
        let mut lines = Vec::new();
        for (index, item) in call.sends.iter().enumerate() {
            match message_request::read_registration(item) {
                Ok(send) => {
                    sends.push(BusinessSend { campaign: send.campaign.clone().or(campaign.clone()), ..send });
                    lines.push(index);
                }
                Err(why) => outcome.rejected.push((index, why)),
            }
        }
        business_sends::prepare(&self.context.state, &mut sends);
        let fact = Fact::Sends { sends, file: Some(self.source(&call.source, call.import)) };
        Ok(with_receipt(outcome, self.record(fact)?, &lines, "this message_id is known with another request"))
    }

    pub(super) fn import_webhooks(&self, call: ImportWebhooks) -> Result<Imported, Fault> {
        let context = &*self.context;
        let campaign = call.campaign.as_deref().map(campaign_name).transpose()?;
        let note = CapturedNote { campaign, import: call.import }.encode();
        let mut outcome = Imported::default();
        let mut bodies = Vec::new();
        for (index, body) in call.bodies.iter().enumerate() {
            match CapturedBody::read(body.to_string()) {
                Ok(body) => bodies.push(body),
                Err(why) => outcome.rejected.push((index, why)),
            }
        }
        outcome.imported = bodies.len() as u64;
        self.record(Fact::Captured {
            file: self.source(&call.source, call.import),
            count: outcome.imported,
        })?;
        let records = context.journal.wait(async |journal| {
            let append =
                |body: &Bytes| journal.append_webhook(RecordKind::Captured, note.clone(), body.clone());
            try_join_all(bodies.iter().map(|body| append(&body.bytes))).await
        })?;
        outcome.already_known = context.state.read_current(|db| {
            let repeats = records
                .iter()
                .map(|record| db.get::<Repeats>(&(*record).into()).map_or(0, |repeats| repeats.len()));
            repeats.zip(&bodies).filter(|(repeats, body)| *repeats == body.items).count() as u64
        })?;
        Ok(outcome)
    }
}

pub(super) fn known_batch(db: &Db, batch: BatchId) -> Result<Batch, Fault> {
    let unknown = || Fault::Invalid(format!("there is no batch {batch}; `holdover batches` lists them"));
    db.get::<Batches>(&batch).ok_or_else(unknown)
}

/// Adds what became of the recorded rows. `lines` has each one's index in the request, and `why` explains a conflict.
fn with_receipt(mut outcome: Imported, receipt: Receipt, lines: &[usize], why: &str) -> Imported {
    if let Receipt::Taken { already_known, conflicts } = receipt {
        outcome.imported = (lines.len() - conflicts.len()) as u64;
        outcome.already_known = already_known;
        outcome.rejected.extend(conflicts.into_iter().map(|conflict| (lines[conflict], why.to_owned())));
        outcome.rejected.sort();
    }
    outcome
}

/// A webhook from a file.
struct CapturedBody {
    bytes: Bytes,
    items: usize,
}

impl CapturedBody {
    /// Refuses a body of which nothing can be understood.
    fn read(body: String) -> Result<Self, String> {
        let items = decode::items(RecordKind::Captured, &body);
        if let [only] = &items[..]
            && let EventBody::Notification(_, Notification::Unreadable(why)) = &only.event.body
        {
            return Err(why.clone());
        }
        Ok(Self { items: items.len(), bytes: body.into() })
    }
}

/// The template that a user says a report's rows were sent with.
struct SentTemplate {
    name: String,
    language: String,
    number: String,
    category: Category,
    content: Content,
    variables: Variables,
}

impl SentTemplate {
    fn find(context: &RequestContext, sendable: &Sendable) -> Result<Self, Fault> {
        let number = context.state.read_current(|db| sending_number(db, sendable))??;
        let name = sendable.template.clone();
        let language = normalise_language(&sendable.language);
        let known = || {
            context.state.read_current(|db| {
                db.template(TemplateRef::of(&name, &language), Some(NumberId::of(&number)))
            })
        };
        if known()?.is_none() {
            let accounts = context
                .state
                .read_stale(|db| context.catalogue.accounts_of(db, Some(NumberId::of(&number))))?;
            for waba in accounts {
                if let Err(error) = context.catalogue.refresh(&waba, Some(&name)) {
                    let cure = "Without --template, rows can be retried by file.";
                    return Err(Fault::Refused(format!("could not look {name} up at Meta: {error}. {cure}")));
                }
            }
        }
        let Template { category, content, .. } = known()?.ok_or_else(|| {
            Fault::Invalid(format!(
                "Meta has no template {name} in {language} for this number; `holdover templates` lists them"
            ))
        })?;
        if category == Category::Authentication {
            return Err(Fault::Refused(format!(
                "{name} is for passcodes, which are never stored or sent again. Name the campaign's own template."
            )));
        }
        let variables = Variables::bind(&content, &sendable.vars)
            .map_err(|why| Fault::Invalid(format!("{name}: {}", why.meaning())))?;
        Ok(Self { name, language, number, category, content, variables })
    }

    /// Reconstructs the request that this row was sent with.
    fn send(&self, row: &ReportRow) -> Result<RowSend, String> {
        let filled = self
            .variables
            .fill(ValueSources { row: None, data: &row.data, original: &BTreeMap::new() })
            .map_err(|why| why.to_string())?;
        let mut request = message_request::template_request(&self.name, &self.language, filled.components);
        message_request::address(&mut request, &row.recipient);
        // This is our reconstruction, so the sender's own record of the same id is no conflict.
        let mut send = BusinessSend {
            number: self.number.clone(),
            fingerprint: None,
            ..message_request::read_request(&request)?
        };
        message_request::read_under(&mut send, &self.content);
        let is_checked =
            self.category == Category::Utility && matches!(row.outcome, ReportedOutcome::Failed(_));
        let checked = if is_checked { category_gate::check_retry(&filled.shown) } else { Ok(()) };
        Ok(RowSend { send, no_retry_because: checked.err().map(|cause| cause.explanation) })
    }
}

/// What one row of a report was sent with.
struct RowSend {
    send: BusinessSend,
    /// The row is kept all the same, since its cap starts the person's 24 h.
    no_retry_because: Option<String>,
}

fn sending_number(db: &Db, sendable: &Sendable) -> Result<String, Fault> {
    let known: Vec<String> = db.all::<Numbers>(&()).into_iter().map(|(number, _)| db.text(number)).collect();
    match (&sendable.phone_number_id, &known[..]) {
        (Some(id), _) if message_request::is_path_segment(id) => Ok(id.clone()),
        (None, [only]) => Ok(only.clone()),
        _ => Err(Fault::Invalid(format!(
            "say which number sent these, with --phone-number-id and Meta's id for it (known: {})",
            known.join(", ")
        ))),
    }
}
