//! One hold in words: its row, its pane, and its full view.

use crate::{
    client::holds,
    domain::records::{FIRST_BRAND, HoldState},
    protocol::holds::{HoldDetail, HoldRow},
    tui::{
        dialogs::timeline,
        session::ConsoleSession,
        theme::StyleRole,
        ui::{
            Column, Text, muted, ok, strong, warn,
            words::{self, countdown, fact},
        },
    },
};

pub fn columns(with_campaign: bool) -> Vec<Column> {
    let mut columns = vec![
        Column::new("PERSON", 14).up_to(16),
        Column::new("STATE", 12),
        Column::number("RETRY IN", 8),
        Column::new("", 8).optional(2),
        Column::number("EXPIRES", 7).optional(3),
        Column::new("CAPPED", 12).optional(4),
        Column::new("NOTE", 13).up_to(60).optional(1),
    ];
    if with_campaign {
        columns.insert(6, Column::new("CAMPAIGN", 10).up_to(20));
    }
    columns
}

pub fn cells(row: &HoldRow, with_campaign: bool, session: &ConsoleSession) -> Vec<Text> {
    let now = session.now();
    let due = row.leaves_at.unwrap_or(row.retry_at);
    let (timer, bar) = match row.state {
        HoldState::Held | HoldState::Approved if due <= now => {
            (ok("due"), words::bar(1, 1, 8, StyleRole::Ok))
        }
        HoldState::Held | HoldState::Approved => {
            let waited = (now - row.capped_at).max(0) as u64;
            let wait = (due - row.capped_at).max(0) as u64;
            (countdown(due - now).into(), words::bar(waited, wait, 8, StyleRole::Accent))
        }
        _ => (muted("-"), Text::default()),
    };
    let note = match &row.reason {
        Some(reason) => Text::from(reason.name().replace('_', " ")),
        None if row.retried_elsewhere => warn("retried elsewhere"),
        None if row.unexpected => warn("unexpected cap"),
        None if row.window_until.is_some() => ok("replied"),
        None => Text::default(),
    };
    let can_expire = matches!(row.state, HoldState::Held | HoldState::Blocked | HoldState::Approved);
    let mut cells = vec![
        words::person(row.recipient.as_ref()).into(),
        words::state_of(row),
        timer,
        bar,
        muted(if can_expire { countdown(row.expires_at - now) } else { "-".into() }),
        muted(session.stamp(row.capped_at)),
        note,
    ];
    if with_campaign {
        cells.insert(6, Text::from(&row.campaign));
    }
    cells
}

/// Describes what a hold's row alone can tell, while its detail is loading.
pub fn facts(row: &HoldRow, session: &ConsoleSession) -> Vec<Text> {
    let mut lines = vec![fact("State", words::state_of(row) + ": " + &row.explanation)];
    let ends = muted(format!(" · ends {}", session.local(row.expires_at)));
    if let Some(next) = holds::next_send(row) {
        lines.push(fact(next.label, session.local(next.at)) + ends);
    }
    if let Some(sender) = holds::sender(row).filter(|_| row.account != FIRST_BRAND) {
        lines.push(fact("From", sender));
    }
    if let Some(reply) = &row.reply {
        lines.push(fact("Replied", reply));
    }
    lines
}

fn message(detail: &HoldDetail) -> Vec<Text> {
    let unknown = || vec![muted("The message's content is unknown.")];
    detail.message.as_ref().map_or_else(unknown, |content| words::message(content, None))
}

fn allowed(detail: &HoldDetail) -> [Text; 2] {
    let answer = |why_not: &Option<String>, yes| why_not.as_ref().map_or(yes, |why| warn("✗ ") + why);
    [
        fact("Retry", answer(&detail.cannot_retry, ok("✓ allowed"))),
        fact("Re-send", answer(&detail.cannot_resend, ok("✓ allowed") + ", if it has a utility version")),
    ]
}

/// Describes a hold for the pane beside the list.
pub fn brief(detail: &HoldDetail, session: &ConsoleSession) -> Vec<Text> {
    let mut lines = facts(&detail.row, session);
    lines.extend(detail.chance.iter().map(|chance| fact("Chance", chance)));
    lines.extend(detail.notes.iter().map(|note| fact("Note", warn(note))));
    lines.extend(allowed(detail));
    lines.extend(message(detail));
    lines.extend(timeline(&detail.timeline, session));
    lines
}

/// Describes a hold in full, for its own dialog.
pub fn whole(detail: &HoldDetail, session: &ConsoleSession) -> Vec<Text> {
    let row = &detail.row;
    let template = row.template.as_ref().map(|name| muted(format!(" · template {name}"))).unwrap_or_default();
    let mut lines = vec![
        fact("Person", strong(words::person(row.recipient.as_ref()))),
        fact("Campaign", &row.campaign) + template,
        fact("Capped", session.local(row.capped_at)),
    ];
    if let (Some(by), Some(batch)) = (&row.approved_by, row.batch) {
        lines.push(fact("Approved", format!("by {by}, in batch {batch}")));
    }
    lines.extend(brief(detail, session));
    lines.extend([Text::default(), fact("Id", muted(&row.id))]);
    lines
}
