//! The console's state, and how each message changes it.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::{Rect, Size},
};
use strum::VariantArray;

use super::{
    chrome,
    context::{Cx, Effect, JobResult, Navigation, Ticket},
    dialogs::{self, Palette},
    keymap::{self, Binding, KeyAction, KeyScope, Offer},
    places::{Links, Place, Stop, Trail},
    session::{ConsoleSession, Millis, Outage},
    theme::{StyleRole, Theme},
    ui::{self, Canvas, Typed},
    view::{Tab, View},
};
use crate::protocol::{Welcome, status::Status};

const SMALLEST: Size = Size::new(40, 12);

/// What came in the same read as a key. Nothing else gives away a paste that the terminal did not mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Alone,
    /// A short paste, or typing over a slow link.
    WithOthers,
    /// More keys than anyone types at once.
    InBurst,
}

/// Something that has happened, for [`App::update`].
pub enum AppMessage {
    Key(KeyEvent, Arrival),
    Paste(String),
    /// Keys that came in one read.
    Together(Vec<AppMessage>),
    /// The service has sent its status, so the link is up.
    Status {
        welcome: Box<Welcome>,
        status: Box<Status>,
    },
    /// The link to the service is down.
    Lost {
        why: String,
        retry_in: Millis,
    },
    /// A background job has finished.
    JobDone(Ticket, JobResult),
    Tick,
}

/// The model of an Elm-style loop: [`App::update`] changes it, and [`App::draw`] only reads it.
pub struct App {
    cx: Cx,
    tab: Tab,
    /// Each tab has one, in the order of their keys.
    trails: Vec<Trail>,
    /// The first theme is the one in use.
    themes: Vec<Theme>,
    ascii: bool,
    is_detail_folded: bool,
    /// The question is showing, so a second Ctrl-c answers it.
    asked_to_quit: bool,
    size: Rect,
}

impl App {
    pub fn new(session: ConsoleSession, themes: Vec<Theme>, ascii: bool) -> Self {
        Self {
            cx: Cx::new(session),
            tab: Tab::Home,
            trails: Tab::VARIANTS.iter().copied().map(Trail::of).collect(),
            themes,
            ascii,
            is_detail_folded: false,
            asked_to_quit: false,
            size: Rect::ZERO,
        }
    }

    pub fn resize(&mut self, width: u16, height: u16) {
        self.size = Rect::new(0, 0, width, height);
    }

    /// Applies one message, and returns what the runtime must now do.
    pub fn update(&mut self, message: AppMessage, clock: Millis) -> Vec<Effect> {
        self.cx.session.clock = clock;
        self.take(message);
        std::mem::take(&mut self.cx.effects)
    }

    fn take(&mut self, message: AppMessage) {
        let session = &mut self.cx.session;
        let clock = session.clock;
        match message {
            AppMessage::Together(messages) => {
                self.cx.is_mid_input = true;
                for message in messages {
                    self.take(message);
                }
                self.cx.is_mid_input = false;
            }
            AppMessage::Key(key, arrival) => self.press(key, arrival),
            AppMessage::Paste(text) => self.with_top(|view, cx| view.typed(&Typed::Paste(text), cx)),
            AppMessage::Status { welcome, status } => {
                session.welcome = *welcome;
                session.update_status(*status);
            }
            AppMessage::Lost { why, retry_in } => {
                let since = session.outage.as_ref().map_or(clock, |outage| outage.since);
                session.outage = Some(Outage { since, retry_at: clock + retry_in, why });
            }
            AppMessage::JobDone(ticket, answer) => self.cx.deliver(ticket, answer),
            AppMessage::Tick => {}
        }
        if self.cx.toast.as_ref().is_some_and(|toast| toast.until <= clock) {
            self.cx.toast = None;
        }
        self.settle();
    }

    /// Returns when to send an [`AppMessage::Tick`], if nothing else happens first.
    pub fn wake_at(&self) -> Millis {
        self.cx.session.next_second().min(self.cx.wake_at.unwrap_or(Millis::MAX))
    }

    fn here(&self) -> &Stop {
        self.trails[self.tab as usize].here()
    }

    fn top(&self) -> &dyn View {
        self.here().top()
    }

