//! Text to read and scroll: given, or looked up from the service and kept fresh.

use ratatui::layout::Rect;

use crate::{
    protocol::Call,
    tui::{
        context::Cx,
        keymap::{KeyAction, KeyScope},
        places::Links,
        query::Query,
        session::ConsoleSession,
        ui::{Canvas, Scroll, Text, strong, warn},
        view::View,
    },
};

const WIDEST: u16 = 100;

/// A dialog of fixed text.
pub struct Pager {
    title: String,
    pub paragraphs: Vec<Text>,
    scroll: Scroll,
    scope: KeyScope,
    links: Links,
}

impl Pager {
    pub fn new(title: impl Into<String>, paragraphs: Vec<Text>) -> Self {
        Self {
            title: title.into(),
            paragraphs,
            scroll: Scroll::default(),
            scope: KeyScope::Reader,
            links: Links::default(),
        }
    }

    pub fn help(paragraphs: Vec<Text>) -> Self {
        Self { scope: KeyScope::Help, ..Self::new("Help", paragraphs) }
    }

    /// Lets keys lead on to the person, the campaign and the batch that the text is about.
    pub fn linking(self, links: Links) -> Self {
        Self { scope: KeyScope::Details, links, ..self }
    }
}

impl View for Pager {
    fn scope(&self) -> KeyScope {
        self.scope
    }

    fn links(&self) -> Links {
        self.links.clone()
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Back => cx.close(),
            KeyAction::Copy => cx.copy(self.paragraphs.iter().map(|text| format!("{text}\n")).collect()),
            _ => self.scroll.act(action),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &ConsoleSession) {
        let width = WIDEST.min(area.width.saturating_sub(4));
        let lines = canvas.wrap(&self.paragraphs, width);
        let inside = canvas.popup(area, strong(&self.title), width, lines.len());
        self.scroll.draw(canvas, inside, &lines);
    }
}

type Describe<R> = Box<dyn Fn(&R, &ConsoleSession) -> Vec<Text>>;
type FindLinks<R> = Box<dyn Fn(&R) -> Links>;

/// A dialog of text that is made from the reply to a call, which is repeated when the holds change.
pub struct Lookup<C: Call> {
    pager: Pager,
    call: C,
    query: Query<C>,
    describe: Describe<C::Reply>,
    links: FindLinks<C::Reply>,
}

impl<C: Call> Lookup<C> {
    pub fn new(
        title: impl Into<String>,
        call: C,
        describe: impl Fn(&C::Reply, &ConsoleSession) -> Vec<Text> + 'static,
    ) -> Self {
        Self {
            pager: Pager::new(title, vec![]),
            call,
            query: Query::default(),
            describe: Box::new(describe),
            links: Box::new(|_| Links::default()),
        }
    }

    /// Lets keys lead on to the person, the campaign and the batch that the reply is about.
    pub fn linking(self, links: impl Fn(&C::Reply) -> Links + 'static) -> Self {
        Self { pager: self.pager.linking(Links::default()), links: Box::new(links), ..self }
    }
}

impl<C: Call + Clone + PartialEq> View for Lookup<C> {
    fn scope(&self) -> KeyScope {
        self.pager.scope
    }

    fn links(&self) -> Links {
        self.query.value.as_ref().map(&self.links).unwrap_or_default()
    }

    fn sync(&mut self, cx: &mut Cx) {
        // A person's consent can change with no change to any hold.
        let revision =
            if self.links().shows_person { cx.session.status.revision } else { cx.session.holds_revision() };
        self.query.sync(cx, revision, self.call.clone());
        self.pager.paragraphs = match self.query.shown() {
            Ok(reply) => (self.describe)(reply, &cx.session),
            Err(instead) => vec![instead],
        };
        if cx.session.outage.is_some() && self.query.value.is_some() {
            self.pager.paragraphs.insert(0, warn("The link is down, so this may be out of date."));
        }
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        self.pager.act(action, cx);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.pager.draw(canvas, area, session);
    }
}
