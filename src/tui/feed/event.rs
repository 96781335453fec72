//! One event in words: its row, and its full view.

use crate::{
    protocol::feed::{EventKind, FeedEvent, RawEvent},
    text::{count, span},
    tui::{
        session::ConsoleSession,
        theme::StyleRole,
        ui::{
            Column, DisplayRow, Text,
            key_advice::with_keys,
            muted, strong, styled,
            words::{self, fact},
        },
    },
    wording::error_advice,
};

/// Returns the columns for these events. The time needs less room while none of them has a date.
pub fn columns_for<'a>(
    mut shown: impl Iterator<Item = &'a FeedEvent> + Clone,
    session: &ConsoleSession,
) -> [Column; 6] {
    let has_names = shown.clone().any(|event| !session.name(event.name.as_deref()).is_empty());
    let has_dates = shown.any(|event| session.stamp(event.at).len() > 8);
    [
        Column::number("TIME", if has_dates { 12 } else { 8 }).optional(2),
        Column::new("EVENT", 9),
        Column::new("PERSON", 13).up_to(14).optional(1),
        Column::new("NAME", 7).up_to(10).optional(4).shown_if(has_names),
        Column::new("CAMPAIGN", 11).up_to(16).optional(3),
        // The cause is what a narrow screen keeps, and so this is as wide as the longest usual one.
        Column::new("WHAT HAPPENED", 36).up_to(500),
    ]
}

fn kind(kind: EventKind) -> Text {
    let role = match kind {
        EventKind::Sent | EventKind::Other => StyleRole::Muted,
        EventKind::Delivered | EventKind::Read | EventKind::OptIn => StyleRole::Ok,
        EventKind::Capped | EventKind::OptOut => StyleRole::Warn,
        EventKind::Failed | EventKind::Unreadable => StyleRole::Danger,
        EventKind::Reply | EventKind::Template | EventKind::Account => StyleRole::Accent,
    };
    styled(role, if kind == EventKind::Unreadable { "unknown" } else { kind.name() }.replace('_', "-"))
}

/// Only the text of an error has advice in it. Any other may be a customer's own words.
fn what_happened(event: &FeedEvent) -> String {
    if event.code.is_some() { with_keys(&event.text) } else { event.text.clone() }
}

/// Returns an event's line in the feed.
pub fn row(event: &FeedEvent, session: &ConsoleSession) -> DisplayRow {
    DisplayRow::from([
        muted(session.stamp(event.at)),
        kind(event.kind),
        event.recipient.as_ref().map(ToString::to_string).unwrap_or_default().into(),
        session.name(event.name.as_deref()).into(),
        muted(event.campaign.as_deref().unwrap_or_default()),
        what_happened(event).into(),
    ])
}

/// Describes an event in full, with the body that it came in.
pub fn describe(event: &FeedEvent, raw: &RawEvent, session: &ConsoleSession) -> Vec<Text> {
    let late = muted(format!(" · arrived {} later", span(event.received_at - event.at)));
    let mut lines = vec![
        fact("Event", words::labelled(kind(event.kind), &what_happened(event))),
        fact("When", session.local(event.at)) + late,
    ];
    if let Some(person) = &event.recipient {
        lines.push(fact("Person", words::named(Some(person), session.name(event.name.as_deref()))));
    }
    if let Some(campaign) = &event.campaign {
        lines.push(fact("Campaign", campaign));
    }
    if let Some(code) = event.code {
        lines.push(fact("Advice", with_keys(error_advice(code))));
    }
    lines.extend([
        Text::default(),
        strong("Raw body") + muted(format!(" of a {}-byte post", count(raw.bytes as u64))),
    ]);
    lines.extend(raw.body.lines().take(2000).map(Text::from));
    lines
}
