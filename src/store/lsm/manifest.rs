//! The manifest: which runs make up the state, how far they reach, and which build wrote their rows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    run::{Run, RunSummary},
    store::{BlockStore, StateError},
};

const KEY: &[u8] = &[0];
/// The build script makes this from the source. `src/build.rs` says why.
const THIS_BUILD: &str = env!("BUILD_HASH");

/// Who wrote a state's rows, which decides whether they can be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Writer {
    ThisBuild,
    OtherBuild,
    Format1,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Format 1 had none.
    pub build: Option<String>,
    pub applied: u64,
    pub runs: Vec<RunSummary>,
}

impl Manifest {
    pub fn empty() -> Self {
        Self { build: Some(THIS_BUILD.into()), applied: 0, runs: Vec::new() }
    }

    pub fn read(blocks: &BlockStore) -> Result<Self, StateError> {
        let manifest = blocks.sled.get(KEY)?.and_then(|json| serde_json::from_slice(&json).ok());
        manifest.ok_or_else(|| StateError::Damaged("the state does not say how far it got".into()))
    }

    pub fn write(&self, blocks: &BlockStore) -> Result<(), StateError> {
        blocks.sled.insert(KEY, serde_json::to_vec(self).expect("a manifest is plain data"))?;
        Ok(())
    }

    pub fn writer(&self) -> Writer {
        match self.build.as_deref() {
            Some(THIS_BUILD) => Writer::ThisBuild,
            Some(_) => Writer::OtherBuild,
            None => Writer::Format1,
        }
    }

    pub fn load_runs(&self, blocks: &BlockStore) -> Result<Vec<Arc<Run>>, StateError> {
        self.runs.iter().map(|summary| Run::load(blocks, summary.clone()).map(Arc::new)).collect()
    }
}
