//! Successes out of tries, and what chance alone could make of them.

use statrs::distribution::{ContinuousCDF, Normal};

/// Every interval is a 90% one.
pub const Z_90: f64 = 1.644_853_626_951_472;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rate {
    pub successes: u64,
    pub tries: u64,
}

impl Rate {
    pub fn add(&mut self, is_success: bool, tries: u64) {
        self.tries += tries;
        self.successes += u64::from(is_success) * tries;
    }

    pub fn without(self, part: Self) -> Self {
        Self {
            successes: self.successes.saturating_sub(part.successes),
            tries: self.tries.saturating_sub(part.tries),
        }
    }

    /// Returns a share from 0 to 1.
    pub fn share(self) -> f64 {
        self.successes as f64 / self.tries.max(1) as f64
    }

    /// Returns Wilson's 90% interval, which also holds for few tries and for shares near 0.
    pub fn interval(self) -> (f64, f64) {
        if self.tries == 0 {
            return (0.0, 1.0);
        }
        let (tries, share, z_squared) = (self.tries as f64, self.share(), Z_90 * Z_90);
        let centre = (share + z_squared / (2.0 * tries)) / (1.0 + z_squared / tries);
        let spread = Z_90 * (share * (1.0 - share) / tries + z_squared / (4.0 * tries * tries)).sqrt();
        let spread = spread / (1.0 + z_squared / tries);
        ((centre - spread).max(0.0), (centre + spread).min(1.0))
    }

    /// Returns whether this rate is above the other by more than chance would give with this probability.
    pub fn beats(self, other: Self, false_alarms: f64) -> bool {
        let pooled =
            Self { successes: self.successes + other.successes, tries: self.tries + other.tries }.share();
        let (own_tries, other_tries) = (self.tries as f64, other.tries as f64);
        let noise = (pooled * (1.0 - pooled) * (1.0 / own_tries + 1.0 / other_tries)).sqrt();
        // Counts move in whole steps, and allowing for that keeps small samples honest.
        let half_a_step = 0.5 / own_tries + 0.5 / other_tries;
        self.share() - other.share() - half_a_step > z_beyond(false_alarms) * noise
    }

    /// Returns how many tries on each side would find a gap this wide four times in five.
    pub fn tries_to_find(self, gap: f64) -> u64 {
        let share = self.share().clamp(0.05, 0.95);
        (2.0 * share * (1.0 - share) * ((z_beyond(0.025) + z_beyond(0.2)) / gap).powi(2)).ceil() as u64
    }
}

/// Returns how many standard deviations are exceeded with this probability.
pub fn z_beyond(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(1.0 - probability)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let (low, high) = Rate { successes: 10, tries: 100 }.interval();
        assert_eq!([low, high].map(|share| (share * 1000.0).round()), [61.0, 160.0]);
    }

    #[test]
    fn a_gap_counts_only_with_enough_tries() {
        let rate = |successes, tries| Rate { successes, tries };
        assert!(!rate(3, 10).beats(rate(1, 10), 0.025));
        assert!(rate(300, 1000).beats(rate(100, 1000), 0.025));
        assert!(!rate(0, 0).beats(rate(0, 0), 0.025));
    }
}
