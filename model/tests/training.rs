//! Trains, saves and applies models on generated people, whose duplicates are known.

mod common;

use std::sync::LazyLock;

use common::Dataset;
use idemlink_blocking::{PairModel, probability};
use idemlink_model::{Model, Unreadable};
use idemlink_records::{Clusters, RecordIx};
use idemlink_rules::{Level, Pin};

const PEOPLE: usize = 450;
const TRUE_PAIRS: usize = PEOPLE / 3;
const MODEL_FIELDS: [&str; 5] = ["first", "last", "born", "street", "age"];

static DATA: LazyLock<Dataset> = LazyLock::new(|| Dataset::generate(PEOPLE, "b", &MODEL_FIELDS));
static MODEL: LazyLock<Model> = LazyLock::new(|| train(&DATA));

fn train(data: &Dataset) -> Model {
    Model::train(&data.input(None), Default::default()).unwrap()
}

fn all_pairs(data: &Dataset) -> impl Iterator<Item = [RecordIx; 2]> {
    let records = data.table.len();
    RecordIx::all(records).flat_map(move |a| {
        RecordIx::all(records)
            .skip(a.index() + 1)
            .map(move |b| [a, b])
    })
}

#[test]
fn the_links_at_the_cut_are_mostly_the_true_pairs() {
    // The cut aims at an expected precision of 95%, which a small table may miss by a little.
    let input = DATA.input(None);
    let applied = MODEL.apply(&input, MODEL.prepare(&input).cut()).unwrap();
    let links = applied.candidates();
    let right = links
        .iter()
        .filter(|link| DATA.is_match(link.records))
        .count();
    assert!(
        right * 100 >= 90 * links.len(),
        "{right} of {} are right",
        links.len()
    );
    assert!(right * 100 >= 97 * TRUE_PAIRS, "{right} are found");
}

#[test]
fn training_finds_how_many_pairs_are_matches_and_relatives() {
    let description = MODEL.describe(&DATA.settings, &DATA.fields);
    let pairs = all_pairs(&DATA).count() as f64;
    let mut matches = 0.0;
    let mut relatives = 0.0;
    for relation in &description.relations {
        if relation.is_match {
            matches += relation.share * pairs;
        } else if relation.name == "relatives" {
            relatives += relation.share * pairs;
        }
    }
    assert!((matches / TRUE_PAIRS as f64 - 1.0).abs() < 0.1, "{matches}");
    // Each home has two people, and each second record pairs with the other of them.
    let true_relatives = (PEOPLE / 2 + TRUE_PAIRS) as f64;
    assert!(
        (relatives / true_relatives - 1.0).abs() < 0.2,
        "{relatives}"
    );
}

#[test]
fn training_finds_the_years_between_two_sources() {
    assert!(MODEL.to_json().contains("\"gap\": 5.0"));
}

#[test]
fn any_number_of_threads_trains_the_same_bits() {
    let expected = MODEL.to_json();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        assert_eq!(pool.install(|| train(&DATA)).to_json(), expected);
    }
}

#[test]
fn a_saved_model_loads_unchanged() {
    let loaded = Model::from_json(&MODEL.to_json()).unwrap();
    assert_eq!(loaded, *MODEL);
    assert!(loaded.is_trained_for(&DATA.settings, &DATA.fields));
    let mut other_settings = DATA.settings.clone();
    other_settings.fields.pop();
    assert!(!loaded.is_trained_for(&other_settings, &DATA.fields));
}

#[test]
fn a_newer_or_damaged_model_is_refused() {
    let newer = Model::from_json("{\"version\": 99}");
    assert!(matches!(newer, Err(Unreadable::Newer(99))));
    let json = MODEL.to_json();
    let unknown_key = json.replacen("\"field\": \"", "\"field\": \"no_", 1);
    for damaged in [&json[..json.len() / 2], &unknown_key] {
        assert!(matches!(
            Model::from_json(damaged),
            Err(Unreadable::Damaged(_))
        ));
    }
}

#[test]
fn blocking_gives_each_pair_that_shares_a_pass_once_and_in_order() {
    let applied = MODEL.apply(&DATA.input(None), 0.0).unwrap();
    let found: Vec<_> = applied
        .candidates()
        .iter()
        .map(|pair| pair.records)
        .collect();
    let expected: Vec<_> = all_pairs(&DATA)
        .filter(|&[a, b]| applied.compares(a, b))
        .collect();
    assert_eq!(found, expected);
    assert!(found.len() < all_pairs(&DATA).count() / 5);
    let matches = found.iter().filter(|&&pair| DATA.is_match(pair)).count();
    assert_eq!(matches, TRUE_PAIRS);
}

#[test]
fn blocking_stays_inside_parent_clusters() {
    let parents = Clusters::from_labels(
        RecordIx::all(DATA.table.len()).map(|record| Some(RecordIx(record.0 % 2))),
    );
    let applied = MODEL.apply(&DATA.input(Some(&parents)), 0.0).unwrap();
    assert!(!applied.candidates().is_empty());
    for pair in applied.candidates() {
        assert_eq!(parents.of(pair.records[0]), parents.of(pair.records[1]));
    }
}

#[test]
fn an_oversized_block_is_searched_by_a_window() {
    let data = Dataset::generate(900, "b", &MODEL_FIELDS);
    let records = data.table.len();
    let one_block = std::iter::repeat_n(Some(0), records).collect();
    let pairs = MODEL
        .pairs_sharing(&data.input(None), one_block, 0.0)
        .unwrap();
    // Each record meets the next 50, of which the last records have fewer.
    assert_eq!(pairs.len(), records * 50 - 50 * 51 / 2);
}

#[test]
fn blocking_refuses_to_pass_its_budget() {
    let input = DATA.input(None).within_budget(10);
    assert!(MODEL.apply(&input, 0.5).is_err_and(|over| over.pairs > 10));
}

#[test]
fn the_weights_of_a_pair_add_up_to_its_odds() {
    let applied = MODEL.apply(&DATA.input(None), 0.01).unwrap();
    for pair in applied.candidates() {
        let weighed = applied.weigh(pair.records[0], pair.records[1]);
        let of_fields: f64 = weighed.fields.iter().map(|field| field.weight).sum();
        assert!((weighed.start + of_fields - pair.odds.log2()).abs() < 0.06);
        assert_eq!(weighed.probability, probability(pair.odds));
    }
}

#[test]
fn a_pinned_weight_holds_without_training() {
    let mut settings = DATA.settings.clone();
    settings.pins.push(Pin {
        field: settings.fields[0],
        level: Level::Same,
        weight: 12.0,
    });
    let description = MODEL.describe(&settings, &DATA.fields);
    let same = &description.fields[0].levels[0];
    assert!(same.is_pinned);
    assert_eq!(same.weight, 12.0);
}
