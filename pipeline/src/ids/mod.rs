//! Stage 4, assign IDs: each cluster keeps a prior ID where it can, and gets a new one otherwise.
//!
//! A cluster claims the IDs that its records held. It may also claim an ID whose records have all
//! left, if a match rule links it to them. It is then that ID's *successor*. `departures` lists the
//! records that have left, `linker` compares them with this run's, `constraints` says which links
//! are forbidden, and `successors` chooses among the rest. The `idemlink-identity` crate then
//! settles all the claims.

mod constraints;
pub(crate) mod departures;
mod linker;
mod successors;

use idemlink_identity::{IdAssignment, Successor};
use idemlink_matcher::Clustering;
use idemlink_records::{EntityResult, EntityState, Registers};
use rayon::prelude::*;

use crate::error::Result;
use crate::link::{LinkEvidence, Linked};
use crate::run::Run;
use departures::DepartedRecord;

/// Gives the number of a new ID, from the position of its entity and how many of the entity's new
/// IDs come before it. An [`IdCounter`](crate::counter::IdCounter) counts up on one machine.
pub type Numbering<'a> = &'a (dyn Fn(usize, usize) -> u128 + Sync);

/// Every entity's clusters with their IDs. The lists are in the rule file's order of entities.
pub struct Identified<'a> {
    /// What the next run needs: each record's ID, and the ledger.
    pub states: Vec<EntityState>,
    /// The clusters, the changes of IDs and the pairs to review. There are no golden records yet.
    pub results: Vec<EntityResult>,
    /// The records that have left, with the clusters that they are linked to.
    pub(crate) departures: Vec<DepartedRecord<'a>>,
}

/// Assigns the IDs of every entity. It takes the clusterings out of `linked`, and leaves the
/// evidence.
pub fn assign_ids<'a>(
    run: &Run<'a>,
    linked: &mut Linked,
    numbering: Numbering,
) -> Result<Identified<'a>> {
    let found = run.find_successors(linked)?;
    let (states, results) = std::mem::take(&mut linked.clusterings)
        .into_par_iter()
        .enumerate()
        .with_max_len(1)
        .map(|(position, clustering)| {
            let evidence = &linked.evidence[position];
            let successors = &found.successors[position];
            assign_entity(run, position, clustering, evidence, successors, numbering)
        })
        .unzip();
    Ok(Identified {
        states,
        results,
        departures: found.departures,
    })
}

fn assign_entity(
    run: &Run,
    position: usize,
    clustering: Clustering,
    evidence: &LinkEvidence,
    successors: &[Successor],
    numbering: Numbering,
) -> (EntityState, EntityResult) {
    let entity = &run.rules.entities[position];
    let fields_read = entity.fields_read();
    let assignment = IdAssignment {
        prefix: &entity.id_prefix,
        number: &|earlier| numbering(position, earlier),
        run: run.number(),
        prior: &run.prior_of(&entity.name),
        prior_table: &run.prior.table,
        table: run.table,
        prior_places: run.edits.prior_places,
        edited: &evidence.edited,
        clusters: &clustering.clusters,
        reasons: &clustering.reasons,
        digests: &|record| run.edits.digests(record, &fields_read),
        prior_digests: &|record| run.edits.prior_digests(record, &fields_read),
        registers: &Registers::new(run.table, &entity.registers),
        successors,
        taken_out: &run.giving_up_ids(entity),
    };
    let assigned = assignment.assign();

    let rule_names = entity.matches.iter().map(|rule| rule.name.clone());
    let state = EntityState {
        name: entity.name.clone(),
        ledger: assigned.ledger,
        assigned_ids: assigned.assigned_ids,
        reasons: clustering.reasons,
        rule_names: rule_names.collect(),
        fingerprint: Some(evidence.fingerprint),
        dormant: false,
        histories: assigned.histories,
    };
    let result = EntityResult {
        parent: entity.within,
        clusters: clustering.clusters,
        ids: assigned.ids,
        changes: assigned.changes,
        review: clustering.review,
        links: clustering.links,
        matches: clustering.matches,
        ..EntityResult::default()
    };
    (state, result)
}
