//! Replacing all that a folder holds, in a way that a power cut cannot leave half done unnoticed.

use std::io;

use super::disk::Dir;

/// While this file exists, the folder is part old and part new.
pub const SWAPPING: &str = "restoring";

/// Moves `old` from `root` to `kept`, and then all that is in `new` to `root`.
pub fn swap(root: &Dir, old: &[String], kept: &Dir, new: &Dir) -> io::Result<()> {
    root.replace(SWAPPING, |_| Ok(()))?;
    if !old.is_empty() {
        kept.make()?;
        old.iter().try_for_each(|name| root.move_to(kept, name))?;
        kept.sync()?;
    }
    new.list()?.iter().try_for_each(|name| new.move_to(root, name))?;
    root.sync()?;
    root.remove(SWAPPING)
}
