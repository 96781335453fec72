//! Waking a worker thread that has nothing to do.

use std::{sync::Arc, time::Duration};

use parking_lot::{Condvar, Mutex};

/// An auto-reset event for one waiting thread. A notification while nobody waits is kept for the
/// next wait.
#[derive(Clone, Default)]
pub struct Wakeup {
    pending: Arc<Mutex<bool>>,
    waiter: Arc<Condvar>,
}

impl Wakeup {
    pub fn notify(&self) {
        *self.pending.lock() = true;
        self.waiter.notify_one();
    }

    /// Blocks until a notification comes, or the time is up.
    pub fn wait(&self, at_most: Duration) {
        let mut pending = self.pending.lock();
        if !*pending {
            self.waiter.wait_for(&mut pending, at_most);
        }
        *pending = false;
    }
}
