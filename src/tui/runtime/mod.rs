//! The only part of the console that waits: for keys, for the service, and for the next second.

mod events;
mod link;
mod output;
mod terminal;

use std::{
    fs, io,
    path::PathBuf,
    sync::mpsc::{Receiver, sync_channel},
    time::{Duration, Instant},
};

use self::{events::RuntimeEvent, link::Workers, output::OutputThread, terminal::Terminal};
use super::{
    ConsoleError, ConsoleOptions,
    app::{App, AppMessage},
    context::Effect,
    session::{ConsoleSession, Millis},
    theme::Theme,
};

/// Frames that no key asked for are spaced to stay under this many bytes a millisecond.
const BYTES_PER_MILLI: u64 = 14;
/// For this long after a key, its consequences are drawn at once.
const ATTENTION: Millis = 300;
const QUEUE: usize = 256;

/// Runs the console. `country_file` keeps the country that was last typed in a form.
pub fn run(
    options: &ConsoleOptions,
    themes: Vec<Theme>,
    country_file: Option<PathBuf>,
) -> Result<(), ConsoleError> {
    let (client, status) =
        link::open(options).map_err(|fault| ConsoleError::Unreachable(fault.to_string()))?;
    let mut session = ConsoleSession::new(client.welcome.clone(), status, options.no_files);
    session.tour.clone_from(&options.tour);
    session.country =
        country_file.as_ref().and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let (sender, inbox) = sync_channel(QUEUE);
    let signals = events::watch_signals(sender.clone()).map_err(|_| ConsoleError::NoTerminal)?;
    let terminal = OutputThread::start(sender.clone())
        .and_then(Terminal::enter)
        .map_err(|_| ConsoleError::NoTerminal)?;
    events::watch_terminal(&sender);
    let workers = link::start(options, client, sender);
    let app = App::new(session, themes, options.ascii);
    // The only failure left is that of the terminal, and then nobody is there to tell.
    _ = Runtime { app, terminal, workers, country_file, started: Instant::now(), key_at: 0 }.run(&inbox);
    signals.close();
    Ok(())
}

/// The event loop, which feeds the app, carries out its effects and draws it.
struct Runtime {
    app: App,
    terminal: Terminal,
    workers: Workers,
    country_file: Option<PathBuf>,
    started: Instant,
    key_at: Millis,
}

impl Runtime {
    fn clock(&self) -> Millis {
        self.started.elapsed().as_millis() as Millis
    }

    fn run(mut self, inbox: &Receiver<RuntimeEvent>) -> io::Result<()> {
        let mut first = RuntimeEvent::Resized;
        let mut next_frame = 0;
        loop {
            for event in [first].into_iter().chain(inbox.try_iter().take(QUEUE)) {
                if !self.handle(event)? {
                    return Ok(());
                }
            }
            let mut wake_at = self.app.wake_at();
            if self.clock() >= next_frame || self.clock() < self.key_at + ATTENTION {
                let bytes = self.terminal.show(|| self.app.draw())?;
                if bytes > 0 {
                    next_frame = self.clock() + bytes as u64 / BYTES_PER_MILLI;
                }
            } else {
                wake_at = wake_at.min(next_frame);
            }
            let wait = Duration::from_millis(wake_at.saturating_sub(self.clock()));
            first = inbox.recv_timeout(wait).unwrap_or(RuntimeEvent::App(AppMessage::Tick));
        }
    }

    /// Returns whether to carry on.
    fn handle(&mut self, event: RuntimeEvent) -> io::Result<bool> {
        let effects = match event {
            RuntimeEvent::Leave => vec![Effect::Quit],
            RuntimeEvent::Suspend => vec![Effect::Suspend],
            RuntimeEvent::Resized => {
                self.repaint()?;
                self.app.update(AppMessage::Tick, self.clock())
            }
            RuntimeEvent::App(message) => {
                if matches!(message, AppMessage::Together(_)) {
                    self.key_at = self.clock();
                }
                self.app.update(message, self.clock())
            }
        };
        for effect in effects {
            match effect {
                Effect::Job(ticket, job) => self.workers.submit(ticket, job),
                Effect::Copy(text) => self.terminal.copy(&text)?,
                // If this fails, the only loss is that the country is asked for again.
                Effect::RememberCountry(country) => _ = self.remember_country(&country),
                Effect::Repaint => self.repaint()?,
                Effect::Suspend => {
                    self.terminal.suspend()?;
                    self.repaint()?;
                }
                Effect::Quit => return Ok(false),
            }
        }
        Ok(true)
    }

    fn remember_country(&self, country: &str) -> io::Result<()> {
        let Some(file) = &self.country_file else { return Ok(()) };
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        fs::write(file, country)
    }

    fn repaint(&mut self) -> io::Result<()> {
        let size = self.terminal.invalidate()?;
        self.app.resize(size.width, size.height);
        self.key_at = self.clock();
        Ok(())
    }
}
