//! One hold in words: its row, its pane, and its full view.

use crate::{
    client::holds,
    domain::records::{Block, FIRST_BRAND, HoldReason, HoldState},
    protocol::holds::{HoldDetail, HoldRow},
    tui::{
        dialogs::timeline,
        session::ConsoleSession,
        ui::{
            Column, Text, accent,
            key_advice::with_keys,
            muted, ok, warn,
            words::{self, countdown, fact},
        },
    },
    wording::briefly,
};

pub fn columns(with_campaign: bool, with_names: bool) -> [Column; 8] {
    [
        Column::new("PERSON", 14),
        Column::new("NAME", 7).up_to(14).optional(2).shown_if(with_names),
        Column::new("STATE", 12),
        Column::number("RETRY IN", 8),
        Column::number("EXPIRES", 7).optional(4),
        Column::new("CAPPED", 12).optional(5),
        Column::new("CAMPAIGN", 11).up_to(20).optional(3).shown_if(with_campaign),
        Column::new("NOTE", 22).up_to(60).optional(1),
    ]
}

pub fn cells(row: &HoldRow, session: &ConsoleSession) -> Vec<Text> {
    let now = session.now();
    let timer = match holds::next_send(row) {
        Some(next) if next.at <= now => ok("due"),
        Some(next) => countdown(next.at - now).into(),
        None => muted("-"),
    };
    let note = match row.reason {
        Some(HoldReason::Blocked(Block::PossibleStop)) if row.possible_stop_words.is_some() => {
            warn("a stop? ") + row.possible_stop_words.as_deref().unwrap_or_default()
        }
        Some(reason) => Text::from(&*briefly(reason)),
        None if row.retried_elsewhere => warn("retried elsewhere"),
        None if row.unexpected => warn("unexpected cap"),
        None if row.window_until.is_some() => ok("replied"),
        None => Text::default(),
    };
    let can_expire = matches!(row.state, HoldState::Held | HoldState::Blocked | HoldState::Approved);
    vec![
        words::person(row.recipient.as_ref()).into(),
        session.name(row.name.as_deref()).into(),
        words::state_of(row),
        timer,
        muted(if can_expire { countdown(row.expires_at - now) } else { "-".into() }),
        muted(session.stamp(row.capped_at)),
        Text::from(&row.campaign),
        note,
    ]
}

/// Describes what a hold's row alone can tell, while its detail is loading.
pub fn facts(row: &HoldRow, session: &ConsoleSession) -> Vec<Text> {
    let mut lines = vec![fact("State", words::state_of(row) + ": " + with_keys(&row.explanation))];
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
    let answer =
        |why_not: &Option<String>, yes| why_not.as_ref().map_or(yes, |why| warn("✗ ") + with_keys(why));
    let retry = if holds::is_by_file(&detail.row) {
        Text::from("only in a file, which ") + accent("F") + " writes"
    } else {
        answer(&detail.cannot_retry, ok("✓ allowed"))
    };
    [
        fact("Retry", retry),
        fact("Utility", answer(&detail.cannot_resend, ok("✓ allowed") + ", if it has a utility version")),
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
        fact("Person", words::named(row.recipient.as_ref(), session.name(row.name.as_deref()))),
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
