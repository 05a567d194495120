//! The manual's account of clustering, followed to the letter on every pair.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use idemlink::{Decision, Linker, Prior, RecordName, Verdict};

use crate::Row;
use crate::conditions::{Condition, FIELDS, Record, share};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OnePer {
    Nothing,
    Source,
    FieldC,
}

pub const SOURCES: [&str; 3] = ["p", "q", "r"];

#[derive(Debug, Clone)]
pub struct Case {
    pub records: Vec<Record>,
    pub matches: Vec<Condition>,
    pub nevers: Vec<Condition>,
    pub block: Option<Condition>,
    pub one_per: OnePer,
    /// Whether each of the sources is a register.
    pub registers: [bool; 3],
    /// Pairs of positions, and whether each is decided the same or apart.
    pub decisions: Vec<(usize, usize, bool)>,
}

impl Case {
    /// Names sort as positions do.
    pub fn name(&self, at: usize) -> RecordName {
        RecordName::new(SOURCES[3 * at / self.records.len()], &format!("{at:03}"))
    }

    pub fn rows(&self) -> Vec<Row> {
        self.records
            .iter()
            .enumerate()
            .map(|(at, record)| (self.name(at).source, self.name(at).id, record.values()))
            .collect()
    }

    pub fn linker(&self) -> Linker {
        Linker::new(&self.rules()).unwrap()
    }

    pub fn is_in_register(&self, at: usize) -> bool {
        self.registers[3 * at / self.records.len()]
    }

    pub fn are_in_one_register(&self, a: usize, b: usize) -> bool {
        a != b && self.is_in_register(a) && self.name(a).source == self.name(b).source
    }

    /// The rule file. It lists the sources only if one is a register. A job reads `none.csv` for a
    /// source of which no record is handed over.
    pub fn rules(&self) -> String {
        let mut lines = Vec::new();
        if self.registers.contains(&true) {
            for (name, is_register) in SOURCES.iter().zip(self.registers) {
                lines.push(format!(
                    "sources.{name} = {{ path = 'none.csv', id = 'a', reference = {is_register} }}"
                ));
            }
        }
        lines.push(self.fields_and_entity());
        lines.join("\n")
    }

    pub fn fields_and_entity(&self) -> String {
        let mut lines = vec![FIELDS.to_owned(), "[entities.thing]".to_owned()];
        lines.extend(
            self.matches
                .iter()
                .enumerate()
                .map(|(at, rule)| format!("match.m{at} = '{rule:?}'")),
        );
        lines.extend(
            self.nevers
                .iter()
                .enumerate()
                .map(|(at, rule)| format!("never.n{at} = '{rule:?}'")),
        );
        lines.extend(
            self.block
                .iter()
                .map(|block| format!("block = ['{block:?}']")),
        );
        lines.extend((self.one_per == OnePer::Source).then(|| "one_per = 'source'".to_owned()));
        lines.extend((self.one_per == OnePer::FieldC).then(|| "one_per = 'c'".to_owned()));
        lines.join("\n")
    }

    /// The decisions that contradict neither the ones before them nor a register.
    pub fn standing(&self) -> Vec<(usize, usize, bool)> {
        let mut standing: Vec<(usize, usize, bool)> = Vec::new();
        for &(a, b, same) in &self.decisions {
            standing.push((a % self.records.len(), b % self.records.len(), same));
            let mut labels: Vec<usize> = (0..self.records.len()).collect();
            standing
                .iter()
                .filter(|decision| decision.2)
                .for_each(|&(a, b, _)| join(&mut labels, a, b));
            let joins_rows = (0..labels.len())
                .any(|a| (0..a).any(|b| labels[a] == labels[b] && self.are_in_one_register(a, b)));
            if joins_rows
                || standing
                    .iter()
                    .any(|&(a, b, same)| a == b || (!same && labels[a] == labels[b]))
            {
                standing.pop();
            }
        }
        standing
    }

