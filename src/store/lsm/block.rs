//! A block: a few rows in the order of their keys, compressed together as `zstd(postcard(key, optional value)*)`.

use std::cell::RefCell;

use bytes::Bytes;
use serde::Serialize;
use zstd::bulk::Decompressor;

use super::{merge::KvPair, store::BlockStore};

thread_local! {
    static UNPACKER: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Bytes that are written as one piece. A slice would go byte by byte.
pub struct Raw<'a>(pub &'a [u8]);

impl Serialize for Raw<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(self.0)
    }
}

/// Adds a row to a block that is not compressed yet. `None` is a removal.
pub fn push(block: &mut Vec<u8>, key: &[u8], value: Option<&[u8]>) {
    *block =
        postcard::to_extend(&(Raw(key), value.map(Raw)), std::mem::take(block)).expect("rows are plain data");
}

/// An unreadable block is reported, and comes back empty.
pub fn unpack(store: &BlockStore, packed: &[u8]) -> Bytes {
    let length = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or(0);
    let block = u32::try_from(length).ok().and_then(|length| {
        UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(packed, length as usize).ok())
    });
    if block.is_none() {
        store.report_damage("a block of the state is unreadable");
    }
    block.unwrap_or_default().into()
}

pub fn parse(mut block: &[u8]) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
    std::iter::from_fn(move || {
        let (row, rest) = postcard::take_from_bytes(block).ok()?;
        block = rest;
        Some(row)
    })
}

pub fn rows(block: &Bytes) -> Vec<KvPair> {
    parse(block)
        .map(|(key, value)| (block.slice_ref(key), value.map(|value| block.slice_ref(value))))
        .collect()
}
