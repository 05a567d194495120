//! Finds the components that cannot stand as they are, and has each of them rebuilt.
//!
//! A component is *broken* if it breaks a constraint, or if a model proposes links in it, since
//! those have yet to be weighed. Only the links of broken components are ever held in memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use idemlink_blocking::Plan;
use idemlink_records::{Cells, ClusterIx, Clusters, Lists, RecordIx};
use rayon::prelude::*;

use crate::TooCostly;
use crate::clusterer::{Clusterer, Draft, Labels};
use crate::component_decisions::ComponentDecisions;
use crate::decisions::DecidedSets;
use crate::links::{Edge, Links};
use crate::proposals::Proposal;
use crate::rebuilder::Rebuilder;

/// What a repair leaves, besides the new labels in the draft.
#[derive(Default)]
pub(crate) struct Repaired {
    /// All components, as they were before the repair.
    pub components: Clusters,
    /// For each match rule, its links in the broken components.
    pub rule_links: Vec<Links>,
}

/// Rebuilds the draft's broken components, and brings its labels and rule spans up to date.
pub(crate) fn repair(
    clusterer: &Clusterer,
    decided: &DecidedSets,
    draft: &mut Draft,
) -> Result<Repaired, TooCostly> {
    let components = Clusters::from_labels(draft.labels.iter().copied());
    let component_labels = as_cells(&draft.labels);
    let proposals: Vec<_> = clusterer
        .proposals
        .iter()
        .map(|proposals| positions_by_component(proposals, &components))
        .collect();
    let broken = BrokenComponents::find(clusterer, &components, &component_labels, &proposals)?;
    let mut records = Vec::new();
    for &record in &clusterer.scope.records {
        if broken.of(record).is_some() {
            draft.rule_spans.clear(record);
            records.push(record);
        }
    }

    let mut rule_links = Vec::new();
    for rule in &clusterer.input.entity.matches {
        let links = clusterer
            .list_links(clusterer.search(&records, Some(&component_labels)), rule)
            .map_err(|excess| TooCostly::of_rule("match", rule, excess))?;
        rule_links.push(broken.group_links(links));
    }
    let rebuilder = Rebuilder {
        clusterer,
        broken: &broken,
        decided_same: broken.links_within(&clusterer.decided_same),
        prior_links: broken.links_within(&draft.prior_sets),
        rule_links: &rule_links,
        proposals: &proposals,
        decided,
        decisions: ComponentDecisions::by_component(decided, &components),
        rule_spans: &draft.rule_spans,
    };
    for placements in rebuilder.rebuild_all() {
        for placement in placements? {
            draft.labels[placement.record] = Some(placement.label);
            if let Some(label) = draft.before_prior_links.get_mut(placement.record.index()) {
                *label = Some(placement.label_before_prior_links);
            }
        }
    }

    restore_rule_spans(clusterer, draft, &records)?;
    Ok(Repaired {
        components,
        rule_links: rule_links
            .into_iter()
            .map(|grouped| grouped.links)
            .collect(),
    })
}

/// Labels in the form that confines a search to the pairs within one cluster.
fn as_cells(labels: &Labels) -> Cells {
    labels
        .iter()
        .map(|label| label.map(|first| first.0))
        .collect()
}

/// For each component, the positions of the proposals that lie in it.
fn positions_by_component(proposals: &[Proposal], components: &Clusters) -> Lists<u32> {
    let component_of: Vec<u32> = proposals
        .par_iter()
        .map(|proposal| {
            components
                .of(proposal.records[0])
                .map_or(0, |component| component.0)
        })
        .collect();
    let entries = component_of.iter().map(|&component| component as usize);
    Lists::grouped(components.len(), entries.zip(0_u32..))
}

/// Notes again which rules link each of these rebuilt records. Only the links that ended up within
/// one cluster count.
fn restore_rule_spans(
    clusterer: &Clusterer,
    draft: &Draft,
    records: &[RecordIx],
) -> Result<(), TooCostly> {
    for (proposals, rule) in clusterer.proposals.iter().zip(0..) {
        proposals.par_iter().for_each(|proposal| {
            let [a, b] = proposal.records;
            if proposal.meets_rule && draft.labels[a] == draft.labels[b] {
                draft.rule_spans.add(a, rule);
                draft.rule_spans.add(b, rule);
            }
        });
    }
    let cluster_labels = as_cells(&draft.labels);
    let search = clusterer.search(records, Some(&cluster_labels));
    clusterer.stream_links(search, &draft.rule_spans, None)
}

/// Says which components are broken.
pub(crate) struct BrokenComponents<'a> {
    pub components: &'a Clusters,
    /// A flag for each component, which the threads of a search may set.
    flags: Vec<AtomicBool>,
}

/// Some links, with their edges grouped by component.
pub(crate) struct GroupedLinks {
    pub links: Links,
    pub edges: Lists<Edge>,
}

impl<'a> BrokenComponents<'a> {
    /// `proposals` has, for each match rule, its proposals in each component.
    fn find(
        clusterer: &Clusterer,
        components: &'a Clusters,
        component_labels: &Cells,
        proposals: &[Lists<u32>],
    ) -> Result<Self, TooCostly> {
        let flags = (0..components.len())
            .into_par_iter()
            .map(|number| {
                let members = components.members(ClusterIx::new(number));
                proposals
                    .iter()
                    .any(|of_rule| !of_rule.get(number).is_empty())
                    || members.len() > 1 && clusterer.constraints.is_plainly_broken(members)
            })
            .map(AtomicBool::new)
            .collect();
        let broken = Self { components, flags };

        for rule in &clusterer.input.entity.nevers {
            let in_scope = clusterer.scope.records.iter().copied();
            let records: Vec<_> = in_scope
                .filter(|&record| broken.is_in_doubt(record))
                .collect();
            clusterer
                .search(&records, Some(component_labels))
                .run(&Plan::new(&rule.condition, None), |link| {
                    link.for_each_group(|records, _| broken.mark(records[0]));
                })
                .map_err(|over| TooCostly::of_rule("never", rule, over))?;
        }
        Ok(broken)
    }

    pub fn has(&self, component: ClusterIx) -> bool {
        self.flags[component].load(Relaxed)
    }

    /// The record's component, if that is broken.
    fn of(&self, record: RecordIx) -> Option<ClusterIx> {
        self.components
            .of(record)
            .filter(|&component| self.has(component))
    }

    fn mark(&self, record: RecordIx) {
        if let Some(component) = self.components.of(record) {
            self.flags[component].store(true, Relaxed);
        }
    }

    /// Whether the record's component has yet to be searched for a pair that meets a `never` rule.
    /// In a component of two, the quick check has tried the only pair.
    fn is_in_doubt(&self, record: RecordIx) -> bool {
        self.components.of(record).is_some_and(|component| {
            !self.has(component) && self.components.members(component).len() > 2
        })
    }

    fn group_links(&self, links: Links) -> GroupedLinks {
        let entries = links.edges.iter().filter_map(|&edge| {
            let component = self.of(links.class(edge.classes[0])[0])?;
            Some((component.index(), edge))
        });
        let edges = Lists::grouped(self.components.len(), entries);
        GroupedLinks { links, edges }
    }

    /// The links within those of the sets that lie in broken components.
    fn links_within(&self, sets: &Lists<RecordIx>) -> GroupedLinks {
        let in_broken = sets.iter().filter(|set| self.of(set[0]).is_some());
        self.group_links(Links::within(in_broken))
    }
}
