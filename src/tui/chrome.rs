//! The lines around every screen: whether anything is wrong, what to do next, and the keys that work.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::{
    keymap::{KeyAction, Offer},
    session::ConsoleSession,
    theme::StyleRole,
    ui::{self, Canvas, Text, accent, danger, muted, ok, strong, styled, warn, words},
    view::Tab,
};
use crate::{
    domain::records::HoldState,
    protocol::{
        self,
        problem::ProblemSeverity,
        status::{AccountStanding, SendingStatus},
    },
    text::{count, counted, span},
};

/// The header's height in lines.
pub const HEADER: u16 = 3;

/// Draws the tabs, the health line, and the worst problem or else the screen's `advice`.
pub fn header(canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession, tab: Tab, advice: Option<Text>) {
    let width = usize::from(area.width);
    let name = strong(" Holdover ") + warn(&session.welcome.label);
    let roomy = [tabs(tab, " ", true), tabs(tab, "", true)];
    let tabs =
        roomy.into_iter().find(|tabs| name.width() + tabs.width() < width).unwrap_or(tabs(tab, "", false));
    let left = name + " " + tabs;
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
    let next = trouble(session, tab, width).or(advice).unwrap_or_default();
    canvas.put(ui::row(area, 2), &(Text::from(" ") + next));
}

fn tabs(current: Tab, gap: &str, named: bool) -> Text {
    let tab = |tab: Tab| match tab as usize + 1 {
        digit if tab == current => styled(StyleRole::Selected, format!("[{digit} {tab:?}]")),
        digit if named => accent(format!(" {digit}")) + format!(" {tab:?} "),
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
        let recent: u64 = status.rate.iter().rev().take(5).map(|&events| u64::from(events)).sum();
        let rate = format!(" {}{}/s", count(recent.div_ceil(5)), if roomy { " events" } else { "" });
        let lag = format!(", lag {}", span(status.lag_seconds));
        let lag = if status.lag_seconds > 60 { warn(lag) } else { lag.into() };
        parts.push(ok("● live") + if recent == 0 { ", quiet".into() } else { Text::from(rate) + lag });
    }
    if session.welcome.role == protocol::Role::Viewer {
        parts.push(warn("read-only"));
    }
    parts.push(match status.sending {
        SendingStatus::Running if status.can_send => "sending on".into(),
        SendingStatus::Running => "retries by file".into(),
        SendingStatus::Paused => warn("sending PAUSED"),
        SendingStatus::Halted => danger("sending HALTED"),
    });
    parts.push(match &status.standing {
        AccountStanding::Good => "account good".into(),
        standing => danger(format!("account: {standing}")),
    });
    parts.push(match session.holds(HoldState::Held) + status.by_file {
        0 => "nothing to decide".into(),
        held if roomy => strong(counted(held, "hold awaits", "holds await")) + " a decision",
        held => strong(count(held)) + " to decide",
    });
    Text::from(" ") + Text::join(parts, muted(" · "))
}

/// Returns the line about an outage or the worst problem, if there is one.
fn trouble(session: &ConsoleSession, tab: Tab, width: usize) -> Option<Text> {
    if let Some(outage) = &session.outage {
        return Some(warn(words::sentence(&outage.why)));
    }
    let mut problems =
        session.status.problems.iter().filter(|problem| problem.severity < ProblemSeverity::Note);
    let worst = problems.next()?;
    let others = problems.count();
    let mut pointer = if others > 0 { warn(format!(" +{others} more")) } else { Text::default() };
    if tab != Tab::Account {
        pointer = pointer + accent("  5") + " What to do";
    }
    let what = styled(words::severity(worst.severity), format!("! {}", worst.what));
    Some(what.cut(width.saturating_sub(pointer.width() + 2)) + pointer)
}

/// Draws the keys that work here, most useful first, with help always in the corner.
pub fn footer(canvas: &mut Canvas<'_>, area: Rect, offers: &[Offer]) {
    let hint =
        |offer: &Offer| accent(format!(" {}", offer.binding.key())) + format!(" {} ", offer.binding.label);
    let (mut corner, rest): (Vec<_>, Vec<_>) = offers
        .iter()
        .filter(|offer| offer.why_not.is_none() && !offer.binding.label.is_empty())
        .partition(|offer| matches!(offer.binding.action, KeyAction::Help | KeyAction::Quit));
    // F1 is offered only where `?` does not work.
    corner.sort_by_key(|offer| offer.binding.action == KeyAction::Quit);
    corner.dedup_by_key(|offer| offer.binding.action);
    let corner = Text::join(corner.into_iter().map(hint), "");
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
