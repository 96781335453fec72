//! Drawing a share of some rows at random, one row at a time.

/// Draws one row from each run of rows, so that the share is exact and no row's place decides its lot.
pub struct Draw {
    share: f64,
    random: fastrand::Rng,
    rows: f64,
    drawn: f64,
    /// The next row to be drawn is the one that this point falls in.
    next: f64,
}

impl Draw {
    pub fn new(percent: u8, seed: u64) -> Self {
        let share = f64::from(percent) / 100.0;
        let mut random = fastrand::Rng::with_seed(seed);
        Self { share, next: random.f64() / share, random, rows: 0.0, drawn: 0.0 }
    }

    /// Returns whether the next row is drawn.
    pub fn takes_next(&mut self) -> bool {
        self.rows += 1.0;
        let is_drawn = self.next < self.rows;
        if is_drawn {
            self.drawn += 1.0;
            self.next = (self.drawn + self.random.f64()) / self.share;
        }
        is_drawn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_is_exact_and_every_place_has_the_same_chance() {
        let mut times_drawn = [0; 10];
        for seed in 0..1000 {
            let mut draw = Draw::new(20, seed);
            let drawn: Vec<usize> = (0..10).filter(|_| draw.takes_next()).collect();
            assert_eq!(drawn.len(), 2);
            for place in drawn {
                times_drawn[place] += 1;
            }
        }
        assert!(times_drawn.iter().all(|times| (150..250).contains(times)), "{times_drawn:?}");
    }
}
