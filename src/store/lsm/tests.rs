//! The store must behave as a plain ordered map does, wherever its rows happen to be.

use std::collections::BTreeMap;

use super::*;

type Model = BTreeMap<Vec<u8>, Vec<u8>>;

fn small_runs(state: StateStore) -> StateStore {
    StateStore { run_bytes: 20_000, ..state }
}

fn key(random: &mut fastrand::Rng) -> Vec<u8> {
    let whole = [b'a' + random.u8(..4), random.u8(..), random.u8(..3)];
    whole[..if random.u8(..20) == 0 { 1 } else { 3 }].to_vec()
}

/// Scattered writes and removals, and sometimes a long stretch removed as from a queue.
fn change(random: &mut fastrand::Rng, model: &mut Model) -> Changes {
    let mut changes = Changes::new();
    for _ in 0..random.usize(..60) {
        let value = (random.u8(..5) > 0).then(|| (0..random.usize(..200)).map(|_| random.u8(..)).collect());
        changes.insert(key(random), value);
    }
    if random.u8(..6) == 0 {
        changes
            .extend(model.range(vec![b'a' + random.u8(..4)]..).take(80).map(|(key, _)| (key.clone(), None)));
    }
    for (key, value) in changes.clone() {
        _ = match value {
            Some(value) => model.insert(key, value),
            None => model.remove(&key),
        };
    }
    changes
}

fn assert_reads_agree(state: &StateStore, model: &Model, random: &mut fastrand::Rng) {
    for _ in 0..20 {
        let key = key(random);
        assert_eq!(state.get(&key).as_ref(), model.get(&key));
    }
    let tag = b'a' + random.u8(..4);
    let mut ends = [key(random), key(random)];
    ends.sort();
    for [from, to] in [ends, [vec![tag], vec![tag + 1]]] {
        for backwards in [false, true] {
            let mut found = Vec::new();
            let most = random.usize(1..100);
            state.scan(&from, &to, backwards, &mut |key, value| {
                found.push((key.to_vec(), value.to_vec()));
                found.len() < most
            });
            let mut expected: Vec<_> =
                model.range(from.clone()..to.clone()).map(|(k, v)| (k.clone(), v.clone())).collect();
            if backwards {
                expected.reverse();
            }
            expected.truncate(most);
            assert_eq!(found, expected);
        }
    }
}

fn everything(state: &impl StateRows) -> (Model, u64) {
    let mut rows = Model::new();
    let applied = state.each_row(|key, value| {
        rows.insert(key.to_vec(), value.to_vec());
        Ok::<_, StateError>(())
    });
    let applied = applied.unwrap();
    (rows, applied)
}

#[test]
fn reads_agree_with_a_map_through_saves_merges_and_unclean_stops() {
    let dir = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut state = small_runs(StateStore::create(dir.path(), 1).unwrap());
    // The rows as of each record.
    let mut history = vec![Model::new()];
    for _ in 0..6 {
        for _ in 0..80 {
            let mut model = history.last().unwrap().clone();
            while random.u8(..4) == 0 {
                state.commit(&change(&mut random, &mut model), None).unwrap();
            }
            state.commit(&change(&mut random, &mut model), Some(history.len() as u64)).unwrap();
            assert_reads_agree(&state, &model, &mut random);
            history.push(model);
        }
        drop(state);
        let (reopened, applied) = StateStore::open(dir.path(), 1).unwrap();
        assert!(applied as usize + 40 > history.len(), "saving keeps up");
        history.truncate(applied as usize + 1);
        state = small_runs(reopened);
        assert_eq!(everything(&state), (history.last().unwrap().clone(), applied));
    }
}

#[test]
fn a_record_that_was_cut_short_leaves_nothing_behind() {
    let dir = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let state = small_runs(StateStore::create(dir.path(), 1).unwrap());
    let mut model = Model::new();
    state.commit(&change(&mut random, &mut model), Some(1)).unwrap();
    state.flush().unwrap();
    let before = model.clone();
    for _ in 0..50 {
        state.commit(&change(&mut random, &mut model), None).unwrap();
    }
    assert!(state.layers.read().stack.runs.len() > 2);
    drop(state);
    assert_eq!(everything(&StateStore::open(dir.path(), 1).unwrap().0), (before, 1));
}

