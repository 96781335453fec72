//! Everything that has happened with one person, oldest first.

use crate::{
    domain::{
        db::{Db, tables::Batches},
        records::{
            ApprovalKind, AttemptKind, AttemptStatus, Batch, ConsentVerdict, Decided, Message,
            MessageFailure, Person,
        },
        types::{BrandId, CampaignId, Key, Time, error_codes},
    },
    protocol::holds::Moment,
    text::counted,
    wording::Explained,
};

/// Returns a person's timeline. Moments in the same second stay in the order of cause and effect.
pub fn of(db: &Db, person: &Person) -> Vec<Moment> {
    let mut timeline = Timeline { db, person, moments: Vec::new() };
    timeline.add_summary_of_the_past();
    timeline.add_messages();
    timeline.add_decisions();
    timeline.add_attempts();
    timeline.add_replies();
    timeline.add_consent();
    for order in &person.orders {
        timeline.add(order.at, order.label, "ordered");
    }
    timeline.moments.sort_by_key(|moment| moment.at);
    timeline.moments
}

struct Timeline<'a> {
    db: &'a Db,
    person: &'a Person,
    moments: Vec<Moment>,
}

impl Timeline<'_> {
    fn add(&mut self, at: Time, campaign: Option<CampaignId>, text: impl Into<String>) {
        let campaign = campaign.map(|id| self.db.text(id));
        self.moments.push(Moment { at, campaign, text: text.into() });
    }

    fn campaign_of(&self, message: Key) -> Option<CampaignId> {
        self.person.message(message).map(|message| message.campaign)
    }

    /// Adds what retention has kept of the messages that it dropped.
    fn add_summary_of_the_past(&mut self) {
        let Some(past) = &self.person.past else { return };
        let Some(since) = past.first_delivery else { return };
        let deliveries = counted(past.deliveries.into(), "delivery", "deliveries");
        let text = format!("earlier, in summary: {deliveries}, {} read, {} capped", past.reads, past.caps);
        self.add(since, None, text);
    }

    /// Adds the messages that the business sent.
    fn add_messages(&mut self) {
        for message in self.person.messages.iter().filter(|message| message.attempt.is_none()) {
            if message.withheld {
                let why = message.failure().map(error_codes::describe).unwrap_or_default();
                self.add(
                    message.at(),
                    Some(message.campaign),
                    format!("the gateway's guard kept a send back, {why}"),
                );
                continue;
            }
            let text = match message.template {
                Some(template) => format!("sent {}", self.db.text(template.name)),
                None => "sent".to_owned(),
            };
            self.add(message.at(), Some(message.campaign), text);
            for (at, text) in statuses(message) {
                self.add(at, Some(message.campaign), text);
            }
        }
    }

    fn add_decisions(&mut self) {
        for decision in &self.person.decisions {
            let text = match &decision.what {
                Decided::Approved(batch) => self.db.get::<Batches>(batch).map_or("approved".into(), approval),
                Decided::ApprovalEnded(why) => format!("approval ended: {}", why.meaning()),
                Decided::Dismissed { by } => format!("{by} dismissed the hold"),
            };
            self.add(decision.at, self.campaign_of(decision.message), text);
        }
    }

    /// Adds the messages that Holdover sent.
    fn add_attempts(&mut self) {
        let person = self.person;
        for attempt in &person.attempts {
            let what = match attempt.kind {
                AttemptKind::Retry => "retry",
                AttemptKind::Resend => "utility message",
            };
            let campaign = attempt.covers.iter().find_map(|key| self.campaign_of(*key));
            if let Some(text) = departure(what, attempt.status(&person.messages)) {
                let evidence = attempt.evidence.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
                self.add(attempt.at, campaign, text + &evidence);
            }
            let messages = person.messages.iter().filter(|message| message.attempt == Some(attempt.id));
            for (at, text) in messages.flat_map(statuses) {
                self.add(at.max(attempt.at), campaign, format!("{what}: {text}"));
            }
        }
    }

    fn add_replies(&mut self) {
        for reply in &self.person.replies {
            let text = if reply.text.is_empty() { "wrote".into() } else { format!("wrote: {}", reply.text) };
            self.add(reply.at, None, text);
        }
    }

    /// Adds the changes to whether, and where, the person may be messaged.
    fn add_consent(&mut self) {
        let consent = &self.person.consent;
        // An operator's ruling moves the same switch as a reply does, and has a line of its own.
        let by_reply =
            |at: &Time| consent.ruling.is_none() || self.person.replies.iter().any(|reply| reply.at == *at);
        let policy = self.db.policy();
        for wishes in &consent.wishes {
            let brand = wishes.said_to.brand(&policy).filter(|_| !policy.brands.is_empty());
            let name = policy.brand_names().find(|name| Some(BrandId::of(name)) == brand);
            let suffix = name.map(|name| format!(" ({name})")).unwrap_or_default();
            let changes = [
                (wishes.stopped_at_meta.last_on(), "stopped your marketing in WhatsApp"),
                (wishes.stopped_at_meta.lifted_at(), "resumed your marketing in WhatsApp"),
                (wishes.said_stop.last_on().filter(by_reply), "opted out by replying"),
                (wishes.said_stop.lifted_at().filter(by_reply), "opted in again by replying"),
                (wishes.possible_stop.last_on(), "that reply was read as a possible stop"),
            ];
            for (at, text) in changes {
                if let Some(at) = at {
                    self.add(at, None, format!("{text}{suffix}"));
                }
            }
        }
        if let Some(at) = self.person.number_changes.last_at() {
            self.add(at, None, "changed number");
        }
        for handover in &self.person.took_over {
            self.add(handover.at, None, format!("{} was someone else's until then", handover.number));
        }
        if let Some(ruling) = &consent.ruling {
            let text = match ruling.verdict {
                ConsentVerdict::Stop => format!("{} opted them out", ruling.by),
                ConsentVerdict::Allow => format!("{} allowed messages to them again", ruling.by),
            };
            self.add(ruling.at, None, text);
        }
        if let Some(suppression) = &consent.suppressed {
            let text = format!("{} put them on the suppression list. {}", suppression.by, suppression.note);
            self.add(suppression.at, None, text.trim_end());
        }
    }
}

