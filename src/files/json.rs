//! Reads JSON Lines, a JSON array or a run of objects, one object at a time, and tells kinds of file apart.

use std::{
    fmt,
    io::{self, BufRead},
};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::{
    decode::{Utf8Reader, preview},
    error::{FileError, Rejected, invalid, quoted},
    explanation::Explanation,
    input::{ByteStream, InputFile},
};

const MAX_ITEM_BYTES: usize = 64 << 20;

/// What a file for importing holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// CSV, xlsx, or a provider's records as JSON.
    Table,
    SendLog,
    Webhooks,
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Table => "a report",
            Self::SendLog => "a send log",
            Self::Webhooks => "captured webhooks",
        })
    }
}

/// Tells what a file holds from its start, without using it up.
pub fn sniff(source: &InputFile) -> FileKind {
    let text = preview(source.head());
    // A log may hold each webhook as a string, in which the quotes are escaped.
    let text = text.replace("\\\"", "\"");
    let has = |key: &str| text.contains(&format!("\"{key}\""));
    if !is_json(&text) {
        FileKind::Table
    } else if has("request")
        || (has("message_id") && has("phone_number_id") && !has("entry") && !has("status"))
    {
        FileKind::SendLog
    } else if (has("entry") && (has("changes") || has("object")))
        || (has("messaging_product") && has("metadata"))
    {
        FileKind::Webhooks
    } else {
        FileKind::Table
    }
}

/// Finds the webhook in a record that an automation tool or a log has wrapped, or has cut down to one change's value.
pub(super) fn webhook_in(record: &Value) -> Option<Value> {
    match record {
        Value::Object(fields) if fields.contains_key("entry") => Some(record.clone()),
        Value::Object(fields)
            if fields.contains_key("messaging_product") && fields.contains_key("metadata") =>
        {
            let mut value = fields.clone();
            let field = value.remove("field").unwrap_or("messages".into());
            Some(json!({ "entry": [{ "changes": [{ "field": field, "value": value }] }] }))
        }
        Value::Object(fields) => fields.values().find_map(webhook_in),
        Value::String(text) if text.starts_with('{') => webhook_in(&serde_json::from_str(text).ok()?),
        _ => None,
    }
}

/// Returns whether the start of a file is a JSON object, or a list of them.
pub(super) fn is_json(text: &str) -> bool {
    let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !is_remark(line.as_bytes()));
    let mut marks = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    // A table's title may be in brackets too.
    matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | ']')))
}

/// Returns whether a line is a comment, or the code fence of text copied from a chat.
fn is_remark(line: &[u8]) -> bool {
    [&b"#"[..], b"//", b"```"].iter().any(|mark| line.starts_with(mark))
}

/// One top-level object, as written. It has not been parsed yet.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonItem {
    pub line: u64,
    pub text: String,
}

impl JsonItem {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Rejected> {
        let rejected = |line, cause: String| Rejected { line, cause: cause.into() };
        if !self.text.starts_with('{') {
            return Err(rejected(self.line, format!("{} is not a JSON object", quoted(&self.text))));
        }
        serde_json::from_str(&self.text).map_err(|error| {
            // The parser counts lines from the item's start, which would mislead.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let line = self.line + (error.line() as u64).saturating_sub(1);
            let is_json = serde_json::from_str::<IgnoredAny>(&self.text).is_ok();
            rejected(line, if is_json { cause.to_owned() } else { format!("not valid JSON: {cause}") })
        })
    }
}

/// The objects of a file. A broken line of JSON Lines is an item that fails to parse; the lines after it are unharmed.
pub struct JsonItems {
    name: String,
    input: Utf8Reader<ByteStream>,
    line: u64,
    after_return: bool,
    failed: bool,
}

impl JsonItems {
    pub fn open(source: InputFile) -> Self {
        let name = source.name().to_owned();
        Self {
            name,
            input: Utf8Reader::new(source.into_bytes()),
            line: 1,
            after_return: false,
            failed: false,
        }
    }

    pub(super) fn encoding_note(&mut self) -> Result<Option<Explanation>, FileError> {
        self.input.encoding_note().map_err(|error| FileError::new(&self.name, error))
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.input.fill_buf()?.first().copied())
    }

    /// Moves past the byte that [`Self::peek`] gave.
    fn step(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
        self.after_return = byte == b'\r';
        self.input.consume(1);
    }

    fn read(&mut self) -> io::Result<Option<JsonItem>> {
        while let Some(byte) = self.peek()? {
            if byte.is_ascii_whitespace() || matches!(byte, b'[' | b']' | b',' | 0) {
                self.step(byte);
                continue;
            }
            let line = self.line;
            let item = self.item(byte == b'{')?;
            let text = String::from_utf8_lossy(&item);
            // Files joined with `cat` keep their byte-order marks.
            let text = text.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() && !is_remark(text.as_bytes()) {
                return Ok(Some(JsonItem { line, text: text.to_owned() }));
            }
        }
        Ok(None)
    }

    /// Reads an object up to its closing brace, or anything else up to the end of its line.
    fn item(&mut self, is_object: bool) -> io::Result<Vec<u8>> {
        let first_line = self.line;
        let mut item = Vec::new();
        let mut depth = 0usize;
        let mut in_string = false;
        let mut escaped = false;
        while let Some(byte) = self.peek()? {
            let cut_short = match byte {
                b'\r' | b'\n' => in_string || !is_object,
                // An object at the start of the next line is the next record, and this one was cut off.
                b'{' => matches!(item.last(), Some(b'\r' | b'\n')) && is_one_line(&item),
                _ => false,
            };
            if cut_short {
                break;
            }
            self.step(byte);
            item.push(byte);
            match byte {
                _ if !is_object => {}
                _ if escaped => escaped = false,
                b'\\' if in_string => escaped = true,
                b'"' => in_string = !in_string,
                b'{' if !in_string => depth += 1,
                b'}' if !in_string && depth == 1 => break,
                b'}' if !in_string => depth -= 1,
                _ => {}
            }
            if item.len() > MAX_ITEM_BYTES {
                return Err(invalid(format!("line {first_line}: one JSON item is over the limit of 64 MiB")));
            }
        }
        Ok(item)
    }
}

/// Returns whether an unfinished object is a single line, and not the opening of a list laid out one item a
/// line.
fn is_one_line(item: &[u8]) -> bool {
    let text = item.trim_ascii_end();
    !text.ends_with(b"[") && memchr::memchr2(b'\r', b'\n', text).is_none()
}

impl Iterator for JsonItems {
    type Item = Result<JsonItem, FileError>;
    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let item = self.read().map_err(|error| FileError::new(&self.name, error));
        self.failed = item.is_err();
        item.transpose()
    }
}