    fn with_top(&mut self, change: impl FnOnce(&mut dyn View, &mut Cx)) {
        change(self.trails[self.tab as usize].here_mut().top_mut(), &mut self.cx);
    }

    fn too_small(&self) -> bool {
        self.size.width < SMALLEST.width || self.size.height < SMALLEST.height
    }

    fn press(&mut self, key: KeyEvent, arrival: Arrival) {
        // A mouse wheel sends arrows in bursts, and pasted text has none.
        // In a question they would move to the button that goes ahead.
        let scope = self.top().scope();
        let scrolls = matches!(key.code, KeyCode::Up | KeyCode::Down)
            && !scope.takes_text()
            && scope != KeyScope::Question;
        if arrival == Arrival::InBurst && !self.top().takes_text() && !scrolls {
            return self.cx.refuse("That looked like a paste, so it was ignored.");
        }
        if let Some(key) = keymap::after_escape(self.top().scope(), key) {
            self.press(KeyCode::Esc.into(), arrival);
            self.settle();
            return self.press(key, arrival);
        }
        self.cx.toast = None;
        match keymap::find(self.top().scope(), key) {
            // Nothing is decided unseen.
            found if self.too_small() && found.is_none_or(|found| found.action != KeyAction::Quit) => {}
            Some(binding) if arrival != Arrival::Alone && binding.action == KeyAction::Confirm => {
                self.cx
                    .refuse("Enter came with other keys, as in a paste. If you meant it, press Enter again.");
            }
            Some(binding) => self.run(binding),
            None => self.with_top(|view, cx| view.typed(&Typed::Key(key), cx)),
        }
    }

    fn offer(&self, binding: &'static Binding) -> Offer {
        let session = &self.cx.session;
        let has_no_link = || match binding.scope {
            KeyScope::Linked => self.top().links().lacks(binding.action).map(String::from),
            _ => None,
        };
        let why_not = session
            .lacks(binding.needs)
            .or_else(has_no_link)
            .or_else(|| self.top().unavailable(binding.action, session));
        Offer { binding, why_not }
    }

    fn offers(&self) -> Vec<Offer> {
        keymap::bindings(self.top().scope()).map(|binding| self.offer(binding)).collect()
    }

    fn run(&mut self, binding: &'static Binding) {
        if let Some(why) = self.offer(binding).why_not {
            return self.cx.refuse(why);
        }
        let beside = |step: usize| Tab::VARIANTS[(self.tab as usize + step) % Tab::VARIANTS.len()];
        match binding.action {
            _ if binding.scope == KeyScope::Linked => self.follow_link(binding.action),
            KeyAction::Go(tab) => self.cx.navigations.push(Navigation::Go(tab)),
            KeyAction::NextTab => self.cx.navigations.push(Navigation::Go(beside(1))),
            KeyAction::PreviousTab => {
                self.cx.navigations.push(Navigation::Go(beside(Tab::VARIANTS.len() - 1)));
            }
            KeyAction::Help => self.cx.open(dialogs::help(&self.offers())),
            KeyAction::Palette => self.cx.open(Palette::new(self.offers(), &self.cx.session)),
            KeyAction::Replies => self.cx.visit(Place::PossibleStops),
            KeyAction::FindPerson => self.cx.open(dialogs::find_person()),
            KeyAction::Recovery => self.cx.open(dialogs::recovery()),
            KeyAction::Audience => self.cx.open(dialogs::check_audience(&self.cx.session)),
            KeyAction::Orders => self.cx.open(dialogs::import_orders(&self.cx.session)),
            KeyAction::Pause => self.cx.open(dialogs::pause()),
            KeyAction::Resume => self.cx.open(dialogs::resume(&self.cx.session)),
            KeyAction::Mask => {
                self.cx.session.is_masked = !self.cx.session.is_masked;
                self.cx.say(if self.cx.session.is_masked {
                    "Phone numbers are masked."
                } else {
                    "Phone numbers are shown."
                });
            }
            KeyAction::Fold => self.is_detail_folded = !self.is_detail_folded,
            KeyAction::Theme => {
                self.themes.rotate_left(1);
                self.cx.say(format!("Theme: {0}. Keep it with --theme {0}.", self.themes[0].name));
            }
            KeyAction::Repaint => self.cx.effects.push(Effect::Repaint),
            KeyAction::Suspend => self.cx.effects.push(Effect::Suspend),
            KeyAction::Quit => match self.here().dialogs.iter().find_map(|dialog| dialog.unsaved()) {
                Some(loss) if !self.asked_to_quit && !self.too_small() => {
                    self.asked_to_quit = true;
                    self.cx.open(dialogs::quit_anyway(loss));
                }
                _ => self.cx.effects.push(Effect::Quit),
            },
            action => self.with_top(|view, cx| view.act(action, cx)),
        }
    }

