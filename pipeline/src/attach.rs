//! Applies attached rows, such as the outcomes of calls, to the clusters that their IDs now stand
//! for.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_identity::Lineage;
use idemlink_records::{
    ClusterIx, EntityResult, EntityState, FieldIx, Lists, RecordIx, RecordName, ValueIx,
};

use crate::error::{Error, InputKind, Result};
use crate::ids::Identified;
use crate::intake::Attached;
use crate::run::Run;

/// The attached rows, and the clusters that they apply to.
pub struct Attachments {
    pub(crate) attached: Attached,
    /// What the rows mean for each entity of the rules.
    pub(crate) entities: Vec<EntityAttachments>,
    /// The objections to rows that carry an ID which only this run gives out.
    pub premature_ids: Vec<String>,
}

/// Follows each attached row's IDs through merges and splits to this run's clusters.
///
/// A row applies to the clusters of its IDs, and to those of any other entity that share a record
/// with one of them.
pub fn attach(run: &Run, identified: &Identified, mut attached: Attached) -> Result<Attachments> {
    let mut entities = Vec::new();
    let mut premature_ids = Vec::new();
    if attached.rows.is_empty() {
        entities.resize_with(identified.results.len(), EntityAttachments::default);
    } else {
        check_rows_carry_ids(&attached)?;
        let mut records = vec![Vec::new(); attached.rows.len()];
        for entity in 0..identified.states.len() {
            premature_ids.extend(follow_ids(
                run,
                identified,
                entity,
                &mut attached,
                &mut records,
            )?);
        }
        let rejected = rejected_values(run, &mut attached);
        for row in attached.rows.values_mut() {
            row.applies.clear();
        }
        for (state, result) in identified.states.iter().zip(&identified.results) {
            entities.push(apply_rows(
                state,
                result,
                &mut attached,
                &records,
                &rejected,
            ));
        }
    }
    Ok(Attachments {
        attached,
        entities,
        premature_ids,
    })
}

/// What the attached rows mean for one entity's clusters.
#[derive(Default)]
pub(crate) struct EntityAttachments {
    /// The rows of each cluster. There are no lists at all if the job has no attached rows.
    rows: Lists<RecordIx>,
    /// The values of the records' columns that a cluster may not have as golden, in order.
    pub rejected: Vec<(ClusterIx, FieldIx, ValueIx)>,
}

impl EntityAttachments {
    /// The attached rows that apply to a cluster.
    pub fn rows(&self, cluster: ClusterIx) -> &[RecordIx] {
        if self.rows.is_empty() {
            &[]
        } else {
            self.rows.get(cluster.index())
        }
    }
}

/// Where a row is from, for messages: its place in a file if that is known, or else its name.
fn place_of(places: &BTreeMap<RecordName, String>, name: &RecordName) -> String {
    places
        .get(name)
        .cloned()
        .unwrap_or_else(|| name.to_string())
}

fn check_rows_carry_ids(attached: &Attached) -> Result<()> {
    for (name, row) in &attached.rows {
        if row.carried_ids.is_empty() {
            let place = place_of(&attached.places, name);
            let message = format!(
                "{place}: this row has no ID to attach it by. Give it one, or remove the row."
            );
            return Err(Error::input(InputKind::Record, message));
        }
    }
    Ok(())
}

/// Follows the rows' IDs of the entity at this position. To each row's list in `records`, it adds
/// the members of the clusters that the row's ID has come to stand for.
///
/// Returns an objection to the first ID that only this run gives out, if there is one.
fn follow_ids(
    run: &Run,
    identified: &Identified,
    entity: usize,
    attached: &mut Attached,
    records: &mut [Vec<RecordIx>],
) -> Result<Option<String>> {
    let state = &identified.states[entity];
    let result = &identified.results[entity];
    if attached
        .rows
        .values()
        .all(|row| !row.carried_ids.contains_key(&state.name))
    {
        return Ok(None);
    }
    let prior = run.prior_of(&state.name);
    // These are the IDs of departed records, each with the ID of a cluster that it is linked to.
    let successions = identified.departures.iter().flat_map(|departure| {
        departure.links[entity]
            .iter()
            .filter_map(|&cluster| Some((departure.ids[entity]?, result.ids[cluster])))
    });
    let lineage = Lineage::new(
        run.number(),
        [&prior, state],
        [&run.prior.table, run.table],
        run.edits.prior_places,
        successions,
    );
    let cluster_of_id: HashMap<_, _> = result
        .ids
        .iter()
        .copied()
        .zip(ClusterIx::all(result.ids.len()))
        .collect();

    let mut objection = None;
    for ((name, row), records) in attached.rows.iter_mut().zip(records) {
        let Some(carried) = row.carried_ids.get_mut(&state.name) else {
            continue;
        };
        let Some(is_old) = lineage.is_old(&carried.id) else {
            let place = place_of(&attached.places, name);
            return Err(unknown_id(&place, &carried.id, &state.name));
        };
        if !is_old && objection.is_none() {
            let place = place_of(&attached.places, name);
            objection = Some(premature_id(&place, &carried.id, &state.name));
        }
        if !carried.reached.contains_key(&carried.id) {
            lineage.start(carried);
            carried.first_run = Some(run.number());
        }
        for id in lineage.follow(carried) {
            records.extend(result.clusters.members(cluster_of_id[&id]));
        }
    }
    Ok(objection)
}

