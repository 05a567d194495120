//! Applies attached rows, such as the outcomes of calls, to the clusters that their IDs now stand
//! for.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_identity::Lineage;
use idemlink_records::{
    AttachedRows, ClusterIx, EntityState, FieldIx, IdIx, Lists, RecordIx, RowTies, ValueIx,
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
        let states = identified.states.iter();
        let priors = Vec::from_iter(states.map(|state| run.prior_of(&state.name)));
        let follower = TieFollower::new(run, identified, &priors);
        let mut followed = FollowedTies::new(identified.results.len());
        let ties = attached.rows.ties();
        let ties = ties.edited_with(|ties| follower.follow(ties), |one| followed.push(one));
        premature_ids = followed.judge(&attached)?;

        let rejected = rejected_values(run, &mut attached);
        for (result, clusters) in identified.results.iter().zip(&followed.clusters) {
            let cluster_count = result.clusters.len();
            entities.push(apply_rows(
                &attached.rows,
                clusters,
                cluster_count,
                &rejected,
            ));
        }
        attached.rows = attached.rows.with_ties(ties);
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

/// What is wrong with the IDs that some rows carry.
enum IdFault {
    /// They carry none.
    Missing,
    /// An ID was never given out.
    Unknown { entity: String, id: String },
    /// Only this run gives an ID out.
    Premature { entity: String, id: String },
}

/// Where the rows with one and the same ties go.
struct Followed {
    /// For each entity, the clusters that they apply to, in order.
    clusters: Vec<BTreeSet<ClusterIx>>,
    faults: Vec<IdFault>,
}

/// Carries ties through this run's merges and splits.
struct TieFollower<'a> {
    run_number: u32,
    identified: &'a Identified<'a>,
    /// One for each entity.
    lineages: Vec<Lineage<'a>>,
    /// For each entity, the cluster of each live ID.
    clusters_of_ids: Vec<HashMap<IdIx, ClusterIx>>,
}

impl<'a> TieFollower<'a> {
    fn new(run: &'a Run, identified: &'a Identified, priors: &'a [Cow<EntityState>]) -> Self {
        let mut lineages = Vec::new();
        let mut clusters_of_ids = Vec::new();
        for (entity, (state, prior)) in identified.states.iter().zip(priors).enumerate() {
            let ids = &identified.results[entity].ids;
            // These are the IDs of departed records, each with the ID of a cluster that it is linked to.
            let successions = identified.departures.iter().flat_map(|departure| {
                departure.links[entity]
                    .iter()
                    .filter_map(|&cluster| Some((departure.ids[entity]?, ids[cluster])))
            });
            lineages.push(Lineage::new(
                run.number(),
                [prior, state],
                [&run.prior.table, run.table],
                run.edits.prior_places,
                successions,
            ));
            clusters_of_ids.push(ids.iter().copied().zip(ClusterIx::all(ids.len())).collect());
        }
        Self {
            run_number: run.number(),
            identified,
            lineages,
            clusters_of_ids,
        }
    }

    /// Brings the ties up to this run.
    fn follow(&self, ties: &mut RowTies) -> Followed {
        let mut faults = Vec::new();
        if ties.carried_ids.is_empty() {
            faults.push(IdFault::Missing);
        }
        let mut records = Vec::new();
        for entity in 0..self.lineages.len() {
            faults.extend(self.follow_id(entity, ties, &mut records));
        }

        ties.applies.clear();
        let mut clusters = Vec::new();
        for (state, result) in self.identified.states.iter().zip(&self.identified.results) {
            let of_records = records
                .iter()
                .filter_map(|&record| result.clusters.of(record));
            let of_entity = BTreeSet::from_iter(of_records);
            if !of_entity.is_empty() {
                let ids = of_entity
                    .iter()
                    .map(|&cluster| state.ledger.text(result.ids[cluster]));
                ties.applies
                    .insert(state.name.clone(), ids.map(String::from).collect());
            }
            clusters.push(of_entity);
        }
        Followed { clusters, faults }
    }

    /// Follows the ID of the entity at this position, if one is carried. It adds to `records` the
    /// members of the clusters that the ID has come to stand for.
    fn follow_id(
        &self,
        position: usize,
        ties: &mut RowTies,
        records: &mut Vec<RecordIx>,
    ) -> Option<IdFault> {
        let entity = &self.identified.states[position].name;
        let carried = ties.carried_ids.get_mut(entity)?;
        let lineage = &self.lineages[position];
        let Some(is_old) = lineage.is_old(&carried.id) else {
            return Some(IdFault::Unknown {
                entity: entity.clone(),
                id: carried.id.clone(),
            });
        };
        if !carried.reached.contains_key(&carried.id) {
            lineage.start(carried);
            carried.first_run = Some(self.run_number);
        }
        let clusters = &self.identified.results[position].clusters;
        for id in lineage.follow(carried) {
            records.extend(clusters.members(self.clusters_of_ids[position][&id]));
        }
        (!is_old).then(|| IdFault::Premature {
            entity: entity.clone(),
            id: carried.id.clone(),
        })
    }
}

