//! Drafts a first rule file.
//!
//! Each source's columns become field candidates (`candidate`). Candidates of different sources
//! that hold the same thing are grouped (`schema_matching`), and each group becomes a field with a
//! type, options and a name (`field`, `naming`). The fields show what the rows are about
//! (`subject`), and those that do not identify it leave the model (`events`, `unshared`). Last,
//! `text` writes the TOML.

mod agreement;
mod alternatives;
mod candidate;
mod descriptors;
mod events;
mod field;
mod full_names;
mod naming;
mod notation;
mod recode;
mod repeats;
mod schema_matching;
mod subject;
mod suffixes;
mod sure_matches;
mod text;
mod unshared;

use serde::Serialize;

use self::candidate::FieldCandidate;
use self::field::Field;
use self::subject::Subject;
use self::sure_matches::SureMatches;
use crate::guess::{Guess, guess};
use crate::hints::Hint;
use crate::role::ColumnRole;
use crate::row_keys::plain_key;
use crate::table::Table;

/// A table to draft rules for.
pub struct Source {
    /// The name of its file, without the extension.
    pub stem: String,
    /// The path as the rule file should have it. A table that a program hands over has none.
    pub path: Option<String>,
    /// Whether it is a register, to which the other sources are matched.
    pub is_reference: bool,
    /// The sheet to read, if the file is a workbook and the rule file should name one.
    pub sheet: Option<String>,
    /// False where the file's first row is a record, and its columns are numbered.
    pub has_header: bool,
    /// The source's rows.
    pub table: Table,
    /// The positions of the columns that make its id. If there are none, a column that is plainly a
    /// row key is taken.
    pub id: Vec<usize>,
}

/// A first rule file, with a summary of what was guessed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Draft {
    /// The text of the rule file.
    #[serde(skip)]
    pub text: String,
    /// The name of the one entity that it defines.
    pub entity: String,
    /// The entity's `model.kind`: `person`, `organization` or `thing`.
    pub kind: &'static str,
    /// Why it is of that kind.
    pub why_kind: &'static str,
    /// The field that names a thing that is no person, if there is one.
    pub title: Option<String>,
    /// The sources, in the order given.
    pub sources: Vec<DraftedSource>,
    /// The fields, in the order of the rule file.
    pub fields: Vec<DraftedField>,
}

/// What a draft says about one source.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DraftedSource {
    /// The source's name in the rule file.
    pub name: String,
    /// Whether it is a register.
    pub reference: bool,
    /// The number of rows.
    pub rows: usize,
    /// False where the file's first row is a record.
    pub has_header: bool,
    /// The names of the columns that make its id. It is empty where a record is known by its
    /// content.
    pub id: Vec<String>,
    /// A guess at the order of its dates, such as `dmy`, where the dates don't settle that.
    pub date_order: Option<&'static str>,
    /// The columns that no field reads, each with the reason.
    pub unread: Vec<(String, &'static str)>,
}

/// What a draft says about one field.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DraftedField {
    /// The field's name in the rule file.
    pub name: String,
    /// The name of its type.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// Why the model does not use the field, or `None` if it does.
    pub left_out: Option<&'static str>,
    /// Why the model uses the field, or `None` if it does not.
    pub why_used: Option<&'static str>,
    /// The names of the sources that have the field.
    pub sources: Vec<String>,
}

/// The error that no source has a column with values, other than its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NothingToMatch;

impl Draft {
    /// Drafts a rule file that links these sources. `entity` must be a name that a rule file
    /// accepts.
    pub fn new(sources: &[Source], entity: &str) -> Result<Self, NothingToMatch> {
        let guesses: Vec<Vec<Guess>> = sources.iter().map(|source| guess(&source.table)).collect();
        let mut fields = draft_fields(sources, &guesses, entity);
        if fields.is_empty() {
            return Err(NothingToMatch);
        }
        let subject = choose_evidence(&mut fields, sources.len(), entity);
        let kind = subject.kind(&fields);
        let names = naming::source_names(sources);
        let date_orders = notation::date_orders(&fields, sources.len());
        let mut drafted_sources = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let table = &source.table;
            let id = if source.id.is_empty() {
                Vec::from_iter(plain_key(table, &guesses[index]))
            } else {
                source.id.clone()
            };
            let id_names = id
                .iter()
                .map(|&position| table.columns[position].name.clone())
                .collect();
            let members = fields.iter().filter_map(|field| field.member(index));
            let read: Vec<usize> = members
                .flat_map(FieldCandidate::positions)
                .chain(id)
                .collect();
            drafted_sources.push(DraftedSource {
                name: names[index].clone(),
                reference: source.is_reference,
                rows: table.rows,
                has_header: source.has_header,
                id: id_names,
                date_order: date_orders[index].map(|order| order.name()),
                unread: unread_columns(table, &guesses[index], &read),
            });
        }
        let mut draft = Self {
            text: String::new(),
            entity: entity.to_owned(),
            kind: kind.name,
            why_kind: kind.why,
            title: match subject {
                Subject::Titled(field) => Some(fields[field].name.clone()),
                Subject::People(_) | Subject::Unnamed => None,
            },
            sources: drafted_sources,
            fields: fields
                .iter()
                .map(|field| DraftedField::of(field, &names))
                .collect(),
        };
        draft.text = text::rule_file(&draft, sources, &fields);
        Ok(draft)
    }
}

