//! Makes the links that a model proposes, each weighed against all that its two clusters know.
//!
//! It works on *units*: the clusters that decisions and earlier rules made, which stay together.
//!
//! 1. Clusters are merged along the links, the likeliest first. A weak bridge therefore finds two
//!    whole clusters at its ends, and fails. The links to a register's rows go before all others.
//! 2. Each unit moves to the cluster that it fits best, or to none if that is in doubt.
//! 3. The clusters that lost a unit are merged anew from what they have left.
//!
//! Under average linkage there is only the first step.

use foldhash::{HashMap, HashSet};
use idemlink_blocking::PairModel;
use idemlink_records::{Lists, RecordIx};
use rayon::prelude::*;

use crate::constraint_profile::ConstraintProfile;
use crate::constraints::Constraints;
use crate::proposals::Proposal;

/// The links are tried up to so many times, as one that failed may hold once its clusters grow.
const MOST_SWEEPS: usize = 4;
/// A unit that has a link with such odds, and no link to another cluster, is where it belongs.
pub(crate) const BEYOND_DOUBT: f64 = 1e4;
/// Of the clusters that a unit is equally drawn to, so many are tried for a conflict with each.
const RIVALS_TRIED: usize = 8;
/// In a component of so many units, odds are worked out ahead on all cores. Most are still valid
/// when their turn comes.
const MANY_UNITS: usize = 500;
/// Working ahead covers so many tiers at a time. A tier is the links of equal odds.
const TIERS_AHEAD: usize = 512;
/// Stands for the odds of two clusters that may not be joined, and is below every threshold.
const FORBIDDEN: f64 = -1.0;

/// Records that stay together.
#[derive(Clone, Default)]
pub(crate) struct Unit {
    /// Sorted.
    pub records: Vec<RecordIx>,
    pub profile: ConstraintProfile,
}

#[derive(Default)]
struct Cluster {
    units: Vec<usize>,
    /// The records and the profile of all its units together.
    whole: Unit,
    /// Rises with every change, so that its odds are reused only while they are valid.
    version: u32,
}

/// A proposal between two units.
#[derive(Clone, Copy)]
pub(crate) struct UnitLink {
    pub units: [usize; 2],
    pub proposal: Proposal,
}

/// Two clusters, the lower first, each with its version.
type VersionedPair = [(usize, u32); 2];

/// A link, seen from one of its units. They sort by unit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pull {
    unit: usize,
    /// The cluster at the other end.
    target: usize,
    /// The link's position in its tier.
    link: usize,
}

/// How well a unit fits a cluster.
struct Fit {
    cluster: usize,
    odds: f64,
    least_odds: f64,
}

/// The clusters of one component while one rule's proposals are weighed.
pub(crate) struct Weighing<'a> {
    model: &'a dyn PairModel,
    constraints: &'a Constraints<'a>,
    units: &'a [Unit],
    /// Each unit starts in the cluster of its own number. A cluster that is merged away stays here,
    /// empty.
    clusters: Vec<Cluster>,
    /// For each unit, its cluster.
    cluster_of: Vec<usize>,
    known_odds: HashMap<VersionedPair, f64>,
}

impl<'a> Weighing<'a> {
    /// Labels each unit with its cluster. `links` must be sorted with the likeliest first.
    pub fn labels(
        model: &'a dyn PairModel,
        constraints: &'a Constraints<'a>,
        units: &'a [Unit],
        links: &[UnitLink],
    ) -> Vec<usize> {
        let clusters = units.iter().enumerate().map(|(number, unit)| Cluster {
            units: vec![number],
            whole: unit.clone(),
            version: 0,
        });
        let mut weighing = Self {
            model,
            constraints,
            units,
            clusters: clusters.collect(),
            cluster_of: (0..units.len()).collect(),
            known_odds: HashMap::default(),
        };
        // Each record first takes its own best row, or a like record could draw it to another.
        let mut to_rows = links.to_vec();
        let is_row = |record| constraints.registers.has(record);
        to_rows.retain(|link| link.proposal.records.into_iter().any(is_row));
        weighing.merge_along(&to_rows);
        weighing.merge_along(links);
        // By a mean, a unit would always fit its nearest neighbour better than its whole cluster.
        if units.len() > 2 && !model.averages_pairs() {
            let shrunk = weighing.reassign(links);
            weighing.merge_anew(&shrunk, links);
        }
        weighing.cluster_of
    }

    fn may_join(&self, a: &Unit, b: &Unit) -> bool {
        self.constraints.allow(&a.profile, &b.profile)
    }

    fn may_merge(&self, a: usize, b: usize) -> bool {
        self.may_join(&self.clusters[a].whole, &self.clusters[b].whole)
    }

    /// The clusters at a link's two ends.
    fn ends(&self, link: &UnitLink) -> [usize; 2] {
        link.units.map(|unit| self.cluster_of[unit])
    }

    /// The clusters at a link's ends with their present versions, unless they are one cluster.
    fn versioned_ends(&self, link: &UnitLink) -> Option<VersionedPair> {
        let [a, b] = self.ends(link);
        if a == b {
            return None;
        }
        Some([a.min(b), a.max(b)].map(|cluster| (cluster, self.clusters[cluster].version)))
    }

