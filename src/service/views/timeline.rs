//! Everything that has happened with one person, oldest first.

use crate::{
    domain::{
        db::{Db, tables::Batches},
        records::{ApprovalKind, AttemptKind, AttemptStatus, Decided, Message, MessageFailure, Person},
        types::{CampaignId, Key, Time, error_codes},
    },
    protocol::holds::Moment,
    text::counted,
    wording::Explained,
};

pub fn of(db: &Db, person: &Person) -> Vec<Moment> {
    let mut moments = Vec::new();
    let mut add = |at: Time, campaign: Option<CampaignId>, text: String| {
        moments.push(Moment { at, campaign: campaign.map(|name| db.text(name)), text })
    };
    let campaign_of = |key: &Key| person.message(*key).map(|message| message.campaign);

    if let Some((past, since)) = person.past.as_ref().and_then(|past| Some((past, past.first_delivery?))) {
        let deliveries = counted(past.deliveries.into(), "delivery", "deliveries");
        add(
            since,
            None,
            format!("earlier, in summary: {deliveries}, {} read, {} capped", past.reads, past.caps),
        );
    }
    for message in person.messages.iter().filter(|message| message.attempt.is_none()) {
        let template =
            message.template.map(|template| format!(" {}", db.text(template.name))).unwrap_or_default();
        add(message.at(), Some(message.campaign), format!("sent{template}"));
        statuses(message).for_each(|(at, text)| add(at, Some(message.campaign), text));
    }
    for decision in &person.decisions {
        let text = match &decision.what {
            Decided::Approved(batch) => {
                db.get::<Batches>(batch).map_or("approved".into(), |batch| match batch.kind {
                    ApprovalKind::Retry => format!("{} approved a retry", batch.by),
                    ApprovalKind::File => format!("{} put it in a retry file", batch.by),
                    ApprovalKind::Resend { template, .. } => {
                        format!("{} approved {template} as utility", batch.by)
                    }
                })
            }
            Decided::ApprovalEnded(why) => format!("approval ended: {}", why.meaning()),
            Decided::Dismissed { by } => format!("{by} dismissed the hold"),
        };
        add(decision.at, campaign_of(&decision.message), text);
    }
    for attempt in &person.attempts {
        let (what, campaign) = (
            if attempt.kind == AttemptKind::Retry { "retry" } else { "utility re-send" },
            attempt.covers.iter().find_map(campaign_of),
        );
        match attempt.status(&person.messages) {
            AttemptStatus::Exported => {}
            AttemptStatus::Refused(code) => add(
                attempt.at,
                campaign,
                format!("Meta refused the {what}, which spends nothing: {}", error_codes::describe(code)),
            ),
            AttemptStatus::Unknown => {
                add(attempt.at, campaign, format!("the {what} may have left; no answer came"))
            }
            _ => add(attempt.at, campaign, format!("the {what} left")),
        }
        let own = person.messages.iter().filter(|message| message.attempt == Some(attempt.id));
        own.flat_map(statuses)
            .for_each(|(at, text)| add(at.max(attempt.at), campaign, format!("{what}: {text}")));
    }
    for reply in &person.replies {
        add(
            reply.at,
            None,
            if reply.text.is_empty() { "wrote".into() } else { format!("wrote: {}", reply.text) },
        );
    }
    let consent = &person.consent;
    let changes = [
        (consent.stopped_at_meta.last_on(), "stopped your marketing in WhatsApp"),
        (consent.stopped_at_meta.lifted_at(), "resumed your marketing in WhatsApp"),
        (consent.said_stop.last_on(), "opted out by replying"),
        (consent.said_stop.lifted_at(), "opted in again by replying"),
        (person.number_changes.last_at(), "changed number"),
    ];
    changes
        .into_iter()
        .filter_map(|(at, text)| Some((at?, text)))
        .for_each(|(at, text)| add(at, None, text.into()));
    if let Some(suppression) = &consent.suppressed {
        add(
            suppression.at,
            None,
            format!("{} put them on the suppression list. {}", suppression.by, suppression.note)
                .trim_end()
                .to_owned(),
        );
    }
    person.orders.iter().for_each(|order| add(order.at, order.label, "ordered".into()));
    moments.sort_by_key(|moment| moment.at);
    moments
}

fn statuses(message: &Message) -> impl Iterator<Item = (Time, String)> {
    let failures = message.failures.iter().map(|&MessageFailure { code, at }| {
        (
            at,
            format!(
                "{} {}",
                if code == error_codes::CAPPED { "capped," } else { "failed," },
                error_codes::describe(code)
            ),
        )
    });
    let successes = [(message.delivered_at, "delivered"), (message.read_at, "read")];
    failures.chain(successes.into_iter().filter_map(|(at, text)| Some((at?, text.to_owned()))))
}
