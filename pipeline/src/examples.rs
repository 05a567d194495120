//! Checks the examples of a rule file, each a pair of records that should or should not match.

use std::borrow::Cow;
use std::sync::Arc;

use idemlink_blocking::{Predicate, Values};
use idemlink_model::Model;
use idemlink_records::{ColumnBuilder, FieldIx, RecordIx, SourceTable, Table};
use idemlink_rules::{Entity, Example, OnePer, Problem, Rule, Rules};

use crate::cleaning::cleaners;
use crate::error::Result;
use crate::pairs::{Pair, PairTester};
use crate::prepare::{Prepared, prepare};
use crate::separation::Constraint;
use crate::statistics::{Measured, TableStatistics, settle_and_clean};

const A: RecordIx = RecordIx(0);
const B: RecordIx = RecordIx(1);
const PAIR: Pair = [A, B];
const IDS: [&str; 2] = ["a", "b"];

/// Checks the examples that need no model.
pub fn check(rules: &Rules, year: i16) -> Result<()> {
    for example in &rules.examples {
        if !rules.entities[example.entity].model_decides() {
            check_example(rules, example, None, year)?;
        }
    }
    Ok(())
}

/// Checks the examples of an entity, if its model decides its links.
pub fn check_by_model(rules: &Rules, entity: &Entity, model: &Model, year: i16) -> Result<()> {
    for example in &rules.examples {
        if rules.entities[example.entity].name == entity.name && entity.model_decides() {
            check_example(rules, example, Some(model), year)?;
        }
    }
    Ok(())
}

fn check_example(rules: &Rules, example: &Example, model: Option<&Model>, year: i16) -> Result<()> {
    let entity = &rules.entities[example.entity];
    let judgement = judge(rules, example, entity, model, year)?;
    if judgement.is_match == example.should_match {
        return Ok(());
    }
    let message = format!("this example does not hold: {}", judgement.reason);
    let problem = Problem::new(&example.span, message).help("change the rules, or the example");
    Err(rules.error(&problem).into())
}

/// Whether an example's two records would be linked, and by which rule or why not.
struct Judgement {
    is_match: bool,
    reason: String,
}

impl Judgement {
    fn apart(reason: impl Into<String>) -> Self {
        Self {
            is_match: false,
            reason: reason.into(),
        }
    }
}

fn judge(
    rules: &Rules,
    example: &Example,
    entity: &Entity,
    model: Option<&Model>,
    year: i16,
) -> Result<Judgement> {
    let mut prepared = prepare_example(rules, example, year)?;
    let eligible = prepared.records_meeting(entity.filter.as_ref())?;
    if eligible.is_some_and(|eligible| eligible.contains(&false)) {
        return Ok(Judgement::apart("the entity's `where` leaves a record out"));
    }

    let mut values = prepared.entity_values(entity, |earlier, record| {
        let earlier = &rules.entities[earlier];
        Some(u32::from(
            record == B && !is_match(rules, example, earlier, year),
        ))
    });
    // The records must come from no source that the model knows, or its prior would count.
    prepared.table = Cow::Owned(sourceless_table());
    let mut probability = String::new();
    if let Some(model) = model
        && let Some(input) = prepared.model_input(entity, None, u64::MAX)
    {
        values = values.with_model(Arc::new(model.prepare(&input)));
        probability = format!(
            " (the probability is {:.3}, and the cut {})",
            values.model().probability(A, B),
            values.model().cut()
        );
    }

    let tests = PairTester::new(entity, &values);
    let Some(rule) = tests.rules_holding(PAIR).next() else {
        let nearest = describe_nearest_rule(rules, entity, &values);
        return Ok(Judgement::apart(format!(
            "no rule links the records{probability}{nearest}"
        )));
    };
    let rule = &entity.matches[rule].name;
    Ok(match obstacle(&tests, &prepared) {
        Some(obstacle) => Judgement::apart(format!(
            "`{rule}` holds, but `{obstacle}` keeps the records apart"
        )),
        None => Judgement {
            is_match: true,
            reason: format!("`{rule}` links the records{probability}"),
        },
    })
}

/// Whether the records are one thing of an earlier entity. That entity's model is not at hand, so
/// if it needs one they count as two.
fn is_match(rules: &Rules, example: &Example, earlier: &Entity, year: i16) -> bool {
    !earlier.model_decides()
        && judge(rules, example, earlier, None, year).is_ok_and(|judgement| judgement.is_match)
}

/// The key in the rule file that keeps the records apart, though a match rule holds.
fn obstacle(tests: &PairTester, prepared: &Prepared) -> Option<String> {
    if !tests.is_in_block(PAIR) {
        return Some(String::from("block"));
    }
    let (constraint, _) = tests.constraint(prepared, std::iter::once(PAIR))?;
    match constraint {
        Constraint::Never(never) => Some(format!("never.{}", never.name)),
        Constraint::OnePer(OnePer::Field(_)) => Some(String::from("one_per")),
        // An example does not say which sources its records are from.
        Constraint::OnePer(OnePer::Source) | Constraint::Register => None,
    }
}

fn describe_nearest_rule(rules: &Rules, entity: &Entity, values: &Values) -> String {
    let score = |rule: &Rule| {
        Predicate::new(&rule.condition, values)
            .strength(A, B)
            .score()
    };
    // The last of equals is the maximum, so reversing gives the first rule in the file.
    let matches = entity.matches.iter().rev();
    match matches.max_by(|a, b| score(a).total_cmp(&score(b))) {
        Some(rule) => {
            let condition = rule.condition.describe(&rules.fields);
            format!("; the nearest is `{}`: {condition}", rule.name)
        }
        None => String::new(),
    }
}

/// Prepares the example as a table of its own, in which no value is crowded.
fn prepare_example<'a>(rules: &'a Rules, example: &Example, year: i16) -> Result<Prepared<'a>> {
    let table = as_table(rules, example);
    let statistics = TableStatistics {
        year,
        ..TableStatistics::default()
    };
    let Ok(cleaned) = settle_and_clean(rules, &cleaners(rules, year), &table, &statistics) else {
        let problem = Problem::new(&example.span, "a date in this example reads two ways")
            .help("write it year first, as in 2022-03-07");
        return Err(rules.error(&problem).into());
    };
    let measured = Measured {
        statistics,
        cleaned,
        crowds: Vec::new(),
    };
    Ok(prepare(rules, Cow::Owned(table), measured))
}

fn as_table(rules: &Rules, example: &Example) -> Table {
    let mut columns = Vec::new();
    for field in FieldIx::all(rules.fields.len()) {
        let mut column = ColumnBuilder::default();
        for values in &example.records {
            let of_field = values.iter().filter(|(named, _)| *named == field);
            column.push_row(of_field.map(|(_, text)| text.as_str()));
        }
        columns.push(Some(column.finish()));
    }
    // Its dates read as those of the first source that has an order.
    let ordered = rules
        .sources
        .iter()
        .find(|source| source.date_order.is_some());
    let source = SourceTable {
        name: ordered
            .map(|source| source.name.clone())
            .unwrap_or_default(),
        ids: IDS.into_iter().collect(),
        columns,
    };
    Table::new(rules.field_names(), vec![source])
}

fn sourceless_table() -> Table {
    let source = SourceTable {
        ids: IDS.into_iter().collect(),
        ..SourceTable::default()
    };
    Table::new(Vec::new(), vec![source])
}
