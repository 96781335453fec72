//! Any text encoding in, UTF-8 out, a block at a time.

use std::io::{self, BufRead, Read};

use chardetng::EncodingDetector;
use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::input::read_head;

pub(super) struct Utf8Reader<R> {
    input: R,
    /// Unset while all has been ASCII, since the first accent may come on the last line.
    decoder: Option<Decoder>,
    block: String,
    used: usize,
    started: bool,
    ended: bool,
}

impl<R: Read> Utf8Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, decoder: None, block: String::new(), used: 0, started: false, ended: false }
    }

    fn refill(&mut self) -> io::Result<()> {
        let mut bytes = read_head(&mut self.input)?;
        self.ended = bytes.is_empty();
        if !self.started {
            self.started = true;
            self.decoder = declared(&bytes).map(Encoding::new_decoder_with_bom_removal);
        }
        if self.decoder.is_none() && !bytes.is_ascii() {
            // The evidence may have begun on the block's last byte.
            bytes.extend(read_head(&mut self.input)?);
            self.decoder = Some(detected(&bytes).new_decoder_without_bom_handling());
        }
        self.block.clear();
        self.used = 0;
        match &mut self.decoder {
            Some(decoder) => {
                self.block.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
                _ = decoder.decode_to_string(&bytes, &mut self.block, self.ended);
            }
            None => self.block.push_str(&String::from_utf8_lossy(&bytes)),
        }
        Ok(())
    }
}

/// The start of a file as text.
pub(super) fn preview(head: &[u8]) -> String {
    declared(head).unwrap_or(UTF_8).decode_with_bom_removal(head).0.into_owned()
}

/// The encoding that a byte-order mark names, or UTF-16 where every other byte is mostly zero.
fn declared(head: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return Some(encoding);
    }
    let head = &head[..head.len().min(4096)];
    let zeros = |from: usize| head.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > head.len() / 8 && odd > even * 4 => Some(UTF_16LE),
        (even, odd) if even > head.len() / 8 && even > odd * 4 => Some(UTF_16BE),
        _ => None,
    }
}

fn detected(bytes: &[u8]) -> &'static Encoding {
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    // A name cut off in mid-character does not make the rest of a UTF-8 file something else.
    if sound >= broken * 2 {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new();
    detector.feed(bytes, false);
    detector.guess(None, false)
}

impl<R: Read> BufRead for Utf8Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.block.len() && !self.ended {
            self.refill()?;
        }
        Ok(&self.block.as_bytes()[self.used..])
    }

    fn consume(&mut self, count: usize) {
        self.used += count;
    }
}

impl<R: Read> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