impl DraftedField {
    fn of(field: &Field, source_names: &[String]) -> Self {
        Self {
            name: field.name.clone(),
            kind: field.role.field_type().name(),
            left_out: field.left_out,
            why_used: field.reason_for_use(),
            sources: field
                .members
                .iter()
                .map(|member| source_names[member.source].clone())
                .collect(),
        }
    }
}

/// Works out the fields, and which columns each source has for them.
fn draft_fields<'a>(sources: &'a [Source], guesses: &[Vec<Guess>], entity: &str) -> Vec<Field<'a>> {
    let mut candidates: Vec<Vec<FieldCandidate>> = Vec::new();
    for (index, (source, guesses)) in sources.iter().zip(guesses).enumerate() {
        let usable =
            (0..guesses.len()).filter(|&position| is_usable(source, position, &guesses[position]));
        let mut of_source = candidate::of_table(index, &source.table, guesses, usable);
        repeats::mark(&mut of_source);
        descriptors::mark(&mut of_source);
        candidates.push(of_source);
    }
    full_names::reconcile(&mut candidates);
    candidates.iter_mut().for_each(suffixes::join);
    candidates.iter_mut().for_each(alternatives::gather);
    candidate::years_as_dates(&mut candidates);

    let mut groups = schema_matching::groups(candidates.into_iter().flatten().collect());
    let sure_matches = SureMatches::find(&groups, sources.len());
    schema_matching::join_categories(&mut groups, &sure_matches);
    // Row keys are dropped only if something else is left to match on.
    if groups.iter().flatten().any(|member| !member.role.is_key()) {
        for group in &mut groups {
            sure_matches.drop_row_keys(group);
        }
    }

    let mut fields: Vec<Field> = groups
        .into_iter()
        .filter_map(|group| Field::new(group, &sure_matches))
        .collect();
    // The model needs some field, even a poor one.
    if fields.iter().all(|field| field.left_out.is_some()) {
        for field in &mut fields {
            field.left_out = None;
        }
    }
    naming::name_fields(&mut fields, entity);
    fields
}

/// Finds what the rows are about, and leaves out of the model the fields that do not identify it.
fn choose_evidence(fields: &mut [Field], sources: usize, entity: &str) -> Subject {
    subject::heed_entity(fields, entity);
    subject::read_odd_addresses_as_text(fields);
    let subject = Subject::find(fields);
    for &field in subject.name() {
        fields[field].why_used = Some("names it");
    }
    events::leave_out(fields, &subject, sources);
    unshared::leave_out(fields, &subject, sources);
    subject
}

/// Whether a field can be made of the column at this position.
fn is_usable(source: &Source, position: usize, guess: &Guess) -> bool {
    // An id that was issued to the thing itself, such as an email, is evidence too.
    let is_row_key = source.id.contains(&position)
        && guess.role.is_vague()
        && !guess.hints.has(Hint::Identifier);
    !source.table.columns[position].snake_name.is_empty()
        && guess.role != ColumnRole::Empty
        && !is_row_key
}

/// Lists the columns whose positions are not in `read`, each with the reason.
fn unread_columns(table: &Table, guesses: &[Guess], read: &[usize]) -> Vec<(String, &'static str)> {
    let mut unread = Vec::new();
    for (position, (column, guess)) in table.columns.iter().zip(guesses).enumerate() {
        if read.contains(&position) {
            continue;
        }
        if column.name.is_empty() {
            if column.distinct() > 0 {
                unread.push((format!("column {}", position + 1), "has no name"));
            }
        } else if column.snake_name.is_empty() {
            unread.push((column.name.clone(), "has no name of its own"));
        } else if let Some(reason) = guess.role.why_no_evidence() {
            unread.push((column.name.clone(), reason));
        }
    }
    unread
}
