//! `model`: the fields and settings behind `probability`.

use idemlink_records::FieldIx;

use crate::toml_walk::Node;
use crate::{Entity, Field, FieldRole, Kind, Level, OnePer, Problem, Rules, Span, fields};

/// The default of [`ModelSettings::pairs_per_record`].
const PAIRS_PER_RECORD: u64 = 50;
/// The limit of a pinned weight, either way. It is more evidence than any table could hold.
const MAX_WEIGHT: f64 = 60.0;

/// What the rule file says about an entity's model.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelSettings {
    /// The fields that the model compares. They are sorted by name, so that their order in the rule
    /// file changes nothing.
    pub fields: Vec<FieldIx>,
    /// The kind of thing, if the rule file states it. Otherwise it follows from the fields' types.
    pub kind: Option<Kind>,
    /// The roles that the rule file states. Training chooses those of the other fields.
    pub roles: Vec<(FieldIx, FieldRole)>,
    /// Whether the people of one home are one thing, as where the entity is a household.
    pub relatives_together: bool,
    /// Whether the entity is `within` another.
    pub within: bool,
    /// Whether the entity has `one_per = "source"`.
    pub one_per_source: bool,
    /// The names of the entity's registers, sorted.
    pub registers: Vec<String>,
    /// The budget of candidate pairs within which training chooses the blocking.
    pub pairs_per_record: u64,
    /// The match weights that are fixed, whatever training finds.
    pub pins: Vec<Pin>,
}

impl ModelSettings {
    /// Fills in what follows from the entity's other keys.
    pub(crate) fn of_entity(self, entity: &Entity) -> Self {
        Self {
            within: entity.within.is_some(),
            one_per_source: entity.one_per == Some(OnePer::Source),
            registers: entity.registers.clone(),
            ..self
        }
    }

    /// Returns the role that the rule file states for a field, if it states one.
    pub fn role_of(&self, field: FieldIx) -> Option<FieldRole> {
        let stated = self.roles.iter().find(|&&(other, _)| other == field);
        stated.map(|&(_, role)| role)
    }
}

impl Rules {
    /// Returns the settings of an entity's model, or the default ones if no rule reads a model.
    pub fn model_settings(&self, entity: &Entity) -> ModelSettings {
        if let Some(settings) = &entity.model {
            return settings.clone();
        }
        let mut parents = self.entities.iter().filter_map(|child| child.within);
        let is_parent = parents.any(|parent| self.entities[parent].name == entity.name);
        let settings = parse(None, &self.fields, is_parent);
        settings.expect("the defaults are valid").of_entity(entity)
    }
}

/// A match weight that the analyst fixed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pin {
    /// The field that is compared.
    pub field: FieldIx,
    /// The comparison level that gets the weight.
    pub level: Level,
    /// The logarithm to base 2 of the Bayes factor, so each unit doubles the odds.
    pub weight: f64,
}

/// Reads `model`, which is a table of settings or just a list of fields. The caller fills in
/// `within`, `one_per_source` and `registers`.
///
/// An entity that `is_parent` of another is a group, so its relatives are together unless it says
/// otherwise.
pub(crate) fn parse(
    node: Option<&Node>,
    all_fields: &[Field],
    is_parent: bool,
) -> Result<ModelSettings, Problem> {
    let mut settings = ModelSettings {
        fields: FieldIx::all(all_fields.len()).collect(),
        kind: None,
        roles: Vec::new(),
        relatives_together: is_parent,
        within: false,
        one_per_source: false,
        registers: Vec::new(),
        pairs_per_record: PAIRS_PER_RECORD,
        pins: Vec::new(),
    };
    match node {
        Some(table) if table.is_table() => {
            let keys = table.table(&[
                "fields",
                "kind",
                "roles",
                "relatives",
                "pairs_per_record",
                "weights",
            ])?;
            settings.fields = keys
                .read("fields", |list| listed_fields(list, all_fields))?
                .unwrap_or(settings.fields);

            settings.kind = keys.read("kind", kind)?;
            settings.roles = keys
                .read("roles", |table| roles(table, all_fields, &settings.fields))?
                .unwrap_or_default();
            settings.relatives_together = keys.read("relatives", relatives)?.unwrap_or(is_parent);
            settings.pairs_per_record = keys
                .read("pairs_per_record", |node| node.count(1))?
                .unwrap_or(PAIRS_PER_RECORD);
            settings.pins = keys
                .read("weights", |table| pins(table, all_fields, &settings.fields))?
                .unwrap_or_default();
        }
        Some(list) => settings.fields = listed_fields(list, all_fields)?,
        None => {}
    }
    settings
        .fields
        .sort_by_key(|&field| &all_fields[field].name);
    settings.fields.dedup();
    Ok(settings)
}

