//! Gathers whole partitions from the store, by a breadth-first search from a few records.
//!
//! From a record it goes to its IDs, to the records that it was decided with, to what the history ties
//! it to, and to its partners by any match rule or model. From an ID it goes to its members. It may
//! gather more than the partitions, which changes no result.
//!
//! Last it adds the partitions of those records' partners by the review rules. Nothing changes there,
//! so it does not go on to theirs, which a broad rule would chain through the whole table.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use idemlink_model::LARGEST_BLOCK;
use idemlink_pipeline::partition::rows::{TypedValues, typed_table};
use idemlink_pipeline::partition::ties::Node;
use idemlink_pipeline::prepare::{Prepared, Preparer};
use idemlink_records::{Decision, RecordIx, RecordName, Table};
use idemlink_rules::Entity;
use idemlink_store::{LogEntries, SliceRows, StoreReader, StoredRecord, StoredState};

use super::partners::are_partners;
use super::signatures::{self, Found, Passes};
use super::{Context, Halt, require};

/// A whole run is quicker than fetching more than one in so many records by name.
const RECORDS_PER_FETCHED: usize = 5;
/// So many records may be fetched, however small the table is.
const FEW_RECORDS: usize = 20_000;
/// So many pairs may be tested for each record that may be fetched.
const PAIRS_PER_FETCHED: usize = 50;

/// A record's name with the values of one of its versions.
pub(crate) type Version = (RecordName, TypedValues);

/// Some whole partitions, as a history of their own.
pub(crate) struct Slice {
    pub stored: StoredState,
    /// The decisions on its records, oldest first.
    pub decisions: Vec<Decision>,
    /// The position of each of those in the whole log.
    pub positions: Vec<usize>,
}

/// What a slice is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Every result in it is stored.
    Update,
    /// Only the clusters and their IDs are asked for.
    Lookup,
}

/// A search in progress.
pub(crate) struct Neighbourhood<'a, 's> {
    pub(super) store: &'a mut StoreReader<'s>,
    pub(super) context: &'a mut Context,
    /// Every name that was asked of the store, with its record if there is one.
    fetched: HashMap<RecordName, Option<StoredRecord>>,
    reached: HashSet<Node>,
    /// The nodes that were reached, but whose ties have not been followed.
    unfollowed: Vec<Node>,
    /// The versions whose partners have not been sought.
    unsearched: Vec<Version>,
    /// The versions whose partners by the review rules are to be sought.
    to_review: Vec<Version>,
    purpose: Purpose,
    rows: SliceRows,
    decisions: LogEntries,
    pairs_tested: usize,
}

impl<'a, 's> Neighbourhood<'a, 's> {
    pub fn new(store: &'a mut StoreReader<'s>, context: &'a mut Context, purpose: Purpose) -> Self {
        Self {
            store,
            context,
            fetched: HashMap::default(),
            reached: HashSet::default(),
            unfollowed: Vec::new(),
            unsearched: Vec::new(),
            to_review: Vec::new(),
            purpose,
            rows: SliceRows::default(),
            decisions: LogEntries::new(),
            pairs_tested: 0,
        }
    }

    /// Takes in a name or an ID, with its partition.
    pub fn reach(&mut self, node: Node) {
        if !self.reached.contains(&node) {
            self.reached.insert(node.clone());
            self.unfollowed.push(node);
        }
    }

    /// Takes in the partitions of all that some new versions may be linked to, or turn out to be.
    pub fn reach_from(&mut self, versions: &[Version]) {
        let table = self.table_of(versions.iter().map(|(name, values)| (name, values)));
        let fitted = &self.context.fitted;
        let prepared = fitted.prior.prepare(&fitted.rules, Cow::Owned(table));
        let mut digests = Vec::new();
        for fields in fitted.rules.entities.iter().map(Entity::fields_read) {
            let records = RecordIx::all(versions.len());
            digests.extend(
                records.map(|record| prepared.digest(self.store.metadata(), record, &fields)),
            );
        }
        for digest in digests {
            self.reach(Node::Digest(digest));
        }
        self.unsearched.extend_from_slice(versions);
        if self.purpose == Purpose::Lookup {
            self.to_review.extend_from_slice(versions);
        }
    }

