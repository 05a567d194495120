//! Finds how each column writes dates and numbers. `03/04/2020` alone cannot tell day from month,
//! but the other values of its column usually can.

use idemlink_fields::{
    Ambiguity, AmbiguousNotation, Cleaner, DateOrder, Notation, NotationEvidence,
};
use idemlink_records::{FieldIx, SourceTable, Table};
use idemlink_rules::{Entity, Field, GoldenColumn, Mode, Problem, Ranked, Rules, Strategy, Where};
use rayon::prelude::*;

use super::TableStatistics;
use crate::cleaning::{ColumnNotation, Notations};
use crate::error::{Error, InputKind, Result};

/// Settles the notation of columns, from their values and from what earlier runs found.
#[derive(Clone, Copy)]
pub struct NotationFinder<'a> {
    /// The rules, which may declare a notation.
    pub rules: &'a Rules,
    /// One cleaner for each field.
    pub cleaners: &'a [Cleaner],
    /// A column whose values show nothing keeps the notation that it has here.
    pub earlier: &'a TableStatistics,
}

impl NotationFinder<'_> {
    /// Settles every column of a table.
    pub(crate) fn of_table(&self, table: &Table) -> Result<Notations> {
        let by_field: Vec<Result<_>> = (0..self.cleaners.len())
            .into_par_iter()
            .with_max_len(1)
            .map(|field| self.of_field(table, FieldIx::new(field)))
            .collect();
        // Collecting in two steps reports the first field's error, whichever thread was faster.
        by_field.into_iter().collect()
    }

    /// Settles one field's column in each source of a table.
    pub fn of_field(&self, table: &Table, field: FieldIx) -> Result<Vec<ColumnNotation>> {
        let sources = table.sources().iter();
        sources
            .map(|source| self.of_column(source, field))
            .collect()
    }

    /// Whether a source's column surely has its earlier notation, once these rows are added to it.
    pub fn keeps_notation(&self, rows: &SourceTable, field: FieldIx) -> bool {
        if rows.columns[field].is_none() {
            return true;
        }
        let earlier = self
            .earlier
            .notation(&rows.name, &self.rules.fields[field].name);
        match self.of_column(rows, field) {
            Ok(found) if found.is_settled => found.notation == earlier.unwrap_or_default(),
            Ok(_) => earlier.is_none(),
            Err(_) => false,
        }
    }

    /// Refuses new rows of an upsert source that plainly write a column otherwise than the stored rows
    /// that stay. Those would outvote them.
    pub(crate) fn check_fits_stored(&self, rows: &SourceTable) -> Result<()> {
        for field in FieldIx::all(self.cleaners.len()) {
            let column = rows.columns[field].as_ref();
            if let Some(column) = column.filter(|_| self.could_misfit(&rows.name, field)) {
                let evidence = self.cleaners[field].evidence(column.values.iter());
                if let Some(message) = self.misfit(&rows.name, field, &evidence) {
                    return Err(Error::input(InputKind::Column, message));
                }
            }
        }
        Ok(())
    }

    /// Whether a source's stored rows have a notation in this field that new rows must keep to.
    pub fn could_misfit(&self, source: &str, field: FieldIx) -> bool {
        let earlier = self
            .earlier
            .notation(source, &self.rules.fields[field].name);
        self.cleaners[field].has_notation()
            && is_compared(self.rules, field)
            && earlier.unwrap_or_default() != Notation::default()
    }

    /// Says how new rows with this evidence would be misread among the stored ones, if they would.
    pub fn misfit(
        &self,
        source: &str,
        field: FieldIx,
        evidence: &NotationEvidence,
    ) -> Option<String> {
        let stored = recall_one(self.rules, self.earlier, source, field);
        let own = self.cleaners[field].infer_notation_from(
            || evidence.clone(),
            None,
            Notation::default(),
        );
        let own = own.ok().filter(|&own| own != Notation::default())?;
        let example = evidence.read_differently(own, stored)?;
        let in_stored = Notation {
            date_order: own.date_order.and(stored.date_order),
            ..stored
        };
        Some(format!(
            "in the new rows of `{source}`, `{}` {}, but in the stored ones it {}. So {example} \
             would be misread. Write them as the stored ones, or make them a source of their own.",
            self.rules.fields[field].name,
            own.describe(),
            in_stored.describe(),
        ))
    }

    fn of_column(&self, source: &SourceTable, field: FieldIx) -> Result<ColumnNotation> {
        let cleaner = &self.cleaners[field];
        match &source.columns[field] {
            Some(column) if cleaner.has_notation() => {
                let evidence = cleaner.evidence(column.values.iter());
                self.by_evidence(&source.name, field, &evidence)
            }
            _ => Ok(settled(Notation::default())),
        }
    }

    /// Settles a column by what its values show. It is an error if they leave a doubt that could
    /// change a result.
    pub fn by_evidence(
        &self,
        source: &str,
        field: FieldIx,
        evidence: &NotationEvidence,
    ) -> Result<ColumnNotation> {
        let rules = self.rules;
        let cleaner = &self.cleaners[field];
        if !cleaner.has_notation() {
            return Ok(settled(Notation::default()));
        }
        let listed = rules.source(source);
        let declared = listed.and_then(|source| source.date_order);
        let earlier = self.earlier.notation(source, &rules.fields[field].name);
        let earlier = earlier.unwrap_or_default();
        let unsettled = match cleaner.infer_notation_from(|| evidence.clone(), declared, earlier) {
            Ok(notation) => return Ok(settled(notation)),
            Err(unsettled) => unsettled,
        };

        // An upsert source may take a new notation here. Its guard then refuses the run, and says
        // what the change would do to the stored values.
        if listed.is_some_and(|source| source.mode == Mode::Upsert)
            && let Ok(new) =
                cleaner.infer_notation_from(|| evidence.clone(), declared, Notation::default())
            && new != Notation::default()
        {
            return Ok(settled(new));
        }
        if !is_compared(rules, field) {
            return Ok(ColumnNotation {
                notation: assumed(rules, source, field, Notation::default()),
                is_settled: false,
            });
        }
        let problem = describe_doubt(rules, source, &rules.fields[field], unsettled);
        Err(rules.error(&problem).into())
    }
}

