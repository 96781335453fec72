//! The build script. It hashes the source and the dependencies' versions, as `BUILD_HASH`.
//!
//! A state is opened only by a build with the hash that wrote it. Any other build makes a new one
//! from the snapshot and the journal. So a change to a stored type or to a rule reaches old data by
//! itself, and there is no version number to forget.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::Path,
};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in ["Cargo.lock", "src"] {
        println!("cargo::rerun-if-changed={source}");
        hash_tree(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=BUILD_HASH={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        path.hash(hasher);
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut children = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    for child in children {
        hash_tree(&child, hasher)?;
    }
    Ok(())
}