    pub fn prior(&self) -> Prior {
        let mut prior = Prior::default();
        for (a, b, same) in self.standing() {
            let verdict = if same { Verdict::Same } else { Verdict::Apart };
            let (author, time) = (String::new(), String::new());
            prior.decide(Decision {
                verdict,
                entity: "thing".into(),
                circumstances: Default::default(),
                seen: Default::default(),
                a: self.name(a),
                b: self.name(b),
                author,
                time,
                note: None,
            });
        }
        prior
    }

    pub fn links(&self, rule: &Condition, a: usize, b: usize) -> bool {
        let (x, y) = (&self.records[a], &self.records[b]);
        a != b
            && !self.are_in_one_register(a, b)
            && rule.holds(x, y)
            && self.block.iter().all(|block| block.holds(x, y))
    }

    /// For each record, the first of those that "same" decisions join it with.
    pub fn decided_labels(&self) -> Vec<usize> {
        let mut labels: Vec<usize> = (0..self.records.len()).collect();
        for (a, b, is_same) in self.standing() {
            if is_same {
                join(&mut labels, a, b);
            }
        }
        labels
    }

    /// Each record's cluster, as its first record, and its rule column.
    pub fn expected(&self) -> Vec<(usize, String)> {
        let (count, standing) = (self.records.len(), self.standing());
        let pairs = || (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
        let clashing: Vec<(usize, usize)> = pairs()
            .filter(|&(a, b)| self.clash(a, b, &standing))
            .collect();
        let conflict = |labels: &[usize], a: usize, b: usize| {
            let ends = [labels[a], labels[b]];
            ends[0] != ends[1]
                && clashing
                    .iter()
                    .any(|&(x, y)| [labels[x], labels[y]] == ends || [labels[y], labels[x]] == ends)
        };
        let mut labels = self.decided_labels();
        for rule in &self.matches {
            let mut levels: BTreeMap<_, Vec<(usize, usize)>> = BTreeMap::new();
            for (a, b) in pairs().filter(|&(a, b)| self.links(rule, a, b)) {
                let strength = rule.strength(&self.records[a], &self.records[b], true);
                let leads_to_register = self.is_in_register(a) || self.is_in_register(b);
                levels
                    .entry(Reverse((strength, leads_to_register)))
                    .or_default()
                    .push((a, b));
            }
            for mut open in levels.into_values() {
                open.retain(|&(a, b)| labels[a] != labels[b] && !conflict(&labels, a, b));
                let is_tied = |record: usize, target: usize| {
                    let mut others = open
                        .iter()
                        .filter(|&&(a, b)| a == record || b == record)
                        .map(|&(a, b)| a + b - record);
                    !clashing.is_empty() && others.any(|other| conflict(&labels, target, other))
                };
                let made: Vec<_> = open
                    .iter()
                    .copied()
                    .filter(|&(a, b)| !is_tied(a, b) && !is_tied(b, a))
                    .collect();
                for (a, b) in made {
                    if !conflict(&labels, a, b) {
                        join(&mut labels, a, b);
                    }
                }
            }
        }
        let reason = |a: usize| {
            let mates = || (0..count).filter(|&b| b != a && labels[b] == labels[a]);
            match self
                .matches
                .iter()
                .position(|rule| mates().any(|b| self.links(rule, a, b)))
            {
                Some(rule) => format!("m{rule}"),
                None => String::from(if mates().next().is_some() {
                    "decision"
                } else {
                    ""
                }),
            }
        };
        (0..count).map(|at| (labels[at], reason(at))).collect()
    }

    pub fn clash(&self, a: usize, b: usize, standing: &[(usize, usize, bool)]) -> bool {
        let (x, y) = (&self.records[a], &self.records[b]);
        self.nevers.iter().any(|never| never.holds(x, y))
            || self.are_in_one_register(a, b)
            || (self.one_per == OnePer::Source && self.name(a).source == self.name(b).source)
            || (self.one_per == OnePer::FieldC && share(&x.0[2], &y.0[2]))
            || standing.contains(&(a, b, false))
            || standing.contains(&(b, a, false))
    }
}

pub fn join(labels: &mut [usize], a: usize, b: usize) {
    let (low, high) = (labels[a].min(labels[b]), labels[a].max(labels[b]));
    labels
        .iter_mut()
        .filter(|label| **label == high)
        .for_each(|label| *label = low);
}
