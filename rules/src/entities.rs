//! `[entities]`: what makes two records one thing.

use std::collections::BTreeSet;

use idemlink_records::FieldIx;

use crate::{Condition, GoldenColumn, ModelSettings, Named, RankBy, Test, Value, Where};

/// A named condition under `match`, `never` or `review`.
#[derive(Debug, Clone)]
pub struct Rule {
    /// The name by which the outputs say why two records are linked, or need review.
    pub name: String,
    /// What a pair must meet.
    pub condition: Condition,
}

/// The constraint that no two records of a cluster have the same source, or the same value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnePer {
    /// A cluster has at most one record from each source.
    Source,
    /// A cluster has at most one record for each value of this field.
    Field(FieldIx),
}

/// When kept prior links are made, which matters where a constraint allows them or a rule's link
/// but not both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PriorLinks {
    /// Before the match rules, so a new record never parts an old cluster. It is written `"first"`.
    BeforeRules,
    /// After the match rules. It is written `true`.
    AfterRules,
}

/// A kind of thing that records describe, with the rules that cluster them.
#[derive(Debug, Clone)]
pub struct Entity {
    /// The name of the entity, and of its output table.
    pub name: String,
    /// The name that it had in earlier runs.
    pub renamed_from: Option<Named>,
    /// What its clusters are, for those who read the outputs.
    pub description: Option<String>,
    /// The text that each of its new IDs starts with.
    pub id_prefix: String,
    /// The rules that link a pair, in the order in which they are applied.
    pub matches: Vec<Rule>,
    /// The constraints: no cluster has two records that meet one of these rules.
    pub nevers: Vec<Rule>,
    /// The rules that send a pair to review, if its records are in different clusters.
    pub reviews: Vec<Rule>,
    /// The constraint that a cluster has at most one record per source or per value.
    pub one_per: Option<OnePer>,
    /// The names of the sources that are registers of this entity, sorted. None of its clusters
    /// holds two records of one of them.
    pub registers: Vec<String>,
    /// The match and review rules compare only the pairs that meet this condition.
    pub block: Option<Condition>,
    /// The position of the parent entity, which is always before this one. This entity's clusters
    /// form inside each cluster of the parent.
    pub within: Option<usize>,
    /// Whether a record that has none of the matched fields joins its parent's only cluster of this
    /// entity, or forms one where the parent has none.
    pub assume_one: bool,
    /// Set if unedited records that shared an ID in the prior run stay together.
    pub keep_prior_links: Option<PriorLinks>,
    /// The settings of the model. They are present only if a rule reads `probability`.
    pub model: Option<ModelSettings>,
    /// The columns of the golden table: one for each field in their order, and then any counts
    /// and totals.
    pub golden: Vec<GoldenColumn>,
    /// What the golden table is sorted by, most significant first.
    pub rank_by: Vec<RankBy>,
    /// The `where` that a record must meet to get an ID of this entity.
    pub filter: Option<Where>,
    /// For each entity before this one, the fields that decide its clusters.
    pub(crate) read_by_earlier: Vec<BTreeSet<FieldIx>>,
}

impl Entity {
    /// Iterates over the conditions of all its rules, and of `block`.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let rules = self.matches.iter().chain(&self.nevers).chain(&self.reviews);
        rules.map(|rule| &rule.condition).chain(&self.block)
    }

    /// Returns the fields that the match rules read.
    pub fn fields_matched(&self) -> BTreeSet<FieldIx> {
        self.matches
            .iter()
            .flat_map(|rule| self.fields_of(&rule.condition))
            .collect()
    }

    /// Returns the earlier entities that its conditions read, each once.
    pub fn entity_values(&self) -> BTreeSet<&Value> {
        self.conditions()
            .flat_map(Condition::values)
            .filter(|value| value.entity().is_some())
            .collect()
    }

    /// Returns all headings of its golden table as it is written out, with the IDs, the rank and
    /// the fixed counts. `all` is the list of entities that this one is in.
    pub(crate) fn golden_header(&self, all: &[Entity]) -> Vec<String> {
        let ids = [self]
            .into_iter()
            .chain(self.within.map(|parent| &all[parent]))
            .map(|entity| format!("{}_id", entity.name));
        let counts = ["rank", "records", "sources"].map(String::from);
        ids.chain(counts)
            .chain(self.golden.iter().flat_map(GoldenColumn::headings))
            .collect()
    }

    /// Returns the cells of a golden row that the column at this position fills. A column with the
    /// strategy `top` fills several.
    pub fn golden_span(&self, column: usize) -> std::ops::Range<usize> {
        let start = self.golden[..column].iter().map(GoldenColumn::width).sum();
        start..start + self.golden[column].width()
    }

    /// Returns whether its clusters depend on the model, and not just its review queue.
    pub fn model_decides(&self) -> bool {
        self.matches
            .iter()
            .chain(&self.nevers)
            .any(|rule| rule.condition.reads_model())
    }

    /// Returns whether a condition reads `nearest`. Which texts are nearest depends on all the
    /// others, so such an entity cannot be linked on only some of the records.
    pub fn needs_every_record(&self) -> bool {
        self.conditions()
            .flat_map(Condition::tests)
            .any(Test::needs_every_record)
    }

    /// Returns the fields that one of its conditions reads, directly or through the model or an
    /// earlier entity. A field may be listed more than once.
    pub fn fields_of(&self, condition: &Condition) -> Vec<FieldIx> {
        let modelled = self
            .model
            .iter()
            .filter(|_| condition.reads_model())
            .flat_map(|model| &model.fields);
        let inherited = condition
            .values()
            .filter_map(Value::entity)
            .flat_map(|earlier| &self.read_by_earlier[earlier]);
        condition
            .values()
            .filter_map(Value::field)
            .chain(modelled.chain(inherited).copied())
            .collect()
    }

    /// Returns the fields that decide the clusters. A change in one of them is an edit.
    pub fn fields_read(&self) -> BTreeSet<FieldIx> {
        let mut read = self.fields_matched();
        let others = self
            .nevers
            .iter()
            .map(|rule| &rule.condition)
            .chain(&self.block);
        read.extend(others.flat_map(|condition| self.fields_of(condition)));
        read.extend(self.filter.iter().flat_map(Where::fields));
        if let Some(OnePer::Field(field)) = self.one_per {
            read.insert(field);
        }
        read
    }
}
