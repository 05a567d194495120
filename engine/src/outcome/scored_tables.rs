//! The tables that only some jobs have: `links` and `matches`.

use idemlink_records::{EntityResult, EntityState, RecordIx};
use idemlink_tables::{Kind, Rows};

use super::Outcome;
use super::tables::header;

impl Outcome {
    /// Returns the links that joined each cluster, with their rules and scores: `n - 1` links for
    /// a cluster of `n` records. It is `None` unless the rules have `links = true` under `[job]`.
    pub fn links(&self) -> Option<Rows<'_>> {
        if !self.optional_tables.contains(&"links") {
            return None;
        }
        let headings = header(["entity", "a", "b", "rule", "score"]);
        let links = self.of_all_entities(|result| &result.links);
        let rows = Rows::new(headings, links.len(), move |row, cell| {
            let (entity, link) = links[row];
            cell(&entity.name);
            for record in link.records {
                cell(&self.record_name(record));
            }
            cell(link.reason.name(&entity.rule_names));
            cell(&link.score.to_string());
        });
        Some(rows.with_kind(Kind::Real, [4]))
    }

    /// Returns, for each entity and each record outside the registers, the register's record that
    /// it matches and the runner-up. It is `None` unless a source has `reference = true`.
    pub fn matches(&self) -> Option<Rows<'_>> {
        if !self.optional_tables.contains(&"matches") {
            return None;
        }
        let headings = header([
            "entity",
            "source",
            "record_id",
            "match",
            "score",
            "runner_up",
            "runner_up_score",
        ]);
        let matches = self.of_all_entities(|result| &result.matches);
        let rows = Rows::new(headings, matches.len(), move |row, cell| {
            let (entity, found) = matches[row];
            let (source, record_id) = self.resolution.state.table.key(found.record);
            cell(&entity.name);
            cell(source);
            cell(record_id);
            for counterpart in [found.matched, found.runner_up] {
                match counterpart {
                    Some(counterpart) => {
                        cell(&self.record_name(counterpart.record));
                        cell(&counterpart.score.to_string());
                    }
                    None => {
                        cell("");
                        cell("");
                    }
                }
            }
        });
        Some(rows.with_kind(Kind::Real, [4, 6]))
    }

    /// Lists the items of every entity's result in turn, each with its entity.
    pub(super) fn of_all_entities<T>(
        &self,
        items_of: fn(&EntityResult) -> &[T],
    ) -> Vec<(&EntityState, &T)> {
        self.entities()
            .flat_map(|(entity, result)| items_of(result).iter().map(move |item| (entity, item)))
            .collect()
    }

    /// A record's name, as `source:record_id`.
    pub(super) fn record_name(&self, record: RecordIx) -> String {
        self.resolution.state.table.name(record).to_string()
    }
}
