//! Finds each record's earlier self, also where its source has given it another id.
//!
//! [`Differences`] pairs the records with the prior run's by name alone. A [`Follower`] then finds
//! those whose ids changed, and the rows of records that were forgotten. [`Followed::apply`] renames
//! the former in the history, and drops the latter from the table.

use idemlink_records::{PreviousVersions, RecordIx, Table};
use idemlink_rules::Guards;

use super::evidence::IdUses;
use super::renumbering::{Renumberer, Renumbering};
use crate::error::Result;
use crate::history::History;
use crate::models::Models;
use crate::versions::VersionReader;

/// Compares a table with the prior run's, to find each record's earlier self.
#[derive(Clone, Copy)]
pub struct Follower<'a> {
    /// Reads versions by the prior run's statistics, as this run's are not known yet.
    pub reader: VersionReader<'a>,
    /// The limits on the comparisons.
    pub budgets: Guards,
    /// The models by which versions of a record are compared.
    pub models: &'a dyn Models,
    /// Whether each source's ids last from run to run, if the whole table has shown that already.
    /// With `None`, it is judged from this table, which must then be whole.
    pub id_uses: Option<&'a IdUses>,
}

/// How a table differs from the prior run's, going by the records' names alone.
pub struct Differences {
    /// For each record, the record of the prior table that it continues.
    pub prior_places: Vec<Option<RecordIx>>,
    /// The records of the prior table that left or changed, with their values then.
    pub previous: PreviousVersions,
}

impl Differences {
    /// Compares with a prior table that has all its values.
    pub fn between(prior: &Table, table: &Table) -> Self {
        let prior_places = table.places_in(prior);
        let previous = PreviousVersions::between(prior, table, &prior_places);
        Self {
            prior_places,
            previous,
        }
    }

    /// The records that the prior table lacks, or has with other values.
    pub fn new_or_changed(&self) -> Vec<RecordIx> {
        // Both tables are in order of name, so the changed records come in the order of their places.
        let mut changed = self.previous.records.iter().peekable();
        let mut has_changed = |place: RecordIx| {
            while changed.next_if(|&&earlier| earlier < place).is_some() {}
            changed.peek() == Some(&&place)
        };
        let records = RecordIx::all(self.prior_places.len());
        records
            .filter(|&record| self.prior_places[record].is_none_or(&mut has_changed))
            .collect()
    }
}

/// How a table differs from the prior run's, once its records are known under any new ids.
pub struct Followed {
    /// The differences go by the records' names, until [`apply`](Self::apply) corrects them.
    pub differences: Differences,
    /// The records that have new ids, and the rows to skip.
    pub renumbering: Renumbering,
}

impl Follower<'_> {
    /// Finds the renumbered and the forgotten rows. It changes nothing, so that the table can be
    /// cleaned meanwhile.
    pub fn follow(
        &self,
        history: &History,
        table: &Table,
        differences: Differences,
    ) -> Result<Followed> {
        let renumberer = Renumberer {
            reader: self.reader,
            budgets: self.budgets,
            models: self.models,
            id_uses: self.id_uses,
            prior: &history.state,
            decisions: &history.decisions,
            erased: &history.erased,
            table,
            prior_places: &differences.prior_places,
            previous: &differences.previous,
        };
        let renumbering = renumberer.run()?;
        Ok(Followed {
            differences,
            renumbering,
        })
    }
}

impl Followed {
    /// The result for the prior run's table itself, in which nothing differs.
    pub fn unchanged(table: &Table) -> Self {
        let differences = Differences {
            prior_places: RecordIx::all(table.len()).map(Some).collect(),
            previous: PreviousVersions::default(),
        };
        Self {
            differences,
            renumbering: Renumbering::default(),
        }
    }

    /// Gives the history this run's record ids, and returns the table without its forgotten rows.
    pub fn apply(&mut self, history: &mut History, table: Table) -> Table {
        let renames = std::mem::take(&mut self.renumbering.renames);
        let skipped = &self.renumbering.skipped;
        if renames.is_empty() && skipped.is_empty() {
            return table;
        }
        let table = table.without(skipped);
        let differences = &mut self.differences;
        if !renames.is_empty() {
            history.rename(renames);
            let renames = history.renames.last().expect("it was just added");
            differences.previous = renames.previous_versions(&differences.previous, &history.state);
        }
        differences.prior_places = table.places_in(&history.state.table);
        table
    }
}
