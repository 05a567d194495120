//! `sum(f)` and `mean(f)`: one number from all the values that some records have of a field.

use idemlink_fields::FieldType;
use idemlink_records::FieldIx;

use crate::scanner::Scanner;
use crate::{Field, GoldenColumn, Problem, Span, Strategy, fields};

/// The sum or the mean of a number field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Total {
    /// The field whose values are added up.
    pub field: FieldIx,
    /// Whether their sum is divided by how many there are.
    pub is_mean: bool,
}

impl Total {
    /// Reads `function(field)`, where the function is `sum` or `mean`.
    pub(crate) fn parse(
        function: &str,
        field: &str,
        span: &Span,
        fields: &[Field],
    ) -> Result<Self, Problem> {
        Ok(Self {
            field: number_field(field, span, fields)?,
            is_mean: function.eq_ignore_ascii_case("mean"),
        })
    }

    /// Returns the total as a rule file writes it.
    pub fn describe(self, fields: &[Field]) -> String {
        let function = if self.is_mean { "mean" } else { "sum" };
        format!("{function}({})", fields[self.field].name)
    }
}

/// Looks up a field whose values are to be added up.
pub(crate) fn number_field(name: &str, span: &Span, fields: &[Field]) -> Result<FieldIx, Problem> {
    let field = fields::find(fields, name, span)?;
    if fields[field].field_type() != FieldType::Number {
        let message = format!("`{name}` cannot be added up, as it is no number");
        let help = format!("under [fields], set {name} = \"number\"");
        return Err(Problem::new(span, message).help(help));
    }
    Ok(field)
}

/// Reads `sum(f)` or `mean(f)`, if one comes next.
pub(crate) fn take_call(scanner: &mut Scanner) -> Result<Option<Total>, Problem> {
    let Some(function) = ["sum", "mean"]
        .into_iter()
        .find(|function| scanner.take_call(function))
    else {
        return Ok(None);
    };
    let span = scanner.next_span();
    let total = Total::parse(function, scanner.peek(), &span, scanner.fields)?;
    scanner.advance();
    scanner.require(")")?;
    Ok(Some(total))
}

/// Reads a golden column that is a total, by its name or by its formula, if one comes next. Returns
/// the position of its cell in a golden row.
pub(crate) fn take_column(
    scanner: &mut Scanner,
    golden: &[GoldenColumn],
) -> Result<Option<usize>, Problem> {
    let span = scanner.next_span();
    let position = if let Some(total) = take_call(scanner)? {
        let mut strategies = golden.iter().map(|column| column.strategy);
        let position = strategies.position(|strategy| strategy == Strategy::Total(total));
        if position.is_none() {
            let formula = total.describe(scanner.fields);
            let message = format!("no golden column is `{formula}`");
            let help = format!("add one to the entity, as in: golden.total = \"{formula}\"");
            return Err(Problem::new(&span, message).help(help));
        }
        position
    } else {
        let name = scanner.peek();
        let mut columns = golden.iter();
        let position = columns.position(|column| column.name == name && column.total().is_some());
        position.inspect(|_| scanner.advance())
    };
    Ok(position.map(|position| golden[..position].iter().map(GoldenColumn::width).sum()))
}
