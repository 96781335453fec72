//! Taking over the terminal, writing frames to it, and giving it back.

use std::{
    env,
    io::{self, Write},
    panic, thread,
};

use crossterm::{
    Command,
    clipboard::CopyToClipboard,
    cursor::{Hide, MoveTo, Show},
    event::{DisableBracketedPaste, EnableBracketedPaste},
    queue,
    style::{ResetColor, force_color_output},
    terminal::{self as tty, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate},
};
use nix::{
    sys::signal::{Signal, killpg},
    unistd::{getpgrp, getsid},
};
use ratatui::{
    backend::{Backend, CrosstermBackend},
    buffer::{Buffer, Cell},
    layout::Size,
};

use super::output::OutputThread;

/// No screen is larger; a terminal that claims to be must not cost memory.
const LARGEST: Size = Size::new(500, 200);

/// A guard for the terminal in raw mode. Dropping it gives the terminal back.
pub struct Terminal {
    /// What the terminal shows, when that is known.
    shown: Option<Buffer>,
    output: OutputThread,
}

impl Terminal {
    pub fn enter(output: OutputThread) -> io::Result<Self> {
        // Under NO_COLOR crossterm blanks colour codes, which also resets bold and reverse.
        // The monochrome theme honours the variable instead.
        force_color_output(true);
        let console = thread::current().id();
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().id() == console {
                restore(|bytes| {
                    _ = io::stdout().write_all(&bytes);
                    _ = io::stdout().flush();
                });
            }
            report(panic);
        }));
        let terminal = Self { shown: None, output };
        terminal.take_over()?;
        Ok(terminal)
    }

    /// Makes the next frame a whole one, and returns its size.
    pub fn invalidate(&mut self) -> io::Result<Size> {
        self.shown = None;
        let (width, height) = tty::size()?;
        Ok(Size::new(width.min(LARGEST.width), height.min(LARGEST.height)))
    }

    /// Writes what changed in one piece, and nothing at all if nothing did. For a terminal that is
    /// behind, no frame is even drawn. Returns the bytes written.
    pub fn show(&mut self, draw: impl FnOnce() -> Buffer) -> io::Result<usize> {
        if self.output.is_busy() {
            return Ok(0);
        }
        let frame = draw();
        if self.shown.as_ref() == Some(&frame) {
            return Ok(0);
        }
        let mut bytes = Vec::new();
        queue!(bytes, BeginSynchronizedUpdate)?;
        if self.shown.is_none() {
            queue!(bytes, Clear(ClearType::All))?;
        }
        write_changes(&mut bytes, self.shown.take().unwrap_or_else(|| Buffer::empty(frame.area)), &frame)?;
        queue!(bytes, EndSynchronizedUpdate)?;
        self.shown = Some(frame);
        let length = bytes.len();
        self.output.write(bytes);
        Ok(length)
    }

    /// Sends text to the person's own clipboard, with an OSC 52 sequence.
    pub fn copy(&self, text: &str) -> io::Result<()> {
        let mut sequence = String::new();
        CopyToClipboard::to_clipboard_from(text).write_ansi(&mut sequence).map_err(io::Error::other)?;
        // tmux honours the plain form with `set-clipboard on`, and this one with `allow-passthrough on`.
        if env::var_os("TMUX").is_some() {
            sequence += &format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b"));
        }
        self.output.write(sequence.into_bytes());
        Ok(())
    }

    pub fn suspend(&self) -> io::Result<()> {
        // Under an SSH forced command there is no shell to bring us back.
        if getsid(None) == Ok(getpgrp()) {
            return Ok(());
        }
        self.give_back();
        _ = killpg(getpgrp(), Signal::SIGSTOP);
        self.take_over()
    }

    fn take_over(&self) -> io::Result<()> {
        tty::enable_raw_mode()?;
        let mut bytes = Vec::new();
        queue!(bytes, tty::EnterAlternateScreen, tty::DisableLineWrap, EnableBracketedPaste, Hide)?;
        self.output.write(bytes);
        Ok(())
    }

    fn give_back(&self) {
        restore(|bytes| {
            self.output.write(bytes);
            self.output.drain();
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.give_back();
    }
}

/// Writes the difference between two frames. A terminal may give some script another width than we do, and so
/// put it in other cells than we think.
fn write_changes(bytes: &mut Vec<u8>, mut shown: Buffer, frame: &Buffer) -> io::Result<()> {
    let width = usize::from(frame.area.width).max(1);
    // Only erasing the whole row is sure to remove such text.
    for (y, (old, new)) in (0..).zip(shown.content.chunks_mut(width).zip(frame.content.chunks(width))) {
        if old != new && !old.iter().chain(new).all(has_sure_width) {
            queue!(bytes, MoveTo(0, y), Clear(ClearType::CurrentLine))?;
            old.fill(Cell::EMPTY);
        }
    }
    // Each run starts by placing the cursor, so that such text cannot shift the columns after it.
    for run in shown.diff(frame).chunk_by(|a, b| has_sure_width(a.2) || !has_sure_width(b.2)) {
        CrosstermBackend::new(&mut *bytes).draw(run.iter().copied())?;
    }
    Ok(())
}

fn has_sure_width(cell: &Cell) -> bool {
    cell.symbol().chars().all(|c| matches!(c, ' '..='\u{2ff}' | '\u{2010}'..='\u{25ff}'))
}

/// Undoes the terminal's modes. It ignores failure, since the terminal may be gone, and does nothing the
/// second time.
fn restore(write: impl FnOnce(Vec<u8>)) {
    if tty::is_raw_mode_enabled().unwrap_or(true) {
        let mut bytes = Vec::new();
        _ = queue!(
            bytes,
            ResetColor,
            DisableBracketedPaste,
            tty::EnableLineWrap,
            tty::LeaveAlternateScreen,
            Show
        );
        write(bytes);
        _ = tty::disable_raw_mode();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first two rows of a terminal that showed `drawn` when we thought that it showed `old`.
    fn after_change(drawn: &str, old: [&str; 2], new: [&str; 2]) -> Vec<String> {
        let frame = |rows: [&str; 2]| Buffer::with_lines([rows[0], rows[1], "--------------------"]);
        let mut bytes = drawn.as_bytes().to_vec();
        write_changes(&mut bytes, frame(old), &frame(new)).unwrap();
        let mut terminal = vt100::Parser::default();
        terminal.process(&bytes);
        terminal.screen().rows(0, 20).take(2).map(|row| row.trim_end().to_owned()).collect()
    }

    #[test]
    fn a_changed_row_with_text_of_unsure_width_is_rewritten_whole_and_no_other_is() {
        let drawn = "a 1     stray\r\nb 1     kept";
        for text in ["a क्षत्रिय", "a 👩\u{200d}🍳"] {
            assert_eq!(after_change(drawn, [text, "b 1"], ["a 2", "b 2"]), ["a 2", "b 2     kept"]);
            assert_eq!(after_change(drawn, [text, "b 1"], [text, "b 2"])[0], "a 1     stray");
        }
        assert_eq!(after_change(drawn, ["a 1", "b 1"], ["a 漢", "b 1"])[0], "a 漢");
    }
}
