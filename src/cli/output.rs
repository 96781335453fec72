//! Data goes to standard output and remarks to standard error. Each call prints one line, in which
//! nothing that a stranger wrote can act on the terminal.

use std::{
    fmt::Display,
    io::{self, Write},
};

use serde::Serialize;
use serde_json::Value;

use super::{Error, Result};
use crate::text::{is_unsafe, safe};

pub fn line(text: impl Display) -> Result {
    bytes(format!("{}\n", safe(&text.to_string())).as_bytes())
}

pub fn lines(lines: impl IntoIterator<Item = impl Display>) -> Result {
    let mut text = String::new();
    for line in lines {
        text.push_str(&safe(&line.to_string()));
        text.push('\n');
    }
    bytes(text.as_bytes())
}

/// Prints a line on standard error.
pub fn remark(text: impl Display) {
    // With standard error gone, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", safe(&text.to_string()));
}

pub fn remarks(lines: impl IntoIterator<Item = impl Display>) {
    for line in lines {
        remark(line);
    }
}

/// Adds all the fields of the object `extra` to the object `base`, except for one.
pub fn merge(mut base: Value, extra: Value, except: &str) -> Value {
    if let Value::Object(fields) = extra {
        for (key, value) in fields {
            if key != except {
                base[key] = value;
            }
        }
    }
    base
}

pub fn json(value: &impl Serialize) -> Result {
    json_lines([value])
}

pub fn json_lines(values: impl IntoIterator<Item = impl Serialize>) -> Result {
    let lines = values.into_iter().map(|value| json_line(&value));
    bytes(lines.collect::<Result<String>>()?.as_bytes())
}

/// Escapes every unsafe character, since JSON by itself escapes only the C0 controls.
fn json_line(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string(value).map_err(Error::failed)?;
    let mut line = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if is_unsafe(c) {
            line.push_str(&format!("\\u{:04x}", c as u32));
        } else {
            line.push(c);
        }
    }
    Ok(line + "\n")
}

/// Prints exactly these bytes. It is for files and scripts, not for strangers' text.
pub fn bytes(data: &[u8]) -> Result {
    let mut out = io::stdout().lock();
    out.write_all(data).and_then(|()| out.flush()).map_err(write_error)
}

/// Returns what a failed write to standard output means.
pub fn write_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Error::ClosedPipe,
        _ => Error::failed(format!("cannot write the output: {error}")),
    }
}

/// Ignores a closed pipe. A reader who has left must not change a decision or a verdict that follows.
pub fn even_if_unread(written: Result) -> Result {
    if written == Err(Error::ClosedPipe) { Ok(()) } else { written }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_loses_its_controls() {
        let text = "a\u{9b}2J\u{202e}\n";
        let line = json_line(&text).unwrap();
        assert_eq!(line, "\"a\\u009b2J\\u202e\\n\"\n");
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
