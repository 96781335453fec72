//! Reading a state that format 1 left, which kept the blocks themselves in sled.

use std::path::Path;

use super::{
    StateRows, block, index,
    manifest::{Manifest, Writer},
    merge::merge,
    store::{BlockStore, StateError},
};

pub struct Format1State {
    store: BlockStore,
    manifest: Manifest,
}

impl Format1State {
    pub fn open(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        let store = BlockStore::open(path, cache_mb)?;
        let manifest = Manifest::read(&store)?;
        if manifest.writer() != Writer::Format1 {
            return Err(StateError::OtherBuild { applied: manifest.applied, is_format_1: false });
        }
        Ok(Self { store, manifest })
    }
}

impl StateRows for Format1State {
    fn each_row<E: From<StateError>>(
        &self,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<u64, E> {
        let store = &self.store;
        let runs = self.manifest.runs.iter().rev().map(|run| {
            index::entries(store, run.id, run.blocks)
                .flat_map(|packed| block::rows(&block::unpack(store, &packed)))
        });
        for (key, value) in merge(runs, false) {
            if let Some(value) = value {
                visit(&key, &value)?;
            }
        }
        store.check()?;
        Ok(self.manifest.applied)
    }
}
