//! The run of a rule file with no entity. It cleans the sources and makes their exports.
//!
//! No record depends on another here, once each column's notation is known. So the records stay
//! packed in blocks, and each thread unpacks and cleans one block at a time.

use idemlink_records::{FieldIx, Interner, PackedTable, Table};
use idemlink_rules::Rules;
use rayon::prelude::*;

use crate::cleaning::{Cleaned, Cleaners, ColumnNotation, Notations, cleaners};
use crate::error::Result;
use crate::intake::{filter_of, select};
use crate::shaping::{Block, RecordShaper, ShapedTable};
use crate::statistics::{NotationFinder, TableStatistics};
use crate::summary::{SourceSummary, Summary};

/// All the rows of one source, in the order in which they are to be listed.
pub struct PackedSource {
    /// The source's name.
    pub name: String,
    /// Its rows. There is at least one block, so that its columns are known.
    pub blocks: Vec<PackedTable>,
}

/// What a conversion made.
pub struct Converted {
    /// Its figures, but for those of the exports.
    pub summary: Summary,
    /// Each export.
    pub tables: Vec<ShapedTable>,
}

/// What all blocks of a conversion share.
struct Converter<'a> {
    rules: &'a Rules,
    cleaners: Cleaners,
    year: i16,
    shapers: Vec<RecordShaper<'a>>,
}

/// Converts the sources. Two-digit years fall in the hundred years up to `year`.
pub fn convert(rules: &Rules, mut sources: Vec<PackedSource>, year: i16) -> Result<Converted> {
    let exports = rules.exports.iter();
    let converter = Converter {
        rules,
        cleaners: cleaners(rules, year),
        year,
        shapers: exports
            .map(|export| RecordShaper::new(rules, export))
            .collect(),
    };
    let mut summary = Summary {
        is_conversion: true,
        run: 1,
        ..Summary::default()
    };
    sources.sort_by_key(|source| (rules.distrust(&source.name), source.name.clone()));
    let mut first_block = 0;
    for source in sources {
        let blocks = source.blocks.len();
        let figures = converter.add_source(source, first_block)?;
        summary.records += figures.records;
        summary.sources.push(figures);
        first_block += blocks;
    }
    let shapers = converter.shapers.into_iter();
    Ok(Converted {
        tables: shapers
            .map(|shaper| shaper.finish(summary.records))
            .collect(),
        summary,
    })
}

impl Converter<'_> {
    /// Adds a source to every export, and returns its figures. Its blocks are numbered from
    /// `first_block` on.
    fn add_source(&self, source: PackedSource, first_block: usize) -> Result<SourceSummary> {
        let fields = (0..self.rules.fields.len()).into_par_iter();
        let notations: Vec<_> = fields
            .map(|field| self.notation(&source, FieldIx::new(field)))
            .collect();
        // Collecting in two steps reports the first error, whichever thread was faster.
        let notations: Notations = notations
            .into_iter()
            .map(|notation| Ok(vec![notation?]))
            .collect::<Result<_>>()?;

        let PackedSource { name, blocks } = source;
        let blocks = blocks.into_par_iter().enumerate();
        let of_blocks: Vec<_> = blocks
            .map(|(number, block)| self.add_block(&name, block, first_block + number, &notations))
            .collect();
        let mut figures = SourceSummary {
            name,
            ..SourceSummary::default()
        };
        for of_block in of_blocks {
            add_figures(&mut figures, of_block?);
        }
        // Blocks from different files may have different columns.
        figures
            .fields
            .sort_by_key(|field| self.rules.field(&field.name));
        Ok(figures)
    }

    /// Settles how a source writes a field's dates or numbers, by the values of all its blocks.
    fn notation(&self, source: &PackedSource, field: FieldIx) -> Result<ColumnNotation> {
        let cleaner = &self.cleaners[field];
        let mut distinct = Interner::default();
        if cleaner.has_notation() {
            let blocks = source.blocks.iter();
            for column in blocks.filter_map(|block| block.columns[field].as_ref()) {
                distinct.intern_all(column.values().iter(), &mut Vec::new());
            }
        }
        let finder = NotationFinder {
            rules: self.rules,
            cleaners: &self.cleaners,
            earlier: &TableStatistics::default(),
        };
        finder.by_evidence(
            &source.name,
            field,
            &cleaner.evidence(distinct.texts().iter()),
        )
    }

    /// Adds one block to every export, and returns its figures.
    fn add_block(
        &self,
        source: &str,
        block: PackedTable,
        number: usize,
        notations: &Notations,
    ) -> Result<SourceSummary> {
        let rules = self.rules;
        let mut table = Table::new(rules.field_names(), vec![block.unpack(source)]);
        let mut cleaned = Cleaned::new(rules, &table, &self.cleaners, notations);
        let rows_read = table.len();
        if let Some(filter) = filter_of(rules, source) {
            let kept = select(rules, &table, &cleaned, filter, self.year)?;
            table = Table::new(rules.field_names(), vec![kept]);
            cleaned = Cleaned::new(rules, &table, &self.cleaners, notations);
        }
        let block = Block::new(rules, &table, &cleaned, &[], self.year);
        for shaper in &self.shapers {
            shaper.add(number, &block)?;
        }
        Ok(SourceSummary {
            records: table.len(),
            filtered: rows_read - table.len(),
            fields: cleaned.summaries(0),
            ..SourceSummary::default()
        })
    }
}

/// Adds the figures of a block to those of its source.
fn add_figures(source: &mut SourceSummary, block: SourceSummary) {
    source.records += block.records;
    source.filtered += block.filtered;
    for field in block.fields {
        let mut known = source.fields.iter_mut();
        let Some(total) = known.find(|total| total.name == field.name) else {
            source.fields.push(field);
            continue;
        };
        total.filled += field.filled;
        total.placeholders += field.placeholders;
        total.unreadable += field.unreadable;
        if total.unreadable_examples.is_empty() {
            total.unreadable_examples = field.unreadable_examples;
        }
    }
}
