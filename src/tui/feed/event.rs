//! One event in words: its row, and its full view.

use crate::{
    protocol::feed::{EventKind, FeedEvent, RawEvent},
    text::{count, span},
    tui::{
        session::ConsoleSession,
        theme::StyleRole,
        ui::{
            DisplayRow, Text, muted, strong, styled,
            words::{self, fact},
        },
    },
    wording::error_advice,
};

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
