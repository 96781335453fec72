//! The journal, the snapshot and backups on a disk that loses power, fills up and fails to sync.

mod disk;
mod files;
mod journal;
