//! How well ranking, forecasts and claims do on populations whose true chances are known.
//!
//! `cargo test --lib recovery_benchmark -- --nocapture` prints the figures.

use std::collections::BTreeMap;

use fastrand::Rng;
use strum::VariantArray;

use crate::{
    domain::{
        records::{Arm, BatchStage, Figure, Profile, RetryRoute, Trial},
        reports::{
            earnings::{Earnings, WaitVerdict},
            recovery::{ChanceModel, RetryHistory},
        },
        types::Rates,
    },
    sandbox::populations::{Population, draw_person},
};

const RUNS: u64 = 400;
const EARLIER_RETRIES: usize = 1000;
const COHORT: usize = 1000;

/// Neither the wait nor the hour has any effect in any population.
fn history(population: Population, random: &mut Rng) -> RetryHistory {
    let mut history = RetryHistory::default();
    for _ in 0..EARLIER_RETRIES {
        let profile = draw_person(random);
        let trial = Trial {
            profile,
            wait_hours: Trial::WAITS[random.usize(..4)],
            hour: random.u8(9..21),
            route: RetryRoute::Messages,
        };
        history.add(trial, random.f64() < population.chance(profile), 1);
    }
    history
}

/// Returns the deliveries to be expected of the half of the cohort that ranks highest.
fn deliveries_of_half(population: Population, cohort: &[Profile], rank: impl Fn(Profile) -> f64) -> f64 {
    let mut ranked: Vec<(f64, Profile)> = cohort.iter().map(|person| (rank(*person), *person)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked[..cohort.len() / 2].iter().map(|(_, person)| population.chance(*person)).sum()
}

#[test]
fn best_first_nears_the_best_possible_and_the_forecast_holds() {
    for &population in Population::VARIANTS {
        let (mut soonest_due, mut best_first, mut best_possible) = (0.0, 0.0, 0.0);
        let (mut covered, mut advised) = (0, 0);
        for seed in 0..RUNS {
            let mut random = Rng::with_seed(seed);
            let history = history(population, &mut random);
            let model = ChanceModel::learn(&history);
            let cohort: Vec<Profile> = (0..COHORT).map(|_| draw_person(&mut random)).collect();
            let mut people: BTreeMap<Profile, u64> = BTreeMap::new();
            for person in &cohort {
                *people.entry(*person).or_default() += 1;
            }
            let chances: BTreeMap<Profile, f64> =
                people.keys().map(|person| (*person, model.chance(*person))).collect();
            soonest_due += deliveries_of_half(population, &cohort, |_| 0.0);
            best_first += deliveries_of_half(population, &cohort, |person| chances[&person]);
            best_possible += deliveries_of_half(population, &cohort, |person| population.chance(person));

            let forecast = model.forecast(&people).unwrap();
            let delivered =
                cohort.iter().filter(|person| random.f64() < population.chance(**person)).count() as u64;
            covered += u64::from((forecast.low..=forecast.high).contains(&delivered));
            advised += u64::from(!history.advice().is_empty());
        }
        let [soonest_due, best_first, best_possible] =
            [soonest_due, best_first, best_possible].map(|sum| sum / RUNS as f64);
        let [coverage, false_advice] = [covered, advised].map(|runs| 100.0 * runs as f64 / RUNS as f64);
        println!(
            "{population}: soonest due {soonest_due:.1}, best first {best_first:.1}, best possible {best_possible:.1}; \
             coverage {coverage:.1}%; false advice {false_advice:.1}%"
        );
        assert!(
            best_first >= 0.9 * best_possible && (85.0..=95.0).contains(&coverage) && false_advice <= 5.0,
            "{population}"
        );
    }
}

#[test]
fn with_no_real_effect_a_holdout_or_a_comparison_seldom_claims_one() {
    const MANY_RUNS: u64 = 2000;
    let rates = Rates::new("JPY", None).unwrap();
    let (mut lifts, mut better_waits) = (0, 0);
    for seed in 0..MANY_RUNS {
        let mut random = Rng::with_seed(seed);
        let mut how_many =
            |people: u64, chance: f64| (0..people).filter(|_| random.f64() < chance).count() as u64;
        let mut figures = Vec::new();
        for (arm, people) in [(Arm::Retried, 900), (Arm::HeldOut, 100)] {
            figures.extend([
                (Figure::Assigned(arm), people),
                (Figure::ArmSale(arm, None), how_many(people, 0.04)),
            ]);
        }
        for wait_hours in [Some(24), Some(48)] {
            let delivered = how_many(500, 0.12);
            figures.push((Figure::Retried { wait_hours, stage: BatchStage::Delivered }, delivered));
            figures.push((Figure::Retried { wait_hours, stage: BatchStage::Capped }, 500 - delivered));
        }
        let earnings = Earnings::of(figures.into_iter(), &rates);
        lifts += u64::from(earnings.lift().is_some_and(|lift| lift.is_clear));
        better_waits += u64::from(matches!(earnings.wait_verdict(), Some(WaitVerdict::Better(_))));
    }
    println!("of {MANY_RUNS} runs, {lifts} claimed extra orders, and {better_waits} a better wait");
    assert!(lifts.max(better_waits) * 20 <= MANY_RUNS);
}