#[test]
fn rewriting_the_same_rows_takes_bounded_room() {
    let dir = tempfile::tempdir().unwrap();
    let state = StateStore::create(dir.path(), 1).unwrap();
    for record in 1..=30 {
        state.commit(&Changes::from([(b"row".to_vec(), Some(vec![record]))]), Some(record.into())).unwrap();
        state.flush().unwrap();
    }
    let began = std::time::Instant::now();
    state.wait_until(|| run::stored_ids(&state.blocks).len() <= 2 || began.elapsed().as_secs() > 60).unwrap();
    assert!(run::stored_ids(&state.blocks).len() <= 2);
    assert_eq!(state.get(b"row"), Some(vec![30]));
}

#[test]
fn a_block_that_goes_missing_is_noticed_by_the_next_whole_pass() {
    let dir = tempfile::tempdir().unwrap();
    let state = StateStore::create(dir.path(), 1).unwrap();
    state.commit(&(0..=255).map(|n| (vec![b'a', n], Some(vec![n; 100]))).collect(), Some(1)).unwrap();
    state.flush().unwrap();
    state.blocks.sled.pop_max().unwrap();
    assert!(matches!(state.each_row(|_, _| Ok(())), Err(StateError::Damaged(_))));
    drop(state);
    assert!(matches!(StateStore::open(dir.path(), 1), Err(StateError::Damaged(_))));
}

#[test]
fn a_state_that_another_build_wrote_is_not_opened() {
    let dir = tempfile::tempdir().unwrap();
    let state = StateStore::create(dir.path(), 1).unwrap();
    Manifest { build: Some("another".into()), applied: 9, runs: Vec::new() }.write(&state.blocks).unwrap();
    state.blocks.sled.flush().unwrap();
    drop(state);
    let opened = StateStore::open(dir.path(), 1);
    assert!(matches!(opened, Err(StateError::OtherBuild { applied: 9, is_format_1: false })));
}

#[test]
fn a_spoilt_or_missing_file_of_blocks_is_noticed_at_the_start() {
    let spoil = |path: &Path| {
        fs::write(path, fs::read(path).unwrap().iter().map(|byte| byte ^ 1).collect::<Vec<_>>())
    };
    for damage in [spoil, |path: &Path| fs::remove_file(path), |path: &Path| fs::write(path, "")] {
        let dir = tempfile::tempdir().unwrap();
        let state = StateStore::create(dir.path(), 1).unwrap();
        state.commit(&Changes::from([(b"row".to_vec(), Some(vec![1]))]), Some(1)).unwrap();
        state.flush().unwrap();
        let file = state.blocks.run_file(1);
        drop(state);
        damage(&file).unwrap();
        assert!(matches!(StateStore::open(dir.path(), 1), Err(StateError::Damaged(_))));
    }
}

#[test]
fn a_state_of_format_1_is_read_from_the_blocks_in_sled() {
    let dir = tempfile::tempdir().unwrap();
    let store = BlockStore::open(dir.path(), 1).unwrap();
    let mut rows = Vec::new();
    block::push(&mut rows, b"a", Some(b"kept"));
    block::push(&mut rows, b"b", None);
    let (place, packed) = (b"\x01\0\0\0\0\0\0\0\x07b", zstd::bulk::compress(&rows, 1).unwrap());
    let mut blocks = crate::store::digest::Digest::default();
    blocks.add(place, &packed);
    store.sled.insert(place, packed).unwrap();
    let manifest = serde_json::json!({ "applied": 3, "runs": [{ "id": 7, "rows": 2, "blocks": blocks }] });
    store.sled.insert([0], manifest.to_string().as_bytes()).unwrap();
    store.sled.flush().unwrap();
    drop(store);
    let state = Format1State::open(dir.path(), 1).unwrap();
    assert_eq!(everything(&state), (Model::from([(b"a".to_vec(), b"kept".to_vec())]), 3));
}
