//! A digest of all that decides an entity's links. Prior links lapse when it changes.
//!
//! The digest is of a JSON text, and states store it. So any change to that text, even to its
//! order, makes the prior links of every user lapse.

use idemlink_model::Model;
use idemlink_rules::{Entity, Field, OnePer, Rule, Rules};
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_64;

/// The earliest [cleaning version](idemlink_fields::CLEANING_VERSION) whose links are kept. Raising
/// this counts as a change of every entity's rules. It has not been raised, as that would part
/// every family that only a prior link holds. The clusters that a null or a mask may have joined
/// lapse one by one instead.
const EARLIEST_TRUSTED_CLEANING: u32 = 1;

/// Digests an entity's rules, its model and the settings of their fields. A rule's name and the way
/// it is spelt do not count.
pub fn fingerprint(rules: &Rules, entity: &Entity, model: Option<&Model>) -> u64 {
    let fields = &rules.fields;
    let block = entity.block.as_ref().map(|block| block.describe(fields));
    let one_per = entity.one_per.map(|one_per| match one_per {
        OnePer::Source => "source",
        OnePer::Field(field) => &fields[field].name,
    });
    let parent = entity.within.map(|parent| &rules.entities[parent].name);
    let filter = entity.filter.as_ref().map(|filter| &filter.text);
    let model = model
        .filter(|_| entity.model_decides())
        .map(|model| (model.signature(), pins(fields, entity)));
    let mut described = json!([
        EARLIEST_TRUSTED_CLEANING,
        conditions(fields, &entity.matches),
        conditions(fields, &entity.nevers),
        block,
        one_per,
        parent,
        settings_of_fields_read(fields, entity),
        filter,
        fingerprints_of_entities_read(rules, entity),
        model,
    ]);
    if !entity.registers.is_empty() {
        described = json!([described, { "registers": entity.registers }]);
    }
    xxh3_64(described.to_string().as_bytes())
}

/// The condition of each rule, in its standard spelling.
fn conditions(fields: &[Field], rules: &[Rule]) -> Vec<String> {
    rules
        .iter()
        .map(|rule| rule.condition.describe(fields))
        .collect()
}

/// The settings of each field that the entity reads, in order of name.
fn settings_of_fields_read(fields: &[Field], entity: &Entity) -> Vec<Json> {
    let mut read: Vec<&Field> = entity
        .fields_read()
        .into_iter()
        .map(|field| &fields[field])
        .collect();
    read.sort_by_key(|field| &field.name);
    read.into_iter()
        .map(|field| field_settings(fields, field))
        .collect()
}

/// All that decides how a field is cleaned, and which of its values are crowded.
pub fn field_settings(fields: &[Field], field: &Field) -> Json {
    let mut ignore = field.cleaning.ignore.clone();
    ignore.sort_unstable();
    let mut recode = field.cleaning.recode.clone();
    recode.sort_unstable();
    let crowding = field.crowding.as_ref().map(|crowding| {
        let per: Vec<_> = crowding.per.iter().map(|&per| &fields[per].name).collect();
        let within = crowding.within.map(|within| &fields[within].name);
        (per, crowding.above, within)
    });
    let settings = json!([
        field.name,
        field.field_type().name(),
        ignore,
        recode,
        field.cleaning.region.to_string(),
        field.cleaning.two_digit_years_from,
        crowding
    ]);
    let settings = match field.cleaning.decimal_comma {
        Some(decimal_comma) => json!([settings, decimal_comma]),
        None => settings,
    };
    let words = field.cleaning.words.standard_form();
    if words.is_empty() {
        settings
    } else {
        json!([settings, { "words": words }])
    }
}

/// The fingerprints, without models, of the earlier entities whose clusters this one compares.
fn fingerprints_of_entities_read(rules: &Rules, entity: &Entity) -> Vec<u64> {
    entity
        .entity_values()
        .iter()
        .filter_map(|value| value.entity())
        .map(|earlier| fingerprint(rules, &rules.entities[earlier], None))
        .collect()
}

/// The match weights that the rule file pins, as sorted texts.
fn pins(fields: &[Field], entity: &Entity) -> Vec<String> {
    let mut pins = Vec::new();
    for pin in entity.model.iter().flat_map(|settings| &settings.pins) {
        let field = &fields[pin.field].name;
        pins.push(format!("{field} {} {}", pin.level.name(), pin.weight));
    }
    pins.sort_unstable();
    pins
}
