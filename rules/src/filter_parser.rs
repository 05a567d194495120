//! Reads the text of a `where`.

use idemlink_fields::{Cleaner, CleaningOptions, FieldType, Notation, Reading};

use crate::filter::{Comparison, Count, Filter, Operand, Where, WherePart};
use crate::grammar::Grammar;
use crate::scanner::Scanner;
use crate::toml_walk::Node;
use crate::{Field, GoldenColumn, Named, Problem, Span, Value, totals};

/// Each sign, with its comparison and whether that is to hold. `!=` is `=` that is to fail.
const COMPARISONS: [(&str, Comparison, bool); 8] = [
    ("=", Comparison::Equal, true),
    ("==", Comparison::Equal, true),
    ("!=", Comparison::Equal, false),
    ("<>", Comparison::Equal, false),
    ("<", Comparison::Less, true),
    ("<=", Comparison::AtMost, true),
    (">", Comparison::Greater, true),
    (">=", Comparison::AtLeast, true),
];

/// The grammar of a `where`, with the names that it may use beside those of the fields.
#[derive(Clone, Copy)]
pub(crate) struct FilterGrammar<'a> {
    /// The names that `source` may be compared with. If there are none, any name will do.
    pub sources: &'a [&'a str],
    /// The counts by name, if the filter is on a cluster. A filter on one record has `None`.
    pub counts: Option<&'a [(String, Count)]>,
    /// The cluster's golden columns, among which are its totals.
    pub golden: &'a [GoldenColumn],
}

/// Reads a `where`.
pub(crate) fn parse(
    node: &Node,
    fields: &[Field],
    grammar: FilterGrammar,
) -> Result<Where, Problem> {
    let filter = Scanner::new(node, fields, &[])?.whole_expression(grammar)?;
    let text = on_one_line(node.text()?);
    let parts = match Scanner::new(node, fields, &[])?.conjuncts(grammar)? {
        Some(conjuncts) if conjuncts.len() <= Where::MOST_PARTS => conjuncts,
        _ => vec![(filter.clone(), node.text()?)],
    };
    let parts = parts.into_iter().map(|(filter, typed)| WherePart {
        filter,
        text: on_one_line(typed),
    });
    Ok(Where {
        filter,
        text,
        parts: parts.collect(),
    })
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl Grammar for FilterGrammar<'_> {
    type Tree = Filter;

    fn all(parts: Vec<Filter>) -> Filter {
        Filter::AtLeast(parts.len(), parts)
    }

    fn any(parts: Vec<Filter>) -> Filter {
        Filter::AtLeast(1, parts)
    }

    fn at_least(least: usize, parts: Vec<Filter>) -> Filter {
        Filter::AtLeast(least, parts)
    }

    fn not(inner: Filter) -> Filter {
        Filter::Not(Box::new(inner))
    }

    fn test(self, scanner: &mut Scanner) -> Result<Filter, Problem> {
        let span = scanner.next_span();
        if scanner.take_call("any") {
            return self.any_record(scanner, &span);
        }
        if scanner.take_call("missing") {
            let missing = match self.total(scanner)? {
                Some(cell) => missing_total(cell, &span),
                None => Filter::Missing(self.value(scanner)?),
            };
            scanner.require(")")?;
            return Ok(missing);
        }
        let tests_of_pairs = ["same", "differ", "swapped"];
        if tests_of_pairs.iter().any(|test| scanner.take_call(test)) {
            let message = "this test compares two records, and a `where` looks at one";
            return Err(
                Problem::new(&span, message).help("compare with a literal, as in: state = 'NY'")
            );
        }
        self.compare(scanner)
    }
}