fn listed_fields(node: &Node, all_fields: &[Field]) -> Result<Vec<FieldIx>, Problem> {
    match node.items().as_slice() {
        [] => Err(node
            .problem("a model needs a field")
            .help("leave the list out to use every field")),
        items => items
            .iter()
            .map(|item| fields::find(all_fields, item.text()?.trim(), &item.span))
            .collect(),
    }
}

/// Finds the field that an entry's key names, which must be one that is `used` by the model.
fn used_field(entry: &Node, all_fields: &[Field], used: &[FieldIx]) -> Result<FieldIx, Problem> {
    let field = fields::find(all_fields, entry.key, &entry.key_span)?;
    if !used.contains(&field) {
        return Err(entry.key_problem(format!("`{}` is not among the model's fields", entry.key)));
    }
    Ok(field)
}

fn kind(node: &Node) -> Result<Kind, Problem> {
    node.choice("kind", &Kind::ALL.map(|kind| (kind.name(), kind)))
}

/// Reads `model.roles`, which may name only the fields that are `used` by the model.
fn roles(
    table: &Node,
    all_fields: &[Field],
    used: &[FieldIx],
) -> Result<Vec<(FieldIx, FieldRole)>, Problem> {
    let choices = FieldRole::ALL.map(|role| (role.name(), role));
    let example = "as in: model.roles.employer = \"changing\"";
    let mut roles = Vec::new();
    for entry in table.entries().map_err(|problem| problem.help(example))? {
        let field = used_field(&entry, all_fields, used)?;
        roles.push((field, entry.choice("role", &choices)?));
    }
    Ok(roles)
}

/// Reads `model.weights`, which may name only the fields that are `used` by the model.
fn pins(table: &Node, all_fields: &[Field], used: &[FieldIx]) -> Result<Vec<Pin>, Problem> {
    let mut pins = Vec::new();
    for entry in table.entries()? {
        let field = used_field(&entry, all_fields, used)?;
        let example = format!(
            "as in: model.weights.{} = {{ same = 12, different = -6 }}",
            entry.key
        );
        for pinned in entry.entries().map_err(|problem| problem.help(example))? {
            let weight = pinned
                .literal()?
                .parse::<f64>()
                .ok()
                .filter(|weight| weight.abs() <= MAX_WEIGHT);
            pins.push(Pin {
                field,
                level: level(&all_fields[field], pinned.key, &pinned.key_span)?,
                weight: weight.ok_or_else(|| {
                    pinned.expected(&format!("a number from -{MAX_WEIGHT} to {MAX_WEIGHT}"))
                })?,
            });
        }
    }
    Ok(pins)
}

fn level(field: &Field, name: &str, span: &Span) -> Result<Level, Problem> {
    let levels = Level::of(field.field_type()).iter().copied();
    let found = levels.clone().find(|level| level.name() == name);
    found.ok_or_else(|| Problem::unknown(span, "level", name, levels.map(Level::name)))
}

/// Reads `relatives`, and returns whether they are together.
fn relatives(node: &Node) -> Result<bool, Problem> {
    node.choice("setting", &[("apart", false), ("together", true)])
}
