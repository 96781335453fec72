//! The results, printed as a Markdown table while they come in.

use std::{fmt::Display, fs, time::Duration};

/// Prints the table of results to standard output.
pub struct ResultsTable;

impl ResultsTable {
    pub fn begin(scale: f64) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let cpu = field("/proc/cpuinfo", "model name");
        let memory = field("/proc/meminfo", "MemTotal");
        let kernel = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        println!("{cores} cores of {cpu}, {memory} of memory, Linux {}; scale {scale}\n", kernel.trim());
        println!("| Measure | Result | Target |\n|---|---|---|");
        Self
    }

    /// The load average shows whether anything else was using the machine.
    pub fn section(&mut self, name: &str) {
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        println!("| **{name}** | load average {} before | |", load.split(' ').next().unwrap_or_default());
    }

    pub fn row(&mut self, measure: impl Display, result: impl Display, target: &str) {
        println!("| {measure} | {result} | {target} |");
    }
}

/// Returns the value of a file's `name: value` line.
pub fn field(path: &str, name: &str) -> String {
    let text = fs::read_to_string(path).unwrap_or_default();
    let value = text.lines().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim()));
    value.unwrap_or("unknown").to_owned()
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}

pub fn per_second(count: u64, took: Duration) -> f64 {
    count as f64 / took.as_secs_f64()
}

pub fn each(took: Duration, count: u64) -> Duration {
    took.div_f64(count.max(1) as f64)
}

/// Timings, of which percentiles are wanted.
#[derive(Default)]
pub struct Timings(Vec<Duration>);

impl Timings {
    pub fn push(&mut self, took: Duration) {
        self.0.push(took);
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn percentile(&mut self, percent: usize) -> Duration {
        self.0.sort_unstable();
        let rank = (self.0.len() * percent).div_ceil(100);
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or_default()
    }

    pub fn summary(&mut self) -> String {
        let [median, p99, worst] = [50, 99, 100].map(|percent| self.percentile(percent));
        format!("median {median:.1?}, p99 {p99:.1?}, worst {worst:.1?}")
    }
}
