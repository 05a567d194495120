//! Rebuilds, link by link, a component that breaks a constraint or has links by a model.
//!
//! Links of one strength are judged together, before any is made. One that would break a constraint is skipped.
//! A record whose other links lead to two clusters that may not be joined takes neither. The rest are made in
//! record order. Records of one *kind*, alike to the rule and in clusters alike to the constraints, are judged once.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use idemlink_blocking::PairModel;
use idemlink_records::{RecordIx, UnionFind};
use idemlink_rules::Guards;

use crate::Excess;
use crate::constraints::{Constraints, Profile};
use crate::likely::Proposal;
use crate::links::{Edge, Links};
use crate::weighing::{BEYOND_DOUBT, Unit, UnitLink, Weighing};

/// Inside it, a record is known by its position in `members`.
pub(crate) struct Component<'a> {
    members: &'a [RecordIx],
    constraints: &'a Constraints<'a>,
    clusters: UnionFind,
    /// Up to date at each cluster's root.
    profiles: Vec<Profile>,
}

struct Kind {
    class: u32,
    profile: usize,
    members: Vec<usize>,
    clusters: Holders,
}

/// Tells one cluster from several.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holders {
    One(usize),
    Several,
}

impl Holders {
    fn add(&mut self, other: Holders) {
        if *self != other {
            *self = Holders::Several;
        }
    }
}

impl<'a> Component<'a> {
    pub fn new(members: &'a [RecordIx], constraints: &'a Constraints<'a>) -> Self {
        Self { members, constraints, clusters: UnionFind::new(members.len()), profiles: constraints.profiles(members) }
    }

    /// Each record, with the first record of its cluster.
    pub fn labels(&self) -> impl Iterator<Item = (RecordIx, RecordIx)> {
        self.members.iter().enumerate().map(|(at, &record)| (record, self.members[self.clusters.root(at)]))
    }

    fn position(&self, record: RecordIx) -> usize {
        self.members.partition_point(|&member| member < record)
    }

    fn join(&mut self, a: usize, b: usize, is_decided: bool) {
        let (a, b) = (self.clusters.root(a), self.clusters.root(b));
        if a != b && (is_decided || self.constraints.conflict(&self.profiles[a], &self.profiles[b]).is_none()) {
            self.clusters.join(a, b);
            let absorbed = std::mem::take(&mut self.profiles[a.max(b)]);
            self.profiles[a.min(b)].absorb(absorbed);
        }
    }

    /// Joins records that were decided the same, whatever the constraints say.
    pub fn force(&mut self, records: &[RecordIx]) {
        records.windows(2).for_each(|pair| self.join(self.position(pair[0]), self.position(pair[1]), true));
    }

    /// Makes one rule's links, from `edges` that are strongest first.
    pub fn link(&mut self, links: &Links, edges: &[Edge], guards: &Guards) -> Result<(), Excess> {
        for level in edges.chunk_by(|a, b| a.strength == b.strength) {
            let (kinds, partners) = self.judge(links, level, guards)?;
            self.make(kinds, &partners);
        }
        Ok(())
    }

    /// Makes one rule's links by a model, from `proposals` that are likeliest first. Returns the records that it joined.
    pub fn weigh(&mut self, model: &dyn PairModel, proposals: &[Proposal]) -> Vec<RecordIx> {
        if self.is_beyond_doubt(proposals) {
            (1..self.members.len()).for_each(|at| self.clusters.join(0, at));
            return self.members.to_vec();
        }
        let (mut units, mut unit_of) = (Vec::<Unit>::new(), Vec::with_capacity(self.members.len()));
        for (at, &record) in self.members.iter().enumerate() {
            let root = self.clusters.root(at);
            unit_of.push(if root == at { units.len() } else { unit_of[root] });
            units.extend((root == at).then(|| Unit { records: Vec::new(), profile: self.profiles[at].clone() }));
            units[unit_of[at]].records.push(record);
        }
        let link = |&proposal: &Proposal| UnitLink {
            units: proposal.records.map(|record| unit_of[self.position(record)]),
            proposal,
        };
        let links: Vec<UnitLink> = proposals.iter().map(link).filter(|link| link.units[0] != link.units[1]).collect();
        let labels = Weighing::labels(model, self.constraints, &units, &links);

        let made: Vec<&UnitLink> = links.iter().filter(|link| labels[link.units[0]] == labels[link.units[1]]).collect();
        for UnitLink { proposal: Proposal { records: [a, b], .. }, .. } in &made {
            self.join(self.position(*a), self.position(*b), true);
        }
        made.iter().flat_map(|link| link.proposal.records).collect()
    }

    /// Whether every two of its records are surely one thing, and nothing else has a say. Most components are so.
    fn is_beyond_doubt(&self, proposals: &[Proposal]) -> bool {
        let count = self.members.len();
        proposals.len() == count * (count - 1) / 2
            && proposals.iter().all(|proposal| proposal.odds >= BEYOND_DOUBT)
            && self.profiles.iter().all(|profile| *profile == Profile::default())
            && (0..count).all(|at| self.clusters.root(at) == at)
    }

