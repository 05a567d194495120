//! `renamed_from`: the name that a source, a field or an entity had in earlier runs.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::Renames;

use crate::{Entity, Field, Named, Problem, Rules, Source};

/// Checks every `renamed_from`.
pub(crate) fn check<'a>(
    sources: impl Iterator<Item = &'a Source> + Clone,
    fields: &[Field],
    entities: &[Entity],
) -> Result<(), Problem> {
    let sources = sources.map(|source| (&source.name, &source.renamed_from));
    check_old_names("source", sources)?;
    let fields = fields
        .iter()
        .map(|field| (&field.name, &field.renamed_from));
    check_old_names("field", fields)?;
    let entities = entities
        .iter()
        .map(|entity| (&entity.name, &entity.renamed_from));
    check_old_names("entity", entities)
}

/// Refuses an old name that is still in use, or that two items claim, as the stored data could then
/// be either's. `items` are the name and the `renamed_from` of each source, field or entity, and
/// `kind` says which of those.
fn check_old_names<'a>(
    kind: &str,
    items: impl Iterator<Item = (&'a String, &'a Option<Named>)> + Clone,
) -> Result<(), Problem> {
    let in_use: BTreeSet<&String> = items.clone().map(|(name, _)| name).collect();
    let mut claimed = BTreeSet::new();
    for old in items.filter_map(|(_, renamed_from)| renamed_from.as_ref()) {
        if in_use.contains(&old.name) {
            let message = format!("there is still a {kind} called `{}`", old.name);
            let help = "run once with the renaming alone. Then remove `renamed_from`, and use \
                        the old name again";
            return Err(Problem::new(&old.span, message).help(help));
        }
        if !claimed.insert(&old.name) {
            let message = format!("another {kind} is renamed from `{}` too", old.name);
            return Err(Problem::new(&old.span, message).help("keep `renamed_from` on one of them"));
        }
    }
    Ok(())
}

/// Maps each old name to the name of the item that has it as its `renamed_from`.
fn by_old_name<'a>(
    items: impl Iterator<Item = (&'a String, &'a Option<Named>)>,
) -> BTreeMap<String, String> {
    items
        .filter_map(|(name, old)| Some((old.as_ref()?.name.clone(), name.clone())))
        .collect()
}

impl Rules {
    /// Returns the renamings that every `renamed_from` in the file asks for.
    pub fn renames(&self) -> Renames {
        Renames {
            sources: by_old_name(
                self.all_sources()
                    .map(|source| (&source.name, &source.renamed_from)),
            ),
            fields: by_old_name(
                self.fields
                    .iter()
                    .map(|field| (&field.name, &field.renamed_from)),
            ),
            entities: by_old_name(
                self.entities
                    .iter()
                    .map(|entity| (&entity.name, &entity.renamed_from)),
            ),
            ..Renames::default()
        }
    }

    /// Returns these rules with their fields, entities and registers as they were called before
    /// `renames`. That serves to tell whether more than the names has changed.
    pub fn with_old_names(&self, renames: &Renames) -> Self {
        let mut rules = self.clone();
        for field in &mut rules.fields {
            field.name = old_name(&renames.fields, &field.name).to_owned();
        }
        for entity in &mut rules.entities {
            entity.name = old_name(&renames.entities, &entity.name).to_owned();
            if let Some(model) = &mut entity.model {
                model.fields.sort_by_key(|&field| &rules.fields[field].name);
            }
            let registers = entity.registers.iter();
            let old_registers = registers.map(|name| old_name(&renames.sources, name).to_owned());
            entity.set_registers(old_registers.collect());
            if let Some(filter) = &mut entity.filter {
                filter.text = with_old_words(&filter.text, &renames.fields);
            }
        }
        rules
    }
}

fn old_name<'a>(names: &'a BTreeMap<String, String>, name: &'a str) -> &'a str {
    names
        .iter()
        .find(|(_, new)| *new == name)
        .map_or(name, |(old, _)| old)
}

/// Replaces each word of a filter's text that is a new name by the old name.
fn with_old_words(text: &str, names: &BTreeMap<String, String>) -> String {
    let mut rewritten = String::new();
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        rewritten.push_str(old_name(names, word));
        rewritten.push_str(&piece[word.len()..]);
    }
    rewritten
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}
