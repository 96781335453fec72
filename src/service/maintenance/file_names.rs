//! The files and folders in the data folder that more than one job knows of.

/// The file that says whom an unfinished `forget` is erasing.
pub const FORGETTING: &str = "forgetting.json";
/// The folder that a restore unpacks into.
pub const UNPACKING: &str = "unpacking";
/// The start of the name of each folder that keeps the data which a restore replaced.
pub const REPLACED: &str = "replaced-";
/// The folder that `verify` and each new snapshot replay into. It is in the data folder, so that no other user can read it.
pub const VERIFYING: &str = "verifying";
/// While this file exists the state is sound, but is to be replaced, by an upgrade or so that its old pages go.
pub const RENEW: &str = "renew.json";
/// A new state is built here while the old one is still in use.
pub const RENEWED: &str = "state.new";
/// The old state waits here to be removed.
pub const RETIRED: &str = "state.old";
