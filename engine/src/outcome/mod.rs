//! What a run found. `tables.rs` and `scored_tables.rs` lay it out as the output tables.

mod carried_columns;
mod dictionary;
mod scored_tables;
mod shaped;
mod tables;

use std::collections::BTreeMap;

use idemlink_pipeline::evaluation::Evaluation;
use idemlink_pipeline::resolution::Resolution;
use idemlink_pipeline::shaping::ShapedTable;
use idemlink_pipeline::summary::Summary;
use idemlink_records::{EntityResult, EntityState, FieldIx, RecordIx, RecordName};
use idemlink_rules::Rules;
use serde_json::json;

use crate::prior::Prior;
use dictionary::Dictionary;
pub use dictionary::{ColumnDescription, TableDescription};

/// A row of the table `changes`, as the store keeps it.
pub(crate) type ChangeRow = [String; 6];

/// An export that reached its target.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Delivery {
    /// The export's name.
    pub export: String,
    /// Where it went, without any password.
    pub target: String,
    /// How many rows it has.
    pub rows: usize,
}

/// All that a run found: each record's IDs, the golden records, and a summary.
///
/// Ask for one record's ID with [`id`](Self::id), or for a whole table with
/// [`table`](Self::table). The tables are those of a job's output folder. To keep the IDs in the
/// next link in memory, pass on [`into_prior`](Self::into_prior).
#[derive(Debug, Clone)]
pub struct Outcome {
    pub(crate) resolution: Resolution,
    /// The scores against a truth, if the run was given one.
    pub(crate) evaluations: Vec<Evaluation>,
    /// What the run would lose that no file can bring back, each as a phrase.
    pub(crate) losses: Vec<String>,
    /// The records that are new, or have other values than in the prior state. It is `None` if the run
    /// changed that state first, by a prior table or by new names.
    pub(crate) arrived: Option<Vec<RecordIx>>,
    /// The rows of the table `bad_rows`.
    pub(crate) bad_rows: Vec<[String; 4]>,
    pub(crate) deliveries: Vec<Delivery>,
    /// The entities that a source attaches its rows to.
    attached_entities: Vec<String>,
    /// Those of the tables `links`, `matches` and `bad_rows` that the rules ask for.
    optional_tables: Vec<&'static str>,
    /// The exports that are no views. Only a run on the whole table makes them.
    shaped: Vec<ShapedTable>,
    dictionary: Dictionary,
}

impl Outcome {
    pub(crate) fn new(rules: &Rules, resolution: Resolution) -> Self {
        let attached_to = rules.attached.iter().flat_map(|source| &source.attach);
        Self {
            resolution,
            evaluations: Vec::new(),
            losses: Vec::new(),
            arrived: None,
            bad_rows: Vec::new(),
            deliveries: Vec::new(),
            attached_entities: attached_to.map(|(entity, _)| entity.name.clone()).collect(),
            optional_tables: rules.optional_tables().collect(),
            shaped: Vec::new(),
            dictionary: Dictionary::of(rules),
        }
    }

    /// Returns the run's figures, as in `summary.json`.
    pub fn summary(&self) -> &Summary {
        &self.resolution.summary
    }

    /// Returns the exports that a job's run delivered.
    pub fn deliveries(&self) -> &[Delivery] {
        &self.deliveries
    }

    /// Returns a record's ID for an entity, or `None` if either is unknown or it has no such ID.
    pub fn id(&self, entity: &str, source: &str, record_id: &str) -> Option<&str> {
        let name = RecordName::new(source, record_id);
        let record = self.resolution.state.table.find(&name)?;
        let (state, _) = self.entity(entity)?;
        state.id_of(record.index())
    }

    /// Returns a record's values as typed, in the order of the fields. An unknown record has none.
    pub fn values(&self, record: &RecordName) -> Vec<&str> {
        let table = &self.resolution.state.table;
        let Some(record) = table.find(record) else {
            return Vec::new();
        };
        FieldIx::all(table.fields().len())
            .flat_map(|field| table.texts(record, field))
            .collect()
    }

    /// Returns what the next run needs in order to keep these IDs, to undo their merges, and to
    /// recognise records that return.
    pub fn into_prior(self) -> Prior {
        Prior {
            state: self.resolution.state,
            import: None,
            decisions: self.resolution.decisions,
        }
    }

    /// Like [`into_prior`](Self::into_prior), but copies the state, so the outcome stays usable.
    pub fn to_prior(&self) -> Prior {
        Prior {
            state: self.resolution.state.clone(),
            import: None,
            decisions: self.resolution.decisions.clone(),
        }
    }

    /// Returns each model as JSON, by the name of its entity.
    pub fn saved_models(&self) -> &BTreeMap<String, String> {
        &self.resolution.state.models
    }

    /// Returns the summary that is stored of an update, as JSON. It has only what changed, since there
    /// may be thousands of them in a day.
    pub(crate) fn summary_of_update(&self) -> String {
        let summary = self.summary();
        let sources = summary.sources.iter();
        let sources = sources
            .filter(|source| source.added + source.left + source.edited > 0)
            .map(|source| json!({ "name": source.name, "added": source.added, "left": source.left, "edited": source.edited }));
        let entities = summary.entities.iter().map(|entity| {
            let changes = entity.changes.iter().filter(|&(_, &count)| count > 0);
            json!({ "name": entity.name, "changes": BTreeMap::from_iter(changes) })
        });
        let json = json!({
            "run": summary.run,
            "is_update": true,
            "records": summary.records,
            "linked": self.resolution.state.table.len(),
            "sources": Vec::from_iter(sources),
            "entities": Vec::from_iter(entities),
        });
        json.to_string()
    }

    /// If a guard objects, adds a last objection that says what forcing the run would lose.
    pub(crate) fn list_losses(&mut self) {
        let objections = &mut self.resolution.summary.objections;
        if !objections.is_empty() && !self.losses.is_empty() {
            let losses = self.losses.join("; ");
            objections.push(format!("forcing it would lose: {losses}."));
        }
    }

    /// Returns each entity's state and results, in the order of the rules.
    pub(crate) fn entities(&self) -> impl Iterator<Item = (&EntityState, &EntityResult)> {
        let states = &self.resolution.state.entities;
        states.iter().zip(&self.resolution.results)
    }

    fn entity(&self, name: &str) -> Option<(&EntityState, &EntityResult)> {
        self.entities().find(|(state, _)| state.name == name)
    }
}
