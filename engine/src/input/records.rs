//! Records that a program hands over.

use idemlink_records::{SourceTable, Table};
use idemlink_rules::{Rules, Source, suggestion};

use super::builder::SourceBuilder;
use crate::night::Import;
use crate::{Error, Result};

/// Records held in memory, from any number of sources and in any order.
#[derive(Debug, Default)]
pub struct Records {
    columns: Vec<String>,
    sources: Vec<SourceBuilder>,
}

fn position_or_push<T>(items: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    items.iter().position(is_it).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    })
}

impl Records {
    /// Adds a record with its values as typed, by field name. A field that is named twice has two values.
    /// A row of an attached source also has the columns that `attach` and `rejects` name.
    pub fn add(
        &mut self,
        source: &str,
        id: &str,
        values: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) {
        let source = position_or_push(&mut self.sources, |known| known.name == source, || SourceBuilder::new(source));
        for (name, value) in values {
            let name = name.as_ref();
            let column = position_or_push(&mut self.columns, |known| known == name, || name.to_owned());
            self.sources[source].column(column).add(value.as_ref());
        }
        self.sources[source].end_row(id);
    }

    pub(crate) fn has_source(&self, name: &str) -> bool {
        self.sources.iter().any(|source| source.name == name)
    }

    /// `place` says where a source's row came from.
    pub(crate) fn into_table(self, place: impl Fn(&str, usize) -> String) -> Result<Table> {
        let finish = |source: SourceBuilder| {
            let name = source.name.clone();
            if name.is_empty() || name.trim() != name || name.contains(':') {
                return Err(Error::Input(format!(
                    "{}: `{name}` cannot be the name of a source. Give one without a colon or outer spaces.",
                    place(&name, 0)
                )));
            }
            source
                .finish(self.columns.len())
                .map_err(|bad| Error::Input(bad.describe(&self.columns, |row| place(&name, row))))
        };
        let sources = self.sources.into_iter().map(finish).collect::<Result<_>>()?;
        Ok(Table::new(self.columns, sources))
    }

    /// As a prior table, unless there is no record.
    pub(crate) fn into_import(self, overrules: bool) -> Result<Option<Import>> {
        let (label, table) = (String::from("the prior table"), self.into_table(Self::place_in_memory)?);
        Ok((!table.is_empty()).then(|| Import { label, table, old_ids: Vec::new(), overrules }))
    }

    fn place_in_memory(source: &str, row: usize) -> String {
        format!("record {} of `{source}`", row + 1)
    }

    /// With one column per field of the rules.
    pub(crate) fn into_sources(self, rules: &Rules) -> Result<Vec<SourceTable>> {
        let fields = rules.field_names();
        let extras = |source: &str| {
            rules.source(source).into_iter().flat_map(Source::extra_columns).map(|column| column.name.clone())
        };
        let known: Vec<String> =
            rules.attached.iter().flat_map(|source| extras(&source.name)).chain(fields.clone()).collect();
        if let Some(stray) = self.columns.iter().find(|name| !known.contains(name)) {
            let choices = suggestion(stray, fields.iter().map(String::as_str));
            return Err(Error::Input(format!("a record has the unknown field `{stray}`; {choices}")));
        }
        if let Some(stray) =
            self.sources.iter().find(|source| !rules.sources.is_empty() && rules.source(&source.name).is_none())
        {
            let choices = suggestion(&stray.name, rules.sources.iter().map(|source| source.name.as_str()));
            return Err(Error::Input(format!("a record has the unknown source `{}`; {choices}", stray.name)));
        }
        let table = self.into_table(Self::place_in_memory)?;
        let supplied = table.fields().to_vec();
        let arrange = |mut source: SourceTable| {
            let position = |name: &String| supplied.iter().position(|own| own == name);
            let further: Vec<_> = extras(&source.name).map(|name| source.columns[position(&name)?].clone()).collect();
            let own: Vec<_> = fields.iter().map(|name| source.columns[position(name)?].take()).collect();
            SourceTable { columns: own.into_iter().chain(further).collect(), ..source }
        };
        Ok(table.into_sources().into_iter().map(arrange).collect())
    }
}
