//! Waiting on conditions. The limit is generous, since only a failing test reaches it.

use std::{
    fmt::Debug,
    thread,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn until(what: &str, condition: impl FnMut() -> bool) {
    until_eq(what, true, condition);
}

/// On failure, it shows what was last seen.
#[track_caller]
pub fn until_eq<W: Debug, T: PartialEq<W> + Debug>(what: &str, wanted: W, mut look: impl FnMut() -> T) {
    let start = Instant::now();
    loop {
        let seen = look();
        if seen == wanted {
            return;
        }
        assert!(
            start.elapsed() < PATIENCE,
            "gave up waiting for {what}: wanted {wanted:?}, last saw {seen:?}"
        );
        thread::sleep((start.elapsed() / 5).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}
