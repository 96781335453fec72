//! A decision in words: how many, when, at what cost, who is left out, and what cannot be undone.

use crate::{
    domain::text::{count, counted},
    protocol::{
        decide::{Action as Decision, Excluded, Preview},
        status::SendingStatus,
    },
    tui::{
        session::Session,
        ui::{
            Text, muted, strong, warn,
            words::{self, fact},
        },
    },
};

pub fn title(decision: &Decision) -> &'static str {
    match decision {
        Decision::Retry { .. } => "Approve the retry",
        Decision::RetryByFile => "Retry by file",
        Decision::Resend(_) => "Re-send as utility",
        Decision::Cancel => "Cancel approvals",
        Decision::Dismiss => "Dismiss",
    }
}

pub fn verb(decision: &Decision) -> &'static str {
    match decision {
        Decision::Retry { .. } | Decision::RetryByFile => "Approve",
        Decision::Resend(_) => "Re-send",
        Decision::Cancel => "Take back",
        Decision::Dismiss => "Dismiss",
    }
}

pub fn describe(preview: &Preview, decision: &Decision, session: &Session) -> Vec<Text> {
    if preview.eligible == 0 {
        let why =
            if preview.excluded.is_empty() { "No open hold matches." } else { "Every hold is left out." };
        let mut lines = vec![warn(format!("Nothing to do. {why}"))];
        lines.extend(left_out(&preview.excluded));
        lines.extend(preview.warnings.iter().map(|warning| warn("! ").then(warn(warning))));
        return lines;
    }
    let people = strong(counted(preview.eligible, "person", "people"));
    let (headline, finality) = match decision {
        Decision::Retry { .. } => (
            people + " will be sent the same message once more.",
            "There is no second retry. Until a message leaves, c takes it back.",
        ),
        Decision::RetryByFile => (
            people + " will be put in a file for your provider's dashboard.",
            "This uses up their one retry, even if the file is never uploaded.",
        ),
        Decision::Resend(resend) => (
            people + " will be sent " + strong(&resend.template) + " as utility.",
            "There is no second re-send. Until a message leaves, c takes it back.",
        ),
        Decision::Cancel => (
            people + " will no longer be sent what was approved.",
            "Their holds stay open. Messages that have left cannot be recalled.",
        ),
        Decision::Dismiss => {
            (people + " will be sent nothing more for these holds.", "This cannot be undone.")
        }
    };
    let mut lines = vec![headline, warn(finality)];
    lines.extend(preview.warnings.iter().map(|warning| warn("! ").then(warn(warning))));
    lines.push(Text::default());
    if preview.campaigns.len() > 1 {
        lines.push(fact("Campaigns", preview.campaigns.join(", ")));
    }
    if let Some(first) = preview.first_leaves_at {
        let wait = first - session.now();
        let is_stopped =
            session.status.sending != SendingStatus::Running && *decision != Decision::RetryByFile;
        let start = match wait {
            ..=0 if is_stopped => "once sending is resumed".to_owned(),
            _ if is_stopped => format!("once sending is resumed, and not before {}", session.local(first)),
            ..=0 => "now".to_owned(),
            _ => format!("in {}, at {}", words::countdown(wait), session.local(first)),
        };
        let last =
            preview.last_leaves_at.filter(|last| !is_stopped && *last - first.max(session.now()) >= 60);
        let last = last.map(|last| format!("; the last by {}", session.local(last))).unwrap_or_default();
        lines.push(fact("Leaves", start + &last));
    }
    if let Some(cost) = &preview.max_cost {
        let retry = preview.retry_cost.as_ref().map(|cost| format!("; a retry would be {cost}"));
        lines.push(fact("Cost", format!("about {cost} if all arrive{}", retry.unwrap_or_default())));
    }
    let room = preview.limit_room.map(|room| counted(room, "more person", "more people"));
    lines.extend(room.map(|room| fact("Limit", format!("room for about {room} today"))));
    lines.extend(left_out(&preview.excluded));
    for sample in &preview.samples {
        lines.extend([Text::default(), muted(format!("To {}", words::person(sample.recipient.as_ref())))]);
        lines.extend(sample.message.iter().flat_map(|message| words::message(message, None)));
    }
    lines.dedup_by(|a, b| a.width() + b.width() == 0);
    lines
}

pub fn left_out(excluded: &[Excluded]) -> impl Iterator<Item = Text> {
    excluded.iter().enumerate().map(|(index, group)| {
        let few = group.rows.iter().filter(|_| group.count <= 3);
        let who = few.map(|(_, recipient)| muted(format!(" {}", words::person(recipient.as_ref()))));
        let line = warn(count(group.count)) + ": " + &group.explanation + Text::join(who, "");
        fact(if index == 0 { "Left out" } else { "" }, line)
    })
}
