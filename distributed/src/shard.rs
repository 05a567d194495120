//! Runs the pipeline's stages on one shard, which holds some whole partitions.

use std::collections::BTreeMap;
use std::sync::Arc;

use idemlink::{Error, InputKind, Outcome, Result, internal};
use idemlink_model::Model;
use idemlink_pipeline::attach::attach;
use idemlink_pipeline::counter::{IdCounter, count_new_ids};
use idemlink_pipeline::error::Result as PipelineResult;
use idemlink_pipeline::figures::describe_entities;
use idemlink_pipeline::guards::counts::Counts;
use idemlink_pipeline::guards::{IdFindings, blame_renamed_entity};
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::intake::{Attached, split_attached};
use idemlink_pipeline::link::{details_of_tables, link, link_in_detail};
use idemlink_pipeline::models::{Models, ScoreRequest, Scored};
use idemlink_pipeline::partition::rows::{Ages, StateRows, damaged};
use idemlink_pipeline::resolution::conclude;
use idemlink_pipeline::run::{Run, RunInput};
use idemlink_pipeline::survivorship::golden_records;
use idemlink_records::{Lists, RecordName, Table};
use idemlink_rules::{Entity, Rules};

use crate::broadcast::{Followed, Numbering};
use crate::shuffle_row::{ShuffleRow, kind, of_kind};
use crate::stages::Stages;
use crate::state_rows::{self, Checksum};
use crate::totals::Totals;

/// What `Count` tells the driver of a shard: the checksum of its state's rows, each entity's new
/// IDs, and what became of its records' ids.
pub(crate) type CountNote = (Checksum, Vec<Numbering>, Followed);

/// A shard's rows, as the pipeline takes them.
struct Shard<'a> {
    input: RunInput<'a>,
    attached: Attached,
    models: RoutedPairs<'a>,
    ages: Ages,
}

/// A shard's outcome, with what places it among the other shards.
pub(crate) struct ResolvedShard {
    pub outcome: Outcome,
    /// The ages of its IDs, the new ones too.
    ages: Ages,
    /// For each entity, the keys by which its clusters rank.
    sort_keys: Vec<Lists<u8>>,
}

/// The fitted models, with the pairs that their blocking found across the whole table. Blocking
/// again in a shard would treat part of a large group differently from the whole.
struct RoutedPairs<'a> {
    stages: &'a Stages,
    /// The candidate pairs of each entity.
    pairs: BTreeMap<String, Vec<[RecordName; 2]>>,
}

impl Models for RoutedPairs<'_> {
    fn existing(&self, rules: &Rules, entity: &Entity) -> Option<Arc<Model>> {
        self.stages.fitted.existing(rules, entity)
    }

    fn score(&self, request: &ScoreRequest) -> PipelineResult<Scored> {
        let entity = request.entity;
        let fitted = &self.stages.fitted;
        let model = fitted.model(entity).expect("only a fitted model scores");
        self.stages.check_drift(model, request)?;
        // A parent cluster is whole in its shard, so the pairs inside it can be found here.
        if entity.within.is_some() {
            return fitted.score(request);
        }
        // A pair with a forgotten row is dropped, as that row is not in the table.
        let table = &request.prepared.table;
        let named = self.pairs.get(&entity.name).into_iter().flatten();
        let mut pairs: Vec<_> = named
            .filter_map(|[a, b]| Some([table.find(a)?, table.find(b)?]))
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        Ok(Scored {
            applied: model.apply_to_pairs(&request.input, &pairs),
            model: Arc::clone(model),
            report: None,
        })
    }

    fn fingerprint(&self, rules: &Rules, entity: &Entity, model: Option<&Model>) -> u64 {
        self.stages.fitted.fingerprint(rules, entity, model)
    }
}

