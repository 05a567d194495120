//! Stage 5, survivorship: each cluster's golden record, their order, and the exports that have it.

use std::sync::{Arc, OnceLock};

use idemlink_identity::{Ranking, Survivorship};
use idemlink_records::{
    ClusterIx, Clusters, Column, EntityResult, ExportFilter, ExportResult, FieldIx, GoldenTable,
    Lists, RankBasis,
};
use idemlink_rules::{Count, Entity, Export};
use rayon::prelude::*;

use crate::attach::{Attachments, EntityAttachments};
use crate::error::Result;
use crate::filter::{CompiledFilter, Filtered, Rows};
use crate::ids::Identified;
use crate::overrides;
use crate::run::Run;
use crate::shaping::{ClusterShaper, ShapedTable};

/// One entity's golden records.
pub struct GoldenRecords {
    table: GoldenTable,
    /// The clusters in order of rank.
    ranking: Vec<ClusterIx>,
    /// For each cluster, bytes that sort as its rank does. They order clusters across machines.
    pub sort_keys: Lists<u8>,
    /// The stored counts by which a database can rank the clusters, if those suffice.
    rank_counts: Option<Vec<&'static str>>,
    exports: Vec<ExportResult>,
    /// The cleaned columns, whose dictionaries have the values that overrides set too.
    cleaned: Vec<Arc<Column>>,
    /// Which clusters take part in each of the entity's exports that are no views.
    selections: Vec<ExportResult>,
}

impl GoldenRecords {
    /// Makes one of the entity's exports that is no view. It needs the clusters of the whole table.
    pub fn shape(&self, run: &Run, clusters: &Clusters, export: &Export) -> Result<ShapedTable> {
        let mut selections = self.selections.iter();
        let selection = selections.find(|selection| selection.name == export.name);
        let shaper = ClusterShaper {
            run,
            export,
            clusters,
            golden: &self.table,
            cleaned: &self.cleaned,
            ranking: &self.ranking,
        };
        shaper.table(selection.expect("the export is of this entity"))
    }

    /// Completes the entity's result.
    pub fn add_to(self, result: &mut EntityResult) {
        result.golden = self.table.without_values();
        result.ranking = self.ranking;
        result.exports = self.exports;
        result.rank_by = match self.rank_counts {
            Some(counts) => RankBasis::Counts(counts),
            None => RankBasis::Keys(self.sort_keys),
        };
    }
}

/// Makes the golden records of the entity at this position.
pub fn golden_records(
    run: &Run,
    identified: &Identified,
    attachments: &Attachments,
    position: usize,
) -> Result<GoldenRecords> {
    let rules = run.rules;
    let entity = &rules.entities[position];
    let result = &identified.results[position];
    let counter = MemberCounter::new(run, identified, attachments, position);

    let survivorship = Survivorship {
        rules,
        entity,
        table: run.table,
        cleaners: &run.cleaned.cleaners,
        cleaned: &run.cleaned.columns,
        matchable: &run.prepared.matchable,
        shown: &|record, field, value| run.cleaned.typed_value(run.table, record, field, value),
        spellings: &|record, field, value| run.cleaned.spellings(run.table, record, field, value),
        clusters: &result.clusters,
        rejected: &attachments.entities[position].rejected,
        count: &|cluster, count| counter.count(cluster, count),
    };
    let mut golden = survivorship.table();
    let state = &identified.states[position];
    let cleaned = overrides::apply(run, entity, state, &result.ids, &mut golden);

    let attached = &attachments.attached;
    let clusters = GoldenClusters {
        entity,
        clusters: &result.clusters,
        golden: &golden,
        counter: &counter,
        attachments: &attachments.entities[position],
        records: Rows {
            table: run.table,
            cleaned: &cleaned,
        },
        attached_rows: Rows {
            table: &attached.table,
            cleaned: &attached.cleaned.columns,
        },
    };
    let ranking = Ranking {
        rules,
        entity,
        golden: &golden,
        cleaned: &cleaned,
        count: &|cluster, count| clusters.count(cluster, count),
    };
    let (order, sort_keys) = ranking.order(&result.ids, &state.ledger);
    let rank_counts = match ranking.basis(Lists::default()) {
        RankBasis::Counts(counts) => Some(counts),
        RankBasis::Keys(_) => None,
    };
    let mut exports = Vec::new();
    let mut selections = Vec::new();
    let all_exports = rules.exports.iter();
    for export in all_exports.filter(|export| export.entity == Some(position)) {
        let list = if export.is_view() {
            &mut exports
        } else {
            &mut selections
        };
        list.push(clusters.export(run, export)?);
    }
    Ok(GoldenRecords {
        exports,
        selections,
        cleaned,
        table: golden,
        ranking: order,
        sort_keys,
        rank_counts,
    })
}

