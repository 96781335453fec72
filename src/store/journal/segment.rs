//! Segment files, each named by its first record: `….log` while plain, `….zst` once compressed.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use bytes::Bytes;

use crate::store::folder::{replace_file, sync_dir};

pub fn plain(dir: &Path, first: u64) -> PathBuf {
    dir.join(format!("{first:020}.log"))
}

pub fn compressed(dir: &Path, first: u64) -> PathBuf {
    dir.join(format!("{first:020}.zst"))
}

/// Each segment's first record, in order.
pub fn list(dir: &Path) -> io::Result<Vec<u64>> {
    let mut firsts = Vec::new();
    for file in fs::read_dir(dir)? {
        let name = file?.file_name();
        let stem = name.to_str().and_then(|name| name.strip_suffix(".log").or(name.strip_suffix(".zst")));
        firsts.extend(stem.and_then(|stem| stem.parse::<u64>().ok()));
    }
    firsts.sort_unstable();
    firsts.dedup();
    Ok(firsts)
}

/// A whole segment. Of a damaged compressed one, as much as decodes: the missing records show as a gap.
pub fn read(dir: &Path, first: u64) -> io::Result<Bytes> {
    match fs::read(plain(dir, first)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let packed = fs::read(compressed(dir, first))?;
            let mut bytes = Vec::new();
            _ = zstd::Decoder::new(&packed[..])?.read_to_end(&mut bytes);
            Ok(bytes.into())
        }
        read => read.map(Bytes::from),
    }
}

/// Compresses a closed segment, if it is still plain.
pub fn compress(dir: &Path, first: u64) -> io::Result<()> {
    let mut bytes = Vec::new();
    match File::open(plain(dir, first)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        opened => opened?.read_to_end(&mut bytes)?,
    };
    replace_file(&compressed(dir, first), |file| file.write_all(&zstd::bulk::compress(&bytes, 1)?))?;
    fs::remove_file(plain(dir, first))?;
    sync_dir(dir)
}
