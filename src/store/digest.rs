//! A summary of a set of rows that does not depend on their order.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub rows: u64,
    pub sum: u64,
}

impl Digest {
    pub fn add(&mut self, key: &[u8], value: &[u8]) {
        *self = Self { rows: self.rows.wrapping_add(1), sum: self.sum.wrapping_add(of_row(key, value)) };
    }
}

fn of_row(key: &[u8], value: &[u8]) -> u64 {
    let mut crc = crc32fast::Hasher::new_with_initial(key.len() as u32);
    crc.update(key);
    crc.update(value);
    crc.finalize().into()
}
