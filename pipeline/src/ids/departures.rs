//! The records that have left, in this run or earlier, and which of them later runs must still
//! know.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use idemlink_records::{
    AttachedRows, ClusterIx, Departed, DepartedRecords, EntityResult, EntityState, FieldIx, IdIx,
    Reason, RecordIx, RecordName, Status, Texts,
};

use crate::run::Run;
use crate::versions::{Versions, VersionsBuilder};

/// For how many runs a departed record is remembered. A caller's report may come some weeks after
/// the family has left the lists.
const RUNS_REMEMBERED: u32 = 30;

/// A record that has left its source, with the IDs that it last held.
pub(crate) struct DepartedRecord<'a> {
    pub name: RecordName,
    values: DepartedValues<'a>,
    /// For each entity, the ID that its last one forwards to in the end. It is `None` if the record
    /// had none, or was only placed by `assume_one`.
    pub ids: Vec<Option<IdIx>>,
    /// The fields whose values are all crowded. [`note_crowded`](Self::note_crowded) fills it.
    pub crowded: BTreeSet<String>,
    /// For each entity, the clusters that a match rule links it to, where nothing forbids that.
    pub links: Vec<BTreeSet<ClusterIx>>,
}

/// Where a departed record's values are.
enum DepartedValues<'a> {
    /// It left in this run, and has this place among the previous versions.
    LeftNow(RecordIx),
    /// It left in an earlier run, and the state remembers it.
    Remembered(&'a Departed),
}

impl<'a> DepartedRecord<'a> {
    fn new(name: RecordName, values: DepartedValues<'a>, ids: Vec<Option<IdIx>>) -> Self {
        Self {
            name,
            values,
            links: vec![BTreeSet::new(); ids.len()],
            ids,
            crowded: BTreeSet::new(),
        }
    }

    /// Adds the record as a version. `positions` has the place of each field in the table of
    /// previous versions.
    pub fn add_to(
        &self,
        builder: &mut VersionsBuilder,
        run: &Run,
        positions: &[Option<FieldIx>],
    ) -> RecordIx {
        match self.values {
            DepartedValues::LeftNow(place) => {
                builder.add_record(&run.edits.previous.table, place, positions)
            }
            DepartedValues::Remembered(departed) => {
                builder.add_departed(&self.name.source, departed, false)
            }
        }
    }

    /// Notes the fields in which this record's version has values, but no matchable one.
    pub fn note_crowded(&mut self, versions: &Versions, version: RecordIx) {
        for (field, name) in FieldIx::all(versions.matchable.len()).zip(versions.table.fields()) {
            let has_values = !versions.cleaned.columns[field].cells.of(version).is_empty();
            if has_values && versions.matchable[field].cells.of(version).is_empty() {
                self.crowded.insert(name.clone());
            }
        }
    }
}