fn unknown_id(place: &str, id: &str, entity: &str) -> Error {
    let message = format!(
        "{place}: `{id}` was never an ID of `{entity}`, as far as the store or the prior table \
         knows. Correct it if it is mistyped. If not, keep the row, as it may be an opt-out, and \
         pass as the option `prior` the last contributing table in its whole output folder."
    );
    Error::input(InputKind::UnknownName, message)
}

fn premature_id(place: &str, id: &str, entity: &str) -> String {
    format!(
        "{place} has the ID {id}, which only this run would give out, perhaps to another \
         {entity}. Restore the store that gave it, or use the option `prior`."
    )
}

/// Applies each row to those of an entity's clusters that hold any of the row's `records`, and
/// notes their IDs in the row. `rejected_by_row` has the values that each row rejects.
fn apply_rows(
    state: &EntityState,
    result: &EntityResult,
    attached: &mut Attached,
    records: &[Vec<RecordIx>],
    rejected_by_row: &[Vec<(FieldIx, ValueIx)>],
) -> EntityAttachments {
    let mut cluster_rows = Vec::new();
    let mut rejected = Vec::new();
    for (position, row) in attached.rows.values_mut().enumerate() {
        let clusters: BTreeSet<ClusterIx> = records[position]
            .iter()
            .filter_map(|&record| result.clusters.of(record))
            .collect();
        let mut ids = Vec::new();
        for cluster in clusters {
            ids.push(state.ledger.text(result.ids[cluster]).to_owned());
            cluster_rows.push((cluster.index(), RecordIx::new(position)));
            for &(field, value) in &rejected_by_row[position] {
                rejected.push((cluster, field, value));
            }
        }
        if !ids.is_empty() {
            row.applies.extend([(state.name.clone(), ids)]);
        }
    }
    rejected.sort_unstable();
    rejected.dedup();
    EntityAttachments {
        rows: Lists::grouped(result.clusters.len(), cluster_rows.iter().copied()),
        rejected,
    }
}

/// For each row, the values that it rejects and that some record has. Cells that hold no value are
/// counted in the summary of their source.
fn rejected_values(run: &Run, attached: &mut Attached) -> Vec<Vec<(FieldIx, ValueIx)>> {
    let mut dictionaries: HashMap<FieldIx, HashMap<&str, ValueIx>> = HashMap::default();
    let mut by_row = Vec::new();
    for (position, (name, row)) in RecordIx::all(attached.rows.len()).zip(&attached.rows) {
        let mut rejected = Vec::new();
        for (field, texts) in &row.rejects {
            let Some(field) = run.rules.field(field) else {
                continue;
            };
            let dictionary = dictionaries.entry(field).or_insert_with(|| {
                let values = &run.cleaned.columns[field].values;
                values.iter().zip(ValueIx::all(values.len())).collect()
            });
            let source = attached.table.source_of(position);
            let notation = attached.cleaned.notation(field, source);
            let typed = texts.iter().map(String::as_str);
            let cleaned = run.cleaned.clean_cell(field, notation, typed);
            for text in &cleaned {
                if let Some(&value) = dictionary.get(text.as_str()) {
                    rejected.push((field, value));
                }
            }
            let mut summaries = attached.summaries.iter_mut();
            if let Some(summary) = summaries.find(|summary| summary.name == name.source) {
                summary.unreadable_rejects += usize::from(cleaned.is_empty());
            }
        }
        by_row.push(rejected);
    }
    by_row
}
