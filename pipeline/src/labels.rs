//! Which pairs an analyst should label next, to train a model.
//!
//! A label is also a decision, which joins or parts whole clusters. So there is one question for
//! each two clusters that may be one thing, and one for each join inside a cluster. The model then
//! chooses among them.

use std::collections::BTreeMap;

use idemlink_blocking::{PairModel, ScoredPair, probability};
use idemlink_matcher::StandingDecisions;
use idemlink_model::{LEAST_CORRECTABLE, Question};
use idemlink_records::{ClusterIx, Clusters, RecordIx, Registers, UnionFind};
use rayon::prelude::*;

use crate::budgets;
use crate::error::{Error, InputKind, Result};
use crate::link::Linked;
use crate::models::labelled_pairs;
use crate::run::Run;

/// Chooses up to `size` pairs of the entity at this position, the most useful first. The decisions
/// so far imply the answer to none of them.
pub fn pairs_to_label(
    run: &Run,
    linked: &Linked,
    entity: usize,
    size: usize,
) -> Result<Vec<[RecordIx; 2]>> {
    let clusters = &linked.clusterings[entity].clusters;
    let model = linked.evidence[entity].model.as_ref();
    let entity = &run.rules.entities[entity];
    let parents = entity
        .within
        .map(|parent| &linked.clusterings[parent].clusters);
    let input = run
        .prepared
        .model_input(entity, parents, run.guards.max_pairs);
    let Some((model, input)) = model.zip(input) else {
        let message = format!(
            "no rule of `{}` reads `probability`, so it has no model to train. \
             Add one such as: match.likely = \"probability >= cut\"",
            entity.name
        );
        return Err(Error::input(InputKind::Usage, message));
    };
    let eligible = run.prepared.records_meeting(entity.filter.as_ref())?;
    let input = input.restricted_to(eligible.as_deref());
    let applied = model
        .apply(&input, LEAST_CORRECTABLE)
        .map_err(|over| budgets::model_too_costly(&run.guards, &entity.name, over))?;

    let decisions = StandingDecisions::of(&entity.name, run.decisions);
    let decided = labelled_pairs(run.table, &decisions);
    let registers = Registers::new(run.table, &entity.registers);
    let asker = Asker::new(&applied, clusters, &decided, &registers);
    let mut questions = asker.between_clusters();
    questions.extend(asker.inside_clusters());
    let labelled = Vec::from_iter(decided.iter().map(|&(records, _)| records));
    Ok(applied.choose_questions(&input, &questions, &labelled, size))
}

/// Finds the questions that one entity's clusters raise.
struct Asker<'a> {
    model: &'a dyn PairModel,
    clusters: &'a Clusters,
    decided: &'a [([RecordIx; 2], bool)],
    registers: &'a Registers,
    /// For each record, the sum of its probabilities with the others of its cluster.
    centrality: Vec<f64>,
}

impl<'a> Asker<'a> {
    fn new(
        model: &'a dyn PairModel,
        clusters: &'a Clusters,
        decided: &'a [([RecordIx; 2], bool)],
        registers: &'a Registers,
    ) -> Self {
        let mut asker = Self {
            model,
            clusters,
            decided,
            registers,
            centrality: vec![0.0; clusters.records()],
        };
        for pair in model.candidates() {
            if asker.is_inside(pair.records) {
                for record in pair.records {
                    asker.centrality[record] += probability(pair.odds);
                }
            }
        }
        asker
    }

    /// The clusters of two records, the lower first, if both are in one.
    fn ends(&self, [a, b]: [RecordIx; 2]) -> Option<[ClusterIx; 2]> {
        let a = self.clusters.of(a)?;
        let b = self.clusters.of(b)?;
        Some([a.min(b), a.max(b)])
    }

    fn is_inside(&self, records: [RecordIx; 2]) -> bool {
        self.ends(records).is_some_and(|[a, b]| a == b)
    }

    /// The record that is surest to be what most of these are. A record at the edge of a cluster
    /// may be there by mistake, and its label would then mislead about the others. A register's
    /// row is surer than any.
    fn most_typical(&self, records: &[RecordIx]) -> RecordIx {
        let rows = records.iter().find(|&&record| self.registers.has(record));
        let by_centrality =
            |&&a: &&RecordIx, &&b: &&RecordIx| self.centrality[a].total_cmp(&self.centrality[b]);
        *rows
            .or(records.iter().max_by(by_centrality))
            .expect("a cluster has a record")
    }

