//! `reference`: which sources are registers, and of which entities.

use crate::toml_walk::Node;
use crate::{Entity, Named, Problem, Source};

/// Reads `reference`. It is `None` for a source that is no register, and else lists the entities
/// that it names, which for `true` are none.
pub(crate) fn parse(node: &Node) -> Result<Option<Vec<Named>>, Problem> {
    if node.is_bool() {
        return Ok(node.flag()?.then(Vec::new));
    }
    let names: Result<Vec<Named>, _> = node.items().iter().map(Node::name).collect();
    match names {
        Ok(names) if !names.is_empty() && names.iter().all(|named| !is_flag(&named.name)) => {
            Ok(Some(names))
        }
        _ => Err(node.expected("true or false, without quotes, or the name of an entity")),
    }
}

fn is_flag(text: &str) -> bool {
    matches!(text, "true" | "false")
}

/// Tells each entity its registers.
///
/// A register that names no entity lists the finest things of the job. So it is no register of an
/// entity that another is `within`: two people of a register may share a household.
pub(crate) fn assign(sources: &[Source], entities: &mut [Entity]) -> Result<(), Problem> {
    let names = entities.iter().map(|entity| entity.name.as_str());
    for named in sources.iter().flat_map(|source| &source.register_of) {
        if names.clone().all(|name| name != named.name) {
            return Err(Problem::unknown(&named.span, "entity", &named.name, names));
        }
    }
    let parents: Vec<usize> = entities.iter().filter_map(|entity| entity.within).collect();
    for (position, entity) in entities.iter_mut().enumerate() {
        let lists_entity = |source: &&Source| match &source.register_of[..] {
            [] => source.is_reference && !parents.contains(&position),
            named => named.iter().any(|named| named.name == entity.name),
        };
        let registers = sources.iter().filter(lists_entity);
        entity.set_registers(registers.map(|source| source.name.clone()).collect());
    }
    Ok(())
}

impl Entity {
    pub(crate) fn set_registers(&mut self, mut names: Vec<String>) {
        names.sort_unstable();
        if let Some(model) = &mut self.model {
            model.registers.clone_from(&names);
        }
        self.registers = names;
    }

    /// Returns whether the source with this name is one of its registers.
    pub fn has_register(&self, source: &str) -> bool {
        self.registers.iter().any(|name| name == source)
    }
}
