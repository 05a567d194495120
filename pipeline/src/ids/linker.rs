//! Compares the records that have left with this run's, by each entity's match rules.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_blocking::{Search, Values};
use idemlink_records::{Cells, ClusterIx, IdIx, Reason, RecordIx, RecordName, Registers};
use idemlink_rules::Entity;

use super::departures::DepartedRecord;
use crate::error::Result;
use crate::link::Linked;
use crate::run::Run;
use crate::versions::{VersionReader, Versions, VersionsBuilder, find_links};

/// A record that has left, or one of this run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AnyRecord {
    /// A departed record, by its position among them.
    Departed(usize),
    /// A record of this run's table.
    Current(RecordIx),
}

/// Some departed and some current records in one table, so that rules can compare them.
pub(super) struct ComparisonTable<'a> {
    pub versions: Versions<'a>,
    /// For each version, the record that it is.
    pub records: Vec<AnyRecord>,
}

impl ComparisonTable<'_> {
    /// The current rows of an entity's registers. A departed row is not among them, as it is to be
    /// compared with the rows that may have taken its place.
    fn current_registers(&self, entity: &Entity) -> Registers {
        let table = &self.versions.table;
        let names = entity.registers.iter();
        let sources = names.filter_map(|name| table.source_position(name));
        Registers::from_spans(sources.map(|source| {
            let span = table.span(source);
            let departed = self.records[span.clone()]
                .partition_point(|record| matches!(record, AnyRecord::Departed(_)));
            span.start + departed..span.end
        }))
    }
}

/// For an ID and a cluster, the positions of the ID's departed records that a match rule links to
/// the cluster.
pub(super) type Claims = BTreeMap<(IdIx, ClusterIx), BTreeSet<usize>>;

/// Links the departed records for one entity after another, parents first.
pub(super) struct DepartureLinker<'n, 'a> {
    pub run: &'n Run<'a>,
    pub linked: &'n Linked,
    pub reader: VersionReader<'n>,
    pub departures: Vec<DepartedRecord<'a>>,
    /// For each entity that is done, and each of its prior IDs, the cluster that continues the ID.
    pub continuing_clusters: Vec<Vec<Option<ClusterIx>>>,
}

impl<'n> DepartureLinker<'n, '_> {
    /// Whether a record is new in this run, or edited for any entity.
    pub fn is_new_or_edited(&self, record: RecordIx) -> bool {
        let mut entities = self.linked.evidence.iter();
        self.run.edits.prior_places[record].is_none()
            || entities.any(|entity| entity.edited[record])
    }

    pub fn name(&self, record: AnyRecord) -> RecordName {
        match record {
            AnyRecord::Departed(position) => self.departures[position].name.clone(),
            AnyRecord::Current(record) => self.run.table.name(record),
        }
    }

    /// Puts these records in one table, in order of source. The departed ones must come first.
    pub fn comparison_table(
        &self,
        records: impl Iterator<Item = AnyRecord>,
    ) -> ComparisonTable<'n> {
        let table = self.run.table;
        let mut records: Vec<AnyRecord> = records.collect();
        records.sort_by_key(|&record| match record {
            AnyRecord::Departed(position) => self.departures[position].name.source.as_str(),
            AnyRecord::Current(record) => table.key(record).0,
        });
        let old_positions = self.run.edits.previous.table.positions_of(table.fields());
        let new_positions = table.positions_of(table.fields());
        let mut builder = VersionsBuilder::new(self.reader);
        for &record in &records {
            match record {
                AnyRecord::Departed(position) => {
                    self.departures[position].add_to(&mut builder, self.run, &old_positions)
                }
                AnyRecord::Current(record) => builder.add_record(table, record, &new_positions),
            };
        }
        ComparisonTable {
            versions: builder.finish(),
            records,
        }
    }

    /// A current record's cluster, or the cluster that continues a departed record's ID.
    fn cluster_of(&self, entity: usize, record: AnyRecord) -> Option<ClusterIx> {
        match record {
            AnyRecord::Departed(position) => {
                let id = self.departures[position].ids[entity]?;
                self.continuing_clusters[entity][id]
            }
            AnyRecord::Current(record) => self.linked.clusterings[entity].clusters.of(record),
        }
    }

    /// The values that an entity's conditions read from a comparison table.
    pub fn values(&self, entity: usize, table: &ComparisonTable) -> Result<Values> {
        let entity_rules = &self.run.rules.entities[entity];
        table.versions.scored_values(
            entity_rules,
            &table.current_registers(entity_rules),
            self.linked.evidence[entity].model.as_deref(),
            &self.run.guards,
            |earlier, version| Some(self.cluster_of(earlier, table.records[version])?.0),
        )
    }

    /// Runs an entity's match rules between its departed records and its new or edited ones. With
    /// `compares_all`, the unchanged records take part too.
    pub fn claims(
        &self,
        entity: usize,
        table: &ComparisonTable,
        compares_all: bool,
    ) -> Result<Claims> {
        let entity_rules = &self.run.rules.entities[entity];
        let versions: Vec<RecordIx> = RecordIx::all(table.records.len())
            .filter(|&version| self.takes_part(entity, table.records[version], compares_all))
            .collect();
        let parents = entity_rules.within.map(|parent| {
            let records = table.records.iter();
            Cells::from_iter(records.map(|&record| Some(self.cluster_of(parent, record)?.0)))
        });
        let budgets = &self.run.guards;
        let values = self.values(entity, table)?;
        let search = Search {
            values: &values,
            records: &versions,
            scope: parents.as_ref(),
            registers: &table.current_registers(entity_rules),
            max_pairs: budgets.max_pairs,
        };

        let mut claims = Claims::new();
        find_links(entity_rules, search, budgets, |one, other| {
            self.add_claims(entity, table, one, other, &mut claims);
        })?;
        Ok(claims)
    }

    /// Whether a record is compared for an entity. One that `assume_one` placed never is.
    fn takes_part(&self, entity: usize, record: AnyRecord, compares_all: bool) -> bool {
        match record {
            AnyRecord::Departed(position) => self.departures[position].ids[entity].is_some(),
            AnyRecord::Current(record) => {
                let clustering = &self.linked.clusterings[entity];
                clustering.clusters.of(record).is_some()
                    && clustering.reasons[record] != Reason::Assumed
                    && (compares_all || self.is_new_or_edited(record))
            }
        }
    }

    /// Notes that each departed record in `one` is linked to the cluster of each current record in
    /// `other`.
    fn add_claims(
        &self,
        entity: usize,
        table: &ComparisonTable,
        one: &[RecordIx],
        other: &[RecordIx],
        claims: &mut Claims,
    ) {
        let departed: Vec<usize> = one
            .iter()
            .filter_map(|&version| match table.records[version] {
                AnyRecord::Departed(position) => Some(position),
                AnyRecord::Current(_) => None,
            })
            .collect();
        if departed.is_empty() {
            return;
        }
        let clusters: BTreeSet<ClusterIx> = other
            .iter()
            .filter_map(|&version| match table.records[version] {
                AnyRecord::Departed(_) => None,
                current @ AnyRecord::Current(_) => self.cluster_of(entity, current),
            })
            .collect();
        for cluster in clusters {
            for &position in &departed {
                let id =
                    self.departures[position].ids[entity].expect("only those with an ID take part");
                claims.entry((id, cluster)).or_default().insert(position);
            }
        }
    }
}