/// Where the rows go, by the number of their ties.
struct FollowedTies {
    /// For each entity, the clusters that each distinct ties lead to.
    clusters: Vec<Lists<ClusterIx>>,
    faults: Vec<(usize, IdFault)>,
    count: usize,
}

impl FollowedTies {
    fn new(entity_count: usize) -> Self {
        Self {
            clusters: vec![Lists::default(); entity_count],
            faults: Vec::new(),
            count: 0,
        }
    }

    fn push(&mut self, followed: Followed) {
        for (lists, clusters) in self.clusters.iter_mut().zip(followed.clusters) {
            lists.push(clusters);
        }
        let faults = followed.faults.into_iter();
        self.faults.extend(faults.map(|fault| (self.count, fault)));
        self.count += 1;
    }

    /// Fails at the first row with a missing or unknown ID. Otherwise it returns an objection to
    /// each entity's first ID that only this run gives out.
    fn judge(&self, attached: &Attached) -> Result<Vec<String>> {
        let place = |ties| attached.place_of(attached.rows.ties().first_row(ties));
        let mut objections = BTreeMap::new();
        for (ties, fault) in &self.faults {
            match fault {
                IdFault::Missing => return Err(missing_id(&place(*ties))),
                IdFault::Unknown { entity, id } => {
                    return Err(unknown_id(&place(*ties), id, entity));
                }
                IdFault::Premature { entity, id } => {
                    let objection = objections.entry(entity);
                    objection.or_insert_with(|| premature_id(&place(*ties), id, entity));
                }
            }
        }
        Ok(objections.into_values().collect())
    }
}

fn missing_id(place: &str) -> Error {
    let message =
        format!("{place}: this row has no ID to attach it by. Give it one, or remove the row.");
    Error::input(InputKind::Record, message)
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

/// Applies the rows to one entity's clusters. `clusters` has those of each distinct ties, and
/// `rejected_by_row` has the rows with the values that they reject.
fn apply_rows(
    rows: &AttachedRows,
    clusters: &Lists<ClusterIx>,
    cluster_count: usize,
    rejected_by_row: &[(usize, FieldIx, ValueIx)],
) -> EntityAttachments {
    let clusters_of = |row| clusters.get(rows.ties().number(row)).iter();
    let cluster_rows = (0..rows.len())
        .flat_map(|row| clusters_of(row).map(move |cluster| (cluster.index(), RecordIx::new(row))));
    let mut rejected = Vec::new();
    for &(row, field, value) in rejected_by_row {
        rejected.extend(clusters_of(row).map(|&cluster| (cluster, field, value)));
    }
    rejected.sort_unstable();
    rejected.dedup();
    EntityAttachments {
        rows: Lists::grouped(cluster_count, cluster_rows),
        rejected,
    }
}

/// Each value that a row rejects and that some record has, with that row. Cells that hold no value
/// are counted in the summary of their source.
fn rejected_values(run: &Run, attached: &mut Attached) -> Vec<(usize, FieldIx, ValueIx)> {
    let contents = attached.rows.contents();
    let has_rejects = Vec::from_iter(contents.map_distinct(|content| !content.rejects.is_empty()));
    let mut dictionaries: HashMap<FieldIx, HashMap<&str, ValueIx>> = HashMap::default();
    let mut rejected = Vec::new();
    for row in (0..attached.rows.len()).filter(|&row| has_rejects[contents.number(row)]) {
        let source = attached.table.source_of(RecordIx::new(row));
        for (field, texts) in contents.of_row(row).rejects {
            let Some(field) = run.rules.field(&field) else {
                continue;
            };
            let dictionary = dictionaries.entry(field).or_insert_with(|| {
                let values = &run.cleaned.columns[field].values;
                values.iter().zip(ValueIx::all(values.len())).collect()
            });
            let notation = attached.cleaned.notation(field, source);
            let typed = texts.iter().map(String::as_str);
            let cleaned = run.cleaned.clean_cell(field, notation, typed);
            for text in &cleaned {
                if let Some(&value) = dictionary.get(text.as_str()) {
                    rejected.push((row, field, value));
                }
            }
            let (source_name, _) = attached.rows.key(row);
            let mut summaries = attached.summaries.iter_mut();
            if let Some(summary) = summaries.find(|summary| summary.name == source_name) {
                summary.unreadable_rejects += usize::from(cleaned.is_empty());
            }
        }
    }
    rejected
}
