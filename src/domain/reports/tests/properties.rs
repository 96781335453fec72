//! Whatever happens, in whatever order, everyone is in exactly one group.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;
use crate::{
    domain::{
        db::tables::People,
        records::{Actor, EventBody, Fact, PersonRow, StatusUpdate},
        reports::{audience::Cohort, counters},
        rules::identity,
        types::{
            CampaignId, DAY, Key, Time,
            error_codes::{CAPPED, OPTED_OUT, UNDELIVERABLE},
        },
    },
    wording::reports::ChartSeries,
};

const CAMPAIGNS: [&str; 3] = ["a", "b", "c"];
const PEOPLE: [u64; 5] = [1, 2, 3, 12_025_550_123, 4_915_112_345_678];
const FAILURES: [u32; 6] = [CAPPED, CAPPED, CAPPED, UNDELIVERABLE, OPTED_OUT, 130472];

fn something_happens(world: &mut TestWorld, rng: &mut Rng, known: &mut Vec<(String, u64)>, retains: bool) {
    let campaign = rng.choice(CAMPAIGNS).unwrap();
    let someone = rng.choice(PEOPLE).unwrap();
    let failed = DeliveryStep::Failed(rng.choice(FAILURES).unwrap());
    let step = rng
        .choice([
            DeliveryStep::Sent,
            DeliveryStep::Delivered,
            DeliveryStep::Read,
            failed,
            failed,
            failed,
            failed,
        ])
        .unwrap();
    let fresh = (format!("unregistered.{}", rng.u32(..)), someone);
    let (id, n) = rng.choice(&*known).filter(|_| rng.u8(..8) > 0).cloned().unwrap_or(fresh);
    match rng.u8(..22) {
        0..6 => known.push((world.send(campaign, someone, step), someone)),
        6..9 => {
            world.status(&id, n, step);
            known.push((id, n));
        }
        9 => world.register(&id, campaign, n),
        10..13 => {
            let ours = world.send_again(&id, n, rng.bool());
            world.status(&ours, n, step);
            known.push((ours, n));
        }
        13..16 => world.wait(rng.i64(0..2 * DAY)),
        16 => world.reply(n, if rng.bool() { "STOP" } else { "Hello" }, rng.bool().then_some(&id)),
        17 => world.record(Fact::Dismissed { by: Actor::service(), holds: vec![Key::of(&id)] }),
        18 => order(world, &id, n, rng.bool().then_some(&id), rng.bool().then_some(campaign)),
        19 => {
            let to =
                rng.choice(CAMPAIGNS.iter().filter(|other| **other != campaign).collect::<Vec<_>>()).unwrap();
            let since = rng.bool().then(|| world.now - DAY);
            if rng.bool() {
                world.move_campaign(campaign, to, since);
            } else {
                world.move_campaign_as_format_1(campaign, to, since);
            }
        }
        20 if retains => world.retire(world.now - rng.i64(0..4 * DAY)),
        _ if rng.u8(..4) == 0 => {
            // Two people turn out to be one.
            let status = StatusUpdate::bare(id, step);
            world.hear(vec![phone(n), phone(someone)], EventBody::Status(status));
        }
        _ => world.notify(n, Notification::Preference { stop: rng.bool() }),
    }
}

/// Counts each campaign's people from the people themselves.
fn audiences(world: &TestWorld) -> BTreeMap<CampaignId, u64> {
    let mut audiences = BTreeMap::new();
    for (key, row) in world.db.all::<People>(&()) {
        let PersonRow::Person(person) = row else { continue };
        let person = identity::whole(&world.db, (key, *person));
        let live = person.messages.iter().map(|message| message.campaign);
        for campaign in live.collect::<BTreeSet<_>>().into_iter().filter(|it| !person.counted_in.contains(it))
        {
            *audiences.entry(campaign).or_default() += 1;
        }
        for campaign in &person.counted_in {
            *audiences.entry(*campaign).or_default() += 1;
        }
    }
    audiences
}

#[test]
fn the_groups_and_every_breakdown_add_up_to_the_audience() {
    let mut seen = BTreeSet::new();
    for seed in 0..120 {
        let mut world = TestWorld::new();
        let mut rng = Rng::with_seed(seed);
        let mut known = Vec::new();
        let retains = seed % 2 == 0;
        for _ in 0..rng.usize(10..70) {
            something_happens(&mut world, &mut rng, &mut known, retains);
        }
        assert_eq!(world.check_snapshot_round_trip(), Ok(()), "seed {seed}");
        let mut audiences = audiences(&world);
        for name in counters::campaigns(&world.db) {
            let report =
                Report::from(CampaignAnalysis::read(&world.db, &world.rates, name, world.now, &|_| false));
            let audience = audiences.remove(&name).unwrap_or(0);
            let counts = report.summary.counts;
            assert_eq!(counts.sent, audience, "seed {seed}");
            assert_eq!(groups(&report).iter().map(|group| group.1).sum::<u64>(), audience, "seed {seed}");
            for (title, rows) in report.by.all() {
                let sum = |of: fn(&PeopleCounts) -> u64| rows.iter().map(|row| of(&row.counts)).sum::<u64>();
                let sums = [sum(|it| it.sent), sum(|it| it.reached), sum(|it| it.capped)];
                assert_eq!(sums, [audience, counts.reached, counts.capped], "seed {seed}, by {title}");
            }
            assert!(counts.reached == counts.delivered + counts.recovered && counts.read <= counts.reached);
            let size =
                |cohort: Cohort| cohort.page(&world.db, name, None, world.now).unwrap().rows.len() as u64;
            let cohorts = [Cohort::Capped, Cohort::Recovered, Cohort::Undeliverable].map(size);
            assert!(
                retains || cohorts == [counts.capped, counts.recovered, counts.undeliverable],
                "seed {seed}"
            );
            seen.extend(report.summary.groups.into_iter().map(|group| group.group));
        }
        assert_eq!(audiences, BTreeMap::new(), "seed {seed}");
    }
    assert_eq!(seen.len(), 11, "every group but pacing comes up: {seen:?}");
}

#[test]
fn a_chart_keeps_every_count_within_its_columns() {
    let zone = jiff::tz::TimeZone::get("Asia/Kathmandu").unwrap();
    let mut rng = Rng::with_seed(7);
    for _ in 0..500 {
        let span = 10i64.pow(rng.u32(0..6));
        let columns = rng.usize(2..100);
        let slots: BTreeSet<i64> = (0..5).map(|_| 5_990_000 + rng.i64(0..span)).collect();
        let points =
            slots.into_iter().map(|slot| (Time::from_seconds(slot * counters::SLOT), [2, 1])).collect();
        let series = ChartSeries { step_seconds: counters::SLOT, points, ..ChartSeries::default() };
        let fitted = series.fitted(columns, None, &zone);
        assert!(
            fitted.points.len() <= columns && fitted.totals() == series.totals(),
            "{series:?} in {columns}"
        );
    }
}
