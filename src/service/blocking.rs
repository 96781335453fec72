//! Using the async handles from plain threads.

use std::{ops::Deref, time::Duration};

use tokio::runtime::Handle;

/// A blocking wrapper around an async handle, like `reqwest::blocking`.
///
/// Each handle's file gives `Blocking<ThatHandle>` the methods that wait, under the same names as
/// the async ones. Methods that never wait are reached through `Deref`. Only a thread outside the
/// runtime, or one inside `spawn_blocking` or `block_in_place`, may call the methods that wait.
#[derive(Clone)]
pub struct Blocking<H> {
    handle: H,
    runtime: Handle,
}

impl<H> Blocking<H> {
    pub fn new(handle: H, runtime: &Handle) -> Self {
        Self { handle, runtime: runtime.clone() }
    }

    pub fn as_async(&self) -> &H {
        &self.handle
    }

    /// Blocks until an async call on the handle has finished.
    pub fn wait<T>(&self, call: impl AsyncFnOnce(&H) -> T) -> T {
        self.runtime.block_on(call(&self.handle))
    }

    /// Like [`Self::wait`], but returns `None` once the time is up.
    pub fn wait_at_most<T>(&self, limit: Duration, call: impl AsyncFnOnce(&H) -> T) -> Option<T> {
        self.wait(async |handle| tokio::time::timeout(limit, call(handle)).await.ok())
    }
}

impl<H> Deref for Blocking<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}
