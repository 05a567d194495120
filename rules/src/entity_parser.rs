//! Reads the `[entities]` table.

use idemlink_records::Reason;

use crate::filter_parser::{self, FilterGrammar};
use crate::toml_walk::{Keys, LONGEST_NAME, Node};
use crate::{
    Condition, Entity, Field, Named, OnePer, PriorLinks, Problem, Rule, Source, condition_parser,
    fields, golden, model, output_names, ranking,
};

const MOST_ENTITIES: usize = 100;

const KEYS: [&str; 15] = [
    "match",
    "never",
    "review",
    "one_per",
    "block",
    "within",
    "assume_one",
    "keep_prior_links",
    "model",
    "where",
    "id_prefix",
    "golden",
    "rank_by",
    "renamed_from",
    "description",
];

/// The table of one entity, of which only `within` has been read.
struct EntityTable<'a> {
    node: Node<'a>,
    keys: Keys<'a>,
    parent: Option<Named>,
}

/// Reads all entities, and returns them with every parent before its children. `sources` are the
/// names that a `where` may test for.
pub(crate) fn parse(
    node: &Node,
    fields: &[Field],
    sources: &[&str],
    attached: &[Source],
) -> Result<Vec<Entity>, Problem> {
    let tables = parents_first(entity_tables(node)?)?;
    let names: Vec<&str> = tables.iter().map(|table| table.node.key).collect();
    let mut entities = Vec::new();
    for (position, table) in tables.iter().enumerate() {
        let is_parent = tables
            .iter()
            .filter_map(|other| other.parent.as_ref())
            .any(|parent| parent.name == table.node.key);
        entities.push(entity(table, fields, &names[..position], is_parent)?);
    }

    // These settings may count the entities within this one, so they wait until all are known.
    for (position, EntityTable { keys, .. }) in tables.iter().enumerate() {
        let counts = golden::counts(position, &entities, attached);
        entities[position].golden = golden::parse(keys.get("golden"), fields, &counts)?;
        // Now the counts include the golden columns that were just read.
        let counts = golden::counts(position, &entities, attached);
        entities[position].rank_by = ranking::parse(
            keys.get("rank_by"),
            fields,
            &counts,
            &entities[position].golden,
        )?;
        let grammar = FilterGrammar::of_record(sources);
        entities[position].filter =
            keys.read("where", |node| filter_parser::parse(node, fields, grammar))?;
        entities[position].read_by_earlier = entities[..position]
            .iter()
            .map(Entity::fields_read)
            .collect();
    }
    output_names::check(tables.iter().map(|table| &table.node), &entities, fields)?;
    Ok(entities)
}

/// Returns the entities' tables in the file's order, having checked that each parent exists.
fn entity_tables<'a>(node: &Node<'a>) -> Result<Vec<EntityTable<'a>>, Problem> {
    let entries = node.entries()?;
    if entries.is_empty() {
        return Err(node
            .problem("there is no entity")
            .help("add one, as in: [entities.person.match]"));
    }
    if let Some(extra) = entries.get(MOST_ENTITIES) {
        let message = format!("a job is limited to {MOST_ENTITIES} entities");
        return Err(extra.key_problem(message).help("split it"));
    }
    let names: Vec<&str> = entries.iter().map(|entry| entry.key).collect();
    let mut tables = Vec::new();
    for node in entries {
        let keys = node.table(&KEYS)?;
        let parent = keys.read("within", Node::name)?;
        if let Some(Named { name, span }) = &parent
            && !names.contains(&name.as_str())
        {
            return Err(Problem::unknown(span, "entity", name, names));
        }
        tables.push(EntityTable { node, keys, parent });
    }
    Ok(tables)
}

/// Sorts the entities topologically, by always taking the first whose parent is already placed.
fn parents_first(mut waiting: Vec<EntityTable>) -> Result<Vec<EntityTable>, Problem> {
    let mut ordered: Vec<EntityTable> = Vec::new();
    while !waiting.is_empty() {
        let ready = waiting.iter().position(|table| match &table.parent {
            Some(parent) => ordered.iter().any(|placed| placed.node.key == parent.name),
            None => true,
        });
        let table = waiting.remove(ready.unwrap_or(0));
        if ready.is_none()
            && let Some(parent) = &table.parent
        {
            return Err(
                Problem::new(&parent.span, "`within` leads round in a circle")
                    .help("one entity must have no parent"),
            );
        }
        ordered.push(table);
    }
    Ok(ordered)
}