impl<'a> Run<'a> {
    /// The records that left in this run and those that are remembered, in order of name. Forgotten
    /// records are not among them, nor are those without any ID.
    pub(super) fn departed_records(&self) -> Vec<DepartedRecord<'a>> {
        let entities = self.rules.entities.iter();
        let states: Vec<Option<&EntityState>> = entities
            .map(|entity| self.prior.entity(&entity.name))
            .collect();
        let mut departures = self.departed_earlier(&states);
        departures.extend(self.departed_now(&states));
        departures.retain(|departure| departure.ids.iter().any(Option::is_some));
        departures.sort_by(|a, b| a.name.cmp(&b.name));
        departures
    }

    /// The records that the prior state remembers. `states` has each entity's prior state.
    fn departed_earlier(&self, states: &[Option<&EntityState>]) -> Vec<DepartedRecord<'a>> {
        let remembered: &'a DepartedRecords = &self.prior.departed;
        let mut ledger_places = Vec::new();
        for state in states {
            ledger_places.push(state.map(|state| {
                let versions = remembered.values().flatten();
                let ids = versions.filter_map(|departed| departed.ids.get(&state.name));
                state.ledger.places(&ids.map(String::as_str).collect())
            }));
        }

        let mut departures = Vec::new();
        for (name, versions) in remembered {
            for departed in versions {
                let ids = states.iter().zip(&ledger_places).map(|(state, places)| {
                    let state = (*state)?;
                    let text = departed.ids.get(&state.name)?;
                    let id = places.as_ref()?.get(text.as_str())?;
                    Some(state.ledger.last_forward(*id))
                });
                let values = DepartedValues::Remembered(departed);
                departures.push(DepartedRecord::new(name.clone(), values, ids.collect()));
            }
        }
        departures
    }

    /// The records of the prior run that this one lacks, unless they are erased or their source had
    /// no fields.
    fn departed_now(&self, states: &[Option<&EntityState>]) -> Vec<DepartedRecord<'a>> {
        let previous = self.edits.previous;
        let mut departures = Vec::new();
        for (place, &prior_record) in RecordIx::all(previous.records.len()).zip(&previous.records) {
            let (source, _) = previous.table.locate(place);
            if self.edits.has_stayed[prior_record] || source.columns.iter().all(Option::is_none) {
                continue;
            }
            let name = previous.table.name(place);
            if self.history.erased.contains(&name) {
                continue;
            }
            let ids = states.iter().map(|state| {
                let state = (*state)?;
                state.assigned_ids[prior_record]
                    .filter(|_| state.reasons[prior_record] != Reason::Assumed)
            });
            let values = DepartedValues::LeftNow(place);
            departures.push(DepartedRecord::new(name, values, ids.collect()));
        }
        departures
    }

    /// The departures that later runs must know, so that an opt-out holds when a family comes back
    /// under a new id.
    ///
    /// A retired ID keeps its last records for some runs, and for as long as it has attached rows.
    /// An ID in use keeps a departed record only if it has attached rows, and only until a record
    /// that is linked to that one has come.
    pub(crate) fn departed_to_remember(
        &self,
        departures: Vec<DepartedRecord>,
        states: &[EntityState],
        results: &[EntityResult],
        attached: &AttachedRows,
    ) -> DepartedRecords {
        let mut remembered = DepartedRecords::new();
        if self.rules.attached.is_empty() || departures.is_empty() {
            return remembered;
        }
        let with_rows: Vec<HashSet<IdIx>> = states
            .iter()
            .map(|state| ids_with_rows(state, attached))
            .collect();
        let this_run = self.whole_runs();
        for departure in departures {
            let since = match departure.values {
                DepartedValues::LeftNow(_) => this_run,
                DepartedValues::Remembered(departed) => departed.since,
            };
            let is_recent = this_run.saturating_sub(since) < RUNS_REMEMBERED;
            let is_needed = (0..states.len()).any(|entity| {
                let state = &states[entity];
                let Some(last_id) = departure.ids[entity] else {
                    return false;
                };
                let id = state.ledger.last_forward(last_id);
                let has_rows = with_rows[entity].contains(&id);
                if state.ledger.statuses[id] == Status::Retired {
                    return is_recent || has_rows;
                }
                let mut linked = departure.links[entity].iter();
                let is_replaced = linked.any(|&cluster| results[entity].ids[cluster] == id);
                let record = self.table.find(&departure.name);
                let is_back = record.is_some_and(|record| state.assigned_ids[record] == Some(id));
                has_rows && is_recent && !is_replaced && !is_back
            });
            if is_needed {
                let departed = self.to_stored(&departure, since, states);
                remembered.entry(departure.name).or_default().push(departed);
            }
        }
        remembered
    }

    /// A departed record as the state stores it, with only the fields that the rules still have.
    fn to_stored(
        &self,
        departure: &DepartedRecord,
        since: u32,
        states: &[EntityState],
    ) -> Departed {
        let place = match departure.values {
            DepartedValues::Remembered(departed) => {
                let mut departed = departed.clone();
                departed
                    .values
                    .retain(|field, _| self.rules.field(field).is_some());
                return departed;
            }
            DepartedValues::LeftNow(place) => place,
        };
        let table = &self.edits.previous.table;
        let (source, row) = table.locate(place);
        let mut values = BTreeMap::new();
        for (name, column) in table.fields().iter().zip(&source.columns) {
            if let Some(column) = column.as_ref().filter(|_| self.rules.field(name).is_some()) {
                values.insert(name.clone(), column.texts(row).map(str::to_owned).collect());
            }
        }
        let ids = states.iter().zip(&departure.ids);
        let ids = ids.filter_map(|(state, id)| {
            Some((state.name.clone(), state.ledger.text((*id)?).to_owned()))
        });
        Departed {
            since,
            values,
            crowded: departure.crowded.clone(),
            ids: ids.collect(),
        }
    }
}

/// The IDs that attached rows apply to, each followed through its merges.
fn ids_with_rows(state: &EntityState, attached: &AttachedRows) -> HashSet<IdIx> {
    let mut reached = Texts::default();
    for mut ties in attached.ties().distinct() {
        if let Some(carried) = ties.carried_ids.remove(&state.name) {
            reached.extend(carried.reached.keys());
        }
    }
    state
        .ledger
        .places(&reached.iter().collect())
        .into_values()
        .map(|id| state.ledger.last_forward(id))
        .collect()
}