fn approval(batch: Batch) -> String {
    match batch.kind {
        ApprovalKind::Retry => format!("{} approved a retry", batch.by),
        ApprovalKind::File => format!("{} put it in a retry file", batch.by),
        ApprovalKind::Resend { template, .. } => format!("{} approved {template} as utility", batch.by),
    }
}

/// Says whether an attempt left. A retry file has no line of its own, since its approval says it all.
fn departure(what: &str, status: AttemptStatus) -> Option<String> {
    match status {
        AttemptStatus::Exported => None,
        AttemptStatus::Refused(code) => {
            Some(format!("Meta refused the {what}, which spends nothing: {}", error_codes::describe(code)))
        }
        AttemptStatus::Unknown => Some(format!("the {what} may have left; no answer came")),
        AttemptStatus::Calling
        | AttemptStatus::Sent { .. }
        | AttemptStatus::Delivered
        | AttemptStatus::Failed(_) => Some(format!("the {what} left")),
    }
}

/// Returns what Meta has reported of a message, and when.
fn statuses(message: &Message) -> Vec<(Time, String)> {
    let mut statuses = Vec::new();
    for &MessageFailure { code, at } in &message.failures {
        let verb = if code == error_codes::CAPPED { "capped" } else { "failed" };
        statuses.push((at, format!("{verb}, {}", error_codes::describe(code))));
    }
    if let Some(at) = message.delivered_at {
        statuses.push((at, "delivered".into()));
    }
    if let Some(at) = message.read_at {
        statuses.push((at, "read".into()));
    }
    statuses
}
