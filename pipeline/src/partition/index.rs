//! The partitions of a state that is in memory, and slices of it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use idemlink_model::Model;
use idemlink_records::{
    ClusterIx, Clusters, Decision, IdIx, RecordIx, RecordName, State, Status, UnionFind,
};
use idemlink_rules::Rules;
use rayon::prelude::*;

use super::rows::{RecordRow, names_with_history};
use super::slice::slice_of;
use super::ties::{Tie, decided_ties};
use crate::link::Linked;

/// One partition of a state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Partition(ClusterIx);

/// The partition of each record, ID and decision of a state. Its methods take that state again.
pub struct Partitions {
    nodes: Nodes,
    /// The connected components of the nodes.
    components: Clusters,
    /// The positions in the log of the decisions that name a record of each partition.
    decisions: HashMap<Partition, Vec<usize>>,
}

/// Some whole partitions, as a history of their own.
pub struct PartitionSlice {
    /// Their part of the state. It has no models and no erasures.
    pub state: State,
    /// The decisions on their records, oldest first.
    pub decisions: Vec<Decision>,
    /// For each record of the slice, its place in the whole table.
    pub records: Vec<RecordIx>,
}

/// Numbers all that can be tied: the table's records, then the absent names, then each entity's
/// IDs.
struct Nodes {
    record_count: usize,
    /// The names that the history mentions and the table lacks, in order.
    absent: Vec<RecordName>,
    /// The node of each entity's first ID, and last the number of nodes.
    id_starts: Vec<usize>,
}

enum Node<'a> {
    Record(RecordIx),
    Absent(&'a RecordName),
    /// An ID of the entity at this position in the state.
    Id(usize, IdIx),
}

impl Nodes {
    fn new(state: &State, log: &[Decision]) -> Self {
        let decided = log.iter().flat_map(|decision| [&decision.a, &decision.b]);
        let mut names = Vec::from_iter(
            names_with_history(state)
                .into_iter()
                .chain(decided)
                .cloned(),
        );
        names.extend((0..state.attached.len()).map(|row| state.attached.name(row)));
        names.retain(|name| state.table.find(name).is_none());
        for ties in state.attached.ties().distinct() {
            let followed = ties
                .carried_ids
                .into_values()
                .flat_map(|carried| carried.records);
            names.extend(followed.filter(|name| state.table.find(name).is_none()));
        }
        names.sort_unstable();
        names.dedup();

        let mut id_starts = vec![state.table.len() + names.len()];
        for (position, entity) in state.entities.iter().enumerate() {
            id_starts.push(id_starts[position] + entity.ledger.len());
        }
        Self {
            record_count: state.table.len(),
            absent: names,
            id_starts,
        }
    }

    fn len(&self) -> usize {
        self.id_starts[self.id_starts.len() - 1]
    }

    fn of_name(&self, state: &State, name: &RecordName) -> Option<usize> {
        match state.table.find(name) {
            Some(record) => Some(record.index()),
            None => Some(self.record_count + self.absent.binary_search(name).ok()?),
        }
    }

    fn of_id(&self, entity: usize, id: IdIx) -> usize {
        self.id_starts[entity] + id.index()
    }

    fn get(&self, node: usize) -> Node<'_> {
        if node < self.record_count {
            return Node::Record(RecordIx::new(node));
        }
        if node < self.id_starts[0] {
            return Node::Absent(&self.absent[node - self.record_count]);
        }
        let entity = self.id_starts.partition_point(|&start| start <= node) - 1;
        Node::Id(entity, IdIx::new(node - self.id_starts[entity]))
    }
}

/// Joins the nodes of a state that are tied.
struct Joiner<'a> {
    state: &'a State,
    nodes: &'a Nodes,
    sets: UnionFind,
}

