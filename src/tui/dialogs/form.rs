//! A form, or with no fields a question. A failure stays on it, and keeps what was typed.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{WIDTH, buttons};
use crate::{
    protocol::Fault,
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{Action, Scope},
        session::{LINK_DOWN, Session},
        ui::{
            self, Canvas, Field, Fields, Text, Typed, accent, danger, muted, strong, warn, words::sentence,
        },
        view::View,
    },
};

type Poll = Box<dyn FnMut(&mut Cx) -> Option<Result<(), Fault>>>;
type Submit = Box<dyn Fn(&Fields, &mut Cx) -> Result<Step, String>>;

/// What follows a submission. The form stays open until something closes it.
pub enum Step {
    Done,
    Waiting(Poll),
}

impl Step {
    pub fn after<T: 'static>(pending: Pending<T>, then: impl Fn(T, &mut Cx) + 'static) -> Self {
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

pub struct Form {
    title: String,
    verb: &'static str,
    intro: Vec<Text>,
    fields: Fields,
    submit: Submit,
    /// Has buttons in spite of its fields.
    guarded: bool,
    waiting: Option<Poll>,
    failure: Option<String>,
}

impl Form {
    pub fn new(
        title: impl Into<String>,
        verb: &'static str,
        submit: impl Fn(&Fields, &mut Cx) -> Result<Step, String> + 'static,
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
        }
    }

    pub fn saying(mut self, paragraph: impl Into<Text>) -> Self {
        self.intro.push(paragraph.into());
        self
    }

    pub fn with(mut self, field: Field) -> Self {
        self.fields.all.push(field);
        self
    }

    /// Keeps the buttons, with the focus on Go back. Call it after adding the fields.
    pub fn guarded(mut self) -> Self {
        (self.guarded, self.fields.focus) = (true, self.fields.all.len());
        self
    }

    fn has_buttons(&self) -> bool {
        self.guarded || self.fields.all.is_empty()
    }

    /// Whether the button in focus goes ahead, or `None` in a field. The focus counts on from the fields to the buttons.
    fn on_go_ahead(&self) -> Option<bool> {
        self.fields.focus.checked_sub(self.fields.all.len()).map(|button| button == 1)
    }

    fn move_focus(&mut self, action: Action) {
        let stops = self.fields.all.len() + if self.has_buttons() { 2 } else { 0 };
        let step = if action == Action::Previous { stops - 1 } else { 1 };
        self.fields.focus = (self.fields.focus + step) % stops;
    }
}

impl View for Form {
    fn scope(&self) -> Scope {
        Scope::Form
    }

    fn takes_text(&self) -> bool {
        !self.has_buttons()
    }

    fn sync(&mut self, cx: &mut Cx) {
        if let Some(result) = self.waiting.as_mut().and_then(|poll| poll(cx)) {
            let describe = |fault| match fault {
                Fault::Refused(why) => format!("could not {}: {why}", self.verb.to_lowercase()),
                other => other.to_string(),
            };
            (self.waiting, self.failure) = (None, result.err().map(describe));
        }
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        match action {
            Action::Back => {
                if self.waiting.is_some() {
                    cx.refuse("That had already started, and may still finish.");
                }
                cx.close();
            }
            _ if self.waiting.is_some() => {}
            Action::Confirm if self.on_go_ahead() == Some(false) => cx.close(),
            Action::Confirm if self.guarded && self.on_go_ahead().is_none() => self.move_focus(Action::Next),
            Action::Confirm => match (self.submit)(&self.fields, cx) {
                Ok(Step::Done) => self.failure = None,
                Ok(Step::Waiting(poll)) => (self.waiting, self.failure) = (Some(poll), None),
                Err(mistake) => self.failure = Some(mistake),
            },
            _ => self.move_focus(action),
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        match typed {
            _ if self.waiting.is_some() => {}
            Typed::Key(key)
                if self.on_go_ahead().is_some() && matches!(key.code, KeyCode::Left | KeyCode::Right) =>
            {
                self.fields.focus = self.fields.all.len() + usize::from(key.code == KeyCode::Right);
            }
            _ => _ = self.fields.typed(typed),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        let width = WIDTH.min(area.width.saturating_sub(4));
        let mut intro = canvas.wrap(&self.intro, width);
        let mut foot = Vec::new();
        if !self.fields.all.is_empty() {
            intro.extend((!intro.is_empty()).then(Text::default));
            let hint = if self.on_go_ahead().is_some() {
                muted("↑ goes to the choices above.")
            } else {
                self.fields.hint()
            };
            foot = canvas.wrap(&[Text::default(), hint], width);
            foot.resize(3, Text::default());
        }
        let failure = self.failure.as_deref().map(sentence).map(danger);
        let trouble = failure.or(session.outage.as_ref().map(|_| warn(LINK_DOWN)));
        foot.extend(canvas.wrap(trouble.as_slice(), width));
        foot.extend(self.fields.all.is_empty().then(Text::default));
        foot.push(match &self.waiting {
            Some(_) => muted("Working…"),
            None if self.has_buttons() => buttons(self.verb, self.on_go_ahead()),
            None => accent("Enter ") + self.verb + accent("   Esc ") + "Go back",
        });
        let height = intro.len() + usize::from(self.fields.height()) + foot.len();
        let inside = canvas.popup(area, strong(&self.title), width, height);
        // When room is short, the buttons come first, then a field, then the words.
        let foot = &foot[foot.len().saturating_sub(usize::from(inside.height).saturating_sub(1))..];
        let (rest, bottom) = ui::split_bottom(inside, foot.len() as u16);
        let (top, middle) = ui::split_top(
            rest,
            (intro.len() as u16).min(rest.height.saturating_sub(self.fields.height().min(3))),
        );
        canvas.lines(top, &intro);
        self.fields.draw(canvas, middle);
        canvas.lines(bottom, foot);
    }
}
