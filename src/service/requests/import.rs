//! Taking in files' rows: providers' reports, send logs and captured webhooks.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::future::try_join_all;

use super::{
    intake::campaign_name,
    session::{RequestContext, Session},
};
use crate::{
    domain::{
        apply::Receipt,
        db::{
            Db,
            tables::{Batches, Numbers, Repeats},
        },
        records::{
            BusinessSend, Content, EventBody, Fact, ImportedFile, ImportedReport, ImportedRow, Notification,
            ReportRow, TemplateRef, fold_language,
        },
        rules::template_fill::{ValueSources, Variables},
        types::{DAY, NumberId},
    },
    protocol::{
        Fault,
        intake::{ImportReport, ImportSends, ImportWebhooks, Imported, Sendable},
    },
    service::{catalogue::Age, clock::now, decode, passcodes::drop_passcodes},
    store::journal::Kind,
    text::clip,
    whatsapp::send,
};

impl Session {
    fn source(&self, name: &str) -> ImportedFile {
        ImportedFile { by: self.actor.clone(), name: clip(name, 200).to_owned() }
    }

    pub(super) fn import_report(&self, call: ImportReport) -> Result<Imported, Fault> {
        let (context, campaign) = (&*self.context, campaign_name(&call.campaign)?);
        if let Some(batch) = call.retry_of
            && context.state.read_current(|db| db.get::<Batches>(&batch))?.is_none()
        {
            return Err(Fault::Invalid(format!("there is no batch {batch}; `holdover batches` lists them")));
        }
        let template = call.sendable.as_ref().map(|sendable| Named::find(context, sendable)).transpose()?;
        let (mut outcome, mut rows) = (Imported::default(), Vec::new());
        for (index, row) in call.rows.into_iter().enumerate() {
            if let Some(at) = row.at.or(call.finished_at).filter(|at| *at > now() + DAY) {
                outcome.rejected.push((
                    index,
                    format!("its time, {at}, is in the future; check the order of day and month"),
                ));
                continue;
            }
            let send = template.as_ref().map(|template| template.send(&row)).transpose();
            outcome.warnings.extend(
                send.as_ref().err().map(|why| (index, format!("{why}, so it can be retried only by file"))),
            );
            rows.push(ImportedRow { row, send: send.ok().flatten() });
        }
        outcome.imported = rows.len() as u64;
        let ImportReport { finished_at, failures_only, retry_of, .. } = call;
        let report = ImportedReport {
            file: self.source(&call.source),
            campaign,
            rows,
            finished_at,
            failures_only,
            retry_of,
        };
        if let Receipt::Taken { already_known, .. } = self.record(Fact::Report(report))? {
            outcome.already_known = already_known;
        }
        Ok(outcome)
    }

    pub(super) fn import_sends(&self, call: ImportSends) -> Result<Imported, Fault> {
        let campaign = call.campaign.as_deref().map(campaign_name).transpose()?;
        let (mut outcome, mut sends, mut lines) = (Imported::default(), Vec::new(), Vec::new());
        for (index, item) in call.sends.iter().enumerate() {
            match send::read_registration(item) {
                Ok(send) => {
                    sends.push(BusinessSend { campaign: send.campaign.clone().or(campaign.clone()), ..send });
                    lines.push(index);
                }
                Err(why) => outcome.rejected.push((index, why)),
            }
        }
        drop_passcodes(&self.context.state, &mut sends);
        if let Receipt::Taken { already_known, conflicts } =
            self.record(Fact::Sends { sends, file: Some(self.source(&call.source)) })?
        {
            (outcome.imported, outcome.already_known) =
                ((lines.len() - conflicts.len()) as u64, already_known);
            outcome.rejected.extend(
                conflicts
                    .into_iter()
                    .map(|at| (lines[at], "this message_id is known with another request".into())),
            );
            outcome.rejected.sort();
        }
        Ok(outcome)
    }

