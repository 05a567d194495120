//! Keeps records' identities across runs. It ties each record to the prior records that it may
//! continue, and gathers what the shards found out about the sources' ids.

use std::collections::{BTreeMap, BTreeSet};

use idemlink::Result;
use idemlink_pipeline::continuity::evidence::IdUse;
use idemlink_pipeline::continuity::sources::fields_read;
use idemlink_pipeline::partition::rows::{RecordRow, table_of};
use idemlink_pipeline::versions::{VersionReader, VersionsBuilder, joint_digest};
use idemlink_records::{FieldIx, PreviousVersions, RecordIx, RecordName, Table};

use crate::broadcast::Followed;
use crate::header::StateHeader;
use crate::shuffle_row::{ShuffleRow, cell, record_node};
use crate::stages::Stages;
use crate::state_rows;

/// The node at which a source's records with this digest meet.
fn digest_node(source: &str, digest: u64) -> i64 {
    record_node((source, "")) ^ digest as i64
}

impl Stages {
    /// Compares records with the prior rows of the same names. It gives a stand-in for each earlier
    /// version of a record, to be linked as a record is, and the ties between versions that have
    /// equal values.
    pub(crate) fn versions(&self, rows: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let table = self.table(rows)?;
        let stored = state_rows::records(rows)?;
        let prior_table = table_of(&self.rules, &self.broadcast.prior.metadata, &stored);
        let prior_places = table.places_in(&prior_table);
        let former = PreviousVersions::between(&prior_table, &table, &prior_places);

        let mut found = Vec::new();
        if self.broadcast.prior.metadata.run > 0 {
            let new_or_edited = RecordIx::all(table.len()).filter(|&record| {
                prior_places[record]
                    .is_none_or(|place| former.records.binary_search(&place).is_ok())
            });
            found.extend(self.ties_by_values(&table, new_or_edited.collect()));
        }
        let all_former = RecordIx::all(former.table.len()).collect();
        found.extend(self.ties_by_values(&former.table, all_former));
        for place in RecordIx::all(former.table.len()) {
            let values = FieldIx::all(self.rules.fields.len())
                .map(|field| cell(former.table.texts(place, field)));
            found.extend(self.stand_in(&former.table.name(place), 0, values));
        }
        for (name, row) in &stored {
            self.add_departed_versions(name, row, &mut found);
        }
        Ok(found)
    }

    /// Adds the ties and stand-ins for the versions of a record that left in earlier runs.
    fn add_departed_versions(
        &self,
        name: &RecordName,
        stored: &RecordRow,
        found: &mut Vec<ShuffleRow>,
    ) {
        let node = record_node((&name.source, &name.id));
        for ids in stored.ids.values() {
            let Some((_, Some(digests))) = &ids.departure else {
                continue;
            };
            let digest = joint_digest(digests.iter().copied());
            if digest != 0 {
                found.push(ShuffleRow::tie(node, digest_node(&name.source, digest)));
            }
        }
        for (departed, number) in stored.departed.iter().zip(1..) {
            let values = self.rules.fields.iter().map(|field| {
                let texts = departed.values.get(&field.name).into_iter().flatten();
                cell(texts.map(String::as_str))
            });
            found.extend(self.stand_in(name, number, values));
        }
    }

    /// Makes an earlier version into a record, under an id that no real row has, and ties that to
    /// the name that the version had.
    fn stand_in(
        &self,
        name: &RecordName,
        number: usize,
        values: impl Iterator<Item = String>,
    ) -> Vec<ShuffleRow> {
        // Links are searched among the sources that arrived, so the records of one that is gone
        // pass for another's.
        let sources = self.broadcast.sources.keys();
        let mut linkable = sources.filter(|source| !self.is_attached(source));
        let same_source = linkable.clone().find(|&source| *source == name.source);
        let Some(source) = same_source.or(linkable.next()) else {
            return Vec::new();
        };
        let record = ShuffleRow::record((source, &format!("\u{1}{number} {name}\u{1}")), values);
        vec![
            ShuffleRow::tie(record.node, record_node((&name.source, &name.id))),
            record,
        ]
    }

    /// Ties each of these records to the others of its source that agree in all the fields that the
    /// rules read, or in all that one entity reads.
    fn ties_by_values(&self, table: &Table, records: Vec<RecordIx>) -> Vec<ShuffleRow> {
        let metadata = &self.broadcast.prior.metadata;
        let positions = table.positions_of(table.fields());
        let reader = VersionReader::new(&self.fitted.rules, &self.fitted.prior, metadata);
        let mut builder = VersionsBuilder::new(reader);
        for &record in &records {
            builder.add_record(table, record, &positions);
        }
        let versions = builder.finish();
        let of_entities: Vec<BTreeSet<FieldIx>> = self
            .rules
            .entities
            .iter()
            .map(|entity| entity.fields_read())
            .collect();
        let mut shared_by_source = BTreeMap::new();
        let mut ties = Vec::new();
        for (version, &record) in RecordIx::all(records.len()).zip(&records) {
            let name @ (source, _) = table.key(record);
            let shared = shared_by_source
                .entry(source)
                .or_insert_with(|| self.shared_fields_read(source));
            let digests = of_entities
                .iter()
                .map(|fields| versions.digest(metadata, version, fields))
                .filter(|&digest| digest != 0);
            let digests: BTreeSet<u64> = digests
                .chain([versions.digest(metadata, version, shared)])
                .collect();
            ties.extend(
                digests
                    .into_iter()
                    .map(|digest| ShuffleRow::tie(record_node(name), digest_node(source, digest))),
            );
        }
        ties
    }

    /// The fields that the rules read, and that a source has both in this run and in the prior
    /// state.
    fn shared_fields_read(&self, source: &str) -> BTreeSet<FieldIx> {
        let mut fields = fields_read(&self.rules);
        let columns = self
            .broadcast
            .sources
            .contains_key(source)
            .then(|| self.columns(source));
        let has_column = |field: FieldIx| columns.as_ref().is_some_and(|columns| columns[field]);
        fields.retain(|&field| {
            has_column(field)
                && self
                    .broadcast
                    .prior
                    .had_column(source, &self.rules.fields[field].name)
        });
        fields
    }

    /// Judges whether each source's ids last, from what all the shards found. The shards assumed
    /// that they do, so any other source must be counted again.
    pub(crate) fn learn_followed(&mut self, followed: Followed) {
        self.broadcast.recounted.clear();
        let prior_records = &self.broadcast.prior.counts.records;
        for (source, ids) in &followed.findings.sources {
            let records = prior_records.get(source).copied().unwrap_or(0);
            let id_use = ids.evidence.judge(IdUse::Lasting, records);
            if ids.id_use == IdUse::Lasting
                && id_use != IdUse::Lasting
                && !self.fitted.id_uses.contains_key(source)
            {
                self.fitted.id_uses.insert(source.clone(), id_use);
                self.broadcast.recounted.push(source.clone());
            }
        }
        self.broadcast.followed = followed;
    }

    /// The prior header, with the decisions and the erasures as they are after this run.
    pub(crate) fn followed_header(&self) -> StateHeader {
        let mut header = self.broadcast.prior.clone();
        for (position, side, name) in &self.broadcast.followed.decided {
            let decision = &mut header.decisions[*position];
            [&mut decision.a, &mut decision.b][*side].clone_from(name);
        }
        for (position, noted) in &self.broadcast.followed.circumstances {
            header.decisions[*position].circumstances.clone_from(noted);
        }
        for (position, erasure) in &self.broadcast.followed.erasures {
            header.erasures[*position].absorb(erasure);
        }
        header
    }
}
