//! The whole console without a terminal: keys in, frames out, on a fixed clock and a scripted service.

mod behaviour;
mod campaigns;
mod dialogs;
mod fixtures;
mod guards;
mod links;
mod screens;
mod service;

use std::collections::VecDeque;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::{Buffer, CellWidth};

use self::service::Scripted;
use super::{
    app::{App, AppMessage, Arrival},
    context::{BackgroundJob, Effect, Ticket},
    session::{ConsoleSession, Millis},
    theme,
};
use crate::protocol::Request;

/// The app under test, joined to a scripted service.
pub struct Console {
    pub app: App,
    pub service: Scripted,
    /// While set, jobs wait for [`Self::answer`].
    pub slow: bool,
    /// While set, no frame is drawn, as for a terminal that has stalled.
    pub stalled: bool,
    pub copied: Option<String>,
    pub has_quit: bool,
    jobs: VecDeque<(Ticket, BackgroundJob)>,
    clock: Millis,
}

impl Console {
    pub fn new(service: Scripted) -> Self {
        Self::styled(service, "default", false)
    }

    pub fn styled(service: Scripted, theme: &str, ascii: bool) -> Self {
        let session = ConsoleSession::new(service.welcome.clone(), service.status(), service.no_files);
        let mut app = App::new(session, theme::load(None, Some(theme)).unwrap(), ascii);
        app.resize(80, 24);
        let slow = service.is_slow;
        let mut console = Self {
            app,
            service,
            slow,
            stalled: false,
            copied: None,
            has_quit: false,
            jobs: VecDeque::new(),
            clock: 0,
        };
        // Most tests are of the Held screen, and of what opens from it.
        console.press("2");
        console.send(AppMessage::Tick);
        console
    }

    pub fn send(&mut self, message: AppMessage) -> &mut Self {
        for effect in self.app.update(message, self.clock) {
            match effect {
                Effect::Job(ticket, job) => self.jobs.push_back((ticket, job)),
                Effect::Copy(text) => self.copied = Some(text),
                Effect::Quit => self.has_quit = true,
                Effect::RememberCountry(_) | Effect::Repaint | Effect::Suspend => {}
            }
        }
        if !self.stalled {
            self.app.draw();
        }
        if self.slow { self } else { self.answer() }
    }

    /// Answers the jobs that are waiting now.
    pub fn answer(&mut self) -> &mut Self {
        for (ticket, job) in std::mem::take(&mut self.jobs) {
            let answer = job.run(&mut |request| self.service.answer(request));
            self.send(AppMessage::JobDone(ticket, answer));
        }
        self
    }

    /// Presses keys, written as text with `<Enter>`, `<Ctrl-s>` and the like.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.receive(keys, Arrival::Alone)
    }

    pub fn receive(&mut self, mut keys: &str, arrival: Arrival) -> &mut Self {
        while let Some(first) = keys.chars().next() {
            let named = keys.strip_prefix('<').and_then(|rest| rest.split_once('>'));
            let (name, rest) = named.unwrap_or(keys.split_at(first.len_utf8()));
            self.send(AppMessage::Key(key(name), arrival));
            keys = rest;
        }
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(AppMessage::Paste(text.to_owned()))
    }

    /// Lets time pass, and then hears that the service's state has changed.
    pub fn later(&mut self, seconds: i64) -> &mut Self {
        self.clock += 1000 * seconds as Millis;
        self.service.now = self.service.now + seconds;
        self.service.is_down = false;
        self.service.revision += 1;
        let welcome = Box::new(self.service.welcome.clone());
        self.send(AppMessage::Status { welcome, status: Box::new(self.service.status()) })
    }

    pub fn wait(&mut self, millis: Millis) -> &mut Self {
        self.clock += millis;
        self.send(AppMessage::Tick)
    }

    pub fn lose_link(&mut self) -> &mut Self {
        self.service.is_down = true;
        self.send(AppMessage::Lost { why: service::LOST.into(), retry_in: 45_000 });
        self.clock += 42_000;
        self.service.now = self.service.now + 42;
        self.send(AppMessage::Tick)
    }

    pub fn frame(&mut self, width: u16, height: u16) -> Buffer {
        self.app.resize(width, height);
        self.app.draw()
    }

    pub fn text(&self) -> String {
        text_of(&self.app.draw())
    }

    #[track_caller]
    pub fn shows(&mut self, words: &str) -> &mut Self {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, words: &str) -> &mut Self {
        assert!(!self.text().contains(words), "{words:?} in:\n{}", self.text());
        self
    }

    pub fn commits(&self) -> usize {
        self.service.requests.iter().filter(|request| matches!(request, Request::Commit(_))).count()
    }
}

fn key(name: &str) -> KeyEvent {
    let code = match name {
        "Enter" => KeyCode::Enter,
        "Esc" => KeyCode::Esc,
        "Tab" => KeyCode::Tab,
        "Shift-Tab" => KeyCode::BackTab,
        "Backspace" => KeyCode::Backspace,
        "Up" => KeyCode::Up,
        "Down" => KeyCode::Down,
        "Left" => KeyCode::Left,
        "Right" => KeyCode::Right,
        "PgUp" => KeyCode::PageUp,
        "PgDn" => KeyCode::PageDown,
        _ => KeyCode::Char(name.chars().last().unwrap()),
    };
    KeyEvent::new(code, if name.starts_with("Ctrl-") { KeyModifiers::CONTROL } else { KeyModifiers::NONE })
}

pub fn text_of(frame: &Buffer) -> String {
    let line = |cells: &[ratatui::buffer::Cell]| {
        let mut line = String::new();
        let mut index = 0;
        while let Some(cell) = cells.get(index) {
            line += cell.symbol();
            index += usize::from(cell.symbol().cell_width()).max(1);
        }
        line.trim_end().to_owned() + "\n"
    };
    frame.content.chunks(frame.area.width.max(1).into()).map(line).collect()
}