    pub(super) fn import_webhooks(&self, call: ImportWebhooks) -> Result<Imported, Fault> {
        let context = &*self.context;
        let campaign =
            Bytes::from(call.campaign.as_deref().map(campaign_name).transpose()?.unwrap_or_default());
        let (mut outcome, mut bodies) = (Imported::default(), Vec::new());
        for (index, body) in call.bodies.iter().map(ToString::to_string).enumerate() {
            let items = decode::items(Kind::Captured, &body);
            match (&items[..], items.first().map(|item| &item.event.body)) {
                ([_], Some(EventBody::Notification(_, Notification::Unreadable(why)))) => {
                    outcome.rejected.push((index, why.clone()))
                }
                _ => bodies.push((items.len(), Bytes::from(body.clone()))),
            }
        }
        outcome.imported = bodies.len() as u64;
        self.record(Fact::Captured { file: self.source(&call.source), count: outcome.imported })?;
        let records = context.journal.wait(async |journal| {
            let append =
                |body: &Bytes| journal.append_webhook(Kind::Captured, campaign.clone(), body.clone());
            try_join_all(bodies.iter().map(|(_, body)| append(body))).await
        })?;
        outcome.already_known = context.state.read_current(|db| {
            let repeats = records
                .iter()
                .map(|record| db.get::<Repeats>(&(*record).into()).map_or(0, |repeats| repeats.len()));
            repeats.zip(&bodies).filter(|(repeats, (items, _))| repeats == items).count() as u64
        })?;
        Ok(outcome)
    }
}

/// The template that a user says a report's rows were sent with.
struct Named {
    name: String,
    language: String,
    number: String,
    variables: Variables,
}

impl Named {
    fn find(context: &RequestContext, sendable: &Sendable) -> Result<Self, Fault> {
        let number = context.state.read_current(|db| sending_number(db, sendable))??;
        let (name, language) = (sendable.template.clone(), fold_language(&sendable.language));
        let known = || {
            context.state.read_current(|db| {
                db.template(TemplateRef::of(&name, &language), Some(NumberId::of(&number)))
            })
        };
        if known()?.is_none() {
            for waba in context
                .state
                .read_stale(|db| context.catalogue.accounts_of(db, Some(NumberId::of(&number))))?
            {
                let listed = context.catalogue.refresh(&waba, Some(&name), Age::Recent);
                listed.map_err(|error| Fault::Refused(format!("could not look {name} up at Meta: {error}. Without --template, rows can be retried by file.")))?;
            }
        }
        let content: Content = known()?.map(|template| template.content).ok_or_else(|| {
            Fault::Invalid(format!(
                "Meta has no template {name} in {language} for this number; `holdover templates` lists them"
            ))
        })?;
        let variables = Variables::bind(&content, &sendable.vars)
            .map_err(|why| Fault::Invalid(format!("{name}: {why}")))?;
        Ok(Self { name, language, number, variables })
    }

    fn send(&self, row: &ReportRow) -> Result<BusinessSend, String> {
        let filled = self
            .variables
            .fill(ValueSources { row: None, data: &row.data, original: &BTreeMap::new() })
            .map_err(|why| why.to_string())?;
        let mut request = send::template_request(&self.name, &self.language, filled.components);
        send::address(&mut request, &row.recipient);
        // This is our reconstruction, so the sender's own record of the same id is no conflict.
        Ok(BusinessSend { number: self.number.clone(), fingerprint: None, ..send::read_request(&request)? })
    }
}

fn sending_number(db: &Db, sendable: &Sendable) -> Result<String, Fault> {
    let known: Vec<String> = db.all::<Numbers>(&()).into_iter().map(|(number, _)| db.text(number)).collect();
    match (&sendable.phone_number_id, &known[..]) {
        (Some(id), _) if send::is_path_segment(id) => Ok(id.clone()),
        (None, [only]) => Ok(only.clone()),
        _ => Err(Fault::Invalid(format!(
            "say which number sent these, with --phone-number-id and Meta's id for it (known: {})",
            known.join(", ")
        ))),
    }
}
