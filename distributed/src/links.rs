//! Blocking across machines: finds the ties between records that may belong together. A tie too
//! many costs only time, as each component is linked anew.

use std::collections::{BTreeMap, BTreeSet};

use idemlink::Result;
use idemlink_blocking::{IndexKeys, Link, Plan, Search};
use idemlink_model::{Model, ModelInput};
use idemlink_pipeline::budgets;
use idemlink_pipeline::models::least_probability;
use idemlink_pipeline::partition::ties::decided_ties;
use idemlink_pipeline::prepare::Prepared;
use idemlink_records::{
    Column, ColumnBuilder, Decision, FieldIx, RecordIx, RecordName, Registers, Table, UnionFind,
};
use idemlink_rules::{Entity, Rule};
use xxhash_rust::xxh3::xxh3_64;

use crate::shuffle_row::{ShuffleRow, kind, record_node};
use crate::stages::Stages;

/// One way in which an entity's pairs are found.
enum Pass<'a> {
    Rule(&'a Rule, Plan<'a>),
    /// The pass at this position among a model's blocking passes.
    Model(&'a Model, usize),
}

/// Finds connected components. It gives each node of these edges with the node that stands for its
/// component.
pub fn components(edges: impl Iterator<Item = [i64; 2]>) -> Vec<[i64; 2]> {
    let mut nodes = Vec::new();
    let mut positions = foldhash::HashMap::default();
    let mut position_of = |node: i64| {
        *positions.entry(node).or_insert_with(|| {
            nodes.push(node);
            nodes.len() - 1
        })
    };
    let edges = Vec::from_iter(edges.map(|edge| edge.map(&mut position_of)));
    let sets = UnionFind::new(nodes.len());
    for [a, b] in edges {
        sets.join(a, b);
    }
    // Its least node stands for a component, so that a task which is run again gives the same.
    let mut least = nodes.clone();
    for (position, &node) in nodes.iter().enumerate() {
        let root = sets.root(position);
        least[root] = least[root].min(node);
    }
    let labelled = nodes.iter().enumerate();
    labelled
        .map(|(position, &node)| [node, least[sets.root(position)]])
        .collect()
}

/// Combines the keys of a blocking pass into one column. A record gets a value for each way to take
/// one value of every key. The NULs around the parts keep their outer spaces from being trimmed.
fn joint_key(keys: &[Column], pass: &[usize], records: usize) -> Column {
    let mut joint = ColumnBuilder::default();
    for record in 0..records {
        let mut combinations = vec![String::from("\0")];
        for &key in pass {
            let mut longer = Vec::new();
            for start in &combinations {
                let texts = keys[key].texts(record);
                longer.extend(texts.map(|text| format!("{start}{text}\0")));
            }
            combinations = longer;
        }
        joint.push_row(combinations.iter().map(String::as_str));
    }
    joint.finish()
}

fn tie_between(table: &Table, [a, b]: [RecordIx; 2]) -> ShuffleRow {
    ShuffleRow::tie(record_node(table.key(a)), record_node(table.key(b)))
}

/// A tie that also names its entity and records, so that their shard can score the pair.
fn pair_row(table: &Table, entity: &Entity, pair: [RecordIx; 2]) -> ShuffleRow {
    let [a, b] = pair.map(|record| table.key(record));
    ShuffleRow {
        kind: kind::PAIR.to_owned(),
        cells: [&entity.name, a.0, a.1, b.0, b.1].map(String::from).into(),
        ..tie_between(table, pair)
    }
}

impl Stages {
    /// Every blocking pass of the outermost entities. A pass's position is its `work`.
    fn passes(&self) -> Vec<(&Entity, Pass<'_>)> {
        let mut passes = Vec::new();
        for entity in self.fitted.outermost() {
            for rule in entity.matches.iter().chain(&entity.reviews) {
                let plans = Plan::new(&rule.condition, entity.block.as_ref()).field_only_passes();
                passes.extend(plans.map(|plan| (entity, Pass::Rule(rule, plan))));
            }
            if let Some(model) = self.fitted.model(entity) {
                passes.extend(
                    (0..model.pass_count()).map(|position| (entity, Pass::Model(model, position))),
                );
            }
        }
        passes
    }

    /// The fields that an entity's rules read, and those within which their values are crowded.
    fn fields_needed(&self, entity: &Entity) -> BTreeSet<FieldIx> {
        let mut read = entity.fields_read();
        for rule in &entity.reviews {
            read.extend(entity.fields_of(&rule.condition));
        }
        let postcodes = read
            .iter()
            .filter_map(|&field| self.rules.fields[field].crowding.as_ref()?.within);
        postcodes.chain(read.iter().copied()).collect()
    }

    fn model_input<'a>(&self, prepared: &'a Prepared, entity: &'a Entity) -> ModelInput<'a> {
        let input = prepared.model_input(entity, None, self.fitted.budgets.max_pairs);
        input.expect("an entity with a model has its settings")
    }

