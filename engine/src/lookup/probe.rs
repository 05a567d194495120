//! A *probe* is a query once its values are read into the fields of the rules.

use idemlink_fields::NotationKind;
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::prepare::Prepared;
use idemlink_pipeline::statistics::NotationFinder;
use idemlink_records::{FieldIx, RecordIx, RecordName, SourceTable, Table, trimmed};
use idemlink_rules::Rules;

use super::answer::{Answer, Placement};
use crate::input::whole_number;
use crate::{Error, InputKind, Records, Result};

/// Stands for a source or an id that is not given. It sorts last, so it wins no tie.
const UNNAMED: &str = "\u{10FFFF}";

pub(super) struct Probe {
    pub name: RecordName,
    /// The values of each field, as typed.
    values: Vec<Vec<String>>,
    /// The names in the query that are neither a field nor a column of its source.
    unused: Vec<String>,
}

impl Probe {
    pub fn new(
        source: Option<&str>,
        id: Option<&str>,
        values: Vec<Vec<String>>,
        unused: Vec<String>,
    ) -> Self {
        let id = id.map(trimmed).map(|id| whole_number(id).unwrap_or(id));
        Self {
            name: RecordName::new(source.unwrap_or(UNNAMED), id.unwrap_or(UNNAMED)),
            values,
            unused,
        }
    }

    /// Whether it has an id, and so may stand in for a stored record.
    pub fn is_named(&self) -> bool {
        self.name.id != UNNAMED
    }

    /// Refuses a date that reads two ways, where a run would. A number needs no check, as it is
    /// read by the decimal mark of its column.
    pub fn check_dates(&self, fitted: &Fitted) -> Result<()> {
        let rules = &fitted.rules;
        let finder = NotationFinder {
            rules,
            cleaners: &fitted.preparer.cleaners,
            earlier: &fitted.preparer.statistics,
        };
        for (field, texts) in FieldIx::all(rules.fields.len()).zip(&self.values) {
            let kind = rules.fields[field].field_type().notation_kind();
            if texts.is_empty() || kind != Some(NotationKind::DateOrder) {
                continue;
            }
            let evidence = finder.cleaners[field].evidence(texts.iter().map(String::as_str));
            let Err(error) = finder.by_evidence(&self.name.source, field, &evidence) else {
                continue;
            };
            if rules.source(&self.name.source).is_some() {
                return Err(error.into());
            }
            let message =
                "a date here reads two ways. Write it as 2022-03-07, or name its `source`.";
            return Err(Error::input(InputKind::Record, message));
        }
        Ok(())
    }

    /// The answer for a record that a run would skip.
    pub fn skipped(&self, rules: &Rules, run: u32) -> Answer {
        self.answer(run, rules.entities.iter().map(Placement::nowhere).collect())
    }

    pub fn answer(&self, run: u32, entities: Vec<Placement>) -> Answer {
        Answer {
            run,
            record: None,
            entities,
            unused: self.unused.clone(),
        }
    }
}

/// Some probes as a table, in which every source has a column for every field.
pub(super) struct ProbeTable {
    pub table: Table,
    /// The record of each probe.
    pub records: Vec<RecordIx>,
}

impl ProbeTable {
    /// The probes under their own names, of which none may come twice.
    pub fn named(rules: &Rules, probes: &[&Probe]) -> Result<Self> {
        Self::new(rules, probes, Probe::is_named)
    }

    /// The probes as records that replace none.
    pub fn unnamed(rules: &Rules, probes: &[&Probe]) -> Result<Self> {
        Self::new(rules, probes, |_| false)
    }

    fn new(rules: &Rules, probes: &[&Probe], keeps_id: fn(&Probe) -> bool) -> Result<Self> {
        let mut records = Records::default();
        let mut names = Vec::new();
        for (position, &probe) in probes.iter().enumerate() {
            let mut name = probe.name.clone();
            if !keeps_id(probe) {
                name.id = format!("{UNNAMED}{position}");
            }
            // A blank gives the field its column, in the rule file's order.
            let values = rules
                .fields
                .iter()
                .zip(&probe.values)
                .flat_map(|(field, texts)| {
                    let blank = texts.is_empty().then_some("");
                    let texts = texts.iter().map(String::as_str).chain(blank);
                    texts.map(move |text| (&field.name, text))
                });
            records.add(&name.source, &name.id, values);
            names.push(name);
        }
        let table = records.into_table(|_, _| String::from("the record"))?;
        let records = names
            .iter()
            .map(|name| table.find(name).expect("it was just added"));
        Ok(Self {
            records: records.collect(),
            table,
        })
    }

    /// Whether each probe meets its source's `where`. `prepared` is of this table.
    pub fn admitted(&self, prepared: &Prepared) -> Result<Vec<bool>> {
        let mut meets_by_source = Vec::new();
        for source in self.table.sources() {
            let listed = prepared.rules.source(&source.name);
            meets_by_source
                .push(prepared.records_meeting(listed.and_then(|listed| listed.filter.as_ref()))?);
        }
        let is_admitted = |&record: &RecordIx| {
            let meets = meets_by_source[self.table.source_of(record)].as_ref();
            meets.is_none_or(|meets| meets[record])
        };
        Ok(self.records.iter().map(is_admitted).collect())
    }

    /// Puts the probes among some stored records, each in place of any of its name.
    pub fn among(&self, stored: &Table) -> WithProbes {
        let stored_fields = stored.positions_of(self.table.fields());
        let mut sources = Vec::new();
        for source in self.table.sources() {
            sources.push(match stored.source(&source.name) {
                Some(older) => source.upserted_into(older, &stored_fields),
                None => source.clone(),
            });
        }
        for source in stored.sources() {
            if self.table.source(&source.name).is_none() && !source.is_empty() {
                let columns = stored_fields
                    .iter()
                    .map(|&field| source.columns[field?].clone());
                sources.push(SourceTable {
                    name: source.name.clone(),
                    ids: source.ids.clone(),
                    columns: columns.collect(),
                });
            }
        }
        let table = Table::new(self.table.fields().to_vec(), sources);
        let places = |part: &Table| Vec::from_iter(part.places_in(&table).into_iter().flatten());
        let of_probes = places(&self.table);
        WithProbes {
            probes: self
                .records
                .iter()
                .map(|&record| of_probes[record])
                .collect(),
            stored: places(stored),
            table,
        }
    }
}

/// Some stored records and some probes, as one table.
pub(super) struct WithProbes {
    pub table: Table,
    /// The place of each probe.
    pub probes: Vec<RecordIx>,
    /// The place of each stored record, or of the probe that stands in for it.
    pub stored: Vec<RecordIx>,
}
