//! Keeps the crowded values true as records come and go, by counting the holders of just their values.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::partition::ties::Node;
use idemlink_pipeline::statistics::{Crowd, CrowdKey, TableStatistics, count_crowds};
use idemlink_records::{FieldIx, RecordName};

use super::neighbourhood::Version;
use super::signatures::{self, Found};
use super::{Halt, Neighbourhood};

const HOLDERS_SAMPLED: usize = 64;

/// A cleaned value of a field.
type Value = (FieldIx, String);

impl Neighbourhood<'_, '_> {
    /// Gives the context the statistics that hold once the records named in `changed` have only these
    /// new versions. It reaches every holder of a value that becomes crowded, or stops being so.
    ///
    /// The changed records must have been fetched, and both lists must be in order.
    pub(super) fn recount_crowds(
        &mut self,
        changed: &BTreeSet<&RecordName>,
        new: &[Version],
    ) -> Result<(), Halt> {
        let mut values = self.countable_values(changed, new);
        for value in self.surely_still_crowded(&values, changed, new)? {
            values.remove(&value);
        }
        let holders = self.fetch_holders(values.iter(), usize::MAX)?;

        let prior = self.context.fitted.prior.statistics.clone();
        let mut crowds = self.crowds_among(holders.iter().flatten(), changed, new);
        let mut statistics = None;
        for (value, holders) in values.iter().zip(holders) {
            let field = &self.context.fitted.rules.fields[value.0].name;
            let crowds = crowds.remove(value).unwrap_or_default();
            let crowds = Vec::from_iter(crowds.into_iter().map(|crowd| crowd.keys));
            let before = keys_of_value(&prior, field, &value.1);
            if before == BTreeSet::from_iter(crowds.iter().flatten()) {
                continue;
            }
            let statistics = statistics.get_or_insert_with(|| TableStatistics::clone(&prior));
            statistics.replace_crowds(field, &value.1, &crowds, &prior);
            for name in holders {
                self.reach(Node::Record(name));
            }
        }
        if let Some(statistics) = statistics {
            let fitted = &mut self.context.fitted;
            fitted.preparer = fitted.prior.with_statistics(statistics);
        }
        Ok(())
    }

    /// The crowded values of which a few holders have enough names. An agency's phone may have a hundred
    /// thousand, and those need not be fetched. A value that is counted by postcode needs them all.
    fn surely_still_crowded(
        &mut self,
        values: &BTreeSet<Value>,
        changed: &BTreeSet<&RecordName>,
        new: &[Version],
    ) -> Result<Vec<Value>, Halt> {
        let fitted = &self.context.fitted;
        let mut most_names = BTreeMap::new();
        for value @ (field, text) in values {
            let field = &fitted.rules.fields[*field];
            let is_crowded = !keys_of_value(&fitted.prior.statistics, &field.name, text).is_empty();
            if let Some(crowding) = &field.crowding
                && is_crowded
                && crowding.within.is_none()
            {
                most_names.insert(value, crowding.above);
            }
        }
        if most_names.is_empty() {
            return Ok(Vec::new());
        }
        let samples = self.fetch_holders(most_names.keys().copied(), HOLDERS_SAMPLED)?;
        let mut crowds = self.crowds_among(samples.iter().flatten(), changed, new);
        crowds.retain(|value, crowds| {
            most_names
                .get(value)
                .is_some_and(|&most| crowds[0].names > most)
        });
        Ok(crowds.into_keys().collect())
    }

    /// Fetches the records that may have each value, or about `most` of them, and returns their names.
    fn fetch_holders<'v>(
        &mut self,
        values: impl Iterator<Item = &'v Value>,
        most: usize,
    ) -> Result<Vec<Vec<RecordName>>, Halt> {
        let signatures = values.map(|(field, text)| signatures::of_value(*field, text));
        let mut holders = Vec::new();
        for found in self.look_up_some(&Vec::from_iter(signatures), most)? {
            let names = found.into_iter().filter_map(|found| match found {
                Found::Candidate(name) => Some(name),
                Found::Tied(_) => None,
            });
            holders.push(Vec::from_iter(names));
        }
        self.fetch(holders.iter().flatten())?;
        Ok(holders)
    }

    /// The values that the changed records have before or after, in the fields that can be crowded.
    fn countable_values(
        &self,
        changed: &BTreeSet<&RecordName>,
        new: &[Version],
    ) -> BTreeSet<Value> {
        let fitted = &self.context.fitted;
        let old = changed
            .iter()
            .filter_map(|&name| Some((name, self.stored_values(name)?)));
        let mut versions =
            Vec::from_iter(old.chain(new.iter().map(|(name, values)| (name, values))));
        versions.sort_by_key(|&(name, _)| name);
        let cleaned = fitted
            .prior
            .clean(&fitted.rules, &self.table_of(versions.into_iter()));

        let fields = &fitted.rules.fields;
        let mut values = BTreeSet::new();
        for field in FieldIx::all(fields.len()).filter(|&field| fields[field].crowding.is_some()) {
            let texts = cleaned.columns[field].values.iter();
            values.extend(texts.map(|text| (field, text.to_owned())));
        }
        values
    }

    /// Each crowd among some stored records and the new versions, by its value.
    fn crowds_among<'n>(
        &self,
        holders: impl Iterator<Item = &'n RecordName>,
        changed: &BTreeSet<&RecordName>,
        new: &[Version],
    ) -> BTreeMap<Value, Vec<Crowd>> {
        let unchanged = holders.filter(|name| !changed.contains(name));
        let mut versions = BTreeMap::new();
        versions.extend(unchanged.filter_map(|name| Some((name, self.stored_values(name)?))));
        versions.extend(new.iter().map(|(name, values)| (name, values)));

        let fitted = &self.context.fitted;
        let table = self.table_of(versions.into_iter());
        let cleaned = fitted.prior.clean(&fitted.rules, &table);
        let mut crowds = BTreeMap::<Value, Vec<_>>::new();
        for crowd in count_crowds(&fitted.rules, &table, &cleaned) {
            let (text, _) = &crowd.keys[0];
            crowds
                .entry((crowd.field, text.clone()))
                .or_default()
                .push(crowd);
        }
        crowds
    }
}

/// The keys under which one value is crowded.
fn keys_of_value<'s>(
    statistics: &'s TableStatistics,
    field: &str,
    value: &str,
) -> BTreeSet<&'s CrowdKey> {
    let of_field = statistics.crowded.get(field).into_iter();
    let from_value = of_field.flat_map(|keys| keys.range((value.to_owned(), None)..));
    from_value.take_while(|(text, _)| text == value).collect()
}
