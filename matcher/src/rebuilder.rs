//! The order in which the links of a broken component are made.

use std::iter::once;

use foldhash::HashMap;
use idemlink_records::{ClusterIx, Lists, RecordIx};
use idemlink_rules::PriorLinks;
use rayon::prelude::*;

use crate::TooCostly;
use crate::apart_sides::{ApartSides, apart_sides};
use crate::clusterer::Clusterer;
use crate::component_decisions::ComponentDecisions;
use crate::decisions::DecidedSets;
use crate::proposals::Proposal;
use crate::rebuild::Component;
use crate::repair::{BrokenComponents, GroupedLinks};
use crate::rule_spans::RuleSpans;

const COMPONENTS_PER_TASK: usize = 32;

/// Where a record of a rebuilt component ends up.
pub(crate) struct Placement {
    pub record: RecordIx,
    pub label: RecordIx,
    pub label_before_prior_links: RecordIx,
}

/// All the links of the broken components.
pub(crate) struct Rebuilder<'a> {
    pub clusterer: &'a Clusterer<'a>,
    pub broken: &'a BrokenComponents<'a>,
    pub decided_same: GroupedLinks,
    pub prior_links: GroupedLinks,
    /// For each match rule, its links.
    pub rule_links: &'a [GroupedLinks],
    /// For each match rule, the positions of its proposals in each component.
    pub proposals: &'a [Lists<u32>],
    pub decided: &'a DecidedSets,
    pub decisions: HashMap<ClusterIx, ComponentDecisions>,
    pub rule_spans: &'a RuleSpans,
}

/// A component with all its links made.
struct Rebuilt<'a> {
    component: Component<'a>,
    labels_before_prior_links: Vec<RecordIx>,
    /// The records that a model's proposals link, each with the number of the rule.
    linked_by_model: Vec<(RecordIx, u16)>,
}

impl<'a> Rebuilder<'a> {
    /// Rebuilds on all cores, and returns each task's outcome in the order of the components.
    pub fn rebuild_all(&self) -> Vec<Result<Vec<Placement>, TooCostly>> {
        (0..self.broken.components.len())
            .into_par_iter()
            .step_by(COMPONENTS_PER_TASK)
            .map(|start| self.rebuild_batch(start))
            .collect()
    }

    fn rebuild_batch(&self, start: usize) -> Result<Vec<Placement>, TooCostly> {
        let components = self.broken.components;
        let end = components.len().min(start + COMPONENTS_PER_TASK);
        let batch = (start..end)
            .map(ClusterIx::new)
            .filter(|&component| self.broken.has(component));
        if self.clusterer.has_proposals() {
            // A component of two is not scored again, as its proposal has its odds.
            let to_score: Vec<RecordIx> = batch
                .clone()
                .map(|component| components.members(component))
                .filter(|members| members.len() > 2)
                .flatten()
                .copied()
                .collect();
            self.clusterer.input.values.model().warm(&to_score);
        }
        let mut placements = Vec::new();
        for component in batch {
            self.rebuild(component.index(), &mut placements)?;
        }
        Ok(placements)
    }

    /// Rebuilds the component with this number until it breaks no decision, and adds its records' places.
    fn rebuild(&self, number: usize, placements: &mut Vec<Placement>) -> Result<(), TooCostly> {
        let cluster = ClusterIx::new(number);
        let mut decisions = self.decisions.get(&cluster).cloned().unwrap_or_default();
        let mut rebuilt = self.rebuild_under(&decisions, number)?;
        while decisions.bind_broken(&rebuilt.component) {
            rebuilt = self.rebuild_under(&decisions, number)?;
        }

        for (record, rule) in rebuilt.linked_by_model {
            self.rule_spans.add(record, rule);
        }
        let members = self.broken.components.members(cluster);
        for (position, label) in rebuilt.component.labels().enumerate() {
            placements.push(Placement {
                record: members[position],
                label,
                label_before_prior_links: rebuilt.labels_before_prior_links[position],
            });
        }
        Ok(())
    }