    /// The kinds of records in these classes, in order of class, and the distinct profiles of their clusters.
    fn kinds(&self, links: &Links, classes: impl Iterator<Item = u32>) -> (Vec<Kind>, Vec<&Profile>) {
        let (mut kinds, mut profiles) = (Vec::<Kind>::new(), Vec::new());
        let mut by_content: HashMap<&Profile, usize> = HashMap::default();
        let mut by_root: HashMap<usize, usize> = HashMap::default();
        let mut kind_of: HashMap<(u32, usize), usize> = HashMap::default();
        for class in classes {
            for member in links.class(class).iter().map(|&record| self.position(record)) {
                let root = self.clusters.root(member);
                let profile = *by_root.entry(root).or_insert_with(|| {
                    *by_content.entry(&self.profiles[root]).or_insert_with(|| {
                        profiles.push(&self.profiles[root]);
                        profiles.len() - 1
                    })
                });
                let kind = *kind_of.entry((class, profile)).or_insert_with(|| {
                    kinds.push(Kind { class, profile, members: Vec::new(), clusters: Holders::One(root) });
                    kinds.len() - 1
                });
                kinds[kind].members.push(member);
                kinds[kind].clusters.add(Holders::One(root));
            }
        }
        (kinds, profiles)
    }

    /// For each kind, the kinds that its links are to be made with.
    fn judge(&self, links: &Links, level: &[Edge], guards: &Guards) -> Result<(Vec<Kind>, Vec<Vec<usize>>), Excess> {
        let mut neighbours: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for &Edge { classes: [a, b], .. } in level {
            neighbours.entry(a).or_default().push(b);
            neighbours.entry(b).or_default().extend((a != b).then_some(a));
        }
        let (kinds, profiles) = self.kinds(links, neighbours.keys().copied());
        let kinds_of = |class: u32| {
            kinds.partition_point(|kind| kind.class < class)..kinds.partition_point(|kind| kind.class <= class)
        };
        let clash = |a: usize, b: usize| self.constraints.conflict(profiles[a], profiles[b]).is_some();

        let mut wanted: Vec<Vec<usize>> = Vec::with_capacity(kinds.len());
        let (mut pairs, mut held) = (0, 0);
        for (&class, others) in &neighbours {
            let near: Vec<usize> = others.iter().flat_map(|&other| kinds_of(other)).collect();
            pairs += (near.len() * kinds_of(class).len()) as u64;
            if pairs > guards.max_pairs {
                return Err(Excess::Pairs(pairs));
            }
            let mut targets: BTreeMap<usize, Holders> = BTreeMap::new();
            for kind in near.iter().map(|&kind| &kinds[kind]) {
                targets.entry(kind.profile).or_insert(kind.clusters).add(kind.clusters);
            }
            let are_rivals = |a: usize, b: usize| (a != b || targets[&a] == Holders::Several) && clash(a, b);
            let mut some_rival: HashMap<usize, Option<usize>> = HashMap::default();
            for own in kinds_of(class).map(|kind| kinds[kind].profile) {
                let open: Vec<usize> = targets.keys().copied().filter(|&target| !clash(own, target)).collect();
                let mut is_tied = |target: usize| {
                    let find = || targets.keys().copied().find(|&other| are_rivals(target, other));
                    some_rival.entry(target).or_insert_with(find).is_some_and(|rival| {
                        open.binary_search(&rival).is_ok() || open.iter().any(|&other| are_rivals(target, other))
                    })
                };
                let taken: Vec<usize> = open.iter().copied().filter(|&target| !is_tied(target)).collect();
                let mut partners: Vec<usize> =
                    near.iter().copied().filter(|&kind| taken.binary_search(&kinds[kind].profile).is_ok()).collect();
                partners.sort_unstable();
                held += partners.len() as u64;
                if held / 2 > guards.max_weighed_links {
                    return Err(Excess::Links(held / 2));
                }
                wanted.push(partners);
            }
        }
        let mutual = |own: usize| {
            wanted[own].iter().copied().filter(|&other| wanted[other].binary_search(&own).is_ok()).collect()
        };
        let partners = (0..kinds.len()).map(mutual).collect();
        Ok((kinds, partners))
    }

    /// Trying a link between two clusters again changes nothing, so one record stands for each cluster of a kind.
    fn make(&mut self, mut kinds: Vec<Kind>, partners: &[Vec<usize>]) {
        let mut turns: Vec<(usize, usize)> = Vec::new();
        for (at, kind) in kinds.iter().enumerate().filter(|&(at, _)| !partners[at].is_empty()) {
            turns.extend(kind.members.iter().map(|&member| (member, at)));
        }
        turns.sort_unstable();
        let mut last_of_kind: Vec<Option<usize>> = vec![None; kinds.len()];
        for (record, kind) in turns {
            let last = last_of_kind[kind].replace(record);
            if last.is_some_and(|last| self.clusters.root(last) == self.clusters.root(record)) {
                continue;
            }
            let mut others: Vec<usize> =
                partners[kind].iter().flat_map(|&other| &kinds[other].members).copied().collect();
            others.sort_unstable();
            others.into_iter().for_each(|other| self.join(record, other, false));
            for &other in &partners[kind] {
                if kinds[other].members.len() > 1 {
                    let mut seen = HashSet::default();
                    kinds[other].members.retain(|&member| seen.insert(self.clusters.root(member)));
                }
            }
        }
    }
}
