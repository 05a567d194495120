//! Random tables against the documented order of links, carried out one pair at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use idemlink_blocking::Predicate;
use idemlink_records::{Clusters, RecordIx, Registers, Verdict};

use crate::support::Case;

type Pair = [RecordIx; 2];

struct Oracle {
    labels: Vec<RecordIx>,
    /// The pairs of records that may not share a cluster.
    forbidden: Vec<Pair>,
}

impl Oracle {
    fn may_join(&self, a: RecordIx, b: RecordIx) -> bool {
        let clusters = [self.labels[a], self.labels[b]];
        clusters[0] == clusters[1]
            || !self.forbidden.iter().any(|&[x, y]| {
                clusters == [self.labels[x], self.labels[y]]
                    || clusters == [self.labels[y], self.labels[x]]
            })
    }

    /// Whether `record` has a link to a cluster that may not be joined with that of `partner`.
    fn is_tied(&self, record: RecordIx, partner: RecordIx, links: &[Pair]) -> bool {
        links.iter().any(|&[a, b]| {
            a == record && !self.may_join(b, partner) || b == record && !self.may_join(a, partner)
        })
    }

    fn make_equally_strong(&mut self, mut links: Vec<Pair>) {
        links.retain(|&[a, b]| self.labels[a] != self.labels[b] && self.may_join(a, b));
        let mut untied = links.clone();
        untied.retain(|&[a, b]| !self.is_tied(a, b, &links) && !self.is_tied(b, a, &links));
        for [a, b] in untied {
            if self.may_join(a, b) {
                let [kept, dropped] = [a, b].map(|record| self.labels[record]);
                for label in self.labels.iter_mut().filter(|label| **label == dropped) {
                    *label = kept;
                }
            }
        }
    }
}

fn expected_clusters(case: &Case) -> Clusters {
    let entity = case.entity();
    let records = RecordIx::all(case.table.len());
    let mut pairs: Vec<Pair> = Vec::new();
    for a in records.clone() {
        pairs.extend(records.clone().filter(|&b| a < b).map(|b| [a, b]));
    }

    let registers = Registers::new(&case.table, &entity.registers);
    let mut forbidden = pairs.clone();
    forbidden.retain(|&[a, b]| registers.is_own_pair(a, b));
    for rule in &entity.nevers {
        let never = Predicate::new(&rule.condition, &case.values);
        forbidden.extend(pairs.iter().filter(|&&[a, b]| never.holds(a, b)));
    }
    if entity.one_per.is_some() {
        let table = &case.table;
        forbidden.extend(
            pairs
                .iter()
                .filter(|&&[a, b]| table.source_of(a) == table.source_of(b)),
        );
    }
    for apart in &case.decisions {
        forbidden.push([&apart.a, &apart.b].map(|name| case.table.find(name).unwrap()));
    }

    let mut oracle = Oracle {
        labels: records.collect(),
        forbidden,
    };
    for rule in &entity.matches {
        let rule = Predicate::new(&rule.condition, &case.values);
        let mut by_strength: BTreeMap<_, Vec<Pair>> = BTreeMap::new();
        for &[a, b] in pairs.iter().filter(|&&[a, b]| rule.holds(a, b)) {
            by_strength
                .entry(Reverse((
                    rule.strength(a, b),
                    registers.has(a) || registers.has(b),
                )))
                .or_default()
                .push([a, b]);
        }
        for links in by_strength.into_values() {
            oracle.make_equally_strong(links);
        }
    }
    Clusters::from_labels(oracle.labels.into_iter().map(Some))
}

fn random_case(rng: &mut Rng, constraints: &str) -> Case {
    let mut rows = Vec::new();
    for number in 10..rng.usize(14..40) {
        let mut row = format!("{}{number}", rng.char('a'..='h'));
        for (field, variety) in [("name", 6), ("phone", 7), ("email", 5), ("born", 12)] {
            if rng.u8(..3) > 0 {
                row += &format!(" {field}={}", rng.u8(..variety));
            }
        }
        rows.push(row);
    }
    rows.sort();
    let rules = format!(
        "match.phone = 'same(phone)'\nmatch.either = 'same(name) or same(email)'\n{constraints}"
    );
    let mut case = Case::new(&rules, &rows);
    for _ in 0..rng.usize(..4) {
        let a = rng.usize(1..rows.len());
        let b = rng.usize(..a);
        case.decide(Verdict::Apart, &rows[a][..3], &rows[b][..3]);
    }
    case
}

#[test]
fn rebuilding_follows_the_documented_order() {
    for constraints in [
        "",
        "one_per = 'source'",
        "never.birth = 'differ(born)'",
        "never.twins = 'same(born) and differ(name)'",
        "one_per = 'source'\nnever.birth = 'differ(born) and differ(email)'",
        "[sources]\nd.reference = true",
        "never.birth = 'differ(born)'\n[sources]\na.reference = true\nb.reference = true\nh.reference = true",
    ] {
        for seed in 0..25 {
            let case = random_case(&mut Rng::with_seed(seed), constraints);
            let expected = case.show(&expected_clusters(&case));
            assert_eq!(case.clusters(), expected, "seed {seed} with {constraints}");
        }
    }
}
