//! The real binary in a pseudo-terminal, and what a person would see there.

use std::{
    io::{Read, Write},
    path::Path,
    process::Command,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use nix::{
    fcntl::{OFlag, open},
    sys::{
        signal::kill,
        stat::Mode,
        termios::{FlowArg, tcflow},
    },
    unistd::Pid,
};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{Rig, Signal, until};

/// A program on a pseudo-terminal, which is killed when this is dropped.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    line: Option<PtyConnection>,
    seen: Arc<Mutex<TerminalOutput>>,
    /// The terminal's settings before the program started.
    settings: String,
}

struct PtyConnection {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    reader: JoinHandle<()>,
}

struct TerminalOutput {
    parser: vt100::Parser,
    bytes: Vec<u8>,
    is_hanging_up: bool,
}

impl TerminalOutput {
    /// The console brackets each frame with the terminal's synchronised-output mode.
    fn is_mid_frame(&self) -> bool {
        const MODE: &[u8] = b"\x1b[?2026";
        let latest = self.bytes.windows(MODE.len() + 1).rfind(|bytes| bytes.starts_with(MODE));
        latest.is_some_and(|bytes| bytes.ends_with(b"h"))
    }
}

impl Rig {
    /// Starts the console at 80×24, and waits until it has drawn its first frame.
    pub fn console(&self) -> Terminal {
        let mut terminal = Terminal::open(&self.command(&[]));
        terminal.sees("Held messages");
        terminal
    }
}

impl Terminal {
    /// Runs the command with only the environment that it names.
    pub fn open(command: &Command) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let settings = format!("{:?}", pair.master.get_termios());
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap_or(Path::new("/")));
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        for (name, value) in command.get_envs() {
            builder.env(name, value.unwrap_or_default());
        }
        let child = pair.slave.spawn_command(builder).unwrap();

        let seen =
            TerminalOutput { parser: vt100::Parser::default(), bytes: Vec::new(), is_hanging_up: false };
        let seen = Arc::new(Mutex::new(seen));
        let mut output = pair.master.try_clone_reader().unwrap();
        let shared = seen.clone();
        let reader = thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                let mut seen = shared.lock().unwrap();
                seen.parser.process(&chunk[..length]);
                seen.bytes.extend(&chunk[..length]);
                if seen.is_hanging_up {
                    return;
                }
            }
        });
        let keyboard = pair.master.take_writer().unwrap();
        Self { child, line: Some(PtyConnection { master: pair.master, keyboard, reader }), seen, settings }
    }

    /// Writes bytes as a keyboard sends them: `\r` is Enter. For Esc, see [`Self::escape`].
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.line.as_mut().unwrap().keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Moves from Go back to the other button, and presses it. Enter must arrive alone to count.
    #[track_caller]
    pub fn go_ahead(&mut self) -> &mut Self {
        self.press("\t").sees("[ Go back ]  ›[").press("\r")
    }

    /// Presses Esc, spelled so that it cannot run together with the next key into Alt and that key.
    pub fn escape(&mut self) -> &mut Self {
        self.press("\x1b[27u")
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        assert!(self.seen.lock().unwrap().parser.screen().bracketed_paste());
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.seen
            .lock()
            .unwrap()
            .parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.line.as_ref().unwrap().master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub fn text(&self) -> String {
        self.seen.lock().unwrap().parser.screen().contents()
    }

    /// Returns everything that the program has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().bytes).into_owned()
    }

    /// Waits until these words are on the screen. Half of a frame, over the last one, does not count.
    #[track_caller]
    pub fn sees(&mut self, words: &str) -> &mut Self {
        until(&format!("{words:?} on the screen"), || {
            let seen = self.seen.lock().unwrap();
            !seen.is_mid_frame() && seen.parser.screen().contents().contains(words)
        });
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill(Pid::from_raw(self.child.process_id().unwrap() as i32), signal).unwrap();
        self
    }

    /// Makes the program's writes block, as on a link that has stalled.
    pub fn stop_output(&mut self) -> &mut Self {
        let name = self.line.as_ref().unwrap().master.tty_name().unwrap();
        let terminal = open(&name, OFlag::O_WRONLY | OFlag::O_NOCTTY, Mode::empty()).unwrap();
        tcflow(terminal, FlowArg::TCOOFF).unwrap();
        self
    }

    /// Closes the terminal under the program, as a dropped SSH connection does.
    pub fn hang_up(&mut self) -> &mut Self {
        self.seen.lock().unwrap().is_hanging_up = true;
        // The repaint wakes the reader, which then lets go of its end.
        let line = self.press("\x0c").line.take().unwrap();
        line.reader.join().unwrap();
        self
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        until("the program to end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().exit_code()
    }

    /// Returns whether the terminal is as it was found: its settings, screen, cursor and paste mode.
    pub fn is_restored(&self) -> bool {
        let seen = self.seen.lock().unwrap();
        let screen = seen.parser.screen();
        format!("{:?}", self.line.as_ref().unwrap().master.get_termios()) == self.settings
            && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("The screen shows:\n{}", self.text());
        }
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.signal(Signal::SIGKILL).child.wait();
        }
    }
}
