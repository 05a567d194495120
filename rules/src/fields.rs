//! `[fields]`: each field's type and options.

use idemlink_fields::{CleaningOptions, FieldType, Region};
use idemlink_records::FieldIx;

use crate::output_names::check_width;
use crate::toml_walk::{Keys, Node};
use crate::{Crowding, Named, Problem, Span, Template, crowding, word_edits};

/// One attribute of the records, to which each source maps its own columns.
#[derive(Debug, Clone)]
pub struct Field {
    /// The name by which conditions and outputs know it.
    pub name: String,
    /// Where the name stands in the rule file.
    pub span: Span,
    /// The name that it had in earlier runs.
    pub renamed_from: Option<Named>,
    /// What it holds, for those who read the outputs.
    pub description: Option<String>,
    /// Its type, and the options by which its values are cleaned.
    pub cleaning: CleaningOptions,
    /// A two-column file of recodings. Whoever reads files adds them to `cleaning`.
    pub recode_file: Option<Template>,
    /// A one-column file of words to drop, which is added likewise.
    pub drop_words_file: Option<Template>,
    /// A two-column file of synonyms, which is added likewise.
    pub synonyms_file: Option<Template>,
    /// When a value is crowded. It is `None` if no value ever is.
    pub crowding: Option<Crowding>,
}

impl Field {
    /// Returns the field's type.
    pub fn field_type(&self) -> FieldType {
        self.cleaning.field_type
    }

    /// Returns the files that the field's options name.
    pub fn files(&self) -> impl Iterator<Item = &Template> {
        [
            &self.recode_file,
            &self.drop_words_file,
            &self.synonyms_file,
        ]
        .into_iter()
        .flatten()
    }
}

/// Looks up a field by a name that stands at `span`.
pub(crate) fn find(fields: &[Field], name: &str, span: &Span) -> Result<FieldIx, Problem> {
    let found = fields
        .iter()
        .position(|field| field.name == name)
        .map(FieldIx::new);
    found.ok_or_else(|| {
        Problem::unknown(
            span,
            "field",
            name,
            fields.iter().map(|field| field.name.as_str()),
        )
    })
}

/// Reads all fields, in the file's order.
pub(crate) fn parse(node: &Node) -> Result<Vec<Field>, Problem> {
    let entries = node.entries()?;
    for (entry, count) in entries.iter().zip(1..) {
        check_width(count, &entry.key_span)?;
    }
    let mut fields: Vec<Field> = entries.iter().map(field).collect::<Result<_, _>>()?;
    // `crowded` refers to other fields, so it can be read only once they are all known.
    for (field, entry) in FieldIx::all(fields.len()).zip(&entries) {
        fields[field].crowding = crowding::parse(entry.entry("crowded").as_ref(), field, &fields)?;
    }
    Ok(fields)
}

/// Reads a field, which is the name of a type or a table of options, except for its `crowded`.
fn field(node: &Node) -> Result<Field, Problem> {
    let name = node.identifier("a field")?;
    if ["and", "or", "not"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(&name))
    {
        let message = format!("`{name}` joins conditions, so it cannot name a field");
        return Err(node.key_problem(message));
    }
    if !node.is_table() {
        return Ok(without_options(name, node, field_type(node)?));
    }
    let keys = node.table(&[
        "type",
        "ignore",
        "recode",
        "drop_words",
        "synonyms",
        "crowded",
        "region",
        "two_digit_years",
        "decimal_mark",
        "renamed_from",
        "description",
    ])?;
    let field_type = field_type(keys.require("type", "type = \"text\"")?)?;
    check_options_fit(&keys, field_type)?;

    let mut field = without_options(name, node, field_type);
    field.renamed_from = keys.read("renamed_from", Node::name)?;
    field.description = keys.description()?;
    field.cleaning.ignore = keys.list("ignore", |item| item.literal().map(str::to_owned))?;
    field.cleaning.region = keys.read("region", region)?.unwrap_or_default();
    field.cleaning.two_digit_years_from = keys.read("two_digit_years", century)?;
    field.cleaning.decimal_comma = keys.read("decimal_mark", is_comma)?;
    match keys.get("recode") {
        Some(table) if table.is_table() => {
            for entry in table.entries()? {
                let recoding = (entry.key.to_owned(), entry.literal()?.to_owned());
                field.cleaning.recode.push(recoding);
            }
        }
        Some(path) => field.recode_file = Some(Template::parse(path)?),
        None => {}
    }
    word_edits::parse(&keys, &mut field)?;
    Ok(field)
}

fn without_options(name: String, node: &Node, field_type: FieldType) -> Field {
    Field {
        name,
        span: node.key_span.clone(),
        renamed_from: None,
        description: None,
        cleaning: CleaningOptions::of(field_type),
        recode_file: None,
        drop_words_file: None,
        synonyms_file: None,
        crowding: None,
    }
}

fn field_type(node: &Node) -> Result<FieldType, Problem> {
    let choices = FieldType::ALL.map(|field_type| (field_type.name(), field_type));
    node.choice("type", &choices)
}

/// Fails if the field has an option that belongs to another type.
fn check_options_fit(keys: &Keys, field_type: FieldType) -> Result<(), Problem> {
    if let Some(stray) = keys.get("region")
        && ![FieldType::Phone, FieldType::Address, FieldType::Postcode].contains(&field_type)
    {
        return Err(stray.key_problem("only a phone, address or postcode field has `region`"));
    }
    for (option, needed) in [
        ("two_digit_years", FieldType::Date),
        ("decimal_mark", FieldType::Number),
    ] {
        if let Some(stray) = keys.get(option)
            && field_type != needed
        {
            return Err(stray.key_problem(format!("only a {} field has `{option}`", needed.name())));
        }
    }
    Ok(())
}

fn region(node: &Node) -> Result<Region, Problem> {
    Region::from_code(node.text()?.trim()).ok_or_else(|| {
        node.expected("an ISO 3166 country code, such as \"US\", or \"GB\" for the UK")
    })
}

fn is_comma(node: &Node) -> Result<bool, Problem> {
    match node.text()? {
        "," => Ok(true),
        "." => Ok(false),
        _ => Err(node.expected("\".\" or \",\"")),
    }
}

/// Reads a range of a hundred years, and returns the first.
fn century(node: &Node) -> Result<i16, Problem> {
    if let Some((first, last)) = node.text()?.split_once("..")
        && let Some(first) = parse_year(first)
        && parse_year(last) == Some(first + 99)
    {
        return Ok(first);
    }
    Err(node.expected("a hundred years, such as \"1930..2029\""))
}

fn parse_year(text: &str) -> Option<i16> {
    text.trim()
        .parse()
        .ok()
        .filter(|year| (1000..=9999).contains(year))
}
