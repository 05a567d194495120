//! One night's work as a pure function: rules, records, decisions and the last state give the next state.

mod attached;
mod causes;
pub(crate) mod census;
pub(crate) mod cleaning;
pub(crate) mod crowding;
pub(crate) mod decided;
mod edits;
mod figures;
pub(crate) mod guards;
mod identifying;
mod import;
pub(crate) mod intake;
mod mixed;
mod models;
pub(crate) mod pairs;
mod prior_links;
mod publishing;
mod scoring;
pub(crate) mod sieve;
mod structure;
pub(crate) mod survey;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use idemlink_blocking::Values;
use idemlink_records::{Column, Decision, EntityState, Facts, Former, RecordName, SourceTable, State, Table};
use idemlink_rules::{Entity, Guards, Rules};
use rayon::prelude::*;

use crate::input::Truth;
use crate::{Outcome, Result, Summary};
use attached::Attached;
use census::Census;
use cleaning::Cleaned;
use crowding::Crowd;
use edits::Edits;
pub(crate) use identifying::first_number;
pub(crate) use import::Import;
use intake::Intake;
pub(crate) use models::{least_probability, stored_model};
use pairs::Pair;
pub(crate) use prior_links::fingerprint;
use survey::Settled;

type Recall<'a> = &'a (dyn Fn(&Table) -> Result<Former> + Sync);

/// All that a night depends on, but for its records.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub rules: &'a Rules,
    pub stored: &'a State,
    /// Where `stored` lacks its records' values, this gives those that differ from tonight's table.
    pub recall: Option<Recall<'a>>,
    pub import: Option<&'a Import>,
    pub decisions: &'a [Decision],
    /// This year, which fixes how two-digit years read if no run has yet.
    pub year: i16,
    /// Lifts the budgets on a rule's work.
    pub force: bool,
    /// Fits every model again, though one is stored.
    pub retrain: bool,
    /// What to score the clusters against.
    pub truth: Option<&'a Truth>,
    /// Records to skip from now on.
    pub forget: &'a [RecordName],
    /// The records are some of a table of which this is known already.
    pub known: Option<&'a Facts>,
    /// There where other machines have the rest of that table.
    pub share: Option<&'a Share<'a>>,
    /// Nobody will read the golden records, so only those that an export needs are made.
    pub skips_golden: bool,
    /// Told the name of each stage as it begins, and may end the night.
    pub stage: &'a dyn Fn(&str) -> Result<()>,
}

/// What a night on some whole [neighbourhoods](survey) is told by those who see all of them. The guards are left to those.
pub(crate) struct Share<'a> {
    /// Per entity.
    pub settled: &'a [Settled],
    /// By entity, the pairs that its model's blocking kept, in order. Inside a parent, the night finds them itself.
    pub pairs: BTreeMap<String, Vec<Pair>>,
    /// By entity, the numbers of its new IDs, once those are known.
    pub numbers: BTreeMap<String, Vec<u128>>,
}

/// How many stages [`Inputs::resolve`] tells of.
pub(crate) fn stages(rules: &Rules) -> usize {
    3 + rules.entities.len()
}

/// The facts about the whole table that each entity's work reads.
struct Night<'a> {
    rules: &'a Rules,
    guards: Guards,
    table: &'a Table,
    prior: &'a State,
    decisions: &'a [Decision],
    cleaned: &'a Cleaned,
    matchable: Vec<Arc<Column>>,
    crowds: Vec<Crowd>,
    values: &'a Values,
    edits: Edits<'a>,
    first_year: i16,
    retrain: bool,
    is_forgetting: bool,
    truth: Option<&'a Truth>,
    /// Per entity, what a night on more records has found already.
    settled: Option<&'a [Settled]>,
    share: Option<&'a Share<'a>>,
}

impl<'a> Inputs<'a> {
    /// Those of a plain night.
    pub fn new(rules: &'a Rules, stored: &'a State, decisions: &'a [Decision]) -> Self {
        Self {
            rules,
            stored,
            recall: None,
            import: None,
            decisions,
            year: crate::linker::this_year(),
            force: false,
            retrain: false,
            truth: None,
            forget: &[],
            known: None,
            share: None,
            skips_golden: false,
            stage: &|_| Ok(()),
        }
    }

