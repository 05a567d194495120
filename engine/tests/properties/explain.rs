//! `explain` agrees with the run on the clusters, and with the oracle on the rules, for any pair.

use idemlink::inspect::{Cause, EntityExplanation};
use idemlink::{Job, Proposal, RunOptions, Verdict};
use proptest::prelude::*;

use crate::clusters::constrained;
use crate::oracle::Case;
use crate::{records, seeded};

/// Runs, decides and runs again, through a store. It also labels each record with the first of its cluster.
/// A stored decision brings whole clusters along, which the oracle's do not.
fn job(case: &Case, folder: &std::path::Path) -> (Job, Vec<usize>) {
    std::fs::write(folder.join("rules.toml"), case.rules()).unwrap();
    std::fs::write(folder.join("none.csv"), "a,b\n").unwrap();
    let job = Job::open(folder.join("rules.toml")).unwrap();
    let run = || {
        job.run(RunOptions {
            records: records(&case.rows()),
            force: true,
            ..RunOptions::default()
        })
        .unwrap()
    };
    run();
    let propose = |(a, b, same): (usize, usize, bool)| Proposal {
        verdict: if same { Verdict::Same } else { Verdict::Apart },
        entity: "thing".into(),
        records: [a, b].map(|at| case.name(at).to_string()),
        note: None,
        place: None,
    };
    job.decide(
        &case.standing().into_iter().map(propose).collect::<Vec<_>>(),
        "test",
    )
    .unwrap();
    let outcome = run();
    let rows = case.rows();
    let ids = Vec::from_iter(
        rows.iter()
            .map(|(source, id, _)| outcome.id("thing", source, id)),
    );
    let labels = ids
        .iter()
        .map(|id| ids.iter().position(|other| other == id).unwrap());
    (job, labels.collect())
}

fn check(case: &Case, labels: &[usize], [a, b]: [usize; 2], found: &EntityExplanation) {
    let position = |name: &String| name[2..].parse::<usize>().unwrap();
    let (x, y) = (&case.records[a], &case.records[b]);
    assert_eq!(found.together, labels[a] == labels[b]);
    for outcome in found.rules.iter().filter(|outcome| outcome.kind != "block") {
        let rules = if outcome.kind == "match" {
            &case.matches
        } else {
            &case.nevers
        };
        assert_eq!(
            outcome.holds,
            rules[outcome.name[1..].parse::<usize>().unwrap()].holds(x, y)
        );
    }
    if found.together {
        let end = found.chain.iter().fold(a, |at, link| {
            let next = position(&link.b);
            assert!(position(&link.a) == at && labels[next] == labels[a]);
            match link.by.strip_prefix('m') {
                Some(rule) => {
                    assert!(case.links(&case.matches[rule.parse::<usize>().unwrap()], at, next))
                }
                None => assert!([at, next].iter().all(|&record| {
                    case.standing()
                        .iter()
                        .any(|&(a, b, same)| same && (a == record || b == record))
                })),
            }
            next
        });
        return assert_eq!((found.cause, end), (Cause::Linked, b));
    }
    let members =
        |record: usize| (0..labels.len()).filter(move |&other| labels[other] == labels[record]);
    let any =
        |test: &dyn Fn(usize, usize) -> bool| members(a).any(|x| members(b).any(|y| test(x, y)));
    let is_decided = any(&|x, y| {
        case.standing()
            .iter()
            .any(|&pair| pair == (x, y, false) || pair == (y, x, false))
    });
    let is_linked = any(&|x, y| case.matches.iter().any(|rule| case.links(rule, x, y)));
    let expected = match () {
        _ if is_decided => Cause::Decision,
        _ if case.are_in_one_register(a, b) => Cause::Register,
        _ if is_linked && any(&|x, y| case.are_in_one_register(x, y)) => Cause::Register,
        _ if is_linked
            && any(&|x, y| {
                case.nevers
                    .iter()
                    .any(|rule| rule.holds(&case.records[x], &case.records[y]))
            }) =>
        {
            Cause::Never
        }
        _ if is_linked && any(&|x, y| case.clash(x, y, &[])) => Cause::OnePer,
        _ if is_linked => Cause::Tie,
        _ if any(&|x, y| {
            !case.are_in_one_register(x, y)
                && case
                    .matches
                    .iter()
                    .any(|rule| rule.holds(&case.records[x], &case.records[y]))
        }) =>
        {
            Cause::Block
        }
        _ => Cause::NoRule,
    };
    assert_eq!(found.cause, expected, "{}", found.why);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn explain_agrees_with_the_run(case in constrained()) {
        let folder = tempfile::tempdir().unwrap();
        let (job, labels) = job(&case, folder.path());
        job.inspect(|inspector| {
            for (a, b) in (0..labels.len()).flat_map(|a| (0..a).map(move |b| if (a + b) % 2 == 0 { (a, b) } else { (b, a) })) {
                let explanation = inspector.explain(&case.name(a).to_string(), &case.name(b).to_string(), None)?;
                check(&case, &labels, [a, b], &explanation.entities[0]);
            }
            Ok(())
        }).unwrap();
    }
}
