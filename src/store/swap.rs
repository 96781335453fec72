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
        for name in old {
            root.move_to(kept, name)?;
        }
        kept.sync()?;
    }
    for name in new.list()? {
        new.move_to(root, &name)?;
    }
    root.sync()?;
    root.remove(SWAPPING)
}
