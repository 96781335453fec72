//! A note of how far the journal had got, for the small files beside it.

use serde::{Deserialize, Serialize};

/// A record's number, written with its checksum: a damaged one would make a sound journal look cut short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Checked", into = "Checked")]
pub struct Mark(pub u64);

#[derive(Serialize, Deserialize)]
struct Checked(u64, u32);

impl From<Mark> for Checked {
    fn from(Mark(record): Mark) -> Self {
        Self(record, crc32fast::hash(&record.to_be_bytes()))
    }
}

impl From<Checked> for Mark {
    /// A damaged mark claims nothing.
    fn from(Checked(record, crc): Checked) -> Self {
        if Checked::from(Self(record)).1 == crc { Self(record) } else { Self(0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flipped_bit_gives_another_record() {
        let json = serde_json::to_vec(&Mark(1234)).unwrap();
        assert_eq!(serde_json::from_slice::<Mark>(&json).unwrap(), Mark(1234));
        for bit in 0..json.len() * 8 {
            let mut changed = json.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(serde_json::from_slice::<Mark>(&changed).unwrap_or_default(), Mark(0), "bit {bit}");
        }
    }
}
