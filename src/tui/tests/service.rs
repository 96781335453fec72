//! Just enough of a service to answer the console, from lists that a test can change.

use std::collections::BTreeMap;

use super::fixtures::{self, BATCH, WABA};
use crate::{
    category,
    domain::{
        records::{Content, Draft, HoldState, Imported},
        reports::audience::Cohort,
        types::{DAY, HOUR, ImportId, Position, Time},
    },
    protocol::{
        Fault, Request, Role, ServiceReply, Welcome,
        audience::{CohortPage, CohortRow},
        decide::{CommitOutcome, Excluded, GetPreview, HoldAction, Preview, RetryFile, Sample},
        feed::{AuditRow, FeedEvent, FeedFrom, FeedPage, RawEvent, ReadFeed},
        holds::{
            BatchRow, DueHour, HeldCampaign, HoldDetail, HoldPage, HoldRow, ListHolds, PersonDetail, Start,
        },
        imports::{ImportResult, Inspection},
        problem::Problem,
        status::{AccountList, Status},
        templates::{Suggestion, TemplateList, TemplateRow, Workbench, checkable},
    },
    wording::reports::{Overview, Report},
};

pub const LOST: &str = "lost the service at /run/holdover/holdover.sock: it closed the connection.";

/// A fake service that answers from its fields, and records each request.
pub struct Scripted {
    pub welcome: Welcome,
    pub now: Time,
    pub revision: u64,
    pub backlog: u64,
    pub problems: Vec<Problem>,
    pub holds: Vec<HoldRow>,
    pub events: Vec<FeedEvent>,
    pub templates: Vec<TemplateRow>,
    pub batches: Vec<BatchRow>,
    pub audit: Vec<AuditRow>,
    pub reports: Vec<Report>,
    pub draft: Option<Draft>,
    pub refusal: Option<&'static str>,
    /// Commits are recorded, but the state cannot say what came of them.
    pub is_stuck: bool,
    pub is_down: bool,
    pub is_slow: bool,
    pub no_files: bool,
    pub requests: Vec<Request>,
    /// How many rows the latest preview had.
    pub eligible: u64,
}

impl Scripted {
    pub fn empty() -> Self {
        let welcome = Welcome {
            release: "1.0.0".into(),
            user: "asha".into(),
            role: Role::Operator,
            label: "DEMO".into(),
            timezone: "Asia/Kolkata".parse().unwrap(),
            currency: "INR".into(),
        };
        Self {
            welcome,
            now: fixtures::noon(),
            revision: 1,
            backlog: 0,
            problems: vec![],
            holds: vec![],
            events: vec![],
            templates: vec![],
            batches: vec![],
            audit: vec![],
            reports: vec![],
            draft: None,
            refusal: None,
            is_stuck: false,
            is_down: false,
            is_slow: false,
            no_files: false,
            requests: vec![],
            eligible: 0,
        }
    }

    pub fn full() -> Self {
        Self {
            holds: fixtures::holds(),
            events: (0..30).map(fixtures::event).collect(),
            templates: fixtures::templates(),
            batches: vec![fixtures::batch()],
            audit: (1..4).rev().map(fixtures::audit_entry).collect(),
            reports: super::campaigns::REPORTS.clone(),
            ..Self::empty()
        }
    }

    pub fn status(&self) -> Status {
        let is_busy = u32::from(!self.events.is_empty());
        Status {
            events: self.events.len() as u64,
            backlog: self.backlog,
            holds: by_state(self.holds.iter()),
            problems: self.problems.clone(),
            standing: if self.problems.is_empty() { "good" } else { "rate limit" }.to_owned().into(),
            now: self.now,
            revision: self.revision,
            holds_revision: self.revision,
            started_at: fixtures::noon() - DAY,
            rate: (0..60).map(|second| is_busy * (second * 7 % 23)).collect(),
            webhook: Some("127.0.0.1:8080".into()),
            gateway: Some("127.0.0.1:8081".into()),
            can_send: true,
            ..Status::default()
        }
    }

