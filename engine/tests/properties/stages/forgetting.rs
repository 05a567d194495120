//! A record is erased from the state as it is from a store.

use std::collections::BTreeSet;

use idemlink::{InputKind, Linker, Result};
use idemlink_distributed::RunRequest;

use super::cluster::{Cluster, Tables};
use super::{batches, decision};
use crate::Row;

fn linker(mode: &str) -> Linker {
    Linker::new(&format!(
        "sources = {{ s = {{ id = 'id', mode = '{mode}' }}, calls.attach.thing = 'thing' }}
         fields = {{ phone = 'exact', name = 'exact' }}
         entities.thing.match.phone = 'same(phone)'
         exports.list.where = 'count(calls) = 0'"
    ))
    .unwrap()
}

/// Each person is an id, a name and a phone. Each call is the ID that was called.
fn night(
    cluster: &mut Cluster,
    linker: &Linker,
    (people, calls): (&[[&str; 3]], &[&str]),
    request: RunRequest,
) -> Result<Tables> {
    let person = |[id, name, phone]: &[&str; 3]| -> Row {
        let values = vec![("name", name.to_string()), ("phone", phone.to_string())];
        ("s".into(), id.to_string(), values)
    };
    let call = |id: &&str| -> Row {
        (
            "calls".into(),
            String::new(),
            vec![("thing", id.to_string())],
        )
    };
    let people = batches(
        &["s"],
        &["id", "name", "phone"],
        &Vec::from_iter(people.iter().map(person)),
    );
    let calls = batches(
        &["calls"],
        &["thing"],
        &Vec::from_iter(calls.iter().map(call)),
    );
    let request = RunRequest {
        records_per_shard: 1,
        ..request
    };
    Ok(cluster.night(linker, &[people, calls].concat(), request)?.0)
}

fn forgetting(name: &str) -> RunRequest<'static> {
    RunRequest {
        forget: vec![name.to_owned()],
        ..RunRequest::default()
    }
}

fn ids(tables: &Tables, name: &str) -> BTreeSet<String> {
    let column = tables[name][0]
        .iter()
        .position(|heading| heading == "thing_id")
        .unwrap();
    tables[name][1..]
        .iter()
        .map(|row| row[column].clone())
        .collect()
}

fn assert_no_trace(cluster: &Cluster, tables: &Tables, words: &[&str]) {
    let state = Vec::from_iter(cluster.state.iter().map(|row| &row.cells));
    let all = format!("{state:?} {:?} {tables:?}", cluster.memory).to_lowercase();
    for word in words {
        assert!(!all.contains(&word.to_lowercase()), "{word} in {all}");
    }
}

const ANN: [&str; 3] = ["ann", "Varga", "p-one"];
const BOB: [&str; 3] = ["bob", "Zyxwell", "p-one"];
const CY: [&str; 3] = ["cyril", "Ito", "p-two"];

#[test]
fn a_forgotten_record_leaves_no_trace_and_is_skipped_when_it_comes_again() {
    for mode in ["snapshot", "upsert"] {
        let (linker, mut cluster) = (linker(mode), Cluster::default());
        let mut apart = decision(
            &linker,
            ["s:bob".into(), "s:cyril".into()],
            idemlink::Verdict::Apart,
        );
        apart.note = Some("Zyxwell is no Ito".into());
        let decided = RunRequest {
            decisions: vec![apart],
            ..RunRequest::default()
        };
        let everyone = [ANN, BOB, CY];
        let first = night(&mut cluster, &linker, (&everyone, &[]), decided).unwrap();
        let called = (&everyone[..], &["T0000001"][..]);
        night(&mut cluster, &linker, called, RunRequest::default()).unwrap();

        for request in [
            forgetting("s:bob"),
            RunRequest::default(),
            forgetting("s:bob"),
        ] {
            let tables = night(&mut cluster, &linker, called, request).unwrap();
            assert_no_trace(&cluster, &tables, &["bob", "Zyxwell"]);
            assert_eq!(tables["contributing"].len(), 1 + 2);
            assert_eq!(ids(&tables, "thing"), ids(&first, "thing"));
            assert_eq!(
                ids(&tables, "list"),
                BTreeSet::from(["T0000002".to_owned()])
            );
        }
    }
}

#[test]
fn an_earlier_self_under_another_id_is_erased_too() {
    let (linker, mut cluster) = (linker("snapshot"), Cluster::default());
    let earlier = ["closed-case", "Zyxwell", "p-three"];
    let reopened = ["reopened-case", "Zyxwell", "p-three"];
    for people in [&[ANN, CY, earlier][..], &[ANN, CY], &[ANN, CY, reopened]] {
        night(&mut cluster, &linker, (people, &[]), RunRequest::default()).unwrap();
    }
    let people = [ANN, CY, reopened];
    let tables = night(
        &mut cluster,
        &linker,
        (&people, &[]),
        forgetting("s:reopened-case"),
    )
    .unwrap();
    assert_no_trace(&cluster, &tables, &["-case", "Zyxwell", "p-three"]);
}

#[test]
fn a_mistyped_name_and_a_first_run_are_refused() {
    let (linker, mut cluster) = (linker("snapshot"), Cluster::default());
    let sources = (&[ANN][..], &[][..]);
    for expected in [InputKind::NeedsRun, InputKind::UnknownName] {
        let refused = night(&mut cluster, &linker, sources, forgetting("s:anne"));
        assert!(matches!(refused, Err(idemlink::Error::Input(cause)) if cause.kind() == expected));
        night(&mut cluster, &linker, sources, RunRequest::default()).unwrap();
    }
}
