//! A backup: one file that holds a data folder's snapshot and journal. All numbers are big-endian.
//!
//! ```text
//! backup = "HOLDBACK" format:u32 file* 0:u8
//! file   = name_length:u8 name length:u64 bytes crc32:u32      crc32 covers the name and the bytes
//! ```

use std::io::{self, ErrorKind, Read, Write};

use super::{
    disk::{Dir, UNFINISHED},
    folder::JOURNAL,
    version::FORMAT,
};

const SIGNATURE: &[u8; 8] = b"HOLDBACK";

type Wanted = fn(&str) -> bool;

/// Packs the journal, and the files beside it that are `wanted`. The caller holds the folder's maintenance lock.
/// Of the segment being written it takes what is there, which includes all that was acknowledged.
pub fn pack(dir: &Dir, wanted: Wanted, out: &mut impl Write) -> io::Result<()> {
    out.write_all(&[&SIGNATURE[..], &FORMAT.to_be_bytes()].concat())?;
    for name in dir.list()?.iter().filter(|name| wanted(name)) {
        pack_file(dir, name, out)?;
    }
    // The segments are listed only now, so that no file above speaks of a record in a segment that is left out.
    let mut segments = dir.inner(JOURNAL).list()?;
    segments.retain(|name| is_segment(name));
    segments.sort();
    for name in &segments {
        pack_file(dir, &format!("{JOURNAL}/{name}"), out)?;
    }
    out.write_all(&[0])
}

fn pack_file(dir: &Dir, name: &str, out: &mut impl Write) -> io::Result<()> {
    let Some(mut stream) = dir.find(name)? else { return Ok(()) };
    let length = stream.file.length()?;
    out.write_all(&[&[name.len() as u8], name.as_bytes(), &length.to_be_bytes()].concat())?;
    let crc = copy(name, &mut stream, length, out)?;
    out.write_all(&crc.to_be_bytes())
}

/// Unpacks into a new folder. An error of kind `InvalidData` says what is wrong with the backup.
pub fn unpack(input: &mut impl Read, wanted: Wanted, dir: &Dir) -> io::Result<()> {
    unpack_files(input, wanted, dir).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => invalid("it is cut short".into()),
        _ => error,
    })
}

fn unpack_files(input: &mut impl Read, wanted: Wanted, dir: &Dir) -> io::Result<()> {
    if bytes(input).ok().as_ref() != Some(SIGNATURE) {
        return Err(invalid("it is not a file that `holdover backup` wrote".into()));
    }
    let format = u32::from_be_bytes(bytes(input)?);
    if format == 0 {
        return Err(invalid("it is damaged".into()));
    }
    if format > FORMAT {
        return Err(invalid(format!("it has format {format}, which takes a newer release")));
    }
    let journal = dir.inner(JOURNAL);
    dir.make()?;
    journal.make()?;
    while let [length @ 1..=u8::MAX] = bytes(input)? {
        let mut name = vec![0; length.into()];
        input.read_exact(&mut name)?;
        let name = String::from_utf8_lossy(&name);
        let (place, file) = match name.split_once('/') {
            Some((JOURNAL, segment)) if is_segment(segment) => (&journal, segment),
            None if wanted(&name) => (dir, &*name),
            _ => return Err(invalid(format!("it holds {name:?}, which is no part of a data folder"))),
        };
        let length = u64::from_be_bytes(bytes(input)?);
        place.replace(file, |out| {
            let is_sound = copy(&name, input, length, out)? == u32::from_be_bytes(bytes(input)?);
            if is_sound { Ok(()) } else { Err(invalid(format!("its copy of {name} is damaged"))) }
        })?;
    }
    if input.read(&mut [0])? == 0 { Ok(()) } else { Err(invalid("it is damaged".into())) }
}

fn is_segment(name: &str) -> bool {
    let is_numbered = name.split_once('.').is_some_and(|(stem, _)| stem.parse::<u64>().is_ok());
    is_numbered && name.len() == 24 && !name.contains('/') && !name.ends_with(UNFINISHED)
}

fn invalid(why: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// Copies `left` bytes, and returns the checksum of the name and what was copied.
fn copy(name: &str, from: &mut impl Read, mut left: u64, to: &mut impl Write) -> io::Result<u32> {
    let mut crc = crc32fast::Hasher::new();
    let mut buffer = vec![0; 256 << 10];
    crc.update(name.as_bytes());
    while left > 0 {
        let length = left.min(buffer.len() as u64);
        let piece = &mut buffer[..length as usize];
        from.read_exact(piece)?;
        crc.update(piece);
        to.write_all(piece)?;
        left -= length;
    }
    Ok(crc.finalize())
}
