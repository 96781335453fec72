//! A form, or with no fields a question. A failure stays on it, and keeps what was typed.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{DialogButton, WIDTH, buttons};
use crate::{
    protocol::Fault,
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{KeyAction, KeyScope},
        session::{ConsoleSession, LINK_DOWN},
        ui::{
            self, Canvas, Fields, Scroll, Text, Typed, accent, danger, muted, strong, warn, words::sentence,
        },
        view::View,
    },
};

/// Returns `None` until the work that a submission started has ended, and then what it said of the fields.
type Poll = Box<dyn FnMut(&mut Cx) -> Option<Result<String, Fault>>>;
/// Its error is a mistake in the fields.
type Submit = Box<dyn Fn(&Fields, &mut Cx) -> Result<FormProgress, String>>;

/// What follows a submission. The form stays open until something closes it.
pub enum FormProgress {
    Done,
    Waiting(Poll),
}

impl FormProgress {
    /// Waits for an answer, and then calls `then` with it. A fault is shown on the form instead.
    pub fn after<T: 'static>(pending: Pending<T>, then: impl Fn(T, &mut Cx) + 'static) -> Self {
        Self::reviewing(pending, move |value, cx| {
            then(value, cx);
            String::new()
        })
    }

    /// Does the same, where `then` returns what it told the person. The form shows the fields named in that.
    pub fn reviewing<T: 'static>(pending: Pending<T>, then: impl Fn(T, &mut Cx) -> String + 'static) -> Self {
        let mut pending = Some(pending);
        Self::Waiting(Box::new(move |cx| Some(arrived(&mut pending)?.map(|value| then(value, cx)))))
    }

    /// Closes the form with a remark once the answer has come.
    pub fn closing<T: 'static>(pending: Pending<T>, remark: impl Fn(T) -> String + 'static) -> Self {
        Self::after(pending, move |value, cx| {
            cx.close();
            cx.say(remark(value));
        })
    }
}

/// A dialog with fields to fill in, or with two buttons if it has none.
pub struct Form {
    title: String,
    verb: &'static str,
    intro: Vec<Text>,
    fields: Fields,
    submit: Submit,
    /// A guarded form has buttons in spite of its fields.
    guarded: bool,
    waiting: Option<Poll>,
    failure: Option<String>,
    scroll: Scroll,
}

impl Form {
    /// Makes a form whose go-ahead is labelled `verb` and calls `submit`.
    pub fn new(
        title: impl Into<String>,
        verb: &'static str,
        submit: impl Fn(&Fields, &mut Cx) -> Result<FormProgress, String> + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            verb,
            intro: Vec::new(),
            fields: Fields::default(),
            submit: Box::new(submit),
            guarded: false,
            waiting: None,
            failure: None,
            scroll: Scroll::default(),
        }
    }

    /// Adds a paragraph above the fields.
    pub fn saying(mut self, paragraph: impl Into<Text>) -> Self {
        self.intro.push(paragraph.into());
        self
    }

    pub fn with_fields(self, fields: Fields) -> Self {
        Self { fields, ..self }
    }

    /// Keeps the buttons, with the focus on Go back. Call it after adding the fields.
    pub fn guarded(mut self) -> Self {
        self.guarded = true;
        self.focus_on(DialogButton::GoBack);
        self
    }

    fn has_buttons(&self) -> bool {
        self.guarded || self.fields.is_empty()
    }

    /// Returns `None` while a field has the focus. The focus counts on from the fields to the buttons.
    fn focused_button(&self) -> Option<DialogButton> {
        match self.fields.focus.checked_sub(self.fields.len())? {
            0 => Some(DialogButton::GoBack),
            _ => Some(DialogButton::GoAhead),
        }
    }

    fn focus_on(&mut self, button: DialogButton) {
        self.fields.move_focus_to(match button {
            DialogButton::GoBack => self.fields.len(),
            DialogButton::GoAhead => self.fields.len() + 1,
        });
    }

    fn move_focus(&mut self, action: KeyAction) {
        let stops = self.fields.len() + if self.has_buttons() { 2 } else { 0 };
        let step = if action == KeyAction::Previous { stops - 1 } else { 1 };
        let mut next = (self.fields.focus + step) % stops;
        while self.fields.is_folded(next) {
            next = (next + step) % stops;
        }
        self.fields.move_focus_to(next);
    }

    fn submit(&mut self, cx: &mut Cx) {
        self.failure = None;
        match (self.submit)(&self.fields, cx) {
            Ok(FormProgress::Done) => {}
            Ok(FormProgress::Waiting(poll)) => self.waiting = Some(poll),
            Err(mistake) => self.fail(mistake),
        }
    }

    fn fail(&mut self, why: String) {
        self.fields.ask_for_those_in(&why);
        self.failure = Some(why);
    }

    /// Returns the lines below the fields: the hint, any trouble, and the way to go ahead.
    fn footer(&self, canvas: &Canvas<'_>, width: u16, session: &ConsoleSession) -> Vec<Text> {
        let mut lines = Vec::new();
        if !self.fields.is_empty() {
            let hint = match self.focused_button() {
                Some(_) => muted("↑ goes to the choices above."),
                None => self.fields.hint(),
            };
            lines = canvas.wrap(&[Text::default(), hint], width);
            // A fixed height keeps the form still as the focus moves.
            lines.resize(3, Text::default());
        }
        if let Some(failure) = &self.failure {
            lines.extend(canvas.wrap(&[danger(sentence(failure))], width));
        } else if session.outage.is_some() {
            lines.extend(canvas.wrap(&[warn(LINK_DOWN)], width));
        }
        if self.fields.is_empty() {
            lines.push(Text::default());
        }
        lines.push(match &self.waiting {
            Some(_) => muted("Working…"),
            None if self.has_buttons() => buttons(self.verb, self.focused_button()),
            None if self.fields.has_folded() => {
                accent("Enter ")
                    + self.verb
                    + accent("   Ctrl-o ")
                    + "More options"
                    + accent("   Esc ")
                    + "Go back"
            }
            None => accent("Enter ") + self.verb + accent("   Esc ") + "Go back",
        });
        lines
    }
}

