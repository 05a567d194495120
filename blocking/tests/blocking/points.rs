//! `km_apart` against the haversine formula on every pair.

use std::sync::Mutex;

use fastrand::Rng;
use idemlink_blocking::Search;
use idemlink_records::{RecordIx, Registers};

use crate::generate;
use crate::support::{Case, Pairs, pairs_where};

fn haversine_km(one: &str, other: &str) -> f64 {
    let [(lat_a, lon_a), (lat_b, lon_b)] = [one, other].map(|text| {
        let radians = |degrees: &str| degrees.parse::<f64>().unwrap().to_radians();
        let (lat, lon) = text.split_once(", ").unwrap();
        (radians(lat), radians(lon))
    });
    let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
    let share = haversine(lat_a - lat_b) + lat_a.cos() * lat_b.cos() * haversine(lon_a - lon_b);
    2.0 * 6371.0088 * share.sqrt().min(1.0).asin()
}

fn near_pairs(cells: &[String], km: f64) -> Pairs {
    let points = |row: usize| cells[row].split('|').filter(|text| !text.is_empty());
    pairs_where(cells.len(), |a, b| {
        points(a).any(|one| points(b).any(|other| haversine_km(one, other) <= km))
    })
}

/// For each row, the lowest row that the pairs connect it with.
fn components(rows: usize, pairs: &Pairs) -> Vec<usize> {
    let mut labels = Vec::from_iter(0..rows);
    for &(a, b) in pairs {
        let (low, high) = (labels[a].min(labels[b]), labels[a].max(labels[b]));
        if low != high {
            for label in labels.iter_mut().filter(|label| **label == high) {
                *label = low;
            }
        }
    }
    labels
}

/// The pairs that [`Search::connect`] reports, with no comparisons to spend.
fn connecting_pairs(case: &Case) -> Pairs {
    let search = Search {
        values: &case.values,
        records: &Vec::from_iter(RecordIx::all(case.rows)),
        scope: None,
        registers: Registers::NONE,
        max_pairs: 0,
    };
    let pairs = Mutex::new(Pairs::new());
    let add_group = |records: &[RecordIx], _: Option<&[RecordIx]>| {
        let within = pairs_where(records.len(), |_, _| true).into_iter();
        let rows = within.map(|(a, b)| (records[a].index(), records[b].index()));
        pairs.lock().unwrap().extend(rows);
    };
    search
        .connect(&case.plan(), |link| link.for_each_group(add_group))
        .unwrap();
    pairs.into_inner().unwrap()
}

#[test]
fn the_grid_loses_no_pair_and_the_tree_no_connection() {
    for (seed, km) in (0..).zip([0.0, 0.05, 0.2, 0.4, 0.7, 1.0, 2.0, 6.0, 9_000.0, 30_000.0]) {
        let cells = generate::points(&mut Rng::with_seed(seed), 500);
        let expected = near_pairs(&cells, km);
        let case = Case::new(&format!("km_apart(point) <= {km}"), &[("point", cells)]);
        let (found, compared) = case.search(None, u64::MAX).unwrap();
        assert!(!expected.is_empty() && found == expected, "{km}");
        assert!(km > 2.0 || compared < 30_000, "{km} compared {compared}");

        let connecting = connecting_pairs(&case);
        assert!(connecting.is_subset(&expected), "{km}");
        assert_eq!(components(500, &connecting), components(500, &expected));
    }
}