    /// Takes in the partitions of the decisions and overrides that no run has applied.
    pub fn reach_pending(&mut self) -> Result<(), Halt> {
        let metadata = self.store.metadata();
        let decisions = metadata.decisions_seen..self.context.version.decisions();
        let overrides = metadata.overrides_seen..self.context.version.overrides();
        if !decisions.is_empty() {
            for decision in self.store.decisions_at(decisions)?.into_values() {
                self.reach(Node::Record(decision.a));
            }
        }
        if !overrides.is_empty() {
            for entry in self.store.overrides_from(overrides.start)? {
                self.reach(Node::id(&entry.entity, &entry.id));
            }
        }
        Ok(())
    }

    /// Searches until nothing leads further, and loads all that was reached.
    pub fn gather(mut self) -> Result<Slice, Halt> {
        self.complete_partitions()?;
        if self
            .context
            .fitted
            .outermost()
            .any(|entity| !entity.reviews.is_empty())
        {
            let versions = std::mem::take(&mut self.to_review);
            self.search_partners(Passes::Review, &sorted(versions))?;
            self.complete_partitions()?;
        }
        for node in self.reached {
            if let Node::Record(name) = node {
                self.rows
                    .records
                    .extend(self.fetched.remove(&name).flatten());
                self.rows.names.insert(name);
            }
        }
        let applied = self.decisions.range(..self.store.metadata().decisions_seen);
        let mut stored = self.store.load_slice(self.rows)?;
        let state = &mut stored.state;
        state.metadata.decisions_seen = applied.count();
        state.erasures.clone_from(&self.context.erasures);
        if self.purpose == Purpose::Update && self.context.version.overrides() > 0 {
            for entity in &state.entities {
                let ids = Vec::from_iter(entity.ledger.ids.iter());
                let entries = self.store.overrides_naming(&entity.name, &ids)?;
                state.overrides.extend(entries.into_values());
            }
        }
        let (positions, decisions) = self.decisions.into_iter().unzip();
        Ok(Slice {
            stored,
            decisions,
            positions,
        })
    }

    fn complete_partitions(&mut self) -> Result<(), Halt> {
        while !self.unfollowed.is_empty() || !self.unsearched.is_empty() {
            // A cluster's records come by its ID first, so that they need no test as candidates.
            while !self.unfollowed.is_empty() {
                self.follow_ties()?;
            }
            let versions = sorted(std::mem::take(&mut self.unsearched));
            self.search_partners(Passes::Linking, &versions)?;
            if self.purpose == Purpose::Update {
                self.to_review.extend(versions);
            }
        }
        Ok(())
    }

    fn most_fetched(&self) -> usize {
        FEW_RECORDS.max(self.context.notes.records() / RECORDS_PER_FETCHED)
    }

