//! A source's dates of one field are read in one order. Files or columns that plainly differ in it must not be mixed.

use idemlink_fields::{Cleaner, DateOrder, FieldType, Notation};
use idemlink_records::Interner;
use idemlink_rules::{Rules, Source};
use idemlink_tables::{Reader, Row};

use crate::linker::this_year;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct DateOrders {
    columns: Vec<DateColumn>,
}

pub(super) struct DateColumn {
    field: usize,
    position: usize,
    label: String,
    values: Interner,
}

impl DateColumn {
    #[inline]
    pub fn see(&mut self, row: &Row) {
        self.values.intern(row.cell(self.position));
    }
}

impl DateOrders {
    /// The date columns among these of a table, to be shown each of its rows.
    pub fn watch(
        &mut self,
        rules: &Rules,
        source: &Source,
        reader: &Reader,
        columns: impl Iterator<Item = (usize, usize)>,
    ) -> &mut [DateColumn] {
        let start = self.columns.len();
        for (field, position) in
            columns.filter(|&(field, _)| source.date_order.is_none() && rules.fields[field].kind() == FieldType::Date)
        {
            let label = format!("`{}` at {}", reader.header()[position], reader.place(reader.header_line()));
            self.columns.push(DateColumn { field, position, label, values: Interner::default() });
        }
        &mut self.columns[start..]
    }

    pub fn check(&self, rules: &Rules) -> Result<()> {
        for (at, field) in rules.fields.iter().enumerate() {
            let columns: Vec<&DateColumn> = self.columns.iter().filter(|column| column.field == at).collect();
            if columns.len() < 2 {
                continue;
            }
            let cleaner = Cleaner::new(&field.cleaning, this_year());
            let order = |column: &DateColumn| {
                cleaner.settle(column.values.texts().iter(), None, Notation::default()).ok()?.date_order
            };
            let settled: Vec<(&DateColumn, DateOrder)> =
                columns.into_iter().filter_map(|column| Some((column, order(column)?))).collect();
            let read = |value: &str, order: DateOrder| {
                let mut cleaned = String::new();
                cleaner.clean(value, Notation { date_order: Some(order), ..Notation::default() }, &mut cleaned);
                cleaned
            };
            for &(column, own) in &settled {
                let Some(&(other, foreign)) = settled.iter().find(|&&(_, order)| order != own) else { break };
                if let Some(value) = column.values.texts().iter().find(|value| read(value, own) != read(value, foreign))
                {
                    return Err(Error::Input(format!(
                        "{} is {} and {} is {}, so {value} could be misread as a `{}`. Read them as separate sources or fields.",
                        column.label,
                        own.name(),
                        other.label,
                        foreign.name(),
                        field.name
                    )));
                }
            }
        }
        Ok(())
    }
}
