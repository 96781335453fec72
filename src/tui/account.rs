//! The Account screen: what is wrong and its cure, the account's state at Meta, and the service's own health.

use ratatui::layout::Rect;

use super::{
    context::Cx,
    dialogs,
    keymap::{KeyAction, KeyScope},
    query::Query,
    session::ConsoleSession,
    theme::StyleRole,
    ui::{
        self, Canvas, Scroll, Text, danger, muted, ok, strong, warn,
        words::{self, fact},
    },
    view::View,
};
use crate::{
    protocol::status::{AccountList, GetAccounts},
    text::{count, span},
};

/// A scrolling page about the account and the service.
#[derive(Default)]
pub struct AccountScreen {
    accounts: Query<GetAccounts>,
    scroll: Scroll,
}

impl AccountScreen {
    fn account_lines(&self, session: &ConsoleSession) -> Vec<Text> {
        let mut lines: Vec<Text> = session.status.problems.iter().flat_map(words::problem).collect();
        if lines.is_empty() {
            lines.push(match session.outage {
                Some(_) => warn("Nothing was wrong before the link went down."),
                None => ok("✓ Nothing is wrong."),
            });
        }
        lines.push(Text::default());
        match self.accounts.shown() {
            Ok(accounts) => lines.extend(at_meta(accounts, session)),
            Err(instead) => lines.push(instead),
        }
        lines
    }
}

fn at_meta(accounts: &AccountList, session: &ConsoleSession) -> Vec<Text> {
    let mut lines = Vec::new();
    for account in &accounts.accounts {
        lines.push(strong("WhatsApp account ") + &account.waba_id);
        if account.standing.is_empty() {
            lines.push(fact("Health", ok("good")));
        }
        for problem in &account.standing {
            lines.push(fact("Health", ui::styled(words::severity(problem.severity), &problem.what)));
        }
        for number in &account.numbers {
            let quality = match number.quality.as_deref().map(str::to_lowercase).as_deref() {
                Some(word @ "green") => ok(word),
                Some(word @ ("red" | "flagged")) => danger(word),
                Some(word) => warn(word),
                None => muted("unknown"),
            };
            lines
                .push(fact("Number", number.display.as_ref().unwrap_or(&number.id)) + ", quality " + quality);
        }
        for (at, alert) in &account.alerts {
            lines.push(fact("Alert", muted(session.local(*at)) + " " + alert));
        }
        lines.push(Text::default());
    }
    if lines.is_empty() {
        lines.extend([
            muted("No WhatsApp account is known yet. Set meta.waba_ids in the service's config."),
            Text::default(),
        ]);
    }
    let used = accounts.reached_last_24h;
    lines.push(strong("Daily messaging limit"));
    lines.push(fact(
        "Last 24 h",
        match accounts.daily_limit {
            Some(limit) => {
                words::bar(used, limit, 16, StyleRole::Accent)
                    + format!(" about {} of {} people", count(used), count(limit))
            }
            None => format!("about {} people; Meta has stated no limit", count(used)).into(),
        },
    ));
    lines
}

fn service_lines(session: &ConsoleSession) -> Vec<Text> {
    let ConsoleSession { status, welcome, .. } = session;
    let listener = |address: &Option<String>| address.as_ref().map_or(muted("off"), Text::from);
    let fault = |number: u64, what: &str| {
        let text = format!("{} {what}", count(number));
        if number == 0 { text.into() } else { warn(text) }
    };
    let latest = status.last_event_at.map(|at| format!(", the latest at {}", session.stamp(at)));
    let faults = [
        fault(status.bad_signatures, "bad signatures"),
        fault(status.unreadable, "unreadable"),
        fault(status.unrecorded, "sends unrecorded"),
    ];
    let mut lines = vec![
        fact("Release", format!("{}, running since {}", welcome.release, session.local(status.started_at))),
        fact("You", format!("{}, {}", welcome.user, format!("{:?}", welcome.role).to_lowercase())),
        fact("Webhook", listener(&status.webhook)),
        fact("Gateway", listener(&status.gateway)),
        fact("Events", count(status.events) + &latest.unwrap_or_default()),
        fact("Repeats", format!("{} ignored", count(status.duplicates))),
        fact("Faults", Text::join(faults, ", ")),
    ];
    for target in &status.forwarding {
        let lag = match target.behind {
            0 => ok("up to date"),
            behind => warn(format!("{} behind, by {}", count(behind), span(target.lag_seconds))),
        };
        let error = target.last_error.as_ref().map(|error| danger(format!(": {error}"))).unwrap_or_default();
        lines.push(fact("Forwards", Text::from(format!("to {}, ", target.target)) + lag + error));
    }
    lines
}

impl View for AccountScreen {
    fn scope(&self) -> KeyScope {
        KeyScope::Account
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.accounts.sync(cx, cx.session.status.revision, GetAccounts);
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Copy => {
                let lines = [self.account_lines(&cx.session), service_lines(&cx.session)].concat();
                cx.copy(lines.iter().map(|text| format!("{text}\n")).collect());
            }
            KeyAction::Reload => cx.open(dialogs::reload()),
            _ => self.scroll.act(action),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let mut account = self.account_lines(session);
        let service = service_lines(session);
        let (main, side) = ui::with_detail(area, ui::ONLY_BESIDE);
        if side.is_empty() {
            account.extend([Text::default(), strong("Service")]);
            account.extend(service);
        } else {
            let inside = canvas.panel(side, strong("Service"));
            canvas.paragraphs(inside, &service);
        }
        let inside = canvas.panel(main, strong("Account"));
        let lines = canvas.wrap(&account, inside.width);
        self.scroll.draw(canvas, inside, &lines);
    }
}