    /// Sends each record, for each pass, to where all its partners go too.
    pub(crate) fn to_links(&self, records: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let table = self.table(records)?;
        let mut routed = Vec::new();
        let mut model_keys = BTreeMap::new();
        let prepared = self.fitted.prepare(&table);
        let values = prepared.values();
        for (work, (entity, pass)) in self.passes().into_iter().enumerate() {
            let hashes: Box<dyn Fn(RecordIx) -> Vec<u64>> = match pass {
                Pass::Rule(_, plan) => {
                    let indexes = IndexKeys::of_plan(plan, &values);
                    Box::new(move |record| {
                        indexes
                            .iter()
                            .flat_map(|index| index.shuffle_keys(record))
                            .map(u64::from)
                            .collect()
                    })
                }
                Pass::Model(model, position) => {
                    let keys = || model.blocking_keys(&self.model_input(&prepared, entity));
                    let (keys, passes) = &*model_keys.entry(&entity.name).or_insert_with(keys);
                    let key = joint_key(keys, &passes[position], table.len());
                    Box::new(move |record| {
                        key.texts(record.index())
                            .map(|text| xxh3_64(text.as_bytes()))
                            .collect()
                    })
                }
            };
            let eligible = prepared.records_meeting(entity.filter.as_ref())?;
            let fields = self.fields_needed(entity);
            for record in RecordIx::all(table.len())
                .filter(|&record| eligible.as_ref().is_none_or(|meets| meets[record]))
            {
                let nodes: BTreeSet<i64> = hashes(record)
                    .into_iter()
                    .map(|hash| self.route(work, hash))
                    .collect();
                routed.extend(
                    nodes
                        .into_iter()
                        .map(|node| ShuffleRow::routed(&table, record, &fields, node)),
                );
            }
        }
        Ok(routed)
    }

    /// Runs the blocking pass that this node belongs to, on the records that were sent to it.
    pub(crate) fn links(&self, node: i64, records: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let table = self.table(records)?;
        let prepared = self.fitted.prepare(&table);
        let work = self.work_at(node);
        match self.passes().swap_remove(work) {
            (entity, Pass::Rule(rule, plan)) => self.rule_ties(&prepared, entity, rule, &plan),
            (entity, Pass::Model(model, pass)) => {
                self.model_pairs(&prepared, entity, model, pass, node)
            }
        }
    }

    /// Ties each record to one representative of all those that a rule's pass links it with.
    fn rule_ties(
        &self,
        prepared: &Prepared,
        entity: &Entity,
        rule: &Rule,
        plan: &Plan,
    ) -> Result<Vec<ShuffleRow>> {
        let table = &prepared.table;
        let budgets = self.fitted.budgets;
        let sets = UnionFind::new(table.len());
        let all = Vec::from_iter(RecordIx::all(table.len()));
        let join = |one: &[RecordIx], other: Option<&[RecordIx]>| {
            for record in one.iter().chain(other.into_iter().flatten()) {
                sets.join(one[0].index(), record.index());
            }
        };
        let search = Search {
            values: &prepared.values(),
            records: &all,
            scope: None,
            registers: &Registers::new(table, &entity.registers),
            max_pairs: budgets.max_pairs,
        };
        search
            .connect(plan, |link: Link| link.for_each_group(join))
            .map_err(|over| budgets::rule_too_costly(&budgets, entity, rule, over))?;
        let mut ties = Vec::new();
        for &record in &all {
            let root = RecordIx::new(sets.root(record.index()));
            if root != record {
                ties.push(tie_between(table, [record, root]));
            }
        }
        Ok(ties)
    }

    /// Gives the pairs of one of a model's blocking passes, for the keys that belong to this node.
    fn model_pairs(
        &self,
        prepared: &Prepared,
        entity: &Entity,
        model: &Model,
        pass: usize,
        node: i64,
    ) -> Result<Vec<ShuffleRow>> {
        let table = &prepared.table;
        let work = self.work_at(node);
        let input = self.model_input(prepared, entity);
        let (keys, passes) = model.blocking_keys(&input);
        // The records' other keys belong to other nodes, and only some of their holders are here.
        let key = joint_key(&keys, &passes[pass], table.len()).derive(|text, emit| {
            if self.route(work, xxh3_64(text.as_bytes())) == node {
                emit(text);
            }
        });
        let pairs = model
            .pairs_sharing(&input, key.cells, least_probability(entity))
            .map_err(|over| budgets::model_too_costly(&self.fitted.budgets, &entity.name, over))?;
        Ok(pairs
            .into_iter()
            .map(|pair| pair_row(table, entity, pair))
            .collect())
    }

    /// The ties that decisions make.
    pub(crate) fn decided_ties(&self) -> Vec<ShuffleRow> {
        let prior = &self.broadcast.prior;
        let node = |name: &RecordName| record_node((&name.source, &name.id));
        let mut ties = decided_ties(&self.rules, &prior.decisions, prior.metadata.decisions_seen);
        // Only a task with both records can note whether they were apart already.
        let pending = prior.decisions.iter().skip(prior.metadata.decisions_seen);
        ties.extend(pending.map(Decision::pair));
        ties.into_iter()
            .map(|(a, b)| ShuffleRow::tie(node(a), node(b)))
            .collect()
    }
}