    /// Asks the store for those of these records that it has not been asked for.
    pub(super) fn fetch<'n>(
        &mut self,
        names: impl Iterator<Item = &'n RecordName>,
    ) -> Result<(), Halt> {
        let unknown = BTreeSet::from_iter(names.filter(|name| !self.fetched.contains_key(name)));
        let count = self.fetched.len() + unknown.len();
        require(
            count <= self.most_fetched(),
            "the change touches much of the table",
        )?;
        let records = self.store.records(unknown.iter().copied())?;
        self.fetched
            .extend(unknown.into_iter().map(|name| (name.clone(), None)));
        for record in records {
            self.fetched.insert(record.name.clone(), Some(record));
        }
        Ok(())
    }

    /// The stored values of a record that was [fetched](Self::fetch), if the store has it.
    pub(super) fn stored_values(&self, name: &RecordName) -> Option<&TypedValues> {
        Some(&self.fetched.get(name)?.as_ref()?.values)
    }

    /// A table of some versions, which must be in order of name.
    pub(super) fn table_of<'v>(
        &self,
        versions: impl Iterator<Item = (&'v RecordName, &'v TypedValues)>,
    ) -> Table {
        let metadata = self.store.metadata();
        // A record to look up may be of no source, or have a field that its source lacks.
        let versions = Vec::from_iter(versions);
        typed_table(&self.context.fitted.rules, &versions, |source, field| {
            metadata.had_column(source, field)
                || versions.iter().any(|(name, values)| {
                    name.source == source
                        && values.get(field).is_some_and(|texts| !texts.is_empty())
                })
        })
    }

    /// What the index has under each signature.
    fn look_up(&mut self, signatures: &[u32]) -> Result<Vec<Vec<Found>>, Halt> {
        self.look_up_some(signatures, usize::MAX)
    }

    /// The same, but it may stop once it has `most` for a signature.
    pub(super) fn look_up_some(
        &mut self,
        signatures: &[u32],
        most: usize,
    ) -> Result<Vec<Vec<Found>>, Halt> {
        let texts = self
            .store
            .look_up(&mut self.context.index, signatures, most)?;
        let texts = texts.ok_or(Halt::NeedsWholeRun("the index is damaged"))?;
        let parsed =
            |texts: Vec<String>| texts.iter().filter_map(|text| Found::parse(text)).collect();
        Ok(texts.into_iter().map(parsed).collect())
    }

    /// Takes one step from each unfollowed node.
    fn follow_ties(&mut self) -> Result<(), Halt> {
        let nodes = std::mem::take(&mut self.unfollowed);
        let mut next = Vec::new();
        let of_nodes = Vec::from_iter(nodes.iter().map(signatures::of_node));
        for found in self.look_up(&of_nodes)?.into_iter().flatten() {
            if let Found::Tied(node) = found {
                next.push(node);
            }
        }

        let mut names = Vec::new();
        let mut ids_by_entity = BTreeMap::<&str, Vec<&str>>::new();
        for node in &nodes {
            match node {
                Node::Record(name) => names.push(name),
                Node::Id { entity, id } => ids_by_entity.entry(entity).or_default().push(id),
                Node::Digest(_) => {}
            }
        }
        self.fetch(names.iter().copied())?;
        for record in names.iter().filter_map(|&name| self.fetched[name].as_ref()) {
            let ids = record.ids_and_reasons.iter();
            next.extend(ids.map(|(entity, (id, _))| Node::id(entity, id)));
            self.unsearched
                .push((record.name.clone(), record.values.clone()));
        }
        if self.context.version.decisions() > 0 {
            let decisions = self.store.decisions_naming(names)?;
            for decision in decisions.values() {
                next.extend([&decision.a, &decision.b].map(|name| Node::Record(name.clone())));
            }
            self.decisions.extend(decisions);
        }
        for (entity, ids) in ids_by_entity {
            let members = self.store.add_ids(&mut self.rows, entity, &ids)?;
            next.extend(members.into_iter().map(Node::Record));
        }
        for node in next {
            self.reach(node);
        }
        Ok(())
    }

    /// Reaches the partners of some versions, which are in order. Where the crowded values change,
    /// those are their partners both before and after.
    fn search_partners(&mut self, passes: Passes, versions: &[Version]) -> Result<(), Halt> {
        if versions.is_empty() {
            return Ok(());
        }
        let fitted = &self.context.fitted;
        let mut preparers = vec![fitted.preparer.clone()];
        if fitted.prior.statistics.crowded != fitted.preparer.statistics.crowded {
            preparers.push(fitted.prior.clone());
        }
        for preparer in &preparers {
            let candidates = self.candidates(passes, preparer, versions)?;
            self.fetch(candidates.keys())?;
            for partner in self.partners(passes, preparer, versions, &candidates) {
                self.reach(Node::Record(partner));
            }
        }
        Ok(())
    }

    /// The records that are not reached yet and share a signature with some versions, each with the
    /// positions of those.
    fn candidates(
        &mut self,
        passes: Passes,
        preparer: &Preparer,
        versions: &[Version],
    ) -> Result<BTreeMap<RecordName, Vec<RecordIx>>, Halt> {
        let table = self.table_of(versions.iter().map(|(name, values)| (name, values)));
        let prepared = preparer.prepare(&self.context.fitted.rules, Cow::Owned(table));
        let queries = self.queries(passes, &prepared);
        let by_signature = Vec::from_iter(queries.chunk_by(|a, b| a.signature == b.signature));
        let signatures = Vec::from_iter(by_signature.iter().map(|queries| queries[0].signature));

        let mut candidates = BTreeMap::<RecordName, Vec<RecordIx>>::new();
        for (queries, found) in by_signature.into_iter().zip(self.look_up(&signatures)?) {
            // A run compares only near neighbours in a larger block, and those depend on all of it.
            let is_oversized = queries.len() + found.len() > LARGEST_BLOCK
                && queries.iter().any(|query| query.is_of_model)
                && self.purpose == Purpose::Update;
            require(!is_oversized, "a block of the model is oversized")?;
            for found in found {
                match found {
                    Found::Tied(node) => self.reach(node),
                    Found::Candidate(name)
                        if self.reached.contains(&Node::Record(name.clone())) => {}
                    Found::Candidate(name) => {
                        self.pairs_tested += queries.len();
                        let askers = queries.iter().map(|query| query.version);
                        candidates.entry(name).or_default().extend(askers);
                    }
                }
            }
            let most_pairs = PAIRS_PER_FETCHED * self.most_fetched();
            require(
                self.pairs_tested <= most_pairs,
                "the change has too many candidates",
            )?;
        }
        Ok(candidates)
    }

    /// The signatures under which the partners of a table's records are, in order.
    fn queries(&self, passes: Passes, prepared: &Prepared) -> Vec<Query> {
        let mut queries = Vec::new();
        passes.for_each(&self.context.fitted, prepared, &prepared.values(), |pass| {
            for version in RecordIx::all(prepared.table.len()) {
                queries.extend(pass.to_look_up(version).map(|signature| Query {
                    signature,
                    is_of_model: pass.is_of_model,
                    version,
                }));
            }
        });
        queries.sort_unstable_by_key(|query| query.signature);
        queries
    }

    /// The candidates that a run would weigh a link to, or queue for review.
    fn partners(
        &self,
        passes: Passes,
        preparer: &Preparer,
        versions: &[Version],
        candidates: &BTreeMap<RecordName, Vec<RecordIx>>,
    ) -> Vec<RecordName> {
        let present = candidates
            .iter()
            .filter_map(|(name, askers)| Some(((name, self.stored_values(name)?), askers)));
        let (mut rows, askers): (Vec<_>, Vec<_>) = present.unzip();
        if rows.is_empty() {
            return Vec::new();
        }
        // The versions that asked follow the candidates in `rows`, each once.
        let mut row_of_version = HashMap::default();
        for &version in askers.iter().copied().flatten() {
            row_of_version.entry(version).or_insert_with(|| {
                let (name, values) = &versions[version];
                rows.push((name, values));
                rows.len() - 1
            });
        }
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by_key(|&row| rows[row].0);
        let mut place_of_row = vec![RecordIx(0); rows.len()];
        for (place, &row) in RecordIx::all(order.len()).zip(&order) {
            place_of_row[row] = place;
        }

        let mut tests = Vec::new();
        for (row, askers) in askers.iter().enumerate() {
            for version in *askers {
                let [a, b] = [row, row_of_version[version]].map(|row| place_of_row[row]);
                tests.push((row, [a.min(b), a.max(b)]));
            }
        }
        tests.sort_unstable();
        tests.dedup();
        let (tested_rows, pairs): (Vec<_>, Vec<_>) = tests.into_iter().unzip();

        let fitted = &self.context.fitted;
        let table = self.table_of(order.iter().map(|&row| rows[row]));
        let prepared = preparer.prepare(&fitted.rules, Cow::Owned(table));
        let results = are_partners(fitted, &prepared, passes, &pairs);
        let partners = tested_rows
            .into_iter()
            .zip(results)
            .filter(|&(_, is_partner)| is_partner);
        partners.map(|(row, _)| rows[row].0.clone()).collect()
    }
}

fn sorted(mut versions: Vec<Version>) -> Vec<Version> {
    versions.sort_by(|(a, _), (b, _)| a.cmp(b));
    versions
}

/// A signature to look up for one version.
struct Query {
    signature: u32,
    is_of_model: bool,
    version: RecordIx,
}