    fn is_alone(&self, unit: usize) -> bool {
        self.clusters[self.cluster_of[unit]].units.len() == 1
    }

    fn merge_along(&mut self, links: &[UnitLink]) {
        let tiers = Vec::from_iter(links.chunk_by(|a, b| a.proposal.odds == b.proposal.odds));
        for _ in 0..MOST_SWEEPS {
            let mut has_merged = false;
            for (number, tier) in tiers.iter().enumerate() {
                if self.units.len() >= MANY_UNITS && number.is_multiple_of(TIERS_AHEAD) {
                    self.weigh_ahead(&tiers[number..tiers.len().min(number + TIERS_AHEAD)]);
                }
                let tied = self.tied_links(tier);
                for (position, link) in tier.iter().enumerate() {
                    if !tied.contains(&position) {
                        has_merged |= self.try_link(link);
                    }
                }
            }
            if !has_merged {
                break;
            }
        }
    }

    /// The odds that the two clusters at a link's ends are one thing.
    fn weigh(&self, ends: VersionedPair, link: &UnitLink) -> f64 {
        let [a, b] = ends.map(|(cluster, _)| &self.clusters[cluster].whole);
        if !self.may_join(a, b) {
            FORBIDDEN
        } else if a.records.len() + b.records.len() == 2 {
            link.proposal.odds
        } else {
            self.model.odds(&a.records, &b.records)
        }
    }

    /// Works out odds for these tiers on all cores. Only a cluster's first link is worth that, as
    /// it may well change the cluster.
    fn weigh_ahead(&mut self, tiers: &[&[UnitLink]]) {
        let mut seen = HashSet::default();
        let mut due = Vec::new();
        for link in tiers.iter().copied().flatten() {
            if let Some(ends) = self.versioned_ends(link)
                && !self.known_odds.contains_key(&ends)
            {
                let is_first_link = ends.map(|(cluster, _)| seen.insert(cluster));
                if is_first_link == [true; 2] {
                    due.push((ends, link));
                }
            }
        }
        let weighed: Vec<_> = due
            .into_par_iter()
            .map(|(ends, link)| (ends, self.weigh(ends, link)))
            .collect();
        self.known_odds.extend(weighed);
    }

    /// The positions of the links in a tier that draw a unit to two clusters which may not be
    /// joined. Nothing says which of those is right, so neither link is made.
    fn tied_links(&self, tier: &[UnitLink]) -> HashSet<usize> {
        let mut tied = HashSet::default();
        if tier.len() < 2 || self.constraints.is_empty() {
            return tied;
        }
        let mut pulls = Vec::new();
        for (position, link) in tier.iter().enumerate() {
            let [a, b] = self.ends(link);
            if a != b && self.may_merge(a, b) {
                for (unit, target) in [(link.units[0], b), (link.units[1], a)] {
                    pulls.push(Pull {
                        unit,
                        target,
                        link: position,
                    });
                }
            }
        }
        pulls.sort_unstable();
        for of_unit in pulls.chunk_by(|x, y| x.unit == y.unit) {
            for pull in of_unit {
                let mut rivals = of_unit
                    .iter()
                    .filter(|rival| rival.target != pull.target)
                    .take(RIVALS_TRIED);
                if rivals.any(|rival| !self.may_merge(pull.target, rival.target)) {
                    tied.insert(pull.link);
                }
            }
        }
        tied
    }

    /// Merges the clusters at a link's ends if their odds are high enough, and says whether it did.
    fn try_link(&mut self, link: &UnitLink) -> bool {
        let Some(ends) = self.versioned_ends(link) else {
            return false;
        };
        let odds = match self.known_odds.get(&ends) {
            Some(&odds) => odds,
            None => self.weigh(ends, link),
        };
        if odds < link.proposal.least_odds {
            self.known_odds.insert(ends, odds);
            return false;
        }
        let [mut larger, mut smaller] = ends.map(|(cluster, _)| cluster);
        if self.clusters[larger].units.len() < self.clusters[smaller].units.len() {
            std::mem::swap(&mut larger, &mut smaller);
        }
        let absorbed = std::mem::take(&mut self.clusters[smaller]);
        self.add_units(larger, &absorbed.units, absorbed.whole);
        true
    }

    /// Adds some units to a cluster. `whole` is all of those units together.
    fn add_units(&mut self, cluster: usize, units: &[usize], whole: Unit) {
        for &unit in units {
            self.cluster_of[unit] = cluster;
        }
        let cluster = &mut self.clusters[cluster];
        cluster.units.extend(units);
        cluster.whole.records.extend(whole.records);
        cluster.whole.records.sort();
        cluster.whole.profile.absorb(whole.profile);
        cluster.version += 1;
    }

    fn add_unit(&mut self, cluster: usize, unit: usize) {
        self.add_units(cluster, &[unit], self.units[unit].clone());
    }

    fn put_in_new_cluster(&mut self, unit: usize) {
        self.clusters.push(Cluster::default());
        self.add_unit(self.clusters.len() - 1, unit);
    }

