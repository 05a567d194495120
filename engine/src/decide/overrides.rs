//! Checks and stores the golden values that analysts set.

use std::collections::BTreeMap;

use idemlink_fields::{FieldType, Notation, Reading};
use idemlink_records::Override;
use idemlink_rules::{Entity, suggestion};
use idemlink_store::Store;

use crate::clock::now;
use crate::error::{Error, InputKind, Result};
use crate::inspect::Inspector;
use crate::job::Job;

/// The limit on a value, in bytes.
const LONGEST_VALUE: usize = 10_000;

/// A golden value as an analyst gives it, before it is checked. Pass it to [`Job::override_value`].
#[derive(Debug, Clone, Default)]
pub struct GoldenEdit {
    /// The name of the entity. It is needed only if two entities have the ID.
    pub entity: Option<String>,
    /// The cluster's ID, or one that was merged into it.
    pub id: String,
    /// The name of the field.
    pub field: String,
    /// The value, or an empty text for none. `None` ends the override, so that the records count again.
    pub value: Option<String>,
    /// The analyst's reason, which is kept with it.
    pub note: Option<String>,
}

impl Job {
    /// Sets a golden value from the next run on, or ends that. It follows the ID through merges. Returns
    /// the entries that it added to the log.
    pub fn override_value(&self, edit: &GoldenEdit, author: &str) -> Result<Vec<Override>> {
        let mut store = Store::open(&self.location()?)?.ok_or_else(Error::no_run)?;
        store.read_to_write(|store| {
            match Inspector::new(self.linker(), store).override_entries(edit, author) {
                Ok(entries) => store.append_overrides(&entries).map(|()| Ok(entries)),
                Err(refusal) => Ok(Err(refusal)),
            }
        })?
    }
}

impl<'a> Inspector<'a, '_> {
    fn override_entries(&mut self, edit: &GoldenEdit, author: &str) -> Result<Vec<Override>> {
        let entity = self.entity_with_id(edit)?;
        let cluster = self.follow_merges(entity, edit.id.trim())?;
        if cluster.members.is_empty() {
            let message = format!("{} is retired, and has no golden record.", cluster.id);
            return Err(Error::input(InputKind::Decision, message));
        }
        let value = edit.value.as_deref().map(str::trim);
        self.check_value(&edit.field, value.unwrap_or_default())?;
        let entry = Override {
            entity: entity.name.clone(),
            id: cluster.id,
            field: edit.field.clone(),
            value: value.map(str::to_owned),
            author: author.to_owned(),
            time: now(),
            note: edit.note.clone(),
        };
        if value.is_some() {
            return Ok(vec![entry]);
        }

        // The IDs that were merged into this one may each have brought an override along.
        let mut is_set = BTreeMap::new();
        for old in self
            .store
            .overrides_of_cluster(&entry.entity, &entry.id)?
            .into_values()
        {
            if old.field == entry.field {
                is_set.insert(old.id, old.value.is_some());
            }
        }
        is_set.retain(|_, is_set| *is_set);
        if is_set.is_empty() {
            let message = format!(
                "nobody has set the `{}` of {}, so there is nothing to clear.",
                entry.field, entry.id
            );
            return Err(Error::input(InputKind::Decision, message));
        }
        Ok(is_set
            .into_keys()
            .map(|id| Override {
                id,
                ..entry.clone()
            })
            .collect())
    }

    fn entity_with_id(&mut self, edit: &GoldenEdit) -> Result<&'a Entity> {
        if let Some(name) = &edit.entity {
            return self.entity(name);
        }
        let id = edit.id.trim();
        let mut found = Vec::new();
        for entity in &self.rules.entities {
            found.extend(self.store.id(&entity.name, id)?.map(|_| entity));
        }
        let message = match found[..] {
            [entity] => return Ok(entity),
            [] => format!("no cluster has the ID {id}."),
            _ => format!("several entities have the ID {id}. Name one with the option `entity`."),
        };
        Err(Error::input(InputKind::UnknownName, message))
    }

    /// Refuses an unknown field, and a value that ranks and exports could not read.
    fn check_value(&self, field: &str, value: &str) -> Result<()> {
        let Some(position) = self.rules.field(field) else {
            let choices = suggestion(
                field,
                self.rules.fields.iter().map(|field| field.name.as_str()),
            );
            return Err(Error::input(
                InputKind::UnknownName,
                format!("there is no field `{field}`; {choices}"),
            ));
        };
        if value.len() > LONGEST_VALUE || value.contains('\0') {
            let message =
                format!("a value may have up to {LONGEST_VALUE} bytes, and no NUL character.");
            return Err(Error::input(InputKind::Limit, message));
        }
        let cleaner = &self.preparer().cleaners[position];
        let mut is_readable = true;
        cleaner.for_each_value(value, |part| {
            is_readable &=
                cleaner.clean(part, Notation::default(), &mut String::new()) == Reading::Value;
        });
        if is_readable || value.is_empty() {
            return Ok(());
        }
        let kind = self.rules.fields[position].field_type();
        let cause = if kind == FieldType::Date {
            format!(
                "cannot be read as the date `{field}`, or reads two ways. Write it as 2022-03-07"
            )
        } else {
            format!(
                "cannot be read as the {} `{field}`. Correct it",
                kind.name()
            )
        };
        let message = format!("`{value}` {cause}, or give an empty value for none.");
        Err(Error::input(InputKind::Record, message))
    }
}
