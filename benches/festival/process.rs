//! Child processes, and what Linux says that they use.

use std::{
    fs,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use crate::{Result, table::field};

/// A child process, which is killed with SIGKILL when this is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        Ok(Self(command.spawn()?))
    }

    pub fn usage(&self) -> Usage {
        Usage(self.0.id())
    }

    /// Waits for the end, and gives the exit code and the peak of memory.
    pub fn finish(mut self) -> Result<(Option<i32>, u64)> {
        let mut peak = 0;
        let status = until("a command to end", Duration::from_secs(600), || {
            peak = peak.max(self.usage().peak_memory());
            Ok(self.0.try_wait()?)
        })?;
        Ok((status.code(), peak))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Reads what the process with this id has used.
#[derive(Clone, Copy)]
pub struct Usage(pub u32);

impl Usage {
    /// Returns the user and system time of all threads, in steps of 10 ms.
    pub fn cpu(self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).unwrap_or_default();
        let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
        let ticks: u64 = fields.skip(11).take(2).filter_map(|ticks| ticks.parse::<u64>().ok()).sum();
        Duration::from_millis(ticks * 10)
    }

    /// Returns how many bytes it has caused to be written to disk.
    pub fn written(self) -> u64 {
        field(&format!("/proc/{}/io", self.0), "write_bytes").parse().unwrap_or(0)
    }

    /// Returns the most that was ever resident, in bytes.
    pub fn peak_memory(self) -> u64 {
        let peak = field(&format!("/proc/{}/status", self.0), "VmHWM");
        peak.trim_end_matches(" kB").parse().unwrap_or(0) * 1024
    }
}

/// Asks again and again until there is an answer, less often the longer it takes.
pub fn until<T>(what: &str, within: Duration, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    while began.elapsed() < within {
        if let Some(found) = look()? {
            return Ok(found);
        }
        thread::sleep((began.elapsed() / 100).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
    Err(format!("waited {within:?} for {what}").into())
}