impl Stages {
    /// The output tables whose rows need no order across shards.
    pub(crate) fn plain_tables(&self) -> impl Iterator<Item = &'static str> {
        let of_every_job = ["contributing", "changes", "old_ids"];
        let review = self.broadcast.has_review.then_some("review");
        // Only a job's own reading sets rows aside.
        let optional = self
            .rules
            .optional_tables()
            .filter(|&table| table != "bad_rows");
        of_every_job.into_iter().chain(review).chain(optional)
    }

    fn load_shard(&self, rows: Vec<ShuffleRow>) -> Result<Shard<'_>> {
        let fitted = &self.fitted;
        let rules = &fitted.rules;
        let header = &self.broadcast.prior;
        let (prior, ages) =
            state_rows::decode(&rows)?.assemble(rules, header.state_without_rows())?;
        let (attached, sources) = split_attached(rules, self.sources(&rows)?);
        let mut pairs = BTreeMap::<String, Vec<_>>::new();
        for ShuffleRow { cells, .. } in of_kind(&rows, kind::PAIR) {
            let a = RecordName::new(&cells[1], &cells[2]);
            let b = RecordName::new(&cells[3], &cells[4]);
            pairs.entry(cells[0].clone()).or_default().push([a, b]);
        }
        let erased = self.broadcast.forgetting.erased_among(&rows);
        drop(rows);

        let mut history = History::owning(prior, header.decisions.clone());
        history.erased = erased;
        history.note_circumstances(rules);
        let input = fitted.receive(history, Table::new(rules.field_names(), sources))?;
        let attached = Attached::new(rules, &input.history, attached, |table| {
            Ok(fitted.preparer.clean(rules, table))
        })?;
        Ok(Shard {
            input,
            attached,
            models: RoutedPairs {
                stages: self,
                pairs,
            },
            ages,
        })
    }

    /// Gives a row for each cluster that needs a new ID. Its key is the cluster's first record, as
    /// new IDs go in that order.
    pub(crate) fn count(&self, node: i64, rows: Vec<ShuffleRow>) -> Result<Vec<ShuffleRow>> {
        let checksum = Checksum::of(&rows);
        let shard = self.load_shard(rows)?;
        let run = Run::new(&shard.input);
        let mut linked = link(&run, &shard.models)?;
        let counter = IdCounter::after(run.rules, run.prior);
        let numbering = |entity, earlier| counter.number(entity, earlier);
        let identified = assign_ids(&run, &mut linked, &numbering)?;

        let mut new_rows = Vec::new();
        let mut numberings = Vec::new();
        let new_counts = count_new_ids(run.prior, &identified.states);
        for (position, result) in identified.results.iter().enumerate() {
            let known_ids = identified.states[position].ledger.len() - new_counts[position];
            for (cluster, members) in result.clusters.iter() {
                if result.ids[cluster].index() >= known_ids {
                    let (source, id) = run.table.key(members[0]);
                    let mut row = ShuffleRow::new(kind::NEW, node, [position.to_string()]);
                    row.key = [&[position as u8], source.as_bytes(), &[0], id.as_bytes()].concat();
                    new_rows.push(row);
                }
            }
            numberings.push(Numbering {
                first: counter.first_numbers[position],
                count: new_counts[position],
            });
        }
        let findings = IdFindings::new(&shard.input.followed.renumbering, &shard.attached);
        let followed = Followed::of(&self.broadcast.prior, &shard.input, findings);
        let note: CountNote = (checksum, numberings, followed);
        new_rows.push(ShuffleRow::note(&note));
        Ok(new_rows)
    }

    /// Adds up the shards' counts, and checks that they had the whole prior state between them.
    pub(crate) fn learn_counts(&mut self, notes: Vec<CountNote>) -> Result<()> {
        let mut found = Checksum::default();
        let mut totals = vec![Numbering { first: 1, count: 0 }; self.rules.entities.len()];
        let mut followed = Followed::default();
        for (checksum, numberings, of_shard) in notes {
            followed.add(of_shard);
            found = found.and(checksum);
            for (total, numbering) in totals.iter_mut().zip(numberings) {
                total.first = total.first.max(numbering.first);
                total.count += numbering.count;
            }
        }
        let expected = self.broadcast.prior.checksum;
        if found != expected {
            let cause = format!(
                "its {} rows are not the {} that its memory came with",
                found.rows, expected.rows
            );
            return Err(damaged(&cause).into());
        }
        self.broadcast.numbering = totals;
        self.learn_followed(followed);
        Ok(())
    }

    /// For each entity, the places of a shard's new IDs among all the entity's new IDs, in order.
    fn places_of_new_ids(&self, rows: &[ShuffleRow]) -> Vec<Vec<usize>> {
        let mut places = vec![Vec::new(); self.rules.entities.len()];
        for row in of_kind(rows, kind::NEW) {
            let entity: usize = row.cells[0].parse().expect("`Count` wrote a number");
            let position: usize = row.cells[1].parse().expect("the executor wrote a number");
            let earlier = self.broadcast.numbering[..entity].iter();
            places[entity].push(position - earlier.map(|numbering| numbering.count).sum::<usize>());
        }
        for places in &mut places {
            places.sort_unstable();
        }
        places
    }

    /// Runs the whole pipeline on a shard, with the numbers that its new IDs have among all shards.
    pub(crate) fn resolve_shard(&self, rows: Vec<ShuffleRow>) -> Result<ResolvedShard> {
        let new_places = self.places_of_new_ids(&rows);
        let numberings = &self.broadcast.numbering;
        let counter = IdCounter {
            first_numbers: numberings.iter().map(|numbering| numbering.first).collect(),
        };
        let shard = self.load_shard(rows)?;
        let run = Run::new(&shard.input);
        let mut linked = link_in_detail(&run, &shard.models, details_of_tables(run.rules))?;
        let numbering =
            |entity: usize, earlier: usize| counter.number(entity, new_places[entity][earlier]);
        let mut identified = assign_ids(&run, &mut linked, &numbering)?;
        let reports = describe_entities(&run, linked, &identified);

        let mut attachments = attach(&run, &identified, shard.attached);
        if !self.broadcast.force {
            attachments =
                attachments.map_err(|error| blame_renamed_entity(run.rules, run.prior, error));
        }
        let attachments = attachments?;
        // Not even `force` lets these pass, as it is chance whether a new ID is in this shard.
        if let Some(objection) = attachments.premature_ids.first() {
            return Err(Error::input(InputKind::UnknownName, objection));
        }
        let mut sort_keys = Vec::new();
        for entity in 0..run.rules.entities.len() {
            let mut golden = golden_records(&run, &identified, &attachments, entity)?;
            sort_keys.push(std::mem::take(&mut golden.sort_keys));
            golden.add_to(&mut identified.results[entity]);
        }
        let mut conclusion = conclude(&run, identified, attachments, reports);
        let new_counts: Vec<usize> = numberings.iter().map(|numbering| numbering.count).collect();
        conclusion.summary.last_ids = counter.last_ids(run.rules, &new_counts);
        drop(run);

        let mut ages = shard.ages;
        for (entity, places) in self.rules.entities.iter().zip(new_places) {
            let prior_counts = self.broadcast.prior.counts.entities.get(&entity.name);
            let older = prior_counts.map_or(0, |counts| counts.ids);
            let new_ages = places.into_iter().map(|place| older + place);
            ages.entry(entity.name.clone())
                .or_default()
                .extend(new_ages);
        }
        Ok(ResolvedShard {
            outcome: internal::outcome(&self.rules, conclusion.into_resolution(shard.input)),
            ages,
            sort_keys,
        })
    }

    /// Gives a shard's rows of the next state and of every output table, and a note of its totals.
    pub(crate) fn resolve(&self, rows: Vec<ShuffleRow>) -> Result<Vec<ShuffleRow>> {
        let resolved = self.resolve_shard(rows)?;
        let outcome = &resolved.outcome;
        let state = &internal::resolution(outcome).state;
        let mut rows = state_rows::encode(StateRows::split(state, |entity, id| {
            resolved.ages[entity][id]
        }));
        for name in self.plain_tables() {
            let table = outcome.table(name).expect("the rules ask for it");
            rows.extend(table.iter().map(|cells| ShuffleRow::new(name, 0, cells)));
        }
        for (position, entity) in self.rules.entities.iter().enumerate() {
            rows.extend(golden_rows(&resolved, position, entity));
        }
        let totals = Totals::of(outcome.summary(), &state.metadata);
        let note = (Counts::of(state), Checksum::of(&rows), totals);
        rows.push(ShuffleRow::note(&note));
        Ok(rows)
    }
}

/// An entity's golden records, with keys that sort by entity, rank and ID.
fn golden_rows(resolved: &ResolvedShard, position: usize, entity: &Entity) -> Vec<ShuffleRow> {
    let result = &internal::resolution(&resolved.outcome).results[position];
    let golden = resolved
        .outcome
        .golden(&entity.name)
        .expect("every entity has its table");
    let mut rows = Vec::new();
    for (cells, &cluster) in golden.iter().zip(&result.ranking) {
        let sort_key = resolved.sort_keys[position].get(cluster.index());
        let exports = result.exports.iter().zip(0..);
        let including = exports.filter(|(export, _)| export.includes(cluster));
        rows.push(ShuffleRow {
            anchors: including.map(|(_, export)| export).collect(),
            key: [&[position as u8], sort_key, cells[0].as_bytes()].concat(),
            ..ShuffleRow::new(kind::GOLDEN, position as i64, cells)
        });
    }
    rows
}
