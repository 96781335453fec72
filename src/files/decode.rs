//! Turns a file's bytes into UTF-8 text, a block at a time.
//!
//! `chardetng` names the encoding, and `encoding_rs` decodes it and obeys any byte-order mark.

use std::io::{self, BufRead, Read};

use chardetng::EncodingDetector;
use encoding_rs::{Decoder, UTF_8};

use super::{explanation::Explanation, input::read_block};

/// A streaming transcoder from any encoding to UTF-8.
pub(super) struct Utf8Reader<R> {
    input: R,
    /// This stays false while all is ASCII, since the first accent may come on the last line.
    knows_encoding: bool,
    decoder: Decoder,
    text: String,
    consumed: usize,
    has_ended: bool,
}

impl<R: Read> Utf8Reader<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            knows_encoding: false,
            decoder: UTF_8.new_decoder(),
            text: String::new(),
            consumed: 0,
            has_ended: false,
        }
    }

    /// Returns a note for the user if the file starts in a code page, which the detector can mistake.
    pub fn encoding_note(&mut self) -> io::Result<Option<Explanation>> {
        self.fill_buf()?;
        let encoding = self.decoder.encoding();
        if encoding.output_encoding() == UTF_8 {
            return Ok(None);
        }
        let note = format!("The text is not valid UTF-8, so it is read as {}. ", encoding.name());
        Ok(Some(Explanation::new(note).text("If names come out wrong, export it again as UTF-8.")))
    }

    fn refill(&mut self) -> io::Result<()> {
        let mut bytes = read_block(&mut self.input)?;
        self.has_ended = bytes.is_empty();
        if !self.knows_encoding && !bytes.is_ascii() {
            // The first accent may be the block's last byte, and the detector needs more than that.
            bytes.extend(read_block(&mut self.input)?);
            let mut detector = EncodingDetector::new();
            detector.feed(&bytes, false);
            self.decoder = detector.guess(None, true).new_decoder();
            self.knows_encoding = true;
        }
        self.text.clear();
        self.consumed = 0;
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        _ = self.decoder.decode_to_string(&bytes, &mut self.text, self.has_ended);
        Ok(())
    }
}

impl<R: Read> BufRead for Utf8Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.text.len() && !self.has_ended {
            self.refill()?;
        }
        Ok(&self.text.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
    }
}

impl<R: Read> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Decodes the start of a file well enough to tell its format, which only its ASCII shows.
pub(super) fn preview(head: &[u8]) -> String {
    UTF_8.decode(head).0.into_owned()
}