    /// A profile cannot be subtracted from, so the unit's cluster is made again of its other units.
    fn remove_from_cluster(&mut self, unit: usize) {
        let cluster = self.cluster_of[unit];
        let before = std::mem::take(&mut self.clusters[cluster]);
        self.clusters[cluster].version = before.version;
        for other in before.units {
            if other != unit {
                self.add_unit(cluster, other);
            }
        }
    }

    /// Moves each unit to its [best cluster](Self::best_cluster), or else into one of its own.
    /// Returns the clusters that lost a unit.
    fn reassign(&mut self, links: &[UnitLink]) -> HashSet<usize> {
        let both_ways = links
            .iter()
            .flat_map(|link| [(link.units[0], link), (link.units[1], link)]);
        let links_by_unit = Lists::grouped(self.units.len(), both_ways);
        let found_ahead = self.best_clusters_ahead(&links_by_unit);
        let mut shrunk = HashSet::default();
        let mut changed = HashSet::default();
        for (unit, links) in links_by_unit.iter().enumerate() {
            // Such a unit had its chance in the merging, and may be alone because of a tie.
            if self.is_alone(unit) {
                continue;
            }
            let mut linked_clusters = links.iter().flat_map(|link| self.ends(link));
            let best = match found_ahead.get(unit) {
                Some(&Some(best)) if linked_clusters.all(|end| !changed.contains(&end)) => best,
                _ => self.best_cluster(unit, links),
            };
            let home = self.cluster_of[unit];
            if best == Some(home) {
                continue;
            }
            self.remove_from_cluster(unit);
            match best {
                Some(best) => self.add_unit(best, unit),
                None => self.put_in_new_cluster(unit),
            }
            shrunk.insert(home);
            changed.extend([home, self.cluster_of[unit]]);
        }
        shrunk
    }

    /// In a large component, finds each unit's best cluster on all cores. The outer option is
    /// `None` for a unit that is alone. In a small component, the list is empty.
    fn best_clusters_ahead(&self, links_by_unit: &Lists<&UnitLink>) -> Vec<Option<Option<usize>>> {
        if self.units.len() < MANY_UNITS {
            return Vec::new();
        }
        (0..self.units.len())
            .into_par_iter()
            .map(|unit| {
                let links = links_by_unit.get(unit);
                (!self.is_alone(unit)).then(|| self.best_cluster(unit, links))
            })
            .collect()
    }

    /// Of the clusters that a unit's links lead to, the one that is likely enough, and likelier
    /// than all the others together.
    fn best_cluster(&self, unit: usize, links: &[&UnitLink]) -> Option<usize> {
        let home = self.cluster_of[unit];
        // Each cluster gets the lowest threshold of the links that lead to it.
        let mut targets: Vec<(usize, f64)> = links
            .iter()
            .map(|link| {
                let [a, b] = link.units;
                let other = if a == unit { b } else { a };
                (self.cluster_of[other], link.proposal.least_odds)
            })
            .collect();
        targets.sort_unstable_by(|x, y| x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)));
        targets.dedup_by_key(|&mut (cluster, _)| cluster);
        let leads_only_home = matches!(targets[..], [(only, _)] if only == home);
        if leads_only_home && links[0].proposal.odds >= BEYOND_DOUBT {
            return Some(home);
        }

        let mut fits: Vec<Fit> = targets
            .into_iter()
            .map(|(cluster, least_odds)| Fit {
                cluster,
                odds: self.odds_of_belonging(unit, cluster),
                least_odds,
            })
            .collect();
        fits.sort_by(|x, y| x.odds.total_cmp(&y.odds));
        let best = fits.pop()?;
        let rival_odds: f64 = fits.iter().map(|rival| rival.odds).sum();
        (best.odds >= best.least_odds && best.odds > rival_odds).then_some(best.cluster)
    }

    /// The odds that a unit is the same thing as the other records of a cluster.
    fn odds_of_belonging(&self, unit: usize, cluster: usize) -> f64 {
        let records = &self.units[unit].records;
        let whole = &self.clusters[cluster].whole;
        if cluster == self.cluster_of[unit] {
            let mut others = whole.records.clone();
            others.retain(|record| records.binary_search(record).is_err());
            self.model.odds(records, &others)
        } else if self.may_join(&self.units[unit], whole) {
            self.model.odds(records, &whole.records)
        } else {
            0.0
        }
    }

    /// Takes these clusters apart and merges their units again, since what is left of a cluster may
    /// have been held together by a unit that it lost.
    fn merge_anew(&mut self, shrunk: &HashSet<usize>, links: &[UnitLink]) {
        let inner_links: Vec<UnitLink> = links
            .iter()
            .filter(|link| {
                let [a, b] = self.ends(link);
                a == b && shrunk.contains(&a)
            })
            .copied()
            .collect();
        for unit in 0..self.units.len() {
            if shrunk.contains(&self.cluster_of[unit]) {
                self.put_in_new_cluster(unit);
            }
        }
        self.merge_along(&inner_links);
    }
}
