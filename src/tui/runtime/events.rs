//! Threads that turn keys, signals and a hang-up into events.
//!
//! Nobody joins them: on a dead terminal, reading a key may never return.

use std::{
    io,
    os::fd::AsFd,
    sync::mpsc::{SendError, SyncSender},
    thread,
    time::Duration,
};

use crossterm::event::{self, KeyEventKind};
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP},
    iterator::{Handle, Signals},
};

use crate::tui::app::{AppMessage, Arrival};

/// More keys than this at once were not typed, even over a link that stalls.
const BURST: usize = 12;

/// What wakes the runtime's loop.
pub enum RuntimeEvent {
    App(AppMessage),
    Resized,
    Suspend,
    Leave,
}

/// Starts the thread that turns signals into events. Closing the handle ends it.
pub fn watch_signals(events: SyncSender<RuntimeEvent>) -> io::Result<Handle> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    let handle = signals.handle();
    thread::spawn(move || {
        for signal in &mut signals {
            _ = events.send(if signal == SIGTSTP { RuntimeEvent::Suspend } else { RuntimeEvent::Leave });
        }
    });
    Ok(handle)
}

/// Starts the threads that read keys and watch for a hang-up.
pub fn watch_terminal(events: &SyncSender<RuntimeEvent>) {
    let keys = events.clone();
    thread::spawn(move || forward_input(&keys));
    // SIGHUP goes only to some of a terminal's processes, so watch for the hang-up itself too.
    let hang_up = events.clone();
    thread::spawn(move || await_hang_up(&hang_up));
}

/// Forwards what is typed, until the terminal or the console has gone.
fn forward_input(events: &SyncSender<RuntimeEvent>) -> Result<(), SendError<RuntimeEvent>> {
    while let Ok(batch) = read_batch() {
        if batch.iter().any(event::Event::is_resize) {
            events.send(RuntimeEvent::Resized)?;
        }
        let arrival = arrival(&batch);
        let typed: Vec<_> = batch.into_iter().filter_map(|read| translate(read, arrival)).collect();
        if !typed.is_empty() {
            events.send(RuntimeEvent::App(AppMessage::Together(typed)))?;
        }
    }
    events.send(RuntimeEvent::Leave)
}

fn await_hang_up(events: &SyncSender<RuntimeEvent>) {
    let stdin = io::stdin();
    let mut watched = [PollFd::new(stdin.as_fd(), PollFlags::POLLHUP)];
    while poll(&mut watched, PollTimeout::NONE) == Err(Errno::EINTR) {}
    if watched[0].revents().is_some_and(|seen| seen.intersects(PollFlags::POLLHUP | PollFlags::POLLERR)) {
        _ = events.send(RuntimeEvent::Leave);
    }
}

/// Waits for one event, and takes with it all that have already arrived.
fn read_batch() -> io::Result<Vec<event::Event>> {
    let mut batch = vec![event::read()?];
    while batch.len() < 1 << 16 && event::poll(Duration::ZERO)? {
        batch.push(event::read()?);
    }
    Ok(batch)
}

fn arrival(batch: &[event::Event]) -> Arrival {
    let is_input = |read: &&event::Event| match read {
        event::Event::Key(key) => key.kind != KeyEventKind::Release,
        other => matches!(other, event::Event::Paste(_)),
    };
    match batch.iter().filter(is_input).count() {
        0 | 1 => Arrival::Alone,
        2..=BURST => Arrival::WithOthers,
        _ => Arrival::InBurst,
    }
}

fn translate(read: event::Event, arrival: Arrival) -> Option<AppMessage> {
    match read {
        event::Event::Key(key) if key.kind != KeyEventKind::Release => Some(AppMessage::Key(key, arrival)),
        event::Event::Paste(text) => Some(AppMessage::Paste(text)),
        _ => None,
    }
}
