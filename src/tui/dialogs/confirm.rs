//! Deciding: the service freezes the rows, a person reads the preview, and exactly those are acted on.

use std::cell::Cell;

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::layout::Rect;

use super::{Form, Step, WIDTH, buttons, outcome::Done, preview};
use crate::{
    client::time_input::When,
    domain::{text::count, time::Time},
    protocol::{
        Fault,
        decide::{Action as Decision, Commit, GetPreview, Outcome, Preview, Resend, Selection},
    },
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{Action, Needs, Scope},
        session::{Millis, Session},
        theme::Role,
        ui::{self, Canvas, Field, Scroll, Text, Typed, accent, danger, muted, strong, styled, warn, words},
        view::View,
    },
};

/// From this many rows, the count must be typed.
const LARGE: u64 = 100;
const UNSURE: &str = "It was confirmed, and may have been recorded. The Audit screen (6) will say.";

/// The holds that a key acts on.
#[derive(Clone, Debug)]
pub struct Target {
    pub selection: Selection,
    /// How to refer to them, such as `diwali` or `3 marked holds`.
    pub name: String,
}

pub struct Confirm {
    target: Target,
    decision: Decision,
    caution: Option<&'static str>,
    /// The connection that the preview belongs to.
    connection: u64,
    previewing: Option<Pending<Preview>>,
    preview: Option<Result<Preview, Fault>>,
    committing: Option<Pending<Outcome>>,
    /// The link dropped during the commit, which is safe to repeat after this moment.
    repeat_at: Option<Millis>,
    /// A commit ended without a clear answer, so this must never turn into a fresh question.
    may_be_recorded: bool,
    /// Keys pressed before the preview was drawn were not an answer to it.
    was_drawn: Cell<bool>,
    digits: String,
    on_go_ahead: bool,
    scroll: Scroll,
}

impl Confirm {
    pub fn new(target: Target, decision: Decision) -> Self {
        Self {
            target,
            decision,
            caution: None,
            connection: 0,
            previewing: None,
            preview: None,
            committing: None,
            repeat_at: None,
            may_be_recorded: false,
            was_drawn: Cell::new(false),
            digits: String::new(),
            on_go_ahead: false,
            scroll: Scroll::default(),
        }
    }

    /// With a warning above the preview.
    pub fn cautioning(self, caution: Option<&'static str>) -> Self {
        Self { caution, ..self }
    }

    /// A restarted service has forgotten the preview, and an answer to it must not carry over to the next.
    fn start_again(&mut self, cx: &mut Cx) {
        if self.preview.is_some() {
            cx.refuse("The link is back. Nothing was done, and this is a fresh preview.");
        }
        *self = Self::new(self.target.clone(), self.decision.clone()).cautioning(self.caution);
    }

    /// The preview, while it has rows and waits for an answer.
    fn open_question(&self) -> Option<&Preview> {
        let preview = self.preview.as_ref()?.as_ref().ok()?;
        (preview.eligible > 0 && !self.is_committing()).then_some(preview)
    }

    fn is_committing(&self) -> bool {
        self.committing.is_some() || self.repeat_at.is_some()
    }

    fn wants_count(&self) -> bool {
        self.decision != Decision::Cancel
            && self.open_question().is_some_and(|preview| preview.eligible >= LARGE)
    }

    fn needs(&self) -> Needs {
        if self.decision == Decision::Cancel { Needs::Operator } else { Needs::CaughtUp }
    }

    fn confirm(&mut self, cx: &mut Cx) {
        let Some(&Preview { plan, eligible, .. }) = self.open_question() else {
            return cx.close();
        };
        if !self.wants_count() && !self.on_go_ahead {
            cx.close();
        } else if self.wants_count() && self.digits != eligible.to_string() {
            self.digits.clear();
            cx.refuse(format!("Nothing was done. Type {eligible} first, then press Enter."));
        } else {
            self.committing = Some(cx.call(Commit { plan }));
        }
    }

    fn options(&self, session: &Session) -> Form {
        const FIRST: &str = "Only the first";
        const AFTER: &str = "Not before";
        let (target, decision, caution) = (self.target.clone(), self.decision.clone(), self.caution);
        let limit = target.selection.limit.map(|limit| limit.to_string()).unwrap_or_default();
        let after = not_before(&mut decision.clone()).and_then(|at| *at);
        let after = after.map(|at| at.in_zone(session.zone()).strftime("%Y-%m-%d %H:%M").to_string());
        let form = Form::new("Limit or delay", "Preview again", move |fields, cx| {
            let (mut target, mut decision) = (target.clone(), decision.clone());
            target.selection.limit = fields.count(FIRST)?;
            if let Some(at) = not_before(&mut decision) {
                *at = fields
                    .parse::<When>(AFTER)?
                    .map(|when| when.upcoming(cx.session.now(), cx.session.zone()));
            }
            cx.close();
            cx.close();
            cx.open(Self::new(target, decision).cautioning(caution));
            Ok(Step::Done)
        })
        .with(Field::line(FIRST, &limit, "A number of people, soonest due first. Empty for all."));
        let hint = format!("Such as 18:30, 6pm or 2026-11-09 18:30, in {}.", session.welcome.timezone);
        match self.decision {
            Decision::RetryByFile => form,
            _ => form.with(Field::line(AFTER, &after.unwrap_or_default(), &hint)),
        }
    }