    /// Asks whether two sorted groups are one thing. `are_joined` is what the clusters say.
    fn question(&self, groups: [&[RecordIx]; 2], are_joined: bool) -> Question {
        let [a, b] = groups.map(|records| self.most_typical(records));
        let of_match = probability(self.model.odds(groups[0], groups[1]));
        Question {
            records: [a.min(b), a.max(b)],
            error_probability: if are_joined { 1.0 - of_match } else { of_match },
            pairs: groups[0].len() as f64 * groups[1].len() as f64,
        }
    }

    /// A question for each two clusters with a candidate pair and no decision between them.
    fn between_clusters(&self) -> Vec<Question> {
        let candidates = self.model.candidates().iter();
        let mut neighbours: Vec<([ClusterIx; 2], ScoredPair)> = candidates
            .filter_map(|&pair| Some((self.ends(pair.records)?, pair)))
            .filter(|([a, b], _)| a != b)
            .collect();
        neighbours.par_sort_by(|x, y| x.0.cmp(&y.0).then(y.1.odds.total_cmp(&x.1.odds)));
        neighbours.dedup_by_key(|&mut (ends, _)| ends);
        let mut settled: Vec<_> = self
            .decided
            .iter()
            .filter_map(|&(records, _)| self.ends(records))
            .collect();
        settled.sort_unstable();
        neighbours
            .into_par_iter()
            .filter(|(ends, _)| settled.binary_search(ends).is_err())
            .filter_map(|(ends, likeliest)| self.question_between(ends, likeliest))
            .collect()
    }

    /// Clusters with rows of one register are never one thing. The question is then whether a record
    /// of one belongs to the other's row.
    fn question_between(&self, ends: [ClusterIx; 2], likeliest: ScoredPair) -> Option<Question> {
        let question = self.question(ends.map(|cluster| self.clusters.members(cluster)), false);
        if !self
            .registers
            .is_own_pair(question.records[0], question.records[1])
        {
            return Some(question);
        }
        let [a, b] = likeliest.records;
        (self.registers.has(a) != self.registers.has(b)).then(|| self.question([&[a], &[b]], false))
    }

    /// A question for each join that builds a cluster from its likeliest pairs on, but for the joins
    /// that decisions make.
    fn inside_clusters(&self) -> Vec<Question> {
        let mut links: Vec<ScoredPair> = self.model.candidates().to_vec();
        links.retain(|pair| self.is_inside(pair.records));
        links.par_sort_by(|x, y| y.odds.total_cmp(&x.odds));

        let mut groups = Groups::new(self.centrality.len());
        let mut questions = Vec::new();
        let mut decided_same: BTreeMap<RecordIx, Vec<RecordIx>> = BTreeMap::new();
        for &([a, b], is_same) in self.decided {
            if is_same {
                decided_same.entry(a).or_default().push(b);
                decided_same.entry(b).or_default().push(a);
            }
        }
        for link in links {
            let Some(sides) = groups.sides(link.records) else {
                continue;
            };
            let [small, large] = if sides[0].len() <= sides[1].len() {
                sides
            } else {
                [sides[1], sides[0]]
            };
            let mut partners = small
                .iter()
                .filter_map(|record| decided_same.get(record))
                .flatten();
            if !partners.any(|partner| large.binary_search(partner).is_ok()) {
                questions.push(self.question(sides, true));
            }
            groups.join(link.records);
        }
        questions
    }
}

/// Groups of records that grow by joins, each with its members.
struct Groups {
    roots: UnionFind,
    /// The sorted records of each group, at the position of its root.
    members: Vec<Vec<RecordIx>>,
}

impl Groups {
    fn new(records: usize) -> Self {
        Self {
            roots: UnionFind::new(records),
            members: RecordIx::all(records).map(|record| vec![record]).collect(),
        }
    }

    fn roots(&self, records: [RecordIx; 2]) -> [usize; 2] {
        records.map(|record| self.roots.root(record.index()))
    }

    /// The groups of two records, unless they are one.
    fn sides(&self, records: [RecordIx; 2]) -> Option<[&[RecordIx]; 2]> {
        let [a, b] = self.roots(records);
        (a != b).then(|| [&self.members[a][..], &self.members[b][..]])
    }

    fn join(&mut self, records: [RecordIx; 2]) {
        let [a, b] = self.roots(records);
        self.roots.join(a, b);
        // The lower root is the root of both now.
        let absorbed = std::mem::take(&mut self.members[a.max(b)]);
        self.members[a.min(b)].extend(absorbed);
        self.members[a.min(b)].sort();
    }
}
