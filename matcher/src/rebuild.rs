//! Rebuilds one component, link by link, under the constraints.

use foldhash::{HashMap, HashSet};
use idemlink_blocking::PairModel;
use idemlink_records::{RecordIx, UnionFind};
use idemlink_rules::Guards;

use crate::Excess;
use crate::apart_sides::ApartSides;
use crate::constraint_profile::ConstraintProfile;
use crate::constraints::{Conflict, Constraints};
use crate::links::{Edge, Links};
use crate::proposals::Proposal;
use crate::rivals::{ClusterSpread, RecordKind, RivalJudge, adjacent_classes};
use crate::weighing::{BEYOND_DOUBT, Unit, UnitLink, Weighing};

/// A component that is being rebuilt, starting with each record alone. Inside it, a record is known
/// by its position in `members`.
pub(crate) struct Component<'a> {
    members: &'a [RecordIx],
    constraints: &'a Constraints<'a>,
    clusters: UnionFind,
    /// Each cluster's profile, at the position of its root.
    profiles: Vec<ConstraintProfile>,
}

impl<'a> Component<'a> {
    /// Of the "apart" decisions, it heeds only those that make these sides.
    pub fn new(
        members: &'a [RecordIx],
        constraints: &'a Constraints<'a>,
        sides: &ApartSides,
    ) -> Self {
        let mut profiles = constraints.record_profiles(members, &[]);
        for (profile, record) in profiles.iter_mut().zip(members) {
            profile.apart_sides = sides.get(record).into_iter().flatten().copied().collect();
        }
        Self {
            members,
            constraints,
            clusters: UnionFind::new(members.len()),
            profiles,
        }
    }

    fn roots(&self, records: [RecordIx; 2]) -> [usize; 2] {
        records.map(|record| self.clusters.root(self.position(record)))
    }

    pub fn are_together(&self, records: [RecordIx; 2]) -> bool {
        let [a, b] = self.roots(records);
        a == b
    }

    /// Joins the clusters of two records against `never` and `one_per`, but against no other constraint.
    pub fn join_against_rules(&mut self, records: [RecordIx; 2]) {
        let [a, b] = self.roots(records);
        let conflict = self
            .constraints
            .conflict(&self.profiles[a], &self.profiles[b]);
        if a != b && !matches!(conflict, Some(Conflict::Apart | Conflict::Register)) {
            self.join_roots(a, b);
        }
    }

    /// For each member, the first record of its cluster.
    pub fn labels(&self) -> impl Iterator<Item = RecordIx> {
        (0..self.members.len()).map(|member| self.members[self.clusters.root(member)])
    }

    fn position(&self, record: RecordIx) -> usize {
        self.members.partition_point(|&member| member < record)
    }

    /// Joins the clusters of two members, unless that would break a constraint.
    fn join_if_allowed(&mut self, a: usize, b: usize) {
        let a = self.clusters.root(a);
        let b = self.clusters.root(b);
        if a != b && self.constraints.allow(&self.profiles[a], &self.profiles[b]) {
            self.join_roots(a, b);
        }
    }

    /// Joins the clusters of two records, whatever the constraints say.
    fn force_join(&mut self, a: RecordIx, b: RecordIx) {
        let [a, b] = self.roots([a, b]);
        if a != b {
            self.join_roots(a, b);
        }
    }

    fn join_roots(&mut self, a: usize, b: usize) {
        self.clusters.join(a, b);
        // The lower root is the root of both now.
        let absorbed = std::mem::take(&mut self.profiles[a.max(b)]);
        self.profiles[a.min(b)].absorb(absorbed);
    }

    /// Joins records that were decided the same, whatever the constraints say.
    pub fn force_together(&mut self, records: &[RecordIx]) {
        for pair in records.windows(2) {
            self.force_join(pair[0], pair[1]);
        }
    }

    /// Makes one rule's links, from `edges` that are sorted with the strongest first.
    pub fn make_links(
        &mut self,
        links: &Links,
        edges: &[Edge],
        guards: &Guards,
    ) -> Result<(), Excess> {
        for equally_strong in edges.chunk_by(|a, b| a.precedence() == b.precedence()) {
            let adjacent = adjacent_classes(equally_strong);
            let classes = adjacent
                .chunk_by(|a, b| a[0] == b[0])
                .map(|of_class| of_class[0][0]);
            let (kinds, profiles) = self.record_kinds(links, classes);
            let judge = RivalJudge::new(self.constraints, &kinds, &profiles);
            let partners = judge.partners(&adjacent, guards)?;
            self.join_partners(kinds, &partners);
        }
        Ok(())
    }