/// Counts what a cluster holds: records, attached rows, or clusters of an entity within it.
struct MemberCounter<'a> {
    run: &'a Run<'a>,
    results: &'a [EntityResult],
    attachments: &'a Attachments,
    position: usize,
    /// For each entity, how many of its clusters each cluster holds. Few rule files ask.
    children: Vec<OnceLock<Vec<u32>>>,
}

impl<'a> MemberCounter<'a> {
    fn new(
        run: &'a Run<'a>,
        identified: &'a Identified,
        attachments: &'a Attachments,
        position: usize,
    ) -> Self {
        Self {
            run,
            results: &identified.results,
            attachments,
            position,
            children: vec![OnceLock::new(); identified.results.len()],
        }
    }

    fn count(&self, cluster: ClusterIx, count: Count) -> u32 {
        let clusters = &self.results[self.position].clusters;
        match count {
            Count::Inside(child) => {
                let children = &self.results[child].clusters;
                self.children[child].get_or_init(|| count_children(clusters, children))[cluster]
            }
            Count::Attached(source) => {
                let source = &self.run.rules.attached[source].name;
                let table = &self.attachments.attached.table;
                let rows = self.attachments.entities[self.position].rows(cluster);
                rows.iter()
                    .filter(|&&row| table.key(row).0 == source)
                    .count() as u32
            }
            // The golden table counts sources and completeness itself, and never asks for them.
            Count::Records | Count::Sources | Count::Completeness => {
                clusters.members(cluster).len() as u32
            }
        }
    }
}

/// For each parent cluster, how many child clusters it holds. All of a child's records are in one.
fn count_children(parents: &Clusters, children: &Clusters) -> Vec<u32> {
    let mut counts = vec![0; parents.len()];
    for (_, members) in children.iter() {
        if let Some(parent) = parents.of(members[0]) {
            counts[parent] += 1;
        }
    }
    counts
}

/// An entity's clusters, with all that a rank or an export's `where` can ask of them.
struct GoldenClusters<'a> {
    entity: &'a Entity,
    clusters: &'a Clusters,
    golden: &'a GoldenTable,
    counter: &'a MemberCounter<'a>,
    attachments: &'a EntityAttachments,
    records: Rows<'a>,
    attached_rows: Rows<'a>,
}

impl GoldenClusters<'_> {
    fn count(&self, cluster: ClusterIx, count: Count) -> u32 {
        match count {
            Count::Sources => self.golden.sources(cluster),
            Count::Completeness => self.golden.completeness(cluster),
            Count::Records | Count::Inside(_) | Count::Attached(_) => {
                self.counter.count(cluster, count)
            }
        }
    }

    fn export(&self, run: &Run, export: &Export) -> Result<ExportResult> {
        let year = run.prepared.statistics.year;
        let mut parts = Vec::new();
        for part in export.filter.iter().flat_map(|filter| &filter.parts) {
            parts.push(CompiledFilter::new(
                run.rules,
                &part.filter,
                self.records,
                self.attached_rows,
                year,
            )?);
        }
        let failed_parts = (0..self.clusters.len())
            .into_par_iter()
            .map(|cluster| self.failed_parts(&parts, ClusterIx::new(cluster)))
            .collect();
        let filter = export.filter.as_ref().map(|filter| ExportFilter {
            text: filter.text.clone(),
            parts: filter.parts.iter().map(|part| part.text.clone()).collect(),
        });
        Ok(ExportResult {
            name: export.name.clone(),
            columns: export.columns.clone(),
            filter,
            failed_parts,
        })
    }

    /// A bit for each of these parts of a `where` that a cluster fails.
    fn failed_parts(&self, parts: &[CompiledFilter], cluster: ClusterIx) -> u64 {
        let mut failed = 0;
        for (position, part) in parts.iter().enumerate() {
            if !part.holds(&(self, cluster)) {
                failed |= 1 << position;
            }
        }
        failed
    }
}

impl Filtered for (&GoldenClusters<'_>, ClusterIx) {
    fn has(&self, field: FieldIx, passes: &[bool]) -> bool {
        let (all, cluster) = *self;
        let columns = all.entity.golden_span(field.index());
        all.golden
            .chosen(cluster, columns)
            .any(|value| passes[value])
    }

    fn count(&self, count: Count) -> u32 {
        let (all, cluster) = *self;
        all.count(cluster, count)
    }

    fn total(&self, cell: usize) -> &str {
        let (all, cluster) = *self;
        all.golden.text(cluster, cell)
    }

    fn has_member(&self, [of_records, of_attached]: &[CompiledFilter; 2]) -> bool {
        let (all, cluster) = *self;
        let mut records = all.clusters.members(cluster).iter();
        let mut attached_rows = all.attachments.rows(cluster).iter();
        records.any(|&record| of_records.holds(&(all.records, record)))
            || attached_rows.any(|&row| of_attached.holds(&(all.attached_rows, row)))
    }
}
