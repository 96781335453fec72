//! Telling every part of the service to stop.

use std::time::Duration;

use tokio::sync::watch;

use super::blocking::Blocking;

/// A cancellation token. Every clone sees the stop, and it cannot be taken back.
#[derive(Clone, Default)]
pub struct Shutdown {
    stopping: watch::Sender<bool>,
}

impl Shutdown {
    pub fn begin(&self) {
        self.stopping.send_replace(true);
    }

    pub fn has_begun(&self) -> bool {
        *self.stopping.borrow()
    }

    /// Resolves once the service begins to stop.
    pub async fn begun(&self) {
        _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }

    /// Runs a job until it ends or the service begins to stop. Returns `None` if it was cut short.
    pub async fn run_until<T>(&self, job: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            done = job => Some(done),
            () = self.begun() => None,
        }
    }

    /// Sleeps, unless the service stops first. Returns whether the service is still running.
    pub async fn sleep(&self, duration: Duration) -> bool {
        tokio::time::timeout(duration, self.begun()).await.is_err()
    }
}

impl Blocking<Shutdown> {
    /// See [`Shutdown::sleep`].
    pub fn sleep(&self, duration: Duration) -> bool {
        self.wait(async |shutdown| shutdown.sleep(duration).await)
    }
}
