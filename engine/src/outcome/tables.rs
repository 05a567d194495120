//! An outcome as the tables of the output folder. Each table makes a row only when asked for it.

use idemlink_records::{ClusterIx, EntityResult, EntityState, IdIx, RecordIx, Status};
use idemlink_tables::{Kind, Rows};

use super::{ChangeRow, Outcome};

/// How many rows' data is fetched into the processor's cache at a time.
const ROWS_PER_WARMING: usize = 64;

impl Outcome {
    /// Returns the contributing table: every record with its IDs, the rule that links it, and its
    /// fields as typed.
    pub fn contributing(&self) -> Rows<'_> {
        let table = &self.resolution.state.table;
        let mut headings = header(["source", "record_id"]);
        for (entity, _) in self.entities() {
            headings.push(format!("{}_id", entity.name));
            headings.push(format!("{}_rule", entity.name));
        }
        headings.extend_from_slice(table.fields());
        let carried = self.carried_columns();
        headings.extend(carried.iter().map(|(heading, _)| heading.clone()));

        Rows::new(headings, table.len(), move |record, cell| {
            let (source, row) = table.locate(RecordIx::new(record));
            cell(&source.name);
            cell(source.ids.get(row));
            if record.is_multiple_of(ROWS_PER_WARMING) {
                source.warm(row..source.len().min(row + ROWS_PER_WARMING));
            }
            for (entity, _) in self.entities() {
                entity.warm_ids(record);
                cell(entity.id_of(record).unwrap_or_default());
                cell(entity.reason_of(record));
            }
            for column in &source.columns {
                let Some(column) = column else {
                    cell("");
                    continue;
                };
                match column.cells.get(row) {
                    [] => cell(""),
                    &[only] => cell(column.text(only)),
                    _ => cell(&column.texts(row).collect::<Vec<_>>().join("; ")),
                }
            }
            for (_, column) in &carried {
                cell(column.cell(record));
            }
        })
    }

    /// Returns an entity's golden records in order of rank, or `None` if there is no such entity.
    pub fn golden(&self, entity: &str) -> Option<Rows<'_>> {
        let (entity, result) = self.entity(entity)?;
        let states = &self.resolution.state.entities;
        let parent = result.parent.map(|parent| &states[parent]);

        let mut headings = vec![format!("{}_id", entity.name)];
        headings.extend(parent.map(|parent| format!("{}_id", parent.name)));
        let leading_counts = headings.len()..headings.len() + 3;
        headings.extend(header(["rank", "records", "sources"]));
        let first_value = headings.len();
        headings.extend_from_slice(&result.golden.columns);
        let trailing_counts = headings.len() - result.golden.counts..headings.len();

        let rows = Rows::new(headings, result.ranking.len(), move |row, cell| {
            if row.is_multiple_of(ROWS_PER_WARMING) {
                let end = result.ranking.len().min(row + ROWS_PER_WARMING);
                warm_golden_rows(entity, result, parent, &result.ranking[row..end]);
            }
            let cluster = result.ranking[row];
            let members = result.clusters.members(cluster);
            cell(entity.ledger.text(result.ids[cluster]));
            if let Some(parent) = parent {
                cell(parent.id_of(members[0].index()).unwrap_or_default());
            }
            let rank = row + 1;
            let source_count = result.golden.sources(cluster) as usize;
            for count in [rank, members.len(), source_count] {
                cell(itoa::Buffer::new().format(count));
            }
            result.golden.row(cluster).for_each(cell);
        });
        let totals = result.golden.totals.iter().map(|cell| first_value + cell);
        let rows = rows.with_kind(Kind::Count, leading_counts.chain(trailing_counts));
        Some(rows.with_kind(Kind::Real, totals))
    }

    /// Returns an export's rows, or `None` if there is no such export. Clusters are in order of rank.
    pub fn export(&self, name: &str) -> Option<Rows<'_>> {
        for (entity, result) in self.entities() {
            if let Some(export) = result.exports.iter().find(|export| export.name == name) {
                let rows =
                    (0..result.ranking.len()).filter(|&row| export.includes(result.ranking[row]));
                return self.pick_golden(&entity.name, rows.collect(), &export.columns);
            }
        }
        self.shaped_export(name)
    }

    /// Returns some rows of a golden table. Each of `columns` is a new heading, and a name in that table.
    pub(super) fn pick_golden(
        &self,
        entity: &str,
        rows: Vec<usize>,
        columns: &[(String, String)],
    ) -> Option<Rows<'_>> {
        let golden = self.golden(entity)?;
        let mut picked = Vec::new();
        for (heading, golden_name) in columns {
            let mut names = golden.header().iter();
            picked.push((heading.clone(), names.position(|name| name == golden_name)?));
        }
        Some(golden.pick(rows, picked))
    }

    /// Returns what happened to IDs in this run, and each record whose ID changed.
    pub fn changes(&self) -> Rows<'_> {
        self.changes_after(&[])
    }

    /// Returns some rows of earlier runs, followed by this run's changes.
    fn changes_after<'a>(&'a self, earlier: &'a [ChangeRow]) -> Rows<'a> {
        let table = &self.resolution.state.table;
        let changes = self.of_all_entities(|result| &result.changes);
        let headings = header(["entity", "change", "id", "to_id", "source", "record_id"]);
        Rows::new(headings, earlier.len() + changes.len(), move |row, cell| {
            if let Some(earlier_row) = earlier.get(row) {
                for text in earlier_row {
                    cell(text);
                }
                return;
            }
            let (entity, change) = changes[row - earlier.len()];
            let key = change.record.map(|record| table.key(record));
            let (source, record_id) = key.unwrap_or_default();
            cell(&entity.name);
            cell(change.kind.name());
            cell(entity.ledger.text(change.id));
            cell(change.to.map_or("", |to| entity.ledger.text(to)));
            cell(source);
            cell(record_id);
        })
    }

    /// Returns every ID that is no longer in use, with the one that it forwards to, if any.
    pub fn old_ids(&self) -> Rows<'_> {
        let mut old_ids = Vec::new();
        for (entity, _) in self.entities() {
            for id in IdIx::all(entity.ledger.len()) {
                if entity.ledger.statuses[id] != Status::Live {
                    old_ids.push((entity, id));
                }
            }
        }
        let headings = header(["entity", "id", "current_id"]);
        Rows::new(headings, old_ids.len(), move |row, cell| {
            let (entity, id) = old_ids[row];
            let ledger = &entity.ledger;
            cell(&entity.name);
            cell(ledger.text(id));
            cell(
                ledger
                    .current(id)
                    .map_or("", |current| ledger.text(current)),
            );
        })
    }

    /// Returns the pairs that an analyst should look at, strongest first.
    pub fn review(&self) -> Rows<'_> {
        let pairs = self.of_all_entities(|result| &result.review);
        let headings = header(["entity", "a", "b", "reason", "score"]);
        let score_column = headings.len() - 1;
        let rows = Rows::new(headings, pairs.len(), move |row, cell| {
            let (entity, pair) = pairs[row];
            cell(&entity.name);
            cell(&self.record_name(pair.a));
            cell(&self.record_name(pair.b));
            cell(&pair.reason);
            cell(&pair.score.to_string());
        });
        rows.with_kind(Kind::Real, [score_column])
    }

    /// Returns the rows that a job's sources set aside, because they could not be read.
    fn bad_rows(&self) -> Rows<'_> {
        let headings = header(["source", "line", "cause", "text"]);
        let rows = Rows::new(headings, self.bad_rows.len(), move |row, cell| {
            for text in &self.bad_rows[row] {
                cell(text);
            }
        });
        rows.with_kind(Kind::Count, [1])
    }

    /// Returns any of the tables that [`table_names`](Self::table_names) lists.
    pub fn table(&self, name: &str) -> Option<Rows<'_>> {
        match name {
            "bad_rows" if self.optional_tables.contains(&name) => Some(self.bad_rows()),
            _ if self.summary().is_conversion => self.export(name),
            "contributing" => Some(self.contributing()),
            "changes" => Some(self.changes()),
            "old_ids" => Some(self.old_ids()),
            "review" => Some(self.review()),
            "links" if self.optional_tables.contains(&name) => self.links(),
            "matches" if self.optional_tables.contains(&name) => self.matches(),
            _ => self.golden(name).or_else(|| self.export(name)),
        }
    }

    /// Returns the name of every table, which is that of its output file without the extension:
    /// `contributing`, each entity, `changes`, `old_ids`, `review`, `links`, `matches` and
    /// `bad_rows` if the job has them, and each export. A job with no entity has only the last two.
    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        let entities = self.entities().map(|(entity, _)| entity.name.as_str());
        let exports = self.summary().exports.iter();
        let of_linking = ["contributing"]
            .into_iter()
            .chain(entities)
            .chain(["changes", "old_ids", "review"]);
        of_linking
            .filter(|_| !self.summary().is_conversion)
            .chain(self.optional_tables.iter().copied())
            .chain(exports.map(|export| export.name.as_str()))
    }

    /// Returns every table with its name. The table `changes` starts with `earlier_changes`.
    pub(crate) fn tables<'a>(
        &'a self,
        earlier_changes: &'a [ChangeRow],
    ) -> Vec<(&'a str, Rows<'a>)> {
        let mut tables = Vec::new();
        for name in self.table_names() {
            let rows = match name {
                "changes" => Some(self.changes_after(earlier_changes)),
                _ => self.table(name),
            };
            tables.extend(rows.map(|rows| (name, rows)));
        }
        tables
    }
}

pub(super) fn header<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(String::from).into()
}

/// Fetches what these clusters' rows need into the processor's cache. In order of rank the rows lie
/// scattered in memory, and waiting for each in turn would take most of the time.
fn warm_golden_rows(
    entity: &EntityState,
    result: &EntityResult,
    parent: Option<&EntityState>,
    clusters: &[ClusterIx],
) {
    result.golden.warm(clusters);
    let ids = clusters.iter().map(|&cluster| result.ids[cluster].index());
    entity.ledger.ids.warm(ids);
    if let Some(parent) = parent {
        let parent_ids = clusters.iter().map(|&cluster| {
            let first_member = result.clusters.members(cluster)[0];
            parent.assigned_ids[first_member].map_or(0, IdIx::index)
        });
        parent.ledger.ids.warm(parent_ids);
    }
}