    pub fn answer(&mut self, request: &Request) -> Result<ServiceReply, Fault> {
        self.requests.push(request.clone());
        if self.is_down {
            return Err(Fault::Unreachable(LOST.into()));
        }
        if let Some(refusal) = self.refusal {
            return Err(Fault::Refused(refusal.into()));
        }
        if self.is_stuck && matches!(request, Request::Commit(_)) {
            return Err(Fault::pending());
        }
        macro_rules! answers {
            ($($call:ident($bound:pat) => $reply:expr,)*) => {
                match request {
                    $(Request::$call($bound) => Ok(ServiceReply::$call(Box::new($reply))),)*
                    _ => Err(Fault::Refused("the scripted service has no answer to that".into())),
                }
            };
        }
        answers! {
            ListHeldCampaigns(_) => self.campaigns(),
            ListDueHours(_) => self.due_hours(),
            ListHolds(call) => self.page(call),
            GetHold(call) => self.detail(&call.id),
            GetPerson(_) => self.person(),
            ListBatches(_) => self.batches.clone(),
            ReadFeed(call) => self.feed(call),
            GetRawEvent(_) => RawEvent { body: "{\n  \"recipient_id\": \"919000000130\"\n}".into(), bytes: 612 },
            ReadAudit(call) => {
                let older = self.audit.iter().filter(|entry| call.before.is_none_or(|at| entry.position < at));
                older.take(call.limit).cloned().collect()
            },
            GetAccounts(_) => match self.holds.is_empty() {
                true => AccountList::default(),
                false => fixtures::accounts(self.problems.clone()),
            },
            ListTemplates(_) => TemplateList { templates: self.templates.clone(), ..TemplateList::default() },
            GetPreview(call) => self.preview(call),
            Commit(call) => CommitOutcome { batch: call.plan, done: self.eligible, excluded: vec![] },
            OpenWorkbench(call) => self.workbench(&call.hold),
            SaveDraft(call) => self.draft.clone_from(&call.draft),
            SubmitTemplate(call) => {
                let mut row = fixtures::template(&call.draft.name, call.category, &call.draft.body);
                row.template.status = "PENDING".into();
                self.templates.push(row.clone());
                row
            },
            GetRetryFile(_) => {
                RetryFile { rows: vec![(fixtures::person(0), BTreeMap::new())], upload_by: self.now + DAY, warnings: vec![] }
            },
            ReadCohort(call) => {
                let recipient = fixtures::person(0);
                let outcome = "capped".into();
                let row = CohortRow { recipient, name: None, outcome, code: None, last_event_at: self.now };
                CohortPage { rows: if call.cohort == Cohort::Capped { vec![row] } else { Vec::new() }, next: None }
            },
            InspectImport(_) => Inspection::default(),
            BeginImport(_) => ImportId([1; 4]),
            FinishImport(_) => ImportResult::default(),
            ImportReport(call) => Imported { imported: call.rows.len() as u64, ..Imported::default() },
            ListCampaigns(_) => Overview::of(self.reports.iter().map(|report| report.summary.clone()).collect()),
            GetReport(call) => {
                let found = self.reports.iter().find(|report| report.summary.campaign == call.campaign);
                found.ok_or(Fault::Refused("there is no such campaign".into()))?.clone()
            },
            SetCampaign(_) => (),
            MoveCampaign(_) => (),
            Pause(_) => (),
        }
    }

    fn campaigns(&self) -> Vec<HeldCampaign> {
        let campaign = |rows: &[HoldRow]| {
            let held = || rows.iter().filter(|row| row.state == HoldState::Held);
            HeldCampaign {
                template: held().next().and_then(|row| row.template.clone()),
                offer_ends_at: None,
                cancelled: 0,
                due_cancelled: 0,
                campaign: rows[0].campaign.clone(),
                holds: by_state(rows.iter()),
                due: held().filter(|row| row.retry_at <= self.now).count() as u64,
                by_file: 0,
                due_by_file: 0,
                next_due: held().map(|row| row.retry_at).filter(|at| *at > self.now).min(),
                first_expiry: held().map(|row| row.expires_at).min(),
                last_cap: rows[rows.len() - 1].capped_at,
            }
        };
        self.holds.chunk_by(|a, b| a.campaign == b.campaign).map(campaign).collect()
    }

