//! A checkpoint: a note of how far the journal had got, for the small files beside it.

use serde::{Deserialize, Serialize};

/// A record's number, written with its checksum: a damaged one would make a sound journal look cut short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "WithChecksum", into = "WithChecksum")]
pub struct Checkpoint(pub u64);

#[derive(Serialize, Deserialize)]
struct WithChecksum(u64, u32);

impl From<Checkpoint> for WithChecksum {
    fn from(Checkpoint(record): Checkpoint) -> Self {
        Self(record, crc32fast::hash(&record.to_be_bytes()))
    }
}

impl From<WithChecksum> for Checkpoint {
    /// A damaged checkpoint claims nothing.
    fn from(WithChecksum(record, crc): WithChecksum) -> Self {
        if WithChecksum::from(Self(record)).1 == crc { Self(record) } else { Self(0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flipped_bit_gives_another_record() {
        let json = serde_json::to_vec(&Checkpoint(1234)).unwrap();
        assert_eq!(serde_json::from_slice::<Checkpoint>(&json).unwrap(), Checkpoint(1234));
        for bit in 0..json.len() * 8 {
            let mut changed = json.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(
                serde_json::from_slice::<Checkpoint>(&changed).unwrap_or_default(),
                Checkpoint(0),
                "bit {bit}"
            );
        }
    }
}
