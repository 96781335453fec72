//! The real console in a pseudo-terminal, and what a person would see of it.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::{Result, process::Usage, service::Service};

const ROWS: NonZeroU16 = NonZeroU16::new(40).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(140).unwrap();
const SIZE: PtySize = PtySize { rows: ROWS.get(), cols: COLUMNS.get(), pixel_width: 0, pixel_height: 0 };
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

/// What the console has written so far.
#[derive(Clone, Default)]
pub struct Seen {
    /// The latest whole frame.
    pub text: String,
    pub bytes: u64,
    /// The bytes of frames that changed nothing.
    pub needless_bytes: u64,
}

/// A running console, which is killed when it is dropped.
pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    seen: Arc<(Mutex<Seen>, Condvar)>,
    _terminal: Box<dyn MasterPty + Send>,
}

impl Console {
    pub fn open(service: &Service) -> Result<Self> {
        let pair = native_pty_system().openpty(SIZE)?;
        let mut command = CommandBuilder::new(&service.binary);
        command.env_clear();
        command.env("HOLDOVER_SOCKET", service.socket());
        command.env("HOME", service.dir.path());
        command.env("TERM", "xterm-256color");
        command.env("LANG", "C.UTF-8");
        let child = pair.slave.spawn_command(command)?;
        let output = pair.master.try_clone_reader()?;
        let seen = Arc::default();
        let watcher = Arc::clone(&seen);
        thread::spawn(move || watch(output, &watcher));
        Ok(Self { child, keys: pair.master.take_writer()?, seen, _terminal: pair.master })
    }

    pub fn usage(&self) -> Usage {
        Usage(self.child.process_id().unwrap_or_default())
    }

    pub fn seen(&self) -> Seen {
        self.seen.0.lock().clone()
    }

    /// Gives the time from typing until a whole frame shows what is wanted.
    pub fn press(&mut self, keys: &str, shows: impl Fn(&str) -> bool) -> Result<Duration> {
        let began = Instant::now();
        self.keys.write_all(keys.as_bytes())?;
        let (seen, changed) = &*self.seen;
        let mut seen = seen.lock();
        changed.wait_while_for(&mut seen, |seen| !shows(&seen.text), Duration::from_secs(20));
        if !shows(&seen.text) {
            return Err(format!("after {keys:?}, the console still shows:\n{}", seen.text).into());
        }
        Ok(began.elapsed())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Parses the console's output into frames, until the console ends.
fn watch(mut output: impl Read, (seen, changed): &(Mutex<Seen>, Condvar)) {
    let mut parser = vt100::Parser::new(ROWS, COLUMNS, 0);
    let mut buffer = [0; 1 << 16];
    let mut frame = Vec::new();
    let mut before = String::new();
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        frame.extend_from_slice(&buffer[..length]);
        if !frame.ends_with(END_OF_FRAME) {
            continue;
        }
        parser.process(&frame);
        let text = parser.screen().contents();
        let styled = parser.screen().contents_formatted();
        let mut seen = seen.lock();
        seen.text = text;
        seen.bytes += frame.len() as u64;
        if styled == before {
            seen.needless_bytes += frame.len() as u64;
        }
        changed.notify_all();
        before = styled;
        frame.clear();
    }
}
