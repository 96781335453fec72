//! A blocked Bloom filter. It says that a key is surely not in a run, which spares nearly every read that would find nothing.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// About one absent key in 200 gets through.
const BITS_A_KEY: u64 = 12;

/// A key sets one bit in each of eight parts of one cell, so that asking touches one cache line.
const CELL_BYTES: usize = 32;

pub struct Bloom(Vec<u8>);

/// A key's hash, worked out once for all the runs.
#[derive(Clone, Copy)]
pub struct Probe {
    cell: u32,
    /// Which bit of the cell each part has.
    bits: [u8; 8],
}

impl Probe {
    pub fn of(key: &[u8]) -> Self {
        let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one(key));
        let (cell, draws) = (random.u32(..), random.u64(..).to_le_bytes());
        Self { cell, bits: std::array::from_fn(|part| part as u8 * 32 + draws[part] % 32) }
    }
}

impl Bloom {
    pub fn for_keys(count: u64) -> Self {
        Self(vec![0; (count * BITS_A_KEY / 256 + 1) as usize * CELL_BYTES])
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    fn cell(&self, probe: Probe) -> usize {
        ((u64::from(probe.cell) * (self.0.len() / CELL_BYTES) as u64) >> 32) as usize
    }

    pub fn add(&mut self, probe: Probe) {
        let cell = self.cell(probe);
        let cell = &mut self.0.as_chunks_mut::<CELL_BYTES>().0[cell];
        for bit in probe.bits {
            cell[usize::from(bit / 8)] |= 1 << (bit % 8);
        }
    }

    pub fn may_have(&self, probe: Probe) -> bool {
        let cell = &self.0.as_chunks::<CELL_BYTES>().0[self.cell(probe)];
        probe.bits.iter().all(|bit| cell[usize::from(bit / 8)] & (1 << (bit % 8)) != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_that_is_in_passes_and_few_others_do() {
        let mut bloom = Bloom::for_keys(10_000);
        let probe = |n: u32| Probe::of(&n.to_be_bytes());
        for n in 0..10_000 {
            bloom.add(probe(n));
        }
        assert!((0..10_000).all(|n| bloom.may_have(probe(n))));
        assert!((10_000..20_000).filter(|n| bloom.may_have(probe(*n))).count() < 100);
    }
}
