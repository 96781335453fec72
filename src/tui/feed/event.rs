//! One event in words: its row, and its full view.

use crate::{
    protocol::feed::{EventKind, FeedEvent, RawEvent},
    text::{count, span},
    tui::{
        session::ConsoleSession,
        theme::StyleRole,
        ui::{
            Column, DisplayRow, Text, muted, strong, styled,
            words::{self, fact},
        },
    },
    wording::error_advice,
};

const COLUMNS: [Column; 5] = [
    Column::number("TIME", 12).optional(2),
    Column::new("EVENT", 9),
    Column::new("PERSON", 14).optional(1),
    Column::new("CAMPAIGN", 10).up_to(16).optional(3),
    Column::new("WHAT HAPPENED", 26).up_to(500),
];

/// Returns the columns for these events. The time needs less room while none of them has a date.
pub fn columns_for<'a>(
    mut shown: impl Iterator<Item = &'a FeedEvent>,
    session: &ConsoleSession,
) -> [Column; 5] {
    let mut columns = COLUMNS;
    if shown.all(|event| session.stamp(event.at).len() <= 8) {
        columns[0] = Column::number("TIME", 8).optional(2);
    }
    columns
}

fn kind(kind: EventKind) -> Text {
    let role = match kind {
        EventKind::Sent | EventKind::Other => StyleRole::Muted,
        EventKind::Delivered | EventKind::Read | EventKind::OptIn => StyleRole::Ok,
        EventKind::Capped | EventKind::OptOut => StyleRole::Warn,
        EventKind::Failed | EventKind::Unreadable => StyleRole::Danger,
        EventKind::Reply | EventKind::Template | EventKind::Account => StyleRole::Accent,
    };
    styled(role, if kind == EventKind::Unreadable { "unknown" } else { kind.name() })
}

/// Returns an event's line in the feed.
pub fn row(event: &FeedEvent, session: &ConsoleSession) -> DisplayRow {
    DisplayRow::from([
        muted(session.stamp(event.at)),
        kind(event.kind),
        event.recipient.as_ref().map(ToString::to_string).unwrap_or_default().into(),
        muted(event.campaign.as_deref().unwrap_or_default()),
        Text::from(&event.text),
    ])
}

/// Describes an event in full, with the body that it came in.
pub fn describe(event: &FeedEvent, raw: &RawEvent, session: &ConsoleSession) -> Vec<Text> {
    let late = muted(format!(" · arrived {} later", span(event.received_at - event.at)));
    let mut lines = vec![
        fact("Event", words::labelled(kind(event.kind), &event.text)),
        fact("When", session.local(event.at)) + late,
    ];
    if let Some(person) = &event.recipient {
        lines.push(fact("Person", person.to_string()));
    }
    if let Some(campaign) = &event.campaign {
        lines.push(fact("Campaign", campaign));
    }
    if let Some(code) = event.code {
        lines.push(fact("Advice", error_advice(code)));
    }
    lines.extend([
        Text::default(),
        strong("Raw body") + muted(format!(" of a {}-byte post", count(raw.bytes as u64))),
    ]);
    lines.extend(raw.body.lines().take(2000).map(Text::from));
    lines
}
