//! The run of a rule file with no entity, from its sources to its outcome.

use idemlink_pipeline::conversion::{Converted, PackedSource, convert};
use idemlink_pipeline::resolution::Resolution;
use idemlink_records::{PackedTable, State, Table};
use idemlink_rules::Rules;

use crate::clock::this_year;
use crate::error::Result;
use crate::input::Sources;
use crate::input::row_counts::set_row_counts;
use crate::outcome::Outcome;

/// Converts the sources. The outcome has the exports and the figures, and no records of its own.
pub(crate) fn converted(rules: &Rules, mut sources: Sources) -> Result<Outcome> {
    let mut packed = Vec::new();
    for table in sources.tables {
        let name = table.name.clone();
        // Records that a program added one by one are in the table itself.
        let blocks = sources.blocks.remove(&name);
        let blocks = blocks.unwrap_or_else(|| vec![PackedTable::of(table)]);
        packed.push(PackedSource { name, blocks });
    }
    let Converted {
        mut summary,
        tables,
    } = convert(rules, packed, this_year())?;
    set_row_counts(&mut summary, sources.row_counts);
    let resolution = Resolution {
        state: State {
            table: Table::new(rules.field_names(), Vec::new()),
            ..State::default()
        },
        results: Vec::new(),
        decisions: Vec::new(),
        renames: Vec::new(),
        summary,
    };
    let mut outcome = Outcome::new(rules, resolution);
    outcome.add_shaped(rules, tables);
    Ok(outcome)
}
