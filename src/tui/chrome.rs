//! The lines around every screen: whether anything is wrong, what to do next, and the keys that work.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::{
    keymap::{KeyAction, Offer},
    session::ConsoleSession,
    theme::StyleRole,
    ui::{self, Canvas, Text, accent, danger, key_advice::with_keys, muted, ok, strong, styled, warn, words},
    view::Tab,
};
use crate::{
    domain::records::HoldState,
    domain::types::MINUTE,
    protocol::{
        self,
        problem::ProblemSeverity,
        status::{AccountStanding, SendingStatus},
    },
    protocol::{holds::BatchState, problem::ProblemKind},
    text::{count, counted, span},
};

/// The tabs and the health line.
const FIXED_LINES: u16 = 2;
/// A feed that has been quiet for longer than this is no longer called live.
const LIVE_FOR: i64 = 10 * MINUTE;
/// Webhooks often take a few seconds, which is not worth a word.
const LATE_AFTER: i64 = MINUTE;

/// Draws the tabs, the health line, and the worst problem or else the screen's `advice`. Returns the area
/// that is left below them.
pub fn header(
    canvas: &mut Canvas<'_>,
    area: Rect,
    session: &ConsoleSession,
    tab: Tab,
    advice: Option<Text>,
) -> Rect {
    let width = usize::from(area.width);
    let label = warn(&session.welcome.label);
    let mut name = strong(" Holdover ") + label.clone();
    // The screens' names matter more than the product's.
    if label.width() > 0 && name.width() + tabs(tab, "", true).width() > width {
        name = Text::from(" ") + label;
    }
    let roomy = [tabs(tab, " ", true), tabs(tab, "", true)];
    let tabs =
        roomy.into_iter().find(|tabs| name.width() + tabs.width() <= width).unwrap_or(tabs(tab, "", false));
    let left = name + tabs;
    let user = muted(format!("{} · {} ", session.welcome.user, session.welcome.timezone));
    canvas.put(ui::row(area, 0), &left);
    if left.width() + user.width() < width {
        canvas.put_right(ui::row(area, 0), &user);
    }
    let mut health_line = health(session, true);
    if health_line.width() > width {
        health_line = health(session, false);
    }
    canvas.put(ui::row(area, 1), &health_line);
    // A small window keeps its room for the screen.
    let most_lines = if area.height >= 24 { 4 } else { 1 };
    let mut lines = canvas.wrap(&trouble(session, tab), area.width.saturating_sub(2));
    lines.truncate(most_lines);
    if lines.is_empty() {
        lines.push(advice.unwrap_or_default());
    }
    let (top, rest) = ui::split_top(area, FIXED_LINES + lines.len() as u16);
    for (index, line) in (usize::from(FIXED_LINES)..).zip(lines) {
        canvas.put(ui::row(top, index), &(Text::from(" ") + line));
    }
    rest
}

fn tabs(current: Tab, gap: &str, named: bool) -> Text {
    let tab = |tab: Tab| match tab as usize {
        digit if tab == current => {
            Text::from(" ") + styled(StyleRole::Selected, format!("[{digit} {tab:?}]"))
        }
        digit if named => accent(format!(" {digit}")) + format!(" {tab:?}"),
        digit => accent(format!(" {digit} ")),
    };
    Text::join(Tab::VARIANTS.iter().copied().map(tab), gap)
}

fn health(session: &ConsoleSession, roomy: bool) -> Text {
    let status = &session.status;
    let mut parts = Vec::new();
    if let Some(outage) = &session.outage {
        let retry = match outage.retry_at.saturating_sub(session.clock).div_ceil(1000) {
            0 => "retrying now".to_owned(),
            seconds => format!("retrying in {seconds}s"),
        };
        let age = span(((session.clock - outage.since) / 1000) as i64);
        return danger(format!(" STALE {age}, {retry}"))
            + muted(" · approvals are off until the link is back");
    }
    if session.is_catching_up() {
        parts.push(warn(format!("CATCHING UP, {} behind", count(status.backlog))));
    } else {
        parts.push(feed(session, roomy));
    }
    if session.welcome.role == protocol::Role::Viewer {
        parts.push(warn("read-only"));
    }
    let waits = status.waits_until.map_or(0, |at| at - session.now());
    let going = status.batches.get(&BatchState::Sending).copied().unwrap_or(0);
    parts.push(match status.sending {
        SendingStatus::Running if waits > 0 => warn(format!("sending WAITS {}", span(waits))),
        SendingStatus::Running if going > 0 => {
            accent(format!("{} going", counted(going, "batch", "batches")))
        }
        SendingStatus::Running if status.can_send => "sending on".into(),
        SendingStatus::Running => "retries by file".into(),
        SendingStatus::Paused => warn("sending PAUSED"),
        SendingStatus::Halted => danger("sending HALTED"),
    });
    if let Some(stopped) =
        status.batches.get(&BatchState::Stopped).filter(|_| status.sending == SendingStatus::Running)
    {
        parts.push(danger(format!("{} STOPPED", counted(*stopped, "batch", "batches"))));
    }
    match &status.standing {
        AccountStanding::Good if roomy => parts.push("account good".into()),
        AccountStanding::Good => {}
        standing if roomy => parts.push(danger(format!("account: {standing}"))),
        _ => parts.push(danger("see account")),
    }
    parts.push(match session.holds(HoldState::Held) + status.by_file {
        0 => "nothing to decide".into(),
        held if roomy => strong(counted(held, "hold awaits", "holds await")) + " a decision",
        held => strong(count(held)) + " to decide",
    });
    if status.possible_stops > 0 {
        parts.push(warn(format!("{} to read", counted(status.possible_stops, "reply", "replies"))));
    }
    Text::from(" ") + Text::join(parts, muted(" · "))
}