    fn prompt(&self, session: &Session) -> Text {
        let verb = preview::verb(&self.decision);
        match self.open_question() {
            None if self.repeat_at.is_some() => {
                warn("The link dropped. When it is back, this shows what was done.")
            }
            None if self.is_committing() => muted("Recording…"),
            None => accent("Esc ") + "Go back",
            Some(_) if session.lacks(self.needs()).is_some() => {
                warn(session.lacks(self.needs()).unwrap_or_default())
            }
            Some(preview) if self.wants_count() => {
                let field = accent(&self.digits) + styled(Role::Selected, " ");
                Text::from("Type ")
                    + strong(preview.eligible.to_string())
                    + " and press Enter to "
                    + verb.to_lowercase()
                    + ": "
                    + field
            }
            Some(preview) => buttons(&format!("{verb} {}", count(preview.eligible)), Some(self.on_go_ahead)),
        }
    }
}

fn not_before(decision: &mut Decision) -> Option<&mut Option<Time>> {
    match decision {
        Decision::Retry { not_before } | Decision::Resend(Resend { not_before, .. }) => Some(not_before),
        _ => None,
    }
}

impl View for Confirm {
    fn scope(&self) -> Scope {
        Scope::Confirm
    }

    fn sync(&mut self, cx: &mut Cx) {
        if self.connection != cx.session.connection && !self.is_committing() && !self.may_be_recorded {
            self.start_again(cx);
        }
        self.connection = cx.session.connection;
        if self.preview.is_none() && self.previewing.is_none() {
            let call = GetPreview { selection: self.target.selection.clone(), action: self.decision.clone() };
            self.previewing = Some(cx.call(call));
        }
        if let Some(preview) = arrived(&mut self.previewing) {
            self.preview = Some(preview);
        }
        let Some(Ok(preview)) = &self.preview else { return };
        match arrived(&mut self.committing) {
            Some(Ok(outcome)) => Done::show(outcome, &self.decision, preview.campaigns.first().cloned(), cx),
            Some(Err(Fault::Unreachable(_))) => {
                (self.repeat_at, self.may_be_recorded) = (Some(cx.session.clock + 1000), true)
            }
            Some(Err(fault)) => {
                self.may_be_recorded |= matches!(fault, Fault::Unsure(_));
                self.preview = Some(Err(fault));
            }
            None if cx.session.outage.is_none()
                && self.repeat_at.is_some_and(|at| at <= cx.session.clock) =>
            {
                (self.committing, self.repeat_at) = (Some(cx.call(Commit { plan: preview.plan })), None);
            }
            None => {}
        }
    }

    fn unavailable(&self, action: Action, session: &Session) -> Option<String> {
        let sends = !matches!(self.decision, Decision::Cancel | Decision::Dismiss);
        let moves_focus = matches!(action, Action::Next | Action::Left | Action::Right);
        let answers = moves_focus || action == Action::Confirm;
        let barred = self.open_question().and_then(|_| session.lacks(self.needs()));
        let why = match action {
            Action::Options if !sends => "This sends nothing.",
            Action::Options if self.is_committing() || self.may_be_recorded => "It is already confirmed.",
            _ if answers && barred.is_some() => return barred,
            Action::Confirm if self.is_committing() => "It is already confirmed.",
            _ if answers && !self.was_drawn.get() => "Wait for the preview.",
            _ if moves_focus && self.wants_count() => "Type the count, then press Enter.",
            _ if moves_focus && self.open_question().is_none() => "There is nothing to confirm.",
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        match action {
            Action::Back => {
                if self.is_committing() {
                    cx.refuse(UNSURE);
                }
                cx.close();
            }
            Action::Confirm => self.confirm(cx),
            Action::Next => self.on_go_ahead = !self.on_go_ahead,
            Action::Left | Action::Right => self.on_go_ahead = action == Action::Right,
            Action::Options => cx.open(self.options(&cx.session)),
            _ => self.scroll.act(action),
        }
    }

    /// A paste is ignored, and so is anything typed before the preview shows.
    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        match typed {
            Typed::Key(key)
                if self.wants_count()
                    && self.was_drawn.get()
                    && (key.modifiers - KeyModifiers::SHIFT).is_empty() =>
            {
                match key.code {
                    KeyCode::Char(digit @ '0'..='9') if self.digits.len() < 9 => self.digits.push(digit),
                    KeyCode::Backspace => _ = self.digits.pop(),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn unsaved(&self) -> Option<&'static str> {
        self.is_committing()
            .then_some("A decision is being recorded. If you quit, look for it in the audit trail.")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        self.was_drawn.set(self.preview.is_some());
        let width = (WIDTH + 4).min(area.width.saturating_sub(4));
        let paragraphs = match &self.preview {
            None => vec![muted("Checking every hold…")],
            Some(Ok(preview)) => {
                let caution = self.caution.map(|caution| danger("! ").then(danger(caution)));
                caution.into_iter().chain(preview::describe(preview, &self.decision, session)).collect()
            }
            Some(Err(fault @ Fault::Unsure(_))) => {
                vec![danger(UNSURE), words::sentence(&fault.to_string()).into()]
            }
            // A restarted service does not know what the one before it did.
            Some(Err(_)) if self.may_be_recorded => vec![danger(UNSURE)],
            Some(Err(fault)) => vec![danger("Nothing was done."), words::sentence(&fault.to_string()).into()],
        };
        let (lines, prompt) = (canvas.wrap(&paragraphs, width), canvas.wrap(&[self.prompt(session)], width));
        let title = strong(preview::title(&self.decision)) + " · " + &self.target.name;
        let inside = canvas.popup(area, title, width, lines.len() + 1 + prompt.len());
        let (text, foot) = ui::split_bottom(inside, prompt.len() as u16);
        self.scroll.draw(canvas, ui::split_bottom(text, 1).0, &lines);
        canvas.lines(foot, &prompt);
    }
}
