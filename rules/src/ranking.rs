//! `rank_by`: the order of an entity's clusters.

use idemlink_records::FieldIx;

use crate::scanner::Scanner;
use crate::toml_walk::Node;
use crate::{Count, Field, GoldenColumn, Problem, totals};

/// One criterion by which a golden table is sorted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RankBy {
    /// What is compared.
    pub measure: Ranked,
    /// Whether the lowest comes first. Either way, a missing value comes last.
    pub is_ascending: bool,
}

/// What clusters can be sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ranked {
    /// One of the cluster's counts.
    Count(Count),
    /// The cluster's golden value of this field, or the first if its strategy keeps several.
    Golden(FieldIx),
    /// The sum or the mean in this cell of the cluster's golden row.
    Total(usize),
}

/// Reads `rank_by`, or returns its default.
pub(crate) fn parse(
    node: Option<&Node>,
    fields: &[Field],
    counts: &[(String, Count)],
    golden: &[GoldenColumn],
) -> Result<Vec<RankBy>, Problem> {
    let Some(list) = node else {
        let default = [Count::Sources, Count::Records, Count::Completeness].map(|count| RankBy {
            measure: Ranked::Count(count),
            is_ascending: false,
        });
        return Ok(default.into());
    };
    list.items()
        .iter()
        .map(|item| rank_by(item, fields, counts, golden))
        .collect()
}

fn rank_by(
    node: &Node,
    fields: &[Field],
    counts: &[(String, Count)],
    golden: &[GoldenColumn],
) -> Result<RankBy, Problem> {
    let no_entities = &[];
    let mut scanner = Scanner::new(node, fields, no_entities)?;
    let measure = ranked(&mut scanner, counts, golden)?;
    let directions = [
        ("asc", true),
        ("ascending", true),
        ("desc", false),
        ("descending", false),
    ];
    let direction = directions.into_iter().find(|(word, _)| scanner.take(word));
    if !scanner.is_at_end() {
        return Err(scanner.expected("`asc`, `desc` or nothing more"));
    }
    let is_ascending = direction.is_some_and(|(_, is_ascending)| is_ascending);
    Ok(RankBy {
        measure,
        is_ascending,
    })
}

/// Reads the name of a count, a total or a field. The first two hide a field of the same name.
fn ranked(
    scanner: &mut Scanner,
    counts: &[(String, Count)],
    golden: &[GoldenColumn],
) -> Result<Ranked, Problem> {
    let name = scanner.peek();
    let span = scanner.next_span();
    if let Some(count) = scanner.count(counts)? {
        return Ok(Ranked::Count(count));
    }
    if let Some(cell) = totals::take_column(scanner, golden)? {
        return Ok(Ranked::Total(cell));
    }
    let field_names = scanner.fields.iter().map(|field| field.name.as_str());
    if let Some(field) = field_names.clone().position(|other| other == name) {
        scanner.advance();
        return Ok(Ranked::Golden(FieldIx::new(field)));
    }
    let totals = golden.iter().filter(|column| column.total().is_some());
    let choices = counts
        .iter()
        .map(|(name, _)| name.as_str())
        .chain(totals.map(|column| column.name.as_str()))
        .chain(field_names);
    Err(Problem::unknown(&span, "ranking", name, choices))
}
