//! A rule file with no entity, which only converts its sources.

use crate::toml_walk::{Keys, Node};
use crate::{Mode, Problem, Rules};

/// Refuses the settings that have a meaning only where records are linked and stored.
pub(crate) fn check(top: &Keys, rules: &Rules) -> Result<(), Problem> {
    let mut strays: Vec<Node> = Vec::new();
    if rules.job.links {
        strays.extend(top.get("job").and_then(|job| job.entry("links")));
    }
    for source in &rules.sources {
        let table = top.get("sources").and_then(|all| all.entry(&source.name));
        let is_set = [
            ("mode", source.mode == Mode::Upsert),
            ("reference", source.is_reference),
        ];
        for (key, _) in is_set.into_iter().filter(|&(_, is_set)| is_set) {
            strays.extend(table.as_ref().and_then(|table| table.entry(key)));
        }
    }
    strays
        .first()
        .map_or(Ok(()), |stray| Err(needs_entity(stray)))
}

/// Returns the problem that this setting needs an entity, and the file has none.
pub(crate) fn needs_entity(setting: &Node) -> Problem {
    let message = format!(
        "this `{}` needs an entity. Without one, a job only converts its sources",
        setting.key
    );
    setting
        .key_problem(message)
        .help("remove it, or add an entity, as in: [entities.person.match]")
}