    fn due_hours(&self) -> Vec<DueHour> {
        let hour = |index: i64| {
            let from = self.now + index * HOUR;
            let falls_due = |row: &&HoldRow| (from..from + HOUR).contains(&row.retry_at);
            DueHour {
                from,
                holds: self.holds.iter().filter(falls_due).count() as u64,
                is_quiet: (9..21).contains(&index),
            }
        };
        (0..28).map(hour).collect()
    }

    /// A filter here is part of a phone number; one with fields matches everything.
    fn matching(&self, campaign: Option<&String>, filter: &str) -> Vec<&HoldRow> {
        let filter = if filter.contains(':') { "" } else { filter };
        let has_number =
            |row: &HoldRow| row.recipient.iter().any(|person| person.to_string().contains(filter));
        self.holds
            .iter()
            .filter(|row| campaign.is_none_or(|name| *name == row.campaign) && has_number(row))
            .collect()
    }

    fn page(&self, call: &ListHolds) -> HoldPage {
        let rows = self.matching(call.campaign.as_ref(), &call.filter);
        let offset = match &call.start {
            Start::Around { id, before, offset } => rows
                .iter()
                .position(|row| row.id == *id)
                .map_or(*offset, |at| (at as u64).saturating_sub(*before)),
            Start::Offset(offset) => *offset,
            _ => 0,
        };
        let unmatched = call.marked.iter().filter(|id| rows.iter().all(|row| row.id != **id)).cloned();
        let (hidden, marked_gone): (Vec<_>, _) =
            unmatched.partition(|id| self.holds.iter().any(|row| row.id == *id));
        HoldPage {
            rows: rows.iter().skip(offset as usize).take(call.limit).copied().cloned().collect(),
            offset,
            matched: rows.len() as u64,
            total: self.matching(call.campaign.as_ref(), "").len() as u64,
            next: None,
            marked_hidden: hidden.len() as u64,
            marked_gone,
        }
    }

    fn hold(&self, id: &str) -> &HoldRow {
        self.holds.iter().find(|row| row.id == id).unwrap_or(&self.holds[0])
    }

    fn template(&self, name: Option<&String>) -> Option<&TemplateRow> {
        self.templates.iter().find(|row| Some(&row.template.name) == name)
    }

    fn message(&self, name: Option<&String>) -> Option<Content> {
        Some(self.template(name)?.template.content.with_values(&fixtures::values()))
    }

    fn detail(&self, id: &str) -> HoldDetail {
        let row = self.hold(id).clone();
        let why_not = (row.state != HoldState::Held).then(|| row.explanation.clone());
        HoldDetail {
            chance: None,
            failed_calls: Vec::new(),
            message: self.message(row.template.as_ref()),
            cannot_retry: why_not.clone(),
            cannot_resend: why_not,
            cannot_cancel: Some("not approved".into()),
            cannot_dismiss: None,
            notes: vec![],
            timeline: fixtures::timeline(),
            row,
        }
    }

    fn person(&self) -> PersonDetail {
        PersonDetail {
            recipient: self.holds[0].recipient.clone(),
            name: self.holds[0].name.clone(),
            possible_stop_words: None,
            aliases: vec![],
            opted_out: false,
            suppressed: false,
            no_consent: false,
            possible_stop: false,
            undeliverable: false,
            last_cap: Some(self.holds[0].capped_at),
            window_until: None,
            holds: self.holds[..1].to_vec(),
            timeline: fixtures::timeline(),
        }
    }