    /// Sorts the records of these classes into kinds, in order of class. It also returns the
    /// distinct profiles of their clusters, to which the kinds refer.
    fn record_kinds(
        &self,
        links: &Links,
        classes: impl Iterator<Item = u32>,
    ) -> (Vec<RecordKind>, Vec<&ConstraintProfile>) {
        let mut kinds: Vec<RecordKind> = Vec::new();
        let mut kind_numbers: HashMap<(u32, usize), usize> = HashMap::default();
        let mut profiles = Vec::new();
        let mut profile_numbers: HashMap<&ConstraintProfile, usize> = HashMap::default();
        // This spares hashing a cluster's profile again for each of its records.
        let mut profile_of_root: HashMap<usize, usize> = HashMap::default();
        for class in classes {
            for &record in links.class(class) {
                let member = self.position(record);
                let root = self.clusters.root(member);
                let profile = *profile_of_root.entry(root).or_insert_with(|| {
                    *profile_numbers
                        .entry(&self.profiles[root])
                        .or_insert_with(|| {
                            profiles.push(&self.profiles[root]);
                            profiles.len() - 1
                        })
                });
                let kind = *kind_numbers.entry((class, profile)).or_insert_with(|| {
                    kinds.push(RecordKind {
                        class,
                        profile,
                        members: Vec::new(),
                        spread: ClusterSpread::One(root),
                    });
                    kinds.len() - 1
                });
                kinds[kind].members.push(member);
                kinds[kind].spread.add(ClusterSpread::One(root));
            }
        }
        (kinds, profiles)
    }

    /// Links each record to the records of its kind's partners, in record order.
    ///
    /// Trying a link between the same two clusters again changes nothing, so within a kind one
    /// record stands for each cluster.
    fn join_partners(&mut self, mut kinds: Vec<RecordKind>, partners: &[Vec<usize>]) {
        let mut turns: Vec<(usize, usize)> = Vec::new();
        for (number, kind) in kinds.iter().enumerate() {
            if !partners[number].is_empty() {
                turns.extend(kind.members.iter().map(|&member| (member, number)));
            }
        }
        turns.sort_unstable();

        let mut last_of_kind: Vec<Option<usize>> = vec![None; kinds.len()];
        for (member, kind) in turns {
            let last = last_of_kind[kind].replace(member);
            if last.is_some_and(|last| self.clusters.root(last) == self.clusters.root(member)) {
                continue;
            }
            let mut others: Vec<usize> = partners[kind]
                .iter()
                .flat_map(|&partner| &kinds[partner].members)
                .copied()
                .collect();
            others.sort_unstable();
            for other in others {
                self.join_if_allowed(member, other);
            }
            for &partner in &partners[kind] {
                self.keep_one_per_cluster(&mut kinds[partner].members);
            }
        }
    }

    fn keep_one_per_cluster(&self, members: &mut Vec<usize>) {
        if members.len() > 1 {
            let mut seen = HashSet::default();
            members.retain(|&member| seen.insert(self.clusters.root(member)));
        }
    }

    /// Makes those of one rule's proposals that hold up when whole clusters are weighed. They must
    /// be sorted with the likeliest first. Returns the records of the links that it made.
    pub fn weigh_proposals(
        &mut self,
        model: &dyn PairModel,
        proposals: &[Proposal],
    ) -> Vec<RecordIx> {
        if self.is_beyond_doubt(proposals) {
            for member in 1..self.members.len() {
                self.clusters.join(0, member);
            }
            return self.members.to_vec();
        }
        let (units, unit_of) = self.units();
        let links: Vec<UnitLink> = proposals
            .iter()
            .map(|&proposal| UnitLink {
                units: proposal
                    .records
                    .map(|record| unit_of[self.position(record)]),
                proposal,
            })
            .filter(|link| link.units[0] != link.units[1])
            .collect();
        let labels = Weighing::labels(model, self.constraints, &units, &links);

        let mut linked = Vec::new();
        for link in &links {
            if labels[link.units[0]] == labels[link.units[1]] {
                // The weighing has checked the constraints.
                let [a, b] = link.proposal.records;
                self.force_join(a, b);
                linked.extend([a, b]);
            }
        }
        linked
    }

    /// Makes those of these proposals that `other` has inside a cluster, as far as the constraints
    /// allow. It must have the same members. Returns the records of the links that hold.
    pub fn follow(&mut self, other: &Component, proposals: &[Proposal]) -> Vec<RecordIx> {
        let mut linked = Vec::new();
        for proposal in proposals {
            let [a, b] = proposal.records.map(|record| self.position(record));
            if other.clusters.root(a) == other.clusters.root(b) {
                self.join_if_allowed(a, b);
                if self.clusters.root(a) == self.clusters.root(b) {
                    linked.extend(proposal.records);
                }
            }
        }
        linked
    }

    /// The clusters so far as units, and for each member the number of its unit.
    fn units(&self) -> (Vec<Unit>, Vec<usize>) {
        let mut units: Vec<Unit> = Vec::new();
        let mut unit_of = Vec::with_capacity(self.members.len());
        for (member, &record) in self.members.iter().enumerate() {
            // A root is its cluster's first member, so its unit is made before it is needed.
            let root = self.clusters.root(member);
            if root == member {
                unit_of.push(units.len());
                units.push(Unit {
                    records: Vec::new(),
                    profile: self.profiles[member].clone(),
                });
            } else {
                unit_of.push(unit_of[root]);
            }
            units[unit_of[member]].records.push(record);
        }
        (units, unit_of)
    }

    /// Whether every two members surely match, and neither a constraint nor an earlier link has a
    /// say. That is so in most components, which then need no weighing.
    fn is_beyond_doubt(&self, proposals: &[Proposal]) -> bool {
        let count = self.members.len();
        proposals.len() == count * (count - 1) / 2
            && proposals
                .iter()
                .all(|proposal| proposal.odds >= BEYOND_DOUBT)
            && self.profiles.iter().all(ConstraintProfile::is_empty)
            && (0..count).all(|member| self.clusters.root(member) == member)
    }
}