/// Says how webhooks are arriving. It is green only while they are.
fn feed(session: &ConsoleSession, roomy: bool) -> Text {
    let status = &session.status;
    let has = |kind| status.problems.iter().any(|it| it.kind == kind && it.severity < ProblemSeverity::Note);
    let age = status.last_event_at.map(|at| (session.now() - at).max(0));
    let last = age.map_or("no event yet".to_owned(), |age| format!("last event {} ago", span(age)));
    let recent: u64 = status.rate.iter().rev().take(5).map(|&events| u64::from(events)).sum();
    if status.webhook.is_none() && age.is_none() {
        muted("○ no webhooks")
    } else if has(ProblemKind::FeedSilent) || has(ProblemKind::FeedDown) {
        danger(format!("○ feed DOWN, {last}"))
    } else if has(ProblemKind::BadSignatures) {
        warn(format!("○ {last}"))
    } else if recent > 0 {
        let rate = format!(" {}{}/s", count(recent.div_ceil(5)), if roomy { " events" } else { "" });
        let late =
            (status.lag_seconds > LATE_AFTER).then(|| warn(format!(", {} late", span(status.lag_seconds))));
        ok("● live") + rate + late.unwrap_or_default()
    } else if age.is_some_and(|age| age <= LIVE_FOR) {
        ok("● ") + last
    } else {
        muted("○ ") + last
    }
}

/// Returns the paragraphs about an outage, or about the worst problem and its cure, if there is one.
fn trouble(session: &ConsoleSession, tab: Tab) -> Vec<Text> {
    if let Some(outage) = &session.outage {
        return vec![warn(words::sentence(&outage.why))];
    }
    let mut problems =
        session.status.problems.iter().filter(|problem| problem.severity < ProblemSeverity::Note);
    let Some(worst) = problems.next() else { return Vec::new() };
    let mut cure = Text::from(with_keys(&worst.cure));
    match problems.count() {
        0 => {}
        others if tab == Tab::Account => cure = cure + warn(format!(" +{others} more")),
        others => cure = cure + warn(format!(" +{others} more on Account ")) + accent("(5)"),
    }
    vec![styled(words::severity(worst.severity), format!("! {}", worst.what)), cure]
}

/// Draws the keys that work here, most useful first, with help always in the corner.
pub fn footer(canvas: &mut Canvas<'_>, area: Rect, offers: &[Offer], session: &ConsoleSession) {
    let hint =
        |offer: &Offer| accent(format!(" {}", offer.binding.key())) + format!(" {} ", offer.binding.label);
    let (mut corner, mut rest): (Vec<_>, Vec<_>) = offers
        .iter()
        .filter(|offer| offer.why_not.is_none() && !offer.binding.label.is_empty())
        .partition(|offer| matches!(offer.binding.action, KeyAction::Help | KeyAction::Quit));
    // F1 is offered only where `?` does not work.
    corner.sort_by_key(|offer| offer.binding.action == KeyAction::Quit);
    corner.dedup_by_key(|offer| offer.binding.action);
    let corner = Text::join(corner.into_iter().map(hint), "");
    // Pausing is the safe act, so it comes first while anything is leaving.
    let is_leaving = session.status.batches.contains_key(&BatchState::Sending);
    rest.retain(|offer| is_leaving || offer.binding.action != KeyAction::Pause);
    rest.retain(|offer| session.status.possible_stops > 0 || offer.binding.action != KeyAction::Replies);
    rest.sort_by_key(|offer| offer.binding.action != KeyAction::Pause);
    let mut line = Text::default();
    for hint in rest.into_iter().map(hint) {
        if line.width() + hint.width() + corner.width() <= usize::from(area.width) {
            line = line + hint;
        }
    }
    canvas.put(area, &line);
    canvas.put_right(area, &corner);
}

/// Draws a passing remark over the bottom of the body.
pub fn toast(canvas: &mut Canvas<'_>, body: Rect, remark: &Text) {
    let lines = canvas.wrap(std::slice::from_ref(remark), body.width.saturating_sub(2));
    let (_, area) = ui::split_bottom(body, lines.len().min(3) as u16);
    canvas.clear(area);
    canvas.lines(ui::inset(area), &lines);
}