    fn follow_link(&mut self, action: KeyAction) {
        let Links { person, campaign, batch, .. } = self.top().links();
        match (action, person, campaign) {
            (KeyAction::Person, Some(who), _) => self.cx.open(dialogs::person(&who)),
            (KeyAction::Suppress, Some(who), _) => self.cx.open(dialogs::suppress(who)),
            (KeyAction::Consent, Some(who), _) => self.cx.open(dialogs::settle_consent(who)),
            (KeyAction::Report, _, Some(campaign)) => self.cx.visit(Place::Report(campaign)),
            (KeyAction::Batches, ..) => self.cx.visit(Place::Batches(batch)),
            _ => {}
        }
    }

    fn navigate(&mut self, step: Navigation) {
        let trail = &mut self.trails[self.tab as usize];
        match step {
            Navigation::Open(dialog) => trail.here_mut().dialogs.push(dialog),
            Navigation::Close => {
                trail.here_mut().dialogs.pop();
                self.asked_to_quit = false;
            }
            Navigation::CloseAll => trail.here_mut().dialogs.clear(),
            Navigation::Run(binding) => self.run(binding),
            Navigation::Visit(place) => trail.visit(place),
            Navigation::Back => trail.go_back(),
            Navigation::Go(tab) => {
                if tab == self.tab || tab == Tab::Home {
                    self.trails[tab as usize].go_to_start();
                }
                self.tab = tab;
            }
            Navigation::Restart(tab) => {
                self.trails[tab as usize] = Trail::of(tab);
                self.tab = tab;
            }
        }
    }

    /// Opens and closes what the views asked for, and lets those that show fetch what they lack.
    fn settle(&mut self) {
        self.cx.wake_at = None;
        loop {
            for step in std::mem::take(&mut self.cx.navigations) {
                self.navigate(step);
            }
            let here = self.trails[self.tab as usize].here_mut();
            here.screen.sync(&mut self.cx);
            // Only the top dialog is synced, since it alone may close itself.
            if self.cx.navigations.is_empty()
                && let Some(dialog) = here.dialogs.last_mut()
            {
                dialog.sync(&mut self.cx);
            }
            if self.cx.navigations.is_empty() {
                return;
            }
        }
    }

    pub fn draw(&self) -> Buffer {
        let area = self.size;
        let session = &self.cx.session;
        let mut buffer = Buffer::empty(area);
        let mut canvas = Canvas::new(&mut buffer, &self.themes[0], session.is_masked);
        canvas.is_detail_folded = self.is_detail_folded;
        canvas.clear(area);
        if self.too_small() {
            let notice =
                format!("This window is too small. Holdover needs {}x{}.", SMALLEST.width, SMALLEST.height);
            canvas.paragraphs(area, &[notice.into()]);
        } else {
            let Stop { screen, dialogs } = self.here();
            let advice = if dialogs.is_empty() { screen.advice(session) } else { None };
            let rest = chrome::header(&mut canvas, area, session, self.tab, advice);
            let (body, footer) = ui::split_bottom(rest, 1);
            screen.draw(&mut canvas, body, session);
            if session.outage.is_some() || !dialogs.is_empty() {
                canvas.restyle(body, StyleRole::Stale);
            }
            if let Some(dialog) = dialogs.last() {
                dialog.draw(&mut canvas, body, session);
            }
            chrome::footer(&mut canvas, footer, &self.offers(), session);
            if let Some(toast) = &self.cx.toast {
                chrome::toast(&mut canvas, body, &toast.text);
            }
        }
        if self.ascii {
            ui::to_ascii(&mut buffer);
        }
        buffer
    }
}