    /// Makes the "same" decisions, and then all other links.
    fn rebuild_under(
        &self,
        decisions: &ComponentDecisions,
        number: usize,
    ) -> Result<Rebuilt<'a>, TooCostly> {
        let sides = apart_sides(&self.decided.sets, &decisions.binding);
        let mut component = self.component(number, &sides);
        force_links(&mut component, &self.decided_same, number);
        if !decisions.companions.is_empty() {
            // A companion comes along only if its own links still lead to the decision's records.
            let mut by_own_links = self
                .make_links(self.component(number, &sides), None, number)?
                .component;
            force_links(&mut by_own_links, &self.decided_same, number);
            // A constraint that the decision has overruled once must not end a prior link now.
            force_links(&mut by_own_links, &self.prior_links, number);
            for &records in &decisions.companions {
                if by_own_links.are_together(records) {
                    component.join_against_rules(records);
                }
            }
        }
        // A model weighs the clusters as they would be with no "same" decision. Otherwise it would
        // take one of the decided records from its cluster, and leave the two clusters apart.
        let has_same = !self.decided_same.edges.get(number).is_empty();
        let undecided =
            (has_same && self.clusterer.has_proposals()).then(|| self.component(number, &sides));
        self.make_links(component, undecided, number)
    }

    fn component(&self, number: usize, sides: &ApartSides) -> Component<'a> {
        let members = self.broken.components.members(ClusterIx::new(number));
        Component::new(members, &self.clusterer.constraints, sides)
    }

    /// Makes the links of the rules and the prior links, in order. The model's proposals are weighed in
    /// `undecided`, if it is given.
    fn make_links(
        &self,
        mut component: Component<'a>,
        mut undecided: Option<Component<'a>>,
        number: usize,
    ) -> Result<Rebuilt<'a>, TooCostly> {
        let input = self.clusterer.input;
        if input.entity.keep_prior_links == Some(PriorLinks::BeforeRules) {
            for component in once(&mut component).chain(&mut undecided) {
                self.make_prior_links(component, number)?;
            }
        }
        let mut linked_by_model = Vec::new();
        for (rule_number, rule) in input.entity.matches.iter().enumerate() {
            let GroupedLinks { links, edges } = &self.rule_links[rule_number];
            for component in once(&mut component).chain(&mut undecided) {
                component
                    .make_links(links, edges.get(number), input.guards)
                    .map_err(|excess| TooCostly::of_rule("match", rule, excess))?;
            }
            let linked =
                self.weigh_proposals(&mut component, undecided.as_mut(), number, rule_number);
            linked_by_model.extend(
                linked
                    .into_iter()
                    .map(|record| (record, rule_number as u16)),
            );
        }
        let labels_before_prior_links = component.labels().collect();
        self.make_prior_links(&mut component, number)?;
        Ok(Rebuilt {
            component,
            labels_before_prior_links,
            linked_by_model,
        })
    }

    fn make_prior_links(&self, component: &mut Component, number: usize) -> Result<(), TooCostly> {
        let GroupedLinks { links, edges } = &self.prior_links;
        component
            .make_links(links, edges.get(number), self.clusterer.input.guards)
            .map_err(|excess| TooCostly {
                rule: String::from("keep_prior_links"),
                excess,
            })
    }

    /// Makes one rule's proposals that hold up, and returns their records.
    fn weigh_proposals(
        &self,
        component: &mut Component,
        undecided: Option<&mut Component>,
        number: usize,
        rule_number: usize,
    ) -> Vec<RecordIx> {
        let positions = self.proposals[rule_number].get(number);
        if positions.is_empty() {
            return Vec::new();
        }
        let proposals: Vec<Proposal> = positions
            .iter()
            .map(|&position| self.clusterer.proposals[rule_number][position as usize])
            .collect();
        let model = self.clusterer.input.values.model();
        match undecided {
            Some(undecided) => {
                undecided.weigh_proposals(model, &proposals);
                component.follow(undecided, &proposals)
            }
            None => component.weigh_proposals(model, &proposals),
        }
    }
}

/// Joins each set of records that these links have in the component with this number, whatever the
/// constraints say.
fn force_links(component: &mut Component, sets: &GroupedLinks, number: usize) {
    for edge in sets.edges.get(number) {
        component.force_together(sets.links.class(edge.classes[0]));
    }
}