    /// The guards' objections are in the outcome's summary, for the caller to act on.
    pub fn resolve(self, sources: Vec<SourceTable>) -> Result<Outcome> {
        let Self { rules, stored, decisions, stage, .. } = self;
        stage("clean")?;
        let is_attached =
            |table: &SourceTable| rules.source(&table.name).is_some_and(|source| !source.attach.is_empty());
        let (attached, sources): (Vec<_>, Vec<_>) = sources.into_iter().partition(is_attached);
        let (imported, mut objections) = match self.import {
            Some(import) => {
                import.over(stored, rules, &sources).map(|(state, objections)| (Some(state), objections))?
            }
            None => (None, Vec::new()),
        };
        let prior = imported.as_ref().unwrap_or(stored);
        for source in sources.iter().chain(&attached).filter(|source| !source.is_empty()) {
            let has_columns = source.columns.iter().map(Option::is_some);
            objections.extend(guards::lost_columns(rules, &source.name, has_columns, &prior.facts));
        }
        let forgotten: BTreeSet<RecordName> = prior.forgotten.iter().chain(self.forget).cloned().collect();
        let mut intake = Intake::new(rules, prior, &forgotten, self.year, self.known);
        let table =
            if self.known.is_some() { Table::new(rules.field_names(), sources) } else { intake.table(sources)? };
        let mut attached = Attached::new(&mut intake, attached)?;
        let recall = self.recall;
        let (cleaned, former) = rayon::join(|| intake.clean(&table), || recall.map(|own| own(&table)).transpose());
        let (cleaned, former) = (cleaned?, former?);
        let (matchable, crowds) = match self.known {
            Some(facts) => crowding::remove_remembered(rules, &cleaned.columns, facts),
            None => crowding::remove_crowded(rules, &cleaned.columns),
        };
        let read = rules.entities.iter().flat_map(Entity::fields_read).collect();
        let (values, edits) = rayon::join(
            || Values::new(&rules.fields, &matchable, rules.entities.iter().flat_map(Entity::conditions)),
            || Edits::new(&table, &cleaned, prior, former, &read),
        );
        let guards = guards::budgets(rules, self.force);
        let night = Night {
            rules,
            guards,
            table: &table,
            prior,
            decisions,
            cleaned: &cleaned,
            matchable,
            crowds,
            values: &values,
            edits,
            first_year: intake.first_year,
            retrain: self.retrain,
            is_forgetting: !self.forget.is_empty(),
            truth: self.truth,
            settled: self.share.map(|share| share.settled),
            share: self.share,
        };

        let mut summary = Summary {
            run: prior.facts.run + 1,
            records: table.len(),
            forgotten: forgotten.len(),
            sources: night.source_summaries(&night.edits.edited(&read), &intake.filtered),
            crowded: night.crowds.iter().map(|crowd| crowd.summary.clone()).collect(),
            ..Summary::default()
        };
        summary.crowded.sort_by_key(|crowded| Reverse(crowded.names));
        let (mut entities, mut results, mut evaluations) = (Vec::new(), Vec::new(), Vec::new());
        let mut models = prior.models.clone();
        let mut clustered = Vec::new();
        for entity in &rules.entities {
            stage(&format!("link {}", entity.name))?;
            clustered.push(night.cluster(entity, &clustered)?);
        }
        stage("IDs")?;
        let parents = |entity: &Entity| Some(clustered[self.truth.and(entity.within)?].linked.clusters.clone());
        let parents: Vec<_> = rules.entities.iter().map(parents).collect();
        let each = rules.entities.par_iter().zip(clustered).zip(parents).with_max_len(1);
        let identified = each.map(|((entity, own), parents)| night.identify(entity, own, parents.as_ref()));
        for (entity, identified) in rules.entities.iter().zip(identified.collect::<Vec<_>>()) {
            let identified = identified?;
            entities.push(identified.state);
            results.push(identified.result);
            summary.entities.push(identified.summary);
            models.extend(identified.model.map(|model| (entity.name.clone(), model)));
            evaluations.extend(identified.evaluation);
        }
        let mixed = night.mixed_clusters(&entities, &results);
        stage("golden records")?;
        let (applied, too_new) = night.attach(&mut attached, &entities, &results)?;
        for (at, applied) in applied.iter().enumerate() {
            if !self.skips_golden || rules.exports.iter().any(|export| export.entity == at) {
                night.publish(at, &entities[at], &mut results, &attached, applied)?;
            }
            summary.entities[at].rejected = night.count_rejected(&results[at], applied);
        }
        summary.exports = figures::export_summaries(rules, &results);
        summary.attached = std::mem::take(&mut attached.summaries);

        entities.extend(
            night.dormant().map(|entity| EntityState { dormant: true, ..import::carried(entity, &night.edits.was) }),
        );
        let facts = Facts { accepted_mixed: mixed.accepted, ..night.facts(Some(&attached)) };
        summary.mixed_clusters.clone_from(&mixed.objections);
        summary.objections = if self.share.is_some() {
            too_new
        } else {
            let sudden = guards::sudden_changes(&guards, &summary, &Census::of(prior), &prior.facts);
            [objections, too_new, sudden, mixed.objections, guards::harm_to_upserts(rules, &stored.facts, &facts)]
                .concat()
        };
        entities.iter_mut().for_each(|entity| entity.pasts.retain(|record, _| !forgotten.contains(record)));
        let state = State { table, entities, facts, models, attached: attached.rows, forgotten };
        Ok(Outcome { state, results, decisions: decisions.to_vec(), summary, evaluations })
    }
}

impl Night<'_> {
    /// The entities that the rules no longer have.
    fn dormant(&self) -> impl Iterator<Item = &EntityState> {
        self.prior.entities.iter().filter(|entity| self.rules.entity(&entity.name).is_none())
    }

    fn prior_of(&self, entity: &str) -> Cow<'_, EntityState> {
        let unknown = || import::carried(&EntityState::default(), &vec![None; self.prior.table.len()]);
        self.prior.entity(entity).map_or_else(|| Cow::Owned(unknown()), Cow::Borrowed)
    }

    fn facts(&self, attached: Option<&Attached>) -> Facts {
        let mut crowded: BTreeMap<String, BTreeSet<_>> = BTreeMap::new();
        for crowd in &self.crowds {
            crowded.entry(crowd.summary.field.clone()).or_default().extend(crowd.keys.iter().cloned());
        }
        let tables = [(self.table, self.cleaned)].into_iter().chain(attached.map(|own| (&own.table, &own.cleaned)));
        let sources = tables.flat_map(|(table, cleaned)| {
            table.sources().iter().enumerate().map(|(at, source)| (source.name.clone(), cleaned.facts(at)))
        });
        Facts {
            run: self.prior.facts.run + 1,
            first_year: Some(self.first_year),
            decisions_seen: self.decisions.len(),
            sources: sources.collect(),
            crowded,
            ..Facts::default()
        }
    }
}