/// The notations of a table that is too small to show them, from the whole table's statistics.
pub(crate) fn recall(rules: &Rules, table: &Table, statistics: &TableStatistics) -> Notations {
    let mut notations = Notations::new();
    for field in FieldIx::all(rules.fields.len()) {
        let sources = table.sources().iter();
        let of_sources = sources.map(|source| recall_one(rules, statistics, &source.name, field));
        notations.push(of_sources.map(settled).collect());
    }
    notations
}

/// The notation of one column, from the whole table's statistics.
pub(crate) fn recall_one(
    rules: &Rules,
    statistics: &TableStatistics,
    source: &str,
    field: FieldIx,
) -> Notation {
    let known = statistics.notation(source, &rules.fields[field].name);
    assumed(rules, source, field, known.unwrap_or_default())
}

fn settled(notation: Notation) -> ColumnNotation {
    ColumnNotation {
        notation,
        is_settled: true,
    }
}

/// Completes what is known of a column's notation from the rule file and the defaults.
fn assumed(rules: &Rules, source: &str, field: FieldIx, known: Notation) -> Notation {
    let declared_order = rules.source(source).and_then(|source| source.date_order);
    let declared_comma = rules.fields[field].cleaning.decimal_comma;
    let date_order = declared_order.or(known.date_order);
    Notation {
        date_order: date_order.or(Some(DateOrder::MonthFirst)),
        decimal_comma: known.decimal_comma.or(declared_comma),
    }
}

/// What to tell the user of a column whose values could be misread.
fn describe_doubt(
    rules: &Rules,
    source: &str,
    field: &Field,
    unsettled: AmbiguousNotation,
) -> Problem {
    let AmbiguousNotation { example, doubt } = unsettled;
    let name = &field.name;
    let listed = rules.source(source);
    let span = listed.map_or(&field.span, |source| &source.span);
    match doubt {
        Ambiguity::NoOrder { .. } => {
            let message = format!(
                "in `{source}`, nothing tells day from month in a `{name}` such as {example}"
            );
            let mut help = format!(
                "under [sources.{source}], set date_order = \"mdy\" (month first) or \"dmy\" \
                 (day first)"
            );
            if rules.sources.is_empty() {
                help += ". Any other source then needs its own [sources.NAME] too";
            }
            Problem::new(span, message).help(help)
        }
        Ambiguity::WrongOrder {
            stated,
            shown,
            witness,
        } => {
            let is_declared = listed.is_some_and(|source| source.date_order.is_some());
            let claim = if is_declared {
                "date_order is"
            } else {
                "earlier runs read it as"
            };
            let message = format!(
                "in `{source}`, `{name}` has {} dates such as {witness}, but {claim} \"{}\", \
                 so {example} could be misread",
                shown.name(),
                stated.name()
            );
            Problem::new(span, message).help(format!(
                "if the column is {0}, set date_order = \"{0}\" under [sources.{source}]; \
                 otherwise correct those dates",
                shown.name()
            ))
        }
        Ambiguity::DecimalMark => {
            let message = format!(
                "in `{source}`, the values of `{name}` leave its decimal mark in doubt, so \
                 {example} could be misread by a factor of 1,000"
            );
            Problem::new(&field.span, message).help(format!(
                "correct the values that are written differently, or name the mark, \".\" or \
                 \",\", as in: {name} = {{ type = \"number\", decimal_mark = \".\" }}"
            ))
        }
    }
}

/// Whether a rule or a `where` reads the field, an export puts it in standard form, or a golden record
/// or a rank depends on its order or its total.
pub fn is_compared(rules: &Rules, field: FieldIx) -> bool {
    let mut filtered_fields = rules.filters().flat_map(Where::fields);
    let mut exports = rules.exports.iter();
    filtered_fields.any(|filtered| filtered == field)
        || exports.any(|export| export.standardizes(field, &rules.fields))
        || rules.entities.iter().any(|entity| {
            is_read_by(entity, field)
                || is_ordered_by(entity, field)
                || is_added_up_by(entity, field)
        })
}

fn is_read_by(entity: &Entity, field: FieldIx) -> bool {
    entity.fields_read().contains(&field)
        || entity
            .conditions()
            .any(|condition| entity.fields_of(condition).contains(&field))
}

fn is_added_up_by(entity: &Entity, field: FieldIx) -> bool {
    let mut totals = entity.golden.iter().filter_map(GoldenColumn::total);
    totals.any(|total| total.field == field)
}

/// Whether the entity's ranking or golden records depend on the order of the field's values.
fn is_ordered_by(entity: &Entity, field: FieldIx) -> bool {
    let is_ranked = entity
        .rank_by
        .iter()
        .any(|by| by.measure == Ranked::Golden(field));
    let keeps_extreme = matches!(entity.golden[field].strategy, Strategy::Min | Strategy::Max);
    let tells_newest = entity
        .golden
        .iter()
        .any(|column| column.strategy == Strategy::Newest(field));
    is_ranked || keeps_extreme || tells_newest
}