impl<'a> FilterGrammar<'a> {
    /// Returns the grammar of a filter on one record.
    pub fn of_record(sources: &'a [&'a str]) -> Self {
        Self {
            sources,
            counts: None,
            golden: &[],
        }
    }

    /// Reads what follows `any(`, which stands at `span`.
    fn any_record(self, scanner: &mut Scanner, span: &Span) -> Result<Filter, Problem> {
        if self.counts.is_none() {
            let message = "`any` asks the records of a cluster, and this is about one record";
            return Err(
                Problem::new(span, message).help("leave it out; it serves in an export's `where`")
            );
        }
        let inner = scanner.nested(|scanner| scanner.disjunction(Self::of_record(self.sources)))?;
        scanner.require(")")?;
        Ok(Filter::Any(Box::new(inner)))
    }

    /// Reads an operand, a sign and the literals that it is compared with.
    fn compare(self, scanner: &mut Scanner) -> Result<Filter, Problem> {
        let operand = self.operand(scanner)?;
        let sign_span = scanner.next_span();
        let (comparison, is_to_hold, mut literals) = comparison(scanner)?;
        for literal in &mut literals {
            self.check_literal(&operand, literal)?;
        }
        if matches!(operand, Operand::Source) && comparison != Comparison::Equal {
            return Err(
                Problem::new(&sign_span, "sources have no order").help("use =, != or in (…)")
            );
        }
        let test = Filter::Compare(operand, comparison, literals);
        Ok(if is_to_hold { test } else { Self::not(test) })
    }

    fn operand(self, scanner: &mut Scanner) -> Result<Operand, Problem> {
        let span = scanner.next_span();
        if scanner.take("source") {
            return match self.counts {
                None => Ok(Operand::Source),
                Some(_) => Err(Problem::new(&span, "a cluster has no one source")
                    .help("as in: any(source = 'clinic')")),
            };
        }
        if let Some(counts) = self.counts
            && let Some(count) = scanner.count(counts)?
        {
            return Ok(Operand::Count(count));
        }
        if let Some(cell) = self.total(scanner)? {
            return Ok(Operand::Total(cell));
        }
        self.value(scanner).map(Operand::Value)
    }

    /// Reads one of a cluster's totals, if one comes next.
    fn total(self, scanner: &mut Scanner) -> Result<Option<usize>, Problem> {
        match self.counts {
            Some(_) => totals::take_column(scanner, self.golden),
            None => Ok(None),
        }
    }

    fn value(self, scanner: &mut Scanner) -> Result<Value, Problem> {
        let span = scanner.next_span();
        let value = scanner.value()?;
        // A cluster is filtered by its golden values, which are cleaned texts alone.
        if self.counts.is_some() && value.reads_set_aside(scanner.fields) {
            let described = value.describe(scanner.fields);
            let message = format!("only a record has `{described}`, and this is about a cluster");
            return Err(
                Problem::new(&span, message).help(format!("as in: any({described} = 'Jr')"))
            );
        }
        Ok(value)
    }

    /// Checks a literal, and cleans one that a total is compared with.
    fn check_literal(self, operand: &Operand, literal: &mut Named) -> Result<(), Problem> {
        let Named { name, span } = literal;
        match operand {
            Operand::Source => {
                if !self.sources.is_empty() && !self.sources.contains(&name.as_str()) {
                    let sources = self.sources.iter().copied();
                    return Err(Problem::unknown(span, "source", name, sources));
                }
            }
            Operand::Count(_) => {
                if name.parse::<u32>().is_err() {
                    return Err(Problem::new(span, "a count is a whole number"));
                }
            }
            Operand::Total(_) => {
                let any_year = 0;
                let cleaner = Cleaner::new(&CleaningOptions::of(FieldType::Number), any_year);
                let mut cleaned = String::new();
                if cleaner.clean(name, Notation::default(), &mut cleaned) != Reading::Value {
                    return Err(Problem::new(span, "a sum or a mean is a number"));
                }
                *name = cleaned;
            }
            // A field's literals are checked later, once its recodings have been read from file.
            Operand::Value(_) => {}
        }
        Ok(())
    }
}

/// Returns the test that a total is missing. Such a total is neither below zero nor at or above it.
fn missing_total(cell: usize, span: &Span) -> Filter {
    let zero = Named {
        name: String::from("0"),
        span: span.clone(),
    };
    let sides = [Comparison::Less, Comparison::AtLeast]
        .map(|side| Filter::Compare(Operand::Total(cell), side, vec![zero.clone()]));
    FilterGrammar::not(FilterGrammar::any(sides.into()))
}

/// Reads a sign and a literal, or `in` or `not in` and a list of them. Returns the comparison,
/// whether it is to hold or to fail, and the literals.
fn comparison(scanner: &mut Scanner) -> Result<(Comparison, bool, Vec<Named>), Problem> {
    if let Some((_, comparison, is_to_hold)) = COMPARISONS
        .into_iter()
        .find(|(sign, ..)| scanner.take(sign))
    {
        return Ok((comparison, is_to_hold, vec![scanner.literal()?]));
    }
    let is_to_hold = !scanner.take("not");
    if !scanner.take("in") {
        return Err(scanner.expected("`=`, `!=`, `<`, `<=`, `>`, `>=` or `in`"));
    }
    scanner.require("(")?;
    let literals = scanner.separated(",", Scanner::literal)?;
    scanner.require(")")?;
    Ok((Comparison::Equal, is_to_hold, literals))
}
