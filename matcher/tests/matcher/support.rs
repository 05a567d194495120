//! Builds a matcher's input from a few lines of text, and shows its output as text.
//!
//! A record is named by its source's letter and its id, as in `a1`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use idemlink_blocking::{PairModel, Values};
use idemlink_matcher::{Clustering, MatchInput, StandingDecisions, TooCostly};
use idemlink_records::{
    Clusters, Column, ColumnBuilder, Decision, Lists, RecordIx, RecordName, SourceTable, Table,
    Verdict,
};
use idemlink_rules::{Entity, Guards, Rules};

const FIELDS: [&str; 4] = ["name", "phone", "email", "born"];

fn record_name(short: &str) -> RecordName {
    RecordName::new(&short[..1], &short[1..])
}

pub fn decision(verdict: Verdict, a: &str, b: &str) -> Decision {
    Decision {
        verdict,
        entity: String::from("person"),
        a: record_name(a),
        b: record_name(b),
        author: String::new(),
        time: String::new(),
        note: None,
        circumstances: Default::default(),
        seen: Default::default(),
    }
}

/// One entity's input. A test sets the public fields that it needs.
pub struct Case {
    rules: Rules,
    pub table: Table,
    columns: Vec<Arc<Column>>,
    pub values: Values,
    pub decisions: Vec<Decision>,
    /// The sets that prior links hold together, as in `a1 a2 | a3 a4`.
    pub prior_links: String,
    /// The parent clusters, in the same form.
    pub parents: Option<&'static str>,
    pub eligible: Option<Vec<bool>>,
    pub guards: Guards,
}

impl Case {
    /// `settings` is the entity's table in a rule file. Each row is a record's name, and then its
    /// values, as in `a1 name=ann phone=1`. The rows must be sorted.
    pub fn new(settings: &str, rows: &[impl AsRef<str>]) -> Self {
        let fields = FIELDS.map(|field| format!("{field} = 'text'\n")).concat();
        let text = format!(
            "[fields]\n{fields}[entities.home]\nmatch.phone = 'same(phone)'\n\
             [entities.person]\n{settings}"
        );
        let rules = Rules::parse(&text, &text, Path::new("rules.toml"))
            .unwrap_or_else(|error| panic!("{error}"));
        let rows: Vec<Vec<&str>> = rows
            .iter()
            .map(|row| row.as_ref().split(' ').collect())
            .collect();
        assert!(rows.is_sorted_by_key(|row| row[0]));

        let sources = rows
            .chunk_by(|x, y| x[0][..1] == y[0][..1])
            .map(|rows| SourceTable {
                name: rows[0][0][..1].to_owned(),
                ids: rows.iter().map(|row| &row[0][1..]).collect(),
                columns: vec![None; FIELDS.len()],
            });
        let columns = FIELDS.map(|field| Arc::new(column(field, &rows))).to_vec();
        Self {
            table: Table::new(rules.field_names(), sources.collect()),
            values: Values::new(&rules.fields, &columns, rules.entities[1].conditions()),
            columns,
            rules,
            decisions: Vec::new(),
            prior_links: String::new(),
            parents: None,
            eligible: None,
            guards: Guards::default(),
        }
    }

    pub fn entity(&self) -> &Entity {
        &self.rules.entities[1]
    }

    pub fn record(&self, name: &str) -> RecordIx {
        self.table.find(&record_name(name)).unwrap()
    }

    pub fn name(&self, record: RecordIx) -> String {
        let (source, id) = self.table.key(record);
        format!("{source}{id}")
    }

    pub fn decide(&mut self, verdict: Verdict, a: &str, b: &str) {
        self.decisions.push(decision(verdict, a, b));
    }

    pub fn set_model(&mut self, model: impl PairModel + 'static) {
        self.values = self.values.with_model(Arc::new(model));
    }

    fn sets(&self, text: &str) -> Lists<RecordIx> {
        text.split('|')
            .map(|set| set.split_whitespace().map(|name| self.record(name)))
            .collect()
    }

    fn parent_clusters(&self) -> Option<Clusters> {
        let mut labels = BTreeMap::new();
        for set in self.sets(self.parents?).iter() {
            labels.extend(set.iter().map(|&record| (record, set[0])));
        }
        let records = RecordIx::all(self.table.len());
        Some(Clusters::from_labels(
            records.map(|record| labels.get(&record).copied()),
        ))
    }

    pub fn link(&self) -> Result<Clustering, TooCostly> {
        let input = MatchInput {
            entity: self.entity(),
            table: &self.table,
            cleaned: &self.columns,
            matchable: &self.columns,
            values: &self.values,
            parents: None,
            eligible: self.eligible.as_deref(),
            decisions: &StandingDecisions::of("person", &self.decisions),
            prior_links: &|| self.sets(&self.prior_links),
            taken_out: &[],
            guards: &self.guards,
            details: &Default::default(),
        };
        let parents = self.parent_clusters();
        MatchInput {
            parents: parents.as_ref(),
            ..input
        }
        .link()
    }

    /// Shows clusters as in `a1 a2 | a3`.
    pub fn show(&self, clusters: &Clusters) -> String {
        let shown = clusters.iter().map(|(_, members)| {
            Vec::from_iter(members.iter().map(|&record| self.name(record))).join(" ")
        });
        Vec::from_iter(shown).join(" | ")
    }

    pub fn clusters(&self) -> String {
        self.show(&self.link().unwrap().clusters)
    }

    /// Each review pair, with its score and its reason.
    pub fn review(&self) -> Vec<String> {
        let pairs = self.link().unwrap().review.into_iter();
        pairs
            .map(|pair| {
                format!(
                    "{} {} {} {}",
                    self.name(pair.a),
                    self.name(pair.b),
                    pair.score,
                    pair.reason
                )
            })
            .collect()
    }
}

fn column(field: &str, rows: &[Vec<&str>]) -> Column {
    let mut builder = ColumnBuilder::default();
    for row in rows {
        builder.push_row(
            row.iter()
                .find_map(|cell| cell.strip_prefix(field)?.strip_prefix('=')),
        );
    }
    builder.finish()
}
