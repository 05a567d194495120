//! For each record outside the registers, the register's record that it joined, and the runner-up.
//!
//! A record's *candidates* are the registers' records with which it meets a match rule or a review
//! rule, and those that the model kept. The runner-up is the closest candidate outside its cluster,
//! unless an analyst has decided the two apart. Both scores are [closenesses](crate::closeness) of
//! the two records alone, so a record that joined only through others scores low.

use foldhash::{HashMap, HashSet};
use idemlink_blocking::{probability, rounded_score};
use idemlink_records::{Clusters, Counterpart, RecordIx, RegisterMatch, Registers};
use rayon::prelude::*;

use crate::closeness::Scale;
use crate::clusterer::Clusterer;
use crate::decisions::{Apart, DecidedSets};
use crate::forest::DECIDED;
use crate::links::Links;
use crate::proposals::Proposal;

/// A model may tell apart the records that one rule cannot, so it scores up to this many of them.
/// The likely ones are among its own candidates in any case.
const MOST_SCORED_PER_CLASS: usize = 16;

/// Takes in the pairs that the rules and the model find, and keeps each record's runner-up.
pub(crate) struct RegisterMatcher<'a> {
    clusterer: &'a Clusterer<'a>,
    clusters: &'a Clusters,
    scale: Scale<'a>,
    registers: &'a Registers,
    /// The set of each record that a decision names.
    decided_set: HashMap<RecordIx, usize>,
    /// The pairs of those sets that were decided apart, each in both orders.
    aparts: HashSet<[usize; 2]>,
    /// For each record that has one so far, its runner-up. The scores are not rounded yet.
    runners_up: HashMap<RecordIx, Counterpart>,
}

impl<'a> RegisterMatcher<'a> {
    pub fn new(
        clusterer: &'a Clusterer<'a>,
        clusters: &'a Clusters,
        decided: &DecidedSets,
    ) -> Self {
        let mut decided_set = HashMap::default();
        for (number, set) in decided.sets.iter().enumerate() {
            decided_set.extend(set.iter().map(|&record| (record, number)));
        }
        let aparts = decided
            .aparts
            .iter()
            .flat_map(|&Apart { sets: [a, b], .. }| [[a, b], [b, a]]);
        Self {
            clusterer,
            clusters,
            scale: Scale::new(clusterer.input),
            registers: &clusterer.constraints.registers,
            decided_set,
            aparts: aparts.collect(),
            runners_up: HashMap::default(),
        }
    }

    /// Takes the candidates from a rule's links.
    pub fn add_links(&mut self, links: &Links) {
        for edge in &links.edges {
            let [a, b] = edge.classes.map(|class| links.class(class));
            self.add_candidates(a, b);
            if edge.classes[0] != edge.classes[1] {
                self.add_candidates(b, a);
            }
        }
    }

    /// Takes the candidates from a review rule's proposals.
    pub fn add_proposals(&mut self, proposals: &[Proposal]) {
        for proposal in proposals.iter().filter(|proposal| proposal.meets_rule) {
            let [a, b] = proposal.records;
            self.add_candidates(&[a], &[b]);
            self.add_candidates(&[b], &[a]);
        }
    }

    /// Offers a class of a register's rows to a class of other records. They all meet one rule
    /// equally, so without a model the first row that is a candidate stands for the rest.
    fn add_candidates(&mut self, records: &[RecordIx], rows: &[RecordIx]) {
        if self.registers.has(records[0]) || !self.registers.has(rows[0]) {
            return;
        }
        let most_scored = match self.scale.model {
            Some(_) => MOST_SCORED_PER_CLASS,
            None => 1,
        };
        for &record in records {
            let mut room = most_scored;
            for &row in rows {
                if self.may_be_runner_up(record, row) {
                    self.offer(record, row, self.scale.closeness(record, row));
                    room -= 1;
                    if room == 0 {
                        break;
                    }
                }
            }
        }
    }

    /// Takes the model's candidates, however unlikely and whether or not they meet a rule.
    fn add_model_candidates(&mut self) {
        let Some(model) = self.scale.model else {
            return;
        };
        let scope = &self.clusterer.scope;
        for pair in model.candidates() {
            let [a, b] = pair.records;
            let (record, candidate) = match pair.records.map(|end| self.registers.has(end)) {
                [false, true] => (a, b),
                [true, false] => (b, a),
                [false, false] | [true, true] => continue,
            };
            if self.may_be_runner_up(record, candidate)
                && scope.has(a)
                && scope.has(b)
                && self.scale.is_in_block(a, b)
            {
                self.offer(record, candidate, probability(pair.odds));
            }
        }
    }

    /// The sets of two records, if decisions name them both.
    fn decided_sets(&self, a: RecordIx, b: RecordIx) -> Option<[usize; 2]> {
        Some([*self.decided_set.get(&a)?, *self.decided_set.get(&b)?])
    }

    fn may_be_runner_up(&self, record: RecordIx, candidate: RecordIx) -> bool {
        let sets = self.decided_sets(record, candidate);
        self.clusters.of(record) != self.clusters.of(candidate)
            && sets.is_none_or(|sets| !self.aparts.contains(&sets))
    }

    /// Keeps a candidate if it is the record's closest so far. A tie goes to the earlier record.
    fn offer(&mut self, record: RecordIx, candidate: RecordIx, score: f64) {
        let offered = Counterpart {
            record: candidate,
            score,
        };
        let best = self.runners_up.entry(record).or_insert(offered);
        if score > best.score || (score == best.score && candidate < best.record) {
            *best = offered;
        }
    }

    /// The closest of the registers' rows in the record's cluster, which has one of each at most.
    fn matched(&self, record: RecordIx) -> Option<Counterpart> {
        let members = self.clusters.members(self.clusters.of(record)?);
        let segments = self.registers.segments(members);
        let rows = segments
            .filter(|segment| segment.is_register)
            .map(|segment| members[segment.positions.start]);
        let counterparts = rows.map(|member| Counterpart {
            record: member,
            score: match self.decided_sets(record, member) {
                Some([set, other_set]) if set == other_set => DECIDED,
                _ => self.scale.closeness(record, member),
            },
        });
        counterparts.reduce(|best, next| if next.score > best.score { next } else { best })
    }

    /// The match and the runner-up of every record outside the registers, in order.
    pub fn finish(mut self) -> Vec<RegisterMatch> {
        self.add_model_candidates();
        (0..self.clusters.records())
            .into_par_iter()
            .map(RecordIx::new)
            .filter(|&record| !self.registers.has(record))
            .map(|record| RegisterMatch {
                record,
                matched: self.matched(record).map(rounded),
                runner_up: self.runners_up.get(&record).copied().map(rounded),
            })
            .collect()
    }
}

fn rounded(counterpart: Counterpart) -> Counterpart {
    Counterpart {
        score: rounded_score(counterpart.score),
        ..counterpart
    }
}