    fn feed(&self, call: &ReadFeed) -> FeedPage {
        let within = |event: &&FeedEvent| match call.from {
            FeedFrom::Newest { after } => after.is_none_or(|at| event.position > at),
            FeedFrom::Since(_) => true,
            FeedFrom::Before(at) => event.position < at,
            FeedFrom::After(at) => event.position > at,
        };
        let mut events: Vec<_> = self.events.iter().filter(within).cloned().collect();
        let excess = events.len().saturating_sub(call.limit);
        match call.from {
            FeedFrom::After(_) => events.truncate(call.limit),
            _ => drop(events.drain(..excess)),
        }
        let end = self.events.last().map_or(Position::default(), |event| event.position);
        let [first, last] =
            [events.first(), events.last()].map(|event| event.map_or(end, |event| event.position));
        match call.filter.strip_prefix("!kind:") {
            Some(kinds) => events.retain(|event| !kinds.contains(event.kind.name())),
            None => events.retain(|event| event.text.contains(&call.filter)),
        }
        FeedPage { events, first, last, more: excess > 0 }
    }

    fn preview(&mut self, GetPreview { selection, action, .. }: &GetPreview) -> Preview {
        let mut rows = self.matching(selection.campaign.as_ref(), &selection.filter);
        rows.retain(|row| selection.ids.is_empty() || selection.ids.contains(&row.id));
        let (held, others): (Vec<&HoldRow>, Vec<_>) =
            rows.into_iter().partition(|row| row.state == HoldState::Held);
        let excluded = others.iter().map(|row| Excluded {
            reason: row.reason.map(|reason| reason.to_string()).unwrap_or_default(),
            explanation: row.explanation.clone(),
            count: 1,
            rows: vec![(row.id.clone(), row.recipient.clone())],
        });
        let resend = if let HoldAction::Resend(resend) = action { Some(&resend.template) } else { None };
        let samples = held.iter().take(2).map(|row| Sample {
            why: None,
            id: row.id.clone(),
            recipient: row.recipient.clone(),
            message: self.message(resend.or(row.template.as_ref())),
        });
        let sends = !matches!(action, HoldAction::Cancel | HoldAction::Dismiss);
        let preview = Preview {
            plan_facts: crate::protocol::decide::PlanFacts::default(),
            plan: BATCH,
            eligible: selection.limit.unwrap_or(u64::MAX).min(held.len() as u64),
            campaigns: selection.campaign.iter().cloned().collect(),
            excluded: excluded.collect(),
            samples: samples.collect(),
            max_cost: sends
                .then(|| format!("₹{:.2}", held.len() as f64 * if resend.is_some() { 0.12 } else { 0.86 })),
            retry_cost: resend.map(|_| format!("₹{:.2}", held.len() as f64 * 0.86)),
            first_leaves_at: held
                .first()
                .filter(|_| sends)
                .map(|row| resend.map_or(row.retry_at, |_| self.now)),
            last_leaves_at: None,
            countries: Vec::new(),
            limit_room: sends.then_some(77_600),
            warnings: vec![],
        };
        self.eligible = preview.eligible;
        preview
    }

    fn workbench(&self, id: &str) -> Workbench {
        let row = self.hold(id);
        let original = self.template(row.template.as_ref()).cloned();
        let vars = fixtures::pairs(&[("1", "{name}"), ("2", "{order_id}")]);
        Workbench {
            recipient: row.recipient.clone(),
            campaign: row.campaign.clone(),
            waba_id: Some(WABA.into()),
            utility_version: original
                .as_ref()
                .map(|row| category::utility_version(&checkable(&row.template.content))),
            original,
            data: fixtures::pairs(&[("name", "Meera"), ("order_id", "HT-2291")]),
            original_values: fixtures::values(),
            suggestions: vec![Suggestion { template: self.templates[1].clone(), vars }],
            draft: self.draft.clone(),
            standing: self.problems.clone(),
            cannot_resend: None,
            cannot_retry: None,
            resend_cost: Some("₹0.12".into()),
            retry_cost: Some("₹0.86".into()),
        }
    }
}

fn by_state<'a>(rows: impl Iterator<Item = &'a HoldRow>) -> BTreeMap<HoldState, u64> {
    let mut counts = BTreeMap::new();
    for row in rows {
        *counts.entry(row.state).or_default() += 1;
    }
    counts
}