impl View for Form {
    fn scope(&self) -> KeyScope {
        if self.focused_button().is_some() { KeyScope::Question } else { KeyScope::Form }
    }

    fn takes_text(&self) -> bool {
        !self.has_buttons()
    }

    fn sync(&mut self, cx: &mut Cx) {
        let Some(poll) = &mut self.waiting else { return };
        let Some(result) = poll(cx) else { return };
        self.waiting = None;
        match result {
            Ok(said) => self.fields.ask_for_those_in(&said),
            Err(Fault::Refused(why)) => self.fail(format!("could not {}: {why}", self.verb.to_lowercase())),
            Err(other) => self.fail(other.to_string()),
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        (action == KeyAction::MoreFields && !self.fields.has_folded())
            .then(|| "Every field is showing.".into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Back => {
                if self.waiting.is_some() {
                    cx.refuse("That had already started, and may still finish.");
                }
                cx.close();
            }
            _ if self.waiting.is_some() => {}
            KeyAction::Confirm => match self.focused_button() {
                Some(DialogButton::GoBack) => cx.close(),
                None if self.guarded => self.move_focus(KeyAction::Next),
                Some(DialogButton::GoAhead) | None => self.submit(cx),
            },
            KeyAction::Next if self.fields.is_empty() && self.scroll.is_needed() => {
                self.scroll.act(KeyAction::Down);
            }
            KeyAction::Previous if self.fields.is_empty() && self.scroll.is_needed() => {
                self.scroll.act(KeyAction::Up);
            }
            KeyAction::PageDown | KeyAction::PageUp => self.scroll.act(action),
            KeyAction::MoreFields => self.fields.unfold_all(),
            KeyAction::Complete if self.fields.complete() => {}
            _ => self.move_focus(action),
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        if self.waiting.is_some() {
            return;
        }
        if self.focused_button().is_none() {
            self.fields.typed(typed);
        } else if let Typed::Key(key) = typed {
            match key.code {
                KeyCode::Left => self.focus_on(DialogButton::GoBack),
                KeyCode::Right => self.focus_on(DialogButton::GoAhead),
                _ => {}
            }
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let width = WIDTH.min(area.width.saturating_sub(4));
        let mut intro = canvas.wrap(&self.intro, width);
        if !intro.is_empty() && !self.fields.is_empty() {
            intro.push(Text::default());
        }
        let footer = self.footer(canvas, width, session);
        let height = intro.len() + usize::from(self.fields.height()) + footer.len();
        let inside = canvas.popup(area, strong(&self.title), width, height);

        // When room is short, the buttons come first, then a field, then the words.
        let footer_room = usize::from(inside.height).saturating_sub(1);
        let footer = &footer[footer.len().saturating_sub(footer_room)..];
        let (rest, bottom) = ui::split_bottom(inside, footer.len() as u16);
        let intro_room = rest.height.saturating_sub(self.fields.height().min(3));
        let (top, middle) = ui::split_top(rest, (intro.len() as u16).min(intro_room));
        if self.fields.is_empty() {
            self.scroll.draw(canvas, top, &intro);
        } else {
            canvas.lines(top, &intro);
        }
        self.fields.draw(canvas, middle);
        canvas.lines(bottom, footer);
    }
}
