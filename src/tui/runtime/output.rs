//! Writes to the terminal from a thread of its own, so that a stalled link holds up no key or signal.

use std::{
    fs::File,
    io::{self, Write},
    os::fd::AsFd,
    sync::{
        Arc,
        mpsc::{Sender, SyncSender, channel},
    },
    thread,
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

use super::events::RuntimeEvent;
use crate::tui::app::AppMessage;

const PATIENCE: Duration = Duration::from_secs(1);

/// A handle to the thread that writes to the terminal.
pub struct OutputThread {
    queue: Sender<Vec<u8>>,
    unwritten: Arc<Unwritten>,
}

/// Counts the pieces that are queued or being written.
#[derive(Default)]
struct Unwritten {
    count: Mutex<usize>,
    changed: Condvar,
}

impl OutputThread {
    pub fn start(events: SyncSender<RuntimeEvent>) -> io::Result<Self> {
        let mut terminal = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let (queue, pieces) = channel::<Vec<u8>>();
        let output = Self { queue, unwritten: Arc::default() };
        let unwritten = output.unwritten.clone();
        thread::spawn(move || {
            for piece in pieces {
                let written = terminal.write_all(&piece);
                *unwritten.count.lock() -= 1;
                unwritten.changed.notify_all();
                // The tick draws any frame that was skipped meanwhile.
                _ = events.try_send(if written.is_ok() {
                    RuntimeEvent::App(AppMessage::Tick)
                } else {
                    RuntimeEvent::Leave
                });
            }
        });
        Ok(output)
    }

    pub fn write(&self, bytes: Vec<u8>) {
        *self.unwritten.count.lock() += 1;
        _ = self.queue.send(bytes);
    }

    pub fn is_busy(&self) -> bool {
        *self.unwritten.count.lock() > 0
    }

    /// Waits for everything to be written, unless the terminal has stopped reading.
    pub fn drain(&self) {
        self.unwritten.changed.wait_while_for(
            &mut self.unwritten.count.lock(),
            |pieces| *pieces > 0,
            PATIENCE,
        );
    }
}
