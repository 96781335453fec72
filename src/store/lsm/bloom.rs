//! A blocked Bloom filter. It says that a key is surely not in a run, which spares nearly every read that would find nothing.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// About one absent key in 200 gets through.
const BITS_A_KEY: u64 = 12;

/// A key sets one bit in each word of one cell, so that asking touches one cache line.
pub struct Bloom(Vec<[u32; 8]>);

/// A key's hash, worked out once for all the runs.
#[derive(Clone, Copy)]
pub struct Probe {
    cell: u32,
    bits: [u32; 8],
}

impl Probe {
    pub fn of(key: &[u8]) -> Self {
        let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one(key));
        Self { cell: random.u32(..), bits: random.u64(..).to_le_bytes().map(|byte| 1 << (byte % 32)) }
    }
}

impl Bloom {
    pub fn for_keys(count: u64) -> Self {
        Self(vec![[0; 8]; (count * BITS_A_KEY / 256 + 1) as usize])
    }

    fn index(&self, probe: Probe) -> usize {
        ((u64::from(probe.cell) * self.0.len() as u64) >> 32) as usize
    }

    pub fn add(&mut self, probe: Probe) {
        let index = self.index(probe);
        for (word, bit) in self.0[index].iter_mut().zip(probe.bits) {
            *word |= bit;
        }
    }

    pub fn may_have(&self, probe: Probe) -> bool {
        self.0[self.index(probe)].iter().zip(probe.bits).all(|(word, bit)| word & bit != 0)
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