/// Reads the settings that need only the names of the `earlier` entities.
fn entity(
    table: &EntityTable,
    fields: &[Field],
    earlier: &[&str],
    is_parent: bool,
) -> Result<Entity, Problem> {
    let EntityTable { node, keys, parent } = table;
    let name = node.identifier("an entity")?;
    let matches = named_rules(keys, "match", fields, earlier)?;
    if matches.is_empty() || matches.len() >= usize::from(u16::MAX) {
        let message = format!("`{name}` needs from 1 to 65,534 match rules");
        let help = format!("add one, as in:\n[entities.{name}.match]\nmy_rule = \"same(…)\"");
        return Err(node.key_problem(message).help(help));
    }
    let within = parent
        .as_ref()
        .and_then(|parent| earlier.iter().position(|&name| name == parent.name));
    let assume_one = keys.read("assume_one", |node| assume_one(node, within.is_some()))?;
    let mut blocks = keys.list("block", |item| block(item, fields, earlier))?;
    let id_prefix = match keys.get("id_prefix") {
        Some(node) => id_prefix(node)?,
        None => name.chars().take(1).flat_map(char::to_uppercase).collect(),
    };
    let mut entity = Entity {
        name,
        id_prefix,
        renamed_from: keys.read("renamed_from", Node::name)?,
        description: keys.description()?,
        matches,
        nevers: named_rules(keys, "never", fields, earlier)?,
        reviews: named_rules(keys, "review", fields, earlier)?,
        one_per: keys.read("one_per", |node| one_per(node, fields))?,
        registers: Vec::new(),
        block: if blocks.len() > 1 {
            Some(Condition::Any(blocks))
        } else {
            blocks.pop()
        },
        within,
        assume_one: assume_one.unwrap_or(false),
        keep_prior_links: keys.read("keep_prior_links", prior_links)?.flatten(),
        model: None,
        golden: Vec::new(),
        rank_by: Vec::new(),
        filter: None,
        read_by_earlier: Vec::new(),
    };
    // The model's settings are checked even if no rule reads the model.
    let settings = model::parse(keys.get("model"), fields, is_parent)?;
    if entity.conditions().any(Condition::reads_model) {
        entity.model = Some(settings.of_entity(&entity));
    }
    Ok(entity)
}

/// Reads the table of rules under `key`, which is `match`, `never` or `review`.
fn named_rules(
    keys: &Keys,
    key: &str,
    fields: &[Field],
    earlier: &[&str],
) -> Result<Vec<Rule>, Problem> {
    let Some(table) = keys.get(key) else {
        return Ok(Vec::new());
    };
    let Ok(entries) = table.entries() else {
        let help = format!("as in: {key}.my_rule = \"same(…)\"");
        return Err(table.expected("a table of named rules").help(help));
    };
    entries
        .iter()
        .map(|entry| rule(entry, fields, earlier))
        .collect()
}

fn assume_one(node: &Node, has_parent: bool) -> Result<bool, Problem> {
    let assume_one = node.flag()?;
    if assume_one && !has_parent {
        return Err(node
            .key_problem("`assume_one` needs `within`")
            .help("it places a record in its parent's only cluster, so name the parent entity"));
    }
    Ok(assume_one)
}

fn block(node: &Node, fields: &[Field], earlier: &[&str]) -> Result<Condition, Problem> {
    let condition = condition_parser::parse(node, fields, earlier)?;
    if condition.reads_model() {
        return Err(node
            .problem("`block` cannot read `probability`")
            .help("it says which pairs the model may score"));
    }
    Ok(condition)
}

fn rule(node: &Node, fields: &[Field], earlier: &[&str]) -> Result<Rule, Problem> {
    // TOML puts a setting that is typed below `[entities.NAME.match]` into that table.
    let is_setting = KEYS.contains(&node.key) && node.text().is_ok_and(|text| !text.contains('('));
    if is_setting || node.is_bool() || node.is_table() {
        return Err(node
            .key_problem(format!(
                "`{}` stands among the rules, but is no condition",
                node.key
            ))
            .help("an entity's settings go under [entities.NAME], above the table of rules"));
    }
    if Reason::OTHERS
        .iter()
        .any(|reason| reason.name(&[]) == node.key.trim())
    {
        return Err(node
            .key_problem(format!("`{}` cannot be the name of a rule", node.key))
            .help("the outputs use it for links that no rule made; choose another name"));
    }
    Ok(Rule {
        name: node.label("a rule")?,
        condition: condition_parser::parse(node, fields, earlier)?,
    })
}

fn prior_links(node: &Node) -> Result<Option<PriorLinks>, Problem> {
    match (node.flag(), node.text()) {
        (Ok(keep), _) => Ok(keep.then_some(PriorLinks::AfterRules)),
        (_, Ok("first")) => Ok(Some(PriorLinks::BeforeRules)),
        _ => Err(node.expected("true or false, without quotes, or \"first\"")),
    }
}

fn id_prefix(node: &Node) -> Result<String, Problem> {
    let prefix = node.text()?;
    if prefix.trim() != prefix || prefix.contains(char::is_control) || prefix.len() > LONGEST_NAME {
        return Err(node.expected("a short text without outer spaces"));
    }
    Ok(prefix.to_owned())
}

fn one_per(node: &Node, fields: &[Field]) -> Result<OnePer, Problem> {
    let name = node.text()?.trim();
    if name == "source" {
        return Ok(OnePer::Source);
    }
    if let Ok(field) = fields::find(fields, name, &node.span) {
        return Ok(OnePer::Field(field));
    }
    let choices = fields
        .iter()
        .map(|field| field.name.as_str())
        .chain(["source"]);
    Err(Problem::unknown(&node.span, "field", name, choices))
}