impl Joiner<'_> {
    /// Joins what any link joins, also one that a constraint or a model's weighing overruled.
    fn join_links(&self, linked: &Linked) {
        for clustering in &linked.clusterings {
            let groups = clustering
                .clusters
                .iter()
                .chain(clustering.components.iter());
            for (_, members) in groups {
                for member in &members[1..] {
                    self.sets.join(members[0].index(), member.index());
                }
            }
        }
    }

    /// Joins the records of every pair that may be another's rival, however unlikely it is itself.
    fn join_rivals(&self, linked: &Linked) {
        for evidence in &linked.evidence {
            if evidence.model.as_deref().is_some_and(Model::weighs_rivals) {
                for pair in evidence.values.model().candidates() {
                    let [a, b] = pair.records;
                    self.sets.join(a.index(), b.index());
                }
            }
        }
    }

    /// Joins each record to the ID that it has, and each ID to the one that it forwards to. These
    /// ties are made by position, as a row for each of a million records would be slow.
    fn join_ledgers(&self) {
        for (position, entity) in self.state.entities.iter().enumerate() {
            for (record, id) in entity.assigned_ids.iter().enumerate() {
                if let Some(id) = *id {
                    self.sets.join(record, self.nodes.of_id(position, id));
                }
            }
            for (id, status) in IdIx::all(entity.ledger.len()).zip(&entity.ledger.statuses) {
                if let Status::Merged { into, .. } = *status {
                    let into = self.nodes.of_id(position, into);
                    self.sets.join(self.nodes.of_id(position, id), into);
                }
            }
        }
    }

    /// Joins each name that has a history to all that its row is tied to.
    fn join_histories(&self) {
        let names = names_with_history(self.state);
        let attached = &self.state.attached;
        if names.is_empty() && attached.is_empty() {
            return;
        }
        let id_nodes = self.id_nodes();
        let join_ties = |name: &RecordName| {
            for tie in RecordRow::without_values(self.state, name, None).ties() {
                let other = match tie {
                    Tie::Record(other) => self.nodes.of_name(self.state, other),
                    Tie::Id { entity, id } => id_nodes.get(&(entity, id)).copied(),
                };
                self.join_name(name, other);
            }
        };
        names.into_par_iter().for_each(join_ties);

        // Of the rows with the same ties, only the first needs to be followed.
        let mut first_nodes = Vec::new();
        for row in 0..attached.len() {
            let name = attached.name(row);
            match first_nodes.get(attached.ties().number(row)) {
                Some(&first) => self.join_name(&name, first),
                None => {
                    join_ties(&name);
                    first_nodes.push(self.nodes.of_name(self.state, &name));
                }
            }
        }
    }

    /// The node of each ID, by the name of its entity and its text.
    fn id_nodes(&self) -> HashMap<(&str, &str), usize> {
        let mut id_nodes = HashMap::default();
        id_nodes.reserve(self.nodes.len() - self.nodes.id_starts[0]);
        for (entity, &start) in self.state.entities.iter().zip(&self.nodes.id_starts) {
            let ids = entity
                .ledger
                .ids
                .iter()
                .map(|id| (entity.name.as_str(), id));
            id_nodes.extend(ids.zip(start..));
        }
        id_nodes
    }

    fn join_name(&self, name: &RecordName, other: Option<usize>) {
        if let Some((node, other)) = self.nodes.of_name(self.state, name).zip(other) {
            self.sets.join(node, other);
        }
    }
}

impl Partitions {
    /// Finds the partitions. `linked` must be of the state's own table.
    pub fn new(rules: &Rules, state: &State, log: &[Decision], linked: &Linked) -> Self {
        let nodes = Nodes::new(state, log);
        let joiner = Joiner {
            state,
            nodes: &nodes,
            sets: UnionFind::new(nodes.len()),
        };
        joiner.join_links(linked);
        joiner.join_rivals(linked);
        joiner.join_ledgers();
        joiner.join_histories();
        for (a, b) in decided_ties(rules, log, state.metadata.decisions_seen) {
            joiner.join_name(a, nodes.of_name(state, b));
        }

        let roots = (0..nodes.len()).map(|node| Some(RecordIx::new(joiner.sets.root(node))));
        let mut partitions = Self {
            components: Clusters::from_labels(roots),
            nodes,
            decisions: HashMap::default(),
        };
        for (position, decision) in log.iter().enumerate() {
            for name in [&decision.a, &decision.b] {
                let partition = partitions.of_name(state, name).expect("each has a node");
                partitions
                    .decisions
                    .entry(partition)
                    .or_default()
                    .push(position);
            }
        }
        partitions
    }

    /// Every partition.
    pub fn all(&self) -> impl Iterator<Item = Partition> {
        ClusterIx::all(self.components.len()).map(Partition)
    }

    /// The partition of a record of the state's table.
    pub fn of_record(&self, record: RecordIx) -> Partition {
        Partition(self.components.of(record).expect("every node is in one"))
    }

    /// The partition of a name, if the state or a decision mentions it.
    pub fn of_name(&self, state: &State, name: &RecordName) -> Option<Partition> {
        let node = self.nodes.of_name(state, name)?;
        Some(self.of_record(RecordIx::new(node)))
    }

    /// The records of the table that are in a partition, in order.
    pub fn records(&self, partition: Partition) -> &[RecordIx] {
        let members = self.components.members(partition.0);
        &members[..members.partition_point(|node| node.index() < self.nodes.record_count)]
    }

    /// Copies some partitions out of the state and the log. None may come twice.
    pub fn slice(
        &self,
        state: &State,
        log: &[Decision],
        partitions: impl IntoIterator<Item = Partition>,
    ) -> PartitionSlice {
        let mut records = Vec::new();
        let mut absent = Vec::new();
        let mut ids = vec![Vec::new(); state.entities.len()];
        let mut positions = BTreeSet::<usize>::new();
        for partition in partitions {
            positions.extend(self.decisions.get(&partition).into_iter().flatten());
            for node in self.components.members(partition.0) {
                match self.nodes.get(node.index()) {
                    Node::Record(record) => records.push(record),
                    Node::Absent(name) => absent.push(name),
                    Node::Id(entity, id) => ids[entity].push(id),
                }
            }
        }
        records.sort_unstable();
        for of_entity in &mut ids {
            of_entity.sort_unstable();
        }

        let mut slice = slice_of(state, &records, &absent, &ids);
        slice.metadata.decisions_seen = positions.range(..state.metadata.decisions_seen).count();
        let decisions = positions.iter().map(|&position| log[position].clone());
        PartitionSlice {
            state: slice,
            decisions: decisions.collect(),
            records,
        }
    }
}
